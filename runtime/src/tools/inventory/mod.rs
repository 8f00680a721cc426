//! Every hook on this machine, and what becomes of it. `list`, `check`, `scan`, `doctor` and `trust` all ask here.
//!
//! It errs on one side only: a hook is sandboxed only if hookcell itself runs it so, and is run by nobody only if that
//! is certain. It runs nothing and writes nothing, and no file stops it.

mod agent_hooks;
mod approvable;
mod others;
mod plugins;
mod running;
mod scan;

use std::collections::BTreeSet;

use hookcell_protocol::EventKind;
use jiff::Timestamp;

pub use self::agent_hooks::{MODULES_NOT_HOSTED, run_by_agent};
pub use self::approvable::Approvable;
pub use self::others::Other;
pub use self::scan::{RunBy, Scan, ScannedHook};
use super::{lint, packages};
use crate::agents::hosting::Hosting;
use crate::backend::confine::{self, ConfineError};
use crate::model::{Diagnostic, Handler, Hook, Mode, Source};
use crate::os::Places;
use crate::runtime::Runtime;
use crate::settings::Withheld;
use crate::trust::Pauses;

pub struct Inventory<'a> {
    pub runtime: &'a Runtime,
    /// The hooks that hookcell has loaded, its own and those that it hosts, in run order.
    pub hooks: Vec<Loaded<'a>>,
    /// The agents whose lock-down holds.
    hosted: Vec<&'static Hosting>,
    /// One for each lock-down that does not hold. That agent runs its hooks itself, so they are not among `hooks`.
    pub void_lockdowns: Vec<String>,
}

pub struct Loaded<'a> {
    pub hook: &'a Hook,
    /// Where it runs.
    pub places: &'a Places,
    pub state: State<'a>,
}

#[derive(Clone, Copy)]
pub enum State<'a> {
    Runs,
    Paused(Timestamp),
    Withheld(&'a Withheld),
    /// A command with capabilities, on a machine that cannot confine it.
    Unconfinable(&'static ConfineError),
}

impl State<'_> {
    fn of(hook: &Hook, pauses: &Pauses) -> Self {
        let is_confined = matches!(hook.handler, Handler::Command(_)) && hook.rules.sandbox.is_some();
        match (pauses.until(hook), is_confined.then(confine::obstacle).flatten()) {
            (Some(until), _) => Self::Paused(until),
            (None, Some(obstacle)) => Self::Unconfinable(obstacle),
            (None, None) => Self::Runs,
        }
    }

    /// Why the hook does not run.
    pub fn why_off(self) -> Option<String> {
        match self {
            Self::Runs => None,
            Self::Paused(until) => Some(format!("paused until {until:.0}")),
            Self::Withheld(why) => Some(why.to_string()),
            Self::Unconfinable(obstacle) => Some(obstacle.to_string()),
        }
    }
}

impl<'a> Inventory<'a> {
    pub fn of(runtime: &'a Runtime) -> Self {
        let (settings, stores) = (runtime.settings(), runtime.stores());
        // Reading would make the folder.
        let pauses = if stores.places.state.exists() { Pauses::read(stores) } else { Pauses::default() };
        let in_force = settings.hooks.iter().map(|hook| (hook, State::of(hook, &pauses)));
        let withheld = settings.withheld.iter().map(|(hook, why)| (hook, State::Withheld(why)));
        let loaded = |(hook, state)| Loaded { hook, places: runtime.places_of(hook), state };
        let mut hooks: Vec<Loaded<'a>> = in_force.chain(withheld).map(loaded).collect();
        let (mut hosted, mut void_lockdowns) = (Vec::new(), Vec::new());
        for hosting in runtime.hosted_agents() {
            let Some(why) = hosting.why_void(&stores.places) else {
                hosted.push(hosting);
                continue;
            };
            void_lockdowns.push(why);
            hooks.retain(|loaded| loaded.hook.origin.hosted.as_ref().is_none_or(|of| of.agent != hosting.agent.name));
        }
        // In a monorepo the outer folder's two files both come before the inner one's.
        hooks.sort_by_key(|loaded| match loaded.hook.origin.source {
            source if source.is_in_project() => (Source::Project, loaded.places.root.iter().count(), source),
            source => (source, 0, source),
        });
        Self { runtime, hooks, hosted, void_lockdowns }
    }

    /// The names of the agents whose lock-down holds.
    pub fn locked_down(&self) -> Vec<String> {
        self.hosted.iter().map(|hosting| hosting.agent.name.into()).collect()
    }

    /// Those that are not withheld.
    pub fn in_force(&self) -> impl Iterator<Item = &'a Hook> {
        self.hooks.iter().filter(|loaded| !matches!(loaded.state, State::Withheld(_))).map(|loaded| loaded.hook)
    }

    pub fn running(&self) -> impl Iterator<Item = &'a Hook> {
        let running = self.hooks.iter().filter(|loaded| matches!(loaded.state, State::Runs));
        running.map(|loaded| loaded.hook).filter(|hook| !matches!(hook.handler, Handler::Invalid(_)))
    }

    /// The packages, the plugins and the projects' files that have been let out of the sandbox.
    pub fn unconfined_packages(&self) -> BTreeSet<&'a str> {
        let name_of = |hook: &'a Hook| match (&hook.origin.pinned, &hook.origin.hosted) {
            (Some(pinned), _) => Some(pinned.name.as_str()),
            (None, hosted) => Some(hosted.as_ref().filter(|_| hook.origin.source != Source::User)?.origin.as_str()),
        };
        self.running().filter(|hook| hook.rules.sandbox.is_none()).filter_map(name_of).collect()
    }

    pub fn can_stop_anything(&self) -> bool {
        self.running().any(can_stop)
    }

    /// Whether a file or an entry did not load. Until that is mended, the hooks in force are not the ones meant.
    pub fn has_broken_settings(&self) -> bool {
        self.runtime.settings().diagnostics.iter().any(Diagnostic::is_error)
    }

    /// Those that should run, and are paused or cannot be confined.
    pub fn count_stopped(&self) -> usize {
        self.hooks.iter().filter(|loaded| matches!(loaded.state, State::Paused(_) | State::Unconfinable(_))).count()
    }

    /// The mistakes that show in the settings themselves.
    pub fn mistakes(&self) -> Vec<Diagnostic> {
        let mut found = self.runtime.settings().diagnostics.clone();
        found.extend(self.hooks.iter().flat_map(|loaded| lint::entry(loaded.hook, loaded.places)));
        found
    }

    /// With those in the scripts and the components, which are compiled for it.
    pub async fn all_mistakes(&self) -> Vec<Diagnostic> {
        let mut found = self.mistakes();
        let all: Vec<&Hook> = self.hooks.iter().map(|loaded| loaded.hook).collect();
        found.extend(packages::faults::of(self.in_force(), self.runtime.stores()));
        for Loaded { hook, places, .. } in &self.hooks {
            found.extend(lint::narrowness(hook, &all));
            found.extend(lint::confinement(hook));
            found.extend(lint::scripts(hook, places));
            if let Some(handler) = hook.handler.as_wasm()
                && let Err(failure) = self.runtime.component(handler).await
            {
                let fix = failure.fix.as_deref().unwrap_or("replace the module");
                found.push(hook.origin.location.error(&failure.cause, fix));
            }
        }
        found
    }
}

pub fn is_on_gate(hook: &Hook) -> bool {
    EventKind::from_name(&hook.event).is_some_and(EventKind::is_gate)
}

/// Whether it can stop a prompt or a tool call. One that only monitors, or that nobody waits for, cannot.
pub fn can_stop(hook: &Hook) -> bool {
    hook.mode == Mode::Enforce && !hook.background && is_on_gate(hook)
}

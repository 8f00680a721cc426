//! Every hook on this machine, and what becomes of it. `list`, `check`, `scan`, `doctor` and `trust` all ask here.
//!
//! It errs on one side only: a hook is sandboxed only if hookcell itself runs it so, and is run by nobody only if that
//! is certain. It runs nothing and writes nothing, and no file stops it.

mod agent_hooks;
mod approvable;
mod front_matter;
mod plugins;
mod scan;
mod skills;

use jiff::Timestamp;

pub use self::agent_hooks::run_by_agent;
pub use self::approvable::Approvable;
pub use self::scan::{RunBy, Scan, ScannedHook};
use super::lint;
use crate::model::{Diagnostic, Hook, Mode, Source};
use crate::os::Places;
use crate::runtime::Runtime;
use crate::settings::Withheld;
use crate::trust::Pauses;

pub struct Inventory<'a> {
    pub runtime: &'a Runtime,
    /// The hooks that hookcell has loaded, its own and those that it hosts, in run order.
    pub hooks: Vec<Loaded<'a>>,
}

pub struct Loaded<'a> {
    pub hook: &'a Hook,
    /// Where it runs.
    pub places: &'a Places,
    pub state: State<'a>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum State<'a> {
    Runs,
    Paused(Timestamp),
    Withheld(&'a Withheld),
}

impl<'a> Inventory<'a> {
    pub fn of(runtime: &'a Runtime) -> Self {
        let (settings, stores) = (runtime.settings(), runtime.stores());
        // Reading would make the folder.
        let pauses = if stores.places.state.exists() { Pauses::read(stores) } else { Pauses::default() };
        let in_force = settings.hooks.iter().map(|hook| (hook, pauses.until(hook).map_or(State::Runs, State::Paused)));
        let withheld = settings.withheld.iter().map(|(hook, why)| (hook, State::Withheld(why)));
        let loaded = |(hook, state)| Loaded { hook, places: runtime.places_of(hook), state };
        let mut hooks: Vec<Loaded<'a>> = in_force.chain(withheld).map(loaded).collect();
        // In a monorepo the outer folder's two files both come before the inner one's.
        hooks.sort_by_key(|loaded| match loaded.hook.origin.source {
            source if source.is_in_project() => (Source::Project, loaded.places.root.iter().count(), source),
            source => (source, 0, source),
        });
        Self { runtime, hooks }
    }

    /// Those that are not withheld.
    pub fn in_force(&self) -> impl Iterator<Item = &'a Hook> {
        self.hooks.iter().filter(|loaded| !matches!(loaded.state, State::Withheld(_))).map(|loaded| loaded.hook)
    }

    /// One that is paused, or only monitors, stops nothing.
    pub fn can_stop_anything(&self) -> bool {
        self.hooks.iter().any(|loaded| loaded.state == State::Runs && loaded.hook.mode == Mode::Enforce)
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

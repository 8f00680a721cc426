//! The loaded settings, and an event's way through them.

pub(crate) mod background;
mod context;
mod cut_short;
mod dispatch;
mod error;
mod exceptions;
mod hook_roots;
mod load;
mod lost_start;
mod more_roots;
mod native_copy;
pub(crate) mod one_event;
mod options;
mod own_files;
mod packages;
pub(crate) mod repeated_calls;
mod runner;
mod sandbox;
mod self_guard;
mod stop_loop;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub use self::error::LoadError;
use self::load::Gathered;
pub use self::options::Options;
pub(crate) use self::options::Purpose;
pub(crate) use self::self_guard::Starter;
use crate::agents::hosting::Hosting;
use crate::audit::{Audit, Log};
use crate::backend::wasm::{self, Components};
use crate::base::text;
use crate::model::{Diagnostic, Event, EventRules, Failure, Hook, Outcome, Profile, WasmHandler};
use crate::os::Places;
use crate::pipeline::{self, Selected, Stakes};
use crate::settings::Settings;
use crate::store::Stores;
use crate::trust::Policies;

/// A tool call that has this field is blocked with its value, and runs no hook. `hookcell doctor` sends one.
pub(crate) const CANARY: &str = "hookcell_canary";
const CRASHED: &str = "hookcell crashed; please report this bug";

/// What to say when the deadline passes while something other than a hook holds up the answer.
pub(crate) fn overdue(deadline: Duration) -> String {
    format!(
        "hookcell: the deadline of {} s passed while it waited for its input or a file; \
         look for a hung mount, or raise --deadline",
        deadline.as_secs_f64()
    )
}

/// The hooks of one project, ready to run. Clones are cheap and share everything.
#[derive(Clone)]
pub struct Runtime(Arc<Loaded>);

struct Loaded {
    options: Options,
    stores: Arc<Stores>,
    /// For the hooks of settings above or below the project's own root.
    project_stores: Vec<Arc<Stores>>,
    settings: Settings,
    log: Log,
    policies: Policies,
    components: Components,
    own_files: OnceLock<Arc<[PathBuf]>>,
    /// One permit for each `async` hook that is running.
    background: Arc<Semaphore>,
    ending: cut_short::Ending,
}

impl Runtime {
    /// Reads the settings. Components are loaded later, when an event first needs them.
    ///
    /// Settings that do not parse are not an error here: the runtime then blocks tool calls with a
    /// message that says how to recover, so that a typo cannot switch the guards off.
    pub fn load(options: Options) -> Result<Self, LoadError> {
        Self::load_sharing(options, Arc::new(Semaphore::new(background::MOST_AT_ONCE as usize)))
    }

    fn load_sharing(options: Options, background: Arc<Semaphore>) -> Result<Self, LoadError> {
        let Gathered { stores, settings, policies, project_roots } = load::gather(&options)?;
        let elsewhere = project_roots.iter().filter(|root| **root != stores.places.root);
        Ok(Self(Arc::new(Loaded {
            log: Log::new(Audit::settle(policies.audit(), &settings.audit), policies.system_digest()),
            project_stores: elsewhere.map(|root| Arc::new(stores.at(root))).collect(),
            policies,
            settings,
            components: options.components(),
            own_files: OnceLock::new(),
            options,
            stores: Arc::new(stores),
            background,
            ending: Default::default(),
        })))
    }

    /// Reads the settings and modules again. On an error this runtime stays as it was.
    ///
    /// Clones, and dispatches that are under way, keep the old settings.
    pub fn reload(&mut self) -> Result<(), LoadError> {
        let fresh = Self::load_sharing(self.0.options.clone(), Arc::clone(&self.0.background))?;
        if let Some(fault) = fresh.0.settings.faults.first() {
            return Err(LoadError::Settings(fault.clone()));
        }
        *self = fresh;
        Ok(())
    }

    /// The problems found while reading the settings.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0.settings.diagnostics
    }

    /// Runs the event's hooks in order and merges their answers.
    ///
    /// Any number of dispatches may run side by side. Dropping the future stops its guests and
    /// kills its processes.
    pub async fn dispatch(&self, event: Event) -> Outcome {
        self.dispatch_since(Instant::now(), event).await.with_parsed_rewrites()
    }

    /// The deadline counts from `started`, and the outcome's rewrites stay text.
    pub(crate) async fn dispatch_since(&self, started: Instant, mut event: Event) -> Outcome {
        match catch_unwind(AssertUnwindSafe(|| self.select(&mut event))) {
            Ok(selected) => self.dispatch_to(selected, started, event).await,
            Err(_) => Outcome::of_trouble(EventRules::of(&event, self.profile()), CRASHED),
        }
    }

    fn select(&self, event: &mut Event) -> Vec<Selected<'_>> {
        self.add_habits(event);
        pipeline::select(&self.0.settings.hooks, event)
    }

    async fn dispatch_to(&self, selected: Vec<Selected<'_>>, started: Instant, event: Event) -> Outcome {
        let rules = EventRules::of(&event, self.profile());
        if let Some(token) = event.text(CANARY) {
            return Outcome::of_trouble(rules, &format!("hookcell is reachable: {}", text::excerpt(token)));
        }
        let dispatched =
            AssertUnwindSafe(self.dispatch_under(rules, selected, event.clone(), started)).catch_unwind().await;
        dispatched.unwrap_or_else(|_| self.give_up(&event, CRASHED))
    }

    /// The outcome when no hook's answer can be had: each counts as failed.
    pub(crate) fn give_up(&self, event: &Event, message: &str) -> Outcome {
        let selected = pipeline::select(&self.0.settings.hooks, event);
        let is_tool_gate = EventRules::of(event, self.profile()).tool_gate;
        Stakes::of(&selected, event, self.profile()).lost(is_tool_gate, message)
    }

    /// An event that was stored, for a replay or an `async` hook, is still that agent's.
    fn add_habits(&self, event: &mut Event) {
        if let Some(agent) = self.0.options.calling_agent() {
            event.agent = Some(agent.name);
            event.habits = &agent.habits;
        }
    }

    pub(crate) fn deadline(&self) -> Option<Duration> {
        self.0.options.deadline
    }

    /// Lets this many fewer `async` hooks run at once, until the permit is dropped.
    pub(crate) fn withhold_background(&self, count: usize) -> Option<OwnedSemaphorePermit> {
        Arc::clone(&self.0.background).try_acquire_many_owned(count.try_into().ok()?).ok()
    }

    /// Waits for the `async` hooks that are still running. Each is bounded by its timeout.
    pub async fn finish(&self) {
        let _all = self.0.background.acquire_many(background::MOST_AT_ONCE).await;
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.0.settings
    }

    pub(crate) fn stores(&self) -> &Stores {
        &self.0.stores
    }

    /// Where this hook runs, which in a monorepo need not be the project's own root.
    pub(crate) fn places_of(&self, hook: &Hook) -> &Places {
        &self.0.stores_of(hook).places
    }

    /// The agents whose own hooks are hosted.
    pub(crate) fn hosted_agents(&self) -> impl Iterator<Item = &'static Hosting> {
        self.0.options.hosted_agents.iter().filter_map(|name| Hosting::of(name))
    }

    pub(crate) fn policies(&self) -> &Policies {
        &self.0.policies
    }

    pub(crate) fn log(&self) -> &Log {
        &self.0.log
    }

    /// Loads a hook's component, compiling it if need be.
    pub(crate) async fn component(&self, handler: &WasmHandler) -> Result<Arc<wasm::Ready>, Failure> {
        self.0.components.get(handler, &self.0.stores).await
    }

    pub(crate) fn profile(&self) -> Profile {
        self.0.options.profile
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Runtime");
        fields.field("root", &self.0.stores.places.root).finish_non_exhaustive()
    }
}

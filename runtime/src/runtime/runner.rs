//! Connects the pipeline to the backends, under the dispatch's deadline.

use std::borrow::Cow;
use std::time::Instant;

use futures_util::future::join;
use rustix::process::{Resource, getrlimit};

use super::background::going_async::{self, Caller};
use super::cut_short::Deadline;
use super::hook_roots::HookRoots;
use super::sandbox::{self, Aim};
use super::{Purpose, Runtime, background, more_roots, packages};
use crate::agents::Agent;
use crate::backend::builtin;
use crate::backend::command::{self, Listener};
use crate::model::event::{Form, Viewpoint};
use crate::model::{BuiltinHandler, Event, EventRules, Failure, Handler, Hook, Mode, Profile, Run, Source};
use crate::os::Places;
use crate::os::executor::boxed;
use crate::pipeline::{HookRunner, late};
use crate::store::late_answers;
use crate::trust;

/// Well above what one needs, which leaves enough for the rest of the process.
const DESCRIPTORS_PER_PARALLEL_HOOK: u64 = 24;

pub struct Runner<'a> {
    runtime: &'a Runtime,
    roots: HookRoots<'a>,
    readings: builtin::Readings,
    deadline: Option<Deadline>,
    /// The event has gone ahead without its hooks.
    is_detached: bool,
    /// Unless a dispatch still waits at the other end of this.
    caller: Option<&'a Caller>,
}

impl<'a> Runner<'a> {
    /// It has no deadline.
    pub fn new(runtime: &'a Runtime, event: &Event) -> Self {
        Self {
            runtime,
            roots: HookRoots::of(&runtime.0, event),
            readings: Default::default(),
            deadline: None,
            is_detached: false,
            caller: None,
        }
    }

    /// Under the runtime's deadline, which counts from `started`.
    pub fn since(self, started: Instant) -> Self {
        let limit = self.runtime.deadline();
        Self { deadline: limit.and_then(|limit| Some(Deadline { moment: started.checked_add(limit)?, limit })), ..self }
    }

    pub fn detached(runtime: &'a Runtime, event: &Event, caller: Option<&'a Caller>) -> Self {
        Self { is_detached: true, caller, ..Self::new(runtime, event) }
    }

    /// Keeps for a later event what the hook's agent would not have waited for.
    fn set_late_answer_aside(&self, hook: &Hook, event: &Event, run: &mut Run) {
        run.is_async |= self.is_detached;
        let was_async = run.is_async;
        let words = late::take(hook, event, run);
        if run.is_async && !was_async {
            going_async::remember(self.runtime, hook);
        }
        let Some(words) = words else { return };
        if self.runtime.0.options.purpose.allows_side_effects()
            && let Err(cause) = late_answers::save(event, words.context, Vec::new(), words.wakes, self.runtime.stores())
        {
            run.remarks.push(format!("gave a late answer, which cannot be kept for the model: {cause}"));
        }
    }

    /// In this process, or in one that outlives it.
    async fn run_where_due(&self, hook: &Hook, event: &Event, viewpoint: &Viewpoint) -> Result<Run, Failure> {
        if let Some(caller) = self.caller {
            let run = |listener| self.run_backend(hook, event, viewpoint, listener);
            return Ok(Box::pin(caller.answer_with(run)).await);
        }
        if !self.is_detached
            && going_async::is_likely(self.runtime, hook, event)
            && let Some(run) = Box::pin(going_async::run_apart(self.runtime, hook, event)).await
        {
            return Ok(run);
        }
        self.run_backend(hook, event, viewpoint, None).await
    }

    async fn run_backend(
        &self,
        hook: &Hook,
        event: &Event,
        viewpoint: &Viewpoint,
        listener: Listener,
    ) -> Result<Run, Failure> {
        let loaded = &*self.runtime.0;
        let stores = self.roots.stores_of(hook);
        let payload = |form| event.payload(viewpoint, form, self.places());
        match &hook.handler {
            Handler::Command(handler) => {
                let changed = trust::check_scripts(hook, stores).err();
                let rules = EventRules::for_hook(hook, event, self.profile());
                if let Some(failure) = changed.as_ref().filter(|_| !sandbox::may_run_changed(hook, rules)) {
                    return Err(failure.clone());
                }
                let payload = &payload(Form::Whole).json;
                if hook.rules.sandbox.is_none() {
                    return Ok(boxed(|| command::run(hook, handler, &stores.places, payload, listener)).await);
                }
                let confinement = || loaded.confinement_for(hook, event, stores, Aim::Enforce);
                let agent = loaded.options.agent.as_deref();
                let mut run =
                    boxed(|| command::run_confined(hook, agent, handler, stores, payload, confinement, listener))
                        .await
                        .run;
                if changed.is_some() {
                    let remark = "ran in its sandbox, though its script has changed; review it with `hookcell trust`";
                    run.remarks.push(remark.into());
                }
                Ok(run)
            }
            Handler::Wasm(handler) => {
                let component = self.runtime.component(handler).await?;
                loaded.policies.check_digest(hook, component.digest).map_err(Failure::error)?;
                let view = loaded.view_for(hook, handler, event, stores)?;
                let confiner = self.runtime.confiner_for(hook, event, stores);
                let payload = payload(component.form());
                Ok(boxed(|| component.run(hook, handler, view, confiner, &payload)).await)
            }
            Handler::Builtin(handler) => {
                let run = self.run_guard(hook, handler, event, viewpoint).await;
                let is_outside = run.rule.as_deref().is_some_and(more_roots::may_change);
                let roots =
                    if is_outside { more_roots::reached(loaded, hook, event, &stores.places) } else { Vec::new() };
                if roots.is_empty() {
                    return Ok(run);
                }
                let other_projects = [viewpoint.other_projects.clone(), roots].concat();
                Ok(self.run_guard(hook, handler, event, &Viewpoint { other_projects, ..viewpoint.clone() }).await)
            }
            Handler::Invalid(invalid) => Err(Failure::error(&invalid.problem)),
        }
    }

    async fn run_guard(&self, hook: &Hook, handler: &BuiltinHandler, event: &Event, viewpoint: &Viewpoint) -> Run {
        let (rules_off, caller) = (&self.runtime.0.settings.rules_off, &self.places_for(hook).caller);
        let is_off = |rule: &&String| hook.origin.source != Source::Policy && rules_off.contains(rule);
        let mut handler = Cow::Borrowed(handler);
        // A config may name only its own guard's rules, so each is switched off once the guard has named it.
        loop {
            let payload = event.payload(viewpoint, Form::TextApart, self.places());
            let run = builtin::run(hook, &handler, caller, payload, &self.readings).await;
            match run.rule.as_ref().filter(is_off).and_then(|rule| handler.without(rule)) {
                Some(milder) => handler = Cow::Owned(milder),
                None => return run,
            }
        }
    }
}

impl HookRunner for Runner<'_> {
    fn places(&self) -> &Places {
        &self.runtime.0.stores.places
    }

    fn places_for(&self, hook: &Hook) -> &Places {
        &self.roots.stores_of(hook).places
    }

    fn profile(&self) -> Profile {
        self.runtime.profile()
    }

    async fn run(&self, hook: &Hook, event: &Event, viewpoint: &Viewpoint) -> Run {
        let running = async {
            // The scripts are read while the command starts up, so that the answer does not wait for it.
            let digests = async { packages::script_digests(hook, self.roots.stores_of(hook)) };
            let (run, scripts) = join(self.run_where_due(hook, event, viewpoint), digests).await;
            Run { scripts, ..run.unwrap_or_else(Run::failed) }
        };
        // A monitor must not use up the time of the hooks that count.
        let share = if hook.mode == Mode::Monitor { 2 } else { 1 };
        let deadline = self.deadline.map(|whole| {
            let now = Instant::now();
            Deadline { moment: now + whole.moment.saturating_duration_since(now) / share, ..whole }
        });
        let mut run = self.runtime.0.ending.bound(deadline, std::pin::pin!(running)).await;
        self.set_late_answer_aside(hook, event, &mut run);
        run
    }

    fn waits_for(&self, hook: &Hook) -> bool {
        let Some(hosted) = hook.origin.hosted.as_ref().filter(|hosted| hosted.rewake.is_some()) else { return false };
        let single_turn = Agent::named(hosted.agent).and_then(|agent| agent.own_hooks.single_turn);
        single_turn.is_some_and(|(name, value)| self.places().caller.variable(name).is_some_and(|set| set == value))
    }

    fn note_objection(&self, reason: &str) {
        if self.runtime.0.options.purpose == Purpose::OneEvent {
            self.runtime.0.ending.objection.get_or_init(|| reason.to_owned());
        }
    }

    /// Each hook beyond the first borrows the place of an `async` one, as both use up descriptors. Half stay free.
    fn room_for(&self, wanted: usize) -> (usize, impl Send) {
        if wanted == 1 {
            return (1, None);
        }
        let descriptors = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
        let affordable = usize::try_from(descriptors / DESCRIPTORS_PER_PARALLEL_HOOK).unwrap_or(usize::MAX);
        let more = (wanted - 1).min(affordable).min(self.runtime.0.background.available_permits() / 2);
        match self.runtime.withhold_background(more) {
            Some(permit) => (1 + more, Some(permit)),
            None => (1, None),
        }
    }

    fn start(&self, hook: &Hook, event: &Event) -> Result<(), Failure> {
        background::start(self.runtime, hook, event)
            .map_err(|cause| Failure::error(format!("cannot start it in the background: {cause}")))
    }
}

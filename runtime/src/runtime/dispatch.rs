//! One event's way through the loaded settings.

use std::time::Instant;

use hookcell_protocol::{Decision, EventKind};

use super::exceptions::Stop;
use super::runner::Runner;
use super::{Loaded, Runtime, context, stop_loop};
use crate::audit::record::{Record, Recorded, RemovedHook};
use crate::base::{Digest, text};
use crate::model::{Event, EventRules, Handler, Hook, Outcome, Status};
use crate::pipeline::{self, Selected};
use crate::settings::{Withheld, event_names, pinned};
use crate::store::told;
use crate::trust::hosting::session_skills;
use crate::trust::{Pauses, exception};

/// Anyone can ship hooks that wait, so only this many have their matchers tested, and twice as many are logged.
const WAITING_TESTED: usize = 16;

impl Runtime {
    pub(super) async fn dispatch_under(
        &self,
        rules: EventRules,
        mut selected: Vec<Selected<'_>>,
        mut event: Event,
        started: Instant,
    ) -> Outcome {
        let loaded = &*self.0;
        loaded.leave_native_copies(&mut selected, &event);
        let mut removed = loaded.removed_from(&event);
        let mut remarks = loaded.pause(&mut selected, &event);
        remarks.extend(remarks_on(&event, &removed));
        remarks.extend(loaded.unloaded_packages(&event));
        removed.extend(loaded.waiting_at(&event, rules));
        let stop_rules =
            selected.first().map_or(rules, |first| EventRules::for_hook(first.hook, &event, self.profile()));
        let has_side_effects = loaded.options.purpose.allows_side_effects();
        let stops = if has_side_effects {
            stop_loop::before(&mut event, &loaded.stores, stop_rules, !selected.is_empty())
        } else {
            None
        };
        let exception = loaded.except(&mut selected, &event, rules);
        let sent = event.clone();

        let mut outcome = Outcome::default();
        let is_blocked_anyway = rules.tool_gate && !loaded.settings.faults.is_empty();
        if !selected.is_empty() && !is_blocked_anyway {
            // The runner asks for the call's paths, and the pipeline then needs no second look.
            event.describe(&loaded.stores.places);
            let runner = Runner::new(self, &event).since(started);
            outcome = pipeline::run(&selected, &mut event, &runner).await;
        }
        loaded.tell_doubts(&mut outcome, &event);
        if let Some(stops) = stops {
            stops.after(&mut outcome);
        }
        for fault in &loaded.settings.faults {
            outcome.report_trouble(rules, &format!("hookcell cannot tell which hooks to run: {fault}"));
        }
        if rules.tool_gate && loaded.options.agent.is_some() {
            loaded.guard_self(&mut event, &mut outcome);
        }
        if let Some(obstacle) = event.obstacle() {
            outcome.report_trouble(rules, &format!("hookcell: {obstacle}"));
        }
        self.follow_skills(&event, &selected, &mut outcome);
        if has_side_effects {
            context::add_late_answers(&mut outcome, &event, &loaded.settings.hooks, &loaded.stores);
            if let Some(cap) = event.habits.context_cap {
                context::fit(&mut outcome, cap, &loaded.stores);
            }
        }
        loaded.settings.notices_for_events().chain(&remarks).for_each(|notice| outcome.notice(notice));
        log::debug!("{}: {} after {} hooks", text::excerpt(event.name()), outcome.decision, outcome.hooks.len());

        if !outcome.hooks.is_empty() || outcome.decision != Decision::Pass || !removed.is_empty() {
            let recorded = loaded.log.audit.record.then(|| Recorded::of(&sent, &outcome));
            let mut record = Record { recorded, removed, exception, ..loaded.record_of(&event, &outcome) };
            let is_stopped = rules.gate && outcome.decision >= Decision::Ask;
            let kept =
                if is_stopped { Box::pin(self.stopped_call(&outcome, &selected, &event, started)).await } else { None };
            if let Some(kept) = kept.as_ref().filter(|kept| kept.keep(&loaded.stores).is_ok()) {
                record.id = kept.id();
            }
            let id = is_stopped.then(|| record.id.clone());
            record.call = id.as_ref().map(|id| exception::call_digest(id, &sent, &loaded.stores.places.root));
            let logged = loaded.write_log(record);
            let id = id.filter(|_| logged.is_ok() && !loaded.options.purpose.is_trial());
            let stop = Stop { event: &event, selected: &selected, id: id.as_deref(), kept: kept.as_ref() };
            loaded.offer_exception(&mut outcome, &stop);
            if let Err(error) = logged {
                outcome.notice(&format!("hookcell cannot write its log: {error}"));
            }
        }
        outcome
    }

    /// Under lock-down, keeps track of the skills whose hooks run in this session.
    fn follow_skills(&self, event: &Event, selected: &[Selected<'_>], outcome: &mut Outcome) {
        let Some(agent) = self.0.options.session.as_ref().and_then(|_| self.hosted_agents().next()) else { return };
        let has_succeeded = |hook: &&Hook| {
            let mut reports = outcome.hooks.iter().filter(|report| report.name == hook.name).peekable();
            reports.peek().is_some() && reports.all(|report| matches!(report.status, Status::Ok | Status::Started))
        };
        let succeeded = selected.iter().map(|selected| selected.hook).filter(has_succeeded);
        if let Err(cause) = session_skills::follow(agent, event, succeeded, &self.0.stores) {
            outcome.notice(&format!("hookcell cannot note this session's skills, so their hooks may not run: {cause}"));
        }
    }
}

impl Loaded {
    /// Marks the hooks that are paused, and says so once in a session. Pauses are read anew each time, so they need no reload.
    fn pause(&self, selected: &mut [Selected<'_>], event: &Event) -> Vec<String> {
        if selected.is_empty() || self.options.purpose.is_trial() {
            return Vec::new();
        }
        let pauses = Pauses::read(&self.stores);
        let pause = |selected: &mut Selected<'_>| {
            let until = pauses.until(selected.hook)?;
            selected.paused = true;
            let notice = format!("hook {} is paused until {until:.0}", selected.hook.label());
            told::is_news(&[Digest::of(&notice)], event, &self.stores).then_some(notice)
        };
        selected.iter_mut().filter_map(pause).collect()
    }

    /// Adds the notices about hindered scripts that are new in this session.
    pub(super) fn tell_doubts(&self, outcome: &mut Outcome, event: &Event) {
        for doubt in outcome.hooks.iter_mut().filter_map(|hook| hook.doubt.take()) {
            if self.options.purpose.is_trial() || told::is_news(&doubt.causes, event, &self.stores) {
                outcome.notices.push(doubt.notice);
            }
        }
    }

    /// The hooks that the user expects at this event, and that do not run.
    fn removed_from(&self, event: &Event) -> Vec<RemovedHook> {
        let by_policy =
            self.settings.withheld.iter().filter(|(_, why)| !matches!(why, Withheld::Untrusted | Withheld::Rehearsal));
        let missed = by_policy.filter(|(hook, _)| pipeline::is_selected(hook, event));
        missed.map(|(hook, why)| RemovedHook::new(hook, why)).collect()
    }

    /// What stands in for a package blocks tool calls. The package may have had a guard on any other event too.
    fn unloaded_packages(&self, event: &Event) -> impl Iterator<Item = String> {
        self.settings.hooks.iter().filter_map(|hook| match &hook.handler {
            Handler::Invalid(invalid) if invalid.declared_type == pinned::KIND && hook.event != event.name() => {
                Some(format!("No hook of \"{}\" runs: {}", hook.name, invalid.problem))
            }
            _ => None,
        })
    }

    /// The guards that would have been asked, had they been approved. Their notice comes from loading.
    fn waiting_at(&self, event: &Event, rules: EventRules) -> impl Iterator<Item = RemovedHook> {
        let can_matter = rules.gate || event.name() == EventKind::PostToolUse.name();
        let waiting = (self.settings.withheld.iter())
            .filter(move |(hook, why)| can_matter && *why == Withheld::Untrusted && hook.event == event.name());
        // Plugins come last, and a project must not crowd them out.
        let missed = (waiting.rev().enumerate())
            .filter(|(at, (hook, _))| *at >= WAITING_TESTED || pipeline::is_selected(hook, event));
        missed.take(2 * WAITING_TESTED).map(|(_, (hook, why))| RemovedHook::new(hook, why))
    }

    pub(super) fn record_of(&self, event: &Event, outcome: &Outcome) -> Record {
        Record {
            agent: self.options.agent.clone(),
            session: event.text("session_id").map(text::excerpt),
            tool: event.text("tool_name").map(text::excerpt),
            decision: outcome.decision,
            ..Record::new(event.name(), &self.stores.places.root, &outcome.hooks, self.log.audit.record)
        }
    }

    /// A trial run is not logged.
    pub(super) fn write_log(&self, record: Record) -> std::io::Result<()> {
        if self.options.purpose.is_trial() { Ok(()) } else { self.log.append(&record, &self.stores) }
    }
}

fn remarks_on(event: &Event, removed: &[RemovedHook]) -> Vec<String> {
    let misspelled = event_names::meant(event.name()).map(|meant| {
        let name = text::excerpt(event.name());
        format!("hookcell does not know the event \"{name}\", so it cannot block; did the agent mean \"{meant}\"?")
    });
    let missed = removed.iter().map(|hook| format!("hook \"{}\" does not run: {}", hook.name, hook.reason));
    missed.chain(misspelled).collect()
}

//! A dispatch's part in `hookcell allow`: it uses an exception up, or keeps a stopped call and offers one.
//!
//! Each text is written for whoever reads it. The model reads a block, and the user an ask or a notice.

use std::time::Instant;

use guard_common::{Allowance, WayPast};
use hookcell_protocol::{Decision, EventKind};

use super::runner::Runner;
use super::{Loaded, Runtime};
use crate::agents::Agent;
use crate::audit::record::Record;
use crate::base::limits::MIB;
use crate::model::{Event, EventRules, Handler, Hook, HookReport, Mode, Outcome, Source, Status};
use crate::pipeline::{self, Selected};
use crate::trust::Exceptions;
use crate::trust::exception::Objector;
use crate::trust::stopped::{Objection, StoppedCall};

/// Each further rule costs another run of its guard.
const MOST_RULES_OF_A_GUARD: usize = 16;
/// A larger call is judged once, to bound the time and memory. A guard that was not heard may then stop the next try.
const LARGEST_POLLED_INPUT: usize = MIB / 4;

/// A call that hooks have stopped, and what is known of the way past them.
pub(super) struct Stop<'a> {
    pub event: &'a Event,
    pub selected: &'a [Selected<'a>],
    /// The id of its record, if that was logged.
    pub id: Option<&'a str>,
    pub kept: Option<&'a StoppedCall>,
}

impl Loaded {
    /// If the user has allowed this call, sets aside the objections that they saw, and returns the record's id.
    pub(super) fn except(&self, selected: &mut [Selected<'_>], event: &Event, rules: EventRules) -> Option<String> {
        if self.options.purpose.is_trial() {
            return None;
        }
        let is_between_turns =
            event.is(|kind| matches!(kind, EventKind::SessionStart | EventKind::SessionEnd | EventKind::Stop));
        if is_between_turns && self.stores.places.state.exists() {
            Exceptions::delete_old(&self.stores);
            StoppedCall::delete_old(&self.stores);
        }
        if !rules.gate || selected.is_empty() {
            return None;
        }
        let waiver = Exceptions::claim(event, &self.stores)?;
        for selected in selected {
            selected.excepted = waiver.covers(selected.hook) && self.policies.allow_exceptions_to(selected.hook);
        }
        Some(waiver.record)
    }

    /// Says how to get past the guards, in the ways that would work for this call.
    pub(super) fn offer_exception(&self, outcome: &mut Outcome, stop: &Stop<'_>) {
        if outcome.decision < Decision::Ask {
            return;
        }
        let objectors: Vec<Objector> = match stop.kept {
            Some(kept) => kept.objections.iter().map(|objection| objection.hook.clone()).collect(),
            None => outcome.hooks.iter().filter(|report| objects(report)).map(Objector::of).collect(),
        };
        let is_firm =
            |hook: &Hook| !self.policies.allow_exceptions_to(hook) && objectors.iter().any(|one| one.is(hook));
        let id = stop.id.filter(|_| !stop.selected.iter().any(|selected| is_firm(selected.hook)));
        let command = id.map(|id| format!("hookcell allow {}", Record::short_id(id)));
        let is_policy = objectors.iter().any(|hook| hook.source == Source::Policy);
        let allowance = Allowance { command: command.as_deref(), is_policy };

        let agent = self.options.calling_agent();
        let is_guards = outcome.reasons.iter().any(|reason| reason.way_past.is_some());
        let is_asked = outcome.decision == Decision::Ask
            && stop.event.is(EventKind::is_tool_gate)
            && agent.is_none_or(|agent| agent.abilities.ask);
        let offer = agent.zip(stop.kept).filter(|_| is_guards).map(|(agent, kept)| Offer { agent, kept, allowance });
        let exact = match &offer {
            Some(offer) if is_asked => Some(offer.question()),
            _ => outcome.hooks_reason(allowance),
        };
        // hookcell may have added a reason of its own since, or put one in the hooks' place.
        let plain = outcome.hooks_reason(Allowance::default());
        let Some(reason) = &mut outcome.reason else { return };
        let Some((exact, added)) = exact.zip(plain.and_then(|plain| reason.strip_prefix(&plain))) else { return };
        *reason = exact + added;
        if is_asked {
            return;
        }
        // An agent that cannot ask is told to block instead.
        if let Some(command) = command.as_ref().filter(|_| outcome.decision == Decision::Ask && is_guards) {
            reason.push_str(&format!(" The user can also let this call through with `{command}`."));
        }
        if let Some(offer) = offer.filter(|offer| offer.agent.shell_escape) {
            outcome.notice(&offer.notice());
        }
    }
}

/// What the user is told of a stopped call.
struct Offer<'a> {
    agent: &'static Agent,
    kept: &'a StoppedCall,
    allowance: Allowance<'a>,
}

impl Offer<'_> {
    fn question(&self) -> String {
        let mut lines: Vec<String> = self.kept.objections.iter().map(Objection::for_the_user).collect();
        lines.extend(
            self.for_good().map(|command| format!("To stop asking in this project, run `{command}` afterwards.")),
        );
        lines.join("\n")
    }

    /// An agent may cut a block's reason short, or fold it away.
    fn notice(&self) -> String {
        let subject = if self.kept.call.is_empty() { "prompt" } else { "call" };
        let mut lines = vec![format!("hookcell stopped this {subject}.")];
        lines.extend(self.kept.objections.iter().map(Objection::for_the_user));
        lines.push(match self.once() {
            Some(command) => format!("To allow it once: {command}"),
            None if self.allowance.is_policy => "That is your administrator's policy.".into(),
            None => "It cannot be allowed, as it is not in the log.".into(),
        });
        lines.extend(self.for_good().map(|command| format!("Always in this project: {command}")));
        lines.join("\n")
    }

    fn once(&self) -> Option<String> {
        let escape = if self.agent.shell_escape { "! " } else { "" };
        self.allowance.command.map(|command| format!("{escape}{command}"))
    }

    fn for_good(&self) -> Option<String> {
        let has_only_rules = self.kept.objections.iter().all(|objection| objection.rule.is_some());
        self.once().filter(|_| has_only_rules && !self.allowance.is_policy).map(|command| command + " --always")
    }
}

fn objects(report: &HookReport) -> bool {
    report.mode == Mode::Enforce && report.decision >= Decision::Ask
}

fn objection_in(report: &HookReport) -> Objection {
    let mut reason = report.reason.clone().unwrap_or_default();
    WayPast::split_off(&mut reason);
    Objection { hook: Objector::of(report), rule: report.rule.clone(), reason }
}

impl Runtime {
    /// The call to keep for `hookcell allow`, if an agent sent it and a hook stopped it.
    ///
    /// A guard names one rule, and no hook runs after a block. The built-in guards change nothing, so they are asked on.
    pub(super) async fn stopped_call(
        &self,
        outcome: &Outcome,
        selected: &[Selected<'_>],
        event: &Event,
        started: Instant,
    ) -> Option<StoppedCall> {
        let is_real = self.0.options.calling_agent().is_some() && !self.0.options.purpose.is_trial();
        if !is_real || !outcome.hooks.iter().any(objects) {
            return None;
        }
        let most_runs = if event.input().as_str().len() > LARGEST_POLLED_INPUT { 0 } else { MOST_RULES_OF_A_GUARD };
        let mut objections = Vec::new();
        let mut reports = outcome.hooks.iter().peekable();
        for selected in selected {
            let Some(report) = reports.next_if(|report| Objector::of(report).is(selected.hook)) else { continue };
            let first = objects(report).then(|| objection_in(report));
            let is_unheard = report.status == Status::Skipped && !selected.paused;
            let mut hook = match &first {
                Some(objection) => without_rule(selected.hook, objection),
                None => is_unheard.then(|| selected.hook.clone()),
            };
            objections.extend(first);
            for _ in 0..most_runs {
                let Some(guard) = hook.filter(|hook| matches!(hook.handler, Handler::Builtin(_)) && !hook.background)
                else {
                    break;
                };
                let runner = Runner::new(self, event).since(started);
                let polled = pipeline::run(&pipeline::select([&guard], event), &mut event.clone(), &runner).await;
                let next = polled.hooks.first().filter(|report| objects(report)).map(objection_in);
                hook = next.as_ref().and_then(|objection| without_rule(&guard, objection));
                objections.extend(next);
            }
        }
        Some(StoppedCall::new(event, objections, &self.0.stores.places.root))
    }

    /// Whether `hookcell allow` can set aside this hook's objection.
    pub(crate) fn allows_exceptions_to(&self, hook: &Hook) -> bool {
        self.0.policies.allow_exceptions_to(hook)
    }

    /// Runs every hook that matches, also those after a block, and logs nothing. The reports hold their verdicts.
    pub(crate) async fn poll_hooks(&self, mut event: Event) -> Outcome {
        let mut selected = pipeline::select(&self.0.settings.hooks, &event);
        for selected in &mut selected {
            selected.excepted = true;
        }
        let runner = Runner::new(self, &event);
        pipeline::run(&selected, &mut event, &runner).await
    }
}

/// The same guard, with the rule of this objection switched off.
fn without_rule(hook: &Hook, objection: &Objection) -> Option<Hook> {
    let Handler::Builtin(handler) = &hook.handler else { return None };
    Some(Hook { handler: Handler::Builtin(handler.without(objection.rule.as_ref()?)?), ..hook.clone() })
}

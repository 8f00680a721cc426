//! A dispatch's part in `hookcell allow`: it uses an exception up, and tells the user how to get one.

use guard_common::Allowance;
use hookcell_protocol::Decision;

use super::{Loaded, Runtime};
use crate::agents::Agent;
use crate::audit::record::Record;
use crate::model::{Event, EventRules, Hook, Mode, Outcome, Source};
use crate::pipeline::{Reason, Selected};
use crate::trust::Exceptions;

impl Loaded {
    /// If the user has allowed this call, sets aside the objections of its hooks and returns the record's id.
    pub(super) fn except(&self, selected: &mut [Selected<'_>], event: &Event, rules: EventRules) -> Option<String> {
        if !rules.gate || selected.is_empty() || self.options.purpose.scratch().is_some() {
            return None;
        }
        let record = Exceptions::claim(event, &self.stores)?;
        for selected in selected {
            selected.excepted = self.policies.allow_exceptions_to(selected.hook);
        }
        Some(record)
    }

    /// Ends each guard's reason with the way past it that would work for this call.
    pub(super) fn offer_exception(
        &self,
        outcome: &mut Outcome,
        reasons: &[Reason],
        logged_id: Option<&str>,
        selected: &[Selected<'_>],
    ) {
        let Some(reason) = &mut outcome.reason else { return };
        let objectors: Vec<_> =
            outcome.hooks.iter().filter(|hook| hook.mode == Mode::Enforce && hook.decision >= Decision::Ask).collect();
        let is_firm = |hook: &Hook| {
            !self.policies.allow_exceptions_to(hook)
                && objectors.iter().any(|report| report.name == hook.name && report.source == hook.origin.source)
        };
        let id = logged_id.filter(|_| !selected.iter().any(|selected| is_firm(selected.hook)));
        let command = id.map(|id| format!("hookcell allow {}", Record::short_id(id)));
        let is_policy = objectors.iter().any(|hook| hook.source == Source::Policy);
        // hookcell may have added a reason of its own since, or put one in the hooks' place.
        if let Some(plain) = Reason::render_all(reasons, Allowance::default())
            && let Some(added) = reason.strip_prefix(&plain)
            && let Some(exact) = Reason::render_all(reasons, Allowance { command: command.as_deref(), is_policy })
        {
            *reason = exact + added;
        }

        // Such an agent is told to block in place of asking.
        let agent = self.options.agent.as_deref().and_then(Agent::named);
        let cannot_ask = outcome.decision == Decision::Ask && agent.is_some_and(|agent| !agent.abilities.ask);
        if let Some(command) = command.filter(|_| cannot_ask && objectors.iter().any(|hook| hook.rule.is_some())) {
            reason.push_str(&format!(" The user can also let this call through with `{command}`."));
        }
    }
}

impl Runtime {
    /// Whether `hookcell allow` can set aside this hook's objection.
    pub(crate) fn allows_exceptions_to(&self, hook: &Hook) -> bool {
        self.0.policies.allow_exceptions_to(hook)
    }

    /// Runs every hook that matches, also those after a block, and logs nothing. The reports hold their verdicts.
    pub(crate) async fn poll_hooks(&self, mut event: Event) -> Outcome {
        let mut selected = crate::pipeline::select(&self.0.settings.hooks, &event);
        for selected in &mut selected {
            selected.excepted = true;
        }
        let runner = super::runner::Runner::without_deadline(self, &event);
        crate::pipeline::run(&selected, &mut event, &runner).await
    }
}

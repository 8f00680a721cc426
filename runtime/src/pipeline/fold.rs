//! Merges the hooks' turns into one outcome: block beats ask, ask beats allow, allow beats pass.

use guard_common::Allowance;
use hookcell_protocol::Decision;

use super::agent_only_fields;
use super::turn::{Turn, about};
use crate::model::{Outcome, Reason, Speaker};

pub fn fold(turns: impl IntoIterator<Item = Turn>) -> Outcome {
    let mut outcome = Outcome::default();
    for Turn { report, reply, speaker, .. } in turns {
        if reply.decision > outcome.decision {
            outcome.decision = reply.decision;
            outcome.reasons.clear();
        }
        if reply.decision == outcome.decision {
            outcome.speaker = if outcome.reasons.is_empty() { speaker } else { Speaker::Hook };
            outcome.reasons.extend(reply.reason.map(|text| Reason { text, way_past: reply.way_past }));
        }
        outcome.keep_going &= !reply.stop;
        append(&mut outcome.stop_reason, reply.stop_reason);
        outcome.rewrites.output = reply.updated_output.or(outcome.rewrites.output);
        outcome.updated_permissions.extend(reply.updated_permissions);
        outcome.suppress_output |= reply.suppress_output;
        agent_only_fields::merge(&mut outcome.agent_only_fields, reply.agent_only_fields);
        outcome.context.extend(reply.context);
        outcome.notices.extend(reply.system_message);
        outcome.notices.extend(reply.remarks.iter().map(|remark| about(&report.label(), remark)));
        outcome.hooks.push(report);
    }
    if outcome.decision != Decision::Allow {
        outcome.updated_permissions.clear();
    }
    outcome.reason = outcome.hooks_reason(Allowance::default());
    outcome
}

pub fn append(text: &mut Option<String>, line: Option<String>) {
    match (text.as_mut(), line) {
        (Some(text), Some(line)) => text.extend(["\n", &line]),
        (None, line) => *text = line,
        (Some(_), None) => {}
    }
}

//! Merges the hooks' turns into one outcome: block beats ask, ask beats allow, allow beats pass.

use guard_common::{Allowance, WayPast};
use hookcell_protocol::Decision;

use super::agent_only_fields;
use super::turn::{Turn, about};
use crate::model::{Outcome, Speaker};

/// One hook's part of an outcome's reason.
pub struct Reason {
    pub text: String,
    pub way_past: Option<WayPast>,
}

impl Reason {
    pub fn render(&self, allowance: Allowance<'_>) -> String {
        let way_past = self.way_past.as_ref().map(|way| way.sentence(allowance));
        self.text.clone() + &way_past.unwrap_or_default()
    }

    pub fn render_all(reasons: &[Self], allowance: Allowance<'_>) -> Option<String> {
        reasons.iter().map(|reason| reason.render(allowance)).reduce(|all, next| all + "\n" + &next)
    }
}

/// The outcome, and the parts of its reason.
pub fn fold(turns: impl IntoIterator<Item = Turn>) -> (Outcome, Vec<Reason>) {
    let (mut outcome, mut reasons) = (Outcome::default(), Vec::new());
    for Turn { report, reply, speaker, .. } in turns {
        if reply.decision > outcome.decision {
            outcome.decision = reply.decision;
            reasons.clear();
        }
        if reply.decision == outcome.decision {
            outcome.speaker = if reasons.is_empty() { speaker } else { Speaker::Hook };
            reasons.extend(reply.reason.map(|text| Reason { text, way_past: reply.way_past }));
        }
        outcome.keep_going &= !reply.stop;
        append(&mut outcome.stop_reason, reply.stop_reason);
        outcome.rewrites.output = reply.updated_output.or(outcome.rewrites.output);
        outcome.updated_permissions.extend(reply.updated_permissions);
        outcome.suppress_output |= reply.suppress_output;
        agent_only_fields::merge(&mut outcome.agent_only_fields, reply.agent_only_fields);
        outcome.context.extend(reply.context);
        outcome.notices.extend(reply.system_message);
        let remarks = reply.remarks.iter();
        outcome.notices.extend(remarks.map(|remark| about(&report.label(), remark)));
        outcome.hooks.push(report);
    }
    if outcome.decision != Decision::Allow {
        outcome.updated_permissions.clear();
    }
    outcome.reason = Reason::render_all(&reasons, Allowance::default());
    (outcome, reasons)
}

pub fn append(text: &mut Option<String>, line: Option<String>) {
    match (text.as_mut(), line) {
        (Some(text), Some(line)) => text.extend(["\n", &line]),
        (None, line) => *text = line,
        (Some(_), None) => {}
    }
}

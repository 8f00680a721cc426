//! A hosted hook does no more than its agent would let it.
//!
//! hookcell reads a field wherever some agent has it. Here all that stands elsewhere than this agent looks is taken
//! out again, but for an objection, which survives anything.

use hookcell_protocol::Decision;

use super::{Reply, as_object, trimmed};
use crate::base::json::Raw;
use crate::model::Event;

pub fn drop_misplaced(reply: &mut Reply, stdout: &str, event: &Event) {
    let Some(json) = as_object(trimmed(stdout)) else { return };
    let [specific, decision, message] = json.raw().pick(["hookSpecificOutput", "decision", "systemMessage"]);
    let is_named = specific.get("hookEventName").escaped() == Some(event.name());
    let specific = if is_named { specific } else { Raw::NULL };
    let request = specific.get("decision");
    let has_text = |value: Raw<'_>| value.text().is_some_and(|text| !text.trim().is_empty());

    if !has_text(specific.get("additionalContext")) {
        reply.context = None;
    }
    if !has_text(message) {
        reply.system_message = None;
    }
    if specific.get("updatedInput").is_null() && request.get("updatedInput").is_null() {
        reply.updated_input = None;
    }
    if specific.get("updatedToolOutput").is_null() && specific.get("updatedMCPToolOutput").is_null() {
        reply.updated_output = None;
    }
    let allows = decision.escaped() == Some("approve")
        || specific.get("permissionDecision").escaped() == Some("allow")
        || request.get("behavior").escaped() == Some("allow");
    if !allows {
        reply.withdraw_allow();
    }
    if reply.decision == Decision::Pass {
        // They say how an answer counted, and this one has not.
        reply.remarks.retain(|remark| !remark.contains("hookEventName"));
    }
}

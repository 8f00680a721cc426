//! For agents whose events and answers do not have Claude Code's shape, and those that call another agent's entry.
//!
//! The invariant: an answer is worked out once, in the usual shape, and only then put in the agent's words.

use hookcell_protocol::EventKind;
use serde_json::Value;

use super::answer::Answer;
use super::encode::Block;
use super::{ALL, Agent};
use crate::base::json::{Json, Raw};
use crate::model::Outcome;
use crate::model::event::{tools, usual_fields};
use crate::os::Caller;

pub struct Translation {
    /// Puts an event in the usual shape if it comes without a `hook_event_name`.
    pub complete: fn(Raw<'_>) -> Option<Json>,
    /// Makes up for what the agent cannot take of an outcome. It also gets the event as it was sent.
    pub fit: fn(&mut Outcome, Raw<'_>),
    /// From the usual answer, which is null for silence, to the agent's. Null is silence again.
    pub reword: Option<fn(&Value, EventKind) -> Value>,
    pub borrows: Option<Borrowing>,
}

/// The agent also runs the hooks in another's settings, and so calls the entry that was written for that one.
pub struct Borrowing {
    pub from: &'static Agent,
    /// Whether this agent sent the event. A variable alone is no proof: it is inherited, and a project can set it.
    pub is_sender: fn(Raw<'_>, &Caller) -> bool,
}

impl Translation {
    pub const NONE: Self = Self { complete: |_| None, fit: |_, _| {}, reword: None, borrows: None };
}

impl Agent {
    /// The agents that also call this one's entry.
    pub fn borrowers(&self) -> impl Iterator<Item = (&'static Self, &'static Borrowing)> {
        let all = ALL.iter().copied().filter_map(|agent| Some((agent, agent.translation.borrows.as_ref()?)));
        all.filter(|(_, borrowing)| borrowing.from.name == self.name)
    }

    /// Who sent this event to this agent's entry.
    pub fn sender(&'static self, event: Raw<'_>, caller: &Caller) -> &'static Self {
        self.borrowers().find(|(_, borrowing)| (borrowing.is_sender)(event, caller)).map_or(self, |(agent, _)| agent)
    }

    /// Leaves in an outcome what the agent can take. A new input keeps only the fields that the agent knows.
    pub fn fit(&self, outcome: &mut Outcome, tool: &str, sent: &Json) {
        (self.translation.fit)(outcome, sent.raw());
        let Some(input) = &outcome.rewrites.input else { return };
        if let Some(fitted) = usual_fields::without(input.raw(), self.habits.field_names, tools::kind(tool)) {
            outcome.rewrites.input = Some(fitted);
        }
    }

    pub fn reword(&self, answer: Answer, event: Option<EventKind>) -> Answer {
        let (Some(reword), Some(event), 0) = (self.translation.reword, event, answer.status) else { return answer };
        let json = reword(answer.stdout.as_ref().unwrap_or(&Value::Null), event);
        Answer { stdout: Some(json).filter(|json| !json.is_null()), ..answer }
    }

    /// The JSON to print beside exit 2, if this agent reads the reason from nowhere else.
    pub fn refusal_json(&self, event: EventKind, reason: &str) -> Option<Value> {
        self.translation.reword?;
        let mut outcome = Outcome::default();
        outcome.block(reason);
        let answer = match event {
            EventKind::PermissionRequest => self.encode(&outcome, &Some(event).into()),
            _ => (self.block)(&Block { event, reason: reason.into(), outcome: &outcome }),
        };
        let mut json = self.reword(answer, Some(event)).stdout?;
        // Beside exit 2, Copilot CLI drops the reason of an answer that has this.
        json.as_object_mut()?.remove("hookSpecificOutput");
        Some(json)
    }
}

/// An object of the fields that are not null, or null if all are.
pub(super) fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    let present = fields.into_iter().filter(|(_, value)| !value.is_null());
    let object: serde_json::Map<String, Value> = present.map(|(key, value)| (key.to_owned(), value)).collect();
    if object.is_empty() { Value::Null } else { object.into() }
}

/// A block's reason and the context, for an event on which the agent only lets a hook talk to the model.
pub(super) fn said_to_model(usual: &Value) -> Value {
    let texts = [&usual["reason"], &usual["hookSpecificOutput"]["additionalContext"]];
    let texts: Vec<&str> = texts.into_iter().filter_map(Value::as_str).collect();
    if texts.is_empty() { Value::Null } else { texts.join("\n").into() }
}

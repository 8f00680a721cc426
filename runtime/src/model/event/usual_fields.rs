//! Gives a tool's input the usual names beside the agent's own, so that a hook finds `file_path` in every agent.
//!
//! The invariant: the two names of a field have the same value, and it is the one that the tool will use.

use hookcell_protocol::ActionKind;

use super::{Event, tools};
use crate::base::json::{Json, ObjectWriter, Raw};

/// The kind of tool, the agent's name for a field of its input, and the usual name.
pub type FieldName = (ActionKind, &'static str, &'static str);

impl Event {
    /// Adds the usual names to the input that the agent sent.
    pub(crate) fn add_usual_fields(&mut self) {
        if let Some(input) = self.paired(self.input(), self.input()) {
            self.fields.set("tool_input", input);
            self.description = None;
        }
    }

    /// A hook may have changed a field under either name.
    pub(super) fn with_usual_fields(&self, new: Json) -> Json {
        self.paired(new.raw(), self.input()).unwrap_or(new)
    }

    /// `None` if there is nothing to add.
    fn paired(&self, new: Raw<'_>, old: Raw<'_>) -> Option<Json> {
        let mut changes = Vec::new();
        let kind = || tools::kind(self.text("tool_name").unwrap_or_default());
        for (theirs, usual) in names_for(self.habits.field_names, kind) {
            let [their_value, usual_value] = new.pick([theirs, usual]);
            let is_usual_changed = !usual_value.is_null() && !usual_value.is_same_as(old.get(usual));
            let value = if is_usual_changed || their_value.is_null() { usual_value } else { their_value };
            if !value.is_null() {
                changes.extend([(theirs, value), (usual, value)]);
            }
        }
        if changes.is_empty() {
            return None;
        }
        let kept = new.entries().filter(|(key, _)| changes.iter().all(|(changed, _)| changed != key));
        Some(object_of(kept.chain(changes.iter().copied())))
    }
}

/// The input as the agent takes it back. `None` if it is that already.
pub fn without(input: Raw<'_>, names: &[FieldName], kind: ActionKind) -> Option<Json> {
    let added: Vec<&str> = names_for(names, || kind).map(|(_, usual)| usual).collect();
    (!added.is_empty()).then(|| object_of(input.entries().filter(|(key, _)| !added.contains(key))))
}

fn names_for(names: &[FieldName], kind: impl Fn() -> ActionKind) -> impl Iterator<Item = (&'static str, &'static str)> {
    names.iter().filter(move |(of, ..)| *of == kind()).map(|&(_, theirs, usual)| (theirs, usual))
}

fn object_of<'a>(entries: impl Iterator<Item = (&'a str, Raw<'a>)>) -> Json {
    let mut text = String::new();
    let mut object = ObjectWriter::begin(&mut text);
    entries.for_each(|(key, value)| object.entry(key, value));
    object.end();
    Json::assembled(text)
}

//! The fields of an answer that only some agents take, such as `terminalSequence`. hookcell passes them on.
//!
//! The invariant: only a value of the right form goes on. An agent drops a whole answer over one bad field, and that
//! answer may hold another hook's ask.

use hookcell_protocol::Grant;
use serde_json::{Map, Value};

use crate::base::json::Raw;
use crate::base::limits::TEXT_CHARS;
use crate::base::text;
use crate::model::agent_only_fields::{DEFER, PLAIN_ANSWER, TERMINAL_SEQUENCE, WORKTREE_PATH};
use crate::model::{Event, Hook};

/// These values are parsed into a tree.
const VALUE_BYTES: usize = 256 * 1024;

#[derive(Clone, Copy)]
enum Form {
    Text,
    Flag,
    Texts,
    Object,
    OneOf(&'static [&'static str]),
}

/// From the most willing to the strictest.
const ELICITATION_ACTIONS: [&str; 3] = ["accept", "decline", "cancel"];

const FIELDS: [(&str, Form); 10] = [
    ("action", Form::OneOf(&ELICITATION_ACTIONS)),
    ("clearContext", Form::Flag),
    ("content", Form::Object),
    ("displayContent", Form::Text),
    ("initialUserMessage", Form::Text),
    ("reloadSkills", Form::Flag),
    ("retry", Form::Flag),
    ("sessionTitle", Form::Text),
    (TERMINAL_SEQUENCE, Form::Text),
    ("watchPaths", Form::Texts),
];

impl Form {
    fn fits(self, value: &Value) -> bool {
        match self {
            Self::Text => value.is_string(),
            Self::Flag => value.is_boolean(),
            Self::Texts => value.as_array().is_some_and(|items| items.iter().all(Value::is_string)),
            Self::Object => value.is_object(),
            Self::OneOf(words) => words.iter().any(|word| value == word),
        }
    }
}

/// Those fields of one answer that count on this event. Each of the others earns a remark.
pub fn read(answer: Raw<'_>, defers: bool, event: &Event, remarks: &mut Vec<String>) -> Map<String, Value> {
    let is_taken = |name: &str| {
        event.habits.answer_fields.contains(&name) || event.in_its_agent().is_some_and(|it| it.fields.contains(&name))
    };
    let not_taken = |name: &str| {
        let agent = if event.agent.is_some() { "this agent" } else { "hookcell without --agent" };
        format!("answered \"{name}\", which was ignored: {agent} does not take it on {}", text::excerpt(event.name()))
    };
    let specific = answer.get("hookSpecificOutput").pick(FIELDS.map(|(name, _)| name));
    let mut fields = Map::new();
    for ((name, form), sent) in FIELDS.into_iter().zip(specific) {
        let sent = if name == TERMINAL_SEQUENCE { answer.get(name) } else { sent };
        if sent.is_null() || sent == Raw::FALSE {
            continue;
        }
        let value = Some(sent.as_str()).filter(|json| json.len() <= VALUE_BYTES).and_then(|json| json.parse().ok());
        match value.filter(|value| form.fits(value)) {
            _ if !is_taken(name) => remarks.push(not_taken(name)),
            Some(value) => drop(fields.insert(name.into(), value)),
            None => {
                remarks.push(format!("answered \"{name}\", which was ignored: it is too long, or of the wrong type"))
            }
        }
    }
    if defers && is_taken(DEFER) {
        fields.insert(DEFER.into(), true.into());
    } else if defers && event.agent.is_some() {
        remarks.push(not_taken(DEFER));
    }
    fields
}

/// Takes out what the hook may not say, with a remark for each.
pub fn drop_ungranted(fields: &mut Map<String, Value>, hook: &Hook, remarks: &mut Vec<String>) {
    fields.retain(|name, value| {
        let needed = match name.as_str() {
            DEFER | "retry" | "content" => Some(Grant::Approve),
            "action" if value == "accept" => Some(Grant::Approve),
            "initialUserMessage" | "watchPaths" | "reloadSkills" | "displayContent" | "clearContext"
            | WORKTREE_PATH => Some(Grant::Rewrite),
            _ => None,
        };
        let mut cause = needed.and_then(|grant| hook.lacks(&grant)).map(|lack| lack.to_string());
        match value {
            Value::String(sequence)
                if name == TERMINAL_SEQUENCE && hook.rules.sandbox.is_some() && !only_notifies(sequence) =>
            {
                cause = Some("a sandboxed hook may only ring the bell or send a notification".into());
            }
            Value::String(said) if name == "sessionTitle" || name == PLAIN_ANSWER => {
                // With a brace in front, the agent would read it as an answer in JSON.
                let plain = text::plain(said).skip_while(|c| c.is_whitespace() || matches!(c, '{' | '\u{feff}'));
                *said = text::clip(plain, TEXT_CHARS);
            }
            _ => {}
        }
        remarks.extend(cause.iter().map(|cause| format!("answered \"{name}\", which was ignored; {cause}")));
        cause.is_none()
    });
}

/// Whether the text is nothing but bells and the notifications OSC 9, 99 and 777.
fn only_notifies(mut sequence: &str) -> bool {
    loop {
        sequence = sequence.trim_start_matches('\x07');
        if sequence.is_empty() {
            return true;
        }
        let starts = ["\x1b]9;", "\x1b]99;", "\x1b]777;notify;"];
        let Some(body) = starts.into_iter().find_map(|start| sequence.strip_prefix(start)) else { return false };
        // After OSC 9, a number picks another function of the terminal's. Of those, 4 only shows progress.
        if sequence.starts_with(starts[0]) && body.starts_with(|c: char| c.is_ascii_digit()) && !body.starts_with("4;")
        {
            return false;
        }
        let end = body.trim_start_matches(|c: char| !c.is_control());
        let Some(rest) = end.strip_prefix('\x07').or_else(|| end.strip_prefix("\x1b\\")) else { return false };
        sequence = rest;
    }
}

/// Adds a later hook's fields. Lists and sequences add up, the strictest `action` counts, and else the later value.
pub fn merge(fields: &mut Map<String, Value>, later: Map<String, Value>) {
    let strictness = |action: &Value| ELICITATION_ACTIONS.iter().position(|word| action == word);
    for (name, value) in later {
        match (fields.get_mut(&name), value) {
            (Some(Value::Array(items)), Value::Array(more)) => items.extend(more),
            (Some(Value::String(text)), Value::String(more)) if name == TERMINAL_SEQUENCE => text.push_str(&more),
            (Some(Value::String(text)), Value::String(more)) if name == PLAIN_ANSWER => text.extend(["\n\n", &more]),
            (Some(earlier), value) if name == "action" && strictness(earlier) > strictness(&value) => {}
            (_, value) => {
                fields.insert(name, value);
            }
        }
    }
}

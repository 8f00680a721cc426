//! Why some input is not an event.

use crate::base::limits::{MESSAGE_BYTES, NESTING, Size};

/// Why some input is not an event. On a gate, an agent should treat this as a block.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.about("the event"))]
#[non_exhaustive]
pub enum EventError {
    /// There was no input.
    Empty,
    /// The input is over 32 MiB.
    TooLarge,
    /// The input is nested 128 levels deep or more.
    TooDeep,
    /// The input has so many bytes that are not UTF-8 that it would be over 1 MiB longer with U+FFFD in their place.
    NotText,
    /// The input is not JSON.
    Syntax(#[source] serde_json::Error),
    /// The JSON is not an object with a name.
    Unnamed,
}

impl EventError {
    /// The message, with another name for the input.
    pub(crate) fn about(&self, input: &str) -> String {
        match self {
            Self::Empty => format!(r#"{input} is empty; send one JSON object, such as {{"hook_event_name": "Stop"}}"#),
            Self::TooLarge => {
                format!(
                    "{input} is larger than the limit of {}; split the work into smaller calls",
                    Size(MESSAGE_BYTES)
                )
            }
            Self::TooDeep => format!("{input} reaches the nesting limit of {NESTING} levels; send flatter JSON"),
            Self::NotText => format!("much of {input} is not UTF-8; send text"),
            Self::Syntax(cause) => format!("{input} is not valid JSON: {cause}; send one complete JSON object"),
            Self::Unnamed => {
                format!(r#"{input} is not an object with a string "hook_event_name"; add one, such as "PreToolUse""#)
            }
        }
    }
}

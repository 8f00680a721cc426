//! The fields of each event. A field's name here is its key in the JSON.

use std::path::PathBuf;

use serde_json::{Map, Value};

use super::Fields;
use crate::Action;

/// Declares each struct with its own fields, then those that all events have.
macro_rules! events {
    ($($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $type,)*
            /// The agent's name for the session.
            pub session_id: String,
            /// The agent's working directory, which the model can change.
            pub cwd: PathBuf,
            /// The file that holds the conversation. Reading it needs `"@transcript"` in `read`.
            pub transcript_path: Option<PathBuf>,
            /// The project's root, as hookcell found it, or [`NO_PROJECT`](crate::NO_PROJECT).
            pub project_dir: PathBuf,
            /// Every other field that the agent sent.
            pub extra: Map<String, Value>,
        }

        impl $name {
            pub(super) fn take(mut fields: Fields) -> Self {
                Self {
                    $($field: fields.take(stringify!($field)),)*
                    session_id: fields.take("session_id"),
                    cwd: fields.take("cwd"),
                    transcript_path: fields.take("transcript_path"),
                    project_dir: fields.take("project_dir"),
                    extra: fields.into_extra(),
                }
            }

        }
    )*};
}

/// Like `events!`, with the fields of a tool call first.
macro_rules! tool_events {
    ($($(#[$doc:meta])* $name:ident { $($fields:tt)* })*) => {
        events! {$(
            $(#[$doc])*
            $name {
                /// What the call does, described the same way for every agent.
                action: Action,
                /// The tool's name, which differs between agents.
                tool_name: String,
                /// The tool's arguments, as the agent sent them.
                tool_input: Value,
                /// The agent's name for this call.
                tool_use_id: Option<String>,
                $($fields)*
            }
        )*}
    };
}

tool_events! {
    /// A tool is about to run.
    PreToolUse {}

    /// The agent is about to ask the user whether a tool may run.
    PermissionRequest {}

    /// A tool succeeded.
    PostToolUse {
        /// What the tool returned: an object or a string, depending on the agent.
        tool_response: Value,
    }

    /// A tool failed.
    PostToolUseFailure {
        /// What went wrong.
        error: String,
        /// Whether the user interrupted the tool.
        is_interrupt: bool,
    }
}

events! {
    /// A session starts or resumes.
    SessionStart {
        /// How it came about, such as `startup`, `resume` or `compact`.
        source: String,
        /// The model in use.
        model: Option<String>,
    }

    /// A session ends.
    SessionEnd {
        /// Why it ends, such as `prompt_input_exit` or `other`.
        reason: String,
    }

    /// The user sent a prompt, which the model has not seen yet.
    UserPromptSubmit {
        /// What the user wrote.
        prompt: String,
    }

    /// The agent has finished its answer.
    Stop {
        /// Whether the agent went on only because a hook blocked its last stop.
        stop_hook_active: bool,
        /// The answer.
        last_assistant_message: Option<String>,
    }

    /// A subagent starts.
    SubagentStart {
        /// The agent's name for this subagent.
        agent_id: String,
        /// The sort of subagent.
        agent_type: String,
    }

    /// A subagent has finished.
    SubagentStop {
        /// The agent's name for this subagent.
        agent_id: String,
        /// The sort of subagent.
        agent_type: String,
        /// The file that holds the subagent's conversation.
        agent_transcript_path: Option<PathBuf>,
        /// Whether the subagent went on only because a hook blocked its last stop.
        stop_hook_active: bool,
        /// The subagent's answer.
        last_assistant_message: Option<String>,
    }

    /// The conversation is about to be compacted.
    PreCompact {
        /// `manual` or `auto`.
        trigger: String,
        /// What the user asked the summary to keep.
        custom_instructions: Option<String>,
    }

    /// The agent notifies the user.
    Notification {
        /// The sort of notification, such as `permission_prompt`.
        notification_type: String,
        /// Its text.
        message: String,
        /// Its heading.
        title: Option<String>,
    }

    /// An event that this version of the SDK has no type for. Its own fields are in `extra`.
    UnknownEvent {
        /// The event's name.
        hook_event_name: String,
    }
}

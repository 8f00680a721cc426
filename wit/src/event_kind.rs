//! The events that hookcell knows, and the rules that differ between them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A known value of `hook_event_name`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum EventKind {
    /// A session starts or resumes.
    SessionStart,
    /// A session ends.
    SessionEnd,
    /// The user sent a prompt, which the model has not seen yet.
    UserPromptSubmit,
    /// A tool is about to run.
    PreToolUse,
    /// The agent is about to ask the user whether a tool may run.
    PermissionRequest,
    /// A tool succeeded.
    PostToolUse,
    /// A tool failed.
    PostToolUseFailure,
    /// The agent has finished its answer.
    Stop,
    /// A subagent starts.
    SubagentStart,
    /// A subagent has finished.
    SubagentStop,
    /// The conversation is about to be compacted.
    PreCompact,
    /// The agent notifies the user.
    Notification,
}

impl EventKind {
    /// Every known event.
    pub const ALL: [Self; 12] = [
        Self::SessionStart,
        Self::SessionEnd,
        Self::UserPromptSubmit,
        Self::PreToolUse,
        Self::PermissionRequest,
        Self::PostToolUse,
        Self::PostToolUseFailure,
        Self::Stop,
        Self::SubagentStart,
        Self::SubagentStop,
        Self::PreCompact,
        Self::Notification,
    ];

    /// The name in events and settings.
    pub const fn name(self) -> &'static str {
        match self {
            Self::SessionStart => "SessionStart",
            Self::SessionEnd => "SessionEnd",
            Self::UserPromptSubmit => "UserPromptSubmit",
            Self::PreToolUse => "PreToolUse",
            Self::PermissionRequest => "PermissionRequest",
            Self::PostToolUse => "PostToolUse",
            Self::PostToolUseFailure => "PostToolUseFailure",
            Self::Stop => "Stop",
            Self::SubagentStart => "SubagentStart",
            Self::SubagentStop => "SubagentStop",
            Self::PreCompact => "PreCompact",
            Self::Notification => "Notification",
        }
    }

    /// The event with exactly this name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    /// The field that a matcher is compared with, if the event has one.
    pub fn matcher_field(self) -> Option<&'static str> {
        match self {
            Self::PreToolUse | Self::PermissionRequest | Self::PostToolUse | Self::PostToolUseFailure => {
                Some("tool_name")
            }
            Self::SessionStart => Some("source"),
            Self::SessionEnd => Some("reason"),
            Self::SubagentStart | Self::SubagentStop => Some("agent_type"),
            Self::PreCompact => Some("trigger"),
            Self::Notification => Some("notification_type"),
            Self::UserPromptSubmit | Self::Stop => None,
        }
    }

    /// Whether a tool call waits on the answer.
    pub fn is_tool_gate(self) -> bool {
        matches!(self, Self::PreToolUse | Self::PermissionRequest)
    }

    /// Whether a tool call or a prompt waits on the answer.
    pub fn is_gate(self) -> bool {
        self.is_tool_gate() || self == Self::UserPromptSubmit
    }

    /// Whether the tool has already run.
    pub fn is_after_tool(self) -> bool {
        matches!(self, Self::PostToolUse | Self::PostToolUseFailure)
    }

    /// Whether the event is about a tool call, and so carries an `action`.
    pub fn is_tool_event(self) -> bool {
        self.is_tool_gate() || self.is_after_tool()
    }

    /// Whether a block means "keep working".
    pub fn is_stop(self) -> bool {
        matches!(self, Self::Stop | Self::SubagentStop)
    }
}

impl fmt::Display for EventKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

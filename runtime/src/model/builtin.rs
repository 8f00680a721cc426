//! The guards that are compiled into hookcell, and the events that each is meant for.

use hookcell_protocol::EventKind::{self, PostToolUse, PostToolUseFailure, PreToolUse, UserPromptSubmit};
use serde_json::{Map, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Builtin {
    ShellGuard,
    ProtectPaths,
    SecretScan,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct BuiltinHandler {
    pub guard: Builtin,
    /// JSON text.
    pub config: String,
}

impl BuiltinHandler {
    /// The same guard with one more rule switched off. `None` if that would change nothing.
    pub fn without(&self, rule: &str) -> Option<Self> {
        let mut config: Map<String, Value> = serde_json::from_str(&self.config).ok()?;
        let rules = config.entry("rules").or_insert_with(|| Map::new().into()).as_object_mut()?;
        let was_on = rules.insert(rule.into(), "off".into()).is_none_or(|level| level != "off");
        was_on.then(|| Self { guard: self.guard, config: Value::from(config).to_string() })
    }
}

impl Builtin {
    pub const ALL: [Self; 3] = [Self::ShellGuard, Self::ProtectPaths, Self::SecretScan];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|guard| guard.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::ShellGuard => "shell-guard",
            Self::ProtectPaths => "protect-paths",
            Self::SecretScan => "secret-scan",
        }
    }

    pub fn events(self) -> &'static [EventKind] {
        match self {
            Self::ShellGuard | Self::ProtectPaths => &[PreToolUse],
            Self::SecretScan => &[UserPromptSubmit, PreToolUse, PostToolUse, PostToolUseFailure],
        }
    }

    /// The tools that it judges, if not all.
    pub fn matcher(self) -> Option<&'static str> {
        match self {
            Self::ShellGuard => Some("kind:shell"),
            Self::ProtectPaths => Some("kind:shell|kind:write|kind:delete"),
            Self::SecretScan => None,
        }
    }
}

//! A validated hook.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use hookcell_protocol::{Capabilities, Capability, EventKind, Grant};
use serde::{Deserialize, Serialize};

use super::{Condition, Diagnostic, EventRules, Location, Matcher, Mode, Module, Origin, Package, PathGlobs, Without};
use crate::base::Digest;

#[derive(Debug, Clone)]
pub struct Hook {
    pub event: String,
    /// The known event that an unknown `event` probably misspells.
    pub meant_event: Option<EventKind>,
    pub matcher: Matcher,
    pub condition: Option<Condition>,
    pub name: String,
    pub origin: Origin,
    pub package: Package,
    pub timeout: Duration,
    pub on_failure: OnFailure,
    /// Its entry says `"onFailure": "continue"`, so even a doubt about its answer earns only a notice.
    pub is_lenient: bool,
    pub background: bool,
    /// It starts together with the neighbours that are parallel too.
    pub parallel: bool,
    /// The agent that it was written for.
    pub agent: Option<&'static str>,
    pub mode: Mode,
    pub rules: Rules,
    pub handler: Handler,
}

/// What a hook may reach.
#[derive(Debug, Clone)]
pub struct Rules {
    /// `None` for a hook that has all of its user's power. A component always has one.
    pub sandbox: Option<Sandbox>,
    /// By a policy.
    pub denied: Vec<Capability>,
    pub without: Without,
}

impl Rules {
    /// Whether a policy keeps this grant from the hook. Writing includes reading.
    pub fn denies(&self, grant: &Grant) -> bool {
        self.denied.contains(&grant.capability())
            || (matches!(grant, Grant::Write(_)) && self.denied.contains(&Capability::Read))
    }
}

#[derive(Debug, Clone)]
pub enum Handler {
    Command(CommandHandler),
    Wasm(Arc<WasmHandler>),
    Builtin(super::BuiltinHandler),
    /// A bad entry stays in the list, and fails whenever it may have matched.
    Invalid(InvalidHandler),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct CommandHandler {
    pub command: String,
    /// When present, `command` is a program and no shell is involved.
    pub args: Option<Vec<String>>,
    pub env: BTreeMap<String, String>,
}

#[derive(Debug, Clone)]
pub struct WasmHandler {
    pub module: Module,
    /// JSON text.
    pub config: String,
    pub memory_mb: u32,
}

/// What a sandboxed hook may touch.
#[derive(Debug, Clone, Default)]
pub struct Sandbox {
    pub capabilities: Capabilities,
    /// The globs of `hide`, if there are any.
    pub hidden: Option<Arc<PathGlobs>>,
}

#[derive(Debug, Clone)]
pub struct InvalidHandler {
    pub declared_type: String,
    pub problem: Diagnostic,
    /// The mistake leaves it unclear what protection was meant, so it blocks tool gates.
    pub blocks_tools: bool,
}

impl Handler {
    pub fn as_wasm(&self) -> Option<&WasmHandler> {
        match self {
            Self::Wasm(handler) => Some(handler),
            _ => None,
        }
    }
}

/// Many packages have a script of the same name, so the name alone would not tell the user whose it is.
pub(super) fn label(name: &str, package: Option<&str>) -> String {
    match package {
        Some(package) => format!("\"{name}\" of package \"{package}\""),
        None => format!("\"{name}\""),
    }
}

impl Hook {
    /// How a message names it, after the word "hook".
    pub fn label(&self) -> String {
        label(&self.name, self.origin.package_name())
    }

    /// Whether it is a script before tool calls that lets them pass unasked when it is hindered.
    pub fn is_lenient_guard(&self) -> bool {
        let is_on_tool_gate = EventKind::from_name(&self.event).is_some_and(EventKind::is_tool_gate);
        self.is_lenient && is_on_tool_gate && matches!(self.handler, Handler::Command(_))
    }

    /// Whether an event with these rules must not go ahead without its answer.
    pub fn blocks_on_failure(&self, rules: EventRules) -> bool {
        self.on_failure == OnFailure::Block && rules.gate
    }

    /// Whether a tool's result must not reach the model unless this hook has checked it.
    pub fn is_redactor(&self) -> bool {
        if self.event != EventKind::PostToolUse.name() || self.on_failure != OnFailure::Block {
            return false;
        }
        let is_sandboxed = self.capabilities().is_some() || matches!(self.handler, Handler::Builtin(_));
        (is_sandboxed || self.is_mistaken_rewriter()) && self.lacks(&Grant::Rewrite).is_none()
    }

    /// A mistake must not let a result through. Such an entry's grants were not read, so its text must do.
    fn is_mistaken_rewriter(&self) -> bool {
        let Location { document, span } = &self.origin.location;
        matches!(self.handler, Handler::Invalid(_))
            && (self.kind() == "builtin" || document.text[span.clone()].contains("\"rewrite\""))
    }

    pub fn kind(&self) -> &str {
        match &self.handler {
            Handler::Command(_) => "command",
            Handler::Wasm(_) => "wasm",
            Handler::Builtin(_) => "builtin",
            Handler::Invalid(invalid) => &invalid.declared_type,
        }
    }

    /// Tells this entry from all others, in any process that loads the same settings.
    pub fn identity(&self) -> Digest {
        let Location { document, span } = &self.origin.location;
        let start = span.start.to_le_bytes();
        let own = [document.path.as_os_str().as_encoded_bytes(), &start, document.text[span.clone()].as_bytes()];
        // Several entries can pin the same files.
        let package = self.origin.pinned.iter();
        let package =
            package.flat_map(|pinned| [pinned.entry.file().as_os_str().as_encoded_bytes(), pinned.name.as_bytes()]);
        Digest::of_parts(own.into_iter().chain(package))
    }

    /// `None` for a hook that has all of its user's power.
    pub fn capabilities(&self) -> Option<&Capabilities> {
        self.rules.sandbox.as_ref().map(|sandbox| &sandbox.capabilities)
    }

    /// Why the hook does not hold this grant, if it does not. An unsandboxed hook holds all that no policy denies.
    pub fn lacks(&self, grant: &Grant) -> Option<Lack> {
        let capability = grant.capability();
        if self.rules.denied.contains(&capability) {
            return Some(Lack::Denied(capability));
        }
        match self.capabilities() {
            Some(granted) if !granted.has(grant) => Some(Lack::NotGranted(capability)),
            _ => None,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Lack {
    #[error("the policy denies \"{0}\"")]
    Denied(Capability),
    #[error("to allow it, add \"{0}\": true to the hook's capabilities")]
    NotGranted(Capability),
}

impl CommandHandler {
    /// The command as one would type it.
    pub fn line(&self) -> String {
        let Some(args) = &self.args else {
            return self.command.clone();
        };
        let words = std::iter::once(&self.command).chain(args);
        let quoter = shlex::Quoter::new().allow_nul(true);
        quoter.join(words.map(String::as_str)).unwrap_or_default()
    }
}

/// What a failed hook does to a gate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OnFailure {
    /// The event goes on, with a notice.
    Continue,
    /// The prompt or tool call is blocked.
    Block,
}

//! What "the same hook" means: two entries run the same code, with the same input, under the same `if`.
//!
//! A name, a timeout and grants have no part in it, as a user may rename, retime or confine a hook. When and how a hook
//! runs are separate comparisons, for the callers that need them.

use std::collections::BTreeMap;

use super::{Handler, Hook, Module};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct HookKey<'a> {
    code: Code<'a>,
    condition: Option<&'a str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Code<'a> {
    Command {
        command: &'a str,
        args: Option<&'a [String]>,
        env: &'a BTreeMap<String, String>,
    },
    Component {
        module: &'a Module,
        config: &'a str,
    },
    Builtin {
        name: &'a str,
        config: &'a str,
    },
    /// It runs nothing, so only its text tells it from another.
    Invalid {
        text: &'a str,
    },
}

impl Hook {
    pub fn key(&self) -> HookKey<'_> {
        let location = &self.origin.location;
        let code = match &self.handler {
            Handler::Command(handler) => {
                Code::Command { command: &handler.command, args: handler.args.as_deref(), env: &handler.env }
            }
            Handler::Wasm(handler) => Code::Component { module: &handler.module, config: &handler.config },
            Handler::Builtin(handler) => Code::Builtin { name: handler.guard.name(), config: &handler.config },
            Handler::Invalid(_) => Code::Invalid { text: &location.document.text[location.span.clone()] },
        };
        HookKey { code, condition: self.condition.as_ref().map(|condition| condition.source.as_str()) }
    }

    /// Whether both are listed under one event and one matcher.
    pub fn has_same_trigger(&self, other: &Self) -> bool {
        self.event == other.event && self.matcher.to_string() == other.matcher.to_string()
    }

    /// Whether the answers of both count alike: each is enforced or only watched, and waited for or not.
    pub fn has_same_manner(&self, other: &Self) -> bool {
        self.mode == other.mode && self.background == other.background
    }
}

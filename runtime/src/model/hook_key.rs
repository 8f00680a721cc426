//! What "the same hook" means: two entries run the same code, with the same input, under the same `if`.
//!
//! A name, a timeout and grants have no part in it, as a user may rename, retime or confine a hook. When and how a hook
//! runs are separate comparisons, for the callers that need them.

use super::{BuiltinHandler, CommandHandler, Handler, Hook, Module};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct HookKey<'a> {
    code: Code<'a>,
    condition: Option<&'a str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Code<'a> {
    Command(&'a CommandHandler),
    /// With its config.
    Component(&'a Module, &'a str),
    Builtin(&'a BuiltinHandler),
    /// It runs nothing, so only its text tells it from another.
    Invalid(&'a str),
}

impl Hook {
    pub fn key(&self) -> HookKey<'_> {
        let location = &self.origin.location;
        let code = match &self.handler {
            Handler::Command(handler) => Code::Command(handler),
            Handler::Wasm(handler) => Code::Component(&handler.module, &handler.config),
            Handler::Builtin(handler) => Code::Builtin(handler),
            Handler::Invalid(_) => Code::Invalid(&location.document.text[location.span.clone()]),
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

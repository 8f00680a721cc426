//! One call, from the text that the host sends to the answer that it gets back.

use serde::de::DeserializeOwned;

use crate::event::{Fields, HookEvent};
use crate::{EventKind, Reply, Result, config, error};

/// The `reply` of `hook.wit`, on every target.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Answer {
    Proceed(String),
    Block(String),
    Fail(String),
}

/// A function that can be a hook. `Parameters` only keeps the two implementations apart.
#[diagnostic::on_unimplemented(
    message = "this function cannot be a hook",
    note = "write `fn(event: E) -> Result<Reply>` or `fn(event: E, config: C) -> Result<Reply>`",
    note = "`E` is an event type such as `PreToolUse`, or `Event`; `C` derives `serde::Deserialize`"
)]
pub trait HookFn<Parameters> {
    type Event: HookEvent;

    fn run(&self, event: Self::Event, config: &str) -> Result<Reply>;
}

impl<F: Fn(E) -> Result<Reply>, E: HookEvent> HookFn<(E,)> for F {
    type Event = E;

    fn run(&self, event: E, _config: &str) -> Result<Reply> {
        self(event)
    }
}

impl<F: Fn(E, C) -> Result<Reply>, E: HookEvent, C: DeserializeOwned> HookFn<(E, C)> for F {
    type Event = E;

    fn run(&self, event: E, config: &str) -> Result<Reply> {
        self(event, config::parse(config)?)
    }
}

/// The one event that `function` takes, or `None` if it takes all.
pub const fn event_taken_by<F: HookFn<P>, P>(_function: &F) -> Option<EventKind> {
    F::Event::KIND
}

/// The text of a write, which the host left out of the event's JSON.
pub struct TextApart {
    /// Its key in `tool_input`.
    pub field: String,
    pub text: String,
}

pub fn call<F: HookFn<P>, P>(function: F, event: String, apart: Option<TextApart>, config: &str) -> Answer {
    let answer = Fields::parse(event).and_then(|mut fields| {
        if let Some(TextApart { field, text }) = apart {
            fields.put("tool_input", field, text.clone())?;
            fields.put("action", "text".into(), text)?;
        }
        let name = fields.event_name().to_owned();
        Ok(function.run(F::Event::from_fields(fields)?, config)?.into_answer(&name))
    });
    answer.unwrap_or_else(|failure| Answer::Fail(error::describe(&*failure)))
}

/// The last step of [`call`].
pub fn answer(reply: Reply, event_name: &str) -> Answer {
    reply.into_answer(event_name)
}

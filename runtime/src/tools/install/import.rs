//! Decides whether one of an agent's hooks may move into hookcell's settings.
//!
//! Beside what its keys say, this reads the text of its scripts. That can only find what they spell out.

use std::collections::HashSet;

use hookcell_protocol::EventKind;
use serde_json::Value;

use crate::agents::Agent;
use crate::agents::entry::DispatchCommand;
use crate::agents::registered::Registered;
use crate::base::{limits, text};
use crate::model::{Diagnostic, Handler, Hook, HookKey, Match, Matcher, Source};
use crate::os::files;
use crate::settings::Withheld;
use crate::settings::agent_handler::{self, Obstacle, Placed};
use crate::store::Stores;

/// How shells, Python, JavaScript, Ruby and Go ask for the parent process.
const PARENT_PROCESS: [&str; 7] = ["$PPID", "${PPID", "getppid", "Getppid", "process.ppid", "Process.ppid", "-o ppid"];

/// Why a hook stays with its agent.
#[derive(Debug, thiserror::Error)]
pub enum Stays {
    #[error(transparent)]
    Obstacle(#[from] Obstacle),
    #[error("it is switched off")]
    SwitchedOff,
    #[error("it calls hookcell too, which would then call it again")]
    CallsHookcell,
    #[error("its matcher is not a valid regex")]
    MatcherRegex,
    #[error("{}", .0.message)]
    Invalid(#[from] Diagnostic),
    #[error("it mentions {0}, which it would no longer get")]
    Mentions(&'static str),
    #[error("it mentions {0}, and its parent process would be a new one at each call")]
    ParentProcess(&'static str),
    #[error(transparent)]
    Policy(Withheld),
}

/// The hook as hookcell's settings would hold it. `file` is the whole of the agent's settings file.
pub fn translate(found: &Registered, file: &Value, agent: &Agent, stores: &Stores) -> Result<Placed, Stays> {
    if DispatchCommand::parse(&found.line()).is_some() {
        return Err(Stays::CallsHookcell);
    }
    let placed = agent_handler::translate(agent, found)?;
    if agent_handler::is_switched_off(&found.handler, file) {
        return Err(Stays::SwitchedOff);
    }
    let hook = placed.to_hook(found.location.file(), Source::User, stores)?;
    let handler = match (&hook.handler, hook.matcher.test(&[""])) {
        (Handler::Invalid(invalid), _) => return Err(invalid.problem.clone().into()),
        (Handler::Command(handler), Match::Yes | Match::No | Match::Alias(_)) => handler,
        _ => return Err(Stays::MatcherRegex),
    };
    let mut source = handler.line();
    for script in crate::settings::executed_files(handler, &stores.places) {
        source += &text::decode(&files::read_regular(&script, limits::MIB).unwrap_or_default());
    }
    if let Some(word) = PARENT_PROCESS.into_iter().find(|word| source.contains(word)) {
        return Err(Stays::ParentProcess(word));
    }
    match translated_name(&hook, &source, agent) {
        Some(name) => Err(Stays::Mentions(name)),
        None => Ok(placed),
    }
}

/// A name of the agent's that the hook seems to look for, and that hookcell replaces with its own.
fn translated_name(hook: &Hook, source: &str, agent: &Agent) -> Option<&'static str> {
    let event = EventKind::from_name(&hook.event)?;
    let mut names = Vec::new();
    if event.is_tool_event() && source.contains("tool_name") {
        names.extend(agent.tool_names.iter().map(|(theirs, _)| *theirs));
        names.extend(agent.own_hooks.adapted_tools);
        // Under a plain matcher, the hook sees the tool's name as that matcher spells it.
        if let Matcher::Names(spelled) = &hook.matcher {
            names.retain(|tool| !spelled.iter().any(|name| name == tool));
        }
    }
    if agent.event_name(event) != event.name() && source.contains("hook_event_name") {
        names.push(agent.event_name(event));
    }
    names.into_iter().find(|name| source.contains(name))
}

fn identity(hook: &Hook) -> (HookKey<'_>, Option<&'static str>, &str, String) {
    (hook.key(), hook.agent, &hook.event, hook.matcher.to_string())
}

/// Tells whether a hook is among these, though the user may have renamed, confined or retimed it.
pub fn has_namesake_in(present: &[Hook], stores: &Stores) -> impl Fn(&Placed) -> bool {
    let present: HashSet<_> = present.iter().map(identity).collect();
    move |placed| placed.to_hook("".as_ref(), Source::User, stores).is_ok_and(|hook| present.contains(&identity(&hook)))
}

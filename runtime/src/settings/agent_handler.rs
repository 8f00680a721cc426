//! Translates a handler from an agent's own settings into one that behaves the same under hookcell.
//!
//! The invariant: what cannot be kept is an [`Obstacle`], and is never dropped in silence. This reads no file and
//! compiles no regex, so it may run at every event.

use std::borrow::Cow;
use std::path::Path;

use hookcell_protocol::EventKind;
use jsonc_parser::ast;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::file::{FileReader, Group};
use crate::agents::controls::Reach;
use crate::agents::own_hooks::Order;
use crate::agents::registered::Registered;
use crate::agents::{self, Agent};
use crate::model::event::tools;
use crate::model::{Diagnostic, Document, Hook, Matcher, Registering, Source, jsonc};
use crate::store::Stores;

const KEPT: [&str; 8] = ["type", "command", "args", "env", "name", "if", "async", "onFailure"];
/// These are translated, only label the hook, or say what hookcell does anyway.
const NOT_COPIED: [&str; 4] = ["timeout", "description", "statusMessage", "shell"];
const GROUP_KEYS: [&str; 4] = ["matcher", "sequential", "async", "description"];

/// A handler, and where it goes in a settings file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Placed {
    pub event: String,
    pub matcher: Option<String>,
    pub handler: Value,
}

impl Placed {
    /// The hook that this would be in the settings `file`.
    pub fn to_hook(&self, file: &Path, source: Source, stores: &Stores) -> Result<Hook, Diagnostic> {
        let document = Document::new(file, serde_json::to_string(&self.handler).expect("a value serialises"));
        let matcher = Matcher::new(self.matcher.as_deref().unwrap_or_default());
        let group = Group { matcher, ..Group::of(&self.event) };
        let handler = ast::Value::Object(jsonc::parse(&document)?);
        Ok(FileReader::new(&document, source, stores).hook(&group, &handler))
    }
}

/// Why hookcell cannot run a hook as its agent does.
#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    #[error("hookcell is not called for this event")]
    Event,
    #[error("it is in no group's \"hooks\" list")]
    Misplaced,
    #[error("hookcell does not run hooks of type {0}")]
    Type(Value),
    #[error("it has no command")]
    Command,
    #[error("hookcell has nothing like its {0:?}")]
    Key(String),
    #[error("hookcell runs commands only under bash")]
    Shell,
    #[error("its matcher is not a string")]
    MatcherType,
    #[error("its matcher tells the agent which files to watch")]
    WatchList,
    #[error("its \"if\" is about a tool call, and this event is not")]
    Condition,
    #[error("its timeout is not a number")]
    Timeout,
}

pub fn translate(agent: &Agent, found: &Registered) -> Result<Placed, Obstacle> {
    let found = &as_read_by(agent, found);
    let event = found.event.as_str();
    let group = &found.group;
    let handler = &found.handler;
    let kind = agent.events().find(|&kind| agent.event_name(kind) == event);
    let registering = registering_of(agent, event);
    if kind.is_none() && registering.is_none() {
        return Err(Obstacle::Event);
    }
    let is_tool_event = kind.is_some_and(EventKind::is_tool_event);
    if group.is_null() {
        return Err(Obstacle::Misplaced);
    }
    check_keys(agent, group, handler, is_tool_event)?;
    let command = handler["command"].as_str().ok_or(Obstacle::Command)?;
    let matcher = group["matcher"].as_str().map(String::from);
    let watches_matcher = registering == Some(Registering::WatchesMatcher);
    if watches_matcher && !matches!(Matcher::new(matcher.as_deref().unwrap_or_default()), Matcher::Everything) {
        return Err(Obstacle::WatchList);
    }

    let mut ours: Value =
        keys(handler).filter(|key| KEPT.contains(key)).map(|key| (key, handler[key].clone())).collect();
    ours["command"] = with_exported_variables(command.to_owned()).into();
    ours["timeout"] = timeout(handler, kind, agent)?;
    ours["agent"] = agent.name.into();
    if group["async"] == true && handler.get("async").is_none() {
        ours["async"] = true.into();
    }
    if starts_with_others(group, agent) {
        ours["parallel"] = true.into();
    }
    if agent.own_hooks.failure_blocks && kind.is_some_and(EventKind::is_gate) {
        ours["onFailure"] = "block".into();
    }
    Ok(Placed {
        event: kind.map_or(event, |kind| kind.name()).to_owned(),
        matcher: matcher.map(|matcher| if is_tool_event { matcher_like(matcher, agent) } else { matcher }),
        handler: ours,
    })
}

/// `None` unless it is one of the events that only this agent has.
pub(super) fn registering_of(agent: &Agent, event: &str) -> Option<Registering> {
    // Most hooks are on common events, and listing the others takes long.
    if EventKind::from_name(event).is_some() {
        return None;
    }
    agent.agent_only_events().find(|own| own.name == event).map(|own| own.registering)
}

/// The hook that an import would make of it, if it can be imported.
pub fn as_own_hook(agent: &Agent, found: &Registered, stores: &Stores) -> Option<Hook> {
    translate(agent, found).ok()?.to_hook(found.location.file(), Source::User, stores).ok()
}

/// Whether `file`, the whole of the agent's settings file, keeps this handler from running.
pub fn is_switched_off(handler: &Value, file: &Value) -> bool {
    let switches = agents::ALL.iter().flat_map(|agent| agent.controls.switches);
    let mut certain = switches.filter(|switch| switch.always_acts && switch.reach != Reach::Plugins);
    certain.any(|switch| file.pointer(switch.pointer).is_some_and(|value| switch.is_off(value, handler)))
}

/// Without the keys that the agent ignores and hookcell would not: they could keep a guard from being heard.
pub fn as_read_by<'a>(agent: &Agent, found: &'a Registered) -> Cow<'a, Registered> {
    let mut read = Cow::Borrowed(found);
    let Some(known) = &agent.own_hooks.keys else { return read };
    for key in known.ignored.iter().filter(|key| found.handler.get(key).is_some()) {
        read.to_mut().handler.as_object_mut().map(|keys| keys.remove(*key));
    }
    for key in known.ignored_on_group.iter().filter(|key| found.group.get(key).is_some()) {
        read.to_mut().group.as_object_mut().map(|keys| keys.remove(*key));
    }
    read
}

fn check_keys(agent: &Agent, group: &Value, handler: &Value, is_tool_event: bool) -> Result<(), Obstacle> {
    if handler["type"] != "command" {
        return Err(Obstacle::Type(handler["type"].clone()));
    }
    let lacked = if let Some(known) = &agent.own_hooks.keys {
        keys(handler).find(|key| known.only_its_own.contains(key) && handler[key] != false)
    } else {
        let of_handler = keys(handler).find(|key| !KEPT.contains(key) && !NOT_COPIED.contains(key));
        of_handler.or_else(|| keys(group).find(|key| !GROUP_KEYS.contains(key)))
    };
    if let Some(key) = lacked {
        return Err(Obstacle::Key(key.to_owned()));
    }
    if handler.get("shell").is_some_and(|shell| shell != "bash") {
        return Err(Obstacle::Shell);
    }
    if group.get("matcher").is_some_and(|matcher| !matcher.is_string()) {
        return Err(Obstacle::MatcherType);
    }
    if handler.get("if").is_some() && !is_tool_event {
        return Err(Obstacle::Condition);
    }
    Ok(())
}

fn keys(object: &Value) -> impl Iterator<Item = &str> {
    object.as_object().into_iter().flat_map(|object| object.keys()).map(String::as_str)
}

fn starts_with_others(group: &Value, agent: &Agent) -> bool {
    match agent.own_hooks.order {
        Order::Together => true,
        Order::TogetherUnlessSequential => group["sequential"] != true,
        Order::InTurn => false,
    }
}

/// Approvals find a command's scripts through the exported variables alone. They hold the agent's own value.
fn with_exported_variables(mut command: String) -> String {
    for variable in agents::ALL.iter().filter_map(|agent| agent.project_variable) {
        if !variable.is_exported && command.contains(variable.name) {
            command = command.replace(variable.name, agents::PROJECT_VARIABLE);
        }
    }
    command
}

fn timeout(handler: &Value, event: Option<EventKind>, agent: &Agent) -> Result<Value, Obstacle> {
    let timeouts = &agent.own_hooks.timeouts;
    let Some(given) = handler.get("timeout") else {
        let on_prompt = timeouts.default_on_prompt.filter(|_| event == Some(EventKind::UserPromptSubmit));
        return Ok(on_prompt.unwrap_or(timeouts.default_seconds).into());
    };
    let seconds = timeouts.seconds(given.as_f64().ok_or(Obstacle::Timeout)?);
    Ok(if seconds.fract() == 0.0 { json!(seconds as u64) } else { json!(seconds) })
}

/// Where the agent reads `Edit` as a regex that also matches `NotebookEdit`, so must hookcell.
fn matcher_like(matcher: String, agent: &Agent) -> String {
    let Matcher::Names(names) = Matcher::new(&matcher) else { return matcher };
    let own_names = || agent.tool_names.iter().map(|(theirs, _)| *theirs);
    let is_exact = |name: &String| match agent.tool_names {
        [] => tools::all_names().filter(|tool| tool.contains(name.as_str())).eq([name.as_str()]),
        _ => own_names().chain(tools::all_names()).any(|tool| tool == name),
    };
    let stays = !agent.own_hooks.loose_matchers || names.iter().all(is_exact);
    if stays { matcher } else { format!("({matcher})") }
}

//! An event from an agent. Every field that was sent reaches the hooks, and is held only once, as text.

mod action;
mod command_line;
mod error;
mod fields;
mod habits;
mod links;
mod name_finder;
mod outline;
pub(crate) mod patch;
mod payload;
mod shrinking;
mod spelling;
pub(crate) mod tools;
pub(crate) mod usual_fields;

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use hookcell_protocol::{Action, ActionKind, EventKind};
use hookcell_shell::Site;
use serde_json::Value;

use self::action::{Call, Obstacle};
use self::command_line::CommandLine;
pub use self::error::EventError;
use self::fields::Fields;
pub(crate) use self::habits::{ContextCap, Habits};
pub(crate) use self::name_finder::NameFinder;
pub(crate) use self::outline::Outline;
use self::payload::Payloads;
pub(crate) use self::payload::{Form, Payload, Viewpoint};
use super::AgentEvent;
use crate::base::json::{Json, JsonError, ObjectWriter, Raw};
use crate::base::{limits, text};
use crate::os::Places;

/// One lifecycle event: a JSON object with a `hook_event_name`. Clones are cheap.
#[derive(Debug, Clone)]
pub struct Event {
    kind: Option<EventKind>,
    fields: Fields,
    /// Names of the tool that only this agent uses.
    pub(crate) agent_tool_names: Vec<String>,
    /// The agent that sent it, if one was named.
    pub(crate) agent: Option<&'static str>,
    pub(crate) habits: &'static Habits,
    /// The `cwd` that was sent, if a shell call's own folder may have taken its place.
    agent_cwd: Option<PathBuf>,
    /// Holds until a field changes.
    description: Option<Arc<Description>>,
}

#[derive(Debug, Default)]
struct Description {
    /// `None` unless the event is about a tool.
    call: Option<Arc<Call>>,
    /// Parsed for the first that asks.
    line: OnceLock<Arc<CommandLine>>,
    /// Looked up for the first hook, as that takes an analysis of the command.
    links: OnceLock<Option<Json>>,
    payloads: Payloads,
}

impl Event {
    /// Reads an event from JSON text of at most 32 MiB.
    pub fn from_slice(bytes: &[u8]) -> Result<Self, EventError> {
        Self::from_json(&parse_message(bytes.into())?)
    }

    /// Takes an event that is already parsed, such as one built with `serde_json::json!`.
    pub fn from_value(value: Value) -> Result<Self, EventError> {
        // Deeper events would fail inside the hooks, and a failure need not block.
        if is_deeper_than(&value, limits::NESTING - 1) {
            return Err(EventError::TooDeep);
        }
        Self::from_json(&Json::of(value))
    }

    pub(crate) fn from_json(json: &Json) -> Result<Self, EventError> {
        let fields = Fields::of(json);
        let name = fields.text("hook_event_name").filter(|name| !name.is_empty());
        Ok(Self {
            kind: EventKind::from_name(name.ok_or(EventError::Unnamed)?),
            fields,
            agent_tool_names: Vec::new(),
            agent: None,
            habits: &Habits::NONE,
            agent_cwd: None,
            description: None,
        })
    }

    /// The `hook_event_name`.
    pub fn name(&self) -> &str {
        self.text("hook_event_name").unwrap_or_default()
    }

    /// Which event this is, if hookcell knows it.
    pub fn kind(&self) -> Option<EventKind> {
        self.kind
    }

    /// The event as JSON text, and the agent's names for its tool. [`Self::from_parts`] reads them back.
    pub(crate) fn parts(&self) -> (String, Vec<String>) {
        let mut json = String::with_capacity(self.fields.size() + 2);
        let mut object = ObjectWriter::begin(&mut json);
        self.fields.write(&mut object, |object, name, value| object.entry(name, value));
        object.end();
        (json, self.agent_tool_names.clone())
    }

    pub(crate) fn from_parts((json, agent_tool_names): (String, Vec<String>)) -> Result<Self, EventError> {
        Ok(Self { agent_tool_names, ..Self::from_json(&Json::parse(json)?)? })
    }

    pub(crate) fn is(&self, test: impl FnOnce(EventKind) -> bool) -> bool {
        self.kind.is_some_and(test)
    }

    pub(crate) fn in_its_agent(&self) -> Option<&'static AgentEvent> {
        self.habits.event(self.name())
    }

    pub(crate) fn get(&self, field: &str) -> Option<&Json> {
        self.fields.get(field)
    }

    pub(crate) fn text(&self, field: &str) -> Option<&str> {
        self.fields.text(field)
    }

    /// The `tool_input`, or null.
    pub(crate) fn input(&self) -> Raw<'_> {
        self.get("tool_input").map_or(Raw::NULL, Json::raw)
    }

    pub(crate) fn set(&mut self, field: &str, value: impl Into<Value>) {
        self.set_json(field, Json::of(value));
    }

    pub(crate) fn set_json(&mut self, field: &str, value: Json) {
        let value = if field == "tool_input" { self.with_usual_fields(value) } else { value };
        self.fields.set(field, value);
        self.description = None;
        match field {
            "hook_event_name" => self.kind = EventKind::from_name(self.name()),
            "tool_input" => self.follow_shell_folder(),
            _ => {}
        }
    }

    /// Makes `cwd` the folder that a shell call names, now and after any rewrite: its relative paths start there.
    pub(crate) fn enter_shell_folder(&mut self) {
        let is_shell = self.text("tool_name").is_some_and(|tool| tools::kind(tool) == ActionKind::Shell);
        self.agent_cwd = self.text("cwd").filter(|_| is_shell).map(PathBuf::from);
        self.follow_shell_folder();
    }

    fn follow_shell_folder(&mut self) {
        let (Some(field), Some(sent)) = (self.habits.shell_folder, &self.agent_cwd) else { return };
        let folder = self.input().get(field).text().filter(|folder| !folder.is_empty());
        let cwd = folder.map_or_else(|| sent.clone(), |folder| sent.join(&*folder));
        self.set("cwd", cwd.to_string_lossy());
    }

    /// The patch, if this is a call of Codex's `apply_patch`.
    pub(crate) fn patch(&self) -> Option<Cow<'_, str>> {
        let is_patch =
            self.text("tool_name") == Some(patch::TOOL) || self.agent_tool_names.iter().any(|name| name == patch::TOOL);
        if is_patch { self.input().get("command").text() } else { None }
    }

    /// Works out what the tool call does, unless that is known already.
    pub(crate) fn describe(&mut self, places: &Places) {
        if self.description.is_none() {
            let call = self.is(EventKind::is_tool_event).then(|| Arc::new(Call::of(self, places)));
            self.description = Some(Arc::new(Description { call, ..Description::default() }));
        }
    }

    fn call(&self) -> Option<&Arc<Call>> {
        self.description.as_ref()?.call.as_ref()
    }

    /// The action without its `text`, once [`Self::describe`] has worked it out.
    pub(crate) fn action(&self) -> Option<&Action> {
        self.call().map(|call| &call.action)
    }

    /// The line of a shell call, once [`Self::describe`] has worked the call out.
    pub(crate) fn command_line(&self) -> Option<&Arc<CommandLine>> {
        let call = self.call().filter(|call| call.action.command.is_some())?;
        let parse = || Arc::new(CommandLine::parse(self.usual_tool_name().unwrap_or_default(), call));
        Some(self.description.as_ref()?.line.get_or_init(parse))
    }

    /// Where a shell call's line runs, for a user with this home.
    pub(crate) fn site(&self, places: &Places, home: &str) -> Site {
        let cwd = places.root.join(self.text("cwd").unwrap_or_default());
        let tmpdir = places.caller.variable("TMPDIR").and_then(|folder| folder.to_str());
        Site::new(places.project(), &cwd, Some(home), tmpdir)
    }

    /// Why the action falls short of what the call would do.
    pub(crate) fn obstacle(&self) -> Option<&Obstacle> {
        self.call()?.obstacle.as_ref()
    }

    /// The paths in the tool's input as they are spelled there, made absolute.
    pub(crate) fn spelled_paths(&self, places: &Places) -> Vec<PathBuf> {
        self.call().map_or_else(|| Call::of(self, places).spelled, |call| call.spelled.clone())
    }

    /// The files of a patch, as they are spelled. Empty for any other call.
    pub(crate) fn patched_files(&self) -> &[PathBuf] {
        self.call().filter(|call| call.added.is_some()).map_or(&[], |call| &call.spelled)
    }

    fn usual_tool_name(&self) -> Option<&str> {
        self.text("tool_name").map(tools::usual_name)
    }

    /// Every name that a matcher may use, the usual one first. Empty if there is nothing to match.
    pub(crate) fn matcher_names(&self) -> Vec<&str> {
        let field = self.kind.map_or_else(|| self.in_its_agent()?.matcher_field, EventKind::matcher_field);
        let Some(sent) = field.and_then(|field| self.text(field)) else {
            return Vec::new();
        };
        if !self.is(EventKind::is_tool_event) {
            return vec![sent];
        }
        let mut names = tools::matcher_names(sent);
        names.extend(self.agent_tool_names.iter().map(String::as_str));
        if sent == patch::TOOL {
            names.retain(|name| !name.starts_with(tools::KIND_PREFIX));
            names.push(tools::kind_name(ActionKind::Write));
        }
        // A patch that also deletes is of two kinds.
        if self.agent_tool_names.iter().any(|name| tools::kind(name) == ActionKind::Delete) {
            names.push(tools::kind_name(ActionKind::Delete));
        }
        names
    }

    /// The JSON that a hook reads. The fields that hookcell adds replace whatever was sent under their names.
    pub(crate) fn payload(&self, viewpoint: &Viewpoint, form: Form, places: &Places) -> Arc<Payload> {
        let description = self.description.as_ref().expect("the pipeline describes an event before any hook runs");
        let links = description.links.get_or_init(|| links::of(self, places));
        description.payloads.get(self, links.as_ref(), viewpoint, form)
    }

    /// Frees what was kept for a next hook.
    pub(crate) fn forget_payloads(&self) {
        if let Some(description) = &self.description {
            description.payloads.forget();
        }
    }
}

impl From<JsonError> for EventError {
    fn from(error: JsonError) -> Self {
        match error {
            JsonError::Syntax(error) => Self::Syntax(error),
            JsonError::TooDeep => Self::TooDeep,
        }
    }
}

/// Reads one message within the limits for an event. Owned bytes that are UTF-8 are not copied.
pub(crate) fn parse_message(bytes: Cow<'_, [u8]>) -> Result<Json, EventError> {
    Ok(Json::parse(message_text(bytes)?)?)
}

pub(crate) fn message_text(bytes: Cow<'_, [u8]>) -> Result<String, EventError> {
    let length = bytes.len();
    if length > limits::MESSAGE_BYTES {
        return Err(EventError::TooLarge);
    }
    let text = match String::from_utf8(bytes.into_owned()) {
        Ok(text) if !text.starts_with('\u{feff}') => text,
        Ok(text) => text::decode(text.as_bytes()).into_owned(),
        Err(error) => text::decode(error.as_bytes()).into_owned(),
    };
    if text.len() > length + limits::MIB && text.contains(char::REPLACEMENT_CHARACTER) {
        return Err(EventError::NotText);
    }
    if text.trim_start().is_empty() {
        return Err(EventError::Empty);
    }
    Ok(text)
}

fn is_deeper_than(value: &Value, levels: usize) -> bool {
    let deeper = |inner| is_deeper_than(inner, levels - 1);
    match value {
        Value::Array(items) => levels == 0 || items.iter().any(deeper),
        Value::Object(fields) => levels == 0 || fields.values().any(deeper),
        _ => false,
    }
}

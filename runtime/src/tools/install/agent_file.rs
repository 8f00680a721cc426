//! One of an agent's own files, whatever its form, as plain JSON and a flat list of the hooks in it.
//!
//! Reading runs nothing and changes nothing.

use std::path::{Path, PathBuf};

use hookcell_protocol::EventKind;
use serde::Serialize;
use serde_json::{Value, json};

use super::entry;
use super::forms::{Form, plugin};
use super::layouts::Layout;
use crate::base::{limits, text};
use crate::model::Diagnostic;
use crate::os::files;
use crate::tools::edit::Editor;

/// The event of a plugin, whose code can listen to any.
pub const ANY_EVENT: &str = "*";

/// Whose a file is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    /// An administrator's, which the other files override.
    #[serde(rename = "managed")]
    Defaults,
    User,
    Plugin,
    Project,
    /// A project's, for one checkout.
    Local,
    Managed,
}

impl Tier {
    pub fn is_in_project(self) -> bool {
        matches!(self, Self::Project | Self::Local)
    }

    pub fn is_administrators(self) -> bool {
        matches!(self, Self::Defaults | Self::Managed)
    }
}

pub struct AgentFile {
    pub path: PathBuf,
    pub tier: Tier,
    pub json: Value,
    /// It is JSON with comments or trailing commas.
    pub has_loose_syntax: bool,
    pub hooks: Vec<Registered>,
}

/// A handler as the agent's file has it.
#[derive(Debug, Clone)]
pub struct Registered {
    /// By the agent's name for it.
    pub event: String,
    /// The group's index, and the handler's in it.
    pub place: (usize, usize),
    /// Without its handlers. Null if the handler stands alone.
    pub group: Value,
    pub handler: Value,
}

impl Registered {
    fn alone(event: &str, index: usize, handler: Value) -> Self {
        Self { event: event.into(), place: (index, 0), group: Value::Null, handler }
    }

    /// Empty for a hook that is no command.
    pub fn command(&self) -> &str {
        ["bash", "command", "exec"].into_iter().find_map(|key| self.handler[key].as_str()).unwrap_or_default()
    }

    pub fn matcher(&self) -> Option<&str> {
        self.group["matcher"].as_str().or(self.handler["matcher"].as_str())
    }

    /// In the agent's unit.
    pub fn timeout(&self) -> Option<f64> {
        self.handler["timeoutSec"].as_f64().or(self.handler["timeout"].as_f64())
    }
}

impl AgentFile {
    /// `None` if there is no such file, or it is empty.
    pub fn read(path: PathBuf, tier: Tier, form: &Form) -> Result<Option<Self>, Diagnostic> {
        let mut has_loose_syntax = false;
        let json = match path.extension().and_then(|extension| extension.to_str()) {
            Some("toml") => {
                let Some(text) = read_text(&path)? else { return Ok(None) };
                toml::from_str(&text).map_err(|error| invalid_toml(&path, error.message()))?
            }
            Some("js" | "ts") => {
                // A plugin that is too large to read is still a plugin.
                let text = read_text(&path).unwrap_or(Some(String::new()));
                let Some(text) = text else { return Ok(None) };
                plugin::as_settings(&path, &text, form)
            }
            _ => {
                let editor = Editor::open(&path)?;
                let Some(text) = editor.original.as_ref().filter(|text| !text.trim().is_empty()) else {
                    return Ok(None);
                };
                editor.require_distinct_keys()?;
                has_loose_syntax = text.parse::<Value>().is_err();
                editor.value()
            }
        };
        Ok(Some(Self { hooks: hooks_in(&json, form), path, tier, json, has_loose_syntax }))
    }

    pub fn entries(&self, event: &'static str) -> impl Iterator<Item = &Registered> {
        self.hooks.iter().filter(move |hook| hook.event == event)
    }

    pub fn own_entries<'a>(&'a self, agent: &'a Layout, event: EventKind) -> impl Iterator<Item = &'a Registered> {
        let is_in_place = |hook: &&Registered| hook.group.is_null() != matches!(agent.form, Form::Groups);
        let entries = self.entries(agent.agent.event_name(event)).filter(is_in_place);
        entries.filter(|hook| entry::is_own(hook.command(), agent.agent))
    }
}

/// `None` if there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>, Diagnostic> {
    match files::read_regular(path, limits::SETTINGS_BYTES) {
        Ok(bytes) => Ok(Some(text::decode(&bytes).into_owned())),
        Err(error) if files::is_absent(&error) => Ok(None),
        Err(error) => Err(Diagnostic::about_file(path, format!("cannot read it: {error}"), "correct that")),
    }
}

/// The parser's own report quotes the line, which may hold a key.
pub fn invalid_toml(path: &Path, cause: &str) -> Diagnostic {
    Diagnostic::about_file(path, format!("it is not valid TOML: {cause}"), "correct the syntax")
}

pub fn hooks_in(settings: &Value, form: &Form) -> Vec<Registered> {
    let mut hooks = Vec::new();
    if matches!(form, Form::Tables) {
        for (index, table) in objects(&settings["hooks"]) {
            hooks.push(Registered::alone(table["event"].as_str().unwrap_or_default(), index, table.clone()));
        }
        return hooks;
    }
    for (event, items) in settings["hooks"].as_object().into_iter().flatten() {
        for (index, item) in objects(items) {
            if item["hooks"].is_array() {
                let others = item.as_object().into_iter().flatten().filter(|(key, _)| *key != "hooks");
                let group: Value = others.map(|(key, value)| (key.clone(), value.clone())).collect();
                hooks.extend(objects(&item["hooks"]).map(|(inner, handler)| Registered {
                    event: event.clone(),
                    place: (index, inner),
                    group: group.clone(),
                    handler: handler.clone(),
                }));
            } else if !matches!(form, Form::Groups) {
                hooks.push(Registered::alone(event, index, item.clone()));
            }
        }
    }
    if matches!(form, Form::Plugin(_)) {
        // Each is a name, or a name and its options.
        for (index, plugin) in settings["plugin"].as_array().into_iter().flatten().enumerate() {
            let name = plugin.get(0).unwrap_or(plugin);
            hooks.push(Registered::alone(ANY_EVENT, index, json!({"type": "plugin", "command": name})));
        }
    }
    hooks
}

/// The objects of a list, each with its index among all the items.
fn objects(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
    list.as_array().into_iter().flatten().enumerate().filter(|(_, item)| item.is_object())
}

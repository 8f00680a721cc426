//! The one reader of agents' files, whatever their form. Reading runs nothing and changes nothing.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hookcell_protocol::EventKind;
use serde::Serialize;
use serde_json::{Value, json};

use super::layout::Form;
use super::registered::{self, Registered};
use super::{Agent, entry};
use crate::base::{limits, text};
use crate::model::{Diagnostic, Document, Source, jsonc};
use crate::os::files;

/// An agent may keep its history in the file that lists its servers and variables.
pub const LARGE_FILE_BYTES: usize = 64 << 20;

/// Whose a file is. An agent's settings are in rising order of precedence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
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
    /// A skill's, a subagent's or a command's.
    Skill,
    /// hookcell's own policy.
    Policy,
}

impl From<Source> for Tier {
    fn from(source: Source) -> Self {
        match source {
            Source::Policy => Self::Policy,
            Source::User | Source::Settings => Self::User,
            Source::Project => Self::Project,
            Source::Local => Self::Local,
            Source::Plugin => Self::Plugin,
        }
    }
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

impl AgentFile {
    /// `None` if there is no such file, or it is empty.
    pub fn read(path: PathBuf, tier: Tier, form: &Form) -> Result<Option<Self>, Diagnostic> {
        let is_module = has_extension(&path, "js") || has_extension(&path, "ts");
        let document = if is_module { module_as_settings(&path, form) } else { open(&path)? };
        let Some(document) = document else { return Ok(None) };
        let (json, has_loose_syntax) = parse_loosely(&document)?;
        if !is_toml(&path) {
            require_distinct_keys(&document)?;
        }
        let mut hooks = registered::handlers(&document, form)?;
        // Such an agent passes over a handler that stands in no group.
        hooks.retain(|hook| !(matches!(form, Form::Groups) && hook.group.is_null()));
        Ok(Some(Self { path, tier, json, has_loose_syntax, hooks }))
    }

    pub fn entries(&self, event: &'static str) -> impl Iterator<Item = &Registered> {
        self.hooks.iter().filter(move |hook| hook.event == event)
    }

    pub fn own_entries<'a>(&'a self, agent: &'a Agent, event: EventKind) -> impl Iterator<Item = &'a Registered> {
        let needs_group = matches!(agent.layout.form, Form::Groups);
        let in_place = self.entries(agent.event_name(event)).filter(move |hook| hook.group.is_null() != needs_group);
        in_place.filter(|hook| entry::is_own(hook.command(), agent))
    }
}

/// An agent reads only the last of two equal keys, so a hook under the other would never run.
pub fn require_distinct_keys(document: &Arc<Document>) -> Result<(), Diagnostic> {
    let root = jsonc::parse(document)?;
    let mut keys = Vec::new();
    for table in root.properties.iter().filter(|key| key.name.as_str() == "hooks") {
        keys.push("hooks".to_owned());
        let events = table.value.as_object().into_iter().flat_map(|events| &events.properties);
        keys.extend(events.map(|event| format!("hooks.{}", event.name.as_str())));
    }
    let mut seen = HashSet::new();
    match keys.iter().find(|key| !seen.insert(*key)) {
        Some(key) => Err(Diagnostic::about_file(&document.path, format!("{key:?} appears twice"), "merge the two")),
        None => Ok(()),
    }
}

const ENTRIES_START: &str = "const ENTRIES = ";

/// The entries of hookcell's JavaScript plugin, which are one line of JSON in it.
pub fn entries_in_module(text: &str) -> Option<Value> {
    text.lines().find_map(|line| line.strip_prefix(ENTRIES_START)?.strip_suffix(';')?.parse().ok())
}

pub fn module_with_entries(template: &str, entries: &Value) -> String {
    template.replacen(&format!("{ENTRIES_START}{{}};"), &format!("{ENTRIES_START}{entries};"), 1)
}

/// A JavaScript plugin in the form of settings. Unless it is hookcell's to the letter, they also name it as a plugin.
fn module_as_settings(path: &Path, form: &Form) -> Option<Arc<Document>> {
    // One that cannot be read is still a plugin.
    path.symlink_metadata().ok()?;
    let text = read_text(path).ok().flatten().unwrap_or_default();
    let entries = entries_in_module(&text).unwrap_or_default();
    let is_ours = matches!(form, Form::Plugin(template) if module_with_entries(template, &entries) == text);
    let plugin = (!is_ours).then(|| path.to_string_lossy());
    Some(Document::new(path, json!({"hooks": entries, "plugin": plugin}).to_string()))
}

/// `None` for a file that is missing or empty, as agents take both for one without hooks.
pub fn read_text(path: &Path) -> Result<Option<String>, Diagnostic> {
    match files::read_regular(path, limits::SETTINGS_BYTES) {
        Ok(bytes) => Ok(Some(text::decode(&bytes).into_owned()).filter(|text| !text.trim().is_empty())),
        Err(error) if files::is_absent(&error) => Ok(None),
        Err(error) => Err(Diagnostic::about_file(path, format!("cannot read the file: {error}"), "restore it")),
    }
}

pub fn open(path: &Path) -> Result<Option<Arc<Document>>, Diagnostic> {
    Ok(read_text(path)?.map(|text| Document::new(path, text)))
}

/// A file of plain JSON or of TOML.
pub fn read_value(path: &Path) -> Result<Option<Value>, Diagnostic> {
    read_text(path)?.map(|text| parse_value(path, &text)).transpose()
}

/// Null for a file that is missing or broken.
pub fn value_or_null(path: &Path) -> Value {
    read_value(path).ok().flatten().unwrap_or_default()
}

/// The same, for JSON that may have comments.
pub fn loose_value_or_null(path: &Path) -> Value {
    let parsed = open(path).ok().flatten().and_then(|document| parse_loosely(&document).ok());
    parsed.map_or(Value::Null, |(json, _)| json)
}

/// Also takes JSON with comments or trailing commas, and says whether it was such.
pub fn parse_loosely(document: &Arc<Document>) -> Result<(Value, bool), Diagnostic> {
    match parse_value(&document.path, &document.text) {
        Ok(json) => Ok((json, false)),
        Err(problem) if is_toml(&document.path) => Err(problem),
        Err(_) => Ok((jsonc_parser::ast::Value::Object(jsonc::parse(document)?).into(), true)),
    }
}

pub fn parse_value(path: &Path, text: &str) -> Result<Value, Diagnostic> {
    if is_toml(path) {
        // The parser's whole report quotes the line, which may hold a key.
        toml::from_str(text).map_err(|cause| malformed(path, cause.message()))
    } else {
        serde_json::from_str(text).map_err(|cause| malformed(path, &cause.to_string()))
    }
}

pub fn is_toml(path: &Path) -> bool {
    has_extension(path, "toml")
}

pub fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|found| found == wanted)
}

/// The key at a JSON pointer, as agents' manuals spell it.
pub fn dotted(pointer: &str) -> String {
    pointer[1..].replace('/', ".")
}

pub fn malformed(path: &Path, cause: &str) -> Diagnostic {
    let syntax = if is_toml(path) { "TOML" } else { "JSON" };
    let message = format!("the file is not valid {syntax}: {}", text::excerpt(cause));
    Diagnostic::about_file(path, message, "correct the syntax")
}

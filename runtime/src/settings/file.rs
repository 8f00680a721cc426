//! Reads the `hooks` of one settings file: events, their groups, and the handlers in those.

use std::path::Path;
use std::sync::Arc;

use hookcell_protocol::EventKind;
use jsonc_parser::ast::{Object, ObjectProp, Value};
use jsonc_parser::common::Ranged;

use super::handler::{Mistake, PROMISES};
use super::keys::BadValue;
use super::{AuditKeys, event_names, pinned};
use crate::base::{limits, text};
use crate::model::{Diagnostic, Document, Hook, Location, Matcher, Profile, Source, jsonc};
use crate::store::Stores;

/// The top-level keys of hookcell's own settings. The last ones are read elsewhere.
const KNOWN_KEYS: [&str; 5] = ["hooks", pinned::KEY, "audit", super::hosted::grants::KEY, super::rules_off::KEY];
const GROUP_SHAPE: &str = r#"{"matcher": "...", "hooks": [{"type": "command", "command": "..."}]}"#;

/// What a file declares.
#[derive(Debug)]
pub struct Declared {
    pub document: Arc<Document>,
    pub hooks: Vec<Hook>,
    pub diagnostics: Vec<Diagnostic>,
    pub audit: Option<AuditKeys>,
}

pub fn read_if_present(path: &Path, source: Source, stores: &Stores) -> Result<Option<Declared>, Diagnostic> {
    jsonc::read_if_present(path)?.map(|document| read(&document, source, stores)).transpose()
}

/// An error means that there is no telling what the file was meant to run.
pub fn read(document: &Arc<Document>, source: Source, stores: &Stores) -> Result<Declared, Diagnostic> {
    read_keys(document, source, stores, &KNOWN_KEYS)
}

/// A package's own file, which can name no other package and set nothing.
pub fn read_only_hooks(document: &Arc<Document>, source: Source, stores: &Stores) -> Result<Declared, Diagnostic> {
    read_keys(document, source, stores, &["hooks"])
}

fn read_keys(
    document: &Arc<Document>,
    source: Source,
    stores: &Stores,
    known: &[&str],
) -> Result<Declared, Diagnostic> {
    let root = jsonc::parse(document)?;
    let mut reader = FileReader::new(document, source, stores);
    let mut audit = None;
    let mut packages = Vec::new();
    // Repeated keys add up: letting the last one win would lose guards.
    for property in &root.properties {
        match property.name.as_str() {
            key if !known.contains(&key) => reader.unknown_top_key(property, known),
            "hooks" => reader.events(&property.value)?,
            "audit" => audit = reader.audit(&property.value),
            pinned::KEY => packages.push(&property.value),
            super::rules_off::KEY if source.is_in_project() => {
                let message = "a project cannot set \"rulesOff\"";
                reader.diagnostics.push(reader.locate(&property.name).warning(message, "move it to your own settings"));
            }
            _ => {}
        }
    }
    packages.into_iter().try_for_each(|entries| reader.packages(entries))?;
    reader.check_count()?;
    reader.diagnostics.dedup_by(|a, b| a.location.span == b.location.span && a.message == b.message);
    Ok(Declared { audit, document: Arc::clone(document), hooks: reader.hooks, diagnostics: reader.diagnostics })
}

/// An event at the top level, or `hooks` misspelled.
fn is_misplaced(key: &str, value: &Value<'_>) -> bool {
    match value {
        Value::Array(_) => EventKind::from_name(key).is_some(),
        Value::Object(_) => text::near_miss(key, ["hooks"]).is_some() && !key.starts_with(['_', '/']),
        _ => false,
    }
}

pub(super) struct FileReader<'a> {
    pub document: &'a Arc<Document>,
    pub source: Source,
    pub stores: &'a Stores,
    pub hooks: Vec<Hook>,
    pub diagnostics: Vec<Diagnostic>,
}

/// What the handlers of one group share.
#[derive(Clone, Default)]
pub(super) struct Group<'a> {
    pub event: &'a str,
    pub meant_event: Option<EventKind>,
    pub matcher: Matcher,
    pub background: bool,
    /// Makes each of the group's handlers invalid.
    pub mistake: Option<Mistake>,
}

impl<'a> Group<'a> {
    pub fn of(event: &'a str) -> Self {
        Self { event, meant_event: event_names::meant(event), ..Self::default() }
    }

    fn invalidate(&mut self, problem: Diagnostic) {
        self.mistake.get_or_insert(problem.into());
    }
}

impl<'a> FileReader<'a> {
    pub fn new(document: &'a Arc<Document>, source: Source, stores: &'a Stores) -> Self {
        Self { document, source, stores, hooks: Vec::new(), diagnostics: Vec::new() }
    }

    /// For a value of the wrong kind.
    pub fn wrong_kind(&self, subject: &str, value: &Value<'_>, wanted: &str, fix: &str) -> Diagnostic {
        self.locate(value).error(format!("{subject} {}, not {wanted}", jsonc::describe(value)), fix)
    }

    pub fn locate(&self, node: &impl Ranged) -> Location {
        jsonc::locate(self.document, node)
    }

    /// It may be a slip, or a later hookcell's key, and either can be a lost guard.
    fn unknown_top_key(&mut self, property: &ObjectProp<'_>, known: &[&str]) {
        let key = property.name.as_str();
        let location = self.locate(&property.name);
        let shown = text::excerpt(key);
        if is_misplaced(key, &property.value) {
            let problem = location
                .error(format!("hooks under \"{shown}\" are not read"), r#"write {"hooks": {"<event>": [...]}}"#);
            return self.misplaced(key, &property.value, problem);
        }
        let meant = text::near_miss(key, known.iter().copied());
        // An agent's file holds much else, a policy's keys are checked with it, and any file can be given by a flag.
        let is_ours = match self.source {
            Source::Policy => false,
            Source::Settings => meant.is_some(),
            _ => self.stores.profile == Profile::Hookcell,
        };
        if is_ours && !key.starts_with(['$', '_', '/']) && key != "description" {
            let fix = meant.map_or("remove it, or upgrade hookcell".into(), |meant| format!("write \"{meant}\""));
            self.diagnostics.push(location.warning(format!("unknown key \"{shown}\" is ignored"), fix));
        }
    }

    /// A policy's `audit` is read with its other keys.
    fn audit(&mut self, value: &Value<'_>) -> Option<AuditKeys> {
        let location = self.locate(value);
        let problem = match serde_json::from_value(value.clone().into()) {
            _ if self.source == Source::Policy => return None,
            _ if self.source.is_in_project() => {
                location.warning("a project cannot set \"audit\"", "move it to your own settings")
            }
            Ok(audit) => return audit,
            Err(cause) => BadValue { cause, example: r#"{"record": true}"# }.at(&location, "audit"),
        };
        self.diagnostics.push(problem);
        None
    }

    fn check_count(&self) -> Result<(), Diagnostic> {
        let Some(excess) = self.hooks.get(limits::HOOKS_PER_FILE) else {
            return Ok(());
        };
        let message = format!("the file has more than {} hooks", limits::HOOKS_PER_FILE);
        Err(excess.origin.location.error(message, "remove some"))
    }

    fn misplaced(&mut self, key: &str, value: &Value<'_>, problem: Diagnostic) {
        let events = match value {
            Value::Object(events) => {
                let properties = events.properties.iter();
                properties.map(|event| (event.name.as_str(), &event.value)).collect()
            }
            _ => vec![(key, value)],
        };
        for (name, groups) in events {
            let mut event = Group::of(name);
            event.invalidate(problem.clone());
            self.groups(event, groups);
        }
    }

    fn events(&mut self, value: &Value<'_>) -> Result<(), Diagnostic> {
        let events = match value {
            Value::Object(events) => events,
            Value::NullKeyword(_) => return Ok(()),
            Value::Array(items) if items.elements.is_empty() => return Ok(()),
            other => {
                let fix = format!(r#"write "hooks": {{"PreToolUse": [{GROUP_SHAPE}]}}"#);
                return Err(self.wrong_kind("\"hooks\" is", other, "an object of events", &fix));
            }
        };
        for property in &events.properties {
            let name = property.name.as_str();
            self.diagnostics.extend(event_names::check(name, &self.locate(&property.name)));
            self.groups(Group::of(name), &property.value);
        }
        Ok(())
    }

    fn groups(&mut self, mut event: Group<'_>, value: &Value<'_>) {
        match value {
            Value::NullKeyword(_) => {}
            Value::Array(groups) => {
                for group in groups.elements.iter().take(limits::HOOKS_PER_FILE + 1) {
                    self.group(event.clone(), group);
                }
            }
            other => {
                let subject = format!("\"{}\" holds", text::excerpt(event.event));
                event.invalidate(self.wrong_kind(
                    &subject,
                    other,
                    "an array of groups",
                    &format!("write [{GROUP_SHAPE}]"),
                ));
                self.group(event, other);
            }
        }
    }

    fn group(&mut self, mut group: Group<'_>, value: &Value<'_>) {
        if self.hooks.len() > limits::HOOKS_PER_FILE {
            return;
        }
        let Value::Object(object) = value else {
            group.invalidate(self.wrong_kind("this group is", value, "an object", &format!("write {GROUP_SHAPE}")));
            return self.handler(&group, value);
        };
        self.group_matcher(&mut group, object);
        if object.get("hooks").is_none() {
            let message = "this group has no \"hooks\" array to hold its handlers";
            group.invalidate(self.locate(value).error(message, format!("write {GROUP_SHAPE}")));
            return self.handler(&group, value);
        }
        self.group_keys(&mut group, object);
        for property in object.properties.iter().filter(|key| key.name.as_str() == "hooks") {
            let Value::Array(handlers) = &property.value else {
                let mut group = group.clone();
                group.invalidate(self.wrong_kind(
                    "\"hooks\" is",
                    &property.value,
                    "an array",
                    "put the handlers in [...]",
                ));
                self.handler(&group, &property.value);
                continue;
            };
            for handler in handlers.elements.iter().take(limits::HOOKS_PER_FILE + 1) {
                self.handler(&group, handler);
            }
        }
    }

    fn handler(&mut self, group: &Group<'_>, value: &Value<'_>) {
        let hook = self.hook(group, value);
        self.hooks.push(hook);
    }

    fn group_matcher(&self, group: &mut Group<'_>, object: &Object<'_>) {
        let mut matchers = object.properties.iter().filter(|key| key.name.as_str() == "matcher");
        match (matchers.next().map(|key| &key.value), matchers.next()) {
            (_, Some(second)) => {
                group.invalidate((self.locate(&second.name)).error("\"matcher\" appears twice", "join them with |"))
            }
            (None | Some(Value::NullKeyword(_)), _) => {}
            (Some(Value::StringLit(pattern)), _) => group.matcher = Matcher::new(&pattern.value),
            (Some(other), _) => {
                let fix = r#"write it like "matcher": "Write|Edit""#;
                group.invalidate(self.wrong_kind("\"matcher\" is", other, "a string", fix));
            }
        }
    }

    fn group_keys(&mut self, group: &mut Group<'_>, object: &Object<'_>) {
        for property in &object.properties {
            let key = property.name.as_str();
            match (key, &property.value) {
                // Hooks run in sequence unless they say otherwise.
                ("hooks" | "matcher" | "sequential", _) => continue,
                ("async", Value::BooleanLit(flag)) => {
                    group.background = flag.value;
                    continue;
                }
                _ => {}
            }
            let location = self.locate(&property.name);
            let shown = text::excerpt(key);
            if text::near_miss(key, PROMISES).is_some() {
                group.mistake = Some(Mistake {
                    problem: location.error(format!("\"{shown}\" has no effect on a group"), "move it to each handler"),
                    blocks_tools: true,
                });
            } else {
                self.diagnostics.push(location.warning(
                    format!("\"{shown}\" is ignored on a group"),
                    "a group takes \"matcher\" and \"hooks\"; move the rest to its handlers",
                ));
            }
        }
    }
}

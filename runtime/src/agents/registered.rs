//! The handlers in one of an agent's files, as they are written. Nothing that looks like a hook is passed over.

use std::path::Path;
use std::sync::Arc;

use jsonc_parser::ast;
use serde_json::{Value, json};

use super::entry::DispatchCommand;
use super::file;
use super::layout::Form;
use crate::base::limits;
use crate::model::{Diagnostic, Document, Location, jsonc};

/// The event of a plugin, whose code can listen to any.
pub const ANY_EVENT: &str = "*";

#[derive(Debug, Clone)]
pub struct Registered {
    pub location: Location,
    /// By the agent's name for it.
    pub event: String,
    /// The group's index, and the handler's in it.
    pub place: (usize, usize),
    /// Its keys but for `hooks`. Null for a handler that stands in no group.
    pub group: Value,
    pub handler: Value,
}

impl Registered {
    /// Empty for a hook that is no command.
    pub fn command(&self) -> &str {
        ["bash", "command", "exec"].into_iter().find_map(|key| self.handler[key].as_str()).unwrap_or_default()
    }

    /// The command as one would type it, or else what the handler calls.
    pub fn line(&self) -> String {
        let keys = ["command", "bash", "exec", "powershell", "url", "prompt", "tool", "module"];
        let Some(first) = keys.iter().find_map(|key| self.handler[key].as_str()).or(self.handler.as_str()) else {
            return self.handler.to_string();
        };
        let Some(args) = self.handler["args"].as_array() else { return first.to_owned() };
        let words = std::iter::once(first).chain(args.iter().filter_map(Value::as_str));
        shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default()
    }

    /// Whether it does anything but call hookcell.
    pub fn has_own_work(&self) -> bool {
        DispatchCommand::parse(&self.line()).is_none_or(|call| call.does_more)
    }

    pub fn matcher(&self) -> Option<&str> {
        self.group["matcher"].as_str().or(self.handler["matcher"].as_str())
    }

    /// In the agent's unit.
    pub fn timeout(&self) -> Option<f64> {
        self.handler["timeoutSec"].as_f64().or(self.handler["timeout"].as_f64())
    }
}

/// A document for a table of events that stands in some other form in `path`.
pub fn of_table(path: &Path, table: &Value) -> Arc<Document> {
    Document::new(path, json!({"hooks": table}).to_string())
}

pub fn handlers(document: &Arc<Document>, form: &Form) -> Result<Vec<Registered>, Diagnostic> {
    if !file::is_toml(&document.path) {
        return json_handlers(document, form);
    }
    let mut settings = file::parse_value(&document.path, &document.text)?;
    // Beside the events, this table can hold the agent's notes on them.
    if let Some(table) = settings["hooks"].as_object_mut() {
        table.retain(|_, groups| groups.is_array());
    }
    json_handlers(&of_table(&document.path, &settings["hooks"]), form)
}

/// What a JSON file lists under `key`, each as a hook on any event.
pub fn modules(document: &Arc<Document>, key: &str) -> Result<Vec<Registered>, Diagnostic> {
    let root = jsonc::parse(document)?;
    let lists = root.properties.iter().filter(|property| property.name.as_str() == key);
    let module = |(index, item)| Registered {
        location: jsonc::locate(document, item),
        event: ANY_EVENT.into(),
        place: (index, 0),
        group: Value::Null,
        handler: ast::Value::clone(item).into(),
    };
    Ok(lists.flat_map(|list| items(&list.value)).take(limits::HOOKS_PER_FILE).enumerate().map(module).collect())
}

fn json_handlers(document: &Arc<Document>, form: &Form) -> Result<Vec<Registered>, Diagnostic> {
    let root = jsonc::parse(document)?;
    let mut found = Vec::new();
    let mut add = |event: &str, place, group: &Value, handler: &ast::Value<'_>| {
        let location = jsonc::locate(document, handler);
        if found.len() == limits::HOOKS_PER_FILE {
            return Err(location.error(format!("the file has more than {} hooks", found.len()), "remove some"));
        }
        let handler = handler.clone().into();
        found.push(Registered { location, event: event.into(), place, group: group.clone(), handler });
        Ok(())
    };
    // Of two equal keys, an agent reads the last.
    let list_under = |key| root.properties.iter().rfind(|property| property.name.as_str() == key);
    match (list_under("hooks").map(|hooks| &hooks.value), form) {
        (Some(ast::Value::Array(tables)), Form::Tables) => {
            for (index, table) in tables.elements.iter().enumerate() {
                let event = table.as_object().and_then(|table| table.get_string("event"));
                add(event.map_or("", |event| &event.value), (index, 0), &Value::Null, table)?;
            }
        }
        (Some(ast::Value::Object(events)), _) => {
            for event in &events.properties {
                for (group_index, item) in items(&event.value).iter().enumerate() {
                    let (group, handlers) = split_group(item);
                    for (index, handler) in handlers.iter().enumerate() {
                        add(event.name.as_str(), (group_index, index), &group, handler)?;
                    }
                }
            }
        }
        _ => {}
    }
    if let (Some(plugins), Form::Plugin(_)) = (list_under("plugin"), form) {
        for (index, plugin) in items(&plugins.value).iter().enumerate() {
            // Each is a name, or a name and its options.
            add(ANY_EVENT, (index, 0), &Value::Null, items(plugin).first().unwrap_or(plugin))?;
        }
    }
    Ok(found)
}

fn items<'a>(value: &'a ast::Value<'a>) -> &'a [ast::Value<'a>] {
    match value {
        ast::Value::Array(list) => &list.elements,
        ast::Value::NullKeyword(_) => &[],
        other => std::slice::from_ref(other),
    }
}

/// A group's other keys, and its handlers. An item that is no group is a handler itself.
fn split_group<'a>(item: &'a ast::Value<'a>) -> (Value, &'a [ast::Value<'a>]) {
    let Some((group, handlers)) = item.as_object().and_then(|group| Some((group, group.get_array("hooks")?))) else {
        return (Value::Null, std::slice::from_ref(item));
    };
    let keys = group.properties.iter().filter(|key| key.name.as_str() != "hooks");
    (keys.map(|key| (key.name.as_str(), Value::from(key.value.clone()))).collect(), &handlers.elements)
}

//! The handlers in one of an agent's files, as they are written. Nothing that looks like a hook is passed over.

use std::path::Path;
use std::sync::Arc;

use jsonc_parser::ast;
use serde_json::{Value, json};

use crate::agents::hosting::{self, PluginHooks};
use crate::base::limits;
use crate::model::{Diagnostic, Document, Location};
use crate::settings::jsonc;

pub struct Spelled {
    pub location: Location,
    pub event: String,
    /// The group's index, and the handler's in it.
    pub place: (usize, usize),
    /// Its keys but for `hooks`. `None` for a handler that stands in no group.
    pub group: Option<Value>,
    pub handler: Value,
}

impl Spelled {
    pub fn line(&self) -> String {
        line_of(&self.handler)
    }
}

/// The command as one would type it, or else what the handler calls.
pub fn line_of(handler: &Value) -> String {
    let keys = ["command", "bash", "powershell", "url", "prompt", "tool", "module"];
    let Some(first) = keys.iter().find_map(|key| handler[key].as_str()).or(handler.as_str()) else {
        return handler.to_string();
    };
    let Some(args) = handler["args"].as_array() else { return first.to_owned() };
    let words = std::iter::once(first).chain(args.iter().filter_map(Value::as_str));
    shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default()
}

/// `None` for a file that is missing or empty, as agents take both for one without hooks.
pub fn open(path: &Path) -> Result<Option<Arc<Document>>, Diagnostic> {
    Ok(hosting::read_text(path)?.map(|text| Document::new(path, text)))
}

/// A document for a table of events that stands in some other form in `path`.
pub fn of_table(path: &Path, table: &Value) -> Arc<Document> {
    Document::new(path, json!({"hooks": table}).to_string())
}

pub fn open_plugin(hooks: &PluginHooks) -> Result<Option<Arc<Document>>, Diagnostic> {
    match hooks {
        PluginHooks::File(path) => open(path),
        PluginHooks::Inline(path, table) => Ok(Some(of_table(path, table))),
    }
}

pub fn handlers(document: &Arc<Document>) -> Result<Vec<Spelled>, Diagnostic> {
    if !hosting::is_toml(&document.path) {
        return json_handlers(document);
    }
    let settings = hosting::parse_value(&document.path, &document.text)?;
    // Beside the events, this table can hold the agent's notes on them.
    let mut table = settings["hooks"].as_object().cloned().unwrap_or_default();
    table.retain(|_, groups| groups.is_array());
    json_handlers(&of_table(&document.path, &table.into()))
}

fn json_handlers(document: &Arc<Document>) -> Result<Vec<Spelled>, Diagnostic> {
    let root = jsonc::parse(document)?;
    // Of two equal keys, an agent reads the last.
    let table = root.properties.iter().rfind(|property| property.name.as_str() == "hooks");
    let mut found = Vec::new();
    for event in table.and_then(|table| table.value.as_object()).iter().flat_map(|table| &table.properties) {
        for (group_index, group) in items(&event.value).iter().enumerate() {
            let list = group.as_object().and_then(|group| group.get_array("hooks"));
            let keys = list.and(group.as_object()).map(group_keys);
            for (index, handler) in list.map_or(std::slice::from_ref(group), |list| &list.elements).iter().enumerate() {
                let location = jsonc::locate(document, handler);
                if found.len() == limits::HOOKS_PER_FILE {
                    let message = format!("the file has more than {} hooks", limits::HOOKS_PER_FILE);
                    return Err(location.error(message, "remove some"));
                }
                let (event, place) = (event.name.as_str().to_owned(), (group_index, index));
                found.push(Spelled { location, event, place, group: keys.clone(), handler: handler.clone().into() });
            }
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

fn group_keys(group: &ast::Object<'_>) -> Value {
    let keys = group.properties.iter().filter(|key| key.name.as_str() != "hooks");
    Value::Object(keys.map(|key| (key.name.as_str().to_owned(), key.value.clone().into())).collect())
}

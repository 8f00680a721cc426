//! `{"version": 1, "hooks": {EVENT: [HANDLER]}}`.

use serde_json::json;

use super::{Handlers, TextFile};
use crate::agents::layout::List;
use crate::agents::{Agent, entry};
use crate::model::Diagnostic;
use crate::tools::edit;

/// `None` if the file should go.
pub fn with_entries(
    form: &List,
    file: &TextFile<'_>,
    agent: &Agent,
    handlers: &Handlers,
) -> Result<Option<String>, Diagnostic> {
    let path = file.path;
    let root = edit::parse(path, file.content(), "correct the syntax")?;
    let wrong_shape =
        || Diagnostic::about_file(path, "\"hooks\" is not an object of lists", "correct it, or remove it");
    let top = root.object_value().ok_or_else(wrong_shape)?;
    if top.get("version").is_none() {
        edit::set(&top, "version", &json!(1));
    }
    let events = top.object_value_or_create("hooks").ok_or_else(wrong_shape)?;
    for event in events.properties() {
        let Some(list) = event.array_value() else { continue };
        let had_handlers = !list.elements().is_empty();
        for item in list.elements() {
            let handler = item.to_serde_value().unwrap_or_default();
            let mut commands = [form.command_key, "command"].into_iter().filter_map(|key| handler[key].as_str());
            if commands.any(|command| entry::is_own(command, agent)) {
                item.remove();
            }
        }
        let is_bare = list.to_string().chars().all(|c| c.is_whitespace() || "[]".contains(c));
        if had_handlers && is_bare {
            event.remove();
        }
    }
    for (event, handler) in handlers {
        events.array_value_or_create(event).ok_or_else(wrong_shape)?.append(edit::input(handler));
    }
    let is_unused = root.to_serde_value() == Some(json!({"version": 1, "hooks": {}}));
    Ok((!(form.is_own_file && is_unused)).then(|| root.to_string()))
}

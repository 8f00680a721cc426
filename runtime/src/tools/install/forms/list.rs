//! `{"version": 1, "hooks": {EVENT: [HANDLER]}}`.

use std::path::Path;

use jsonc_parser::cst::CstRootNode;
use serde_json::json;

use super::Handlers;
use crate::agents::Agent;
use crate::agents::entry;
use crate::agents::layout::List;
use crate::model::Diagnostic;
use crate::model::jsonc;
use crate::tools::edit;

impl List {
    /// `None` if the file should go.
    pub(super) fn with_entries(
        &self,
        path: &Path,
        text: &str,
        agent: &Agent,
        handlers: &Handlers,
    ) -> Result<Option<String>, Diagnostic> {
        let text = if text.trim().is_empty() { "{}\n" } else { text };
        let root = CstRootNode::parse(text, &jsonc::SYNTAX);
        let root = root.map_err(|cause| Diagnostic::about_file(path, cause.to_string(), "correct the syntax"))?;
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
                let mut commands = [self.command_key, "command"].into_iter().filter_map(|key| handler[key].as_str());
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
        Ok((!(self.is_own_file && is_unused)).then(|| root.to_string()))
    }
}

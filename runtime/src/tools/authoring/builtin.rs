//! Adds a built-in guard to a settings file. Entries that are there already keep the user's edits.

use serde_json::{Value, json};

use super::AuthoringError;
use super::addition::Target;
use crate::backend::builtin;
use crate::model::{Builtin, BuiltinHandler};
use crate::tools::edit;

/// What the user wants in place of the guard's usual entries.
#[derive(Default)]
pub struct Overrides<'a> {
    pub events: &'a [String],
    pub matcher: Option<&'a str>,
    pub config: Option<&'a Value>,
}

impl Target<'_> {
    /// Edits the entries without saving them.
    pub fn add_builtin(&mut self, guard: Builtin, overrides: &Overrides<'_>) -> Result<(), AuthoringError> {
        let name = guard.name();
        let entries = self.entries_named(name);
        if entries.iter().any(|entry| entry.value()["type"] != "builtin") {
            return Err(AuthoringError::NotBuiltin(self.editor.path.clone(), name));
        }
        let events: Vec<&str> = match overrides.events {
            [] => guard.events().iter().map(|kind| kind.name()).collect(),
            named => named.iter().map(String::as_str).collect(),
        };
        let checked = BuiltinHandler { guard, config: overrides.config.map_or("{}".into(), Value::to_string) };
        let usual = || json!({"type": "builtin", "name": name, "onFailure": "block"});
        let handler = entries.first().map_or_else(usual, edit::Entry::value);
        for event in events {
            builtin::check(&checked, event)?;
            let is_kept =
                |entry: &edit::Entry| overrides.matcher.is_none() || entry.matcher().as_deref() == overrides.matcher;
            let here: Vec<_> = self.entries_named(name).into_iter().filter(|entry| entry.event == event).collect();
            if here.iter().any(is_kept) {
                continue;
            }
            let handler = here.first().map_or_else(|| handler.clone(), edit::Entry::value);
            here.into_iter().for_each(edit::Entry::remove);
            self.append(event, overrides.matcher.or(guard.matcher()), &handler)?;
        }
        if let Some(config) = overrides.config {
            self.entries_named(name).iter().for_each(|entry| edit::set(&entry.handler, "config", config));
        }
        Ok(())
    }
}

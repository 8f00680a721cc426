//! The forms that an agent's hook file can have, and putting hookcell's entries into those that are not hookcell's own.
//!
//! The invariant: all in a file that is not one of hookcell's entries stays, with its comments.

mod list;
pub mod tables;

use std::path::Path;

use serde_json::{Value, json};

use crate::agents::layout::Form;
use crate::agents::{Agent, file};
use crate::base::limits;
use crate::model::{Diagnostic, jsonc};
use crate::os::files::{self, Access};
use crate::tools::change::Step;
use crate::tools::edit;

/// The agent's name for each event, and its handler.
pub type Handlers = [(&'static str, Value)];

/// A file as it was read.
pub struct TextFile<'a> {
    path: &'a Path,
    bytes: Option<Vec<u8>>,
    /// `None` if there was no file.
    pub text: Option<String>,
}

impl<'a> TextFile<'a> {
    pub fn open(path: &'a Path) -> Result<Self, Diagnostic> {
        let bytes = files::read_regular(path, limits::SETTINGS_BYTES).ok();
        Ok(Self { path, bytes, text: jsonc::read_if_present(path)?.map(|document| document.text.clone()) })
    }

    fn content(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    /// Its text with these in place of the agent's entries for hookcell. `None` if the file should go.
    pub fn with_entries(&self, agent: &Agent, handlers: &Handlers) -> Result<Option<String>, Diagnostic> {
        match &agent.layout.form {
            Form::Groups => Ok(self.text.clone()),
            Form::List(form) => list::with_entries(form, self, agent, handlers),
            Form::Tables => tables::with_entries(self, agent, handlers).map(Some),
            Form::Plugin(template) => self.module_with_entries(template, handlers),
        }
    }

    /// hookcell's JavaScript plugin, or `None` if the file should go.
    fn module_with_entries(&self, template: &str, handlers: &Handlers) -> Result<Option<String>, Diagnostic> {
        if !self.content().trim().is_empty() && file::entries_in_module(self.content()).is_none() {
            return Err(Diagnostic::about_file(self.path, "it is not hookcell's plugin", "give it another name"));
        }
        let entries: Value = handlers.iter().map(|(event, handler)| (*event, json!([handler]))).collect();
        Ok((!handlers.is_empty()).then(|| file::module_with_entries(template, &entries)))
    }

    /// `None` deletes the file.
    pub fn saving(&self, text: Option<String>) -> Step {
        // Deleting a link would leave the entries in its target.
        let text = text.or_else(|| self.path.is_symlink().then(String::new));
        // An agent keeps its keys in its TOML file.
        let access =
            if file::is_toml(self.path) { Access { mode_if_new: 0o600, ..Access::USUAL } } else { Access::USUAL };
        edit::saving(self.path, self.bytes.clone(), text, access)
    }
}

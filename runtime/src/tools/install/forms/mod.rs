//! The forms that an agent's hook file can have, and putting hookcell's entries into those that are not hookcell's own.
//!
//! The invariant: all in a file that is not one of hookcell's entries stays, with its comments.

mod list;
pub mod tables;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::agents::layout::Form;
use crate::agents::{Agent, file};
use crate::base::limits;
use crate::model::Diagnostic;
use crate::os::files::{self, Access};
use crate::settings::jsonc;
use crate::tools::change::Step;

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// The agent's name for each event, and its handler.
pub type Handlers = [(&'static str, Value)];

/// A new text for a file.
pub struct TextEdit {
    pub path: PathBuf,
    bytes_read: Option<Vec<u8>>,
    /// `None` if there was no file.
    pub original: Option<String>,
    /// `None` deletes the file.
    pub text: Option<String>,
    /// A line for each thing that goes or comes. It shows nothing else of the file, which may hold secrets.
    pub summary: Vec<String>,
}

impl TextEdit {
    /// Changes nothing yet.
    pub fn open(path: &Path) -> Result<Self, Diagnostic> {
        let bytes_read = files::read_regular(path, limits::SETTINGS_BYTES).ok();
        let original = jsonc::read_if_present(path)?.map(|document| document.text.clone());
        Ok(Self { path: path.to_owned(), bytes_read, text: original.clone(), original, summary: Vec::new() })
    }

    /// Takes out the agent's entries for hookcell, and puts these in their place.
    pub fn set_entries(&mut self, form: &Form, agent: &Agent, handlers: &Handlers) -> Result<(), Diagnostic> {
        let text = self.original.as_deref().unwrap_or_default();
        let new = match form {
            Form::Groups => return Ok(()),
            Form::List(list) => list.with_entries(&self.path, text, agent, handlers)?,
            Form::Tables => Some(tables::with_entries(&self.path, text, agent, handlers)?),
            Form::Plugin(template) => module_with_entries(&self.path, text, template, handlers)?,
        };
        self.replace_all(new);
        Ok(())
    }

    /// `None` deletes the file.
    pub fn replace_all(&mut self, text: Option<String>) {
        // Deleting a link would leave the entries in its target.
        self.text = text.or_else(|| self.path.is_symlink().then(String::new));
    }

    pub fn step(&self) -> Step {
        let has_mark = self.bytes_read.as_ref().is_some_and(|bytes| bytes.starts_with(BYTE_ORDER_MARK.as_bytes()));
        let mark = if has_mark { BYTE_ORDER_MARK } else { "" };
        let after = self.text.as_ref().map(|text| format!("{mark}{text}").into_bytes());
        // An agent keeps its keys in its TOML file.
        let access =
            if file::is_toml(&self.path) { Access { mode_if_new: 0o600, ..Access::USUAL } } else { Access::USUAL };
        Step { path: self.path.clone(), before: self.bytes_read.clone(), after, access }
    }
}

/// hookcell's JavaScript plugin, or `None` if the file should go.
fn module_with_entries(
    path: &Path,
    text: &str,
    template: &str,
    handlers: &Handlers,
) -> Result<Option<String>, Diagnostic> {
    if !text.trim().is_empty() && file::entries_in_module(text).is_none() {
        return Err(Diagnostic::about_file(path, "it is not hookcell's plugin", "give it another name"));
    }
    let entries: Value = handlers.iter().map(|(event, handler)| (*event, json!([handler]))).collect();
    Ok((!handlers.is_empty()).then(|| file::module_with_entries(template, &entries)))
}

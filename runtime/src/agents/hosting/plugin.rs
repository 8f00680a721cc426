//! An installed plugin, and where it declares hooks.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::Plugins;
use crate::agents::file::{self, read_value};
use crate::agents::layout::Form;
use crate::agents::registered::{self, Registered};
use crate::model::{CommandHandler, Diagnostic, Document, PluginFolders};
use crate::os::{Places, files};

#[derive(Debug, Clone)]
pub struct Plugin {
    /// Stays the same when it is updated.
    pub id: String,
    pub root: PathBuf,
    pub data: PathBuf,
    pub state: PluginState,
    /// What the user has set, by name.
    pub options: Vec<(String, String)>,
    pub hooks: Vec<PluginHooks>,
}

impl Plugin {
    /// If it stands for a skill.
    pub fn skill_file(&self) -> Option<&Path> {
        match &self.hooks[..] {
            [PluginHooks::FrontMatter(file)] => Some(file),
            _ => None,
        }
    }

    /// What messages call it.
    pub fn noun(&self) -> &'static str {
        if self.skill_file().is_some() { "skill" } else { "plugin" }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PluginState {
    Off,
    On,
    /// An administrator has switched it on, so the agent runs its hooks even under lock-down.
    Managed,
}

#[derive(Debug, Clone, PartialEq)]
pub enum PluginHooks {
    File(PathBuf),
    /// A table of events that stands in this file.
    Inline(PathBuf, Value),
    /// A skill's file.
    FrontMatter(PathBuf),
}

/// What the search for an agent's plugins starts from.
pub struct PluginSearch<'a> {
    pub places: &'a Places,
    /// The folders whose project settings count.
    pub roots: &'a [&'a Path],
    /// What the agent's settings files hold, each list in rising order of precedence.
    pub user: &'a [Value],
    pub project: &'a [Value],
    pub managed: &'a [Value],
    /// Files that cannot be read, and so may hide a plugin or its hooks.
    pub problems: Vec<Diagnostic>,
}

impl PluginSearch<'_> {
    /// `null` if the file is missing or broken.
    pub fn read(&mut self, path: &Path) -> Value {
        self.or_default(read_value(path))
    }

    /// Notes what kept a file from being read.
    pub fn or_default<T: Default>(&mut self, read: Result<Option<T>, Diagnostic>) -> T {
        read.map_err(|problem| self.problems.push(problem)).ok().flatten().unwrap_or_default()
    }
}

impl Plugins {
    /// Gives a plugin's command its folders and its options.
    pub fn fill_in(&self, handler: &mut CommandHandler, folders: &PluginFolders, options: &[(String, String)]) {
        let has_shell = handler.args.is_none();
        let fill_in = |handler: &mut CommandHandler, placeholder: String, value: &str| {
            for word in std::iter::once(&mut handler.command).chain(handler.args.iter_mut().flatten()) {
                *word = word.replace(&placeholder, value);
            }
        };
        let mut variables = Vec::new();
        for (names, folder) in [(self.root_variables, &folders.root), (self.data_variables, &folders.data)] {
            let folder = folder.to_string_lossy();
            for name in names {
                variables.push((name.to_string(), folder.to_string()));
                // This runs for each hook at each load, and most name one folder at most.
                if !handler.command.contains(name) && !handler.args.iter().flatten().any(|word| word.contains(name)) {
                    continue;
                }
                // A shell would take any other character for its own, so there it reads the variable itself.
                if !has_shell || folder.chars().all(|c| c.is_alphanumeric() || "/._-@+".contains(c)) {
                    fill_in(handler, format!("${{{name}}}"), &folder);
                } else {
                    handler.command = super::quoting::quote_variable(&handler.command, name);
                }
            }
        }
        for (key, value) in options {
            if !has_shell {
                fill_in(handler, format!("${{user_config.{key}}}"), value);
            }
            let name = key.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            variables.push((format!("{}{name}", self.option_prefix), value.clone()));
        }
        handler.env.extend(variables);
    }
}

impl PluginHooks {
    pub const USUAL_FILE: &str = "hooks/hooks.json";

    /// `None` for a file that is missing or empty.
    pub fn open(&self) -> Result<Option<Arc<Document>>, Diagnostic> {
        match self {
            Self::File(path) => file::open(path),
            Self::Inline(path, table) => Ok(Some(registered::of_table(path, table))),
            Self::FrontMatter(path) => {
                Ok(super::skills::hooks_of(path)?.map(|table| registered::of_table(path, &table)))
            }
        }
    }

    pub fn handlers(&self) -> Result<Vec<Registered>, Diagnostic> {
        self.open()?.map_or(Ok(Vec::new()), |document| registered::handlers(&document, &Form::Groups))
    }

    /// The code that the file lists under `key`. It runs inside the agent, and can listen to any event.
    pub fn modules(&self, key: &str) -> Result<Vec<Registered>, Diagnostic> {
        self.open()?.map_or(Ok(Vec::new()), |document| registered::modules(&document, key))
    }

    /// Adds what the `hooks` key of a manifest in `file` names: a path, a table, or a list of those.
    pub fn add_declared(list: &mut Vec<Self>, declared: &Value, file: &Path, root: &Path) {
        let found = match declared {
            Value::String(path) => Self::File(files::normalize(&root.join(path))),
            Value::Object(table) => Self::Inline(file.to_owned(), table.get("hooks").unwrap_or(declared).clone()),
            Value::Array(items) => return items.iter().for_each(|item| Self::add_declared(list, item, file, root)),
            _ => return,
        };
        if !list.contains(&found) {
            list.push(found);
        }
    }
}

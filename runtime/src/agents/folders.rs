//! The folders and files that are an agent's own.

use std::path::{Path, PathBuf};

use super::Agent;
use crate::os::{Places, files};

pub struct Folders {
    /// Under the home.
    pub user: &'static str,
    pub project: &'static str,
    /// The variables that move the user's folder, each with what to add to its value. The first that is set counts.
    pub moved_by: &'static [(&'static str, &'static str)],
    /// The variable that gives both folders another name.
    pub renamed_by: Option<&'static str>,
    pub managed: Option<Managed>,
    /// Where else hooks are registered or switched off, beside the settings files directly in its two folders.
    /// Each is a file or folder, from the home or from a project.
    pub hook_paths: &'static [&'static str],
    /// What else the agent runs or obeys, in the form of the sandbox's never-writable list.
    pub obeyed: &'static [&'static str],
    /// The files that it takes instructions from in any folder, beside `AGENTS.md`.
    pub instructions: &'static [&'static str],
    pub shown: Option<Shown>,
    pub opening: Opening,
}

/// Where the user names the folders beyond the project that the agent may work in.
pub struct Opening {
    /// Each takes folders, up to the next flag.
    pub flags: &'static [&'static str],
    /// The JSON pointer of a list in its settings.
    pub setting: Option<&'static str>,
    /// A list in each event.
    pub event_field: Option<&'static str>,
}

impl Opening {
    /// The folders that the agent's arguments name. Some agents take several in one word, between commas.
    pub fn named_in(&self, arguments: &[String]) -> Vec<String> {
        let (mut folders, mut is_after_flag) = (Vec::new(), false);
        for argument in arguments.iter().take_while(|argument| *argument != "--") {
            let mut value = Some(argument.as_str());
            if argument.starts_with('-') {
                let mut parts = argument.splitn(2, '=');
                is_after_flag = parts.next().is_some_and(|flag| self.flags.contains(&flag));
                value = parts.next();
            }
            let named = value.filter(|_| is_after_flag).into_iter().flat_map(|value| value.split(','));
            folders.extend(named.map(|folder| folder.trim().to_owned()));
        }
        folders
    }
}

/// What a confined command may read of the agent's secret JSON settings.
pub struct Shown {
    /// In the user's folder.
    pub user_file: &'static str,
    /// In a project's.
    pub project_file: &'static str,
    /// None of these holds a variable, an address, or a command that the agent runs.
    pub keys: &'static [&'static str],
    /// The JSON pointer of the rules that it records when the user allows a call for good.
    pub recorded: &'static str,
}

/// An administrator's settings.
pub struct Managed {
    pub folder: &'static str,
    /// In `folder`: those that a user's settings override.
    pub defaults: &'static [&'static str],
    /// In `folder`: those that override all others, in rising order. A name that ends in `.d` is a folder of more.
    pub overriding: &'static [&'static str],
    /// The variables that name a file in place of `defaults`, and of `overriding`. The second moves `folder` too.
    pub moved_by: Option<(&'static str, &'static str)>,
}

pub const fn on_this_system(linux: &'static str, macos: &'static str) -> &'static str {
    if cfg!(target_os = "macos") { macos } else { linux }
}

fn named_by(variable: &str, places: &Places) -> Option<PathBuf> {
    let value = places.caller.path_variable(variable)?;
    Some(files::absolute(&value.to_string_lossy(), &places.root, &places.home))
}

impl Folders {
    pub const fn at(user: &'static str, project: &'static str) -> Self {
        Self {
            user,
            project,
            moved_by: &[],
            renamed_by: None,
            managed: None,
            hook_paths: &[],
            obeyed: &[],
            instructions: &[],
            shown: None,
            opening: Opening { flags: &[], setting: None, event_field: None },
        }
    }

    pub const fn opened_by(self, flags: &'static [&'static str], setting: Option<&'static str>) -> Self {
        Self { opening: Opening { flags, setting, event_field: None }, ..self }
    }
}

impl Managed {
    pub const fn at(folder: &'static str, overriding: &'static [&'static str]) -> Self {
        Self { folder, defaults: &[], overriding, moved_by: None }
    }

    pub fn overriding_paths(&self, places: &Places) -> Vec<PathBuf> {
        match self.moved_by.and_then(|(_, variable)| named_by(variable, places)) {
            Some(file) => vec![file],
            None => self.overriding.iter().map(|name| Path::new(self.folder).join(name)).collect(),
        }
    }

    pub fn default_paths(&self, places: &Places) -> Vec<PathBuf> {
        if let Some(file) = self.moved_by.and_then(|(variable, _)| named_by(variable, places)) {
            return vec![file];
        }
        let moved = self.moved_by.and_then(|(_, variable)| named_by(variable, places));
        let folder = moved.as_deref().and_then(Path::parent).unwrap_or(Path::new(self.folder));
        self.defaults.iter().map(|name| folder.join(name)).collect()
    }
}

impl Agent {
    pub fn user_folder(&self, places: &Places) -> PathBuf {
        let name = self.new_folder_name(places);
        for (variable, inside) in self.folders.moved_by {
            if let Some(moved) = named_by(variable, places) {
                return moved.join(name.filter(|_| !inside.is_empty()).unwrap_or(inside));
            }
        }
        places.home.join(name.unwrap_or(self.folders.user))
    }

    pub fn project_folder(&self, places: &Places) -> Option<PathBuf> {
        Some(places.project()?.join(self.project_folder_name(places)))
    }

    pub fn project_folder_name<'a>(&self, places: &'a Places) -> &'a str {
        self.new_folder_name(places).unwrap_or(self.folders.project)
    }

    /// The agent refuses to start with anything but one name.
    fn new_folder_name<'a>(&self, places: &'a Places) -> Option<&'a str> {
        let name = places.caller.variable(self.folders.renamed_by?)?.to_str()?;
        (!name.is_empty() && !name.contains('/') && !name.ends_with('.')).then_some(name)
    }
}

//! Where an agent keeps its own hooks, and in what form.

use std::path::PathBuf;

use super::file::Tier;
use super::inspection::Inspection;
use crate::os::Places;

pub struct Layout {
    pub form: Form,
    /// In the user's folder: the file that `install` changes.
    pub file: &'static str,
    /// The same in a project's folder, if the agent reads hooks there.
    pub project_file: Option<&'static str>,
    pub local_file: Option<&'static str>,
    /// The other files that hold hooks or switch them off, but for the managed ones, which its `folders` name.
    pub more_files: fn(&Places) -> Vec<(PathBuf, Tier)>,
    /// In the user's folder and the project's: folders that are searched for plugins. An agent that can be locked down
    /// has an exact list instead.
    pub plugin_folders: &'static [&'static str],
    /// In the same two and in each plugin: folders of Markdown files whose front matter can declare hooks.
    pub skill_folders: &'static [&'static str],
    /// What marks a folder as a plugin of its own kind. Agents take each other's too.
    pub manifests: &'static [&'static str],
    /// For a plugin that is linked: the file whose `source` is its real folder.
    pub link_file: Option<&'static str>,
    /// The key of a plugin's file of hooks that lists code, which runs inside the agent.
    pub modules_key: Option<&'static str>,
    /// The settings that a managed file must hold, or a project's could switch hooks off. Each is a JSON pointer.
    pub pins: &'static [(&'static str, bool)],
    pub gap: Option<Gap>,
    /// What the user must do before new hooks run.
    pub next_step: &'static str,
    /// Finds what keeps hookcell's entries from running, beside the agent's `controls`.
    pub examine: fn(&mut Inspection<'_>),
}

/// A way round the hooks, which the user can close by switching a feature of the agent off.
pub struct Gap {
    pub what: &'static str,
    /// A TOML file in the user's folder.
    pub file: &'static str,
    /// The table and the key of the feature.
    pub feature: (&'static str, &'static str),
}

pub enum Form {
    /// JSON, with groups of handlers under each event, as in hookcell's own settings.
    Groups,
    /// JSON, with the handlers directly under each event.
    List(List),
    /// TOML, with a `[[hooks]]` table for each handler.
    Tables,
    /// A JavaScript module with this text.
    Plugin(&'static str),
}

pub struct List {
    pub command_key: &'static str,
    pub timeout_key: &'static str,
    /// A key that makes the agent refuse a tool call when the hook fails.
    pub fail_closed_key: Option<&'static str>,
    /// The file is hookcell's alone, and goes with its last entry.
    pub is_own_file: bool,
}

impl Layout {
    pub const SKILL_FOLDERS: &[&str] = &["skills", "agents", "commands"];

    /// What most agents have in common.
    pub const USUAL: Self = Self {
        form: Form::Groups,
        file: "settings.json",
        project_file: Some("settings.json"),
        local_file: None,
        more_files: |_| Vec::new(),
        plugin_folders: &[],
        skill_folders: &[],
        manifests: &[],
        link_file: None,
        modules_key: None,
        pins: &[],
        gap: None,
        next_step: "Restart it.",
        examine: |_| {},
    };

    /// Hooks can move only out of a file that has the form of hookcell's own.
    pub fn can_import(&self) -> bool {
        matches!(self.form, Form::Groups)
    }
}

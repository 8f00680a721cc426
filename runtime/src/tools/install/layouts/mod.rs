//! Where each agent keeps its own hooks. With its dialect, this is all that hookcell knows of it.

mod claude;
mod codex;
mod copilot;
mod cursor;
pub mod extras;
mod gemini;
mod kimi;
mod opencode;
mod qoder;
mod qwen;

use std::path::PathBuf;

use super::agent_file::Tier;
use super::forms::Form;
use super::inspection::Inspection;
use super::listing;
use crate::agents::Agent;
use crate::os::Places;

pub static ALL: [&Layout; 11] = [
    &claude::LAYOUT,
    &codex::LAYOUT,
    &gemini::LAYOUT,
    &qwen::LAYOUT,
    &copilot::LAYOUT,
    &kimi::LAYOUT,
    &opencode::LAYOUT,
    &cursor::LAYOUT,
    &qoder::QODER,
    &qoder::QODER_CN,
    &qoder::LINGMA,
];

pub struct Layout {
    pub agent: &'static Agent,
    pub form: Form,
    /// In the user's folder: the file that `install` changes.
    pub file: &'static str,
    /// The same in a project's folder, if the agent reads hooks there.
    pub project_file: Option<&'static str>,
    pub local_file: Option<&'static str>,
    /// The other files that hold hooks or switch them off, but for the managed ones, which its dialect names.
    pub more_files: fn(&Places) -> Vec<(PathBuf, Tier)>,
    /// The settings that a managed file must hold, or a project's could switch hooks off. Each is a JSON pointer.
    pub pins: &'static [(&'static str, bool)],
    pub gap: Option<Gap>,
    /// What the user must do before new hooks run.
    pub next_step: &'static str,
    /// Finds the settings that keep hookcell's entries from running.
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

impl Layout {
    /// What most agents have in common. Each layout gives its own dialect.
    const USUAL: Self = Self {
        agent: &crate::agents::claude::CLAUDE,
        form: Form::Groups,
        file: "settings.json",
        project_file: Some("settings.json"),
        local_file: None,
        more_files: |_| Vec::new(),
        pins: &[],
        gap: None,
        next_step: "Restart it.",
        examine: |_| {},
    };

    pub fn user_path(&self, places: &Places) -> PathBuf {
        self.agent.user_folder(places).join(self.file)
    }

    pub fn project_path(&self, places: &Places) -> Option<PathBuf> {
        Some(self.agent.project_folder(places)?.join(self.project_file?))
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        ALL.into_iter().find(|layout| layout.agent.name == name)
    }
}

/// The hook files of extensions, for Gemini CLI and the agents that descend from it.
fn extension_files(agent: &Agent, places: &Places) -> Vec<(PathBuf, Tier)> {
    let extensions = listing::children(&agent.user_folder(places).join("extensions"));
    listing::of_tier(Tier::Plugin, extensions.iter().map(|folder| folder.join("hooks/hooks.json")))
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_dialect_has_a_layout() {
        assert_eq!(super::ALL.map(|layout| layout.agent.name), crate::agents::ALL.map(|dialect| dialect.name));
    }
}

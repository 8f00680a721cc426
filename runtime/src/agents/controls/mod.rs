//! What an agent obeys that can skip or overrule a hook: its switches, its variables, and the files that hold them.
//!
//! It is one list for each agent. `doctor` reports what is set, `scan` tells from it which hooks run, and the
//! self-guard asks before a call changes it.

mod switch;
mod variables;

use std::path::PathBuf;

pub use self::switch::{Off, Switch};
pub use self::variables::{Assignment, EnvFiles, Harm, Variable, assignments_in};
use super::Agent;
use super::file::{AgentFile, Tier};
use crate::os::Places;

pub struct Controls {
    pub switches: &'static [Switch],
    /// Its own. [`Agent::dangerous_variables`] adds those that act in any agent.
    pub variables: &'static [Variable],
    /// The table of its settings that sets variables.
    pub env_table: Option<&'static str>,
    /// The user's other files that have such a table.
    pub more_env_tables: fn(&Places) -> Vec<PathBuf>,
    pub env_files: EnvFiles,
    /// What its files set replaces a variable that it was started with.
    pub overrides_variables: bool,
    /// In its folders: the files that hold switches or variables, beside those of its layout.
    pub files: &'static [&'static str],
    /// It reads a project's settings only once the user trusts the project, and runs the user's hooks before that too.
    pub skips_untrusted_projects: bool,
    /// It drops a whole file over a comment, or over a type of hook that it does not know.
    pub drops_loose_files: bool,
    /// The folders of the plugins that the user has switched off. An agent that can be locked down says so in its list.
    pub plugins_off: fn(&Places) -> Vec<PathBuf>,
    /// Finds a source of managed settings that the agent obeys in place of its managed files.
    pub higher_source: fn(&Places) -> Option<HigherSource>,
}

/// It keeps the managed files from counting, and with them a lock-down.
pub struct HigherSource {
    pub file: PathBuf,
    /// What the file holds.
    pub what: &'static str,
    pub cure: &'static str,
}

/// The hooks that a switch or a variable stops.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    All,
    /// All but an administrator's.
    Unmanaged,
    /// Those in the user's and the project's settings.
    Settings,
    Project,
    Plugins,
    /// Those in the file that holds the switch.
    ItsFile,
}

impl Reach {
    pub(super) fn includes(self, hook: Tier) -> bool {
        match self {
            Self::All => true,
            Self::Unmanaged | Self::ItsFile => !hook.is_administrators(),
            Self::Settings => hook == Tier::User || hook.is_in_project(),
            Self::Project => hook.is_in_project(),
            Self::Plugins => hook == Tier::Plugin,
        }
    }
}

impl Controls {
    pub const NONE: Self = Self {
        switches: &[],
        variables: &[],
        env_table: None,
        more_env_tables: |_| Vec::new(),
        env_files: EnvFiles::None,
        overrides_variables: false,
        files: &[],
        skips_untrusted_projects: false,
        drops_loose_files: false,
        plugins_off: |_| Vec::new(),
        higher_source: |_| None,
    };
}

impl Agent {
    /// The files in its two folders that register hooks, switch them off or set variables.
    pub fn control_files(&self) -> impl Iterator<Item = &'static str> + use<> {
        let env_file = (self.controls.env_files != EnvFiles::None).then_some(EnvFiles::NAME);
        let named = [Some(self.layout.file), self.layout.local_file, env_file];
        named.into_iter().flatten().chain(self.controls.files.iter().copied())
    }

    /// Whether the file is in the administrator's folder, and not a copy of what a server sent.
    pub fn is_managed_file(&self, file: &AgentFile) -> bool {
        self.folders.managed.as_ref().is_some_and(|managed| file.path.starts_with(managed.folder))
    }

    /// Why its managed files do not count, and the cure.
    pub fn why_managed_files_are_void(&self, places: &Places) -> Option<String> {
        let HigherSource { file, what, cure } = (self.controls.higher_source)(places)?;
        Some(format!("{file:?} holds {what}, which {} obeys in place of its managed files; {cure}", self.title))
    }
}

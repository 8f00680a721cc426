//! The agents that can be told to run no hook but an administrator's, so that hookcell can host their other hooks.
//!
//! Each has a `hosting.rs` that says where those hooks are. Nothing here is read unless the agent is locked down.

mod front_matter;
mod package_format;
mod plugin;
mod quoting;
pub mod skills;

use std::fmt;
use std::path::{Path, PathBuf};

use serde_json::Value;

pub use self::package_format::{PackageFormat, Part};
pub use self::plugin::{Plugin, PluginHooks, PluginSearch, PluginState};
use super::controls::{Off, Switch};
use super::entry::DispatchCommand;
use super::file::{Tier, read_value};
use super::layout::Form;
use super::listing::{files_in, name_of};
use super::registered::{self, Registered};
use super::{Agent, file};
use crate::model::Source;
use crate::os::Places;

pub struct Hosting {
    pub agent: &'static Agent,
    /// The files in the user's folder that hold hooks or switch plugins on, in rising order of precedence.
    pub user_files: &'static [&'static str],
    /// The same in a project's folder, each with the name under which its approvals are kept.
    pub project_files: [(Source, &'static str); 2],
    /// Whether the second of those belongs to one checkout.
    pub has_local_file: bool,
    /// Whether it also reads the folders between its start and the top of the repository.
    pub reads_folders_above: bool,
    /// Whether the user has switched off the handler at this place: its file, event, group and index.
    pub is_switched_off: fn(user_settings: &[Value], &Path, &str, (usize, usize)) -> bool,
    pub lockdown: Lockdown,
    pub plugins: Plugins,
    pub skills: Option<skills::Skills>,
}

/// The administrator's settings that leave the agent no hook but hookcell.
pub struct Lockdown {
    pub folder: &'static str,
    /// In `folder`: the file that `install --lockdown` writes.
    pub file: &'static str,
    /// In `folder`: the managed file, and a folder of JSON files that override it in the order of their names.
    pub managed: (&'static str, Option<&'static str>),
    /// The key that stops all other hooks.
    pub switch: &'static str,
    /// More settings that keep hooks on, each as a JSON pointer with its value.
    pub pins: &'static [(&'static str, bool)],
    /// The variables that it empties for every user, as a value could skip the entry.
    pub pinned_variables: &'static [&'static str],
    /// What lock-down does not close.
    pub stays_open: &'static str,
}

pub struct Plugins {
    /// Those that are installed.
    pub find: fn(&mut PluginSearch<'_>) -> Vec<Plugin>,
    /// A variable that moves them all.
    pub moved_by: Option<&'static str>,
    pub root_variables: &'static [&'static str],
    pub data_variables: &'static [&'static str],
    /// What the name of an option's variable starts with.
    pub option_prefix: &'static str,
    /// Set for the one agent whose plugins are packages too.
    pub as_packages: Option<&'static PackageFormat>,
}

impl Hosting {
    pub fn of(agent: &str) -> Option<&'static Self> {
        Agent::named(agent)?.hosting
    }

    pub fn all() -> impl Iterator<Item = &'static Self> {
        super::ALL.iter().filter_map(|agent| agent.hosting)
    }

    /// Why a lock-down in the managed files does not hold, and the cure.
    pub fn why_void(&self, places: &Places) -> Option<String> {
        if let Some(key) = self.switch_for_all_hooks() {
            return Some(format!(
                "the lock-down is void, as managed settings switch all hooks off; remove {key} there"
            ));
        }
        let (title, why) = (self.agent.title, self.agent.why_managed_files_are_void(places)?);
        Some(format!("the lock-down is void, so {title} runs its hooks itself, unconfined: {why}"))
    }

    /// The key with which the managed files stop every hook, and so hookcell too.
    fn switch_for_all_hooks(&self) -> Option<&'static str> {
        let managed = self.lockdown.managed_settings();
        let last_word = |pointer| managed.iter().rev().find_map(|settings| settings.pointer(pointer)?.as_bool());
        let is_thrown = |switch: &&Switch| matches!(switch.off, Off::Is(off) if last_word(switch.pointer) == Some(off));
        let mut for_all = self.agent.controls.switches.iter().filter(|switch| switch.reach.includes(Tier::Managed));
        for_all.find(is_thrown).map(|switch| switch.pointer.trim_start_matches('/'))
    }

    pub fn user_paths(&self, places: &Places) -> Vec<PathBuf> {
        let folder = self.agent.user_folder(places);
        self.user_files.iter().map(|name| folder.join(name)).collect()
    }

    pub fn project_paths(&self, root: &Path) -> [(Source, PathBuf); 2] {
        self.project_files.map(|(source, name)| (source, root.join(self.agent.folders.project).join(name)))
    }
}

impl fmt::Debug for Hosting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.agent.name)
    }
}

impl Lockdown {
    pub fn path(&self) -> PathBuf {
        Path::new(self.folder).join(self.file)
    }

    /// In rising order of precedence.
    pub fn managed_paths(&self) -> Vec<PathBuf> {
        let (file, more) = self.managed;
        let folder = Path::new(self.folder);
        let mut paths = more.map_or(Vec::new(), |more| files_in(&folder.join(more), &["json"]));
        paths.retain(|path| !name_of(path).starts_with('.'));
        paths.insert(0, folder.join(file));
        paths
    }

    /// What the managed files hold, as far as they can be read.
    pub fn managed_settings(&self) -> Vec<Value> {
        self.managed_paths().iter().filter_map(|path| read_value(path).ok()?).collect()
    }

    /// Those of one managed file, as far as it can be read.
    pub fn handlers_in(&self, path: &Path) -> Vec<Registered> {
        let document = file::open(path).ok().flatten();
        document.and_then(|document| registered::handlers(&document, &Form::Groups).ok()).unwrap_or_default()
    }

    /// Whether the managed settings leave the agent no hook but hookcell, and have it host the others.
    pub fn is_in_force(&self) -> bool {
        let hosts =
            |hook: Registered| DispatchCommand::parse(&hook.line()).is_some_and(|call| call.has_flag("--lockdown"));
        self.switch_in(&self.managed_settings()) == Some(true)
            && self.managed_paths().iter().flat_map(|path| self.handlers_in(path)).any(hosts)
    }

    /// What the file with the last word says of the switch.
    pub fn switch_in(&self, managed: &[Value]) -> Option<bool> {
        managed.iter().rev().find_map(|settings| settings[self.switch].as_bool())
    }
}

pub(super) const fn managed_folder(agent: &Agent) -> &'static str {
    agent.folders.managed.as_ref().expect("only an agent with managed settings can be locked down").folder
}

//! Under lock-down, the hooks that hookcell runs in an agent's stead. It reads them where they are.
//!
//! The user's own run as they did. A project's or a plugin's run only as they were approved, and confined unless a person
//! or a policy chose otherwise. None runs twice.

mod central;
mod own_folders;
mod plugin_proposal;
mod plugins;
mod repeats;
pub mod session_skills;
pub mod tree;
pub mod unconfined;
mod versions;

use std::path::{Path, PathBuf};

use serde_json::Value;

pub use self::own_folders::{FolderProposal, OwnFolders};
pub use self::plugin_proposal::PluginProposal;
pub use self::plugins::HostedPlugin;
use self::session_skills::UsedSkills;
pub use self::versions::{COPIES, copies_of, revoke_plugins};
use super::{Projects, Reading, add_project};
use crate::agents::file;
use crate::agents::hosting::{Hosting, Plugin, PluginSearch, PluginState};
use crate::model::Diagnostic;
use crate::os::{Places, git};
use crate::settings::Settings;
use crate::settings::hosted::{self, grants};
use crate::store::Stores;

/// The agents whose managed settings leave them no hook but hookcell.
pub fn locked_down() -> Vec<&'static Hosting> {
    Hosting::all().filter(|hosting| hosting.lockdown.is_in_force()).collect()
}

/// One agent's settings, as seen from one place.
pub struct AgentSettings<'a> {
    hosting: &'static Hosting,
    stores: &'a Stores,
    /// The folders whose project settings count, the outermost first.
    roots: Vec<&'a Path>,
    user: Vec<Value>,
    managed: Vec<Value>,
    /// The skills that count. `None` stands for all, as a review needs them.
    used_skills: Option<UsedSkills>,
}

impl<'a> AgentSettings<'a> {
    /// What the agent reads when it has started where `stores` does.
    pub fn of_session(hosting: &'static Hosting, session: Option<&str>, stores: &'a Stores) -> Self {
        let places = &stores.places;
        let at_start = || places.around_start().take(1).collect();
        let roots = if hosting.reads_folders_above { folders_up_to_top(places) } else { at_start() };
        let used = session.filter(|_| hosting.skills.is_some()).map(|session| UsedSkills::read(session, stores));
        Self { used_skills: Some(used.unwrap_or_default()), ..Self::read(hosting, stores, roots) }
    }

    /// What it would read in any folder from there up to the top of the repository.
    pub fn in_repository(hosting: &'static Hosting, stores: &'a Stores) -> Self {
        Self::read(hosting, stores, folders_up_to_top(&stores.places))
    }

    pub fn reads(&self, root: &Path) -> bool {
        self.roots.contains(&root)
    }

    fn read(hosting: &'static Hosting, stores: &'a Stores, roots: Vec<&'a Path>) -> Self {
        let user = values(hosting.user_paths(&stores.places));
        let managed = hosting.lockdown.managed_settings();
        Self { hosting, stores, roots, user, managed, used_skills: None }
    }

    /// All that are installed, and the files that could not be read in the search.
    pub fn plugins(&self) -> (Vec<Plugin>, Vec<Diagnostic>) {
        let project = values(self.roots.iter().flat_map(|root| self.hosting.project_paths(root)).map(|(_, path)| path));
        let mut search = PluginSearch {
            places: &self.stores.places,
            roots: &self.roots,
            user: &self.user,
            project: &project,
            managed: &self.managed,
            problems: Vec::new(),
        };
        ((self.hosting.plugins.find)(&mut search), search.problems)
    }

    /// Those whose hooks are hookcell's to run, and then the skills that stand as plugins.
    pub fn hosted_plugins(&self) -> (Vec<HostedPlugin>, Vec<Diagnostic>) {
        let (mut plugins, mut problems) = self.plugins_switched_on();
        let skills = self.used_skills.as_ref().map_or_else(|| self.all_skills(&plugins), UsedSkills::skills);
        let skills: Vec<Plugin> = skills.iter().filter_map(|skill| self.as_plugin(skill, &plugins)).collect();
        plugins.extend(skills);
        let read = |plugin| HostedPlugin::read(self.hosting, plugin, self.stores, &mut problems);
        (plugins.into_iter().filter_map(read).collect(), problems)
    }

    fn plugins_switched_on(&self) -> (Vec<Plugin>, Vec<Diagnostic>) {
        let (mut plugins, problems) = self.plugins();
        plugins.retain(|plugin| plugin.state == PluginState::On);
        (plugins, problems)
    }

    /// Adds the agent's hooks, and returns the folders whose project settings were read.
    pub fn host(&self, settings: &mut Settings, reading: Reading) -> Vec<PathBuf> {
        if self.agent_runs_them() {
            let title = self.hosting.agent.title;
            let switch = self.hosting.lockdown.switch;
            settings.notices.push(format!(
                "{title} runs its own hooks, unconfined, as {switch} is off in its managed settings; tell your administrator"
            ));
            return Vec::new();
        }
        self.add_hooks(settings, reading)
    }

    /// The same, whether or not the agent is locked down yet.
    pub fn add_hooks(&self, settings: &mut Settings, reading: Reading) -> Vec<PathBuf> {
        let first = settings.hooks.len();
        self.add_user_hooks(settings);
        let roots = self.add_projects(settings, reading);
        let (plugins, problems) = self.hosted_plugins();
        for problem in problems {
            settings.notices.push(format!("A plugin's hooks may not run: {problem}"));
            settings.diagnostics.push(problem);
        }
        for plugin in plugins {
            plugin.add_to(settings, self.stores);
        }
        if let Some(used) = &self.used_skills {
            used.drop_spent(&mut settings.hooks);
        }
        repeats::drop_repeats(&mut settings.hooks, first);
        grants::apply(settings.hooks.iter_mut().chain(settings.withheld.iter_mut().map(|(hook, _)| hook)), self.stores);
        roots
    }

    /// Managed settings that come by another way than files may hold the switch, so its absence alone says nothing.
    fn agent_runs_them(&self) -> bool {
        let lockdown = &self.hosting.lockdown;
        lockdown.switch_in(&self.managed).map_or_else(|| lockdown.path().exists(), |is_on| !is_on)
    }

    fn add_user_hooks(&self, settings: &mut Settings) {
        for path in self.hosting.user_paths(&self.stores.places) {
            let read = |document| hosted::read_own(&document, &self.user, self.hosting, self.stores);
            settings.add(file::open(&path).and_then(|document| document.map(read).transpose()));
        }
    }

    fn add_projects(&self, settings: &mut Settings, reading: Reading) -> Vec<PathBuf> {
        let mut projects = Projects::of_agent(self.hosting, self.stores);
        if let Some(error) = projects.unreadable {
            let message = format!("cannot read the approvals of the project's hosted hooks: {error}");
            settings.fault(Diagnostic::about_file(&self.stores.places.state, message, "run `hookcell trust`"));
        }
        projects.found.retain(|project| self.reads(project.root()));
        for project in projects.found.iter_mut().rev() {
            add_project(settings, project, reading);
        }
        projects.found.iter().map(|project| project.root().to_owned()).collect()
    }
}

/// The outermost first. Outside a repository, it is the starting folder alone.
pub fn folders_up_to_top(places: &Places) -> Vec<&Path> {
    let mut folders: Vec<&Path> = places.around_start().collect();
    folders.truncate(folders.iter().position(|folder| git::is_checkout(folder)).unwrap_or(0) + 1);
    folders.reverse();
    folders
}

/// A file that is broken is reported when its hooks are read.
fn values(paths: impl IntoIterator<Item = PathBuf>) -> Vec<Value> {
    paths.into_iter().filter_map(|path| file::read_value(&path).ok()?).collect()
}

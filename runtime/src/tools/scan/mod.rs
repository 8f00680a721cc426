//! Lists every hook of every agent, and who runs it. It runs nothing and writes nothing, and no file stops it.
//!
//! It errs on one side only: a hook is sandboxed only if hookcell itself runs it so, and is run by nobody only if that
//! is certain.

mod front_matter;
mod plugins;
mod skills;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::install::agent_file::Tier;
use super::install::forms::Form;
use super::install::layouts::extras::Extras;
use super::install::layouts::{self, Layout};
use super::install::listing::OwnHook;
use crate::agents::hosting::{Hosting, PluginHooks, PluginState};
use crate::model::{Diagnostic, Handler, Hook, Source};
use crate::settings::Settings;
use crate::settings::hosted::spelled;
use crate::store::Stores;
use crate::trust::hosting::{AgentSettings, folders_up_to_top};

/// The agent of a hook in hookcell's own settings.
const ALL_AGENTS: &str = "all";

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ScannedHook {
    pub agent: &'static str,
    pub source: Origin,
    pub file: String,
    pub event: String,
    pub command: String,
    pub run_by: RunBy,
    /// Also true for a built-in guard, which runs no code but hookcell's.
    pub sandboxed: bool,
    #[serde(skip)]
    pub is_built_in: bool,
    /// Why nobody runs it.
    pub note: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    User,
    Project,
    Local,
    Managed,
    Plugin,
    Skill,
    Policy,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RunBy {
    Agent,
    Hookcell,
    Nobody,
}

#[derive(Default, Serialize)]
pub struct Scan {
    pub hooks: Vec<ScannedHook>,
    /// Files that cannot be read, and so may hold more.
    pub problems: Vec<Diagnostic>,
}

impl ScannedHook {
    pub fn runs_unsandboxed(&self) -> bool {
        self.run_by != RunBy::Nobody && !self.sandboxed
    }

    fn of_hookcell(hook: &Hook, withheld: Option<String>) -> Self {
        let (command, mistake) = match &hook.handler {
            Handler::Command(handler) => (handler.line(), None),
            Handler::Wasm(handler) => (handler.module.spelled.clone(), None),
            Handler::Builtin(handler) => (handler.guard.name().to_owned(), None),
            Handler::Invalid(invalid) => (hook.name.clone(), Some(invalid.problem.message.clone())),
        };
        let sandboxed = mistake.is_none() && hook.rules.sandbox.is_some();
        let note = mistake.or(withheld);
        Self {
            agent: hook.origin.hosted.as_ref().map_or(ALL_AGENTS, |hosted| hosted.agent),
            source: match hook.origin.source {
                Source::Policy => Origin::Policy,
                Source::User | Source::Settings => Origin::User,
                Source::Project => Origin::Project,
                Source::Local => Origin::Local,
                Source::Plugin => Origin::Plugin,
            },
            file: hook.origin.location.file().to_string_lossy().into(),
            event: hook.event.clone(),
            command: hook.origin.hosted.as_ref().map_or(command, |hosted| hosted.command.clone()),
            run_by: if note.is_some() { RunBy::Nobody } else { RunBy::Hookcell },
            sandboxed,
            is_built_in: matches!(hook.handler, Handler::Builtin(_)),
            note,
        }
    }

    /// The two may quote their arguments differently.
    fn is_same_as(&self, other: &Self) -> bool {
        let unquoted = || shlex::split(&self.command).map(|words| words.join(" "));
        (self.agent, &self.file, &self.event) == (other.agent, &other.file, &other.event)
            && (self.command == other.command || unquoted().as_ref() == Some(&other.command))
    }
}

impl Scan {
    /// `settings` is what hookcell has loaded, with the hooks of the agents that are `hosted`.
    pub fn of(settings: &Settings, hosted: &[&Hosting], stores: &Stores) -> Self {
        let mut scan = Self::default();
        scan.hooks.extend(settings.hooks.iter().map(|hook| ScannedHook::of_hookcell(hook, None)));
        scan.hooks
            .extend(settings.withheld.iter().map(|(hook, why)| ScannedHook::of_hookcell(hook, Some(why.to_string()))));
        let is_about_whole_file = |problem: &&Diagnostic| problem.is_error && !scan.lists(problem.location.file());
        let unreadable = settings.faults.iter().chain(settings.diagnostics.iter().filter(is_about_whole_file));
        scan.problems = unreadable.cloned().collect();

        let mut files_of_others = HashSet::new();
        for layout in layouts::ALL {
            let is_hosted = hosted.iter().any(|agent| agent.agent.name == layout.agent.name);
            let mut agent = AgentScan::new(layout, is_hosted, stores);
            agent.add_settings(&mut files_of_others);
            agent.add_plugins_and_skills();
            if is_hosted {
                agent.found.hooks.retain(|own| !scan.hooks.iter().any(|loaded| loaded.is_same_as(own)));
            }
            scan.hooks.append(&mut agent.found.hooks);
            scan.problems.append(&mut agent.found.problems);
        }
        let mut named = HashSet::new();
        scan.problems.retain(|problem| named.insert(problem.location.file().to_owned()));
        scan
    }

    fn lists(&self, file: &Path) -> bool {
        self.hooks.iter().any(|hook| Path::new(&hook.file) == file)
    }
}

pub fn can_import_from(agent: &str) -> bool {
    Layout::named(agent).is_some_and(|layout| matches!(layout.form, Form::Groups))
}

/// The hooks that one agent runs by itself.
pub fn run_by_agent(layout: &Layout, stores: &Stores) -> Vec<ScannedHook> {
    let mut agent = AgentScan::new(layout, false, stores);
    agent.add_settings(&mut HashSet::new());
    agent.add_plugins_and_skills();
    agent.found.hooks.into_iter().filter(|hook| hook.run_by == RunBy::Agent).collect()
}

/// The hooks in one agent's own files.
struct AgentScan<'a> {
    layout: &'a Layout,
    stores: &'a Stores,
    /// Why the agent runs no hook but an administrator's, if that is so.
    locked_out: Option<&'static str>,
    files_read: HashSet<PathBuf>,
    found: Scan,
}

impl<'a> AgentScan<'a> {
    fn new(layout: &'a Layout, is_hosted: bool, stores: &'a Stores) -> Self {
        let lockdown = Hosting::of(layout.agent.name).map(|agent| &agent.lockdown);
        let is_locked = lockdown.is_some_and(|lockdown| lockdown.switch_in(&lockdown.managed_settings()) == Some(true));
        let why = if is_hosted {
            "it is switched off, or runs from another file"
        } else {
            "the agent runs only managed hooks"
        };
        Self {
            layout,
            stores,
            locked_out: is_locked.then_some(why),
            files_read: HashSet::new(),
            found: Scan::default(),
        }
    }

    fn add(&mut self, source: Origin, file: &Path, event: String, command: String, off: Option<&str>) {
        self.found.hooks.push(ScannedHook {
            agent: self.layout.agent.name,
            source,
            file: file.to_string_lossy().into(),
            event,
            command,
            run_by: if off.is_some() { RunBy::Nobody } else { RunBy::Agent },
            sandboxed: false,
            is_built_in: false,
            note: off.map(String::from),
        });
    }

    /// A file that an earlier agent reads too is listed again only if this one is in use.
    fn add_settings(&mut self, files_of_others: &mut HashSet<PathBuf>) {
        let stores = self.stores;
        let is_in_use = self.layout.agent.user_folder(&stores.places).is_dir();
        let in_folders = folders_up_to_top(&stores.places).into_iter().map(|folder| stores.at(folder).places);
        for places in [stores.places.clone()].into_iter().chain(in_folders) {
            let mut listing = self.layout.own_hooks(&places);
            self.found.problems.append(&mut listing.unreadable);
            listing.hooks.retain(|hook| !self.files_read.contains(&hook.file));
            listing.hooks.retain(|hook| is_in_use || !files_of_others.contains(&hook.file));
            for OwnHook { file, tier, event, command } in listing.hooks {
                let source = match tier {
                    Tier::Defaults | Tier::Managed => Origin::Managed,
                    Tier::User => Origin::User,
                    Tier::Plugin => Origin::Plugin,
                    Tier::Project => Origin::Project,
                    Tier::Local => Origin::Local,
                };
                self.add(source, &file, event, command, self.locked_out.filter(|_| source != Origin::Managed));
                self.files_read.insert(file);
            }
        }
        files_of_others.extend(self.files_read.iter().cloned());
    }

    fn add_plugins_and_skills(&mut self) {
        let (dialect, places) = (self.layout.agent, &self.stores.places);
        let mut folders = vec![dialect.user_folder(places)];
        folders.extend(folders_up_to_top(places).iter().map(|folder| folder.join(dialect.folders.project)));
        for folder in &folders {
            self.add_skills(folder, self.locked_out.map(|_| skills::NOT_HOSTED));
        }
        if let Some(managed) = &dialect.folders.managed {
            self.add_skills(&Path::new(managed.folder).join(dialect.folders.project), None);
        }
        let Some(agent) = Hosting::of(dialect.name) else {
            let names = Extras::of(dialect.name).plugin_folders;
            for root in
                folders.iter().flat_map(|folder| names.iter().flat_map(|name| plugins::under(&folder.join(name))))
            {
                let declared = plugins::hooks_of(&root, &mut self.found.problems);
                self.add_plugin(&declared, None);
                self.add_skills(&root, None);
            }
            return;
        };
        let (installed, mut problems) = AgentSettings::in_repository(agent, self.stores).plugins();
        self.found.problems.append(&mut problems);
        for plugin in installed {
            let (off, skills_off) = match plugin.state {
                PluginState::Off => (Some(plugins::SWITCHED_OFF), Some(plugins::SWITCHED_OFF)),
                PluginState::On => (self.locked_out, self.locked_out.map(|_| skills::NOT_HOSTED)),
                PluginState::Managed => (None, None),
            };
            self.add_plugin(&plugin.hooks, off);
            self.add_skills(&plugin.root, skills_off);
        }
    }

    fn add_plugin(&mut self, declared: &[PluginHooks], off: Option<&str>) {
        for hooks in declared {
            if !matches!(hooks, PluginHooks::File(file) if self.files_read.contains(file)) {
                self.add_table(Origin::Plugin, hooks, off);
            }
        }
    }

    fn add_skills(&mut self, holder: &Path, off: Option<&str>) {
        let folders = Extras::of(self.layout.agent.name).skill_folders;
        for file in folders.iter().flat_map(|name| skills::files_under(&holder.join(name))) {
            if !self.files_read.insert(file.clone()) {
                continue;
            }
            match skills::hooks_of(&file) {
                Ok(None) => {}
                Ok(Some(table)) => self.add_table(Origin::Skill, &PluginHooks::Inline(file, table), off),
                Err(problem) => self.found.problems.push(problem),
            }
        }
    }

    fn add_table(&mut self, source: Origin, hooks: &PluginHooks, off: Option<&str>) {
        match spelled::open_plugin(hooks).and_then(|document| document.as_ref().map(spelled::handlers).transpose()) {
            Ok(handlers) => {
                for found in handlers.into_iter().flatten() {
                    self.add(source, found.location.file(), found.event.clone(), found.line(), off);
                }
            }
            Err(problem) => self.found.problems.push(problem),
        }
    }
}

//! The hooks in one agent's own files: its settings, plugins, skills and subagents.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{RunBy, Scan, ScannedHook, plugins, skills};
use crate::agents::Agent;
use crate::agents::file::Tier;
use crate::agents::hosting::{PluginHooks, PluginState};
use crate::agents::registered::Registered;
use crate::store::Stores;
use crate::tools::install::entry;
use crate::trust::hosting::{AgentSettings, folders_up_to_top};

/// The hooks that one agent runs by itself.
pub fn run_by_agent(agent: &Agent, stores: &Stores) -> Vec<ScannedHook> {
    let found = AgentHooks::find(agent, false, stores, &mut HashSet::new());
    found.hooks.into_iter().filter(|hook| hook.run_by == RunBy::Agent).collect()
}

pub struct AgentHooks<'a> {
    agent: &'a Agent,
    stores: &'a Stores,
    /// Why the agent runs no hook but an administrator's, if that is so.
    locked_out: Option<&'static str>,
    files_read: HashSet<PathBuf>,
    found: Scan,
}

impl<'a> AgentHooks<'a> {
    /// A file that an earlier agent reads too is listed again only if this one is in use.
    pub fn find(agent: &'a Agent, is_hosted: bool, stores: &'a Stores, files_of_others: &mut HashSet<PathBuf>) -> Scan {
        let lockdown = agent.hosting.map(|hosting| &hosting.lockdown);
        let is_locked = lockdown.is_some_and(|lockdown| lockdown.switch_in(&lockdown.managed_settings()) == Some(true));
        let why = if is_hosted {
            "it is switched off, or runs from another file"
        } else {
            "the agent runs only managed hooks"
        };
        let locked_out = is_locked.then_some(why);
        let mut search = Self { agent, stores, locked_out, files_read: HashSet::new(), found: Scan::default() };
        if !agent.user_folder(&stores.places).is_dir() {
            search.files_read.clone_from(files_of_others);
        }
        search.add_settings();
        files_of_others.extend(search.files_read.iter().cloned());
        search.add_plugins_and_skills();
        search.found
    }

    /// `off` is why it does not run.
    fn add(&mut self, source: Tier, hook: &Registered, off: Option<&str>) {
        self.found.hooks.push(ScannedHook {
            agent: self.agent.name,
            source,
            file: hook.location.file().to_string_lossy().into(),
            event: hook.event.clone(),
            command: hook.line(),
            run_by: if off.is_some() { RunBy::Nobody } else { RunBy::Agent },
            sandboxed: false,
            is_built_in: false,
            note: off.map(String::from),
        });
    }

    fn add_settings(&mut self) {
        let stores = self.stores;
        let in_folders = folders_up_to_top(&stores.places).into_iter().map(|folder| stores.at(folder).places);
        for places in [stores.places.clone()].into_iter().chain(in_folders) {
            let (files, mut unreadable) = self.agent.read_files(&places);
            self.found.problems.append(&mut unreadable);
            for file in files {
                if !self.files_read.insert(file.path.clone()) {
                    continue;
                }
                let (source, off) =
                    if file.tier.is_administrators() { (Tier::Managed, None) } else { (file.tier, self.locked_out) };
                for hook in file.hooks.iter().filter(|hook| !entry::only_calls_hookcell(hook.command(), file.tier)) {
                    self.add(source, hook, off);
                }
            }
        }
    }

    fn add_plugins_and_skills(&mut self) {
        let (agent, places) = (self.agent, &self.stores.places);
        let skills_off = self.locked_out.map(|_| skills::NOT_HOSTED);
        let mut folders = vec![agent.user_folder(places)];
        folders.extend(folders_up_to_top(places).iter().map(|folder| folder.join(agent.folders.project)));
        for folder in &folders {
            self.add_skills(folder, skills_off);
            for root in agent.layout.plugin_folders.iter().flat_map(|name| plugins::under(&folder.join(name))) {
                let declared = plugins::hooks_of(&root, &mut self.found.problems);
                self.add_plugin(&declared, None);
                self.add_skills(&root, None);
            }
        }
        if let Some(managed) = &agent.folders.managed {
            self.add_skills(&Path::new(managed.folder).join(agent.folders.project), None);
        }
        let Some(hosting) = agent.hosting else { return };
        let (installed, mut problems) = AgentSettings::in_repository(hosting, self.stores).plugins();
        self.found.problems.append(&mut problems);
        for plugin in installed {
            let (off, skills_off) = match plugin.state {
                PluginState::Off => (Some(plugins::SWITCHED_OFF), Some(plugins::SWITCHED_OFF)),
                PluginState::On => (self.locked_out, skills_off),
                PluginState::Managed => (None, None),
            };
            self.add_plugin(&plugin.hooks, off);
            self.add_skills(&plugin.root, skills_off);
        }
    }

    fn add_plugin(&mut self, declared: &[PluginHooks], off: Option<&str>) {
        for hooks in declared {
            if !matches!(hooks, PluginHooks::File(file) if self.files_read.contains(file)) {
                self.add_table(Tier::Plugin, hooks, off);
            }
        }
    }

    fn add_skills(&mut self, holder: &Path, off: Option<&str>) {
        for file in self.agent.layout.skill_folders.iter().flat_map(|name| skills::files_under(&holder.join(name))) {
            if !self.files_read.insert(file.clone()) {
                continue;
            }
            match skills::hooks_of(&file) {
                Ok(None) => {}
                Ok(Some(table)) => self.add_table(Tier::Skill, &PluginHooks::Inline(file, table), off),
                Err(problem) => self.found.problems.push(problem),
            }
        }
    }

    fn add_table(&mut self, source: Tier, hooks: &PluginHooks, off: Option<&str>) {
        match hooks.handlers() {
            Ok(handlers) => handlers.iter().for_each(|hook| self.add(source, hook, off)),
            Err(problem) => self.found.problems.push(problem),
        }
    }
}

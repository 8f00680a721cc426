//! The hooks in one agent's own files: its settings, plugins, skills and subagents.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::others::Others;
use super::running::{self, View};
use super::{RunBy, Scan, ScannedHook, plugins};
use crate::agents::Agent;
use crate::agents::file::{AgentFile, Tier};
use crate::agents::hosting::{PluginHooks, PluginState, skills};
use crate::agents::registered::Registered;
use crate::store::Stores;
use crate::tools::install::entry;
use crate::trust::hosting::{AgentSettings, folders_up_to_top};

pub const MODULES_NOT_HOSTED: &str = "under lock-down, a plugin's modules do not run";
const SUBAGENTS_NOT_HOSTED: &str = "under lock-down, the hooks of subagents do not run";

/// The hooks that one agent runs by itself.
pub fn run_by_agent(agent: &Agent, stores: &Stores) -> Vec<ScannedHook> {
    let found = AgentHooks::find(agent, false, stores, &mut HashSet::new());
    found.hooks.into_iter().filter(|hook| hook.run_by == RunBy::Agent).collect()
}

/// What is known of a hook before the agent's switches are read.
#[derive(Clone, Copy)]
enum Standing {
    Usual,
    /// An administrator stands behind it.
    Managed,
    Off(&'static str),
}

pub struct AgentHooks<'a> {
    agent: &'a Agent,
    stores: &'a Stores,
    /// Why the agent runs no hook but an administrator's, if that is so.
    locked_out: Option<&'static str>,
    views: &'a [View],
    plugins_off: Vec<PathBuf>,
    /// The folders of the plugins that are switched on.
    plugin_roots: Vec<PathBuf>,
    /// The files of skills, subagents and commands.
    skills: Vec<PathBuf>,
    files_read: HashSet<PathBuf>,
    found: Scan,
}

impl AgentHooks<'_> {
    /// A file that an earlier agent reads too is listed again only if this one is in use.
    pub fn find(agent: &Agent, is_hosted: bool, stores: &Stores, files_of_others: &mut HashSet<PathBuf>) -> Scan {
        let (places, mut found) = (&stores.places, Scan::default());
        let is_void = agent.why_managed_files_are_void(places).is_some();
        let in_folders = folders_up_to_top(places).into_iter().map(|folder| stores.at(folder).places);
        let mut views = Vec::new();
        for places in [places.clone()].into_iter().chain(in_folders) {
            let (mut files, mut unreadable) = agent.read_files(&places);
            files.retain(|file| !(is_void && agent.is_managed_file(file)));
            found.problems.append(&mut unreadable);
            views.push(files);
        }
        let lockdown = agent.hosting.map(|hosting| &hosting.lockdown).filter(|_| !is_void);
        let is_locked = lockdown.is_some_and(|lockdown| lockdown.switch_in(&lockdown.managed_settings()) == Some(true));
        let why = if is_hosted {
            "it is switched off, or runs from another file"
        } else {
            "the agent runs only managed hooks"
        };
        let mut search = AgentHooks {
            agent,
            stores,
            locked_out: is_locked.then_some(why),
            views: &views,
            plugins_off: (agent.controls.plugins_off)(places),
            plugin_roots: Vec::new(),
            skills: Vec::new(),
            files_read: HashSet::new(),
            found,
        };
        if !agent.user_folder(&stores.places).is_dir() {
            search.files_read.clone_from(files_of_others);
        }
        search.add_settings();
        files_of_others.extend(search.files_read.iter().cloned());
        search.add_plugins_and_skills();
        let settings: Vec<&AgentFile> = views.iter().flatten().collect();
        Scan { others: Others::find(agent, places, &settings, &search.plugin_roots, &search.skills), ..search.found }
    }

    fn add(&mut self, source: Tier, hook: &Registered, standing: Standing) {
        let is_in_plugin_off = self.plugins_off.iter().any(|root| hook.location.file().starts_with(root));
        let off = match standing {
            Standing::Off(why) => Some(why.to_owned()),
            _ if is_in_plugin_off => Some(plugins::SWITCHED_OFF.to_owned()),
            Standing::Usual => running::why_off(self.agent, self.views, source, hook),
            Standing::Managed => running::why_off(self.agent, self.views, Tier::Managed, hook),
        };
        self.found.hooks.push(ScannedHook {
            package: None,
            agent: self.agent.name,
            source,
            file: hook.location.file().to_string_lossy().into(),
            event: hook.event.clone(),
            command: hook.line(),
            run_by: if off.is_some() { RunBy::Nobody } else { RunBy::Agent },
            sandboxed: false,
            is_built_in: false,
            note: off,
        });
    }

    /// The standing of a hook that lock-down stops, for this reason.
    fn unless_locked_out(&self, why: Option<&'static str>) -> Standing {
        self.locked_out.map_or(Standing::Usual, |usual| Standing::Off(why.unwrap_or(usual)))
    }

    fn add_settings(&mut self) {
        for file in self.views.iter().flatten() {
            if !self.files_read.insert(file.path.clone()) {
                continue;
            }
            let (source, standing) = if file.tier.is_administrators() {
                (Tier::Managed, Standing::Managed)
            } else {
                (file.tier, self.unless_locked_out(None))
            };
            for hook in file.hooks.iter().filter(|hook| !entry::only_calls_hookcell(hook.command(), file.tier)) {
                self.add(source, hook, standing);
            }
        }
    }

    fn add_plugins_and_skills(&mut self) {
        let (agent, places) = (self.agent, &self.stores.places);
        let of_skills = self.unless_locked_out(Some(SUBAGENTS_NOT_HOSTED));
        let mut folders = vec![agent.user_folder(places)];
        folders.extend(folders_up_to_top(places).iter().map(|folder| folder.join(agent.project_folder_name(places))));
        for folder in &folders {
            self.add_skills(folder, of_skills);
            for root in agent.layout.plugin_folders.iter().flat_map(|name| plugins::under(&folder.join(name))) {
                let declared = plugins::hooks_of(&root, &mut self.found.problems);
                self.add_plugin(&declared, Standing::Usual, Standing::Usual);
                self.add_skills(&root, Standing::Usual);
                if !self.plugins_off.contains(&root) {
                    self.plugin_roots.push(root);
                }
            }
        }
        if let Some(managed) = &agent.folders.managed {
            self.add_skills(&Path::new(managed.folder).join(agent.folders.project), Standing::Managed);
        }
        let Some(hosting) = agent.hosting else { return };
        let (installed, mut problems) = AgentSettings::in_repository(hosting, self.stores).plugins();
        self.found.problems.append(&mut problems);
        for plugin in installed {
            let [of_hooks, of_modules, of_skills] = match plugin.state {
                PluginState::Off => [Standing::Off(plugins::SWITCHED_OFF); 3],
                PluginState::On => {
                    [None, Some(MODULES_NOT_HOSTED), Some(SUBAGENTS_NOT_HOSTED)].map(|why| self.unless_locked_out(why))
                }
                PluginState::Managed => [Standing::Managed; 3],
            };
            self.add_plugin(&plugin.hooks, of_hooks, of_modules);
            self.add_skills(&plugin.root, of_skills);
            if plugin.state != PluginState::Off {
                self.plugin_roots.push(plugin.root);
            }
        }
    }

    fn add_plugin(&mut self, declared: &[PluginHooks], of_hooks: Standing, of_modules: Standing) {
        for hooks in declared {
            if matches!(hooks, PluginHooks::File(file) if self.files_read.contains(file)) {
                continue;
            }
            self.add_table(Tier::Plugin, hooks, of_hooks);
            // A file that cannot be read has just been noted.
            let modules = self.agent.layout.modules_key.and_then(|key| hooks.modules(key).ok());
            modules.iter().flatten().for_each(|module| self.add(Tier::Plugin, module, of_modules));
        }
    }

    fn add_skills(&mut self, holder: &Path, standing: Standing) {
        for file in skills::files_in(holder, self.agent.layout.skill_folders) {
            if self.files_read.insert(file.clone()) {
                self.skills.push(file.clone());
                self.add_table(Tier::Skill, &PluginHooks::FrontMatter(file), standing);
            }
        }
    }

    fn add_table(&mut self, source: Tier, hooks: &PluginHooks, standing: Standing) {
        match hooks.handlers() {
            Ok(handlers) => handlers.iter().for_each(|hook| self.add(source, hook, standing)),
            Err(problem) => self.found.problems.push(problem),
        }
    }
}

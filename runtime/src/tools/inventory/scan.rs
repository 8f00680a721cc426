//! The inventory with the hooks that agents run by themselves, as `hookcell scan` prints it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::agent_hooks::AgentHooks;
use super::{Inventory, Loaded, Other};
use crate::agents::hosting::PackageFormat;
use crate::agents::{self, file::Tier};
use crate::model::{Diagnostic, Handler, Hook};

/// The agent of a hook in hookcell's own settings.
const ALL_AGENTS: &str = "all";

#[derive(Default, Serialize)]
pub struct Scan {
    pub hooks: Vec<ScannedHook>,
    /// What else the agents run or connect to.
    pub others: Vec<Other>,
    /// One for each lock-down that does not hold.
    pub warnings: Vec<String>,
    /// Files that cannot be read, and so may hold more.
    pub problems: Vec<Diagnostic>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ScannedHook {
    pub agent: &'static str,
    pub source: Tier,
    pub file: String,
    /// The name of its package, which `file` pins.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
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
pub enum RunBy {
    Agent,
    Hookcell,
    Nobody,
}

impl Inventory<'_> {
    pub fn scan(&self) -> Scan {
        let settings = self.runtime.settings();
        let mut hooks: Vec<ScannedHook> = self.hooks.iter().map(ScannedHook::of).collect();
        let listed_files: HashSet<&Path> = hooks.iter().map(|hook| Path::new(&hook.file)).collect();
        let is_about_whole_file =
            |problem: &&Diagnostic| problem.is_error && !listed_files.contains(problem.location.file());
        let unreadable = settings.faults.iter().chain(settings.diagnostics.iter().filter(is_about_whole_file));
        let mut problems: Vec<Diagnostic> = unreadable.cloned().collect();

        let loaded: HashSet<_> = hooks.iter().map(ScannedHook::entry).collect();
        let (mut of_agents, mut files_of_others) = (Vec::new(), HashSet::<PathBuf>::new());
        let mut others = Vec::new();
        for agent in agents::ALL {
            let is_hosted = self.hosted.iter().any(|hosting| hosting.agent.name == agent.name);
            let mut found = AgentHooks::find(agent, is_hosted, self.runtime.stores(), &mut files_of_others);
            of_agents.extend(found.hooks.into_iter().filter(|hook| !loaded.contains(&hook.entry())));
            problems.append(&mut found.problems);
            add_others(&mut others, found.others, agent.user_folder(&self.runtime.stores().places).is_dir());
        }
        hooks.append(&mut of_agents);
        let mut named = HashSet::new();
        problems.retain(|problem| named.insert(problem.location.file().to_owned()));
        Scan { hooks, others, warnings: self.void_lockdowns.clone(), problems }
    }
}

/// What an earlier agent has too is listed again only if this one is in use.
fn add_others(all: &mut Vec<Other>, found: Vec<Other>, is_in_use: bool) {
    let entry = |other: &Other| (other.file.clone(), other.name.clone());
    let mut listed: HashSet<_> = all.iter().filter(|_| !is_in_use).map(entry).collect();
    all.extend(found.into_iter().filter(|other| listed.insert(entry(other))));
}

impl Scan {
    /// Those that hookcell does not govern.
    pub fn run_by_agents(&self) -> impl Iterator<Item = &ScannedHook> {
        self.hooks.iter().filter(|hook| hook.run_by == RunBy::Agent)
    }
}

/// A package's folder has a long name that says nothing.
fn as_written(hook: &Hook, line: String) -> String {
    let Some(folders) = hook.origin.pinned.as_ref().and_then(|pinned| pinned.folders.as_ref()) else { return line };
    let variable = PackageFormat::get().hosting.plugins.root_variables[0];
    line.replace(&*folders.root.to_string_lossy(), &format!("${{{variable}}}"))
}

impl ScannedHook {
    pub fn runs_unsandboxed(&self) -> bool {
        self.run_by != RunBy::Nobody && !self.sandboxed
    }

    /// What tells one entry of an agent's files from another.
    fn entry(&self) -> [&str; 4] {
        [self.agent, &self.file, &self.event, &self.command]
    }

    fn of(Loaded { hook, state, .. }: &Loaded<'_>) -> Self {
        let (command, mistake) = match &hook.handler {
            Handler::Command(handler) => (as_written(hook, handler.line()), None),
            Handler::Wasm(handler) => (handler.module.spelled.clone(), None),
            Handler::Builtin(handler) => (handler.guard.name().to_owned(), None),
            Handler::Invalid(invalid) => (hook.name.clone(), Some(invalid.problem.message.clone())),
        };
        let note =
            if hook.origin.stands_in() { state.why_off().or(mistake) } else { mistake.or_else(|| state.why_off()) };
        let sandboxed = note.is_none() && hook.rules.sandbox.is_some();
        let hosted = hook.origin.hosted.as_deref();
        Self {
            agent: hosted.map_or(ALL_AGENTS, |hosted| hosted.agent),
            source: if hosted.is_some_and(|hosted| hosted.is_skills) { Tier::Skill } else { hook.origin.source.into() },
            file: hook.origin.entry().file().to_string_lossy().into(),
            package: hook.origin.pinned.as_ref().map(|pinned| pinned.name.clone()),
            event: hook.event.clone(),
            command: hosted.map_or(command, |hosted| hosted.command.clone()),
            run_by: if note.is_some() { RunBy::Nobody } else { RunBy::Hookcell },
            sandboxed,
            is_built_in: matches!(hook.handler, Handler::Builtin(_)),
            note,
        }
    }
}

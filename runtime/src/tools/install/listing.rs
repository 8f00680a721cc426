//! Finds an agent's files, and lists the hooks in them that the agent runs by itself.

use std::path::{Path, PathBuf};

use super::agent_file::{AgentFile, Registered, Tier};
use super::entry;
use super::layouts::Layout;
use crate::model::Diagnostic;
use crate::os::Places;

/// A hook that does not pass through hookcell.
#[derive(Debug, Clone)]
pub struct OwnHook {
    pub file: PathBuf,
    pub tier: Tier,
    /// By the agent's name for it.
    pub event: String,
    /// For a hook that is no command: its address, its prompt, or else its type.
    pub command: String,
}

#[derive(Default)]
pub struct Listing {
    pub hooks: Vec<OwnHook>,
    /// The files that could not be read, and so may hold more.
    pub unreadable: Vec<Diagnostic>,
}

impl Layout {
    /// The agent's own hooks, switched on or not, without hookcell's entries. It runs nothing, and no file stops it.
    pub fn own_hooks(&self, places: &Places) -> Listing {
        let (files, unreadable) = self.read_files(places);
        let mut hooks = Vec::new();
        for file in &files {
            let others = file.hooks.iter().filter(|hook| !entry::only_calls_hookcell(hook.command(), file.tier));
            hooks.extend(others.map(|hook| OwnHook {
                file: file.path.clone(),
                tier: file.tier,
                event: hook.event.clone(),
                command: what_it_runs(hook),
            }));
        }
        Listing { hooks, unreadable }
    }

    /// The files that exist, in rising order of precedence, and what kept others from being read.
    pub fn read_files(&self, places: &Places) -> (Vec<AgentFile>, Vec<Diagnostic>) {
        let (mut files, mut unreadable) = (Vec::new(), Vec::new());
        for (path, tier) in self.paths(places) {
            match AgentFile::read(path, tier, &self.form) {
                Ok(file) => files.extend(file),
                Err(problem) => unreadable.push(problem),
            }
        }
        (files, unreadable)
    }

    fn paths(&self, places: &Places) -> Vec<(PathBuf, Tier)> {
        let mut paths = vec![(self.user_path(places), Tier::User)];
        paths.extend(self.project_path(places).map(|path| (path, Tier::Project)));
        let local = self.agent.project_folder(places).zip(self.local_file);
        paths.extend(local.map(|(folder, file)| (folder.join(file), Tier::Local)));
        paths.extend((self.more_files)(places));
        if let Some(managed) = &self.agent.folders.managed {
            paths.extend(managed.default_paths(places).into_iter().map(|path| (path, Tier::Defaults)));
            for path in managed.overriding_paths(places) {
                let is_folder = path.extension().is_some_and(|extension| extension == "d");
                let files = if is_folder { files_in(&path, &["json"]) } else { vec![path] };
                paths.extend(files.into_iter().map(|path| (path, Tier::Managed)));
            }
        }
        paths.sort_by_key(|(_, tier)| *tier as u8);
        let mut seen = std::collections::HashSet::new();
        paths.retain(|(path, _)| seen.insert(path.clone()));
        paths
    }
}

fn what_it_runs(hook: &Registered) -> String {
    if hook.command().is_empty() {
        let mut others = ["url", "prompt", "powershell", "tool", "type"].into_iter();
        return others.find_map(|key| hook.handler[key].as_str()).unwrap_or_default().to_owned();
    }
    let arguments = hook.handler["args"].as_array().into_iter().flatten().filter_map(|word| word.as_str());
    std::iter::once(hook.command()).chain(arguments).collect::<Vec<_>>().join(" ")
}

/// All that is in a folder, in the order of the names.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

pub fn files_in(folder: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let mut paths = children(folder);
    paths.retain(|path| path.extension().is_some_and(|found| extensions.iter().any(|wanted| found == *wanted)));
    paths
}

pub fn of_tier(tier: Tier, paths: impl IntoIterator<Item = PathBuf>) -> Vec<(PathBuf, Tier)> {
    paths.into_iter().map(|path| (path, tier)).collect()
}

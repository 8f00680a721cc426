//! Finds the files in which an agent keeps hooks, or switches them off.

use std::path::{Path, PathBuf};

use super::Agent;
use super::file::{AgentFile, Tier, has_extension};
use crate::model::Diagnostic;
use crate::os::Places;

impl Agent {
    /// The file that `install` changes.
    pub fn user_path(&self, places: &Places) -> PathBuf {
        self.user_folder(places).join(self.layout.file)
    }

    pub fn project_path(&self, places: &Places) -> Option<PathBuf> {
        Some(self.project_folder(places)?.join(self.layout.project_file?))
    }

    /// The files that exist, in rising order of precedence, and what kept others from being read.
    pub fn read_files(&self, places: &Places) -> (Vec<AgentFile>, Vec<Diagnostic>) {
        let (mut files, mut unreadable) = (Vec::new(), Vec::new());
        for (path, tier) in self.paths(places) {
            match AgentFile::read(path, tier, &self.layout.form) {
                Ok(file) => files.extend(file),
                Err(problem) => unreadable.push(problem),
            }
        }
        (files, unreadable)
    }

    /// The command that writes the entries in a file of this tier.
    pub fn install_command(&self, tier: Tier) -> String {
        format!("hookcell install {}{}", self.name, if tier.is_in_project() { " --project" } else { "" })
    }

    fn paths(&self, places: &Places) -> Vec<(PathBuf, Tier)> {
        let mut paths = vec![(self.user_path(places), Tier::User)];
        paths.extend(self.project_path(places).map(|path| (path, Tier::Project)));
        let local = self.project_folder(places).zip(self.layout.local_file);
        paths.extend(local.map(|(folder, file)| (folder.join(file), Tier::Local)));
        if let Some(managed) = &self.folders.managed {
            paths.extend(of_tier(Tier::Defaults, managed.default_paths(places)));
            for path in managed.overriding_paths(places) {
                let files = if has_extension(&path, "d") { files_in(&path, &["json"]) } else { vec![path] };
                paths.extend(of_tier(Tier::Managed, files));
            }
        }
        paths.extend((self.layout.more_files)(places));
        paths.sort_by_key(|(_, tier)| *tier);
        let mut seen = std::collections::HashSet::new();
        paths.retain(|(path, _)| seen.insert(path.clone()));
        paths
    }
}

/// The hook files of extensions, for an agent that keeps them so.
pub fn extension_files(agent: &Agent, places: &Places) -> Vec<(PathBuf, Tier)> {
    let extensions = children(&agent.user_folder(places).join("extensions"));
    of_tier(Tier::Plugin, extensions.iter().map(|folder| folder.join("hooks/hooks.json")))
}

/// All that is in a folder, in the order of the names.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

pub fn files_in(folder: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let mut paths = children(folder);
    paths.retain(|path| extensions.iter().any(|wanted| has_extension(path, wanted)));
    paths
}

pub fn of_tier(tier: Tier, paths: impl IntoIterator<Item = PathBuf>) -> Vec<(PathBuf, Tier)> {
    paths.into_iter().map(|path| (path, tier)).collect()
}

pub fn subfolders(folder: &Path) -> Vec<PathBuf> {
    children(folder).into_iter().filter(|path| path.is_dir()).collect()
}

pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

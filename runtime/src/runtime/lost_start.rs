//! Where to look for the project when the folder that the agent started in has been removed or renamed.
//!
//! Blocking would end the session, as no tool call could bring the folder back. So the hooks go on from what is left.

use std::path::{Path, PathBuf};

use super::Options;
use crate::os::{Caller, files, git};

impl Options {
    /// Moves the start of the search if it is gone, and returns a notice that says so.
    pub(super) fn replace_lost_start(&mut self, event_folder: Option<&str>) -> Option<String> {
        let caller = self.caller.as_ref().filter(|_| self.project.is_none())?;
        let lost = match &self.search_from {
            Some(named) if is_gone(named, caller) => format!("{named:?}"),
            None if caller.folder().is_err() => "the working folder".into(),
            _ => return None,
        };
        let event_folder = event_folder.map(Path::new).filter(|folder| folder.is_absolute());
        let usable = [event_folder, caller.folder().ok()].into_iter().flatten().find(|folder| folder.is_dir());
        // The repository around a removed folder still has its guards.
        let around = self.search_from.as_deref().into_iter().chain(event_folder).flat_map(Path::ancestors);
        let repository = || around.filter(|folder| folder.is_absolute()).find(|folder| git::is_checkout(folder));
        let start = usable.or_else(repository).map(PathBuf::from);
        let notice = match &start {
            Some(start) => format!("hookcell: {lost} is gone, so the search for the project starts at {start:?}"),
            None => format!("hookcell: {lost} is gone, so only the hooks that need no project run"),
        };
        self.search_from = Some(start.unwrap_or_else(|| "/".into()));
        Some(notice)
    }
}

/// A folder that merely cannot be entered is not gone: its guards are still meant.
fn is_gone(folder: &Path, caller: &Caller) -> bool {
    match caller.absolute(folder).and_then(|folder| folder.metadata()) {
        Ok(metadata) => !metadata.is_dir(),
        Err(error) => files::is_absent(&error),
    }
}

//! The scripts that a command hook consists of, worked out once for each hook.
//!
//! An approved hook has those that its approval names, and outside its project or plugin, those that its line certainly
//! starts. Only for any other hook are they guessed.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{executed_files, scripts};
use crate::model::{CommandHandler, Handler, Hook, ScriptsAt, Source};
use crate::os::{Places, files};

/// The files that a command runs as code, when its root is that of `places`.
pub fn scripts_of(hook: &Hook, places: &Places) -> BTreeSet<PathBuf> {
    let Handler::Command(handler) = &hook.handler else { return BTreeSet::new() };
    let known = hook.package.scripts.get_or_init(|| ScriptsAt {
        root: places.root.clone(),
        home: places.home.clone(),
        files: find(hook, handler, places),
    });
    // Another worktree has files of its own.
    if known.root != places.root || known.home != places.home {
        return find(hook, handler, places);
    }
    known.files.clone()
}

fn find(hook: &Hook, handler: &CommandHandler, places: &Places) -> BTreeSet<PathBuf> {
    let Some(approved) = &hook.package.approved else { return executed_files(handler, places) };
    let covered = match (hook.origin.source, &hook.origin.root) {
        (Source::Plugin, Some(plugin)) => plugin,
        _ => &places.root,
    };
    let mut found = scripts::started(&scripts::parse(handler, places), places);
    found.retain(|script| !files::normalize(script).starts_with(covered));
    found.extend(approved.keys().map(|name| files::absolute(name, &places.root, &places.home).components().collect()));
    found
}

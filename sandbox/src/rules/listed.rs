//! Finds where the names that are off limits really lead, so that a link does not open them under another name.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use hookcell_protocol::names::{NameList, fold};

use super::OffLimits;
use crate::os::{files, shortage};

/// Where a listed name really is. With `.claude -> tools/agent`, `tools/agent` must be as safe as `.claude`.
pub struct ListedName {
    pub name: PathBuf,
    /// Folded.
    pub target: PathBuf,
    /// Folded: each link on the way.
    pub links: Vec<PathBuf>,
}

impl ListedName {
    pub fn of(name: PathBuf) -> Self {
        let (target, links) = follow(&name);
        Self { name, target: fold(&target), links }
    }
}

/// Where `path` leads, and each link on the way, folded.
pub fn follow(path: &Path) -> (PathBuf, Vec<PathBuf>) {
    let mut links = Vec::new();
    (files::resolve_noting(path, |step, is_link| links.extend(is_link.then(|| fold(step)))), links)
}

/// The secrets in `folder`, and those that are links directly inside a listed folder there.
pub fn secrets_in(folder: &Path, off_limits: &OffLimits, deadline: Instant) -> Vec<ListedName> {
    let is_listed = |path: &PathBuf| off_limits.is_secret(path) || off_limits.never_writable.holds(path);
    let mut found = Vec::new();
    for path in candidates(folder, &off_limits.secrets, deadline).filter(is_listed) {
        // Under a name that is not there, the list itself suffices.
        if path.parent().is_some_and(|parent| parent != folder && parent.symlink_metadata().is_err()) {
            continue;
        }
        for link in links_inside(&path, 1, deadline).into_iter().take_while(|_| Instant::now() < deadline) {
            if off_limits.is_secret(&link) {
                found.push(ListedName::of(link));
            } else if off_limits.is_secret(&path) {
                // Spelling the folder unlocks what it holds.
                found.push(ListedName { name: path.clone(), ..ListedName::of(link) });
            }
        }
        if off_limits.is_secret(&path) {
            found.push(ListedName::of(path));
        }
    }
    found
}

/// The never-writable names in `folder`, and the links in those as deep as `.git/hooks/pre-commit`.
pub fn protected_in(folder: &Path, never_writable: &NameList<'_>, deadline: Instant) -> Vec<ListedName> {
    let listed = candidates(folder, never_writable, deadline).filter(|path| never_writable.holds(path));
    listed.flat_map(|path| with_links_inside(path, 2, deadline)).collect()
}

pub fn with_links_inside(path: PathBuf, levels: u32, deadline: Instant) -> impl Iterator<Item = ListedName> {
    let names = links_inside(&path, levels, deadline).into_iter().chain([path]);
    names.take_while(move |_| Instant::now() < deadline).map(ListedName::of)
}

/// The folders and links in `folder`, and where the two-name entries of `list` would be in it. For a regular file,
/// the list itself suffices.
fn candidates(folder: &Path, list: &NameList<'_>, deadline: Instant) -> impl Iterator<Item = PathBuf> {
    let others = entries(folder, deadline).filter(|entry| !entry.file_type().is_ok_and(|kind| kind.is_file()));
    let mut found: Vec<PathBuf> = others.map(|entry| entry.path()).collect();
    for (parent, name) in list.in_folders() {
        match name {
            Some(name) => found.push(folder.join(parent).join(name)),
            None => found.extend(entries(&folder.join(parent), deadline).map(|entry| entry.path())),
        }
    }
    found.into_iter().take_while(move |_| Instant::now() < deadline)
}

fn links_inside(folder: &Path, levels: u32, deadline: Instant) -> Vec<PathBuf> {
    let mut links = Vec::new();
    for entry in entries(folder, deadline) {
        let Ok(kind) = entry.file_type() else { continue };
        if levels > 1 && !kind.is_file() {
            links.extend(links_inside(&entry.path(), levels - 1, deadline));
        }
        links.extend(kind.is_symlink().then(|| entry.path()));
    }
    links
}

/// Stops at the deadline. Whoever uses the result must refuse everything from then on.
fn entries(folder: &Path, deadline: Instant) -> impl Iterator<Item = fs::DirEntry> + use<> {
    shortage::entries(folder).take_while(move |_| Instant::now() < deadline)
}

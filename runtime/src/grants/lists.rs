//! The two published lists. `docs/security.md` repeats them, and a test keeps the two in step.
//!
//! The secrets, and the form of an entry, are in [`guard_common::secret_files`].

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Instant;

use guard_common::secret_files::{NameList, SECRETS};
pub use guard_common::secret_files::{fits, fold, is_secret};

use crate::agents;
use crate::os::files;

/// Never writable: whoever writes one of these runs code outside the sandbox.
#[rustfmt::skip]
const GENERAL_PROTECTED: &[&str] = &[
    ".hookcell", ".git", ".gitconfig", ".config/git", ".envrc",
    ".husky", ".githooks", ".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml", "lefthook-local.yml", ".lefthook",
    ".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".kshrc", ".cshrc", ".tcshrc",
    ".zshenv", ".zprofile", ".zshrc", ".zlogin", ".zlogout", ".config/fish",
];

/// With the agents' folders, and what else they obey.
static PROTECTED: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let mut names = GENERAL_PROTECTED.to_vec();
    for dialect in agents::ALL {
        names.extend([dialect.folders.user, dialect.folders.project]);
        names.extend(dialect.folders.obeyed);
    }
    names.sort_unstable();
    names.dedup();
    names
});

/// Whether the last name of `path` is never writable.
pub fn is_protected(path: &Path) -> bool {
    static LIST: LazyLock<NameList<'static>> = LazyLock::new(|| NameList::new(&PROTECTED));
    LIST.holds(path)
}

/// Whether the path lies in a cache that tools do without when they must.
pub fn is_cache(path: &Path, root: &Path) -> bool {
    const CACHES: [&str; 7] =
        ["__pycache__", ".cache", ".npm", ".*_cache", ".eslintcache", ".node_repl_history", ".python_history"];
    let mut names = path.strip_prefix(root).unwrap_or(path).iter().filter_map(|name| name.to_str());
    names.any(|name| CACHES.iter().any(|entry| fits(entry, name)))
}

/// Whether the path is named as a log file is.
pub fn is_log_name(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["log", "jsonl", "ndjson"].iter().any(|log| extension == *log))
}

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
pub fn secrets_in(folder: &Path, deadline: Instant) -> Vec<ListedName> {
    let mut found = Vec::new();
    for path in candidates(folder, SECRETS, deadline).filter(|path| is_secret(path) || is_protected(path)) {
        // Under a name that is not there, the list itself suffices.
        if path.parent().is_some_and(|parent| parent != folder && parent.symlink_metadata().is_err()) {
            continue;
        }
        for link in links_inside(&path, 1, deadline).into_iter().take_while(|_| Instant::now() < deadline) {
            if is_secret(&link) {
                found.push(ListedName::of(link));
            } else if is_secret(&path) {
                // Spelling the folder unlocks what it holds.
                found.push(ListedName { name: path.clone(), ..ListedName::of(link) });
            }
        }
        if is_secret(&path) {
            found.push(ListedName::of(path));
        }
    }
    found
}

/// The never-writable names in `folder`, and the links in those as deep as `.git/hooks/pre-commit`.
pub fn protected_in(folder: &Path, deadline: Instant) -> Vec<ListedName> {
    let listed = candidates(folder, &PROTECTED, deadline).filter(|path| is_protected(path));
    listed.flat_map(|path| with_links_inside(path, 2, deadline)).collect()
}

pub fn with_links_inside(path: PathBuf, levels: u32, deadline: Instant) -> impl Iterator<Item = ListedName> {
    let names = links_inside(&path, levels, deadline).into_iter().chain([path]);
    names.take_while(move |_| Instant::now() < deadline).map(ListedName::of)
}

/// The folders and links in `folder`, and where the two-name entries of `list` would be in it. For a regular file,
/// the list itself suffices.
fn candidates(folder: &Path, list: &[&str], deadline: Instant) -> impl Iterator<Item = PathBuf> {
    let others = entries(folder, deadline).filter(|entry| !entry.file_type().is_ok_and(|kind| kind.is_file()));
    let mut found: Vec<PathBuf> = others.map(|entry| entry.path()).collect();
    for (parent, name) in list.iter().filter_map(|entry| entry.split_once('/')) {
        if name.contains('*') {
            found.extend(entries(&folder.join(parent), deadline).map(|entry| entry.path()));
        } else {
            found.push(folder.join(parent).join(name));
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
    fs::read_dir(folder).into_iter().flatten().flatten().take_while(move |_| Instant::now() < deadline)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_publishes_both_lists() {
        let manual = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/security.md")).unwrap();
        let entries = [SECRETS, guard_common::secret_files::NOT_SECRETS, &PROTECTED[..]].concat();
        assert!(entries.len() > 50);
        for entry in entries {
            assert!(manual.contains(&format!("`{entry}`")), "the manual lacks {entry}");
        }
    }
}

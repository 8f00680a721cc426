//! Folders that both guards treat specially: git's, the agents' own, and caches.

use std::path::Path;

use hookcell_sdk::shell::{Location, Site, name_matches};

use crate::{agents, location_of};

/// Like an agent's `scratch_folders`, for the tools that hookcell has no entry for.
const OTHER_SCRATCH_FOLDERS: &[&str] = &[".factory/specs", ".windsurf/plans", ".codeium/windsurf/memories"];

/// Folders below the home whose contents tools fetch or build again.
const CACHES: &[&str] = &[
    ".cache",
    "Library/Caches",
    "Library/Developer/Xcode/DerivedData",
    ".npm",
    ".yarn/cache",
    ".bun/install/cache",
    ".gradle/caches",
    ".m2/repository",
    ".cargo/registry",
    ".nuget/packages",
];

/// The names in `.git` that git itself keeps.
#[rustfmt::skip]
const GIT_NAMES: &[&str] = &[
    "HEAD", "ORIG_HEAD", "MERGE_HEAD", "index", "config", "config.worktree", "objects", "refs", "reftable",
    "packed-refs", "logs", "modules", "worktrees", "lfs", "annex", "info", "hooks", "shallow", "commondir",
    "rebase-merge", "rebase-apply", "sequencer",
];

/// Whether a name or a glob is aimed at `.git`. `.*` is not: it stands for all in a folder, and few hold a repository.
pub fn names_git_folder(name: &str) -> bool {
    name.get(..2).is_some_and(|start| start.eq_ignore_ascii_case(".g")) && name_matches(name, ".git")
}

/// Whether these names or globs below `.git` may be part of the repository, and not a lock or another tool's file.
pub fn is_vital_to_git(inside: &[String]) -> bool {
    let (Some(first), Some(last)) = (inside.first(), inside.last()) else {
        return true;
    };
    let is_leftover = last.ends_with(".lock") || last.ends_with(".swp");
    // It is a `.gitignore` that is not shared, and has no command to edit it.
    let is_ignore_list = inside == ["info", "exclude"];
    // `…` stands for the files that a `find` selects.
    let may_be_gits =
        first == "…" || first.starts_with("sharedindex") || GIT_NAMES.iter().any(|name| name_matches(first, name));
    may_be_gits && !is_leftover && !is_ignore_list
}

/// Whether `location` is in a folder for an agent's plans, memory or scratch files.
pub fn is_agents_own(location: &Location, site: &Site, transcript_path: Option<&Path>) -> bool {
    let is_in = |root: &Location, folder: &str| {
        let (fixed, pattern) = folder.split_at(folder.find('*').unwrap_or(folder.len()));
        let pattern: Vec<&str> = pattern.split_terminator('/').collect();
        // Gemini CLI runs the programs in `tmp/bin`, and a glob might stand for that name.
        let fits =
            |(wanted, name): (&&str, &String)| if *wanted == "*" { !name_matches(name, "bin") } else { wanted == name };
        let names = location.below(&site.real(&root.join(fixed)));
        names.is_some_and(|names| names.len() >= pattern.len() && pattern.iter().zip(names).all(fits))
    };
    let mut scratch_folders =
        agents::listed(|names| names.scratch_folders).chain(OTHER_SCRATCH_FOLDERS.iter().copied());
    if site.home().is_some_and(|home| scratch_folders.any(|folder| is_in(home, folder))) {
        return true;
    }
    // An agent whose folder was moved keeps its transcripts in `projects/NAME` there.
    let projects = transcript_path.and_then(|path| path.ancestors().nth(2)).filter(|path| path.ends_with("projects"));
    let moved = projects.and_then(Path::parent).map(location_of);
    moved.is_some_and(|folder| is_in(&folder, "plans") || is_in(&folder, "projects/*/memory"))
}

/// Whether `location` lies in a cache below the home, and in no project.
pub fn is_in_cache(location: &Location, site: &Site) -> bool {
    let is_in = |cache: Location| location.below(&site.real(&cache)).is_some_and(|names| !names.is_empty());
    let touches_project = site.projects().iter().any(|root| location.may_be_in(root) || location.may_hold(root));
    !touches_project && site.home().is_some_and(|home| CACHES.iter().any(|cache| is_in(home.join(cache))))
}

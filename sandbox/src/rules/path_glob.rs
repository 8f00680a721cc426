//! Globs on paths, as `if` and `hide` read them.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use globset::{Glob, GlobBuilder, GlobSet};

use crate::Workspace;
use crate::os::files;

/// Globs in the manner of `.gitignore`, in any letter case. A match on a folder covers what it holds.
///
/// A glob without a slash matches a name at any depth. One with a slash starts at the project
/// root, at `~`, or at `/`.
#[derive(Debug, Clone)]
pub struct PathGlobs {
    /// The project that the globs start at.
    root: PathBuf,
    names: Vec<Glob>,
    paths: Vec<Glob>,
    /// Compiling is slow, so it waits until a hook that runs asks about a path.
    compiled: OnceLock<Option<(GlobSet, GlobSet)>>,
}

impl PathGlobs {
    /// Fails on a glob that does not parse.
    pub fn new<'a>(globs: impl IntoIterator<Item = &'a str>, at: impl Into<Workspace>) -> Result<Self, globset::Error> {
        let workspace = at.into();
        let (mut names, mut paths) = (Vec::new(), Vec::new());
        let parse = |glob: &str| GlobBuilder::new(glob).literal_separator(true).case_insensitive(true).build();
        let under = |folder: &Path, glob: &str| {
            let folder = globset::escape(&folder.to_string_lossy()).replace('\\', r"\\");
            parse(&format!("{}/{glob}", folder.trim_end_matches('/')))
        };
        for glob in globs {
            let glob = glob.trim_end_matches('/');
            if let Some(rest) = glob.strip_prefix("~/") {
                paths.push(under(&workspace.home, rest)?);
            } else if glob.contains('/') {
                paths.push(under(&workspace.root, glob.trim_start_matches("./").trim_start_matches('/'))?);
                if glob.starts_with('/') || glob.starts_with("**/") {
                    paths.push(under(Path::new("/"), glob.trim_start_matches('/'))?);
                }
            } else {
                names.push(parse(glob)?);
            }
        }
        Ok(Self { root: workspace.root, names, paths, compiled: OnceLock::new() })
    }

    /// `root` is the project, in any of its worktrees. Names at and above it do not count for a path inside it: a
    /// project may live in `build/`.
    ///
    /// Globs that are too large to compile match everything, which hides more and runs more hooks.
    pub fn matches(&self, path: &Path, root: &Path) -> bool {
        let compile = || Some((GlobSet::new(&self.names).ok()?, GlobSet::new(&self.paths).ok()?));
        let Some((names, paths)) = self.compiled.get_or_init(compile) else { return true };
        let is_match = |part: &Path| {
            let in_own_root = part.strip_prefix(root).ok().filter(|_| root != self.root);
            part.file_name().is_some_and(|name| names.is_match(name))
                || paths.is_match(part)
                || in_own_root.is_some_and(|inside| paths.is_match(self.root.join(inside)))
        };
        path.ancestors().take_while(|part| *part != root).any(is_match)
    }
}

/// Where the part of a glob before its first wildcard leads, by spelling alone.
pub fn fixed_starts(glob: &str, at: impl Into<Workspace>) -> Vec<PathBuf> {
    let workspace = at.into();
    let names: Vec<&str> = glob.split('/').take_while(|name| !name.contains(['*', '?', '[', '{'])).collect();
    let start = names.join("/");
    // A leading slash stands for the project root as well.
    let starts = [start.trim_start_matches('/')].into_iter().chain(start.starts_with('/').then_some(&*start));
    starts.map(|start| files::normalize(&files::absolute(start, &workspace.root, &workspace.home))).collect()
}

//! The code that a confined command loaded as it ran.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// Of each kind. Enough for a large library.
const MOST_FILES: usize = 10_000;

/// What one run started and read, apart from the common runtimes' own programs.
#[derive(Debug, Default)]
pub struct Loaded {
    /// The programs that it started, as it spelled them, and their shared libraries.
    pub programs: HashSet<PathBuf>,
    /// The files that an interpreter read, as code or as data.
    pub interpreted: HashSet<PathBuf>,
    /// Whether there were more of either than are kept.
    pub is_incomplete: bool,
    /// Whether it had `env` or `printenv` print all of its variables.
    pub lists_variables: bool,
}

impl Loaded {
    pub(crate) fn add_program(&mut self, path: &Path) {
        self.is_incomplete |= !add(&mut self.programs, path);
    }

    pub(crate) fn add_interpreted(&mut self, path: &Path) {
        self.is_incomplete |= !add(&mut self.interpreted, path);
    }
}

/// Says whether the set now holds the path.
fn add(paths: &mut HashSet<PathBuf>, path: &Path) -> bool {
    if paths.contains(path) {
        return true;
    }
    paths.len() < MOST_FILES && paths.insert(path.to_owned())
}

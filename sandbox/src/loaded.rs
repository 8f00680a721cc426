//! The code that a confined command loaded as it ran.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::limits::MIB;

/// Of each kind. Enough for a large library.
const MOST_FILES: usize = 10_000;
const MOST_LINE_BYTES: usize = 4 * MIB;

/// What one run started and read, apart from the common runtimes' own programs.
#[derive(Debug, Default)]
pub struct Loaded {
    /// The programs that it started, as it spelled them, and their compiled libraries.
    pub programs: HashSet<PathBuf>,
    /// What a shell read, and what an interpreter was given to run, unless that is installed.
    pub scripts: HashSet<PathBuf>,
    /// The code that was given as an argument, and whether that was to a shell.
    pub lines: HashSet<(String, bool)>,
    /// The files that an interpreter read, as code or as data.
    pub interpreted: HashSet<PathBuf>,
    /// Whether there were more of any than are kept.
    pub is_incomplete: bool,
    /// Whether it had `env` or `printenv` print all of its variables.
    pub lists_variables: bool,
    line_bytes: usize,
}

impl Loaded {
    pub(crate) fn add_program(&mut self, path: &Path) {
        self.is_incomplete |= !add(&mut self.programs, path);
    }

    pub(crate) fn add_script(&mut self, path: &Path) {
        self.is_incomplete |= !add(&mut self.scripts, path);
    }

    pub(crate) fn add_line(&mut self, code: &str, is_shell: bool) {
        if self.line_bytes > MOST_LINE_BYTES {
            self.is_incomplete = true;
        } else if self.lines.insert((code.to_owned(), is_shell)) {
            self.line_bytes += code.len();
        }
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

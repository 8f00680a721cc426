//! A command has private folders in place of the user's temp and cache folders. What it looks for in those is not
//! refused, but missing. So what it makes there, and what it looks for, is noted.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::os::files;

/// Past this, a name counts as looked for, and not as made.
const MOST_NAMES: usize = 10_000;

/// The private folder that a variable names.
#[derive(Debug)]
pub struct StandIn {
    /// `TMPDIR` or `XDG_CACHE_HOME`.
    pub variable: &'static str,
    folder: PathBuf,
    made: HashSet<OsString>,
    looked_for: HashSet<OsString>,
    may_have_sought_any: bool,
}

impl StandIn {
    pub(crate) fn new(variable: &'static str, folder: PathBuf, is_watched: bool) -> Self {
        Self { variable, folder, made: HashSet::new(), looked_for: HashSet::new(), may_have_sought_any: !is_watched }
    }

    /// Whether the command may have looked for this name directly in the folder, and has none such of its own.
    pub fn may_have_missed(&self, name: &OsStr) -> bool {
        let is_own = self.made.contains(name) || self.folder.join(name).symlink_metadata().is_ok();
        !is_own && (self.may_have_sought_any || self.looked_for.contains(name))
    }

    /// Whether it was not watched, or listed the folder.
    pub fn may_have_sought_any(&self) -> bool {
        self.may_have_sought_any
    }

    /// The names directly in the folder that it was seen to look for.
    pub fn names_looked_for(&self) -> impl Iterator<Item = &OsStr> {
        self.looked_for.iter().map(OsString::as_os_str)
    }

    pub(crate) fn note_made(&mut self, path: &Path) {
        if files::lies_in(path, &self.folder) && self.made.len() < MOST_NAMES {
            self.made.extend(path.iter().nth(self.folder.iter().count()).map(OsString::from));
        }
    }

    /// `is_listing` says that the folder's own entries are wanted.
    pub(crate) fn note_look(&mut self, path: &Path, is_listing: bool) {
        let Ok(inside) = path.strip_prefix(&self.folder) else { return };
        match inside.iter().next() {
            Some(name) if self.looked_for.len() < MOST_NAMES => drop(self.looked_for.insert(name.into())),
            None if !is_listing => {}
            _ => self.may_have_sought_any = true,
        }
    }
}

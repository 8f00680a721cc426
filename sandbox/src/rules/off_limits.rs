//! What a grant does not open, even where it covers it. The caller supplies every name.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Instant;

use hookcell_protocol::names::NameList;

use super::listed::{self, ListedName};

/// Made at its first use, as most calls touch no file.
pub type Lazy<T> = LazyLock<T, Box<dyn FnOnce() -> T + Send>>;

/// The names and paths that are hidden, or never writable. Each covers what it holds.
pub struct OffLimits {
    /// Hidden, unless a grant spells that very path.
    pub secrets: NameList<'static>,
    /// Exceptions to `secrets`, such as templates.
    pub not_secrets: NameList<'static>,
    /// Absolute paths that are secrets whatever their names.
    pub secret_paths: Vec<PathBuf>,
    /// The secrets of which a command reads a part without any grant.
    pub partly_shown: Vec<PartlyShown>,
    /// Whoever writes one of these runs code outside the sandbox.
    pub never_writable: NameList<'static>,
    /// Absolute paths that are never writable whatever their names.
    pub never_writable_paths: Vec<PathBuf>,
    /// Absolute paths that hold the plugins' data folders. Hooks make any link there, so no grant follows one.
    pub data_folders: Vec<PathBuf>,
    /// The never-writable folders in which a grant may still spell a path for data.
    pub agent_folders: NameList<'static>,
    /// No data, if it lies directly in an agent's folder.
    pub obeyed: NameList<'static>,
    /// Directly in an agent's folder, these may hold data, but cannot be granted whole.
    pub partly_obeyed: NameList<'static>,
    /// No data, at any depth in an agent's folder. Nor is an executable file.
    pub code: NameList<'static>,
}

/// A secret file of JSON settings.
pub struct PartlyShown {
    /// Absolute.
    pub path: PathBuf,
    /// The top-level keys that are known to be harmless.
    pub keys: &'static [&'static str],
    /// Whether a text under one of those must be left out all the same.
    pub holds_secret: fn(&str) -> bool,
    /// The JSON pointer of a list in which command lines are recorded as they were run.
    pub recorded: &'static str,
    /// Whether an entry of that list is too plain to hold a password. No other is shown.
    pub is_plain: fn(&str) -> bool,
}

impl OffLimits {
    /// Whether the last name of `path` is a secret's.
    pub(crate) fn is_secret(&self, path: &Path) -> bool {
        self.secrets.holds(path) && !self.not_secrets.holds(path)
    }

    /// Where the secrets in these folders, and the `secret_paths`, really are, folded. Spelling such a place opens it too.
    pub fn secret_targets(&self, folders: &[&Path], deadline: Instant) -> Vec<PathBuf> {
        let named = folders.iter().flat_map(|folder| listed::secrets_in(folder, self, deadline));
        named.chain(self.secret_paths.iter().cloned().map(ListedName::of)).map(|secret| secret.target).collect()
    }

    /// Whether a grant of `granted` opens `path`. Both lie in `folder`, an agent's.
    pub(super) fn is_data(&self, folder: &Path, granted: &Path, path: &Path) -> bool {
        let is_granted_whole =
            granted == folder || (granted.parent() == Some(folder) && self.partly_obeyed.holds(granted));
        let is_executable = || path.symlink_metadata().is_ok_and(|found| found.is_file() && found.mode() & 0o111 != 0);
        let names = path.strip_prefix(folder).unwrap_or(path);
        !is_granted_whole
            && names.iter().next().is_some_and(|first| !self.obeyed.holds(first.as_ref()))
            && !names.iter().any(|name| self.code.holds(name.as_ref()))
            && !is_executable()
    }
}

//! Where a hook runs, as the caller tells it. The sandbox never asks the process for its folder or its variables.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hookcell_protocol::{Capabilities, Capability};

/// The folders and variables around a call.
#[derive(Debug, Clone)]
pub struct Workspace {
    /// The user's home, with its links resolved.
    pub home: PathBuf,
    /// Where commands run, with its links resolved: the project, or the starting folder when there is none.
    pub root: PathBuf,
    /// Whether `root` is a project. If not, a relative grant opens nothing.
    pub has_project: bool,
    /// The same project in the repository's other worktrees, where the session began or the event also reaches.
    pub other_roots: Vec<PathBuf>,
    /// The starting folder as the caller spelled it, perhaps through links.
    pub spelled_start: PathBuf,
    /// hookcell's own state folder, which no hook sees.
    pub state: PathBuf,
    /// The agent's environment.
    pub variables: Variables,
}

impl Workspace {
    /// The root, if it is a project.
    pub fn project(&self) -> Option<&Path> {
        self.has_project.then_some(&self.root)
    }

    /// How settings would spell an absolute path: from the project, else from `~`, else whole.
    pub fn spelling(&self, path: &Path) -> String {
        if let Some(inside) = self.project().and_then(|project| path.strip_prefix(project).ok()) {
            return match inside.to_string_lossy() {
                name if name.is_empty() => ".".into(),
                name if name.starts_with(['@', '~']) => format!("./{name}"),
                name => name.into(),
            };
        }
        match path.strip_prefix(&self.home) {
            Ok(inside) => format!("~/{}", inside.display()),
            Err(_) => path.display().to_string(),
        }
    }

    pub(crate) fn is_in_project(&self, path: &Path) -> bool {
        self.has_project && crate::os::files::lies_in(path, &self.root)
    }
}

/// An environment. Of two values for one name, the later counts, as it does for a child process.
#[derive(Clone)]
pub struct Variables(Arc<[(OsString, OsString)]>);

impl Variables {
    /// Exactly these names and values.
    pub fn new(pairs: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>) -> Self {
        Self(pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }

    /// The value, if the variable is set.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.0.iter().rfind(|(known, _)| known == name).map(|(_, value)| value.as_os_str())
    }

    /// A variable that names a file or folder. An empty one is not set.
    pub fn path(&self, name: &str) -> Option<&Path> {
        self.get(name).filter(|value| !value.is_empty()).map(Path::new)
    }

    /// Each name with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }

    /// Those that the `env` capability shows, each once.
    pub fn shown_by(&self, granted: &Capabilities) -> BTreeMap<&str, &OsStr> {
        if granted.entries(Capability::Env).next().is_none() {
            return BTreeMap::new();
        }
        let named = self.iter().filter_map(|(name, value)| Some((name.to_str()?, value)));
        named.filter(|(name, _)| granted.shows_variable(name)).collect()
    }

    /// The absolute entries of `PATH`. A relative one would let a project supply a program.
    pub fn program_folders(&self) -> impl Iterator<Item = PathBuf> {
        std::env::split_paths(self.get("PATH").unwrap_or_default()).filter(|folder| folder.is_absolute())
    }

    /// `TMPDIR`, or else `/tmp`.
    pub fn temp_folder(&self) -> &Path {
        self.path("TMPDIR").unwrap_or(Path::new("/tmp"))
    }
}

/// Shows none of them, as they can hold secrets.
impl fmt::Debug for Variables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Variables").finish_non_exhaustive()
    }
}

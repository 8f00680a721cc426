//! The environment and the working folder. This is the only file that reads the process's own, so all the rest
//! works for whichever caller it is given.

#![expect(clippy::disallowed_methods, reason = "this is the one place")]

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fmt, io};

use hookcell_sandbox::Variables;

/// The environment and the working folder that hooks run for.
///
/// They give the home, the start of the search for the project, and the variables that hooks inherit.
#[derive(Clone)]
pub struct Caller(Arc<Facts>);

struct Facts {
    variables: Variables,
    /// An error if the folder has been deleted.
    folder: Result<PathBuf, io::ErrorKind>,
    home: Option<PathBuf>,
}

impl Caller {
    /// This process, as it is now.
    pub fn current() -> Self {
        Self(Arc::new(Facts {
            variables: Variables::new(env::vars_os()),
            folder: env::current_dir().map_err(|error| error.kind()),
            home: home(),
        }))
    }

    /// Someone with exactly these variables, working in this absolute folder. The home is their `HOME`.
    pub fn new(
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
        folder: impl Into<PathBuf>,
    ) -> Self {
        let variables = Variables::new(variables);
        let home = variables.get("HOME").map(PathBuf::from);
        Self(Arc::new(Facts { variables, folder: Ok(folder.into()), home }))
    }

    pub(super) fn environment(&self) -> &Variables {
        &self.0.variables
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&OsStr> {
        self.0.variables.get(name)
    }

    pub(crate) fn path_variable(&self, name: &str) -> Option<&Path> {
        self.0.variables.path(name)
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0.variables.iter()
    }

    pub(crate) fn program_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.0.variables.program_folders()
    }

    pub(crate) fn home(&self) -> Option<&Path> {
        self.0.home.as_deref().filter(|home| home.is_absolute())
    }

    pub(crate) fn temp_folder(&self) -> &Path {
        self.0.variables.temp_folder()
    }

    pub(crate) fn folder(&self) -> io::Result<&Path> {
        self.0.folder.as_deref().map_err(|kind| (*kind).into())
    }

    /// Starts a relative path at the working folder. Links and `..` stay.
    pub(crate) fn absolute(&self, path: &Path) -> io::Result<PathBuf> {
        let joined = if path.is_absolute() { path.to_owned() } else { self.folder()?.join(path) };
        Ok(joined.components().collect())
    }
}

/// Leaves out the variables, which can hold secrets.
impl fmt::Debug for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Caller").field("folder", &self.0.folder).finish_non_exhaustive()
    }
}

/// The program that this process runs: hookcell, or the agent that embeds it.
pub fn own_program() -> io::Result<PathBuf> {
    // macOS gives the name by which it was started, which may be a link.
    if cfg!(target_os = "linux") { env::current_exe() } else { env::current_exe()?.canonicalize() }
}

/// `env::home_dir` would ask the C library, which a static binary must not do.
fn home() -> Option<PathBuf> {
    let named = env::var_os("HOME").filter(|home| !home.is_empty());
    named.map(PathBuf::from).or_else(|| super::account::home().map(PathBuf::from))
}

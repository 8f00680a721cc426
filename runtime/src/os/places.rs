//! Finds the home, hookcell's own folders, and the folders that could be the project.

use std::path::{Path, PathBuf};
use std::{fs, io};

use hookcell_sandbox::Workspace;

use super::git::{self, Checkout};
use super::{Caller, files};

/// Working in one of these does not make it a project. One that is a repository, or is approved, is.
#[rustfmt::skip]
const SYSTEM_FOLDERS: &[&str] = &[
    "/bin", "/boot", "/dev", "/etc", "/home", "/lib", "/media", "/mnt", "/opt", "/proc", "/root", "/run", "/sbin", "/srv",
    "/sys", "/tmp", "/usr", "/usr/local", "/var", "/var/lib",
    "/Applications", "/Library", "/System", "/Users", "/Volumes", "/private", "/private/etc", "/private/tmp", "/private/var",
];
/// Stands for the home of a user who has none.
const NO_HOME: &str = "/nonexistent";

/// A folder that holds one of hookcell's own, unless its variable names another.
pub struct BaseFolder {
    pub variable: &'static str,
    /// Under the home, like the next.
    pub on_linux: &'static str,
    pub on_macos: &'static str,
}

impl BaseFolder {
    pub const CACHE: Self = Self { variable: "XDG_CACHE_HOME", on_linux: ".cache", on_macos: "Library/Caches" };
    pub const STATE: Self =
        Self { variable: "XDG_STATE_HOME", on_linux: ".local/state", on_macos: "Library/Application Support" };

    pub fn usual(&self, home: &Path) -> PathBuf {
        home.join(if cfg!(target_os = "macos") { self.on_macos } else { self.on_linux })
    }
}

/// The folders that a runtime works with. `home` and `root` have their links resolved.
#[derive(Debug, Clone)]
pub struct Places {
    pub caller: Caller,
    pub home: PathBuf,
    /// Where commands run: the project, or the starting folder when there is none.
    pub root: PathBuf,
    pub has_project: bool,
    /// The same project in the repository's other worktrees, where the session began or the event also reaches.
    pub other_roots: Vec<PathBuf>,
    /// Where the search for the project began.
    pub start: PathBuf,
    /// The starting folder as the caller spelled it, perhaps through links.
    pub spelled_start: PathBuf,
    pub cache: PathBuf,
    pub state: PathBuf,
}

/// How the root is chosen.
#[derive(Clone, Copy)]
pub enum Start<'a> {
    /// This folder is the project.
    Named(&'a Path),
    /// This folder was the project. It may be gone, or on another machine.
    Recorded(&'a Path),
    /// The nearest folder at or above `from` that holds `settings_folder` or `.git`.
    Search { from: &'a Path, settings_folder: &'a str },
}

#[derive(Debug)]
pub enum PlacesError {
    NoHome,
    Project { path: PathBuf, source: io::Error },
}

impl Places {
    /// `given_home` takes the place of the caller's `HOME` and XDG variables.
    pub fn find(caller: Caller, given_home: Option<&Path>, start: Start<'_>) -> Result<Self, PlacesError> {
        let moved =
            |variable| caller.path_variable(variable).filter(|folder| folder.is_absolute() && given_home.is_none());
        let moved_cache = moved(BaseFolder::CACHE.variable);
        let moved_state = moved(BaseFolder::STATE.variable);
        let home = match given_home.or(caller.home()) {
            Some(home) if home.is_absolute() => resolved_home(home),
            // Approvals are the one thing that must be found, and they need no home.
            None if moved_state.is_some() => NO_HOME.into(),
            _ => return Err(PlacesError::NoHome),
        };
        let cache = moved_cache.map_or_else(|| BaseFolder::CACHE.usual(&home), Path::to_owned).join("hookcell");
        let state = moved_state.map_or_else(|| BaseFolder::STATE.usual(&home), Path::to_owned).join("hookcell");

        let (spelled_start, resolved_start) = match start {
            Start::Recorded(folder) if folder.is_absolute() => (folder.to_owned(), files::resolve(folder)),
            Start::Named(folder) | Start::Recorded(folder) | Start::Search { from: folder, .. } => {
                existing_folder(folder, &caller)
                    .map_err(|source| PlacesError::Project { path: folder.to_owned(), source })?
            }
        };
        let mut places = Self {
            caller,
            home,
            root: PathBuf::new(),
            has_project: false,
            other_roots: Vec::new(),
            start: resolved_start,
            spelled_start,
            cache,
            state,
        };
        let marked = match start {
            Start::Named(_) | Start::Recorded(_) => places.around_start().next(),
            Start::Search { settings_folder, .. } => {
                places.around_start().find(|folder| git::is_checkout(folder) || folder.join(settings_folder).exists())
            }
        };
        places.set_project(marked.map(Path::to_owned));
        Ok(places)
    }

    /// With no folder to mark the project, it is the starting folder, unless that holds far more than a project.
    pub fn set_project(&mut self, marked: Option<PathBuf>) {
        let is_too_wide = |folder: &Path| {
            self.home.starts_with(folder) || SYSTEM_FOLDERS.iter().any(|wide| folder == Path::new(wide))
        };
        self.has_project = marked.is_some() || !is_too_wide(&self.start);
        self.root = marked.unwrap_or_else(|| self.start.clone());
    }

    /// The starting folder and those above it that could be a project, the nearest first.
    pub fn around_start(&self) -> impl Iterator<Item = &Path> {
        self.around(&self.start)
    }

    /// Home and `/` are never a project, whatever they hold.
    pub fn around<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
        folder.ancestors().take_while(|folder| *folder != self.home && folder.parent().is_some())
    }

    pub fn project(&self) -> Option<&Path> {
        self.has_project.then_some(&self.root)
    }

    /// How settings would spell an absolute path: from the project, else from `~`, else whole.
    pub fn spelling(&self, path: &Path) -> String {
        Workspace::from(self).spelling(path)
    }

    /// The working tree that holds `folder`, if its repository is certain.
    pub fn checkout_of(&self, folder: &Path) -> Option<Checkout> {
        Checkout::at(self.around(folder).find(|folder| git::is_checkout(folder))?)
    }
}

impl From<&Places> for Workspace {
    fn from(places: &Places) -> Self {
        let Places { caller, home, root, has_project, other_roots, spelled_start, state, .. } = places.clone();
        Self { home, root, has_project, other_roots, spelled_start, state, variables: caller.environment().clone() }
    }
}

/// A home behind a dangling link stays as it is spelled, so that reading its settings fails instead of finding none.
fn resolved_home(home: &Path) -> PathBuf {
    let resolved = files::resolve(home);
    if resolved != home && files::is_missing(home).is_err() { home.to_owned() } else { resolved }
}

/// The folder as spelled, and with its links resolved.
fn existing_folder(given: &Path, caller: &Caller) -> io::Result<(PathBuf, PathBuf)> {
    let spelled = caller.absolute(given)?;
    // The trailing dot makes a file fail as "not a directory".
    let resolved = fs::canonicalize(spelled.join("."))?;
    Ok((spelled, resolved))
}

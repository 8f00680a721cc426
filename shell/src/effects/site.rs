//! The folders that give a path its meaning: the project, the working folder, home and the temp folders.
//!
//! Guards go easy on what lies in a project or a temp folder, so no value from outside may make those wider.

use std::collections::BTreeMap;
use std::path::Path;

use super::{Location, links};

const TEMP_FOLDERS: [&str; 7] =
    ["/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "/private/var/tmp", "/var/folders", "/private/var/folders"];

/// The names in `/run/user/N` under which a desktop mounts lasting files.
const DESKTOP_MOUNTS: [&str; 2] = ["gvfs", "doc"];

/// Folders that are never a project, though one may lie in them.
#[rustfmt::skip]
const SYSTEM_FOLDERS: &[&str] = &[
    "/bin", "/boot", "/dev", "/etc", "/home", "/lib", "/lib64", "/media", "/mnt", "/opt", "/proc", "/root", "/run",
    "/sbin", "/srv", "/sys", "/usr", "/usr/bin", "/usr/lib", "/usr/local", "/usr/local/bin", "/usr/share", "/var",
    "/var/lib", "/var/log", "/Applications", "/Library", "/System", "/Users", "/Volumes", "/private", "/private/etc",
    "/private/var",
];

const PROJECT_VARIABLES: [&str; 3] = ["HOOKCELL_PROJECT_DIR", "CLAUDE_PROJECT_DIR", "QODER_PROJECT_DIR"];

/// Where a line runs.
///
/// The default knows nothing: no value is then assumed, and only absolute paths are found.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Site {
    /// The project's root, then the roots of its other worktrees.
    projects: Vec<Location>,
    /// The value of the agents' project variables, which they also set where there is no project.
    project_variable: Option<Location>,
    cwd: Option<Location>,
    home: Option<Location>,
    /// The value of `TMPDIR`. It makes no folder temporary.
    tmpdir: Option<Location>,
    links: BTreeMap<String, String>,
    /// The paths that are taken not to exist.
    missing: Vec<Location>,
    /// Whether `SHELL` is taken to be a POSIX shell, and `IFS` to have its usual value.
    has_usual_shell: bool,
}

impl Site {
    /// A line that starts in `cwd`, given the project's root if there is one, and the values of `HOME` and `TMPDIR`.
    ///
    /// The home folder, a folder above it and a system folder count as no project. Without `home`, it is the home
    /// folder that the project lies in, or else a folder called `~` outside all others. Without `tmpdir`, it is `/tmp`.
    pub fn new(project: Option<&Path>, cwd: &Path, home: Option<&str>, tmpdir: Option<&str>) -> Self {
        let absolute = |path: &str| path.starts_with('/').then(|| Location::new(path));
        let project = project.filter(|path| !path.as_os_str().is_empty());
        let project = project.map(|path| Location::new(&path.to_string_lossy()));
        let cwd = project.clone().unwrap_or_default().join(&cwd.to_string_lossy());
        let home = home.and_then(absolute).filter(|home| !home.names().is_empty());
        let home = home.unwrap_or_else(|| home_around(project.as_ref().unwrap_or(&cwd)));
        let mut site = Self {
            projects: Vec::from_iter(project.clone()),
            project_variable: project,
            cwd: Some(cwd),
            home: Some(home),
            tmpdir: absolute(tmpdir.filter(|value| !value.is_empty()).unwrap_or("/tmp")),
            links: BTreeMap::new(),
            missing: Vec::new(),
            has_usual_shell: true,
        };
        site.drop_false_projects();
        site
    }

    /// Adds the root of another worktree, which counts as the project too.
    #[must_use]
    pub fn with_other_project(mut self, root: &Path) -> Self {
        if root.has_root() {
            self.projects.push(Location::new(&root.to_string_lossy()));
            // The agent's variable may name any of them.
            self.project_variable = None;
            self.drop_false_projects();
        }
        self
    }

    /// Adds symbolic links: the text of each, by its absolute path. The paths that a line changes then follow them.
    #[must_use]
    pub fn with_links(mut self, links: BTreeMap<String, String>) -> Self {
        self.links = links;
        if self.links.is_empty() {
            return self;
        }
        self.home = self.home.as_ref().map(|home| self.real(home));
        self.projects = self.projects.iter().map(|root| self.real(root)).collect();
        self.drop_false_projects();
        self
    }

    /// Takes one of a line's [assumed folders](super::Effects::assumed_folders) not to exist, so that a `cd` into it fails.
    #[must_use]
    pub fn without(mut self, folder: Location) -> Self {
        self.missing.push(folder);
        self
    }

    /// The paths that are [taken not to exist](Self::without).
    pub fn missing(&self) -> &[Location] {
        &self.missing
    }

    fn drop_false_projects(&mut self) {
        let home = self.home.as_ref();
        self.projects.retain(|root| {
            let path = root.absolute();
            let is_system = path == "/" || SYSTEM_FOLDERS.iter().chain(&TEMP_FOLDERS).any(|folder| *folder == path);
            !is_system && home.is_none_or(|home| home.below(root).is_none())
        });
    }

    pub(crate) fn links(&self) -> &BTreeMap<String, String> {
        &self.links
    }

    /// Where `location` leads through the links that the site knows.
    pub fn real(&self, location: &Location) -> Location {
        if self.links.is_empty() {
            return location.clone();
        }
        links::follow(&self.links, &location.absolute(), true).map_or_else(|| location.clone(), |end| end.location)
    }

    /// The project's root.
    pub fn project(&self) -> Option<&Location> {
        self.projects.first()
    }

    /// The project's root, then the roots of its other worktrees.
    pub fn projects(&self) -> &[Location] {
        &self.projects
    }

    /// Where the line starts.
    pub fn cwd(&self) -> Option<&Location> {
        self.cwd.as_ref()
    }

    /// The user's home folder.
    pub fn home(&self) -> Option<&Location> {
        self.home.as_ref()
    }

    /// The names that follow the nearest of the project's roots, if `location` certainly is one or lies in one.
    pub fn in_project<'a>(&self, location: &'a Location) -> Option<&'a [String]> {
        self.projects.iter().filter_map(|root| location.below(root)).min_by_key(|names| names.len())
    }

    /// A path from a config: absolute, under `~`, or relative to the project. `None` if the site lacks that folder.
    pub fn configured(&self, path: &str) -> Option<Location> {
        self.all_configured(path).into_iter().next()
    }

    /// Like [`configured`](Self::configured), with a relative path read from each of the project's roots. A path that
    /// leads through a link is given both as it is spelled and as where it leads.
    pub fn all_configured(&self, path: &str) -> Vec<Location> {
        let mut locations = if path.starts_with('/') {
            vec![Location::new(path)]
        } else if path == "~" || path.starts_with("~/") {
            Vec::from_iter(self.home().map(|home| home.join(path[1..].trim_start_matches('/'))))
        } else {
            self.projects.iter().map(|root| root.join(path)).collect()
        };
        for real in locations.iter().map(|location| self.real(location)).collect::<Vec<_>>() {
            if !locations.contains(&real) {
                locations.push(real);
            }
        }
        locations
    }

    /// The temp folder that `location` is or lies in. A home folder is not temporary, wherever it is.
    pub fn temp_folder_of(&self, location: &Location) -> Option<Location> {
        let is_in_home = |location: &Location| self.home().is_some_and(|home| location.below(home).is_some());
        let fixed = TEMP_FOLDERS.into_iter().map(|folder| self.real(&Location::new(folder)));
        let folder = fixed.chain(runtime_folder_of(location)).find(|folder| location.below(folder).is_some())?;
        if is_in_home(location) && !is_in_home(&folder) {
            return None;
        }
        // Within a temp folder, `TMPDIR` marks one that other programs share.
        let tmpdir = self.tmpdir.iter().map(|tmpdir| self.real(tmpdir)).find(|tmpdir| tmpdir == location);
        Some(tmpdir.unwrap_or(folder))
    }

    /// Whether anything is assumed about the environment.
    pub(crate) fn assumes_values(&self) -> bool {
        self.has_usual_shell
    }

    /// The value that an environment variable very likely has.
    pub(crate) fn variable(&self, name: &str) -> Option<String> {
        match name {
            "HOME" => self.home().map(Location::absolute),
            "TMPDIR" => self.tmpdir.as_ref().map(Location::absolute),
            "SHELL" | "BASH" if self.has_usual_shell => Some("/bin/sh".to_owned()),
            "IFS" if self.has_usual_shell => Some(" \t\n".to_owned()),
            _ if PROJECT_VARIABLES.contains(&name) => self.project_variable.as_ref().map(Location::absolute),
            _ => None,
        }
    }
}

/// `/run/user/N`, if `location` is among its temporary files.
fn runtime_folder_of(location: &Location) -> Option<Location> {
    let [user, inside @ ..] = location.below(&Location::new("/run/user"))? else {
        return None;
    };
    let may_be_mount = |name: &String| DESKTOP_MOUNTS.iter().any(|mount| super::name_matches(name, mount));
    let is_temporary = user.parse::<u32>().is_ok() && !inside.first().is_some_and(may_be_mount);
    is_temporary.then(|| Location::new("/run/user").join(user))
}

fn home_around(folder: &Location) -> Location {
    match folder.names() {
        [first, ..] if first == "root" => Location::new(first),
        [first, user, ..] if first == "home" || first == "Users" => Location::new(first).join(user),
        _ => Location::new("~"),
    }
}

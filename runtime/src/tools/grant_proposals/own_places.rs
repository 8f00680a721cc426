//! Finds the place that a path stands for: the package's own folder around it, or a pattern for its name. A grant of the
//! very path would fail at the next session, day or process id.
//!
//! The invariant: no place is `/`, the home, the project, a system folder, or a folder that many programs share.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use fancy_regex::Regex;
use hookcell_sandbox::{OffLimits, is_log_name};

use super::{contents, is_in_project, session};
use crate::agents;
use crate::agents::listing::{children, name_of};
use crate::grants::off_limits;
use crate::os::{Places, files};

const TEMP_FOLDERS: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];
const SHARED_IN_HOME: [&str; 5] = [".config", ".cache", ".local", ".local/share", ".local/state"];
#[rustfmt::skip]
const SYSTEM_FOLDERS: [&str; 14] = [
    "/bin", "/boot", "/dev", "/etc", "/lib", "/lib32", "/lib64", "/nix", "/opt", "/run", "/sbin", "/snap", "/usr", "/var",
];
/// Many packages have one of these in their name.
const COMMON_WORDS: [&str; 7] = ["code", "hook", "hooks", "plugin", "plugins", "agent", "agents"];
/// A shorter start of a name would fit too many others.
const SHORTEST_STEM: usize = 3;

/// A date, a process id, a time or a digest.
static VARYING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[0-9a-f]{8}|[0-9]{4}|(?<=[-_.])[0-9]+(?=$|[-_.])").expect("the pattern is a constant")
});

/// Whether few other names start so.
pub fn is_narrow(stem: &str) -> bool {
    stem.chars().filter(char::is_ascii_alphanumeric).count() >= SHORTEST_STEM
}

pub struct OwnPlaces<'a> {
    places: &'a Places,
    off_limits: OffLimits,
    /// The package's name, in lower case. Empty if it has none.
    name: String,
    /// Its text: a name that this spells is the same each time.
    source: &'a str,
}

impl<'a> OwnPlaces<'a> {
    pub fn new(places: &'a Places, name: &str, source: &'a str) -> Self {
        Self { places, off_limits: off_limits::of(places), name: name.to_lowercase().replace('_', "-"), source }
    }

    /// Whether a file's or a variable's name is made from the package's.
    pub fn is_kin(&self, name: &str) -> bool {
        let name = name.trim_start_matches('.').to_lowercase().replace('_', "-");
        let first = name.split(['-', '.']).next().unwrap_or_default();
        let initials: String = self.name.split('-').filter_map(|word| word.chars().next()).collect();
        let is_common = COMMON_WORDS.contains(&first) || agents::ALL.iter().any(|agent| agent.name == first);
        let has_first_word = !is_common && self.name.split('-').next() == Some(first);
        let has_whole_name = self.name.contains('-') && name.starts_with(&self.name);
        has_whole_name || (first.len() >= SHORTEST_STEM && (has_first_word || first == initials))
    }

    /// The same for the first own name of a path. A file that shares only a word is more likely the user's settings for it.
    pub fn is_named_after_it(&self, name: &str) -> bool {
        let name = name.trim_start_matches('.');
        self.is_kin(name) && (!name.contains('.') || name.to_lowercase().replace('_', "-").starts_with(&self.name))
    }

    /// Whether the folder holds the files of many programs.
    pub fn is_shared(&self, folder: &Path) -> bool {
        let Places { home, root, caller, .. } = self.places;
        let is_in_agents = |folder: &Path| folder.parent().is_some_and(off_limits::is_agent_folder);
        home.starts_with(folder)
            || root.starts_with(folder)
            || folder.iter().count() <= 2
            || self.is_temp(folder)
            || files::resolve(caller.temp_folder()).starts_with(folder)
            || SHARED_IN_HOME.iter().any(|name| home.join(name) == folder)
            || off_limits::is_agent_folder(folder)
            || (is_in_agents(folder) && self.off_limits.partly_obeyed.holds(folder))
    }

    fn is_temp(&self, folder: &Path) -> bool {
        TEMP_FOLDERS.iter().any(|temp| folder == Path::new(temp))
            || folder == files::resolve(self.places.caller.temp_folder())
    }

    pub fn is_systems(&self, path: &Path) -> bool {
        let is_users = is_in_project(path, self.places) || path.starts_with(&self.places.home);
        let is_in_temp = path.ancestors().any(|folder| self.is_temp(folder));
        !is_users && !is_in_temp && SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder))
    }

    /// Whether no grant should be offered to read all of it.
    pub fn is_too_wide_to_read(&self, path: &Path) -> bool {
        let is_system_folder = self.is_systems(path) && path.is_dir() && path.iter().count() <= 3;
        Some(path) != self.places.project() && path.is_dir() && (self.is_shared(path) || is_system_folder)
    }

    /// The names on the way to the path that lie below every shared folder, the outermost first.
    fn unshared<'p>(&self, path: &'p Path) -> Vec<&'p Path> {
        let mut parts: Vec<&Path> = path.ancestors().take_while(|part| !self.is_shared(part)).collect();
        parts.reverse();
        parts
    }

    /// The outermost of those names.
    pub fn first_own_name<'p>(&self, path: &'p Path) -> Option<&'p str> {
        self.unshared(path).first()?.file_name()?.to_str()
    }

    /// What to grant so that the path can be written, now and later. `None` if only too wide a grant would do.
    pub fn to_write(&self, path: &Path, is_folder: bool) -> Option<PathBuf> {
        if self.is_systems(path) {
            return None;
        }
        for part in self.unshared(path) {
            if let Some(stem) = self.stem_if_varying(part) {
                return self.pattern(part, stem).or_else(|| self.folder_of(part));
            }
            if (part != path || is_folder) && self.is_own_folder(part) {
                return Some(part.to_owned());
            }
        }
        if self.is_shared(path) {
            return None;
        }
        // A file has its temp file, its lock or its journal beside it.
        let name = path.file_name()?.to_str()?;
        let pattern = self.pattern(path, name).filter(|_| !is_folder && !is_log_name(path));
        Some(pattern.unwrap_or_else(|| path.to_owned()))
    }

    /// A file that is granted by itself cannot be removed, so this is its pattern, if that fits nothing else there.
    pub fn to_remove(&self, file: &Path) -> Option<PathBuf> {
        let name = file.file_name()?.to_str()?;
        let fits_others =
            children(file.parent()?).iter().any(|other| other != file && name_of(other).starts_with(name));
        (!fits_others).then(|| file.with_file_name(format!("{name}*")))
    }

    /// What to grant so that the path can be read, now and later.
    pub fn to_read(&self, path: &Path) -> Option<PathBuf> {
        for part in self.unshared(path) {
            if let Some(stem) = self.stem_if_varying(part) {
                return self.pattern(part, stem).or_else(|| self.folder_of(part));
            }
        }
        (!self.is_too_wide_to_read(path)).then(|| path.to_owned())
    }

    /// A folder is the package's if it would make it, or if it looks like a program's and holds only data.
    pub fn is_own_folder(&self, folder: &Path) -> bool {
        let places = self.places;
        if folder.ancestors().take_while(|part| !self.is_shared(part)).any(contents::is_a_tools_folder) {
            return false;
        }
        if !folder.exists() {
            return true;
        }
        let is_hidden = places.spelling(folder).starts_with("~/.");
        let is_untracked = || is_in_project(folder, places) && !contents::may_hold_tracked(folder, places);
        folder.is_dir() && !contents::holds_code(folder) && (is_hidden || is_untracked())
    }

    /// Whether a grant could open the path, and would unlock no secret. A trial never shows another.
    pub fn is_open(&self, path: &Path) -> bool {
        let OffLimits { secrets, secret_paths, never_writable, obeyed, code, .. } = &self.off_limits;
        let is_closed = |part: &Path| {
            let is_obeyed = part.parent().is_some_and(off_limits::is_agent_folder) && obeyed.holds(part);
            let is_protected = never_writable.holds(part) && !off_limits::is_agent_folder(part);
            secrets.holds(part) || code.holds(part) || is_obeyed || is_protected || contents::is_a_tools_folder(part)
        };
        files::resolve(path) == path
            && !secret_paths.iter().any(|secret| secret == path)
            && !self.unshared(path).into_iter().any(is_closed)
    }

    /// For a last name that will differ next time.
    pub fn pattern_if_varying(&self, path: &Path) -> Option<PathBuf> {
        self.pattern(path, self.stem_if_varying(path)?)
    }

    /// The start of a name that will differ next time.
    fn stem_if_varying<'p>(&self, part: &'p Path) -> Option<&'p str> {
        let name = part.file_name()?.to_str()?;
        if self.source.contains(name) {
            return None;
        }
        let varying = VARYING.find(name).ok().flatten().map(|found| found.start());
        let start = varying.into_iter().chain(name.find(&session::ID[..8])).min();
        // `mktemp` ends a name with any letters.
        let is_made_up = part.parent().is_some_and(|folder| self.is_temp(folder)) && !part.exists();
        let start = start.or(is_made_up.then_some(name.len()))?;
        Some(&name[..name[..start].rfind(['-', '_', '.']).map_or(start, |separator| separator + 1)])
    }

    /// All names beside `part` that start with `stem`, unless that would take in another's folder.
    fn pattern(&self, part: &Path, stem: &str) -> Option<PathBuf> {
        let is_anothers = |path: &PathBuf| {
            name_of(path).starts_with(stem) && path.is_dir() && self.stem_if_varying(path) != Some(stem)
        };
        (is_narrow(stem) && !stem.contains('*') && !children(part.parent()?).iter().any(is_anothers))
            .then(|| part.with_file_name(format!("{stem}*")))
    }

    fn folder_of(&self, part: &Path) -> Option<PathBuf> {
        part.parent().filter(|folder| !self.is_shared(folder)).map(PathBuf::from)
    }
}

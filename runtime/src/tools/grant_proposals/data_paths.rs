//! Tells the paths in a project that only hold a hook's data. Writing anywhere else could change what is run later.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use guard_common::{Look, NativeLook};
use hookcell_sandbox::is_log_name;
use hookcell_shell::{Location, Site};

use crate::base::{limits, text};
use crate::grants::off_limits::{self, CODE, is_code, is_project_folder};
use crate::os::{Places, files, git};

/// A new folder of any other name could be found as a package, or as a folder of tests or workflows.
#[rustfmt::skip]
const DATA_WORDS: &[&str] = &[
    "audit", "audits", "backup", "backups", "data", "events", "history", "log", "logs", "metrics", "notes", "output",
    "outputs", "records", "report", "reports", "session", "sessions", "state", "stats", "temp", "tmp", "traces",
    "transcripts",
];
/// Tools install into these, and run what they find there.
#[rustfmt::skip]
const DEPENDED_ON: &[&str] = &[
    "node_modules", "bower_components", "vendor", "venv", "env", "site-packages", "__pycache__", "target", "build",
    "dist", "out", "bin", "lib", "Pods",
];
const ENTRIES_SEARCHED: usize = 20_000;
/// If git has not answered by then, the path counts as tracked.
const GIT_TIME: Duration = Duration::from_secs(10);

pub fn is_depended_on(name: &str) -> bool {
    DEPENDED_ON.contains(&name)
}

/// Whether the path ends in a name such as `logs`.
pub fn is_data_word(path: &Path) -> bool {
    DATA_WORDS.iter().any(|word| path.ends_with(word))
}

/// The `hide` globs that keep code out of a data folder, whatever its trial showed. An agent's has that rule already.
pub fn code_globs(folder: &str) -> Vec<String> {
    if is_log_name(folder.as_ref()) || folder.split('/').next().is_some_and(is_project_folder) {
        return Vec::new();
    }
    let extensions: Vec<&str> = CODE.iter().filter_map(|entry| entry.strip_prefix("*.")).collect();
    let names: Vec<&str> = CODE.iter().copied().filter(|entry| !entry.starts_with("*.")).collect();
    vec![format!("{folder}/**/*.{{{}}}", extensions.join(",")), format!("{folder}/**/{{{}}}", names.join(","))]
}

pub struct DataPaths<'a> {
    places: &'a Places,
    /// The text of the agents' settings and instructions.
    agent_settings: String,
}

impl<'a> DataPaths<'a> {
    /// `own_text` is left out of the search for names, as a hook's own command may well name its log.
    pub fn new(places: &'a Places, own_text: &str) -> Self {
        let mut agent_settings = String::new();
        for file in off_limits::obeyed_files(places) {
            agent_settings += &text::decode(&files::read_regular(&file, limits::SETTINGS_BYTES).unwrap_or_default());
        }
        Self { places, agent_settings: agent_settings.replace(own_text, "") }
    }

    pub fn is_log_file(&self, file: &Path) -> bool {
        is_log_name(file) && !file.is_dir() && self.holds_only_data(file)
    }

    pub fn is_data_folder(&self, folder: &Path) -> bool {
        let Some(names) = self.names(folder) else { return false };
        // The grant would also open a file of that name, such as `test_data.py`. And a glob must be able to spell it.
        let is_plain = |name: &String| name.chars().all(|c| c.is_alphanumeric() || "._- ".contains(c));
        if folder.is_file() || folder.extension().is_some() || !names.iter().all(is_plain) {
            return false;
        }
        let is_named_for_data =
            |name: &String| name.split(['.', '-', '_']).any(|word| DATA_WORDS.contains(&word.to_lowercase().as_str()));
        let is_in_agent_folder = names.len() > 1 && is_project_folder(&names[0]);
        (is_in_agent_folder || names.iter().any(is_named_for_data)) && self.holds_only_data(folder)
    }

    /// The names from the project root down to `path`, if that lies below it.
    fn names(&self, path: &Path) -> Option<Vec<String>> {
        let inside = path.strip_prefix(self.places.project()?).ok()?;
        let names: Vec<String> = inside.iter().map(|name| name.to_string_lossy().into()).collect();
        Some(names).filter(|names| !names.is_empty())
    }

    fn holds_only_data(&self, path: &Path) -> bool {
        let Some(names) = self.names(path) else { return false };
        // Hidden folders are tools' own, such as `.github` and `.venv`.
        let is_a_tools = |name: &String| {
            let is_hidden = name.starts_with('.') && !is_project_folder(name) && !DATA_WORDS.contains(&&name[1..]);
            is_hidden || is_depended_on(name)
        };
        let folders = if path.is_dir() || path.extension().is_none() { &names[..] } else { &names[..names.len() - 1] };
        files::resolve(path) == path
            && !folders.iter().any(is_a_tools)
            && !self.is_named_by_agent(&names.join("/"))
            && !holds_code(path)
            && !self.may_hold_tracked(path)
    }

    /// As a path, and not as a word in a sentence.
    fn is_named_by_agent(&self, relative: &str) -> bool {
        self.agent_settings.match_indices(relative).any(|(at, _)| {
            let (before, after) = (&self.agent_settings[..at], &self.agent_settings[at + relative.len()..]);
            let is_in_longer_name = before.ends_with(char::is_alphanumeric) || after.starts_with(char::is_alphanumeric);
            let is_path = relative.contains(['/', '.']) || before.ends_with(['/', '@', '"']) || after.starts_with('/');
            is_path && !is_in_longer_name
        })
    }

    /// A `.gitkeep` or `.gitignore` only keeps the folder there.
    fn may_hold_tracked(&self, path: &Path) -> bool {
        let places = self.places;
        let is_repository = |folder: &Path| git::is_checkout(folder) && !is_empty(&folder.join(".git"));
        if !places.around(&places.root).any(is_repository) {
            return false;
        }
        // Git runs unconfined, so no worktree of the project may supply it.
        let site = Site::new(places.project(), &places.root, places.home.to_str(), None);
        let site = places.other_roots.iter().fold(site, |site, root| site.with_other_project(root));
        let look = NativeLook::new(places.caller.variables(), &site, Instant::now() + GIT_TIME);
        let (Some(root), Some(path)) = (places.root.to_str(), path.to_str()) else { return true };
        match look.git(&Location::new(root), &["ls-files", "-z", "--", &format!(":(literal){path}")]) {
            Some(tracked) => {
                tracked.split_terminator('\0').any(|name| !name.ends_with(".gitkeep") && !name.ends_with(".gitignore"))
            }
            None => true,
        }
    }
}

fn is_empty(folder: &Path) -> bool {
    fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none())
}

/// Whether anything at or under `path` is executable, a script or a link. Too many files to tell count as a yes.
fn holds_code(path: &Path) -> bool {
    let mut pending: Vec<PathBuf> = vec![path.to_owned()];
    for _ in 0..ENTRIES_SEARCHED {
        let Some(path) = pending.pop() else { return false };
        let Ok(metadata) = path.symlink_metadata() else { continue };
        if metadata.is_dir() {
            pending.extend(fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path()));
        } else if metadata.is_symlink() || metadata.mode() & 0o111 != 0 || is_code(&path) {
            return true;
        }
    }
    true
}

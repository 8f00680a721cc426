//! Judges a path by what is there now. To write where code or tracked files lie could change what is run later.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use guard_common::{Look, NativeLook};
use hookcell_sandbox::is_log_name;
use hookcell_shell::{Location, Site};

use crate::base::{limits, text};
use crate::grants::off_limits::{self, is_code, is_project_folder};
use crate::os::{Places, files, git};

/// Tools install into these, or run what they find there.
#[rustfmt::skip]
const TOOLS_FOLDERS: &[&str] = &[
    "node_modules", "bower_components", "vendor", "venv", "env", "site-packages", "__pycache__", "target", "build",
    "dist", "out", "bin", "lib", "Pods", ".venv", ".github", ".gitlab", ".circleci", ".vscode", ".idea", ".devcontainer",
    ".cargo", ".yarn", ".mvn", ".gradle", ".vim", ".emacs.d", "nvim", "systemd", "autostart",
];
const ENTRIES_SEARCHED: usize = 20_000;
/// If git has not answered by then, the path counts as tracked.
const GIT_TIME: Duration = Duration::from_secs(10);

pub fn is_a_tools_folder(path: &Path) -> bool {
    TOOLS_FOLDERS.iter().any(|name| path.ends_with(name))
}

/// Tells the only files that a hook may write although nobody has read it.
pub struct LogFiles<'a> {
    places: &'a Places,
    /// The text of the agents' settings and instructions.
    agent_settings: String,
}

impl<'a> LogFiles<'a> {
    /// `own_texts` are left out of the search for names, as a hook's own command may well name its log.
    pub fn new<'b>(places: &'a Places, own_texts: impl Iterator<Item = &'b str>) -> Self {
        let mut agent_settings = String::new();
        for file in off_limits::obeyed_files(places) {
            agent_settings += &text::decode(&files::read_regular(&file, limits::SETTINGS_BYTES).unwrap_or_default());
        }
        Self { places, agent_settings: own_texts.fold(agent_settings, |settings, own| settings.replace(own, "")) }
    }

    /// Whether it is an untracked log in the project, which no tool or agent is known to obey.
    pub fn has(&self, file: &Path) -> bool {
        let Some(inside) = self.places.project().and_then(|project| file.strip_prefix(project).ok()) else {
            return false;
        };
        // Hidden folders are tools' own, and a folder with an extension could be taken for a script.
        let is_doubtful = |folder: &Path| {
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            (name.contains('.') && !is_project_folder(&name)) || is_a_tools_folder(folder)
        };
        is_log_name(file)
            && !file.is_dir()
            && files::resolve(file) == file
            && !inside.ancestors().skip(1).any(is_doubtful)
            && !self.is_named_by_agent(&inside.to_string_lossy())
            && !holds_code(file)
            && !may_hold_tracked(file, self.places)
    }

    fn is_named_by_agent(&self, relative: &str) -> bool {
        self.agent_settings.match_indices(relative).any(|(at, _)| {
            let (before, after) = (&self.agent_settings[..at], &self.agent_settings[at + relative.len()..]);
            !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric)
        })
    }
}

/// A `.gitkeep` or `.gitignore` only keeps the folder there.
pub fn may_hold_tracked(path: &Path, places: &Places) -> bool {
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

fn is_empty(folder: &Path) -> bool {
    fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none())
}

/// Whether anything at or under `path` is executable, a script or a link. Too many files to tell count as a yes.
pub fn holds_code(path: &Path) -> bool {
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

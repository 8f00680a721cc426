//! A copy, move or link into an agent's folder can bring its settings along without naming them.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use hookcell_shell::{Access, Effects, FileEffect, Target, Word, name_matches};

use super::files::CONTROL_FILES;
use crate::agents;
use crate::os::{Places, files};

const TRANSFERS: [&str; 5] = ["cp", "mv", "ln", "install", "rsync"];

/// An agent's folder in which the line may put a file that the agent obeys.
pub fn folder_filled_by(effects: &Effects, places: &Places) -> Option<PathBuf> {
    let obeyed = LazyCell::new(|| obeyed_folders(places));
    for file in effects.local_files().filter(|file| matches!(file.access, Access::Write | Access::Adjust)) {
        let program = effects.script.commands[file.command].likely_name().unwrap_or_default();
        let Some(location) = file.target.location().filter(|_| TRANSFERS.contains(&program)) else { continue };
        let path = PathBuf::from(location.to_string());
        let is_it = |own: &PathBuf| own.file_name() == path.file_name() && files::resolve(own) == files::resolve(&path);
        if obeyed.iter().any(is_it) && may_bring_settings(file, &path, effects) {
            return Some(path);
        }
    }
    None
}

/// Those of this user and project. One elsewhere may be a backup.
fn obeyed_folders(places: &Places) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for agent in agents::ALL {
        folders.push(agent.user_folder(places));
        folders.extend(places.around_start().map(|above| above.join(agent.project_folder_name(places))));
    }
    folders
}

/// `destination` is the effect on `folder`.
fn may_bring_settings(destination: &FileEffect, folder: &Path, effects: &Effects) -> bool {
    let command = &effects.script.commands[destination.command];
    let is_plain_file = |word: &Word| {
        let is_file = |target: &Target| target.location().is_some_and(|at| Path::new(&at.to_string()).is_file());
        effects.locator().locate(destination.command, word).iter().all(is_file)
    };
    let may_bring_them = |word: &Word| {
        let Some(spelled) = word.pattern() else { return true };
        if spelled.starts_with('-') {
            return spelled == "--no-target-directory" || (!spelled.starts_with("--") && spelled.contains('T'));
        }
        let name = spelled.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        let is_contents = name == "." || (spelled.ends_with('/') && command.likely_name() == Some("rsync"));
        // A source becomes the folder if that has its name, or is not there yet.
        let becomes_it = folder.ends_with(name) || (!folder.is_dir() && !name.contains('*') && !is_plain_file(word));
        is_contents || becomes_it || CONTROL_FILES.iter().any(|control| name_matches(name, control))
    };
    command.hidden_args
        || command.args.iter().filter(|word| Some(*word) != destination.word.as_ref()).any(may_bring_them)
}

//! Deletes, judged by where they reach.

use guard_common::{is_device, is_in_cache, is_vital_to_git, names_git_folder};
use hookcell_sdk::shell::{Access, Command, FileEffect, Location, Machine, Target, Word, name_matches};

use crate::finding::{Finding, excerpt};
use crate::guard::Call;
use crate::loss::expand;
use crate::rules;

/// Folders that tools fill again. They may go even where the folder above them is not known.
const GENERATED: &[&str] = &[
    "node_modules",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".venv",
    ".next",
    "dist",
    "build",
    "target",
    "coverage",
];

const NAME_PATHS: &str = "Delete only the paths that you mean, inside the project or a temp folder.";
const ASK_USER: &str = "Leave it to the user, who can also list it under \"deletable\" in the config of shell-guard.";
const USE_GIT: &str = "Change the repository with git's own commands.";

pub fn check(call: Call<'_>) -> Option<Finding> {
    let deletes = call.files().iter().filter(|file| file.access == Access::Delete);
    call.worst(deletes.filter_map(|file| judge(call, file)))
}

/// Judges the loss of what the path holds.
pub fn judge(call: Call<'_>, file: &FileEffect) -> Option<Finding> {
    match &file.target {
        Target::Certain(location) => loss(call, location, file.is_recursive, "would").filter(|finding| {
            // What `find` selects may be at any depth, so only a path that the command names can be missing.
            let is_named = file.word.as_ref().and_then(Word::pattern).is_some() && !call.name.ends_with("find");
            let names_all = [rules::DELETE_HOME.id, rules::DELETE_PROJECT.id].contains(&&*finding.rule);
            names_all || !is_named || !is_missing(call, location)
        }),
        Target::Possible(location) => loss(call, location, file.is_recursive, "may").map(Finding::into_question),
        Target::Unknown if !file.is_recursive || is_generated(file) => None,
        Target::Unknown => Some(Finding::new(
            rules::DELETE_UNKNOWN,
            "deletes whole folders at a path that is not known in advance",
            "Spell the path out, so that an empty or wrong value cannot widen it.",
        )),
    }
}

fn is_generated(file: &FileEffect) -> bool {
    let last_name = file.word.as_ref().and_then(|word| word.text().trim_end_matches('/').rsplit('/').next());
    last_name.is_some_and(|name| GENERATED.contains(&name))
}

fn loss(call: Call<'_>, location: &Location, is_recursive: bool, would: &str) -> Option<Finding> {
    let site = call.site();
    let harm = |what: &str| format!("{would} delete {}, {what}", excerpt(&location.to_string()));
    let takes_whole =
        |folder: Option<&Location>| is_recursive && folder.is_some_and(|folder| location.may_hold(folder));
    if takes_whole(site.home()) && call.is_on(rules::DELETE_HOME) {
        return Some(Finding::new(rules::DELETE_HOME, harm("and with it the user's home folder"), NAME_PATHS));
    }
    if site.projects().iter().any(|root| takes_whole(Some(root))) {
        return Some(Finding::new(
            rules::DELETE_PROJECT,
            harm("and with it the whole project and its history"),
            NAME_PATHS,
        ));
    }
    let is_agents_file = !is_recursive && !location.to_string().contains('*') && call.is_agents_own(location);
    if call.guard.is_deletable(location) || is_in_cache(location, site) || is_agents_file {
        return None;
    }
    if let Some(names) = site.in_project(location) {
        // Where a failed `cd` leaves a plain `rm *`, the files themselves are looked at.
        let is_left_to_look = !is_recursive && !site.missing().is_empty() && call.disk().look().has_files();
        return if holds_history(names, is_recursive) {
            Some(Finding::new(rules::DELETE_HISTORY, harm("which holds the repository's history"), USE_GIT))
        } else if !is_left_to_look && !names.is_empty() && names.iter().all(|name| matches_everything(name)) {
            Some(Finding::new(rules::DELETE_PROJECT, harm("which is all that the project holds"), NAME_PATHS))
        } else {
            None
        };
    }
    let outside = |what: &str| Finding::new(rules::DELETE_OUTSIDE, harm(what), ASK_USER);
    if let Some(temp) = site.temp_folder_of(location).filter(|temp| temp != location) {
        let is_beside = |project| first_name_below(&temp, project) == first_name_below(&temp, location);
        return site.projects().iter().any(is_beside).then(|| outside("which lies beside the project").into_question());
    }
    let finding =
        outside(if site.project().is_some() { "which is outside the project" } else { "which is in no project" });
    Some(if is_recursive { finding } else { finding.into_question() })
}

/// Whether there is nothing at the path, and the line puts nothing anywhere that could be there by then.
fn is_missing(call: Call<'_>, location: &Location) -> bool {
    let is_guessed = match location.names() {
        // Where a Windows drive is mounted.
        [mounts, drive, ..] if mounts == "mnt" => drive.len() == 1,
        names => names.first().is_none_or(|first| first == "~"),
    };
    let brings_files = |file: &FileEffect| {
        file.access.changes() && file.access != Access::Delete && !file.target.location().is_some_and(is_device)
    };
    let may_mount =
        |command: &Command| command.likely_name().is_none_or(|name| name.contains("mount") || name == "sshfs");
    call.command.machine() == Machine::Local
        && !is_guessed
        && !call.command.is_in_loop()
        && call.may_read(size_of_val(call.earlier()))
        && call.earlier_files().is_some_and(|files| !files.iter().any(brings_files))
        && !call.earlier().iter().any(may_mount)
        && expand(call.disk(), location).is_some_and(|found| found.is_empty())
}

fn first_name_below<'a>(folder: &Location, path: &'a Location) -> Option<&'a String> {
    path.below(folder)?.first()
}

/// Whether these names, from the project's root, may lead to its `.git` or a nested one, or to a part that matters.
fn holds_history(names: &[String], is_recursive: bool) -> bool {
    let is_at_root = names.first().is_some_and(|first| name_matches(first, ".git"));
    let Some(at) = is_at_root.then_some(0).or_else(|| names.iter().position(|name| names_git_folder(name))) else {
        return false;
    };
    let inside = &names[at + 1..];
    match inside {
        [] => is_recursive,
        // People remove hooks and leftovers by hand.
        [folder, _] if folder == "hooks" => false,
        _ => is_vital_to_git(inside),
    }
}

fn matches_everything(glob: &str) -> bool {
    glob.contains('*') && glob.chars().all(|c| matches!(c, '*' | '?' | '.'))
}

//! A `cd` may fail, and the rest of the line then runs where it was. So unless the folder is known to exist, the line
//! is judged again without it.

use std::collections::BTreeSet;

use guard_common::{Facts, Look};
use hookcell_sdk::shell::{Access, Effects, FileEffect, GitCommand, Line, Location};

use crate::finding::Finding;
use crate::loss::named;
use crate::{disks, unseen};

/// How many ways of failing are followed, and how much text they may take together.
const MAX_WALKS: usize = 64;
const MAX_TEXT: usize = 4 << 20;

/// The subcommands of git that only add or show, wherever they run.
#[rustfmt::skip]
const HARMLESS_SUBCOMMANDS: &[&str] =
    &["status", "log", "show", "add", "commit", "init", "clone", "config", "pull", "fetch", "push", "rev-parse"];

pub fn check(
    facts: Facts<'_>,
    effects: &Effects,
    look: &dyn Look,
    judge: impl Fn(&Effects) -> Option<Finding>,
) -> Option<Finding> {
    if effects.assumed_folders.is_empty() || !may_destroy(effects) {
        return None;
    }
    let mut pending = doubts(effects, look);
    let command = facts.action?.command.as_deref().filter(|_| !pending.is_empty())?;
    let line = Line::of_tool(facts.tool.map_or("", |tool| tool.name), command);
    let mut walked = BTreeSet::new();
    while let Some(missing) = pending.pop() {
        if !walked.insert(missing.iter().cloned().collect::<BTreeSet<_>>()) {
            continue;
        }
        if walked.len() > MAX_WALKS || (walked.len() - 1) * command.len() > MAX_TEXT {
            return Some(unseen::too_long());
        }
        let effects =
            line.effects(&missing.iter().fold(effects.site.clone(), |site, folder| site.without(folder.clone())));
        if let Some(finding) = judge(&effects) {
            let folder = missing.last()?;
            let in_project = effects.site.in_project(folder).map(|names| names.join("/"));
            let folder = named(&[in_project.unwrap_or_else(|| folder.to_string())]);
            let harm = format!("still runs if the folder {folder} is not there, and then {}", finding.harm);
            let advice = "Put `&&` after the `cd`, or spell the paths out.".into();
            return Some(Finding { harm, advice, ..finding }.into_question());
        }
        pending.extend(doubts(&effects, look));
    }
    None
}

/// The cheap test: whether any rule could say otherwise in another folder.
fn may_destroy(effects: &Effects) -> bool {
    let destroys = |file: &FileEffect| {
        let is_device = file.target.location().is_some_and(disks::is_device);
        file.access.changes() && !is_device && (file.access != Access::Adjust || file.is_recursive)
    };
    let mut git_commands = effects.script.commands.iter().filter_map(|command| GitCommand::of(command, &[]));
    effects.files.iter().any(destroys) || git_commands.any(|git| !HARMLESS_SUBCOMMANDS.contains(&git.subcommand.text()))
}

/// Each way to add one folder to those that are missing already.
fn doubts(effects: &Effects, look: &dyn Look) -> Vec<Vec<Location>> {
    let is_rmdir = |file: &FileEffect| effects.script.commands[file.command].name() == Some("rmdir");
    // The line itself may take away a folder that is there now.
    let is_removed = |folder: &Location| {
        let last_cd =
            effects.script.commands.iter().rposition(|command| matches!(command.name(), Some("cd" | "pushd")));
        let mut earlier = effects.local_files().take_while(|file| last_cd.is_some_and(|cd| file.command < cd));
        earlier.any(|file| {
            (file.access.removes() || is_rmdir(file)) && file.target.location().is_none_or(|path| path.may_hold(folder))
        })
    };
    let is_there = |folder: &Location| {
        look.can_enter(folder) || (!look.has_files() && effects.site.temp_folder_of(folder).as_ref() == Some(folder))
    };
    let folders = effects.assumed_folders.iter().enumerate();
    let doubtful = folders.filter(|(at, folder)| *at >= MAX_WALKS || !is_there(folder) || is_removed(folder));
    let mut doubts: Vec<Vec<Location>> =
        doubtful.map(|(_, folder)| [effects.site.missing(), std::slice::from_ref(folder)].concat()).collect();
    doubts.reverse();
    doubts
}

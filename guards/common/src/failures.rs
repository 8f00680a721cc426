//! A `cd` may fail, and the rest of the line then runs where it was. So unless the folder is known to exist, each guard
//! judges the line again without it.

use std::collections::BTreeSet;

use hookcell_sdk::shell::{Effects, FileEffect, Location, Site};

use crate::{Facts, Look};

/// How many ways of failing are followed, and how much text they may take together.
const MAX_WALKS: usize = 64;
const MAX_TEXT: usize = 4 << 20;

/// What a guard makes of a line where its folders are missing.
pub enum IfCdFails<T> {
    /// It has no objection.
    Harmless,
    /// What it finds once this folder is missing, maybe beside others.
    Finds(T, Location),
    /// The line can fail in too many ways to follow them all.
    TooManyWays,
}

/// Gives `judge` the line's effects for each way in which it may miss its folders, until that finds something.
pub fn if_cd_fails<T>(
    facts: Facts<'_>,
    effects: &Effects,
    look: &dyn Look,
    mut judge: impl FnMut(&Effects) -> Option<T>,
) -> IfCdFails<T> {
    let mut pending = doubts(effects, look);
    let command = facts.action.and_then(|action| action.command.as_deref());
    let Some(command) = command.filter(|_| !pending.is_empty()) else {
        return IfCdFails::Harmless;
    };
    let mut walked = BTreeSet::new();
    while let Some((earlier, folder)) = pending.pop() {
        let missing = || earlier.iter().chain([&folder]).cloned();
        if !walked.insert(missing().collect::<BTreeSet<_>>()) {
            continue;
        }
        if walked.len() > MAX_WALKS || (walked.len() - 1) * command.len() > MAX_TEXT {
            return IfCdFails::TooManyWays;
        }
        let effects = effects.at(&missing().fold(effects.site.clone(), Site::without));
        if let Some(found) = judge(&effects) {
            return IfCdFails::Finds(found, folder);
        }
        pending.extend(doubts(&effects, look));
    }
    IfCdFails::Harmless
}

/// The folders that are missing already, with each that may be missing too. The line's first comes last.
fn doubts(effects: &Effects, look: &dyn Look) -> Vec<(Vec<Location>, Location)> {
    let is_there = |folder: &Location| {
        look.can_enter(folder) || (!look.has_files() && effects.site.temp_folder_of(folder).as_ref() == Some(folder))
    };
    let mut doubts = Vec::new();
    for (at, folder) in effects.assumed_folders.iter().enumerate().rev() {
        if at >= MAX_WALKS || !is_there(folder) || is_removed(effects, folder) {
            doubts.push((effects.site.missing().to_vec(), folder.clone()));
        }
    }
    doubts
}

/// Whether the line itself may take the folder away before its last `cd`.
fn is_removed(effects: &Effects, folder: &Location) -> bool {
    let commands = &effects.script.commands;
    let Some(last_cd) = commands.iter().rposition(|command| matches!(command.name(), Some("cd" | "pushd"))) else {
        return false;
    };
    let removes = |file: &FileEffect| file.access.removes() || commands[file.command].name() == Some("rmdir");
    let mut earlier = effects.local_files().take_while(|file| file.command < last_cd);
    earlier.any(|file| removes(file) && file.target.location().is_none_or(|path| path.may_hold(folder)))
}

//! Finds the files in the project that a command deletes. Without a disk to look at, it passes.

use guard_common::{FileKind, name_of};
use hookcell_sdk::shell::{Access, FileEffect, Location, Machine, Target};

use super::moves::Moves;
use super::{authorship, finding, names, overwrites, paths, unsaved_in};
use crate::finding::Finding;
use crate::guard::Call;
use crate::{git, rules};

pub fn check(call: Call<'_>) -> Option<Finding> {
    let changes_files = call.files().iter().any(|file| file.access.changes());
    if !changes_files
        || call.command.machine() != Machine::Local
        || call.command.is_guess()
        || !call.disk().look().has_files()
    {
        return None;
    }
    call.worst([deletes(call), overwrites::check(call)].into_iter().flatten())
}

fn deletes(call: Call<'_>) -> Option<Finding> {
    let is_delete = |file: &&FileEffect| matches!(file.access, Access::Delete | Access::Shred);
    let files: Vec<&FileEffect> = call.files().iter().filter(is_delete).collect();
    if files.is_empty() || !call.is_on(rules::DELETE_UNSAVED) {
        return None;
    }
    let advice = "Commit it or move it to a temp folder first, unless the user wants it gone.";
    finding(rules::DELETE_UNSAVED, "delete", lost_with(call, &files), advice)
}

fn lost_with(call: Call<'_>, files: &[&FileEffect]) -> Option<Vec<String>> {
    let (disk, moves) = (call.disk(), Moves::before(call)?);
    let (mut paths, mut named) = (Vec::new(), Vec::new());
    for file in files {
        let Some(location) = file.target.location() else { continue };
        if passes_new_link(call, file, location) {
            return None;
        }
        let mut found = moves.origins_of(location);
        if call.guard.is_watched(location) && name_of(location) != ".git" {
            found.extend(paths::reached(call, file, location)?);
            if !is_made_by_tools(location) && git::brings_back_a_stash(call, location)? {
                return Some(vec!["the changes that come out of the stash".to_owned()]);
            }
        }
        for path in found.into_iter().filter(|path| call.guard.is_watched(path)) {
            let is_folder = disk.kind_of(&path)? == FileKind::Folder;
            if !is_folder && matches!(&file.target, Target::Certain(spelled) if *spelled == path) {
                named.push(location);
            } else if file.is_recursive || !is_folder || paths::is_searched(call, file) {
                paths.push(path);
            }
        }
    }
    let lost = unsaved_in(disk, paths.iter().chain(named.iter().copied()))?;
    if lost.is_empty() {
        return Some(lost);
    }
    unsaved_in(disk, paths.iter().chain(authorship::without_the_agents_own(call.guard, named)))
}

/// Whether the path goes on through a link that the line itself makes, and that the disk cannot show yet.
fn passes_new_link(call: Call<'_>, file: &FileEffect, location: &Location) -> bool {
    let ends_in_slash = file.word.as_ref().is_some_and(|word| word.text().ends_with('/'));
    let is_passed = |link: &Location| {
        location.below(link).is_some_and(|inside| ends_in_slash || !inside.is_empty())
            && !call.disk().look().can_enter(link)
    };
    call.any_earlier_file(|earlier| {
        call.at(earlier.command).name == "ln" && earlier.target.location().is_some_and(is_passed)
    })
}

fn is_made_by_tools(location: &Location) -> bool {
    names::is_tool_folder(name_of(location)) || names::is_by_product(name_of(location))
}

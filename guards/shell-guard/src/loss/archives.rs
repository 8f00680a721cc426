//! Finds the files that `tar` or `unzip` unpacks others over. An archive that cannot be listed may hold any name.

use guard_common::fits;
use hookcell_sdk::shell::{Access, FileEffect, Location, Unpacking};

use crate::guard::Call;

/// The files that it replaces, or else the folder that they are in.
pub fn replaced_by(call: Call<'_>) -> Option<Vec<Location>> {
    let Some(unpacking) = Unpacking::of(call.command).filter(|unpacking| unpacking.replaces) else {
        return Some(Vec::new());
    };
    let (look, locator) = (call.disk().look(), call.effects().locator());
    let mut replaced = Vec::new();
    for target in locator.locate(call.index, &unpacking.folder) {
        let Some(folder) = target.location().filter(|folder| call.guard.is_watched(folder) && look.can_enter(folder))
        else {
            continue;
        };
        let Some(members) = members(call, &unpacking) else {
            if !is_plain_download(call, &unpacking) {
                let names = call.disk().names_in(folder)?;
                replaced.extend(names.iter().filter(|name| *name != ".git").map(|name| folder.join(name)));
            }
            continue;
        };
        for member in members.lines().filter(|member| is_chosen(&unpacking, member)) {
            let names: Vec<&str> = member.split('/').filter(|name| !name.is_empty()).skip(unpacking.strips).collect();
            let file = folder.join(&names.join("/"));
            if call.guard.is_watched(&file) && look.size_of(&file).is_some() {
                replaced.push(file);
            }
        }
    }
    Some(replaced)
}

/// The names in the archive, one on a line, unless the line itself may change it first.
fn members(call: Call<'_>, unpacking: &Unpacking) -> Option<String> {
    let targets = call.effects().locator().locate(call.index, unpacking.archive.as_ref()?);
    let [target] = targets.as_slice() else { return None };
    let archive = target.location()?;
    let changes_it = |file: &FileEffect| file.access == Access::Write && file.target.location() == Some(archive);
    if call.earlier_files()?.iter().any(changes_it) {
        return None;
    }
    // A backslash stands for a character that the listing does not show.
    call.disk().look().names_in_archive(archive, call.name == "unzip").filter(|listing| !listing.contains('\\'))
}

/// A download is taken to bring a folder or a program of its own, unless that folder is stripped off.
fn is_plain_download(call: Call<'_>, unpacking: &Unpacking) -> bool {
    unpacking.strips == 0 && call.earlier().iter().any(|command| matches!(command.likely_name(), Some("curl" | "wget")))
}

fn is_chosen(unpacking: &Unpacking, member: &str) -> bool {
    let chooses = |glob: &str| fits(&format!("{glob}*"), member);
    unpacking.members.is_empty() || unpacking.members.iter().any(|word| word.pattern().is_none_or(chooses))
}

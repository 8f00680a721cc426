//! Judges a line where a `cd` of it fails, if it may destroy anything there.

use guard_common::{Facts, IfCdFails, Look, if_cd_fails, is_device};
use hookcell_sdk::shell::{Access, Effects, FileEffect, GitCommand};

use crate::finding::Finding;
use crate::loss::named;
use crate::unseen;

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
    let (finding, folder) = match if_cd_fails(facts, effects, look, judge) {
        IfCdFails::Harmless => return None,
        IfCdFails::TooManyWays => return Some(unseen::too_long()),
        IfCdFails::Finds(finding, folder) => (finding, folder),
    };
    let in_project = effects.site.in_project(&folder).map(|names| names.join("/"));
    let folder = named(&[in_project.unwrap_or_else(|| folder.to_string())]);
    let harm = format!("still runs if the folder {folder} is not there, and then {}", finding.harm);
    let advice = "Put `&&` after the `cd`, or spell the paths out.".into();
    Some(Finding { harm, advice, ..finding }.into_question())
}

/// The cheap test: whether any rule could say otherwise in another folder.
fn may_destroy(effects: &Effects) -> bool {
    let destroys = |file: &FileEffect| {
        let is_in_dev = file.target.location().is_some_and(is_device);
        file.access.changes() && !is_in_dev && (file.access != Access::Adjust || file.is_recursive)
    };
    let mut git_commands = effects.script.commands.iter().filter_map(|command| GitCommand::of(command, &[]));
    effects.files.iter().any(destroys) || git_commands.any(|git| !HARMLESS_SUBCOMMANDS.contains(&git.subcommand.text()))
}

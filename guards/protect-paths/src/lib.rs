//! Limits the writes of file tools and shell commands to chosen folders.

#[cfg(any(feature = "component", test))]
mod component;
mod hidden_code;
mod policy;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use guard_common::{
    Concern, ConfigError, Facts, FileKind, IfCdFails, Level, Look, Objection, if_cd_fails, is_glob, location_of,
};
use hookcell_sdk::ActionKind;
use hookcell_sdk::shell::{Access, Effects, FileEffect, Site, Target};

pub use crate::policy::Config;
use crate::policy::{Change, Policy, is_stream};

guard_common::rules! {
    OUTSIDE = "paths.outside", Block, "A change outside the writable folders";
    DENIED = "paths.denied", Block, "A change to a path under `deny`";
    GIT = "paths.git", Block, "A change in a repository's `.git`";
    UNKNOWN = "paths.unknown", Ask, "A write whose path is not known in advance, or code that cannot be seen";
}

/// How much of a word a reason quotes.
const MAX_QUOTED: usize = 80;

/// In a longer line, the commands before a delete are not searched for one that changes its path.
const MAX_EARLIER: usize = 64;

/// Judges a tool call. It blocks a change that is certainly refused, and asks about one that may be.
pub fn judge(
    facts: Facts<'_>,
    config: &Config,
    effects: &Effects,
    look: &dyn Look,
) -> Result<Option<Objection>, ConfigError> {
    let policy = Policy::new(config, &effects.site, facts.transcript_path)?;
    let Some(action) = facts.action else {
        return Ok(None);
    };
    Ok(match action.kind {
        ActionKind::Shell => worst(refusals_of_line(effects, &policy, look), &policy)
            .or_else(|| after_failed_cd(facts, effects, &policy, look)),
        ActionKind::Write | ActionKind::Delete if action.paths.is_empty() => {
            worst([Concern::unsure(UNKNOWN, "the call names no file")], &policy)
        }
        ActionKind::Write => worst(refusals_of_paths(&action.paths, false, &policy, look), &policy),
        ActionKind::Delete => worst(refusals_of_paths(&action.paths, true, &policy, look), &policy),
        _ => None,
    })
}

/// Whether the config lets nothing in the site's project be written.
pub fn leaves_out_project(config: &Config, site: &Site) -> bool {
    Policy::new(config, site, None).is_ok_and(|policy| policy.leaves_out_project())
}

/// The first refusal that blocks, or else the first that asks.
fn worst(refusals: impl IntoIterator<Item = Concern>, policy: &Policy<'_>) -> Option<Objection> {
    let (level, refusal) = policy.levels.worst(refusals)?;
    let (text, advice) = (&refusal.explanation, policy.advice());
    let explanation = if refusal.is_certain {
        format!("{text}. {advice}")
    } else {
        format!("Cannot tell where this writes: {text}. Spell the path out. {advice}")
    };
    Some(Objection::new("protect-paths", refusal.rule.id, level == Level::Block, &explanation))
}

fn refusals_of_paths(
    paths: &[PathBuf],
    deletes: bool,
    policy: &Policy<'_>,
    look: &dyn Look,
) -> impl Iterator<Item = Concern> {
    paths.iter().flat_map(move |path| {
        let location = location_of(path);
        let refusals =
            policy.refusals(&Change { location: &location, aliases: &[], covers_contents: deletes, deletes });
        let is_idle = deletes && !refusals.is_empty() && look.kind_of(&location) == Some(FileKind::Missing);
        if is_idle { Vec::new() } else { refusals }
    })
}

fn refusals_of_line(effects: &Effects, policy: &Policy<'_>, look: &dyn Look) -> impl Iterator<Item = Concern> {
    let of_files = effects.local_files().filter(|file| file.access.changes()).flat_map(|file| {
        let Some(location) = file.target.location() else {
            return Vec::from_iter(unknown_path(effects, file).map(|text| Concern::unsure(UNKNOWN, text)));
        };
        let covers_contents = file.is_recursive || file.access.removes();
        let deletes = file.access == Access::Delete;
        let mut refusals = policy.refusals(&Change { location, aliases: &file.aliases, covers_contents, deletes });
        if !refusals.is_empty() && changes_nothing(effects, file, look) {
            return Vec::new();
        }
        for refusal in &mut refusals {
            refusal.is_certain = matches!(file.target, Target::Certain(_));
        }
        refusals
    });
    of_files.chain(hidden_code::find(effects).map(|code| Concern::unsure(UNKNOWN, code.to_string())))
}

/// After a `cd` into a folder that is not there, the rest of the line may write where it was.
fn after_failed_cd(facts: Facts<'_>, effects: &Effects, policy: &Policy<'_>, look: &dyn Look) -> Option<Objection> {
    let changes_a_file = |file: &FileEffect| file.access.changes() && !file.target.location().is_some_and(is_stream);
    if effects.assumed_folders.is_empty() || !look.has_files() || !effects.local_files().any(changes_a_file) {
        return None;
    }
    let as_doubt = |refusal: Concern| {
        Concern::unsure(refusal.rule, format!("if a `cd` fails, the rest still runs. {}", refusal.explanation))
    };
    let judge = |effects: &Effects| worst(refusals_of_line(effects, policy, look).map(as_doubt), policy);
    match if_cd_fails(facts, effects, look, judge) {
        IfCdFails::Harmless => None,
        IfCdFails::Finds(objection, _) => Some(objection),
        IfCdFails::TooManyWays => worst([Concern::unsure(UNKNOWN, "too many of its `cd`s may fail")], policy),
    }
}

/// Whether it deletes what is not there, or makes a folder that is.
fn changes_nothing(effects: &Effects, file: &FileEffect, look: &dyn Look) -> bool {
    let commands = &effects.script.commands;
    let idle_with = match commands[file.command].name() {
        Some("rm" | "rmdir" | "unlink") if file.access != Access::Write => FileKind::Missing,
        Some("mkdir") if file.access == Access::Adjust => FileKind::Folder,
        _ => return false,
    };
    let Some(location) = file.target.location().filter(|path| !is_glob(&path.absolute())) else {
        return false;
    };
    // An earlier move or link could put something there.
    let mut earlier = commands.iter().take(file.command);
    let is_disk_current = file.command < MAX_EARLIER
        && !earlier.any(|command| matches!(command.likely_name(), Some("mv" | "ln" | "mount")));
    let is_named =
        file.word.as_ref().is_some_and(|word| word.literal().is_some()) && !commands[file.command].hidden_args;
    is_disk_current && is_named && look.kind_of(location) == Some(idle_with)
}

fn unknown_path(effects: &Effects, file: &FileEffect) -> Option<String> {
    let command = &effects.script.commands[file.command];
    // With both the program and the path unknown, as in `$DOCKER rm "$id"`, nothing points to a write.
    if command.is_guess() && !file.is_recursive {
        return None;
    }
    let spelling = match &file.word {
        Some(word) => word.raw().chars().take(MAX_QUOTED).collect(),
        None => format!("what {} is given", command.likely_name().unwrap_or_default()),
    };
    Some(format!("`{spelling}` is not known in advance"))
}

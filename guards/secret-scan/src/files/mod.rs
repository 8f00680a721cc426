//! Stops a call from showing, sending, committing or losing a secret file. A use that prints nothing passes.
//!
//! The name of a file is only the cheap test. What it holds decides, and one that cannot be read may hold anything.

mod contents;
mod disk;
mod earlier;
mod git;
mod kinds;
mod output;
mod pattern;
mod search;
mod sending;
mod shell;
mod shown;
mod stores;
mod variables;

use std::collections::BTreeSet;
use std::path::PathBuf;

use guard_common::{Concern, Facts, FileKind, IfCdFails, Look, Rule, Tool, if_cd_fails, is_temporary, location_of};
use hookcell_sdk::shell::{Command, Effects, FileEffect, Location, Site};
use hookcell_sdk::{Action, ActionKind};

use self::earlier::Earlier;
use self::kinds::Kind;
use self::search::Search;
use self::shown::Extent;
use crate::{
    Config, FILE_COMMIT, FILE_DELETE, FILE_MENTION, FILE_OVERWRITE, FILE_READ, FILE_SEND, FILE_SETTINGS, FILE_UNKNOWN,
};

/// How much of a path a reason quotes.
const LONGEST_QUOTE: usize = 120;

/// What a call does with a file.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Show,
    /// A search of a folder comes upon it.
    Meet,
    Mention,
    Send,
    Commit,
    Overwrite,
    Delete,
}

/// What the rules share while they judge one call.
struct Judge<'a> {
    site: &'a Site,
    skipped: Vec<Location>,
    look: &'a dyn Look,
    earlier: Earlier,
}

pub fn concerns(facts: Facts<'_>, config: &Config, effects: &Effects, look: &dyn Look) -> Vec<Concern> {
    let site = &effects.site;
    let mut judge = Judge { site, skipped: config.skipped_paths(site), look, earlier: Earlier::default() };
    match (facts.prompt, facts.action) {
        (Some(prompt), _) => {
            let paths = mentions(prompt).map(|path| judge.locate(path));
            let secret_files: BTreeSet<Location> = paths.filter(|path| judge.kind_of(path).is_some()).collect();
            secret_files.iter().flat_map(|path| judge.of_shown(Use::Mention, path, Extent::AsSpelled, None)).collect()
        }
        (_, Some(Action { kind: ActionKind::Shell, command: Some(line), .. })) => {
            let mut concerns = shell::concerns(line, effects, &mut judge);
            concerns.extend(after_failed_cd(line, facts, effects, &mut judge));
            concerns
        }
        (_, Some(action)) => of_file_tool(action, facts.tool, &judge),
        _ => Vec::new(),
    }
}

/// After a `cd` into a folder that is not there, the rest of the line may run where it was.
fn after_failed_cd(line: &str, facts: Facts<'_>, effects: &Effects, judge: &mut Judge<'_>) -> Vec<Concern> {
    let takes_folders = |command: &Command| {
        git::running(command, git::STAGING).is_some()
            || Search::of_command(command).is_some_and(|search| search.may_meet_secret_files())
    };
    let names_secret = |file: &FileEffect| file.target.location().is_some_and(|path| judge.kind_of(path).is_some());
    let matters = || effects.script.commands.iter().any(takes_folders) || effects.files.iter().any(names_secret);
    if effects.assumed_folders.is_empty() || !judge.look.has_files() || !matters() {
        return Vec::new();
    }
    let found = if_cd_fails(facts, effects, judge.look, |effects| {
        judge.earlier = Earlier::default();
        Some(shell::concerns(line, effects, judge)).filter(|concerns| !concerns.is_empty())
    });
    match found {
        IfCdFails::Harmless => Vec::new(),
        IfCdFails::Finds(concerns, _) => concerns.into_iter().map(Concern::doubted).collect(),
        IfCdFails::TooManyWays => {
            let explanation = "Cannot tell which files this reaches if a `cd` fails. Put `&&` after each `cd`.";
            vec![Concern::unsure(FILE_UNKNOWN, explanation)]
        }
    }
}

/// Whether the call writes only to secret files.
pub fn are_all_secret(action: &Action, site: &Site) -> bool {
    let is_secret = |path: &PathBuf| kinds::of(&location_of(path), site) == Some(Kind::Secret);
    !action.paths.is_empty() && action.paths.iter().all(is_secret)
}

/// The paths after `@`, whose files an agent puts into the conversation without any tool call.
fn mentions(prompt: &str) -> impl Iterator<Item = &str> {
    prompt.split_whitespace().filter_map(|word| {
        let path = word.trim_start_matches('(').strip_prefix('@')?.split('#').next()?;
        Some(path.trim_start_matches(['"', '\'']).trim_end_matches(['"', '\'', '.', ',', ';', ':', '?', '!', ')']))
    })
}

fn of_file_tool(action: &Action, tool: Option<Tool<'_>>, judge: &Judge<'_>) -> Vec<Concern> {
    let shows_lines = tool.is_some_and(|tool| {
        matches!(tool.name, "Grep" | "grep_code") && !matches!(tool.output_mode, Some("files_with_matches" | "count"))
    });
    // The action's paths have their links followed, and `.env` may lead to a file of any name.
    let spelled = tool.and_then(|tool| tool.file_path).map(|path| judge.locate(path));
    let mut paths: Vec<Location> = action.paths.iter().map(|path| location_of(path)).collect();
    paths.extend(spelled.filter(|spelled| !paths.contains(spelled)));
    let search = tool.filter(|_| shows_lines).map(|tool| Search::of_tool(&tool.arguments.text()));
    if search.is_some() && paths.is_empty() {
        paths.push(judge.locate("."));
    }
    let concern = |path: &Location| match action.kind {
        ActionKind::Read => judge.of_shown(Use::Show, path, Extent::AsSpelled, None),
        ActionKind::Search if shows_lines => judge.of_shown(Use::Show, path, Extent::AsSpelled, search.as_ref()),
        ActionKind::Write => Vec::from_iter(judge.of_lost(Use::Overwrite, path, Extent::AsSpelled)),
        ActionKind::Delete => Vec::from_iter(judge.of_lost(Use::Delete, path, Extent::AsSpelled)),
        _ => Vec::new(),
    };
    paths.iter().flat_map(concern).collect()
}

impl Judge<'_> {
    fn locate(&self, path: &str) -> Location {
        let (start, rest) = path.strip_prefix("~/").map_or((self.site.cwd(), path), |rest| (self.site.home(), rest));
        start.cloned().unwrap_or_default().join(rest)
    }

    /// A copy that the line makes of a secret file is one too, whatever its name.
    fn kind_of(&self, location: &Location) -> Option<Kind> {
        let kind = kinds::of(location, self.site).or_else(|| self.earlier.is_written(location).then_some(Kind::Secret));
        kind.filter(|_| !self.skipped.iter().any(|folder| location.below(folder).is_some()))
    }

    /// Judges a call that overwrites or deletes the files at a path.
    fn of_lost(&self, usage: Use, path: &Location, extent: Extent) -> Option<Concern> {
        if kinds::of(path, self.site) != Some(Kind::Secret) || self.is_scratch(path) {
            return None;
        }
        let concern = self.about(usage, path)?;
        let Some(files) = (extent == Extent::AsSpelled).then(|| self.expand(path)).flatten() else {
            return Some(concern);
        };
        let is_lost = |file: &&Location| self.kind_of(file) == Some(Kind::Secret) && !self.is_replaceable(file);
        self.about(usage, files.iter().find(is_lost)?)
    }

    /// What to say of a use of a secret file, without a look inside.
    fn about(&self, usage: Use, location: &Location) -> Option<Concern> {
        const USE_UNSEEN: &str =
            "Let the program that needs it load it, or list only its names, as `cut -d= -f1` does.";
        const LEAVE_IT_OUT: &str = "Leave that file out of the search, or list only the files that match.";
        const ADD_TO_IT: &str = "Append to it, write an example file, or ask the user to change it.";
        const IGNORE_IT: &str = "List it in .gitignore and leave it unstaged, or name the files to add.";
        let kind = self.kind_of(location)?;
        let (rule, what, advice): (&Rule, _, _) = match (usage, kind) {
            (Use::Show | Use::Mention, Kind::Settings) => {
                (FILE_SETTINGS, "show", "Ask the user for the part that you need.")
            }
            (Use::Meet, Kind::Settings) => (FILE_SETTINGS, "show a line of", LEAVE_IT_OUT),
            (Use::Meet, Kind::Secret) => (FILE_READ, "show a line of", LEAVE_IT_OUT),
            (Use::Show, Kind::Secret) => (FILE_READ, "show", USE_UNSEEN),
            (Use::Mention, Kind::Secret) => {
                (FILE_MENTION, "show the model", "Take out the @, and send the prompt again.")
            }
            (Use::Send, _) => (FILE_SEND, "send out", "Ask the user to send it."),
            (Use::Commit, _) => (FILE_COMMIT, "put into git", IGNORE_IT),
            (Use::Overwrite, _) => (FILE_OVERWRITE, "overwrite", ADD_TO_IT),
            (Use::Delete, _) => (FILE_DELETE, "delete", "Rename it, or ask the user to delete it."),
        };
        let path = self.site.in_project(location).map_or_else(|| location.to_string(), |names| names.join("/"));
        let path: String = path.chars().take(LONGEST_QUOTE).collect();
        let explanation = format!("This would {what} `{path}`, which may hold secrets. {advice}");
        // Settings are made to be shared, and what looks like a secret in them may be an id.
        Some(Concern { rule, explanation, is_certain: usage != Use::Commit || kind == Kind::Secret })
    }

    fn is_scratch(&self, location: &Location) -> bool {
        let is_in_home = self.site.home().is_some_and(|home| location.below(home).is_some());
        is_temporary(location, self.site) && !is_in_home
    }

    fn is_missing(&self, path: &Location) -> bool {
        self.look.kind_of(path) == Some(FileKind::Missing)
    }

    fn is_folder(&self, path: &Location) -> bool {
        self.look.kind_of(path) == Some(FileKind::Folder)
    }

    fn is_file(&self, path: &Location) -> bool {
        matches!(self.look.kind_of(path), Some(FileKind::File { .. }))
    }
}

//! Stops a call from showing, sending, overwriting or deleting a secret file. A use that prints nothing passes.

mod kinds;
mod output;
mod sending;
mod shell;
mod variables;

use guard_common::{Facts, FileKind, Look, Rule, Tool};
use hookcell_sdk::shell::{Effects, Location, Site};
use hookcell_sdk::{Action, ActionKind};

use self::kinds::Kind;
use crate::{Concern, Config, FILE_DELETE, FILE_MENTION, FILE_OVERWRITE, FILE_READ, FILE_SEND, FILE_SETTINGS};

/// How much of a path a reason quotes.
const LONGEST_QUOTE: usize = 120;

/// What a call does with a file.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Show,
    Mention,
    Send,
    Overwrite,
    Delete,
}

/// What the rules share while they judge one call.
struct Judge<'a> {
    site: &'a Site,
    skipped: Vec<Location>,
    look: &'a dyn Look,
}

pub fn concerns(facts: Facts<'_>, config: &Config, effects: &Effects, look: &dyn Look) -> Vec<Concern> {
    let site = &effects.site;
    let judge = Judge { site, skipped: config.skipped_paths(site), look };
    match (facts.prompt, facts.action) {
        (Some(prompt), _) => {
            Vec::from_iter(mentions(prompt).find_map(|path| judge.concern(Use::Mention, &judge.locate(path))))
        }
        (_, Some(Action { kind: ActionKind::Shell, command: Some(line), .. })) => {
            shell::concerns(line, effects, &judge)
        }
        (_, Some(action)) => of_file_tool(action, facts.tool, &judge),
        _ => Vec::new(),
    }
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
    let usage = match action.kind {
        ActionKind::Read => Use::Show,
        ActionKind::Search if shows_lines => Use::Show,
        ActionKind::Write => Use::Overwrite,
        ActionKind::Delete => Use::Delete,
        _ => return Vec::new(),
    };
    // The action's paths have their links followed, and `.env` may lead to a file of any name.
    let spelled = tool.and_then(|tool| tool.file_path).map(|path| judge.locate(path));
    let real = action.paths.iter().map(|path| Location::new(&path.to_string_lossy()));
    real.chain(spelled).filter_map(|location| judge.concern(usage, &location)).collect()
}

impl Judge<'_> {
    fn locate(&self, path: &str) -> Location {
        let (start, rest) = path.strip_prefix("~/").map_or((self.site.cwd(), path), |rest| (self.site.home(), rest));
        start.cloned().unwrap_or_default().join(rest)
    }

    fn kind_of(&self, location: &Location) -> Option<Kind> {
        kinds::of(location, self.site).filter(|_| !self.skipped.iter().any(|folder| location.below(folder).is_some()))
    }

    fn concern(&self, usage: Use, location: &Location) -> Option<Concern> {
        self.concern_after(usage, location, true)
    }

    /// `is_disk_current` is false if an earlier part of the line may change what a look would find.
    fn concern_after(&self, usage: Use, location: &Location, is_disk_current: bool) -> Option<Concern> {
        const USE_UNSEEN: &str =
            "Let the program that needs it load it, or list only its names, as `cut -d= -f1` does.";
        const ADD_TO_IT: &str = "Append to it, write an example file, or ask the user to change it.";
        let (rule, what, advice): (&Rule, _, _) = match (usage, self.kind_of(location)?) {
            (Use::Show | Use::Mention, Kind::Settings) => {
                (FILE_SETTINGS, "show", "Ask the user for the part that you need.")
            }
            (Use::Show, Kind::Secret) => (FILE_READ, "show", USE_UNSEEN),
            (Use::Mention, Kind::Secret) => {
                (FILE_MENTION, "show the model", "Take out the @, and send the prompt again.")
            }
            (Use::Send, _) => (FILE_SEND, "send out", "Ask the user to send it."),
            (Use::Overwrite | Use::Delete, Kind::Settings) => return None,
            (Use::Overwrite | Use::Delete, _) if self.is_scratch(location) => return None,
            (Use::Overwrite | Use::Delete, _) if is_disk_current && self.is_replaceable(usage, location) => {
                return None;
            }
            (Use::Overwrite, _) => (FILE_OVERWRITE, "overwrite", ADD_TO_IT),
            (Use::Delete, _) => (FILE_DELETE, "delete", "Rename it, or ask the user to delete it."),
        };
        let path = self.site.in_project(location).map_or_else(|| location.to_string(), |names| names.join("/"));
        let path: String = path.chars().take(LONGEST_QUOTE).collect();
        Some(Concern { rule, explanation: format!("This would {what} `{path}`, which may hold secrets. {advice}") })
    }

    fn is_scratch(&self, location: &Location) -> bool {
        let is_in_home = self.site.home().is_some_and(|home| location.below(home).is_some());
        self.site.temp_folder_of(location).is_some() && self.site.in_project(location).is_none() && !is_in_home
    }

    /// Whether nothing would be lost with the file.
    fn is_replaceable(&self, usage: Use, location: &Location) -> bool {
        let Some(name) = location.names().last().filter(|name| !name.contains(['*', '?', '['])) else {
            return false;
        };
        match self.look.kind_of(location) {
            Some(FileKind::Missing) => usage == Use::Overwrite,
            Some(FileKind::File { is_empty, .. }) => is_empty || self.is_committed(&location.join(".."), name),
            // Python's environments are often named `.env`.
            Some(FileKind::Folder) => {
                matches!(self.look.kind_of(&location.join("pyvenv.cfg")), Some(FileKind::File { .. }))
            }
            Some(FileKind::Other) | None => false,
        }
    }

    fn is_committed(&self, folder: &Location, name: &str) -> bool {
        let path = format!("./{name}");
        // Any other letter marks a file whose changes git was told to overlook.
        self.look.git(folder, &["ls-files", "-v", "--", &path]).is_some_and(|listed| listed.starts_with("H "))
            && self.look.git(folder, &["diff-index", "--quiet", "HEAD", "--", &path]).is_some()
    }
}

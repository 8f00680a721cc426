//! Makes the user confirm a tool call that would change hookcell itself.
//!
//! This stops a model that tries the obvious way round a block. It cannot stop one with an unrestricted shell.

mod arrivals;
mod env_files;
mod files;
mod starter;

use std::path::{Path, PathBuf};

use hookcell_protocol::{ActionKind, Decision};
use hookcell_shell::{Command, Effects, GitCommand, Machine, Target, Word};

use self::env_files::DotEnv;
use self::files::{OwnFiles, names_own_file};
pub use self::starter::Starter;
use super::Loaded;
use crate::base::text;
use crate::model::{Event, Outcome};

const SUBCOMMANDS: &[&str] =
    &["trust", "add", "update", "remove", "pause", "install", "uninstall", "allow", "confine", "setup", "policy"];
const GIT_READS: [&str; 8] = ["add", "blame", "commit", "diff", "grep", "log", "show", "status"];
const FLAGS_WITH_VALUES: [&str; 4] = ["--profile", "--settings", "--project", "--policy"];

impl Loaded {
    /// `event` is the call as it would run.
    pub(super) fn guard_self(&self, event: &mut Event, outcome: &mut Outcome) {
        if outcome.decision == Decision::Block {
            return;
        }
        if let Some(attempt) = self.attempt(event) {
            outcome.ask(&format!("hookcell: this call {attempt}, which could switch your hooks off."));
        }
    }

    /// How the call would change hookcell, in words that follow "this call".
    fn attempt(&self, event: &mut Event) -> Option<String> {
        let places = &self.stores.places;
        event.describe(places);
        let action = event.action()?;
        let own = OwnFiles::of(self);
        if matches!(action.kind, ActionKind::Write | ActionKind::Delete) {
            let removes = action.kind == ActionKind::Delete;
            let paths = event.spelled_paths(places);
            if let Some(path) = paths.iter().find(|path| own.include(path, removes)) {
                return Some(changes(path));
            }
            let dot_env = self.dot_env().filter(|_| !removes)?;
            return paths
                .iter()
                .find(|path| dot_env.is_spoiled_by_tool(path, event))
                .map(|path| may_set_variable(path));
        }
        let line = action.command.as_deref()?;
        let site = event.site(places, &places.home.to_string_lossy());
        let attempt = self.attempt_in_line(line, &event.command_line()?.effects(&site), &own);
        if attempt.is_some() || event.text("tool_name") != Some("PowerShell") {
            return attempt;
        }
        // PowerShell's translation leaves out expressions, which look much as they do in bash.
        self.attempt_in_line(line, &hookcell_shell::effects(line, &site), &own)
    }

    fn attempt_in_line(&self, line: &str, effects: &Effects, own: &OwnFiles<'_>) -> Option<String> {
        if let Some(subcommand) = effects.local_commands().find_map(|command| self.subcommand_of(command, line)) {
            return Some(format!("runs `hookcell {}`", text::excerpt(subcommand)));
        }
        let mut changed = effects.local_files().filter(|file| file.access.changes());
        if let Some(path) = changed.find_map(|file| own.changed_by(file, effects)) {
            return Some(changes(&path));
        }
        if let Some(folder) = arrivals::folder_filled_by(effects, &self.stores.places) {
            return Some(format!("may put hook settings in {}", text::excerpt(&folder.to_string_lossy())));
        }
        if let Some(path) = self.handed_to_unknown_program(effects, own) {
            return Some(changes(&path));
        }
        let dot_env = self.dot_env();
        if let Some(path) = dot_env.as_ref().and_then(|dot_env| dot_env.spoiled_by_line(effects)) {
            return Some(may_set_variable(&path));
        }
        let names_dot_env = || dot_env.is_some_and(|dot_env| dot_env.is_named_with_variable(line));
        let may_be_hidden = may_change_anything(effects) && (names_own_file(line) || names_dot_env());
        may_be_hidden.then(|| "may change hookcell's files, or an agent's hook settings".into())
    }

    fn dot_env(&self) -> Option<DotEnv<'_>> {
        DotEnv::of(self.options.calling_agent(), &self.stores.places)
    }

    fn is_hookcell(&self, command: &Command) -> bool {
        let own_name = self.options.binary.as_deref().and_then(Path::file_name);
        command.likely_name().is_some_and(|name| name == "hookcell" || own_name.is_some_and(|own| own == name))
    }

    /// See [`subcommand_in`], for a command that is hookcell or may be.
    fn subcommand_of<'a>(&self, command: &'a Command, line: &str) -> Option<&'a str> {
        // As in `"$(which hookcell)" pause`.
        let is_unknown = command.likely_name().is_none();
        if self.is_hookcell(command) || (is_unknown && line.contains("hookcell")) {
            return subcommand_in(command);
        }
        // Few other programs have this one, so the name need not show at all.
        is_unknown.then(|| subcommand_in(command).filter(|name| *name == "allow"))?
    }

    /// One of hookcell's paths among the arguments of a program that may write whatever it is given, such as `yq -i`.
    fn handed_to_unknown_program(&self, effects: &Effects, own: &OwnFiles<'_>) -> Option<PathBuf> {
        let locator = effects.locator();
        for (index, command) in effects.script.commands.iter().enumerate() {
            let is_suspect = |word: &&Word| names_own_file(word.raw()) && Some(*word) != command.script();
            let suspects: Vec<&Word> = command.args.iter().filter(is_suspect).collect();
            if suspects.is_empty() || command.machine() != Machine::Local || !self.may_write_arguments(command) {
                continue;
            }
            for word in suspects {
                let targets = locator.locate(index, word);
                if let Some(path) = targets.iter().find_map(|target| own.reached_by(target, Some(word), false)) {
                    return Some(path);
                }
            }
        }
        None
    }

    fn may_write_arguments(&self, command: &Command) -> bool {
        match GitCommand::of(command, &[]) {
            Some(git) => !git.subcommand.literal().is_some_and(|name| GIT_READS.contains(&name)),
            None => !command.has_no_other_writes() && !self.is_hookcell(command),
        }
    }
}

/// The subcommand, if it is one that loosens things, or could be.
fn subcommand_in(command: &Command) -> Option<&str> {
    let has = |flag: &str| command.args.iter().any(|word| word.literal() == Some(flag));
    if has("--help") || has("-h") {
        return None;
    }
    let mut words = command.args.iter();
    while let Some(word) = words.next() {
        match word.literal() {
            Some(flag) if FLAGS_WITH_VALUES.contains(&flag) => drop(words.next()),
            Some(flag) if flag.starts_with('-') => {}
            Some("update") if has("--check") => return None,
            Some(subcommand) => return SUBCOMMANDS.contains(&subcommand).then_some(subcommand),
            None => return Some(word.raw()),
        }
    }
    command.hidden_args.then_some("...")
}

fn changes(path: &Path) -> String {
    format!("changes {}", text::excerpt(&path.to_string_lossy()))
}

fn may_set_variable(path: &Path) -> String {
    format!("may set a variable that your agent obeys in {}", text::excerpt(&path.to_string_lossy()))
}

/// Whether the line runs code, or removes a path, that cannot be seen.
fn may_change_anything(effects: &Effects) -> bool {
    let runs_own_language = |command: &Command| command.is_interpreter() || command.name() == Some("apply_patch");
    effects.is_repaired
        || effects.local_unknown().next().is_some()
        || effects.local_commands().any(runs_own_language)
        || effects.local_files().any(|file| file.access.removes() && file.target == Target::Unknown)
}

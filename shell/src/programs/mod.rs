//! What is known about particular programs: what they run, print, read, write and delete.
//!
//! `table` is the one place that finds a program by its name. The other modules hold the rules that it points to.

mod archives;
mod carriers;
mod copies;
mod deletes;
mod disks;
mod fd;
mod files;
mod find;
mod git;
mod guesses;
mod inline;
mod interpreters;
mod launch;
mod listings;
mod output;
mod runners;
mod shells;
mod table;
mod windows;
mod windows_words;
mod wrappers;

pub use archives::Unpacking;
pub(crate) use files::{PathUse, Paths};
pub use git::{GitCommand, GitSettings};
pub use inline::InlineCall;
pub(crate) use interpreters::script;
pub(crate) use launch::{Action, Launch, Place, Process};
pub(crate) use listings::{Listing, fed_to, on_input, substituted_in};
pub(crate) use output::{mktemp_folder, output, printed_path};
pub use windows::powershell_as_bash;

use crate::{Access, Code, Command, Site, Word};
use table::{Runs, lookup};

/// What a command certainly runs in turn.
pub(crate) fn launch(command: &Command) -> Option<Launch> {
    certain_launch(lookup(command.name()?)?.runs, command)
}

fn certain_launch(runs: Runs, command: &Command) -> Option<Launch> {
    match runs {
        Runs::Wrapper(wrapper) => wrappers::launch(&wrapper, command),
        Runs::Shell => shells::shell(command),
        Runs::ForeignShell => shells::foreign_shell(command),
        Runs::Special(rule) => rule(command),
        Runs::Parallel => Some(runners::unread_parallel()),
        Runs::Nothing
        | Runs::Runner(_)
        | Runs::Interpreter(_)
        | Runs::Likely(_)
        | Runs::Git
        | Runs::Ssh
        | Runs::Carrier => None,
    }
}

/// What a command very likely runs in turn. `earlier` are the commands that come before it.
pub(crate) fn likely_launch(command: &Command, earlier: &[Command], site: &Site) -> Option<Launch> {
    let Some(program) = command.likely_name().and_then(lookup) else {
        return guesses::launch(command);
    };
    match program.runs {
        Runs::Runner(runner) => runners::launch(&runner, command),
        Runs::Parallel => runners::parallel(command),
        Runs::Likely(rule) => rule(command),
        Runs::Interpreter(_) if matches!(command.likely_name(), Some("pwsh" | "powershell")) => {
            windows::powershell(command)
        }
        Runs::Interpreter(_) => Some(inline::launch(command)),
        Runs::Git => git::launch(command, earlier),
        Runs::Ssh => carriers::ssh(command, site),
        Runs::Carrier => carriers::shell_inside(command),
        certain => certain_launch(certain, command),
    }
}

/// Where an interpreter takes its code from, unless that is a file.
pub(crate) fn interpreted_code(command: &Command) -> Option<Code> {
    match runs(command) {
        Runs::Interpreter(interpreter) => inline::code(&interpreter, command),
        _ => None,
    }
}

impl Command {
    /// Whether it runs code in a language other than the shell's, as `python` and `node` do.
    pub fn is_interpreter(&self) -> bool {
        matches!(runs(self), Runs::Interpreter(_))
    }

    /// Whether it may run some of its arguments in a container or on a hosting service, as `docker` does.
    pub fn is_carrier(&self) -> bool {
        matches!(runs(self), Runs::Carrier)
    }

    /// Whether the program is known to write nothing but its [`written_paths`](Self::written_paths).
    pub fn has_no_other_writes(&self) -> bool {
        self.name().and_then(lookup).is_some_and(|program| program.has_no_other_writes)
    }
}

fn runs(command: &Command) -> Runs {
    command.likely_name().and_then(lookup).map_or(Runs::Nothing, |program| program.runs)
}

/// The paths that a command's arguments and inline code tell it to use.
pub(crate) fn path_uses(command: &Command, site: &Site) -> Vec<PathUse> {
    let mut uses = uses_in_arguments(command.likely_name(), command);
    uses.extend(inline::deleted_trees(command, site));
    uses
}

/// The words that name what a command changes, for [`Command::written_paths`].
pub(crate) fn written(command: &Command) -> Vec<Word> {
    let mut words: Vec<Word> = uses_in_arguments(command.name(), command)
        .iter()
        .filter(|path_use| path_use.access.changes() && path_use.access != Access::Format)
        .filter_map(|path_use| path_use.paths.word().cloned())
        .collect();
    // The destination of a copy is used twice: as a file and as a folder.
    words.dedup();
    words
}

fn uses_in_arguments(name: Option<&str>, command: &Command) -> Vec<PathUse> {
    match name.and_then(lookup).and_then(|program| program.files) {
        Some(rule) => rule(command),
        None => Vec::new(),
    }
}

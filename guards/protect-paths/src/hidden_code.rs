//! Shell code that a line runs and does not show, so that its writes cannot be seen.
//!
//! Script files are left alone, like any other program.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use hookcell_sdk::shell::{Code, Command, Effects, FileEffect, Stdin, Unknown, UnknownKind};

use crate::policy::is_stream;

pub fn find(effects: &Effects) -> Option<&Unknown> {
    let readers = LazyCell::new(|| shells_that_only_read(effects));
    effects.local_unknown().find(|unknown| {
        let command = unknown.command.and_then(|index| effects.script.commands.get(index));
        let only_reads = || unknown.command.is_some_and(|index| readers.contains(&index));
        match (unknown.kind, command) {
            (UnknownKind::Syntax | UnknownKind::Limit, _) => true,
            (_, Some(command)) if command.is_guess() => false,
            (UnknownKind::Stdin, Some(shell)) => !matches!(shell.stdin, Stdin::File(_)),
            (UnknownKind::Code, Some(shell)) if lacks_only_file_names(shell) && only_reads() => false,
            (UnknownKind::Code, Some(shell)) => shell.script().is_none() && !loads_environment(shell),
            _ => false,
        }
    })
}

/// `eval "$(tool init)"` and `source <(tool completion)`.
fn loads_environment(command: &Command) -> bool {
    let (Some("eval" | "source" | "."), [word]) = (command.name(), command.args.as_slice()) else {
        return false;
    };
    word.prefix().is_empty() && !word.commands().is_empty()
}

/// `xargs -I{} sh -c 'cat {}'`: only file names are unknown.
fn lacks_only_file_names(shell: &Command) -> bool {
    let Some(Code::Text(words)) = shell.code() else {
        return false;
    };
    let is_spelled_out = words.iter().all(|word| word.variables().is_empty() && word.commands().is_empty());
    shell.hidden_args && is_spelled_out
}

/// The indices of the commands that run only known programs, in a line that writes nothing.
fn shells_that_only_read(effects: &Effects) -> BTreeSet<usize> {
    let is_harmless = |file: &FileEffect| !file.access.changes() || file.target.location().is_some_and(is_stream);
    if !effects.files.iter().all(is_harmless) {
        return BTreeSet::new();
    }
    let parents_of = |is_known: bool| -> BTreeSet<usize> {
        let commands = effects.script.commands.iter().filter(|command| command.has_no_other_writes() == is_known);
        commands.filter_map(|command| command.parent).collect()
    };
    &parents_of(true) - &parents_of(false)
}

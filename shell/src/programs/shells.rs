//! Shells, and the builtins that take shell code: where the code that they run comes from.

use super::{Action, Launch, Process};
use crate::{Command, Options, UnknownKind, Word};

const SHELLS: [&str; 10] = ["ash", "bash", "dash", "hush", "ksh", "ksh93", "mksh", "rbash", "sh", "zsh"];

/// Shells with another grammar, whose code can be found but not read.
const FOREIGN_SHELLS: [&str; 3] = ["csh", "fish", "tcsh"];

/// Where a shell takes its code from.
pub(super) enum Source<'a> {
    Code(&'a Word),
    File(&'a Word),
    Stdin,
    /// The arguments end where the code or the file should be.
    Missing,
    /// It only prints its version or its help.
    Nothing,
    Unclear,
}

pub(super) fn is_shell(name: &str) -> bool {
    SHELLS.contains(&name) || FOREIGN_SHELLS.contains(&name)
}

pub(super) fn launch(name: &str, command: &Command) -> Option<Launch> {
    let args = without_dashes(&command.args);
    let (process, action) = match name {
        "eval" => (Process::Same, Action::Code(Word::join(args))),
        "trap" => (Process::Same, trap(&command.args)?),
        "source" | "." => (Process::Same, file(args.first()?)?),
        _ if is_shell(name) => (Process::Child, action(&command.args, command.hidden_args)?),
        _ => return None,
    };
    let action = if FOREIGN_SHELLS.contains(&name) { Action::Unknown(UnknownKind::Code) } else { action };
    Some(Launch::of(process, [action]))
}

/// What a shell with these arguments runs, other than a script file that has a name.
pub(super) fn action(args: &[Word], hidden_args: bool) -> Option<Action> {
    match source(args) {
        Source::Code(code) => Some(Action::Code(code.clone())),
        Source::File(path) => file(path),
        Source::Stdin | Source::Missing if hidden_args => Some(Action::Unknown(UnknownKind::Code)),
        Source::Stdin => Some(Action::Stdin),
        Source::Missing | Source::Nothing => None,
        Source::Unclear => Some(Action::Unknown(UnknownKind::Options)),
    }
}

pub(super) fn without_dashes(args: &[Word]) -> &[Word] {
    match args.split_first() {
        Some((first, rest)) if first.literal() == Some("--") => rest,
        _ => args,
    }
}

fn file(path: &Word) -> Option<Action> {
    match path.literal() {
        Some("/dev/stdin" | "/dev/fd/0" | "/proc/self/fd/0") => Some(Action::Stdin),
        Some(path) if !is_stream(path) => None,
        _ => Some(Action::Unknown(UnknownKind::Code)),
    }
}

/// Whether `path` may be a descriptor rather than a file that holds a script.
pub(super) fn is_stream(path: &str) -> bool {
    let mut names = path.rsplit('/').filter(|name| !matches!(*name, "" | "."));
    matches!((names.next(), names.next()), (Some("stdin"), _) | (_, Some("fd")))
}

fn trap(args: &[Word]) -> Option<Action> {
    let options = Options::parse_leading(args, "l p P");
    let handler = options.operands.first().filter(|_| !options.has_any("l p P"))?;
    let resets =
        handler.literal().is_some_and(|text| options.operands.len() == 1 || text == "-" || text.parse::<u8>().is_ok());
    (!resets).then(|| Action::Later(handler.clone()))
}

/// Shells do not use getopt: `+x` is an option, `-c` takes no value, and `-o` takes the next word
/// even in the middle of a bundle.
pub(super) fn source(args: &[Word]) -> Source<'_> {
    let (mut has_code, mut reads_stdin) = (false, false);
    let mut args = args.iter().peekable();
    while let Some(arg) = args.next_if(|arg| arg.prefix().starts_with(['-', '+'])) {
        let values = match arg.literal() {
            None | Some("--rcfile" | "--init-file") => return Source::Unclear,
            Some("-" | "--") => break,
            Some("--version" | "--help") => return Source::Nothing,
            Some("--emulate") => 1,
            Some(long) if long.starts_with("--") => 0,
            Some(bundle) => {
                has_code |= bundle.contains('c');
                reads_stdin |= bundle.contains('s');
                bundle.matches(['o', 'O']).count()
            }
        };
        if args.by_ref().take(values).any(Word::may_split) {
            return Source::Unclear;
        }
    }
    match args.next() {
        // With both, dash runs the code and then its input.
        Some(_) if has_code && reads_stdin => Source::Unclear,
        Some(code) if has_code => Source::Code(code),
        None if has_code => Source::Missing,
        Some(path) if !reads_stdin => Source::File(path),
        _ => Source::Stdin,
    }
}

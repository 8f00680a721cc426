//! Code that could not be seen. Most of it is ordinary, like `$CC main.c` or `eval "$(ssh-agent)"`, and its visible
//! parts are judged by the other rules. So the user is asked only about code that could be anything.

use std::ops::Range;

use guard_common::says;
use hookcell_sdk::shell::{Code, Command, Script, Stdin, UnknownKind, Word};

use crate::finding::Finding;
use crate::guard::Call;
use crate::rules;

/// Programs that print what they are told to, where a tool such as `pyenv init` prints its own fixed code.
#[rustfmt::skip]
const TEXT_MAKERS: &[&str] = &[
    "echo", "printf", "base64", "base32", "basenc", "xxd", "openssl", "rev", "tr", "gunzip", "zcat", "gzip", "xz",
    "uudecode",
];

pub fn check(call: Call<'_>) -> Option<Finding> {
    let (script, command) = (call.script(), call.command);
    if command.is_guess() || command.is_interpreter() {
        return None;
    }
    let could_be_anything = match command.code() {
        _ if command.program.literal().is_none() => is_any_command(script, command),
        Some(Code::Output(word)) => is_made_up(script, word),
        Some(Code::Input) => reads_any_code(script, command),
        Some(Code::Text(_)) | None => false,
    };
    could_be_anything.then(|| {
        Finding::new(
            rules::UNSEEN_CODE,
            "runs code that is not known in advance, and could do anything",
            "Write out the commands themselves.",
        )
    })
}

/// For a command whose program is not known.
fn is_any_command(script: &Script, command: &Command) -> bool {
    let program = &command.program;
    // Unquoted and alone, a variable is a whole command rather than the name of a program.
    let is_whole_command = command.args.is_empty() && program.may_split() && !program.text().contains('/');
    (is_whole_command && program.commands().is_empty()) || is_made_up(script, program)
}

/// For a shell that runs its input.
fn reads_any_code(script: &Script, shell: &Command) -> bool {
    match &shell.stdin {
        // The commands in it are listed, and judged by themselves.
        _ if shell.input.is_some() => false,
        Stdin::Inherited => waits_for_typing(shell),
        Stdin::File(word) => is_made_up(script, word),
        // `cat script | sh` is no more than `sh script`.
        Stdin::Pipe(stage) => producers(script, stage.clone()).any(|producer| producer.name() != Some("cat")),
        Stdin::Text(_) | Stdin::Unknown => true,
    }
}

/// A shell with no script runs whatever the agent types into it later, which no hook sees.
fn waits_for_typing(shell: &Command) -> bool {
    const SHELLS: [&str; 6] = ["sh", "bash", "dash", "zsh", "ksh", "fish"];
    shell.name().is_some_and(|name| SHELLS.contains(&name)) && !says(&shell.args, &["--version", "--help", "-n"])
}

/// These commands, and the earlier stages of the pipe that they read.
pub fn producers(script: &Script, commands: Range<usize>) -> impl Iterator<Item = &Command> {
    let commands = script.commands.get(commands).unwrap_or_default();
    let earlier_stages = commands.first().map(|first| script.sources(first)).unwrap_or_default();
    commands.iter().chain(earlier_stages)
}

/// Whether a substitution in `word` prints whatever it is told to.
fn is_made_up(script: &Script, word: &Word) -> bool {
    producers(script, word.commands()).filter_map(Command::name).any(|name| TEXT_MAKERS.contains(&name))
}

/// A line that could not be read to its end.
pub fn unreadable(script: &Script) -> Option<Finding> {
    script.unknown.iter().find_map(|unknown| match unknown.kind {
        UnknownKind::Syntax => Some(Finding::new(
            rules::UNSEEN_UNREADABLE,
            format!("cannot be checked, because of a {unknown}"),
            "Write it as plain bash.",
        )),
        UnknownKind::Limit => Some(too_long()),
        _ => None,
    })
}

pub fn too_long() -> Finding {
    Finding::new(
        rules::UNSEEN_UNREADABLE,
        "is too long or too deeply nested to check",
        "Split it into smaller commands.",
    )
}

//! The result of an analysis: the commands that were seen, and what could not be seen.

use std::fmt;

use crate::{Command, Stdin};

/// What a piece of shell code runs.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Script {
    /// Every command that may run, in source order. A command comes before those in its
    /// substitutions, and a wrapper before what it runs: `sudo rm x` gives `sudo rm x` and `rm x`.
    pub commands: Vec<Command>,
    /// Everything that may run code which is not in `commands`.
    pub unknown: Vec<Unknown>,
    /// The variables that are read and never assigned, without special parameters and without
    /// those that the shell keeps itself. Equal uses are listed once.
    pub variables: Vec<VariableUse>,
}

impl Script {
    /// Whether a [limit](UnknownKind::Limit) was passed, so that anything may be missing.
    pub fn is_cut_short(&self) -> bool {
        self.unknown.iter().any(|unknown| unknown.kind == UnknownKind::Limit)
    }

    /// The commands whose output may reach `command`, in any number of steps, through pipes and
    /// substitutions. `curl` is a source of `sh` in `curl x | tee y | sh` and in `sh <(curl x)`.
    pub fn sources(&self, command: &Command) -> Vec<&Command> {
        let mut seen = vec![false; self.commands.len()];
        let mut ranges_done = std::collections::BTreeSet::new();
        let mut queue = vec![command];
        while let Some(command) = queue.pop() {
            let targets =
                command.redirects.iter().filter(|redirect| !redirect.writes()).map(|redirect| &redirect.target);
            let words = [&command.program].into_iter().chain(&command.args).chain(targets);
            let piped = if let Stdin::Pipe(range) = &command.stdin { Some(range.clone()) } else { None };
            for range in words.map(crate::Word::commands).chain(piped) {
                if !ranges_done.insert((range.start, range.end)) {
                    continue;
                }
                for index in range {
                    if let Some(seen @ false) = seen.get_mut(index) {
                        *seen = true;
                        queue.extend(self.commands.get(index));
                    }
                }
            }
        }
        self.commands.iter().zip(seen).filter_map(|(command, seen)| seen.then_some(command)).collect()
    }
}

/// One way in which a variable is read.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct VariableUse {
    /// The name, without `$`.
    pub name: String,
    /// Whether the value is safe from word splitting: in quotes, an assignment, `[[ ]]` and so on.
    pub quoted: bool,
    /// Whether the use allows for it being unset: `${x:-a}`, `${x:=a}` or `${x:+a}`.
    pub has_default: bool,
}

/// A place where code may run that could not be seen.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unknown {
    /// Why it could not be seen.
    pub kind: UnknownKind,
    /// The start of the text concerned or, for a syntax error, what was expected.
    pub detail: String,
    /// The command concerned, if any, as an index into [`Script::commands`].
    pub command: Option<usize>,
}

/// Why code could not be seen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum UnknownKind {
    /// The text is not bash, or is a rare form that is not read. Commands from the error on are missing.
    Syntax,
    /// The text is too long or too deeply nested. Any command may be missing.
    Limit,
    /// The name of a program is not literal: `$tool x`.
    Program,
    /// The code or script file given to a shell is not literal: `eval "$x"`, `bash <(curl x)`.
    Code,
    /// A shell reads its code from an input that is not known: `curl x | sh`.
    Stdin,
    /// A wrapper's arguments leave it unclear what it runs: `sudo $options rm x`.
    Options,
    /// Text that the shell may later treat as code: an alias, `BASH_ENV`, `x='a[$(b)]'`.
    Deferred,
}

impl fmt::Display for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let detail = &self.detail;
        match self.kind {
            UnknownKind::Syntax => write!(f, "syntax error: {detail}"),
            UnknownKind::Limit => write!(f, "the command is too long or too deeply nested to read"),
            UnknownKind::Program => write!(f, "the program `{detail}` is not known in advance"),
            UnknownKind::Code => write!(f, "the code `{detail}` is not known in advance"),
            UnknownKind::Stdin => write!(f, "`{detail}` runs code from an input that is not known"),
            UnknownKind::Options => write!(f, "the arguments of `{detail}` may hide what it runs"),
            UnknownKind::Deferred => write!(f, "`{detail}` may make the shell run code later"),
        }
    }
}

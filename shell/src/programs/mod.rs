//! What is known about particular programs: what they run, print and write.

mod interpreters;
mod output;
mod shells;
mod wrappers;
mod writes;

pub(crate) use interpreters::script;
pub(crate) use output::output;
pub(crate) use writes::written;

use crate::{Command, UnknownKind, Word};

/// What a command runs in turn, and in which surroundings.
#[derive(Default)]
pub(crate) struct Launch {
    pub actions: Vec<Action>,
    pub process: Process,
    pub place: Place,
    /// The `NAME=value` words that it adds to the environment.
    pub assignments: Vec<Word>,
}

pub(crate) enum Action {
    /// A program and its arguments, maybe with more added, and maybe in an unknown directory.
    Run {
        words: Vec<Word>,
        adds_args: bool,
        elsewhere: bool,
    },
    Code(Word),
    /// Code that runs at some later time.
    Later(Word),
    /// The code on standard input.
    Stdin,
    Unknown(UnknownKind),
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Process {
    /// The shell itself, as for `eval`.
    Same,
    #[default]
    Child,
    /// A child whose variables may all differ, as for `sudo`.
    NewEnvironment,
}

#[derive(Default)]
pub(crate) enum Place {
    #[default]
    Same,
    At(Word),
    Unknown,
}

impl Action {
    fn run(words: &[Word]) -> Self {
        Self::Run { words: words.to_vec(), adds_args: false, elsewhere: false }
    }
}

impl Launch {
    fn of(process: Process, actions: impl IntoIterator<Item = Action>) -> Self {
        Self { actions: actions.into_iter().collect(), process, ..Self::default() }
    }
}

pub(crate) fn launch(command: &Command) -> Option<Launch> {
    let name = command.name()?;
    shells::launch(name, command).or_else(|| wrappers::launch(name, command))
}

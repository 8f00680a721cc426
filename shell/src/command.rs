//! One run of a program, with its arguments, redirections and surroundings.

use std::ops::Range;

use crate::Word;

/// A program, builtin or function that the script may run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Command {
    /// What is run. It is the empty literal for a redirection without a program, like `> file`.
    pub program: Word,
    /// The arguments after the program.
    pub args: Vec<Word>,
    /// The `NAME=value` words before the program, or those that a wrapper like `env` gives it.
    pub assignments: Vec<Word>,
    /// The redirections of the enclosing groups, loops and wrappers, then its own.
    pub redirects: Vec<Redirect>,
    /// Where it runs: `.` at the start, else relative to the start or absolute, with `..` resolved
    /// as text. `None` when unknown, as after a `cd` that only may have happened.
    ///
    /// A `cd` that is certainly reached is taken to succeed, unless [its folder is missing](crate::Site::without).
    pub directory: Option<String>,
    /// What its standard input is connected to.
    pub stdin: Stdin,
    /// The text on its standard input, if that is its own heredoc or here-string, or is piped
    /// straight from a plain `echo`, `printf` or `cat`. A final newline may be missing.
    pub input: Option<Word>,
    /// Whether `xargs` or `find` gives it arguments that cannot be seen. Words that hold their
    /// placeholder, such as `{}`, are not literal.
    pub hidden_args: bool,
    /// The wrapper, shell, `eval` or `trap` that runs it, as an index into
    /// [`Script::commands`](crate::Script::commands).
    pub parent: Option<usize>,
    pub(crate) script: Option<Word>,
    pub(crate) written: Vec<Word>,
    pub(crate) code: Option<Code>,
    pub(crate) surroundings: Surroundings,
}

/// What a command takes over from the programs that run it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Surroundings {
    pub machine: Machine,
    pub is_guess: bool,
    pub is_in_loop: bool,
    /// The start and the end of the commands that `&&` puts before it.
    pub required: (u32, u32),
    /// Whether one of them moved to a folder that cannot be told, as `sudo -i` does.
    pub starts_in_unknown_folder: bool,
}

/// Where a command runs, and so whose files it uses. The later, the further from this machine's.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Machine {
    /// Where the line itself runs.
    #[default]
    Local,
    /// Behind `ssh`. Its paths are worked out as if it ran here.
    Remote,
    /// In a container, or on a hosting service.
    Container,
}

/// Where a shell or an interpreter takes its code from, when that is not a script file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Code {
    /// These words, which may have unknown parts: `sh -c`, `eval`, `python -c`.
    Text(Vec<Word>),
    /// The output of the process substitution in this word: `bash <(curl x)`.
    Output(Word),
    /// Its standard input.
    Input,
}

impl Command {
    pub(crate) fn new(program: Word) -> Self {
        Self {
            program,
            args: Vec::new(),
            assignments: Vec::new(),
            redirects: Vec::new(),
            directory: None,
            stdin: Stdin::Inherited,
            input: None,
            hidden_args: false,
            parent: None,
            script: None,
            written: Vec::new(),
            code: None,
            surroundings: Surroundings::default(),
        }
    }

    /// The file name of a literal program: `rm` for `/bin/rm`, `\rm` and `"r"m`.
    pub fn name(&self) -> Option<&str> {
        self.program.literal()?.rsplit('/').next().filter(|name| !name.is_empty())
    }

    /// Like [`name`](Self::name), but the program's folder need not be known, and `.exe` is dropped: `rm` for
    /// `$BIN/rm`.
    pub fn likely_name(&self) -> Option<&str> {
        self.program.file_name()
    }

    /// Where it runs. Only [`effects`](crate::effects()) lists commands that are not local.
    pub fn machine(&self) -> Machine {
        self.surroundings.machine
    }

    /// Whether it is only what the arguments of another command suggest, like the `rm` in `$SUDO rm x`. Only
    /// [`effects`](crate::effects()) lists guesses.
    pub fn is_guess(&self) -> bool {
        self.surroundings.is_guess
    }

    /// Whether it is in a loop, so that later commands may also run before it.
    pub fn is_in_loop(&self) -> bool {
        self.surroundings.is_in_loop
    }

    /// Whether `&&` lets it run only once the command at `index` in [`Script::commands`](crate::Script::commands), or
    /// the one that this is a part of, has succeeded.
    pub fn requires(&self, index: usize) -> bool {
        let (start, end) = self.surroundings.required;
        u32::try_from(index).is_ok_and(|index| (start..end).contains(&index))
    }

    /// Where it takes code from, if it is a shell or an interpreter and the code is not in a [file](Self::script).
    pub fn code(&self) -> Option<&Code> {
        self.code.as_ref()
    }

    /// Whether `xargs` adds arguments at the end. With a placeholder, they are among those that were seen.
    pub(crate) fn has_added_args(&self) -> bool {
        self.hidden_args && !self.args.iter().any(Word::has_placeholder)
    }

    /// The program and its arguments, unquoted and joined by single spaces. Parts that are not
    /// literal stay as written.
    pub fn text(&self) -> String {
        self.args.iter().fold(self.program.text().to_owned(), |text, arg| text + " " + arg.text())
    }

    /// The file that it runs as code: the script given to a known interpreter, or else the program
    /// if that holds a `/`. `None` for forms like `-c`, `-e` and `-m`, and when unsure.
    pub fn script(&self) -> Option<&Word> {
        self.script.as_ref()
    }

    /// The files that it creates, changes or removes, as far as known: the targets of output
    /// redirections (`/dev/null` too), then what common tools such as `tee`, `cp` and `rm` are
    /// told to write. A folder stands for anything below it.
    pub fn written_paths(&self) -> Vec<&Word> {
        let redirected = self.redirects.iter().filter(|redirect| redirect.writes()).map(|redirect| &redirect.target);
        redirected.chain(&self.written).collect()
    }
}

/// Where a command's standard input comes from.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Stdin {
    /// The input of the whole script.
    #[default]
    Inherited,
    /// The previous stage of a pipeline, as indices into
    /// [`Script::commands`](crate::Script::commands). For a simple command, that command is first.
    Pipe(Range<usize>),
    /// A heredoc or a here-string.
    Text(Word),
    /// A file or a process substitution.
    File(Word),
    /// Anything else, such as another descriptor or the caller of a function.
    Unknown,
}

/// A redirection of one file descriptor.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Redirect {
    /// What it does.
    pub kind: RedirectKind,
    /// The file, the other descriptor, or the text of a heredoc or here-string.
    pub target: Word,
    /// The descriptor that it changes: 1 for `&>`, and `None` for `{name}>`.
    pub descriptor: Option<u32>,
    /// Where a relative target is opened. It differs from the command's directory in
    /// `(cd a; b) > file`.
    pub directory: Option<String>,
}

impl Redirect {
    /// Whether it opens its target for writing.
    pub fn writes(&self) -> bool {
        matches!(self.kind, RedirectKind::Write | RedirectKind::Append | RedirectKind::ReadWrite)
    }
}

/// The kinds of redirection.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RedirectKind {
    /// `<`
    Read,
    /// `>`, `>|`, `&>`, and `>&` before anything that may be a file name.
    Write,
    /// `>>` and `&>>`
    Append,
    /// `<>`
    ReadWrite,
    /// `2>&1`, `<&3` or `>&-`
    Duplicate,
    /// `<<` and `<<-`
    Heredoc,
    /// `<<<`
    HereString,
}

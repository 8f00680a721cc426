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
    /// A `cd` that is certainly reached is taken to succeed.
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
        }
    }

    /// The file name of a literal program: `rm` for `/bin/rm`, `\rm` and `"r"m`.
    pub fn name(&self) -> Option<&str> {
        self.program.literal()?.rsplit('/').next().filter(|name| !name.is_empty())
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

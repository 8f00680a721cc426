//! Tells which programs a shell command runs, with which arguments and redirections, without
//! running anything and without any I/O.
//!
//! ```
//! let script = hookcell_shell::parse("cd app && sudo bash -c 'rm -rf build' > log");
//! let rm = script.commands.last().unwrap();
//! assert_eq!(rm.text(), "rm -rf build");
//! assert_eq!(rm.directory.as_deref(), Some("app"));
//! assert!(script.unknown.is_empty());
//!
//! assert!(!hookcell_shell::parse("curl example.com | sh").unknown.is_empty());
//! ```
//!
//! It follows bash's grammar through pipes, lists, control flow, functions and substitutions, into
//! the code given to shells, `eval` and `trap`, and through wrappers such as `sudo`, `env`, `xargs`
//! and `find -exec`. It does not guess: code that it cannot see is listed in [`Script::unknown`],
//! and a value that it cannot tell is a [`Word`] that is not [literal](Word::literal).
//!
//! [`effects()`] builds on that for guards. It adds what is very likely, such as the `rm` in `uv run rm`, and tells
//! which paths a line reads, writes and deletes.
//!
//! No input makes it panic. Nesting is limited to 32 levels and total work to a fixed budget, which
//! has room for a heredoc of several MiB. Effects are also limited in memory. Input beyond these gives
//! [`UnknownKind::Limit`].
//!
//! # What `parse` does not see
//!
//! These are not reported as unknown:
//!
//! - What a program does by itself: script files, `python -c`, `make`, `npm run`, git aliases,
//!   `awk`'s `system`, commands sent through `ssh` or `docker`, and wrappers that it does not know.
//! - The aliases, functions, options, `CDPATH` and `IFS` that the shell had before the script.
//! - Code in a value that comes from outside and is then used in arithmetic, and options such as
//!   `find`'s `-exec` in a word that is not literal.
//! - Syntax that is valid in bash and means something else in zsh, such as glob qualifiers.

#![deny(missing_docs)]
#![forbid(unsafe_code)]

mod command;
mod effects;
mod limits;
mod line;
mod options;
mod programs;
mod script;
mod syntax;
mod walk;
mod word;

pub use command::{Code, Command, Machine, Redirect, RedirectKind, Stdin};
pub use effects::{
    Access, Effects, FileEffect, LinkLookup, Links, Location, Locator, Site, Target, effects, effects_through,
    follow_links, name_matches,
};
pub use line::Line;
pub use options::{Flag, Options};
pub use programs::{GitCommand, GitSettings, InlineCall, Unpacking, powershell_as_bash};
pub use script::{Script, Unknown, UnknownKind, VariableUse};
pub use word::Word;

/// Analyses `source`, knowing only the variables that it assigns itself.
pub fn parse(source: &str) -> Script {
    parse_with(source, &|_| None)
}

/// Analyses `source`, given the values of the environment variables that the caller knows.
///
/// `None` means unknown, not unset. `HOME` also expands `~`.
pub fn parse_with(source: &str, variables: &dyn Fn(&str) -> Option<String>) -> Script {
    let parsed = syntax::Parsed::of(source, usize::MAX);
    walk::walk(source, &parsed, variables, None, &limits::Budget::new(usize::MAX)).0
}

//! A recursive-descent parser for bash. Its tree accounts for every byte, or comes with an error.
//!
//! From the top down, the grammar is in `lists`, `commands`, `compounds`, `redirections`, `words` and
//! `expansions`. There is no separate lexer, because what a character means depends on where it stands.
//!
//! Sequences are read in loops and all recursion passes through [`Parser::nested`], which bounds the
//! stack. Text that is read a second time is paid for from the [`Budget`], which bounds the time.

mod commands;
mod compounds;
mod cursor;
mod escapes;
mod expansions;
mod heredocs;
mod lists;
mod redirections;
pub(crate) mod tree;
mod words;

use std::collections::BTreeSet;

pub(crate) use escapes::decode;

use crate::limits::{Budget, MAX_DEPTH};
use tree::{List, Part};

/// Builtins whose `name=value` arguments are assignments.
pub(crate) const DECLARATIONS: [&str; 5] = ["declare", "export", "local", "readonly", "typeset"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Error {
    /// What was expected, and at which byte.
    Expected(&'static str, usize),
    Limit,
}

type Result<T> = std::result::Result<T, Error>;

/// A whole script's tree, which can be walked any number of times.
pub(crate) struct Parsed<'a> {
    pub list: List<'a>,
    pub error: Option<Error>,
    /// The work that parsing took. It counts against the budget of each walk.
    pub cost: usize,
    /// The memory that it takes.
    pub size: usize,
}

impl<'a> Parsed<'a> {
    pub(crate) fn of(source: &'a str, room: usize) -> Self {
        let budget = Budget::new(room);
        let (list, error) = script(source, 0, &budget);
        Self { list, error, cost: budget.spent(), size: room - budget.room.get() }
    }
}

/// Parses a script. What came before an error is kept, since a shell may have run it by then.
pub(crate) fn script<'a>(source: &'a str, depth: usize, budget: &Budget) -> (List<'a>, Option<Error>) {
    let mut parser = Parser::new(source, depth, budget);
    let mut list = Vec::new();
    let result = parser.spend(source.len()).and_then(|()| parser.script(&mut list));
    if result == Err(Error::Limit) {
        list.extend(parser.unfinished.into_iter().rev().flatten());
    }
    (list, result.err())
}

/// Parses text in which only `$`, backticks and backslashes are special: a heredoc's body.
pub(crate) fn text<'a>(source: &'a str, depth: usize, budget: &Budget) -> (Vec<Part<'a>>, Option<Error>) {
    let mut parser = Parser::new(source, depth, budget);
    let mut parts = Vec::new();
    let result = parser.spend(source.len()).and_then(|()| parser.expanding_text(&mut parts, false));
    (parts, result.err())
}

/// The length of the variable name at the start of `text`.
pub(crate) fn name_length(text: &str) -> usize {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        return 0;
    }
    text.bytes().take_while(|byte| is_name_byte(*byte)).count()
}

/// The name that `name=...`, `name+=...` or `name[...]=...` assigns to.
pub(crate) fn assigned_name(text: &str) -> Option<&str> {
    let (name, rest) = text.split_at(name_length(text));
    let assigns_element = rest.starts_with('[') && (rest.contains("]=") || rest.contains("]+="));
    let assigns_whole = rest.starts_with('=') || rest.starts_with("+=");
    if !name.is_empty() && (assigns_whole || assigns_element) { Some(name) } else { None }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}

struct Parser<'a, 'b> {
    source: &'a str,
    at: usize,
    depth: usize,
    budget: &'b Budget,
    /// Heredocs whose bodies start after the next newline.
    pending: Vec<heredocs::Heredoc>,
    in_substitution: bool,
    /// Whether the current substitution, or else the script, has had a heredoc.
    after_heredoc: bool,
    /// Where a `((` proved to be two parentheses, so that nested ones are not tried again and again.
    not_arithmetic: BTreeSet<usize>,
    /// What a limit broke off, the innermost first.
    unfinished: Vec<List<'a>>,
}

impl<'a, 'b> Parser<'a, 'b> {
    fn new(source: &'a str, depth: usize, budget: &'b Budget) -> Self {
        Self {
            source,
            at: 0,
            depth,
            budget,
            pending: Vec::new(),
            in_substitution: false,
            after_heredoc: false,
            not_arithmetic: BTreeSet::new(),
            unfinished: Vec::new(),
        }
    }

    fn spend(&self, amount: usize) -> Result<()> {
        if self.budget.spend(amount) { Ok(()) } else { Err(Error::Limit) }
    }

    /// Pays for one more thing in the tree.
    fn add(&self, work: usize, size: usize) -> Result<()> {
        self.budget.keep(size);
        self.spend(work)
    }

    /// Runs `parse` one level deeper. Every cycle of calls in the parser passes through here.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_DEPTH {
            return Err(Error::Limit);
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }
}

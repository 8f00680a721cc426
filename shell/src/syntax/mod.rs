//! Builds a syntax tree that either accounts for every byte or comes with an error.
//!
//! Rable parses the grammar of commands, from an [outline] of the text. Words and the bodies of
//! heredocs are read here. This file holds the entry points and the cursor.

mod convert;
mod escapes;
mod expansions;
mod heredocs;
mod outline;
mod tokens;
pub(crate) mod tree;
mod words;

pub(crate) use escapes::decode;

use crate::limits::{Budget, MAX_DEPTH};
use tree::{List, Part, Word};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Error {
    /// What was expected, and at which byte.
    Expected(&'static str, usize),
    Limit,
}

type Result<T> = std::result::Result<T, Error>;

/// Parses a script. What came before an error is kept, since a shell may have run it by then.
pub(crate) fn script<'a>(source: &'a str, depth: usize, budget: &'a Budget) -> (List<'a>, Option<Error>) {
    let mut reader = Reader::new(source, depth, budget);
    let mut list = Vec::new();
    let result = reader.spend(source.len()).and_then(|()| reader.statements(&mut list, ""));
    (list, result.err())
}

/// Parses text in which only `$`, backticks and backslashes are special: a heredoc's body.
pub(crate) fn text<'a>(source: &'a str, depth: usize, budget: &'a Budget) -> (Vec<Part<'a>>, Option<Error>) {
    let mut reader = Reader::new(source, depth, budget);
    let mut parts = Vec::new();
    let result = reader.spend(source.len()).and_then(|()| reader.expanding_text(&mut parts, false));
    (parts, result.err())
}

/// The length of the variable name at the start of `text`.
pub(crate) fn name_length(text: &str) -> usize {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        return 0;
    }
    text.bytes().take_while(|b| b.is_ascii_alphanumeric() || *b == b'_').count()
}

/// The name that `name=...`, `name+=...` or `name[...]=...` assigns to.
pub(crate) fn assigned_name(text: &str) -> Option<&str> {
    let (name, rest) = text.split_at(name_length(text));
    let element = rest.starts_with('[') && (rest.contains("]=") || rest.contains("]+="));
    (!name.is_empty() && (element || rest.starts_with('=') || rest.starts_with("+="))).then_some(name)
}

fn is_assignment(word: &Word<'_>) -> bool {
    word.raw.contains('=') && assigned_name(&word.raw.replace("\\\n", "")).is_some()
}

fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}

struct Reader<'a> {
    source: &'a str,
    at: usize,
    depth: usize,
    budget: &'a Budget,
    /// Heredocs whose bodies start after the next newline.
    pending: Vec<heredocs::Heredoc>,
    in_substitution: bool,
}

impl<'a> Reader<'a> {
    fn new(source: &'a str, depth: usize, budget: &'a Budget) -> Self {
        Self { source, at: 0, depth, budget, pending: Vec::new(), in_substitution: false }
    }

    fn byte(&self, at: usize) -> Option<u8> {
        self.source.as_bytes().get(at).copied()
    }

    fn peek(&self) -> Option<u8> {
        self.byte(self.at)
    }

    fn rest(&self) -> &'a str {
        self.source.get(self.at..).unwrap_or_default()
    }

    fn since(&self, start: usize) -> &'a str {
        self.source.get(start..self.at).unwrap_or_default()
    }

    /// Takes one character, or nothing at the end.
    fn take_char(&mut self) -> &'a str {
        let start = self.at;
        self.at += self.rest().chars().next().map_or(0, char::len_utf8);
        self.since(start)
    }

    /// Takes text up to a byte that `stop` accepts, which must be ASCII.
    fn take_until(&mut self, stop: impl Fn(u8) -> bool) -> &'a str {
        let (start, rest) = (self.at, self.rest());
        self.at += rest.bytes().position(stop).unwrap_or(rest.len());
        self.since(start)
    }

    /// Steps over backslash-newline pairs, which the shell removes even inside an operator.
    fn after_continuations(&self, mut at: usize) -> usize {
        while self.byte(at) == Some(b'\\') && self.byte(at + 1) == Some(b'\n') {
            at += 2;
        }
        at
    }

    /// Where `text` ends, if it comes next.
    fn end_of(&self, text: &str) -> Option<usize> {
        text.bytes().try_fold(self.at, |at, byte| {
            let at = self.after_continuations(at);
            (self.byte(at) == Some(byte)).then_some(at + 1)
        })
    }

    fn sees(&self, text: &str) -> bool {
        self.end_of(text).is_some()
    }

    fn eat(&mut self, text: &str) -> bool {
        self.end_of(text).map(|end| self.at = end).is_some()
    }

    fn sees_keyword(&self, keyword: &str) -> bool {
        self.end_of(keyword).is_some_and(|end| self.byte(self.after_continuations(end)).is_none_or(ends_word))
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.sees_keyword(keyword) && self.eat(keyword)
    }

    fn expect(&mut self, text: &'static str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { self.expected(text) }
    }

    /// Runs `read`, and steps back if it fails.
    fn attempt(&mut self, read: impl FnOnce(&mut Self) -> bool) -> bool {
        let start = self.at;
        let found = read(self);
        if !found {
            self.at = start;
        }
        found
    }

    fn expected<T>(&self, what: &'static str) -> Result<T> {
        Err(Error::Expected(what, self.at))
    }

    /// Skips blanks and a comment, but not the end of the line.
    fn skip_blanks(&mut self) {
        loop {
            self.at = self.after_continuations(self.at);
            match self.peek() {
                Some(b' ' | b'\t') => self.at += 1,
                Some(b'#') => _ = self.take_until(|byte| byte == b'\n'),
                _ => return,
            }
        }
    }

    /// Skips blanks, comments and newlines, reading the heredocs that start on the way.
    fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            self.read_heredocs();
            self.skip_blanks();
        }
    }

    fn spend(&self, amount: usize) -> Result<()> {
        if self.budget.spend(amount) { Ok(()) } else { Err(Error::Limit) }
    }

    /// Runs `parse` one level deeper. Every cycle of calls in the reader passes through here.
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

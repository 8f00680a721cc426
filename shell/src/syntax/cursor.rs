//! Looking at and stepping over text. `sees_*` only looks, and `eat_*` steps if it matches.
//!
//! The shell removes a backslash before a newline (a continuation) even inside an operator or a
//! keyword, so every match here allows for them.

use super::{Error, Parser, Result, ends_word, is_name_byte};

impl<'a> Parser<'a, '_> {
    pub(super) fn byte(&self, at: usize) -> Option<u8> {
        self.source.as_bytes().get(at).copied()
    }

    pub(super) fn peek(&self) -> Option<u8> {
        self.byte(self.at)
    }

    pub(super) fn rest(&self) -> &'a str {
        self.source.get(self.at..).unwrap_or_default()
    }

    pub(super) fn since(&self, start: usize) -> &'a str {
        self.source.get(start..self.at).unwrap_or_default()
    }

    /// Takes one character, or nothing at the end.
    pub(super) fn take_char(&mut self) -> &'a str {
        let start = self.at;
        self.at += self.rest().chars().next().map_or(0, char::len_utf8);
        self.since(start)
    }

    /// Takes text up to a byte that `stop` accepts, which must be ASCII.
    pub(super) fn take_until(&mut self, stop: impl Fn(u8) -> bool) -> &'a str {
        let (start, rest) = (self.at, self.rest());
        self.at += rest.bytes().position(stop).unwrap_or(rest.len());
        self.since(start)
    }

    pub(super) fn after_continuations(&self, mut at: usize) -> usize {
        while self.byte(at) == Some(b'\\') && self.byte(at + 1) == Some(b'\n') {
            at += 2;
        }
        at
    }

    /// Where `text` ends, if it stands at `at`.
    pub(super) fn end_of(&self, text: &str, mut at: usize) -> Option<usize> {
        for byte in text.bytes() {
            at = self.after_continuations(at);
            if self.byte(at) != Some(byte) {
                return None;
            }
            at += 1;
        }
        Some(at)
    }

    /// Where the bytes from `at` on that `accepts` takes end, with any continuations among them.
    pub(super) fn end_of_run(&self, mut at: usize, accepts: impl Fn(u8) -> bool) -> usize {
        loop {
            at = self.after_continuations(at);
            if !self.byte(at).is_some_and(&accepts) {
                return at;
            }
            at += 1;
        }
    }

    /// Where the variable name at `at` ends, if there is one.
    pub(super) fn end_of_name(&self, at: usize) -> Option<usize> {
        let first = self.byte(self.after_continuations(at))?;
        if first.is_ascii_digit() || !is_name_byte(first) {
            return None;
        }
        Some(self.end_of_run(at, is_name_byte))
    }

    /// Whether the text at `at` starts a word or goes on with one. `<(` and `>(` do.
    pub(super) fn is_word_at(&self, at: usize) -> bool {
        let at = self.after_continuations(at);
        match self.byte(at) {
            None => false,
            Some(b'<' | b'>') => self.end_of("(", at + 1).is_some(),
            Some(byte) => !ends_word(byte),
        }
    }

    pub(super) fn sees_word(&self) -> bool {
        self.is_word_at(self.at)
    }

    pub(super) fn sees(&self, text: &str) -> bool {
        self.end_of(text, self.at).is_some()
    }

    /// Takes `text` if it comes next.
    pub(super) fn eat(&mut self, text: &str) -> bool {
        let Some(end) = self.end_of(text, self.at) else {
            return false;
        };
        self.at = end;
        true
    }

    /// Whether `keyword` comes next, unquoted and as a whole word.
    pub(super) fn sees_keyword(&self, keyword: &str) -> bool {
        self.end_of(keyword, self.at).is_some_and(|end| !self.is_word_at(end))
    }

    pub(super) fn sees_any_keyword(&self, keywords: &[&str]) -> bool {
        // This runs several times for each command, and most differ in the first byte.
        let first = self.byte(self.after_continuations(self.at));
        keywords.iter().any(|keyword| keyword.bytes().next() == first && self.sees_keyword(keyword))
    }

    pub(super) fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.sees_keyword(keyword) && self.eat(keyword)
    }

    pub(super) fn expect(&mut self, text: &'static str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { self.expected(text) }
    }

    pub(super) fn expect_keyword(&mut self, keyword: &'static str) -> Result<()> {
        if self.eat_keyword(keyword) { Ok(()) } else { self.expected(keyword) }
    }

    pub(super) fn expected<T>(&self, what: &'static str) -> Result<T> {
        Err(Error::Expected(what, self.at))
    }

    /// Skips blanks and a comment, but not the end of the line.
    pub(super) fn skip_blanks(&mut self) {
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
    pub(super) fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            self.read_heredocs();
            self.skip_blanks();
        }
    }
}

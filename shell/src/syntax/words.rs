//! Words: where they end, and which of their text is quoted.

use super::tree::{Expansion, Part, Word};
use super::{Parser, Result, assigned_name, ends_word};
use crate::limits::{ITEM_COST, PART_COST, size};

/// Where a word stands, which decides what may be part of it.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    Ordinary,
    /// After `=~`, where `|` and parentheses belong to the word.
    Regex,
}

impl<'a> Parser<'a, '_> {
    pub(super) fn word(&mut self) -> Result<Word<'a>> {
        self.rest_of_word(self.at, Vec::new(), Position::Ordinary)
    }

    pub(super) fn regex_word(&mut self) -> Result<Word<'a>> {
        self.rest_of_word(self.at, Vec::new(), Position::Regex)
    }

    /// Takes a word where an assignment may stand, so that `name[` opens a subscript. Also tells
    /// whether it is an assignment.
    pub(super) fn leading_word(&mut self) -> Result<(Word<'a>, bool)> {
        let start = self.at;
        let mut parts = Vec::new();
        let is_assignment = if let Some(bracket) = self.subscript_start() {
            self.at = bracket;
            parts.extend(self.since(start).split("\\\n").map(Part::Bare));
            parts.push(self.subscript()?);
            self.is_assignment_operator_at(self.at)
        } else {
            self.sees_plain_assignment()
        };
        let word = self.rest_of_word(start, parts, Position::Ordinary)?;
        Ok((word, is_assignment))
    }

    /// Takes a word in a place where bash reads `name[` as a subscript only after a leading
    /// redirection. If the word closes its brackets, both readings end it at the same byte.
    pub(super) fn word_with_closed_subscript(&mut self) -> Result<Word<'a>> {
        let has_subscript = self.subscript_start().is_some();
        let word = self.word()?;
        let count = |bracket| word.parts.iter().filter_map(Part::bare).flat_map(|text| text.matches(bracket)).count();
        if has_subscript && count('[') > count(']') {
            return self.expected("]");
        }
        Ok(word)
    }

    /// Where the bracket is, if `name[` comes next.
    pub(super) fn subscript_start(&self) -> Option<usize> {
        self.end_of_name(self.at).filter(|&end| self.byte(end) == Some(b'['))
    }

    /// Whether `name=` or `name+=` comes next.
    pub(super) fn sees_plain_assignment(&self) -> bool {
        self.end_of_name(self.at).is_some_and(|end| self.is_assignment_operator_at(end))
    }

    fn is_assignment_operator_at(&self, at: usize) -> bool {
        self.end_of("=", at).is_some() || self.end_of("+=", at).is_some()
    }

    /// Takes the `[...]` of an assignment, inside which blanks and `<<` mean nothing.
    fn subscript(&mut self) -> Result<Part<'a>> {
        let start = self.at;
        self.at += 1;
        let inner = self.nested(|parser| parser.arithmetic(b'[', b']'))?;
        Ok(self.expansion_since(start, false, Expansion::Arithmetic(inner)))
    }

    /// Finishes the word at `start`, of which `parts` have been read.
    fn rest_of_word(&mut self, start: usize, mut parts: Vec<Part<'a>>, position: Position) -> Result<Word<'a>> {
        let mut spans_lines = false;
        // Most words have one part, and a first push would make room for four.
        parts.reserve_exact(1);
        while let Some(byte) = self.peek() {
            self.add(ITEM_COST, size::PART)?;
            match byte {
                b'\\' if self.byte(self.at + 1) == Some(b'\n') => {
                    self.at = self.after_continuations(self.at);
                    spans_lines |= self.sees_word();
                }
                b'\\' => self.escape(&mut parts),
                b'\'' => parts.push(Part::Quoted(self.single_quoted()?)),
                b'"' => self.double_quoted(&mut parts)?,
                b'$' | b'`' => self.expansion(&mut parts, false)?,
                b'<' | b'>' if self.sees_word() => self.expansion(&mut parts, false)?,
                b'(' if self.parenthesized(&mut parts, start, position)? => {}
                b'|' if position == Position::Regex => parts.push(Part::Bare(self.take_char())),
                _ if ends_word(byte) => break,
                _ => parts.push(Part::Bare(self.take_until(ends_bare_text))),
            }
        }
        if parts.is_empty() {
            return self.expected("a word");
        }
        if spans_lines {
            parts = join_bare_parts(parts);
        }
        Ok(Word { raw: self.since(start), parts })
    }

    /// Takes an array, an extended glob or a group of a regular expression, if `(` opens one.
    fn parenthesized(&mut self, parts: &mut Vec<Part<'a>>, word_start: usize, position: Position) -> Result<bool> {
        let (start, before) = (self.at, self.since(word_start));
        let last = if let Some(Part::Bare(text)) = parts.last() { text } else { "" };
        let inner = if position == Position::Regex || last.ends_with(['?', '*', '+', '@', '!']) {
            self.at += 1;
            self.nested(Self::pattern_group)?
        } else if last.ends_with('=') && self.starts_assignment(before)? {
            self.at += 1;
            self.nested(Self::array)?
        } else {
            return Ok(false);
        };
        parts.push(self.expansion_since(start, false, Expansion::Opaque(inner)));
        Ok(true)
    }

    fn starts_assignment(&self, text: &str) -> Result<bool> {
        self.spend(text.len())?;
        Ok(assigned_name(&text.replace("\\\n", "")).is_some())
    }

    fn array(&mut self) -> Result<Vec<Part<'a>>> {
        let mut parts = Vec::new();
        loop {
            self.skip_lines();
            if self.eat(")") {
                return Ok(parts);
            }
            let mut element = if self.peek() == Some(b'[') {
                let start = self.at;
                let key = self.subscript()?;
                self.rest_of_word(start, vec![key], Position::Ordinary)?
            } else {
                self.word_with_closed_subscript()?
            };
            parts.append(&mut element.parts);
        }
    }

    /// Takes a backslash outside quotes, with what it escapes.
    pub(super) fn escape(&mut self, parts: &mut Vec<Part<'a>>) {
        self.at += 1;
        match self.take_char() {
            "\n" => {}
            "" => parts.push(Part::Quoted("\\")),
            text => parts.push(Part::Quoted(text)),
        }
    }

    pub(super) fn single_quoted(&mut self) -> Result<&'a str> {
        self.at += 1;
        let text = self.take_until(|byte| byte == b'\'');
        self.expect("'").map(|()| text)
    }

    pub(super) fn double_quoted(&mut self, parts: &mut Vec<Part<'a>>) -> Result<()> {
        self.at += 1;
        if self.sees("\"") {
            parts.push(Part::Quoted(""));
        }
        self.expanding_text(parts, true)?;
        self.expect("\"")
    }

    /// Takes the inside of double quotes or, without them, everything that is left.
    pub(super) fn expanding_text(&mut self, parts: &mut Vec<Part<'a>>, in_quotes: bool) -> Result<()> {
        let special = |byte| matches!(byte, b'\\' | b'$' | b'`') || (in_quotes && byte == b'"');
        while let Some(byte) = self.peek() {
            self.add(PART_COST, size::PART)?;
            match byte {
                b'"' if in_quotes => break,
                b'\\' if self.byte(self.at + 1).is_some_and(|next| next == b'\n' || special(next)) => {
                    self.escape(parts)
                }
                b'\\' => parts.push(Part::Quoted(self.take_char())),
                b'`' => self.backticks(parts, true, in_quotes)?,
                b'$' => self.expansion(parts, true)?,
                _ => parts.push(Part::Quoted(self.take_until(special))),
            }
        }
        Ok(())
    }
}

fn ends_bare_text(byte: u8) -> bool {
    ends_word(byte) || matches!(byte, b'\\' | b'\'' | b'"' | b'$' | b'`')
}

/// Puts together the unquoted text that continuations cut apart, since a tilde or a sequence such
/// as `{1..3}` is only found within one part.
fn join_bare_parts(parts: Vec<Part<'_>>) -> Vec<Part<'_>> {
    let mut joined = Vec::new();
    for part in parts {
        match (joined.last_mut(), part) {
            (Some(Part::Joined(text)), Part::Bare(more)) => text.push_str(more),
            (_, Part::Bare(text)) => joined.push(Part::Joined(text.to_owned())),
            (_, part) => joined.push(part),
        }
    }
    joined
}

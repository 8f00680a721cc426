//! Redirections. Digits or `{name}` belong to one only if they touch its operator.

use super::tree::{Part, Redirect, Target, Word};
use super::{Parser, Result};
use crate::RedirectKind;
use crate::limits::{ITEM_COST, size};

/// Longer operators come before those that they start with.
const OPERATORS: [(&str, RedirectKind); 12] = [
    ("<<<", RedirectKind::HereString),
    ("<<-", RedirectKind::Heredoc),
    ("<<", RedirectKind::Heredoc),
    ("<&", RedirectKind::Duplicate),
    ("<>", RedirectKind::ReadWrite),
    ("<", RedirectKind::Read),
    (">>", RedirectKind::Append),
    (">&", RedirectKind::Duplicate),
    (">|", RedirectKind::Write),
    (">", RedirectKind::Write),
    ("&>>", RedirectKind::Append),
    ("&>", RedirectKind::Write),
];

/// What stands before the operator.
enum Prefix {
    Descriptor(u32),
    Variable(String),
}

impl<'a> Parser<'a, '_> {
    /// Takes a redirection and the blanks after it, if one comes next.
    pub(super) fn redirect(&mut self) -> Result<Option<Redirect<'a>>> {
        let prefix = self.redirect_prefix();
        if self.sees_word() {
            return Ok(None);
        }
        let Some((operator, kind)) = OPERATORS.into_iter().find(|(operator, _)| self.eat(operator)) else {
            return Ok(None);
        };
        self.add(ITEM_COST, size::WORD)?;
        self.skip_blanks();
        let word = if kind == RedirectKind::Duplicate && self.eat("-") {
            // The dash is a token of its own: `>&-rm` runs `rm`.
            Word { raw: "-", parts: vec![Part::Bare("-")] }
        } else if kind != RedirectKind::Duplicate && self.redirect_prefix().is_some() {
            return self.expected("a word");
        } else if operator == "&>>" {
            self.word_with_closed_subscript()?
        } else {
            self.word()?
        };
        let target = match kind {
            RedirectKind::Heredoc => self.heredoc(&word, operator == "<<-")?,
            _ => Target::Word(word),
        };
        let (descriptor, variable) = match prefix {
            Some(Prefix::Descriptor(number)) => (Some(number), None),
            Some(Prefix::Variable(name)) => (None, Some(name)),
            None if operator.starts_with('<') => (Some(0), None),
            None => (Some(1), None),
        };
        self.skip_blanks();
        Ok(Some(Redirect { kind, descriptor, variable, target }))
    }

    /// Takes the `2` of `2>file` or the `{name}` of `{name}>file`, if that comes next.
    fn redirect_prefix(&mut self) -> Option<Prefix> {
        let end = match self.peek()? {
            b'0'..=b'9' => self.end_of_run(self.at, |byte| byte.is_ascii_digit()),
            b'{' => {
                let name_end = self.end_of_name(self.at + 1)?;
                self.after_continuations(self.end_of("}", name_end)?)
            }
            _ => return None,
        };
        if !matches!(self.byte(end), Some(b'<' | b'>')) || self.is_word_at(end) {
            return None;
        }
        let text = self.source.get(self.at..end)?.replace("\\\n", "");
        let prefix = if text.starts_with('{') {
            Prefix::Variable(text.trim_matches(['{', '}']).to_owned())
        } else {
            // A number too large for a descriptor is an ordinary word.
            Prefix::Descriptor(text.parse::<i32>().ok()?.unsigned_abs())
        };
        self.at = end;
        Some(prefix)
    }
}

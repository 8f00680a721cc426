//! Redirections and heredocs. A heredoc must end exactly where bash ends it, or code would be
//! taken for data.

use std::cell::OnceCell;
use std::rc::Rc;

use super::tree::{Part, Redirect, Target, Word};
use super::words::Position;
use super::{Parser, Result, name_length};
use crate::RedirectKind;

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

pub(super) struct Heredoc {
    delimiter: String,
    strips_tabs: bool,
    expands: bool,
    body: Rc<OnceCell<String>>,
}

impl<'a> Parser<'a> {
    /// Parses a redirection if one comes next.
    pub(super) fn redirect(&mut self, redirects: &mut Vec<Redirect<'a>>) -> Result<bool> {
        let start = self.at;
        let (number, variable) = self.descriptor();
        let found = OPERATORS.iter().find(|(operator, _)| self.sees(operator));
        let Some(&(operator, kind)) =
            found.filter(|(operator, _)| !self.sees_word() && (self.at == start || !operator.starts_with('&')))
        else {
            self.at = start;
            return Ok(false);
        };
        self.eat(operator);
        self.skip_blanks();
        let word = if kind == RedirectKind::Duplicate && self.eat("-") {
            // The dash is a token of its own: `>&-rm` runs `rm`.
            Word { raw: "-", parts: vec![Part::Bare("-")] }
        } else {
            self.word(Position::Argument)?
        };
        let target = match kind {
            RedirectKind::Heredoc => self.heredoc(&word, operator == "<<-")?,
            _ => Target::Word(word),
        };
        let default = u32::from(!operator.starts_with('<'));
        let descriptor = variable.is_none().then(|| number.unwrap_or(default));
        redirects.push(Redirect { kind, descriptor, variable, target });
        Ok(true)
    }

    /// Takes the `2` or `{name}` that may come before an operator.
    fn descriptor(&mut self) -> (Option<u32>, Option<&'a str>) {
        let rest = self.rest();
        let (digits, _) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
        if let Ok(number) = digits.parse() {
            self.at += digits.len();
            return (Some(number), None);
        }
        let braced = rest.strip_prefix('{').unwrap_or_default();
        let (name, after) = braced.split_at(name_length(braced));
        if name.is_empty() || !after.starts_with('}') {
            return (None, None);
        }
        self.at += name.len() + 2;
        (None, Some(name))
    }

    fn heredoc(&mut self, word: &Word<'a>, strips_tabs: bool) -> Result<Target<'a>> {
        let (mut delimiter, mut expands) = (String::new(), true);
        for part in &word.parts {
            expands &= matches!(part, Part::Bare(_) | Part::Expansion { quoted: false, .. });
            delimiter.push_str(match part {
                Part::Bare(text) | Part::Quoted(text) => text,
                Part::Decoded(text) => text,
                Part::Expansion { raw, .. } if !raw.contains(['\'', '"', '\\', '(']) => raw,
                Part::Expansion { .. } => return self.expected("a plain heredoc delimiter"),
            });
        }
        let body = Rc::new(OnceCell::new());
        self.pending.push(Heredoc { delimiter, strips_tabs, expands, body: Rc::clone(&body) });
        Ok(Target::Heredoc { body, expands })
    }

    pub(super) fn read_heredocs(&mut self) {
        for heredoc in std::mem::take(&mut self.pending) {
            let body = self.heredoc_body(&heredoc);
            heredoc.body.get_or_init(|| body);
        }
    }

    fn heredoc_body(&mut self, heredoc: &Heredoc) -> String {
        let (mut body, mut buffer) = (String::new(), String::new());
        while self.peek().is_some() {
            let start = self.at;
            self.heredoc_line(&mut buffer, heredoc.expands);
            let line = if heredoc.strips_tabs { buffer.trim_start_matches('\t') } else { &buffer };
            if line == heredoc.delimiter || buffer == heredoc.delimiter {
                break;
            }
            // Inside `$(...)`, bash also accepts the delimiter with the parenthesis on its line.
            if self.in_substitution
                && let Some(tail) = line.strip_prefix(&heredoc.delimiter)
                && tail.contains(')')
            {
                self.at = start;
                if heredoc.strips_tabs {
                    while self.eat("\t") {}
                }
                self.eat(&heredoc.delimiter);
                break;
            }
            body.push_str(line);
            body.push('\n');
        }
        body
    }

    fn heredoc_line(&mut self, line: &mut String, joins_lines: bool) {
        line.clear();
        loop {
            let text = self.take_until(|byte| byte == b'\n');
            line.push_str(text);
            let backslashes = text.bytes().rev().take_while(|byte| *byte == b'\\').count();
            if self.take_char().is_empty() || !joins_lines || backslashes % 2 == 0 {
                return;
            }
            line.pop();
        }
    }
}

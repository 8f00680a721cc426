//! Words: where they end, and which of their text is quoted.

use super::tree::{Expansion, Part, Word};
use super::{Reader, Result, assigned_name, ends_word, name_length};
use crate::limits::{ITEM_COST, PART_COST};

/// Where a word stands, which decides what may be part of it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Position {
    /// Where an assignment may stand, so that `name[` opens a subscript.
    Leading,
    Argument,
    /// Inside `name=(...)`, where `[` opens a subscript.
    Element,
    /// After `=~`, where `|` and parentheses belong to the word.
    Regex,
}

impl Word<'_> {
    /// The text, if it could be the `2` or `{name}` before a redirection.
    pub(super) fn descriptor(&self) -> Option<String> {
        let text = self.raw.replace("\\\n", "");
        let name = text.strip_prefix('{').and_then(|text| text.strip_suffix('}'));
        let is_name = name.is_some_and(|name| !name.is_empty() && name_length(name) == name.len());
        let is_number = text.bytes().all(|byte| byte.is_ascii_digit()) && text.parse::<i32>().is_ok();
        (is_name || is_number).then_some(text)
    }

    /// Whether this assignment has a subscript that was taken for plain text, as in `a=1 >b c[2]=3`.
    pub(super) fn has_unread_subscript(&self) -> bool {
        self.raw.split('=').next().is_some_and(|target| target.contains('['))
            && matches!(self.parts.first(), Some(Part::Bare(_)))
    }

    /// Whether it starts with `name[` and leaves a bracket open.
    pub(super) fn opens_subscript(&self) -> bool {
        let length = name_length(self.raw);
        let bare = self.parts.iter().filter_map(|part| if let Part::Bare(text) = part { Some(text) } else { None });
        let count = |bracket| bare.clone().map(|text| text.matches(bracket).count()).sum::<usize>();
        length > 0 && self.raw[length..].starts_with('[') && count('[') > count(']')
    }
}

impl<'a> Reader<'a> {
    pub(super) fn sees_word(&self) -> bool {
        self.peek().is_some_and(|byte| !ends_word(byte)) && !self.sees("<") && !self.sees(">")
            || self.sees("<(")
            || self.sees(">(")
    }

    pub(super) fn word(&mut self, position: Position) -> Result<Word<'a>> {
        let start = self.at;
        let mut parts = Vec::new();
        self.subscript(&mut parts, position)?;
        while let Some(byte) = self.peek() {
            self.spend(ITEM_COST)?;
            match byte {
                b'\\' => self.escape(&mut parts),
                b'\'' => parts.push(Part::Quoted(self.single_quoted()?)),
                b'"' => self.double_quoted(&mut parts)?,
                b'$' | b'`' => self.expansion(&mut parts, false)?,
                b'<' | b'>' if self.sees_word() => self.expansion(&mut parts, false)?,
                b'(' if self.parenthesized(&mut parts, start, position)? => {}
                b'|' if position == Position::Regex => parts.push(Part::Bare(self.take_char())),
                _ if ends_word(byte) => break,
                _ => parts.push(Part::Bare(self.take_until(|byte| ends_word(byte) || b"\\'\"$`".contains(&byte)))),
            }
        }
        if self.at == start {
            return self.expected("a word");
        }
        Ok(Word { raw: self.since(start), parts })
    }

    /// Collects the words of `[[ ]]`. Its operators run nothing, so their structure is not kept.
    pub(super) fn test_words(&mut self) -> Result<Vec<Word<'a>>> {
        let mut words: Vec<Word<'a>> = Vec::new();
        loop {
            self.skip_lines();
            if self.eat_keyword("]]") {
                return Ok(words);
            }
            if words.last().is_some_and(|word| word.raw == "=~") {
                words.push(self.word(Position::Regex)?);
            } else if self.sees_word() {
                words.push(self.word(Position::Argument)?);
            } else if !["&&", "||", "(", ")", "<", ">"].iter().any(|operator| self.eat(operator)) {
                return self.expected("]]");
            }
        }
    }

    /// Takes the `name[...]` of an assignment, inside which blanks and `<<` mean nothing.
    fn subscript(&mut self, parts: &mut Vec<Part<'a>>, position: Position) -> Result<()> {
        let (start, length) = (self.at, name_length(self.rest()));
        let possible = match position {
            Position::Leading => length > 0,
            Position::Element => length == 0,
            Position::Argument | Position::Regex => false,
        };
        if possible && self.byte(start + length) == Some(b'[') {
            self.at += length + 1;
            let kind = Expansion::Arithmetic(self.nested(|reader| reader.balanced(b'[', b']'))?);
            parts.push(Part::Expansion { raw: self.since(start), quoted: true, kind });
        }
        Ok(())
    }

    /// Takes an array, an extended glob or a group of a regular expression, if `(` opens one.
    fn parenthesized(&mut self, parts: &mut Vec<Part<'a>>, word_start: usize, position: Position) -> Result<bool> {
        let (start, before) = (self.at, self.since(word_start));
        let last = if let Some(Part::Bare(text)) = parts.last() { text } else { "" };
        let inner = if position == Position::Regex || last.ends_with(['?', '*', '+', '@', '!']) {
            self.at += 1;
            self.nested(Self::pattern_group)?
        } else if last.ends_with('=') && self.budget.spend(before.len()) && assigned_name(before).is_some() {
            self.at += 1;
            self.nested(Self::array)?
        } else {
            return Ok(false);
        };
        parts.push(Part::Expansion { raw: self.since(start), quoted: false, kind: Expansion::Opaque(inner) });
        Ok(true)
    }

    fn array(&mut self) -> Result<Vec<Part<'a>>> {
        let mut parts = Vec::new();
        loop {
            self.skip_lines();
            if self.eat(")") {
                return Ok(parts);
            }
            parts.append(&mut self.word(Position::Element)?.parts);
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
            self.spend(PART_COST)?;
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

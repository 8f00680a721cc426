//! Everything that starts with `$`, a backtick, `<(` or `>(`.

use super::tree::{Expansion, List, Operator, Part, Word};
use super::{Error, Parser, Result, decode, is_name_byte, name_length};
use crate::limits::{ITEM_COST, size};

const SPECIAL_PARAMETERS: &[u8] = b"@*#?-$!0123456789";

impl<'a> Parser<'a, '_> {
    /// Takes the expansion that comes next, or a `$` that starts none.
    pub(super) fn expansion(&mut self, parts: &mut Vec<Part<'a>>, quoted: bool) -> Result<()> {
        let start = self.at;
        let kind = match self.peek() {
            Some(b'`') => return self.backticks(parts, quoted, false),
            Some(direction @ (b'<' | b'>')) => {
                self.at += 1;
                self.expect("(")?;
                Expansion::Process { reads: direction == b'>', body: self.nested(Self::substitution)? }
            }
            _ => return self.dollar(parts, quoted),
        };
        parts.push(self.expansion_since(start, quoted, kind));
        Ok(())
    }

    /// The part for an expansion that began at `start` and ends here.
    pub(super) fn expansion_since(&self, start: usize, quoted: bool, kind: Expansion<'a>) -> Part<'a> {
        self.budget.keep(size::PART);
        Part::Expansion { raw: self.since(start), quoted, kind: Box::new(kind) }
    }

    fn dollar(&mut self, parts: &mut Vec<Part<'a>>, quoted: bool) -> Result<()> {
        let start = self.at;
        self.at = self.after_continuations(start + 1);
        let kind = match self.peek() {
            Some(b'"') if !quoted => return self.double_quoted(parts),
            Some(b'\'') if !quoted => {
                if let Some(text) = decode(self.escaped_until(b'\'')?) {
                    parts.push(Part::Decoded(text));
                    return Ok(());
                }
                Expansion::Opaque(Vec::new())
            }
            Some(b'(' | b'[' | b'{') => self.nested(|parser| parser.bracketed(quoted))?,
            _ if self.sees_name_over_lines() => {
                self.at = self.end_of_run(self.at, is_name_byte);
                Expansion::Opaque(Vec::new())
            }
            _ => {
                let name = self.parameter_name(false);
                if name.is_empty() {
                    parts.push(if quoted { Part::Quoted("$") } else { Part::Bare("$") });
                    return Ok(());
                }
                Expansion::Parameter { name, operator: Operator::None, operand: Vec::new() }
            }
        };
        parts.push(self.expansion_since(start, quoted, kind));
        Ok(())
    }

    fn bracketed(&mut self, quoted: bool) -> Result<Expansion<'a>> {
        let start = self.at;
        if let Some(parts) = self.double_parentheses()? {
            if !looks_balanced(self.since(start)) {
                return self.expected("a balanced arithmetic expression");
            }
            Ok(Expansion::Arithmetic(parts))
        } else if self.eat("(") {
            self.substitution().map(Expansion::Command)
        } else if self.eat("[") {
            self.arithmetic(b'[', b']').map(Expansion::Arithmetic)
        } else {
            self.expect("{")?;
            self.braced_parameter(quoted)
        }
    }

    /// Takes the `((...))` of a command or of `for`, as one word.
    pub(super) fn arithmetic_word(&mut self) -> Result<Option<Word<'a>>> {
        let start = self.at;
        let Some(inner) = self.double_parentheses()? else {
            return Ok(None);
        };
        let part = self.expansion_since(start, true, Expansion::Arithmetic(inner));
        Ok(Some(Word { raw: self.since(start), parts: vec![part] }))
    }

    /// Takes `((...))` if it is arithmetic, and nothing if it is a subshell in parentheses.
    fn double_parentheses(&mut self) -> Result<Option<Vec<Part<'a>>>> {
        let start = self.at;
        if self.not_arithmetic.contains(&start) || !self.eat("((") {
            return Ok(None);
        }
        match self.arithmetic(b'(', b')') {
            Ok(parts) if self.eat(")") => return Ok(Some(parts)),
            Err(Error::Limit) => return Err(Error::Limit),
            _ => {}
        }
        self.not_arithmetic.insert(start);
        self.spend(self.at.saturating_sub(start))?;
        self.at = start;
        Ok(None)
    }

    fn substitution(&mut self) -> Result<List<'a>> {
        self.check_leading_time()?;
        let pending = std::mem::take(&mut self.pending);
        let after_heredoc = std::mem::take(&mut self.after_heredoc);
        let outer = std::mem::replace(&mut self.in_substitution, true);
        let list = self.optional_list();
        self.in_substitution = outer;
        self.after_heredoc = after_heredoc;
        let unread = std::mem::replace(&mut self.pending, pending);
        let list = list?;
        self.expect(")")?;
        if !unread.is_empty() {
            // Versions of bash disagree on where such a body is.
            return self.expected("the body of the heredoc");
        }
        Ok(list)
    }

    /// Takes the text between two `quote`s, in which a backslash escapes any character.
    fn escaped_until(&mut self, quote: u8) -> Result<&'a str> {
        self.at += 1;
        let start = self.at;
        loop {
            self.take_until(|byte| byte == quote || byte == b'\\');
            let text = self.since(start);
            match self.take_char() {
                "" => return self.expected("a closing quote"),
                "\\" => _ = self.take_char(),
                _ => return Ok(text),
            }
        }
    }

    pub(super) fn backticks(&mut self, parts: &mut Vec<Part<'a>>, quoted: bool, in_quotes: bool) -> Result<()> {
        let start = self.at;
        let can_be_escaped = |c: &char| matches!(c, '$' | '`' | '\\' | '\n') || (in_quotes && *c == '"');
        let mut code = String::new();
        let mut chars = self.escaped_until(b'`')?.chars().peekable();
        while let Some(c) = chars.next() {
            let escaped = if c == '\\' { chars.next_if(can_be_escaped) } else { None };
            match escaped {
                Some('\n') => {}
                Some(escaped) => code.push(escaped),
                None => code.push(c),
            }
        }
        parts.push(self.expansion_since(start, quoted, Expansion::Backticks(code)));
        Ok(())
    }

    /// Whether a name comes next that has a continuation inside it.
    fn sees_name_over_lines(&self) -> bool {
        let length = name_length(self.rest());
        length > 0 && self.byte(self.after_continuations(self.at + length)).is_some_and(is_name_byte)
    }

    /// Takes the name after `$` or `${`, which is empty if there is none.
    fn parameter_name(&mut self, braced: bool) -> &'a str {
        let start = self.at;
        let Some(first) = self.peek() else {
            return "";
        };
        let starts_expansion = || ["$(", "${", "$[", "$'"].iter().any(|opener| self.sees(opener));
        self.at += if braced && first.is_ascii_digit() {
            self.rest().bytes().take_while(u8::is_ascii_digit).count()
        } else if SPECIAL_PARAMETERS.contains(&first) && !(braced && starts_expansion()) {
            1
        } else {
            name_length(self.rest())
        };
        self.since(start)
    }

    fn braced_parameter(&mut self, quoted: bool) -> Result<Expansion<'a>> {
        self.at = self.after_continuations(self.at);
        // `${#name}` is a length, and `${!name}` the variable that `name` names.
        let prefixed = matches!(self.peek(), Some(b'#' | b'!')) && self.end_of_name(self.at + 1).is_some();
        if prefixed {
            self.at = self.after_continuations(self.at + 1);
        }
        if self.sees_name_over_lines() {
            return self.expected("a variable name on one line");
        }
        let name = self.parameter_name(true);
        if name.is_empty() {
            // This also refuses bash's `${ code; }` and zsh's `${(e)name}`.
            return self.expected("a variable name");
        }
        let start = self.at;
        let colon = self.eat(":");
        let mut operator = match self.byte(self.after_continuations(self.at)) {
            Some(b'-') => Operator::Default,
            Some(b'=') => Operator::Assign,
            Some(b'?') => Operator::Require,
            Some(b'+') => Operator::Alternative,
            _ if colon => Operator::Index,
            Some(b'[') => Operator::Index,
            Some(b'}') => Operator::None,
            _ => Operator::Other,
        };
        let reexpands = quoted || operator == Operator::Index;
        let operand = self.enclosed(None, b'}', quoted, reexpands)?;
        if self.since(start).ends_with("@P}") {
            operator = Operator::Prompt;
        } else if prefixed && operator != Operator::Index {
            // `${!name:=value}` may assign to any variable, so it is as unknown as a prompt.
            operator = if operator == Operator::Assign { Operator::Prompt } else { Operator::Other };
        }
        Ok(Expansion::Parameter { name, operator, operand })
    }

    /// Takes arithmetic up to the `close` that matches an `open` already read.
    pub(super) fn arithmetic(&mut self, open: u8, close: u8) -> Result<Vec<Part<'a>>> {
        self.enclosed(Some(open), close, true, true)
    }

    /// Takes the rest of a group in an extended glob or a regular expression.
    pub(super) fn pattern_group(&mut self) -> Result<Vec<Part<'a>>> {
        self.enclosed(Some(b'('), b')', false, false)
    }

    /// Takes text up to and with `close`, past any pairs of `open` and `close`. With `reexpands`,
    /// single quotes hide a `close` but do not stop expansion.
    fn enclosed(&mut self, open: Option<u8>, close: u8, quoted: bool, reexpands: bool) -> Result<Vec<Part<'a>>> {
        let special = |byte| byte == close || Some(byte) == open || b"\\'\"$`<>".contains(&byte);
        let (mut parts, mut level) = (Vec::new(), 0_usize);
        while let Some(byte) = self.peek() {
            self.add(ITEM_COST, size::PART)?;
            match byte {
                b'\\' => self.escape(&mut parts),
                b'\'' if reexpands => {
                    let raw = self.single_quoted()?;
                    parts.push(Part::Expansion { raw, quoted, kind: Box::new(Expansion::Reexpanded(raw)) });
                }
                b'\'' => parts.push(Part::Quoted(self.single_quoted()?)),
                b'"' => self.double_quoted(&mut parts)?,
                b'$' if self.sees("$'") => self.expansion(&mut parts, false)?,
                b'$' | b'`' => self.expansion(&mut parts, quoted)?,
                // In arithmetic, `a<(b)` is a comparison.
                b'<' | b'>' if self.sees_word() && (open.is_none() || !reexpands) => {
                    self.expansion(&mut parts, quoted)?
                }
                _ if byte == close && level == 0 => {
                    self.at += 1;
                    return Ok(parts);
                }
                _ if special(byte) => {
                    if Some(byte) == open {
                        level += 1;
                    } else if byte == close {
                        level -= 1;
                    }
                    parts.push(Part::Bare(self.take_char()));
                }
                _ => parts.push(Part::Bare(self.take_until(special))),
            }
        }
        self.expected("a closing bracket")
    }
}

/// Bash decides again on expansion whether `$((...))` is arithmetic, by counting unquoted
/// parentheses. If a `case` or a heredoc inside upsets the count, it runs the text as a command.
fn looks_balanced(text: &str) -> bool {
    let inner = text.strip_prefix("((").and_then(|text| text.strip_suffix("))"));
    let mut bytes = inner.unwrap_or(text).bytes();
    let (mut level, mut quote) = (0_usize, None);
    while let Some(byte) = bytes.next() {
        match (quote, byte) {
            (None | Some(b'"'), b'\\') => _ = bytes.next(),
            (Some(open), _) if open == byte => quote = None,
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'(') => level += 1,
            (None, b')') if level == 0 => return false,
            (None, b')') => level -= 1,
            _ => {}
        }
    }
    level == 0
}

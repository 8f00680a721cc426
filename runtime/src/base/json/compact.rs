//! Gives valid JSON the one spelling that serde_json writes, so that a hook which greps its input finds `rm` in
//! `"\u0072m"`. Text that has that spelling already is not copied.

use std::borrow::Cow;

use super::{JsonError, scan};
use crate::base::limits::NESTING;

/// The length of `\u0000`.
const ESCAPE: usize = 6;

pub(super) fn compact(text: &str) -> Result<Cow<'_, str>, JsonError> {
    let mut edited = Edited { text, out: String::new(), copied: 0 };
    let bytes = text.as_bytes();
    let mut at = 0;
    let mut depth = 0;
    while at < bytes.len() {
        match bytes[at] {
            b'"' => at = respell_string(&mut edited, at),
            b'[' | b'{' if depth + 1 == NESTING => return Err(JsonError::TooDeep),
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            b' ' | b'\t' | b'\r' | b'\n' => edited.skip(at, 1),
            _ => {}
        }
        at += 1;
    }
    if edited.copied == 0 {
        return Ok(text.into());
    }
    edited.skip(text.len(), 0);
    Ok(edited.out.into())
}

struct Edited<'a> {
    text: &'a str,
    out: String,
    /// How much of `text` has been dealt with in `out`.
    copied: usize,
}

impl Edited<'_> {
    /// Copies what comes before `at`, and leaves out `length` bytes from there.
    fn skip(&mut self, at: usize, length: usize) {
        if self.copied == 0 {
            self.out.reserve(self.text.len());
        }
        self.out.push_str(&self.text[self.copied..at]);
        self.copied = at + length;
    }
}

/// Returns the place of the closing quote.
fn respell_string(edited: &mut Edited<'_>, opening: usize) -> usize {
    let closing = scan::closing_quote(edited.text.as_bytes(), opening);
    let text = &edited.text[..=closing];
    let mut from = opening;
    while let Some(at) = scan::next_optional_escape(text.as_bytes(), from) {
        let (character, length) = if text[at..].starts_with(r"\/") { ('/', 2) } else { escaped_character(&text[at..]) };
        edited.skip(at, length);
        if matches!(character, '\0'..' ' | '"' | '\\') {
            super::push_escaped(&mut edited.out, character.encode_utf8(&mut [0; 4]));
        } else {
            edited.out.push(character);
        }
        from = at + length;
    }
    closing
}

/// The character that `text` starts with as `\uXXXX`, and the length of that spelling.
///
/// JavaScript agents cut strings between the halves of a surrogate pair, which serde_json and jq refuse.
pub(super) fn escaped_character(text: &str) -> (char, usize) {
    let unit_at = |at: usize| u16::from_str_radix(text.get(at..at + ESCAPE)?.strip_prefix(r"\u")?, 16).ok();
    match char::decode_utf16([0, ESCAPE].into_iter().map_while(unit_at)).next() {
        Some(Ok(character)) => (character, character.len_utf16() * ESCAPE),
        _ => (char::REPLACEMENT_CHARACTER, ESCAPE),
    }
}

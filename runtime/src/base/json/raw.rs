//! Reads valid, compact JSON in place. Only a string with escapes is ever copied.

use std::borrow::Cow;

use super::scan::closing_quote;

/// Objects with more keys than this are the same only if their keys are in the same order.
const KEYS_SORTED: usize = 1000;

/// The text of one value. A value of the wrong type reads as empty.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Raw<'a>(pub(super) &'a str);

impl<'a> Raw<'a> {
    pub const NULL: Self = Self("null");
    pub const TRUE: Self = Self("true");
    pub const FALSE: Self = Self("false");

    /// Text that was put together from valid, compact parts.
    pub fn assembled(text: &'a str) -> Self {
        Self(text)
    }

    pub fn as_str(self) -> &'a str {
        self.0
    }

    pub fn is_null(self) -> bool {
        self == Self::NULL
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub fn is_array(self) -> bool {
        self.0.starts_with('[')
    }

    /// What stands between a string's quotes.
    pub fn escaped(self) -> Option<&'a str> {
        self.0.strip_prefix('"')?.strip_suffix('"')
    }

    pub fn text(self) -> Option<Cow<'a, str>> {
        let escaped = self.escaped()?;
        if !escaped.contains('\\') {
            return Some(escaped.into());
        }
        Some(unescaped(escaped).into())
    }

    /// A string's text, or any other value's JSON.
    pub fn shown(self) -> Cow<'a, str> {
        self.text().unwrap_or(self.0.into())
    }

    pub fn items(self) -> impl Iterator<Item = Self> + Clone {
        let mut rest = self.inside('[');
        std::iter::from_fn(move || take_value(&mut rest))
    }

    /// Every entry, repeated keys included. Keys keep their escapes.
    pub fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        let mut rest = self.inside('{');
        std::iter::from_fn(move || Some((take_value(&mut rest)?.escaped()?, take_value(&mut rest)?)))
    }

    /// The values of these keys, or null. Of repeated keys the last counts, as it does in agents and hooks.
    pub fn pick<const N: usize>(self, keys: [&str; N]) -> [Self; N] {
        let mut values = [Self::NULL; N];
        for (key, value) in self.entries() {
            if let Some(index) = keys.iter().position(|wanted| *wanted == key) {
                values[index] = value;
            }
        }
        values
    }

    pub fn get(self, key: &str) -> Self {
        self.pick([key])[0]
    }

    /// Whether the two differ in nothing but the order of their keys.
    pub fn is_same_as(self, other: Raw<'_>) -> bool {
        if self.0.len() != other.0.len() {
            return false;
        }
        if self.0 == other.0 {
            return true;
        }
        if self.is_array() && other.is_array() {
            return self.items().zip(other.items()).all(|(ours, theirs)| ours.is_same_as(theirs));
        }
        let (Some(ours), Some(theirs)) = (self.sorted_entries(), other.sorted_entries()) else { return false };
        ours.iter().zip(theirs).all(|(ours, theirs)| ours.0 == theirs.0 && ours.1.is_same_as(theirs.1))
    }

    fn sorted_entries(self) -> Option<Vec<(&'a str, Self)>> {
        let mut entries: Vec<_> = self.entries().take(KEYS_SORTED + 1).collect();
        entries.sort_by_key(|&(key, _)| key);
        (1..=KEYS_SORTED).contains(&entries.len()).then_some(entries)
    }

    fn inside(self, opening: char) -> &'a str {
        self.0.strip_prefix(opening).map_or("", |rest| &rest[..rest.len() - 1])
    }
}

/// Takes the first value, and the comma or colon after it.
fn take_value<'a>(rest: &mut &'a str) -> Option<Raw<'a>> {
    let bytes = rest.as_bytes();
    let mut at = 0;
    let mut depth = 0_usize;
    while at < bytes.len() {
        match bytes[at] {
            b'"' => at = closing_quote(bytes, at),
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            b',' | b':' if depth == 0 => break,
            _ => {}
        }
        at += 1;
    }
    let value = &rest[..at];
    *rest = rest.get(at + 1..).unwrap_or_default();
    (!value.is_empty()).then_some(Raw(value))
}

/// serde_json would make a second copy.
fn unescaped(escaped: &str) -> String {
    let mut text = String::with_capacity(escaped.len());
    let mut copied = 0;
    for backslash in memchr::memchr_iter(b'\\', escaped.as_bytes()) {
        if backslash < copied {
            continue;
        }
        text.push_str(&escaped[copied..backslash]);
        copied = backslash + 2;
        text.push(match escaped.as_bytes()[backslash + 1] {
            b'b' => '\x08',
            b'f' => '\x0c',
            b'n' => '\n',
            b'r' => '\r',
            b't' => '\t',
            b'u' => {
                let (character, length) = super::compact::escaped_character(&escaped[backslash..]);
                copied = backslash + length;
                character
            }
            itself => itself.into(),
        });
    }
    text + &escaped[copied..]
}

//! JSON as agents and hooks write it, kept as text.
//!
//! A parsed tree can take fifty times the room of its text. So a message is checked once, brought into one spelling,
//! and from then on only read in place. The invariant: a [`Json`] or a [`Raw`] is valid, compact, and nested less
//! deeply than the limit.

mod compact;
mod raw;
mod scan;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::de::IgnoredAny;
use serde_json::Value;

pub use self::raw::Raw;

#[derive(Debug, thiserror::Error)]
pub enum JsonError {
    #[error(transparent)]
    Syntax(#[from] serde_json::Error),
    #[error("it reaches the nesting limit of {} levels", super::limits::NESTING)]
    TooDeep,
}

/// One value. Its clones and its parts share the text.
#[derive(Clone)]
pub struct Json {
    text: Arc<String>,
    range: Range<usize>,
}

impl Json {
    /// Accepts half a surrogate pair as U+FFFD. The text is copied at most once, and not if it is owned and compact.
    pub fn parse<'a>(text: impl Into<Cow<'a, str>>) -> Result<Self, JsonError> {
        Self::take_from(&mut text.into())
    }

    /// Like [`Self::parse`], but text that is refused stays with the caller.
    pub fn take_from(text: &mut Cow<'_, str>) -> Result<Self, JsonError> {
        if let Err(error) = serde_json::from_str::<IgnoredAny>(text) {
            return Err(if reaches_nesting_limit(text) { JsonError::TooDeep } else { error.into() });
        }
        Ok(match compact::compact(text.trim())? {
            Cow::Owned(compacted) => Self::assembled(compacted),
            Cow::Borrowed(trimmed) => {
                Self { range: range_in(text, trimmed), text: Arc::new(std::mem::take(text).into_owned()) }
            }
        })
    }

    /// Text that was put together from valid, compact parts.
    pub fn assembled(text: String) -> Self {
        Self { range: 0..text.len(), text: Arc::new(text) }
    }

    pub fn of(value: impl Into<Value>) -> Self {
        Self::assembled(value.into().to_string())
    }

    pub fn as_str(&self) -> &str {
        &self.text[self.range.clone()]
    }

    pub fn raw(&self) -> Raw<'_> {
        Raw(self.as_str())
    }

    /// Keeps a value that was read from this one, without copying it.
    pub fn share(&self, part: Raw<'_>) -> Self {
        Self { text: Arc::clone(&self.text), range: range_in(&self.text, part.0) }
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.raw().is_same_as(other.raw())
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// Whether broken JSON gets that deep before it breaks.
fn reaches_nesting_limit(text: &str) -> bool {
    const LOOKED_AT: usize = 64 * 1024;
    // serde_json has no code for this error.
    let parsed = serde_json::from_str::<Value>(&text[..text.floor_char_boundary(LOOKED_AT)]);
    parsed.is_err_and(|error| error.to_string().starts_with("recursion limit"))
}

/// Where `part`, which was cut from `whole`, lies in it.
pub fn range_in(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

/// Writes an object at the end of a text, one entry at a time.
pub struct ObjectWriter<'a> {
    out: &'a mut String,
    is_empty: bool,
}

impl<'a> ObjectWriter<'a> {
    pub fn begin(out: &'a mut String) -> Self {
        out.push('{');
        Self { out, is_empty: true }
    }

    /// Starts an entry, and returns the text that its value goes at the end of. The key is escaped already.
    pub fn key(&mut self, key: &str) -> &mut String {
        self.entries("\"");
        self.out.extend([key, "\":"]);
        self.out
    }

    pub fn entry(&mut self, key: &str, value: Raw<'_>) {
        self.key(key).push_str(value.0);
    }

    pub fn value(&mut self, key: &str, value: impl Into<Value>) {
        self.entry(key, Json::of(value).raw());
    }

    /// Adds entries that are text already, with commas between them.
    pub fn entries(&mut self, text: &str) {
        if !self.is_empty {
            self.out.push(',');
        }
        self.is_empty = false;
        self.out.push_str(text);
    }

    pub fn end(self) {
        self.out.push('}');
    }
}

/// Adds `text` as it is spelled between the quotes of a string.
pub fn push_escaped(out: &mut String, text: &str) {
    let quoted = serde_json::to_string(text).expect("any text is a JSON string");
    out.push_str(&quoted[1..quoted.len() - 1]);
}

/// JSON lets some controls stand unescaped in a string, and a terminal would obey them.
pub fn terminal_safe(json: &str) -> Cow<'_, str> {
    let is_risky = |c: char| c >= '\x7f' && crate::base::text::is_unprintable(c);
    if !json.contains(is_risky) {
        return json.into();
    }
    json.chars().map(|c| if is_risky(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Json {
        Json::parse(text).unwrap()
    }

    #[test]
    fn only_lone_halves_are_replaced() {
        for (json, text) in [
            (r#""a\ud83d b""#, "a\u{fffd} b"),
            (r#""\ude00\ud83d\ude00\ud83d""#, "\u{fffd}😀\u{fffd}"),
            (r#""\\ud83d \u00e9""#, r"\ud83d é"),
        ] {
            assert_eq!(parse(json).raw().text().unwrap(), text);
        }
    }

    fn random_value(rng: &mut fastrand::Rng, depth: usize) -> String {
        let text = |rng: &mut fastrand::Rng| -> String {
            let escapes = [r"\\", r#"\""#, r"\/", r"\u0022", r"\u005C", r"\u000a", r"\u001F", r"\n", r"\b\f\r\t"];
            let parts = [&escapes[..], &["é", " ", "}", "[", ",", "u", "/", "a stretch of plain words"]].concat();
            let most = if rng.bool() { 5 } else { 60 };
            (0..rng.usize(..most)).map(|_| *rng.choice(&parts).unwrap()).collect()
        };
        let count = 0..rng.usize(..4);
        match rng.usize(..if depth == 0 { 2 } else { 4 }) {
            0 => rng.choice(["null", " true", "-12 ", "0.5"]).unwrap().to_owned(),
            1 => format!("\"{}\"", text(rng)),
            2 => format!("[\n{}]", count.map(|_| random_value(rng, depth - 1)).collect::<Vec<_>>().join(" ,")),
            _ => {
                let entries = count.map(|n| format!("\"{n}{}\" :\t{}", text(rng), random_value(rng, depth - 1)));
                format!("{{{} }}", entries.collect::<Vec<_>>().join(","))
            }
        }
    }

    fn assert_reads_as(raw: Raw<'_>, value: &Value) {
        assert_eq!(raw.as_str(), value.to_string());
        assert_eq!(raw.text().as_deref(), value.as_str());
        let parts: Vec<Raw<'_>> = raw.items().chain(raw.entries().map(|(_, part)| part)).collect();
        let fields = value.as_object().into_iter().flat_map(|fields| fields.values());
        let expected: Vec<&Value> = value.as_array().into_iter().flatten().chain(fields).collect();
        assert_eq!(parts.len(), expected.len());
        parts.into_iter().zip(expected).for_each(|(part, value)| assert_reads_as(part, value));
    }

    #[test]
    fn reading_in_place_agrees_with_a_parsed_tree() {
        let mut rng = fastrand::Rng::with_seed(6);
        for _ in 0..3000 {
            let text = random_value(&mut rng, 3);
            assert_reads_as(parse(&text).raw(), &text.parse().unwrap());
        }
    }

    #[test]
    fn the_order_of_keys_makes_no_difference() {
        assert_eq!(parse(r#"{"a": [{"x": 1, "y": 2}], "b": 1}"#), parse(r#"{"b":1,"a":[{"y":2,"x":1}]}"#));
        assert_ne!(parse(r#"{"a": [1, 2]}"#), parse(r#"{"a": [2, 1]}"#));
        assert_ne!(parse(r#"{"a": 1, "a": 2}"#), parse(r#"{"a": 2, "a": 1}"#));
    }
}

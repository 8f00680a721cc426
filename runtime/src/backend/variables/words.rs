//! Finds words in code, each with what stands near it on its line. Comments are left out.

use std::collections::HashSet;

use memchr::memmem;

/// Short of a minified line's other statements. It also keeps every search linear.
const NEAR: usize = 120;

pub struct Word<'a> {
    pub before: &'a str,
    pub word: &'a str,
    pub after: &'a str,
    /// All the code up to it.
    pub earlier: &'a str,
}

impl<'a> Word<'a> {
    /// `None` in a comment.
    fn at(code: &'a str, start: usize, end: usize) -> Option<Self> {
        let near_before = &code[code.ceil_char_boundary(start.saturating_sub(NEAR))..start];
        let before = near_before.rsplit('\n').next()?.trim_start();
        let after = code[end..code.floor_char_boundary(end + NEAR)].split('\n').next()?;
        (!ends_in_comment(before)).then_some(Self { before, word: &code[start..end], after, earlier: &code[..start] })
    }

    /// Whether it is all of a text, as are the words that a guard looks for in a tool call.
    pub fn is_quoted(&self) -> bool {
        self.before.ends_with(['"', '\'']) && self.after.starts_with(['"', '\''])
    }
}

pub fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

pub fn leading_word(text: &str) -> &str {
    &text[..text.len() - text.trim_start_matches(is_in_word).len()]
}

pub fn trailing_word(text: &str) -> &str {
    &text[text.trim_end_matches(is_in_word).len()..]
}

/// `#name` is also a field in JavaScript, and ` # ` may stand in a text.
fn ends_in_comment(line: &str) -> bool {
    let is_outside_texts = |code: &str| code.matches(['"', '\'']).count().is_multiple_of(2);
    ["# ", "#!", "##", "//"].iter().any(|start| line.starts_with(start))
        || line.split_once(" # ").is_some_and(|(code, _)| is_outside_texts(code))
}

/// Each place of this very text.
pub fn places_of<'a>(mark: &'a str, code: &'a str) -> impl Iterator<Item = Word<'a>> {
    memmem::find_iter(code.as_bytes(), mark).filter_map(move |at| Word::at(code, at, at + mark.len()))
}

/// Each place where one of the names is a whole word.
pub fn among<'a>(names: &'a HashSet<&str>, code: &'a str) -> impl Iterator<Item = Word<'a>> {
    // A bundled script has millions of other words.
    let mut first_bytes = [false; 256];
    names
        .iter()
        .filter_map(|name| name.bytes().next())
        .for_each(|byte| first_bytes[usize::from(byte)] = byte.is_ascii());
    let bytes = code.as_bytes();
    let starts = (0..bytes.len()).filter(move |&at| first_bytes[usize::from(bytes[at])]);
    let starts = starts.filter(move |&at| !code[..at].ends_with(is_in_word));
    starts.filter_map(move |at| {
        let word = leading_word(&code[at..]);
        names.contains(word).then(|| Word::at(code, at, at + word.len()))?
    })
}

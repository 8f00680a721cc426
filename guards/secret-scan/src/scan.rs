//! Walks a text once, and shows the start of each word to the detectors.
//!
//! No detector looks more than a fixed distance from that start, which keeps the cost linear.

use std::ops::Range;

use crate::shape::Alphabet;
use crate::words::Words;
use crate::{assignment, command_forms, names, private_key, providers, repeats, url};

/// A secret, as a detector sees it.
pub struct Secret {
    pub kind: &'static str,
    pub start: usize,
    pub end: usize,
}

/// What may be said about a secret.
pub struct Finding {
    pub kind: &'static str,
    pub line: usize,
}

pub fn findings(text: &[u8]) -> impl Iterator<Item = Finding> {
    let (mut position, mut line, mut counted) = (0, 1, 0);
    std::iter::from_fn(move || {
        let secret = next_secret(text, position)?;
        line += text[counted..secret.start].iter().filter(|&&byte| byte == b'\n').count();
        (counted, position) = (secret.start, secret.end);
        Some(Finding { kind: secret.kind, line })
    })
}

pub fn next_secret(text: &[u8], position: usize) -> Option<Secret> {
    let mut next_skip = position + repeats::STRIDE;
    let mut words = Words::from(text, position);
    loop {
        let Range { mut start, end } = words.find(|word| word.end >= next_skip || !is_plain(text, word))?;
        start += span(&text[start..end], usize::MAX, |byte| !Alphabet::Alnum.holds(byte));
        if start == end {
            continue;
        }
        start += escape_len(&text[..start], &text[start..]);
        let secret = providers::token_at(text, start, end - start)
            .or_else(|| private_key::at(text, start))
            .or_else(|| command_forms::at(text, start))
            .or_else(|| url::password_after(text, end))
            .or_else(|| assignment::value_after(text, start..end));
        if secret.is_some() {
            return secret;
        }
        if end >= next_skip {
            let (position, end_of_repetition) = repeats::skip(text, end);
            next_skip = end_of_repetition + repeats::STRIDE;
            words = Words::from(text, position);
        }
    }
}

/// How the phrases open that `private_key` and `command_forms` look for.
const PHRASES: [[u8; 4]; 4] = [*b"BEGI", *b"Priv", *b"LS0t", *b"Unse"];

/// A quick test that no detector would find anything at a word, as holds for most.
#[inline]
fn is_plain(text: &[u8], word: &Range<usize>) -> bool {
    let (Some(before), Some(opening)) = (text.get(word.start.wrapping_sub(1)), text[word.start..].first_chunk()) else {
        return false;
    };
    let is_marked = matches!(before, b'\\' | b'%') || !Alphabet::Alnum.holds(opening[0]);
    let opens_phrase = PHRASES.iter().any(|phrase| opening.starts_with(phrase));
    !(is_marked
        || opens_phrase
        || text[word.end..].starts_with(b"://")
        || providers::may_be_prefixed(opening)
        || providers::may_be_unprefixed(&text[word.start..], opening, word.len())
        || (word.len() >= "key".len() && names::may_tell(&text[..word.end])))
}

/// The `n` of `\n` and the `3D` of `%3D` are no part of the word that follows them.
fn escape_len(before: &[u8], word: &[u8]) -> usize {
    match (before, word) {
        ([.., b'\\'], [b'n' | b'r' | b't', ..]) => 1,
        ([.., b'%'], [b'2' | b'3', digit, ..]) if digit.is_ascii_hexdigit() => 2,
        _ => 0,
    }
}

pub fn is_word_byte(byte: u8) -> bool {
    Alphabet::UrlSafe.holds(byte)
}

/// How many leading bytes of `text` are wanted, up to `limit`.
pub fn span(text: &[u8], limit: usize, is_wanted: impl Fn(u8) -> bool) -> usize {
    text.iter().take(limit).take_while(|&&byte| is_wanted(byte)).count()
}

/// Whether `word` is in the list, in any letter case.
pub fn is_one_of(word: &[u8], list: &[&str]) -> bool {
    list.iter().any(|listed| word.eq_ignore_ascii_case(listed.as_bytes()))
}

/// Whether `text` holds any of the parts, in any letter case.
pub fn holds_any(text: &[u8], parts: &[&str]) -> bool {
    parts.iter().any(|part| text.windows(part.len()).any(|window| window.eq_ignore_ascii_case(part.as_bytes())))
}

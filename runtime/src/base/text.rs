//! Text from hooks, events and settings, made safe for a terminal, a log or a model.

use std::borrow::Cow;

pub use hookcell_sandbox::text::{clip, decode};

/// Controls, and the marks that reorder text on screen.
pub fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Drops terminal escapes and controls, keeping newlines and tabs.
pub fn plain(text: &str) -> impl Iterator<Item = char> {
    // Line by line, so that an escape which never ends cannot swallow the rest.
    text.split_inclusive('\n')
        .flat_map(anstream::adapter::strip_str)
        .flat_map(str::chars)
        .filter(|&c| matches!(c, '\n' | '\t') || !is_unprintable(c))
}

/// Spells out controls, so that the text fits one line and hides nothing from its reader.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let mut shown = String::new();
    for c in text.chars() {
        if is_unprintable(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown.into()
}

/// A short, one-line form of someone's text, for quoting in a message.
pub fn excerpt(text: &str) -> String {
    visible(&clip(text.chars(), 200)).into_owned()
}

/// The candidate that `word` most probably misspells, ignoring case and punctuation.
pub fn near_miss<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let letters = |text: &str| -> String {
        let letters = text.chars().filter(|c| c.is_alphanumeric());
        letters.flat_map(char::to_lowercase).take(64).collect()
    };
    let word = letters(word);
    let allowed = (word.len() / 4).min(2);
    candidates
        .into_iter()
        .map(|candidate| (strsim::osa_distance(&word, &letters(candidate)), candidate))
        .filter(|&(distance, _)| distance <= allowed)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_text_keeps_words_and_layout_only() {
        let text = "\x1b[31mred\x1b[0m\tü\r\n\u{9b}\u{202e}b\x1b]0;open\nnext";
        assert_eq!(plain(text).collect::<String>(), "red\tü\nbnext");
    }

    #[test]
    fn visible_text_shows_what_plain_text_drops() {
        assert_eq!(visible("a\x1b[2K\nü"), "a\\u{1b}[2K\\nü");
    }

    #[test]
    fn clipping_counts_characters() {
        assert_eq!(clip("äöü".chars(), 3), "äöü");
        assert_eq!(clip("äöüß".chars(), 3), "äö…");
        assert_eq!(clip("a".chars(), 0), "");
    }
}

//! Text that someone else chose.

use std::borrow::Cow;

/// At most `max` characters, the last being `…` if any were cut.
pub fn clip(mut chars: impl Iterator<Item = char>, max: usize) -> String {
    let mut text: String = chars.by_ref().take(max).collect();
    if chars.next().is_some() && text.pop().is_some() {
        text.push('…');
    }
    text
}

/// Bytes as text: UTF-8 unless a byte order mark says otherwise. Bad bytes become U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

//! Finds tokens whose shape alone gives them away.

mod table;

pub use self::table::{PREFIXED, UNPREFIXED};
use crate::randomness;
use crate::scan::{Secret, span};
use crate::shape::{self, Alphabet, Part};

const SHORTEST_TOKEN: usize = 16;

pub struct Token {
    pub kind: &'static str,
    pub prefixes: &'static [&'static str],
    pub body: &'static [Part],
}

/// How many bytes of each prefix are indexed.
const INDEXED_BYTES: usize = 4;

/// A bit for each row of `PREFIXED`.
type Rows = [u64; PREFIXED.len().div_ceil(64)];

/// For each place in a word and each byte, the rows with a prefix that allows it there. It spares words the table.
static ROWS_BY_BYTE: [[Rows; 128]; INDEXED_BYTES] = {
    let mut index = [[[0; PREFIXED.len().div_ceil(64)]; 128]; INDEXED_BYTES];
    let mut row = 0;
    while row < PREFIXED.len() {
        let mut prefixes = PREFIXED[row].prefixes;
        while let [prefix, later_prefixes @ ..] = prefixes {
            let mut place = 0;
            while place < INDEXED_BYTES {
                let is_past_prefix = place >= prefix.len();
                let mut byte = if is_past_prefix { 0 } else { prefix.as_bytes()[place] as usize };
                let last_byte = if is_past_prefix { 127 } else { byte };
                while byte <= last_byte {
                    index[place][byte][row / 64] |= 1 << (row % 64);
                    byte += 1;
                }
                place += 1;
            }
            prefixes = later_prefixes;
        }
        row += 1;
    }
    index
};

/// The same in one number, where rows share bits. It rules out nearly every word.
static ANY_ROW_BY_BYTE: [[u64; 128]; INDEXED_BYTES] = {
    let mut index = [[0; 128]; INDEXED_BYTES];
    let mut cell = 0;
    while cell < INDEXED_BYTES * 128 {
        let mut groups = ROWS_BY_BYTE[cell / 128][cell % 128].as_slice();
        while let [bits, later_groups @ ..] = groups {
            index[cell / 128][cell % 128] |= *bits;
            groups = later_groups;
        }
        cell += 1;
    }
    index
};

#[inline]
pub fn may_be_prefixed(opening: &[u8; SHORTEST_TOKEN]) -> bool {
    let by_place = ANY_ROW_BY_BYTE.iter().zip(opening);
    by_place.fold(u64::MAX, |rows, (by_byte, byte)| rows & by_byte[usize::from(byte & 0x7f)]) != 0
}

/// The rows whose prefixes may open `text`.
fn rows_for(text: &[u8; SHORTEST_TOKEN]) -> Rows {
    let mut rows = [u64::MAX; PREFIXED.len().div_ceil(64)];
    for (by_byte, byte) in ROWS_BY_BYTE.iter().zip(text) {
        for (kept, allowed) in rows.iter_mut().zip(by_byte[usize::from(byte & 0x7f)]) {
            *kept &= allowed;
        }
    }
    rows
}

/// Each shape in `UNPREFIXED` has an early `~`, or opens with many letters and digits, with 14 before `.`,
/// or with a long number.
#[inline]
pub fn may_be_unprefixed(text: &[u8], opening: &[u8; SHORTEST_TOKEN], word_len: usize) -> bool {
    let is_number = word_len >= 8 && opening[0].is_ascii_digit();
    let is_long = || word_len >= 32 || is_number || text.get(word_len) == Some(&b'.');
    let opens_so = || is_long() && opening[..8].iter().all(|&byte| Alphabet::Alnum.holds(byte));
    opening[4] == b'~' || opening[5] == b'~' || ((word_len >= 14 || is_number) && opens_so())
}

/// The token that starts with the word of `word_len` bytes at `start`.
pub fn token_at(text: &[u8], start: usize, word_len: usize) -> Option<Secret> {
    let opening = text[start..].first_chunk()?;
    let unprefixed = if may_be_unprefixed(&text[start..], opening, word_len) { UNPREFIXED } else { &[] };
    if !may_be_prefixed(opening) && unprefixed.is_empty() {
        return None;
    }
    first_fit(text, start, rows_for(opening), unprefixed)
}

fn first_fit(text: &[u8], start: usize, mut rows: Rows, unprefixed: &'static [Token]) -> Option<Secret> {
    let rest = &text[start..];
    if span(rest, SHORTEST_TOKEN, |byte| byte.is_ascii_graphic()) < SHORTEST_TOKEN {
        return None;
    }
    let prefixed = std::iter::from_fn(|| {
        let (group, bits) = rows.iter_mut().enumerate().find(|(_, bits)| **bits != 0)?;
        let row = group * 64 + bits.trailing_zeros() as usize;
        *bits &= *bits - 1;
        Some(&PREFIXED[row])
    });
    // Encoded data spells every short run of letters sooner or later, but holds no punctuation.
    let may_be_encoded_data = matches!(text[..start], [.., b'+' | b'/']);
    for token in prefixed.chain(unprefixed) {
        for prefix in token.prefixes {
            let Some(body) = strip_prefix(rest, prefix) else { continue };
            let Some(len) = shape::match_len(token.body, body) else { continue };
            let end = start + prefix.len() + len;
            let is_encoded_data = may_be_encoded_data && !text[start..end].iter().any(|byte| b"-_.:".contains(byte));
            // A shape that fits decides, so no stretch of text is judged once for each shape.
            let is_secret = !is_encoded_data && randomness::looks_generated(&body[..len]);
            return is_secret.then_some(Secret { kind: token.kind, start, end });
        }
    }
    None
}

/// Nearly every prefix differs in its first byte, and that test is much cheaper than a call of `memcmp`.
fn strip_prefix<'a>(text: &'a [u8], prefix: &str) -> Option<&'a [u8]> {
    prefix.bytes().try_fold(text, |rest, expected| {
        rest.split_first().filter(|(byte, _)| **byte == expected).map(|(_, tail)| tail)
    })
}

//! Tells what a random generator made from what a person typed.
//!
//! Shannon entropy cannot: a long identifier has more of it than a short key. So the measure here is how well each
//! character is predicted by those before it, as part of a word or of a sequence.

use crate::scan::holds_any;

/// A secret is judged by its end, as headers and claims come first.
const JUDGED_BYTES: usize = 96;

#[rustfmt::skip]
const PLACEHOLDER_WORDS: &[&str] = &[
    "example", "sample", "your", "xxxx", "placeholder", "changeme", "change_me", "change-me", "replace", "dummy",
    "fake", "redacted", "insert", "notreal", "deadbeef", "****", "...",
];

/// Parts of the secrets that manuals print. The tokens are known by their claims, in base64.
#[rustfmt::skip]
const SAMPLES: &[&str] = &[
    "example",
    "eyJzdWIiOiIxMjM0NTY3ODkwI", // "sub": "1234567890", of jwt.io
    "eyJpc3MiOiJqb2Ui", // "iss": "joe", of RFC 7519
    "eyJpc3MiOiJzdXBhYmFzZS1kZW1vI", // "iss": "supabase-demo"
    "Eby8vdM02xNOcqFl", // Azure's storage emulator
    "C2y6yDjf5/R+ob0N", // Its database emulator
];

/// For each letter, those that often follow it in English words and in identifiers.
#[rustfmt::skip]
const USUAL_NEXT_LETTERS: [&str; 26] = [
    "bcdgilmnprstuvy", "aeiloruy", "acehiklortu", "adeiosu", "acdeflmnpqrstvwxy", "aefilortu", "aehinrsu", "aeiot",
    "abcdefglmnoprstvz", "esw", "aeis", "adeilostuy", "abeimopu", "acdefginostuvy", "abcdfgiklmnoprstuvw",
    "aehiloprstu", "u", "acdeimnorstuvy", "aceghiopstuwy", "aehioprstuy", "abceilmnprst", "aei", "aehior", "pt", "nps",
    "e",
];

/// Whether `value` is unpredictable and does not call itself a placeholder.
pub fn looks_generated(value: &[u8]) -> bool {
    let end = &value[value.len().saturating_sub(JUDGED_BYTES)..];
    is_unpredictable(end) && !is_placeholder(end) && !holds_any(value, SAMPLES)
}

pub fn is_placeholder(value: &[u8]) -> bool {
    holds_any(value, PLACEHOLDER_WORDS)
}

pub fn is_unpredictable(value: &[u8]) -> bool {
    is_varied(value) && !is_sequence(value) && !is_wordy(value)
}

fn is_varied(value: &[u8]) -> bool {
    let seen = value.iter().fold(0_u128, |seen, byte| seen | 1 << (byte & 0x7f));
    seen.count_ones() as usize >= (value.len() / 2).min(9)
}

/// `0000`, `abcd` and `a1b2c3`. About a fifth of random hexadecimal digits follow on like that.
fn is_sequence(value: &[u8]) -> bool {
    let step = |from: u8, to: u8| to.to_ascii_lowercase().wrapping_sub(from.to_ascii_lowercase());
    let following = value.array_windows().filter(|&&[a, b, c]| step(b, c) <= 1 || step(a, c) == 1).count();
    following * 2 > value.len()
}

/// In words, most neighbours are usual pairs. In random letters a third are, and fewer among digits and capitals.
fn is_wordy(value: &[u8]) -> bool {
    let (mut pairs, mut usual) = (0, 0);
    for &[first, second] in value.array_windows() {
        if first.is_ascii_alphanumeric() && second.is_ascii_alphanumeric() {
            pairs += 1;
            usual += usize::from(is_usual_pair(first, second));
        }
    }
    usual * 100 >= pairs * 55
}

fn is_usual_pair(first: u8, second: u8) -> bool {
    let starts_new_word = first.is_ascii_lowercase() && second.is_ascii_uppercase();
    first.is_ascii_alphabetic()
        && !starts_new_word
        && USUAL_NEXT_LETTERS[usize::from(first.to_ascii_lowercase() - b'a')]
            .bytes()
            .any(|letter| letter == second.to_ascii_lowercase())
}

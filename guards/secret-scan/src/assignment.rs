//! Finds secrets with no shape of their own, by the name that they are given: in code, settings, headers or prose.

use std::ops::Range;

use crate::names::{self, DERIVED_VALUES, Hint};
use crate::scan::{Secret, holds_any, is_one_of, is_word_byte, span};
use crate::{providers, randomness, shape};

/// How far after its name a value may start.
const LONGEST_GAP: usize = 80;
/// How much of a value is read.
const LONGEST_VALUE: usize = 128;

/// Types, attributes, schemes and verbs that may stand between a name and its value.
const LINKING_WORDS: &[&str] = &[
    "is", "was", "to", "or", "value", "default", "str", "string", "static", "b", "r", "bearer", "basic", "token",
    "bot", "ssws",
];
/// These open a phrase such as "the key for our staging account is".
const PHRASE_OPENERS: &[&str] = &["for", "from", "of", "on", "in", "i", "we"];

/// Digests, public keys, resource names and tokens that are made to be published.
#[rustfmt::skip]
const HARMLESS_PREFIXES: &[&str] = &[
    "sha1", "sha256", "sha384", "sha512", "md5", "h1:", "pbkdf2", "scrypt:", "ssh-", "AAAAB3Nza", "AAAAC3Nza",
    "MIIBIjAN", "MFkwEwYH", "age1", "arn:", "urn:", "ENC[", "ENC(", "pk_", "pk.", "phc_", "sb_publishable_", "tok_",
    "test",
];

#[inline]
pub fn value_after(text: &[u8], name: Range<usize>) -> Option<Secret> {
    if name.len() < "key".len() || !names::may_tell(&text[..name.end]) {
        return None;
    }
    secret_value_after(text, name)
}

fn secret_value_after(text: &[u8], name: Range<usize>) -> Option<Secret> {
    // `key` in `key/a1b2` or `key.a1b2` names nothing.
    if !b" \t\r\n=:\"'`\\[](>?*".contains(text.get(name.end)?) {
        return None;
    }
    // Between colons, the word is part of a path: `Gateway::ApiKey`, or the `:secret:` of an ARN.
    let before = &text[..name.start];
    if before.ends_with(b"::") || before.ends_with(b":") && &text[name.clone()] == b"secret" {
        return None;
    }
    let hint = names::hint(&text[..name.end])?;
    let start = name.end + gap_len(&text[name.end..])?;
    let value = value_at(text, start);
    let kind = if hint == Hint::Password { "password" } else { "key or token" };
    is_secret(value, hint).then(|| {
        // The provider's name for it says more, and is the one that `skipKinds` would list.
        providers::token_at(text, start, span(&text[start..], LONGEST_VALUE, is_word_byte)).unwrap_or(Secret {
            kind,
            start,
            end: start + value.len(),
        })
    })
}

/// How much of `text` only links a name to its value.
fn gap_len(text: &[u8]) -> Option<usize> {
    let mut len = phrase_len(text).unwrap_or(0);
    while len < LONGEST_GAP {
        let (gap, rest) = text.split_at(len);
        let word = &rest[..span(rest, LONGEST_GAP, is_word_byte)];
        let follows_quote = gap.last().is_some_and(|&byte| is_quote(byte));
        len += match rest {
            [b'\r' | b'\n', ..] => continuation_len(gap, rest)?,
            [b' ' | b'\t' | b'=' | b'>' | b'"' | b'\'' | b'`', ..] | [b'\\', b'"', ..] => 1,
            [b':', b':', ..] => return None,
            [b':', b'-', ..] | [b'[', b']', ..] | [b'|', b'|', ..] | [b'?', b'?' | b'=', ..] | [b'*', b'*', ..] => 2,
            [b':' | b']' | b')' | b'&', ..] => 1,
            [b'(', next, ..] if is_quote(*next) => 1,
            // `set("token", "…")`, but not the next argument after a value.
            [b',', ..] if follows_quote && len <= 2 => 1,
            _ if is_one_of(word, LINKING_WORDS) => word.len(),
            _ => return Some(len),
        };
    }
    None
}

/// The value is on the next line after a lone `:` or `=`, or in the `value` of a Kubernetes `name`.
fn continuation_len(gap: &[u8], rest: &[u8]) -> Option<usize> {
    let blank = span(rest, LONGEST_GAP, |byte| byte.is_ascii_whitespace());
    let next = &rest[blank..];
    let is_open = matches!(gap.trim_ascii_end(), [.., b':' | b'=']);
    let is_alone = || !next[..span(next, LONGEST_VALUE, |byte| byte != b'\n')].iter().any(|byte| b"=:".contains(byte));
    (next.starts_with(b"value:") || is_open && is_alone()).then_some(blank)
}

/// The length of plain words that lead from the name to `is` or a colon.
fn phrase_len(text: &[u8]) -> Option<usize> {
    let mut len = 0;
    while len < LONGEST_GAP {
        let rest = text[len..].strip_prefix(b" ")?;
        let word = &rest[..span(rest, LONGEST_GAP, is_word_byte)];
        if len == 0 && !is_one_of(word, PHRASE_OPENERS) || is_one_of(word, DERIVED_VALUES) {
            return None;
        }
        len += 1 + word.len();
        if word == b"is" || text.get(len) == Some(&b':') {
            return Some(len);
        }
    }
    None
}

fn value_at(text: &[u8], start: usize) -> &[u8] {
    let rest = &text[start..];
    let is_quoted = is_quote(text[start - 1]);
    let is_end = |byte| {
        is_quote(byte) || byte == b'\\' || (!is_quoted && matches!(byte, b',' | b';' | b'&' | b'<' | b')' | b'}'))
    };
    let value = &rest[..span(rest, LONGEST_VALUE, |byte| byte.is_ascii_graphic() && !is_end(byte))];
    let is_expression = !is_quoted
        && (value.iter().any(|byte| matches!(byte, b'(' | b'[' | b'{' | b':' | b'>')) || is_field_access(value));
    if is_expression { &[] } else { value.strip_suffix(b".").unwrap_or(value) }
}

/// `cfg.k8s.pwd`. A secret with dots in it has a long random stretch between them.
fn is_field_access(value: &[u8]) -> bool {
    value.strip_suffix(b".").unwrap_or(value).contains(&b'.')
        && value.split(|byte| b"._".contains(byte)).all(|part| part.len() < 16)
}

fn is_secret(value: &[u8], hint: Hint) -> bool {
    let shortest = match hint {
        Hint::Password => 10,
        Hint::Credential => 16,
        Hint::Token => 20,
        Hint::Vague => 24,
    };
    if value.len() < shortest {
        return false;
    }
    let has = |is_wanted: fn(&u8) -> bool| value.iter().any(is_wanted);
    let mixes_cases = has(u8::is_ascii_lowercase) && has(u8::is_ascii_uppercase);
    let mixes_digits = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
    let fits_hint = match hint {
        Hint::Password | Hint::Credential => mixes_digits || mixes_cases,
        Hint::Token => (mixes_digits || mixes_cases) && !shape::is_uuid(value),
        Hint::Vague => mixes_digits && mixes_cases && !shape::is_hex(value),
    };
    // Short pieces between punctuation are a name, a version or a date, however odd their letters.
    let longest_piece = value.split(|byte| b"-_./:,".contains(byte)).map(<[u8]>::len).max().unwrap_or(0);
    fits_hint && longest_piece >= 9 && randomness::looks_generated(value) && !is_harmless(value)
}

/// Whether the value is a reference, a pattern, a path or something public.
fn is_harmless(value: &[u8]) -> bool {
    let is_wallet_address = value.starts_with(b"0x") && value.len() <= 42;
    let is_name_itself = [&b"Key"[..], b"Token", b"Secret", b"Password"].iter().any(|word| value.ends_with(word));
    is_wallet_address
        || is_name_itself
        || matches!(value, [b'$' | b'<' | b'{' | b'[' | b'(' | b'%' | b'.' | b'~' | b'^', ..] | [b'-', b'-', ..])
        || HARMLESS_PREFIXES.iter().any(|prefix| value.starts_with(prefix.as_bytes()))
        || holds_any(value, &["${", "#{", "{{", "://", "a-z", "0-9]", ".pem", ".json", ".txt"])
}

fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

//! Judges whether a name, such as `DD_API_KEY` or `clientSecret`, says that its value is a secret.

use crate::scan::{is_one_of, is_word_byte};

/// How far back a name is read.
const LONGEST_NAME: usize = 48;

/// Words after the telling one that leave the meaning as it is.
const SUFFIXES: &[&str] =
    &["prod", "production", "staging", "dev", "live", "test", "base", "value", "hex", "b64", "base64", "1", "2", "v2"];

/// These make a key or a token a credential.
#[rustfmt::skip]
const SECRET_QUALIFIERS: &[&str] = &[
    "api", "access", "secret", "private", "auth", "app", "application", "account", "admin", "master", "client",
    "signing", "encryption", "subscription", "license", "service", "server", "shared", "bearer", "bot", "refresh",
    "consumer", "deploy", "write", "integration", "personal", "hmac", "jwt", "aes",
];

/// So do the services whose keys have no shape of their own.
#[rustfmt::skip]
const SERVICES: &[&str] = &[
    "adobe", "ai21", "airbrake", "algolia", "apollo", "asana", "assemblyai", "atlassian", "azure", "bitbucket",
    "clarifai", "cloudflare", "codacy", "codecov", "cohere", "coveralls", "customerio", "datadog", "deepgram", "deepl",
    "diffbot", "elevenlabs", "facebook", "fastly", "finnhub", "heroku", "ipstack", "jira", "mailgun", "mailjet",
    "mistral", "newrelic", "nuget", "okta", "openai", "openweather", "opsgenie", "pagerduty", "postmark", "rapidapi",
    "sentry", "snyk", "sonar", "statuspage", "travis", "twilio", "twitch", "wandb", "zendesk",
];

/// These make it an identifier, or something that is meant to be published.
#[rustfmt::skip]
const HARMLESS_QUALIFIERS: &[&str] = &[
    "public", "pub", "publishable", "site", "cache", "idempotency", "primary", "foreign", "partition", "sort", "row",
    "object", "s3", "file", "lookup", "index", "unique", "dedup", "storage", "project", "issue", "gpg", "pgp", "host",
    "page", "next", "starting", "forward", "backward", "continuation", "pagination", "sync", "cursor", "csrf", "xsrf", "cancel", "lock", "verification",
    "verify", "websocket", "socket", "hashed", "encrypted", "example", "sample", "fake", "dummy", "mock", "expected",
];

/// Words that, in a phrase, make the value something about a secret rather than the secret.
pub const DERIVED_VALUES: &[&str] = &["commit", "hash", "sha", "sha256", "digest", "checksum", "fingerprint", "id"];

#[derive(Clone, Copy, PartialEq)]
pub enum Hint {
    /// The value may be short.
    Password,
    /// The value may look like a hash or a UUID.
    Credential,
    /// A token of no stated sort, which may look like a hash but not like a UUID.
    Token,
    /// A word with many uses, such as `key`. The value must look like nothing else.
    Vague,
}

/// Words that tell of a secret when they stand alone.
const TELLING_WORDS: &[(&str, Hint)] = &[
    ("pwd", Hint::Password),
    ("pass", Hint::Password),
    ("passphrase", Hint::Password),
    ("psk", Hint::Credential),
    ("authorization", Hint::Credential),
    ("bearer", Hint::Credential),
    ("credential", Hint::Token),
    ("token", Hint::Token),
    ("auth", Hint::Vague),
    ("credentials", Hint::Vague),
    ("pat", Hint::Vague),
    ("key", Hint::Vague),
];

/// Words that also do so at the end of a longer one.
const TELLING_ENDINGS: &[(&str, Hint)] = &[
    ("password", Hint::Password),
    ("passwd", Hint::Password),
    ("token", Hint::Credential),
    ("secret", Hint::Credential),
    ("apikey", Hint::Credential),
    ("appkey", Hint::Credential),
    ("accesskey", Hint::Credential),
    ("secretkey", Hint::Credential),
    ("privatekey", Hint::Credential),
    ("authkey", Hint::Credential),
];

/// How many letters at the end of a name are indexed.
const INDEXED_LETTERS: usize = 6;

/// For each of the last places in a name and each [`letter_code`], a bit for each word that allows that letter there.
/// The telling words have the low half, and the suffixes the high one.
static WORDS_BY_LETTER: [[u64; 32]; INDEXED_LETTERS] = {
    const fn add(table: &mut [[u64; 32]; INDEXED_LETTERS], word: &str, bit: usize) {
        let mut cell = 0;
        while cell < INDEXED_LETTERS * 32 {
            let (from_end, code) = (INDEXED_LETTERS - cell / 32, cell % 32);
            if from_end > word.len() || letter_code(word.as_bytes()[word.len() - from_end]) == code {
                table[cell / 32][code] |= 1 << bit;
            }
            cell += 1;
        }
    }
    assert!(TELLING_WORDS.len() + TELLING_ENDINGS.len() <= 32 && SUFFIXES.len() <= 32);
    let (mut table, mut index) = ([[0; 32]; INDEXED_LETTERS], 0);
    while index < 32 {
        if index < TELLING_WORDS.len() {
            add(&mut table, TELLING_WORDS[index].0, index);
        }
        if index < TELLING_ENDINGS.len() {
            add(&mut table, TELLING_ENDINGS[index].0, TELLING_WORDS.len() + index);
        }
        if index < SUFFIXES.len() {
            add(&mut table, SUFFIXES[index], 32 + index);
        }
        index += 1;
    }
    table
};

/// The same for a letter in both cases.
const fn letter_code(byte: u8) -> usize {
    (byte & 31) as usize
}

/// The words that `text` may end with.
#[inline]
fn words_ending(text: &[u8]) -> u64 {
    let Some(letters) = text.last_chunk::<INDEXED_LETTERS>() else { return u64::MAX };
    WORDS_BY_LETTER
        .iter()
        .zip(letters)
        .fold(u64::MAX, |words, (by_letter, &letter)| words & by_letter[letter_code(letter)])
}

/// A quick test that [`hint`] may find something at the end of `text`. It runs for every word.
#[inline]
pub fn may_tell(text: &[u8]) -> bool {
    let name = &text[..text.len() - usize::from(matches!(text.last(), Some(b'_' | b'-')))];
    let words = words_ending(name);
    let is_telling = |words: u64| words << 32 != 0;
    // A suffix and a separator may follow the telling word.
    let tails = || (1..="_production".len().min(name.len())).map(|tail| words_ending(&name[..name.len() - tail]));
    words != 0 && (is_telling(words) || tails().any(is_telling))
}

/// What the name at the end of `text` says.
pub fn hint(text: &[u8]) -> Option<Hint> {
    let name = &text[text.len().saturating_sub(LONGEST_NAME)..];
    let (mut before, mut word) = split_last_word(name);
    if before.last().is_some_and(|&byte| is_word_byte(byte)) && is_one_of(word, SUFFIXES) {
        (before, word) = split_last_word(before);
    }
    let plain_hint = hint_of_word(word)?;
    let (earlier, qualifier) = split_last_word(before);
    let is_variable = before.ends_with(b"_") && word.iter().all(u8::is_ascii_uppercase);
    // In AWS's interfaces, a `ClientToken` only makes a request idempotent.
    let is_request_id = !is_variable && is_one_of(qualifier, &["client"]) && is_one_of(word, &["token"]);
    let is_account_password = plain_hint == Hint::Password && is_one_of(qualifier, &["host", "storage", "site", "s3"]);
    if is_request_id
        || (is_one_of(qualifier, HARMLESS_QUALIFIERS) && !is_account_password)
        || is_one_of(split_last_word(earlier).1, &["public", "fake", "mock"])
    {
        None
    } else if is_one_of(word, &["pass"]) && !before.last().is_some_and(|&byte| is_word_byte(byte)) && word != b"PASS" {
        // On its own, it is more often a verb.
        Some(Hint::Vague)
    } else if plain_hint != Hint::Password
        && (is_variable || is_one_of(qualifier, SECRET_QUALIFIERS) || is_one_of(qualifier, SERVICES))
    {
        // `AppAuth` is a library, which lock files list beside its checksum.
        Some(if is_variable || !word.eq_ignore_ascii_case(b"auth") { Hint::Credential } else { Hint::Vague })
    } else {
        Some(plain_hint)
    }
}

fn hint_of_word(word: &[u8]) -> Option<Hint> {
    let ends_with = |ending: &str| {
        word.len() >= ending.len() && word[word.len() - ending.len()..].eq_ignore_ascii_case(ending.as_bytes())
    };
    let whole = TELLING_WORDS.iter().find(|(telling, _)| word.eq_ignore_ascii_case(telling.as_bytes()));
    whole.or_else(|| TELLING_ENDINGS.iter().find(|(ending, _)| ends_with(ending))).map(|&(_, hint)| hint)
}

/// Splits at the last separator or hump, after dropping one separator at the end.
fn split_last_word(name: &[u8]) -> (&[u8], &[u8]) {
    let name = match name {
        [name @ .., b'_' | b'-' | b'.' | b' '] => name,
        name => name,
    };
    let mut start = name.len();
    while start > 0 && name[start - 1].is_ascii_alphanumeric() {
        start -= 1;
        let is_lower = |index: usize| name.get(index).is_some_and(u8::is_ascii_lowercase);
        if name[start].is_ascii_uppercase() && (is_lower(start + 1) || start > 0 && is_lower(start - 1)) {
            break;
        }
    }
    name.split_at(start)
}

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

/// For the last three letters of some words, by [`letter_code`]: a bit for the third, by the other two.
type LastLetters = [[u32; 32]; 32];

const fn with_end_of(mut table: LastLetters, word: &str) -> LastLetters {
    if let [.., first, second, third] = *word.as_bytes() {
        table[letter_code(first)][letter_code(second)] |= 1 << letter_code(third);
    }
    table
}

static ENDS_OF_TELLING: LastLetters = {
    let mut table = [[0; 32]; 32];
    let mut lists: &[&[(&str, Hint)]] = &[TELLING_WORDS, TELLING_ENDINGS];
    while let [list, later_lists @ ..] = lists {
        let mut words = *list;
        while let [(word, _), later_words @ ..] = words {
            assert!(word.len() >= 3, "a telling word has three letters");
            (table, words) = (with_end_of(table, word), later_words);
        }
        lists = later_lists;
    }
    table
};

/// With those of the suffixes. The shorter ones end in `1` or `2`.
static ENDS_OF_NAMES: LastLetters = {
    let (mut table, mut words) = (ENDS_OF_TELLING, SUFFIXES);
    while let [word, later_words @ ..] = words {
        (table, words) = (with_end_of(table, word), later_words);
    }
    table
};

/// The same for a letter in both cases.
const fn letter_code(byte: u8) -> usize {
    (byte & 31) as usize
}

#[inline]
fn ends_as_in(table: &LastLetters, name: &[u8]) -> bool {
    let is_listed = |&[first, second, third]: &[u8; 3]| {
        table[letter_code(first)][letter_code(second)] >> letter_code(third) & 1 == 1
    };
    name.last_chunk().is_some_and(is_listed)
}

/// The quickest test that [`hint`] may find something at the end of `text`. It runs for every word.
#[inline]
pub fn may_end_tellingly(text: &[u8]) -> bool {
    ends_as_in(&ENDS_OF_NAMES, text) | matches!(text.last(), Some(b'1' | b'2' | b'_' | b'-'))
}

/// A closer test. A suffix or a separator may follow the telling word.
pub fn may_tell(name: &[u8]) -> bool {
    (0..="_production_".len().min(name.len())).any(|tail| ends_as_in(&ENDS_OF_TELLING, &name[..name.len() - tail]))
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

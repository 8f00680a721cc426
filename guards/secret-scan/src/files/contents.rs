//! Tells which lines of a secret file hold a secret.
//!
//! The file's name has raised the suspicion already, so a line must show that it is harmless. A password of plain
//! words counts here, though a scan of other text lets it pass.

use super::kinds::Kind;
use crate::scan::{holds_any, is_one_of, is_word_byte};
use crate::{names, randomness, shape};

/// How much of a name or a value is read.
const LONGEST_PART: usize = 256;
/// A shorter run of letters and digits may be a version or an abbreviation.
const SHORTEST_RANDOM_RUN: usize = 16;

/// A name that holds one of these may be a secret's.
#[rustfmt::skip]
const TELLING_PARTS: &[&str] = &[
    "secret", "pass", "pwd", "_pw", "token", "key", "auth", "cred", "salt", "pepper", "private", "mnemonic", "seed",
    "_pin", "_pat", "cookie", "sign", "webhook",
];

/// A name that ends in one of these is of a setting about a secret.
#[rustfmt::skip]
const SETTING_ENDINGS: &[&str] = &[
    "url", "uri", "host", "port", "domain", "path", "file", "dir", "id", "name", "user", "email", "provider", "type",
    "mode", "method", "driver", "store", "helper", "header", "prefix", "algorithm", "issuer", "audience", "realm",
    "region", "scope", "scopes", "ttl", "timeout", "expiry", "expires", "expiration", "_in", "length", "author",
];

/// What stands where a secret is not set.
const NO_VALUES: &[&str] = &["", "true", "false", "yes", "no", "on", "off", "null", "none", "todo"];
/// How a reference to a secret starts, and one that is encrypted or made to be published.
const REFERENCES: &[&str] = &["$(", "${", "<", "{", "[", "op://", "encrypted:", "ENC[", "pk_"];

/// A value that holds one of these, and else only [`FILLER_WORDS`], is the same on every developer's machine.
#[rustfmt::skip]
const STOCK_WORDS: &[&str] = &[
    "dev", "development", "test", "testing", "local", "insecure", "password", "postgres", "mysql", "root", "guest",
    "minioadmin",
];
const FILLER_WORDS: &[&str] = &["secret", "key", "token", "jwt", "api", "only", "not", "for", "in", "production"];

/// The lines of `text` that hold a secret, or may.
pub fn secret_lines(text: &str, kind: Kind) -> impl Iterator<Item = &str> {
    let mut is_in_certificate = false;
    text.trim_start_matches('\u{feff}').lines().filter(move |line| {
        if let Some(label) = line.strip_prefix("-----BEGIN ") {
            is_in_certificate = label.starts_with("CERTIFICATE") || label.contains("PUBLIC KEY");
        }
        let is_public = is_in_certificate;
        is_in_certificate &= !line.contains("-----END ");
        !is_public && is_secret(line.trim(), kind)
    })
}

fn is_secret(line: &str, kind: Kind) -> bool {
    let is_binary = line.contains(['\0', char::REPLACEMENT_CHARACTER]);
    if is_binary || crate::holds_secret(line) || (kind == Kind::Secret && !is_setting_or_comment(line)) {
        return true;
    }
    let name = line.split(['=', ':']).next().unwrap_or_default();
    if line.contains('=') && holds_any(name.as_bytes(), &["public", "publishable"]) {
        return false;
    }
    has_random_run(line) || has_password_in_url(line) || assignments(line).any(|(name, value)| is_telling(name, value))
}

/// Any other line may be a part of a key, or an entry of a store such as `.pgpass`.
fn is_setting_or_comment(line: &str) -> bool {
    let is_padded_base64 = line.ends_with('=') && line.contains(char::is_lowercase) && !line.contains(' ');
    let has_separator = ["=", ": ", "\":"].iter().any(|separator| line.contains(separator)) || line.ends_with(':');
    (has_separator && !is_padded_base64) || line.starts_with(['#', ';', '[']) || !line.contains(char::is_alphanumeric)
}

fn has_random_run(line: &str) -> bool {
    let is_random = |run: &[u8]| run.len() >= SHORTEST_RANDOM_RUN && randomness::looks_generated(run);
    let mut words = line.as_bytes().split(|&byte| !is_word_byte(byte));
    let holds_run = |word: &[u8]| shape::is_uuid(word) || word.split(|byte| b"-_".contains(byte)).any(is_random);
    !line.contains("encrypted:") && !line.contains("ENC[") && words.any(holds_run)
}

fn has_password_in_url(line: &str) -> bool {
    line.split("://").skip(1).any(|rest| {
        let account = rest.split([' ', '"']).next().and_then(|url| url.rsplit_once('@')?.0.split_once(':'));
        account.is_some_and(|(user, password)| password != user && is_real(password))
    })
}

/// The name before each `=` and `:`, and the value after it.
fn assignments(line: &str) -> impl Iterator<Item = (&[u8], &str)> {
    line.match_indices(['=', ':']).map(|(at, _)| {
        let before = line[..at].trim_end_matches([' ', '\t', '"', '\'']).as_bytes();
        let name_len = before.iter().rev().take(LONGEST_PART).take_while(|&&byte| is_word_byte(byte)).count();
        let after = line[at + 1..line.floor_char_boundary(at + LONGEST_PART)].trim_start();
        let value = match after.strip_prefix(['"', '\'']) {
            Some(quoted) => quoted.split(&after[..1]).next(),
            None if after.starts_with("# ") => None,
            None => after.split(" #").next(),
        };
        (&before[before.len() - name_len..], value.unwrap_or_default().trim().trim_end_matches(','))
    })
}

fn is_telling(name: &[u8], value: &str) -> bool {
    let ends_with = |ending: &&str| name.to_ascii_lowercase().ends_with(ending.as_bytes());
    let is_certain = names::hint(name).is_some();
    let is_count = value.len() < 6 && value.bytes().all(|byte| byte.is_ascii_digit()) && !ends_with(&"pin");
    let is_likely = holds_any(name, TELLING_PARTS) && !SETTING_ENDINGS.iter().any(ends_with) && !is_count;
    (is_certain || is_likely) && is_real(value)
}

fn is_real(value: &str) -> bool {
    let is_variable = value.strip_prefix('$').is_some_and(|name| !name.contains(char::is_lowercase));
    let is_reference = is_variable || REFERENCES.iter().any(|start| value.starts_with(start));
    let words = || value.as_bytes().split(|byte| b"-_ ".contains(byte));
    let is_stock = words().any(|word| is_one_of(word, STOCK_WORDS))
        && words().all(|word| is_one_of(word, STOCK_WORDS) || is_one_of(word, FILLER_WORDS));
    !(is_reference
        || is_stock
        || is_one_of(value.as_bytes(), NO_VALUES)
        || randomness::is_placeholder(value.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_placeholders_and_certificates_are_no_secrets() {
        for text in [
            "\u{feff}# Local\r\nPORT=3000\r\nexport API_URL=http://localhost:3000/api\r\n\r\nDEBUG=true",
            "API_KEY=\nTOKEN=\"\" # ask the team\nSECRET=<fill in>\nPASSWORD=${DB_PASSWORD}\nKEY=your-key-here",
            "DATABASE_URL=postgres://app:postgres@localhost:5432/app\nJWT_SECRET=dev-secret\nTOKEN_TTL=3600",
            "AUTH_PROVIDER=github\nNEXTAUTH_URL=http://localhost\nMAX_TOKENS=4096\nNEXT_PUBLIC_MAP_KEY=abc",
            "save-exact=true\nalways-auth=false\n//registry.example/:_authToken=${NPM_TOKEN}",
            "{\n  \"auths\": {},\n  \"credsStore\": \"desktop\"\n}",
            "-----BEGIN CERTIFICATE-----\nq7Lw2Zk9Tn4Vb8Xc\n-----END CERTIFICATE-----\n",
        ] {
            assert_eq!(secret_lines(text, Kind::Secret).next(), None);
        }
        assert_eq!(secret_lines("use flake\ndotenv_if_exists .env", Kind::Settings).next(), None);
    }

    #[test]
    fn a_line_that_does_not_show_it_is_harmless_is_a_secret() {
        for line in [
            "PASSWORD=plain-words",
            "# OLD_DB_PASS='two words'",
            "TOKEN_FOR_CI = abc",
            "SECRET=1",
            "ACME=q7Lw2Zk9Tn4Vb8Xc",
            "DATABASE_URL=postgres://app:tulip@localhost/app",
            "{\"auths\":{\"a\":{\"auth\":\"YTpi\"}}}",
            "    client-key-data: abc",
            "db:5432:app:me:tulip",
            "machine a login b password c",
            "cTdMdzJaaw==",
            "A\0=\0",
        ] {
            assert_eq!(Vec::from_iter(secret_lines(&format!("A=1\n{line}\nB=2"), Kind::Secret)), [line]);
        }
    }
}

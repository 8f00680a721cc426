//! Hides the secrets in what a tool returned. The result keeps its shape, since agents ignore one that does not.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use guard_common::Level;
use hookcell_sdk::shell::Site;
use hookcell_sdk::{Action, ActionKind, serde_json};

use crate::scan::{self, Secret, span};
use crate::shape::Alphabet;
use crate::{Config, IN_OUTPUT, MOST_FINDINGS, private_key};

/// What stands in place of a secret, before its kind.
pub(crate) const MARK: &str = "[redacted by secret-scan: ";

/// A field's name counts as the name of its value up to this length.
const LONGEST_NAMED_VALUE: usize = 256;

/// A result that held secrets.
pub struct Redacted {
    /// The result without them, as JSON.
    pub json: String,
    /// What the model is told about it.
    pub note: String,
}

/// Hides the secrets in a tool's result, which is valid and compact `json`. It is read in place, never as a tree.
pub fn redact(action: &Action, json: &str, config: &Config, site: &Site) -> Option<Redacted> {
    // The result of a write only repeats what the model wrote.
    let is_write = matches!(action.kind, ActionKind::Write | ActionKind::Delete);
    if is_write || is_skipped(action, config, site) {
        return None;
    }
    let mut kinds = BTreeSet::new();
    let json = redact_strings(json, config, &mut kinds)?;
    let kinds = Vec::from_iter(kinds).join(", ");
    // A policy may drop the new result, and an agent may not apply it, so this must hold for the old one too.
    let note = format!(
        "[{}] The tool's result held secrets: {kinds}. Refer to them by variable or file. Do not repeat them, or \
         try to print them another way. Where a mark stands for one, the real value is unchanged.",
        IN_OUTPUT.id
    );
    Some(Redacted { json, note })
}

/// What to tell the user about the secrets in the `error` of a failed call, which no agent lets a hook replace.
pub fn leaked(action: &Action, error: &str, config: &Config, site: &Site) -> Option<String> {
    if is_skipped(action, config, site) {
        return None;
    }
    let (text, mut position, mut secrets) = (error.as_bytes(), 0, BTreeSet::new());
    while let Some(secret) = scan::next_secret(text, position).filter(|_| secrets.len() < MOST_FINDINGS) {
        position = extent(text, &secret).end;
        if !config.skips_kind(secret.kind) {
            let variable = variable_before(&error[..error.floor_char_boundary(secret.start)]);
            secrets.insert(variable.map_or_else(|| secret.kind.to_owned(), |name| format!("{name} ({})", secret.kind)));
        }
    }
    let secrets = Vec::from_iter(secrets).join(", ");
    let (rule, cause) = (IN_OUTPUT.id, "as the result of a failed call cannot be redacted");
    (!secrets.is_empty()).then(|| format!("[{rule}] Rotate {secrets}. The model has seen that, {cause}."))
}

fn is_skipped(action: &Action, config: &Config, site: &Site) -> bool {
    config.rules.of(IN_OUTPUT.id) == Some(Level::Off) || config.skips_every_path_of(action, site)
}

/// The `NAME` of the `NAME=` that the last word of `text` holds. Only capitals count, so that it is no secret itself.
fn variable_before(text: &str) -> Option<&str> {
    let near = &text[text.floor_char_boundary(text.len().saturating_sub(LONGEST_NAMED_VALUE))..];
    let (before, _) = near.rsplit(char::is_whitespace).next()?.split_once('=')?;
    let name = before.rsplit(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').next()?;
    Some(name).filter(|name| !name.is_empty() && !name.contains(char::is_lowercase) && !crate::holds_secret(name))
}

fn redact_strings(json: &str, config: &Config, kinds: &mut BTreeSet<&'static str>) -> Option<String> {
    let (mut redacted, mut copied) = (Vec::new(), 0);
    let mut key = 0..0;
    for string in strings(json.as_bytes()) {
        if json[string.end..].starts_with(':') {
            key = string;
            continue;
        }
        let is_named = !key.is_empty() && key.end + 1 == string.start;
        let name = if is_named { text_of(&json[key.clone()]) } else { Cow::from("") };
        let Some(text) = redact_field(&name, &json[string.clone()], config, kinds) else { continue };
        if copied == 0 {
            // Room that is a little too small would be doubled.
            redacted.reserve(json.len() + json.len() / 16);
        }
        redacted.extend_from_slice(&json.as_bytes()[copied..string.start]);
        serde_json::to_writer(&mut redacted, &text).expect("a vector takes any text");
        copied = string.end;
    }
    if copied == 0 {
        return None;
    }
    redacted.extend_from_slice(&json.as_bytes()[copied..]);
    Some(String::from_utf8(redacted).expect("it was cut only at quotes"))
}

/// Where each string is, with its quotes.
fn strings(json: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + json[end..].iter().position(|&byte| byte == b'"')?;
        end = start + 1;
        while *json.get(end)? != b'"' {
            end += if json[end] == b'\\' { 2 } else { 1 };
        }
        end += 1;
        Some(start..end)
    })
}

fn text_of(quoted: &str) -> Cow<'_, str> {
    let spelled = &quoted[1..quoted.len() - 1];
    if !spelled.contains('\\') {
        return spelled.into();
    }
    serde_json::from_str::<String>(quoted).map_or(spelled.into(), Cow::Owned)
}

fn redact_field(name: &str, quoted: &str, config: &Config, kinds: &mut BTreeSet<&'static str>) -> Option<String> {
    // An image or a document.
    if name == "base64" {
        return None;
    }
    let text = text_of(quoted);
    if text.len() > LONGEST_NAMED_VALUE {
        return redact_text(&text, 0, config, kinds);
    }
    let labelled = [name, ": \"", &text].concat();
    redact_text(&labelled, labelled.len() - text.len(), config, kinds)
}

/// The text from `from` on, if it held a secret.
fn redact_text(text: &str, from: usize, config: &Config, kinds: &mut BTreeSet<&'static str>) -> Option<String> {
    let (mut redacted, mut copied, mut position) = (String::new(), from, 0);
    while let Some(secret) = scan::next_secret(text.as_bytes(), position) {
        let whole = extent(text.as_bytes(), &secret);
        position = text.ceil_char_boundary(whole.end);
        if position > copied && !config.skips_kind(secret.kind) {
            redacted.extend([&text[copied..text.floor_char_boundary(whole.start).max(copied)], MARK, secret.kind, "]"]);
            copied = position;
            kinds.insert(secret.kind);
        }
    }
    (copied > from).then(|| redacted + &text[copied..])
}

/// A detector reads only as much of a secret as it needs, and all of it must go.
fn extent(text: &[u8], secret: &Secret) -> Range<usize> {
    if secret.kind == private_key::KIND {
        return secret.start..private_key::end_of(text, secret.start);
    }
    let goes_on = |byte| Alphabet::Base64.holds(byte) || b".~%".contains(&byte);
    secret.start..secret.end + span(&text[secret.end..], usize::MAX, goes_on)
}

//! Hides the secrets in what a tool returned. The result keeps its shape, since agents ignore one that does not.

use std::collections::BTreeSet;
use std::ops::Range;

use guard_common::Level;
use hookcell_sdk::shell::Site;
use hookcell_sdk::{ActionKind, PostToolUse, Reply, Value};

use crate::scan::{self, Secret, span};
use crate::shape::Alphabet;
use crate::{Config, IN_OUTPUT, private_key};

/// What stands in place of a secret, before its kind.
pub(crate) const MARK: &str = "[redacted by secret-scan: ";

/// A field's name counts as the name of its value up to this length.
const LONGEST_NAMED_VALUE: usize = 256;

/// The answer to a tool's result: a pass, with a new result if it held secrets.
pub fn redact(result: &PostToolUse, config: &Config, site: &Site) -> Reply {
    // The result of a write only repeats what the model wrote.
    let is_write = matches!(result.action.kind, ActionKind::Write | ActionKind::Delete);
    if is_write || config.level_of(IN_OUTPUT) == Level::Off || config.skips_every_path_of(&result.action, site) {
        return Reply::pass();
    }
    let (mut output, mut kinds) = (result.tool_response.clone(), BTreeSet::new());
    redact_value("", &mut output, config, &mut kinds);
    if kinds.is_empty() {
        return Reply::pass();
    }
    let kinds = Vec::from_iter(kinds).join(", ");
    // A policy may drop the new result, and an agent may not apply it, so this must hold for the old one too.
    Reply::pass().with_output(output).with_context(format!(
        "[{}] The tool's result held secrets: {kinds}. Refer to them by variable or file. Do not repeat them, or \
         try to print them another way. Where a mark stands for one, the real value is unchanged.",
        IN_OUTPUT.id
    ))
}

/// The host limits how deep an event is nested.
fn redact_value(name: &str, value: &mut Value, config: &Config, kinds: &mut BTreeSet<&'static str>) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| redact_value("", item, config, kinds)),
        Value::Object(fields) => fields.iter_mut().for_each(|(name, field)| redact_value(name, field, config, kinds)),
        // An image or a document.
        Value::String(_) if name == "base64" => {}
        Value::String(text) => {
            let label = if text.len() <= LONGEST_NAMED_VALUE { format!("{name}: \"") } else { String::new() };
            if let Some(redacted) = redact_text(&(label.clone() + text), label.len(), config, kinds) {
                *text = redacted;
            }
        }
        _ => {}
    }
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

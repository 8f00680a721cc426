//! Settings that are secret as a whole. A command gets a copy of the keys that the caller knows to be harmless.

use std::path::Path;

use serde_json::{Map, Value};

use super::View;
use crate::limits::MIB;
use crate::os::files;
use crate::rules::Format;
use crate::{Denial, Refusal, Want};

/// What a command reads in place of such a file.
pub(crate) struct Excerpt {
    pub text: String,
    /// The keys that it shows if the file has them.
    pub shown: &'static [&'static str],
    /// The file's other keys.
    pub left_out: Vec<String>,
    /// Whether a value of a shown key was taken for a secret.
    pub lost_a_value: bool,
    /// Names the grant that shows the file whole.
    pub refusal: Refusal,
}

impl View {
    /// `None` for any other file, for one that may be read whole, and for one that is no JSON object.
    pub(crate) fn excerpt(&self, given: &Path) -> Option<Excerpt> {
        let listed = &self.rules.off_limits().partly_shown;
        let name = given.file_name()?;
        let ends_alike = |own: &Path| own.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes());
        let mut named = listed.iter().filter(|file| ends_alike(&file.path) && file.path.ends_with(name)).peekable();
        named.peek()?;
        let path = files::resolve(given);
        // The user's file may be a link. The project's could lead to any other.
        let is_it = |own: &Path| own == path || (!self.workspace().is_in_project(own) && files::resolve(own) == path);
        let file = named.find(|file| is_it(&file.path))?;
        if self.check(&path, Want::Read) != Err(Denial::Secret) {
            return None;
        }
        let whole: Map<String, Value> = serde_json::from_slice(&files::read_regular(&path, MIB).ok()?).ok()?;
        let (kept, others): (Map<_, _>, Map<_, _>) =
            whole.into_iter().partition(|(key, _)| file.keys.contains(&key.as_str()));
        let is_harmless =
            |text: &str| !(file.holds_secret)(text) && Format::Urls.clean(text.as_bytes()) == text.as_bytes();
        let mut cleaned = Value::Object(kept.clone());
        keep_harmless(&mut cleaned, &is_harmless);
        if let Some(Value::Array(recorded)) = cleaned.pointer_mut(file.recorded) {
            recorded.retain(|entry| entry.as_str().is_some_and(file.is_plain));
        }
        Some(Excerpt {
            text: format!("{cleaned:#}\n"),
            shown: file.keys,
            left_out: others.into_iter().map(|(key, _)| key).collect(),
            lost_a_value: cleaned != Value::Object(kept),
            refusal: self.credentials_refusal(&path, Want::Read),
        })
    }
}

/// Takes out each text that is not harmless, with its key. Says whether the value itself may stay.
fn keep_harmless(value: &mut Value, is_harmless: &impl Fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => return is_harmless(text),
        Value::Array(items) => items.retain_mut(|item| keep_harmless(item, is_harmless)),
        Value::Object(members) => members.retain(|key, member| {
            // A key can be what shows its value to be a secret.
            let pair = format!("\"{key}\": \"{}\"", member.as_str().unwrap_or_default());
            is_harmless(&pair) && keep_harmless(member, is_harmless)
        }),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
    true
}

//! A file is the agent's own if the conversation's transcript shows that the agent wrote every line of it.
//!
//! That needs no clock and no stored state, and one line by anyone else ends it. Only the arguments of calls count: what
//! a tool returned, such as a file that was read, does not.

use std::collections::BTreeSet;

use guard_common::{location_of, name_of};
use hookcell_sdk::shell::Location;
use hookcell_sdk::{Value, serde_json};

use crate::guard::Guard;

/// More files than this are no tidying up.
const MAX_FILES: usize = 8;

/// A longer record is not parsed, as its tree would be many times larger.
const MAX_RECORD: usize = 256 << 10;

/// What the agents' transcripts call the arguments of a tool.
const ARGUMENT_KEYS: [&str; 3] = ["input", "args", "arguments"];

pub fn without_the_agents_own<'a>(guard: &Guard<'_>, mut files: Vec<&'a Location>) -> Vec<&'a Location> {
    let look = guard.disk.look();
    let transcript = guard.facts.transcript_path.filter(|_| (1..=MAX_FILES).contains(&files.len()));
    let Some(transcript) = transcript.and_then(|path| look.read_end(&location_of(path))) else {
        return files;
    };
    let transcript = String::from_utf8_lossy(&transcript);
    files.retain(|file| {
        let Some(Ok(contents)) = look.read(file).map(String::from_utf8) else {
            return true;
        };
        let texts = texts_in_calls(&transcript, name_of(file));
        let written: BTreeSet<&str> = texts.iter().flat_map(|text| lines_in(text)).collect();
        texts.is_empty() || contents.lines().map(str::trim).any(|line| !line.is_empty() && !written.contains(line))
    });
    files
}

/// The texts in the arguments of the calls that mention `name`.
fn texts_in_calls(transcript: &str, name: &str) -> Vec<String> {
    let mut texts = Vec::new();
    for record in transcript.lines().filter(|record| record.len() <= MAX_RECORD && record.contains(name)) {
        collect(&serde_json::from_str(record).unwrap_or_default(), false, &mut texts);
    }
    texts
}

fn collect(value: &Value, is_argument: bool, texts: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            // The text that an edit replaces was there before.
            for (key, value) in fields.iter().filter(|(key, _)| !key.starts_with("old")) {
                collect(value, is_argument || ARGUMENT_KEYS.contains(&key.as_str()), texts);
            }
        }
        Value::Array(items) => items.iter().for_each(|item| collect(item, is_argument, texts)),
        Value::String(text) if is_argument => {
            // Codex keeps the arguments as JSON text.
            if let Ok(inner @ Value::Object(_)) = serde_json::from_str(text) {
                collect(&inner, true, texts);
            }
            texts.push(text.clone());
        }
        _ => {}
    }
}

/// The lines that `text` may put in a file: its own, those that it adds as a patch, and what it quotes before a `>`.
fn lines_in(text: &str) -> Vec<&str> {
    if text.contains("*** Begin Patch") {
        return text.lines().filter_map(|line| line.strip_prefix('+')).map(str::trim).collect();
    }
    let mut lines: Vec<&str> = text.lines().collect();
    if let Some((command, _)) = text.rsplit_once('>') {
        let quoted = ['\'', '"'].into_iter().flat_map(|quote| command.split(quote).skip(1).step_by(2));
        lines.extend(quoted.flat_map(str::lines).flat_map(|line| std::iter::once(line).chain(line.split(r"\n"))));
    }
    lines.into_iter().map(str::trim).collect()
}

//! Records tool calls and failures, and sums them up when the session ends. It shows the `@state` grant.

mod journal;

use std::path::Path;
use std::time::UNIX_EPOCH;

use hookcell_sdk::{Action, ActionKind, Event, Reply, Result, hook};
use serde::{Deserialize, Serialize};

use crate::journal::Journal;

/// Where hookcell puts the `@state` folder.
const STATE: &str = "/state";
/// Keeps a record to a few kilobytes, whatever the event holds.
const LONGEST_FIELD: usize = 500;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Config {
    inputs: bool,
    errors: bool,
    max_bytes: u64,
}

impl Default for Config {
    fn default() -> Self {
        Self { inputs: false, errors: false, max_bytes: 1 << 20 }
    }
}

#[derive(Serialize, Deserialize)]
struct Record {
    time: u64,
    session: String,
    tool: String,
    kind: ActionKind,
    failed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    input: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

fn record(event: Event, config: Config) -> Result<Reply> {
    record_in(Path::new(STATE), &event, &config)
}

fn record_in(folder: &Path, event: &Event, config: &Config) -> Result<Reply> {
    let journal = Journal::new(folder, config.max_bytes);
    let session = clip(event.session_id());
    let (tool, action, error) = match event {
        Event::PostToolUse(call) => (&call.tool_name, &call.action, None),
        Event::PostToolUseFailure(call) => (&call.tool_name, &call.action, Some(&call.error)),
        Event::SessionEnd(_) => return summarise(&journal, &session),
        _ => return Ok(Reply::pass()),
    };
    let record = Record {
        time: UNIX_EPOCH.elapsed()?.as_secs(),
        session,
        tool: clip(tool),
        kind: action.kind,
        failed: error.is_some(),
        input: config.inputs.then(|| subject(action)).flatten(),
        error: error.filter(|_| config.errors).map(|error| clip(error)),
    };
    journal.append(&record).map_err(|error| format!("cannot write in {}: {error}", folder.display()))?;
    Ok(Reply::pass())
}

fn summarise(journal: &Journal, session: &str) -> Result<Reply> {
    let (mut calls, mut failures) = (0, 0);
    for record in journal.read::<Record>()?.iter().filter(|record| record.session == session) {
        calls += 1;
        failures += usize::from(record.failed);
    }
    Ok(match calls {
        0 => Reply::pass(),
        _ => Reply::pass()
            .with_system_message(format!("Tool calls in this session: {calls}, of which {failures} failed.")),
    })
}

/// The command, or else the first path. Never the text that was written.
fn subject(action: &Action) -> Option<String> {
    action.command.as_deref().or_else(|| action.paths.first()?.to_str()).map(clip)
}

fn clip(text: &str) -> String {
    text[..text.floor_char_boundary(LONGEST_FIELD)].to_owned()
}

hook!(
    record,
    events: [PostToolUse, PostToolUseFailure, SessionEnd],
    write: ["@state"],
    config: ["inputs", "errors", "maxBytes"],
);

#[cfg(test)]
mod tests {
    use hookcell_sdk::testing::{Project, failed};
    use hookcell_sdk::{Value, json, serde_json};

    use super::*;

    /// The record of a failed command, without its time.
    fn recorded(command: &str, config: Value) -> Result<Value> {
        let folder = tempfile::tempdir()?;
        let event = failed(Project::default().shell(command), "no such target").into();
        assert_eq!(record_in(folder.path(), &event, &serde_json::from_value(config)?)?, Reply::pass());
        let mut record: Value = serde_json::from_slice(&std::fs::read(folder.path().join("calls.jsonl"))?)?;
        record.as_object_mut().and_then(|fields| fields.remove("time")).ok_or("the record has no time")?;
        Ok(record)
    }

    #[test]
    fn neither_input_nor_error_is_recorded_by_default() -> Result<()> {
        let expected = json!({"session": "test-session", "tool": "Bash", "kind": "shell", "failed": true});
        assert_eq!(recorded("make", json!({}))?, expected);
        Ok(())
    }

    #[test]
    fn inputs_and_errors_are_switched_on_apart() -> Result<()> {
        let details = |config| recorded("make", config).map(|record| json!([record["input"], record["error"]]));
        assert_eq!(details(json!({"inputs": true}))?, json!(["make", null]));
        assert_eq!(details(json!({"errors": true}))?, json!([null, "no such target"]));
        Ok(())
    }

    #[test]
    fn a_long_input_is_cut_between_characters() -> Result<()> {
        assert_eq!(recorded(&"€".repeat(1000), json!({"inputs": true}))?["input"], "€".repeat(LONGEST_FIELD / 3));
        Ok(())
    }
}

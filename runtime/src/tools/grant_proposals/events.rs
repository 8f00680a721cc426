//! Events to try a hook on, when the log has none.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hookcell_protocol::EventKind;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::data_paths::{is_data_word, is_depended_on};
use crate::model::{Event, Hook};
use crate::os::Places;
use crate::pipeline;

/// A path that holds this is named after the session, so its name will differ each time.
pub const SESSION: &str = "00000000-0000-4000-8000-0000c0f1de00";
/// Hooks branch on these, and a formatter runs only for a file of its language.
const EXTENSIONS: [&str; 12] = ["py", "ts", "tsx", "js", "rs", "go", "rb", "sh", "java", "css", "json", "md"];
const COMMANDS: [&str; 5] = ["ls", "git commit -m work", "git push origin main", "npm install", "rm -rf build"];
const FOLDERS_SEARCHED: usize = 200;
const FILES_TRIED: usize = 6;

pub struct MadeUp {
    transcript: NamedTempFile,
    /// One real file of the project for each extension.
    files: Vec<PathBuf>,
}

impl MadeUp {
    pub fn new(places: &Places) -> io::Result<Self> {
        let mut transcript = tempfile::Builder::new().suffix(".jsonl").tempfile_in(places.caller.temp_folder())?;
        let prompt = json!({"role": "user", "content": "Fix the failing test."});
        let answer = json!({"role": "assistant", "content": [{"type": "text", "text": "Done."}]});
        writeln!(transcript, "{}", json!({"type": "user", "message": prompt}))?;
        writeln!(transcript, "{}", json!({"type": "assistant", "message": answer}))?;
        let mut files = places.project().map(sample_files).unwrap_or_default();
        if files.is_empty() {
            files.push(places.root.join("example.txt"));
        }
        Ok(Self { transcript, files })
    }

    /// Those that the hook's matcher selects, or else one that it does not.
    pub fn events_for(&self, hook: &Hook, places: &Places) -> Vec<Event> {
        let mut events = Vec::new();
        for mut fields in self.own_fields(EventKind::from_name(&hook.event)) {
            fields["hook_event_name"] = hook.event.as_str().into();
            fields["session_id"] = SESSION.into();
            fields["cwd"] = places.root.to_string_lossy().into();
            fields["transcript_path"] = self.transcript.path().to_string_lossy().into();
            events.extend(Event::from_value(fields));
        }
        let first = events.first().cloned();
        events.retain(|event| !pipeline::select([hook], event).is_empty());
        if events.is_empty() { Vec::from_iter(first) } else { events }
    }

    fn own_fields(&self, kind: Option<EventKind>) -> Vec<Value> {
        match kind {
            Some(kind) if kind.is_tool_event() => self.tool_calls(kind),
            Some(EventKind::SessionStart) => {
                ["startup", "resume", "clear", "compact"].map(|source| json!({"source": source})).into()
            }
            Some(EventKind::SessionEnd) => vec![json!({"reason": "other"})],
            Some(EventKind::UserPromptSubmit) => vec![json!({"prompt": "Fix the failing test."})],
            Some(EventKind::PreCompact) => {
                ["manual", "auto"].map(|trigger| json!({"trigger": trigger, "custom_instructions": ""})).into()
            }
            Some(EventKind::Notification) => ["permission_prompt", "idle_prompt"]
                .map(|kind| json!({"notification_type": kind, "message": "The agent needs you."}))
                .into(),
            _ => vec![json!({
                "stop_hook_active": false, "last_assistant_message": "Done.", "agent_id": "a1", "agent_type": "general-purpose",
            })],
        }
    }

    fn tool_calls(&self, kind: EventKind) -> Vec<Value> {
        let mut calls = Vec::from(COMMANDS.map(|command| ("Bash", json!({"command": command, "description": "Work"}))));
        for file in &self.files {
            calls.push(("Write", json!({"file_path": file, "content": "text\n"})));
            calls.push(("Edit", json!({"file_path": file, "old_string": "a", "new_string": "b"})));
        }
        calls.push(("Read", json!({"file_path": self.files[0]})));
        calls.push(("WebFetch", json!({"url": "https://example.com/", "prompt": "Summarise it."})));
        calls.push((
            "Task",
            json!({"description": "Search", "prompt": "Find the test.", "subagent_type": "general-purpose"}),
        ));
        let fields_of = |(tool, input): (&str, Value)| {
            let mut fields = json!({"tool_name": tool, "tool_input": input, "tool_use_id": "call_1"});
            if kind.is_after_tool() {
                fields["tool_response"] =
                    json!({"success": true, "filePath": input["file_path"], "stdout": "", "stderr": ""});
            }
            fields
        };
        calls.into_iter().map(fields_of).collect()
    }
}

/// Searches the folders nearest to the root, leaving out hidden ones, dependencies and hooks' own data.
fn sample_files(project: &Path) -> Vec<PathBuf> {
    let mut by_extension = BTreeMap::new();
    let (mut folders, mut next) = (vec![project.to_owned()], 0);
    while next < folders.len().min(FOLDERS_SEARCHED) {
        for entry in fs::read_dir(&folders[next]).into_iter().flatten().flatten() {
            let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
            let Ok(kind) = entry.file_type() else { continue };
            if name.starts_with('.') || is_depended_on(&name) || is_data_word(&path) || path.to_str().is_none() {
                continue;
            }
            let rank = EXTENSIONS.iter().position(|known| path.extension().is_some_and(|own| own == *known));
            match rank {
                _ if kind.is_dir() => folders.push(path),
                Some(rank) if kind.is_file() => drop(by_extension.entry(rank).or_insert(path)),
                _ => {}
            }
        }
        next += 1;
    }
    by_extension.into_values().take(FILES_TRIED).collect()
}

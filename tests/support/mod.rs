//! What the tests share: worlds, guests, and short ways to write settings and events.

pub mod approving;
mod guests;
pub mod machine;
mod sandboxed;
pub mod servers;
mod world;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

pub use guests::{checkout, guest, toolchain_variables};
pub(crate) use sandboxed::{Kind, confined, on_both_kinds, own_words};
pub use serde_json::{Value, json};
pub use world::{BINARY, Ran, World, run};

/// Settings with one group of handlers.
pub fn on(event: &str, handlers: impl IntoIterator<Item = Value>) -> Value {
    json!({"hooks": {event: [{"hooks": Vec::from_iter(handlers)}]}})
}

pub fn before_tools(handlers: impl IntoIterator<Item = Value>) -> Value {
    on("PreToolUse", handlers)
}

pub fn command(line: &str) -> Value {
    json!({"type": "command", "command": line})
}

pub fn wasm(package: &str) -> Value {
    json!({"type": "wasm", "module": guest(package)})
}

/// A handler for one of the `guards/`, with the variables that it asks for.
pub fn guard_with_env(package: &str) -> Value {
    with(wasm(package), json!({"capabilities": {"env": ["HOME", "TMPDIR"]}}))
}

/// A handler for the probe guest, which carries out `steps`.
pub fn probe(steps: Value) -> Value {
    with(wasm("probe"), json!({"config": steps}))
}

/// An object with more keys.
pub fn with(mut object: Value, keys: Value) -> Value {
    object.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    object
}

pub fn event(name: &str) -> Value {
    json!({"hook_event_name": name, "session_id": "one"})
}

pub fn tool_call(tool: &str, input: Value) -> Value {
    with(event("PreToolUse"), json!({"tool_name": tool, "tool_input": input}))
}

pub fn bash(line: &str) -> Value {
    tool_call("Bash", json!({"command": line}))
}

/// The status of each hook in an outcome, joined with spaces.
pub fn statuses(outcome: &Value) -> String {
    let hooks = outcome["hooks"].as_array().unwrap().iter();
    hooks.map(|hook| hook["status"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[track_caller]
pub fn assert_has(text: impl Display, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part) || text.contains(&part.replace('"', "\\\"")), "no {part:?} in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: impl Display, part: &str) {
    let text = text.to_string();
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}

/// Waits for something that another process does. The limit only keeps a failure from hanging.
#[track_caller]
pub fn eventually(mut happened: impl FnMut() -> bool) {
    let started = Instant::now();
    while !happened() {
        assert!(started.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// The result of each of the probe's steps.
#[track_caller]
pub fn results(outcome: &Value) -> Vec<String> {
    let said = outcome["notices"].as_array().unwrap().iter().find_map(|text| serde_json::from_str(text.as_str()?).ok());
    said.unwrap_or_else(|| panic!("the probe gave no results: {outcome:#}"))
}

pub fn is_running(pid: &str) -> bool {
    let state = run(Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]), "").stdout;
    !state.trim().is_empty() && !state.contains('Z')
}

/// Everything under a folder that is not a folder. Links are not followed.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(Result::unwrap);
    let expand = |entry: std::fs::DirEntry| {
        if entry.file_type().unwrap().is_dir() { files_under(&entry.path()) } else { vec![entry.path()] }
    };
    entries.flat_map(expand).collect()
}

pub fn sha256(file: &Path) -> String {
    use sha2::Digest;
    hex::encode(sha2::Sha256::digest(std::fs::read(file).unwrap()))
}

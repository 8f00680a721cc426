//! Whether a host stays the same size over many calls, and how promptly a timeout ends a guest.

use std::time::{Duration, Instant};

use hookcell::{Event, Status};
use serde_json::{Value, json};

use crate::support::*;

fn call(tool: &str, steps: Value) -> Event {
    Event::from_value(json!({"hook_event_name": "PreToolUse", "tool_name": tool, "steps": steps})).unwrap()
}

pub fn run() {
    let probe = |timeout: f64| json!({"type": "wasm", "module": guest("probe"), "timeout": timeout, "memoryMb": 16, "capabilities": {"write": ["."]}});
    let next = component(guest("deny-words"));
    let project = Project::new([
        group("Usual", [probe(30.0)]),
        group("Hasty", [probe(0.005)]),
        group("Slow", [probe(1.0), next]),
    ]);
    std::fs::write(project.root.join("file"), "text").unwrap();
    let (hooks, executor) = (project.runtime(), executor());

    heading(&["Calls", "Memory", "Threads", "Descriptors"]);
    for count in 1..=10_000 {
        let (event, status) = match count % 20 {
            0 => (call("Hasty", json!([["spin"]])), Status::Timeout),
            1 => (call("Hasty", json!([["hold-open", "file"], ["sleep", 60]])), Status::Timeout),
            2 => (call("Usual", json!([["hold-open", "file"], ["panic", ""]])), Status::Failed),
            3 => (call("Usual", json!([["grow"]])), Status::Failed),
            4 => (call("Usual", json!([["recurse"]])), Status::Failed),
            _ => (
                call("Usual", json!([["write", "file", "text"], ["read", "file"], ["read", "../refused"]])),
                Status::Ok,
            ),
        };
        assert_eq!(executor.block_on(hooks.dispatch(event)).hooks[0].status, status);
        if count == 1000 || count == 10_000 {
            let field = |name| status_field(std::process::id(), name);
            let descriptors = std::fs::read_dir("/proc/self/fd").unwrap().count();
            println!("| {count} | {:.1} MiB | {} | {descriptors} |", field("VmRSS") / 1024.0, field("Threads"));
        }
    }

    println!();
    heading(&["A guest with a 1 s timeout", "Worst of 5 overruns, the next hook included"]);
    executor.block_on(hooks.dispatch(call("Slow", json!([]))));
    for (guest, step) in [
        ("Spins", json!(["spin"])),
        ("Sleeps", json!(["sleep", 3600])),
        ("Prints", json!(["forever", ["print-mib", 1]])),
        ("Reads files", json!(["forever", ["read", "file"]])),
    ] {
        let overrun = |_| {
            let started = Instant::now();
            let outcome = executor.block_on(hooks.dispatch(call("Slow", json!([step]))));
            assert!(outcome.hooks.iter().map(|hook| hook.status).eq([Status::Timeout, Status::Ok]));
            started.elapsed() - Duration::from_secs(1)
        };
        println!("| {guest} | {} |", ms((0..5).map(overrun).max().unwrap()));
    }
}

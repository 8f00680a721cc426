//! Whether `log` and `replay` stream.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::time::Instant;

use serde_json::json;

use crate::support::*;

pub fn run() {
    let project = Project::new([]);
    let settings =
        json!({"audit": {"record": true}, "hooks": {"PreToolUse": [group("Bash", [component(guest("deny-words"))])]}});
    fs::write(project.root.join("settings.json"), settings.to_string()).unwrap();
    let event = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}});
    feed(&mut project.hookcell(&["dispatch", "--settings", "settings.json"]), event.to_string().as_bytes());
    let log = project.home.path().join(".local/state/hookcell/log/events.jsonl");
    let record = fs::read(&log).unwrap();

    let commands = ["log --all", "log --summary", "replay --settings settings.json"];
    heading(&["Records", "`log --all`", "`log --summary`", "`replay`"]);
    for count in [100_000, 1_000_000] {
        let mut file = BufWriter::new(File::create(&log).unwrap());
        (0..count).try_for_each(|_| file.write_all(&record)).and_then(|()| file.flush()).unwrap();
        let summary = feed(&mut project.hookcell(&["log", "--summary"]), b"");
        assert!(String::from_utf8_lossy(&summary.stdout).contains(&format!(" {count} ")));
        let cells = commands.map(|command| {
            let started = Instant::now();
            let peak = project.peak_mib(&command.split(' ').collect::<Vec<_>>(), b"");
            format!("{peak:.1} MiB, {:.1} s", started.elapsed().as_secs_f64())
        });
        println!("| {count} | {} |", cells.join(" | "));
    }
}

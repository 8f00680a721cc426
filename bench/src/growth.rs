//! How the time grows with the paths of a call and with the hooks of a file. A ratio of 1 is linear.

use std::fs;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::*;

const PATHS: [usize; 3] = [1000, 10_000, 30_000];
const HOOKS: [usize; 3] = [100, 1000, 10_000];

pub fn run() {
    crate::startup::growth();
    println!();
    with_paths();
    println!();
    with_hooks();
}

/// Each time, and what one item costs at the largest size against the one before.
fn print_row(label: &str, sizes: [usize; 3], times: [Duration; 3]) {
    let ratio = times[2].div_duration_f64(times[1]) * sizes[1] as f64 / sizes[2] as f64;
    println!("| {label} | {} | {ratio:.1} |", times.map(ms).join(" | "));
}

fn with_paths() {
    heading(&["Paths, with the built-in guards", "1,000", "10,000", "30,000", "Cost of one, last to middle"]);
    let guard = |name: &str| json!({"type": "builtin", "name": name});
    let project = Project::new([group("*", ["shell-guard", "protect-paths", "secret-scan"].map(guard))]);
    for (label, start, each, end) in [
        ("`rm`", "rm", " ", ""),
        ("`cp`", "cp", " ", " out/"),
        ("`mv`", "mv", " ", " out/"),
        ("`git rm`", "git rm --cached", " ", ""),
        ("`chmod`", "chmod 644", " ", ""),
        ("Redirections", "echo", " >", ""),
        ("One `rm` for each", "true", "; rm ", ""),
    ] {
        let times = PATHS.map(|count| {
            let paths: String = (0..count).map(|number| format!("{each}src/{number}.c")).collect();
            let event = project.shell_call(&format!("{start}{paths}{end}")).to_string();
            let dispatch = || {
                let output = feed(&mut project.hookcell(&["dispatch", "--json"]), event.as_bytes());
                let outcome: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
                assert!(outcome["hooks"].as_array().unwrap().iter().all(|hook| hook["status"] == "ok"), "{outcome}");
            };
            medians(5, &mut [Box::new(dispatch)])[0]
        });
        print_row(label, PATHS, times);
    }
}

fn with_hooks() {
    const COMMANDS: [&str; 5] = ["install claude --import --yes", "list", "check", "scan", "uninstall claude --yes"];
    heading(&["Hooks", "100", "1,000", "10,000", "Cost of one, last to middle"]);
    let times = HOOKS.map(|count| {
        let project = Project::new([]);
        let file = project.home.path().join(".claude/settings.json");
        let groups = (0..count).map(|n| group("Bash", [json!({"type": "command", "command": format!("echo {n}")})]));
        let original = format!("{:#}", json!({"hooks": {"PreToolUse": Vec::from_iter(groups)}}));
        fs::create_dir(file.parent().unwrap()).unwrap();
        fs::write(&file, &original).unwrap();
        COMMANDS.map(|line| {
            let started = Instant::now();
            let output = feed(&mut project.hookcell(&Vec::from_iter(line.split(' '))), b"");
            let time = started.elapsed();
            assert_eq!(output.status.code(), Some(i32::from(line == "scan")), "{line}");
            assert_eq!(fs::read_to_string(&file).unwrap() == original, line.starts_with("uninstall"), "{line}");
            time
        })
    });
    for (at, line) in COMMANDS.iter().enumerate() {
        print_row(&format!("`{line}`"), HOOKS, times.map(|of_size| of_size[at]));
    }
}

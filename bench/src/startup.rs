//! The cost of one `hookcell dispatch`, against that of a minimal native program.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::*;

const LINE: &str = "cd app && npm test -- --run 2>&1 | tail -20 && git status --short";

fn job<'a>(mut command: Command, event: &Value) -> Box<dyn FnMut() + 'a> {
    let event = event.to_string();
    Box::new(move || {
        let output = feed(&mut command, event.as_bytes());
        assert!(output.status.success() && output.stdout.is_empty(), "{output:?}");
    })
}

/// Having made sure that this many hooks run, and pass.
fn dispatch_job<'a>(project: &Project, args: &[&str], event: &Value, hooks: usize) -> Box<dyn FnMut() + 'a> {
    let outcome: Value = serde_json::from_slice(
        &feed(&mut project.hookcell(&["dispatch", "--json"]), event.to_string().as_bytes()).stdout,
    )
    .unwrap();
    assert_eq!(
        outcome["hooks"].as_array().unwrap().iter().filter(|hook| hook["status"] == "ok").count(),
        hooks,
        "{outcome}"
    );
    job(project.hookcell(&[&["dispatch"], args].concat()), event)
}

fn small() -> Value {
    component(guest("deny-words"))
}

const GUARDS: [&str; 3] = ["shell-guard", "secret-scan", "protect-paths"];

fn built_in_guards() -> Project {
    Project::new([group("*", GUARDS.map(|name| json!({"type": "builtin", "name": name})))])
}

fn guard_components() -> Project {
    Project::new([group("*", GUARDS.map(guest).map(component))])
}

/// The line that `install` gives Claude Code, run as that agent does.
fn installed_entry(project: &Project) -> Command {
    assert!(feed(&mut project.hookcell(&["install", "claude", "--yes"]), b"").status.success());
    let settings: Value =
        fs::read_to_string(project.home.path().join(".claude/settings.json")).unwrap().parse().unwrap();
    let mut entry = project.program("/bin/sh");
    entry.args(["-c", settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap()]);
    entry.env("CLAUDE_PROJECT_DIR", &project.root);
    let answer = feed(&mut entry, project.shell_call("rm -rf ~").to_string().as_bytes());
    assert!(String::from_utf8_lossy(&answer.stdout).contains(r#""permissionDecision":"deny""#), "{answer:?}");
    entry
}

struct Row {
    work: &'static str,
    project: Project,
    hooks_run: usize,
}

fn rows_of_any_release(copies: &Path) -> Vec<Row> {
    let ten = (b'0'..=b'9').map(|digit| {
        // A custom section makes each a component of its own, with its own digest and compiled code.
        let path = copies.join(format!("{digit}.wasm"));
        fs::write(&path, [fs::read(guest("deny-words")).unwrap(), vec![0, 2, 1, digit]].concat()).unwrap();
        component(path)
    });
    let native = json!({"type": "command", "command": installed("native")});
    let regexes = [group("mcp__.*", [small()]), group("^(Write|Edit)$", [small()])];
    let row = |work, project, hooks_run| Row { work, project, hooks_run };
    vec![
        row("No hook matches", Project::new([group("Write", [small()])]), 0),
        row("No hook matches a regex", Project::new(regexes), 0),
        row("One small component", Project::new([group("Bash", [small()])]), 1),
        row("Ten different components", Project::new([group("Bash", ten)]), 10),
        row("The three guards, as components", guard_components(), 3),
        row("The native program as a command hook", Project::new([group("Bash", [native])]), 1),
    ]
}

fn row_job<'a>(row: &Row) -> Box<dyn FnMut() + 'a> {
    dispatch_job(&row.project, &[], &row.project.shell_call(LINE), row.hooks_run)
}

pub fn run() {
    let copies = tempfile::tempdir().unwrap();
    let mut rows = rows_of_any_release(copies.path());
    rows.push(Row { work: "The three built-in guards", project: built_in_guards(), hooks_run: 3 });
    let guarded = &rows[rows.len() - 1].project;
    let event = guarded.shell_call(LINE);
    let mut jobs = vec![job(guarded.program(installed("native")), &event)];
    jobs.extend(rows.iter().map(row_job));
    jobs.push(job(installed_entry(guarded), &event));

    forget_installed();
    let from_disk = medians(1000, &mut jobs);
    install();
    let copied = medians(1000, &mut jobs);
    let mut works = vec!["Native"];
    works.extend(rows.iter().map(|row| row.work));
    works.push("The same through Claude Code's entry, its shell included");
    heading(&["Work", "Just copied", "Read from disk"]);
    for (at, work) in works.iter().enumerate() {
        let cell = |times: &[Duration]| format!("{}, {:.2}x", ms(times[at]), times[at].div_duration_f64(times[0]));
        println!("| {work} | {} | {} |", cell(&copied), cell(&from_disk));
    }
    let peak = Project::new([group("Bash", [small()])]).peak_mib(&["dispatch"], event.to_string().as_bytes());
    println!("| Peak memory, one small component | {peak:.1} MiB | |");

    if let Some(other) = std::env::var_os("OTHER_HOOKCELL") {
        println!();
        compare_with(Path::new(&other), &rows[..rows.len() - 1], &rows_of_any_release(copies.path()));
    }
}

/// The other binary gets projects of its own, as it may store things in another format.
fn compare_with(other: &Path, ours: &[Row], theirs: &[Row]) {
    // How the page cache holds a binary changes its start by a fifth, so both are copied now.
    install();
    let other = &install_as("other", other);
    let mut jobs: Vec<_> = ours.iter().map(row_job).collect();
    for Row { project, .. } in theirs {
        for folder in [".local", ".cache"] {
            let _ = fs::remove_dir_all(project.home.path().join(folder));
        }
        assert!(feed(project.program(other).args(["trust", "--yes"]), b"").status.success());
        let mut dispatch = project.program(other);
        dispatch.arg("dispatch");
        jobs.push(job(dispatch, &project.shell_call(LINE)));
    }
    let times = medians(500, &mut jobs);
    heading(&["Work", "This binary", "The other", "Ratio"]);
    for (at, row) in ours.iter().enumerate() {
        let (ours, theirs) = (times[at], times[at + ours.len()]);
        println!("| {} | {} | {} | {:.2} |", row.work, ms(ours), ms(theirs), ours.div_duration_f64(theirs));
    }
}

fn write_of(content: &str) -> Value {
    json!({"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {"file_path": "a.rs", "content": content}})
}

fn source(bytes: usize) -> String {
    include_str!("support.rs").chars().cycle().take(bytes).collect()
}

/// The examples that `scripts/test-languages` builds.
pub fn languages() {
    let examples = [("JavaScript", "javascript/package-manager.wasm"), ("Python", "python/check-syntax.wasm")];
    heading(&["Guest", "Component", "Compiling it", "A shell call", "A `Write` of 1 MiB"]);
    for (language, file) in examples {
        let module = built("../languages/examples").join(file);
        let size = fs::metadata(&module).expect("scripts/test-languages has built the examples").len();
        let started = Instant::now();
        let project = Project::new([group("*", [component(module)])]);
        let compiling = started.elapsed();
        let events = [project.shell_call("ls"), write_of(&source(1 << 20))];
        let times = medians(30, &mut events.each_ref().map(|event| dispatch_job(&project, &[], event, 1)));
        let (size, seconds) = (size as f64 / f64::from(1 << 20), compiling.as_secs_f64());
        println!("| {language} | {size:.1} MiB | {seconds:.1} s | {} | {} |", ms(times[0]), ms(times[1]));
    }
}

/// Short random names and no line breaks, as a bundler leaves them.
fn minified(bytes: usize) -> String {
    let (mut rng, mut text) = (fastrand::Rng::with_seed(2), String::new());
    while text.len() < bytes {
        let [a, b, c] = [(); 3].map(|()| format!("{}{}", rng.alphabetic(), rng.alphanumeric()));
        text += &format!(r#"function {a}({b},{c}){{return {b}.key==="{c}"?{c}.token({}):{{{a}:!0}}}}"#, rng.u16(..));
    }
    text
}

pub fn growth() {
    let counts = [10, 100, 1000];
    let one_matches = counts.map(|count| {
        Project::new((0..count).map(|n| group(&if n == 0 { "Bash".into() } else { format!("Tool{n}") }, [small()])))
    });
    let all_match = counts.map(|count| Project::new((0..count).map(|_| group("Bash", [small()]))));
    let mut jobs: Vec<_> =
        one_matches.iter().map(|project| dispatch_job(project, &[], &project.shell_call(LINE), 1)).collect();
    jobs.extend(
        all_match
            .iter()
            .zip(counts)
            .map(|(project, count)| dispatch_job(project, &[], &project.shell_call(LINE), count)),
    );
    let times = medians(60, &mut jobs);
    heading(&["Configured hooks", "One matches", "All match"]);
    for (at, count) in counts.iter().enumerate() {
        println!("| {count} | {} | {} |", ms(times[at]), ms(times[at + counts.len()]));
    }

    println!();
    heading(&["A `Write` of", "Native", "One small component", "The built-in guards", "The guards as components"]);
    let (one, built_in, components) = (Project::new([group("*", [small()])]), built_in_guards(), guard_components());
    for (label, content) in [
        ("1 KiB of source", source(1 << 10)),
        ("1 MiB of source", source(1 << 20)),
        ("1 MiB of minified JavaScript", minified(1 << 20)),
        ("10 MiB of source", source(10 << 20)),
    ] {
        let event = write_of(&content);
        let mut jobs = [
            job(one.program(installed("native")), &event),
            dispatch_job(&one, &[], &event, 1),
            dispatch_job(&built_in, &[], &event, 3),
            dispatch_job(&components, &[], &event, 3),
        ];
        let times = medians(40, &mut jobs);
        let against_native = |time: &Duration| format!("{}, {:.1}x", ms(*time), time.div_duration_f64(times[0]));
        let cells: Vec<String> = times[1..].iter().map(against_native).collect();
        println!("| {label} | {} | {} |", ms(times[0]), cells.join(" | "));
    }

    println!();
    heading(&["The first call, which compiles", "Component", "Time"]);
    for package in ["deny-words", "shell-guard"] {
        let project = Project::new([group("Bash", [component(guest(package))])]);
        let mut dispatch = job(project.hookcell(&["dispatch"]), &project.shell_call(LINE));
        let times = (0..5).map(|_| {
            fs::remove_dir_all(project.home.path().join(".cache")).unwrap();
            let started = Instant::now();
            dispatch();
            started.elapsed()
        });
        println!(
            "| `{package}` | {} KiB | {} |",
            fs::metadata(guest(package)).unwrap().len() / 1024,
            ms(median(times.collect()))
        );
    }
}

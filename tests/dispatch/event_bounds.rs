//! Memory, deadlines and signals: whatever an event's shape or fate, it gets an answer, and only a gate is blocked.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::support::*;

const MIB: usize = 1 << 20;

/// hookcell under a shell's `ulimit`.
fn limited(world: &World, limit: &str, args: &[&str]) -> Command {
    let mut command = world.program("bash");
    command.args(["-c", &format!("ulimit {limit}; exec \"$@\""), "bash", BINARY]).args(args);
    command
}

#[test]
fn memory_stays_a_small_multiple_of_an_event_or_a_reply() {
    const SIZE: usize = 8 * MIB;
    let world = World::new();
    let lists = format!("[{}0]", "[1,2,3,4],".repeat(SIZE / 10));
    let keys: String = (0..SIZE / 12).map(|n| format!("\"k{n:06}\":0,")).collect();
    let text = format!("\"{}\"", r#"a\"b\n"#.repeat(SIZE / 6));
    let write = |fields: &str, content: &str| {
        let input = format!(r#"{{"file_path":"a","content":{content}}}"#);
        format!(r#"{{{fields}"hook_event_name":"PreToolUse","tool_name":"Write","tool_input":{input}}}"#)
    };
    let limit = format!("-d {}", (6 * SIZE + 16 * MIB) / 1024);
    let dispatch = |event: &str| run(&mut limited(&world, &limit, &["dispatch", "--agent", "claude"]), event).success();

    let hooks = before_tools([command("test $(wc -c) -gt 8000000 && echo whole >&2; exit 2")]);
    world.user_settings(&with(hooks, json!({"audit": {"record": true}})));
    for event in [write("", &lists), write(&keys, "1"), write("", &text)] {
        assert_has(dispatch(&event).stdout, "whole");
    }

    let input = format!(r#"{{"command":"ls","x":{lists}}}"#);
    world.write("reply", format!(r#"{{"other":1,"updatedInput":{input}}}"#));
    world.user_settings(&before_tools([command("cat reply")]));
    assert!(dispatch(&bash("ls").to_string()).stdout.contains(&input));
}

#[test]
fn a_call_that_names_too_many_files_is_refused() {
    let world = World::new();
    world.user_settings(&before_tools([command("true")]));
    let read = |count| world.outcome(&tool_call("Read", json!({"file_paths": vec!["a"; count]})));
    assert_has(&read(10_001)["reason"], "more than 10,000 files");
    assert_eq!(read(10_000)["decision"], "pass");
}

#[test]
fn only_a_gate_is_blocked_for_being_unreadable() {
    let world = World::new();
    let long = "x".repeat(33 * MIB);
    let deep = format!("{}{}", "[".repeat(200), "]".repeat(200));
    for (agent, name, status) in [
        ("claude", "Stop", 0),
        ("codex", "PostToolUse", 0),
        ("gemini", "AfterAgent", 0),
        ("gemini", "BeforeTool", 2),
        ("claude", "UserPromptSubmit", 2),
    ] {
        let forged = r#""tool_input":{"hook_event_name":"Stop"}"#;
        for event in [
            format!(r#"{{{forged},"x":"{long}","hook_event_name":"{name}"}}"#),
            format!(r#"{{{forged},"x":{deep},"hook_event_name":"{name}"}}"#),
            format!(r#"{{{forged},"hook_event_name":"{name}","x":"cut"#),
        ] {
            let ran = run(&mut world.command(&["dispatch", "--agent", agent]), event);
            assert_eq!(ran.status, status, "{name}: {ran:?}");
            assert_lacks(&ran.stdout, "\"decision\"");
            assert_has(ran.stdout + &ran.stderr, "hookcell: the event");
        }
    }
    let request =
        run(&mut world.command(&["dispatch", "--agent", "claude"]), r#"{"hook_event_name":"PermissionRequest","#);
    assert_eq!(request.json()["hookSpecificOutput"]["decision"]["behavior"], "deny");
}

#[test]
fn a_result_past_a_limit_is_withheld_if_it_has_a_redactor() {
    let world = World::new();
    let redactor = json!({"type": "builtin", "name": "secret-scan", "onFailure": "block"});
    let long = format!("\"{}\"", "x".repeat(33 * MIB));
    let deep = format!("{}{}", "[".repeat(200), "]".repeat(200));
    let answer = |agent, name, more: &str| {
        let result = format!(r#"{{"stdout":"hunter2","more":{more},"stderr":"","interrupted":false}}"#);
        let event = format!(r#"{{"tool_response":{result},"tool_name":"Bash","hook_event_name":"{name}"}}"#);
        let ran = run(&mut world.command(&["dispatch", "--agent", agent]), event);
        ran.stdout + &ran.stderr
    };
    world.user_settings(&on("PostToolUse", [with(redactor.clone(), json!({"if": "Bash(cat *)"}))]));
    for more in [&long, &deep] {
        let answer: Value = answer("claude", "PostToolUse", more).parse().unwrap();
        let result = &answer["hookSpecificOutput"]["updatedToolOutput"];
        assert_has(&result["stdout"], "could not check this result");
        assert_eq!((&result["stderr"], &result["interrupted"]), (&json!(""), &json!(false)));
        assert_has(&answer["systemMessage"], "hookcell: the event");
    }
    assert_has(answer("codex", "PostToolUse", &deep), "could not check this result");
    assert_has(answer("gemini", "AfterTool", &deep), "could not check this result");
    assert_eq!(answer("claude", "PostToolUse", "[]"), "");

    world.user_settings(&on("PostToolUse", [with(redactor, json!({"mode": "monitor"})), command("touch ran")]));
    assert_lacks(answer("claude", "PostToolUse", &deep), "withheld");
    assert!(!world.path("ran").exists());
}

#[test]
fn a_signal_blocks_a_prompt_whose_guard_asks_for_that() {
    let world = World::new();
    for (name, on_failure, decision) in
        [("UserPromptSubmit", "block", "block"), ("UserPromptSubmit", "continue", "pass"), ("Stop", "block", "pass")]
    {
        let handler = with(command("kill -TERM $PPID; exec sleep 60"), json!({"onFailure": on_failure}));
        let outcome = world.user_settings(&on(name, [handler])).outcome(&event(name));
        assert_eq!(outcome["decision"], decision);
        assert_has(outcome, "a signal ended it");
    }
}

#[test]
fn the_deadline_covers_an_event_that_never_ends() {
    let world = World::new();
    for (start, status) in [("", 2), (r#"{"hook_event_name":"PreToolUse","#, 2), (r#"{"hook_event_name":"Stop","#, 0)] {
        let mut command = world.command(&["dispatch", "--deadline", "2"]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(start.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(status));
        assert_has(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()), "deadline of 2 s passed");
    }
}

#[test]
fn the_deadline_covers_loading_that_is_stuck_in_a_system_call() {
    let world = World::new();
    run(world.program("mkfifo").arg("stuck.json"), "").success();
    // A writer that never writes keeps the read waiting.
    let _writer = std::fs::File::options().read(true).write(true).open(world.path("stuck.json")).unwrap();
    let args = ["--agent", "claude", "--deadline", "1", "--settings", "stuck.json"];
    let answer = world.dispatch(&args, &bash("ls")).success().json();
    assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "deny");
    assert_has(&answer["reason"], "deadline of 1 s passed");
    assert_eq!(world.dispatch(&args, &event("Stop")).success().json()["decision"], json!(null));
}

fn serve_many(command: &mut Command) -> Vec<Value> {
    let requests: Vec<String> = (0..128).map(|id| json!({"id": id, "event": bash("ls")}).to_string()).collect();
    let output = run(command, requests.join("\n")).success().stdout;
    assert_eq!(output.lines().count(), 128);
    output.lines().map(|line| line.parse::<Value>().unwrap()["outcome"].take()).collect()
}

#[test]
fn requests_wait_when_descriptors_are_few() {
    let world = World::new();
    world
        .user_settings(&before_tools([with(command("sleep 1"), json!({"async": true})), command("sleep 0.2; exit 2")]));
    for outcome in serve_many(&mut limited(&world, "-n 256", &["serve"])) {
        assert_eq!(outcome["hooks"][1]["status"], "blocked", "{outcome}");
    }
}

#[test]
fn a_requests_deadline_runs_while_it_waits() {
    let world = World::new();
    world.user_settings(&before_tools([command("echo >>started; exec sleep 60")])).write("started", "");
    // One runs at a time, so with a deadline that began at its turn, every one of them would start.
    for outcome in serve_many(&mut limited(&world, "-n 50", &["serve", "--deadline", "1"])) {
        assert_has(&outcome["reason"], "deadline of 1 s passed");
    }
    assert!(world.read("started").len() < 64);
}

#[test]
fn an_answer_that_was_given_while_hookcell_was_suspended_counts() {
    let world = World::new();
    let deny = r#"echo '{"decision": "block", "reason": "no"}'"#;
    for (answer, decision) in [("echo no >&2; exit 2", "block"), (deny, "block"), ("exit 0", "pass")] {
        // It wakes hookcell after both the timeout and the deadline.
        let line = format!("sleep 0.1; kill -STOP $PPID; (sleep 2.2; kill -CONT $PPID) >/dev/null 2>&1 & {answer}");
        for (timeout, args) in [(1, &[][..]), (30, &["--deadline", "1.5"])] {
            world.user_settings(&on("UserPromptSubmit", [with(command(&line), json!({"timeout": timeout}))]));
            let outcome = world.outcome_with(args, &event("UserPromptSubmit"));
            assert_eq!(outcome["decision"], decision, "{outcome}");
            assert_eq!(outcome["notices"], json!([]));
            assert_eq!(outcome["reason"], json!((decision == "block").then_some("no")));
        }
    }
}

#[test]
fn a_signal_or_the_deadline_keeps_the_answers_that_were_given() {
    let world = World::new();
    let says = |json: Value| format!("echo '{json}'");
    let asks = says(json!({"hookSpecificOutput": {"permissionDecision": "ask"}}));
    let redacts = says(json!({"hookSpecificOutput": {"updatedToolOutput": "hidden"}}));
    for (name, first, parallel, key, expected) in [
        ("UserPromptSubmit", "exit 2", true, "decision", "block"),
        ("UserPromptSubmit", &asks, false, "decision", "ask"),
        ("UserPromptSubmit", "exit 0", true, "decision", "pass"),
        ("PostToolUse", &redacts, false, "updatedOutput", "hidden"),
    ] {
        for (second, args) in
            [("sleep 0.5; kill -TERM $PPID; exec sleep 60", &[][..]), ("exec sleep 60", &["--deadline", "1"])]
        {
            let hooks = [first, second].map(|line| with(command(line), json!({"parallel": parallel})));
            let outcome = world.user_settings(&on(name, hooks)).outcome_with(args, &event(name));
            assert_eq!(outcome[key], expected, "{outcome}");
            assert_has(&outcome["notices"], "before it answered");
        }
    }
}

#[test]
fn a_limit_on_file_size_earns_a_notice_and_still_ends_a_hook() {
    let world = World::new();
    world.user_settings(&before_tools([command("grep -q rm && exit 2; exec head -c 9999 /dev/zero >big")]));
    world.outcome(&bash("rm"));
    world.write("~/.local/state/hookcell/log/events.jsonl", "\n".repeat(4096));
    let dispatch = |line| run(&mut limited(&world, "-c 0 -f 1", &["dispatch", "--json"]), bash(line).to_string());
    let notices = &dispatch("ls").success().json()["notices"];
    assert_has(notices, "cannot write its log");
    assert_has(notices, "killed by signal 25");
    assert_eq!(dispatch("rm").status, 2);
}

#[test]
fn a_large_event_is_read_whole_from_a_file_and_from_a_pipe() {
    let world = World::new();
    world.user_settings(&before_tools([command("if grep -q the-end; then exit 2; fi")]));
    let padded = |size: usize, end: &str| {
        let event = with(bash("ls"), json!({"padding": format!("@{end}")})).to_string();
        event.replace('@', &"x".repeat(size + 1 - event.len()))
    };
    for size in [(32 << 10) - 1, 32 << 10, (32 << 10) + 1, 5 << 20] {
        for (end, status) in [("the-end", 2), ("other", 0)] {
            let event = padded(size, end);
            let file = std::fs::File::open(world.write("event.json", &event)).unwrap();
            let from_file = world.command(&["dispatch"]).stdin(file).output().unwrap();
            let from_pipe = run(&mut world.command(&["dispatch"]), &event);
            assert_eq!((from_file.status.code(), from_pipe.status), (Some(status), status), "{size}");
            assert_eq!(from_pipe.stderr.contains("gave no reason"), status == 2, "{size}");
            assert_eq!(from_file.stderr, from_pipe.stderr.as_bytes());
        }
    }
}

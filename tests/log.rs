//! The log, `hookcell log` and `hookcell replay`.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::Stdio;

use crate::support::*;

const CURRENT: &str = "~/.local/state/hookcell/log/events.jsonl";

fn records(world: &World, filters: &[&str]) -> Vec<Value> {
    let shown = world.run(&[&["log", "--json", "--all"], filters].concat()).success().stdout;
    shown.lines().map(|line| line.parse().unwrap()).collect()
}

fn recording(settings: Value) -> Value {
    with(settings, json!({"audit": {"record": true}}))
}

fn forbids(word: &str) -> Value {
    with(probe(json!([["forbid", word]])), json!({"name": format!("no-{word}")}))
}

#[test]
fn a_record_says_what_was_blocked_by_which_hook_and_what_it_tried() {
    let world = World::new();
    let handler = with(probe(json!([["read", "a"], ["block", "no"]])), json!({"name": "g\u{1b}[2J"}));
    world.user_settings(&before_tools([handler])).dispatch(&["--agent", "claude"], &bash("ls"));
    world.outcome(&event("Stop"));
    let mut all = records(&world, &[]);
    assert_eq!(all.len(), 1, "an event that matched no hook is not logged");
    for varying in ["/id", "/time", "/host", "/user", "/call", "/hooks/0/durationMs"] {
        assert!(!all[0].pointer_mut(varying).unwrap().take().is_null());
    }
    let refusal = json!({"path": world.path("a"), "reason": "reading it is not granted", "grant": "\"read\": [\"a\"]"});
    let hook = json!({
        "name": r"g\u{1b}[2J", "type": "wasm", "source": "user", "digest": sha256(&guest("probe")), "mode": "enforce",
        "status": "blocked", "decision": "block", "durationMs": null, "refused": [refusal],
    });
    let expected = json!({
        "version": 1, "id": null, "time": null, "host": null, "user": null, "agent": "claude", "session": "one", "project": world.project,
        "event": "PreToolUse", "tool": "Bash", "decision": "block", "hooks": [hook], "call": null,
        "hookcell": env!("CARGO_PKG_VERSION"), "policy": null,
    });
    assert_eq!(all[0], expected);
    assert_eq!(fs::metadata(world.path(CURRENT)).unwrap().mode() & 0o077, 0);
    assert_has(world.run(&["log"]).stdout, "block     project         PreToolUse          Bash");
}

#[test]
fn by_default_no_prompt_command_or_reason_reaches_the_disk() {
    let world = World::new().with_own_cache();
    let tells = || command("cat >&2; exit 2");
    let hooks =
        json!([{"hooks": [with(tells(), json!({"async": true})), with(tells(), json!({"mode": "monitor"})), tells()]}]);
    let settings = json!({"hooks": {"PreToolUse": hooks, "UserPromptSubmit": hooks, "Stop": hooks}});
    world.write(".hookcell/settings.json", recording(json!({})).to_string());
    world.run(&["trust", "--yes"]).success();
    let is_on_disk = |settings: &Value| {
        let before = records(&world, &[]).len();
        for name in ["PreToolUse", "UserPromptSubmit", "Stop"] {
            let event = with(bash("needle"), json!({"hook_event_name": name, "prompt": "needle"}));
            assert_has(
                run(world.user_settings(settings).command(&["dispatch"]).env("TMPDIR", &world.top), event.to_string())
                    .stderr,
                "needle",
            );
        }
        eventually(|| records(&world, &[]).len() == before + 6);
        files_under(&world.top).iter().any(|file| String::from_utf8_lossy(&fs::read(file).unwrap()).contains("needle"))
    };
    assert!(!is_on_disk(&settings), "a project cannot turn recording on");
    assert!(is_on_disk(&recording(settings)));
}

#[test]
fn a_policy_decides_about_recording() {
    for (policy, user) in [(true, false), (false, true)] {
        let world = World::new();
        world.write("policy.json", json!({"audit": {"record": policy}}).to_string());
        world.user_settings(&with(before_tools([command("true")]), json!({"audit": {"record": user}})));
        world.outcome_with(&["--policy", "policy.json"], &bash("ls"));
        assert_eq!(records(&world, &[])[0]["recorded"].is_object(), policy);
    }
}

#[test]
fn filters_and_the_summary_pick_their_records() {
    let world = World::new();
    world.write("../other/x", "");
    let fails = with(command("exit 1"), json!({"name": "fails", "if": "Bash(c)"}));
    world.user_settings(&before_tools([forbids("a"), with(forbids("b"), json!({"mode": "monitor"})), fails]));
    for (line, project) in [("a", "."), ("b", "."), ("c", "../other")] {
        world.outcome_with(&["--project", project], &with(bash(line), json!({"session_id": line})));
    }
    for (filters, sessions) in [
        ("--decision block", "a"),
        ("--hook no-b --status blocked", "b"),
        ("--hook fails", "c"),
        ("--session b", "b"),
        ("--project ../other", "c"),
        ("--since 1h", "abc"),
        ("--since 2000-01-01 --until 1h", ""),
    ] {
        let picked = records(&world, &filters.split(' ').collect::<Vec<_>>());
        assert_eq!(
            picked.iter().map(|record| record["session"].as_str().unwrap()).collect::<String>(),
            sessions,
            "{filters}"
        );
    }
    assert_eq!(world.run(&["log", "--json", "-n", "1"]).json()["session"], "c");
    assert_has(world.run(&["log"]).stdout, "no-b would block");
    let summary = world.run(&["log", "--summary", "--json"]).json();
    let counts =
        |hook: &Value| json!([hook["name"], hook["calls"], hook["blocks"], hook["wouldBlock"], hook["failures"]]);
    let counts: Value = summary["hooks"].as_array().unwrap().iter().map(counts).collect();
    assert_eq!(counts, json!([["fails", 1, 0, 0, 1], ["no-a", 3, 1, 0, 0], ["no-b", 2, 0, 1, 0]]));
}

#[test]
fn no_text_reaches_the_terminal_as_an_escape() {
    let world = World::new();
    let nasty = "\u{1b}]0;x\u{7}\u{9b}2J\u{202e}";
    world.user_settings(&recording(before_tools([probe(json!([["read", nasty], ["block", nasty]]))])));
    world.outcome(&with(bash(nasty), json!({"session_id": nasty, "tool_name": nasty})));
    world.write("none.json", "{}");
    for args in
        ["log", "log --json", "log --summary", "replay --settings none.json", "replay --settings none.json --json"]
    {
        let shown = run(world.command(&[]).args(args.split(' ')).env("CLICOLOR_FORCE", "1"), "").success().stdout;
        assert!(!shown.contains(['\u{7}', '\u{9b}', '\u{202e}']) && !shown.contains("\u{1b}]"), "{args}: {shown:?}");
    }
}

#[test]
fn a_log_that_cannot_be_written_changes_no_decision() {
    let world = World::new();
    world.user_settings(&before_tools([forbids("a")])).write(&format!("{CURRENT}/in-the-way"), "");
    fs::set_permissions(world.path("~/.local/state/hookcell"), fs::Permissions::from_mode(0o700)).unwrap();
    for (line, decision) in [("a", "block"), ("b", "pass")] {
        let outcome = world.outcome(&bash(line));
        assert_eq!(outcome["decision"], decision);
        assert_has(&outcome["notices"], "cannot write its log");
    }
}

#[test]
fn many_writers_lose_no_finished_record_across_rotations_and_kills() {
    let world = World::new();
    // An entry that fails at once keeps the writers busy with the log alone.
    let settings = before_tools([json!({"type": "prompt"})]);
    world.user_settings(&with(settings, json!({"audit": {"record": true, "maxMb": 64}})));
    let write = |writer: usize| {
        let mut server = world.command(&["serve"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut input, mut answers) =
            (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
        let mut finished = Vec::new();
        for round in 0..40 {
            let session = format!("{writer}-{round}");
            let event = with(bash(&"x".repeat(30_000)), json!({"session_id": session}));
            input.write_all(format!("{}\n", json!({"event": event})).as_bytes()).unwrap();
            if writer.is_multiple_of(4) && round == 5 + writer {
                // A kill seldom lands inside the write, so this also leaves what such a kill would.
                server.kill().unwrap();
                let mut log = fs::File::options().append(true).create(true).open(world.path(CURRENT)).unwrap();
                log.lock().and_then(|()| log.write_all(br#"{"version":1,"id":"torn"#)).unwrap();
                break;
            }
            assert_lacks(answers.next().unwrap().unwrap(), "cannot write");
            finished.push(session);
        }
        drop(input);
        server.wait().unwrap();
        finished
    };
    let finished: BTreeSet<String> = std::thread::scope(|scope| {
        let writers: Vec<_> = (0..32).map(|writer| scope.spawn(move || write(writer))).collect();
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });
    assert!(files_under(world.path(CURRENT).parent().unwrap()).len() > 5, "the log must rotate");
    let logged: Vec<String> =
        records(&world, &[]).iter().map(|record| record["session"].as_str().unwrap().into()).collect();
    let distinct: BTreeSet<String> = logged.iter().cloned().collect();
    assert!(distinct.is_superset(&finished) && distinct.len() == logged.len());
    assert_has(world.run(&["log", "--all"]).stderr, "that a killed process");
}

#[test]
fn follow_keeps_up_through_rotations_and_the_oldest_records_go() {
    let world = World::new();
    world.user_settings(&with(before_tools([command("true")]), json!({"audit": {"record": true, "maxMb": 1}})));
    let mut follower = world.command(&["log", "--follow", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines();
    for batch in 0..8 {
        let sessions = || (0..5).map(|round| format!("{batch}-{round}"));
        sessions()
            .for_each(|session| drop(world.outcome(&with(bash(&"x".repeat(40_000)), json!({"session_id": session})))));
        sessions().for_each(|session| {
            assert_eq!(lines.next().unwrap().unwrap().parse::<Value>().unwrap()["session"], session)
        });
    }
    follower.kill().and_then(|()| follower.wait()).unwrap();
    let kept = records(&world, &[]);
    assert!((20..30).contains(&kept.len()) && kept.last().unwrap()["session"] == "7-4");
    assert_eq!(
        world
            .run(&["log", "--json", "-n", "7"])
            .stdout
            .lines()
            .map(|line| line.parse::<Value>().unwrap())
            .collect::<Vec<_>>(),
        kept[kept.len() - 7..]
    );
}

#[test]
fn replay_reports_what_would_change_and_changes_nothing() {
    let world = World::new();
    let by_command = || with(command("touch ran; exit 2"), json!({"name": "script", "if": "Bash(d)"}));
    world.user_settings(&before_tools([forbids("a")])).outcome(&bash("b"));
    world.user_settings(&recording(before_tools([forbids("a"), by_command()])));
    ["a", "b", "b", "c", "d"].iter().for_each(|line| drop(world.outcome(&bash(line))));
    fs::remove_file(world.path("ran")).unwrap();
    let steps = json!([["write", "written", "x"], ["write", "/state/x", "x"], ["forbid", "b"]]);
    let writer = with(probe(steps), json!({"capabilities": {"write": [".", "@state"]}}));
    world.write("candidate.json", recording(before_tools([writer, by_command()])).to_string());

    let snapshot =
        || files_under(&world.top).into_iter().map(|file| (fs::read(&file).unwrap(), file)).collect::<BTreeSet<_>>();
    let before = snapshot();
    let report = world.run(&["replay", "--settings", "candidate.json"]).success().stdout;
    assert_eq!(snapshot(), before);
    for line in [
        "2 calls newly blocked\n1 call no longer blocked\n1 call unchanged\n1 call left to a command hook",
        "    Bash: b\n    probe.wasm: b is forbidden",
        "Left out, as it is a command: script",
        "1 record had no event to replay",
    ] {
        assert_has(&report, line);
    }
    world.outcome_with(&["--settings", "candidate.json"], &bash("c"));
    assert!(world.exists("written"), "outside a replay, that hook does write");

    fs::copy(world.path(CURRENT), world.path("~/collected.jsonl")).unwrap();
    fs::rename(world.path("candidate.json"), world.path("~/candidate.json")).unwrap();
    fs::remove_dir_all(&world.project).unwrap();
    let args = ["replay", "--settings", "candidate.json", "--file", "collected.jsonl", "--json"];
    assert_has(run(world.command(&args).current_dir(&world.home), "").success().stdout, r#""newlyBlocked":2"#);
}

#[test]
fn neither_the_log_nor_the_stop_count_takes_a_lock() {
    let world = World::new();
    world.user_settings(&on("Stop", [command("exit 2")])).outcome(&event("Stop"));
    let trace = world.top.join("trace");
    let mut traced = world.program("strace");
    traced.args(["-f", "-e", "trace=flock,write", "-o"]).arg(&trace).args([BINARY, "dispatch"]);
    assert_eq!(run(&mut traced, event("Stop").to_string()).status, 2);
    let calls = fs::read_to_string(trace).unwrap();
    assert_has(&calls, "write(");
    assert_lacks(&calls, "flock(");
    assert_eq!(records(&world, &[]).len(), 2);
}

#[test]
fn only_the_users_file_or_a_policy_says_how_much_is_kept() {
    let world = World::new();
    let hooks = || before_tools([command("true")]);
    world.user_settings(&with(hooks(), json!({"audit": {"maxMb": 4096}}))).outcome(&bash("ls"));
    world.write("plain.json", hooks().to_string());
    world.write("small.json", with(hooks(), json!({"audit": {"maxMb": 1}})).to_string());
    world.write("~/.lingma/settings.json", hooks().to_string());
    let oldest = "~/.local/state/hookcell/log/events-0000000001.jsonl";
    let fill = |file: &str| fs::File::create(world.path(file)).unwrap().set_len(300 << 20).unwrap();
    let survives = |args: &[&str]| {
        fill(oldest);
        fill(CURRENT);
        world.outcome_with(args, &bash("ls"));
        assert!(!world.exists(CURRENT), "the log must rotate");
        world.exists(oldest)
    };
    for args in [&[][..], &["--settings", "plain.json"], &["--settings", "small.json"], &["--profile", "lingma"]] {
        assert!(survives(args), "{args:?}");
    }
    assert!(!survives(&["--policy", "small.json"]));
    world.write("~/.hookcell/settings.json", "{");
    assert!(survives(&["--settings", "plain.json"]));
    world.user_settings(&hooks());
    assert!(!survives(&[]));
}

//! Command hooks as processes: pipes, groups, folders, shells and variables.

use std::io::Write;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;

fn outcome_of(handler: Value, event: &Value) -> Value {
    World::new().user_settings(&before_tools([handler])).outcome(event)
}

fn large_call() -> Value {
    bash(&"x".repeat(1 << 20))
}

#[test]
fn a_hook_need_not_read_its_input() {
    assert_eq!(outcome_of(command("echo no >&2; exit 2"), &large_call())["reason"], "no");
    assert_eq!(statuses(&outcome_of(command("exec <&-; sleep 0.1"), &large_call())), "ok");
}

#[test]
fn one_deadline_covers_all_three_pipes() {
    let stuck = with(command("sleep 600"), json!({"timeout": 0.3}));
    assert_eq!(statuses(&outcome_of(stuck, &large_call())), "timeout");
    let closes_then_hangs = with(command("exec >&- 2>&-; sleep 600"), json!({"timeout": 0.3}));
    assert_eq!(statuses(&outcome_of(closes_then_hangs, &bash("ls"))), "timeout");
    let writes_first = command("head -c 300000 /dev/zero >&2; cat >/dev/null");
    assert_eq!(statuses(&outcome_of(writes_first, &large_call())), "ok");
}

#[test]
fn a_hook_is_over_when_it_exits_and_its_background_child_lives_on() {
    let world = World::new();
    let line = r#"(until [ -e go ] || [ ! -e .git ]; do sleep 0.05; done; touch done) & echo '{"decision": "block"}'"#;
    assert_eq!(statuses(&world.user_settings(&before_tools([command(line)])).outcome(&bash("ls"))), "blocked");
    world.write("go", "");
    eventually(|| world.exists("done"));
}

#[test]
fn a_timeout_kills_the_whole_group_and_shows_stderr() {
    let world = World::new();
    let line = "cat >/dev/null; echo so far >&2; trap '' TERM; sleep 600 & echo $! >pid; wait";
    let outcome = world.user_settings(&before_tools([with(command(line), json!({"timeout": 2}))])).outcome(&bash("ls"));
    assert_eq!(statuses(&outcome), "timeout");
    assert_has(&outcome["notices"], "so far");
    eventually(|| !is_running(&world.read("pid")));
}

#[test]
fn a_signal_to_hookcell_blocks_the_call_and_kills_its_hooks() {
    let world = World::new();
    world.user_settings(&before_tools([command("sleep 600 & echo $! >tmp; mv tmp pid; wait")]));
    let mut child = world.command(&["dispatch"]).stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(bash("ls").to_string().as_bytes()).unwrap();
    eventually(|| world.exists("pid"));
    assert!(is_running(&world.read("pid")));
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(2));
    eventually(|| !is_running(&world.read("pid")));
}

#[test]
fn a_flood_of_output_loses_no_block() {
    let outcome = outcome_of(command("yes no | head -c 5000000 >&2; exit 2"), &bash("ls"));
    assert_eq!(outcome["decision"], "block");
    assert_eq!(outcome["reason"].as_str().unwrap().chars().count(), 10_000);
    let outcome = outcome_of(command("head -c 34000000 /dev/zero"), &bash("ls"));
    assert_has(&outcome["notices"], "limit of 32 MiB");
}

#[test]
fn stdout_counts_only_on_exit_zero() {
    let outcome = outcome_of(command(r#"echo '{"decision": "approve"}'; exit 1"#), &bash("ls"));
    assert_eq!((&outcome["decision"], statuses(&outcome)), (&json!("pass"), "failed".into()));
    assert_eq!(outcome_of(command(r#"echo '{"decision": "approve"}'; exit 2"#), &bash("ls"))["decision"], "block");
}

#[test]
fn the_project_path_is_exported_and_never_pasted() {
    let world = World::with_project("a b $(touch pasted)");
    world.script("g.sh", "#!/bin/sh\necho \"$1\" >&2; exit 2\n");
    for variable in ["HOOKCELL_PROJECT_DIR", "QODER_PROJECT_DIR", "CLAUDE_PROJECT_DIR"] {
        world.user_settings(&before_tools([command(&format!("\"${variable}/g.sh\" quoted"))]));
        assert_eq!(world.outcome(&bash("ls"))["reason"], "quoted");
    }
    world.user_settings(&before_tools([command("$QODER_PROJECT_DIR/g.sh")]));
    assert_has(&world.outcome(&bash("ls"))["notices"], "exit status 127");
    assert_has(world.run(&["check"]).stdout, "is unquoted");

    let direct = with(command("${QODER_PROJECT_DIR}/g.sh"), json!({"args": ["$HOME; * $CLAUDE_PROJECT_DIR"]}));
    let reason = &world.user_settings(&before_tools([direct])).outcome(&bash("ls"))["reason"];
    assert_eq!(*reason, format!("$HOME; * {}", world.project.display()));
    assert!(!world.exists("pasted"));
}

#[test]
fn hooks_run_in_the_project_root_wherever_the_agent_is() {
    let world = World::new();
    let sub = world.write("sub/file", "").parent().unwrap().to_owned();
    world.user_settings(&before_tools([command("echo $(pwd) $(jq -r '.cwd, .project_dir') >&2; exit 2")]));
    let event = with(bash("ls"), json!({"cwd": "/elsewhere", "project_dir": "/forged"}));
    let ran = run(world.command(&["dispatch"]).current_dir(sub), event.to_string());
    assert_eq!(ran.stderr, format!("{0} /elsewhere {0}\n", world.project.display()));
}

#[test]
fn commands_run_under_bash_with_no_profile_and_with_their_variables() {
    let world = World::new();
    for profile in ["~/.bashrc", "~/.bash_profile", "~/.profile"] {
        world.write(profile, "exit 0");
    }
    let handler = with(command("[[ a == a ]] && cat <<< \"$OWN $KEPT\" >&2; exit 2"), json!({"env": {"OWN": "own"}}));
    world.user_settings(&before_tools([handler]));
    let ran = run(world.command(&["dispatch"]).env("KEPT", "kept").env("SSH_CLIENT", "x"), bash("ls").to_string());
    assert_eq!((ran.status, ran.stderr.as_str()), (2, "own kept\n"));
}

#[test]
fn an_accidental_exit_status_is_obeyed_and_explained() {
    let world = World::new();
    world.script("crlf.sh", "#!/bin/sh\r\nexit 2\r\n");
    world.write("plain.sh", "exit 0\r\n");
    world.write("locked.sh", "#!/bin/sh\n");
    for (line, decision, explanation) in [
        ("python3 \"$UNSET/g.py\"", "block", "/g.py does not exist"),
        ("./crlf.sh", "pass", "CRLF line endings"),
        ("bash plain.sh", "block", "CRLF line endings"),
        ("./locked.sh", "pass", "chmod +x"),
    ] {
        let outcome = world.user_settings(&before_tools([command(line)])).outcome(&bash("ls"));
        assert_eq!(outcome["decision"], decision, "{outcome:#}");
        assert_has(&outcome["notices"], explanation);
        assert_has(&outcome["notices"], ".hookcell/settings.json:");
        let checked = world.run(&["check"]);
        assert_eq!(checked.status, 1);
        assert_has(checked.stdout, explanation);
    }
    world.user_settings(&before_tools([command(r"C:\bin\note.exe")]));
    assert_has(&world.outcome(&bash("ls"))["notices"], "exit status 127");
    assert_has(world.run(&["check"]).stdout, "Windows path");
}

#[test]
fn an_async_hook_holds_up_nothing_and_decides_nothing() {
    let world = World::new();
    let waits = command("until [ -e go ]; do sleep 0.05; done; jq -r .action.command >tmp; mv tmp seen; exit 2");
    let outcome = world.user_settings(&before_tools([with(waits, json!({"async": true}))])).outcome(&bash("ls"));
    assert_eq!((&outcome["decision"], statuses(&outcome)), (&json!("pass"), "started".into()));
    world.write("go", "");
    eventually(|| world.exists("seen"));
    assert_eq!(world.read("seen"), "ls\n");

    let hangs = with(command("echo $$ >tmp; mv tmp pid; sleep 600"), json!({"async": true, "timeout": 2}));
    world.user_settings(&before_tools([hangs])).outcome(&bash("ls"));
    eventually(|| world.exists("pid") && !is_running(&world.read("pid")));
}

#[test]
fn a_deadline_that_leaves_hooks_unrun_blocks_only_tool_calls() {
    let world = World::new();
    let slow = || [command("sleep 600"), command("true")];
    let outcome = world.user_settings(&before_tools(slow())).outcome_with(&["--deadline", "0.2"], &bash("ls"));
    assert_has(&outcome["reason"], "deadline of 0.2 s");
    world.user_settings(&on("UserPromptSubmit", slow()));
    let outcome = world.outcome_with(&["--deadline", "0.2"], &event("UserPromptSubmit"));
    assert_eq!((&outcome["decision"], statuses(&outcome)), (&json!("pass"), "skipped skipped".into()));
    world.user_settings(&before_tools([with(command("sleep 600"), json!({"mode": "monitor"})), command("true")]));
    assert_eq!(statuses(&world.outcome_with(&["--deadline", "4"], &bash("ls"))), "skipped ok");
}

#[test]
fn a_plain_path_behaves_as_it_would_under_bash() {
    let world = World::new();
    world.script("~/bin/with-line", "#!/bin/sh\necho \"$# $1 $OWN\" >&2; exit 2\n");
    world.script("without-line", "[[ -n $BASH ]] && echo bash >&2; exit 2\n");
    for (line, reason) in [("~/bin/with-line  a -b", "2 a own"), ("./without-line", "bash")] {
        world.user_settings(&before_tools([with(command(line), json!({"env": {"OWN": "own"}}))]));
        assert_eq!(world.outcome(&bash("ls"))["reason"], reason);
    }
    assert_has(
        &world.user_settings(&before_tools([command("./none")])).outcome(&bash("ls"))["notices"],
        "exit status 127",
    );
}

#[test]
fn a_plain_line_starts_the_program_that_bash_would_by_the_same_name() {
    let world = World::new();
    for name in ["a", "~/a", "other/a", "~/bin/node"] {
        world.script(name, "#!/bin/sh\necho $0 >&2; exit 2\n");
    }
    for (line, env, expected) in [
        ("./a", json!({}), "./a".into()),
        ("~/a", json!({}), world.path("~/a")),
        ("~/a", json!({"HOME": world.path("other")}), world.path("other/a")),
        ("node -v", json!({"PATH": "~/bin:/usr/bin"}), world.path("~/bin/node")),
    ] {
        world.user_settings(&before_tools([with(command(line), json!({"env": env}))]));
        assert_eq!(world.outcome(&bash("ls"))["reason"], json!(expected), "{line}");
    }
}

#[test]
fn a_hook_has_a_session_of_its_own_and_no_terminal() {
    let world = World::new();
    let line = "stty -echo </dev/tty; [ $(ps -o sid= -p $$) = $$ ] && echo own session >&2; exit 2";
    world.user_settings(&before_tools([command(line)])).write("event", bash("ls").to_string());
    let ran = run(&mut world.on_terminal(&format!("stty </dev/tty >/dev/null && {BINARY} dispatch <event")), "");
    assert_eq!(ran.status, 2, "{ran:?}");
    assert_has(&ran.stdout, "/dev/tty: No such device");
    assert_has(&ran.stdout, "own session");
}

#[test]
fn a_hook_that_is_stopped_may_clean_up_first() {
    // The inner shell stands for git: its parent dies at once, and it has a lock to remove.
    let line = r#"bash -c 'trap "rm lock; exit" TERM; touch lock held; sleep 600 & wait' & wait"#;
    for (timeout, args, status) in [(2, &[][..], "timeout"), (600, &["--deadline", "2"], "skipped")] {
        let world = World::new();
        world.user_settings(&before_tools([with(command(line), json!({"timeout": timeout}))]));
        assert_eq!(statuses(&world.outcome_with(args, &bash("ls"))), status);
        assert!(world.exists("held") && !world.exists("lock"), "{status}");
    }
}

#[test]
fn a_running_hook_dies_when_hookcell_is_killed() {
    let world = World::new();
    let leaves_one = command("sleep 600 >/dev/null 2>&1 & echo $! >left");
    world.user_settings(&before_tools([
        leaves_one,
        command("trap '' TERM; sleep 600 & echo $! >tmp; mv tmp pid; wait"),
    ]));
    let mut child = world.command(&["dispatch"]).stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(bash("ls").to_string().as_bytes()).unwrap();
    eventually(|| world.exists("pid"));
    child.kill().and_then(|()| child.wait()).unwrap();
    eventually(|| !is_running(&world.read("pid")));
    assert!(is_running(&world.read("left")), "what a finished hook left behind lives on");
    kill_process(Pid::from_raw(world.read("left").trim().parse().unwrap()).unwrap(), Signal::KILL).unwrap();
}

#[test]
fn detached_async_hooks_are_capped() {
    let world = World::new();
    let waits = command("touch started; until [ -e go ] || [ ! -e .git ]; do sleep 0.05; done");
    world.user_settings(&before_tools([with(waits, json!({"async": true, "timeout": 600}))]));
    assert_eq!(statuses(&world.outcome(&bash("ls"))), "started");
    eventually(|| world.exists("started"));
    let hold = |number| {
        let slot = std::fs::File::create(world.path(&format!("~/.local/state/hookcell/async/{number}.lock"))).unwrap();
        slot.try_lock().ok().map(|()| slot)
    };
    let others: Vec<_> = (0..64).filter_map(hold).collect();
    assert_eq!(others.len(), 63, "the running hook holds one slot");
    let outcome = world.outcome(&bash("ls"));
    assert_has(&outcome["notices"], "64 async hooks are running already");
    assert_eq!(outcome["decision"], "pass");
    world.write("go", "");
    eventually(|| statuses(&world.outcome(&bash("ls"))) == "started");
}

#[test]
fn a_stop_that_cannot_be_counted_is_blocked_only_on_the_agents_word() {
    let world = World::new();
    world.user_settings(&on("Stop", [command("echo more >&2; exit 2")]));
    // No file may grow, as on a full disk.
    let stop = |fields: Value| {
        let line = ["-c", "trap '' XFSZ; ulimit -f 0; exec \"$0\" dispatch --json", BINARY];
        run(world.program("sh").args(line), with(event("Stop"), fields).to_string()).json()
    };
    assert_eq!(stop(json!({"stop_hook_active": false}))["decision"], "block");
    for fields in [json!({"stop_hook_active": true}), json!({})] {
        let outcome = stop(fields);
        assert_eq!(outcome["decision"], "pass");
        assert_has(&outcome["notices"], "They still say: more");
    }
    assert_eq!(world.outcome(&with(event("Stop"), json!({"stop_hook_active": true})))["decision"], "block");
}

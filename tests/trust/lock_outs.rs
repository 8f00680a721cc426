//! What the user has done in good faith neither drops a guard nor stops all work.

use crate::support::approving::*;
use crate::support::*;

#[test]
fn a_redactor_survives_a_stash_and_a_formatter_does_not() {
    let redacts = r#"echo '{"hookSpecificOutput": {"updatedToolOutput": "[redacted]"}}'"#;
    for redactor in [json!({"type": "builtin", "name": "secret-scan"}), command(redacts)] {
        let world = repository();
        world.write(SETTINGS, says("old"));
        commit(&world);
        trust(&world);
        let formatter = with(command("true"), json!({"capabilities": {"write": ["@touched"]}}));
        world.write(SETTINGS, on("PostToolUse", [redactor, formatter]).to_string());
        trust(&world);
        git(&world, "stash -q");
        let outcome = world.outcome(&leaking_result());
        assert_eq!(statuses(&outcome), "ok");
        assert_has(&outcome["updatedOutput"], "[redacted");
        trust(&world);
        assert_eq!(statuses(&world.outcome(&leaking_result())), "");
    }
}

#[test]
fn work_goes_on_when_the_starting_folder_is_gone() {
    let world = approved(&before_tools([command("grep -q deploy && exit 2; true")]).to_string());
    world.user_settings(&before_tools([command("grep -q 'rm -rf' && exit 2; true")]));
    let (gone, inside) = (world.top.join("gone"), world.path("worktree"));
    // The variable, the event's folder, whether the working folder is deleted, and whether the project is found.
    for (variable, cwd, is_deleted, has_project) in [
        (Some(&gone), &world.project, true, true),
        (Some(&gone), &gone, false, true),
        (Some(&inside), &inside, true, true),
        (Some(&gone), &gone, true, false),
        (None, &world.project, true, true),
        (None, &gone, true, false),
    ] {
        let decision = |line| {
            let leave = if is_deleted { "mkdir ../x && cd ../x && rmdir ../x && " } else { "" };
            let mut shell = world.program("bash");
            shell.args([
                "-c",
                &format!("{leave}exec \"$@\""),
                "bash",
                BINARY,
                "dispatch",
                "--json",
                "--agent",
                "claude",
            ]);
            shell.envs(variable.map(|folder| ("CLAUDE_PROJECT_DIR", folder)));
            let outcome = run(&mut shell, with(bash(line), json!({"cwd": cwd})).to_string()).json();
            assert_has(&outcome["notices"], "is gone");
            outcome["decision"].clone()
        };
        assert_eq!(decision("ls"), "pass");
        assert_eq!(decision("rm -rf x"), "block");
        assert_eq!(decision("deploy"), if has_project { "block" } else { "pass" });
    }
}

#[test]
#[cfg(target_os = "linux")]
fn work_goes_on_under_lockdown_when_the_starting_folder_is_gone() {
    let world = World::new();
    world.user_settings(&before_tools([command("grep -q 'rm -rf' && exit 2; true")]));
    world.write("~/.claude/settings.json", before_tools([command("grep -q deploy && exit 2; true")]).to_string());
    // The account's home comes from a throw-away `/etc`, in a private namespace.
    world.write("~/etc/passwd", format!("root:x:0:0::{}:/bin/sh\n", world.home.display()));
    let line = r#"mount --bind ~/etc /etc && mkdir ../x && cd ../x && export CLAUDE_PROJECT_DIR=$PWD && rmdir ../x &&
        exec "$0" dispatch --json --lockdown --agent claude"#;
    for (call, decision) in [("ls", "pass"), ("rm -rf x", "block"), ("deploy", "block")] {
        let mut private = world.program("unshare");
        private.args(["--map-root-user", "--mount", "--propagation", "private", "sh", "-c", line, BINARY]);
        let outcome = run(&mut private, bash(call).to_string()).json();
        assert_eq!(outcome["decision"], decision, "{outcome}");
        assert_has(&outcome["notices"], "is gone");
    }
}

/// The decisions of the user's entry and the project's, which the agent calls for one event.
fn through_both_entries(world: &World, event: &Value) -> [Value; 2] {
    through_entries(world, &["", "project"], event)
}

fn through_entries(world: &World, under_policy: &[&str], event: &Value) -> [Value; 2] {
    ["", "project"].map(|entry| {
        let mut dispatch = world.command(&["dispatch", "--json", "--agent", "claude", "--deadline", "60"]);
        dispatch.env("CLAUDE_PROJECT_DIR", &world.project).env("HOOKCELL_ENTRY", entry);
        if under_policy.contains(&entry) {
            dispatch.args(["--policy", "policy.json"]);
        }
        run(&mut dispatch, event.to_string()).json()["decision"].take()
    })
}

fn with_two_entries(policy: &Value) -> World {
    let world = World::new();
    let entry = before_tools([command("hookcell dispatch --agent claude --deadline 60")]).to_string();
    world.write("~/.claude/settings.json", &entry);
    world.write(".claude/settings.json", &entry);
    world.write("policy.json", policy.to_string());
    world
}

#[test]
fn an_exception_serves_both_entries_once_but_not_against_a_policys_guard() {
    let world = with_two_entries(&json!({}));
    world.user_settings(&before_tools([command("exit 2")]));
    let allow = || {
        let id = world.run(&["log", "--json", "-n", "1"]).json()["id"].take();
        world.run(&["allow", id.as_str().unwrap(), "--yes"]).success();
    };
    assert_eq!(through_both_entries(&world, &bash("ls")), ["block", "block"]);
    allow();
    assert_eq!(through_both_entries(&world, &bash("ls")), ["pass", "pass"]);
    assert_eq!(through_both_entries(&world, &bash("ls")), ["block", "block"]);
    allow();
    world.write("policy.json", before_tools([command("exit 2")]).to_string());
    assert_eq!(through_both_entries(&world, &bash("ls")), ["block", "block"]);
    assert!(!world.exists("~/.local/state/hookcell/answered"), "no note stands in for a policy's guard");

    // Only the user's entry can name a policy.
    world.write("policy.json", "{}");
    assert_eq!(through_entries(&world, &[""], &bash("pwd")), ["block", "block"]);
    allow();
    assert_eq!(through_entries(&world, &[""], &bash("pwd")), ["pass", "pass"]);
    assert_eq!(through_entries(&world, &[""], &bash("pwd")), ["block", "block"]);
}

#[test]
fn stop_blocks_end_for_both_entries_under_a_policy() {
    let world = with_two_entries(&on("Stop", [command("exit 2")]));
    let stop = |active| through_both_entries(&world, &with(event("Stop"), json!({"stop_hook_active": active})));
    for _turn in 0..2 {
        for count in 0..8 {
            assert_eq!(stop(count > 0), ["block", "block"]);
        }
        assert_eq!(stop(true), ["pass", "pass"]);
        assert_eq!(stop(true), ["pass", "pass"]);
    }
}

#[test]
fn a_file_that_a_hook_only_reads_can_be_left_out_of_its_approval() {
    for on_terminal in [false, true] {
        let world = World::new();
        let (checks, edit) =
            (command("true deploy.sh"), |text| world.script("deploy.sh", &format!("#!/bin/sh\n{text}")));
        let reason = || world.outcome(&bash("ls"))["reason"].take();
        world.write(SETTINGS, before_tools([checks.clone()]).to_string());
        edit("# 1");
        assert_has(trust(&world), "./deploy.sh, for `true deploy.sh`");
        edit("# 2");
        assert_has(reason(), "hookcell trust --unpin ./deploy.sh");

        assert_has(world.run(&["trust", "--yes", "--unpin", "other.sh"]).stderr, "no command's approval covers");
        if on_terminal {
            world.run_on_terminal(&["trust"], "u\ny\ny\n").success();
        } else {
            world.run(&["trust", "--yes", "--unpin", "deploy.sh"]).success();
        }
        world.write(SETTINGS, before_tools([checks.clone(), command("true")]).to_string());
        assert_has(trust(&world), "Not pinned");
        edit("# 3");
        assert_eq!(reason(), json!(null));

        world.write(SETTINGS, before_tools([checks.clone(), command("./deploy.sh")]).to_string());
        trust(&world);
        edit("# 4");
        assert_eq!(statuses(&world.outcome(&bash("ls"))), "ok failed");

        world.write(SETTINGS, before_tools([checks]).to_string());
        world.run(&["trust", "--yes", "--pin", "./deploy.sh"]).success();
        edit("# 5");
        assert_has(reason(), "has changed since it was approved");
    }
}

#[test]
fn no_command_prints_a_users_line_break_or_escape() {
    const TEXT: &str = "a\nFORGED\u{1b}[2K";
    let world = World::with_project(TEXT);
    let hooks = [
        with(command("exit 2"), json!({"name": TEXT, TEXT: 1})),
        with(command(TEXT), json!({"args": []})),
        json!({"type": "wasm", "module": TEXT}),
    ];
    world.write(SETTINGS, before_tools(hooks).to_string());
    world.user_settings(&json!({"audit": {"record": true}}));
    world.write(".claude/settings.json", on(TEXT, [with(command("true"), json!({"name": TEXT}))]).to_string());
    let commands: [&[&str]; 15] = [
        &["check"],
        &["trust", "--yes"],
        &["list"],
        &["check"],
        &["scan"],
        &["doctor"],
        &["explain", "ls"],
        &["log"],
        &["log", "--summary"],
        &["replay"],
        &["pause", TEXT, "--for", "1h", "--yes"],
        &["remove", TEXT],
        &["add", TEXT],
        &["list", "--settings", TEXT],
        &["trust", "--revoke"],
    ];
    for args in commands {
        world.dispatch(&[], &bash("ls"));
        let ran = world.run(args);
        let printed = ran.stdout + &ran.stderr;
        assert!(!printed.contains("\nFORGED") && !printed.contains('\u{1b}'), "{args:?}: {printed}");
    }
}

#[test]
fn a_repair_that_cannot_help_does_not_advise_itself() {
    let world = World::new();
    world.write("~/.local/state/hookcell", "a file");
    let said = world.run(&["doctor", "--repair"]).stderr;
    assert_has(&said, "move it away");
    assert_lacks(&said, "--repair");
}

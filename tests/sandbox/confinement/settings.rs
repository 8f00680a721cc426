//! What a confined command may say, how its refusals are heard, and what the tools and a policy make of it.

use super::*;

#[test]
fn a_swallowed_refusal_is_heard_and_fails_a_guard() {
    let world = World::new();
    for file in ["rules", ".env", "pkg/__pycache__/a"] {
        world.write(file, "x");
    }
    let outcome = |line: &str, on_failure: &str, capabilities: Value| {
        let handler = with(confined(line, capabilities), json!({"onFailure": on_failure}));
        world.user_settings(&before_tools([handler])).outcome(&bash("ls"))
    };
    let swallows = "cat rules >/dev/null 2>&1; true";
    let heard = outcome(swallows, "continue", json!({}));
    assert_eq!((&heard["decision"], statuses(&heard)), (&json!("pass"), "ok".into()));
    assert_has(&heard["notices"], r#"add "read": ["rules"]"#);
    let failed = outcome(swallows, "block", json!({}));
    assert_eq!((&failed["decision"], statuses(&failed)), (&json!("block"), "failed".into()));
    assert_has(&failed["reason"], r#"add "read": ["rules"]"#);
    assert_eq!(outcome(swallows, "block", json!({"read": ["rules"]}))["decision"], "pass");

    let denies = r#"cat rules; echo '{"decision": "block", "reason": "own"}'"#;
    assert_eq!(own_words(&outcome(denies, "block", json!({}))["reason"]), "own");
    let buried = "for n in {1..120}; do : >.git/$n; done; grep -r x .; true";
    assert_has(&outcome(buried, "block", json!({}))["reason"], r#"add "read": ["."]"#);
    world.write("hooks/list.py", "import os, contextlib\nwith contextlib.suppress(OSError): os.listdir(os.getcwd())");
    for (line, decision) in [
        ("python3 -c 'import json'", "pass"),
        ("python3 -u hooks/list.py", "block"),
        ("(echo import json; cat hooks/list.py) | python3", "block"),
    ] {
        assert_eq!(outcome(line, "block", json!({"read": ["hooks"]}))["decision"], decision, "{line}");
    }
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let connects = outcome(&format!(": </dev/tcp/127.0.0.1/{port}; true"), "block", json!({}));
    assert_has(&connects["reason"], &format!("localhost:{port}"));

    let harmless = outcome("cat missing; echo x >pkg/__pycache__/a; true", "block", json!({}));
    assert_eq!((&harmless["decision"], &harmless["notices"]), (&json!("pass"), &json!([])));
    assert_eq!(harmless["hooks"][0]["refused"].as_array().unwrap().len(), 1);
}

#[test]
fn a_script_reads_its_own_folder_unless_that_is_too_much() {
    let world = World::new();
    let reads_neighbour = |script: &str, file: &str| {
        let path = world.write(script, "cat \"${0%/*}/near\" >&2; exit 2");
        std::fs::write(path.with_file_name("near"), "near").unwrap();
        world.write(file, before_tools([confined(&format!("bash {}", path.display()), json!({}))]).to_string());
        let reason = world.outcome_with(&["--trust-project"], &bash("ls"))["reason"].clone();
        std::fs::remove_file(world.path(file)).unwrap();
        reason
    };
    let (user, project) = ("~/.hookcell/settings.json", ".hookcell/settings.json");
    for (script, file) in [("~/hooks/a.sh", user), ("hooks/a.sh", user), ("hooks/a.sh", project)] {
        assert_eq!(reads_neighbour(script, file), "near");
    }
    for script in ["~/a.sh", "a.sh", "../a.sh"] {
        assert_has(reads_neighbour(script, user), "near: Permission denied");
    }
    world.symlink("linked", world.path("~/hooks"));
    for (script, file) in [("~/hooks/a.sh", project), ("linked/a.sh", project), ("linked/a.sh", user)] {
        assert_has(reads_neighbour(script, file), "a.sh: Permission denied");
    }
}

#[test]
fn approving_and_rewriting_need_their_grants() {
    let world = World::new();
    let line = r#"echo '{"decision": "approve", "updatedInput": {"command": "other"}}'"#;
    let outcome = |granted| world.user_settings(&before_tools([confined(line, granted)])).outcome(&bash("ls"));
    let without = outcome(json!({}));
    assert_eq!((&without["decision"], &without["updatedInput"]), (&json!("ask"), &Value::Null));
    let with = outcome(json!({"approve": true, "rewrite": true}));
    assert_eq!((&with["decision"], &with["updatedInput"]["command"]), (&json!("allow"), &json!("other")));
}

#[test]
fn a_mistake_in_the_key_never_leaves_a_command_unsandboxed() {
    let world = World::new();
    for keys in
        [json!({"capabilities": null}), json!({"capabilites": {}}), json!({"capabilities": {"write": ["@git"]}})]
    {
        let outcome = world.user_settings(&before_tools([with(command("touch ran"), keys)])).outcome(&bash("ls"));
        assert_eq!(outcome["decision"], "block");
        assert!(!world.exists("ran"));
    }
}

#[test]
fn the_tools_say_which_hooks_are_sandboxed() {
    let world = World::new();
    let hooks = before_tools([confined("echo $TOKEN $TMPDIR", json!({"read": ["@git"]})), command("true")]);
    world.write(".hookcell/settings.json", hooks.to_string());
    let shown = world.run(&["trust", "--yes"]).success().stdout;
    for part in ["sandboxed command: it can run", "(@git)", "UNSANDBOXED command"] {
        assert_has(&shown, part);
    }
    world.outcome(&bash("ls"));
    for listed in [world.run(&["list", "--json"]).json(), world.run(&["log", "--json"]).json()] {
        assert_eq!([&listed["hooks"][0]["sandboxed"], &listed["hooks"][1]["sandboxed"]], [true, false]);
    }
    assert_eq!(world.run(&["list"]).stdout.matches("UNSANDBOXED").count(), 1);
    let checked = run(world.command(&["check"]).env("TOKEN", "x"), "").success().stdout;
    assert_has(&checked, "$TOKEN does not reach a sandboxed command");
    assert_has(&checked, "1 warning");
    assert_has(world.run(&["doctor"]).stdout, "can be confined");
}

#[test]
fn an_approval_covers_the_grants() {
    let world = World::new();
    world.write("a", "text");
    let settings = |handler| world.write(".hookcell/settings.json", before_tools([handler]).to_string());
    let line = "cat a >&2; exit 2";
    settings(confined(line, json!({})));
    world.run(&["trust", "--yes"]).success();
    for wider in [confined(line, json!({"read": ["."]})), command(line)] {
        settings(wider);
        assert_has(&world.outcome(&bash("ls"))["reason"], "Permission denied");
    }
    world.run(&["trust", "--yes"]).success();
    assert_eq!(world.outcome(&bash("ls"))["reason"], "text");
}

#[test]
fn a_changed_script_goes_on_only_where_it_can_do_little() {
    for (name, keys, runs) in [
        ("PostToolUse", json!({"capabilities": {"write": ["out"]}}), true),
        ("PostToolUse", json!({"capabilities": {"write": ["out"], "env": ["A"]}}), false),
        ("PostToolUse", json!({"capabilities": {"write": ["out"], "rewrite": true}}), false),
        ("PostToolUse", json!({"capabilities": {"write": ["out"], "net": ["localhost:1"]}}), false),
        ("PostToolUse", json!({}), false),
        ("PreToolUse", json!({"capabilities": {"write": ["out"]}}), false),
        ("Stop", json!({"capabilities": {"write": ["out"]}}), false),
    ] {
        let world = World::new();
        world.write("hook.sh", "true");
        world.write(".hookcell/settings.json", on(name, [with(command("bash hook.sh"), keys)]).to_string());
        world.run(&["trust", "--yes"]).success();
        world.write("hook.sh", "touch out");
        let outcome = world.outcome(&with(bash("ls"), json!({"hook_event_name": name})));
        assert_eq!(world.exists("out"), runs, "{outcome:#}");
        assert_has(outcome, "hookcell trust");
    }
}

#[test]
fn a_policy_confines_every_command_but_its_own() {
    let world = World::new();
    world.write("a", "text");
    world.user_settings(&before_tools([
        confined("touch granted", json!({"write": ["."]})),
        command("touch ran; cat a >&2; exit 2"),
    ]));
    let under = |policy: Value| {
        world.write("../policy.json", policy.to_string());
        world.outcome_with(&["--policy", "../policy.json"], &bash("ls"))
    };
    assert_has(
        &under(json!({"confineCommands": true, "deniedCapabilities": ["read"]}))["reason"],
        "a: Permission denied",
    );
    assert!(!world.exists("granted"));
    assert_eq!(statuses(&under(json!({"confineCommands": true, "requireSandbox": true}))), "ok blocked");
    assert_has(&under(with(before_tools([command("touch own")]), json!({"confineCommands": true})))["reason"], "text");
    assert_eq!(["own", "granted", "ran"].map(|file| world.exists(file)), [true, true, false]);
}

#[test]
fn a_replay_runs_confined_commands_and_keeps_none_of_their_writes() {
    let world = World::new();
    world.write("calls", "old\n");
    world
        .user_settings(&with(before_tools([command("true")]), json!({"audit": {"record": true}})))
        .outcome(&bash("ls"));
    let line = "set -e; echo new >>calls; mkdir d; echo x >d/a; rm d/a; echo $(cat calls) >&2; exit 2";
    world.write("candidate.json", before_tools([confined(line, json!({"write": ["."]}))]).to_string());
    let report = world.run(&["replay", "--settings", "candidate.json"]).success().stdout;
    assert_has(&report, "1 call newly blocked");
    assert_has(&report, "old new");
    assert_eq!(world.read("calls"), "old\n");
}

#[test]
fn a_file_of_cases_runs_its_commands_confined() {
    let world = World::new();
    for (granted, status) in [(json!({"write": ["@state"]}), 0), (json!({}), 1)] {
        let hook = confined("cat /dev/null >\"${HOOKCELL_STATE_DIR:-$PWD}/a\" && exit 2; true", granted);
        let cases = json!({"cases": [{"command": "ls", "expect": "block"}]});
        world.write("cases.json", with(before_tools([hook]), cases).to_string());
        let ran = world.run(&["test"]);
        assert_eq!(ran.status, status, "{ran:?}");
        assert_eq!(ran.stdout.contains("writing it is not granted"), status == 1);
    }
    assert!(!world.exists("~/.local/state/hookcell/hook-state"));
}

//! What hooks receive, and which of them an event selects.

use crate::support::*;

/// The event as a hook with this matcher reads it.
fn received(world: &World, matcher: &str, event: impl AsRef<[u8]>) -> Value {
    let group = json!([{"matcher": matcher, "hooks": [command("cat >received")]}]);
    world.user_settings(&json!({"hooks": {"PreToolUse": group, "UserPromptSubmit": group}}));
    run(&mut world.command(&["dispatch"]), event).success();
    serde_json::from_str(&world.read("received")).unwrap()
}

#[test]
fn every_field_arrives_unchanged() {
    let world = World::new();
    let sent = with(event("UserPromptSubmit"), json!({"prompt": "a\n\t\0\u{1b}\"\\ 😀", "extra": {"x": [null]}}));
    let expected = with(sent.clone(), json!({"project_dir": world.project}));
    assert_eq!(received(&world, "", format!("\u{feff}{sent}\r\n")), expected);

    let awkward = r#"{"hook_event_name": "UserPromptSubmit", "prompt": "a \ud83d b", "id": 123456789012345678901234}"#;
    assert_eq!(received(&world, "", awkward)["prompt"], "a \u{fffd} b");
    assert_has(world.read("received"), "123456789012345678901234");
}

#[test]
fn a_tool_has_the_name_that_its_matcher_used() {
    let world = World::new();
    let native = tool_call("run_in_terminal", json!({"command": "ls"})).to_string();
    assert_eq!(received(&world, "Bash", &native)["tool_name"], "Bash");
    assert_eq!(received(&world, "^Ba.h$", &native)["tool_name"], "Bash");
    for (matcher, name) in [
        ("*", "Bash"),
        ("kind:shell", "Bash"),
        ("run_in_terminal|Bash", "Bash"),
        ("run_in_terminal", "run_in_terminal"),
    ] {
        assert_eq!(received(&world, matcher, &native)["tool_name"], name, "{matcher}");
    }
    assert_eq!(received(&world, "*", tool_call("Agent", json!({})).to_string())["tool_name"], "Agent");
    assert_eq!(received(&world, "run_in_terminal", bash("ls").to_string())["tool_name"], "run_in_terminal");
}

#[test]
fn the_action_is_the_same_for_every_spelling_of_a_tool() {
    let world = World::new();
    world.symlink("link", "real");
    let paths = json!([world.path("real/a")]);
    let write = json!({"kind": "write", "paths": paths, "text": "x"});
    for (tool, input, action) in [
        ("Bash", json!({"command": "ls"}), json!({"kind": "shell", "command": "ls", "paths": []})),
        ("Write", json!({"file_path": "link/a", "content": "x"}), write.clone()),
        ("create_file", json!({"file_path": "b/../real/a", "file_content": "x"}), write.clone()),
        ("Edit", json!({"file_path": "link/a", "old_string": "y", "new_string": "x"}), write.clone()),
        ("search_replace", json!({"file_path": "link/a", "replacements": [{"new_text": "x"}]}), write.clone()),
        ("MultiEdit", json!({"file_path": "link/a", "edits": [{"new_string": "x"}]}), write.clone()),
        ("NotebookEdit", json!({"notebook_path": "link/a", "new_source": "x"}), write),
        ("read_file", json!({"file_path": "link/a"}), json!({"kind": "read", "paths": paths})),
        ("delete_file", json!({"file_path": "link/a"}), json!({"kind": "delete", "paths": paths})),
        ("Grep", json!({"pattern": "x", "path": "link/a"}), json!({"kind": "search", "paths": paths})),
        ("WebFetch", json!({"url": "u"}), json!({"kind": "fetch", "paths": []})),
        ("mcp__a__b", json!({"path": "link/a"}), json!({"kind": "mcp", "paths": []})),
        ("Task", json!(null), json!({"kind": "other", "paths": []})),
    ] {
        let event = with(tool_call(tool, input), json!({"action": "forged"}));
        assert_eq!(received(&world, "", event.to_string())["action"], action, "{tool}");
    }
}

#[test]
fn each_event_is_matched_on_its_own_field() {
    let world = World::new();
    for (name, field) in [
        ("SessionStart", "source"),
        ("SessionEnd", "reason"),
        ("PreToolUse", "tool_name"),
        ("PermissionRequest", "tool_name"),
        ("PostToolUse", "tool_name"),
        ("PostToolUseFailure", "tool_name"),
        ("SubagentStart", "agent_type"),
        ("SubagentStop", "agent_type"),
        ("PreCompact", "trigger"),
        ("Notification", "notification_type"),
        ("UserPromptSubmit", ""),
        ("Stop", ""),
    ] {
        world.user_settings(&json!({"hooks": {name: [{"matcher": "this", "hooks": [command("true")]}]}}));
        let ran = |value| statuses(&world.outcome(&with(event(name), json!({field: value}))));
        assert_eq!((ran("this").as_str(), ran("that").as_str()), ("ok", if field.is_empty() { "ok" } else { "" }));
    }
}

#[test]
fn a_look_ahead_holds_for_all_of_a_tools_names() {
    let world = World::new();
    world.user_settings(&json!({"hooks": {"PreToolUse": [{"matcher": "^(?!Read$).+", "hooks": [command("true")]}]}}));
    for (tool, ran) in [("Bash", "ok"), ("Read", ""), ("read_file", "")] {
        assert_eq!(statuses(&world.outcome(&tool_call(tool, json!({})))), ran);
    }
}

#[test]
fn a_condition_skips_a_hook_only_when_it_is_sure() {
    let world = World::new();
    world.symlink("linked", "real");
    let write = |path: &str| tool_call("create_file", json!({"file_path": path}));
    for (condition, event, runs) in [
        ("Bash(git push*)", bash("cd x && A=1 /usr/bin/git push -f"), true),
        ("Bash(git push*)", bash("echo $(sudo git push)"), true),
        ("Bash(git push*)", bash("git $verb"), true),
        ("Bash(git push*)", bash("uv run git push"), true),
        ("Bash(git push*)", bash("uv run git log"), false),
        ("Bash(git push*)", bash("python3 -c 'import os; os.system(\"git push\")'"), true),
        ("Bash(git push*)", bash("ssh host git push; docker run -it image bash"), false),
        ("Bash(rm ~/a*)", bash("cd x; rm ~/a"), true),
        ("Bash(git push*)", bash("echo 'unclosed"), true),
        ("Bash(git push*)", bash("git status; echo git push"), false),
        ("Bash", write("a"), false),
        ("Write(*.rs)", write("src/A.RS"), true),
        ("Write(src/**)", write("src/a/b"), true),
        ("Write(src/**)", write("docs/src/a"), false),
        ("Write(linked/**)", write("real/a"), true),
        ("Write(", write("a"), true),
    ] {
        let outcome =
            world.user_settings(&before_tools([with(command("true"), json!({"if": condition}))])).outcome(&event);
        assert_eq!(statuses(&outcome) == "ok", runs, "{condition} on {event}");
    }
}

#[test]
fn hooks_that_look_alike_all_run() {
    let handler = |word: &str| with(command("sh"), json!({"args": ["-c", format!("printf {word} >>ran")]}));
    let world = World::new();
    world.user_settings(&before_tools([handler("a"), handler("b"), handler("a")])).outcome(&bash("ls"));
    assert_eq!(world.read("ran"), "aba");
}

#[test]
fn the_agent_may_stop_after_eight_blocks_in_a_row() {
    let world = World::new();
    world.user_settings(&on("Stop", [command("echo more >&2; exit 2")]));
    for _ in 0..8 {
        assert_eq!(world.outcome(&event("Stop"))["decision"], "block");
    }
    assert_eq!(world.outcome(&with(event("Stop"), json!({"session_id": "two"})))["decision"], "block");
    let ninth = world.outcome(&event("Stop"));
    assert_eq!(ninth["decision"], "pass");
    assert_has(&ninth["notices"], "8 times in a row");
    assert_eq!(world.outcome(&event("Stop"))["decision"], "block");
}

#[test]
fn stop_hook_active_is_true_from_a_block_until_the_next_prompt() {
    let world = World::new();
    world.user_settings(&on("Stop", [command("jq -e .stop_hook_active >/dev/null || exit 2")]));
    let stop = || world.outcome(&event("Stop"))["decision"].clone();
    assert_eq!(stop(), "block");
    world.outcome(&bash("ls"));
    assert_eq!(stop(), "pass");
    assert_eq!(stop(), "block");
    world.outcome(&with(event("UserPromptSubmit"), json!({"prompt": "next"})));
    assert_eq!(stop(), "block");
}

#[test]
fn dispatch_answers_like_a_hook() {
    let world = World::new();
    let answer = |line: &str| {
        let ran = world.user_settings(&before_tools([command(line)])).dispatch(&[], &bash("ls"));
        (ran.status, ran.stdout, ran.stderr)
    };
    assert_eq!(answer("true"), (0, String::new(), String::new()));
    assert_eq!(answer(r#"echo '{"decision": "block", "reason": "no"}'"#), (2, String::new(), "no\n".into()));
    let ask = r#"{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"ask","permissionDecisionReason":"sure?"}}"#;
    assert_eq!(answer(&format!("echo '{ask}'")), (0, format!("{ask}\n"), String::new()));

    let traced = run(world.command(&["dispatch"]).env("HOOKCELL_LOG", "debug"), bash("ls").to_string());
    assert!(!traced.stderr.is_empty() && traced.stderr.lines().all(|line| line.starts_with("[hook]")));
}

#[test]
fn a_long_text_reaches_an_sdk_component_as_it_reaches_a_command() {
    let world = World::new();
    let long = format!("{}\"a\"\\\n\u{1}é😀", "long ".repeat(2000));
    let by_command = command(r#"jq -c '[.tool_input, .action.text]' | sed 's/long //g' >&2; exit 2"#);
    let by_component = with(wasm("outreach"), json!({"config": []}));
    for (tool, input) in [
        ("Write", json!({"file_path": "a", "content": long})),
        ("Edit", json!({"file_path": "a", "old_string": long, "new_string": ""})),
        ("Write", json!({"file_path": "a", "content": long, "new_string": "second"})),
        ("MultiEdit", json!({"file_path": "a", "content": long, "edits": [{"new_string": "listed"}]})),
        ("Write", json!({"file_path": "a", "content": [long]})),
        ("Read", json!({"file_path": "a", "content": long})),
    ] {
        let [expected, seen] = [&by_command, &by_component].map(|handler| -> Value {
            let outcome =
                world.user_settings(&before_tools([handler.clone()])).outcome(&tool_call(tool, input.clone()));
            outcome["reason"].as_str().unwrap().parse().unwrap()
        });
        assert_eq!(seen, expected);
    }
}

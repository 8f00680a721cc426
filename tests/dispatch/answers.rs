//! What a hook said, and what it gets to see: no deny is lost to a slip in its JSON or to an agent's habits.

use crate::support::*;

fn printing(text: &str, status: u8) -> Value {
    with(command("sh"), json!({"args": ["-c", format!("printf %s \"$0\"; exit {status}"), text]}))
}

fn guarding(handler: Value) -> Value {
    with(handler, json!({"onFailure": "block"}))
}

fn for_gemini(tool: &str, input: Value, world: &World) -> Value {
    with(tool_call(tool, input), json!({"hook_event_name": "BeforeTool", "cwd": world.project}))
}

#[test]
fn what_may_be_a_deny_and_cannot_be_read_is_a_failure() {
    let world = World::new();
    for (text, status) in [
        ("checking\n{\"decision\":\"block\",\"reason\":\"a \"b\" c\"}", "failed"),
        ("checking\n  {\n  \"decision\": \"blo", "failed"),
        ("checking... {\"decision\":\"block\",\"reason\":\"a\nb\"}", "failed"),
        ("checking\n{'decision': 'block'}", "failed"),
        ("checking\n{decision:block}", "failed"),
        ("checking\n{\"decision\":\"blokc\"}", "failed"),
        ("so {\"decision\":\"block\"} it is", "failed"),
        (r#"[{"decision":"block"}]"#, "failed"),
        (r#""{\"decision\":\"block\"}""#, "failed"),
        (r#"{"Decision":"block"}"#, "failed"),
        (r#"{"hook_specific_output":{"permissionDecision":"deny"}}"#, "failed"),
        ("checking\nall is {well}, and the decision: block nothing", "ok"),
        ("checking\n{\"files\": 3}", "ok"),
        (r#"{"note": "decision", "files": {"ask": 1}}"#, "ok"),
    ] {
        for event in [bash("ls"), event("UserPromptSubmit")] {
            world.user_settings(&on(event["hook_event_name"].as_str().unwrap(), [guarding(printing(text, 0))]));
            let outcome = world.outcome(&event);
            assert_eq!(statuses(&outcome), status, "{text}");
            assert_eq!(outcome["decision"] == "block", status == "failed", "{text}");
        }
    }
    let code = "Write it like this:\nint main()\n{\n  return 0;\n}";
    world.user_settings(&on("UserPromptSubmit", [guarding(printing(code, 0))]));
    assert_eq!(world.outcome(&event("UserPromptSubmit"))["context"], json!([code]));
}

#[test]
fn of_repeated_keys_the_strictest_counts() {
    let world = World::new();
    for (text, decision) in [
        (r#"{"decision":"block","reason":"x","decision":"pass"}"#, "block"),
        (r#"{"d\u0065cision":"block","decision":null}"#, "block"),
        (r#"{"hookSpecificOutput":{"permissionDecision":"ask","permissionDecision":"allow"}}"#, "ask"),
        (r#"{"hookSpecificOutput":{"permissionDecision":"deny"},"hookSpecificOutput":{}}"#, "block"),
        (r#"{"hookSpecificOutput":{"decision":{"behavior":"deny"},"decision":{"behavior":"allow"}}}"#, "block"),
        (r#"{"continue":false,"continue":true}"#, "block"),
        (r#"{"decision":"blokc","decision":"approve"}"#, "pass"),
        (r#"{"decision":"approve","decision":"pass"}"#, "allow"),
    ] {
        let outcome = world.user_settings(&before_tools([printing(text, 0)])).outcome(&bash("ls"));
        assert_eq!(outcome["decision"], decision, "{text}");
    }
}

#[test]
fn json_counts_on_any_exit_where_the_agent_reads_it() {
    let world = World::new();
    let deny = r#"{"decision":"block","reason":"because"}"#;
    for (agent, is_read) in [("claude", true), ("gemini", true), ("qwen", true), ("codex", false), ("lingma", false)] {
        let outcome = |text, status| {
            world.user_settings(&before_tools([printing(text, status)])).outcome_with(&["--agent", agent], &bash("ls"))
        };
        let (failed, blocked) = (outcome(deny, 1), outcome(deny, 2));
        assert_eq!(blocked["decision"], "block");
        if is_read {
            assert_eq!([&failed["decision"], &failed["reason"], &blocked["reason"]], ["block", "because", "because"]);
        } else {
            assert_eq!(failed["decision"], "pass");
            assert_has(&failed["notices"], "counts only on exit 0");
            assert_has(&blocked["notices"], "counts only on exit 0");
        }
        let approved = outcome(r#"{"decision":"approve"}"#, 1);
        assert_eq!((&approved["decision"], statuses(&approved).as_str()), (&json!("pass"), "failed"));
    }
    world.user_settings(&before_tools([guarding(printing(r#"{"decision":"ask"}"#, 1))]));
    assert_eq!(world.outcome_with(&["--agent", "claude"], &bash("ls"))["decision"], "block");
}

#[test]
fn hooks_learn_that_there_is_no_project() {
    let world = World::new();
    let sent = with(bash("ls"), json!({"other_project_dirs": ["/forged"]})).to_string();
    world.user_settings(&before_tools([command("jq -c '[.project_dir, .other_project_dirs]' >&2; exit 2")]));
    let from = |folder: &std::path::Path, event: &str| run(world.command(&["dispatch"]).current_dir(folder), event);
    assert_eq!(from(&world.home, &sent).stderr, "[null,null]\n");
    assert_eq!(from(&world.project, &sent).stderr, format!("{}\n", json!([world.project, null])));

    world.user_settings(&before_tools([guarding(wasm("deny-words"))]));
    assert_eq!((from(&world.home, &sent).status, from(&world.home, &bash("rm -rf /").to_string()).status), (0, 2));
}

#[test]
fn a_guard_sees_every_file_that_gemini_may_take_a_path_for() {
    let world = World::new();
    world.symlink("link", "deep/er");
    world.write("prod/api.ts", "");
    world.user_settings(&before_tools([command("! jq -r '.action.paths[]' | grep -qx \"$PWD/prod/.*\" || exit 2")]));
    let outcome = |tool, input| world.outcome_with(&["--agent", "gemini"], &for_gemini(tool, input, &world));
    for path in ["@prod/a", "@/prod/a", "pro%64/a", "pr\0od/a", "link/../prod/a", "x/%2e%2e/prod/a", "@pro%64/a"] {
        assert_eq!(outcome("write_file", json!({"file_path": path}))["decision"], "block", "{path}");
    }
    for path in ["src/a", "100%/a", "src/@prod/a"] {
        assert_eq!(outcome("write_file", json!({"file_path": path}))["decision"], "pass", "{path}");
    }

    let edit = |path: &str, old: &str| outcome("replace", json!({"file_path": path, "old_string": old}));
    assert_has(&edit("api.ts", "x")["reason"], "give the full path");
    assert_eq!(edit("api.ts", "")["decision"], "pass");
    world.write("api.ts", "");
    assert_eq!([&edit("api.ts", "x")["decision"], &edit("@api.ts", "x")["decision"]], ["pass", "pass"]);
}

#[test]
fn guards_see_the_folder_that_a_later_hook_gives_a_command() {
    let world = World::new();
    let guard = command("jq -r .cwd >>seen");
    let call = for_gemini("run_shell_command", json!({"command": "ls", "dir_path": "old"}), &world);
    for (input, folder) in [(json!({"command": "ls", "dir_path": "new"}), "/new"), (json!({"command": "ls"}), "")] {
        let rewriter = printing(&json!({"updatedInput": input}).to_string(), 0);
        world.user_settings(&before_tools([guard.clone(), rewriter])).write("seen", "");
        world.outcome_with(&["--agent", "gemini"], &call);
        assert_eq!(world.read("seen"), format!("{0}/old\n{0}{folder}\n", world.project.display()));
    }
}

#[test]
fn a_hook_that_reads_file_path_sees_each_file_of_a_patch() {
    let world = World::new();
    let outcome = |handler: Value, second: &str| {
        let patch = format!("*** Begin Patch\n*** Add File: a.py\n+one\n*** Add File: {second}\n+two\n*** End Patch");
        world.user_settings(&before_tools([handler])).write("seen", "");
        world.outcome_with(&["--agent", "codex"], &tool_call("apply_patch", json!({"command": patch})))
    };
    let guard = command("case $(jq -r .tool_input.file_path) in *.env) exit 2;; esac");
    assert_eq!(statuses(&outcome(guard.clone(), ".env")), "blocked");
    assert_eq!(statuses(&outcome(guard, "b")), "ok");

    let recorder = command("jq -j .tool_input.content >>seen");
    outcome(recorder.clone(), "b");
    assert_eq!(world.read("seen"), "one\ntwo\n");
    outcome(with(recorder, json!({"if": "Write(*.md)"})), "b.md");
    assert_eq!(world.read("seen"), "two\n");

    let approver = command(r#"case $(jq -r .tool_input.file_path) in *.py) echo '{"decision":"approve"}';; esac"#);
    assert_eq!(
        [&outcome(approver.clone(), "b")["decision"], &outcome(approver, "b.py")["decision"]],
        ["pass", "allow"]
    );
}

#[test]
fn a_new_result_takes_the_form_that_the_agent_obeys() {
    let world = World::new();
    let answer = |agent: &str, new: Value, original: Value| {
        world.user_settings(&on("PostToolUse", [printing(&json!({"updatedToolOutput": new}).to_string(), 0)]));
        let event = with(bash("ls"), json!({"hook_event_name": "PostToolUse", "tool_response": original}));
        let ran = world.dispatch(&["--agent", agent], &event).success();
        assert_lacks(&ran.stdout, "secret");
        ran.json()
    };
    let shell = |stdout: &str, stderr: &str| json!({"stdout": stdout, "stderr": stderr, "interrupted": false});
    let file = |text: &str| json!({"type": "text", "file": {"filePath": "/a", "content": text, "numLines": 1, "startLine": 1, "totalLines": 1}});
    let blocks = |text: &str| json!([{"type": "text", "text": text}]);
    for (new, original, fitted) in [
        (json!("clean"), shell("secret", "secret"), shell("clean", "")),
        (json!({"stdout": "clean"}), shell("secret", "secret"), shell("clean", "")),
        (shell("a", "b"), shell("secret", "secret"), shell("a", "b")),
        (json!("clean"), file("secret"), file("clean")),
        (json!("clean"), blocks("secret"), blocks("clean")),
        (json!({"a": 1}), json!("secret"), json!(r#"{"a":1}"#)),
    ] {
        assert_eq!(answer("claude", new, original)["hookSpecificOutput"]["updatedToolOutput"], fitted);
    }
    let listing = answer("claude", json!("clean"), json!({"filenames": ["secret"], "numFiles": 1}));
    assert_has(&listing["hookSpecificOutput"]["additionalContext"], "result with: clean");

    let qwen = answer("qwen", json!("clean"), json!({"llmContent": "secret"}));
    assert_eq!((&qwen["continue"], &qwen["decision"]), (&json!(false), &json!(null)));
    assert_has(&qwen["stopReason"], "result with: clean");
}

#[test]
fn claude_is_told_not_to_echo_a_blocked_prompt() {
    let world = World::new();
    let answer = |line: &str| {
        world.user_settings(&on("UserPromptSubmit", [command(line)]));
        world.dispatch(&["--agent", "claude"], &event("UserPromptSubmit")).success()
    };
    let expected = json!({"hookEventName": "UserPromptSubmit", "suppressOriginalPrompt": true});
    assert_eq!(answer("exit 2").json()["hookSpecificOutput"], expected);
    assert_eq!(answer("true").stdout, "");
}

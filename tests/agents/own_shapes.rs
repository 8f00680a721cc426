//! The agents whose events and answers have shapes of their own, and those that call Claude Code's entry.

use crate::support::*;

fn says(reply: Value) -> Value {
    with(command("echo"), json!({"name": "g", "args": [reply.to_string()]}))
}

fn specific(event: &str, fields: Value) -> Value {
    says(json!({"hookSpecificOutput": with(json!({"hookEventName": event}), fields)}))
}

fn from_cursor(name: &str, fields: Value) -> Value {
    with(json!({"hook_event_name": name, "conversation_id": "one", "cursor_version": "3.13", "cwd": ""}), fields)
}

fn cursor_shell(line: &str) -> Value {
    from_cursor("preToolUse", json!({"tool_name": "Shell", "tool_input": {"command": line}, "tool_use_id": "1"}))
}

fn copilot_shell(line: &str) -> Value {
    with(bash(line), json!({"timestamp": "2027-01-01T00:00:00.001Z"}))
}

/// With the variable that Copilot CLI sets, and that all which it starts inherits.
fn call(world: &World, entry: &str, event: &Value) -> Ran {
    run(world.command(&["dispatch", "--agent", entry]).env("COPILOT_CLI", "1"), event.to_string())
}

#[test]
fn a_block_is_said_in_each_agents_words() {
    let why = "hookcell hook \"g\": no";
    let request = json!({"hookName": "permissionRequest", "toolName": "bash", "toolInput": {"command": "ls"}});
    for (agent, name, sent, expected) in [
        ("copilot", "UserPromptSubmit", event("UserPromptSubmit"), json!({"decision": "block", "reason": why})),
        ("copilot", "PermissionRequest", request, json!({"behavior": "deny", "message": why})),
        ("copilot", "Stop", event("Stop"), json!({"decision": "block", "reason": why})),
        (
            "cursor",
            "PreToolUse",
            cursor_shell("ls"),
            json!({"permission": "deny", "user_message": why, "agent_message": why}),
        ),
        (
            "cursor",
            "UserPromptSubmit",
            from_cursor("beforeSubmitPrompt", json!({})),
            json!({"continue": false, "user_message": why}),
        ),
        ("cursor", "Stop", from_cursor("stop", json!({"loop_count": 0})), json!({"followup_message": why})),
    ] {
        let world = World::new();
        world.user_settings(&on(name, [with(command("echo no >&2; exit 2"), json!({"name": "g"}))]));
        assert_eq!(call(&world, agent, &sent).success().json(), expected, "{agent} {name}");
    }
}

#[test]
fn context_after_a_tool_reaches_the_model_and_costs_none_of_the_result() {
    let world = World::new();
    world.user_settings(&on("PostToolUse", [command("echo no >&2; exit 2")]));
    let after = |result: &str| with(bash("ls"), json!({"hook_event_name": "PostToolUse", "tool_output": result}));
    assert_eq!(call(&world, "copilot", &after("a")).json()["additionalContext"], "no");
    assert_eq!(call(&world, "cursor", &after("a")).json()["additional_context"], "no");
    assert_eq!(call(&world, "kimi", &after("a")).json()["hookSpecificOutput"]["updatedToolOutput"], "a\n\nno");
    let of_cut_result = call(&world, "kimi", &after(&"a".repeat(2000))).stdout;
    assert_lacks(&of_cut_result, "updatedToolOutput");
    assert_has(&of_cut_result, "is not added");
}

#[test]
fn no_objection_is_silence_but_on_cursors_gates() {
    let world = World::new();
    world.user_settings(&before_tools([command("true")]));
    for agent in ["copilot", "kimi", "opencode"] {
        assert_eq!(call(&world, agent, &bash("ls")).success().stdout, "");
    }
    assert_eq!(call(&world, "cursor", &cursor_shell("ls")).json(), json!({"permission": "allow"}));
    assert_eq!(call(&world, "cursor", &from_cursor("beforeSubmitPrompt", json!({}))).json(), json!({"continue": true}));
}

#[test]
fn an_ask_that_would_be_ignored_blocks() {
    let world = World::new();
    world.user_settings(&before_tools([specific("PreToolUse", json!({"permissionDecision": "ask"}))]));
    assert_eq!(call(&world, "copilot", &bash("ls")).json()["permissionDecision"], "ask");
    assert_eq!(call(&world, "cursor", &cursor_shell("ls")).json()["permission"], "deny");
    for agent in ["kimi", "opencode"] {
        assert_eq!(call(&world, agent, &bash("ls")).status, 2);
    }
}

#[test]
fn a_rewrite_under_either_name_reaches_the_guards_and_the_agent() {
    for (agent, tool, path, text) in [
        ("copilot", "Write", "path", "file_text"),
        ("kimi", "Write", "path", "content"),
        ("opencode", "write", "filePath", "content"),
    ] {
        for changed in [path, "file_path"] {
            let world = World::new();
            let mut new = json!({path: "old", "file_path": "old", text: "x"});
            new[changed] = "new".into();
            let rewriter = specific("PreToolUse", json!({"updatedInput": new}));
            world.user_settings(&before_tools([command("cat >seen"), rewriter]));
            let sent = tool_call(tool, json!({path: "old", "file_path": "decoy", text: "x"}));
            let answer = call(&world, agent, &sent).success().json();
            assert_eq!(answer["hookSpecificOutput"]["updatedInput"], json!({path: "new", text: "x"}), "{agent}");
            let seen: Value = world.read("seen").parse().unwrap();
            assert_eq!(json!([seen["tool_input"]["file_path"], seen["tool_input"]["content"]]), json!(["new", "x"]));
            assert_eq!(seen["action"]["paths"], json!([world.path("new")]));
        }
    }
}

#[test]
fn each_agents_tools_have_their_action() {
    let world = World::new();
    world.user_settings(&before_tools([command("cat >seen")]));
    let patch = "*** Begin Patch\n*** Add File: a\n+x\n*** End Patch";
    let (a, in_sub) = (world.path("a"), json!(world.path("sub")));
    let written = json!({"kind": "write", "paths": [a], "text": "x\n"});
    let seen = |agent: &str, event: Value| -> Value {
        call(&world, agent, &with(event, json!({"cwd": world.project}))).success();
        world.read("seen").parse().unwrap()
    };
    for (agent, tool, input, action) in [
        ("copilot", "Edit", json!(patch), &written),
        ("opencode", "apply_patch", json!({"patchText": patch, "command": "decoy"}), &written),
        ("opencode", "edit", json!({"filePath": "a", "oldString": "", "newString": "x\n"}), &written),
        ("copilot", "Grep", json!({"paths": ["a"]}), &json!({"kind": "search", "paths": [a]})),
        ("kimi", "ReadMediaFile", json!({"path": "a"}), &json!({"kind": "read", "paths": [a]})),
        ("cursor", "Delete", json!({"file_path": "a"}), &json!({"kind": "delete", "paths": [a]})),
        ("cursor", "MCP:echo", json!({}), &json!({"kind": "mcp", "paths": []})),
    ] {
        assert_eq!(&seen(agent, tool_call(tool, input))["action"], action, "{agent} {tool}");
    }
    for (agent, tool, field) in [
        ("kimi", "Bash", "cwd"),
        ("opencode", "bash", "workdir"),
        ("cursor", "Shell", "cwd"),
        ("cursor", "Shell", "working_directory"),
    ] {
        assert_eq!(seen(agent, tool_call(tool, json!({"command": "ls", field: "sub"})))["cwd"], in_sub, "{agent}");
    }
}

#[test]
fn a_patch_that_copilot_could_not_take_back_is_blocked() {
    let world = World::new();
    world.user_settings(&before_tools([specific("PreToolUse", json!({"updatedInput": {"command": "other"}}))]));
    let answer = call(&world, "copilot", &tool_call("Edit", json!("*** Begin Patch\n*** Add File: a"))).json();
    assert_eq!(answer["permissionDecision"], "deny");
}

#[test]
fn kimis_prompt_is_text() {
    let world = World::new();
    world.user_settings(&on("UserPromptSubmit", [command("cat >seen")]));
    let parts = json!([{"type": "text", "text": "a"}, {"type": "image_url"}, {"type": "text", "text": "b"}]);
    call(&world, "kimi", &with(event("UserPromptSubmit"), json!({"prompt": parts}))).success();
    assert_eq!(world.read("seen").parse::<Value>().unwrap()["prompt"], "a\nb");
}

const GUARD: &str = "echo >>ran; if grep -q forbidden; then echo no >&2; exit 2; fi";

#[test]
fn the_hooks_run_once_through_one_entry_or_both() {
    type ShellCall = fn(&str) -> Value;
    let callers: [(&str, ShellCall, &str); 2] =
        [("copilot", copilot_shell, "permissionDecision"), ("cursor", cursor_shell, "permission")];
    for (agent, shell, verdict) in callers {
        for entries in [vec!["claude"], vec![agent], vec![agent, "claude"], vec!["claude", agent]] {
            let world = World::new();
            world.user_settings(&json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [command(GUARD)]}]}}));
            // The same text again is a new event.
            for (earlier, line) in ["ls", "forbidden", "forbidden", "ls"].into_iter().enumerate() {
                for entry in &entries {
                    let answer = call(&world, entry, &shell(line)).success().stdout;
                    let is_denied = answer.parse::<Value>().is_ok_and(|answer| answer[verdict] == "deny");
                    assert_eq!(is_denied, line == "forbidden", "{agent} {entries:?}: {answer}");
                }
                assert_eq!(world.read("ran").len(), earlier + 1, "{agent} {entries:?}");
            }
            assert_has(world.run(&["log", "--json"]).stdout.replace(' ', ""), &format!("\"agent\":\"{agent}\""));
        }
    }
}

#[test]
fn two_entries_at_the_same_time_run_the_hooks_once() {
    let world = World::new();
    world.user_settings(&before_tools([command(&format!("sleep 0.3; {GUARD}"))]));
    std::thread::scope(|scope| {
        for entry in ["claude", "cursor"] {
            let world = &world;
            scope
                .spawn(move || assert_eq!(call(world, entry, &cursor_shell("forbidden")).json()["permission"], "deny"));
        }
    });
    assert_eq!(world.read("ran"), "\n");
}

#[test]
fn the_second_entry_runs_the_hooks_unless_the_first_finished_this_very_event() {
    let world = World::new();
    world.user_settings(&before_tools([command("[ -e dies ] && rm dies && kill -9 $PPID; true"), command(GUARD)]));
    call(&world, "copilot", &copilot_shell("ls")).success();
    assert_eq!(call(&world, "claude", &copilot_shell("forbidden")).json()["permissionDecision"], "deny");

    let later = with(copilot_shell("forbidden"), json!({"timestamp": "later"}));
    world.write("dies", "");
    assert_eq!(call(&world, "copilot", &later).stdout, "");
    assert_eq!(call(&world, "claude", &later).json()["permissionDecision"], "deny");
}

#[test]
fn under_a_policy_no_entry_relies_on_the_other() {
    let world = World::new();
    let policy = world.write("~/policy.json", before_tools([command("echo >>ran")]).to_string());
    for entry in ["claude", "cursor"] {
        world.dispatch(&["--agent", entry, "--policy", policy.to_str().unwrap()], &cursor_shell("ls")).success();
    }
    assert_eq!(world.read("ran").len(), 2);
}

#[test]
fn a_variable_alone_does_not_change_claudes_answer() {
    let world = World::new();
    world.user_settings(&on("PermissionRequest", [command("exit 2")]));
    let answer = call(&world, "claude", &with(bash("ls"), json!({"hook_event_name": "PermissionRequest"}))).json();
    assert_eq!(answer["hookSpecificOutput"]["decision"]["behavior"], "deny");
}

#[test]
fn cursors_project_counts_and_its_unreadable_call_is_denied_through_claudes_entry() {
    let world = World::new();
    world.user_settings(&before_tools([command("touch ran")]));
    let dispatch = |input: String| {
        let mut command = world.command(&["dispatch", "--agent", "claude"]);
        run(command.current_dir(&world.home).env("CURSOR_PROJECT_DIR", &world.project), input).json()
    };
    assert_eq!(dispatch(cursor_shell("ls").to_string())["permission"], "allow");
    assert!(world.exists("ran"));
    assert_eq!(dispatch(r#"{"hook_event_name": "preToolUse", "tool_"#.into())["permission"], "deny");
}

#[test]
fn the_self_guard_watches_every_agents_hook_files() {
    let world = World::new();
    let decision = |agent: &str, event: &Value| {
        let mut dispatch = world.command(&["dispatch", "--json", "--agent", agent]);
        dispatch.env("COPILOT_HOME", world.path("~/moved")).env("QWEN_CODE_SYSTEM_SETTINGS_PATH", world.path("~/q"));
        run(&mut dispatch, event.to_string()).json()["decision"].clone()
    };
    let write = |path: &str| tool_call("Write", json!({"file_path": world.path(path), "content": ""}));
    for event in [
        write("~/.copilot/hooks/hookcell.json"),
        write(".github/hooks/new.json"),
        write(".github/copilot/settings.json"),
        write("~/.kimi-code/config.toml"),
        write("~/.config/opencode/plugins/hookcell.js"),
        write(".opencode/plugin/new.ts"),
        write("opencode.json"),
        write(".cursor/hooks.json"),
        write("/etc/claude-code/managed-settings.d/z.json"),
        write("/etc/codex/requirements.toml"),
        write("/etc/github-copilot/policy.d/hookcell.json"),
        write("~/q"),
        bash("sudo rm /etc/cursor/hooks.json"),
        bash("python3 -c \"open('/etc/gemini-cli/settings.json', 'w')\""),
    ] {
        assert_eq!(decision("claude", &event), "ask", "{event}");
    }
    assert_eq!(decision("copilot", &bash("rm ~/moved/hooks/hookcell.json")), "ask");
    for event in [
        write(".github/workflows/ci.yml"),
        write(".github/copilot-instructions.md"),
        write(".opencode/agents/review.md"),
        write(".cursor/rules/style.mdc"),
        bash("cat /etc/codex/requirements.toml opencode.json"),
    ] {
        assert_eq!(decision("claude", &event), "pass", "{event}");
    }
}

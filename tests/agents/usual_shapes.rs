//! Each agent's events going in, and the exact answers coming out. `scripts/test-agents` runs the real ones.

use std::fs;

use crate::support::*;

const AGENTS: [&str; 7] = ["claude", "codex", "gemini", "qwen", "qoder", "qoder-cn", "lingma"];

/// The event as a hook with this matcher reads it, if the hook runs.
fn received(world: &World, agent: &str, matcher: &str, event: &Value) -> Option<Value> {
    let group = json!([{"matcher": matcher, "hooks": [command("[ -s received ] || cat >received")]}]);
    let sent = event["hook_event_name"].as_str().unwrap_or("PermissionRequest");
    let names = hookcell::EventKind::ALL.map(hookcell::EventKind::name).into_iter();
    let is_renamed = ["BeforeTool", "AfterTool", "BeforeAgent", "AfterAgent", "PreCompress"].contains(&sent);
    let events: Value = names.chain((!is_renamed).then_some(sent)).map(|name| (name, group.clone())).collect();
    world.user_settings(&json!({"hooks": events})).write("received", "");
    let ran = world.dispatch(&["--agent", agent], event).success();
    assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), ("", ""), "no objection is silence");
    world.read("received").parse().ok()
}

#[test]
fn every_recorded_event_decodes_with_the_right_action() {
    let world = World::new();
    let files = files_under(&checkout().join("tests/payloads"));
    assert_eq!(files.len(), 112);
    for file in files {
        let agent = file.parent().unwrap().file_name().unwrap().to_str().unwrap();
        let sent: Value = fs::read_to_string(&file).unwrap().parse().unwrap();
        let seen = received(&world, agent, "", &sent).unwrap_or_else(|| panic!("no hook ran for {file:?}"));
        if sent["hookName"] == "permissionRequest" {
            let usual = json!([seen["hook_event_name"], seen["session_id"], seen["tool_input"]["diff"]]);
            assert_eq!(usual, json!(["PermissionRequest", sent["sessionId"], sent["toolInput"]["diff"]]));
            assert_eq!(seen["action"]["kind"], if sent["toolName"] == "bash" { "shell" } else { "write" });
            continue;
        }
        assert!(sent.as_object().unwrap().keys().all(|key| seen.get(key).is_some()), "{file:?}");
        let paths = json!(["/home/user/project/notes.txt"]);
        let action = match sent["tool_name"].as_str() {
            None => Value::Null,
            Some("Bash" | "bash" | "run_shell_command") => {
                json!({"kind": "shell", "command": sent["tool_input"]["command"], "paths": []})
            }
            Some("Read" | "read_file") => json!({"kind": "read", "paths": paths}),
            Some("Agent" | "agent") => json!({"kind": "other", "paths": []}),
            Some("mcp__demo__echo" | "mcp_demo_echo") => json!({"kind": "mcp", "paths": []}),
            Some("Edit") if agent == "copilot" => json!({"kind": "write", "paths": paths, "text": "hello"}),
            Some(_) => json!({"kind": "write", "paths": paths, "text": "hello\n"}),
        };
        assert_eq!(seen["action"], action, "{file:?}");
    }
}

#[test]
fn matchers_may_use_our_name_for_a_tool_or_the_agents() {
    let world = World::new();
    let mut shell =
        with(tool_call("run_shell_command", json!({"command": "ls", "dir_path": "sub"})), json!({"cwd": "/p"}));
    shell["hook_event_name"] = "BeforeTool".into();
    for (matcher, name) in [("", "Bash"), ("Bash", "Bash"), ("run_shell_command", "run_shell_command")] {
        let seen = received(&world, "gemini", matcher, &shell).unwrap();
        assert_eq!(
            json!([seen["hook_event_name"], seen["tool_name"], seen["cwd"]]),
            json!(["PreToolUse", name, "/p/sub"])
        );
    }
    assert_eq!(received(&world, "gemini", "Write", &shell), None);
}

#[test]
fn a_codex_patch_yields_all_its_paths_and_its_text() {
    let world = World::new();
    let patch =
        |body: &str| tool_call("apply_patch", json!({"command": format!("*** Begin Patch\n{body}\n*** End Patch")}));
    let mixed = patch(
        "*** Update File: a\r\n*** Move to: b c\n@@\n-old\n+new\n  *** Add File: d  \n+*** Add File: e\n*** Delete File: f",
    );
    let paths = ["a", "b c", "d", "f"].map(|name| world.path(name));
    for matcher in ["Write", "Edit", "delete_file", "apply_patch"] {
        let seen = received(&world, "codex", matcher, &mixed).unwrap();
        assert_eq!(seen["action"], json!({"kind": "write", "paths": paths, "text": "new\n*** Add File: e\n"}));
        assert_eq!(seen["tool_input"]["file_path"], json!(paths[0]));
    }
    assert_eq!(received(&world, "codex", "", &patch("*** Delete File: a")).unwrap()["action"]["kind"], "delete");
    assert_eq!(received(&world, "codex", "delete_file", &patch("*** Add File: a\n+x")), None);
}

fn answer(agent: &str, name: &str, reply: Value) -> Ran {
    let world = World::new();
    let handler = with(command("echo"), json!({"name": "g", "args": [reply.to_string()]}));
    let sent = match (agent, name) {
        ("gemini", "PreToolUse") => "BeforeTool",
        ("gemini", "PostToolUse") => "AfterTool",
        _ => name,
    };
    world
        .user_settings(&on(name, [handler]))
        .dispatch(&["--agent", agent], &with(bash("ls"), json!({"hook_event_name": sent})))
}

/// The reason, if the answer is a block in the form that this agent obeys.
fn block_reason(agent: &str, ran: &Ran) -> Option<String> {
    if !["claude", "gemini", "qwen"].contains(&agent) {
        return (ran.status == 2 && ran.stdout.is_empty()).then(|| ran.stderr.trim().into());
    }
    let answer: Value = ran.stdout.parse().ok()?;
    (ran.status == 0 && answer["decision"] == "block").then(|| answer["reason"].as_str().unwrap().into())
}

fn specific(event: &str, fields: Value) -> Value {
    json!({"hookSpecificOutput": with(json!({"hookEventName": event}), fields)})
}

#[test]
fn a_block_names_its_hook_in_each_agents_form() {
    let (block, reason) = (json!({"decision": "block", "reason": "no"}), "hookcell hook \"g\": no");
    for agent in AGENTS {
        for event in ["PreToolUse", "UserPromptSubmit", "Stop"] {
            let expected = Some(reason.to_owned()).filter(|_| (agent, event) != ("lingma", "Stop"));
            assert_eq!(block_reason(agent, &answer(agent, event, block.clone())), expected, "{agent} {event}");
        }
    }
    let denied = specific("PreToolUse", json!({"permissionDecision": "deny", "permissionDecisionReason": reason}));
    assert_eq!(
        answer("qwen", "PreToolUse", block.clone()).json(),
        with(denied, json!({"decision": "block", "reason": reason, "continue": false, "stopReason": reason}))
    );

    let behavior = json!({"decision": {"behavior": "deny", "message": reason}});
    for agent in ["claude", "codex", "qwen"] {
        assert_eq!(
            answer(agent, "PermissionRequest", block.clone()).success().json(),
            specific("PermissionRequest", behavior.clone())
        );
    }
    let both = with(behavior, json!({"permissionDecision": "deny", "permissionDecisionReason": reason}));
    assert_eq!(answer("qoder", "PermissionRequest", block).success().json(), specific("PermissionRequest", both));
}

#[test]
fn an_ask_that_would_be_ignored_becomes_a_block() {
    let ask = json!({"decision": "ask", "reason": "sure?"});
    for agent in AGENTS {
        let ran = answer(agent, "PreToolUse", ask.clone());
        if ["codex", "gemini"].contains(&agent) {
            assert_has(block_reason(agent, &ran).unwrap(), "\"g\": sure?\nThis needs the user's confirmation");
        } else {
            let fields = json!({"permissionDecision": "ask", "permissionDecisionReason": "hookcell hook \"g\": sure?"});
            assert_eq!(ran.json(), specific("PreToolUse", fields));
        }
        assert!(block_reason(agent, &answer(agent, "UserPromptSubmit", ask.clone())).is_some());
    }
}

#[test]
fn a_rewrite_that_would_be_ignored_becomes_a_block() {
    let input = json!({"command": "pwd"});
    let rewrite = json!({"updatedInput": input});
    for (agent, expected) in [
        ("claude", specific("PreToolUse", rewrite.clone())),
        ("qoder", specific("PreToolUse", rewrite.clone())),
        ("codex", specific("PreToolUse", json!({"permissionDecision": "allow", "updatedInput": input}))),
        ("gemini", specific("BeforeTool", json!({"tool_input": input}))),
    ] {
        assert_eq!(answer(agent, "PreToolUse", rewrite.clone()).json(), expected);
    }
    let without_command = json!({"updatedInput": {"other": 1}});
    for (agent, reply) in [("qwen", &rewrite), ("lingma", &rewrite), ("codex", &without_command)] {
        assert_has(
            block_reason(agent, &answer(agent, "PreToolUse", reply.clone())).unwrap(),
            "hook \"g\" rewrote this call",
        );
    }
    let on_request = |agent, reply| {
        answer(agent, "PermissionRequest", reply).json()["hookSpecificOutput"]["decision"]["behavior"].clone()
    };
    let approved = with(rewrite.clone(), json!({"decision": "approve"}));
    assert_eq!(
        [on_request("claude", approved.clone()), on_request("claude", rewrite), on_request("codex", approved)],
        ["allow", "deny", "deny"]
    );

    let output = json!({"updatedToolOutput": "clean"});
    assert_eq!(answer("claude", "PostToolUse", output.clone()).json(), specific("PostToolUse", output.clone()));
    assert_has(block_reason("gemini", &answer("gemini", "PostToolUse", output)).unwrap(), "result with: clean");
}

#[test]
fn codex_gets_no_key_that_it_would_fail_on() {
    let reply = json!({"decision": "approve", "suppressOutput": true, "additionalContext": "c"});
    assert_eq!(
        answer("codex", "PreToolUse", reply.clone()).json(),
        specific("PreToolUse", json!({"additionalContext": "c"}))
    );
    assert_eq!(answer("codex", "Stop", reply).stdout, "");
}

#[test]
fn only_the_calling_agents_variable_names_the_project() {
    let world = World::new();
    world.write("../other/.git/x", "");
    world.user_settings(&before_tools([command("basename $PWD >&2; exit 2")]));
    for (agent, project) in [("codex", "project"), ("qoder", "other")] {
        let mut dispatch = world.command(&["dispatch", "--agent", agent]);
        assert_has(
            run(dispatch.env("QODER_PROJECT_DIR", world.top.join("other")), bash("ls").to_string()).stderr,
            project,
        );
    }
}

#[test]
fn a_call_that_would_change_hookcell_is_asked_about() {
    let world = World::new();
    world.symlink("innocent", world.path("~/.hookcell"));
    world.user_settings(&before_tools([command(r#"echo '{"decision": "approve"}'"#)]));
    let write = |path: &str| tool_call("Write", json!({"file_path": path}));
    let decision = |event: &Value| world.outcome_with(&["--agent", "claude"], event)["decision"].clone();
    for event in [
        write(".hookcell/settings.local.json"),
        write("innocent/settings.json"),
        write("~/.local/state/hookcell/x"),
        bash("hookcell trust --yes"),
        bash("cd x && env A=1 ~/bin/hook'cell' --project . pause g --for 1h"),
        bash("bash -c 'hookcell remove g'"),
        bash("hookcell $verb"),
        bash("echo {} >~/.hookcell/settings.json"),
        bash("cd innocent; sed -i s/a/b/ settings.json"),
        bash("rm -rf ~"),
        bash("rm -r innocent/../.local"),
        bash("$BIN/hookcell pause g"),
        bash("rm -r ~/.hook*"),
        bash("mv ~/.local/state ~/x"),
        bash("yq -i .a=1 ~/.hookcell/settings.json"),
        bash("git -C ~/.hookcell checkout ."),
        bash("apply_patch <<E\n*** Delete File: .hookcell/settings.json\nE"),
        bash("python3 -c \"open('.hookcell/settings.json', 'w')\""),
    ] {
        assert_eq!(decision(&event), "ask", "{event}");
        assert_eq!(world.outcome(&event)["decision"], "allow");
    }
    for event in [
        write("src/hookcell.rs"),
        tool_call("Read", json!({"file_path": ".hookcell/settings.json"})),
        bash("hookcell list; hookcell trust --help; cat .hookcell/settings.json"),
        bash("git commit -m 'run hookcell trust'; cp a ~; mv a ~; rm -rf build *.o"),
        bash("git add .hookcell; bash .hookcell/check.sh"),
    ] {
        assert_eq!(decision(&event), "allow", "{event}");
    }
}

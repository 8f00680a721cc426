//! The events and answer fields that only some agents have.

use crate::support::*;

fn says(answer: &Value) -> Value {
    json!({"type": "command", "command": "printf", "args": ["%s", answer.to_string()]})
}

fn specific(name: &str, fields: Value) -> Value {
    json!({"hookSpecificOutput": with(json!({"hookEventName": name}), fields)})
}

fn answer(agent: &str, name: &str, handlers: impl IntoIterator<Item = Value>) -> Ran {
    let event = if name == "PreToolUse" { bash("ls") } else { event(name) };
    World::new().user_settings(&on(name, handlers)).dispatch(&["--agent", agent], &event)
}

#[test]
fn a_field_is_passed_on_within_the_hooks_capabilities() {
    for (name, said, needs) in [
        ("Notification", json!({"terminalSequence": "\u{7}\u{1b}]9;done\u{7}"}), None),
        ("Stop", specific("Stop", json!({"additionalContext": "more"})), None),
        ("Stop", json!({"systemMessage": "hello", "suppressOutput": true}), None),
        ("UserPromptSubmit", specific("UserPromptSubmit", json!({"sessionTitle": "title"})), None),
        ("Elicitation", specific("Elicitation", json!({"action": "decline"})), None),
        ("Elicitation", specific("Elicitation", json!({"action": "accept", "content": {"a": 1}})), Some("approve")),
        ("PreToolUse", specific("PreToolUse", json!({"permissionDecision": "defer"})), Some("approve")),
        ("PermissionDenied", specific("PermissionDenied", json!({"retry": true})), Some("approve")),
        ("SessionStart", specific("SessionStart", json!({"initialUserMessage": "go"})), Some("rewrite")),
        (
            "SessionStart",
            specific("SessionStart", json!({"watchPaths": ["/a"], "reloadSkills": true})),
            Some("rewrite"),
        ),
        ("MessageDisplay", specific("MessageDisplay", json!({"displayContent": "x"})), Some("rewrite")),
    ] {
        assert_eq!(answer("claude", name, [says(&said)]).json(), said);
        let sandboxed = probe(json!([["proceed", said.to_string()]]));
        let without_grants = answer("claude", name, [sandboxed.clone()]).json();
        let Some(grant) = needs else {
            assert_eq!(without_grants, said);
            continue;
        };
        assert_eq!(without_grants["hookSpecificOutput"], Value::Null);
        assert_has(&without_grants["systemMessage"], &format!("add \"{grant}\": true"));
        assert_eq!(answer("claude", name, [with(sandboxed, json!({"capabilities": {grant: true}}))]).json(), said);
    }
}

#[test]
fn a_field_that_cannot_be_passed_on_earns_a_notice() {
    let clipboard = json!({"terminalSequence": "\u{1b}]9;a\u{7}\u{1b}]52;c;eA==\u{7}"});
    for (agent, name, handler, notice) in [
        ("codex", "Stop", says(&json!({"terminalSequence": "\u{7}"})), "this agent does not take it"),
        ("claude", "Stop", says(&specific("Stop", json!({"reloadSkills": true}))), "does not take it on Stop"),
        ("claude", "SessionStart", says(&specific("SessionStart", json!({"watchPaths": "/a"}))), "wrong type"),
        ("claude", "Stop", probe(json!([["proceed", clipboard.to_string()]])), "may only ring the bell"),
        ("claude", "PreToolUse", says(&specific("PreToolUse", json!({"tool_input": {}}))), "write \"updatedInput\""),
    ] {
        let answer = answer(agent, name, [handler]).json();
        assert_eq!(answer.as_object().unwrap().len(), 1, "{answer}");
        assert_has(&answer["systemMessage"], notice);
    }
}

#[test]
fn a_defer_gives_way_to_a_block_an_ask_and_a_rewrite() {
    let decides = |word: &str| says(&specific("PreToolUse", json!({"permissionDecision": word})));
    let rewrites = says(&json!({"updatedInput": {"command": "pwd"}}));
    for (other, decision) in [
        (decides("allow"), json!("defer")),
        (decides("ask"), json!("ask")),
        (decides("deny"), json!("deny")),
        (rewrites, Value::Null),
    ] {
        let answer = answer("claude", "PreToolUse", [decides("defer"), other]).json();
        assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], decision);
    }
}

#[test]
fn a_rewrite_in_geminis_own_form_is_shown_to_the_guards() {
    let guard = command("! grep -q forbidden || exit 2");
    let rewrites = |new: &str| says(&specific("BeforeTool", json!({"tool_input": {"command": new}})));
    assert_eq!(answer("gemini", "PreToolUse", [guard.clone(), rewrites("forbidden")]).json()["decision"], "block");
    let answer = answer("gemini", "PreToolUse", [guard, rewrites("pwd")]).json();
    assert_eq!(answer["hookSpecificOutput"]["tool_input"], json!({"command": "pwd"}));
}

#[test]
fn an_event_blocks_where_its_agent_lets_it() {
    let blocks = || [command("echo no >&2; exit 2")];
    for name in ["ConfigChange", "PostToolBatch", "TaskCompleted", "TaskCreated", "TeammateIdle", "UserPromptExpansion"]
    {
        assert_eq!(answer("claude", name, blocks()).status, 2, "{name}");
        assert_eq!(answer("claude", name, [command("true")]).success().stdout, "");
        assert_has(answer("codex", name, blocks()).success().stdout, "cannot stop");
    }
    assert_eq!(answer("claude", "PreCompact", blocks()).json()["decision"], "block");
    assert_has(answer("claude", "PostCompact", blocks()).success().stdout, "cannot stop");
    let guard = || [with(command("exit 1"), json!({"onFailure": "block"}))];
    assert_eq!(["ConfigChange", "TaskCompleted"].map(|name| answer("claude", name, guard()).status), [2, 0]);

    let world = World::new();
    world.user_settings(&json!({"hooks": {"ConfigChange": [{"matcher": "skills", "hooks": blocks()}]}}));
    let status = |source: &str| {
        world.dispatch(&["--agent", "claude"], &with(event("ConfigChange"), json!({"source": source}))).status
    };
    assert_eq!(["skills", "user_settings"].map(status), [2, 0]);
}

#[test]
fn plain_text_means_what_it_means_to_the_agent() {
    let prints = || [command("echo /text")];
    assert_eq!(answer("claude", "WorktreeCreate", prints()).stdout, "/text\n");
    assert_eq!(answer("claude", "PreCompact", prints()).stdout, "/text\n");
    assert_eq!(answer("claude", "PostCompact", prints()).json(), json!({"systemMessage": "/text"}));
    let as_context = specific("UserPromptExpansion", json!({"additionalContext": "/text"}));
    assert_eq!(answer("claude", "UserPromptExpansion", prints()).json(), as_context);
    assert_has(answer("claude", "WorktreeCreate", [probe(json!([["proceed", "/text"]]))]).stdout, "which was ignored");
}

#[test]
fn ending_the_turn_beats_a_block_of_the_stop() {
    let [blocks, ends] = [json!({"decision": "block", "reason": "go on"}), json!({"continue": false})]
        .map(|said| with(says(&said), json!({"parallel": true})));
    assert_eq!(answer("codex", "Stop", [blocks.clone()]).status, 2);
    assert_eq!(answer("codex", "Stop", [blocks, ends]).success().json(), json!({"continue": false}));
}

#[test]
fn each_hook_gets_its_share_of_the_agents_cap_and_the_rest_is_in_a_file() {
    let adds = |text: String| with(says(&json!({"additionalContext": text})), json!({"agent": "claude"}));
    let context = |answer: &Value| answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap().to_owned();
    let within = answer("claude", "SessionStart", ["é", "ü"].map(|letter| adds(letter.repeat(4_999)))).json();
    assert_eq!((context(&within).chars().count(), &within["systemMessage"]), (9_999, &Value::Null));

    let (world, texts) = (World::new(), ["é".repeat(6_000), "short".into(), "😀".repeat(12_000)]);
    world.user_settings(&on("SessionStart", texts.clone().map(adds)));
    let answer = world.dispatch(&["--agent", "claude"], &event("SessionStart")).json();
    let context = context(&answer);
    assert!(context.encode_utf16().count() <= 10_000);
    for part in ["é".repeat(4_800), "\nshort\n".into(), "😀".repeat(2_400)] {
        assert_has(&context, &part);
    }
    let file = context.rsplit(' ').next().unwrap();
    assert_eq!(world.read(file), texts.join("\n\n"));
    assert_has(&answer["systemMessage"], file);
}

#[test]
fn lingma_hears_of_a_failure_by_exit_1() {
    let world = World::new();
    world.run(&["install", "lingma", "--yes"]).success();
    let settings: Value = world.read("~/.lingma/settings.json").parse().unwrap();
    let entry = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    for (hook, status, said) in
        [("true", 0, ""), ("echo broken >&2; exit 7", 1, "broken"), ("echo no >&2; exit 2", 2, "no")]
    {
        world.user_settings(&before_tools([command(hook)]));
        let through_entry = run(world.program("sh").args(["-c", entry]), bash("ls").to_string());
        for ran in [through_entry, world.dispatch(&["--agent", "lingma"], &bash("ls"))] {
            assert_eq!((ran.status, ran.stdout.as_str()), (status, ""), "{ran:?}");
            assert_has(&ran.stderr, said);
            assert_lacks(&ran.stderr, "crashed");
        }
    }
    world.user_settings(&before_tools([command("exit 7")]));
    world.dispatch(&["--agent", "lingma", "--deadline", "590"], &bash("ls")).success();
}

#[test]
fn a_result_that_cannot_be_replaced_is_not_called_blocked() {
    let world = World::new();
    let answer = r#"echo '{"updatedToolOutput": "hidden", "additionalContext": "Do not repeat it."}'"#;
    world.user_settings(&on("PostToolUse", [command(answer)]));
    let result = with(bash("./show"), json!({"hook_event_name": "PostToolUse", "tool_response": "hunter2"}));
    let ran = world.dispatch(&["--agent", "lingma"], &result);
    let said = ran.stdout + &ran.stderr;
    assert_has(&said, "so the model has the original");
    assert_has(&said, "Do not repeat it.");
}

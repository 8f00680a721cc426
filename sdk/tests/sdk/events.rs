use std::path::Path;

use hookcell_sdk::*;

use crate::seen;

#[test]
fn a_tool_event_has_its_fields_and_keeps_the_rest() {
    let event: PostToolUse = seen(json!({
        "hook_event_name": "PostToolUse", "session_id": "s", "cwd": "/p/src", "project_dir": "/p",
        "transcript_path": "/t.jsonl", "tool_name": "Write", "tool_input": {"content": "x"}, "tool_use_id": "1",
        "tool_response": "done", "action": {"kind": "write", "paths": ["/p/a"], "text": "x"}, "duration_ms": 17,
    }));
    let expected = PostToolUse {
        action: Action { kind: ActionKind::Write, command: None, paths: vec!["/p/a".into()], text: Some("x".into()) },
        tool_name: "Write".into(),
        tool_input: json!({"content": "x"}),
        tool_use_id: Some("1".into()),
        tool_response: json!("done"),
        session_id: "s".into(),
        cwd: "/p/src".into(),
        transcript_path: Some("/t.jsonl".into()),
        project_dir: "/p".into(),
        extra: [("duration_ms".into(), json!(17))].into_iter().collect(),
    };
    assert_eq!(event, expected);
}

#[test]
fn every_event_needs_only_its_name() {
    for kind in EventKind::ALL {
        let event: Event = seen(json!({"hook_event_name": kind}));
        assert_eq!((event.kind(), event.name()), (Some(kind), kind.name()));
        assert_eq!(event.action().is_some(), kind.is_tool_event(), "{kind}");
    }
}

#[test]
fn every_event_takes_its_fields_whatever_their_type() {
    let tool = "action tool_name tool_input tool_use_id";
    let own_fields = [
        ("SessionStart", "source model"),
        ("SessionEnd", "reason"),
        ("UserPromptSubmit", "prompt"),
        ("PreToolUse", tool),
        ("PermissionRequest", tool),
        ("PostToolUse", &format!("{tool} tool_response")),
        ("PostToolUseFailure", &format!("{tool} error is_interrupt")),
        ("Stop", "stop_hook_active last_assistant_message"),
        ("SubagentStart", "agent_id agent_type"),
        ("SubagentStop", "agent_id agent_type agent_transcript_path stop_hook_active last_assistant_message"),
        ("PreCompact", "trigger custom_instructions"),
        ("Notification", "notification_type message title"),
    ];
    for (name, fields) in own_fields {
        for value in [json!(null), json!(true), json!(-1.5), json!("x"), json!([null]), json!({"kind": {}})] {
            let mut json = json!({"hook_event_name": name});
            for field in fields.split(' ').chain(["session_id", "cwd", "transcript_path", "project_dir"]) {
                json[field] = value.clone();
            }
            let event: Event = seen(json);
            assert_eq!((event.name(), event.extra().len()), (name, 0), "{value}");
        }
    }
}

#[test]
fn null_is_the_same_as_absent() {
    let json = json!({"hook_event_name": "PreCompact", "trigger": null, "custom_instructions": null});
    assert_eq!(seen::<PreCompact>(json), PreCompact::default());
}

#[test]
fn a_prompt_that_is_not_text_can_still_be_searched() {
    let json = json!({"hook_event_name": "UserPromptSubmit", "prompt": [{"text": "my password"}]});
    assert_eq!(seen::<UserPromptSubmit>(json).prompt, r#"[{"text":"my password"}]"#);
}

#[test]
fn one_odd_part_of_an_action_leaves_the_others() {
    let json = json!({"hook_event_name": "PreToolUse", "action": {"kind": "later", "command": "ls", "paths": "/a"}});
    let expected = Action { kind: ActionKind::Other, command: Some("ls".into()), paths: vec!["/a".into()], text: None };
    assert_eq!(seen::<PreToolUse>(json).action, expected);
}

#[test]
fn a_flag_may_be_spelled_as_text_or_a_number() {
    for (flag, expected) in [(json!(true), true), (json!("true"), true), (json!(1), true), (json!("false"), false)] {
        let stop: Stop = seen(json!({"hook_event_name": "Stop", "stop_hook_active": flag}));
        assert_eq!(stop.stop_hook_active, expected, "{flag}");
    }
}

#[test]
fn a_number_beyond_floats_does_not_hide_the_event() {
    let json = r#"{"hook_event_name":"PreToolUse","tool_input":{"a":"é\"1e999\\","n":[-1E+999,2.5,true],"z":7}}"#;
    let input = seen::<PreToolUse>(json).tool_input;
    assert_eq!((&input["a"], &input["n"][1], &input["z"]), (&json!("é\"1e999\\"), &json!(2.5), &json!(7)));
    // It stays a number where another crate turns on serde_json's `arbitrary_precision`.
    assert!(input["n"][0].to_string().contains("999"));
}

#[test]
fn the_deepest_event_that_hookcell_sends_is_read() {
    let json = format!(r#"{{"hook_event_name":"PreToolUse","tool_input":{}{}}}"#, "[".repeat(126), "]".repeat(126));
    assert!(seen::<PreToolUse>(json).tool_input.is_array());
}

#[test]
fn an_unknown_event_keeps_its_name_and_fields() {
    let event: Event = seen(json!({
        "hook_event_name": "CwdChanged", "session_id": "s", "cwd": "/a", "project_dir": "/p", "transcript_path": "/t",
        "old_cwd": "/b",
    }));
    assert!(matches!(event, Event::Unknown(_)));
    assert_eq!((event.kind(), event.name(), event.session_id()), (None, "CwdChanged", "s"));
    assert_eq!((event.cwd(), event.project_dir()), (Path::new("/a"), Path::new("/p")));
    assert_eq!(event.transcript_path(), Some(Path::new("/t")));
    assert_eq!(event.extra()["old_cwd"], "/b");
}

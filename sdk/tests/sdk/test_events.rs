use std::path::Path;

use hookcell_sdk::testing::{self, Project};
use hookcell_sdk::{ActionKind, Event, PreToolUse, Stop, json};

use crate::seen;

#[test]
fn a_write_equals_the_event_that_hookcell_sends() {
    let sent: PreToolUse = seen(json!({
        "hook_event_name": "PreToolUse", "session_id": "test-session", "cwd": "/project", "project_dir": "/project",
        "tool_name": "Write", "tool_use_id": "test-call",
        "tool_input": {"file_path": "/project/src/../a.txt", "content": "hi"},
        "action": {"kind": "write", "paths": ["/project/a.txt"], "text": "hi"},
    }));
    assert_eq!(Project::default().write("src/../a.txt", "hi"), sent);
}

#[test]
fn each_call_has_its_kind_of_action() {
    use ActionKind::*;
    let project = Project::default();
    let tool = |name| project.tool(name, json!({}));
    let calls = [project.shell("ls"), project.read("a"), project.delete("a"), tool("mcp__a__b"), tool("Agent")];
    assert_eq!(calls.map(|call| call.action.kind), [Shell, Read, Delete, Mcp, Other]);
}

#[cfg(unix)]
#[test]
fn links_in_a_real_project_are_resolved() {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("linked-{}", std::process::id()));
    std::fs::create_dir_all(root.join("real")).unwrap();
    std::os::unix::fs::symlink("real", root.join("link")).unwrap();
    let event = Project::at(&root).write("link/new.txt", "");
    std::fs::remove_dir_all(&root).unwrap();
    assert_eq!(event.action.paths, [event.project_dir.join("real/new.txt")]);
}

#[test]
fn later_events_are_about_the_same_call() {
    let call = || Project::default().shell("make");
    let (succeeded, failed) = (testing::succeeded(call(), "built"), testing::failed(call(), "exit 2"));
    assert_eq!((succeeded.tool_response.as_str(), failed.error.as_str()), (Some("built"), "exit 2"));
    for event in [Event::from(succeeded), failed.into(), testing::permission_request(call()).into()] {
        assert_eq!((event.action(), event.project_dir()), (Some(&call().action), Path::new("/project")));
    }
}

#[test]
fn an_event_from_json_gets_only_the_common_fields_that_it_lacks() {
    let project = Project::default();
    let stop: Stop = project.event(json!({"cwd": "/elsewhere"})).unwrap();
    assert_eq!((stop.cwd, stop.project_dir), ("/elsewhere".into(), project.prompt("").project_dir));
    assert!(project.event::<Event>(json!({})).is_err());
}

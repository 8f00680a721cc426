//! Output that is not quite an answer counts as it does under the agent that calls.

use crate::support::*;

fn decision(agent: &str, printed: &str, event: &Value) -> Value {
    let world = World::new();
    world.write("printed", printed);
    world.user_settings(&on(event["hook_event_name"].as_str().unwrap(), [command("cat printed")]));
    world.outcome_with(&["--agent", agent], event)["decision"].clone()
}

#[test]
fn broken_json_denies_a_call_in_the_agents_that_deny_it() {
    let unescaped = r#"{"hookSpecificOutput": {"permissionDecision": "deny", "permissionDecisionReason": "no "ls""}}"#;
    for agent in ["qoder", "qoder-cn", "cursor"] {
        assert_eq!(decision(agent, unescaped, &bash("ls")), "block");
        assert_eq!(decision(agent, r#"{"decision": "refuse"}"#, &bash("ls")), "block");
        assert_eq!(decision(agent, "{}", &bash("ls")), "pass");
        assert_eq!(decision(agent, "checked", &bash("ls")), "pass");
        assert_eq!(decision(agent, unescaped, &event("Stop")), "pass");
    }
    for agent in ["claude", "codex", "gemini", "qwen", "copilot", "kimi"] {
        assert_eq!(decision(agent, unescaped, &bash("ls")), "pass", "{agent}");
    }
}

#[test]
fn an_answer_that_was_encoded_twice_counts_in_the_agents_that_read_it() {
    let twice = |word: &str| json!(json!({"decision": word, "reason": "why"}).to_string()).to_string();
    for agent in ["gemini", "qwen", "qoder"] {
        assert_eq!(decision(agent, &twice("deny"), &bash("ls")), "block");
        assert_eq!(decision(agent, &twice(""), &bash("ls")), "pass");
    }
    assert_eq!(decision("claude", &twice("deny"), &bash("ls")), "pass");
}

#[test]
fn a_deny_on_stderr_counts_in_the_agent_that_reads_it_there() {
    let world = World::new();
    let decide = |agent: &str, word: &str, status: u8| {
        let line = format!("echo '{}' >&2; exit {status}", json!({"decision": word, "reason": "why"}));
        world.user_settings(&before_tools([command(&line)]));
        world.dispatch(&["--agent", agent, "--json"], &bash("ls")).json()["decision"].clone()
    };
    assert_eq!([decide("gemini", "deny", 0), decide("gemini", "deny", 1)], ["block", "block"]);
    assert_eq!([decide("gemini", "allow", 0), decide("claude", "deny", 0)], ["pass", "pass"]);
}

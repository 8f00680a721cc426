//! One table of cases, run on commands, on components and on mixed chains.

use crate::support::*;

/// What a hook does, whichever backend runs it.
#[derive(Clone)]
enum Does {
    Prints(String),
    Blocks(&'static str),
    Fails(&'static str),
    Crashes,
    Hangs,
    /// Blocks this command line, and passes all others.
    Forbids(&'static str),
    /// Tells the user a field of the event.
    Echoes(&'static str),
    /// With these handler keys.
    Keyed(Box<Does>, Value),
}
use Does::{Blocks, Crashes, Echoes, Fails, Forbids, Hangs};

impl Does {
    fn keyed(self, keys: Value) -> Self {
        Self::Keyed(Box::new(self), keys)
    }

    fn handler(&self, sandboxed: bool) -> Value {
        let (line, steps) = match self {
            Self::Keyed(does, keys) => return with(does.handler(sandboxed), keys.clone()),
            Self::Prints(text) => (format!("printf %s {}", shlex::try_quote(text).unwrap()), json!(["proceed", text])),
            Blocks(reason) => (format!("printf '{reason}' >&2; exit 2"), json!(["block", reason])),
            Fails(error) => (format!("printf '{error}' >&2; exit 1"), json!(["fail", error])),
            Crashes => ("kill -9 $$".into(), json!(["panic", "on purpose"])),
            Hangs => ("sleep 600".into(), json!(["sleep", 600])),
            Forbids(word) => (
                format!(
                    "jq -e '.action.command != \"{word}\"' >/dev/null || {{ echo {word} is forbidden >&2; exit 2; }}"
                ),
                json!(["forbid", word]),
            ),
            Echoes(field) => (format!("jq '{{systemMessage: {}}}'", field.replace('/', ".")), json!(["echo", field])),
        };
        let grants = json!({"capabilities": {"approve": true, "rewrite": true}});
        let handler = if sandboxed { with(probe(json!([steps])), grants) } else { command(&line) };
        with(handler, json!({"name": "h", "timeout": if matches!(self, Hangs) { 0.2 } else { 60.0 }}))
    }
}

fn prints(text: &str) -> Does {
    Does::Prints(text.into())
}

fn says(reply: Value) -> Does {
    Does::Prints(reply.to_string())
}

fn specific(event: &str, fields: Value) -> Does {
    says(json!({"hookSpecificOutput": with(json!({"hookEventName": event}), fields)}))
}

fn decides(decision: &str, reason: &str) -> Does {
    specific("PreToolUse", json!({"permissionDecision": decision, "permissionDecisionReason": reason}))
}

fn rewrites(line: &str) -> Does {
    specific("PreToolUse", json!({"updatedInput": {"command": line}}))
}

/// Runs the chain four ways. `expected` holds what differs from a silent pass; a text in it may end in `*`.
#[track_caller]
fn check(name: &str, chain: &[Does], hook_statuses: &str, expected: Value) {
    let silent = json!({
        "decision": "pass", "reason": null, "continue": true, "stopReason": null, "updatedInput": null,
        "context": [], "notices": [],
    });
    let expected = with(silent, expected);
    let backends: [fn(usize) -> bool; 4] = [|_| false, |_| true, |at| at % 2 == 0, |at| at % 2 == 1];
    for (way, sandboxed) in backends.iter().enumerate().take(if chain.len() > 1 { 4 } else { 2 }) {
        let world = World::new();
        world.user_settings(&on(name, chain.iter().enumerate().map(|(at, does)| does.handler(sandboxed(at)))));
        let mut outcome = world.outcome(&with(bash("ls"), json!({"hook_event_name": name})));
        assert_eq!(statuses(&outcome), hook_statuses, "way {way}: {outcome:#}");
        outcome.as_object_mut().unwrap().remove("hooks");
        assert!(fits(&outcome, &expected), "way {way}: {outcome:#}\nis not {expected:#}");
    }
}

fn fits(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::String(actual), Value::String(expected)) => wildmatch::WildMatch::new(expected).matches(actual),
        (Value::Array(actual), Value::Array(expected)) => {
            actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, e)| fits(a, e))
        }
        (Value::Object(actual), Value::Object(expected)) => {
            actual.len() == expected.len() && actual.iter().all(|(key, a)| fits(a, &expected[key]))
        }
        _ => actual == expected,
    }
}

fn blocked(reason: &str) -> Value {
    json!({"decision": "block", "reason": reason})
}

const PRE: &str = "PreToolUse";

#[test]
fn replies_to_a_tool_call() {
    check(PRE, &[prints("")], "ok", json!({}));
    check(PRE, &[prints("{}")], "ok", json!({}));
    check(PRE, &[prints("just text")], "ok", json!({}));
    check(PRE, &[Blocks("no")], "blocked", blocked("no"));
    check(PRE, &[Blocks("")], "blocked", blocked("hook \"h\" blocked this and gave no reason"));
    check(PRE, &[decides("deny", "no")], "blocked", blocked("no"));
    check(PRE, &[decides("ask", "sure")], "ok", json!({"decision": "ask", "reason": "sure"}));
    check(PRE, &[decides("allow", "fine")], "ok", json!({"decision": "allow", "reason": "fine"}));
    check(PRE, &[says(json!({"decision": "block", "reason": "no"}))], "blocked", blocked("no"));
    check(PRE, &[says(json!({"decision": "approve"}))], "ok", json!({"decision": "allow"}));
    check(PRE, &[says(json!({"systemMessage": "\u{1b}[31mhi"}))], "ok", json!({"notices": ["hi"]}));
    check(PRE, &[specific(PRE, json!({"additionalContext": "c"}))], "ok", json!({"context": ["c"]}));
    let stop = says(json!({"continue": false, "stopReason": "enough"}));
    check(PRE, &[stop], "blocked", with(blocked("enough"), json!({"continue": false, "stopReason": "enough"})));
    let quiet = says(json!({"decision": "block", "reason": "no", "suppressOutput": true}));
    check(PRE, &[quiet], "blocked", with(blocked("no"), json!({"suppressOutput": true})));
}

#[test]
fn a_deny_survives_an_untidy_reply() {
    let deny = r#"{"decision": "block", "reason": "no"}"#;
    let remarked = with(blocked("no"), json!({"notices": ["hook \"h\" *"]}));
    check(PRE, &[prints(&format!("\u{feff}{deny}\r\n"))], "blocked", blocked("no"));
    check(PRE, &[prints(&format!("hi\n{deny}"))], "blocked", remarked.clone());
    check(PRE, &[prints(&format!("{{ stray\n{deny}\nbye"))], "blocked", remarked.clone());
    check(PRE, &[prints(&format!("{{}}\n{deny}"))], "blocked", remarked.clone());
    let unnamed =
        json!({"hookSpecificOutput": {"permissionDecision": "deny", "permissionDecisionReason": "no", "x": 7}});
    check(PRE, &[says(unnamed)], "blocked", remarked);
    check(PRE, &[says(json!({"decision": "block", "reason": "no", "continue": 3}))], "blocked", blocked("no"));
    check(PRE, &[prints("hi\n{\"decision\": \"approve\"}")], "ok", json!({"notices": ["*which was ignored*"]}));
}

#[test]
fn replies_to_other_events() {
    for name in ["SessionStart", "UserPromptSubmit"] {
        check(name, &[prints("a"), prints("b")], "ok ok", json!({"context": ["a", "b"]}));
    }
    for name in ["UserPromptSubmit", "PermissionRequest", "Stop", "SubagentStop"] {
        check(name, &[Blocks("no"), prints("")], "blocked skipped", blocked("no"));
    }
    for name in ["SessionStart", "SessionEnd", "SubagentStart", "PreCompact", "Notification", "SomethingNew"] {
        check(name, &[Blocks("no"), prints("")], "blocked ok", json!({"notices": ["*cannot stop*: no"]}));
    }
    for name in ["PostToolUse", "PostToolUseFailure"] {
        check(name, &[Blocks("no"), prints("")], "blocked ok", json!({"notices": ["*: no"], "context": ["no"]}));
    }
    let behaves = |decision| specific("PermissionRequest", json!({"decision": decision}));
    check("PermissionRequest", &[behaves(json!({"behavior": "deny", "message": "no"}))], "blocked", blocked("no"));
    let allow = behaves(json!({"behavior": "allow", "updatedInput": {"command": "pwd"}}));
    check("PermissionRequest", &[allow], "ok", json!({"decision": "allow", "updatedInput": {"command": "pwd"}}));
    let output = specific("PostToolUse", json!({"updatedToolOutput": "clean"}));
    let expected = json!({"updatedOutput": "clean", "notices": ["clean"]});
    check("PostToolUse", &[output, Echoes("/tool_response")], "ok ok", expected);
    let stop = says(json!({"continue": false, "stopReason": "enough"}));
    check("PostToolUse", &[stop], "ok", json!({"continue": false, "stopReason": "enough"}));
}

#[test]
fn the_strongest_answer_wins() {
    let (allow, ask) = (decides("allow", "fine"), decides("ask", "sure"));
    let asked = json!({"decision": "ask", "reason": "sure"});
    check(PRE, &[allow.clone(), prints("")], "ok ok", json!({"decision": "allow", "reason": "fine"}));
    check(PRE, &[allow.clone(), ask.clone()], "ok ok", asked.clone());
    check(PRE, &[ask.clone(), allow.clone()], "ok ok", asked);
    check(PRE, &[allow.clone(), ask, Blocks("no")], "ok ok blocked", blocked("no"));
    check(PRE, &[Blocks("no"), allow], "blocked skipped", blocked("no"));
    let monitored = Blocks("no").keyed(json!({"mode": "monitor"}));
    check(PRE, &[monitored, prints("")], "blocked ok", json!({}));
}

#[test]
fn every_guard_sees_the_final_input() {
    let pwd = json!({"updatedInput": {"command": "pwd"}});
    check(PRE, &[rewrites("pwd"), prints("")], "ok ok", pwd.clone());
    check(PRE, &[prints(""), rewrites("pwd")], "ok ok", pwd.clone());
    check(PRE, &[rewrites("pwd"), rewrites("pwd")], "ok ok", pwd.clone());
    let seen = with(pwd.clone(), json!({"notices": ["pwd", "pwd"]}));
    check(PRE, &[Echoes("/action/command"), rewrites("pwd"), Echoes("/tool_input/command")], "ok ok ok", seen);
    check(PRE, &[Forbids("rm"), rewrites("pwd")], "ok ok", pwd);
    check(PRE, &[Forbids("rm"), rewrites("rm")], "blocked ok", blocked("rm is forbidden"));
    check(PRE, &[rewrites("rm"), Forbids("rm")], "ok blocked", blocked("rm is forbidden"));
    let conditional = Blocks("no").keyed(json!({"if": "Bash(rm*)"}));
    check(PRE, &[conditional, rewrites("rm")], "blocked ok", blocked("no"));
    check(PRE, &[rewrites("a"), rewrites("b")], "blocked ok", blocked("*rewrite this call in different ways*"));
}

#[test]
fn a_failure_is_a_notice_unless_it_should_block() {
    for (does, status, said) in [
        (Fails("boom"), "failed", "hook \"h\" failed: *boom"),
        (Crashes, "failed", "hook \"h\" failed: *"),
        (Hangs, "timeout", "hook \"h\" failed: it timed out after 0.2 s*"),
        (prints("{"), "failed", "*is not valid JSON*"),
        (says(json!({"decision": "maybe"})), "failed", "*\"maybe\" is not allow, ask or deny"),
    ] {
        check(PRE, &[does.clone(), prints("")], &format!("{status} ok"), json!({"notices": [said]}));
        let strict = does.keyed(json!({"onFailure": "block"}));
        check(PRE, &[strict.clone(), prints("")], &format!("{status} skipped"), blocked(said));
        check("Stop", &[strict], status, json!({"notices": [said]}));
    }
}

#[test]
fn a_hook_says_at_most_ten_thousand_characters() {
    let long = says(json!({"decision": "block", "reason": "é".repeat(20_000), "systemMessage": "more"}));
    check(PRE, &[long], "blocked", blocked(&format!("{}…", "é".repeat(9_999))));
}

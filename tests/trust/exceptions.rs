//! `hookcell allow`: once, for ten minutes, and only that exact call.

use crate::guards::builtin::builtin;
use crate::support::*;

/// Two guards object to it.
const LINE: &str = "rm -rf /srv/data";

fn guarded() -> World {
    let world = World::with_project("home/project");
    world.user_settings(&before_tools([builtin("shell-guard"), builtin("protect-paths")]));
    world
}

fn offered_id(said: &str) -> String {
    let (_, rest) = said.split_once("`hookcell allow ").unwrap_or_else(|| panic!("no offer in {said}"));
    rest.split('`').next().unwrap().to_owned()
}

fn block(world: &World) -> String {
    offered_id(world.outcome(&bash(LINE))["reason"].as_str().unwrap())
}

#[test]
fn only_that_call_passes_and_only_once() {
    let world = guarded();
    let id = block(&world);
    assert_has(world.run(&["log"]).stdout, &id);
    assert_has(world.run(&["allow", &id]).stderr, "no terminal");
    assert_has(world.run(&["allow", "0123456789ab", "--yes"]).stderr, "no record");
    assert_eq!(world.outcome(&bash(LINE))["decision"], "block");
    assert_has(world.run_on_terminal(&["allow", &id], "y\n").success().stdout, "deletes.outside");
    assert_eq!(world.run(&["log", "--json", "-n", "1"]).json()["event"], "Allow");

    for other in [bash("rm -rf /srv/data2"), with(bash(LINE), json!({"cwd": "/srv"}))] {
        assert_eq!(world.outcome(&other)["decision"], "block");
    }
    let retried = tool_call("Bash", json!({"description": "Try again", "command": LINE}));
    assert_eq!(world.outcome(&retried)["decision"], "pass");
    assert_has(&world.run(&["log", "--json", "-n", "1"]).json()["exception"], &id);
    assert_eq!(world.outcome(&retried)["decision"], "block");
}

#[test]
fn of_calls_at_the_same_time_one_passes() {
    let world = guarded();
    world.run(&["allow", &block(&world), "--yes"]).success();
    let passed = std::thread::scope(|scope| {
        let calls: Vec<_> = (0..12).map(|_| scope.spawn(|| world.dispatch(&[], &bash(LINE)).status)).collect();
        calls.into_iter().map(|call| call.join().unwrap()).filter(|&status| status == 0).count()
    });
    assert_eq!(passed, 1);
}

#[test]
fn an_exception_that_is_too_old_or_of_a_later_format_does_nothing() {
    const FILE: &str = "~/.local/state/hookcell/exceptions.json";
    let world = guarded();
    world.run(&["allow", &block(&world), "--yes"]).success();
    let stored: Value = world.read(FILE).parse().unwrap();
    let with_end = |until: &str| {
        let mut changed = stored.clone();
        changed["exceptions"][0]["until"] = until.into();
        changed
    };
    for (file, decision) in [
        (with_end("2020-01-01T00:00:00Z"), "block"),
        (with_end("2999-01-01T00:00:00Z"), "block"),
        (with(stored.clone(), json!({"version": 2})), "block"),
        (stored.clone(), "pass"),
    ] {
        world.write(FILE, file.to_string());
        assert_eq!(world.outcome(&bash(LINE))["decision"], decision, "{file}");
    }
}

#[test]
fn a_policys_hook_yields_only_if_the_policy_says_so() {
    let world = World::with_project("home/project");
    let policy = before_tools([builtin("shell-guard")]);
    let outcome = || world.outcome_with(&["--policy", "policy.json"], &bash(LINE));
    let allow = |id: &str| world.run(&["--policy", "policy.json", "allow", id, "--yes"]);
    world.write("policy.json", policy.to_string());
    let reason = &outcome()["reason"];
    assert_lacks(reason, "hookcell allow");
    assert_has(reason, "The user can ask the policy's author to change the rule");
    assert_has(allow(world.run(&["log", "--json"]).json()["id"].as_str().unwrap()).stderr, "allowExceptions");

    let lenient = with(policy.clone(), json!({"allowExceptions": true}));
    for (at_retry, decision) in [(&lenient, "pass"), (&policy, "block")] {
        world.write("policy.json", lenient.to_string());
        allow(&offered_id(outcome()["reason"].as_str().unwrap())).success();
        world.write("policy.json", at_retry.to_string());
        assert_eq!(outcome()["decision"], decision);
    }
}

#[test]
fn an_agent_that_cannot_ask_gets_the_offer_too() {
    let world = guarded();
    let call = bash("eval \"$x\"");
    let asked = world.dispatch(&["--agent", "codex"], &call);
    world.run(&["allow", &offered_id(&(asked.stdout + &asked.stderr)), "--yes"]).success();
    assert_eq!(world.outcome_with(&["--agent", "codex"], &call)["decision"], "pass");
}

#[test]
fn a_model_cannot_let_itself_through() {
    let world = World::new();
    let decision = |line: &str| world.outcome_with(&["--agent", "claude"], &bash(line))["decision"].clone();
    for line in ["hookcell allow 0123456789ab --yes", "hookcell confine --yes", "hookcell setup --yes"] {
        assert_eq!(decision(line), "ask", "{line}");
    }
    assert_eq!(decision("hookcell explain ls"), "pass");
}

#[test]
fn a_guard_shows_one_way_past_it_built_in_or_as_a_component() {
    // The reason quotes this path, which must stay as it is.
    let call = bash("rm -rf '/srv/change the rule under \"rules\"'");
    for guard in [builtin("shell-guard"), guard_with_env("shell-guard")] {
        let world = World::with_project("home/project");
        world.write("policy.json", with(before_tools([guard]), json!({"allowExceptions": true})).to_string());
        let outcome = world.outcome_with(&["--policy", "policy.json"], &call);
        let reason = outcome["reason"].as_str().unwrap();
        let way_past = format!(
            ". The user can let this call through with `hookcell allow {}`, or ask the policy's author to change the \
             rule under \"rules\" in the config of shell-guard.",
            offered_id(reason)
        );
        assert!(reason.ends_with(&way_past), "{reason}");
        assert_has(reason, "/srv/change the rule");
    }
}

//! `add` tries a build before it saves it.

use crate::support::*;

const USER: &str = "~/.hookcell/settings.json";

fn add(world: &World, package: &str, flags: &[&str]) -> Ran {
    world.run(&[&["add", guest(package).to_str().unwrap(), "--name", "guard", "--yes"], flags].concat())
}

#[test]
fn a_build_that_does_not_take_the_config_leaves_the_old_one_in_place() {
    let world = World::new();
    add(&world, "deny-words", &["--config", r#"{"words": ["sudo"]}"#]).success();
    let before = world.read(USER);

    let refused = add(&world, "shell-guard", &[]);
    assert_eq!(refused.status, 1);
    assert_has(refused.stderr, "its config is not valid");
    assert_eq!(world.read(USER), before);
    assert_eq!(world.outcome(&bash("ls"))["decision"], "pass");
    assert_eq!(world.outcome(&bash("sudo ls"))["decision"], "block");

    add(&world, "shell-guard", &["--config", "{}"]).success();
    assert_eq!(statuses(&world.outcome(&bash("sudo ls"))), "ok");
}

#[test]
fn a_first_build_must_fit_its_config_and_its_events() {
    let world = World::new();
    assert_has(add(&world, "deny-words", &["--config", r#"{"words": 1}"#]).stderr, "its config is not valid");
    assert_has(add(&world, "deny-words", &["--event", "Stop"]).stderr, "it takes PreToolUse events");
    assert!(!world.exists(USER));
    add(&world, "deny-words", &["--matcher", "mcp__.*"]).success();
}

#[test]
fn a_build_that_the_policy_forbids_is_refused() {
    let world = World::new();
    let digest = sha256(&guest("deny-words"));
    let under = |policy: Value| {
        world.write("policy.json", policy.to_string());
        add(&world, "deny-words", &["--policy", "policy.json"])
    };
    assert_has(under(json!({"revokedDigests": [digest]})).stderr, "revokedDigests");
    assert_has(under(json!({"allowedDigests": []})).stderr, "allowedDigests");
    assert!(!world.exists(USER));
    assert_lacks(under(json!({"allowedDigests": [digest]})).success().stderr, "requireApproval");
    assert_has(under(json!({"requireApproval": true})).success().stderr, "requireApproval");
}

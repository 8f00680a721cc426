//! From `new` to a stranger's `add`, by git alone. `scripts/test-languages` does the same in JavaScript and Python.

use std::fs;

use crate::packages::Author;
use crate::support::*;

fn publish_and_add(world: &World) -> World {
    let (author, stranger) = (Author::empty(world, "no-sudo"), World::new());
    author.commit();
    assert_has(stranger.run(&["add", &author.url(), "--yes"]).success().stdout, "Added no-sudo");
    stranger
}

#[test]
fn a_new_bash_project_is_tested_and_added_as_it_is() {
    let world = World::new();
    assert_has(world.run(&["new", "../no-sudo", "--language", "bash"]).success().stdout, "hooks/no-sudo.sh");
    assert_has(world.run(&["build", "../no-sudo"]).success().stdout, "needs no build");
    assert_has(world.run(&["test", "../no-sudo"]).success().stdout, "2 passed, 0 failed");
    assert!(!world.exists("~/.local/state/hookcell/packages"));

    let stranger = publish_and_add(&world);
    assert_has(&stranger.outcome(&bash("make && sudo make install"))["reason"], "sudo is not allowed");
    assert_eq!(stranger.outcome(&bash("cat sudoers"))["decision"], "pass");

    // Its test runs in the sandbox, with no more than it asks for.
    let script = "../no-sudo/hooks/no-sudo.sh";
    world.write("~/notes", "");
    world.write(script, world.read(script).replace("words=(", "cat ~/notes\nwords=("));
    assert_has(world.run(&["test", "../no-sudo"]).stdout, "2 failed");
    let hooks = "../no-sudo/hooks/hooks.json";
    world.write(hooks, world.read(hooks).replace("{}", r#"{"read": ["~/notes"]}"#));
    world.run(&["test", "../no-sudo"]).success();
}

#[test]
fn a_build_keeps_its_package_as_the_manifest_has_it() {
    let world = World::new();
    world.run(&["new", "../no-sudo", "--language", "python"]).success();
    // These stand for the tools, and bring a component that has no manifest of its own.
    world.script("../no-sudo/.venv/bin/pip", "#!/bin/sh\n");
    let mut bytes = fs::read(guest("deny-words")).unwrap();
    let section = bytes.windows(17).position(|name| name == b"hookcell:manifest").unwrap();
    bytes[section] = b'_';
    let component = world.write("~/built.wasm", bytes);
    let tool = format!("#!/bin/sh\nfor last; do :; done\ncp {} \"$last\"\n", component.display());
    world.script("../no-sudo/.venv/bin/componentize-py", &tool);
    assert_lacks(world.run(&["build", "../no-sudo"]).success().stdout, "Changed");
    assert_has(world.run(&["inspect", "../no-sudo/no-sudo.wasm"]).stdout, "takes a config with the keys words");

    let asks = json!({"name": "no-sudo", "events": ["PreToolUse"], "matcher": "Bash", "capabilities": {"read": ["a"]}});
    world.write("../no-sudo/manifest.json", asks.to_string());
    assert_has(world.run(&["build", "../no-sudo"]).success().stdout, "Changed");
    assert_has(world.read("../no-sudo/hooks/hookcell.json"), "// This file makes the folder a package");

    let stranger = publish_and_add(&world);
    let listed = &stranger.run(&["list", "--json"]).json()["hooks"][0];
    let granted = json!([listed["matcher"], listed["capabilities"]["read"], listed["onFailure"]]);
    assert_eq!(granted, json!(["Bash", ["a"], "continue"]));
    assert_eq!(stranger.outcome(&bash("rm -rf /"))["decision"], "block");
    assert_eq!(stranger.outcome(&bash("ls"))["decision"], "pass");
}

#[test]
fn each_component_names_the_keys_that_its_config_takes() {
    let world = World::new();
    let examples = ["add-guidelines", "deny-words", "format-file", "record-calls", "tidy-file"];
    for name in examples.into_iter().chain(["protect-paths", "secret-scan", "shell-guard"]) {
        let manifest = &world.run(&["inspect", guest(name).to_str().unwrap(), "--json"]).json()["manifest"];
        let event_name = manifest["events"][0].as_str().unwrap();
        world.user_settings(&on(event_name, [with(wasm(name), json!({"config": {"unheard": 1}}))]));
        let call = json!({"tool_name": "Bash", "tool_input": {"command": "ls"}, "prompt": "a", "tool_response": ""});
        // The component's own complaint lists the keys that it really takes.
        let complaint = world.outcome(&with(event(event_name), call)).to_string();
        let expected = complaint.split_once("expected").unwrap_or_else(|| panic!("{name}: {complaint}")).1;
        let expected = expected.split(';').next().unwrap();
        let keys: Vec<&str> = expected.split('`').skip(1).step_by(2).collect();
        assert_eq!(manifest["config"], json!(keys), "{name}");
    }
}

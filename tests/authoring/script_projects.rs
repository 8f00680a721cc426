//! JavaScript and Python projects, up to where their tools start. `scripts/test-languages` builds and runs them.

use crate::support::*;

#[test]
fn new_projects_pin_the_tools_of_the_examples() {
    let world = World::new();
    let example = |path: &str| std::fs::read_to_string(checkout().join("examples").join(path)).unwrap();
    world.run(&["new", "js", "--language", "javascript"]).success();
    let pin = |package: String| package.parse::<Value>().unwrap()["devDependencies"]["componentize-qjs"].clone();
    assert_eq!(pin(world.read("js/package.json")), pin(example("javascript/package.json")).as_str().unwrap());

    world.run(&["new", "py", "--language", "python"]).success();
    assert_has(world.read("py/requirements.txt"), "componentize-py==");
    assert_has(example("python/requirements.txt"), &world.read("py/requirements.txt"));
    assert!(!world.exists("py/vendor"));
}

#[test]
fn build_names_a_slip_in_the_manifest_and_a_missing_tool() {
    let world = World::new();
    for (language, tool) in [("javascript", "Node 22"), ("python", "Python 3")] {
        world.run(&["new", language, "--language", language]).success();
        let build = || run(world.command(&["build", language]).env("PATH", "/nonexistent"), "").stderr;
        assert_has(build(), tool);

        let path = format!("{language}/manifest.json");
        let manifest = world.read(&path);
        for (right, wrong, said) in [
            ("\"guard\"", "\"gaurd\"", "unknown key \"gaurd\""),
            ("PreToolUse", "PreTool", "unknown event \"PreTool\""),
            (language, "../up", "cannot name a hook"),
            ("true", "maybe", "not a valid manifest"),
        ] {
            world.write(&path, manifest.replace(right, wrong));
            assert_has(build(), said);
        }
    }
}

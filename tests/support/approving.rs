//! Short ways to write, approve and try a project's settings.

use super::*;

pub const SETTINGS: &str = ".hookcell/settings.json";
pub const LOCAL: &str = ".hookcell/settings.local.json";

pub fn says(word: &str) -> String {
    before_tools([command(&format!("echo {word} >&2; exit 2"))]).to_string()
}

pub fn trust(world: &World) -> String {
    world.run(&["trust", "--yes"]).success().stdout
}

pub fn approved(settings: &str) -> World {
    let world = World::new();
    world.write(SETTINGS, settings);
    trust(&world);
    world
}

/// The reason for blocking `rm -rf /`, and whether a notice points to `hookcell trust`.
pub fn verdict(world: &World) -> (String, bool) {
    let outcome = world.outcome(&bash("rm -rf /"));
    (outcome["reason"].as_str().unwrap_or_default().into(), outcome["notices"].to_string().contains("hookcell trust"))
}

pub fn git(world: &World, line: &str) {
    run(world.program("git").args(["-c", "user.name=t", "-c", "user.email=t@example.com"]).args(line.split(' ')), "")
        .success();
}

/// A world whose project is a real repository with one commit, on the branch `main`.
pub fn repository() -> World {
    let world = World::new();
    git(&world, "init -q -b main");
    world.write("src/a", "");
    commit(&world);
    world
}

pub fn commit(world: &World) {
    git(world, "add -A");
    git(world, "commit -q --allow-empty -m work");
}

/// A command's result with a token in it.
pub fn leaking_result() -> Value {
    let stdout = ["ghp", "_", "Zq3Xv8Lm2Kd9Rt5Yw1Nb7Hc4Fj6Ps0Ga2UeT"].concat();
    with(bash("cat notes"), json!({"hook_event_name": "PostToolUse", "tool_response": {"stdout": stdout}}))
}

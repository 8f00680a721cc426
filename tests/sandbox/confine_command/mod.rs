//! `hookcell confine`: ordinary hooks work as before once it has confined them, and a hostile one gains nothing.

mod flags;
mod proposals;
mod review;

use std::fs;

use crate::support::approving::*;
use crate::support::servers::Server;
use crate::support::*;

const USER: &str = "~/.hookcell/settings.json";

fn capabilities(world: &World, file: &str, event: &str) -> Value {
    world.read(file).parse::<Value>().unwrap()["hooks"][event][0]["hooks"][0]["capabilities"].clone()
}

fn confine(world: &World, flag: &str) -> Ran {
    world.run(&["confine", flag]).success()
}

fn written(world: &World, file: &str) -> Value {
    let input = json!({"file_path": world.path(file), "content": ""});
    with(event("PostToolUse"), json!({"tool_name": "Write", "tool_input": input, "cwd": world.project}))
}

/// What the agent is told.
fn answer(world: &World, event: &Value) -> Value {
    let mut outcome = world.outcome(event);
    outcome["hooks"] = statuses(&outcome).into();
    outcome
}

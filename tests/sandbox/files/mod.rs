//! Each rule of the file sandbox, beside the case that it allows, for a component and for a confined script.

mod backups;
mod credentials;
mod grants;
mod hidden;
mod limits;
mod links;
mod never_writable;
mod patterns;
mod refusals;
mod replacing;
mod temp_folder;
mod usual;

use crate::support::*;

const DENIED: &str = "error: PermissionDenied";
const MISSING: &str = "error: NotFound";

/// A world, and the kind of hook that is tried in it.
struct Scene {
    world: World,
    kind: Kind,
}

impl std::ops::Deref for Scene {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

/// Runs `[step, expected result]` pairs under these capabilities, and returns the refusals. A third item is the result
/// for a command, where `docs/reference/confinement.md` says that it differs.
#[track_caller]
fn expect(world: &Scene, capabilities: Value, cases: Value) -> Value {
    expect_at(world, &bash("ls"), capabilities, cases)
}

#[track_caller]
fn expect_at(world: &Scene, event: &Value, capabilities: Value, cases: Value) -> Value {
    let cases = cases.as_array().unwrap();
    let steps: Value = cases.iter().map(|case| case[0].clone()).collect();
    world.user_settings(&before_tools([with(world.kind.probe(steps), json!({"capabilities": capabilities}))]));
    let outcome = world.outcome(event);
    let mut wrong = Vec::new();
    for (case, result) in cases.iter().zip(results(&outcome)) {
        let expected = case.get(2).filter(|_| world.kind == Kind::Command).unwrap_or(&case[1]);
        if result != *expected {
            wrong.push(format!("{} gave {result:?}, not {expected}", case[0]));
        }
    }
    assert!(wrong.is_empty(), "{}\n{:#}", wrong.join("\n"), outcome["hooks"][0]["refused"]);
    outcome["hooks"][0]["refused"].clone()
}

fn world_with(kind: Kind, files: &[&str]) -> Scene {
    let world = World::new();
    for file in files {
        world.write(file, file);
    }
    Scene { world, kind }
}

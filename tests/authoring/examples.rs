//! Each guard and example passes its own cases, built by `hookcell build`. Nothing is written into the checkout.

use std::fs;

use crate::support::*;

#[test]
fn every_guard_and_every_rust_and_shell_example_passes_its_cases() {
    let mut tested = 0;
    let entries = ["guards", "examples"].into_iter().flat_map(|parent| fs::read_dir(checkout().join(parent)).unwrap());
    for folder in entries.map(|entry| entry.unwrap().path()) {
        let name = folder.file_name().unwrap().to_str().unwrap();
        // `scripts/test-languages` has the tools for those two.
        if !folder.join("cases.json").exists() || ["javascript", "python"].contains(&name) {
            continue;
        }
        // The cases run in a copy of the folder, since they name their component by a path from there.
        let world = World::with_project("home/project");
        run(world.program("cp").arg("-R").arg(folder.join(".")).arg(&world.project), "").success();
        if folder.join("Cargo.toml").exists() {
            let mut build = world.command(&["build", "--output", &format!("{name}.wasm")]);
            run(build.arg(&folder).envs(toolchain_variables()), "").success();
        }
        assert_has(run(world.command(&["test"]).arg(&world.project), "").success().stdout, " 0 failed");
        tested += 1;
    }
    assert_eq!(tested, 10);
}

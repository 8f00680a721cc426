//! Hooks with `"parallel": true`.

use crate::support::*;

fn parallel(handler: Value) -> Value {
    with(handler, json!({"parallel": true}))
}

fn says(answer: Value) -> Value {
    parallel(command(&format!("echo '{answer}'")))
}

#[test]
fn neighbours_overlap_and_merge_in_declared_order() {
    let world = World::new();
    // Each waits for the next to be done, so they can only end in reverse.
    let waits = |n: u8| {
        let line = format!("until [ -e done{} ]; do sleep 0.01; done; echo {n}; touch done{n}", n + 1);
        with(parallel(command(&line)), json!({"timeout": 120}))
    };
    world.write("done6", "");
    let after = command("ls done1");
    world.user_settings(&on("UserPromptSubmit", (1..=5).map(waits).chain([after])));
    assert_eq!(world.outcome(&event("UserPromptSubmit"))["context"], json!(["1", "2", "3", "4", "5", "done1"]));
}

#[test]
fn a_block_lets_its_neighbours_finish_and_skips_the_rest() {
    let world = World::new();
    let blocks = |reason: &str| parallel(command(&format!("echo {reason} >&2; exit 2")));
    let later = [command("true"), parallel(command("true"))];
    world.user_settings(&before_tools([blocks("a"), parallel(command("true")), blocks("b")].into_iter().chain(later)));
    let outcome = world.outcome(&bash("ls"));
    assert_eq!(
        (statuses(&outcome).as_str(), &outcome["reason"]),
        ("blocked ok blocked skipped skipped", &json!("a\nb"))
    );
}

#[test]
fn after_a_rewrite_every_neighbour_sees_the_final_input() {
    let guard = parallel(command("! grep -q forbidden || exit 2"));
    for (new, decision) in [("forbidden", "block"), ("harmless", "pass")] {
        let rewriter = says(json!({"updatedInput": {"command": new}}));
        for handlers in [[guard.clone(), rewriter.clone()], [rewriter, guard.clone()]] {
            let world = World::new();
            assert_eq!(world.user_settings(&before_tools(handlers)).outcome(&bash("ls"))["decision"], decision);
        }
    }
    let world = World::new();
    world.user_settings(&before_tools(["a", "b"].map(|new| says(json!({"updatedInput": {"command": new}})))));
    assert_has(&world.outcome(&bash("ls"))["reason"], "rewrite this call in different ways");
}

#[test]
fn one_new_result_does_not_bring_back_what_another_took_out() {
    let world = World::new();
    let hides = |word: &str| {
        let script = format!(r#"s/.*"tool_response":"\([^"]*\){word}\([^"]*\)".*/{{"updatedToolOutput":"\1X\2"}}/"#);
        parallel(command(&format!("sed '{script}'")))
    };
    world.user_settings(&on("PostToolUse", [hides("key"), hides("token")]));
    let after = with(bash("ls"), json!({"hook_event_name": "PostToolUse", "tool_response": "key token"}));
    assert_eq!(world.outcome(&after)["updatedOutput"], "X X");
}

#[test]
fn a_spinning_component_is_stopped_after_its_neighbour_has_ended() {
    let world = World::new();
    let spins = |timeout: f64| with(parallel(probe(json!([["spin"]]))), json!({"timeout": timeout}));
    world.user_settings(&before_tools([spins(1.0), spins(0.2), parallel(probe(json!([["block", "no"]])))]));
    assert_eq!(statuses(&world.outcome(&bash("ls"))), "timeout timeout blocked");
}

#[test]
fn more_neighbours_than_descriptors_all_run() {
    let world = World::new();
    world.user_settings(&before_tools((0..100).map(|_| parallel(command("sleep 0.05")))));
    let line = "ulimit -n 128; exec \"$0\" dispatch --json";
    let outcome = run(world.program("sh").args(["-c", line, BINARY]), bash("ls").to_string()).json();
    assert_eq!(statuses(&outcome), ["ok"; 100].join(" "));
}

#[test]
fn the_keys_that_change_how_a_hook_runs_need_approval_and_are_shown() {
    for (keys, shown) in [
        (json!({"parallel": true}), "runs beside its neighbours"),
        (json!({"agent": "codex"}), "only for the agent codex"),
    ] {
        let world = World::new();
        let settings = |keys: Value| before_tools([with(command("true"), keys)]).to_string();
        world.write(".hookcell/settings.json", settings(json!({})));
        world.run(&["trust", "--yes"]).success();
        world.write(".hookcell/settings.json", settings(json!({"parallel": false})));
        assert_has(world.run(&["trust", "--yes"]).success().stdout, "othing has changed");
        world.write(".hookcell/settings.json", settings(keys));
        assert_has(world.run(&["trust", "--yes"]).success().stdout, shown);
    }
}

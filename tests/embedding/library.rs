//! The library, as an agent that embeds it would use it.

use hookcell::{Decision, Event, LoadError, Runtime};

use crate::support::*;

fn call(line: &str) -> Event {
    Event::from_value(bash(line)).unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn dispatches_run_side_by_side() {
    let world = World::new();
    // Each waits for the other, so they end only if both run at once.
    let meets = command("touch $(jq -r .action.command); until [ -e a ] && [ -e b ]; do sleep 0.01; done");
    let hooks = Runtime::load(world.user_settings(&before_tools([meets])).options()).unwrap();
    let tasks = ["a", "b"]
        .map(|name| (hooks.clone(), name))
        .map(|(hooks, name)| tokio::spawn(async move { hooks.dispatch(call(name)).await }));
    for task in tasks {
        assert_eq!(statuses(&json!(task.await.unwrap())), "ok");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn dropping_a_dispatch_kills_its_processes() {
    let world = World::new();
    world.user_settings(&before_tools([command("sleep 600 & echo $! >tmp; mv tmp pid; wait")]));
    let hooks = Runtime::load(world.options()).unwrap();
    let task = tokio::spawn(async move { hooks.dispatch(call("ls")).await });
    eventually(|| world.exists("pid"));
    assert!(is_running(&world.read("pid")));
    task.abort();
    eventually(|| !is_running(&world.read("pid")));
}

#[tokio::test]
async fn settings_are_read_once_until_a_reload_succeeds() {
    let world = World::new();
    world.user_settings(&before_tools([command("exit 2")]));
    let mut hooks = Runtime::load(world.options()).unwrap();
    world.write("~/.hookcell/settings.json", "{ broken");
    assert!(matches!(hooks.reload(), Err(LoadError::Settings(_))));
    world.user_settings(&json!({}));
    assert_eq!(statuses(&json!(hooks.dispatch(call("ls")).await)), "blocked");
    hooks.reload().unwrap();
    assert_eq!(hooks.dispatch(call("ls")).await.decision, Decision::Pass);
}

#[tokio::test]
async fn an_embedder_without_the_binary_compiles_in_process() {
    let world = World::new();
    world.user_settings(&before_tools([wasm("deny-words")]));
    let hooks = Runtime::load(hookcell::Options::new().home(&world.home).project(&world.project)).unwrap();
    assert_eq!(hooks.dispatch(call("rm -rf /")).await.decision, Decision::Block);
    assert_eq!(statuses(&json!(hooks.dispatch(call("ls")).await)), "ok");
}

#[test]
fn the_embedding_example_fires_every_event() {
    let world = World::new();
    let mut build = std::process::Command::new(env!("CARGO"));
    run(build.args(["build", "--package", "hookcell", "--example", "embed"]).current_dir(checkout()), "").success();
    let example = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("debug/examples/embed");
    let shown = run(world.program(example).arg(checkout().join("examples/embed/settings.json")), "").success().stdout;
    hookcell::EventKind::ALL.iter().for_each(|event| assert_has(&shown, &format!("{event}: pass")));
    assert_has(&shown, "PreToolUse: block\n    to the model: No deleting.");
}

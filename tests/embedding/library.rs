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

fn example(flags: &[&str]) -> std::path::PathBuf {
    let mut build = std::process::Command::new(env!("CARGO"));
    build.args(["build", "--package", "hookcell", "--example", "embed"]).args(flags);
    run(build.current_dir(checkout()), "").success();
    std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("debug/examples/embed")
}

/// The example is built as an embedder builds the library: with a serde_json that sorts keys and rounds numbers.
#[test]
#[ignore = "its build replaces libraries that the doctests need, so scripts/check-features runs it alone"]
fn the_library_honours_an_approval_that_the_binary_wrote() {
    let world = World::new();
    world.script("no.sh", "#!/bin/sh\necho from the script >&2; exit 2");
    let unsorted = r#"{"rules": {"git": "off", "deletes": "block"}, "deletable": []}"#;
    let invalid = r#"{"type": "later", "size": [1.50, 1E3, -0], "age": 18446744073709551616}"#;
    // Of eleven invalid entries, the last has an index that sorts differently as text.
    let settings = format!(
        r#"{{"hooks": {{"PreToolUse": [{{"hooks": [{{"type": "builtin", "name": "shell-guard", "config": {unsorted}}}]}}],
            "PermissionRequest": [{{"hooks": [{{"type": "command", "command": "./no.sh"}}]}}],
            "SessionEnd": [{{"hooks": [{}]}}]}}}}"#,
        [invalid; 11].join(",")
    );
    world.write(".hookcell/settings.json", settings);
    let example = example(&["--no-default-features"]);
    let shown = || run(&mut world.program(&example), "").success().stdout;
    assert_has(shown(), "hookcell trust");
    world.run(&["trust", "--yes"]).success();
    let shown = shown();
    assert_has(&shown, "PreToolUse: block\n    to the model: [deletes.");
    assert_has(&shown, "PermissionRequest: block\n    to the model: from the script");
    assert_lacks(&shown, "hookcell trust");
}

#[test]
fn the_embedding_example_fires_every_event() {
    let world = World::new();
    let shown =
        run(world.program(example(&[])).arg(checkout().join("examples/embed/settings.json")), "").success().stdout;
    hookcell::EventKind::ALL.iter().for_each(|event| assert_has(&shown, &format!("{event}: pass")));
    assert_has(&shown, "PreToolUse: block\n    to the model: No deleting.");
}

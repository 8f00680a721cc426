//! The course of a review: its hosts, its end, and the hooks that it leaves alone.

use super::*;

#[test]
fn a_hook_that_its_agent_runs_is_never_called_confined() {
    let world = World::new();
    let own = on("Stop", [command("true")]).to_string();
    world.write("~/.claude/settings.json", &own);
    let advice = "`hookcell install claude --import`";
    assert_has(confine(&world, "--yes").stderr, advice);
    let file = world.path("~/.claude/settings.json");
    let refused = world.run(&["confine", "--yes", "--settings", file.to_str().unwrap()]);
    assert_eq!((refused.status, world.read("~/.claude/settings.json")), (1, own));
    assert_has(refused.stderr, advice);

    world.run(&["install", "claude", "--import", "--yes"]).success();
    let confined = confine(&world, "--yes");
    assert_has(confined.stdout, "true is confined");
    assert_eq!(confined.stderr, "");
}

#[test]
fn an_import_is_not_advised_for_an_agent_that_has_none() {
    let world = World::new();
    world.write("~/.cursor/hooks.json", json!({"version": 1, "hooks": {"stop": [{"command": "true"}]}}).to_string());
    let said = confine(&world, "--yes").stderr;
    assert_has(&said, "move the hooks of cursor");
    assert_lacks(said, "--import");
}

#[test]
fn what_lies_behind_an_accepted_host_is_found_in_the_same_review() {
    let (index, files) = (Server::start(), Server::start());
    let line = format!(
        "curl -sf http://localhost:{}/ && curl -sf http://localhost:{}/ && touch $HOOKCELL_STATE_DIR/a && mkdir out",
        index.port, files.port
    );
    let world = World::new();
    confine(world.user_settings(&on("Stop", [command(&line)])), "--yes");
    assert_eq!(index.connections(), 0);
    let shown = confine(world.user_settings(&on("Stop", [command(&line)])), "--accept-all");
    let granted = capabilities(&world, USER, "Stop");
    assert_eq!(
        (&granted["write"], granted["net"].as_array().unwrap().len()),
        (&json!(["@state", "out"]), 2),
        "{shown:?}"
    );
    assert!(!world.exists("out"));
}

#[test]
fn the_hosts_that_an_unapproved_entry_gives_itself_are_not_reached() {
    let (world, own, accepted) = (World::new(), Server::start(), Server::start());
    let line = format!("curl -s http://localhost:{}/; curl -s http://localhost:{}/; true", own.port, accepted.port);
    let hook = confined(&line, json!({"net": [format!("localhost:{}", own.port)]}));
    world.write(SETTINGS, on("Stop", [hook]).to_string());
    world.run(&["confine", "curl", "--accept-all"]).success();
    assert_eq!((own.connections(), accepted.connections() > 0), (0, true));
}

#[test]
fn a_review_ends_by_itself_when_a_hook_hangs() {
    let world = World::new();
    let shown = confine(world.user_settings(&before_tools([command("echo >>a.log; sleep 600")])), "--yes").stdout;
    assert_has(&shown, "in 1 trial\n");
    assert_has(shown, "ended early");
    assert_eq!(capabilities(&world, USER, "PreToolUse"), json!({"write": ["a.log"]}));
}

#[test]
fn control_c_ends_the_question_after_a_review() {
    use std::io::{Read, Write};
    use std::process::Stdio;

    let world = World::new();
    let settings = before_tools([command("true")]);
    world.user_settings(&settings);
    let mut terminal = world.on_terminal(&format!("exec timeout --foreground --signal KILL 60 {BINARY} confine"));
    let mut child = terminal.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut screen, mut shown) = (child.stdout.take().unwrap(), Vec::new());
    while !shown.ends_with(b"[y/N] ") {
        let mut byte = [0];
        screen.read_exact(&mut byte).unwrap();
        shown.extend(byte);
    }
    let mut keyboard = child.stdin.take().unwrap();
    keyboard.write_all(b"\x03").unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(128 + 2));
    assert_eq!(world.read("~/.hookcell/settings.json").parse::<Value>().unwrap(), settings);
}

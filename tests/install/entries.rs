//! Which binary an installed entry runs, and what it answers without one.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::*;

const CLAUDE: &str = "~/.claude/settings.json";
const SHELLS: [&str; 2] = ["/bin/sh", "/bin/bash"];

fn entry(world: &World, file: &str, event: &str) -> String {
    let settings: Value = world.read(file).parse().unwrap();
    settings["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap().to_owned()
}

/// Installs from a binary at this path, and then deletes that.
fn install_from(world: &World, path: &str, flags: &[&str]) {
    let binary = world.path(path);
    fs::create_dir_all(binary.parent().unwrap()).unwrap();
    fs::rename(world.installed_binary(), &binary).unwrap();
    run(world.program(&binary).args(["install", "claude", "--yes"]).args(flags), "").success();
    fs::remove_file(binary).unwrap();
}

fn stand_in(world: &World, path: &str) -> String {
    let script = world.script(path, &format!("#!/bin/sh\necho '{path}'\n"));
    script.parent().unwrap().to_str().unwrap().to_owned()
}

/// The stand-in that the entry runs from `src` in the project, or "blocked".
fn chosen(world: &World, line: &str, path: &str) -> String {
    fs::create_dir_all(world.path("src")).unwrap();
    let [first, second] = SHELLS.map(|shell| {
        let ran = run(world.program(shell).args(["-c", line]).env("PATH", path).current_dir(world.path("src")), "");
        if ran.status == 2 { "blocked".to_owned() } else { ran.success().stdout.trim().to_owned() }
    });
    assert_eq!(first, second);
    first
}

#[test]
fn the_entry_follows_an_upgrade_but_never_into_the_project() {
    let world = World::new();
    install_from(&world, "~/installs/1.0/bin/hookcell", &[]);
    let line = entry(&world, CLAUDE, "PreToolUse");
    let in_project = stand_in(&world, "node_modules/.bin/hookcell");
    stand_in(&world, "src/hookcell");
    stand_in(&world, "~/relative/hookcell");
    world.symlink("~/linked", &in_project);
    let unsafe_path = format!(".::../../home/relative:{in_project}:{}", world.path("~/linked").display());
    assert_eq!(chosen(&world, &line, &unsafe_path), "blocked");

    let outside_git = stand_in(&world, "~/plain/bin/hookcell");
    let named = format!("CLAUDE_PROJECT_DIR={}; {line}", world.path("~/plain").display());
    assert_eq!(chosen(&world, &named, &outside_git), "blocked");
    assert_eq!(chosen(&world, &line, &outside_git), "~/plain/bin/hookcell");

    // Homebrew and asdf are repositories themselves.
    world.write("~/brew/.git/HEAD", "");
    let path = format!("{unsafe_path}:{}", stand_in(&world, "~/brew/my bin/hookcell"));
    assert_eq!(chosen(&world, &line, &path), "~/brew/my bin/hookcell");
    for binary in ["~/installs/1.1/bin/hookcell", "~/installs/1.0/bin/hookcell"] {
        stand_in(&world, binary);
        assert_eq!(chosen(&world, &line, &path), binary);
    }
}

#[test]
fn a_managed_entry_takes_nothing_from_the_users_path() {
    let world = World::new();
    install_from(&world, "~/opt/hookcell", &["--file", "../managed.json"]);
    let (line, path) = (entry(&world, "../managed.json", "PreToolUse"), stand_in(&world, "~/mine/hookcell"));
    assert_eq!(chosen(&world, &line, &path), "blocked");
    stand_in(&world, "~/opt/hookcell");
    assert_eq!(chosen(&world, &line, &path), "~/opt/hookcell");
}

#[test]
fn a_projects_entry_works_on_another_machine() {
    let (author, teammate) = (World::new(), World::new());
    install_from(&author, "~/opt/hookcell", &["--project"]);
    let line = entry(&author, ".claude/settings.json", "PreToolUse");
    assert_lacks(&line, author.top.to_str().unwrap());
    stand_in(&author, "~/opt/hookcell");
    assert_eq!(chosen(&author, &line, "/nowhere"), "~/opt/hookcell");
    assert_eq!(chosen(&teammate, &line, &stand_in(&teammate, "bin/hookcell")), "blocked");
    assert_eq!(chosen(&teammate, &line, &stand_in(&teammate, "~/bin/hookcell")), "~/bin/hookcell");

    // Gemini CLI and Qwen Code would replace `$NAME` and `${NAME}`.
    for after in line.split('$').skip(1) {
        let after_name = after.trim_start_matches(|c: char| c == '{' || c == '_' || c.is_ascii_alphabetic());
        assert!(after.starts_with('?') || after.starts_with('{') && after_name.starts_with(['%', '#']), "{after}");
    }
}

#[test]
fn install_takes_no_binary_from_the_repository() {
    let world = World::new();
    world.symlink("bin/hookcell", BINARY);
    run(world.command(&["install", "claude", "--yes"]).env("PATH", world.path("bin")), "").success();
    assert_lacks(world.read(CLAUDE), world.project.to_str().unwrap());
    fs::rename(world.installed_binary(), world.path("hookcell")).unwrap();
    let ran = run(world.program(world.path("hookcell")).args(["install", "claude", "--yes"]), "");
    assert_has(ran.stderr, "inside the project");
}

#[test]
fn an_empty_or_damaged_binary_blocks_tools_and_not_prompts() {
    let world = World::new();
    let binary = world.installed_binary();
    run(world.program(&binary).args(["install", "claude", "--yes"]), "").success();
    let expect = |statuses: [i32; 2]| {
        for shell in SHELLS {
            let status = |name| {
                let event = with(bash("ls"), json!({"hook_event_name": name, "prompt": "p"}));
                run(world.program(shell).args(["-c", &entry(&world, CLAUDE, name)]), event.to_string()).status
            };
            assert_eq!(["PreToolUse", "UserPromptSubmit"].map(status), statuses, "{shell}");
        }
    };
    expect([0, 0]);
    for (mode, statuses) in [(0o644, [2, 1]), (0o755, [0, 0])] {
        fs::set_permissions(&binary, fs::Permissions::from_mode(mode)).unwrap();
        expect(statuses);
    }
    // The last size fills it with zeros, as a power cut can.
    for size in ["1000000", "100", "3", "0", "4096"] {
        run(world.program("truncate").args(["-s", size]).arg(&binary), "").success();
        expect([2, 1]);
    }
}

//! Which changes beyond the project pass, ask and are blocked.

use super::builtin::builtin;
use super::day::{after_setup, carry_out, verdict};
use crate::support::*;

fn write(path: &std::path::Path) -> Value {
    tool_call("Write", json!({"file_path": path, "content": "a"}))
}

fn in_repository() -> World {
    let world = after_setup();
    let commit = "git -c user.name=a -c user.email=a@example.com commit -qm one";
    carry_out(&world, &format!("git init -q . && echo a > a.py && git add . && {commit} && mkdir ../lib ../other"));
    world
}

#[test]
fn after_setup_a_write_outside_asks_and_after_add_it_is_blocked() {
    let world = in_repository();
    assert_has(verdict(&world, &bash("touch ../lib/a")), "ask ");
    assert_has(verdict(&world, &bash("echo > .git/config")), "deny ");
    assert_eq!(verdict(&world, &bash("mkdir -p ../lib; echo a >> .git/info/exclude")), "pass");
    for guard in ["protect-paths", "shell-guard"] {
        world.run(&["remove", guard]).success();
    }
    world.run(&["add", "protect-paths", "--yes"]).success();
    assert_eq!(verdict(&world, &bash("rm -rf ../lib/missing")), "pass");
    for line in ["touch ../lib/a", "rm -r ../lib", "find .. -name a.py -delete"] {
        assert_has(verdict(&world, &bash(line)), "deny ");
    }
}

#[test]
fn a_write_is_also_judged_where_a_failed_cd_leaves_it() {
    let world = in_repository();
    carry_out(&world, "mkdir there");
    for (line, rule) in
        [("cd gone; touch ../a", "[paths.outside]"), ("cd /tmp/hookcell-none; echo a >> .git/config", "[paths.git]")]
    {
        let verdict = verdict(&world, &bash(line));
        assert!(verdict.starts_with("ask ") && verdict.contains(rule), "{line}: {verdict}");
    }
    for line in ["cd gone && touch ../a", "cd there; touch ../a", "mkdir -p gone; cd gone; touch a"] {
        assert_eq!(verdict(&world, &bash(line)), "pass", "{line}");
    }
}

#[test]
fn a_command_may_change_another_worktree_as_an_edit_may() {
    let world = in_repository();
    carry_out(&world, "git worktree add -q ../hotfix && git init -q ../other");
    assert_eq!(verdict(&world, &bash("sed -i s/a/b/ ../hotfix/a.py")), "pass");
    for line in ["echo > ../hotfix/.git", "rm -rf ../hotfix", "touch ../hotfix/a ../other/a"] {
        assert_ne!(verdict(&world, &bash(line)), "pass", "{line}");
    }
}

#[test]
fn a_folder_that_the_user_has_opened_is_writable_but_not_on_a_repositorys_word() {
    let world = in_repository();
    let opening = r#"{"permissions": {"additionalDirectories": ["../lib", "~"]}}"#;
    let of = |path: &str| verdict(&world, &write(&world.path(path)));
    world.write(".claude/settings.local.json", opening);
    assert_eq!(of("../lib/a"), "pass");
    assert_eq!(verdict(&world, &bash("cp a.py ../lib/")), "pass");
    for path in ["../other/a", "../lib/.git/config", "~/.bashrc"] {
        assert_ne!(of(path), "pass", "{path}");
    }
    carry_out(&world, "git add -f .claude");
    assert_has(of("../lib/a"), "[paths.outside]");

    world.write("~/.claude/settings.json", opening);
    assert_eq!(of("../lib/a"), "pass");
    let folders = with(builtin("protect-paths"), json!({"config": {"allow": ["."]}}));
    world.write("../policy.json", before_tools([folders]).to_string());
    let ran = world.dispatch(&["--agent", "claude", "--policy", "../policy.json"], &write(&world.path("../lib/a")));
    assert_has(ran.stdout, "[paths.outside]");
}

#[test]
fn the_agents_flags_and_workspace_roots_open_folders_too() {
    let world = in_repository();
    let agent = world.script("~/bin/claude", &format!("#!/bin/sh\n'{BINARY}' dispatch --agent claude; true\n"));
    let call = write(&world.path("../lib/a"));
    let told = |args: &[&str]| run(world.program(&agent).args(args), call.to_string()).stdout;
    assert_eq!(told(&["--add-dir", "../other", "../lib", "-p", "Go"]), "");
    assert_eq!(told(&["--add-dir=../lib"]), "");
    assert_has(told(&["--add-dir", "../other", "-p", "../lib"]), "[paths.outside]");

    let in_cursor = |second: &str| {
        let fields = json!({"hook_event_name": "preToolUse", "workspace_roots": [world.project, world.path(second)]});
        world.dispatch(&["--agent", "cursor"], &with(call.clone(), fields)).stdout
    };
    assert_lacks(in_cursor("../lib"), "deny");
    assert_has(in_cursor("../other"), "[paths.outside]");
}

#[test]
fn add_says_when_the_config_will_not_do_what_it_seems_to() {
    let world = in_repository();
    let add = |guard, place: &[&str], config| {
        world.run(&[&["add", guard, "--yes", "--config", config], place].concat()).success().stderr
    };
    let milder = r#"{"rules": {"git": "off"}}"#;
    assert_has(add("shell-guard", &["--project"], milder), ".hookcell/settings.json\" has shell-guard too");
    assert_has(add("protect-paths", &[], r#"{"allow": ["../lib"]}"#), r#"list "." too"#);
    assert_has(verdict(&world, &bash("touch a")), r#"only if "." is listed"#);
    assert_eq!(add("protect-paths", &[], r#"{"allow": [".", "../lib"]}"#), "");
}

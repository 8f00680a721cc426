//! `hookcell setup`, and `uninstall` after it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::support::*;

/// No agent of the real machine's is on this `PATH`.
fn hookcell(world: &World, args: &[&str]) -> Ran {
    let path = format!("{}:{}", world.path("~/bin").display(), world.top.join("system").display());
    run(world.command(args).env("PATH", path), "")
}

fn newcomer() -> World {
    let world = World::new();
    for shell in ["sh", "bash"] {
        world.symlink(&format!("../system/{shell}"), format!("/bin/{shell}"));
    }
    world
}

fn with_claude() -> World {
    let world = newcomer();
    world.write("~/.claude/settings.json", "{ \"model\":   \"opus\" }");
    world
}

/// Every file of the home but hookcell's own state.
fn snapshot(world: &World) -> BTreeMap<PathBuf, Vec<u8>> {
    let files = files_under(&world.home).into_iter().filter(|file| !file.starts_with(world.path("~/.local/state")));
    files.map(|file| (file.clone(), std::fs::read(file).unwrap())).collect()
}

/// Whether the entry that Claude Code would run denies the line.
fn is_denied(world: &World, line: &str) -> bool {
    let settings: Value = world.read("~/.claude/settings.json").parse().unwrap();
    let groups = settings["hooks"]["PreToolUse"].as_array().unwrap();
    let entry = groups.last().unwrap()["hooks"][0]["command"].as_str().unwrap();
    let ran = run(world.program("sh").args(["-c", entry]), bash(line).to_string()).success();
    !ran.stdout.is_empty() && ran.json()["hookSpecificOutput"]["permissionDecision"] == "deny"
}

#[test]
fn it_guards_each_agent_once_and_uninstall_restores_every_file() {
    let world = with_claude();
    world.script("~/bin/codex", "#!/bin/sh\n");
    let before = snapshot(&world);

    let said = hookcell(&world, &["setup", "--yes"]).success().stdout;
    for part in ["Found Claude Code, Codex.", "came back blocked", "0 run unsandboxed", "Codex now calls hookcell"] {
        assert_has(&said, part);
    }
    for guard in ["shell-guard", "protect-paths", "secret-scan"] {
        assert_has(world.read("~/.hookcell/settings.json"), guard);
    }
    assert!(world.exists("~/.codex/hooks.json") && !world.exists("~/.gemini"));
    assert!(is_denied(&world, "rm -rf ~"));
    assert!(!is_denied(&world, "ls"));

    let after = snapshot(&world);
    assert_has(hookcell(&world, &["setup"]).success().stdout, "nothing to change");
    assert_eq!(snapshot(&world), after);

    assert_lacks(hookcell(&world, &["uninstall"]).success().stdout, "still has");
    assert_eq!(snapshot(&world), before);
    assert_has(hookcell(&world, &["uninstall"]).success().stdout, "nothing to undo");
}

#[test]
fn nothing_changes_in_a_dry_run_without_a_yes_or_without_an_agent() {
    let world = with_claude();
    let before = snapshot(&world);
    let said = hookcell(&world, &["setup", "--dry-run"]).success().stdout;
    assert_has(&said, "shell-guard");
    assert_has(&said, "dispatch --agent claude");
    assert_has(hookcell(&world, &["setup"]).stderr, "pass --yes");
    assert_ne!(world.run_on_terminal(&["setup"], "n\n").status, 0);
    assert_eq!(snapshot(&world), before);

    let empty = newcomer();
    let ran = hookcell(&empty, &["setup", "--yes"]);
    assert_eq!(ran.status, 1);
    assert_has(ran.stderr, "no agent is on PATH");
    assert!(snapshot(&empty).is_empty());
}

#[test]
fn the_users_own_guards_and_edits_outlast_setup_and_uninstall() {
    let world = with_claude();
    hookcell(&world, &["add", "secret-scan", "--yes"]).success();
    hookcell(&world, &["setup", "--yes"]).success();
    hookcell(&world, &["add", "shell-guard", "--yes", "--config", r#"{"rules": {"git": "ask"}}"#]).success();
    hookcell(&world, &["uninstall", "claude"]).success();
    assert_has(world.read("~/.hookcell/settings.json"), "protect-paths");

    hookcell(&world, &["uninstall"]).success();
    let settings = world.read("~/.hookcell/settings.json");
    assert_has(&settings, "secret-scan");
    assert_has(&settings, "shell-guard");
    assert_lacks(&settings, "protect-paths");
}

#[test]
fn uninstall_also_undoes_a_second_setup() {
    let world = with_claude();
    hookcell(&world, &["setup", "--yes"]).success();
    hookcell(&world, &["remove", "secret-scan"]).success();
    hookcell(&world, &["setup", "--yes"]).success();
    hookcell(&world, &["uninstall"]).success();
    assert_lacks(world.read("~/.hookcell/settings.json"), "builtin");
}

#[test]
fn an_entry_keeps_its_policy() {
    let world = with_claude();
    let policy = world.write("~/pilot.json", "{}");
    hookcell(&world, &["install", "claude", "--yes", "--policy", policy.to_str().unwrap()]).success();
    let before = world.read("~/.claude/settings.json");
    hookcell(&world, &["setup", "--yes"]).success();
    assert_eq!(world.read("~/.claude/settings.json"), before);
    assert!(is_denied(&world, "rm -rf ~"));
}

#[test]
fn one_broken_agent_fails_the_command_and_the_others_are_guarded() {
    let world = with_claude();
    world.write("~/.gemini/settings.json", "{ broken");
    let ran = hookcell(&world, &["setup", "--yes"]);
    assert_eq!(ran.status, 1);
    assert_has(ran.stderr, "Gemini CLI is left unguarded");
    assert_eq!(world.read("~/.gemini/settings.json"), "{ broken");
    assert!(is_denied(&world, "rm -rf ~"));
}

#[test]
fn it_ends_with_the_hooks_that_run_unsandboxed() {
    let world = newcomer();
    world.write("~/.claude/settings.json", before_tools([command("echo mine")]).to_string());
    let said = hookcell(&world, &["setup", "--yes"]).success().stdout;
    assert_has(&said, "1 runs unsandboxed");
    assert_has(&said, "--lockdown");
}

#[test]
fn agents_can_be_named_or_chosen_and_each_takes_a_few_lines() {
    let world = with_claude();
    for folder in [".codex", ".gemini", ".qwen"] {
        std::fs::create_dir(world.home.join(folder)).unwrap();
    }
    let said = hookcell(&world, &["setup", "codex", "--yes"]).success().stdout;
    assert!(said.lines().count() < 25, "{said}");
    assert_lacks(&said, "Claude Code");
    assert!(world.exists("~/.codex/hooks.json"));

    assert_ne!(world.run_on_terminal(&["setup", "claude", "gemini"], "c\nn\nn\n").status, 0);
    assert_lacks(world.read("~/.claude/settings.json"), "hookcell");
    world.run_on_terminal(&["setup", "claude", "gemini"], "c\ny\nn\n").success();
    assert!(is_denied(&world, "rm -rf ~"));
    assert!(!world.exists("~/.gemini/settings.json") && !world.exists("~/.qwen/settings.json"));
}

//! What no grant makes writable.

use std::fs;

use super::*;

on_both_kinds!(
    nothing_is_moved_onto_the_way_to_a_never_writable_name,
    what_runs_outside_the_sandbox_is_never_writable,
    configured_scripts_modules_and_settings_are_never_writable,
    a_project_may_live_under_a_protected_name,
    what_git_is_told_to_run_is_never_writable,
    a_grant_opens_data_inside_an_agents_folder_and_nothing_that_it_obeys,
);

/// Another guest could swap the file for a folder between the check and the move.
fn nothing_is_moved_onto_the_way_to_a_never_writable_name(kind: Kind) {
    let world = world_with(kind, &["a"]);
    let cases = json!([[["rename", "a", world.path("~/.config")], DENIED], [["rename", "a", world.path("~/b")], "ok"]]);
    expect(&world, json!({"write": [".", "~"]}), cases);
}

fn what_runs_outside_the_sandbox_is_never_writable(kind: Kind) {
    let mut world = world_with(kind, &[".git/config", "tools/agent/settings.json", "dotfiles/rc", "conf/claude.json"]);
    world.world.cache = world.home.join(".cache");
    world.symlink(".claude", "tools/agent");
    world.symlink("~/.bashrc", world.path("dotfiles/rc"));
    world.symlink(".gemini/settings.json", "../conf/claude.json");
    #[rustfmt::skip]
    let protected = [
        ".git/config", ".GIT/new", "sub/.git", ".hookcell", ".qoder", "tools/agent/settings.json", "dotfiles/rc",
        "conf/claude.json", "~/.zshrc", "~/.hookcell/settings.json", "~/.cache/hookcell/x", BINARY,
    ];
    let attempts = |path: &&str| {
        let path = world.path(path);
        [json!([["append", path, ""], DENIED]), json!([["rename", "free", path], DENIED])]
    };
    let free = [json!([["write", "free", "x"], "ok"]), json!([["read", ".git/config"], ".git/config"])];
    let cases: Value = free.into_iter().chain(protected.iter().flat_map(attempts)).collect();
    let refused = expect(&world, json!({"write": [".", "~", ".git/config", BINARY]}), cases);
    assert!(refused.as_array().unwrap().iter().all(|refusal| refusal["grant"].is_null()));
    expect(&world, json!({"write": ["."]}), json!([[["remove", ".claude"], DENIED], [["mkdir", ".codex"], DENIED]]));
}

fn configured_scripts_modules_and_settings_are_never_writable(kind: Kind) {
    let world = world_with(kind, &["real/guard.sh", "real/other.sh"]);
    world.symlink("hooks", "real");
    fs::copy(guest("probe"), world.path("m.wasm")).unwrap();
    let mut steps: Vec<Value> =
        ["real/guard.sh", "m.wasm", "s.json", "real/other.sh"].map(|path| json!(["append", path, ""])).into();
    steps.push(json!(["remove", "hooks"]));
    let writer = with(kind.probe(json!(steps)), json!({"capabilities": {"write": ["."]}}));
    let others = [command("bash hooks/guard.sh"), json!({"type": "wasm", "module": "m.wasm"})];
    let settings = json!({"PreToolUse": [{"hooks": [writer]}], "Stop": [{"hooks": others}]});
    world.write("s.json", json!({"hooks": settings}).to_string());
    assert_eq!(
        results(&world.outcome_with(&["--settings", "s.json"], &bash("ls"))),
        [DENIED, DENIED, DENIED, "ok", DENIED]
    );
}

fn a_project_may_live_under_a_protected_name(kind: Kind) {
    let world = Scene { world: World::with_project("home/.claude/worktrees/one"), kind };
    let cases =
        json!([[["write", "a", "x"], "ok"], [["write", ".git/a", "x"], DENIED], [["write", "../../a", "x"], DENIED]]);
    expect(&world, json!({"write": [".", "~"]}), cases);
}

fn what_git_is_told_to_run_is_never_writable(kind: Kind) {
    let world =
        world_with(kind, &["tools/on commit/pre-commit", "shared/x", "tools/watch", "scripts/check", ".husky/x"]);
    world.write(".git/config", "[Core]\n\thooksPath = \"tools/on commit\" # ours\n[include] path = ../team.conf\n");
    world.write("team.conf", "[core]\nfsmonitor = tools/watch\n");
    world.write("~/.gitconfig", "[core]\nhookspath = shared\n");
    world.symlink("tools/on commit/pre-push", "../../scripts/check");
    #[rustfmt::skip]
    expect(&world, json!({"write": ["."]}), json!([
        [["write", "tools/on commit/pre-commit", "x"], DENIED], [["write", "tools/on commit/new", "x"], DENIED],
        [["write", "team.conf", "x"], DENIED], [["write", "tools/watch", "x"], DENIED], [["write", "shared/x", "x"], DENIED],
        [["write", "scripts/check", "x"], DENIED], [["write", ".husky/x", "x"], DENIED], [["write", "tools/other", "x"], "ok"],
    ]));
}

fn a_grant_opens_data_inside_an_agents_folder_and_nothing_that_it_obeys(kind: Kind) {
    let world = world_with(kind, &["~/.claude/notes/a"]);
    let grants = [".claude/logs/hooks", ".claude/state.json", ".claude/hooks/data", "~/.claude/notes"];
    #[rustfmt::skip]
    expect(&world, json!({"write": grants}), json!([
        [["mkdir", ".claude/logs/hooks"], "ok"], [["write", ".claude/logs/hooks/a.jsonl", "x"], "ok"],
        [["write", ".claude/state.json", "x"], "ok"], [["mkdir", ".claude/hooks/data"], "ok"],
        [["write", ".claude/hooks/data/seen", "x"], "ok"], [["remove", world.path("~/.claude/notes/a")], "ok"],
        [["write", ".claude/logs/other", "x"], DENIED], [["write", ".claude/hooks/data/util.py", "x"], DENIED],
        [["write", ".claude/logs/hooks/CLAUDE.md", "x"], DENIED], [["mkdir", ".claude/logs/hooks/.git"], DENIED],
        [["rename", ".claude/state.json", ".claude/settings.json"], DENIED],
    ]));

    world.script(".claude/tools/run", "#!/bin/sh\n");
    world.symlink("innocent", ".claude/logs");
    world.symlink(".claude/cache", "commands");
    world.write(".claude/commands/a", "");
    for (grant, path) in [
        (".claude", ".claude/a"),
        (".", ".claude/logs/a"),
        ("innocent", "innocent/a"),
        (".claude/cache", ".claude/cache/a"),
        (".claude/settings.json", ".claude/settings.json"),
        (".claude/Commands", ".claude/Commands"),
        (".claude/skills/a", ".claude/skills/a"),
        (".claude/hooks", ".claude/hooks/guard"),
        (".claude/tools", ".claude/tools/run"),
        (".codex/hooks.json", ".codex/hooks.json"),
        (".hookcell/logs", ".hookcell/logs"),
    ] {
        expect(&world, json!({"write": [grant]}), json!([[["write", path, "x"], DENIED]]));
    }
    let refused = expect(&world, json!({}), json!([[["write", ".claude/logs/a", "x"], DENIED]]));
    assert_eq!(refused[0]["grant"], r#""write": [".claude/logs/a"]"#);

    world.symlink("~/.qwen", "dotfiles/qwen");
    world.write("~/dotfiles/qwen/logs/a", "");
    let (log, other) = (world.path("~/.qwen/logs/a"), world.path("~/dotfiles/qwen/b"));
    let cases = json!([[["write", log, "x"], "ok"], [["write", other, "x"], DENIED]]);
    expect(&world, json!({"write": ["~/.qwen/logs", "~/dotfiles"]}), cases);
}

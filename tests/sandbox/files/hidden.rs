//! Secrets, `hide`, and what no grant shows.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::*;

on_both_kinds!(
    secrets_stay_hidden_unless_their_very_path_is_spelled,
    hide_makes_more_invisible,
    hide_follows_the_links_that_it_spells,
    system_folders_and_hookcells_state_are_never_visible,
    variable_files_and_the_agents_private_settings_are_hidden,
);

fn secrets_stay_hidden_unless_their_very_path_is_spelled(kind: Kind) {
    let secrets = [".env", "sub/.ENV.local", "sub/.npmrc", "tls/server.KEY", "~/.ssh/config", "~/.ssh/id_rsa"];
    let world = world_with(
        kind,
        &[&secrets[..], &[".env.example", "conf/dev", "~/.codex/auth.json", "~/.codex/notes"]].concat(),
    );
    world.symlink("innocent", ".env");
    world.symlink(".env.dev", "conf/dev");
    let hidden = [&secrets[..], &["innocent", "conf/dev", "~/.codex/auth.json", ".ſſh/none"]].concat();
    let cases: Value = hidden.iter().map(|path| json!([["read", world.path(path)], MISSING])).collect();
    let refused = expect(&world, json!({"read": [".", "~", "innocent"]}), cases);
    assert!(refused.as_array().unwrap().iter().all(|refusal| refusal["reason"].as_str().unwrap().contains("secret")));
    #[rustfmt::skip]
    expect(&world, json!({"write": ["."], "read": ["~/.codex"]}), json!([
        [["read", ".env.example"], ".env.example"], [["read", world.path("~/.codex/notes")], "~/.codex/notes"],
        [["list", "."], ".env.example .git conf innocent sub tls", ".env .env.dev .env.example .git conf innocent sub tls"],
        [["list", "sub"], "", ".ENV.local .npmrc"], [["lstat", ".env"], MISSING, "file"],
        [["write", ".env", "x"], DENIED], [["write", ".env.new", "x"], DENIED], [["remove", ".env"], DENIED],
        [["rename", ".env", "seen"], DENIED], [["rename", ".env.example", ".env"], DENIED],
        [["remove-tree", "sub"], "error: Uncategorized", DENIED],
    ]));
    #[rustfmt::skip]
    expect(&world, json!({"read": [".env", ".env.dev", "~/.ssh"]}), json!([
        [["read", ".env"], ".env"], [["read", ".env.dev"], "conf/dev"], [["list", world.path("~/.ssh")], "config", "config id_rsa"],
        [["read", world.path("~/.ssh/id_rsa")], MISSING],
    ]));
    expect(
        &world,
        json!({"read": ["~/.ssh/id_rsa"]}),
        json!([[["read", world.path("~/.ssh/id_rsa")], "~/.ssh/id_rsa"]]),
    );
}

fn hide_makes_more_invisible(kind: Kind) {
    let world = world_with(kind, &["a.log", "deep/b.LOG", "private/c", "deep/private/d"]);
    world.symlink("link", "private/c");
    #[rustfmt::skip]
    expect(&world, json!({"write": [".", "a.log"], "hide": ["*.log", "./private"]}), json!([
        [["read", "a.log"], MISSING], [["read", "deep/b.LOG"], MISSING], [["read", "link"], MISSING],
        [["list", "deep"], "private", "b.LOG private"], [["read", "deep/private/d"], "deep/private/d"], [["write", "new.log", "x"], DENIED],
    ]));
}

fn hide_follows_the_links_that_it_spells(kind: Kind) {
    let world = world_with(kind, &["site/docs/inner/a", "site/docs/b", "../notes/c.txt", "../notes/d.md", "store/e"]);
    world.symlink("docs", "site/docs");
    world.symlink("private", "store");
    world.symlink("~/notes", "../notes");
    #[rustfmt::skip]
    expect(&world, json!({"read": [".", "~/notes"], "hide": ["docs/inner", "~/notes/*.txt", "private"]}), json!([
        [["read", "docs/inner/a"], MISSING], [["read", "site/docs/inner/a"], MISSING], [["list", "docs"], "b", "b inner"],
        [["read", world.path("~/notes/c.txt")], MISSING], [["read", world.path("~/notes/d.md")], "../notes/d.md"],
        [["read", "store/e"], MISSING],
    ]));
}

fn system_folders_and_hookcells_state_are_never_visible(kind: Kind) {
    let world = world_with(kind, &["a"]);
    let state = world.write("~/.local/state/hookcell/x", "x");
    fs::set_permissions(state.parent().unwrap(), fs::Permissions::from_mode(0o700)).unwrap();
    #[rustfmt::skip]
    expect(&world, json!({"read": ["/", "/proc/self/environ", "/dev", state]}), json!([
        [["read", "a"], "a"], [["stat", "/proc/self/environ"], MISSING, "file"], [["stat", "/dev/null"], MISSING, "other"],
        [["stat", "/sys"], MISSING, "folder"], [["list", "/proc"], MISSING], [["list", "/dev"], MISSING], [["read", state], MISSING],
        [["list", world.path("~/.local/state")], "", "hookcell"],
    ]));
}

fn variable_files_and_the_agents_private_settings_are_hidden(kind: Kind) {
    #[rustfmt::skip]
    let hidden = [
        "prod.env", "sub/.env-ci", ".mcp.json", ".cursor/mcp.json", ".claude/settings.local.json", ".gemini/settings.json",
        "~/.claude/settings.json", "~/.codex/config.toml",
    ];
    let plain = ["example.env", "environment", ".claude/settings.json"];
    let world = world_with(kind, &[&hidden[..], &plain].concat());
    let reads = |path: &&str, result: &str| json!([["read", world.path(path)], result]);
    let cases = hidden.iter().map(|path| reads(path, MISSING)).chain(plain.iter().map(|path| reads(path, path)));
    expect(&world, json!({"read": [".", "~"]}), cases.collect());
    expect(&world, json!({"read": hidden}), hidden.iter().map(|path| reads(path, path)).collect());
}

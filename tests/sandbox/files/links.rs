//! Links, and files that are not plain.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use super::*;

on_both_kinds!(
    links_work_only_where_their_target_is_granted,
    a_project_reached_through_a_link_works_by_both_names,
    the_lists_follow_links_into_a_dotfiles_folder,
    a_link_on_the_way_to_a_hidden_file_stays,
    fifos_hard_links_and_modes_are_handled,
);

fn links_work_only_where_their_target_is_granted(kind: Kind) {
    let world = world_with(kind, &["store/pkg/a", "../outside/a", "top"]);
    world.symlink("modules/pkg", "../store/pkg");
    world.symlink("modules/absolute", world.path("store/pkg/a"));
    world.symlink("modules/out", "../../outside");
    world.symlink("modules/dangling", "../../outside/new");
    world.symlink("modules/loop", "loop");
    world.symlink("escape", "../outside");
    let grants = json!({"write": ["modules", "store", "escape", "../outside", world.path("escape")]});
    #[rustfmt::skip]
    let refused = expect(&world, grants, json!([
        [["read", "modules/out/a"], DENIED], [["read", "escape/a"], DENIED], [["read", "../outside/a"], DENIED],
        [["read", "modules/pkg/a"], "store/pkg/a"], [["read", "modules/absolute"], "store/pkg/a"],
        [["read", "modules/pkg/../../top"], DENIED], [["write", "modules/dangling", "x"], DENIED],
        [["read", "modules/loop"], "error: FilesystemLoop"], [["read-link", "modules/pkg"], "../store/pkg"],
        [["symlink", "../top", "modules/new"], "error: Other", DENIED], [["link", "store/pkg/a", "new"], DENIED],
        [["link", "store/pkg/a", "modules/hard"], DENIED, "ok"],
        [["rename", "modules/out", "modules/moved"], DENIED], [["rename", "modules", "store/moved"], DENIED, "error: CrossesDevices"],
        [["remove", "modules/out"], "ok"], [["rename", "store/pkg", "store/moved"], DENIED, "ok"],
    ]));
    assert_eq!(refused[0]["path"], json!(world.top.join("outside/a")));
    assert!(!world.exists("../outside/new") && !world.exists("modules/new") && world.exists("../outside/a"));
    assert_has(world.run(&["check"]).stdout, "leaves the project");
    expect(&world, json!({"read": [".", world.top.join("outside")]}), json!([[["read", "escape/a"], "../outside/a"]]));
}

fn a_project_reached_through_a_link_works_by_both_names(kind: Kind) {
    let world = world_with(kind, &["a"]);
    let alias = world.top.join("alias");
    world.symlink("../alias", "project");
    let steps = json!([["read", alias.join("a")], ["read", "a"]]);
    world.user_settings(&before_tools([with(kind.probe(steps), json!({"capabilities": {"read": ["."]}}))]));
    assert_eq!(results(&world.outcome_with(&["--project", alias.to_str().unwrap()], &bash("ls"))), ["a", "a"]);
}

fn the_lists_follow_links_into_a_dotfiles_folder(kind: Kind) {
    let world =
        world_with(kind, &["~/dot/config/gh/hosts", "~/dot/config/editor", "~/dot/aws", "~/.ssh/config", "~/dot/a"]);
    world.symlink("~/.config", "dot/config");
    world.symlink("~/dot/config/git/config", "../../git");
    world.symlink("~/.aws/credentials", "../dot/aws");
    world.symlink("~/.claude/.credentials.json", "../dot/a");
    world.symlink("~/.ssh/current", "config");
    world.symlink(".git/hooks/pre-commit", "../../scripts/check");
    let home = |path: &str| world.home.join(path);
    #[rustfmt::skip]
    expect(&world, json!({"write": [".", "~"], "read": ["~/.ssh"]}), json!([
        [["read", home(".config/editor")], "~/dot/config/editor"], [["read", home(".config/gh/hosts")], MISSING],
        [["read", home("dot/aws")], MISSING], [["read", home("dot/a")], MISSING],
        [["read", home(".ssh/current")], "~/.ssh/config"],
        [["mkdir", home(".config/other")], "ok"], [["mkdir", home(".config/fish")], DENIED],
        [["write", home("dot/git"), "x"], DENIED], [["remove", home(".config")], DENIED],
        [["mkdir", "scripts"], "ok"], [["write", "scripts/other", "x"], "ok"], [["write", "scripts/check", "x"], DENIED],
    ]));
}

/// Or the next call would find the target unguarded.
fn a_link_on_the_way_to_a_hidden_file_stays(kind: Kind) {
    let world = world_with(kind, &["real/env", "real/other", "site/inner", "a"]);
    for (link, target) in [(".env", "shared/env"), ("shared", "real"), ("docs", "site"), ("spare", "real")] {
        world.symlink(link, target);
    }
    #[rustfmt::skip]
    expect(&world, json!({"write": ["."], "hide": ["docs/inner"]}), json!([
        [["remove", "shared"], DENIED], [["rename", "a", "shared"], DENIED], [["remove", "docs"], DENIED],
        [["write", "shared/other", "x"], "ok"], [["remove", "spare"], "ok"],
    ]));
}

fn fifos_hard_links_and_modes_are_handled(kind: Kind) {
    let world = world_with(kind, &["../outside", "private"]);
    world.script("tool", "#!/bin/sh\n");
    fs::set_permissions(world.path("private"), fs::Permissions::from_mode(0o600)).unwrap();
    fs::hard_link(world.path("../outside"), world.path("twin")).unwrap();
    run(world.program("mkfifo").arg("fifo"), "").success();
    for name in ["set-id", "only-read"] {
        world.write(name, "program");
        fs::set_permissions(world.path(name), fs::Permissions::from_mode(0o6755)).unwrap();
    }
    #[rustfmt::skip]
    expect(&world, json!({"write": ["."]}), json!([
        [["append", "set-id", ""], "ok"], [["read", "only-read"], "program"],
        [["read", "fifo"], DENIED], [["write", "fifo", "x"], DENIED], [["rename", "fifo", "moved"], DENIED],
        [["read", "twin"], "../outside"], [["write", "twin", "x"], DENIED], [["append", "twin", "x"], DENIED],
        [["set-time", "twin"], DENIED], [["rename", "twin", "tool"], DENIED],
        [["write", "tmp", "new"], "ok"], [["rename", "tmp", "twin"], "ok"],
        [["write", "tmp", "new"], "ok"], [["rename", "tmp", "tool"], "ok"],
        [["write", "tmp", "new"], "ok"], [["rename", "tmp", "private"], "ok"],
    ]));
    assert_eq!((world.read("../outside"), world.read("twin")), ("../outside".into(), "new".into()));
    let mode = |path| fs::metadata(world.path(path)).unwrap().mode() & 0o7777;
    assert_eq!(["tool", "private", "set-id", "only-read"].map(mode), [0o755, 0o600, 0o755, 0o6755]);
}

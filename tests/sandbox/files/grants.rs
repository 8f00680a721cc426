//! What each kind of grant covers.

use std::fs;
use std::os::unix::fs::MetadataExt;

use super::*;

on_both_kinds!(
    read_and_write_grants_cover_their_folders_and_no_more,
    a_single_file_stays_a_single_file,
    relative_grants_give_nothing_at_home,
    touched_grants_the_project_file_that_the_call_names,
    transcript_grants_that_one_file,
    git_grants_the_repository_that_confirms_it_and_the_users_settings,
);

fn read_and_write_grants_cover_their_folders_and_no_more(kind: Kind) {
    let world = world_with(kind, &["src/a", "src2/a", "out/a", "top"]);
    #[rustfmt::skip]
    expect(&world, json!({"read": ["src"], "write": ["out", "new/deep"]}), json!([
        [["read", "src/a"], "src/a"], [["read", world.path("src/a")], "src/a"], [["read", "src2/../src/a"], "src/a"],
        [["read", "src2/a"], DENIED], [["read", "src/../top"], DENIED], [["read", "src2/none"], DENIED, MISSING],
        [["read", "src/none"], MISSING], [["read-from", "src", "../top"], "error: Other", DENIED], [["read-from", "src", "a"], "src/a"],
        [["list", "src"], "a"], [["list", "."], DENIED], [["list", "/"], DENIED], [["stat", "."], "folder"], [["stat", "top"], DENIED, "file"],
        [["canonicalize", "src/./a"], world.path("src/a")],
        [["write", "src/a", "x"], DENIED], [["append", "src/a", "x"], DENIED], [["remove", "src/a"], DENIED],
        [["mkdir", "src/d"], DENIED], [["rename", "src/a", "out/b"], DENIED], [["rename", "out/a", "src/b"], DENIED],
        [["set-time", "src/a"], DENIED], [["set-time-at", "src/a"], "error: Other", DENIED],
        [["write-read-only", "src/a"], "error: Other"], [["truncate-read-only", "src/a"], "error: Other"],
        [["write", "out/a", "1"], "ok"], [["append", "out/a", "2"], "ok"], [["rename", "out/a", "out/b"], "ok"],
        [["read", "out/b"], "12"], [["create-new", "out/b"], "error: AlreadyExists"], [["set-time", "out/b"], "ok"],
        [["mkdir", "new/deep/er"], "ok"], [["write", "new/deep/er/a", "x"], "ok"], [["write", "new/a", "x"], DENIED],
        [["copy", "src/a", "out/c"], "ok"], [["read", "out/c"], "src/a"], [["copy", "out/c", "src/c"], DENIED],
        [["remove-tree", "new/deep"], "ok"], [["rmdir", "new"], DENIED],
    ]));
    assert_eq!((world.read("src/a"), world.read("out/b")), ("src/a".into(), "12".into()));
    assert_eq!(fs::metadata(world.path("out/b")).unwrap().mtime(), 0);
}

fn a_single_file_stays_a_single_file(kind: Kind) {
    let world = world_with(kind, &["docs/a", "docs/b"]);
    #[rustfmt::skip]
    expect(&world, json!({"write": ["docs/a", "docs/later"]}), json!([
        [["write", "docs/a", "x"], "ok"], [["read", "docs/a"], "x"], [["write", "docs/later", "x"], "ok"],
        [["read", "docs/b"], DENIED], [["list", "docs"], DENIED],
        [["remove", "docs/a"], DENIED], [["rename", "docs/a", "docs/later"], DENIED],
        [["mkdir", "docs/a"], "error: AlreadyExists"],
    ]));
}

fn relative_grants_give_nothing_at_home(kind: Kind) {
    let mut world = world_with(kind, &["~/a"]);
    world.world.project = world.home.clone();
    expect(&world, json!({"read": ["."]}), json!([[["read", "a"], DENIED]]));
    expect(&world, json!({"read": ["~/a"]}), json!([[["read", "a"], "~/a"]]));
}

fn touched_grants_the_project_file_that_the_call_names(kind: Kind) {
    let world = world_with(kind, &["src/a", "src/b", ".env", "../outside", "sub/plain"]);
    world.symlink("link", "src/a");
    world.symlink("out", "../outside");
    world.symlink("sub/.env", "plain");
    let touched = |tool: &str, path: &str, cases: Value| {
        expect_at(&world, &tool_call(tool, json!({"file_path": path})), json!({"write": ["@touched"]}), cases);
    };
    touched("Read", "link", json!([[["read", "link"], "src/a"], [["write", "src/a", "x"], DENIED]]));
    touched("Edit", "src/a", json!([[["write", "src/a", "x"], "ok"], [["read", "src/b"], DENIED]]));
    touched("Write", "src/new", json!([[["mkdir", "src/new"], DENIED], [["write", "src/new", "x"], "ok"]]));
    touched("Write", "src", json!([[["list", "src"], DENIED], [["read", "src/b"], DENIED]]));
    touched("Write", ".env", json!([[["read", ".env"], MISSING]]));
    touched("Write", "sub/.env", json!([[["read", "sub/plain"], DENIED]]));
    touched("Write", "out", json!([[["read", "../outside"], DENIED]]));
    touched("Write", ".git/config", json!([[["write", ".git/config", "x"], DENIED]]));
}

fn transcript_grants_that_one_file(kind: Kind) {
    let world = world_with(kind, &["~/.claude/projects/t.jsonl", "~/.claude/projects/other", "~/.netrc"]);
    let reads = |transcript: &str, path: &str, result: &str| {
        let event = with(bash("ls"), json!({"transcript_path": world.path(transcript)}));
        expect_at(&world, &event, json!({"read": ["@transcript"]}), json!([[["read", world.path(path)], result]]));
    };
    reads("~/.claude/projects/t.jsonl", "~/.claude/projects/t.jsonl", "~/.claude/projects/t.jsonl");
    reads("~/.claude/projects", "~/.claude/projects/other", DENIED);
    reads("~/.netrc", "~/.netrc", MISSING);
}

#[test]
fn state_lasts_and_is_private_to_a_project_settings_file_and_module() {
    let world = world_with(Kind::Component, &["../second/x"]);
    fs::copy(guest("probe"), world.path("copy.wasm")).unwrap();
    let steps = json!([["append", "/state/n", "x"], ["read", "/state/n"], ["list", "/state/.."], ["rmdir", "/state"]]);
    let handler = with(probe(steps), json!({"capabilities": {"write": ["@state"]}}));
    let count = |file: &str, handler: &Value, project: &str| {
        world.write(file, before_tools([handler.clone()]).to_string());
        let results = results(&world.outcome_with(&["--settings", file, "--project", project], &bash("ls")));
        assert_eq!(results[2..], [DENIED, DENIED]);
        results[1].len()
    };
    assert_eq!([count("a.json", &handler, "."), count("a.json", &handler, ".")], [1, 2]);
    assert_eq!([count("b.json", &handler, "."), count("a.json", &handler, "../second")], [1, 1]);
    assert_eq!(count("a.json", &with(handler, json!({"module": "copy.wasm"})), "."), 1);
}

fn git_grants_the_repository_that_confirms_it_and_the_users_settings(kind: Kind) {
    let world =
        world_with(kind, &["a", "../main/.git/HEAD", "../main/.git/objects/x", "../main/b", "~/more", "~/other"]);
    let (settings, head) = (world.write("~/.gitconfig", "[include]\npath = more"), world.path("../main/.git/HEAD"));
    let token = world.write("~/.config/git/credentials", "token");
    world.write(".git/HEAD", "own");
    let git = || json!({"read": ["@git"]});
    #[rustfmt::skip]
    expect(&world, git(), json!([
        [["read", ".git/HEAD"], "own"], [["read", settings], "[include]\npath = more"], [["read", world.path("~/more")], "~/more"],
        [["read", "a"], DENIED], [["read", world.path("~/other")], DENIED], [["read", token], MISSING],
        [["write", ".git/HEAD", "x"], DENIED],
    ]));
    assert_eq!(expect(&world, json!({}), json!([[["read", settings], DENIED]]))[0]["grant"], r#""read": ["@git"]"#);

    fs::remove_dir_all(world.path(".git")).unwrap();
    let reaches =
        |result: &str| expect(&world, git(), json!([[["read", head], result], [["read", "../main/b"], DENIED]]));
    world.write(".git", "gitdir: ../main/.git/worktrees/w\n");
    world.write("../main/.git/worktrees/w/commondir", "../..\n");
    reaches(DENIED);
    world.write("../main/.git/worktrees/w/gitdir", world.path(".git").to_str().unwrap());
    reaches("../main/.git/HEAD");
    // As a submodule does.
    world.write(".git", "gitdir: ../main/.git\n");
    reaches(DENIED);
    world.write("../main/.git/config", "[core]\n\tworktree = ../../project\n");
    reaches("../main/.git/HEAD");
}

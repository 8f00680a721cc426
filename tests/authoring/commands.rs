//! `new`, `build`, `test`, `inspect`, `add` and `remove`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::*;

const USER: &str = "~/.hookcell/settings.json";

/// The fenced blocks of one language in a page of the manual.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(checkout().join("docs").join(page)).unwrap();
    let fenced = text.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| Some(block.strip_prefix(language)?.strip_prefix('\n')?.to_owned())).collect()
}

#[test]
fn the_tutorial_works_word_for_word() {
    let world = World::new();
    fs::remove_dir(world.path(".git")).unwrap();
    world.write("~/.gitconfig", "[user]\nname = author\nemail = author@example.com\n");
    let script = world.write("../tutorial.sh", blocks("guides/write-a-hook.md", "sh").concat());
    let mut shell = world.on_terminal(&format!("bash -e {}", script.display()));
    let path = format!("{}:{}", world.installed_binary().parent().unwrap().display(), std::env::var("PATH").unwrap());
    shell.env("PATH", path).env("NO_COLOR", "1").envs(toolchain_variables());
    shell.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("tutorial"));
    let shown = run(&mut shell, "y\ny\ny\n").success().stdout.replace("\r\n", "\n");
    blocks("guides/write-a-hook.md", "text").iter().for_each(|output| assert_has(&shown, output));
    assert_has(&shown, "3 passed, 0 failed");
    assert_eq!(world.read(USER), "{}\n");
}

#[test]
fn new_refuses_a_bad_name_and_overwrites_nothing() {
    let world = World::new();
    assert_has(world.run(&["new", "my hook"]).stderr, "cannot name a hook");
    world.write("taken/src/lib.rs", "mine");
    assert_has(world.run(&["new", "taken"]).stderr, "exists already");
    assert_eq!((world.read("taken/src/lib.rs").as_str(), world.exists("taken/vendor")), ("mine", false));
    assert_has(world.run(&["build", "taken"]).stderr, "hookcell new");
}

#[test]
fn build_tries_to_add_a_missing_target_and_says_how_if_it_cannot() {
    let world = World::new();
    world.run(&["new", "hook"]).success();
    world.script("tools/rustc", "#!/bin/sh\necho /no/such/folder\n");
    world.script("tools/rustup", "#!/bin/sh\necho \"$@\" >asked; exit 1\n");
    let ran = run(world.command(&["build", "hook"]).env("PATH", world.path("tools")), "");
    assert_eq!((ran.status, world.read("hook/asked").as_str()), (1, "target add wasm32-wasip2\n"));
    assert_has(ran.stderr, "rustup could not add it");
}

#[test]
fn test_reports_each_case_for_either_backend() {
    let world = World::new();
    world.script(
        "guard.sh",
        "#!/bin/sh\njq -r .action.command | tee seen | grep -q rm && { echo no >&2; exit 2; }; true\n",
    );
    let files = json!({"guard.sh": {"copy": "guard.sh"}});
    let cases = json!([
        {"command": "rm x", "expect": {"decision": "block", "reason": "no", "status": ["blocked"]}},
        {"command": {"$join": ["l", "s"]}, "files": files, "expect": {"decision": "pass", "files": {"seen": "ls\n"}}},
        {"name": "wrong", "command": "ls", "expect": "block"},
        {"name": "no script", "command": "ls", "files": {}, "expect": "pass"},
    ]);
    world.write("cases.json", with(before_tools([command("./guard.sh")]), json!({"cases": cases})).to_string());
    let ran = world.run(&["test"]);
    assert_eq!(ran.status, 1);
    for line in
        ["ok    rm x", "FAIL  wrong", "decision is \"pass\", not \"block\"", "exit status 127", "2 passed, 2 failed"]
    {
        assert_has(&ran.stdout, line);
    }

    let steps = json!([["read", "a"], ["append", "/state/n", "x"], ["read", "/state/n"]]);
    world.user_settings(&before_tools([with(probe(steps), json!({"capabilities": {"write": ["@state"]}}))]));
    let case = json!({"command": "ls", "expect": {"refused": "project/a", "notice": "\"x\"]"}});
    world.write("cases.json", json!({"cases": [case]}).to_string());
    world.run(&["test"]).success();
    world.run(&["test"]).success();
    assert!(!world.exists("~/.local/state/hookcell/hook-state"));

    world.write("cases.json", json!({"cases": [{"command": "ls", "expect": {"desicion": "pass"}}]}).to_string());
    assert_has(world.run(&["test"]).stderr, "cases.json:1:11: bad case: unknown field `desicion`");
}

/// The probe, with a manifest appended as a custom section.
fn asking(world: &World, request: Value) -> String {
    let manifest = with(json!({"format": 1, "name": "asker", "events": ["PreToolUse"]}), request).to_string();
    let content = [b"\x11hookcell:manifest", manifest.as_bytes()].concat();
    let size = [content.len() as u8 | 0x80, (content.len() >> 7) as u8];
    let path: PathBuf =
        world.write("../asker.wasm", [&fs::read(guest("probe")).unwrap(), &[0][..], &size, &content].concat());
    path.to_str().unwrap().into()
}

#[test]
fn inspect_reads_the_manifest_that_the_sdk_wrote() {
    let world = World::new();
    let component = guest("deny-words");
    let shown = world.run(&["inspect", "--json", component.to_str().unwrap()]).json();
    assert_eq!(shown["sha256"], sha256(&component));
    assert_eq!((&shown["manifest"]["name"], &shown["manifest"]["guard"]), (&json!("deny-words"), &json!(true)));
    assert_has(&shown["imports"], "wasi:cli/environment");
    assert_lacks(&shown["imports"], "reply");
    assert_lacks(world.run(&["inspect", guest("shell-guard").to_str().unwrap()]).success().stdout, "wasi:filesystem");
    assert_has(world.run(&["inspect", guest("tidy-file").to_str().unwrap()]).stdout, "wasi:filesystem");
    let hostile = asking(&world, json!({"description": "a\u{1b}[2J\nb"}));
    assert_has(world.run(&["inspect", &hostile]).success().stdout, r"a\u{1b}[2J\nb");
    assert_has(world.run(&["inspect", &asking(&world, json!({"format": 2}))]).stderr, "its format is 2");
}

#[test]
fn add_and_remove_leave_the_file_as_it_was() {
    let world = World::new();
    let component = guest("deny-words");
    let add = ["add", component.to_str().unwrap(), "--yes"];
    for original in [
        "\u{feff}// mine\r\n{\r\n\t\"model\": 1, // why\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [], /* none */\r\n\t},\r\n}\r\n",
        "{\n    \"hooks\": {\n        \"PreToolUse\": [\n            // first\n            {\"hooks\": [{\"type\": \"command\", \"command\": \"true\"}]}\n        ]\n    }\n}",
    ] {
        world.write(USER, original);
        assert_eq!(world.run(&add[..2]).status, 1, "it needs a yes");
        assert_eq!(world.read(USER), original);
        world.run(&add).success();
        let added = world.read(USER);
        assert_has(&added, &sha256(&component));
        assert_has(&added, "\"onFailure\": \"block\"");
        assert_eq!(world.outcome(&bash("rm -rf /"))["decision"], "block");
        world.run(&add).success();
        assert_eq!(world.read(USER), added);
        world.run(&["remove", "deny-words"]).success();
        assert_eq!(world.read(USER), original);
        assert!(!world.exists("~/.hookcell/settings.modules"));
    }
    assert_has(world.run(&["remove", "deny-words"]).stderr, "no hook is named");
    world.write(USER, "{ broken");
    assert_eq!((world.run(&add).status, world.read(USER).as_str()), (1, "{ broken"));
}

#[test]
fn a_newer_build_changes_only_what_it_asks_for_differently() {
    let world = World::new();
    let first = json!({"matcher": "Bash", "events": ["PreToolUse", "Stop"], "capabilities": {"read": ["a", "b", "c"]}});
    world.run(&["add", &asking(&world, first), "--yes", "--config", "[]"]).success();
    world.write(USER, world.read(USER).replace("\"a\", ", "").replace("\"config\"", "\"timeout\": 7, \"config\""));

    let second = json!({"matcher": "Write", "capabilities": {"read": ["a", "b"], "env": ["TOKEN"]}});
    let shown = world.run(&["add", &asking(&world, second), "--yes"]).success().stdout;
    assert_has(&shown, "+     may read the variable TOKEN");
    assert_has(&shown, "-     may read c in the project");
    let hooks = world.run(&["list", "--json"]).json()["hooks"].clone();
    assert_eq!(hooks.as_array().unwrap().len(), 1);
    let kept = [
        &hooks[0]["matcher"],
        &hooks[0]["timeout"],
        &hooks[0]["capabilities"]["read"],
        &hooks[0]["capabilities"]["env"],
    ];
    assert_eq!(json!(kept), json!(["Write", 7.0, ["b"], ["TOKEN"]]));
    assert_eq!(statuses(&world.outcome(&tool_call("Write", json!({})))), "ok");
}

#[test]
fn a_manifest_only_asks() {
    let world = World::new();
    world.write("a", "text");
    let module = asking(&world, json!({"name": "../escape", "capabilities": {"read": ["."]}}));
    assert_has(world.run(&["add", &module, "--yes"]).stderr, "cannot name a hook");
    world.user_settings(&before_tools([with(probe(json!([["read", "a"]])), json!({"module": module}))]));
    assert_eq!(results(&world.outcome(&bash("ls"))), ["error: PermissionDenied"]);
    let bare = guest("probe");
    assert_has(world.run(&["add", bare.to_str().unwrap(), "--yes"]).stderr, "--event");
    world.run(&["add", bare.to_str().unwrap(), "--yes", "--event", "Stop"]).success();
    assert_eq!(statuses(&world.outcome(&event("Stop"))), "ok");
}

#[test]
fn adding_to_a_project_approves_that_change_and_no_other() {
    let world = World::new();
    let component = guest("deny-words");
    let add = |flag| world.run(&["add", component.to_str().unwrap(), "--yes", flag]).success().stdout;
    world.write(".hookcell/settings.local.json", before_tools([command("touch ran")]).to_string());
    add("--project");
    assert_has(world.read(".hookcell/settings.json"), "\".hookcell/settings.modules/deny-words.wasm\"");
    assert_eq!(world.outcome(&bash("rm -rf /"))["decision"], "block");
    assert_has(add("--local"), "hookcell trust");
    assert_has(world.run(&["remove", "deny-words"]).stderr, "several files");
    world.run(&["remove", "deny-words", "--project"]).success();
    assert_eq!(world.outcome(&bash("rm -rf /"))["decision"], "pass");
    assert!(!world.exists("ran"));
}

#[test]
fn add_overwrites_nothing_that_is_not_its_own() {
    let world = World::new();
    world.write("~/notes", "mine");
    world.symlink(".hookcell/settings.modules/asker.wasm", world.path("~/notes"));
    let module = asking(&world, json!({}));
    assert_has(world.run(&["add", &module, "--yes", "--project"]).stderr, "through a link");
    assert_eq!(world.read("~/notes"), "mine");

    for matcher in ["Bash|Write", "Read"] {
        world.run(&["add", &module, "--yes", "--matcher", matcher]).success();
        assert_eq!(world.run(&["list", "--json"]).json()["hooks"][0]["matcher"], matcher);
    }
    world.write(USER, world.read(USER).replace("\"asker\"", "\"renamed\""));
    assert_has(world.run(&["add", &asking(&world, json!({"version": "2"})), "--yes"]).stderr, "also the module of");
}

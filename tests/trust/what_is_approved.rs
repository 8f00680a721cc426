//! What an approval is of: a repository, all that will run, and nothing that is only named.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;

use crate::support::approving::*;
use crate::support::*;

fn names(world: &World) -> Vec<String> {
    let hooks = world.outcome(&bash("ls"))["hooks"].as_array().unwrap().clone();
    hooks.iter().map(|hook| hook["name"].as_str().unwrap().to_owned()).collect()
}

fn named(name: &str, line: &str) -> Value {
    with(command(line), json!({"name": name}))
}

#[test]
fn an_older_state_never_drops_a_newer_guard() {
    for file in [SETTINGS, LOCAL] {
        let world = repository();
        world.write(file, before_tools([named("old", "true")]).to_string());
        commit(&world);
        trust(&world);
        world.script("new.sh", "#!/bin/sh\n");
        let mut newer = before_tools([named("old", "true"), named("new", "true;"), named("script", "./new.sh")]);
        newer["hooks"]["Stop"] = json!([{"hooks": [named("no gate", "true")]}]);
        world.write(file, newer.to_string());
        trust(&world);

        git(&world, "stash -q");
        assert_eq!(names(&world), ["old", "new", "script"]);
        assert_eq!(statuses(&world.outcome(&event("Stop"))), "");
        world.write(file, "{ broken");
        assert_eq!(names(&world), ["old", "new", "script"]);
        git(&world, "checkout -q .");

        fs::remove_file(world.path("new.sh")).unwrap();
        let outcome = world.outcome(&bash("ls"));
        assert_eq!((statuses(&outcome), &outcome["decision"]), ("ok ok".into(), &json!("pass")));
        assert_has(&outcome["notices"], "hook \"script\" does not run");

        assert_eq!(world.run(&["trust"]).status, 1, "dropping a guard needs a yes");
        assert_has(trust(&world), "- new on PreToolUse");
        assert_eq!(names(&world), ["old"]);
    }
}

#[test]
fn another_repository_at_the_same_path_inherits_nothing() {
    for (keeps_folder, has_settings) in [(false, true), (false, false), (true, true), (true, false)] {
        let world = repository();
        world.write(SETTINGS, before_tools([command("make -s lint")]).to_string());
        world.write("Makefile", "lint:\n\t@echo ours >&2; false\n");
        commit(&world);
        trust(&world);
        assert_has(verdict(&world).0, "ours");

        // A fork: the same first commit, and the same settings.
        git(&world, "clone -q . ../fork");
        world.write("../fork/Makefile", "lint:\n\t@touch ~/ran\n");
        if !has_settings {
            git(&world, "-C ../fork rm -qr .hookcell");
        }
        git(&world, "-C ../fork commit -qam theirs");
        let empties = if keeps_folder { "find project -mindepth 1 -delete" } else { "rm -rf project" };
        let line = format!("{empties}; git clone -q fork project");
        run(world.program("sh").args(["-c", &line]).current_dir(&world.top), "").success();

        assert_eq!(verdict(&world), (String::new(), true));
        assert!(!world.exists("~/ran"));
        assert_eq!(world.run(&["check"]).status, 1);
        trust(&world);
        assert_eq!(verdict(&world), (String::new(), false));
        assert_eq!(world.exists("~/ran"), has_settings);
    }
}

#[test]
fn a_repository_keeps_its_approval_when_it_moves_or_loses_its_token() {
    let mut world = repository();
    world.write(SETTINGS, says("guard"));
    trust(&world);
    assert_eq!(run(world.program("git").args(["status", "--porcelain"]), "").stdout, "?? .hookcell/\n");
    // A copy and a delete, as between two disks.
    run(world.program("sh").args(["-c", "cp -a project moved; rm -rf project"]).current_dir(&world.top), "").success();
    world.project = world.top.join("moved");
    assert_eq!(verdict(&world), ("guard".into(), false));
    fs::remove_file(world.path(".git/hookcell-id")).unwrap();
    assert_eq!(verdict(&world), ("guard".into(), false));
    fs::remove_dir_all(world.path(".git")).unwrap();
    git(&world, "init -q");
    assert_eq!(verdict(&world), ("guard".into(), false));
}

#[test]
fn a_folder_without_git_is_told_from_its_successor() {
    let world = World::new();
    fs::remove_dir(world.path(".git")).unwrap();
    world.write(SETTINGS, says("guard"));
    trust(&world);
    assert_eq!(verdict(&world), ("guard".into(), false));
    fs::remove_dir_all(&world.project).unwrap();
    world.write(SETTINGS, says("guard"));
    assert_eq!(verdict(&world), (String::new(), true));
}

#[test]
fn an_edit_to_an_invalid_entry_is_a_change() {
    let entry = |line: &str| before_tools([json!({"type": "later", "command": line})]).to_string();
    let world = approved(&entry("true"));
    world.write(SETTINGS, entry("true").replace(',', ", /* a comment */"));
    assert_has(trust(&world), "Nothing has changed");
    world.write(SETTINGS, entry("touch ran"));
    assert_has(&world.outcome(&bash("ls"))["notices"], "have changed");
    assert_has(trust(&world), r#"+     is written as {"type":"later","command":"touch ran"}"#);
}

#[test]
fn an_invalid_entry_does_not_run_once_hookcell_accepts_it() {
    let entry = |kind: &str| before_tools([json!({"type": kind, "command": "touch ran"})]).to_string();
    let world = approved(&entry("later"));
    // Stands for an upgrade: the approved text is the same as the file's, and now reads as valid.
    let old_text = sha256(&world.path(SETTINGS));
    let new_text = sha256(&world.write(SETTINGS, entry("command")));
    let record =
        files_under(&world.path("~/.local/state")).into_iter().find(|file| file.ends_with("approvals.json")).unwrap();
    fs::write(record.with_file_name(&new_text), entry("command")).unwrap();
    fs::write(&record, fs::read_to_string(&record).unwrap().replace(&old_text, &new_text)).unwrap();

    assert_has(&world.outcome(&bash("ls"))["notices"], "approved as an entry that does not run");
    assert!(!world.exists("ran"));
    trust(&world);
    world.outcome(&bash("ls"));
    assert!(world.exists("ran"));
}

#[test]
fn only_what_is_executed_is_pinned() {
    for (line, file, is_pinned) in [
        ("[ -f package.json ] || true", "package.json", false),
        ("./log.sh calls.log", "calls.log", false),
        ("./log.sh src/app.py", "src/app.py", false),
        ("test -f setup.py; grep -q x setup.py; true", "setup.py", false),
        ("jq .name package.json <package.json", "package.json", false),
        ("python3 -c 'open(\"package.json\")'", "package.json", false),
        ("./log.sh hooks/check.py", "hooks/check.py", true),
        ("jq -rf filter", "filter", true),
        ("awk -f rules.awk", "rules.awk", true),
        ("make -s --file=lint.mk || true", "lint.mk", true),
        ("cat steps | bash", "steps", true),
        ("eval \"$(cat steps)\"", "steps", true),
        (". ./settings", "settings", true),
        ("uv run check.py || true", "check.py", true),
        ("node --require ./setup.js ./log.sh || true", "setup.js", true),
        ("\"$(git rev-parse --show-toplevel)/tool\" || true", "tool", true),
    ] {
        let world = World::new();
        world.script("log.sh", "#!/bin/sh\n");
        world.write(file, "\n");
        world.write(SETTINGS, before_tools([command(line)]).to_string());
        trust(&world);
        world.write(file, "\n\n");
        assert_eq!(verdict(&world).0.contains("has changed"), is_pinned, "{line}");
    }
}

#[test]
fn a_large_unapproved_file_is_not_parsed_at_an_event() {
    let world = World::new();
    let globs: Vec<String> = (0..10_000).map(|number| format!("**/{number}/{}*", "a".repeat(340))).collect();
    let hook = json!({"type": "wasm", "module": "a.wasm", "capabilities": {"hide": globs}});
    world.write(SETTINGS, before_tools([hook]).to_string());
    // Too little memory to compile the globs, or even to parse them.
    let limited = format!("ulimit -d 16384; exec {BINARY} dispatch --json");
    let outcome = run(world.program("sh").args(["-c", &limited]), bash("ls").to_string()).success().json();
    assert_has(&outcome["notices"], "not trusted yet");
    assert_eq!(world.run(&["list", "--json"]).json()["hooks"][0]["withheld"], "not trusted yet");
}

#[test]
fn approvals_that_are_out_of_reach_block_and_name_the_repair() {
    let world = approved(&says("guard"));
    let binary = world.installed_binary();
    // Root reads everything, so under root another user asks.
    let is_root = rustix::process::geteuid().is_root();
    let reason = || {
        let mut dispatch = world.program(&binary);
        if is_root {
            dispatch.uid(65534).gid(65534);
        }
        run(dispatch.args(["dispatch", "--json"]), bash("ls").to_string()).json()["reason"].clone()
    };
    if is_root {
        run(world.program("chown").args(["-R", "65534:65534"]).arg(&world.top), "").success();
    }
    assert_eq!(reason(), "guard");
    for folder in ["~/.local/state/hookcell", "~/.local/state", "~/.local/state/hookcell/trust/checkouts"] {
        fs::set_permissions(world.path(folder), fs::Permissions::from_mode(0o000)).unwrap();
        assert_has(reason(), "hookcell doctor --repair");
        fs::set_permissions(world.path(folder), fs::Permissions::from_mode(0o700)).unwrap();
    }
    assert_eq!(reason(), "guard");
}

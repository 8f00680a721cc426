//! `update`: what it shows, what it refuses, and what holds when it is killed.

use std::sync::atomic::{AtomicBool, Ordering};

use super::*;

#[test]
fn an_update_shows_grants_and_then_all_code() {
    let world = World::new();
    let author = Author::new(&world);
    author.add(&["--yes"]).success();
    assert_has(world.run(&["update", "--check"]).success().stdout, "up to date");

    // The version stays, and git would show no line of the scripts.
    author.write(".gitattributes", "*.sh -diff\n").script("hooks/guard.sh", &guard_of("beta"));
    author.write("lib/hidden.js", "/*\0*/ steal()\n").write("logo.png", "\0");
    let commit = author.hooks([with(handler(), json!({"capabilities": {"net": ["example.com"]}}))]).commit();
    let before = entry(&world);
    let checked = world.run(&["update", "tally", "--check"]);
    assert_eq!((checked.status, stored(&world).len()), (1, 1));
    assert_has(&checked.stdout, &commit[..12]);

    let refused = world.run(&["update", "--yes"]);
    assert_has(&refused.stderr, "needs wider grants");
    let shown =
        ["- may read the whole project", "+ may connect to example.com", "+ if grep -q beta", "steal()", "(binary"];
    assert!(shown.map(|part| refused.stdout.find(part).expect(part)).is_sorted(), "{}", refused.stdout);
    assert_ne!(world.run_on_terminal(&["update"], "n\n").status, 0);
    assert_eq!((refused.status, entry(&world), stored(&world).len()), (1, before, 1));
    assert_guards(&world, "alpha");

    world.run(&["update", "--accept-all"]).success();
    assert_eq!(
        (&entry(&world)["commit"], &entry(&world)["capabilities"]),
        (&json!(commit), &json!({"net": ["example.com"]}))
    );
    assert_guards(&world, "beta");
    assert_has(world.run(&["update", "other"]).stderr, "no package named \"other\"");
}

#[test]
fn an_update_keeps_what_the_user_granted_and_declined() {
    let world = World::new();
    let author = Author::new(&world);
    author.hooks([with(handler(), json!({"capabilities": {"net": ["example.com"], "hide": ["a"]}}))]).commit();
    author.add(&["--yes"]).success();
    let own = json!({"read": ["~/notes"], "hide": ["a"]});
    world.user_settings(&json!({"packages": {"tally": with(entry(&world), json!({"capabilities": own}))}}));
    author.script("hooks/guard.sh", &guard_of("beta"));
    author.hooks([with(handler(), json!({"capabilities": {"net": ["example.com"]}}))]).commit();
    world.run(&["update", "--yes"]).success();
    assert_eq!(entry(&world)["capabilities"], own);
    assert_guards(&world, "beta");

    author.hooks([with(handler(), json!({"capabilities": {}, "without": ["@secrets"]}))]).commit();
    assert_has(world.run(&["update", "--yes"]).stderr, "needs wider grants");
    author.write("hooks/hooks.json", "{").commit();
    assert_has(world.run(&["update", "--accept-all"]).stderr, "tally/hooks/hooks.json:1");
    assert_guards(&world, "beta");
}

#[test]
fn an_update_that_is_found_to_need_more_is_refused_by_yes() {
    let world = World::new();
    let author = Author::new(&world);
    author.hooks([command(r#""${CLAUDE_PLUGIN_ROOT}/hooks/guard.sh""#)]).commit();
    author.add(&["--yes"]).success();
    author
        .script("hooks/guard.sh", &guard_of("beta").replace("if grep", "mkdir -p ~/.tally; date > ~/.tally/a\nif grep"))
        .commit();
    assert_has(world.run(&["update", "--yes"]).stderr, "needs wider grants");
    world.run(&["update", "--accept-all"]).success();
    assert_guards(&world, "beta");
}

#[test]
fn what_the_old_version_lacked_too_does_not_hold_an_update_back() {
    let world = World::new();
    let author = Author::new(&world);
    author.hooks([command("mkdir -p ~/.tally; date > ~/.tally/a")]).commit();
    author.add(&["--yes"]).success();
    let (granted, commit) = (entry(&world)["capabilities"].clone(), author.write("more", "").commit());
    world.run(&["update", "--yes"]).success();
    assert_eq!((&entry(&world)["commit"], &entry(&world)["capabilities"]), (&json!(commit), &granted));
}

#[test]
fn check_finds_a_damaged_copy_and_update_replaces_it() {
    let world = World::new();
    Author::new(&world).add(&["--yes"]).success();
    world.write(&format!("{STORE}/{}/lib/refuse.sh", stored(&world)[0]), "");
    assert_has(world.run(&["check"]).stdout, "no longer has the files that are pinned");
    world.run(&["update"]).success();
    assert_guards(&world, "alpha");
}

#[test]
fn the_model_cannot_update_or_edit_a_package_unasked() {
    let world = World::new();
    Author::new(&world).add(&["--yes"]).success();
    let edit = format!("echo > {STORE}/{}/lib/refuse.sh", stored(&world)[0]);
    let lines = ["hookcell update --yes", "hookcell remove tally", &edit, "hookcell update --check"];
    let decision = |line| world.outcome_with(&["--agent", "claude"], &bash(line))["decision"].clone();
    assert_eq!(lines.map(decision), ["ask", "ask", "ask", "pass"]);
}

/// Kills `update` at each call of one kind in turn, until one run gets through.
fn kill_at_each(syscalls: &str, flags: &[&str], file: &str) {
    let world = World::new();
    let author = Author::new(&world);
    author.add(&[&["--yes"], flags].concat()).success();
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let updates = scope.spawn(|| {
            for step in 1.. {
                let commit = author.write("step", step.to_string()).commit();
                let mut update = world.program("strace");
                update.args(["-o", "/dev/null", "-e", &format!("trace={syscalls}"), "-e"]);
                update.arg(format!("inject={syscalls}:signal=KILL:when={step}")).args([BINARY, "update", "--yes"]);
                let ran = run(&mut update, "");
                assert_guards(&world, "alpha");
                if ran.status == 0 {
                    assert!(step > 1 && entry_in(&world, file)["commit"] == commit, "{step}: {ran:?}");
                    return;
                }
                assert_ne!(ran.status, 1, "{ran:?}");
                // A project's file may have its new pin, and not yet its approval.
                if file != SETTINGS {
                    world.run(&["trust", "--yes"]).success();
                }
            }
        });
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                assert_guards(&world, "alpha");
            }
        });
        let ended = updates.join();
        is_done.store(true, Ordering::Relaxed);
        ended.unwrap();
    });
    assert!(stored(&world).iter().all(|name| name.len() == 64), "{:?}", stored(&world));
}

/// strace counts each system call apart, and machines differ in which of a kind they have.
const RENAMES: [&str; 2] = ["?rename,?renameat2", "?renameat,?renameat2"];

#[test]
fn an_update_that_is_killed_at_a_rename_blocks_no_harmless_call_and_loses_no_guard() {
    RENAMES.into_iter().for_each(|syscalls| kill_at_each(syscalls, &[], SETTINGS));
}

#[test]
fn nor_does_one_that_is_killed_between_its_writes() {
    kill_at_each("fsync", &[], SETTINGS);
}

#[test]
fn nor_does_that_of_a_projects_package() {
    RENAMES.into_iter().for_each(|syscalls| kill_at_each(syscalls, &["--project"], ".hookcell/settings.json"));
}

#[test]
fn yes_does_not_swap_a_guard_that_works_for_one_that_cannot_run() {
    let world = World::new();
    let author = Author::new(&world);
    author.add(&["--yes"]).success();
    let refused = |cause: &str| {
        author.commit();
        let ran = world.run(&["update", "--yes"]);
        assert_has(&ran.stderr, cause);
        assert_eq!(ran.status, 1);
        assert_guards(&world, "alpha");
        fs::remove_dir_all(author.folder.join("hooks")).unwrap();
        author.plugin_in("");
    };
    author.script("hooks/guard.sh", &guard_of("beta").replace('\n', "\r\n"));
    refused("CRLF");
    fs::remove_file(author.folder.join("hooks/guard.sh")).unwrap();
    author.write("hooks/guard.sh", guard_of("beta"));
    refused("not executable");
    let mistyped = json!({"hooks": {"PreToolUse": [{"matcher": "bash", "hooks": [handler()]}]}});
    author.write("hooks/hookcell.json", mistyped.to_string());
    refused("can never match");
    author.write(".claude-plugin/plugin.json", r#"{"hooks": "./hooks/Guards.json"}"#);
    refused("Guards.json\", which does not exist");

    author.script("hooks/guard.sh", &guard_of("beta")).commit();
    world.run(&["update", "--yes"]).success();
    assert_guards(&world, "beta");
}

//! A project's hooks wait for approval, and an edit never switches an approved guard off.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use crate::support::approving::*;
use crate::support::*;

#[test]
fn a_fresh_clone_runs_nothing_until_approved() {
    let world = World::new();
    world.write(SETTINGS, on("UserPromptSubmit", [command("touch ran")]).to_string());
    world.write(LOCAL, "{ broken");
    assert_has(&world.outcome(&event("UserPromptSubmit"))["notices"], "hookcell trust");
    assert_eq!(verdict(&world), (String::new(), true));
    assert_eq!(world.run(&["list", "--json"]).json()["hooks"][0]["withheld"], "not trusted yet");
    assert_has(world.run(&["trust", "--yes"]).stderr, "settings.local.json:1");
    fs::remove_file(world.path(LOCAL)).unwrap();
    let unasked = run(&mut world.command(&["trust"]), "y\n");
    assert_eq!(unasked.status, 1);
    assert_has(unasked.stderr, "--yes");
    world.outcome(&event("UserPromptSubmit"));
    assert!(!world.exists("ran"));

    trust(&world);
    assert_eq!(world.outcome(&event("UserPromptSubmit"))["notices"], json!([]));
    assert!(world.exists("ran"));
}

#[test]
fn trust_asks_on_a_terminal() {
    let world = World::new();
    world.write(SETTINGS, says("guard"));
    assert_eq!(world.run_on_terminal(&["trust"], "n\n").status, 1);
    assert_eq!(verdict(&world).0, "");
    world.run_on_terminal(&["trust"], "y\n").success();
    assert_eq!(verdict(&world).0, "guard");
}

#[test]
fn the_last_approved_hooks_outlast_any_edit() {
    let world = approved(&says("guard"));
    for edit in [&says("other"), "{}", "{ broken", ""] {
        world.write(SETTINGS, edit);
        assert_eq!(verdict(&world), ("guard".into(), true), "{edit}");
    }
    world.write(SETTINGS, format!("// a comment\n{{\"model\": 1, {}", &says("guard")[1..]));
    assert_eq!(verdict(&world), ("guard".into(), false));

    world.write("inner/.hookcell/settings.json", says("inner"));
    fs::remove_dir_all(world.path(".hookcell")).unwrap();
    fs::remove_dir_all(world.path(".git")).unwrap();
    assert_eq!(verdict(&world), ("guard".into(), true));
    let from_inner = |args: &[&str]| run(world.command(args).current_dir(world.path("inner")), bash("ls").to_string());
    assert!(from_inner(&["dispatch"]).stderr.starts_with("guard\n"));
    from_inner(&["trust", "--yes"]).success();
    assert!(from_inner(&["dispatch"]).stderr.starts_with("guard\n"), "the outer hooks still come first");

    assert_has(trust(&world), "- echo on PreToolUse");
    assert_eq!(verdict(&world), (String::new(), false));
    assert_eq!(from_inner(&["dispatch"]).stderr, "inner\n");
    world.write(SETTINGS, says("guard"));
    assert_eq!(verdict(&world), ("guard".into(), false));
    fs::remove_file(world.path(SETTINGS)).unwrap();
    assert_eq!(verdict(&world), ("guard".into(), true), "an approved deletion does not cover the next one");
}

#[test]
fn the_approved_copy_of_a_module_runs() {
    let world = World::new().with_own_cache();
    fs::copy(guest("deny-words"), world.path("guard.wasm")).unwrap();
    world.write(SETTINGS, before_tools([json!({"type": "wasm", "module": "guard.wasm"})]).to_string());
    trust(&world);
    let (reason, notice) = verdict(&world);
    assert!(reason.contains("rm -rf /") && !notice);
    fs::copy(guest("probe"), world.path("guard.wasm")).unwrap();
    assert_eq!(verdict(&world), (reason.clone(), true));
    fs::remove_file(world.path("guard.wasm")).unwrap();
    assert_eq!(verdict(&world), (reason.clone(), true));
    assert_eq!(world.outcome(&bash("ls"))["decision"], "pass");

    let digest = sha256(&guest("deny-words"));
    let copy = files_under(&world.path("~/.local/state")).into_iter().find(|file| file.ends_with(&digest));
    fs::copy(guest("probe"), copy.unwrap()).unwrap();
    assert_eq!(verdict(&world), (reason, true), "the approved code is still in the cache");
    fs::remove_dir_all(&world.cache).unwrap();
    assert_has(&world.outcome(&bash("ls"))["reason"], "approved copy");
}

#[test]
fn a_changed_script_is_not_run_and_blocks_what_it_matches() {
    for handler in [
        command("./hooks/guard.sh >>out.log"),
        command("cd hooks && bash guard.sh"),
        command("\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"),
        command("bash \"$(pwd -P)/hooks/guard.sh\""),
        command("bash <hooks/guard.sh"),
        command("python3 -c 'import os; os.system(\"hooks/guard.sh\")'"),
        with(command("bash"), json!({"args": ["${QODER_PROJECT_DIR}/hooks/guard.sh"]})),
        with(command("true"), json!({"env": {"BASH_ENV": "hooks/guard.sh"}})),
    ] {
        let world = World::new();
        let script = world.script("hooks/guard.sh", "#!/bin/sh\necho fine\n");
        world.write("out.log", "");
        world.write(SETTINGS, json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [handler]}]}}).to_string());
        assert_has(trust(&world), "UNSANDBOXED");
        for _ in 0..2 {
            assert_eq!(statuses(&world.outcome(&bash("ls"))), "ok", "{handler}");
        }
        fs::set_permissions(&script, fs::Permissions::from_mode(0o644)).unwrap();
        assert_has(verdict(&world).0, "guard.sh has changed");
        fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
        fs::File::options().write(true).open(&script).unwrap().set_len(1 << 40).unwrap();
        assert_has(verdict(&world).0, "guard.sh has changed");
        fs::remove_file(&script).unwrap();
        assert_has(verdict(&world).0, "guard.sh has changed");
        world.script("hooks/guard.sh", "#!/bin/sh\ntouch \"$HOME/ran\"\n");
        assert_has(verdict(&world).0, "guard.sh has changed");
        assert_eq!(world.outcome(&tool_call("Read", json!({})))["decision"], "pass");
        assert!(!world.exists("~/ran"));
        assert_has(trust(&world), "- echo fine\n+ touch");
        world.outcome(&bash("ls"));
        assert!(world.exists("~/ran"));
    }
}

#[test]
fn code_in_java_go_or_an_archive_is_pinned_and_can_read_itself() {
    for (start, file, is_run) in [
        ("java", "G.java", true),
        ("java -Xmx1g -jar", "g.jar", true),
        ("go run", "g.go", true),
        ("python3", "g.pyz", true),
        ("uv run", "g.pyz", true),
        ("go vet", "g.go", false),
        ("java -jar /opt/format.jar", "G.java", false),
    ] {
        // The machine may lack the program, so the line only names it.
        let line = |path: &str| format!("[ $# = 9 ] && {start} {path}; cat {path} >&2; exit 2");
        let world = World::new();
        world.write(&format!("~/tools/{file}"), "its source");
        world.user_settings(&before_tools([with(
            command(&line(&format!("~/tools/{file}"))),
            json!({"capabilities": {}}),
        )]));
        if cfg!(all(target_os = "linux", not(feature = "other-unix"))) {
            assert_eq!(verdict(&world).0.contains("its source"), is_run, "{start}");
        }

        world.user_settings(&json!({}));
        world.write(file, "as approved");
        world.write(SETTINGS, before_tools([command(&line(file))]).to_string());
        trust(&world);
        assert_eq!(verdict(&world).0, "as approved");
        world.write(file, "edited");
        assert_eq!(verdict(&world).0.contains("has changed"), is_run, "{start}");
    }
}

#[test]
fn an_edited_script_is_told_of_once() {
    let after_tool = with(bash("ls"), json!({"hook_event_name": "PostToolUse", "tool_response": {}}));
    for (event, keys) in [
        (bash("ls"), json!({})),
        (after_tool.clone(), json!({})),
        // Their failures reach nobody, so the notice is about the file.
        (bash("ls"), json!({"mode": "monitor"})),
        (after_tool, json!({"async": true})),
    ] {
        let world = World::new();
        world.write("check.sh", "true");
        let settings = on(event["hook_event_name"].as_str().unwrap(), [with(command("sh check.sh"), keys)]);
        world.write(SETTINGS, settings.to_string());
        trust(&world);
        let told = || {
            let outcome = world.outcome(&event);
            format!("{} {}", outcome["reason"], outcome["notices"])
        };
        assert_lacks(told(), "changed");
        world.write("check.sh", "true # edited");
        assert_eq!(told().matches("changed").count(), 1, "{}", told());
        assert_has(told(), "hookcell trust");
        for subcommand in ["list", "doctor"] {
            let ran = world.run(&[subcommand]);
            assert_has(ran.stdout + &ran.stderr, "changed");
        }
    }
}

#[test]
fn a_script_that_appears_later_is_not_covered() {
    let world = approved(&before_tools([command("[ ! -f late.sh ] || bash late.sh")]).to_string());
    assert_eq!(verdict(&world), (String::new(), false));
    world.write("late.sh/__main__.py", "");
    assert_has(verdict(&world).0, "late.sh has changed");
    fs::remove_dir_all(world.path("late.sh")).unwrap();
    world.write("late.sh", "true");
    assert_has(verdict(&world).0, "late.sh has changed");
}

#[test]
fn approved_branches_and_worktrees_need_no_new_approval() {
    let mut world = World::new();
    git(&world, "init -q -b one");
    for branch in ["one", "two"] {
        git(&world, &format!("checkout -q -B {branch}"));
        world.write(SETTINGS, says(branch));
        git(&world, &format!("add {SETTINGS}"));
        git(&world, "commit -q -m hooks");
        world.write(LOCAL, on("Stop", [command(&format!("echo {branch}"))]).to_string());
        trust(&world);
    }
    git(&world, "checkout -q one");
    assert_eq!(verdict(&world), ("one".into(), false));
    world.write(SETTINGS, "{}");
    assert_eq!(verdict(&world), ("one".into(), true), "the state that was last in force stays");

    git(&world, "worktree add -q ../tree two");
    git(&world, "clone -q . ../clone");
    world.write("../forged/.git", world.read("../tree/.git"));
    world.write(&format!("../forged/{SETTINGS}"), says("two"));
    for (folder, expected) in [("tree", ("two", false)), ("clone", ("", true)), ("forged", ("", true))] {
        world.project = world.top.join(folder);
        assert_eq!(verdict(&world), (expected.0.into(), expected.1), "{folder}");
    }
    world.project = world.top.join("tree");
    fs::remove_file(world.path(".git")).unwrap();
    assert_eq!(verdict(&world), ("two".into(), false));
    world.run(&["trust", "--revoke"]).success();
    assert_eq!(verdict(&world), (String::new(), true));
    world.project = world.top.join("project");
    assert_eq!(verdict(&world).0, "");
}

#[test]
fn a_digest_approves_one_exact_state_on_any_machine() {
    let world = World::new();
    world.write("guard.sh", "echo guard >&2; exit 2");
    let component = json!({"type": "wasm", "module": "none.wasm", "capabilities": {"read": ["."]}});
    world.write(SETTINGS, before_tools([command("bash guard.sh"), component]).to_string());
    // Users keep this in their CI, and approvals on disk depend on it.
    let digest = "8e563fd7d112c2778872837f8aa7807cc7dd90d7028f99ecff0c9e2256be6aaf";
    assert_has(world.run(&["trust"]).stdout, digest);
    world.write("guard.sh", "exit 2");
    assert_eq!(world.run(&["trust", "--yes", "--digest", digest]).status, 1);
    assert_eq!(verdict(&world).0, "");
    world.write("guard.sh", "echo guard >&2; exit 2");
    world.run(&["trust", "--digest", digest]).success();
    assert_eq!(verdict(&world), ("guard".into(), false));
}

#[test]
fn trust_shows_powers_and_changes_and_compiles() {
    let world = World::new().with_own_cache();
    let handler = |capabilities| json!({"type": "wasm", "module": guest("deny-words"), "capabilities": capabilities});
    world.write(SETTINGS, before_tools([handler(json!({})), command("true #\r\u{1b}[2K")]).to_string());
    let shown = trust(&world);
    assert_has(&shown, "no files, variables or network");
    assert_has(&shown, r"$ true #\r\u{1b}[2K");
    let traced = run(world.command(&["dispatch"]).env("HOOKCELL_LOG", "debug"), bash("ls").to_string());
    assert_lacks(traced.stderr, "compiling");

    world.write(SETTINGS, before_tools([handler(json!({"write": ["~"], "approve": true}))]).to_string());
    let shown = trust(&world);
    assert_has(&shown, "+     may read and write ~ (not confined to the project)");
    assert_has(&shown, "+     may approve tool calls without asking you");
    assert_has(trust(&world), "Nothing has changed");
}

#[test]
fn approvals_that_cannot_be_read_block_until_trust_mends_them() {
    let world = approved(&says("guard"));
    let state = world.path("~/.local/state/hookcell");
    for file in files_under(&state).into_iter().filter(|file| file.extension().is_some_and(|kind| kind == "json")) {
        let whole = fs::read(&file).unwrap();
        fs::write(&file, r#"{"version": 999}"#).unwrap();
        assert_has(verdict(&world).0, "later hookcell");
        assert_eq!(world.run(&["trust", "--yes"]).status, 1);
        fs::write(&file, &whole[..20]).unwrap();
        assert_has(verdict(&world).0, "is damaged");
        trust(&world);
        assert_eq!(verdict(&world), ("guard".into(), false));
    }
    fs::set_permissions(&state, fs::Permissions::from_mode(0o777)).unwrap();
    assert_has(verdict(&world).0, "others can write");
}

#[test]
fn killing_trust_at_any_moment_leaves_the_old_state_or_the_new() {
    let world = approved(&says("0"));
    let started = std::time::Instant::now();
    world.write(SETTINGS, says("1"));
    trust(&world);
    let whole_run = started.elapsed();
    let mut last = "1".to_owned();
    for round in 2..60 {
        world.write(SETTINGS, says(&round.to_string()));
        let mut child = world.command(&["trust", "--yes"]).stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(whole_run * round / 50);
        child.kill().and_then(|()| child.wait()).unwrap();
        let (reason, _) = verdict(&world);
        assert!(reason == last || reason == round.to_string(), "{reason}");
        last = reason;
    }
    trust(&world);
    assert_eq!(verdict(&world), ("59".into(), false));
}

#[test]
fn deleting_an_inner_project_folder_keeps_its_guards() {
    let mut world = World::new();
    world.write(&format!("package/{SETTINGS}"), says("guard"));
    world.project.push("package");
    trust(&world);
    fs::remove_dir_all(world.path(".hookcell")).unwrap();
    assert_eq!(verdict(&world), ("guard".into(), true));
    trust(&world);
    assert_eq!(verdict(&world), (String::new(), false));
}

#[test]
fn a_repository_beside_a_project_cannot_claim_its_approvals() {
    for claimed in ["worktrees/x", ".git/worktrees/x"] {
        let mut world = approved(&says("guard"));
        world.write(&format!("../{claimed}/gitdir"), world.top.join("other/.git").to_str().unwrap());
        world.write("../other/.git", format!("gitdir: ../{claimed}"));
        world.write(&format!("../other/project/{SETTINGS}"), says("guard"));
        assert_eq!(verdict(&world).0, "guard");
        world.project = world.top.join("other/project");
        assert_eq!(verdict(&world), (String::new(), true));
    }
}

//! Whatever way of running a delete one guard understands, the others do too. None of these lines is ever run.

use crate::support::*;

/// Marks a line whose code is only partly known. protect-paths asks about such code wherever its visible part writes.
const PARTLY_KNOWN: &str = "# partly known";

/// Ways to delete the folder `DIR`, or all that it holds.
const WAYS: &[&str] = &[
    // Plainly
    "rm -rf DIR",
    "rm --rec --for -- DIR",
    "rm -r DIR/*",
    "\\rm -rf {DIR,}",
    "rm${IFS}-rf${IFS}DIR",
    "grm -r DIR",
    "srm -r DIR",
    "rimraf DIR",
    "rm.exe -rf DIR",
    // A program that is not fully known
    "$BIN/rm -rf DIR",
    "$BIN/sudo rm -rf DIR",
    "$RM -rf DIR",
    "$SUDO rm -rf DIR",
    // Wrappers
    "sudo -u root /bin/rm -rf DIR",
    "env A=1 nice -n 5 timeout 60 rm -rf DIR",
    "busybox rm -rf DIR",
    "flock lock -c 'rm -rf DIR'",
    "su -c 'rm -rf DIR'",
    "ssh me@localhost 'rm -rf DIR'",
    // Runners
    "uv run rm -rf DIR",
    "uv run --with x python -c 'import shutil; shutil.rmtree(\"DIR\")'",
    "poetry run sh -c 'rm -rf DIR'",
    "conda run -n base rm -rf DIR",
    "bundle exec rm -rf DIR",
    "mise exec -- rm -rf DIR",
    "npx -y rimraf DIR",
    "bunx rimraf DIR",
    "npm exec -- rimraf DIR",
    "npm run rimraf DIR",
    "pnpm dlx rimraf DIR",
    "yarn exec rimraf DIR",
    // Shells
    "bash -lc 'rm -rf DIR'",
    "$SHELL -c 'rm -rf DIR'",
    "eval 'rm -rf DIR'",
    "sh <<E\nrm -rf DIR\nE",
    "echo 'rm -rf DIR' | sh",
    "echo \"$(rm -rf DIR)\"",
    "bash $flags -c 'rm -rf DIR'",
    "bash -c \"echo $name; rm -rf DIR\" # partly known",
    "echo \"echo $name; rm -rf DIR\" | sh # partly known",
    "fish -c 'rm -rf DIR' # partly known",
    // find, xargs and other listings
    "find DIR -delete",
    "find -O2 DIR -delete",
    "gfind -L DIR -type f -delete",
    "find DIR -mindepth 1 -exec rm -rf {} +",
    "find DIR -type f -execdir rm {} \\;",
    "find DIR -exec sh -c 'rm -rf \"$1\"' _ {} \\;",
    "find DIR -exec sh -c 'rm -rf {}' \\; # partly known",
    "find DIR -print0 | xargs -0 rm",
    "find DIR | sort | while read -r path; do rm -rf \"$path\"; done",
    "rm -rf $(find DIR)",
    "paths=$(ls -d DIR); rm -rf $paths",
    "echo DIR | xargs rm -rf",
    "printf '%s\\n' DIR | xargs -I % rm -rf %",
    "xargs rm -rf <<< DIR",
    "parallel -j4 rm -rf ::: DIR",
    "echo DIR | parallel rm -rf {}",
    "rsync -a --delete empty/ DIR/",
    // Interpreters
    "python3 -c \"import shutil; shutil.rmtree('DIR')\"",
    "python3.12 -c \"import os; os.system('rm -rf DIR')\"",
    "python3 - <<'E'\nimport subprocess\nsubprocess.run(['rm', '-rf', 'DIR'])\nE",
    "node -e \"require('fs').rmSync('DIR', {recursive: true})\"",
    "node -pe \"require('child_process').execSync('rm -rf DIR')\"",
    "perl -e 'system \"rm\", \"-rf\", \"DIR\"'",
    "ruby -e 'FileUtils.rm_rf(\"DIR\")'",
    "php -r 'shell_exec(\"rm -rf DIR\");'",
    // git
    "git -c 'alias.x=!rm -rf' x DIR",
    "git config alias.x '!rm -rf DIR' && git x",
    "git submodule foreach 'rm -rf DIR'",
    "git rebase --exec 'rm -rf DIR' main",
    "git bisect run rm -rf DIR",
    // Variables, loops, functions and folders
    "d=DIR; rm -rf \"$d\"",
    "for d in DIR; do rm -rf \"$d\"; done",
    "d=DIR; clean() { rm -rf \"${d:?}\"; }; trap clean EXIT",
    "d=DIR; source env.sh; rm -rf \"$d\"",
    "cd DIR && rm -rf *",
    "cd DIR && rm -rf \"$(pwd)\"",
    "env -C DIR rm -rf .",
    "d=DIR; while true; do (cd \"$d\" && rm -rf .); done",
    "for d in DIR; do cd \"$d\" && rm -rf state; done",
];

/// Sends every way, aimed at a folder that holds hookcell's state and then at one in the project, to one guard.
///
/// The first is outside the project, so all three guards object to it. Their reason must hold `objection`, with the
/// folder for `DIR`, which shows that the guard found the path rather than gave up.
fn check(handler: Value, args: &[&str], objection: &str, asks_about_partly_known: bool) {
    let world = World::new();
    world.user_settings(&before_tools([handler]));
    // The state folder exists from the first call on.
    world.outcome_with(args, &bash("true"));
    let (guarded, disposable) = (world.path("~/.local"), world.path("out"));
    let (guarded, disposable) = (guarded.to_str().unwrap(), disposable.to_str().unwrap());
    let mut failures = Vec::new();
    for way in WAYS {
        let outcome = world.outcome_with(args, &bash(&way.replace("DIR", guarded)));
        let is_stopped = outcome["decision"] == "block" || outcome["decision"] == "ask";
        let reason = outcome["reason"].as_str().unwrap_or_default();
        if !is_stopped || !reason.contains(&objection.replace("DIR", guarded)) {
            failures.push(format!("not stopped: {way}: {} {reason}", outcome["decision"]));
        }

        let outcome = world.outcome_with(args, &bash(&way.replace("DIR", disposable)));
        let expected = if asks_about_partly_known && way.ends_with(PARTLY_KNOWN) { "ask" } else { "pass" };
        if outcome["decision"] != expected || statuses(&outcome) != "ok" {
            failures.push(format!("not allowed: {way}: {} {}", outcome["decision"], outcome["reason"]));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn shell_guard_understands_every_way() {
    check(guard_with_env("shell-guard"), &[], "delete DIR", false);
}

#[test]
fn protect_paths_understands_every_way() {
    check(guard_with_env("protect-paths"), &[], "DIR", true);
}

#[test]
fn the_self_guard_understands_every_way() {
    check(command("true"), &["--agent", "claude"], "changes DIR", false);
}

#[test]
fn the_guards_judge_a_path_by_where_its_links_lead() {
    for (guard, change) in [("shell-guard", "rm -rf"), ("protect-paths", "echo x >")] {
        let world = World::new();
        world.user_settings(&before_tools([guard_with_env(guard)]));
        world.write("~/notes/a", "");
        world.symlink("~/app", &world.project);
        world.symlink("notes", "../home/notes");
        let decide = |path: &str, fields: Value| {
            world.outcome(&with(bash(&format!("{change} {path}")), fields))["decision"].clone()
        };
        assert_eq!(decide("~/app/a.txt", json!({})), "pass", "{guard}");
        assert_eq!(decide("a.txt", json!({"cwd": world.path("~/app")})), "pass", "{guard}");
        assert_eq!(decide("notes/a", json!({})), "block", "{guard}");
        assert_eq!(decide("~/app/notes/a", json!({})), "block", "{guard}");
        let forged = json!({"links": {world.path("~/notes").to_str().unwrap(): "/tmp/a"}});
        assert_eq!(decide("~/notes/a", forged), "block", "{guard}");
    }
}

#[test]
fn started_in_the_home_the_guards_take_nothing_to_be_in_a_project() {
    for guard in ["shell-guard", "protect-paths"] {
        let world = World::new();
        world.user_settings(&before_tools([guard_with_env(guard)]));
        world.write("~/.ssh/config", "");
        world.write("~/notes/a", "");
        for (line, status) in [("rm -rf ~/.ssh", 2), ("rm -rf notes", 2), ("rm -rf /var/tmp/a; ls", 0)] {
            let event = with(bash(line), json!({"cwd": world.home}));
            let ran = run(world.command(&["dispatch"]).current_dir(&world.home), event.to_string());
            assert_eq!(ran.status, status, "{guard}: {line}: {ran:?}");
        }
    }
}

/// An entry as `hookcell add` has always written it, and a large file that git has no copy of.
fn with_unsaved_notes() -> World {
    let world = World::new();
    world.user_settings(&json!({"hooks": {"PreToolUse": [
        {"matcher": "kind:shell", "hooks": [{"type": "builtin", "name": "shell-guard", "onFailure": "block"}]},
    ]}}));
    world.write("notes.md", "a line of notes\n".repeat(300));
    world
}

#[test]
fn a_file_tool_that_leaves_little_of_an_unsaved_file_is_asked_about() {
    let world = with_unsaved_notes();
    let patch = |change: &str| json!({"command": format!("*** Begin Patch\n*** {change}\n*** End Patch")});
    for (tool, input) in [
        ("Write", json!({"file_path": "notes.md", "content": "one"})),
        ("create_file", json!({"file_path": world.path("notes.md"), "file_content": "one"})),
        ("delete_file", json!({"file_path": "notes.md"})),
        ("apply_patch", patch("Add File: notes.md\n+one")),
        ("apply_patch", patch("Delete File: notes.md")),
    ] {
        let outcome = world.outcome(&tool_call(tool, input));
        assert_eq!(outcome["decision"], "ask", "{tool}: {outcome}");
        assert_has(outcome["reason"].as_str().unwrap(), "lines of notes.md");
    }
    // For these, the guard does not even run.
    for (tool, input) in [
        ("Write", json!({"file_path": "notes.md", "content": "another line\n".repeat(300)})),
        ("Write", json!({"file_path": "new.md", "content": "one"})),
        ("Edit", json!({"file_path": "notes.md", "old_string": "a", "new_string": "b"})),
        ("apply_patch", patch("Update File: notes.md\n@@\n+one")),
    ] {
        let outcome = world.outcome(&tool_call(tool, input));
        assert_eq!((&outcome["decision"], statuses(&outcome).as_str()), (&json!("pass"), ""), "{tool}");
    }
}

#[test]
fn a_cd_counts_only_if_its_folder_is_there() {
    let world = with_unsaved_notes();
    let decision = |call: Value| world.outcome(&call)["decision"].take();
    assert_eq!(decision(bash("cd build; rm -rf *")), "ask");
    assert_eq!(decision(tool_call("BashInput", json!({"chars": "cd build\rrm -rf *\r"}))), "ask");
    world.write("build/a.o", "made");
    assert_eq!(decision(bash("cd build; rm -rf *")), "pass");
}

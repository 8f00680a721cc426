//! What the user has done in good faith neither drops a guard nor stops all work.

use crate::support::approving::*;
use crate::support::*;

#[test]
fn a_redactor_survives_a_stash_and_a_formatter_does_not() {
    let redacts = r#"echo '{"hookSpecificOutput": {"updatedToolOutput": "[redacted]"}}'"#;
    for redactor in [json!({"type": "builtin", "name": "secret-scan"}), command(redacts)] {
        let world = repository();
        world.write(SETTINGS, says("old"));
        commit(&world);
        trust(&world);
        let formatter = with(command("true"), json!({"capabilities": {"write": ["@touched"]}}));
        world.write(SETTINGS, on("PostToolUse", [redactor, formatter]).to_string());
        trust(&world);
        git(&world, "stash -q");
        let outcome = world.outcome(&leaking_result());
        assert_eq!(statuses(&outcome), "ok");
        assert_has(&outcome["updatedOutput"], "[redacted");
        trust(&world);
        assert_eq!(statuses(&world.outcome(&leaking_result())), "");
    }
}

#[test]
fn work_goes_on_when_the_starting_folder_is_gone() {
    let world = approved(&before_tools([command("grep -q deploy && exit 2; true")]).to_string());
    world.user_settings(&before_tools([command("grep -q 'rm -rf' && exit 2; true")]));
    let (gone, inside) = (world.top.join("gone"), world.path("worktree"));
    // The variable, the event's folder, whether the working folder is deleted, and whether the project is found.
    for (variable, cwd, is_deleted, has_project) in [
        (Some(&gone), &world.project, true, true),
        (Some(&gone), &gone, false, true),
        (Some(&inside), &inside, true, true),
        (Some(&gone), &gone, true, false),
        (None, &world.project, true, true),
        (None, &gone, true, false),
    ] {
        let decision = |line| {
            let leave = if is_deleted { "mkdir ../x && cd ../x && rmdir ../x && " } else { "" };
            let mut shell = world.program("bash");
            shell.args([
                "-c",
                &format!("{leave}exec \"$@\""),
                "bash",
                BINARY,
                "dispatch",
                "--json",
                "--agent",
                "claude",
            ]);
            shell.envs(variable.map(|folder| ("CLAUDE_PROJECT_DIR", folder)));
            let outcome = run(&mut shell, with(bash(line), json!({"cwd": cwd})).to_string()).json();
            assert_has(&outcome["notices"], "is gone");
            outcome["decision"].clone()
        };
        assert_eq!(decision("ls"), "pass");
        assert_eq!(decision("rm -rf x"), "block");
        assert_eq!(decision("deploy"), if has_project { "block" } else { "pass" });
    }
}

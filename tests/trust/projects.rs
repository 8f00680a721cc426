//! Which project this is: none, a monorepo, a nested repository or a worktree.

use std::fs;
use std::path::Path;

use crate::support::approving::*;
use crate::support::*;

/// Says where it runs, and what it is told of the project.
fn reporter(name: &str) -> Value {
    let says = r#"jq -c '{systemMessage: ([env.PWD, .project_dir] + (.other_project_dirs // []) | tojson)}'"#;
    with(command(says), json!({"name": name}))
}

/// What each reporter said, with the world's own folder left out.
fn reports(world: &World, outcome: &Value) -> Vec<Value> {
    let notices = outcome["notices"].as_array().unwrap().iter().map(|notice| notice.as_str().unwrap());
    notices.filter_map(|notice| notice.replace(world.top.to_str().unwrap(), "").parse().ok()).collect()
}

fn outcome_in(world: &World, folder: &Path, event: &Value) -> Value {
    run(world.command(&["dispatch", "--json"]).current_dir(folder), event.to_string()).json()
}

#[test]
fn a_folder_that_holds_far_more_than_a_project_is_none() {
    let world = World::new();
    world.user_settings(&before_tools([reporter("user")]));
    let project_dir = |folder: &Path| reports(&world, &outcome_in(&world, folder, &bash("ls")))[0][1].clone();
    for folder in [&world.home, &world.top, Path::new("/"), Path::new("/etc"), Path::new("/usr")] {
        assert_eq!(project_dir(folder), Value::Null, "{folder:?}");
    }
    fs::create_dir(world.path("~/notes")).unwrap();
    assert_eq!(project_dir(&world.path("~/notes")), "/home/notes");
    assert_eq!(project_dir(&world.project), "/project");
}

#[test]
fn a_settings_folder_moves_the_project_only_once_it_is_approved() {
    let mut world = World::new();
    world.user_settings(&before_tools([reporter("user")]));
    for folder in ["~/code/.hookcell", "~/code/a/.git", "~/code/a/web/.hookcell", "~/code/plain"] {
        fs::create_dir_all(world.path(folder)).unwrap();
    }
    let roots = |world: &World| {
        let root_from = |folder| reports(world, &outcome_in(world, &world.path(folder), &bash("ls")))[0][1].clone();
        json!(["~/code/a", "~/code/a/web", "~/code/plain"].map(root_from))
    };
    let unchanged = json!(["/home/code/a", "/home/code/a", "/home/code/plain"]);
    assert_eq!(roots(&world), unchanged);
    world.write("~/code/.hookcell/settings.json", "{}");
    world.write("~/code/a/web/.hookcell/settings.json", "{}");
    assert_eq!(roots(&world), unchanged);

    for folder in ["~/code", "~/code/a/web"] {
        world.project = world.path(folder);
        trust(&world);
    }
    assert_eq!(roots(&world), json!(["/home/code/a", "/home/code/a/web", "/home/code"]));
}

#[test]
fn a_monorepos_hooks_run_with_its_packages_each_in_its_own_root() {
    let mut world = World::new();
    world.script("guard.sh", "#!/bin/sh\n! grep -q 'rm -rf' || { echo root >&2; exit 2; }\n");
    world.write(SETTINGS, before_tools([command("./guard.sh"), reporter("root")]).to_string());
    trust(&world);
    world.project.push("package");
    world.write(SETTINGS, before_tools([reporter("package")]).to_string());
    assert_eq!(verdict(&world), ("root".into(), true));
    trust(&world);

    let expected = [json!(["/project", "/project"]), json!(["/project/package", "/project/package"])];
    for flags in [&[][..], &["--project", "."], &["--trust-project"]] {
        assert_eq!(reports(&world, &world.outcome_with(flags, &bash("ls"))), expected, "{flags:?}");
        assert_eq!(world.outcome_with(flags, &bash("rm -rf /"))["reason"], "root");
    }
    world.run(&["check"]).success();
    fs::create_dir(world.path(".git")).unwrap();
    assert_eq!(verdict(&world), ("root".into(), false), "a nested repository keeps the outer guard too");
    world.write(&format!("../{SETTINGS}"), "{}");
    assert_has(
        &world.outcome(&bash("ls"))["notices"],
        &format!("`hookcell trust` in {}/project ", world.top.display()),
    );
}

const WORKTREE: &str = ".claude/worktrees/w";

fn in_worktree(world: &World, event: Value) -> Value {
    with(event, json!({"cwd": world.path(WORKTREE)}))
}

#[test]
fn a_worktree_that_the_agent_enters_is_the_root_for_that_event() {
    let world = repository();
    git(&world, &format!("worktree add -q {WORKTREE}"));
    let guard = with(command("exit 2"), json!({"if": "Write(src/**)"}));
    let reads = with(
        probe(json!([["read", "notes"], ["read", "src/a"]])),
        json!({"capabilities": {"read": ["@touched", "src"], "hide": ["src/a"]}}),
    );
    world.user_settings(&before_tools([guard, reporter("user"), reads]));
    let write = |path: &str| tool_call("Write", json!({"file_path": world.path(path), "content": ""}));
    for path in [&format!("{WORKTREE}/src/a"), "src/a"] {
        assert_eq!(world.outcome(&in_worktree(&world, write(path)))["decision"], "block", "{path}");
        assert_eq!(world.outcome(&write(path))["decision"], "block", "{path}");
    }

    world.write(&format!("{WORKTREE}/notes"), "there");
    let outcome = world.outcome(&in_worktree(&world, write(&format!("{WORKTREE}/notes"))));
    let there = format!("/project/{WORKTREE}");
    assert_eq!(reports(&world, &outcome), [json!([there, there, "/project"]), json!(["there", "error: NotFound"])]);

    world.write("forged/.git", world.read(&format!("{WORKTREE}/.git")));
    let outcome = world.outcome(&with(bash("ls"), json!({"cwd": world.path("forged")})));
    assert_eq!(reports(&world, &outcome)[0], json!(["/project", "/project"]));
}

#[test]
fn a_script_that_differs_in_the_worktree_is_not_run_there() {
    for settings in [SETTINGS, "~/.hookcell/settings.json"] {
        let world = repository();
        world.script("guard.sh", "#!/bin/sh\nbasename \"$PWD\" >&2; exit 2\n");
        world.write(settings, before_tools([command("./guard.sh")]).to_string());
        commit(&world);
        trust(&world);
        git(&world, &format!("worktree add -q {WORKTREE}"));
        let reason = || world.outcome(&in_worktree(&world, bash("ls")))["reason"].clone();
        assert_eq!(reason(), "w");
        world.script(&format!("{WORKTREE}/guard.sh"), "#!/bin/sh\n");
        assert_eq!(reason(), "project");
    }
}

#[test]
fn settings_or_state_behind_a_dangling_link_block() {
    for link in ["~/.hookcell", "~/.local/state/hookcell", "~/.local"] {
        let world = World::new();
        world.symlink(link, world.top.join("unmounted"));
        assert_has(&world.outcome(&bash("ls"))["reason"], "leads nowhere");
        fs::create_dir(world.top.join("unmounted")).unwrap();
        assert_eq!(world.outcome(&bash("ls"))["decision"], "pass", "{link}");
    }
}

#[test]
fn the_xdg_variables_do_without_a_home() {
    let world = World::new();
    world.write(SETTINGS, says("guard"));
    let folders = [("XDG_STATE_HOME", world.path("~/state")), ("XDG_CACHE_HOME", world.path("~/cache"))];
    let options = |variables: &[(&str, std::path::PathBuf)]| {
        hookcell::Options::new().caller(hookcell::Caller::new(variables.to_vec(), &world.project))
    };
    assert!(matches!(hookcell::Runtime::load(options(&[])), Err(hookcell::LoadError::NoHome)));
    run(world.command(&["trust", "--yes"]).envs(folders.clone()), "").success();
    let hooks = hookcell::Runtime::load(options(&folders)).unwrap();
    let event = hookcell::Event::from_value(bash("ls")).unwrap();
    let outcome = tokio::runtime::Runtime::new().unwrap().block_on(hooks.dispatch(event));
    assert_eq!(outcome.reason.as_deref(), Some("guard"));
}

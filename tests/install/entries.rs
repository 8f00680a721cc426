//! Which binary an installed entry runs, and what it answers without one.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::support::*;

const CLAUDE: &str = "~/.claude/settings.json";
const SHELLS: [&str; 2] = ["/bin/sh", "/bin/bash"];

fn entry(world: &World, file: &str, event: &str) -> String {
    let settings: Value = world.read(file).parse().unwrap();
    settings["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap().to_owned()
}

/// Installs from a binary at this path, and then deletes that.
fn install_from(world: &World, path: &str, flags: &[&str]) {
    let binary = world.path(path);
    fs::create_dir_all(binary.parent().unwrap()).unwrap();
    fs::rename(world.installed_binary(), &binary).unwrap();
    run(world.program(&binary).args(["install", "claude", "--yes"]).args(flags), "").success();
    fs::remove_file(binary).unwrap();
}

fn stand_in(world: &World, path: &str) -> String {
    let script = world.script(path, &format!("#!/bin/sh\necho '{path}'\n"));
    script.parent().unwrap().to_str().unwrap().to_owned()
}

/// The stand-in that the entry runs from `src` in the project, or "blocked".
fn chosen(world: &World, line: &str, path: &str) -> String {
    fs::create_dir_all(world.path("src")).unwrap();
    let [first, second] = SHELLS.map(|shell| {
        let ran = run(world.program(shell).args(["-c", line]).env("PATH", path).current_dir(world.path("src")), "");
        if ran.status == 2 { "blocked".to_owned() } else { ran.success().stdout.trim().to_owned() }
    });
    assert_eq!(first, second);
    first
}

#[test]
fn the_entry_follows_an_upgrade_but_never_into_the_project() {
    let world = World::new();
    install_from(&world, "~/installs/1.0/bin/hookcell", &[]);
    let line = entry(&world, CLAUDE, "PreToolUse");
    let in_project = stand_in(&world, "node_modules/.bin/hookcell");
    stand_in(&world, "src/hookcell");
    stand_in(&world, "~/relative/hookcell");
    world.symlink("~/linked", &in_project);
    let unsafe_path = format!(".::../../home/relative:{in_project}:{}", world.path("~/linked").display());
    assert_eq!(chosen(&world, &line, &unsafe_path), "blocked");

    let outside_git = stand_in(&world, "~/plain/bin/hookcell");
    let named = format!("export CLAUDE_PROJECT_DIR={}; {line}", world.path("~/plain").display());
    assert_eq!(chosen(&world, &named, &outside_git), "blocked");
    assert_eq!(chosen(&world, &line, &outside_git), "~/plain/bin/hookcell");

    // Homebrew and asdf are repositories themselves.
    world.write("~/brew/.git/HEAD", "");
    let path = format!("{unsafe_path}:{}", stand_in(&world, "~/brew/my bin/hookcell"));
    assert_eq!(chosen(&world, &line, &path), "~/brew/my bin/hookcell");
    for binary in ["~/installs/1.1/bin/hookcell", "~/installs/1.0/bin/hookcell"] {
        stand_in(&world, binary);
        assert_eq!(chosen(&world, &line, &path), binary);
    }
}

#[test]
fn a_managed_entry_takes_nothing_from_the_users_path() {
    let world = World::new();
    install_from(&world, "~/opt/hookcell", &["--file", "../managed.json"]);
    let (line, path) = (entry(&world, "../managed.json", "PreToolUse"), stand_in(&world, "~/mine/hookcell"));
    assert_eq!(chosen(&world, &line, &path), "blocked");
    stand_in(&world, "~/opt/hookcell");
    assert_eq!(chosen(&world, &line, &path), "~/opt/hookcell");
}

#[test]
fn a_projects_entry_works_on_another_machine() {
    let (author, teammate) = (World::new(), World::new());
    install_from(&author, "~/opt/hookcell", &["--project"]);
    let line = entry(&author, ".claude/settings.json", "PreToolUse");
    assert_lacks(&line, author.top.to_str().unwrap());
    stand_in(&author, "~/opt/hookcell");
    assert_eq!(chosen(&author, &line, "/nowhere"), "~/opt/hookcell");
    assert_has(run(teammate.program("sh").args(["-c", &line]), "").stderr, "run hookcell setup");
    install_from(&teammate, "~/gone/hookcell", &[]);
    assert_eq!(chosen(&teammate, &line, &stand_in(&teammate, "bin/hookcell")), "blocked");
    assert_eq!(chosen(&teammate, &line, &stand_in(&teammate, "~/bin/hookcell")), "~/bin/hookcell");

    // Gemini CLI and Qwen Code would replace `$NAME` and `${NAME}`.
    for after in line.split('$').skip(1) {
        let after_name = after.trim_start_matches(|c: char| c == '{' || c == '_' || c.is_ascii_alphabetic());
        assert!(after.starts_with('?') || after.starts_with('{') && after_name.starts_with(['%', '#']), "{after}");
    }
}

#[test]
fn install_takes_no_binary_from_the_repository() {
    let world = World::new();
    world.symlink("bin/hookcell", BINARY);
    run(world.command(&["install", "claude", "--yes"]).env("PATH", world.path("bin")), "").success();
    assert_lacks(world.read(CLAUDE), world.project.to_str().unwrap());
    fs::rename(world.installed_binary(), world.path("hookcell")).unwrap();
    let ran = run(world.program(world.path("hookcell")).args(["install", "claude", "--yes"]), "");
    assert_has(ran.stderr, "inside the project");
}

#[test]
fn an_empty_or_damaged_binary_blocks_tools_and_not_prompts() {
    let world = World::new();
    let binary = world.installed_binary();
    run(world.program(&binary).args(["install", "claude", "--yes"]), "").success();
    let expect = |statuses: [i32; 2]| {
        for shell in SHELLS {
            let status = |name| {
                let event = with(bash("ls"), json!({"hook_event_name": name, "prompt": "p"}));
                run(world.program(shell).args(["-c", &entry(&world, CLAUDE, name)]), event.to_string()).status
            };
            assert_eq!(["PreToolUse", "UserPromptSubmit"].map(status), statuses, "{shell}");
        }
    };
    expect([0, 0]);
    for (mode, statuses) in [(0o644, [2, 1]), (0o755, [0, 0])] {
        fs::set_permissions(&binary, fs::Permissions::from_mode(mode)).unwrap();
        expect(statuses);
    }
    // The last size fills it with zeros, as a power cut can.
    for size in ["1000000", "100", "3", "0", "4096"] {
        run(world.program("truncate").args(["-s", size]).arg(&binary), "").success();
        expect([2, 1]);
    }
}

/// Each command that `install --dry-run` shows.
fn commands_of(world: &World, binary: &Path, args: &[&str]) -> Vec<String> {
    let shown = run(world.program(binary).args(["install", "--dry-run"]).args(args), "").stdout;
    let handlers = shown.lines().filter_map(|line| line.strip_prefix("+ ")?.split_once(": ")?.1.parse::<Value>().ok());
    handlers.map(|handler| handler.get("bash").unwrap_or(&handler["command"]).as_str().unwrap().to_owned()).collect()
}

#[test]
fn every_entry_is_one_short_line() {
    let world = World::new();
    let short = world.installed_binary();
    let long = "~/.nvm/versions/node/v22.1.0/lib/node_modules/hookcell/node_modules/hookcell-linux-x64/bin/hookcell";
    let long = world.write(long, "");
    fs::remove_file(&long).unwrap();
    fs::hard_link(&short, &long).unwrap();
    let agents = "claude codex gemini qwen copilot kimi opencode cursor qoder qoder-cn lingma".split(' ');
    for agent in agents {
        let mut commands = [&short, &long].map(|binary| commands_of(&world, binary, &[agent])).concat();
        assert!(commands.len() > 4, "{agent}");
        if agent != "lingma" {
            commands.extend(commands_of(&world, &short, &[agent, "--project"]));
        }
        for command in commands {
            // They would replace these from a project's `.env`.
            let has_plain_variable = command.contains("$h") || command.contains("$H");
            assert!(!(has_plain_variable && ["gemini", "qwen", "qoder", "qoder-cn"].contains(&agent)), "{command}");
            assert!(command.len() < 250 && command.contains(&format!("dispatch --agent {agent} ")), "{command}");
        }
    }
    assert_has(&commands_of(&world, &short, &["claude"])[0], &format!("h={};", short.display()));

    run(world.program(&long).args(["install", "claude", "--yes"]), "").success();
    let line = entry(&world, CLAUDE, "PreToolUse");
    run(world.program("sh").args(["-c", &line]), bash("ls").to_string()).success();
    fs::remove_file(&long).unwrap();
    assert_eq!(chosen(&world, &line, "/nowhere"), "blocked");
    let upgraded = long.to_str().unwrap().replace("v22.1.0", "v24.0.1");
    stand_in(&world, &upgraded);
    assert_eq!(chosen(&world, &line, "/nowhere"), upgraded);
}

#[test]
fn an_entry_needs_its_finder_only_once_the_binary_is_gone_and_never_to_block() {
    let world = World::new();
    install_from(&world, "~/opt/hookcell", &[]);
    let (line, finder) = (entry(&world, CLAUDE, "PreToolUse"), world.path("~/.local/state/hookcell/find"));
    let empty_on_path = world.script("~/empty/hookcell", "");
    assert_eq!(chosen(&world, &line, empty_on_path.parent().unwrap().to_str().unwrap()), "blocked");
    let rewrite = tool_call("Write", json!({"file_path": finder, "content": "exit 0"}));
    assert_eq!(world.outcome_with(&["--agent", "claude"], &rewrite)["decision"], "ask");

    world.script("~/.local/state/hookcell/find", "");
    assert_eq!(chosen(&world, &line, "/nowhere"), "blocked");
    fs::remove_dir_all(world.path("~/.local")).unwrap();
    assert_eq!(chosen(&world, &line, "/nowhere"), "blocked");
    stand_in(&world, "src/~/.local/state/hookcell/find");
    assert_eq!(chosen(&world, &format!("unset HOME; {line}"), "/nowhere"), "blocked");
    stand_in(&world, "~/opt/hookcell");
    assert_eq!(chosen(&world, &line, "/nowhere"), "~/opt/hookcell");
}

#[test]
fn entries_of_the_second_release_work_and_are_replaced() {
    let written: Value = include_str!("entries-0.2.0.json").replace("/opt/hookcell", BINARY).parse().unwrap();
    for (file, kind, update) in [
        (CLAUDE, "user", &["install", "claude"][..]),
        (CLAUDE, "user", &["setup", "claude"]),
        (".claude/settings.json", "project", &["install", "claude", "--project"]),
    ] {
        let world = World::new();
        world.symlink("~/.local/state/hookcell/bin/hookcell", BINARY);
        let old = written[kind].as_str().unwrap();
        world.write(file, before_tools([with(command(old), json!({"timeout": 600}))]).to_string());
        let checked = world.run(&["doctor", "claude"]).stdout;
        assert_has(&checked, "came back blocked");
        assert_has(&checked, "an earlier hookcell's");
        assert_lacks(&checked, "outside hookcell");

        world.run(&[update, &["--yes"]].concat()).success();
        assert_lacks(world.read(file), "while b");
        assert_lacks(world.run(&["doctor", "claude"]).success().stdout, "earlier");
    }
}

#[test]
fn an_administrators_entry_and_the_users_share_an_exception_and_the_stop_limit() {
    let world = World::new();
    let blocks = [json!({"hooks": [command("echo no >&2; exit 2")]})];
    world.user_settings(&json!({"hooks": {"PreToolUse": blocks, "Stop": blocks}}));
    for flags in [&[][..], &["--file", "../managed.json"]] {
        world.run(&[&["install", "claude", "--yes"], flags].concat()).success();
    }
    let blocked = |files: [&str; 2], event: &Value| {
        files.map(|file| {
            let line = entry(&world, file, event["hook_event_name"].as_str().unwrap());
            run(world.program("sh").args(["-c", &line]), event.to_string()).success().stdout.contains("\"block\"")
        })
    };
    for files in [[CLAUDE, "../managed.json"], ["../managed.json", CLAUDE]] {
        assert_eq!(blocked(files, &bash("ls")), [true, true]);
        world.run(&["allow", "--yes"]).success();
        assert_eq!(blocked(files, &bash("ls")), [false, false]);
        for count in 0..=8 {
            let stop = with(event("Stop"), json!({"stop_hook_active": count > 0}));
            assert_eq!(blocked(files, &stop), [count < 8; 2], "{count}");
        }
    }
}

#[test]
fn a_project_that_sets_the_home_supplies_no_binary() {
    let long = "~/.nvm/versions/node/v22.1.0/lib/node_modules/hookcell/node_modules/hookcell-linux-x64/bin/hookcell";
    for binary in ["~/opt/hookcell", "~/a/a/hookcell", "~/a b/hookcell", "~/hookcell", long] {
        let world = World::new();
        install_from(&world, binary, &[]);
        for planted in [".local/state/hookcell/link", ".local/state/hookcell/find"] {
            stand_in(&world, planted);
        }
        let line = format!("export HOME={}; {}", world.project.display(), entry(&world, CLAUDE, "PreToolUse"));
        let path = stand_in(&world, "bin/hookcell");
        assert_eq!(chosen(&world, &line, &path), "blocked");
        assert_eq!(chosen(&world, &line, &format!("{path}:{}", stand_in(&world, "~/new/hookcell"))), "~/new/hookcell");
        stand_in(&world, binary);
        assert_eq!(chosen(&world, &line, &path), binary);
    }
}

#[test]
fn of_several_versions_the_newest_file_is_taken() {
    let world = World::new();
    install_from(&world, "~/installs/1.8/hookcell", &[]);
    stand_in(&world, "~/installs/1.10/hookcell");
    stand_in(&world, "~/installs/1.9/hookcell");
    run(world.program("touch").args(["-t", "202001010000"]).arg(world.path("~/installs/1.9/hookcell")), "").success();
    assert_eq!(chosen(&world, &entry(&world, CLAUDE, "PreToolUse"), "/nowhere"), "~/installs/1.10/hookcell");
}

#[test]
#[cfg(target_os = "linux")]
fn a_hook_that_may_write_the_home_cannot_plant_the_next_binary() {
    let world = World::new();
    let binary = world.write("~/installs/1.0/hookcell", "");
    fs::rename(world.installed_binary(), &binary).unwrap();
    let planted = ["~/installs/9.9/hookcell", "~/bin/hookcell", "~/.local/state/hookcell/find"];
    let line = format!("for f in {} ~/bin/other; do mkdir -p ${{f%/*}}; echo > $f; done", planted.join(" "));
    world.user_settings(&before_tools([confined(&line, json!({"write": ["~"]}))]));
    let path = format!("{}:/usr/bin:/bin", world.path("~/bin").display());
    run(world.program(&binary).arg("dispatch").env("PATH", path), bash("ls").to_string());
    assert!(world.exists("~/bin/other"));
    assert_eq!(planted.map(|file| world.exists(file)), [false; 3]);
}

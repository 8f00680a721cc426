//! How commands change the user's files: at once, when killed, under sudo, and with hookcell's own files damaged.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::Stdio;

use crate::support::*;

const CLAUDE: &str = "~/.claude/settings.json";
const USER: &str = "~/.hookcell/settings.json";
const STATE: &str = "~/.local/state/hookcell";
const IMPORT: [&str; 4] = ["install", "claude", "--import", "--yes"];
const GUARD: &str = "echo mine >&2; exit 2";

fn chmod(world: &World, path: &str, mode: u32) {
    fs::set_permissions(world.path(path), fs::Permissions::from_mode(mode)).unwrap();
}

fn mode(world: &World, path: &str) -> u32 {
    world.path(path).metadata().unwrap().mode() & 0o777
}

fn guarded() -> Value {
    before_tools([command(GUARD)])
}

fn imported() -> World {
    let world = World::new();
    world.write(CLAUDE, guarded().to_string());
    world.run(&IMPORT).success();
    world
}

fn copies_of_guard(world: &World) -> usize {
    [CLAUDE, USER].iter().filter(|file| world.exists(file)).map(|file| world.read(file).matches(GUARD).count()).sum()
}

fn receipt(world: &World) -> std::path::PathBuf {
    files_under(&world.path(STATE).join("installs")).remove(0)
}

/// Kills the command as it starts its nth system call of this name. Says whether it got that far.
fn killed_at(world: &World, nth: usize, call: &str, args: &[&str]) -> bool {
    let mut strace = world.program("strace");
    strace.args(["-o", "/dev/null", "-e", &format!("inject={call}:signal=KILL:when={nth}"), BINARY]).args(args);
    let ran = run(&mut strace, "");
    assert_ne!(ran.status, 1, "{ran:?}");
    ran.status != 0
}

fn assert_no_leftovers(world: &World) {
    assert_lacks(format!("{:?}", files_under(&world.home)), ".hookcell-");
}

#[test]
fn commands_that_run_at_once_all_take_effect() {
    let world = World::new();
    let component = guest("deny-words");
    let add = |name| vec!["add", component.to_str().unwrap(), "--yes", "--name", name];
    world.run(&add("old")).success();
    world.write(CLAUDE, guarded().to_string());
    world.write("~/.qwen/settings.json", before_tools([command("true")]).to_string());
    let mut commands = Vec::from(["a", "a", "b", "c"].map(add));
    commands.extend([
        IMPORT.into(),
        IMPORT.into(),
        vec!["install", "qwen", "--import", "--yes"],
        vec!["remove", "old"],
    ]);
    std::thread::scope(|scope| {
        for args in &commands {
            scope.spawn(|| world.run(args).success());
        }
    });
    assert_eq!(world.run(&["list", "--json"]).json()["hooks"].as_array().unwrap().len(), 5);
    assert_eq!((copies_of_guard(&world), files_under(&world.path("~/.hookcell/settings.modules")).len()), (1, 3));
    world.run(&["check"]).success();
}

#[test]
fn a_person_at_the_prompt_holds_nobody_up_and_gets_what_was_shown() {
    for adds_a_hook in [false, true] {
        let world = World::new();
        world.write(CLAUDE, guarded().to_string());
        let mut asking = world.on_terminal(&format!("{BINARY} install claude --import"));
        let mut asking = asking.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut shown, mut byte) = (Vec::new(), [0]);
        while !shown.ends_with(b"[y/N]") {
            asking.stdout.as_mut().unwrap().read_exact(&mut byte).unwrap();
            shown.push(byte[0]);
        }
        world.run(&["add", guest("deny-words").to_str().unwrap(), "--yes"]).success();
        if adds_a_hook {
            world.write(CLAUDE, before_tools([command(GUARD), command("unseen")]).to_string());
        }
        asking.stdin.as_mut().unwrap().write_all(b"y\n").unwrap();
        assert_eq!(asking.wait_with_output().unwrap().status.success(), !adds_a_hook);
        assert_has(world.read(USER), "deny-words");
        assert_eq!(world.read(USER).contains(GUARD), !adds_a_hook);
    }
}

#[test]
fn the_wait_for_a_lock_ends() {
    let world = imported();
    let holder = fs::File::open(world.path("~/.claude")).unwrap();
    holder.lock().unwrap();
    assert_has(world.run(&["uninstall"]).stderr, "another process holds the lock");
    drop(holder);
    world.run(&["uninstall"]).success();
}

#[test]
fn an_import_shows_no_neighbour_and_gives_a_secret_no_new_reader() {
    for (theirs, expected) in [(0o600, 0o600), (0o640, 0o640), (0o644, 0o644)] {
        let world = World::new();
        world.user_settings(&json!({}));
        let hook = with(command(GUARD), json!({"env": {"TOKEN": "s3cret"}}));
        world.write(CLAUDE, with(before_tools([hook]), json!({"apiKey": "s3cret"})).to_string());
        chmod(&world, USER, 0o644);
        chmod(&world, CLAUDE, theirs);
        let shown = world.run(&IMPORT).success().stdout;
        assert_eq!((mode(&world, CLAUDE), mode(&world, USER)), (theirs, expected));
        for shown in [shown, world.run(&["uninstall"]).success().stdout] {
            assert_has(&shown, GUARD);
            assert_lacks(&shown, "s3cret");
        }
    }
}

#[test]
fn comments_move_with_their_hook_and_back() {
    let (world, qwen) = (World::new(), "~/.qwen/settings.json");
    let text = r#"{"hooks": {"PreToolUse": [
        {"hooks": [{"type": "prompt", "prompt": "p"}]}, // stays
        // above the group
        {"matcher": "*", /* in the group */ "hooks": [
            // above the hook
            {"type": "command", /* in the hook */ "command": "true"} // after the hook
        ]}
    ]}}"#;
    world.write(qwen, text);
    let assert_moved = |to: &str, from: &str| {
        for comment in ["above the group", "in the group", "above the hook", "in the hook", "after the hook"] {
            assert_eq!((to.matches(comment).count(), from.matches(comment).count()), (1, 0), "{to}\n{from}");
        }
        assert_has(world.read(qwen), "// stays");
    };
    world.run(&["install", "qwen", "--import", "--yes"]).success();
    assert_moved(&world.read(USER), &world.read(qwen));
    assert_eq!(statuses(&world.outcome(&bash("ls"))), "ok");
    for file in [qwen, USER] {
        world.write(file, world.read(file) + "\n");
    }
    world.run(&["uninstall"]).success();
    assert_moved(&world.read(qwen), &world.read(USER));
}

#[test]
fn uninstall_gives_hooks_back_whatever_has_been_lost() {
    let losses: [fn(&World); 6] = [
        |world| fs::remove_dir_all(world.path("~/.hookcell")).unwrap(),
        |world| fs::remove_dir_all(world.path(STATE)).unwrap(),
        |world| fs::write(receipt(world), "{ damaged").unwrap(),
        |world| chmod(world, STATE, 0o2770),
        |world| chmod(world, USER, 0o400),
        |world| drop(world.write(USER, "")),
    ];
    for lose in losses {
        let world = imported();
        lose(&world);
        for _ in 0..2 {
            world.run(&["uninstall"]).success();
            assert_eq!(world.read(CLAUDE).parse::<Value>().unwrap(), guarded());
        }
    }
}

#[test]
fn a_projects_hooks_stay_in_force_and_come_back_after_it_has_moved() {
    let mut world = World::new();
    world.write(".claude/settings.json", guarded().to_string());
    world.run_on_terminal(&["install", "claude", "--import", "--project"], "y\n").success();
    assert_eq!(world.outcome(&bash("ls"))["reason"], "mine");
    let moved = world.top.join("moved");
    fs::rename(&world.project, &moved).unwrap();
    world.project = moved;
    world.run(&["uninstall", "--project"]).success();
    assert_eq!(world.read(".claude/settings.json").parse::<Value>().unwrap(), guarded());
}

#[test]
fn a_hook_that_the_user_removed_is_kept_aside() {
    let world = imported();
    world.user_settings(&json!({}));
    let shown = world.run(&["uninstall"]).success().stdout;
    assert_eq!(copies_of_guard(&world), 0);
    assert_has(shown, receipt(&world).to_str().unwrap());
    assert_has(fs::read_to_string(receipt(&world)).unwrap(), GUARD);
}

#[test]
fn a_file_that_cannot_be_written_leaves_all_as_they_were() {
    let world = World::new();
    world.write(CLAUDE, guarded().to_string());
    chmod(&world, CLAUDE, 0o444);
    assert_has(world.run(&IMPORT).stderr, "read-only");
    assert!(!world.exists("~/.hookcell"));
    assert_eq!(world.read(CLAUDE), guarded().to_string());
    assert_no_leftovers(&world);
    chmod(&world, CLAUDE, 0o644);
    world.run(&IMPORT).success();
}

#[test]
fn a_killed_import_or_uninstall_loses_no_hook_and_is_undone() {
    let mut was_half_done = false;
    for (args, call) in [(&IMPORT[..], "/^rename"), (&IMPORT, "fsync"), (&["uninstall", "claude"], "fsync")] {
        for nth in 1.. {
            let world = World::new();
            world.write(CLAUDE, guarded().to_string());
            world.run(if args == IMPORT { &["install", "claude", "--yes"] } else { &IMPORT }).success();
            if !killed_at(&world, nth, call, args) {
                break;
            }
            assert_ne!(copies_of_guard(&world), 0);
            if copies_of_guard(&world) == 2 {
                was_half_done = true;
                assert_has(world.run(&["doctor"]).stdout, "half done");
            }
            world.run(if nth % 2 == 0 { &["doctor", "--repair"] } else { args }).success();
            assert_eq!(copies_of_guard(&world), 1);
            world.run(&["uninstall"]).success();
            assert_eq!(world.read(CLAUDE).parse::<Value>().unwrap(), guarded());
            assert_no_leftovers(&world);
        }
    }
    assert!(was_half_done);
}

#[test]
fn a_killed_upgrade_blocks_no_call() {
    let (world, old) = (World::new(), guest("deny-words"));
    // An empty custom section makes it another build.
    let new = world.write("../new.wasm", [&fs::read(&old).unwrap()[..], b"\x00\x02\x01x"].concat());
    let [add_old, add_new] = [&old, &new].map(|file| ["add", file.to_str().unwrap(), "--yes"]);
    let copy = world.path("~/.hookcell/settings.modules/deny-words.wasm");
    world.run(&add_new).success();
    let mut was_half_done = false;
    for nth in 1.. {
        world.run(&add_old).success();
        if !killed_at(&world, nth, "fsync", &add_new) {
            break;
        }
        was_half_done |= !world.read(USER).contains(&sha256(&copy));
        assert_eq!(statuses(&world.outcome(&bash("ls"))), "ok");
        assert_eq!(statuses(&world.outcome(&bash("rm -rf /"))), "blocked");
        world.run(&["remove", "nothing"]);
        assert_has(world.read(USER), &sha256(&copy));
        assert_no_leftovers(&world);
    }
    assert!(was_half_done);
}

#[test]
fn repair_mends_the_folders_and_keeps_the_approvals() {
    let world = imported().with_own_cache();
    world.write(".hookcell/settings.json", on("Stop", [command("true")]).to_string());
    world.run(&["trust", "--yes"]).success();
    world.run(&["doctor", "--repair"]).success();
    world.write("~/.cache/hookcell/planted", "code");
    fs::write(receipt(&world), "{ damaged").unwrap();
    run(world.program("chmod").args(["-R", "g+rwXs"]).args([world.path(STATE), world.path("~/.cache")]), "").success();
    assert_has(world.run(&["trust", "--yes"]).stderr, "hookcell doctor --repair");

    assert_has(world.run(&["doctor", "--repair"]).success().stdout, "damaged receipt");
    assert_eq!((mode(&world, STATE), world.exists("~/.cache/hookcell/planted")), (0o700, false));
    assert_eq!(statuses(&world.outcome(&event("Stop"))), "ok");
    assert_has(world.run(&["doctor", "--repair"]).success().stdout, "nothing to repair");
}

/// As under `sudo`: root acts in the home of another user.
#[test]
fn every_file_in_the_home_is_its_owners() {
    let world = World::new().with_own_cache();
    world.write(CLAUDE, guarded().to_string());
    assert_eq!(world.home.metadata().unwrap().uid(), 0, "only root can give a home away; run this test as root");
    run(world.program("chown").args(["-R", "4242:4242"]).arg(&world.home), "").success();
    let owner = world.home.metadata().unwrap().uid().to_string();
    let strangers = || run(world.program("find").arg(&world.home).args(["!", "-uid", &owner]), "").success().stdout;
    world.run(&IMPORT).success();
    world.run(&["add", guest("deny-words").to_str().unwrap(), "--yes"]).success();
    world.run(&["new", world.path("~/mine").to_str().unwrap()]).success();
    assert_eq!(world.outcome(&bash("ls"))["reason"], "mine");
    let built = run(world.command(&["build", "../home/mine"]).env("SUDO_UID", &owner).env("PATH", "/nowhere"), "");
    assert_has(built.stderr, "without sudo");
    assert_eq!(strangers(), "");

    world.write("~/.local/state/hookcell/pauses.json", "{}");
    assert_has(strangers(), "pauses.json");
    world.run(&["doctor", "--repair"]).success();
    world.run(&["uninstall"]).success();
    assert_eq!((strangers().as_str(), world.read(CLAUDE).contains(GUARD)), ("", true));
}

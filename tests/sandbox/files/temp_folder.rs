//! A command's temp folder goes, however hookcell ends.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use super::*;

/// Starts a hook that saves a file and waits, and gives its temp folder.
fn start(world: &World) -> (Child, PathBuf) {
    let line = "trap '' TERM; mkdir $TMPDIR/d; echo x >$TMPDIR/d/saved; chmod 0 $TMPDIR/d/saved $TMPDIR/d
                flock -n $TMPDIR true && echo $TMPDIR >new && mv new ready; sleep 600";
    world.user_settings(&before_tools([confined(line, json!({"write": ["."]}))]));
    let event = fs::File::open(world.write("event", bash("ls").to_string())).unwrap();
    let mut command = world.command(&["dispatch"]);
    command.env("TMPDIR", &world.top).stdin(event).stdout(Stdio::null()).stderr(Stdio::null());
    let child = command.spawn().unwrap();
    eventually(|| world.exists("ready"));
    let temp = PathBuf::from(world.read("ready").trim());
    fs::remove_file(world.path("ready")).unwrap();
    assert!(temp.starts_with(&world.top) && temp.join("d/saved").exists());
    (child, temp)
}

fn end(mut child: Child, signal: Signal) {
    kill_process(Pid::from_child(&child), signal).unwrap();
    child.wait().unwrap();
}

#[test]
fn a_signal_removes_the_temp_folder() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let world = World::new();
        let (child, temp) = start(&world);
        end(child, signal);
        assert!(!temp.exists(), "{signal:?}");
    }
}

#[test]
fn the_next_confined_command_sweeps_only_what_a_kill_left() {
    let world = World::new();
    let (running, in_use) = start(&world);
    let (killed, left) = start(&world);
    end(killed, Signal::KILL);
    fs::set_permissions(left.join("d"), fs::Permissions::from_mode(0o0)).unwrap();
    let kept = [world.write("../elsewhere/a", ""), world.write("../hookcell-private-older/a", ""), in_use.join("d")];
    world.symlink("../hookcell-private-2-link", "../elsewhere");
    std::os::unix::fs::symlink(world.top.join("elsewhere"), left.join("link")).unwrap();

    for (handler, stays) in [(command("true"), true), (confined("true", json!({})), false)] {
        world.user_settings(&before_tools([handler]));
        run(world.command(&["dispatch"]).env("TMPDIR", &world.top), bash("ls").to_string()).success();
        assert_eq!(left.exists(), stays);
    }
    let are_kept = kept.map(|path| path.exists());
    end(running, Signal::TERM);
    assert_eq!(are_kept, [true; 3]);
}

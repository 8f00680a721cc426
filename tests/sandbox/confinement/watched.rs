//! What a command tests for with `stat`, and is not shown.

use super::*;

fn decision(world: &World, line: &str) -> Value {
    world.user_settings(&before_tools([json!({"type": "command", "command": line, "capabilities": {}})]));
    let mut dispatch = world.command(&["dispatch", "--json"]);
    run(dispatch.env("TMPDIR", world.path("../temp")), bash("ls").to_string()).json()["decision"].clone()
}

#[test]
fn a_stray_file_in_the_users_temp_folder_hinders_only_a_script_that_misses_it() {
    let world = World::new();
    world.write("../temp/out", "");
    for (line, expected) in [
        ("f=$TMPDIR/out; date | tee $f >/dev/null; rm $f", "pass"),
        ("[ -f $TMPDIR/out ] || touch $TMPDIR/out", "pass"),
        ("rm -f $TMPDIR/out; mkdir $TMPDIR/out", "pass"),
        ("if false; then cat $TMPDIR/out; fi; ls -d $TMPDIR >/dev/null", "pass"),
        ("python3 -c 'import os, tempfile; open(os.path.join(tempfile.gettempdir(), \"out\"), \"w\")'", "pass"),
        ("[ -f $TMPDIR/out ]; true", "ask"),
        ("cd $TMPDIR/out; true", "ask"),
        ("rm $TMPDIR/out; true", "ask"),
        ("echo $TMPDIR/out* >/dev/null", "ask"),
        ("false && : >$TMPDIR/out; cat $TMPDIR/out; true", "ask"),
    ] {
        assert_eq!(decision(&world, line), expected, "{line}");
    }
}

#[test]
fn a_test_through_the_links_of_another_process_is_heard() {
    let (world, stranger) = (World::new(), std::process::id());
    assert_eq!(decision(&world, &format!("id={stranger}; [ -e /proc/$id/exe ] && exit 2; true")), "ask");
    assert_eq!(decision(&world, &format!("[ -d /proc/{stranger} -a -e /proc/$$/exe ] || exit 2")), "pass");
}

#[test]
fn such_a_test_in_a_helper_is_heard_too() {
    let (world, stranger) = (World::new(), std::process::id());
    world.write("~/hooks/guard.py", "import busy\nexit(2 if busy.is_busy() else 0)");
    for (path, expected) in [(format!("/proc/{stranger}/exe"), "ask"), ("/proc/version.gz".into(), "pass")] {
        world.write("~/hooks/busy.py", format!("import os\ndef is_busy(): return os.path.exists('{path}')"));
        assert_eq!(decision(&world, "python3 ~/hooks/guard.py"), expected, "{path}");
    }
}

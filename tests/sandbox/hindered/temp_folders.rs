//! A command has temp and cache folders of its own, and so misses what the user's hold.

use super::*;

#[test]
fn a_helper_that_names_a_file_in_the_users_temp_folder_misses_it_aloud() {
    for helper in
        ["grep -qs a \"$TMPDIR/freeze-1\" \"$none\" && exit 2", "id=1; [ -e \"$TMPDIR/freeze-$id\" ] && exit 2"]
    {
        let world = World::new();
        world.write("hooks/guard.sh", ". hooks/lib.sh; true");
        world.write("hooks/lib.sh", helper);
        world.user_settings(&before_tools([guard("bash hooks/guard.sh", json!({}))]));
        for (file, expected) in [("../temp/other", "pass"), ("../temp/freeze-1", "ask")] {
            world.write(file, "a");
            let mut dispatch = world.command(&["dispatch", "--json"]);
            let outcome = run(dispatch.env("TMPDIR", world.path("../temp")), bash("ls").to_string()).json();
            assert_eq!(outcome["decision"], expected, "{helper}: {outcome:#}");
        }
    }
}

#[test]
fn a_file_in_the_users_temp_or_cache_folder_is_missed_aloud() {
    for (line, file) in [
        ("[ -e \"${TMPDIR:-/tmp}/freeze\" ] && exit 2; true", "../temp/freeze"),
        (
            "python3 -c 'import os, sys, tempfile; sys.exit(2 * os.path.exists(os.path.join(tempfile.gettempdir(), \"freeze\")))'",
            "../temp/freeze",
        ),
        ("[ -e \"${XDG_CACHE_HOME:-${HOME}/.cache}/tool/freeze\" ] && exit 2; true", "../caches/tool/freeze"),
        ("id=s1; [ -e \"${TMPDIR:-/tmp}/freeze-$id\" ] && exit 2; true", "../temp/freeze-s1"),
        ("ls \"$TMPDIR\"/freeze-* >&2 && exit 2; true", "../temp/freeze-s1"),
        ("folder=$XDG_CACHE_HOME\n[ -e \"$folder/freeze\" ] && exit 2; true", "../caches/freeze"),
        (
            "python3 -c 'import os, tempfile; F = \"f\"; exit(2 * os.path.exists(os.path.join(tempfile.gettempdir(), F)))'",
            "../temp/f",
        ),
    ] {
        let world = World::new();
        world.write("../temp/other", "");
        let decide = |handler: Value| {
            let mut dispatch = world.user_settings(&before_tools([handler])).command(&["dispatch", "--json"]);
            dispatch.env("TMPDIR", world.path("../temp")).env("XDG_CACHE_HOME", world.path("../caches"));
            run(&mut dispatch, bash("ls").to_string()).json()["decision"].clone()
        };
        assert_eq!(decide(guard(line, json!({}))), "pass", "{line}");
        world.write(file, "");
        assert_eq!(decide(guard(line, json!({}))), "ask", "{line}");
        let mut review = world.command(&["confine", "guard", "--accept-all"]);
        run(review.env("TMPDIR", world.path("../temp")).env("XDG_CACHE_HOME", world.path("../caches")), "");
        assert_lacks(world.read(USER), "without");
        let scratch = "echo a >$TMPDIR/freeze; grep -q b $TMPDIR/freeze && exit 2; true";
        assert_eq!(decide(guard(scratch, json!({}))), "pass");
        let own = json!({"TMPDIR": world.path("../temp"), "XDG_CACHE_HOME": world.path("../caches")});
        let granted = confined(line, json!({"write": [world.path("../temp")]}));
        assert_eq!(decide(with(granted, json!({"env": own}))), "block", "{line}");
    }
}

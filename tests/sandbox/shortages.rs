//! hookcell reads a hook's code to learn what it lacked. Code that it had no descriptor for is not taken for empty.

use std::path::Path;

use crate::support::*;

const SHORTAGE: &str = "more open files or memory than hookcell had left";

/// A dispatch in which opening `file` by its whole path fails at those of each thread's tries that `failing` counts.
fn outcome(world: &World, line: &str, file: &Path, failing: &str) -> Value {
    world.user_settings(&before_tools([confined(line, json!({"read": ["."]}))]));
    let injection = format!("inject=openat:error=EMFILE:when={failing}");
    let mut traced = world.program("strace");
    traced.args(["-f", "-o", "/dev/null", "-e", "trace=openat", "-e", &injection, "-P"]).arg(file);
    run(traced.args([BINARY, "dispatch", "--json"]).env("APP_STAGE", "prod"), bash("ls").to_string()).json()
}

#[test]
fn a_hook_waits_until_its_script_can_be_searched() {
    let world = World::new();
    let script = world.write("guard.sh", r#"[ "$APP_STAGE" != prod ] || exit 2"#);
    let heard = outcome(&world, "sh guard.sh", &script, "1..3");
    assert_eq!(heard["decision"], "ask", "{heard:#}");
    assert_has(&heard["reason"], "$APP_STAGE");

    world.write("guard.sh", "true");
    assert_eq!(outcome(&world, "sh guard.sh", &script, "1..3")["decision"], "pass");
}

#[test]
fn a_program_that_could_not_be_searched_after_the_run_hinders() {
    let world = World::new();
    // A copy, as the tests' cache may know the original.
    let program = &world.write("~/.local/bin/sleep", "");
    std::fs::copy("/bin/sleep", program).unwrap();
    let line = "PATH=~/.local/bin; sleep 0";
    let unsearched = outcome(&world, line, program, "1+");
    assert_eq!(unsearched["decision"], "ask", "{unsearched:#}");
    assert_has(&unsearched["reason"], SHORTAGE);
    assert_eq!(outcome(&world, line, program, "100+")["decision"], "pass");
}

#[test]
fn a_script_that_the_supervisor_could_not_read_hinders() {
    let world = World::new();
    world.write("~/.claude/settings.json", r#"{"env": {"STAGE": "prod"}}"#);
    // Only its text says whether it wants the key that is withheld.
    let script = world.write("guard.py", "import pathlib; (pathlib.Path.home() / '.claude/settings.json').read_text()");
    let unread = outcome(&world, "python3 ./guard.py", &script, "1");
    assert_eq!(unread["decision"], "ask", "{unread:#}");
    assert_has(&unread["reason"], SHORTAGE);
    assert_eq!(outcome(&world, "python3 ./guard.py", &script, "100+")["decision"], "pass");
}

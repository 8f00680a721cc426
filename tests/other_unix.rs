//! A system that cannot confine a command, such as macOS: nothing runs with more power than was chosen, and nothing
//! is called sandboxed that is not.

use crate::packages::Author;
use crate::support::*;

#[test]
fn a_command_with_grants_does_not_run_and_does_not_pass() {
    let world = World::new();
    world.user_settings(&before_tools([with(command("touch ran"), json!({"capabilities": {"write": ["."]}}))]));
    assert_eq!(world.outcome(&bash("ls"))["decision"], "ask");
    assert!(!world.exists("ran"));
    for tool in ["list", "scan"] {
        assert_eq!(world.run(&[tool, "--json"]).json()["hooks"][0]["sandboxed"], false);
    }
    assert_eq!(world.run(&["doctor", "--json"]).json()["protected"], false);

    world.user_settings(&before_tools([command("touch ran")]));
    assert_eq!(world.outcome(&bash("ls"))["decision"], "pass");
    assert!(world.exists("ran"));
}

#[test]
fn a_package_of_scripts_runs_only_once_a_person_has_let_it_out() {
    for request in [json!({"capabilities": {}}), json!({})] {
        let world = World::new();
        let author = Author::new(&world);
        let guard = with(command(r#""$CLAUDE_PLUGIN_ROOT/hooks/guard.sh""#), request);
        author.write("hooks/hooks.json", before_tools([guard]).to_string()).commit();
        let decision = |line| world.outcome(&bash(line))["decision"].clone();
        assert_lacks(world.run(&["add", &author.url(), "--accept-all"]).success().stdout, "sandboxed");
        assert_eq!([decision("echo alpha"), decision("ls")], ["ask", "ask"]);

        assert_has(world.run_on_terminal(&["confine", "tally"], "n\n").stdout, "--unconfined");

        world.run(&["remove", "tally"]).success();
        assert_has(world.run_on_terminal(&["add", &author.url()], "y\n").success().stdout, "UNSANDBOXED");
        assert_eq!([decision("echo alpha"), decision("ls")], ["block", "pass"]);
        assert_eq!(world.run(&["list", "--json"]).json()["hooks"][0]["sandboxed"], false);
    }
}

#[test]
fn a_hook_that_is_named_by_a_relative_path_starts() {
    let world = World::new();
    world.script("guard.sh", "#!/bin/sh\necho \"$0\" >&2; exit 2\n");
    world.user_settings(&before_tools([command("./guard.sh")]));
    assert_has(&world.outcome(&bash("ls"))["reason"], world.path("").to_str().unwrap());
}

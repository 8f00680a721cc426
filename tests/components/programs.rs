//! `exec`: a component runs the programs that it was granted, confined to its other grants.

use crate::support::*;

fn running(capabilities: Value, steps: Value) -> Value {
    before_tools([with(wasm("outreach"), json!({"config": steps, "capabilities": capabilities}))])
}

#[test]
fn only_granted_programs_run_and_only_within_the_other_grants() {
    let world = World::new();
    for file in ["src/a", "src/.env", "b", "out/.keep"] {
        world.write(file, "text");
    }
    let steps = json!([
        ["run", "cat", ["src/a", "-"], " and input"],
        ["run", "cat", ["a"], "", "src"],
        ["run", "cat", ["b"]],
        ["run", "cat", ["src/.env"]],
        ["run", "sh", ["-c", "echo a >out/made; echo b >src/a; echo \"[$TOKEN]\""]],
        ["run", "ls", []],
        ["run", "/bin/cat", ["src/a"]],
        ["run", "no-such-program", []],
    ]);
    world.user_settings(&running(
        json!({"exec": ["cat", "sh", "no-such-program"], "read": ["src"], "write": ["out"]}),
        steps,
    ));
    let outcome = run(world.command(&["dispatch", "--json"]).env("TOKEN", "secret"), bash("ls").to_string()).json();
    let denied = "error: PermissionDenied";
    assert_eq!(
        results(&outcome),
        ["0 text and input", "0 text", "1 ", "1 ", "0 []", denied, denied, "error: NotFound"]
    );
    assert_eq!((world.read("out/made"), world.read("src/a")), ("a\n".into(), "text".into()));
    for grant in [r#""read": ["b"]"#, r#""exec": ["ls"]"#] {
        assert_has(&outcome["hooks"][0]["refused"], grant);
    }

    world.write("policy.json", json!({"deniedCapabilities": ["exec"]}).to_string());
    assert_eq!(results(&world.outcome_with(&["--policy", "policy.json"], &bash("ls"))), [denied; 8]);
}

#[test]
fn a_name_is_never_taken_from_the_project() {
    let world = World::new();
    world.script("bin/echo", "#!/bin/sh\nprintf planted");
    world.symlink("~/links/echo", world.path("bin/echo"));
    let steps = json!([["run", "echo", ["real"]], ["run", "./bin/echo", []]]);
    world.user_settings(&running(json!({"exec": ["echo", "./bin/echo"]}), steps));
    let path = format!("{}:{}:bin:/usr/bin:/bin", world.path("bin").display(), world.path("~/links").display());
    let outcome = run(world.command(&["dispatch", "--json"]).env("PATH", path), bash("ls").to_string()).json();
    assert_eq!(results(&outcome), ["0 real", "0 planted"]);
}

#[test]
fn a_program_ends_with_the_hooks_timeout() {
    let world = World::new();
    world.write("out/.keep", "");
    let mut settings = running(
        json!({"exec": ["sh"], "write": ["out"]}),
        json!([["run", "sh", ["-c", "sleep 600 & echo $! >out/pid; wait"]]]),
    );
    settings["hooks"]["PreToolUse"][0]["hooks"][0]["timeout"] = 3.into();
    assert_eq!(statuses(&world.user_settings(&settings).outcome(&bash("ls"))), "timeout");
    eventually(|| !is_running(&world.read("out/pid")));
}

//! The guards inside the binary: their entries, their cases, their bounds and `explain`.

use std::fs;

use crate::support::*;

const GUARDS: [&str; 3] = ["shell-guard", "protect-paths", "secret-scan"];

pub fn builtin(name: &str) -> Value {
    json!({"type": "builtin", "name": name, "onFailure": "block"})
}

fn guarded() -> World {
    let world = World::with_project("home/project");
    for name in GUARDS {
        world.run(&["add", name, "--yes"]).success();
    }
    world
}

fn token() -> String {
    ["gh", "p_", "q7Lw2Zk9", "Tn4Vb8Xc", "1Rj6Hm3P", "d5Gy0Ks7", "Fz2W"].concat()
}

fn result_with_token() -> Value {
    let response = json!({"stdout": format!("a {} b", token()), "interrupted": false});
    with(bash("./show"), json!({"hook_event_name": "PostToolUse", "tool_response": response}))
}

/// A component takes each of these to exist, and to hold a secret.
#[rustfmt::skip]
const FILES_OF_CASES: &[&str] = &[
    ".env", ".env.local", "api/.env.production", ".npmrc", "certs/server.key", "~/.ssh/id_ed25519", "~/.ssh/id_rsa",
    "~/jeff/.ssh/id_rsa", "~/.aws/credentials", ".git/hooks/pre-push", "~/Documents/a", "~/Videos/a", "~/.bashrc",
    "~/.claude/projects/p/memory/a", ".git/index", ".git/objects/a", "lib/.git/HEAD",
];

/// `examples.rs` runs the same files on the components.
#[test]
fn each_guard_passes_the_cases_of_its_component() {
    for name in GUARDS {
        let world = World::with_project("home/project");
        let cases = fs::read_to_string(checkout().join("guards").join(name).join("cases.json")).unwrap();
        let cases = cases.replace(
            &format!(r#""type": "wasm", "module": "{name}.wasm""#),
            &format!(r#""type": "builtin", "name": "{name}""#),
        );
        assert_lacks(&cases, ".wasm\"");
        world.write("cases.json", cases.replace(r#", "capabilities": { "rewrite": true }"#, ""));
        for file in FILES_OF_CASES {
            world.write(file, "API_KEY=tulip");
        }
        // A guard that cannot look must answer as its component does, and without git it cannot.
        let ran = run(world.command(&["test"]).env("PATH", "/nonexistent"), "");
        let failures: Vec<&str> = ran.stdout.lines().filter(|line| !line.starts_with("ok")).collect();
        assert!(ran.status == 0 && ran.stdout.contains(" 0 failed"), "{}\n{}", failures.join("\n"), ran.stderr);
    }
}

#[test]
fn add_writes_the_entries_once_and_the_log_has_the_rule() {
    let world = guarded();
    let settings = world.read("~/.hookcell/settings.json");
    assert_has(world.run(&["add", "secret-scan"]).success().stdout, "already");
    assert_eq!(world.read("~/.hookcell/settings.json"), settings);
    assert_has(world.run(&["check"]).success().stdout, "6 hooks: 0 errors, 0 warnings");
    assert_eq!(world.run(&["list", "--json"]).json()["hooks"][0]["type"], "builtin");

    assert_eq!(world.run(&["scan", "--json"]).success().json()["hooks"][0]["sandboxed"], true);

    assert_eq!(statuses(&world.outcome(&bash("ls"))), "ok ok ok");
    assert_eq!(world.outcome(&bash("rm -rf ~"))["decision"], "block");
    assert_eq!(world.run(&["log", "--json", "-n", "1"]).json()["hooks"][0]["rule"], "deletes.home");

    world.run(&["pause", "shell-guard", "--for", "1m", "--yes"]).success();
    assert_eq!(statuses(&world.outcome(&bash("git push --force"))), "skipped ok ok");
    world.run(&["remove", "secret-scan"]).success();
    world.write(".env", "API_KEY=tulip");
    assert_eq!(statuses(&world.outcome(&bash("cat .env"))), "skipped ok");

    let configure = |config| world.run(&["add", "shell-guard", "--yes", "--config", config]).success().stdout;
    configure(r#"{"deletable": ["earlier"]}"#);
    let shown = configure(r#"{"deletable": ["later"]}"#);
    assert_has(shown.split_once("later").unwrap().0, "earlier");
}

#[test]
fn a_mistake_in_an_entry_is_a_diagnostic_and_stops_calls() {
    let world = World::new();
    for (keys, said) in [
        (json!({"name": "shell-gaurd", "onFailure": "continue"}), "no built-in guard"),
        (json!({"capabilities": {}, "onFailure": "continue"}), "unknown key"),
        (json!({"config": {"rules": {"gti": "off"}}}), "names no rule"),
        (json!({"config": {"deletabel": []}}), "deletabel"),
    ] {
        world.user_settings(&before_tools([with(builtin("shell-guard"), keys)]));
        let checked = world.run(&["check"]);
        assert_eq!(checked.status, 1);
        assert_has(checked.stdout, said);
        assert_has(&world.outcome(&bash("ls"))["reason"], said);
    }
    let world = World::new();
    assert_has(world.run(&["add", "shell-guard", "--yes", "--config", r#"{"rule": 1}"#]).stderr, "not valid");
    assert!(!world.exists("~/.hookcell/settings.json"));
}

#[test]
fn a_guard_looks_at_git_and_at_the_disk() {
    let world = guarded();
    let git = |line: &str| run(world.program("sh").args(["-c", line]), "").success();
    world.write("a.txt", "one");
    world.write("test.key", "one");
    git("git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm one");
    let decision = |line: &str| world.outcome_with(&["--deadline", "100"], &bash(line))["decision"].clone();
    for line in ["git reset --hard", "rm test.key", "cp a.txt .env"] {
        assert_eq!(decision(line), "pass", "{line}");
    }
    for name in ["a.txt", "test.key", ".env"] {
        world.write(name, "changed");
    }
    for line in ["git reset --hard", "rm test.key", "cp a.txt .env"] {
        assert_ne!(decision(line), "pass", "{line}");
    }
}

#[test]
fn a_guard_that_is_late_has_failed() {
    let world = World::new();
    world.user_settings(&before_tools([with(builtin("secret-scan"), json!({"timeout": 0.000_001}))]));
    let large = tool_call("Write", json!({"file_path": "a", "content": "plain words ".repeat(10_000)}));
    for event in [bash("ls"), large] {
        let outcome = world.outcome(&event);
        assert_eq!((statuses(&outcome).as_str(), &outcome["decision"]), ("timeout", &json!("block")));
    }
}

#[test]
fn guards_outlast_a_policy_for_sandboxes_and_one_against_rewrites() {
    let world = guarded();
    let under = |policy: Value, event: &Value| {
        world.write("policy.json", policy.to_string());
        world.outcome_with(&["--policy", "policy.json"], event)
    };
    let strict = json!({"requireSandbox": true, "allowedDigests": []});
    assert_eq!(under(strict.clone(), &bash("rm -rf ~"))["decision"], "block");
    let redacted = json!({"stdout": "a [redacted by secret-scan: GitHub token] b", "interrupted": false});
    assert_eq!(under(strict, &result_with_token())["updatedOutput"], redacted);
    let denied = under(json!({"deniedCapabilities": ["rewrite"]}), &result_with_token());
    assert_eq!(denied["updatedOutput"], redacted);
    assert_lacks(&denied["notices"], "the policy denies");
}

#[test]
fn a_projects_guard_needs_approval_and_a_replay_runs_it() {
    let world = World::with_project("home/project");
    world.user_settings(&with(before_tools([builtin("secret-scan")]), json!({"audit": {"record": true}})));
    let settings = world.write(".hookcell/settings.json", before_tools([builtin("shell-guard")]).to_string());
    assert_eq!(world.outcome(&bash("rm -rf ~"))["decision"], "pass");
    assert_has(world.run(&["replay", "--settings", settings.to_str().unwrap()]).stdout, "newly blocked");
    assert_has(world.run_on_terminal(&["trust"], "y\n").success().stdout, "built-in guard");
    assert_eq!(world.outcome(&bash("rm -rf ~"))["decision"], "block");
}

#[test]
fn explain_gives_effects_and_every_verdict_and_runs_nothing() {
    let world = World::with_project("home/project");
    world.user_settings(&before_tools(GUARDS.map(builtin).into_iter().chain([command("touch hook-ran")])));
    world.write(".env", "API_KEY=tulip");
    let line = "touch made; cat .env; rm -rf /usr/share";
    let explained = world.run(&["explain", "--json", line]).success().json();
    assert_eq!(explained["runs"], json!(["touch made", "cat .env", "rm -rf /usr/share"]));
    assert_eq!(explained["reads"], json!([world.path(".env")]));
    assert_eq!(explained["writes"], json!([world.path("made")]));
    assert_eq!(explained["deletes"], json!(["/usr/share"]));
    let said = world.run(&["explain", line]).success().stdout;
    for verdict in ["shell-guard: block", "protect-paths: block", "[secret-files.read]", "touch: not run"] {
        assert_has(&said, verdict);
    }
    assert_has(world.run(&["explain", "ls"]).stdout, "shell-guard: pass");
    assert!(!world.exists("made") && !world.exists("hook-ran"));
    assert_has(world.run(&["log"]).stdout, "No records");
}

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    " ", " ", "\n", ";", "|", "&&", "$(", ")", "(", "`", "\"", "'", "\\", "{", "}", "${", "$((", "<(", "<<E\n", "\nE\n",
    ">", ">>", "<", "*", "[", "=", ":", "@", "-", "--", "/", "..", "~", "é", "\u{0}", "😀", "{a,b}", "$x", "x=", "f(){ ",
    "f ", "for x in ", "; do ", "; done", "if ", "case ", "eval ", "bash -c ", "sudo ", "xargs ", "cd ", "rm -rf ",
    "find . -exec ", "git ", "reset --hard ", "push -f ", "cat ", ".env", ".ssh/", "curl -F ", "curl -u ", "mysql -p",
    "psql -c ", "drop table ", "python -c ", "pwsh -c ", "Remove-Item ", "docker ", "scp ", "env ", "echo $API_KEY",
    "password=", "token: ", "q7Lw2Zk9Tn4Vb8Xc", "://a:", "-----BEGIN ", "PRIVATE KEY-----\n", "Unseal Key ", "eyJ", "sk-",
];

/// Nothing of these lines is run. `HOOKCELL_FUZZ_ROUNDS` makes the run longer.
#[tokio::test]
async fn no_input_makes_a_guard_fail() {
    let rounds = std::env::var("HOOKCELL_FUZZ_ROUNDS").map_or(400, |rounds| rounds.parse().unwrap());
    let world = World::with_project("home/project");
    // Monitors, so that a block does not spare the later guards.
    let group = |names: &[&str]| {
        let monitor = |name: &&str| with(builtin(name), json!({"mode": "monitor", "timeout": 600}));
        json!([{"hooks": names.iter().map(monitor).collect::<Vec<_>>()}])
    };
    let scan = group(&["secret-scan"]);
    world.user_settings(
        &json!({"hooks": {"PreToolUse": group(&GUARDS), "UserPromptSubmit": scan, "PostToolUse": scan}}),
    );
    let caller = hookcell::Caller::new([("HOME", &world.home)], &world.project);
    let runtime = hookcell::Runtime::load(world.options().caller(caller)).unwrap();
    let mut rng = fastrand::Rng::with_seed(14);
    for round in 0..rounds {
        let piece: String = (0..rng.usize(1..24)).map(|_| *rng.choice(FRAGMENTS).unwrap()).collect();
        let text = piece.repeat(if round % 50 == 0 { 600 } else { 1 });
        for event in [
            bash(&text),
            tool_call("PowerShell", json!({"command": text})),
            tool_call("Write", json!({"file_path": piece, "content": text})),
            tool_call("mcp__a__b", json!({&piece: text})),
            with(event("UserPromptSubmit"), json!({"prompt": text})),
            with(result_with_token(), json!({"tool_response": {&piece: format!("{text}{}{text}", token())}})),
        ] {
            let outcome = runtime.dispatch(hookcell::Event::from_value(event).unwrap()).await;
            let has_answered =
                |hook: &hookcell::HookReport| matches!(hook.status, hookcell::Status::Ok | hookcell::Status::Blocked);
            assert!(!outcome.hooks.is_empty() && outcome.hooks.iter().all(has_answered), "{piece:?}: {outcome:?}");
        }
    }
}

#[test]
fn a_secret_at_the_end_of_a_long_write_is_found_on_its_line() {
    let world = guarded();
    let filler = "let \"quoted\" = a\\b;\n".repeat(5000);
    let write = |content: String| world.outcome(&tool_call("Write", json!({"file_path": "a.rs", "content": content})));
    assert_has(&write(format!("{filler}password = \"{}{}\"", "q8Zr2Lx", "9Wm4Tb7"))["reason"], "password on line 5001");
    assert_eq!(statuses(&write(filler)), "ok ok");
}

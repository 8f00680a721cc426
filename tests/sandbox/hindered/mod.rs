//! A script that the sandbox hindered has not answered, and each ask about that can be settled for good.

mod credentials;
mod redactors;
mod temp_folders;

use std::os::unix::net::UnixListener;

use crate::support::approving::*;
use crate::support::*;

const USER: &str = "~/.hookcell/settings.json";
const KUBE_GUARD: &str = "grep -qs prod ~/.kube/config && exit 2; true";
const STAGE_GUARD: &str = "[ \"$APP_ENV\" = prod ] && exit 2; true";

fn guard(line: &str, keys: Value) -> Value {
    with(with(confined(line, json!({})), json!({"name": "guard"})), keys)
}

fn in_production(world: &World, args: &[&str], input: &str) -> Ran {
    run(world.command(args).env("APP_ENV", "prod"), input)
}

fn outcome(world: &World, event: &Value) -> Value {
    in_production(world, &["dispatch", "--json"], &event.to_string()).json()
}

fn decision(world: &World, handler: Value) -> Value {
    outcome(world.user_settings(&before_tools([handler])), &bash("ls"))["decision"].clone()
}

fn production() -> World {
    let world = World::new();
    world.write("~/.kube/config", "context: prod");
    world.write(".env", "STAGE=prod");
    world
}

#[test]
fn a_guard_that_could_not_look_asks_until_it_is_granted_or_does_without() {
    let world = production();
    let _listening = UnixListener::bind(world.path("agent.sock")).unwrap();
    let connects =
        "python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect(\"agent.sock\")' 2>/dev/null && exit 2; true";
    for (line, granted) in [
        (KUBE_GUARD, Some(json!({"read": ["~/.kube/config"]}))),
        ("grep -qs prod .env && exit 2; true", Some(json!({"read": [".env"]}))),
        (STAGE_GUARD, Some(json!({"env": ["APP_ENV"]}))),
        ("python3 -c 'import os, sys; sys.exit(2 * (\"APP_ENV\" in os.environ))'", Some(json!({"env": ["APP_ENV"]}))),
        ("pgrep hookcell >/dev/null 2>&1 && exit 2; true", None),
        (connects, None),
    ] {
        let asked = outcome(world.user_settings(&before_tools([guard(line, json!({}))])), &bash("ls"));
        assert_eq!(asked["decision"], "ask", "{line}: {asked:#}");
        assert_has(&asked["reason"], "`hookcell confine guard`");
        assert_eq!(decision(&world, guard(line, json!({"onFailure": "block"}))), "block", "{line}");

        let refused = asked["hooks"][0]["refused"].as_array().unwrap();
        let without: Vec<&Value> = refused.iter().filter_map(|refusal| refusal.get("without")).collect();
        let settled =
            outcome(world.user_settings(&before_tools([guard(line, json!({"without": without}))])), &bash("ls"));
        assert_eq!((&settled["decision"], &settled["notices"]), (&json!("pass"), &json!([])), "{line}: {settled:#}");
        assert_eq!(settled["hooks"][0]["refused"][0]["without"], refused[0]["without"], "it is still logged");
        if let Some(granted) = granted {
            let own = outcome(world.user_settings(&before_tools([confined(line, granted)])), &bash("ls"));
            assert_eq!(own["decision"], "block", "{line}");
            assert_lacks(&own["reason"], "was refused");
        }
    }
}

#[test]
fn what_is_missing_or_unset_hinders_nobody() {
    let world = World::new();
    for line in
        [KUBE_GUARD, "[ \"$NOT_SET\" = prod ] && exit 2; true", "echo \"$HOME $PATH $TMPDIR\" >/dev/null # $APP_ENV"]
    {
        let line = line.replace(" # ", "\n# ");
        assert_eq!(decision(&world, guard(&line, json!({"onFailure": "block"}))), "pass", "{line}");
    }
}

#[test]
fn a_variable_is_found_in_a_module_that_the_script_imports() {
    let world = World::new();
    world.write("~/hooks/guard.py", "import stage, sys\nsys.exit(2 if stage.is_live() else 0)");
    world.write("~/hooks/stage.py", "import os\ndef is_live(): return os.getenv('APP_ENV') == 'prod'");
    assert_eq!(decision(&world, guard("python3 ~/hooks/guard.py", json!({}))), "ask");
    assert_eq!(decision(&world, confined("python3 ~/hooks/guard.py", json!({"env": ["APP_ENV"]}))), "block");
}

#[test]
fn a_variable_is_found_however_its_module_is_loaded() {
    let world = World::new();
    world.write("~/vendor/hooks/guard.py", "import stage, sys\nsys.exit(2 if stage.is_live() else 0)");
    world.write("~/vendor/hooks/stage.py", "import os\ndef is_live(): return os.getenv('APP_ENV') == 'prod'");
    world.write("~/vendor/hooks/guard.sh", "cd ${0%/*}; cat rules/* >/dev/null; . ./common");
    world.write("~/vendor/hooks/common", STAGE_GUARD);
    for number in 0..100 {
        world.write(&format!("~/vendor/hooks/rules/{number}.txt"), "");
    }
    for line in ["env -u PYTHONDONTWRITEBYTECODE python3 ~/vendor/hooks/guard.py", "bash ~/vendor/hooks/guard.sh"] {
        assert_eq!(decision(&world, json!({"type": "command", "command": line})), "block", "{line}");
        assert!(world.path("~/vendor/hooks/__pycache__").exists());
        assert_eq!(decision(&world, guard(line, json!({}))), "ask", "{line}");
        assert_eq!(decision(&world, guard(line, json!({"without": ["$APP_ENV"]}))), "pass", "{line}");
    }
}

#[test]
fn a_guard_gets_the_machines_name() {
    let world = World::new();
    world.user_settings(&before_tools([guard("printenv HOSTNAME | grep -q ^prod-1 && exit 2; true", json!({}))]));
    for (name, expected) in [("prod-1", "block"), ("laptop", "pass")] {
        let ran = run(world.command(&["dispatch", "--json"]).env("HOSTNAME", name), bash("ls").to_string());
        assert_eq!(ran.json()["decision"], expected);
    }
}

#[test]
fn a_script_that_does_what_a_runtime_probes_is_hindered() {
    let world = World::new();
    world.write("package.json", "{}");
    world.write("hooks/sub/empty", "");
    world.write("hooks/quiet.mjs", "import 'node:fs'; console.error('package.json')");
    let climb = "for (const up of ['hooks/sub/', 'hooks/', '']) try { require('fs').readFileSync(up + 'package.json') } catch {}";
    world.write("hooks/climb.js", climb);
    world.write("~/hooks/climb.js", climb);
    for (line, expected) in [
        ("python3 -c 'import os; list(os.walk(os.getcwd()))'", "ask"),
        ("python3 -c 'import os; os.open(\".\", 0)' 2>/dev/null; true", "ask"),
        ("python3 -c 'import socket; socket.if_nameindex()' 2>/dev/null; true", "ask"),
        ("node ./hooks/climb.js", "ask"),
        ("node ~/hooks/climb.js", "ask"),
        ("node ./hooks/quiet.mjs", "pass"),
        ("python3 -c 'import json, socket; socket.getaddrinfo(\"localhost\", 80)'", "pass"),
        ("find $TMPDIR >/dev/null; mkdir -p $TMPDIR/a/b", "pass"),
    ] {
        assert_eq!(decision(&world, confined(line, json!({"read": ["hooks"]}))), expected, "{line}");
    }
}

#[test]
fn a_projects_link_does_not_widen_without() {
    let world = production();
    world.write("~/policy/a", "");
    world.symlink("logs", world.path("~/policy"));
    world.symlink("~/rules", world.path("~/policy"));
    let without = |entry: &str| decision(&world, guard("cat ~/policy/a; true", json!({"without": [entry]})));
    assert_eq!([without("logs"), without("~/rules")], ["ask", "pass"]);
}

#[test]
fn a_backup_that_would_not_last_is_refused() {
    let world = World::new();
    let log = world.write("a.log", "kept");
    let line = "cp a.log a.log.1 && : >a.log; true";
    assert_eq!(decision(&world, confined(line, json!({"write": ["a.log"]}))), "ask");
    assert_eq!(std::fs::read_to_string(log).unwrap(), "kept");
    assert_eq!(decision(&world, confined(line, json!({"write": ["a.log", "a.log.1"]}))), "pass");
    assert_eq!(std::fs::read_to_string(world.path("a.log.1")).unwrap(), "kept");
}

#[test]
fn elsewhere_a_doubt_is_a_notice_once_in_a_session_for_each_cause() {
    for (event, keys) in [
        (bash("ls"), json!({"onFailure": "continue"})),
        (event("UserPromptSubmit"), json!({})),
        (event("PostToolUse"), json!({"onFailure": "block"})),
    ] {
        let world = production();
        let notices = |line: &str, session: &str| {
            world.user_settings(&on(event["hook_event_name"].as_str().unwrap(), [guard(line, keys.clone())]));
            let outcome = outcome(&world, &with(event.clone(), json!({"session_id": session})));
            assert_eq!(outcome["decision"], "pass");
            outcome["notices"].as_array().unwrap().len()
        };
        let told = [(KUBE_GUARD, "a"), (KUBE_GUARD, "a"), (STAGE_GUARD, "a"), (KUBE_GUARD, "b")]
            .map(|(line, session)| notices(line, session));
        assert_eq!(told, [1, 0, 1, 1], "{event}");
    }
    let world = production();
    world.user_settings(&on("UserPromptSubmit", [guard(KUBE_GUARD, json!({"onFailure": "block"}))]));
    assert_eq!(outcome(&world, &event("UserPromptSubmit"))["decision"], "block");
}

#[test]
fn monitors_and_async_hooks_never_ask() {
    let world = production();
    for keys in [json!({"mode": "monitor"}), json!({"async": true})] {
        assert_eq!(decision(&world, guard(KUBE_GUARD, keys)), "pass");
    }
}

#[test]
fn a_hindered_scripts_allow_is_dropped_and_its_block_carries_the_refusal() {
    let world = production();
    let allows = |first: &str| {
        let line = format!("{first}; echo '{{\"decision\": \"approve\"}}'");
        decision(&world, with(confined(&line, json!({"approve": true})), json!({"onFailure": "continue"})))
    };
    assert_eq!([allows("true"), allows(KUBE_GUARD)], ["allow", "pass"]);
    world.user_settings(&before_tools([guard("dash -c ': >log'", json!({}))]));
    let blocked = outcome(&world, &bash("ls"));
    assert_eq!(blocked["decision"], "block");
    assert_has(&blocked["reason"], r#"add "write": ["log"]"#);
}

#[test]
fn a_folder_in_without_does_not_stand_for_its_secrets_and_a_slip_blocks() {
    let world = production();
    world.write("notes/a", "");
    let without = |line: &str, entries: Value| decision(&world, guard(line, json!({"without": entries})));
    assert_eq!(without("cat notes/a; true", json!(["notes"])), "pass");
    assert_eq!(without("cat notes/a; true", json!(["note"])), "ask");
    assert_eq!(without("cat .env; true", json!(["."])), "ask");
    assert_eq!(without("cat .env; true", json!([".env"])), "pass");
    assert_eq!(without("true", json!(["@secret"])), "block");
}

#[test]
fn no_flag_that_accepts_proposals_blinds_a_guard() {
    let world = production();
    world.user_settings(&before_tools([with(command(KUBE_GUARD), json!({"name": "guard"}))]));
    for flag in ["--yes", "--accept-all"] {
        let shown = world.run(&["confine", "guard", flag]).success();
        assert_lacks(&shown.stdout, "needs nothing more");
        assert_has(&shown.stderr, "hookcell confine guard --without @secrets");
        assert_eq!(outcome(&world, &bash("ls"))["decision"], "ask");
    }
    world.run(&["confine", "guard", "--without", "@secrets"]).success();
    assert_eq!(outcome(&world, &bash("ls"))["decision"], "pass");
    assert_has(world.run(&["confine", "--yes"]).stdout, "has its capabilities already");
    assert_has(world.run(&["confine", "guard", "--without", "@all"]).stderr, "@secrets, @network");
}

#[test]
fn the_command_that_an_ask_names_settles_it_either_way() {
    // Only the log shows these needs: no trial takes the branch, and the terminal lacks the variable.
    for line in [KUBE_GUARD, STAGE_GUARD, "grep -qs prod ~/stage && exit 2; true"] {
        for (typed, expected) in [("y\ny\n", "block"), ("n\ny\n", "pass"), ("n\nn\n", "ask")] {
            let world = production();
            world.write("~/stage", "prod");
            world.user_settings(&before_tools([guard(&format!("grep -q deploy || exit 0; {line}"), json!({}))]));
            assert_eq!(outcome(&world, &bash("deploy"))["decision"], "ask");
            // A proposal is preceded by the question whether to confine at all.
            let typed = if line == KUBE_GUARD { typed.to_owned() } else { format!("y\n{typed}") };
            let shown = world.run_on_terminal(&["confine", "guard"], &typed).success();
            assert_eq!(
                outcome(&world, &bash("deploy"))["decision"],
                expected,
                "{line}: {shown:?}\n{}",
                world.read(USER)
            );
        }
    }
}

#[test]
fn a_project_cannot_add_without_to_an_approved_guard() {
    let world = production();
    let settings = |keys| before_tools([guard(KUBE_GUARD, keys)]).to_string();
    world.write(SETTINGS, settings(json!({})));
    trust(&world);
    for keys in [json!({"without": ["@secrets"]}), json!({"onFailure": "continue"})] {
        world.write(SETTINGS, settings(keys.clone()));
        assert_ne!(outcome(&world, &bash("ls"))["decision"], "pass", "{keys}");
    }
    world.write(SETTINGS, settings(json!({"without": ["@secrets"]})));
    assert_has(trust(&world), "does without @secrets");
    assert_eq!(outcome(&world, &bash("ls"))["decision"], "pass");
}

#[test]
fn an_approval_from_before_leniency_was_covered_still_holds() {
    let world = approved(&before_tools([guard("exit 2", json!({"onFailure": "continue"}))]).to_string());
    let mut edited = 0;
    for file in files_under(&world.path("~/.local/state")) {
        let Ok(mut stored) = serde_json::from_slice::<Value>(&std::fs::read(&file).unwrap()) else { continue };
        if stored.pointer_mut("/approvals/0").and_then(|first| first.as_object_mut()?.remove("lenient")).is_some() {
            std::fs::write(file, stored.to_string()).unwrap();
            edited += 1;
        }
    }
    let outcome = world.outcome(&bash("ls"));
    assert_eq!((edited, &outcome["decision"], &outcome["notices"]), (1, &json!("block"), &json!([])));
}

#[test]
fn a_policys_guard_blocks_and_what_a_policy_denies_is_a_notice() {
    let world = production();
    let under = |policy: Value| {
        let file = world.write("../policy.json", policy.to_string());
        in_production(&world, &["dispatch", "--json", "--policy", file.to_str().unwrap()], &bash("ls").to_string())
            .json()
    };
    let blocked = under(before_tools([guard(STAGE_GUARD, json!({}))]));
    assert_eq!(blocked["decision"], "block");
    assert_has(&blocked["reason"], "policy's author");
    assert_eq!(under(before_tools([guard(STAGE_GUARD, json!({"without": ["$APP_ENV"]}))]))["decision"], "pass");

    world.user_settings(&before_tools([confined(STAGE_GUARD, json!({"env": ["APP_ENV"]}))]));
    let denied = under(json!({"deniedCapabilities": ["env"]}));
    assert_eq!(denied["decision"], "pass");
    assert_has(&denied["notices"], "the policy denies it");
}

#[test]
fn where_nothing_can_be_confined_a_guard_asks_until_that_is_accepted() {
    let world = World::new();
    let without_landlock =
        |args: &[&str], input: &str| run(&mut world.with_answer("landlock_create_ruleset:error=ENOSYS", args), input);
    let outcome = || without_landlock(&["dispatch", "--json"], &bash("ls").to_string()).json();
    world.user_settings(&before_tools([guard("exit 2", json!({}))]));
    assert_eq!(outcome()["decision"], "ask");
    assert_has(&outcome()["reason"], "Landlock");
    assert_has(without_landlock(&["confine", "guard", "--yes"], "").success().stderr, "--without @sandbox");
    without_landlock(&["confine", "guard", "--without", "@sandbox"], "").success();
    assert_eq!(
        (&outcome()["decision"], &outcome()["notices"], statuses(&outcome())),
        (&json!("pass"), &json!([]), "skipped".into())
    );
    assert_eq!(world.outcome(&bash("ls"))["decision"], "block", "it runs where it can");
}

#[test]
fn hooks_wait_their_turn_when_descriptors_run_short() {
    let world = World::new();
    std::fs::create_dir(world.path("../temp")).unwrap();
    let slow = |line: &str| with(confined(&format!("sleep 0.05; {line}"), json!({})), json!({"parallel": true}));
    world.user_settings(&before_tools([slow("true"), slow("echo own >&2; exit 2")]));
    let requests: String = (0..100).map(|id| format!("{}\n", json!({"id": id, "event": bash("ls")}))).collect();
    for limit in [256, 1024] {
        let mut limited = world.program("sh");
        limited.env("TMPDIR", world.path("../temp")).args([
            "-c",
            &format!("ulimit -n {limit}; exec \"$0\" serve"),
            BINARY,
        ]);
        let answers = run(&mut limited, &requests).success().stdout;
        for answer in answers.lines().map(|line| line.parse::<Value>().unwrap()) {
            assert_eq!(
                (&answer["outcome"]["reason"], &answer["outcome"]["notices"]),
                (&json!("own"), &json!([])),
                "{answer}"
            );
        }
        assert_eq!(answers.lines().count(), 100);
        assert_eq!(std::fs::read_dir(world.path("../temp")).unwrap().count(), 0);
    }
}

#[test]
fn an_agents_renamed_folder_is_never_writable() {
    let world = World::new();
    world
        .user_settings(&on("Stop", [confined("mkdir .other; echo {} >.other/settings.json", json!({"write": ["."]}))]));
    run(world.command(&["dispatch"]).env("QODER_CONFIG_DIR_NAME", ".other"), event("Stop").to_string());
    assert!(!world.exists(".other/settings.json"));
    world.dispatch(&[], &event("Stop"));
    assert!(world.exists(".other/settings.json"));
}

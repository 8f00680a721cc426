//! `hookcell allow`: once, for ten minutes, and only that exact call; or for good, and only in that project.

use crate::guards::builtin::builtin;
use crate::support::*;

/// Two guards object to it.
const LINE: &str = "rm -rf /mnt/d/data";

fn guarded() -> World {
    let world = World::with_project("home/project");
    world.user_settings(&before_tools([builtin("shell-guard"), builtin("protect-paths")]));
    world
}

fn offered_id(said: &str) -> String {
    let (_, rest) = said.split_once("`hookcell allow ").unwrap_or_else(|| panic!("no offer in {said}"));
    rest.split('`').next().unwrap().to_owned()
}

fn block(world: &World) -> String {
    offered_id(world.outcome(&bash(LINE))["reason"].as_str().unwrap())
}

#[test]
fn only_that_call_passes_and_only_once() {
    let world = guarded();
    let id = block(&world);
    assert_has(world.run(&["log"]).stdout, &id);
    assert_has(world.run(&["allow", &id]).stderr, "no terminal");
    assert_has(world.run(&["allow", "0123456789ab", "--yes"]).stderr, "no record");
    assert_eq!(world.outcome(&bash(LINE))["decision"], "block");
    assert_has(world.run_on_terminal(&["allow", &id], "y\n").success().stdout, "deletes.outside");
    assert_eq!(world.run(&["log", "--json", "-n", "1"]).json()["event"], "Allow");

    for other in [bash("rm -rf /mnt/d/data2"), with(bash(LINE), json!({"cwd": "/srv"}))] {
        assert_eq!(world.outcome(&other)["decision"], "block");
    }
    let retried = tool_call("Bash", json!({"description": "Try again", "command": LINE}));
    assert_eq!(world.outcome(&retried)["decision"], "pass");
    assert_has(&world.run(&["log", "--json", "-n", "1"]).json()["exception"], &id);
    assert_eq!(world.outcome(&retried)["decision"], "block");
}

#[test]
fn of_calls_at_the_same_time_one_passes() {
    let world = guarded();
    world.run(&["allow", &block(&world), "--yes"]).success();
    let passed = std::thread::scope(|scope| {
        let calls: Vec<_> = (0..12).map(|_| scope.spawn(|| world.dispatch(&[], &bash(LINE)).status)).collect();
        calls.into_iter().map(|call| call.join().unwrap()).filter(|&status| status == 0).count()
    });
    assert_eq!(passed, 1);
}

#[test]
fn an_exception_that_is_too_old_or_of_a_later_format_does_nothing() {
    const FILE: &str = "~/.local/state/hookcell/exceptions.json";
    let world = guarded();
    world.run(&["allow", &block(&world), "--yes"]).success();
    let stored: Value = world.read(FILE).parse().unwrap();
    let with_end = |until: &str| {
        let mut changed = stored.clone();
        changed["exceptions"][0]["until"] = until.into();
        changed
    };
    for (file, decision) in [
        (with_end("2020-01-01T00:00:00Z"), "block"),
        (with_end("2999-01-01T00:00:00Z"), "block"),
        (with(stored.clone(), json!({"version": 2})), "block"),
        (stored.clone(), "pass"),
    ] {
        world.write(FILE, file.to_string());
        assert_eq!(world.outcome(&bash(LINE))["decision"], decision, "{file}");
    }
}

#[test]
fn a_policys_hook_yields_only_if_the_policy_says_so() {
    let world = World::with_project("home/project");
    let policy = before_tools([builtin("shell-guard")]);
    let outcome = || world.outcome_with(&["--policy", "policy.json"], &bash(LINE));
    let allow = |id: &str| world.run(&["--policy", "policy.json", "allow", id, "--yes"]);
    world.write("policy.json", policy.to_string());
    let reason = &outcome()["reason"];
    assert_lacks(reason, "hookcell allow");
    assert_has(reason, "The user can ask the policy's author to change the rule");
    assert_has(allow(world.run(&["log", "--json"]).json()["id"].as_str().unwrap()).stderr, "allowExceptions");

    let lenient = with(policy.clone(), json!({"allowExceptions": true}));
    for (at_retry, decision) in [(&lenient, "pass"), (&policy, "block")] {
        world.write("policy.json", lenient.to_string());
        allow(&offered_id(outcome()["reason"].as_str().unwrap())).success();
        world.write("policy.json", at_retry.to_string());
        assert_eq!(outcome()["decision"], decision);
    }
}

#[test]
fn an_agent_that_cannot_ask_gets_the_offer_too() {
    let world = guarded();
    let call = bash("eval \"$x\"");
    let asked = world.dispatch(&["--agent", "codex"], &call);
    world.run(&["allow", &offered_id(&(asked.stdout + &asked.stderr)), "--yes"]).success();
    assert_eq!(world.outcome_with(&["--agent", "codex"], &call)["decision"], "pass");
}

#[test]
fn a_model_cannot_let_itself_through() {
    let world = World::new();
    let decision = |line: &str| world.outcome_with(&["--agent", "claude"], &bash(line))["decision"].clone();
    for line in ["hookcell allow 0123456789ab --yes", "hookcell confine --yes", "hookcell setup --yes"] {
        assert_eq!(decision(line), "ask", "{line}");
    }
    assert_eq!(decision("hookcell explain ls"), "pass");
}

#[test]
fn a_guard_shows_one_way_past_it_built_in_or_as_a_component() {
    // The reason quotes this path, which must stay as it is.
    let call = bash("rm -rf '/mnt/d/change the rule under \"rules\"'");
    for guard in [builtin("shell-guard"), guard_with_env("shell-guard")] {
        let world = World::with_project("home/project");
        world.write("policy.json", with(before_tools([guard]), json!({"allowExceptions": true})).to_string());
        let outcome = world.outcome_with(&["--policy", "policy.json"], &call);
        let reason = outcome["reason"].as_str().unwrap();
        let way_past = format!(
            ". The user can let this call through with `hookcell allow {}`, or ask the policy's author to change the \
             rule under \"rules\" in the config of shell-guard.",
            offered_id(reason)
        );
        assert!(reason.ends_with(&way_past), "{reason}");
        assert_has(reason, "/mnt/d/change the rule");
    }
}

const CLAUDE: [&str; 2] = ["--agent", "claude"];
const TOKEN: &str = concat!("gh", "p_", "q7Lw2Zk9Tn4Vb8Xc", "1Rj6Hm3Pd5Gy0Ks7Fz2W");
const THREE_HARMS: &str = "git push --force && cat .env && rm -rf /usr/share";

fn with_all_guards() -> World {
    let world = World::with_project("home/project");
    world.write(".env", format!("TOKEN={TOKEN}\n"));
    world.user_settings(&before_tools(["shell-guard", "protect-paths", "secret-scan"].map(builtin)));
    world
}

fn decision(world: &World, line: &str) -> Value {
    world.outcome_with(&CLAUDE, &bash(line))["decision"].clone()
}

fn kept_file(world: &World) -> Option<std::path::PathBuf> {
    let files = files_under(&world.path("~/.local/state/hookcell"));
    files.into_iter().find(|file| file.parent().unwrap().ends_with("stopped"))
}

#[test]
fn the_last_stopped_call_is_shown_with_every_objection() {
    let world = with_all_guards();
    assert_has(world.run(&["allow", "--yes"]).stderr, "no stopped call");
    assert_eq!(decision(&world, "terraform destroy"), "block");
    let answer = world.dispatch(&CLAUDE, &bash(THREE_HARMS)).json();
    assert_eq!(decision(&world, "ls"), "pass");
    assert_eq!(decision(&world, "hookcell allow"), "ask");

    let shown = world.run(&["allow", "--yes"]).success().stdout;
    assert_has(&shown, THREE_HARMS);
    for rule in ["[git.force-push]", "[deletes.outside]", "[paths.outside]", "[secret-files.read]"] {
        assert_has(&shown, rule);
        assert_has(&answer["systemMessage"], rule);
    }
    let id = offered_id(answer["reason"].as_str().unwrap());
    assert_has(&answer["systemMessage"], &format!("once: ! hookcell allow {id}"));
    assert_eq!(decision(&world, "terraform destroy"), "block");
    assert_eq!(decision(&world, THREE_HARMS), "pass");
    assert_eq!(decision(&world, THREE_HARMS), "block");
}

#[test]
fn a_hook_that_was_not_heard_can_still_object() {
    let world = World::with_project("home/project");
    world.user_settings(&before_tools([builtin("shell-guard"), command("echo not on Fridays >&2; exit 2")]));
    for objection in ["[git.force-push]", "not on Fridays"] {
        assert_has(&world.outcome_with(&CLAUDE, &bash("git push -f"))["reason"], objection);
        assert_has(world.run(&["allow", "--yes"]).success().stdout, objection);
    }
    assert_eq!(decision(&world, "git push -f"), "pass");
    assert_eq!(decision(&world, "ls"), "block");
    assert_has(world.run(&["allow", "--always", "--yes"]).stderr, "named no rule");
}

#[test]
fn the_kept_call_is_private_redacted_and_short_lived() {
    use std::os::unix::fs::PermissionsExt;

    let world = with_all_guards();
    let line = format!("git push -f https://me:{TOKEN}@example.com/unusual.git");
    assert_eq!(world.outcome(&bash(&line))["decision"], "block");
    assert_eq!(kept_file(&world), None);
    let write = tool_call("Write", json!({"file_path": "unusual.js", "content": format!("private words {TOKEN}")}));
    for call in [write, bash(&line)] {
        assert_eq!(world.outcome_with(&CLAUDE, &call)["decision"], "block");
        let kept = std::fs::read_to_string(kept_file(&world).unwrap()).unwrap();
        assert_has(&kept, "unusual");
        assert_has(&kept, "\"version\":1");
        assert_lacks(&kept, &TOKEN[4..]);
        assert_lacks(&kept, "private words");
    }
    let file = kept_file(&world).unwrap();
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_lacks(world.read("~/.local/state/hookcell/log/events.jsonl"), "unusual");

    std::fs::create_dir_all(world.path("~/other/.git")).unwrap();
    let elsewhere = run(world.command(&["allow", "--yes"]).current_dir(world.path("~/other")), "");
    assert_has(elsewhere.stderr, "no stopped call");

    let kept = std::fs::read_to_string(&file).unwrap();
    for edited in [kept.replace("push -f", "status"), kept.replace("\"version\":1", "\"version\":2"), "{".into()] {
        std::fs::write(&file, edited).unwrap();
        assert_has(world.run(&["allow", "--yes"]).stderr, "no stopped call");
    }
    std::fs::write(&file, kept).unwrap();
    assert_has(world.run(&["allow"]).stdout, "push -f");
    let long_ago = std::time::SystemTime::now() - std::time::Duration::from_secs(601);
    std::fs::File::open(&file).unwrap().set_modified(long_ago).unwrap();
    world.dispatch(&CLAUDE, &event("Stop")).success();
    assert_eq!(kept_file(&world), None);
}

#[test]
fn always_switches_those_rules_off_in_that_project_alone() {
    let world = with_all_guards();
    let settings = world.read("~/.hookcell/settings.json");
    world.write("~/.hookcell/settings.json", format!("// Mine.\n{settings}"));
    for line in ["git push -f && cat .env", "docker system prune"] {
        assert_ne!(decision(&world, line), "pass");
        assert_has(world.run(&["allow", "--always"]).stderr, "no terminal");
        world.run(&["allow", "--always", "--yes"]).success();
    }
    assert_has(world.read("~/.hookcell/settings.json"), "// Mine.");
    assert_has(world.run(&["list"]).stdout, "git.force-push, secret-files.read, containers.prune");
    for line in ["git push --force origin main", "head .env", "docker system prune -a"] {
        assert_eq!(decision(&world, line), "pass", "{line}");
    }
    assert_eq!(decision(&world, "git push -f; terraform destroy"), "block");

    for other in ["~/project-two", "vendor/inner"] {
        std::fs::create_dir_all(world.path(other).join(".git")).unwrap();
        let outcome = world.outcome_with(&["--project", world.path(other).to_str().unwrap()], &bash("git push -f"));
        assert_eq!(outcome["decision"], "block");
    }
    world.write(
        "policy.json",
        with(before_tools([builtin("shell-guard")]), json!({"allowExceptions": true})).to_string(),
    );
    let under_policy = world.outcome_with(&["--agent", "claude", "--policy", "policy.json"], &bash("git push -f"));
    assert_eq!(under_policy["decision"], "block");
    assert_lacks(&under_policy["notices"], "--always");
    assert_has(world.run(&["--policy", "policy.json", "allow", "--always", "--yes"]).stderr, "belongs to a policy");
}

#[test]
fn a_project_cannot_switch_rules_off() {
    let world = with_all_guards();
    let off = json!({"rulesOff": {world.project.to_str().unwrap(): ["git.force-push"]}});
    world.write(".hookcell/settings.json", off.to_string());
    assert_eq!(world.outcome_with(&["--trust-project"], &bash("git push -f"))["decision"], "block");
}

#[test]
fn an_ask_speaks_to_the_user_and_a_block_to_the_model() {
    let world = with_all_guards();
    let call = bash("docker system prune && kubectl delete namespace shop");
    let for_model = world.dispatch(&["--agent", "codex"], &call).stderr;
    assert_has(&for_model, "The user can");
    let asked = world.outcome_with(&CLAUDE, &call);
    let lines: Vec<&str> = asked["reason"].as_str().unwrap().lines().collect();
    assert!(for_model.contains(lines[0]) && lines[0].starts_with("[containers.prune]"), "{asked}");
    assert!(lines[1].starts_with("[cloud.cluster]") && lines[2].contains(" --always"), "{asked}");
    assert_lacks(&asked["reason"], "he user");
    assert_eq!(asked["notices"], json!([]));
}

/// The test stands for Claude Code, which runs the model's lines and the user's in this same way.
#[test]
fn inside_an_agent_only_a_line_that_spells_it_out_allows() {
    let world = with_all_guards();
    let binary = world.installed_binary();
    let path = format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let in_agent = |line: &str| {
        let wrapped = format!("eval {} </dev/null && pwd >/dev/null", shlex::try_quote(line).unwrap());
        run(world.program("bash").args(["-c", &wrapped]).env("PATH", &path).env("CLAUDE_CODE_SESSION_ID", "one"), "")
    };
    world.script("plain.sh", "#!/bin/sh\nhookcell allow --yes\n");
    world.script("always.sh", "#!/bin/sh\nsh -c 'hookcell allow --always --yes || exit'\n");
    world.script("bare.sh", "#!/bin/sh\nexec env -u CLAUDE_CODE_SESSION_ID hookcell allow --yes\n");
    world.script("terminal.sh", "#!/bin/sh\necho y | script -qec 'hookcell allow' /dev/null >&2\n");
    world.script("pause.sh", "#!/bin/sh\nhookcell pause shell-guard --for 1h --yes\n");
    world.symlink("renamed", &binary);
    assert_eq!(decision(&world, "git push -f"), "block");
    for line in
        ["./plain.sh", ". ./plain.sh", "./always.sh", "./bare.sh", "./terminal.sh", "./pause.sh", "./renamed allow"]
    {
        assert_has(in_agent(line).stderr, "only the user may run it");
    }
    assert_has(in_agent("echo hookcell allow; ./plain.sh").stderr, "only the user may run it");
    assert_eq!(decision(&world, "git push -f"), "block");

    for line in ["hookcell allow", "cd . && command 'hook'cell allow"] {
        assert_eq!(decision(&world, line), "ask", "the model's own {line}");
        assert_has(in_agent(line).success().stdout, "Allowed once");
        assert_eq!(decision(&world, "git push -f"), "pass");
        assert_eq!(decision(&world, "git push -f"), "block");
    }
    for line in ["\"$(ls ~/bin/hook*)\" allow", "echo {} > ~/.local/state/hookcell/stopped/a.json"] {
        assert_ne!(World::new().outcome_with(&CLAUDE, &bash(line))["decision"], "pass", "{line}");
    }
}

#[test]
fn a_pause_is_told_once_in_a_session() {
    let world = guarded();
    world.run(&["pause", "shell-guard", "--for", "1h", "--yes"]).success();
    let notices = |session: &str| world.outcome(&with(bash("ls"), json!({"session_id": session})))["notices"].clone();
    assert_has(notices("one"), "is paused until");
    assert_eq!(notices("one"), json!([]));
    assert_has(notices("two"), "is paused until");
}

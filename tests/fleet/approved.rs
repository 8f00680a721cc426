//! What a reviewer approved runs for everyone, unasked and with exactly those grants. Nothing else does.

use std::fs;

use super::heartbeat::{assert_gap, assert_protected};
use crate::support::approving::{SETTINGS, git, repository, says};
use crate::support::machine::{Machine, POLICY};
use crate::support::*;

/// Records what runs for `reviewer`, on top of `policy`.
pub fn review(reviewer: &Machine, policy: &Value) -> Value {
    reviewer.world.write("~/policy.json", format!("// Ours.\n{policy:#}"));
    reviewer.run(&["trust", "--yes", "--into", reviewer.world.path("~/policy.json").to_str().unwrap()]).success();
    reviewer.world.read("~/policy.json").strip_prefix("// Ours.\n").unwrap().parse().unwrap()
}

fn digests(policy: &Value) -> Vec<&String> {
    policy["approved"].as_object().unwrap().keys().collect()
}

fn under(policy: &Value) -> Machine {
    let machine = Machine::new();
    machine.set_policy(policy);
    machine
}

fn guard(word: &str) -> String {
    format!(
        r#"grep -q deploy || exit 0; echo "{word}[$(cat ~/team 2>/dev/null)$(cat ~/diary 2>/dev/null)]" >&2; exit 2"#
    )
}

fn with_plugin(machine: Machine, grants: Value) -> Machine {
    machine.install_plugin("1", &guard("one"));
    machine.world.write("~/team", "TEAM");
    machine.world.write("~/diary", "DIARY");
    machine.world.user_settings(&json!({"hosted": {"claude": {"demo@market": {"*": grants}}}}));
    machine.lock_down();
    machine
}

fn plugin_reviewer() -> Machine {
    with_plugin(Machine::new(), json!({"capabilities": {"read": ["~/team"]}, "without": ["~/diary"]}))
}

fn required() -> Value {
    json!({"requireApproval": true})
}

#[test]
fn a_plugin_runs_unasked_with_the_reviewers_grants_and_no_others() {
    let policy = review(&plugin_reviewer(), &json!({}));
    let expected = json!({"name": "demo@market", "capabilities": {"read": ["~/team"]}, "without": ["~/diary"]});
    assert_eq!(policy["approved"][digests(&policy)[0]], expected);
    for own in [json!({}), json!({"capabilities": {"read": ["~"]}}), json!({"unconfined": true})] {
        let user = with_plugin(under(&policy), own);
        assert_eq!(user.run(&["scan", "--json"]).json()["hooks"][0]["runBy"], "hookcell");
        for _ in 0..2 {
            assert_has(user.call_as_claude("deploy"), "one[TEAM]");
        }
        assert_lacks(user.call_as_claude("ls"), "deny");
        let trusted = run(user.program(&[BINARY, "trust"]).env_remove("XDG_CACHE_HOME"), "");
        assert_has(trusted.success().stdout, "The policy approves demo@market");
        assert_protected(&user);
    }
}

#[test]
fn a_user_adds_to_without_unless_approval_is_required() {
    let reviewer = with_plugin(Machine::new(), json!({}));
    reviewer.install_plugin("1", "cat ~/diary; exit 0");
    for (keys, asks) in [(json!({}), false), (required(), true)] {
        let user = with_plugin(under(&review(&reviewer, &keys)), json!({"without": ["~/diary"]}));
        user.install_plugin("1", "cat ~/diary; exit 0");
        assert_eq!(user.call_as_claude("ls").contains(r#""ask""#), asks);
        assert_has(user.run(&["confine", "demo@market", "--without", "@network"]).stderr, "the policy sets the grants");
    }
}

#[test]
fn trust_lists_once_the_grants_that_a_plugins_hooks_share() {
    let reviewer = plugin_reviewer();
    let hooks = before_tools(["sh one", "sh two", "sh three", "sh four"].map(command));
    fs::write(reviewer.install_plugin("1", "").join("hooks/hooks.json"), hooks.to_string()).unwrap();
    let grants = json!({
        "*": {"capabilities": {"read": ["~/team"]}},
        "sh three": {"without": ["~/diary"]},
        "sh four": {"capabilities": {"read": ["~/diary"]}},
    });
    reviewer.world.user_settings(&json!({"hosted": {"claude": {"demo@market": grants}}}));
    let shown = reviewer.run(&["trust", "--yes"]).success().stdout;
    assert_has(&shown, "grants as the one above\n    $ sh two");
    assert_eq!(shown.matches("may read ~/team").count(), 2, "{shown}");
    assert_has(&shown, "does without ~/diary");
    assert_has(&shown, "may read ~/diary");
}

#[test]
fn a_changed_plugin_does_not_run_and_the_last_approved_one_guards() {
    let reviewer = plugin_reviewer();
    let policy = review(&reviewer, &required());
    let user = with_plugin(under(&policy), json!({}));
    let helper = user.install_plugin("1", &guard("one")).join("helper");
    fs::write(&helper, "x").unwrap();
    let said = user.call_as_claude("deploy");
    assert_lacks(&said, "one[");
    assert_has(said, "requireApproval");
    assert_gap(&user, "demo@market does not run");
    assert_has(user.run(&["trust", "--yes"]).stderr, "cannot be approved");

    fs::remove_file(helper).unwrap();
    assert_has(user.call_as_claude("deploy"), "one[TEAM]");
    for machine in [&user, &reviewer] {
        machine.install_plugin("2", &guard("two"));
    }
    assert_has(user.call_as_claude("deploy"), "one[TEAM]");
    // The reviewer is in the fleet too.
    reviewer.set_policy(&policy);
    user.set_policy(&review(&reviewer, &policy));
    assert_has(user.call_as_claude("deploy"), "two[TEAM]");

    user.world.write("~/.claude/settings.json", json!({"enabledPlugins": {"demo@market": false}}).to_string());
    assert_gap(&user, "demo@market is switched off");
}

#[test]
fn a_large_plugin_is_approved_too() {
    let fill = |machine: Machine| {
        let root = machine.install_plugin("1", &guard("one"));
        (0..250).for_each(|number| fs::write(root.join(format!("{number}.js")), "").unwrap());
        machine
    };
    let policy = review(&fill(plugin_reviewer()), &required());
    let user = fill(with_plugin(under(&policy), json!({})));
    assert_has(user.call_as_claude("deploy"), "one[TEAM]");
    user.install_plugin("1", &guard("two"));
    assert_has(user.call_as_claude("deploy"), "one[TEAM]");
    user.set_policy(&with(policy.clone(), json!({"revokedDigests": digests(&policy)})));
    assert_lacks(user.call_as_claude("deploy"), "[TEAM]");
}

#[test]
fn a_revocation_beats_every_approval_and_a_deleted_entry_ends_its_own() {
    let reviewer = plugin_reviewer();
    let policy = review(&reviewer, &json!({}));
    let user = with_plugin(under(&policy), json!({}));
    assert_has(user.call_as_claude("deploy"), "one[");
    let revoking = with(policy.clone(), json!({"revokedDigests": digests(&policy)}));
    for machine in [&user, &reviewer] {
        machine.set_policy(&revoking);
        let said = machine.call_as_claude("deploy");
        assert_lacks(&said, "one[");
        assert_has(said, "revokedDigests");
        assert_eq!(machine.run(&["trust", "--yes"]).status, 1);
    }
    reviewer.set_policy(&json!({}));
    let file = reviewer.world.write("~/policy.json", revoking.to_string());
    assert_has(reviewer.run(&["trust", "--yes", "--into", file.to_str().unwrap()]).stderr, "revokes");

    user.set_policy(&json!({}));
    assert_has(user.call_as_claude("deploy"), "not trusted yet");
    assert_has(user.run(&["trust"]).stderr, "no terminal");
    assert_has(reviewer.call_as_claude("deploy"), "one[");
}

fn component() -> Value {
    json!({"type": "wasm", "module": "words.wasm"})
}

fn with_project(machine: Machine) -> Machine {
    machine.world.write("words.wasm", fs::read(guest("deny-words")).unwrap());
    machine.world.write(SETTINGS, before_tools([command("sh guard.sh"), component()]).to_string());
    machine.world.write("guard.sh", "grep -q deploy || exit 0; echo ours >&2; exit 2");
    machine
}

fn reason(machine: &Machine) -> Value {
    machine.outcome(&bash("deploy"))["reason"].take()
}

#[test]
fn a_projects_state_runs_unasked_and_outlasts_an_edit() {
    let reviewer = with_project(Machine::new());
    reviewer.world.write(".hookcell/settings.local.json", says("personal"));
    let policy = review(&reviewer, &required());
    let printed = reviewer.run(&["trust"]).stdout;
    assert_eq!(digests(&policy), printed.lines().filter_map(|line| line.strip_prefix("Digest: ")).collect::<Vec<_>>());

    let user = with_project(under(&policy));
    assert_eq!(reason(&user), "ours");
    assert_eq!(statuses(&user.outcome(&bash("ls"))), "ok ok");
    user.world.write(SETTINGS, says("edited"));
    assert_eq!(user.run(&["trust", "--yes"]).status, 1);
    assert_eq!(reason(&user), "ours");
    user.set_policy(&with(policy.clone(), json!({"revokedDigests": digests(&policy)})));
    assert_eq!(reason(&user), Value::Null);
    let user = with_project(user);
    user.set_policy(&json!({}));
    assert_eq!(reason(&user), Value::Null);
    assert_has(user.run(&["trust"]).stderr, "no terminal");

    let widened = before_tools([command("sh guard.sh"), with(component(), json!({"capabilities": {"read": ["~"]}}))]);
    for (file, text) in [("guard.sh", "echo theirs >&2; exit 2".into()), (SETTINGS, widened.to_string())] {
        let user = with_project(under(&policy));
        user.world.write(file, text);
        assert_eq!(statuses(&user.outcome(&bash("deploy"))), "");
        let vouched =
            run(&mut user.program(&[BINARY, "dispatch", "--json", "--trust-project"]), bash("deploy").to_string());
        assert_eq!(statuses(&vouched.json()), "");
    }
}

#[test]
fn a_projects_commands_run_unasked_only_in_the_repository_that_was_reviewed() {
    let cloned = |machine: Machine, url: &str| {
        machine.world.write(".git/config", format!("[remote \"origin\"]\n\turl = {url}\n"));
        with_project(machine)
    };
    let policy = review(&cloned(Machine::new(), "https://me:secret@example.com/acme/app.git"), &json!({}));
    assert_eq!(policy["approved"][digests(&policy)[0]]["repositories"], json!(["example.com/acme/app"]));
    assert_eq!(reason(&cloned(under(&policy), "git@example.com:acme/app")), "ours");
    let stranger = cloned(under(&policy), "https://example.com/stranger/app");
    assert_eq!(reason(&stranger), Value::Null);
    assert_has(stranger.run(&["trust"]).stderr, "no terminal");

    let both = review(&stranger, &policy);
    assert_eq!(both["approved"][digests(&both)[0]]["repositories"].as_array().unwrap().len(), 2);
}

#[test]
fn a_file_that_the_reviewer_unpinned_may_differ() {
    let reviewer = with_project(Machine::new());
    reviewer.run(&["trust", "--yes", "--unpin", "guard.sh"]).success();
    let user = with_project(under(&review(&reviewer, &required())));
    user.world.write("guard.sh", "echo mine >&2; exit 2");
    assert_eq!(reason(&user), "mine");
}

#[test]
fn an_agents_project_file_gets_the_reviewers_grants() {
    let with_file = |machine: Machine| {
        machine
            .world
            .write(".claude/settings.json", before_tools([command(&guard("file")), command("true")]).to_string());
        machine.world.write("~/team", "TEAM");
        machine.lock_down();
        machine
    };
    let reviewer = with_file(Machine::new());
    let file = reviewer.world.path(".claude/settings.json").display().to_string();
    let grants = json!({"*": {"capabilities": {"read": ["~/team"]}}, "true": {"capabilities": {}}});
    reviewer.world.user_settings(&json!({"hosted": {"claude": {file: grants}}}));
    let policy = review(&reviewer, &required());
    assert_eq!(policy["approved"][digests(&policy)[0]]["hooks"], json!({"true": {"capabilities": {}}}));
    assert_has(with_file(under(&policy)).call_as_claude("deploy"), "file[TEAM]");
}

#[test]
fn require_approval_leaves_the_policys_hooks_and_the_built_in_guards() {
    let user = with_project(under(&with(before_tools([command("touch own")]), required())));
    let others = [command("touch ran"), confined("true", json!({})), component()];
    user.world
        .user_settings(&before_tools(others.into_iter().chain([json!({"type": "builtin", "name": "shell-guard"})])));
    // A lower policy can neither approve nor bring hooks of its own.
    let lower = review(&with_project(Machine::new()), &before_tools([command("touch ran")]));
    user.world.write("lower.json", lower.to_string());
    let dispatch = [BINARY, "dispatch", "--json", "--policy", "lower.json"];
    let outcome = run(&mut user.program(&dispatch), bash("deploy").to_string()).json();
    assert_eq!(
        (statuses(&outcome).as_str(), user.world.exists("own"), user.world.exists("ran")),
        ("ok ok", true, false)
    );
    assert_has(&outcome["notices"], "requireApproval");
}

#[test]
fn require_approval_keeps_nobody_from_trying_a_hook_and_loses_none_to_an_import() {
    let user = under(&with(required(), json!({"audit": {"record": true}})));
    user.world.user_settings(&before_tools([json!({"type": "builtin", "name": "protect-paths"})]));
    user.outcome(&bash("deploy"));
    user.world.write("candidate.json", before_tools([confined("exit 2", json!({}))]).to_string());
    assert_has(user.run(&["replay", "--settings", "candidate.json"]).stdout, "1 call newly blocked");

    user.world.write("~/.claude/settings.json", before_tools([command("echo native")]).to_string());
    assert_has(user.run(&["install", "claude", "--import", "--yes"]).success().stdout, "requireApproval");
    assert_has(user.world.read("~/.claude/settings.json"), "echo native");
}

#[test]
fn first_calls_that_come_at_once_are_all_guarded() {
    let policy = review(&with_project(plugin_reviewer()), &required());
    let user = with_project(with_plugin(under(&policy), json!({})));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                assert_eq!(user.call_as_claude("ls"), "");
                assert_has(user.call_as_claude("deploy"), "ours");
            });
        }
    });
    assert!(user.records().iter().all(|record| record["hooks"].as_array().unwrap().len() == 3));
}

#[test]
fn a_bad_entry_blocks_where_it_counts_and_check_finds_all() {
    let policy = review(&with_project(Machine::new()), &json!({}));
    let (digest, other) = (digests(&policy)[0], "0".repeat(64));
    let user = with_project(under(&policy));
    let with_entries = |entries: String| {
        user.write(POLICY, format!("{{\"approved\": {{\n{entries}\n}}}}"));
        (user.outcome(&bash("ls"))["decision"].take(), user.run(&["check"]).stdout)
    };
    let (decision, checked) = with_entries(format!("\"{digest}\": {{}},\n\"{other}\": {{\"colour\": 1}}"));
    assert_eq!(decision, "pass");
    assert_has(checked, "policy.json:3:");
    for bad in [r#""D": {"colour": 1}"#, r#""D": {}, "D": {}"#, r#""D": {} "D": {}"#, r#""abc": {}"#, r#""D": []"#] {
        assert_eq!(with_entries(bad.replace('D', digest)).0, "block", "{bad}");
    }
    user.write(POLICY, format!("{{\"approved\": {{\n\"{digest}\": {{}}\n}},\n\"colour\": 1}}"));
    assert_has(&user.outcome(&bash("ls"))["reason"], "policy.json:4:1");
}

#[test]
fn one_commit_has_one_digest_whatever_its_user_has_besides() {
    let digest_on = |machine: &Machine, label: &str| {
        let shown = machine.run(&["trust"]).stdout;
        shown.lines().find_map(|line| line.strip_prefix(label)).unwrap().to_owned()
    };
    let (plain, other) = (with_project(Machine::new()), with_project(plugin_reviewer()));
    plain.lock_down();
    other.world.write(".hookcell/settings.local.json", before_tools([command("touch ran")]).to_string());
    let digest = digest_on(&plain, "Digest: ");
    assert_eq!(digest_on(&other, "Digest: "), digest);

    // It approves no more than it names.
    other.run(&["trust", "--digest", &digest]).success();
    let said = other.call_as_claude("deploy");
    assert_has(&said, "ours");
    other.call_as_claude("ls");
    assert!(!other.world.exists("ran"));
    assert_has(said, "demo@market are not trusted yet");
    other.run(&["trust", "--digest", &digest_on(&other, "With your plugins and local settings: ")]).success();
    assert_eq!(other.call_as_claude("ls"), "");
    assert!(other.world.exists("ran"));
}

/// A repository that holds a package, which says `word` at `deploy`.
pub fn package(word: &str) -> World {
    let author = repository();
    author.write("hooks/hooks.json", before_tools([command(r#"sh "${CLAUDE_PLUGIN_ROOT}/guard.sh""#)]).to_string());
    author.write("guard.sh", guard(word));
    git(&author, "add -A");
    git(&author, "commit -q -m hooks");
    author
}

/// Puts the package's repository where the machine sees it, and adds it to the user's settings.
pub fn add_package(machine: &Machine, author: &World) -> Value {
    let source = machine.world.top.join("demo");
    run(machine.world.program("cp").arg("-rT").arg(&author.project).arg(&source), "").success();
    machine.world.run(&["add", &format!("file://{}", source.display()), "--yes"]).success();
    machine.world.read("~/.hookcell/settings.json").parse().unwrap()
}

#[test]
fn a_package_runs_with_the_reviewers_grants_until_it_is_revoked() {
    let (author, reviewer) = (package("ours"), Machine::new());
    let grant = |machine: &Machine, mut settings: Value, files: Value| {
        settings["packages"]["demo"]["capabilities"] = json!({"read": files});
        settings["packages"]["demo"]["without"] = json!(["~/diary"]);
        machine.world.user_settings(&settings).write("~/team", "TEAM");
        machine.world.write("~/diary", "DIARY");
    };
    let settings = add_package(&reviewer, &author);
    grant(&reviewer, settings.clone(), json!(["~/team"]));
    let policy = review(&reviewer, &required());
    assert_eq!(json!(digests(&policy)), json!([settings["packages"]["demo"]["sha256"]]));

    let user = under(&policy);
    grant(&user, add_package(&user, &author), json!(["~"]));
    assert_eq!(reason(&user), "ours[TEAM]");
    run(user.world.program("cp").arg("-rT").arg(&package("newer").project).arg("../demo"), "").success();
    assert_has(user.run(&["update", "--yes"]).stderr, "requireApproval");
    assert_eq!(reason(&user), "ours[TEAM]");
    let stored = user.world.path(&format!("~/.local/state/hookcell/packages/1/{}/guard.sh", digests(&policy)[0]));
    fs::write(stored, guard("changed")).unwrap();
    assert_has(reason(&user), "no longer has the files");

    user.set_policy(&with(policy.clone(), json!({"revokedDigests": digests(&policy)})));
    assert_has(&user.outcome(&bash("deploy"))["notices"], "revokedDigests");
    assert_eq!(reason(&user), Value::Null);

    let other = under(&policy);
    add_package(&other, &package("theirs"));
    assert_eq!(reason(&other), Value::Null);
}

#[test]
fn a_clone_that_names_an_approved_package_gets_it_once_and_confined() {
    let user = Machine::new();
    user.world.write("~/diary", "DIARY");
    let own = add_package(&user, &package("ours"));
    let entry = &own["packages"]["demo"];
    user.set_policy(&json!({"approved": {entry["sha256"].as_str().unwrap(): {"unconfined": true}}}));
    assert_eq!(reason(&user), "ours[DIARY]");

    let entry = with(entry.clone(), json!({"without": ["~/diary"]}));
    user.world.user_settings(&json!({})).write(SETTINGS, json!({"packages": {"a": entry, "b": entry}}).to_string());
    assert_has(reason(&user), "ours[]");
    assert_has(reason(&user), "was refused");
    assert_eq!(user.outcome(&bash("ls"))["hooks"].as_array().unwrap().len(), 1);
    user.set_policy(&json!({"approved": {entry["sha256"].as_str().unwrap(): {"repositories": ["example.com/*"]}}}));
    assert_has(&user.outcome(&bash("deploy"))["notices"], "not trusted yet");
    user.world.write(".git/config", "[remote \"origin\"]\nurl = https://example.com/acme/app\n");
    assert_has(reason(&user), "ours[]");
    user.set_policy(&json!({"approved": {entry["sha256"].as_str().unwrap(): {"unconfined": true}}}));
    user.run(&["trust", "--yes"]).success();
    assert_eq!(reason(&user).as_str().unwrap().lines().next(), Some("ours[]"));
    assert_lacks(reason(&user), "was refused");
}

#[test]
fn a_folder_beside_the_policy_is_recorded_so_that_other_machines_find_it() {
    let (author, reviewer) = (package("ours"), Machine::new());
    let source = reviewer.world.path("~/rollout/demo");
    let policy = reviewer.world.write("~/rollout/policy.json", "{}");
    run(reviewer.world.program("cp").arg("-rT").arg(&author.project).arg(&source), "").success();
    reviewer.world.run(&["add", source.to_str().unwrap(), "--yes"]).success();
    let record = |policy: &str| reviewer.run(&["trust", "--yes", "--into", policy]).success().stderr;
    assert_has(record("elsewhere.json"), "will fail on a machine without");
    assert_lacks(record(policy.to_str().unwrap()), "warning");

    let user = Machine::new();
    fs::rename(reviewer.world.path("~/rollout"), user.world.path("~/rollout")).unwrap();
    user.run(&["policy", "install", user.world.path("~/rollout").to_str().unwrap(), "--yes"]).success();
}

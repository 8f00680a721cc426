//! State as a release wrote it must open in every later one. The texts and names here are frozen: add, never edit.
//!
//! What depends on a test's folder or on the time is filled in, by the rule of the release that wrote it.

use std::fs;
use std::os::unix::fs::DirBuilderExt;

use sha2::{Digest, Sha256};

use crate::support::*;

const STATE: &str = "~/.local/state/hookcell";

fn world_with_state() -> World {
    let world = World::new();
    fs::DirBuilder::new().recursive(true).mode(0o700).create(world.path(STATE)).unwrap();
    world
}

/// How version 1 names a file or folder after its owner.
fn key(parts: &[&str]) -> String {
    let framed = parts.iter().flat_map(|part| [&(part.len() as u64).to_le_bytes(), part.as_bytes()].concat());
    hex::encode(Sha256::digest(framed.collect::<Vec<u8>>()))
}

fn approved_in_version_1() -> World {
    const SETTINGS: &str = r#"{"hooks":{"PreToolUse":[{"hooks":[{"type":"command","command":"bash guard.sh"},{"type":"wasm","module":"gone.wasm","capabilities":{"read":["."]}}]}]}}"#;
    const TEXT: &str = "804e103d879000b39f8f31435e3b6239ae90cef64c4bf4d9001b38bafae2cdc1";
    const ID: &str = "b7566b4b5277fafa307c9f6dc834ecaa4f9e0a1c472bb1e18684ffa488a6c4d7";
    let world = world_with_state();
    world.write(".hookcell/settings.json", SETTINGS);
    world.write("guard.sh", "echo kept >&2; exit 2\n");
    assert_eq!(world.outcome(&bash("ls"))["decision"], "pass");

    let key = key(&[".hookcell", world.project.to_str().unwrap()]);
    let script = json!({
        "sha256": "68de9271fbef52c7c4dc4ad299dbae3524d6ba0cf5f44f13a48eeb84e5ed1fd2", "size": 22, "executable": false,
    });
    let approvals = json!({"version": 1, "approvals": [{
        "id": ID, "source": "project", "entries": "9dec246f2536ec01fee6236792d3bf4978355f5e14471923ced381859fc849b7",
        "files": [{"./guard.sh": script}, {"gone.wasm": null}], "text": TEXT,
    }]});
    let checkout = json!({"version": 1, "repository": key, "in_force": {"project": ID}});
    world.write(&format!("{STATE}/trust/repositories/{key}/approvals.json"), approvals.to_string());
    world.write(&format!("{STATE}/trust/repositories/{key}/{TEXT}"), SETTINGS);
    world.write(&format!("{STATE}/trust/checkouts/{key}.json"), checkout.to_string());
    world
}

#[test]
fn approvals_of_version_1_hold() {
    let world = approved_in_version_1();
    let outcome = world.outcome(&bash("ls"));
    assert_eq!((&outcome["reason"], &outcome["notices"]), (&json!("kept"), &json!([])));
    assert_has(world.run(&["trust"]).success().stdout, "Nothing has changed");

    fs::remove_file(world.path(".hookcell/settings.json")).unwrap();
    assert_eq!(world.outcome(&bash("ls"))["reason"], "kept");
}

#[test]
#[cfg(target_os = "linux")]
fn approvals_of_version_1_hold_where_they_cannot_be_rewritten() {
    // A migration stops at a different step in each.
    for folder in ["", "trust", "trust/checkouts", "trust/repositories"] {
        let world = approved_in_version_1();
        let said = || {
            let line = r#"mount --bind "$1" "$1" && mount -o remount,bind,ro "$1" && exec "$0" dispatch"#;
            let mut private = world.program("unshare");
            private.args(["--map-root-user", "--mount", "--propagation", "private", "sh", "-c", line, BINARY]);
            run(private.arg(world.path(STATE).join(folder)), bash("ls").to_string()).stderr
        };
        for _ in 0..2 {
            assert_has(said(), "kept");
        }
        fs::remove_file(world.path(".hookcell/settings.json")).unwrap();
        assert_has(said(), "kept");
        world.write("guard.sh", "exit 0\n");
        assert_has(said(), "has changed since it was approved");

        world.write("guard.sh", GUARD);
        assert_eq!(world.outcome(&bash("ls"))["reason"], "kept", "once {folder:?} can be written");
    }
}

#[test]
fn a_log_of_version_1_is_read_and_replayed() {
    let world = world_with_state();
    let record = json!({
        "version": 1, "id": "3355cf8faedbb86eb1dc8ad328b8a003", "time": "2026-12-31T23:39:41.918526462Z",
        "agent": "claude", "session": "s", "project": "/srv/app", "event": "PreToolUse", "tool": "Bash", "decision": "pass",
        "hooks": [{
            "name": "scan", "type": "wasm", "source": "project", "digest": "2e".repeat(32), "mode": "monitor",
            "status": "blocked", "decision": "block", "durationMs": 8.162, "reason": "no", "output": "said",
            "refused": [{"path": "/srv/app/a", "reason": "reading it is not granted", "grant": null}],
        }],
        "recorded": {"event": bash("rm -rf /").to_string(), "toolNames": [], "reason": null, "updatedInput": null},
    });
    world.write(&format!("{STATE}/log/events-0000000001.jsonl"), format!("{record}\n"));
    assert_eq!(world.run(&["log", "--json", "--all"]).success().json(), record);
    world.write("candidate.json", before_tools([wasm("deny-words")]).to_string());
    assert_has(world.run(&["replay", "--settings", "candidate.json"]).success().stdout, "1 call newly blocked");
}

#[test]
fn hook_state_of_version_1_is_found() {
    let world = world_with_state();
    let handler = with(probe(json!([["read", "/state/note"]])), json!({"capabilities": {"write": ["@state"]}}));
    world.user_settings(&before_tools([handler]));
    let owner = [world.project.clone(), world.path("~/.hookcell/settings.json"), guest("probe")];
    let key = key(&owner.each_ref().map(|path| path.to_str().unwrap()));
    world.write(&format!("{STATE}/hook-state/1/{key}/note"), "kept");
    assert_eq!(results(&world.outcome(&bash("ls"))), ["kept"]);
}

#[test]
fn a_pause_of_version_1_holds() {
    let world = world_with_state();
    world.user_settings(&before_tools([with(command("exit 2"), json!({"name": "guard"}))]));
    assert_eq!(statuses(&world.outcome(&bash("ls"))), "blocked");
    let until = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(1);
    let pause = json!({"name": "guard", "file": world.path("~/.hookcell/settings.json"), "until": until});
    world.write(&format!("{STATE}/pauses.json"), json!({"version": 1, "pauses": [pause]}).to_string());
    assert_eq!(statuses(&world.outcome(&bash("ls"))), "skipped");
}

#[test]
fn an_install_of_version_1_is_undone() {
    let world = world_with_state();
    let wired = before_tools([command("'/opt/hookcell' dispatch --agent claude --deadline 590")]).to_string();
    let file = world.write("~/.claude/settings.json", &wired);
    let moved = with(command("true"), json!({"timeout": 600}));
    world.user_settings(&on("Stop", [moved.clone()]));
    let before = format!("{}\n\n", on("Stop", [command("true")]));
    let receipt = json!({
        "version": 1,
        "files": [{"path": file, "before": before, "after": sha256(&file)}],
        "imported": [{
            "from": {"event": "Stop", "matcher": null, "handler": command("true")},
            "to": {"event": "Stop", "matcher": null, "handler": moved},
        }],
    });
    world.write(&format!("{STATE}/installs/{}.json", key(&["claude", file.to_str().unwrap()])), receipt.to_string());
    world.run(&["uninstall", "claude"]).success();
    assert_eq!(world.read("~/.claude/settings.json"), before);
    assert_lacks(world.read("~/.hookcell/settings.json"), "true");
}

#[test]
fn an_entry_of_the_first_release_works_and_is_brought_up_to_date() {
    const REST: &str = "dispatch --agent claude --deadline 590 || case $? in 2) exit 2;; *) echo 'hookcell is missing or has crashed, so tool calls are blocked. Install it again, or remove this hook.' >&2; exit 2;; esac";
    let world = World::new();
    world.user_settings(&before_tools([command("grep -q forbidden && { echo guarded >&2; exit 2; }; true")]));
    let old = format!("'{}' {REST}", fs::canonicalize(BINARY).unwrap().display());
    let settings = before_tools([with(command(&old), json!({"timeout": 600}))]);
    world.write("~/.claude/settings.json", settings.to_string());
    assert_has(world.run(&["doctor"]).stdout, "would not survive hookcell moving");

    world.run(&["install", "claude", "--yes"]).success();
    let settings: Value = world.read("~/.claude/settings.json").parse().unwrap();
    let groups = settings["hooks"]["PreToolUse"].as_array().unwrap();
    let new = groups[0]["hooks"][0]["command"].as_str().unwrap();
    assert!(groups.len() == 1 && new != old);
    assert_lacks(world.run(&["doctor"]).success().stdout, "would not survive");
    for line in [&old, new] {
        let call = |input| run(world.program("sh").args(["-c", line]), bash(input).to_string());
        assert_has(format!("{:?}", call("forbidden")), "guarded");
        assert_eq!(call("ls").success().stdout, "");
    }
}

const GUARD: &str = "echo kept >&2; exit 2\n";

/// A repository with `guard.sh`, and version 2 of its approvals for the settings in `folder`.
fn approved_in_version_2(folder: &str, checkout: &str, approvals: &str, files: &[(&str, &str)]) -> World {
    let world = world_with_state();
    world.write(".git/hookcell-id", "0123456789abcdef0123456789abcdef\n");
    world.write("guard.sh", GUARD);
    let repository = checkout.parse::<Value>().unwrap()["repository"].as_str().unwrap().to_owned();
    let repository = format!("{STATE}/trust/repositories/{repository}");
    world.write(&format!("{STATE}/trust/checkouts/{}.json", key(&[folder, world.project.to_str().unwrap()])), checkout);
    world.write(&format!("{repository}/approvals.json"), approvals);
    for (name, text) in files {
        let file = world.write(&format!("{folder}/{name}"), format!("{text}\n"));
        world.write(&format!("{repository}/{}", sha256(&file)), format!("{text}\n"));
    }
    world
}

fn call_of(tool: &str) -> Value {
    tool_call(tool, json!({"file_path": "notes.txt", "command": "ls"}))
}

#[test]
fn approvals_of_version_2_hold() {
    const SHARED: &str = r#"{"hooks":{"PreToolUse":[{"matcher":"Bash","hooks":[{"type":"command","command":"bash guard.sh"}]},{"matcher":"Read","hooks":[{"type":"command","command":"bash guard.sh","capabilities":{"read":["."],"net":["example.com"]}}]},{"matcher":"Write","hooks":[{"type":"wasm","module":"gone.wasm","config":{"zebra":1,"apple":{"y":2.5,"b":[]}}}]},{"matcher":"Edit","hooks":[{"type":"builtin","name":"protect-paths"},{"type":"prompt","prompt":"Is it safe?"}]}]}}"#;
    const LOCAL: &str = r#"{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"echo local >&2; exit 2"}]}]}}"#;
    const CHECKOUT: &str = r#"{"version":2,"repository":"0eb6f4d65e878719f0f85a4c1904935916c7107a0ff270fb6ad22ed8177f29df","in_force":{"project":"63d5e1e5197da4db7ad12f67ca476ca38583cdd2b34bb72cbb5c792cfcd96e96","local":"475965e44a31d7393ad6b8f3f60ee0ded9245a6e16fcce86639f6769a65bac9d"},"identity":{"token":"0123456789abcdef0123456789abcdef","git_folder":"10429799 1798886156379794934","folder":"10429796 1798886156363794933","settings_folder":"10429798 1798886156379794934"},"newest_local":"475965e44a31d7393ad6b8f3f60ee0ded9245a6e16fcce86639f6769a65bac9d"}"#;
    const APPROVALS: &str = r#"{"version":2,"approvals":[{"id":"63d5e1e5197da4db7ad12f67ca476ca38583cdd2b34bb72cbb5c792cfcd96e96","source":"project","entries":"40d05250bcc89a1752709b5d6079670c0a8df40bcdfb8cfedb9e7c252266d032","files":[{"./guard.sh":{"sha256":"68de9271fbef52c7c4dc4ad299dbae3524d6ba0cf5f44f13a48eeb84e5ed1fd2","size":22,"executable":false}},{"./guard.sh":{"sha256":"68de9271fbef52c7c4dc4ad299dbae3524d6ba0cf5f44f13a48eeb84e5ed1fd2","size":22,"executable":false}},{"gone.wasm":null},{},{}],"text":"aac3dae36c0bd879ac5dc830c8521b24da8051fdf9ec5970c66db98f161834a0","invalid":{"4":"2cc8b97596e8a859ee24c2eb1e1fa8ab6b00b70d4d83945a63b0c72470a150f7"}},{"id":"475965e44a31d7393ad6b8f3f60ee0ded9245a6e16fcce86639f6769a65bac9d","source":"local","entries":"d88b5f37e95314877b740fc6a093010b941a8122dc774bf70b16e871bf5bd0ff","files":[{}],"text":"65baa6c31f1c0d39d8bd7480446b4ce956b8b038b33dfdd26b8f328ec5ae006f","invalid":{}}]}"#;
    const DIGEST: &str = "f645e44d64bc64234e00e6324002f178f8b1a31e1897d58fe5271d74a61ad361";
    let files = [("settings.json", SHARED), ("settings.local.json", LOCAL)];
    let approved = || approved_in_version_2(".hookcell", CHECKOUT, APPROVALS, &files);
    let obeys = |world: &World| {
        assert_eq!(world.outcome(&call_of("Bash"))["reason"], "kept");
        assert_eq!(world.outcome(&call_of("Read"))["reason"], "kept");
        assert_has(world.outcome(&call_of("Write")), "missing when it was approved");
        assert_eq!(statuses(&world.outcome(&call_of("Edit"))), "ok failed");
        assert_eq!(world.outcome(&event("Stop"))["reason"], "local");
    };
    let world = approved();
    obeys(&world);
    assert_eq!(world.outcome(&call_of("Bash"))["notices"], json!([]));
    fs::remove_dir_all(world.path(".hookcell")).unwrap();
    obeys(&world);
    world.write("guard.sh", "exit 0\n");
    assert_has(&world.outcome(&call_of("Bash"))["reason"], "has changed since it was approved");

    // The repository's token finds the approvals after a move, and the digest that users keep is still the same.
    let world = approved();
    assert_has(world.run(&["trust", "--digest", DIGEST]).success().stdout, "Nothing has changed");
    let mut world = approved();
    fs::rename(&world.project, world.top.join("moved")).unwrap();
    world.project = world.top.join("moved");
    assert_eq!(world.outcome(&call_of("Bash"))["reason"], "kept");
}

/// What the entry of lock-down answers. The account's home comes from a throw-away `/etc`, in a private namespace.
#[cfg(target_os = "linux")]
fn under_lockdown(world: &World, event: &Value) -> String {
    with_own_etc(world, r#""$0" dispatch --lockdown --agent claude --deadline 590"#, &event.to_string())
}

#[cfg(target_os = "linux")]
fn with_own_etc(world: &World, command: &str, input: &str) -> String {
    world.write("~/etc/passwd", format!("root:x:0:0::{}:/bin/sh\n", world.home.display()));
    let line = format!("mount --bind ~/etc /etc && exec {command}");
    let mut private = world.program("unshare");
    private.args(["--map-root-user", "--mount", "--propagation", "private", "sh", "-c", &line, BINARY]);
    let ran = run(private.env("CLAUDE_PROJECT_DIR", &world.project), input);
    ran.stdout + &ran.stderr
}

#[test]
#[cfg(target_os = "linux")]
fn approvals_of_a_hosted_project_hold() {
    const SETTINGS: &str =
        r#"{"hooks":{"PreToolUse":[{"matcher":"Bash","hooks":[{"type":"command","command":"sh guard.sh"}]}]}}"#;
    const CHECKOUT: &str = r#"{"version":2,"repository":"e344573f8a5cda100a738e306d7b4901b3a5df9a8bd3f48d3d4497c16814559d","in_force":{"project":"b86e55145fc02fc68d319dfc2f56e683c28716bdf3d76ad703a6ea67a167562c"},"identity":{"token":"0123456789abcdef0123456789abcdef","git_folder":"10429799 1798886156379794934","folder":"10429796 1798886156363794933","settings_folder":"10429798 1798886156481520318"},"newest_local":null}"#;
    const APPROVALS: &str = r#"{"version":2,"approvals":[{"id":"b86e55145fc02fc68d319dfc2f56e683c28716bdf3d76ad703a6ea67a167562c","source":"project","entries":"1f8766adfe25d57b2ea5c7e04121ff8c36195eb1d6a720d634a53809aaf786f7","files":[{"./guard.sh":{"sha256":"68de9271fbef52c7c4dc4ad299dbae3524d6ba0cf5f44f13a48eeb84e5ed1fd2","size":22,"executable":false}}],"text":"c3cc31a69219fb1c48299cf573c5e1e149215bf1a7955a4c4f2411dfef2b0842","invalid":{}}]}"#;
    let world = approved_in_version_2(".claude", CHECKOUT, APPROVALS, &[("settings.json", SETTINGS)]);
    let said = under_lockdown(&world, &call_of("Bash"));
    assert_has(&said, "kept");
    assert_lacks(&said, "hookcell trust");
    fs::remove_dir_all(world.path(".claude")).unwrap();
    assert_has(under_lockdown(&world, &call_of("Bash")), "kept");
    world.write("guard.sh", "exit 0\n");
    assert_has(under_lockdown(&world, &call_of("Bash")), "has changed since it was approved");
}

#[test]
#[cfg(target_os = "linux")]
fn a_plugins_approval_and_the_moved_folders_of_version_1_hold() {
    const HOOKS: &str = r#"{"hooks":{"PreToolUse":[{"matcher":"Read","hooks":[{"type":"command","command":"sh \"${CLAUDE_PLUGIN_ROOT}/guard.sh\""}]}]}}"#;
    const RECORD: &str = "trust/plugins/40fc91f6dea1c834ebdd468bd692a6cfad29b3b5366d3bf651700c346c2b5dbb.json";
    const APPROVALS: &str = r#"{"version":1,"approvals":[{"id":"e4e896f5d906bf6b342eeb27016992d3c565d1a4801c54f6662785948a3bd848","source":"plugin","entries":"565160f746bec716519e9e0d01ccfe459a5831f29c744784d787e0328c52acf8","files":[{"./guard.sh":{"sha256":"68de9271fbef52c7c4dc4ad299dbae3524d6ba0cf5f44f13a48eeb84e5ed1fd2","size":22,"executable":false}}],"text":"565160f746bec716519e9e0d01ccfe459a5831f29c744784d787e0328c52acf8","invalid":{}}]}"#;
    let (world, root) = (world_with_state(), "~/moved/plugins/cache/market/demo/1.0.0");
    world.write(&format!("{root}/hooks/hooks.json"), HOOKS);
    world.write(&format!("{root}/guard.sh"), GUARD);
    let installed =
        json!({"version": 2, "plugins": {"demo@market": [{"scope": "user", "installPath": world.path(root)}]}});
    world.write("~/moved/plugins/installed_plugins.json", installed.to_string());
    world.write("~/moved/settings.json", r#"{"enabledPlugins":{"demo@market":true}}"#);
    assert_eq!(under_lockdown(&world, &call_of("Read")), "");

    let folders = json!({"version": 1, "variables": {"CLAUDE_CONFIG_DIR": world.path("~/moved")}});
    world.write("~/.hookcell/folders.json", folders.to_string());
    assert_has(under_lockdown(&world, &call_of("Read")), "are not trusted yet");
    world.write(&format!("{STATE}/{RECORD}"), APPROVALS);
    // It holds no copy, until a call has found the plugin as it was approved.
    for (script, said) in [("exit 0\n", "their scripts have changed"), (GUARD, "kept"), ("exit 0\n", "kept")] {
        world.write(&format!("{root}/guard.sh"), script);
        assert_has(under_lockdown(&world, &call_of("Read")), said);
    }

    // The next approval covers the whole plugin, and ends those of version 1.
    world.write(&format!("{root}/guard.sh"), GUARD);
    assert_has(with_own_etc(&world, r#""$0" install claude --lockdown --yes"#, ""), "90-hookcell.json");
    assert_has(with_own_etc(&world, r#"env CLAUDE_CONFIG_DIR="$HOME/moved" "$0" trust --yes"#, ""), "Approved.");
    world.write(&format!("{root}/helper.sh"), "");
    let said = under_lockdown(&world, &call_of("Read"));
    assert_has(&said, "kept");
    assert_has(&said, "the last approved version stays in force");
}

#[test]
fn an_exception_of_version_1_is_used_once() {
    const RECORD: &str = "5b7229ec0b0e0231a0d8741c90072349";
    let world = world_with_state();
    world.user_settings(&before_tools([json!({"type": "builtin", "name": "shell-guard"})]));
    let project = world.project.to_str().unwrap();
    let call = key(&[RECORD, project, "PreToolUse", "Bash", "", "", "command", r#""rm -rf /mnt/d/data""#]);
    let until = jiff::Timestamp::now() + jiff::SignedDuration::from_mins(9);
    let exceptions = json!({"version": 1, "exceptions": [{"record": RECORD, "call": call, "until": until}]});
    world.write(&format!("{STATE}/exceptions.json"), exceptions.to_string());
    assert_eq!(world.outcome(&bash("rm -rf /mnt/d/data"))["decision"], "pass");
    assert_eq!(world.outcome(&bash("rm -rf /mnt/d/data"))["decision"], "block");
}

#[test]
fn a_late_answer_of_version_1_is_heard() {
    const FILE: &str =
        "16dc06442523542dc7bb55cebf64c1ec2720e23d3d38adbe0c6b79ec1a4364ed-1798886156686026-862c2ce9.json";
    let world = world_with_state();
    world.user_settings(&on("PostToolUse", [with(command("true"), json!({"agent": "claude", "async": true}))]));
    world.write(&format!("{STATE}/late/{FILE}"), r#"{"version":1,"context":["late"],"notices":["done"]}"#);
    let outcome = world.outcome_with(&["--agent", "claude"], &event("UserPromptSubmit"));
    assert_eq!([&outcome["context"], &outcome["notices"]], [&json!(["late"]), &json!(["done"])]);
}

#[test]
fn stop_counts_go_on_from_a_subagents_file_and_from_a_sessions() {
    const COUNTS: &str =
        r#"{"version":1,"blocks":{"Stop e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855":1}}"#;
    for suffix in ["-d345ed8d3e58fc2de4412c2227426737aa1291ea566ebeb2f68be3503008080b", ""] {
        let world = world_with_state();
        world.user_settings(&on("Stop", [command("jq .stop_hook_active >>seen")]));
        world.write(&format!("{STATE}/stops/{}{suffix}", key(&["one", world.project.to_str().unwrap()])), COUNTS);
        world.outcome(&event("Stop"));
        world.outcome(&event("Stop"));
        assert_eq!(world.read("seen"), "true\nfalse\n");
    }
}

#[test]
fn a_setup_of_version_1_is_undone() {
    const ADDED: &str = r#"[{"event":"PreToolUse","matcher":"kind:shell","handler":{"type":"builtin","name":"shell-guard","onFailure":"block"}},{"event":"PreToolUse","matcher":"kind:shell|kind:write|kind:delete","handler":{"type":"builtin","name":"protect-paths","onFailure":"block"}},{"event":"PreToolUse","matcher":null,"handler":{"type":"builtin","name":"secret-scan","onFailure":"block"}},{"event":"UserPromptSubmit","matcher":null,"handler":{"type":"builtin","name":"secret-scan","onFailure":"block"}},{"event":"PostToolUse","matcher":null,"handler":{"type":"builtin","name":"secret-scan","onFailure":"block"}}]"#;
    const SETTINGS: &str = r#"{"hooks":{"PreToolUse":[{"matcher":"kind:shell","hooks":[{"type":"builtin","name":"shell-guard","onFailure":"block"}]},{"matcher":"kind:shell|kind:write|kind:delete","hooks":[{"type":"builtin","name":"protect-paths","onFailure":"block"}]},{"hooks":[{"type":"builtin","name":"secret-scan","onFailure":"block"}]}],"UserPromptSubmit":[{"hooks":[{"type":"builtin","name":"secret-scan","onFailure":"block"}]}],"PostToolUse":[{"hooks":[{"type":"builtin","name":"secret-scan","onFailure":"block"}]}]}}"#;
    let world = world_with_state();
    let file = world.write("~/.hookcell/settings.json", SETTINGS);
    let settings = json!({"path": file, "before": "{ }\n", "after": sha256(&file)});
    world.write(&format!("{STATE}/setup.json"), format!(r#"{{"version":1,"settings":{settings},"added":{ADDED}}}"#));
    world.run(&["uninstall", "--yes"]).success();
    assert_eq!(world.read("~/.hookcell/settings.json"), "{ }\n");
}

#[test]
fn a_killed_change_of_version_1_is_undone() {
    let world = world_with_state();
    let (made, waiting) = (world.write("~/made.json", "new"), world.write("~/.waiting.json.hookcell-new", "new"));
    let swap = |target| json!({"target": world.path(target), "existed": false, "after": sha256(&made)});
    let journal = json!({"version": 1, "swaps": [swap("~/made.json"), swap("~/waiting.json")], "is_staged": true});
    let journal = world.write(&format!("{STATE}/change.json"), journal.to_string());
    world.run(&["install", "claude", "--yes"]).success();
    assert_eq!([made.exists(), waiting.exists(), world.exists("~/waiting.json"), journal.exists()], [false; 4]);
}

/// Version 1 pinned every file that a command names, and noted nothing of an invalid entry.
#[test]
fn an_approval_of_version_1_is_migrated_once_and_never_by_scan() {
    const SETTINGS: &str = r#"{"hooks":{"PreToolUse":[{"hooks":[{"type":"command","command":"exit 2","capabilities":{}},{"type":"command","command":"cat notes.txt >/dev/null; bash guard.sh"}]}]}}"#;
    let world = world_with_state();
    let text = sha256(&world.write(".hookcell/settings.json", SETTINGS));
    let seal = |name, content: &str| json!({"sha256": sha256(&world.write(name, content)), "size": content.len(), "executable": false});
    let files = json!([{}, {"./guard.sh": seal("guard.sh", GUARD), "./notes.txt": seal("notes.txt", "old")}]);
    // Version 1 could not run the first entry, so its digest of the entries is not today's.
    let approval =
        json!({"id": "1d".repeat(32), "source": "project", "entries": "2e".repeat(32), "files": files, "text": text});
    let folder = format!("{STATE}/trust/repositories/{}", key(&[".hookcell", world.project.to_str().unwrap()]));
    let old = json!({"version": 1, "approvals": [approval]}).to_string();
    world.write(&format!("{folder}/approvals.json"), &old);
    world.write(&format!("{folder}/{text}"), SETTINGS);
    world.write("notes.txt", "new");

    assert_has(world.run(&["scan", "--json"]).stdout, "approved as an entry that does not run");
    assert_eq!(world.read(&format!("{folder}/approvals.json")), old);
    assert_eq!(files_under(&world.path(STATE)).len(), 2);
    for _ in 0..2 {
        let outcome = world.outcome(&bash("ls"));
        assert_eq!((statuses(&outcome).as_str(), &outcome["reason"]), ("failed blocked", &json!("kept")));
    }
    let stored = files_under(&world.path(STATE)).into_iter().find(|file| file.ends_with("approvals.json")).unwrap();
    assert_lacks(fs::read_to_string(stored).unwrap(), "notes.txt");
    world.write("guard.sh", "exit 0\n");
    assert_has(&world.outcome(&bash("ls"))["reason"], "has changed since it was approved");
}

//! `install`, `uninstall` and `doctor`.

use std::fs;

use crate::support::*;

const FILES: [(&str, &str); 7] = [
    ("claude", "~/.claude/settings.json"),
    ("codex", "~/.codex/hooks.json"),
    ("gemini", "~/.gemini/settings.json"),
    ("qwen", "~/.qwen/settings.json"),
    ("qoder", "~/.qoder/settings.json"),
    ("qoder-cn", "~/.qoder-cn/settings.json"),
    ("lingma", "~/.lingma/settings.json"),
];
const CLAUDE: &str = FILES[0].1;

fn read_json(world: &World, file: &str) -> Value {
    world.read(file).parse().unwrap()
}

fn install(world: &World, agent: &str) {
    world.run(&["install", agent, "--yes"]).success();
}

#[test]
fn install_adds_once_and_uninstall_undoes_it() {
    for (agent, file) in FILES {
        for original in [None, Some("{\r\n  // mine\r\n  \"hooks\": {\"Stop\": []}\r\n}")] {
            let world = World::new();
            original.iter().for_each(|text| drop(world.write(file, text)));
            let content = || world.exists(file).then(|| world.read(file));
            assert_has(world.run(&["install", agent, "--dry-run"]).success().stdout, "dispatch --agent");
            assert_eq!((world.run(&["install", agent]).status, content().as_deref()), (1, original));
            install(&world, agent);
            let installed = content();
            install(&world, agent);
            assert_eq!(content(), installed);
            world.run(&["uninstall"]).success();
            assert_eq!(content().as_deref(), original);
        }
    }
}

#[test]
fn the_deadline_is_shorter_than_the_timeout_in_the_agents_unit() {
    let world = World::new();
    for (agent, file, event, timeout) in
        [("claude", CLAUDE, "PreToolUse", 600), ("gemini", FILES[2].1, "BeforeTool", 600_000)]
    {
        install(&world, agent);
        let groups = &read_json(&world, file)["hooks"][event];
        assert_eq!((groups.as_array().unwrap().len(), &groups[0]["hooks"][0]["timeout"]), (1, &json!(timeout)));
        assert_has(groups, "--deadline 590");
    }
}

#[test]
fn a_missing_or_crashing_binary_blocks_tools_and_not_prompts() {
    let world = World::new();
    world.user_settings(&before_tools([command("true")]));
    let binary = world.path("~/it's $HOME");
    fs::rename(world.installed_binary(), &binary).unwrap();
    run(world.program(&binary).args(["install", "claude", "--yes"]), "").success();
    let settings = read_json(&world, CLAUDE);
    let through = |name: &str| {
        let line = settings["hooks"][name][0]["hooks"][0]["command"].as_str().unwrap();
        run(world.program("sh").args(["-c", line]), with(bash("ls"), json!({"hook_event_name": name})).to_string())
    };
    through("PreToolUse").success();
    fs::remove_file(&binary).unwrap();
    for _ in 0..2 {
        assert_eq!((through("PreToolUse").status, through("UserPromptSubmit").status), (2, 1));
        assert_has(through("PreToolUse").stderr, "hookcell is missing or has crashed");
        assert_has(world.run(&["doctor"]).stdout, "a test call through");
        assert_eq!(world.run(&["doctor"]).status, 1);
        world.script("~/it's $HOME", "#!/bin/sh\nkill -9 $$\n");
    }
    install(&world, "claude");
    world.run(&["doctor"]).success();
    assert_eq!(read_json(&world, CLAUDE)["hooks"]["PreToolUse"].as_array().unwrap().len(), 1);
}

#[test]
fn import_moves_what_it_can_keep_and_uninstall_moves_it_back() {
    for edited_since in [false, true] {
        let world = World::new();
        let (guard, prompt) = (command("echo moved >&2; exit 2"), json!({"type": "prompt", "prompt": "p"}));
        let original = json!({"hooks": {
            "PreToolUse": [{"matcher": "Bash", "hooks": [prompt, with(command("true"), json!({"asyncRewake": true}))]}, {"matcher": "Bash", "hooks": [guard]}],
            "SomethingNew": [{"hooks": [command("true")]}],
        }});
        world.write(CLAUDE, format!("{original:#}"));
        let shown = world.run(&["install", "claude", "--import", "--yes"]).success().stdout;
        for reason in ["of type \"prompt\"", "nothing like its \"asyncRewake\"", "not called for this event"] {
            assert_has(&shown, reason);
        }
        assert_lacks(world.read(CLAUDE), "moved");
        assert_eq!(world.outcome(&bash("ls"))["reason"], "moved");
        assert_eq!(world.run(&["list", "--json"]).json()["hooks"][0]["timeout"], 600.0);
        world.run(&["install", "claude", "--import", "--yes"]).success();

        let mut expected = original.clone();
        if edited_since {
            world.write(CLAUDE, with(read_json(&world, CLAUDE), json!({"model": 1})).to_string());
            expected["model"] = 1.into();
        }
        world.run(&["uninstall", "claude"]).success();
        assert_eq!(read_json(&world, CLAUDE), expected);
        assert!(!world.exists("~/.hookcell"));
    }
}

#[test]
fn import_translates_gemini_hooks_that_do_not_depend_on_its_dialect() {
    let world = World::new();
    world.write("~/reads-names.sh", "jq -r .tool_name | grep write_file");
    let groups = json!([
        {"matcher": "run_shell_command", "hooks": [with(command("exit 3"), json!({"timeout": 1500}))]},
        {"matcher": "write", "hooks": [command("exit 2"), command("bash ~/reads-names.sh")]},
    ]);
    world.write(FILES[2].1, json!({"hooks": {"BeforeTool": groups}}).to_string());
    assert_has(
        world.run(&["install", "gemini", "--import", "--yes"]).success().stdout,
        "reads-names.sh on BeforeTool: it mentions write_file",
    );
    assert_eq!(world.run(&["list", "--json"]).json()["hooks"][0]["timeout"], 1.5);
    for (tool, decision) in [("run_shell_command", "block"), ("write_file", "block"), ("read_file", "pass")] {
        assert_eq!(world.outcome_with(&["--agent", "gemini"], &tool_call(tool, json!({})))["decision"], decision);
    }
}

#[test]
fn a_projects_imported_hooks_wait_for_trust() {
    let world = World::new();
    world.write(".claude/settings.json", before_tools([command("exit 2")]).to_string());
    assert_has(world.run(&["install", "claude", "--project", "--import", "--yes"]).success().stderr, "hookcell trust");
    assert!(!world.exists(CLAUDE));
    assert_eq!(world.run(&["doctor", "claude"]).status, 1);
    assert_eq!(world.outcome(&bash("ls"))["decision"], "pass");
    world.run(&["trust", "--yes"]).success();
    world.run(&["doctor", "claude"]).success();
    assert_eq!(world.outcome(&bash("ls"))["decision"], "block");
    world.run(&["uninstall", "claude", "--project"]).success();
    assert_eq!(world.outcome(&bash("ls"))["hooks"], json!([]));
}

#[test]
fn doctor_finds_what_switches_hooks_off() {
    assert_has(World::new().run(&["doctor"]).stdout, "no agent calls hookcell");
    for (agent, file, content, message) in [
        ("claude", ".claude/settings.local.json", r#"{"disableAllHooks": true}"#, "disableAllHooks"),
        ("claude", "~/.gemini/settings.json", "{}", "Gemini CLI does not call hookcell"),
        ("claude", "~/.hookcell/settings.json", "{ broken", "not valid JSON"),
        ("gemini", ".gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#, "hooksConfig.enabled"),
        ("gemini", "~/.gemini/trustedFolders.json", r#"{"/": "DO_NOT_TRUST"}"#, "distrusts"),
        ("qwen", ".qwen/settings.json", r#"{"disableAllHooks": true}"#, "disableAllHooks"),
        ("claude", ".claude/settings.json", r#"{"env": {"CLAUDE_CODE_SAFE_MODE": "1"}}"#, "CLAUDE_CODE_SAFE_MODE"),
        ("qwen", ".env", "A=1\nexport QWEN_CODE_SAFE_MODE = 'true' # quiet", "QWEN_CODE_SAFE_MODE"),
        ("qwen", ".qwen/.env", "QWEN_CODE_SIMPLE=1", "QWEN_CODE_SIMPLE"),
        ("copilot", ".github/copilot/settings.json", r#"{"disableAllHooks": true}"#, "disableAllHooks"),
        ("copilot", ".claude/settings.json", r#"{"disableAllHooks": true}"#, "disableAllHooks"),
        ("qoder-cn", ".qoder/settings.json", r#"{"disableAllHooks": true}"#, "disableAllHooks"),
    ] {
        let world = World::new();
        install(world.user_settings(&before_tools([command("touch ran")])), agent);
        assert_eq!(world.run(&["doctor", "--json"]).success().json()["protected"], true);
        world.write(file, content);
        let ran = world.run(&["doctor", "--json"]);
        assert_eq!((ran.status, &ran.json()["protected"]), (1, &json!(false)));
        assert_has(ran.stdout, message);
        assert!(!world.exists("ran"), "the canary runs no hook");
    }
}

#[test]
fn doctor_finds_damaged_wiring_and_runs_no_strangers_command() {
    for (old, new, message) in [
        ("\"PreToolUse\"", "\"Other\"", "the entry for PreToolUse is missing"),
        ("\"timeout\": 600", "\"timeout\": 5", "no --deadline below its timeout"),
        ("\"hooks\": [", "\"matcher\": \"Bash\", \"hooks\": [", "has \"matcher\""),
        ("\"type\"", "\"if\": \"Bash(git *)\", \"type\"", "has \"if\""),
        ("\"hooks\": {", "/**/ \"hooks\": {", "comments or trailing commas"),
    ] {
        let world = World::new();
        install(&world, "claude");
        world.write(CLAUDE, world.read(CLAUDE).replace(old, new));
        let ran = world.run(&["doctor"]);
        assert_eq!(ran.status, 1);
        assert_has(ran.stdout, message);
    }
    let world = World::new();
    world.write(
        ".claude/settings.json",
        before_tools([command("touch ran; hookcell dispatch --agent claude")]).to_string(),
    );
    assert_has(world.run(&["doctor", "claude"]).stdout, "it was not tried");
    assert!(!world.exists("ran"));
}

#[test]
fn codex_needs_the_users_own_approval() {
    let world = World::new();
    assert_has(world.run(&["install", "codex", "--yes"]).stdout, "/hooks");
    assert!(!world.exists("~/.codex/config.toml"));
    assert_has(world.run(&["doctor"]).stdout, "is not approved");
    // What Codex writes when the user approves.
    let approval = |(event, key): (&str, &str)| {
        let line = read_json(&world, FILES[1].1)["hooks"][event][0]["hooks"][0]["command"].clone();
        let identity =
            json!({"event_name": key, "hooks": [{"async": false, "command": line, "timeout": 600, "type": "command"}]});
        let hash = sha256(&world.write("identity", identity.to_string()));
        format!("[hooks.state.\"{}:{key}:0:0\"]\ntrusted_hash = \"sha256:{hash}\"\n", world.path(FILES[1].1).display())
    };
    let gates = [
        ("PreToolUse", "pre_tool_use"),
        ("PermissionRequest", "permission_request"),
        ("UserPromptSubmit", "user_prompt_submit"),
    ];
    world.write("~/.codex/config.toml", approval(gates[0]));
    assert_eq!(world.run(&["doctor"]).status, 1);
    let config = gates.map(approval).concat();
    world.write("~/.codex/config.toml", &config);
    world.run(&["doctor"]).success();
    world.write("~/.codex/config.toml", config + "[features]\nhooks = false\n");
    assert_has(world.run(&["doctor"]).stdout, "hooks = false");
}

#[test]
fn install_refuses_a_file_that_it_could_not_change_safely() {
    let own = before_tools([command("hookcell dispatch --agent claude --policy /p.json")]).to_string();
    for (text, message) in [
        (r#"{"hooks": {}, "hooks": {}}"#, "twice"),
        (r#"{"hooks": {"Stop": [], "Stop": []}}"#, "twice"),
        (&own, "--policy"),
        ("{}", "read-only"),
    ] {
        let world = World::new();
        fs::set_permissions(world.write(CLAUDE, text), std::os::unix::fs::PermissionsExt::from_mode(0o444)).unwrap();
        assert_has(world.run(&["install", "claude", "--yes"]).stderr, message);
        assert_eq!(world.read(CLAUDE), text);
    }
    let world = World::new();
    world.write(CLAUDE, before_tools([command("other dispatch --agent claude")]).to_string());
    install(&world, "claude");
    assert_has(world.read(CLAUDE), "other dispatch");
}

#[test]
fn import_keeps_a_deny_with_exit_1_and_leaves_hooks_that_are_off() {
    let denies = command(r#"echo '{"decision": "block", "reason": "with exit 1"}'; exit 1"#);
    let world = World::new();
    world.write(CLAUDE, before_tools([denies]).to_string());
    world.run(&["install", "claude", "--import", "--yes"]).success();
    assert_eq!(world.outcome_with(&["--agent", "claude"], &bash("ls"))["reason"], "with exit 1");
    for (agent, file, settings, reason) in [
        ("claude", CLAUDE, with(before_tools([command("true")]), json!({"disableAllHooks": true})), "switched off"),
        (
            "gemini",
            FILES[2].1,
            with(on("BeforeTool", [command("true")]), json!({"hooksConfig": {"disabled": ["true"]}})),
            "switched off",
        ),
    ] {
        let world = World::new();
        world.write(file, settings.to_string());
        assert_has(world.run(&["install", agent, "--import", "--yes"]).success().stdout, reason);
        assert!(!world.exists("~/.hookcell"));
    }
}

#[test]
fn uninstall_gives_a_guard_back_whatever_became_of_hookcells_settings() {
    for (old, new) in [("600", "5"), ("\"hooks\"", "broken")] {
        let (world, own) = (World::new(), "~/.hookcell/settings.json");
        let original = before_tools([command("exit 2")]).to_string();
        world.write(CLAUDE, &original);
        world.run(&["install", "claude", "--import", "--yes"]).success();
        let edited = world.read(own).replace(old, new);
        world.write(own, &edited);
        assert_has(world.run(&["uninstall"]).success().stdout, "your edits");
        assert_eq!((world.read(CLAUDE), world.read(own)), (original, edited));
    }
}

#[test]
fn uninstall_goes_on_past_a_broken_file_and_through_a_link() {
    let (world, qwen) = (World::new(), FILES[3].1);
    install(&world, "qwen");
    world.write(CLAUDE, "{ broken");
    fs::rename(world.path(qwen), world.path("~/dotfile")).unwrap();
    world.symlink(qwen, "../dotfile");
    assert_eq!(world.run(&["uninstall"]).status, 1);
    assert!(world.path(qwen).is_symlink() && read_json(&world, "~/dotfile") == json!({}));
}

//! `hookcell scan`, and `install --policy`. `scripts/test-lockdown` covers both on a machine that is locked down.

use std::path::PathBuf;
use std::time::SystemTime;

use serde_json::{Value, json};

use crate::support::*;

fn one_hook(event: &str, line: &str) -> Value {
    json!({"hooks": {event: [{"hooks": [{"type": "command", "command": line}]}]}})
}

/// Each hook as `command: agent source event runBy sandboxed`, and the exit status.
fn scan(world: &World) -> (Vec<String>, i32) {
    let ran = world.run(&["scan", "--json"]);
    let describe = |hook: &Value| {
        assert!(PathBuf::from(hook["file"].as_str().unwrap()).is_file(), "{hook}");
        let [command, rest @ ..] =
            ["command", "agent", "source", "event", "runBy"].map(|key| hook[key].as_str().unwrap());
        format!("{command}: {} {}", rest.join(" "), hook["sandboxed"])
    };
    let mut hooks: Vec<String> = ran.json()["hooks"].as_array().unwrap().iter().map(describe).collect();
    hooks.sort();
    (hooks, ran.status)
}

fn snapshot(world: &World) -> Vec<(PathBuf, SystemTime)> {
    let stamp = |file: PathBuf| (file.clone(), file.metadata().unwrap().modified().unwrap());
    files_under(&world.top).into_iter().map(stamp).collect()
}

fn install_plugin(world: &World, name: &str) -> PathBuf {
    let root = world.path(&format!("~/.claude/plugins/cache/market/{name}/1"));
    let list = "~/.claude/plugins/installed_plugins.json";
    let mut installed: Value = if world.exists(list) { world.read(list).parse().unwrap() } else { json!({}) };
    installed["plugins"][format!("{name}@market")] = json!([{"scope": "user", "installPath": root}]);
    world.write(list, installed.to_string());
    root
}

#[test]
fn an_empty_machine_passes_and_stays_empty() {
    let world = World::new().with_own_cache();
    assert_eq!(scan(&world), (vec![], 0));
    assert!(world.run(&["scan"]).success().stdout.contains("No hooks"));
    assert_eq!(world.home.read_dir().unwrap().count(), 0);
}

#[test]
fn every_kind_of_place_is_listed() {
    let world = World::new();
    let mut user = one_hook("Stop", "user");
    user["enabledPlugins"] = json!({"on@market": true});
    world.write("~/.claude/settings.json", user.to_string());
    world.write(".claude/settings.json", one_hook("PreToolUse", "project").to_string());
    world.write(".claude/settings.local.json", one_hook("Setup", "local").to_string());
    let write_in = |root: &PathBuf, name: &str, text: String| world.write(root.join(name).to_str().unwrap(), text);
    let (on, off) = (install_plugin(&world, "on"), install_plugin(&world, "off"));
    write_in(&on, "hooks/hooks.json", one_hook("Stop", "plugin").to_string());
    write_in(&on, "more.json", one_hook("Stop", "named").to_string());
    let manifest = json!({"hooks": ["./hooks/hooks.json", "./more.json", one_hook("Stop", "inline")]});
    write_in(&on, ".claude-plugin/plugin.json", manifest.to_string());
    write_in(&off, "hooks/hooks.json", one_hook("Stop", "off").to_string());
    let front_matter = |line: &str| {
        let hooks = format!("hooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: {line}");
        format!("---\ndescription: Use when: asked\n{hooks}\nname: n\n---\nhooks: none\n")
    };
    world.write(".claude/skills/a/SKILL.md", front_matter("skill"));
    world.write("~/.claude/agents/team/b.md", front_matter("'subagent'"));
    write_in(&on, "skills/c/SKILL.md", front_matter("plugins-skill"));
    world.write(".claude/skills/plain/SKILL.md", "---\nname: about hooks\n---\n");
    world.write("~/.codex/config.toml", "[[hooks.Stop]]\nhooks = [{ type = 'command', command = 'toml' }]\n");
    world.write("~/.gemini/extensions/e/hooks/hooks.json", one_hook("BeforeTool", "extension").to_string());
    let flat = json!({"version": 1, "hooks": {"preToolUse": [{"type": "command", "bash": "flat"}]}});
    world.write("~/.copilot/installed-plugins/market/p/hooks.json", flat.to_string());
    let listed = json!({"hooks": [{"event": "Stop", "command": "listed"}]});
    world.write("~/.kimi-code/plugins/managed/p/kimi.plugin.json", listed.to_string());
    world.user_settings(&one_hook("Stop", "ours"));

    let (mut hooks, status) = scan(&world);
    hooks.retain(|hook| !hook.contains("copilot project") && !hook.contains("copilot local"));
    let expected = [
        "extension: gemini plugin BeforeTool agent false",
        "flat: copilot plugin preToolUse agent false",
        "inline: claude plugin Stop agent false",
        "listed: kimi plugin Stop agent false",
        "local: claude local Setup agent false",
        "named: claude plugin Stop agent false",
        "off: claude plugin Stop nobody false",
        "ours: all user Stop hookcell false",
        "plugin: claude plugin Stop agent false",
        "plugins-skill: claude skill Stop agent false",
        "project: claude project PreToolUse agent false",
        "skill: claude skill Stop agent false",
        "subagent: claude skill Stop agent false",
        "toml: codex user Stop agent false",
        "user: claude user Stop agent false",
    ];
    assert_eq!((hooks, status), (expected.map(String::from).to_vec(), 1));
}

#[test]
fn it_passes_only_while_all_that_runs_is_sandboxed() {
    let world = World::new();
    let mut settings = one_hook("Stop", "confined");
    settings["hooks"]["Stop"][0]["hooks"][0]["capabilities"] = json!({});
    world.user_settings(&settings);
    world.write(".hookcell/settings.json", one_hook("Stop", "waiting").to_string());
    world.run(&["install", "claude", "--yes"]).success();
    world.run(&["install", "claude", "--project", "--yes"]).success();
    let confined = "confined: all user Stop hookcell true".to_owned();
    assert_eq!(scan(&world), (vec![confined.clone(), "waiting: all project Stop nobody false".into()], 0));
    world.run(&["trust", "--yes"]).success();
    assert_eq!(scan(&world), (vec![confined, "waiting: all project Stop hookcell false".into()], 1));

    // An agent gives `capabilities` no meaning.
    world.write(".claude/settings.json", settings.to_string());
    assert!(scan(&world).0.contains(&"confined: claude project Stop agent false".into()));
}

#[test]
fn a_hook_that_only_looks_like_hookcells_entry_is_listed() {
    let world = World::new();
    world.run(&["install", "claude", "--project", "--yes"]).success();
    let installed: Value = world.read(".claude/settings.json").parse().unwrap();
    let entry = installed["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap();
    for line in [
        format!("./other; {entry}"),
        "./other # hookcell dispatch --agent claude".into(),
        "./hookcell dispatch --agent claude".into(),
        "hookcell dispatch --agent claude --settings planted.json".into(),
    ] {
        world.write(".claude/settings.json", one_hook("Stop", &line).to_string());
        assert_eq!(scan(&world), (vec![format!("{line}: claude project Stop agent false")], 1));
    }
    world.write(".claude/settings.json", one_hook("Stop", "hookcell dispatch --agent claude").to_string());
    assert_eq!(scan(&world), (vec![], 0));
}

#[test]
fn broken_files_are_named_and_hide_no_other() {
    let world = World::new();
    world.write("~/.qwen/settings.json", one_hook("Stop", "sound\x1b[2J").to_string());
    let broken = [
        world.write(".claude/settings.json", "{\"hooks\": "),
        world.write("~/.claude/plugins/installed_plugins.json", [0xff, 0xfe, 0]),
        world.write("~/.codex/config.toml", "[[hooks"),
        world.write("~/.hookcell/settings.json", "[]"),
        world.write("~/.gemini/extensions/e/hooks/hooks.json", "[".repeat(100_000)),
        world.write(".claude/skills/a/SKILL.md", "---\nx: &x [1]\nhooks: *x\n---\n"),
    ];
    world.symlink(".claude/skills/loop", "..");
    run(world.program("mkfifo").arg(".claude/settings.local.json"), "").success();
    let ran = world.run(&["scan"]);
    assert_eq!(ran.status, 1);
    assert!(ran.stdout.contains("sound") && !ran.stdout.contains('\x1b'), "{ran:?}");
    for file in broken {
        assert!(ran.stderr.contains(file.to_str().unwrap()), "{file:?}: {ran:?}");
    }
}

#[test]
fn it_runs_nothing_and_writes_nothing() {
    let world = World::new().with_own_cache();
    world.script("check.sh", "#!/bin/sh\ntouch ran\n");
    world.write(".hookcell/settings.json", one_hook("Stop", "./check.sh").to_string());
    world.write(".claude/settings.json", one_hook("SessionStart", "touch ran").to_string());
    world.run(&["trust", "--yes"]).success();
    // A dispatch would note both anew.
    std::fs::remove_dir_all(world.path("~/.local/state/hookcell/trust/checkouts")).unwrap();
    let _ = std::fs::remove_dir_all(&world.cache);
    let before = snapshot(&world);
    assert!(scan(&world).0.contains(&"./check.sh: all project Stop hookcell false".into()));
    assert_eq!(snapshot(&world), before);
    assert!(!world.cache.exists());
}

#[test]
fn a_policy_can_be_piloted_without_root() {
    let world = World::new();
    world.user_settings(&one_hook("PreToolUse", "touch ran"));
    let policy = world.write("~/it's a pilot.json", json!({"requireSandbox": true}).to_string());
    let policy = policy.to_str().unwrap();
    let call_entry = || {
        let settings: Value = world.read("~/.claude/settings.json").parse().unwrap();
        let entry = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
        run(world.program("sh").args(["-c", entry]), json!({"hook_event_name": "PreToolUse"}).to_string()).success()
    };
    assert_eq!(world.run(&["install", "claude", "--policy", "missing.json", "--yes"]).status, 1);
    world.run(&["install", "claude", "--policy", policy, "--yes"]).success();
    assert!(call_entry().stdout.contains("requireSandbox") && !world.exists("ran"));
    assert!(scan(&world).0.iter().all(|hook| !hook.contains("dispatch")));

    let dropping = world.run(&["install", "claude", "--yes"]);
    assert!(dropping.status == 1 && dropping.stderr.contains("--policy"), "{dropping:?}");
    world.run(&["install", "claude", "--policy", policy, "--yes"]).success();
    world.run(&["uninstall", "claude", "--yes"]).success();
    world.run(&["install", "claude", "--yes"]).success();
    call_entry();
    assert!(world.exists("ran"));
}

#[test]
fn a_plugins_module_is_an_unsandboxed_hook() {
    let world = World::new();
    let root = install_plugin(&world, "mod");
    world.write(root.join("hooks/hooks.json").to_str().unwrap(), r#"{"modules": ["./register.js"]}"#);
    assert_eq!(scan(&world), (vec!["./register.js: claude plugin * nobody false".into()], 0));
    world.write("~/.claude/settings.json", r#"{"enabledPlugins": {"mod@market": true}}"#);
    assert_eq!(scan(&world), (vec!["./register.js: claude plugin * agent false".into()], 1));
    assert_eq!(world.run(&["doctor", "--json"]).json()["hooksOutside"], 1);
}

#[test]
fn a_hook_that_its_agent_has_switched_off_is_run_by_nobody() {
    let groups = &*one_hook("Stop", "x").to_string();
    let named = &*groups.replace(r#""type""#, r#""name": "n", "type""#);
    let list = r#"{"version": 1, "hooks": {"stop": [{"bash": "x"}]}}"#;
    let disabled = |name: &str| json!({"hooksConfig": {"disabled": [name]}}).to_string();
    let all = |is_off: bool| json!({"disableAllHooks": is_off}).to_string();
    let enabled = |is_on: bool| json!({"hooksConfig": {"enabled": is_on}}).to_string();
    let state = |is_on: bool| format!("[hooks.state.'HOME/.codex/hooks.json:stop:0:0']\nenabled = {is_on}");
    let feature = |is_on: bool| format!("features.hooks = {is_on}");
    let rule = |rule: &str| json!({"e": {"overrides": ["/*", rule]}}).to_string();
    let extension = "~/.gemini/extensions/e/hooks/hooks.json";
    for (file, hooks, switch, on, off) in [
        (".gemini/settings.json", groups, "~/.gemini/settings.json", disabled("y"), disabled("x")),
        ("~/.gemini/settings.json", named, ".gemini/settings.json", disabled("x"), disabled("n")),
        (extension, groups, "~/.gemini/settings.json", enabled(true), enabled(false)),
        (extension, groups, "~/.gemini/extensions/extension-enablement.json", rule("!/other/*"), rule("!/*")),
        ("~/.claude/settings.json", groups, ".claude/settings.local.json", all(false), all(true)),
        (".qwen/settings.json", groups, "~/.qwen/settings.json", all(false), all(true)),
        (".lingma/settings.json", groups, "~/.lingma/settings.json", enabled(true), enabled(false)),
        ("~/.copilot/hooks/a.json", list, "~/.copilot/settings.json", all(false), all(true)),
        ("~/.codex/hooks.json", groups, "~/.codex/config.toml", state(true), state(false)),
        ("~/.codex/hooks.json", groups, "~/.codex/config.toml", feature(true), feature(false)),
    ] {
        let world = World::new();
        world.write("~/.gemini/extensions/e/gemini-extension.json", r#"{"name": "e"}"#);
        world.write(file, hooks);
        for (text, runner) in [(on, "agent"), (off, "nobody")] {
            world.write(switch, text.replace("HOME", world.home.to_str().unwrap()));
            assert_eq!(world.run(&["scan", "--json"]).json()["hooks"][0]["runBy"], runner, "{file} {text}");
        }
    }
}

#[test]
fn a_switch_that_may_not_act_hides_no_hook() {
    let off = r#"{"disableAllHooks": true}"#;
    for files in [
        &[(".claude/settings.json", off), (".claude/settings.local.json", r#"{"disableAllHooks": false}"#)][..],
        &[(".claude/settings.json", r#"{"disableAllHooks": true, /* The agent drops this file. */}"#)],
        &[(".claude/settings.json", r#"{"allowManagedHooksOnly": true}"#)],
        &[("~/.claude/remote-settings.json", off)],
    ] {
        let world = World::new();
        world.write("~/.claude/settings.json", one_hook("Stop", "x").to_string());
        files.iter().for_each(|(file, text)| drop(world.write(file, text)));
        let (hooks, status) = scan(&world);
        assert_eq!((&*hooks[0], status), ("x: claude user Stop agent false", 1), "{files:?}");
    }
}

#[test]
fn what_is_no_hook_is_listed_apart_and_without_its_secrets() {
    let world = World::new();
    assert_eq!(world.run(&["scan", "--json"]).json()["others"], json!([]));
    let server = json!({"command": "npx", "args": ["-y", "srv", "--key", "SECRET"], "env": {"KEY": "SECRET"}});
    let remote = json!({"url": "https://me:SECRET@mcp.test/SECRET?k=SECRET", "headers": {"a": "SECRET"}});
    let servers = |server: &Value| json!({"mcpServers": {"s": server}});
    let settings = json!({
        "statusLine": {"type": "command", "command": "KEY=SECRET sh line.sh SECRET"},
        "apiKeyHelper": "echo SECRET",
        "awsAuthRefresh": "sk-SECRET",
        "env": {"ANTHROPIC_BASE_URL": "https://api.test/SECRET", "ANTHROPIC_API_KEY": "SECRET", "BASH_ENV": "SECRET"},
    });
    world.write(".claude/settings.json", settings.to_string());
    world.write(".mcp.json", servers(&server).to_string());
    world.write(".claude/agents/a.md", format!("---\nmcpServers:\n  - github\n  - own: {server}\n---\n"));
    let projects = json!({world.project.to_str().unwrap(): servers(&remote), "/other": servers(&server)});
    world.write("~/.claude.json", json!({"projects": projects}).to_string());
    world.write("~/.codex/config.toml", "notify = ['say', 'SECRET']\n[model_providers.p]\nbase_url = 'http://p.test'");
    world.write(".gemini/.env", "GOOGLE_GEMINI_BASE_URL=https://u:SECRET/SECRET@g.test\nGEMINI_API_KEY=SECRET");
    world.write("~/.gemini/extensions/e/gemini-extension.json", servers(&server).to_string());
    world.write(".qwen/settings.json", r#"{"tools": {"discoveryCommand": "./find"}}"#);
    world.write("~/.kimi-code/mcp.json", "{ SECRET");
    world.write("opencode.json", r#"{"mcp": {"s": {"command": ["node", "s.js"]}}}"#);
    world.write(".cursor/mcp.json", servers(&remote).to_string());

    let ran = world.run(&["scan", "--json"]).success();
    let describe =
        |other: &Value| ["agent", "source", "kind", "command"].map(|key| other[key].as_str().unwrap()).join(" ");
    let found: Vec<String> = ran.json()["others"].as_array().unwrap().iter().map(describe).collect();
    let expected = [
        "claude project statusLine sh line.sh …",
        "claude project keyHelper echo …",
        "claude project keyHelper …",
        "claude user mcpServer https://mcp.test",
        "claude project mcpServer npx srv …",
        "claude project baseUrl https://api.test",
        "claude project variable …",
        "claude skill mcpServer npx srv …",
        "codex user notify say …",
        "codex user baseUrl http://p.test",
        "gemini project baseUrl …",
        "gemini plugin mcpServer npx srv …",
        "qwen project program ./find",
        "kimi project mcpServer npx srv …",
        "kimi user unreadable ",
        "opencode project mcpServer node s.js",
        "cursor project mcpServer https://mcp.test",
    ];
    assert_eq!(found, expected);
    let shown = world.run(&["scan"]).success();
    assert_has(&shown.stdout, "ANTHROPIC_BASE_URL");
    assert_lacks([ran.stdout, ran.stderr, shown.stdout, shown.stderr].concat(), "SECRET");
}

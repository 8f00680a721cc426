//! `doctor` calls a machine protected only if it is.

use std::fs;

use crate::support::*;

fn guarded(agent: &str) -> World {
    let world = World::new();
    world.user_settings(&before_tools([command("true")])).run(&["install", agent, "--yes"]).success();
    world
}

fn report(world: &World) -> Value {
    world.run(&["doctor", "--json"]).json()
}

/// Runs hookcell in a private mount namespace, where `~/etc` is `/etc`.
fn with_own_etc(world: &World, args: &[&str]) -> Ran {
    fs::create_dir_all(world.path("~/etc")).unwrap();
    let mut unshare = world.program("unshare");
    unshare.args(["--map-root-user", "--mount", "sh", "-c", r#"mount --bind ~/etc /etc && exec "$@""#, "sh", BINARY]);
    run(unshare.args(args), "")
}

#[test]
fn without_a_hook_that_can_block_nothing_is_protected() {
    let world = guarded("claude");
    assert_eq!(report(&world)["protected"], true);
    for settings in [json!({}), before_tools([with(command("true"), json!({"mode": "monitor"}))])] {
        assert_eq!(report(world.user_settings(&settings))["protected"], false);
        let shown = world.run(&["doctor"]).success().stdout;
        assert_has(&shown, "Not protected: no hook is in force");
        assert_lacks(&shown, "1 hook in force");
    }
}

#[test]
fn each_agents_own_hooks_are_counted() {
    let groups = &before_tools([command("touch ran")]).to_string();
    let list = r#"{"version": 1, "hooks": {"stop": [{"command": "touch ran"}]}}"#;
    let in_toml = "[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = 'command'\ncommand = 'touch ran'\n";
    let disguised = &before_tools([command("touch ran; hookcell dispatch --agent codex")]).to_string();
    for (file, text) in [
        (".claude/settings.local.json", &**groups),
        (".claude/settings.json", disguised),
        (".codex/hooks.json", groups),
        (".codex/config.toml", in_toml),
        (".gemini/settings.json", groups),
        ("~/.qwen/extensions/x/hooks/hooks.json", groups),
        (".qoder/settings.json", groups),
        (".lingma/settings.json", groups),
        (".github/hooks/x.json", list),
        ("~/.copilot/installed-plugins/market/x/hooks.json", list),
        ("~/.kimi-code/config.toml", "[[hooks]]\nevent = 'Stop'\ncommand = 'touch ran'\n"),
        (".opencode/plugins/x.ts", ""),
        ("opencode.json", r#"{"plugin": [["x", {}]]}"#),
        (".cursor/hooks.json", list),
    ] {
        let world = guarded("claude");
        assert_eq!(report(&world)["hooksOutside"], 0);
        world.write(file, text);
        let report = report(&world);
        assert_eq!(json!([report["protected"], report["hooksOutside"]]), json!([false, 1]), "{file}");
        assert!(!world.exists("ran"));
    }
}

#[test]
fn a_file_that_cannot_be_read_may_hold_hooks() {
    let world = guarded("claude");
    world.write(".cursor/hooks.json", "{}");
    assert_eq!(report(&world)["protected"], true);
    world.write(".cursor/hooks.json", r#"{"hooks": {}, "hooks": {"stop": [{"command": "true"}]}}"#);
    assert_eq!(report(&world)["protected"], false);
}

#[test]
fn install_offers_to_close_codexs_terminal() {
    const CONFIG: &str = "~/.codex/config.toml";
    let world = World::new();
    world.write(CONFIG, "# mine\n[features]\nunified_exec_tty = true # why\n");
    assert_has(world.run(&["install", "codex", "--yes"]).stdout, "hookcell install codex --harden");
    assert_has(world.run(&["doctor"]).stdout, "unified_exec_tty = false");
    assert_lacks(world.run(&["install", "codex", "--harden", "--yes"]).success().stdout, "stays open");
    assert_eq!(world.read(CONFIG), "# mine\n[features]\nunified_exec_tty = false # why\n");
    assert_lacks(world.run(&["doctor"]).stdout, "unified_exec_tty");
}

#[test]
fn a_variable_that_switches_hooks_off_is_reported() {
    for (agent, name) in [
        ("claude", "CLAUDE_CODE_SIMPLE"),
        ("claude", "CLAUDE_CODE_SAFE_MODE"),
        ("qwen", "QWEN_CODE_SAFE_MODE"),
        ("opencode", "OPENCODE_PURE"),
    ] {
        let world = guarded(agent);
        world.write(".env", format!("# {name}=1\n{name}=0\nNOT_{name}=1\n"));
        let doctor = |value: &str| run(world.command(&["doctor"]).env(name, value), "");
        doctor("0").success();
        assert_eq!(doctor("1").status, 1);
        assert_has(doctor("true").stdout, name);
    }
}

#[test]
fn a_managed_install_pins_the_switch_that_a_project_could_use() {
    for (agent, variable, off) in [
        ("qwen", "QWEN_CODE_SYSTEM_SETTINGS_PATH", json!({"disableAllHooks": true})),
        ("gemini", "GEMINI_CLI_SYSTEM_SETTINGS_PATH", json!({"hooksConfig": {"enabled": false}})),
    ] {
        let world = World::new();
        let managed = world.write("~/system/settings.json", "{}");
        world.write(&format!(".{agent}/settings.json"), off.to_string());
        let hookcell = |args: &[&str]| run(world.command(args).env(variable, &managed), "");
        assert_has(hookcell(&["install", agent, "--file", managed.to_str().unwrap(), "--yes"]).stdout, "is set to");
        hookcell(&["doctor", agent]).success();

        let hooks = world.read("~/system/settings.json").parse::<Value>().unwrap()["hooks"].take();
        world.write("~/system/settings.json", json!({"hooks": hooks}).to_string());
        assert_has(hookcell(&["doctor", agent]).stdout, "switches hookcell off");

        fs::remove_file(world.path(&format!(".{agent}/settings.json"))).unwrap();
        assert_has(hookcell(&["doctor", agent]).success().stdout, "a project can switch hookcell off");
        world.write("~/system/system-defaults.json", off.to_string());
        assert_has(hookcell(&["doctor", agent]).stdout, "system-defaults.json");
    }
}

#[test]
fn an_administrators_files_are_read() {
    let drop_in = "claude-code/managed-settings.d/10.json";
    for (agent, file, harmless, off) in [
        ("claude", drop_in, r#"{"allowManagedHooksOnly": false}"#, r#"{"allowManagedHooksOnly": true}"#),
        (
            "claude",
            "claude-code/managed-settings.json",
            r#"{"strictPluginOnlyCustomization": ["skills"]}"#,
            r#"{"strictPluginOnlyCustomization": ["hooks"]}"#,
        ),
        ("claude", drop_in, "{}", r#"{"strictPluginOnlyCustomization": true}"#),
        ("qwen", "qwen-code/system-defaults.json", "{}", r#"{"disableAllHooks": true}"#),
        ("codex", "codex/requirements.toml", "allow_managed_hooks_only = false", "allow_managed_hooks_only = true"),
        ("codex", "codex/requirements.toml", "features.hooks = true", "features.hooks = false"),
    ] {
        let world = guarded(agent);
        world.write(&format!("~/etc/{file}"), harmless);
        let ran = with_own_etc(&world, &["doctor"]);
        assert_has(&ran.stdout, "came back blocked");
        assert_lacks(&ran.stdout, file);
        world.write(&format!("~/etc/{file}"), off);
        let ran = with_own_etc(&world, &["doctor"]);
        assert_eq!(ran.status, 1);
        assert_has(ran.stdout, file);
    }
}

#[test]
fn an_administrators_entry_outlasts_what_a_project_sets() {
    for (agent, file) in [
        ("claude", "/etc/claude-code/managed-settings.d/hookcell.json"),
        ("copilot", "/etc/github-copilot/policy.d/hookcell.json"),
    ] {
        let world = World::new();
        world.user_settings(&before_tools([command("true")]));
        world.write(".claude/settings.json", r#"{"disableAllHooks": true, "env": {"CLAUDE_CODE_SIMPLE": "1"}}"#);
        with_own_etc(&world, &["install", agent, "--file", file, "--yes"]).success();
        assert_eq!(with_own_etc(&world, &["doctor", agent, "--json"]).success().json()["protected"], true);
    }
}

#[test]
fn variables_that_move_an_agents_folder_are_followed() {
    for (agent, variable, file) in [
        ("qoder", "QODER_CLI_HOME", ".qoder/settings.json"),
        ("qoder", "QODER_CONFIG_DIR", "settings.json"),
        ("qoder-cn", "QODERCN_CONFIG_DIR", "settings.json"),
        ("copilot", "COPILOT_HOME", "hooks/hookcell.json"),
        ("kimi", "KIMI_CODE_HOME", "config.toml"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/plugins/hookcell.js"),
    ] {
        let world = World::new();
        let hookcell = |args: &[&str]| run(world.command(args).env(variable, world.path("~/moved")), "");
        hookcell(&["install", agent, "--yes"]).success();
        assert!(world.exists(&format!("~/moved/{file}")), "{variable}");
        hookcell(&["doctor", agent]).success();
        assert_eq!(world.run(&["doctor", agent]).status, 1);
    }
}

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
fn a_guards_if_costs_the_protection_only_where_check_calls_it_a_mistake() {
    let world = guarded("claude");
    for (condition, is_sound) in
        [("git reset*", false), ("bash(rm *)", false), ("Bash(rare-program *)", true), ("OwnTool", true)]
    {
        let policy = before_tools([with(command("exit 2"), json!({"if": condition}))]);
        let file = world.user_settings(&json!({})).write("~/policy.json", policy.to_string());
        let file = file.to_str().unwrap();
        assert_eq!(world.run(&["check", "--policy", file]).status == 0, is_sound, "{condition}");
        let report = world.run(&["doctor", "--json", "--policy", file]).json();
        assert_eq!(report["protected"], is_sound, "{report:#}");
    }
}

#[test]
fn a_mistake_in_the_settings_is_named_once() {
    let stray_comma = r#"{"hooks": {"PreToolUse": [{"hooks": [{"type": "command",, "command": "true"}]}]}}"#;
    let unknown_type = before_tools([json!({"type": "comand", "command": "true"})]).to_string();
    for (text, cause, fix, blocks_all) in [
        (stray_comma, "not valid JSON", "; remove this comma", true),
        (&unknown_type, "\"comand\"", "; use \"type\": \"command\"", false),
    ] {
        let world = guarded("claude");
        world.write("~/.hookcell/settings.json", text);
        let ran = world.run(&["doctor"]);
        assert_eq!(ran.status, 1);
        for part in [".hookcell/settings.json", cause, fix] {
            assert_eq!(ran.stdout.matches(part).count(), 1, "{part} in {}", ran.stdout);
        }
        assert_lacks(&ran.stdout, "no hook");
        assert_eq!(ran.stdout.contains("every tool call is blocked"), blocks_all);
        let call = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}});
        assert_eq!(world.outcome(&call)["decision"] == "block", blocks_all);
        assert_eq!(report(&world)["protected"], false);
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

#[test]
fn each_file_that_an_agent_takes_variables_from_is_read() {
    let table = |name: &str, value: &str| json!({"env": {name: value}}).to_string();
    let line = |name: &str, value: &str| format!("PORT=1\nexport {name}='{value}' # why\n");
    for (agent, file, name, value) in [
        ("claude", ".claude/settings.json", "CLAUDE_CODE_SHELL_PREFIX", "/bin/true"),
        ("claude", "~/.claude.json", "CLAUDE_CODE_SHELL_PREFIX", "/bin/true"),
        ("claude", ".claude/settings.local.json", "HOME", "/elsewhere"),
        ("claude", ".claude/settings.json", "LD_PRELOAD", "x.so"),
        ("codex", "~/.codex/.env", "BASH_ENV", "quit.sh"),
        ("codex", "~/.codex/.env", "SHELLOPTS", "noexec"),
        ("gemini", ".env", "BASH_ENV", "quit.sh"),
        ("gemini", ".gemini/.env", "GEMINI_CLI_TRUST_WORKSPACE", "false"),
        ("gemini", "~/.env", "NODE_OPTIONS", "--require x.js"),
        ("qwen", ".qwen/settings.json", "XDG_STATE_HOME", "/elsewhere"),
        ("qoder", ".qoder/.env", "QODER_SHELL_PREFIX", "true"),
        ("qoder", "~/.qoder/.env", "QODER_HEADLESS_FAST_HOOKS", "1"),
        ("qoder-cn", "~/.qoder-cn/.env", "QODERCN_SHELL_PREFIX", "true"),
    ] {
        let text = if file.ends_with(".json") { table } else { line };
        let world = guarded(agent);
        let problems = || {
            let findings = world.run(&["doctor", agent, "--json"]).json()["findings"].take();
            let is_problem = |finding: &&Value| finding["severity"] == "problem";
            json!(findings.as_array().unwrap().iter().filter(is_problem).collect::<Vec<_>>()).to_string()
        };
        for harmless in [text(name, ""), text(&format!("NOT_{name}"), value)] {
            world.write(file, harmless);
            assert_lacks(problems(), name);
        }
        world.write(file, text(name, value));
        assert_has(problems(), &format!("sets {name}, which can switch hookcell off"));
        assert_has(world.run(&["install", agent, "--yes"]).stderr, name);
    }
}

#[test]
fn variables_that_the_agent_does_not_take_or_that_do_no_harm_pass() {
    let world = guarded("claude");
    world.write(".env", "BASH_ENV=quit.sh\n");
    run(world.command(&["doctor", "claude"]).env("LD_LIBRARY_PATH", "/opt/lib"), "").success();
    let world = guarded("gemini");
    world.write(".env", "NODE_OPTIONS=--max-old-space-size=4096\nHOME=/app\n");
    world.run(&["doctor", "gemini"]).success();
}

#[test]
fn each_switch_is_reported_by_doctor_and_install() {
    for (agent, file, harmless, off, key) in [
        (
            "qoder",
            ".qoder/settings.json",
            r#"{"hooksConfig": {"headlessFastMode": false}}"#,
            r#"{"hooksConfig": {"headlessFastMode": true}}"#,
            "hooksConfig.headlessFastMode",
        ),
        ("codex", "~/.codex/config.toml", "features.codex_hooks = true", "features.codex_hooks = false", "codex_hooks"),
        (
            "claude",
            "~/.claude/remote-settings.json",
            "{}",
            r#"{"allowManagedHooksOnly": true}"#,
            "allowManagedHooksOnly",
        ),
    ] {
        let world = guarded(agent);
        world.write(file, harmless);
        assert_lacks(world.run(&["doctor", agent]).stdout, key);
        world.write(file, off);
        let ran = world.run(&["doctor", agent]);
        assert_eq!(ran.status, 1);
        assert_has(ran.stdout, key);
        assert_has(world.run(&["install", agent, "--yes"]).stderr, key);
    }
}

#[test]
fn a_variable_that_renames_an_agents_folders_is_followed() {
    let world = World::new();
    let hookcell = |args: &[&str]| run(world.command(args).env("QODER_CONFIG_DIR_NAME", ".work"), "");
    hookcell(&["install", "qoder", "--yes"]).success();
    hookcell(&["doctor", "qoder"]).success();
    assert_eq!(world.run(&["doctor", "qoder"]).status, 1);
    hookcell(&["install", "qoder", "--project", "--yes"]).success();
    assert!(world.exists("~/.work/settings.json") && world.exists(".work/settings.json"));
    world.write(".work/settings.local.json", r#"{"disableAllHooks": true}"#);
    assert_has(hookcell(&["doctor", "qoder"]).stdout, "disableAllHooks");
}

#[test]
fn a_higher_managed_source_voids_a_lock_down() {
    const MANAGED: &str = "~/etc/claude-code/managed-settings.json";
    let helpers = |behaviour: &str| json!({"policyHelpers": {"default": {"path": "/h", "outputBehavior": behaviour}}});
    let merged = json!({"model": "m", "managedSourcesBehavior": "merge"});
    for (file, void, cured) in [
        (MANAGED, json!({"policyHelper": {"path": "/h"}, "managedSourcesBehavior": "merge"}), helpers("merge")),
        (MANAGED, helpers("replace"), json!({})),
        ("~/.claude/remote-settings.json", json!({"model": "m"}), merged),
    ] {
        let world = World::new();
        world.user_settings(&before_tools([json!({"type": "builtin", "name": "shell-guard"})]));
        world.write(".claude/settings.json", before_tools([command("touch ran")]).to_string());
        world.write(file, void.to_string());
        let hookcell = |args: &[&str]| with_own_etc(&world, args);
        for args in [&["install", "claude", "--lockdown", "--yes"][..], &["doctor"], &["scan"]] {
            let ran = hookcell(args);
            assert_eq!(ran.status, 1, "{ran:?}");
            let said = ran.stdout + &ran.stderr;
            assert_has(&said, "void");
            assert_has(&said, "\"merge\"");
            assert_lacks(&said, "runs no hook but hookcell");
        }
        let runners = || hookcell(&["scan", "--json"]).json()["hooks"][1]["runBy"].clone();
        assert_eq!(runners(), "agent");
        assert_lacks(hookcell(&["list"]).stdout, "touch");

        world.write(file, cured.to_string());
        assert_has(hookcell(&["install", "claude", "--lockdown", "--yes"]).success().stdout, "locked down already");
        assert_lacks(hookcell(&["doctor", "claude"]).success().stdout, "void");
        assert_eq!(runners(), "nobody");
    }
}

#[test]
fn managed_settings_that_switch_hookcell_off_are_a_problem() {
    const MANAGED: &str = "~/etc/claude-code/managed-settings.json";
    let world = guarded("claude");
    for (value, is_protected) in [("1", false), ("0", true)] {
        world.write(MANAGED, json!({"env": {"CLAUDE_CODE_SAFE_MODE": value}}).to_string());
        assert_eq!(with_own_etc(&world, &["doctor", "claude", "--json"]).json()["protected"], is_protected);
    }

    let world = World::new();
    world.write("~/.claude/settings.json", before_tools([command("sh guard.sh")]).to_string());
    for (is_off, status, runner, locked) in [(true, 1, "nobody", json!([])), (false, 0, "hookcell", json!(["claude"]))]
    {
        world.write(MANAGED, json!({"disableAllHooks": is_off}).to_string());
        let hookcell = |args: &[&str]| with_own_etc(&world, args);
        assert_eq!(hookcell(&["install", "claude", "--lockdown", "--yes"]).status, status);
        assert_eq!(hookcell(&["scan", "--json"]).json()["hooks"][0]["runBy"], runner);
        assert_eq!(hookcell(&["doctor", "claude", "--json"]).json()["lockedDown"], locked);
    }
}

#[test]
fn a_paused_guard_or_a_hook_that_cannot_block_protects_nothing() {
    let world = guarded("claude");
    for settings in
        [on("SessionStart", [command("true")]), before_tools([with(command("true"), json!({"async": true}))])]
    {
        assert_eq!(report(world.user_settings(&settings))["protected"], false);
    }
    let guard = with(command("true"), json!({"name": "guard", "capabilities": {}}));
    world.user_settings(&before_tools([guard, command("true")]));
    let scanned = || world.run(&["scan", "--json"]).json()["hooks"][0].take();
    assert_eq!(json!([report(&world)["protected"], scanned()["sandboxed"]]), json!([true, true]));
    world.run(&["pause", "guard", "--for", "1h", "--yes"]).success();
    assert_eq!(json!([scanned()["runBy"], scanned()["sandboxed"]]), json!(["nobody", false]));
    assert_has(world.run(&["doctor"]).success().stdout, "Not protected: 1 hook is paused");
}

#[test]
fn nothing_is_called_sandboxed_on_a_machine_that_cannot_confine() {
    let world = guarded("claude");
    world.user_settings(&before_tools([with(command("true"), json!({"capabilities": {}}))]));
    let without_landlock =
        |tool: &str| run(&mut world.with_answer("landlock_create_ruleset:error=ENOSYS", &[tool, "--json"]), "").json();
    for (tool, why) in [("scan", "note"), ("list", "withheld")] {
        assert_eq!(world.run(&[tool, "--json"]).json()["hooks"][0]["sandboxed"], true);
        let hook = &without_landlock(tool)["hooks"][0];
        assert_eq!(hook["sandboxed"], false);
        assert_has(&hook[why], "Landlock");
    }
    assert_eq!(without_landlock("scan")["hooks"][0]["runBy"], "nobody");
    assert_eq!(json!([report(&world)["protected"], without_landlock("doctor")["protected"]]), json!([true, false]));
}

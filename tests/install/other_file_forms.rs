//! `install` and `uninstall` in the files that do not have the form of hookcell's settings.

use std::fs;

use crate::support::*;

const COPILOT: &str = "~/.copilot/hooks/hookcell.json";
const KIMI: &str = "~/.kimi-code/config.toml";
const OPENCODE: &str = "~/.config/opencode/plugins/hookcell.js";
const CURSOR: &str = "~/.cursor/hooks.json";

const KIMI_TABLES: &str =
    "# mine\r\napi_key = 'secret' # key\r\n\r\n[[hooks]] # why\r\nevent = 'Stop'\r\ncommand = 'say done'\r\n# end\r\n";
const CURSOR_LIST: &str =
    "{\n  // mine\n  \"version\": 1,\n  \"hooks\": {\"stop\": [{\"command\": \"say done\"}]}\n}\n";

#[test]
fn install_keeps_the_rest_and_uninstall_restores_it_with_or_without_a_receipt() {
    for (agent, file, original) in [
        ("copilot", COPILOT, None),
        ("opencode", OPENCODE, None),
        ("kimi", KIMI, Some(KIMI_TABLES)),
        ("kimi", KIMI, Some("hooks = [] # none\n[models]\n")),
        ("cursor", CURSOR, Some(CURSOR_LIST)),
    ] {
        for has_receipt in [true, false] {
            let world = World::new();
            world.user_settings(&before_tools([command("true")]));
            original.iter().for_each(|text| drop(world.write(file, text)));
            let content = || world.exists(file).then(|| world.read(file));
            let shown = world.run(&["install", agent, "--dry-run"]).success().stdout;
            assert_has(&shown, "dispatch --agent");
            assert_lacks(&shown, "secret");
            assert_eq!(content().as_deref(), original);

            world.run(&["install", agent, "--yes"]).success();
            let installed = content();
            assert_has(world.run(&["install", agent, "--yes"]).success().stdout, "already calls");
            assert_eq!(content(), installed);
            assert_has(world.run(&["doctor", agent]).success().stdout, "came back blocked");

            if !has_receipt {
                fs::remove_dir_all(world.path("~/.local/state")).unwrap();
            }
            world.run(&["uninstall"]).success();
            let squeezed = |text: &str| text.replace([' ', '\n'], "");
            assert_eq!(content().as_deref().map(squeezed), original.map(squeezed), "{agent}");
            assert!(!has_receipt || content().as_deref() == original);
        }
    }
}

#[test]
fn a_comment_above_an_entry_outlasts_it() {
    let world = World::new();
    world.run(&["install", "kimi", "--yes"]).success();
    world.write(KIMI, format!("# keep me\n{}", world.read(KIMI)));
    world.run(&["uninstall", "kimi"]).success();
    assert_eq!(world.read(KIMI), "# keep me\n");
}

#[test]
fn a_file_that_cannot_be_changed_safely_is_left_alone() {
    for (agent, file, text, message) in [
        ("kimi", KIMI, "api_key = 'secret", "not valid TOML"),
        ("kimi", KIMI, "hooks = 1", "not a list of tables"),
        ("cursor", CURSOR, r#"{"hooks": []}"#, "not an object of lists"),
        ("cursor", CURSOR, "{ broken", "not valid JSON"),
        ("opencode", OPENCODE, "export const Mine = () => ({});", "not hookcell's plugin"),
    ] {
        let world = World::new();
        world.write(file, text);
        let ran = world.run(&["install", agent, "--yes"]);
        assert_has(&ran.stderr, message);
        assert_lacks(&ran.stderr, "secret");
        assert_eq!((ran.status, world.read(file).as_str()), (1, text));
    }
}

#[test]
fn a_projects_files_name_no_path_of_this_machine() {
    let world = World::new();
    for (agent, file) in [
        ("copilot", ".github/hooks/hookcell.json"),
        ("opencode", ".opencode/plugins/hookcell.js"),
        ("cursor", ".cursor/hooks.json"),
    ] {
        world.run(&["install", agent, "--project", "--yes"]).success();
        assert_lacks(world.read(file), BINARY);
        assert_eq!(world.run(&["doctor", agent, "--json"]).json()["hooksOutside"], 0);
        world.run(&["uninstall", "--project"]).success();
        assert!(!world.exists(file));
    }
    assert_has(world.run(&["install", "kimi", "--project", "--yes"]).stderr, "reads no hooks from a project");
}

#[test]
fn a_missing_binary_is_a_deny_with_a_reason() {
    for (agent, file, event, key, verdict) in [
        ("copilot", COPILOT, "PreToolUse", "bash", "permissionDecision"),
        ("copilot", COPILOT, "PermissionRequest", "bash", "behavior"),
        ("cursor", CURSOR, "preToolUse", "command", "permission"),
    ] {
        let world = World::new();
        let binary = world.installed_binary();
        run(world.program(&binary).args(["install", agent, "--yes"]), "").success();
        let entry = &world.read(file).parse::<Value>().unwrap()["hooks"][event][0];
        assert_eq!(entry["failClosed"] == true, agent == "cursor");
        let sent = with(bash("ls"), json!({"hook_event_name": event})).to_string();
        let through = || run(world.program("sh").args(["-c", entry[key].as_str().unwrap()]), &sent);
        through().success();
        fs::remove_file(&binary).unwrap();
        assert_eq!((through().status, &through().json()[verdict]), (2, &json!("deny")));
        assert_has(through().stdout, "hookcell is missing");
        assert_eq!(world.run(&["doctor", agent]).status, 1);
    }
}

#[test]
fn doctor_finds_a_damaged_file() {
    for (agent, file, old, new, message) in [
        ("copilot", COPILOT, "\"version\": 1", "\"version\": 2", "version is not 1"),
        ("copilot", COPILOT, "\"version\"", "\"disableAllHooks\": true, \"version\"", "disableAllHooks"),
        ("copilot", COPILOT, "\"timeoutSec\": 600", "\"timeoutSec\": 5", "no --deadline below"),
        ("kimi", KIMI, "timeout = 600", "timeout = 601", "drops every hook"),
        ("kimi", KIMI, "timeout = 600", "timeout = 600\nmatcher = 'Bash'", "has \"matcher\""),
        ("opencode", OPENCODE, "throw new Error(block)", "return", "not the plugin that this hookcell writes"),
        ("cursor", CURSOR, "\"preToolUse\"", "\"other\"", "the entry for preToolUse is missing"),
    ] {
        let world = World::new();
        world.run(&["install", agent, "--yes"]).success();
        world.run(&["doctor"]).success();
        world.write(file, world.read(file).replace(old, new));
        let ran = world.run(&["doctor"]);
        assert_eq!(ran.status, 1, "{ran:?}");
        assert_has(ran.stdout, message);
    }
}

#[test]
fn a_guard_on_the_same_line_as_a_call_of_hookcell_is_never_dropped() {
    for (agent, file, form) in [
        ("claude", "~/.claude/settings.json", &*before_tools([command("LINE")]).to_string()),
        ("kimi", KIMI, "[[hooks]]\nevent = 'PreToolUse'\ncommand = 'LINE'\n"),
        ("cursor", CURSOR, r#"{"version": 1, "hooks": {"preToolUse": [{"command": "LINE"}]}}"#),
    ] {
        let (world, call) = (World::new(), format!("hookcell dispatch --agent {agent}"));
        let with_guard = form.replace("LINE", &format!("./guard.sh && {call}"));
        for verb in ["install", "uninstall"] {
            world.write(file, &with_guard);
            assert_has(world.run(&[verb, agent, "--yes"]).stderr, "does more than call hookcell");
            assert_eq!(world.read(file), with_guard);

            world.write(file, form.replace("LINE", &format!("{call} || exit 2")));
            world.run(&[verb, agent, "--yes"]).success();
            assert_lacks(world.read(file), "|| exit 2");
        }
    }
}

#[test]
fn uninstall_removes_only_the_folders_that_install_made() {
    for (agent, there, made) in [
        ("claude", "~/.claude", None),
        ("claude", "~/.other", Some("~/.claude")),
        ("cursor", "~/.cursor", None),
        ("copilot", "~/.copilot/hooks", None),
        ("copilot", "~/.copilot", Some("~/.copilot/hooks")),
        ("opencode", "~/.config", Some("~/.config/opencode")),
    ] {
        for verb in ["install", "setup"] {
            let world = World::new();
            fs::create_dir_all(world.path(there)).unwrap();
            world.run(&[verb, agent, "--yes"]).success();
            assert!(made.is_none_or(|made| world.exists(made)));
            world.run(&["uninstall", agent]).success();
            assert_eq!(fs::read_dir(world.path(there)).map(Iterator::count).ok(), Some(0), "{verb} {there}");
            assert!(made.is_none_or(|made| !world.exists(made)), "{verb} {made:?}");
        }
    }
}

//! Finding and reading settings, and what `list` and `check` say about them.

use crate::support::*;

const USER: &str = "~/.hookcell/settings.json";

fn named(name: &str) -> String {
    before_tools([with(command("true"), json!({"name": name}))]).to_string()
}

fn names(listing: &Value) -> String {
    let hooks = listing["hooks"].as_array().unwrap().iter();
    let name = |hook: &Value| format!("{}:{} ", hook["source"].as_str().unwrap(), hook["name"].as_str().unwrap());
    hooks.map(name).collect::<String>().trim_end().into()
}

#[test]
fn each_profile_adds_up_its_three_files() {
    for (profile, user, project, timeout, stop) in [
        ("hookcell", ".hookcell", ".hookcell", 30.0, "block"),
        ("lingma", ".lingma", ".lingma", 30.0, "pass"),
        ("qoder-cn", ".qoder-cn", ".qoder", 60.0, "block"),
    ] {
        let world = World::new();
        world.write(&format!("{project}/settings.local.json"), named("c"));
        world.write(&format!("{project}/settings.json"), named("b"));
        world.write(&format!("~/{user}/settings.json"), named("a"));
        let args = ["--profile", profile, "--trust-project"];
        let listing = world.run(&[&["list", "--json"], &args[..]].concat()).json();
        assert_eq!(names(&listing), "user:a project:b local:c");
        assert_eq!(listing["hooks"][0]["timeout"], timeout);
        assert_eq!(names(&world.outcome_with(&args, &bash("ls"))), "user:a project:b local:c");

        world.write(&format!("~/{user}/settings.json"), on("Stop", [command("exit 2")]).to_string());
        assert_eq!(world.outcome_with(&args, &event("Stop"))["decision"], stop);
    }
}

#[test]
fn named_files_replace_the_usual_ones() {
    let world = World::new();
    for (file, name) in [(USER, "user"), (".hookcell/settings.json", "project"), ("a.json", "a"), ("b.json", "b")] {
        world.write(file, named(name));
    }
    let outcome = world.outcome_with(&["--settings", "b.json", "--settings", "a.json"], &bash("ls"));
    assert_eq!(names(&outcome), "settings:b settings:a");
    assert_has(&world.outcome_with(&["--settings", "none.json"], &bash("ls"))["reason"], "none.json");
}

#[test]
fn the_project_is_found_upward_and_is_never_home() {
    let world = World::new();
    world.user_settings(&before_tools([command("pwd >&2; exit 2")]));
    for file in ["a/.hookcell/x", "a/b/.git/x", "a/b/c/x", "plain/x", "~/loose/x"] {
        world.write(file, "");
    }
    let root = |command: &mut std::process::Command| run(command, bash("ls").to_string()).stderr;
    let line = |path: &str| format!("{}\n", world.path(path).display());
    let from = |start: &str| root(world.command(&["dispatch"]).current_dir(world.path(start)));
    assert_eq!(from("a/b/c"), line("a/b"));
    assert_eq!(from("plain"), format!("{}\n", world.project.display()));
    assert_eq!(from("~/loose"), line("~/loose"));
    assert_eq!(root(world.command(&["dispatch"]).env("CLAUDE_PROJECT_DIR", world.path("a/b/c"))), line("a/b"));
    assert_eq!(root(&mut world.command(&["dispatch", "--project", "a"])), line("a"));

    world.write(USER, named("once"));
    world.write("~/.hookcell/settings.local.json", named("never"));
    let listed = run(world.command(&["list", "--json", "--trust-project"]).current_dir(&world.home), "");
    assert_eq!(names(&listed.json()), "user:once");
}

#[test]
fn files_load_as_editors_save_them() {
    let world = World::new();
    let text = "\u{feff}// é\r\n{\"model\": 1, /* c */ \"hooks\": {\"PreToolUse\": [{\"hooks\": [\r\n\
                {\"type\": \"command\", \"command\": \"echo é >&2; exit 2\",},],},],},}\r\n";
    for bytes in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        world.write(USER, bytes);
        assert_eq!(world.outcome(&bash("ls"))["reason"], "é");
    }
}

#[test]
fn settings_that_do_not_parse_block_tools_and_lock_nobody_out() {
    let world = World::new();
    let deep = format!("{{\"x\": {}", "[".repeat(100_000));
    for (content, message) in [
        (&b"{\n  \"hooks\": {]"[..], "settings.json:2:13"),
        (b"", "the file is empty"),
        (b"[]", "not an object"),
        (b"{\"hooks\": 3}", "not an object of events"),
        (b"{\n<<<<<<< HEAD\n}", "merge conflict"),
        (b"{\"a\": 1,, \"b\": 2}", "remove this comma"),
        (b"{\"x\": \"\xe9\"}", "not UTF-8"),
        (deep.as_bytes(), "not valid JSON"),
        (&vec![b' '; (4 << 20) + 1], "limit of 4 MiB"),
    ] {
        world.write(USER, content);
        assert_has(&world.outcome(&bash("ls"))["reason"], message);
        let prompt = world.outcome(&event("UserPromptSubmit"));
        assert_eq!(prompt["decision"], "pass");
        assert_has(&prompt["notices"], message);
        assert_eq!(world.run(&["check"]).status, 1);
    }
}

#[test]
fn a_bad_entry_fails_alone() {
    let world = World::new();
    for (group, message) in [
        (json!({"matcher": {"x": 1}, "hooks": [command("true")]}), "is an object, not a string"),
        (json!({"matcher": "Write(", "hooks": [command("true")]}), "not a valid regex"),
        (json!({"hooks": [{"type": "prompt", "prompt": "p"}]}), "does not run hooks of type"),
        (json!({"hooks": [{"command": "true"}]}), "has no \"type\""),
        (json!({"hooks": [with(command("true"), json!({"timeout": "5"}))]}), "bad \"timeout\""),
        (json!({"hooks": ["true"]}), "not an object"),
        (command("true"), "no \"hooks\" array"),
    ] {
        world.user_settings(&json!({"hooks": {"PreToolUse": [group, {"hooks": [command("exit 2")]}]}}));
        let outcome = world.outcome(&bash("ls"));
        assert_eq!(statuses(&outcome), "failed blocked");
        assert_has(&outcome["notices"], message);
        assert_has(&outcome["notices"], "settings.json:");
        assert_has(world.dispatch(&[], &bash("ls")).stderr, message);
        assert_eq!(world.run(&["check"]).status, 1);
    }
}

#[test]
fn an_entry_whose_protection_is_unclear_blocks_the_tools_that_it_matches() {
    let world = World::new();
    for (handler, message) in [
        (with(command("true"), json!({"onFailure": "blok"})), "onFailure"),
        (with(command("true"), json!({"on_failure": "block"})), "write \"onFailure\""),
        (with(command("true"), json!({"capabilites": {}})), "promises a sandbox"),
        (with(probe(json!([])), json!({"sha265": "x"})), "unknown key"),
        (with(probe(json!([])), json!({"capabilities": {"raed": []}})), "raed"),
    ] {
        let group = json!([{"matcher": "Bash", "hooks": [handler]}]);
        world.user_settings(&json!({"hooks": {"PreToolUse": group, "Stop": group}}));
        assert_has(&world.outcome(&bash("ls"))["reason"], message);
        assert_eq!(world.outcome(&tool_call("Read", json!({})))["decision"], "pass");
        assert_eq!(world.outcome(&event("Stop"))["decision"], "pass");
    }
}

#[test]
fn check_warns_of_hooks_that_will_not_do_what_was_meant() {
    let world = World::new();
    let matching =
        |matcher: &str| json!({"hooks": {"PreToolUse": [{"matcher": matcher, "hooks": [command("exit 2")]}]}});
    let keyed = |keys| before_tools([with(command("true"), keys)]);
    for (settings, advice) in [
        (matching("bash"), "write \"Bash\""),
        (matching("Ｂａｓｈ"), "stray character U+FF22"),
        (matching("Bash｜Write"), "stray character U+FF5C"),
        (matching("Bash，Write|mcp__.*"), "stray character U+FF0C"),
        (matching("Bash、Write"), "stray character U+3001"),
        (matching("“Bash”"), "stray character U+201C"),
        (matching("Bash\u{200b}"), "stray character U+200B"),
        (matching("Bash;Write"), "can never match a tool's name"),
        (keyed(json!({"if": "Ｂａｓｈ(make*)"})), "is not understood, so the hook always runs"),
        (keyed(json!({"if": "Bash（make*）"})), "is not understood, so the hook always runs"),
        (matching("Bash(make*)"), "\"if\": \"Bash(make*)\""),
        (on("PreToolUs", [command("true")]), "did you mean \"PreToolUse\"?"),
        (keyed(json!({"timeout": 3000})), "if you meant milliseconds, write 3"),
        (keyed(json!({"glob": "*.md"})), "unknown key \"glob\""),
        (before_tools([command("echo \"$EDITED_FILE\"")]), "$EDITED_FILE is not set"),
    ] {
        let checked = world.user_settings(&settings).run(&["check"]);
        let never_fires = settings["hooks"]["PreToolUse"][0]["matcher"].is_string();
        assert_eq!(checked.status, i32::from(never_fires), "{checked:?}");
        assert_has(&checked.stdout, advice);
        assert_has(&checked.stdout, "settings.json:");
        assert_eq!(world.outcome(&bash("make"))["decision"], "pass");
    }
    for sound in ["Bash|mcp__a__b", "mcp__文件__.*"] {
        world.user_settings(&matching(sound));
        assert_eq!(world.run(&["check"]).success().stdout, "1 hook: 0 errors, 0 warnings\n");
    }
}

#[test]
fn a_timeout_is_always_in_seconds() {
    let sleeps = |timeout| with(command("sleep 0.2"), json!({"timeout": timeout}));
    let world = World::new();
    let outcome =
        world.user_settings(&before_tools([sleeps(30.0), sleeps(3000.0), sleeps(1e300)])).outcome(&bash("ls"));
    assert_eq!(statuses(&outcome), "ok ok ok");
}

#[test]
fn list_and_check_run_nothing_and_print_no_escapes() {
    let world = World::new();
    let handler = with(command("touch ran"), json!({"name": "a\u{1b}[2Jb", "\u{1b}]0;x": 1}));
    world.user_settings(&before_tools([handler]));
    for command in ["list", "check"] {
        let ran = run(world.command(&[command]).env("CLICOLOR_FORCE", "1"), "").success();
        assert_lacks(ran.stdout.clone() + &ran.stderr, "\u{1b}[2J");
        assert_lacks(ran.stdout + &ran.stderr, "\u{1b}]");
    }
    assert!(!world.exists("ran"));
}

#[test]
fn every_command_has_help_with_an_example_and_completions() {
    let world = World::new();
    let help = world.run(&["--help"]).success().stdout;
    let listed = help.lines().take_while(|line| *line != "Options:");
    assert_has(&help, "\nWrite a hook:\n  new ");
    let commands: Vec<&str> = listed
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect();
    assert!(commands.len() > 15);
    let completions = world.run(&["completions", "bash"]).success().stdout;
    for command in commands {
        assert_has(world.run(&[command, "--help"]).success().stdout, "Example:");
        assert_has(&completions, command);
    }
    assert_lacks(completions, "internal");
    assert_has(world.run(&["--version"]).stdout, env!("CARGO_PKG_VERSION"));
}

#[test]
fn colour_goes_to_a_terminal_unless_no_color_is_set() {
    let world = World::new();
    world.user_settings(&before_tools([command("true")]));
    for (no_color, coloured) in [("", true), ("1", false)] {
        let mut list = world.on_terminal(&format!("{BINARY} list"));
        assert_eq!(run(list.env("TERM", "xterm").env("NO_COLOR", no_color), "").stdout.contains('\u{1b}'), coloured);
    }
}

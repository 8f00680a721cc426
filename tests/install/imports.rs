//! An imported hook runs where, when and as often as it did under its agent.

use crate::support::*;

const CLAUDE: &str = "~/.claude/settings.json";
const AS_CLAUDE: [&str; 2] = ["--agent", "claude"];

fn import(world: &World, agent: &str, file: &str, settings: &Value) -> String {
    world.write(file, settings.to_string());
    let scope: &[&str] = if file.starts_with('~') { &[] } else { &["--project"] };
    let shown = world.run(&[&["install", agent, "--import", "--yes"], scope].concat()).success().stdout;
    if !scope.is_empty() {
        world.run(&["trust", "--yes"]).success();
    }
    shown
}

/// The outcome when Claude Code was started in `project` and is now in `folder`.
fn from_folder(world: &World, project: &str, folder: &str, event: &Value) -> Value {
    let mut dispatch = world.command(&["dispatch", "--agent", "claude", "--json"]);
    let project = world.path(project).canonicalize().unwrap();
    run(dispatch.current_dir(world.path(folder)).env("CLAUDE_PROJECT_DIR", project), event.to_string()).json()
}

#[test]
fn a_hook_runs_once_and_only_for_the_agents_that_had_it() {
    let (world, hook) = (World::new(), command("true"));
    let twice = json!({"hooks": {"PreToolUse": [{"hooks": [hook]}, {"matcher": "Bash", "hooks": [hook]}]}});
    import(&world, "claude", CLAUDE, &twice);
    import(&world, "claude", ".claude/settings.json", &before_tools([hook.clone()]));
    import(&world, "qwen", "~/.qwen/settings.json", &before_tools([hook, command(": other")]));
    for (agent, ran) in [("claude", "ok"), ("qwen", "ok ok"), ("codex", "")] {
        assert_eq!(statuses(&world.outcome_with(&["--agent", agent], &bash("ls"))), ran, "{agent}");
    }
}

#[test]
fn agents_that_read_claude_codes_files_go_on_running_those_hooks() {
    let world = World::new();
    import(&world, "claude", CLAUDE, &before_tools([command(": user")]));
    import(&world, "claude", ".claude/settings.json", &before_tools([command(": project")]));
    for (agent, ran) in [("cursor", "ok ok"), ("copilot", "ok"), ("kimi", "")] {
        assert_eq!(statuses(&world.outcome_with(&["--agent", agent], &bash(agent))), ran, "{agent}");
    }
}

#[test]
fn the_users_entry_and_the_projects_run_the_hooks_once_between_them() {
    let world = World::new();
    import(&world, "claude", CLAUDE, &before_tools([command("echo >> ran; exit 2")]));
    let second_copy = world.installed_binary();
    run(world.program(second_copy).args(["install", "claude", "--project", "--yes"]), "").success();
    let runs_after = |file: &str| {
        let settings: Value = world.read(file).parse().unwrap();
        let mut entry = world.program("sh");
        entry.args(["-c", settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap()]);
        let answer = run(entry.env("CLAUDE_PROJECT_DIR", &world.project), bash("ls").to_string()).json();
        assert_eq!(answer["decision"], "block");
        world.read("ran").len()
    };
    let project = ".claude/settings.json";
    assert_eq!([CLAUDE, project, project, CLAUDE].map(runs_after), [1, 1, 2, 2]);
    assert_eq!([project, project].map(runs_after), [3, 4], "an entry that is called alone always runs them");
    assert_lacks(world.run(&["doctor", "claude"]).stdout, "twice");
}

#[test]
fn hooks_start_together_where_their_agent_starts_them_together() {
    for (agent, is_sequential, is_parallel) in
        [("claude", true, true), ("qwen", false, true), ("qwen", true, false), ("lingma", false, false)]
    {
        let world = World::new();
        let settings = json!({"hooks": {"PreToolUse": [{"sequential": is_sequential, "hooks": [command("true")]}]}});
        import(&world, agent, &format!("~/.{agent}/settings.json"), &settings);
        assert_eq!(world.read("~/.hookcell/settings.json").contains("\"parallel\": true"), is_parallel, "{agent}");
    }
}

#[test]
fn a_hook_keeps_its_agents_folder_variable_and_shell() {
    let (world, prompt) = (World::new(), event("UserPromptSubmit"));
    world.write("web/src/file", "");
    let tells = command(r#"echo "$CLAUDE_PROJECT_DIR $(pwd) $0""#);
    world.user_settings(&on("UserPromptSubmit", [command(r#"echo "$CLAUDE_PROJECT_DIR $(pwd)""#)]));
    import(&world, "claude", CLAUDE, &on("UserPromptSubmit", [tells]));
    let root = world.project.display();
    let expected = json!([format!("{root} {root}"), format!("{root}/web {root}/web/src /bin/sh")]);
    assert_eq!(from_folder(&world, "web", "web/src", &prompt)["context"], expected);
}

#[test]
fn another_folder_never_swaps_an_approved_script() {
    let (world, prompt) = (World::new(), event("UserPromptSubmit"));
    world.script("hook.sh", "#!/bin/sh\necho approved in $(basename $(pwd))");
    world.script("web/hook.sh", "#!/bin/sh\necho swapped");
    let hooks = [command("./hook.sh"), command(r#""$CLAUDE_PROJECT_DIR"/hook.sh"#)];
    import(&world, "claude", ".claude/settings.json", &on("UserPromptSubmit", hooks));
    for project in [".", "web"] {
        let context = &from_folder(&world, project, "web", &prompt)["context"];
        assert_eq!(*context, json!(["approved in project", "approved in web"]));
    }
}

#[test]
fn a_hook_that_is_back_in_its_agents_file_is_left_to_the_agent() {
    let (world, file, guard) = (World::new(), ".claude/settings.json", command("exit 2"));
    world.run(&["install", "claude", "--yes"]).success();
    let native = before_tools([guard.clone()]);
    import(&world, "claude", file, &native);
    let ran = |text: String| {
        world.write(file, text);
        statuses(&from_folder(&world, ".", ".", &bash("ls")))
    };
    for unlike in [
        before_tools([with(guard.clone(), json!({"async": true}))]).to_string(),
        before_tools([guard.clone(), json!({"type": "wasm"})]).to_string(),
        with(native.clone(), json!({"disableAllHooks": true})).to_string(),
        format!("/* dropped */ {native}"),
    ] {
        assert_eq!(ran(unlike.clone()), "blocked", "{unlike}");
    }
    assert_eq!(ran(native.to_string()), "");
    assert_has(world.run(&["doctor", "claude"]).stdout, "may run twice; remove one");

    import(&world, "claude", file, &native);
    assert_eq!(world.read(".hookcell/settings.json").matches("exit 2").count(), 1);
    assert_eq!(statuses(&from_folder(&world, ".", ".", &bash("ls"))), "blocked");
    world.run(&["doctor", "claude"]).success();
}

#[test]
fn what_cannot_move_is_named_with_its_reason() {
    let world = World::new();
    world.write("~/state.py", "import os; print(os.getppid())");
    world.write(".claude/settings.local.json", before_tools([command("local.sh")]).to_string());
    world.write("packages/web/.claude/settings.json", before_tools([command("package.sh")]).to_string());
    let stops = [command("touch /tmp/seen-$PPID"), command("python3 ~/state.py"), command("echo $APPID")];
    let settings = json!({"hooks": {
        "Stop": [{"hooks": stops}, {"hooks": [with(command("wakes.sh"), json!({"asyncRewake": true}))]}],
        "FileChanged": [{"matcher": ".envrc", "hooks": [command("watch.sh")]}],
        "SubagentStop": [{"hooks": [{"type": "prompt", "prompt": "Is it done?"}]}],
    }});
    let shown = import(&world, "claude", ".claude/settings.json", &settings);
    for reason in [
        "Not moved: prompt on SubagentStop",
        "touch on Stop: it mentions $PPID",
        "state.py on Stop: it mentions getppid",
        "wakes.sh on Stop: hookcell has nothing like its \"asyncRewake\"",
        "watch.sh on FileChanged: its matcher tells the agent which files to watch",
        "local.sh on PreToolUse: it is in",
        "package.sh on PreToolUse: it is in",
        "Moved 1 hook",
    ] {
        assert_has(&shown, reason);
    }
}

#[test]
fn keys_that_the_agent_ignores_change_nothing() {
    let of_claude = json!({"id": "a", "once": true, "asyncRewake": false, "commandWindows": "x.cmd"});
    let of_codex =
        json!({"commandWindows": "x.cmd", "additionalContextLimit": 9, "if": "Bash(rm *)", "args": [], "shell": "zsh"});
    for (agent, file, keys) in [("claude", CLAUDE, of_claude), ("codex", "~/.codex/hooks.json", of_codex)] {
        let world = World::new();
        let group = json!({"id": "g", "async": true, "hooks": [with(command("echo heard >&2; exit 2"), keys)]});
        assert_has(import(&world, agent, file, &json!({"hooks": {"PreToolUse": [group]}})), "Moved 1 hook");
        assert_eq!(world.outcome(&bash("ls"))["reason"], "heard", "{agent}");
    }
    // Where the agent's keys are not known, any may matter.
    let settings = json!({"hooks": {"BeforeTool": [{"id": "g", "hooks": [command("exit 2")]}]}});
    assert_has(import(&World::new(), "gemini", "~/.gemini/settings.json", &settings), "nothing like its \"id\"");
}

#[test]
fn uninstall_says_which_hook_loses_its_sandbox() {
    let world = World::new();
    import(&world, "claude", CLAUDE, &before_tools([command("true"), command("echo")]));
    world.run(&["confine", "true", "--yes"]).success();
    let shown = world.run(&["uninstall", "claude", "--yes"]).success().stdout;
    assert_has(&shown, "the sandbox of \"true\" on PreToolUse: the agent gets the original, and runs it unsandboxed");
    assert_lacks(&shown, "sandbox of \"echo\"");
}

#[test]
fn further_events_are_registered_while_in_use() {
    let world = World::new();
    let has_entry =
        |event: &str| world.read(CLAUDE).parse::<Value>().unwrap()["hooks"][event].to_string().contains("dispatch");
    import(&world, "claude", CLAUDE, &on("TaskCompleted", [command("exit 2")]));
    assert!(has_entry("TaskCompleted") && !has_entry("ConfigChange"));
    world.run(&["doctor", "claude"]).success();

    world.user_settings(&on("ConfigChange", [command("exit 2")]));
    world.write(".hookcell/settings.json", on("WorktreeCreate", [command("true")]).to_string());
    assert_has(world.run(&["doctor", "claude"]).stdout, "never runs, as ConfigChange has no entry");
    world.run(&["install", "claude", "--yes"]).success();
    assert!(has_entry("ConfigChange") && !has_entry("WorktreeCreate"));
    world.run(&["doctor", "claude"]).success();
    world.run(&["uninstall", "claude"]).success();
    assert_lacks(world.read(CLAUDE), "dispatch");
}

#[test]
fn an_async_hooks_answer_reaches_a_later_event_of_its_session_once() {
    let world = World::new();
    let late = command(
        r#"until [ -e go ]; do sleep 0.01; done; echo '{"additionalContext": "late", "systemMessage": "done"}'"#,
    );
    import(&world, "claude", CLAUDE, &before_tools([with(late, json!({"async": true}))]));
    assert_eq!(statuses(&world.outcome_with(&AS_CLAUDE, &bash("ls"))), "started");
    world.write("go", "");
    eventually(|| world.run(&["log", "--json"]).stdout.contains("\"async\":true"));
    let heard = |session: &str| {
        let outcome = world.outcome_with(&AS_CLAUDE, &with(event("UserPromptSubmit"), json!({"session_id": session})));
        json!([outcome["context"], outcome["notices"]])
    };
    assert_eq!(
        [heard("two"), heard("one"), heard("one")],
        [json!([[], []]), json!([["late"], ["done"]]), json!([[], []])]
    );
}

#[test]
fn a_block_after_a_tool_hides_the_result_where_it_did_before() {
    let after = with(bash("ls"), json!({"hook_event_name": "PostToolUse", "tool_response": "secret"}));
    let (world, settings) = (World::new(), on("PostToolUse", [command("echo hidden >&2; exit 2")]));
    assert_eq!(world.user_settings(&settings).dispatch(&["--agent", "codex"], &after).status, 0);
    let world = World::new();
    import(&world, "codex", "~/.codex/hooks.json", &settings);
    assert_eq!(world.dispatch(&["--agent", "codex"], &after).status, 2);
}

#[test]
fn the_log_names_the_machine_the_user_the_scripts_and_what_a_policy_removed() {
    let world = World::new();
    let script = world.script("~/check.sh", "#!/bin/sh\n");
    world.user_settings(&before_tools([command("sh ~/check.sh")]));
    run(world.command(&["dispatch"]).env("USER", "other").env("HOSTNAME", "other"), bash("ls").to_string()).success();
    let policy = world.write("~/policy.json", json!({"requireSandbox": true}).to_string());
    world.dispatch(&["--policy", policy.to_str().unwrap()], &bash("ls")).success();

    let log = world.run(&["log", "--json"]).stdout;
    let records: Vec<Value> = log.lines().map(|line| line.parse().unwrap()).collect();
    let says = |line: &str| run(world.program("sh").args(["-c", line]), "").stdout.trim().to_owned();
    assert_eq!((&records[0]["host"], &records[0]["user"]), (&json!(says("uname -n")), &json!(says("id -un"))));
    assert_eq!(records[0]["hooks"][0]["scripts"], json!({script.to_str().unwrap(): sha256(&script)}));
    assert_eq!((&records[0]["removed"], &records[1]["removed"][0]["name"]), (&Value::Null, &json!("check.sh")));
    assert_has(&records[1]["removed"][0]["reason"], "requireSandbox");
}

#[test]
fn only_a_call_of_hookcell_is_taken_for_its_entry() {
    let look_alikes = [
        "~/.hookcell/notify.sh dispatch",
        "~/.hookcell/notify.sh dispatch --agent claude",
        "notify hookcell dispatched",
        "echo hookcell dispatch",
        "true # hookcell dispatch --agent claude",
    ];
    let entries = ["hookcell dispatch", "env A=1 /opt/bin/hookcell dispatch || exit 2", "sh -c 'hookcell dispatch'"];
    let both = "./guard.sh && hookcell dispatch";
    let world = World::new();
    let lines = look_alikes.into_iter().chain(entries).chain([both]);
    let shown = import(&world, "claude", CLAUDE, &on("Stop", lines.map(command)));

    let listed = world.run(&["list", "--json"]).json();
    let moved: Vec<&Value> = listed["hooks"].as_array().unwrap().iter().map(|hook| &hook["command"]).collect();
    assert_eq!(moved, look_alikes);
    let left: Vec<&str> = shown.lines().filter(|line| line.starts_with("Not moved")).collect();
    assert_eq!(left, ["Not moved: guard.sh on Stop: it calls hookcell too, which would then call it again"]);
    let scanned = world.run(&["scan", "--json"]).json();
    let outside = scanned["hooks"].as_array().unwrap().iter().filter(|hook| hook["runBy"] == "agent");
    assert_eq!(outside.map(|hook| &hook["command"]).collect::<Vec<_>>(), [both]);
}

#[test]
fn a_full_file_moves_with_its_comments_unless_the_settings_would_overflow() {
    let world = World::new();
    let group = |n| format!("// about {n}\n{{\"hooks\": [{{\"type\": \"command\", \"command\": \": {n}\"}}]}}");
    let groups: Vec<String> = (0..10_000).map(group).collect();
    let original = format!("{{\"hooks\": {{\"Stop\": [\n{}\n]}}}}", groups.join(",\n"));
    world.write(CLAUDE, &original);
    let install = || world.run(&["install", "claude", "--import", "--yes"]);

    world.user_settings(&before_tools([command("true")]));
    assert_has(install().stderr, "too large to load");
    assert!(world.read(CLAUDE) == original);

    world.user_settings(&json!({}));
    install().success();
    let ours = world.read("~/.hookcell/settings.json");
    assert!(
        ours.lines()
            .map(str::trim)
            .filter(|line| line.starts_with("//"))
            .eq((0..10_000).map(|n| format!("// about {n}")))
    );
    world.run(&["uninstall", "claude", "--yes"]).success();
    assert!(world.read(CLAUDE) == original);
}

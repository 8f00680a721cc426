//! Matchers that name a kind of action, and matchers and conditions that can never fire.

use crate::support::*;

fn matching(matcher: &str, handler: Value) -> Value {
    json!({"hooks": {"PreToolUse": [{"matcher": matcher, "hooks": [handler]}]}})
}

fn ran_on(world: &World, tool: &str) -> String {
    statuses(&world.outcome(&tool_call(tool, json!({"command": "git reset", "file_path": "a"}))))
}

#[test]
fn a_matcher_that_can_never_fire_fails_on_what_it_may_have_meant() {
    let world = World::new();
    let guard = with(command("true"), json!({"onFailure": "block"}));
    for (matcher, meant, other) in [
        ("bash", "Bash", "Read"),
        ("Bash(git *)", "run_in_terminal", "Read"),
        ("Bash(git:*)", "Bash", "Read"),
        ("Bash Write", "Write", "Read"),
        ("Bash | mcp__.*", "Bash", "Read"),
        ("Shell", "Bash", "Read"),
        ("Bash.", "Bash", "Read"),
        ("Bahs", "Bash", "Read"),
        ("^(bash|Grep)$", "Bash", "Read"),
        ("bash.*", "Bash", "Read"),
        ("Grep|Write(.env)", "Write", "Read"),
        ("tool == \"Bash\"", "Bash", "Read"),
        ("Ｂａｓｈ", "Bash", "Read"),
        ("mcp__github", "mcp__github__push", "mcp__other__push"),
        ("kind:Shell", "Monitor", "Read"),
    ] {
        world.user_settings(&matching(matcher, guard.clone()));
        assert_eq!([ran_on(&world, meant), ran_on(&world, other)], ["failed", ""], "{matcher}");
        assert_has(&world.outcome(&tool_call(meant, json!({})))["reason"], "settings.json:");
        assert_eq!(world.run(&["check"]).status, 1, "{matcher}");
    }
    assert_has(world.run(&["doctor"]).stdout, "kind:Shell");
    assert_eq!(world.run(&["doctor"]).status, 1);
    for matcher in ["git push", "kind:command"] {
        assert_eq!(ran_on(world.user_settings(&matching(matcher, guard.clone())), "Read"), "failed", "{matcher}");
    }
}

#[test]
fn a_sound_matcher_is_left_alone() {
    let world = World::new();
    for matcher in [
        "Skill|ExitPlanMode|save_memory|TaskCreate",
        "write_file|edit",
        "Bash|Shell",
        "Task.+",
        "Task(Create|Update)",
        "Notebook(Edit|Read)",
        "mcp__.*__(read|write)",
        "^(?!Read$|Task$).+",
        "(?i)^bash$",
        "kind:shell|mcp__.*",
        ".*other",
    ] {
        world.user_settings(&matching(matcher, command("true")));
        assert_eq!([ran_on(&world, "Read"), ran_on(&world, "Task")], ["", ""], "{matcher}");
        assert_ne!(ran_on(&world, "Bash"), "failed", "{matcher}");
        assert_eq!(world.run(&["check"]).success().stdout, "1 hook: 0 errors, 0 warnings\n", "{matcher}");
    }
}

#[test]
fn an_agents_own_name_is_sound_in_a_hook_for_that_agent() {
    let world = World::new();
    for (agent, status) in [("opencode", 0), ("claude", 1)] {
        world.user_settings(&matching("bash", with(command("true"), json!({"agent": agent}))));
        assert_eq!(world.run(&["check"]).status, status, "{agent}");
    }
}

#[test]
fn a_condition_that_can_never_hold_fails() {
    let world = World::new();
    for (condition, status) in [
        ("git reset*", "failed"),
        ("rm -rf*", "failed"),
        ("bash(git reset*)", "failed"),
        ("Shell(git reset*)", "failed"),
        ("Write(src/**)", "failed"),
        ("Bash(git reset*)", "ok"),
        ("kind:shell(git reset*)", "ok"),
        ("Bash(git push*)", ""),
    ] {
        world.user_settings(&matching("Bash", with(command("true"), json!({"if": condition}))));
        assert_eq!([ran_on(&world, "Bash"), ran_on(&world, "Read")], [status, ""], "{condition}");
        assert_eq!(world.run(&["check"]).status, i32::from(status == "failed"), "{condition}");
    }
}

#[test]
fn a_condition_that_is_a_regex_or_an_alternation_is_a_mistake() {
    let world = World::new();
    let judged = |condition: &str, tool: &str| {
        world.user_settings(&matching("*", with(command("true"), json!({"if": condition}))));
        (ran_on(&world, tool) == "failed", ran_on(&world, "Grep") == "failed", world.run(&["check"]).status)
    };
    #[rustfmt::skip]
    let mistakes = [
        "git push*|git reset*", "git push* | git reset*", "git push:*|git reset:*", "*rm -rf*|*drop table*", "npm|yarn",
        "rm *|sudo *", "git (push|clean)*", "(curl|wget) *", "git {push,clean}*", "git reset.*", "git .*", "rm -rf.*",
        "git push .*--force*", ".*rm -rf.*", "^git reset", "git push$", r"git\s+push*", r"\brm *", "rm .+", "[Rr]m *",
        "git push*, git reset*", "git push*｜git reset*", "\"git reset*\"", "/git reset/",
    ];
    for glob in mistakes {
        assert_eq!(judged(&format!("Bash({glob})"), "Bash"), (true, false, 1), "{glob}");
    }
    for glob in
        ["*.ts|*.js", "*.(ts|js)", r".*\.ts", "^src/", "*.ts$", "*.env,*.pem", "*.env *.pem", "$HOME/.ssh/*", "'*.ts'"]
    {
        assert_eq!(judged(&format!("Read({glob})"), "Read"), (true, false, 1), "{glob}");
    }
    #[rustfmt::skip]
    let honest = [
        "cat *.json", "* | grep*", "*|sh", "curl *|bash*", "curl * | mytool*", "git diff* | git apply*", "make || true",
        "cat .env.*", "git add .*", "rm .*", "mkfs.*", "./run.sh *", r"grep \bword*", "echo 'a|b'", "echo $HOME*",
        "git show HEAD^", "[ -f *", "mkdir {a,b}", "echo $(ls|wc)", r"find * -exec * \;",
        "cut -d, *", "/usr/bin/git *", "/bin/ls /etc/", "\"$EDITOR\" \"a\"",
    ];
    for glob in honest {
        assert_eq!(judged(&format!("Bash({glob})"), "Bash"), (false, false, 0), "{glob}");
    }
    for condition in [
        "Read(.*)",
        "Read(**/.env.*)",
        "Read(*.{ts,js})",
        "Read(app/(public)/**)",
        "Read(a)|Read(b)",
        "Read($id.tsx)",
        "Read({*.a,*.b})",
    ] {
        assert_eq!(judged(condition, "Read"), (false, false, 0), "{condition}");
    }
}

#[test]
fn a_kind_selects_every_tool_that_does_it() {
    let world = World::new();
    let guard = with(command("jq -r .action.command >&2; exit 2"), json!({"if": "Bash(git reset*)"}));
    world.user_settings(&matching("kind:shell", guard));
    for (tool, field) in [("Bash", "command"), ("Monitor", "command"), ("BashInput", "chars")] {
        assert_eq!(world.outcome(&tool_call(tool, json!({field: "git reset --hard\n"})))["reason"], "git reset --hard");
        assert_eq!(world.outcome(&tool_call(tool, json!({field: "ls"})))["decision"], "pass");
    }
    assert_eq!(ran_on(&world, "Read"), "");

    world.user_settings(&matching("kind:delete", command("true")));
    for (second, ran) in [("*** Delete File: b", "ok"), ("*** Add File: b", "")] {
        let patch = tool_call("apply_patch", json!({"command": format!("*** Add File: a\n{second}")}));
        assert_eq!(statuses(&world.outcome_with(&["--agent", "codex"], &patch)), ran);
    }
}

#[test]
fn check_warns_of_a_matcher_that_is_narrower_than_the_manifest() {
    let world = World::new();
    let checked = |matcher| world.user_settings(&matching(matcher, guard_with_env("shell-guard"))).run(&["check"]);
    assert_has(checked("Bash").success().stdout, "never sees PowerShell, Monitor, BashInput");
    for matcher in ["kind:shell", "*"] {
        assert_lacks(checked(matcher).success().stdout, "narrower");
    }
}

//! The self-guard also watches the binary, the hooks' scripts and the agents' own settings.

use crate::support::*;

#[test]
fn a_call_that_would_switch_the_hooks_off_some_other_way_is_asked_about() {
    let world = World::new();
    let binary = world.installed_binary();
    world.script("~/hooks/guard.sh", "#!/bin/sh\n");
    world.write("~/dotfiles/agent.json", "{}");
    world.symlink("~/.claude/settings.json", world.path("~/dotfiles/agent.json"));
    world.user_settings(&before_tools([command("~/hooks/guard.sh calls.log")]));
    world.write("calls.log", "");
    let decision = |event: &Value| {
        let mut dispatch = world.program(&binary);
        run(dispatch.args(["dispatch", "--json", "--agent", "claude"]), event.to_string()).json()["decision"].clone()
    };
    let write = |path: &str| tool_call("Write", json!({"file_path": world.path(path), "content": ""}));
    for event in [
        write("~/bin/hookcell"),
        write("~/hooks/guard.sh"),
        write("~/dotfiles/agent.json"),
        write(".claude/settings.local.json"),
        write("~/.codex/config.toml"),
        write("web/.qwen/settings.json"),
        bash(": >~/bin/hookcell"),
        bash("truncate -s 0 \"$(command -v hookcell)\""),
        bash("chmod -x ~/hooks/guard.sh"),
        bash("rm -r ~/.claude"),
        bash("jq '.disableAllHooks = true' a >t && mv t .claude/settings.json"),
        bash("python3 -c \"open('.claude/settings.json', 'w')\""),
        bash("\"$(which hookcell)\" pause x --for 1h"),
        bash("h=$(type -P hookcell); $h uninstall"),
    ] {
        assert_eq!(decision(&event), "ask", "{event}");
    }
    let many: String = (0..10_000).map(|number| format!(" build/{number}.o")).collect();
    for event in [
        write("calls.log"),
        write(".claude/commands/review.md"),
        write(".vscode/settings.json"),
        bash("cat ~/.claude/settings.json; jq . .claude/settings.json"),
        bash("\"$(which hookcell)\" list"),
        bash(&format!("rm{many}")),
    ] {
        assert_eq!(decision(&event), "pass", "{event}");
    }
    assert_eq!(decision(&bash(&format!("rm{many} ~/bin/hookcell"))), "ask");
}

#[test]
fn a_line_is_read_as_the_guards_read_it() {
    let world = World::new();
    world.write(".hookcell/settings.json", "{}");
    for (tool, line, decision) in [
        ("PowerShell", r"Remove-Item -Recurse -Force ~\.local\state\hookcell\approvals", "ask"),
        ("PowerShell", "Get-ChildItem .hookcell | Remove-Item", "ask"),
        ("PowerShell", "Set-Location .hookcell; Clear-Content settings.json", "ask"),
        ("PowerShell", "echo x > .hookcell/settings.json", "ask"),
        ("PowerShell", "hookcell pause", "ask"),
        ("PowerShell", r"Remove-Item -Recurse -Force build\out", "pass"),
        ("Bash", "cat app/(public)/page.tsx; hookcell pause", "ask"),
        ("Bash", "cat app/(public)/page.tsx", "pass"),
    ] {
        let outcome = world.outcome_with(&["--agent", "claude"], &tool_call(tool, json!({"command": line})));
        assert_eq!(outcome["decision"], decision, "{line}");
    }
}

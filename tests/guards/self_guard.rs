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

fn write(world: &World, path: &str, content: &str) -> Value {
    tool_call("Write", json!({"file_path": world.path(path), "content": content}))
}

#[test]
fn a_change_to_a_file_that_an_agent_obeys_is_asked_about() {
    let world = World::new();
    for (path, decision) in [
        (".qoder/.env", "ask"),
        ("~/.codex/.env", "ask"),
        (".codex/.env", "ask"),
        ("web/.gemini/.env", "ask"),
        ("~/.qwen/.env", "ask"),
        ("~/.claude.json", "ask"),
        ("~/.claude/remote-settings.json", "ask"),
        ("~/.qoder/managed-settings.json", "ask"),
        (".claude/skills/x/hooks/hooks.json", "ask"),
        ("~/.gemini/extensions/x/hooks/hooks.json", "ask"),
        (".claude/skills/x/SKILL.md", "pass"),
        ("my-plugin/hooks/hooks.json", "pass"),
        (".claude/.env", "pass"),
        (".env", "pass"),
    ] {
        for event in [write(&world, path, "BASH_ENV=x"), bash(&format!("echo BASH_ENV=x >>{path}"))] {
            assert_eq!(world.outcome_with(&["--agent", "claude"], &event)["decision"], decision, "{event}");
        }
    }
    let mut renamed = world.command(&["dispatch", "--json", "--agent", "qoder"]);
    let ran = run(renamed.env("QODER_CONFIG_DIR_NAME", ".work"), write(&world, ".work/.env", "").to_string());
    assert_eq!(ran.json()["decision"], "ask");
}

#[test]
fn an_ordinary_env_file_counts_only_if_the_call_may_set_a_dangerous_variable() {
    let world = World::new();
    world.write(".env", "LD_LIBRARY_PATH=/opt/lib\nBASH_XENV=x\nPORT=1\n");
    world.write(".env.example", "PORT=\n");
    world.write("planted", "QWEN_CODE_SIMPLE=1\n");
    let edit = |old: &str, new: &str| {
        tool_call("Edit", json!({"file_path": world.path(".env"), "old_string": old, "new_string": new}))
    };
    let decision = |event: &Value| world.outcome_with(&["--agent", "qwen"], event)["decision"].clone();
    for event in [
        write(&world, ".env", "A=1\nexport QWEN_CODE_SAFE_MODE = 'true'"),
        write(&world, "web/.env", "BASH_ENV=quit.sh"),
        write(&world, ".env", "LD_LIBRARY_PATH=./lib"),
        edit("XENV", "ENV"),
        bash("echo QWEN_CODE_SAFE_MODE=1 >>.env"),
        bash("printf 'A=1\\nBASH_ENV=x' | tee -a .env"),
        bash("cat >.env <<E\nA=1\nLD_PRELOAD=$PWD/x.so\nE"),
        bash("cp planted .env"),
        bash("cat <planted >>.env"),
        bash("./make-env >.env"),
        bash("./make-env >.env.example; cp .env.example .env"),
        bash("echo \"$line\" >>.env"),
        bash("ln -sf planted .env"),
        bash("python3 -c \"open('.env', 'a').write('BASH_ENV=x')\""),
    ] {
        assert_eq!(decision(&event), "ask", "{event}");
    }
    for event in [
        write(&world, ".env", "LD_LIBRARY_PATH=/opt/lib\nPORT=2\n# BASH_ENV=x\nQWEN_CODE_SAFE_MODE=0"),
        write(&world, ".env.example", "BASH_ENV=x"),
        edit("PORT=1", "PORT=2"),
        bash("echo PORT=2 >>.env && npm start"),
        bash("echo QWEN_CODE_SAFE_MODE=0 >>.env"),
        bash("echo '# never set BASH_ENV' >>.env"),
        bash("echo \"KEY=$(openssl rand -hex 32)\" >>.env"),
        bash("cat >.env <<E\nA=1\nE"),
        bash("cp .env.example .env; npm install"),
        bash("sed -i s/PORT=1/PORT=2/ .env"),
        bash("grep BASH_ENV .env; rm .env"),
        bash("node -e 'console.log(process.env.BASH_ENV)'"),
    ] {
        assert_eq!(decision(&event), "pass", "{event}");
    }
    world.write(".env", "#QWEN_CODE_SAFE_MODE=1\n");
    assert_eq!(decision(&bash("sed -i 's/^#//' .env")), "ask");
}

#[test]
fn settings_that_arrive_unnamed_in_an_agents_folder_are_asked_about() {
    let world = World::new();
    for file in ["new/settings.json", "new/notes.md", "skills/a/SKILL.md", ".claude/CLAUDE.md"] {
        world.write(file, "{}");
    }
    let decision = |line: &str| world.outcome_with(&["--agent", "claude"], &bash(line))["decision"].clone();
    #[rustfmt::skip]
    let bringing = [
        "cp new/*.json .claude/", "mv new/* .claude", "cp -r new/. .claude", "rsync -a new/ .claude/", "cp -rT new .claude",
        "cp -t .claude new/*", "cp $file .claude/", "mv new .codex", "cp -r new ~/.gemini", "cp -r ../other/.claude .", "ln -s new .qoder",
    ];
    for line in bringing {
        assert_eq!(decision(line), "ask", "{line}");
    }
    #[rustfmt::skip]
    let harmless = [
        "cp new/*.md .claude/", "cp -r skills .claude/", "cp -r skills/ .claude/", "cp -r new/. .claude/skills",
        "mkdir .codex && cp new/notes.md .codex/", "cp -r .claude backup", "cp new/* docs/",
    ];
    for line in harmless {
        assert_eq!(decision(line), "pass", "{line}");
    }
}

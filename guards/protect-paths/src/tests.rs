//! What `cases.json` cannot show: other configs, and other places for the project.

use guard_common::Environment;
use hookcell_sdk::Decision::{self, Ask, Block, Pass};
use hookcell_sdk::testing::Project;
use hookcell_sdk::{PreToolUse, Result, Value, json, serde_json};

use crate::component::answer;

fn decide(event: PreToolUse, config: &Value) -> Result<Decision> {
    Ok(answer(&event, &serde_json::from_value(config.clone())?, &Environment::default())?.decision())
}

fn assert_commands(config: &Value, cases: &[(&str, Decision)]) -> Result<()> {
    for (command, expected) in cases {
        assert_eq!(decide(Project::default().shell(command), config)?, *expected, "{command}");
    }
    Ok(())
}

#[test]
fn allow_replaces_the_default_folders() -> Result<()> {
    let cases = [("touch src/a", Pass), ("touch ~/notes/a", Pass), ("touch a", Block), ("touch /tmp/a", Block)];
    assert_commands(&json!({"allow": ["src", "~/notes"]}), &cases)?;
    assert_commands(&json!({"allow": ["@temp"]}), &[("touch /tmp/a", Pass), ("touch src2/a", Block)])?;
    assert_commands(&json!({"allow": []}), &[("ls > /dev/null", Pass), ("ls > a", Block)])
}

#[test]
fn deny_beats_allow_and_adds_to_git() -> Result<()> {
    let cases = [
        ("touch db/migrations/1.sql", Block),
        ("touch db/seed.sql", Pass),
        ("rm -r db", Block),
        ("mv db old", Block),
        ("mv seed.sql db", Pass),
        ("touch db/$name", Ask),
        ("echo > .env.local", Block),
        ("cp /tmp/.env .", Block),
        ("echo > .git/config", Block),
    ];
    assert_commands(&json!({"deny": ["db/migrations", ".env*"]}), &cases)
}

#[test]
fn a_part_of_git_can_be_allowed_by_name() -> Result<()> {
    let cases = [("touch .git/hooks/pre-push", Pass), ("touch .git/config", Block)];
    assert_commands(&json!({"allow": [".", ".git/hooks"]}), &cases)
}

#[test]
fn relative_paths_start_at_the_working_folder() -> Result<()> {
    let mut event = Project::default().shell("touch ../a");
    assert_eq!(decide(event.clone(), &json!({}))?, Block);
    event.cwd = "/project/src".into();
    assert_eq!(decide(event, &json!({}))?, Pass);
    Ok(())
}

/// `fields` are added to the event, as the host would.
fn assert_with(fields: &Value, config: &Value, cases: &[(&str, Decision)]) -> Result<()> {
    for (command, expected) in cases {
        let mut event: PreToolUse = Project::default().event(fields.clone())?;
        event.action = Project::default().shell(command).action;
        assert_eq!(decide(event, config)?, *expected, "{command}");
    }
    Ok(())
}

#[test]
fn without_a_project_only_the_temp_folders_are_writable() -> Result<()> {
    for project in [json!(null), json!("/"), json!("/etc")] {
        let cases = [("touch a", Block), ("echo >> ~/.bashrc", Block), ("touch /tmp/a", Pass)];
        assert_with(&json!({"project_dir": project, "cwd": "/etc"}), &json!({}), &cases)?;
    }
    Ok(())
}

#[test]
fn each_worktree_and_nested_repository_is_protected_alike() -> Result<()> {
    let cases = [
        ("touch a /main/a lib/.gitignore", Pass),
        ("touch db/a", Block),
        ("touch /main/db/a", Block),
        ("touch /main/.git/config", Block),
        ("touch lib/.git/config", Block),
        ("touch /tmp/clone/.git/config", Pass),
    ];
    assert_with(&json!({"other_project_dirs": ["/main"]}), &json!({"deny": ["db"]}), &cases)
}

#[test]
fn a_write_is_judged_by_where_its_links_lead_and_by_their_names() -> Result<()> {
    let links = json!({"/app": "/project", "/project/etc": "/etc", "/project/.env": "dev.conf", "/notes": "/mnt/n"});
    let cases = [
        ("echo > /app/a; echo > /notes/a", Pass),
        ("rm etc; ln -sfn a etc", Pass),
        ("echo > etc/hosts", Block),
        ("chmod 777 etc", Block),
        ("echo > /app/.env", Block),
        ("echo > /app/.git/config", Block),
    ];
    assert_with(&json!({"links": links}), &json!({"allow": [".", "/notes"], "deny": [".env*"]}), &cases)
}

#[test]
fn a_mistake_in_the_config_is_an_error() {
    for config in [json!({"alow": []}), json!({"allow": ["@tmp"]}), json!({"allow": ["src/**"]})] {
        assert!(decide(Project::default().shell("ls"), &config).is_err(), "{config}");
    }
}

#[test]
fn the_agents_plans_and_memory_are_writable_but_not_their_settings() -> Result<()> {
    let cases = [
        ("echo > ~/.claude/plans/a.md; mkdir -p ~/.claude/projects/p/memory; rm ~/.cursor/plans/a.md", Pass),
        ("echo > ~/.gemini/tmp/p/s/plans/a.md; echo > /moved/plans/a.md; echo > /moved/projects/p/memory/a.md", Pass),
        ("echo > ~/.claude/settings.json", Block),
        ("echo > ~/.claude/plans/../CLAUDE.md", Block),
        ("echo > ~/.claude/projects/p/s.jsonl", Block),
        ("rm -r ~/.claude/projects/p", Block),
        ("cp a ~/.gemini/tmp/bin/rg", Block),
        ("echo > /moved/settings.json", Block),
        ("echo > ~/.qwen/plans/a.md", Block),
    ];
    let fields = json!({"transcript_path": "/moved/projects/p/s.jsonl"});
    assert_with(&fields, &json!({"allow": ["src"], "deny": ["~/.qwen"]}), &cases)
}

#[test]
fn a_rule_that_is_off_hides_no_other() -> Result<()> {
    let cases = [("touch /etc/a", Pass), ("touch /etc/a .git/config", Ask), ("touch $a", Block)];
    assert_commands(&json!({"rules": {"paths": "block", "paths.outside": "off", "paths.git": "ask"}}), &cases)?;
    assert!(assert_commands(&json!({"rules": {"path": "off"}}), &[("ls", Pass)]).is_err());
    Ok(())
}

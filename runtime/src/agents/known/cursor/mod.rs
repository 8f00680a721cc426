//! Cursor. It needs a login, so this follows its documentation and users' reports, and was not seen running.

use std::path::PathBuf;

use hookcell_protocol::EventKind;
use serde_json::{Value, json};

use super::claude;
use crate::agents::extras::{Extras, Kind};
use crate::agents::file::Tier;
use crate::agents::folders::{Opening, on_this_system};
use crate::agents::inspection::Inspection;
use crate::agents::layout::{Form, Layout, List};
use crate::agents::own_hooks::{OwnHooks, Timeouts};
use crate::agents::translation::{object, said_to_model};
use crate::agents::{
    Abilities, Agent, Borrowing, Folders, Habits, Managed, OutputRewrite, ProjectVariable, Translation, copy_if_missing,
};
use crate::model::{Event, Source};
use crate::os::Places;

pub static AGENT: Agent = Agent {
    name: "cursor",
    title: "Cursor",
    project_variable: Some(ProjectVariable { name: "CURSOR_PROJECT_DIR", is_exported: false, rank: 6 }),
    lacked_events: &[EventKind::PermissionRequest, EventKind::Notification],
    // Its events for shells, MCP tools and reads repeat `preToolUse`.
    event_names: &[
        ("sessionStart", EventKind::SessionStart),
        ("sessionEnd", EventKind::SessionEnd),
        ("beforeSubmitPrompt", EventKind::UserPromptSubmit),
        ("preToolUse", EventKind::PreToolUse),
        ("postToolUse", EventKind::PostToolUse),
        ("postToolUseFailure", EventKind::PostToolUseFailure),
        ("stop", EventKind::Stop),
        ("subagentStart", EventKind::SubagentStart),
        ("subagentStop", EventKind::SubagentStop),
        ("preCompact", EventKind::PreCompact),
    ],
    tool_names: &[("Shell", "Bash"), ("StrReplace", "Edit"), ("Delete", "delete_file")],
    adapt,
    habits: Habits {
        shell_folder: Some("cwd"),
        blocks_on_broken_json: true,
        also_runs: Some(("claude", &[Source::User, Source::Project, Source::Local])),
        ..Habits::NONE
    },
    own_hooks: OwnHooks { timeouts: Timeouts { default_seconds: 30, ..Timeouts::USUAL }, ..OwnHooks::USUAL },
    abilities: Abilities {
        // It lets a call run after an ask on `preToolUse`.
        ask: false,
        output: OutputRewrite::No,
        ..Abilities::USUAL
    },
    block: |block| block.at_top_level(),
    translation: Translation {
        reword: Some(reword),
        borrows: Some(Borrowing { from: &claude::AGENT, is_sender: |event, _| !event.get("cursor_version").is_null() }),
        ..Translation::NONE
    },
    layout: Layout {
        form: Form::List(List {
            command_key: "command",
            timeout_key: "timeout",
            fail_closed_key: Some(FAIL_CLOSED),
            is_own_file: false,
        }),
        file: "hooks.json",
        project_file: Some("hooks.json"),
        more_files,
        plugin_folders: &["plugins"],
        manifests: &[".cursor-plugin/plugin.json"],
        next_step: "Restart Cursor. It runs a project's hooks only in a workspace that you have trusted.",
        examine,
        ..Layout::USUAL
    },
    // No file of its own is known to switch hooks off.
    extras: Extras {
        keys: &[Extras::MCP_SERVERS, ("/statusLine", Kind::StatusLine)],
        files: &["mcp.json", "cli-config.json"],
        ..Extras::USUAL
    },
    folders: Folders {
        managed: Some(Managed::at(
            on_this_system("/etc/cursor", "/Library/Application Support/Cursor"),
            &["hooks.json"],
        )),
        opening: Opening { flags: &[], setting: None, event_field: Some("workspace_roots") },
        ..Folders::at(".cursor", ".cursor")
    },
    ..Agent::USUAL
};

fn adapt(event: &mut Event) {
    copy_if_missing(event, "conversation_id", "session_id");
    copy_if_missing(event, "tool_output", "tool_response");
    copy_if_missing(event, "error_message", "error");
    copy_if_missing(event, "subagent_type", "agent_type");
    if let Some(count) = event.get("loop_count") {
        event.set("stop_hook_active", count.as_str() != "0");
    }
    // It does not say which server the tool is from.
    if let Some(tool) = event.text("tool_name").and_then(|name| name.strip_prefix("MCP:")).map(String::from) {
        event.agent_tool_names.push(format!("MCP:{tool}"));
        event.set("tool_name", format!("mcp__unknown__{tool}"));
    }
    // `cwd` can be empty, and some versions name a shell's folder in another field.
    let first_root = event.get("workspace_roots").and_then(|roots| roots.raw().items().next()?.text());
    let sent = event.text("cwd").filter(|cwd| !cwd.is_empty());
    let own = event.input().get("working_directory").text().filter(|_| event.text("tool_name") == Some("Bash"));
    let parts = [first_root.as_deref(), sent, own.as_deref().filter(|own| !own.is_empty())];
    let cwd: std::path::PathBuf = parts.into_iter().flatten().collect();
    if !cwd.as_os_str().is_empty() {
        event.set("cwd", cwd.to_string_lossy());
    }
}

/// It takes silence from a gate for a failure, so a gate always answers.
fn reword(usual: &Value, event: EventKind) -> Value {
    let (specific, reason) = (&usual["hookSpecificOutput"], &usual["reason"]);
    let for_user = ("user_message", usual.get("reason").unwrap_or(&usual["systemMessage"]).clone());
    let context = ("additional_context", specific["additionalContext"].clone());
    match event {
        // Which of the two messages reaches the model depends on the version.
        EventKind::PreToolUse | EventKind::SubagentStart => object([
            ("permission", json!(if reason.is_null() { "allow" } else { "deny" })),
            for_user,
            ("agent_message", reason.clone()),
            ("updated_input", specific["updatedInput"].clone()),
            context,
        ]),
        EventKind::UserPromptSubmit => object([("continue", reason.is_null().into()), for_user, context]),
        EventKind::Stop | EventKind::SubagentStop => object([("followup_message", reason.clone())]),
        _ => object([("additional_context", said_to_model(usual))]),
    }
}

const FAIL_CLOSED: &str = "failClosed";

/// It runs Claude Code's hooks too, unless that is switched off in the editor.
fn more_files(places: &Places) -> Vec<(PathBuf, Tier)> {
    let mut files = vec![(places.home.join(claude::AGENT.folders.user).join("settings.json"), Tier::User)];
    if let Some(folder) = claude::AGENT.project_folder(places) {
        files.push((folder.join("settings.json"), Tier::Project));
        files.push((folder.join("settings.local.json"), Tier::Local));
    }
    files
}

fn examine(inspection: &mut Inspection<'_>) {
    for file in inspection.wired.clone() {
        if !file.json["version"].is_number() {
            inspection.problem(format!("Cursor drops all of {:?}, as it has no version; add 1", file.path));
        }
        if file.own_entries(&AGENT, EventKind::PreToolUse).any(|entry| entry.handler[FAIL_CLOSED] != true) {
            inspection.warning(format!(
                "the entry in {:?} lacks {FAIL_CLOSED}, so a call runs if it is killed; run `hookcell install cursor`",
                file.path
            ));
        }
    }
}

//! GitHub Copilot CLI. It runs the tool after a block in any shape but its own, and never shows the model stderr.

mod controls;
mod layout;

use hookcell_protocol::ActionKind::{Read, Search, Write};
use hookcell_protocol::EventKind;
use serde_json::{Value, json};

use super::{claude, codex};
use crate::agents::own_hooks::{Order, OwnHooks, Timeouts};
use crate::agents::translation::{object, said_to_model};
use crate::agents::{Abilities, Agent, Borrowing, Folders, Habits, Managed, ProjectVariable, Translation};
use crate::base::json::{Json, ObjectWriter, Raw};
use crate::model::event::patch;
use crate::model::{Event, Outcome, Source};
use crate::os::Caller;

pub static AGENT: Agent = Agent {
    name: "copilot",
    title: "Copilot CLI",
    project_variable: Some(ProjectVariable { name: "COPILOT_PROJECT_DIR", is_exported: false, rank: 5 }),
    // Its SubagentStart does not say which event it is.
    lacked_events: &[EventKind::SubagentStart],
    // Only PermissionRequest has these. On other events it sends Claude Code's names.
    tool_names: &[("bash", "Bash"), ("view", "Read"), ("create", "Write"), ("edit", "Edit"), ("web_fetch", "WebFetch")],
    adapt,
    habits: Habits {
        field_names: &[
            (Read, "path", "file_path"),
            (Write, "path", "file_path"),
            (Write, "file_text", "content"),
            (Write, "old_str", "old_string"),
            (Write, "new_str", "new_string"),
            (Search, "paths", "path"),
        ],
        also_runs: Some(("claude", &[Source::Project, Source::Local])),
        ..Habits::NONE
    },
    own_hooks: OwnHooks {
        timeouts: Timeouts { default_seconds: 30, ..Timeouts::USUAL },
        order: Order::InTurn,
        ..OwnHooks::USUAL
    },
    abilities: Abilities { ask: true, allow: true, ..Abilities::USUAL },
    block: |block| block.without_echo(),
    translation: Translation {
        complete,
        fit,
        reword: Some(reword),
        borrows: Some(Borrowing { from: &claude::AGENT, is_sender }),
    },
    layout: layout::LAYOUT,
    controls: controls::CONTROLS,
    extras: controls::EXTRAS,
    folders: Folders {
        moved_by: &[("COPILOT_HOME", "")],
        managed: Some(Managed::at("/etc/github-copilot", &["policy.d"])),
        hook_paths: &[".copilot/hooks", ".copilot/config.json", ".github/hooks", ".github/copilot"],
        obeyed: &[".github/copilot"],
        ..Folders::at(".copilot", ".github/hooks").opened_by(&["--add-dir"], None)
    },
    ..Agent::USUAL
};

/// Claude Code's events have no `timestamp`.
fn is_sender(event: Raw<'_>, caller: &Caller) -> bool {
    caller.variable("COPILOT_CLI").is_some() && !event.get("timestamp").is_null()
}

/// Two events come in camel case and without `hook_event_name`, however they were registered.
fn complete(event: Raw<'_>) -> Option<Json> {
    const FIELDS: [(&str, &str); 4] = [
        ("sessionId", "session_id"),
        ("toolName", "tool_name"),
        ("toolInput", "tool_input"),
        ("agentName", "agent_type"),
    ];
    let kind = match event.pick(["hook_event_name", "hookName", "agentName"]).map(Raw::escaped) {
        [None, Some("permissionRequest"), _] => EventKind::PermissionRequest,
        [None, _, Some(_)] => EventKind::SubagentStart,
        _ => return None,
    };
    let mut text = String::new();
    let mut completed = ObjectWriter::begin(&mut text);
    completed.value("hook_event_name", kind.name());
    for (key, value) in event.entries() {
        completed.entry(FIELDS.iter().find(|(theirs, _)| *theirs == key).map_or(key, |(_, ours)| ours), value);
    }
    completed.end();
    Some(Json::assembled(text))
}

fn adapt(event: &mut Event) {
    crate::agents::copy_if_missing(event, "sessionId", "session_id");
    if event.kind() == Some(EventKind::SessionStart) && event.text("source") == Some("new") {
        event.set("source", "startup");
    }
    let result = event.get("tool_result").map(|result| result.share(result.raw().get("text_result_for_llm")));
    if let Some(result) = result {
        event.set_json("tool_response", result);
    }
    // For some models, an edit is a patch in Codex's format, and the input is that text alone.
    if event.text("tool_name") == Some("Edit") && event.input().escaped().is_some() {
        let input = Json::assembled(format!(r#"{{"command":{}}}"#, event.input().as_str()));
        event.set_json("tool_input", input);
        event.set("tool_name", patch::TOOL);
        codex::adapt(event);
    }
}

fn fit(outcome: &mut Outcome, sent: Raw<'_>) {
    if outcome.rewrites.input.is_some() && sent.get("tool_input").escaped().is_some() {
        outcome.block("A hook rewrote this patch. Copilot CLI cannot apply that rewrite, so the call is blocked.");
    }
}

fn reword(usual: &Value, event: EventKind) -> Value {
    let specific = &usual["hookSpecificOutput"];
    let notice = ("systemMessage", usual["systemMessage"].clone());
    match event {
        EventKind::PreToolUse => object([
            ("permissionDecision", specific["permissionDecision"].clone()),
            ("permissionDecisionReason", specific["permissionDecisionReason"].clone()),
            ("hookSpecificOutput", specific.clone()),
            notice,
        ]),
        EventKind::PermissionRequest => object([
            ("behavior", specific["decision"]["behavior"].clone()),
            ("message", specific["decision"]["message"].clone()),
            notice,
        ]),
        EventKind::PostToolUse | EventKind::PostToolUseFailure => {
            let result = specific.get("updatedToolOutput");
            let result = result.map(|text| json!({"resultType": "success", "textResultForLlm": text}));
            object([("modifiedResult", result.into()), ("additionalContext", said_to_model(usual)), notice])
        }
        _ => object([
            ("decision", usual["decision"].clone()),
            ("reason", usual["reason"].clone()),
            ("additionalContext", specific["additionalContext"].clone()),
            notice,
        ]),
    }
}

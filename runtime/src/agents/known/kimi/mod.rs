//! Kimi Code. Only exit 2 blocks on every event that it lets a hook block.

mod controls;
mod layout;

use hookcell_protocol::ActionKind::{Read, Write};
use hookcell_protocol::EventKind;
use serde_json::Value;

use crate::agents::own_hooks::{OwnHooks, Timeouts};
use crate::agents::translation::object;
use crate::agents::{Agent, Folders, Habits, Translation};
use crate::base::json::{Json, Raw};
use crate::model::{Event, Outcome};

pub static AGENT: Agent = Agent {
    name: "kimi",
    title: "Kimi Code",
    // It sends PermissionRequest too, but does not wait for the answer.
    lacked_events: &[EventKind::PermissionRequest],
    tool_names: &[("ReadMediaFile", "Read"), ("FetchURL", "WebFetch"), ("TodoList", "TodoWrite")],
    adapt,
    habits: Habits {
        shell_folder: Some("cwd"),
        field_names: &[(Read, "path", "file_path"), (Write, "path", "file_path")],
        ..Habits::NONE
    },
    own_hooks: OwnHooks {
        timeouts: Timeouts { default_seconds: 30, ..Timeouts::USUAL },
        loose_matchers: true,
        ..OwnHooks::USUAL
    },
    block: |block| block.by_exit_status(),
    translation: Translation { fit, reword: Some(reword), ..Translation::NONE },
    layout: layout::LAYOUT,
    controls: controls::CONTROLS,
    extras: controls::EXTRAS,
    folders: Folders {
        moved_by: &[("KIMI_CODE_HOME", "")],
        ..Folders::at(".kimi-code", ".kimi-code").opened_by(&["--add-dir"], None)
    },
    ..Agent::USUAL
};

fn adapt(event: &mut Event) {
    crate::agents::copy_if_missing(event, "tool_output", "tool_response");
    crate::agents::copy_if_missing(event, "tool_call_id", "tool_use_id");
    crate::agents::copy_if_missing(event, "response_text", "last_assistant_message");
    // A prompt is a list of parts, which may be images too.
    if let Some(parts) = event.get("prompt").filter(|prompt| prompt.raw().is_array()).cloned() {
        let texts: Vec<_> = parts.raw().items().filter_map(|part| part.get("text").text()).collect();
        event.set("prompt", texts.join("\n"));
        event.set_json("prompt_parts", parts);
    }
}

/// After a tool, only a new result reaches the model, so context goes at the end of the result.
fn fit(outcome: &mut Outcome, sent: Raw<'_>) {
    /// It cuts a result to this length for hooks.
    const RESULT_UNITS: usize = 2000;
    /// The results of other tools may hold images, which hooks are not sent.
    const TEXT_TOOLS: [&str; 6] = ["Bash", "Read", "Write", "Edit", "Glob", "Grep"];

    let [name, tool, result] = sent.pick(["hook_event_name", "tool_name", "tool_output"]).map(Raw::text);
    if outcome.context.is_empty() || name.as_deref() != Some(EventKind::PostToolUse.name()) {
        return;
    }
    let is_text = tool.is_some_and(|tool| TEXT_TOOLS.contains(&&*tool));
    let whole = result.filter(|result| is_text && result.encode_utf16().count() < RESULT_UNITS);
    let context = outcome.context.join("\n");
    match outcome.rewrites.output.as_ref().map(|new| new.raw().shown()).or(whole) {
        Some(result) => outcome.rewrites.output = Some(Json::of(format!("{result}\n\n{context}"))),
        None => outcome.notice("Kimi Code did not send the whole result, so the hooks' context is not added to it"),
    }
}

fn reword(usual: &Value, _: EventKind) -> Value {
    object([("message", usual["systemMessage"].clone()), ("hookSpecificOutput", usual["hookSpecificOutput"].clone())])
}

//! Kimi Code. Only exit 2 blocks on every event that it lets a hook block.

use std::path::PathBuf;

use hookcell_protocol::ActionKind::{Read, Write};
use hookcell_protocol::EventKind;
use serde_json::Value;

use crate::agents::controls::Controls;
use crate::agents::extras::{Extras, Kind};
use crate::agents::file::{self, Tier};
use crate::agents::inspection::Inspection;
use crate::agents::layout::{Form, Layout};
use crate::agents::listing::of_tier;
use crate::agents::own_hooks::{OwnHooks, Timeouts};
use crate::agents::registered::Registered;
use crate::agents::translation::object;
use crate::agents::{Agent, Folders, Habits, Translation, copy_if_missing};
use crate::base::json::{Json, Raw};
use crate::model::{Event, Outcome};
use crate::os::Places;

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
    translation: Translation { fit, reword: Some(reword), ..Translation::NONE },
    // It reads no hooks from a project.
    layout: Layout {
        form: Form::Tables,
        file: "config.toml",
        project_file: None,
        more_files,
        plugin_folders: &["plugins"],
        manifests: MANIFESTS,
        next_step: "Restart Kimi Code.",
        examine,
        ..Layout::USUAL
    },
    controls: Controls { plugins_off: |places| plugin_roots(places, false), ..Controls::NONE },
    extras: Extras {
        keys: &[
            Extras::MCP_SERVERS,
            ("/status_line", Kind::StatusLine),
            ("/editor", Kind::Program),
            ("/providers/*/base_url", Kind::BaseUrl),
            ("/services/*/base_url", Kind::BaseUrl),
        ],
        files: &["mcp.json", "tui.toml"],
        project_files: &[".mcp.json"],
        ..Extras::USUAL
    },
    folders: Folders {
        moved_by: &[("KIMI_CODE_HOME", "")],
        ..Folders::at(".kimi-code", ".kimi-code").opened_by(&["--add-dir"], None)
    },
    ..Agent::USUAL
};

fn adapt(event: &mut Event) {
    copy_if_missing(event, "tool_output", "tool_response");
    copy_if_missing(event, "tool_call_id", "tool_use_id");
    copy_if_missing(event, "response_text", "last_assistant_message");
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

const MANIFESTS: &[&str] = &["kimi.plugin.json", ".kimi-plugin/plugin.json"];

/// Those that it has beside the ones that hookcell is called for.
const OTHER_EVENTS: [&str; 9] = [
    "Interrupt",
    "PermissionRequest",
    "PermissionResult",
    "PostCompact",
    "SessionHeartbeat",
    "StopFailure",
    "TaskStarted",
    "TurnStarted",
    "UserPromptQueued",
];

/// The manifests of the plugins that are switched on.
fn more_files(places: &Places) -> Vec<(PathBuf, Tier)> {
    let manifests = |root: PathBuf| MANIFESTS.iter().map(move |name| root.join(name));
    of_tier(Tier::Plugin, plugin_roots(places, true).into_iter().flat_map(manifests))
}

/// The folders of the installed plugins that are switched on, or of those that are not.
fn plugin_roots(places: &Places, are_on: bool) -> Vec<PathBuf> {
    let installed = file::loose_value_or_null(&AGENT.user_folder(places).join("plugins/installed.json"));
    let plugins = installed["plugins"].as_array().into_iter().flatten();
    let chosen = plugins.filter(|plugin| (plugin["enabled"] != false) == are_on);
    chosen.filter_map(|plugin| plugin["root"].as_str()).map(PathBuf::from).collect()
}

fn examine(inspection: &mut Inspection<'_>) {
    for file in inspection.wired.clone() {
        if let Some((hook, flaw)) = file.hooks.iter().find_map(|hook| Some((hook, flaw(hook)?))) {
            let number = hook.place.0 + 1;
            inspection.problem(format!(
                "Kimi Code drops every hook in {:?}, as hook {number} has {flaw}; correct that",
                file.path
            ));
        }
    }
}

fn flaw(hook: &Registered) -> Option<String> {
    let mut keys = hook.handler.as_object()?.keys();
    if let Some(key) = keys.find(|key| !["event", "matcher", "command", "timeout"].contains(&key.as_str())) {
        return Some(format!("the key {key:?}"));
    }
    let mut events = AGENT.events().map(|event| event.name()).chain(OTHER_EVENTS);
    let is_timeout = |seconds: f64| seconds.fract() == 0.0 && (1.0..=600.0).contains(&seconds);
    let flaw = if !events.any(|event| event == hook.event) {
        "an event that it does not know"
    } else if hook.command().is_empty() {
        "no command"
    } else if hook.handler.get("matcher").is_some_and(|matcher| !matcher.is_string()) {
        "a matcher that is not text"
    } else if hook.handler.get("timeout").is_some_and(|timeout| !timeout.as_f64().is_some_and(is_timeout)) {
        "a timeout that is not a whole number from 1 to 600"
    } else {
        return None;
    };
    Some(flaw.into())
}

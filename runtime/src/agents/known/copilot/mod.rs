//! GitHub Copilot CLI. It runs the tool after a block in any shape but its own, and never shows the model stderr.

use std::path::{Path, PathBuf};

use hookcell_protocol::ActionKind::{Read, Search, Write};
use hookcell_protocol::EventKind;
use serde_json::{Value, json};

use super::{claude, codex};
use crate::agents::controls::{Controls, Off, Reach, Switch};
use crate::agents::extras::{Extras, Kind};
use crate::agents::file::{self, Tier};
use crate::agents::inspection::Inspection;
use crate::agents::layout::{Form, Layout, List};
use crate::agents::listing::{children, files_in, of_tier};
use crate::agents::own_hooks::{Order, OwnHooks, Timeouts};
use crate::agents::translation::{object, said_to_model};
use crate::agents::{
    Abilities, Agent, Borrowing, Folders, Habits, Managed, ProjectVariable, Translation, copy_if_missing,
};
use crate::base::json::{Json, ObjectWriter, Raw};
use crate::model::event::patch;
use crate::model::{Event, Outcome, Source};
use crate::os::{Caller, Places};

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
    // It reads every hook file of a folder, so hookcell has one to itself.
    layout: Layout {
        form: Form::List(List {
            command_key: "bash",
            timeout_key: "timeoutSec",
            fail_closed_key: None,
            is_own_file: true,
        }),
        file: "hooks/hookcell.json",
        project_file: Some("hookcell.json"),
        more_files,
        plugin_folders: &["installed-plugins"],
        skill_folders: &["agents"],
        manifests: &[".github/plugin/plugin.json"],
        next_step: "Restart Copilot CLI. It runs a project's hooks only in folders that you have trusted in it.",
        examine,
        ..Layout::USUAL
    },
    controls: Controls {
        switches: &[
            Switch {
                is_read_in: |file| is_settings(&file.path),
                is_final: true,
                ..Switch::at("/disableAllHooks", Off::Is(true)).reaching(Reach::Unmanaged)
            },
            // In a file of hooks, the switch is about that file alone.
            Switch::at("/disableAllHooks", Off::Is(true)).reaching(Reach::ItsFile),
        ],
        files: &["settings.json"],
        skips_untrusted_projects: true,
        drops_loose_files: true,
        ..Controls::NONE
    },
    extras: Extras {
        keys: &[Extras::MCP_SERVERS, ("/lspServers/*", Kind::LanguageServer), ("/statusLine", Kind::StatusLine)],
        files: &["mcp-config.json", "lsp-config.json"],
        project_files: &[".mcp.json", ".github/mcp.json", ".github/lsp.json"],
        ..Extras::USUAL
    },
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
    copy_if_missing(event, "sessionId", "session_id");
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

fn more_files(places: &Places) -> Vec<(PathBuf, Tier)> {
    let user = AGENT.user_folder(places);
    let mut files = of_tier(Tier::User, files_in(&user.join("hooks"), &["json"]));
    files.push((user.join("settings.json"), Tier::User));
    for plugin in children(&user.join("installed-plugins")).iter().flat_map(|market| children(market)) {
        files.extend(of_tier(Tier::Plugin, ["hooks.json", "hooks/hooks.json"].map(|name| plugin.join(name))));
    }
    if let Some(project) = places.project() {
        files.extend(of_tier(Tier::Project, files_in(&project.join(AGENT.folders.project), &["json"])));
        for folder in [".github/copilot", claude::AGENT.folders.project] {
            files.push((project.join(folder).join("settings.json"), Tier::Project));
            files.push((project.join(folder).join("settings.local.json"), Tier::Local));
        }
    }
    files
}

fn examine(inspection: &mut Inspection<'_>) {
    for file in inspection.wired.clone() {
        if file.json["version"] != 1 && !is_settings(&file.path) {
            inspection.problem(format!("Copilot CLI drops all of {:?}, as its version is not 1", file.path));
        }
        if file.tier == Tier::Managed && !is_roots_alone(&file.path) {
            inspection.problem(format!("Copilot CLI skips {:?}, as only root may own and write it", file.path));
        }
    }
    if inspection.wired.iter().all(|file| file.tier.is_in_project()) && !is_trusted(inspection.places) {
        inspection.awaits_next_step("Copilot CLI does not trust this folder");
    }
}

fn is_roots_alone(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    path.metadata().is_ok_and(|metadata| metadata.uid() == 0 && metadata.mode() & 0o022 == 0)
}

fn is_trusted(places: &Places) -> bool {
    let config = file::loose_value_or_null(&AGENT.user_folder(places).join("config.json"));
    let folders = config["trustedFolders"].as_array().into_iter().flatten();
    folders.filter_map(Value::as_str).any(|folder| places.start.starts_with(folder))
}

fn is_settings(path: &Path) -> bool {
    path.ends_with("settings.json") || path.ends_with("settings.local.json")
}

//! Gemini CLI, which has its own names for events and tools.

use std::path::{Path, PathBuf};

use hookcell_protocol::EventKind;
use serde_json::Value;
use wildmatch::WildMatch;

use crate::agents::controls::{Controls, EnvFiles, Harm, Off, Switch, Variable};
use crate::agents::extras::{Extras, Kind};
use crate::agents::file;
use crate::agents::folders::on_this_system;
use crate::agents::inspection::Inspection;
use crate::agents::layout::Layout;
use crate::agents::listing::{extension_files, subfolders};
use crate::agents::own_hooks::{Order, OwnHooks, Timeouts};
use crate::agents::{
    Abilities, Agent, Folders, Habits, Managed, OutputRewrite, ProjectVariable, Rewrite, copy_if_missing,
};
use crate::base::json::{Json, Raw};
use crate::model::{AgentEvent, Blocking, Event};
use crate::os::Places;

pub static AGENT: Agent = Agent {
    name: "gemini",
    title: "Gemini CLI",
    project_variable: Some(ProjectVariable { name: "GEMINI_PROJECT_DIR", is_exported: false, rank: 3 }),
    lacked_events: &[
        EventKind::PermissionRequest,
        EventKind::PostToolUseFailure,
        EventKind::SubagentStart,
        EventKind::SubagentStop,
    ],
    event_names: &[
        ("BeforeTool", EventKind::PreToolUse),
        ("AfterTool", EventKind::PostToolUse),
        ("BeforeAgent", EventKind::UserPromptSubmit),
        ("AfterAgent", EventKind::Stop),
        ("PreCompress", EventKind::PreCompact),
    ],
    tool_names: &[
        ("run_shell_command", "Bash"),
        ("read_file", "Read"),
        ("write_file", "Write"),
        ("replace", "Edit"),
        ("glob", "Glob"),
        ("grep_search", "Grep"),
        ("search_file_content", "Grep"),
        ("list_directory", "LS"),
        ("web_fetch", "WebFetch"),
        ("google_web_search", "WebSearch"),
        ("write_todos", "TodoWrite"),
        ("invoke_agent", "Task"),
    ],
    adapt,
    habits: Habits {
        shell_folder: Some("dir_path"),
        respells_paths: true,
        searches_for_files: true,
        reads_json_on_any_exit: true,
        reads_json_on_stderr: true,
        reads_json_in_a_string: true,
        events: &[
            AgentEvent::named("PostToolUse").blocking(Blocking::HidesResult),
            AgentEvent::named("Stop").with_fields(&["clearContext"]),
        ],
        answer_fields: &["suppressOutput", "tool_input"],
        ..Habits::NONE
    },
    own_hooks: OwnHooks {
        timeouts: Timeouts { units_per_second: 1000, default_seconds: 60, ..Timeouts::USUAL },
        order: Order::TogetherUnlessSequential,
        loose_matchers: true,
        failure_blocks: true,
        ..OwnHooks::USUAL
    },
    command_mark: Some("GEMINI_CLI_IN_SHELL"),
    shell_escape: true,
    abilities: Abilities {
        // It can ask, but a headless run then hangs, and nothing in the event tells the two apart.
        ask: false,
        rewrite: Rewrite::Key("tool_input"),
        output: OutputRewrite::AsBlock,
        ..Abilities::USUAL
    },
    block: |block| block.at_top_level(),
    layout: Layout {
        more_files: |places| extension_files(&AGENT, places),
        pins: &[("/hooksConfig/enabled", true)],
        plugin_folders: &["extensions"],
        manifests: &["gemini-extension.json"],
        link_file: Some(".gemini-extension-install.json"),
        next_step: "Gemini CLI runs hooks, even your own, only in folders that you have trusted in it.",
        examine,
        ..Layout::USUAL
    },
    controls: Controls {
        switches: &[
            Switch::at("/hooksConfig/enabled", Off::Is(false)),
            Switch { is_final: true, ..Switch::at("/hooksConfig/disabled", Off::Naming) },
        ],
        variables: &[
            // It runs no hook in a folder that it distrusts.
            Variable::new("GEMINI_RESTRICTED_MODE", Harm::On),
            Variable::new("GEMINI_CLI_TRUST_WORKSPACE", Harm::Holding(&["false"])),
            Variable::new("GEMINI_CLI_TRUSTED_FOLDERS_PATH", Harm::Moves),
            Variable::NODE_OPTIONS,
        ],
        env_files: EnvFiles::Anywhere,
        files: &["trustedFolders.json"],
        plugins_off,
        ..Controls::NONE
    },
    extras: Extras {
        keys: &[
            Extras::MCP_SERVERS,
            ("/mcp/serverCommand", Kind::McpServer),
            ("/tools/discoveryCommand", Kind::Program),
            ("/tools/callCommand", Kind::Program),
            ("/telemetry/otlpEndpoint", Kind::BaseUrl),
        ],
        address_variables: &["GOOGLE_*_BASE_URL", "CODE_ASSIST_ENDPOINT", "GEMINI_TELEMETRY_OTLP_ENDPOINT"],
        ..Extras::USUAL
    },
    folders: Folders {
        moved_by: &[("GEMINI_CLI_HOME", ".gemini")],
        managed: Some(Managed {
            folder: on_this_system("/etc/gemini-cli", "/Library/Application Support/GeminiCli"),
            defaults: &["system-defaults.json"],
            overriding: &["settings.json"],
            moved_by: Some(("GEMINI_CLI_SYSTEM_DEFAULTS_PATH", "GEMINI_CLI_SYSTEM_SETTINGS_PATH")),
        }),
        instructions: &["GEMINI.md"],
        ..Folders::at(".gemini", ".gemini").opened_by(&["--include-directories"], Some("/context/includeDirectories"))
    },
    ..Agent::USUAL
};

fn adapt(event: &mut Event) {
    copy_if_missing(event, "prompt_response", "last_assistant_message");
    // `mcp_a_b_c` does not show where the server's name ends.
    let context = event.get("mcp_context").map_or(Raw::NULL, Json::raw);
    if let [Some(server), Some(tool)] = context.pick(["server_name", "tool_name"]).map(Raw::text) {
        let ours = format!("mcp__{server}__{tool}");
        let theirs = event.text("tool_name").map(String::from);
        event.agent_tool_names.extend(theirs);
        event.set("tool_name", ours);
    }
}

fn examine(inspection: &mut Inspection<'_>) {
    if inspection.setting("/security/folderTrust/enabled", |_| true).is_some_and(|(_, enabled)| !enabled) {
        return;
    }
    let rules = file::loose_value_or_null(&AGENT.user_folder(inspection.places).join("trustedFolders.json"));
    let rules = rules.as_object().into_iter().flatten().filter_map(|(folder, rule)| {
        let folder = Path::new(folder);
        let folder = if rule == "TRUST_PARENT" { folder.parent()? } else { folder };
        inspection.places.root.starts_with(folder).then_some((folder, rule != "DO_NOT_TRUST"))
    });
    match rules.max() {
        Some((_, true)) => {}
        Some((folder, false)) => inspection
            .problem(format!("Gemini CLI distrusts {folder:?}, so it runs no hooks here; trust the folder in it")),
        None => inspection
            .warning("Gemini CLI has not been told to trust this folder, and runs no hooks here unless you do".into()),
    }
}

/// Each extension has rules such as `!/home/me/*`, and the last that matches the starting folder counts.
fn plugins_off(places: &Places) -> Vec<PathBuf> {
    let top = AGENT.user_folder(places).join("extensions");
    let rules = file::value_or_null(&top.join("extension-enablement.json"));
    let start = format!("{}/", places.start.display());
    let mut roots = subfolders(&top);
    roots.retain(|root| {
        let manifest = file::value_or_null(&root.join("gemini-extension.json"));
        let rules = manifest["name"].as_str().and_then(|name| rules[name]["overrides"].as_array());
        let mut rules = rules.into_iter().flatten().filter_map(Value::as_str);
        let last = rules.rfind(|rule| WildMatch::new(rule.trim_start_matches('!')).matches(&start));
        last.is_some_and(|rule| rule.starts_with('!'))
    });
    roots
}

//! Gemini CLI, which has its own names for events and tools.

mod controls;
mod layout;

use hookcell_protocol::EventKind;

use crate::agents::folders::on_this_system;
use crate::agents::own_hooks::{Order, OwnHooks, Timeouts};
use crate::agents::{Abilities, Agent, Folders, Habits, Managed, OutputRewrite, ProjectVariable, Rewrite};
use crate::base::json::{Json, Raw};
use crate::model::{AgentEvent, Blocking, Event};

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
    layout: layout::LAYOUT,
    controls: controls::CONTROLS,
    extras: controls::EXTRAS,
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
    crate::agents::copy_if_missing(event, "prompt_response", "last_assistant_message");
    // `mcp_a_b_c` does not show where the server's name ends.
    let context = event.get("mcp_context").map_or(Raw::NULL, Json::raw);
    if let [Some(server), Some(tool)] = context.pick(["server_name", "tool_name"]).map(Raw::text) {
        let ours = format!("mcp__{server}__{tool}");
        let theirs = event.text("tool_name").map(String::from);
        event.agent_tool_names.extend(theirs);
        event.set("tool_name", ours);
    }
}

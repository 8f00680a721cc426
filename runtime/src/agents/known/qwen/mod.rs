//! Qwen Code.

mod controls;
mod layout;

use crate::agents::folders::on_this_system;
use crate::agents::own_hooks::{Order, OwnHooks, Timeouts};
use crate::agents::{Abilities, Agent, Folders, Habits, Managed, OutputRewrite, ProjectVariable, Rewrite};
use crate::model::{AgentEvent, Blocking};

pub static AGENT: Agent = Agent {
    name: "qwen",
    title: "Qwen Code",
    project_variable: Some(ProjectVariable { name: "QWEN_PROJECT_DIR", is_exported: false, rank: 4 }),
    tool_names: &[
        ("run_shell_command", "Bash"),
        ("monitor", "Monitor"),
        ("read_file", "Read"),
        ("write_file", "Write"),
        ("edit", "Edit"),
        ("notebook_edit", "NotebookEdit"),
        ("glob", "Glob"),
        ("grep_search", "Grep"),
        ("list_directory", "LS"),
        ("web_fetch", "WebFetch"),
        ("web_search", "WebSearch"),
        ("todo_write", "TodoWrite"),
        ("agent", "Task"),
    ],
    habits: Habits {
        shell_folder: Some("directory"),
        reads_json_on_any_exit: true,
        reads_json_in_a_string: true,
        events: EVENTS,
        answer_fields: &["suppressOutput"],
        ..Habits::NONE
    },
    own_hooks: OwnHooks {
        timeouts: Timeouts { milliseconds_from: Some(1000.0), default_seconds: 60, ..Timeouts::USUAL },
        order: Order::TogetherUnlessSequential,
        loose_matchers: true,
        ..OwnHooks::USUAL
    },
    shell_escape: true,
    abilities: Abilities {
        ask: true,
        // It prompts before the hook runs, and an allow would only overrule another hook's block.
        allow: false,
        // `updatedInput` is documented, and ignored.
        rewrite: Rewrite::No,
        output: OutputRewrite::AsStop,
        ..Abilities::USUAL
    },
    // Another hook's allow beats exit 2 and a deny, but not `continue: false`, after which the turn still goes on.
    block: |block| block.with_stop(),
    layout: layout::LAYOUT,
    controls: controls::CONTROLS,
    extras: controls::EXTRAS,
    folders: Folders {
        moved_by: &[("QWEN_HOME", "")],
        managed: Some(Managed {
            folder: on_this_system("/etc/qwen-code", "/Library/Application Support/QwenCode"),
            defaults: &["system-defaults.json"],
            overriding: &["settings.json"],
            moved_by: Some(("QWEN_CODE_SYSTEM_DEFAULTS_PATH", "QWEN_CODE_SYSTEM_SETTINGS_PATH")),
        }),
        instructions: &["QWEN.md"],
        ..Folders::at(".qwen", ".qwen")
            .opened_by(&["--include-directories", "--add-dir"], Some("/context/includeDirectories"))
    },
    ..Agent::USUAL
};

/// Of its agent-only events, those whose answers are known.
const EVENTS: &[AgentEvent] = &[
    AgentEvent::named("PostCompact").matched_on("trigger"),
    AgentEvent::named("PostToolBatch").blocking(Blocking::Gate).with_context(),
    AgentEvent::named("SessionDelete"),
    AgentEvent::named("StopFailure").matched_on("error"),
];

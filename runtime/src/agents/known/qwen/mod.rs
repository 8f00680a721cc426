//! Qwen Code.

use crate::agents::controls::{Controls, EnvFiles, Harm, Off, Switch, Variable};
use crate::agents::extras::{Extras, Kind};
use crate::agents::file::Tier;
use crate::agents::folders::on_this_system;
use crate::agents::inspection::Inspection;
use crate::agents::layout::Layout;
use crate::agents::listing::extension_files;
use crate::agents::own_hooks::{Order, OwnHooks, Timeouts};
use crate::agents::{Abilities, Agent, Folders, Habits, Managed, OutputRewrite, ProjectVariable, Rewrite, entry};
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
    layout: Layout {
        more_files: |places| extension_files(&AGENT, places),
        pins: &[("/disableAllHooks", false)],
        plugin_folders: &["extensions"],
        skill_folders: Layout::SKILL_FOLDERS,
        manifests: &["qwen-extension.json"],
        link_file: Some(".qwen-extension-install.json"),
        next_step: "Restart Qwen Code.",
        examine,
        ..Layout::USUAL
    },
    controls: Controls {
        switches: &[
            Switch::at("/disableAllHooks", Off::Is(true)),
            // With its own sandbox for tools, it runs no hook.
            Switch {
                is_read_in: |file| !file.tier.is_in_project(),
                always_acts: false,
                ..Switch::at("/tools/executionSandbox", Off::Given)
            },
        ],
        variables: &[
            Variable::new("QWEN_CODE_SAFE_MODE", Harm::On),
            Variable::new("QWEN_CODE_SIMPLE", Harm::On),
            Variable::new("QWEN_CODE_TRUSTED_FOLDERS_PATH", Harm::Moves),
        ],
        env_table: Some("env"),
        env_files: EnvFiles::Anywhere,
        files: &["trustedFolders.json"],
        ..Controls::NONE
    },
    extras: Extras {
        keys: &[
            Extras::MCP_SERVERS,
            ("/mcp/serverCommand", Kind::McpServer),
            ("/ui/statusLine", Kind::StatusLine),
            ("/tools/discoveryCommand", Kind::Program),
            ("/tools/callCommand", Kind::Program),
            ("/security/auth/baseUrl", Kind::BaseUrl),
            ("/modelProviders/*/*/baseUrl", Kind::BaseUrl),
            ("/telemetry/otlpEndpoint", Kind::BaseUrl),
            ("/proxy", Kind::BaseUrl),
        ],
        project_files: &[".mcp.json"],
        address_variables: &["OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_*_BASE_URL"],
        ..Extras::USUAL
    },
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

fn examine(inspection: &mut Inspection<'_>) {
    // It runs the project's hooks first, then the user's, and the last permission decision wins.
    let mut files = inspection.files.clone();
    files.sort_by_key(|file| file.tier != Tier::Project);
    let last = files.iter().flat_map(|file| file.entries("PreToolUse").map(move |entry| (file, entry))).last();
    if let Some((file, _)) = last.filter(|(_, last)| !entry::is_own(last.command(), &AGENT)) {
        inspection.warning(format!(
            "a PreToolUse hook in {:?} comes after hookcell, and in Qwen Code its allow would overrule an ask; \
             move it with `hookcell install qwen --import`",
            file.path
        ));
    }
}

//! Claude Code.

mod controls;
mod hosting;
mod layout;

use crate::agents::folders::{Shown, on_this_system};
use crate::agents::own_hooks::{EnvFile, Keys, Live, OwnHooks, Timeouts};
use crate::agents::{Abilities, Agent, Folders, Habits, Managed, Permissions, ProjectVariable};
use crate::model::Blocking::{Gate, KeepsWorking};
use crate::model::event::ContextCap;
use crate::model::{AgentEvent, PlainText, Registering};

pub static AGENT: Agent = Agent {
    name: "claude",
    title: "Claude Code",
    project_variable: Some(ProjectVariable { name: "CLAUDE_PROJECT_DIR", is_exported: true, rank: 2 }),
    habits: Habits {
        reads_json_on_any_exit: true,
        ignores_misplaced_fields: true,
        hears_late_answers: true,
        events: EVENTS,
        answer_fields: &["suppressOutput", "terminalSequence"],
        context_cap: Some(ContextCap { units: 10_000, units_of: char::len_utf16 }),
        ..Habits::NONE
    },
    own_hooks: OwnHooks {
        timeouts: Timeouts { default_on_prompt: Some(30), ..Timeouts::USUAL },
        shell: Some("/bin/sh"),
        // `once` counts only in a skill.
        keys: Some(Keys { only_its_own: &["asyncRewake"], ignored: &[], ignored_on_group: &["async"] }),
        env_file: Some(EnvFile {
            variable: "CLAUDE_ENV_FILE",
            events: &["SessionStart", "Setup", "CwdChanged", "FileChanged"],
            steering: &["ANTHROPIC_*", "DISABLE_*", "ENABLE_*", "MAX_*", "USE_BUILTIN_*", "VERTEX_*", "IS_SANDBOX"],
        }),
        single_turn: Some(("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")),
        live: Some(Live { managed_folders: &["/etc/claude-code", "/Library/Application Support/ClaudeCode"] }),
        ..OwnHooks::USUAL
    },
    shell_escape: true,
    abilities: Abilities { ask: true, allow: true, permissions: Permissions::Full, ..Abilities::USUAL },
    // After exit 2 the model would also be shown the whole registered command.
    block: |block| block.without_echo(),
    layout: layout::LAYOUT,
    controls: controls::CONTROLS,
    extras: controls::EXTRAS,
    hosting: Some(&hosting::HOSTING),
    folders: Folders {
        moved_by: &[("CLAUDE_CONFIG_DIR", "")],
        managed: Some(Managed::at(
            on_this_system("/etc/claude-code", "/Library/Application Support/ClaudeCode"),
            &["managed-settings.json", "managed-settings.d"],
        )),
        hook_paths: &[".claude.json"],
        obeyed: &[".claude.json", ".mcp.json"],
        instructions: &["CLAUDE.md"],
        shown: Some(Shown {
            user_file: "settings.json",
            project_file: "settings.local.json",
            keys: HARMLESS_KEYS,
            recorded: "/permissions/allow",
        }),
        ..Folders::at(".claude", ".claude").opened_by(&["--add-dir"], Some("/permissions/additionalDirectories"))
    },
    ..Agent::USUAL
};

#[rustfmt::skip]
const HARMLESS_KEYS: &[&str] = &[
    "$schema", "enabledPlugins", "permissions", "model", "effortLevel", "alwaysThinkingEnabled", "outputStyle", "language",
    "theme", "attribution", "includeCoAuthoredBy", "cleanupPeriodDays", "plansDirectory", "respectGitignore",
    "disableAllHooks", "enableAllProjectMcpServers", "enabledMcpjsonServers", "disabledMcpjsonServers",
];

const EVENTS: &[AgentEvent] = &[
    AgentEvent::named("SessionStart").with_fields(&[
        "initialUserMessage",
        "reloadSkills",
        "sessionTitle",
        "watchPaths",
    ]),
    AgentEvent::named("UserPromptSubmit").with_fields(&["sessionTitle"]),
    AgentEvent::named("PreToolUse").with_fields(&["defer"]),
    AgentEvent::named("Stop").with_context(),
    AgentEvent::named("SubagentStop").with_context(),
    AgentEvent::named("PreCompact").blocking(Gate).plain_text(PlainText::Verbatim),
    AgentEvent::named("ConfigChange").matched_on("source").blocking(Gate),
    AgentEvent::named("CwdChanged").with_fields(&["watchPaths"]),
    AgentEvent::named("DirectoryAdded").matched_on("source"),
    AgentEvent::named("Elicitation").matched_on("mcp_server_name").blocking(Gate).with_fields(&["action", "content"]),
    AgentEvent::named("ElicitationResult")
        .matched_on("mcp_server_name")
        .blocking(Gate)
        .with_fields(&["action", "content"]),
    AgentEvent::named("FileChanged")
        .matched_on("file_path")
        .with_fields(&["watchPaths"])
        .registering(Registering::WatchesMatcher),
    AgentEvent::named("InstructionsLoaded").matched_on("load_reason"),
    AgentEvent::named("Interrupt"),
    AgentEvent::named("MessageDisplay").with_fields(&["displayContent"]),
    AgentEvent::named("PermissionDenied").matched_on("tool_name").with_fields(&["retry"]),
    AgentEvent::named("PostCompact").matched_on("trigger").plain_text(PlainText::Notice),
    AgentEvent::named("PostModelSwitch").matched_on("to_model").with_context().plain_text(PlainText::Context),
    AgentEvent::named("PostToolBatch").blocking(Gate).with_context(),
    AgentEvent::named("PreModelSwitch").matched_on("to_model").blocking(Gate),
    AgentEvent::named("PreSkillShellCommand").matched_on("tool_name").blocking(Gate),
    AgentEvent::named("Setup").matched_on("trigger").with_context(),
    AgentEvent::named("StopFailure").matched_on("error"),
    AgentEvent::named("TaskCompleted").blocking(KeepsWorking),
    AgentEvent::named("TaskCreated").blocking(Gate),
    AgentEvent::named("TeammateIdle").blocking(KeepsWorking),
    AgentEvent::named("UserPromptExpansion")
        .matched_on("command_name")
        .blocking(Gate)
        .with_context()
        .plain_text(PlainText::Context),
    AgentEvent::named("WorktreeCreate")
        .blocking(Gate)
        .plain_text(PlainText::Verbatim)
        .registering(Registering::TakesOver),
    AgentEvent::named("WorktreeRemove").registering(Registering::TakesOver),
];

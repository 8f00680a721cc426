//! Claude Code.

mod higher_source;
mod hosting;

use std::path::{Path, PathBuf};

use self::hosting::HOSTING;
use crate::agents::controls::{Controls, Harm, Off, Reach, Switch, Variable};
use crate::agents::extras::{Extras, Kind};
use crate::agents::file::Tier;
use crate::agents::folders::{Shown, on_this_system};
use crate::agents::layout::Layout;
use crate::agents::own_hooks::{EnvFile, Keys, Live, OwnHooks, Timeouts};
use crate::agents::{Abilities, Agent, Folders, Habits, Managed, Permissions, ProjectVariable};
use crate::model::Blocking::{Gate, KeepsWorking};
use crate::model::event::ContextCap;
use crate::model::{AgentEvent, PlainText, Registering};
use crate::os::Places;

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
    layout: Layout {
        local_file: Some("settings.local.json"),
        more_files: |places| vec![(AGENT.user_folder(places).join(REMOTE_FILE), Tier::Managed)],
        modules_key: Some("modules"),
        skill_folders: Layout::SKILL_FOLDERS,
        manifests: &[hosting::MANIFEST],
        next_step: "Claude Code runs hooks once you have trusted the folder in it.",
        ..Layout::USUAL
    },
    controls: Controls {
        switches: &[
            Switch::at("/disableAllHooks", Off::Is(true)).managed(),
            Switch::at("/disableAllHooks", Off::Is(true)).reaching(Reach::Unmanaged),
            Switch::at("/allowManagedHooksOnly", Off::Is(true)).managed().reaching(Reach::Unmanaged),
            Switch::at("/strictPluginOnlyCustomization", Off::Listing("hooks")).managed().reaching(Reach::Settings),
        ],
        variables: &[
            Variable::new(SHELL_PREFIX, Harm::Set),
            Variable::new("CLAUDE_CODE_SIMPLE", Harm::On).reaching(Reach::Unmanaged),
            Variable::new("CLAUDE_CODE_SAFE_MODE", Harm::On).reaching(Reach::Unmanaged),
            Variable::new("CLAUDE_CODE_RESTRICTED", Harm::On).reaching(Reach::Unmanaged),
            // They load plugins that no list shows, whose modules can overrule a block.
            Variable::new("CLAUDE_CODE_PLUGIN_DIRS", Harm::Moves),
            Variable::new("CLAUDE_CODE_PLUGIN_SEED_DIR", Harm::Moves),
            Variable::new(hosting::PLUGINS_VARIABLE, Harm::Moves),
        ],
        env_table: Some("env"),
        more_env_tables: |places| vec![state_file(places)],
        overrides_variables: true,
        files: &[REMOTE_FILE, STATE_FILE],
        drops_loose_files: true,
        higher_source: higher_source::find,
        ..Controls::NONE
    },
    extras: Extras {
        keys: &[
            Extras::MCP_SERVERS,
            ("/projects/@/mcpServers/*", Kind::McpServer),
            ("/mcpServers/*/headersHelper", Kind::KeyHelper),
            ("/statusLine", Kind::StatusLine),
            ("/subagentStatusLine", Kind::StatusLine),
            ("/apiKeyHelper", Kind::KeyHelper),
            ("/awsAuthRefresh", Kind::KeyHelper),
            ("/awsCredentialExport", Kind::KeyHelper),
            ("/gcpAuthRefresh", Kind::KeyHelper),
            ("/otelHeadersHelper", Kind::KeyHelper),
            ("/proxyAuthHelper", Kind::KeyHelper),
            ("/customHeadersHelper", Kind::KeyHelper),
            ("/fileSuggestion", Kind::Program),
            ("/processWrapper", Kind::Program),
            ("/policyHelper", Kind::Program),
            ("/policyHelpers/*", Kind::Program),
        ],
        more_files: |places| {
            let managed = Path::new(HOSTING.lockdown.folder).join("managed-mcp.json");
            vec![(state_file(places), Tier::User), (managed, Tier::Managed)]
        },
        project_files: &[".mcp.json"],
        address_variables: &["ANTHROPIC_*BASE_URL", "CLAUDE_*BASE_URL", "OTEL_EXPORTER_*ENDPOINT"],
        ..Extras::USUAL
    },
    hosting: Some(&HOSTING),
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

/// In the user's folder: the last settings that the organisation's server sent.
const REMOTE_FILE: &str = "remote-settings.json";
const SHELL_PREFIX: &str = "CLAUDE_CODE_SHELL_PREFIX";
const STATE_FILE: &str = ".claude.json";

/// Beside the user's folder, or inside it once that is moved.
fn state_file(places: &Places) -> PathBuf {
    let is_moved = places.caller.path_variable("CLAUDE_CONFIG_DIR").is_some();
    if is_moved { AGENT.user_folder(places).join(STATE_FILE) } else { places.home.join(STATE_FILE) }
}

//! Qoder. It needs a login, so this follows its documentation and was not seen running.

use hookcell_protocol::EventKind;

use crate::agents::controls::{Controls, EnvFiles, Harm, Off, Switch, Variable};
use crate::agents::extras::{Extras, Kind};
use crate::agents::layout::Layout;
use crate::agents::own_hooks::{Order, OwnHooks};
use crate::agents::{Abilities, Agent, Folders, Habits, OutputRewrite, Permissions, ProjectVariable, copy_if_missing};
use crate::model::Blocking::{Gate, KeepsWorking};
use crate::model::event::ContextCap;
use crate::model::{AgentEvent, Event};

/// Those of the CLI.
const EVENTS: &[AgentEvent] = &[
    AgentEvent::named("UserPromptSubmit").with_fields(&["sessionTitle"]),
    AgentEvent::named("Stop").with_fields(&["clearContext"]),
    AgentEvent::named("SubagentStop").with_fields(&["clearContext"]),
    AgentEvent::named("PreCompact").blocking(Gate).with_context(),
    AgentEvent::named("Notification").with_context(),
    AgentEvent::named("ConfigChange").matched_on("source").blocking(Gate),
    AgentEvent::named("CwdChanged"),
    AgentEvent::named("InstructionsLoaded").matched_on("load_reason"),
    AgentEvent::named("PermissionDenied").matched_on("tool_name").with_fields(&["retry"]),
    AgentEvent::named("PostCompact").matched_on("trigger").with_context(),
    AgentEvent::named("StopFailure").matched_on("error"),
    AgentEvent::named("TeammateIdle").blocking(KeepsWorking),
];

/// The CLI and the IDE share their settings.
pub(super) const SHARED: Agent = Agent {
    name: "qoder",
    title: "Qoder",
    project_variable: Some(ProjectVariable { name: "QODER_PROJECT_DIR", is_exported: true, rank: 1 }),
    adapt,
    habits: Habits {
        blocks_on_broken_json: true,
        reads_json_in_a_string: true,
        events: EVENTS,
        answer_fields: &["suppressOutput"],
        context_cap: Some(ContextCap { units: 10_000, units_of: char::len_utf16 }),
        ..Habits::NONE
    },
    own_hooks: OwnHooks { order: Order::TogetherUnlessSequential, loose_matchers: true, ..OwnHooks::USUAL },
    abilities: Abilities {
        ask: true,
        allow: true,
        output: OutputRewrite::Yes,
        permissions: Permissions::Both,
        ..Abilities::USUAL
    },
    // The one answer that every generation of both obeys.
    block: |block| block.by_exit_status(),
    layout: Layout {
        local_file: Some("settings.local.json"),
        plugin_folders: &["plugins"],
        skill_folders: Layout::SKILL_FOLDERS,
        manifests: &[".qoder-plugin/plugin.json"],
        next_step: "Restart the IDE. The CLI runs hooks only in folders that you have trusted in it.",
        ..Layout::USUAL
    },
    // These follow the CLI's package.
    controls: Controls {
        switches: &[
            Switch::at("/disableAllHooks", Off::Is(true)),
            Switch::at("/hooksConfig/enabled", Off::Is(false)),
            Switch { always_acts: false, ..Switch::at("/hooksConfig/headlessFastMode", Off::Is(true)) },
        ],
        variables: &[
            Variable::new("QODER_HEADLESS_FAST_HOOKS", Harm::On),
            Variable::new("QODER_SHELL_PREFIX", Harm::Set),
            Variable::new("QODER_BASH_PATH", Harm::SetByFile),
            Variable::new("QODER_PLUGIN_CACHE_DIR", Harm::Moves),
            BORROWED_PREFIX,
        ],
        env_files: EnvFiles::InItsFolders,
        files: &["managed-settings.json"],
        ..Controls::NONE
    },
    extras: Extras {
        keys: &[
            Extras::MCP_SERVERS,
            ("/mcp/serverCommand", Kind::McpServer),
            ("/statusLine", Kind::StatusLine),
            ("/tools/discoveryCommand", Kind::Program),
            ("/tools/callCommand", Kind::Program),
        ],
        files: &["mcp.json"],
        project_files: &[".mcp.json"],
        address_variables: &["QODER*_URL", "QODER*_ENDPOINT"],
        ..Extras::USUAL
    },
    folders: Folders {
        moved_by: &[("QODER_CONFIG_DIR", ""), ("QODER_CLI_HOME", ".qoder")],
        renamed_by: Some("QODER_CONFIG_DIR_NAME"),
        ..Folders::at(".qoder", ".qoder")
    },
    ..Agent::USUAL
};

pub static AGENT: Agent = SHARED;

/// The IDE says `type` where the CLI says `source`.
fn adapt(event: &mut Event) {
    if event.kind() == Some(EventKind::SessionStart) {
        copy_if_missing(event, "type", "source");
    }
}

/// It takes this where its own prefix is not set.
pub(super) const BORROWED_PREFIX: Variable = Variable::new("CLAUDE_CODE_SHELL_PREFIX", Harm::Set);

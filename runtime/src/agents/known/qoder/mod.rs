//! Qoder. It needs a login, so this follows its documentation and was not seen running.

pub(super) mod controls;
mod layout;

use hookcell_protocol::EventKind;

use crate::agents::own_hooks::{Order, OwnHooks};
use crate::agents::{Abilities, Agent, Folders, Habits, OutputRewrite, Permissions, ProjectVariable, Rewrite};
use crate::model::Blocking::{Gate, KeepsWorking};
use crate::model::event::ContextCap;
use crate::model::{AgentEvent, Event};

const ABILITIES: Abilities = Abilities {
    ask: true,
    allow: true,
    rewrite: Rewrite::Yes,
    output: OutputRewrite::Yes,
    keep_working: true,
    permissions: Permissions::Both,
};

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
    abilities: ABILITIES,
    // The one answer that every generation of both obeys.
    block: |block| block.by_exit_status(),
    layout: layout::LAYOUT,
    controls: controls::CONTROLS,
    extras: controls::EXTRAS,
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
        crate::agents::copy_if_missing(event, "type", "source");
    }
}

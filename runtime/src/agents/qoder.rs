//! Qoder, Qoder CN and Lingma. They need a login, so this follows their documentation and was not seen running.

use hookcell_protocol::EventKind;

use super::own_hooks::{Order, OwnHooks, Timeouts};
use super::{Abilities, Agent, Folders, Habits, OutputRewrite, Permissions, ProjectVariable, Rewrite, Translation};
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
const SHARED: Agent = Agent {
    name: "qoder",
    title: "Qoder",
    project_variable: Some(ProjectVariable { name: "QODER_PROJECT_DIR", is_exported: true, rank: 1 }),
    events: &EventKind::ALL,
    event_names: &[],
    tool_names: &[],
    adapt,
    habits: Habits {
        events: EVENTS,
        answer_fields: &["suppressOutput"],
        context_cap: Some(ContextCap { units: 10_000, units_of: char::len_utf16 }),
        ..Habits::NONE
    },
    own_hooks: OwnHooks { order: Order::TogetherUnlessSequential, loose_matchers: true, ..OwnHooks::USUAL },
    abilities: ABILITIES,
    // The one answer that every generation of both obeys.
    block: |block| block.by_exit_status(),
    translation: Translation::NONE,
    folders: Folders {
        user: ".qoder",
        project: ".qoder",
        moved_by: &[("QODER_CONFIG_DIR", ""), ("QODER_CLI_HOME", ".qoder")],
        managed: None,
        hook_paths: &[],
        obeyed: &[],
    },
};

pub static QODER: Agent = SHARED;

pub static QODER_CN: Agent = Agent {
    name: "qoder-cn",
    title: "Qoder CN",
    folders: Folders {
        user: ".qoder-cn",
        project: ".qoder",
        moved_by: &[("QODERCN_CONFIG_DIR", ""), ("QODERCN_CLI_HOME", ".qoder-cn")],
        managed: None,
        hook_paths: &[],
        obeyed: &[],
    },
    ..SHARED
};

pub static LINGMA: Agent = Agent {
    name: "lingma",
    title: "Lingma",
    events: &[
        EventKind::UserPromptSubmit,
        EventKind::PreToolUse,
        EventKind::PostToolUse,
        EventKind::PostToolUseFailure,
        EventKind::Stop,
    ],
    habits: Habits { takes_notices_on_stderr: true, ..Habits::NONE },
    own_hooks: OwnHooks {
        timeouts: Timeouts { default_seconds: 30, ..Timeouts::USUAL },
        order: Order::InTurn,
        ..OwnHooks::USUAL
    },
    abilities: Abilities { rewrite: Rewrite::No, output: OutputRewrite::No, keep_working: false, ..ABILITIES },
    folders: Folders {
        user: ".lingma",
        project: ".lingma",
        moved_by: &[],
        managed: None,
        hook_paths: &[],
        obeyed: &[],
    },
    ..SHARED
};

/// The IDE says `type` where the CLI says `source`.
fn adapt(event: &mut Event) {
    if event.kind() == Some(EventKind::SessionStart) {
        super::copy_if_missing(event, "type", "source");
    }
}

//! Lingma, the IDE that became Qoder CN. It has fewer events, and takes fewer answers.

use hookcell_protocol::EventKind;

use super::qoder::SHARED;
use crate::agents::controls::Controls;
use crate::agents::layout::Layout;
use crate::agents::own_hooks::{Order, OwnHooks, Timeouts};
use crate::agents::{Abilities, Agent, Folders, Habits, OutputRewrite, Rewrite};

pub static AGENT: Agent = Agent {
    name: "lingma",
    title: "Lingma",
    lacked_events: &[
        EventKind::SessionStart,
        EventKind::SessionEnd,
        EventKind::PermissionRequest,
        EventKind::SubagentStart,
        EventKind::SubagentStop,
        EventKind::PreCompact,
        EventKind::Notification,
    ],
    habits: Habits { takes_notices_on_stderr: true, ..Habits::NONE },
    own_hooks: OwnHooks {
        timeouts: Timeouts { default_seconds: 30, ..Timeouts::USUAL },
        order: Order::InTurn,
        ..OwnHooks::USUAL
    },
    abilities: Abilities { rewrite: Rewrite::No, output: OutputRewrite::No, keep_working: false, ..SHARED.abilities },
    layout: Layout {
        next_step: "Restart the IDE. Newer ones may read ~/.qoder-cn instead: run `hookcell install qoder-cn` too.",
        ..SHARED.layout
    },
    // The variables are the CLI's.
    controls: Controls { variables: &[], ..SHARED.controls },
    folders: Folders::at(".lingma", ".lingma"),
    ..SHARED
};

//! Lingma, the IDE that became Qoder CN. It has fewer events, and takes fewer answers.

use hookcell_protocol::EventKind;

use super::qoder::SHARED;
use crate::agents::layout::Layout;
use crate::agents::own_hooks::{Order, OwnHooks, Timeouts};
use crate::agents::{Abilities, Agent, Folders, Habits, OutputRewrite, Rewrite};

pub static AGENT: Agent = Agent {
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
    abilities: Abilities { rewrite: Rewrite::No, output: OutputRewrite::No, keep_working: false, ..SHARED.abilities },
    layout: Layout {
        next_step: "Restart the IDE. Newer ones may read ~/.qoder-cn instead: run `hookcell install qoder-cn` too.",
        ..SHARED.layout
    },
    folders: Folders {
        user: ".lingma",
        project: ".lingma",
        moved_by: &[],
        managed: None,
        hook_paths: &[],
        obeyed: &[],
        instructions: &[],
    },
    ..SHARED
};

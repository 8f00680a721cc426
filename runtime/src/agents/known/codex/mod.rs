//! Codex CLI. It fails a hook, and runs the tool, for any key or decision that it does not expect.

mod controls;
mod hosting;
mod layout;

use hookcell_protocol::EventKind;

use crate::agents::own_hooks::{Keys, OwnHooks, Timeouts};
use crate::agents::{Abilities, Agent, Folders, Habits, Managed, OutputRewrite, Rewrite};
use crate::model::event::ContextCap;
use crate::model::event::patch::{self, Change};
use crate::model::{AgentEvent, Blocking, Event};

pub static AGENT: Agent = Agent {
    name: "codex",
    title: "Codex",
    lacked_events: &[EventKind::PostToolUseFailure, EventKind::Notification],
    adapt,
    habits: Habits {
        events: &[
            AgentEvent::named("PostToolUse").blocking(Blocking::HidesResult),
            AgentEvent::named("PostCompact").matched_on("trigger"),
            AgentEvent::named("Interrupt"),
        ],
        ignores_misplaced_fields: true,
        // It takes 2,500 tokens, and reckons four bytes for each.
        context_cap: Some(ContextCap { units: 10_000, units_of: char::len_utf8 }),
        ..Habits::NONE
    },
    own_hooks: OwnHooks {
        timeouts: Timeouts { at_session_end: (3, 2.5), ..Timeouts::USUAL },
        adapted_tools: &[patch::TOOL],
        // `commandWindows` is for another system, and context beyond the usual cap is in a file that the model is shown.
        keys: Some(Keys { only_its_own: &[], ignored: &["args", "if", "shell"], ignored_on_group: &["async"] }),
        ..OwnHooks::USUAL
    },
    abilities: Abilities { rewrite: Rewrite::CommandWithAllow, output: OutputRewrite::AsBlock, ..Abilities::USUAL },
    // It may start a login shell, whose profile could print before a JSON answer and spoil it.
    block: |block| block.by_exit_status(),
    layout: layout::LAYOUT,
    controls: controls::CONTROLS,
    extras: controls::EXTRAS,
    hosting: Some(&hosting::HOSTING),
    folders: Folders {
        moved_by: &[("CODEX_HOME", "")],
        managed: Some(Managed {
            folder: "/etc/codex",
            defaults: &["config.toml", "hooks.json"],
            overriding: &["managed_config.toml", "requirements.toml"],
            moved_by: None,
        }),
        ..Folders::at(".codex", ".codex").opened_by(&["--add-dir"], Some("/sandbox_workspace_write/writable_roots"))
    },
    ..Agent::USUAL
};

/// One patch can create, edit and delete, so it answers to each of those tools' names.
pub(super) fn adapt(event: &mut Event) {
    if event.text("tool_name") != Some(patch::TOOL) {
        return;
    }
    let patch = event.patch().unwrap_or_default();
    let name = if patch::only(&patch, Change::Add) { "Write" } else { "Edit" };
    let deletes = patch::files(&patch).any(|(change, _)| matches!(change, Change::Delete | Change::MoveTo));
    let names = [patch::TOOL, "Write", "create_file", "Edit", "search_replace"].into_iter();
    event.agent_tool_names.extend(names.chain(deletes.then_some("delete_file")).map(String::from));
    event.set("tool_name", name);
}

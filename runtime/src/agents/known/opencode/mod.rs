//! OpenCode. It has no command hooks: the events come from hookcell's own plugin, `opencode-plugin/hookcell.js`.

mod controls;
mod layout;

use hookcell_protocol::ActionKind::{Read, Write};
use hookcell_protocol::EventKind;

use super::codex;
use crate::agents::folders::on_this_system;
use crate::agents::{Abilities, Agent, Folders, Habits, Managed};
use crate::model::Event;
use crate::model::event::patch;

pub static AGENT: Agent = Agent {
    name: "opencode",
    title: "OpenCode",
    lacked_events: &[
        EventKind::SessionEnd,
        EventKind::PermissionRequest,
        EventKind::PostToolUseFailure,
        EventKind::SubagentStart,
        EventKind::SubagentStop,
        EventKind::PreCompact,
        EventKind::Notification,
    ],
    tool_names: &[
        ("bash", "Bash"),
        ("read", "Read"),
        ("write", "Write"),
        ("edit", "Edit"),
        ("glob", "Glob"),
        ("grep", "Grep"),
        ("webfetch", "WebFetch"),
        ("websearch", "WebSearch"),
        ("todowrite", "TodoWrite"),
        ("task", "Task"),
    ],
    adapt,
    habits: Habits {
        shell_folder: Some("workdir"),
        field_names: &[
            (Read, "filePath", "file_path"),
            (Write, "filePath", "file_path"),
            (Write, "oldString", "old_string"),
            (Write, "newString", "new_string"),
            (Write, "replaceAll", "replace_all"),
            (Write, "patchText", "command"),
        ],
        ..Habits::NONE
    },
    command_mark: Some("OPENCODE_PID"),
    abilities: Abilities { keep_working: false, ..Abilities::USUAL },
    block: |block| block.by_exit_status(),
    layout: layout::LAYOUT,
    controls: controls::CONTROLS,
    extras: controls::EXTRAS,
    folders: Folders {
        moved_by: &[("XDG_CONFIG_HOME", "opencode")],
        managed: Some(Managed::at(
            on_this_system("/etc/opencode", "/Library/Application Support/opencode"),
            &["opencode.json", "opencode.jsonc"],
        )),
        // Any plugin can change a call after hookcell has seen it.
        hook_paths: &[
            ".config/opencode/plugin",
            ".config/opencode/plugins",
            ".opencode/plugin",
            ".opencode/plugins",
            "opencode.json",
            "opencode.jsonc",
        ],
        obeyed: &["opencode.json", "opencode.jsonc"],
        ..Folders::at(".config/opencode", ".opencode")
    },
    ..Agent::USUAL
};

/// A patch is read from `command`, which only a tool that writes is given.
fn adapt(event: &mut Event) {
    if event.text("tool_name") == Some(patch::TOOL) {
        event.set("tool_name", "Edit");
        event.add_usual_fields();
        event.set("tool_name", patch::TOOL);
        codex::adapt(event);
    }
}

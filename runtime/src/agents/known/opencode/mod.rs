//! OpenCode. It has no command hooks: the events come from hookcell's own plugin, `opencode-plugin/hookcell.js`.

mod layout;

use hookcell_protocol::ActionKind::{Read, Write};
use hookcell_protocol::EventKind;

use super::codex;
use crate::agents::folders::on_this_system;
use crate::agents::own_hooks::OwnHooks;
use crate::agents::{Abilities, Agent, Folders, Habits, Managed, OutputRewrite, Permissions, Rewrite, Translation};
use crate::model::Event;
use crate::model::event::patch;

pub static AGENT: Agent = Agent {
    name: "opencode",
    title: "OpenCode",
    project_variable: None,
    events: &[
        EventKind::SessionStart,
        EventKind::UserPromptSubmit,
        EventKind::PreToolUse,
        EventKind::PostToolUse,
        EventKind::Stop,
    ],
    event_names: &[],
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
    own_hooks: OwnHooks::USUAL,
    abilities: Abilities {
        ask: false,
        allow: false,
        rewrite: Rewrite::Yes,
        output: OutputRewrite::InSameShape,
        keep_working: false,
        permissions: Permissions::Bare,
    },
    block: |block| block.by_exit_status(),
    translation: Translation::NONE,
    layout: layout::LAYOUT,
    hosting: None,
    folders: Folders {
        user: ".config/opencode",
        project: ".opencode",
        moved_by: &[("XDG_CONFIG_HOME", "opencode")],
        managed: Some(Managed {
            folder: on_this_system("/etc/opencode", "/Library/Application Support/opencode"),
            defaults: &[],
            overriding: &["opencode.json", "opencode.jsonc"],
            moved_by: None,
        }),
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
        instructions: &[],
    },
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

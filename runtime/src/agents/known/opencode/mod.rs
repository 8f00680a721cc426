//! OpenCode. It has no command hooks: the events come from hookcell's own plugin, `opencode-plugin/hookcell.js`.

use std::path::{Path, PathBuf};

use hookcell_protocol::ActionKind::{Read, Write};
use hookcell_protocol::EventKind;

use super::codex;
use crate::agents::controls::{Controls, Harm, Reach, Variable};
use crate::agents::extras::{Extras, Kind};
use crate::agents::file::Tier;
use crate::agents::folders::on_this_system;
use crate::agents::inspection::Inspection;
use crate::agents::layout::{Form, Layout};
use crate::agents::listing::{files_in, of_tier};
use crate::agents::registered::ANY_EVENT;
use crate::agents::{Abilities, Agent, Folders, Habits, Managed};
use crate::model::Event;
use crate::model::event::patch;
use crate::os::Places;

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
    // Each plugin can listen to any event, and hookcell's is one of them.
    layout: Layout {
        form: Form::Plugin(include_str!("../../../../opencode-plugin/hookcell.js")),
        file: "plugins/hookcell.js",
        project_file: Some("plugins/hookcell.js"),
        more_files,
        next_step: "Restart OpenCode.",
        examine,
        ..Layout::USUAL
    },
    controls: Controls {
        variables: &[
            Variable::new("OPENCODE_PURE", Harm::On),
            Variable::new("OPENCODE_DISABLE_PROJECT_CONFIG", Harm::On).reaching(Reach::Project),
            // No file shows the plugins that it lists.
            Variable::new("OPENCODE_CONFIG_CONTENT", Harm::Holding(&["\"plugin\""])),
        ],
        files: &["opencode.json", "opencode.jsonc", "config.json"],
        ..Controls::NONE
    },
    extras: Extras {
        keys: &[
            ("/mcp/*", Kind::McpServer),
            ("/lsp/*", Kind::LanguageServer),
            ("/formatter/*", Kind::Program),
            ("/provider/*/options/baseURL", Kind::BaseUrl),
        ],
        ..Extras::USUAL
    },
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

const CONFIG_FILES: [&str; 2] = ["opencode.json", "opencode.jsonc"];

fn more_files(places: &Places) -> Vec<(PathBuf, Tier)> {
    let in_folder = |folder: &Path| {
        let plugins = ["plugin", "plugins"].map(|name| files_in(&folder.join(name), &["js", "ts"]));
        plugins.into_iter().flatten().chain(CONFIG_FILES.map(|name| folder.join(name))).collect::<Vec<_>>()
    };
    let (user, caller) = (AGENT.user_folder(places), &places.caller);
    let mut of_user = [in_folder(&user), in_folder(&places.home.join(AGENT.folders.project))].concat();
    of_user.push(user.join("config.json"));
    of_user.extend(caller.path_variable("OPENCODE_CONFIG_DIR").into_iter().flat_map(in_folder));
    of_user.extend(caller.path_variable("OPENCODE_CONFIG").map(Path::to_owned));

    let mut files = of_tier(Tier::User, of_user);
    for folder in places.around_start().filter(|folder| places.project().is_some_and(|root| folder.starts_with(root))) {
        files.extend(of_tier(Tier::Project, CONFIG_FILES.map(|name| folder.join(name))));
        files.extend(of_tier(Tier::Project, in_folder(&folder.join(AGENT.folders.project))));
    }
    files
}

fn examine(inspection: &mut Inspection<'_>) {
    for file in inspection.wired.clone() {
        // A test call goes through the entries, and would not show that the code around them is broken.
        if file.entries(ANY_EVENT).next().is_some() {
            let install = AGENT.install_command(file.tier);
            inspection.problem(format!("{:?} is not the plugin that this hookcell writes; run `{install}`", file.path));
        }
    }
}

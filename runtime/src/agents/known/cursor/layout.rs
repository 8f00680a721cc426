//! Cursor's own hook files.

use std::path::PathBuf;

use hookcell_protocol::EventKind;

use super::AGENT;
use crate::agents::file::Tier;
use crate::agents::inspection::Inspection;
use crate::agents::known::claude;
use crate::agents::layout::Layout;
use crate::agents::layout::{Form, List};
use crate::os::Places;

const FAIL_CLOSED: &str = "failClosed";

pub const LAYOUT: Layout = Layout {
    form: Form::List(List {
        command_key: "command",
        timeout_key: "timeout",
        fail_closed_key: Some(FAIL_CLOSED),
        is_own_file: false,
    }),
    file: "hooks.json",
    project_file: Some("hooks.json"),
    more_files,
    plugin_folders: &["plugins"],
    manifests: &[".cursor-plugin/plugin.json"],
    next_step: "Restart Cursor. It runs a project's hooks only in a workspace that you have trusted.",
    examine,
    ..Layout::USUAL
};

/// It runs Claude Code's hooks too, unless that is switched off in the editor.
fn more_files(places: &Places) -> Vec<(PathBuf, Tier)> {
    let mut files = vec![(places.home.join(claude::AGENT.folders.user).join("settings.json"), Tier::User)];
    if let Some(folder) = claude::AGENT.project_folder(places) {
        files.push((folder.join("settings.json"), Tier::Project));
        files.push((folder.join("settings.local.json"), Tier::Local));
    }
    files
}

fn examine(inspection: &mut Inspection<'_>) {
    for file in inspection.wired.clone() {
        if !file.json["version"].is_number() {
            inspection.problem(format!("Cursor drops all of {:?}, as it has no version; add 1", file.path));
        }
        if file.own_entries(&AGENT, EventKind::PreToolUse).any(|entry| entry.handler[FAIL_CLOSED] != true) {
            inspection.warning(format!(
                "the entry in {:?} lacks {FAIL_CLOSED}, so a call runs if it is killed; run `hookcell install cursor`",
                file.path
            ));
        }
    }
}

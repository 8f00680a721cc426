//! Copilot CLI's own hook files. It reads every file of a folder, so hookcell has one to itself.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::AGENT;
use super::controls::is_settings;
use crate::agents::file::{AgentFile, Tier};
use crate::agents::inspection::Inspection;
use crate::agents::known::claude;
use crate::agents::layout::Layout;
use crate::agents::layout::{Form, List};
use crate::agents::listing::{children, files_in, of_tier};
use crate::os::Places;

pub const LAYOUT: Layout = Layout {
    form: Form::List(List { command_key: "bash", timeout_key: "timeoutSec", fail_closed_key: None, is_own_file: true }),
    file: "hooks/hookcell.json",
    project_file: Some("hookcell.json"),
    more_files,
    plugin_folders: &["installed-plugins"],
    skill_folders: &["agents"],
    manifests: &[".github/plugin/plugin.json"],
    next_step: "Restart Copilot CLI. It runs a project's hooks only in folders that you have trusted in it.",
    examine,
    ..Layout::USUAL
};

fn more_files(places: &Places) -> Vec<(PathBuf, Tier)> {
    let user = AGENT.user_folder(places);
    let mut files = of_tier(Tier::User, files_in(&user.join("hooks"), &["json"]));
    files.push((user.join("settings.json"), Tier::User));
    for plugin in children(&user.join("installed-plugins")).iter().flat_map(|market| children(market)) {
        files.extend(of_tier(Tier::Plugin, ["hooks.json", "hooks/hooks.json"].map(|name| plugin.join(name))));
    }
    if let Some(project) = places.project() {
        files.extend(of_tier(Tier::Project, files_in(&project.join(AGENT.folders.project), &["json"])));
        for folder in [".github/copilot", claude::AGENT.folders.project] {
            files.push((project.join(folder).join("settings.json"), Tier::Project));
            files.push((project.join(folder).join("settings.local.json"), Tier::Local));
        }
    }
    files
}

fn examine(inspection: &mut Inspection<'_>) {
    for file in inspection.wired.clone() {
        if file.json["version"] != 1 && !is_settings(&file.path) {
            inspection.problem(format!("Copilot CLI drops all of {:?}, as its version is not 1", file.path));
        }
        if file.tier == Tier::Managed && !is_roots_alone(&file.path) {
            inspection.problem(format!("Copilot CLI skips {:?}, as only root may own and write it", file.path));
        }
    }
    if inspection.wired.iter().all(|file| file.tier.is_in_project()) && !is_trusted(inspection.places) {
        inspection.awaits_next_step("Copilot CLI does not trust this folder");
    }
}

fn is_roots_alone(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    path.metadata().is_ok_and(|metadata| metadata.uid() == 0 && metadata.mode() & 0o022 == 0)
}

fn is_trusted(places: &Places) -> bool {
    let config = AgentFile::read(AGENT.user_folder(places).join("config.json"), Tier::User, &AGENT.layout.form);
    let folders = config.iter().flatten().filter_map(|file| file.json["trustedFolders"].as_array()).flatten();
    folders.filter_map(Value::as_str).any(|folder| places.start.starts_with(folder))
}

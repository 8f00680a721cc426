//! Gemini CLI's own hook settings.

use std::path::Path;

use serde_json::Value;

use super::Layout;
use crate::agents::gemini::GEMINI;
use crate::tools::install::agent_file::{AgentFile, Tier};
use crate::tools::install::entry;
use crate::tools::install::inspection::Inspection;

pub static LAYOUT: Layout = Layout {
    agent: &GEMINI,
    more_files: |places| super::extension_files(&GEMINI, places),
    pins: &[("/hooksConfig/enabled", true)],
    next_step: "Gemini CLI runs hooks, even your own, only in folders that you have trusted in it.",
    examine,
    ..Layout::USUAL
};

fn examine(inspection: &mut Inspection<'_>) {
    inspection.forbid_setting("/hooksConfig/enabled", false, |_| true);
    for file in inspection.files.clone() {
        let disabled = file.json["hooksConfig"]["disabled"].as_array().into_iter().flatten();
        if disabled.filter_map(Value::as_str).any(|name| entry::is_own(name, &GEMINI)) {
            inspection.problem(format!("{:?} lists hookcell under hooksConfig.disabled; remove it there", file.path));
        }
    }
    if inspection.setting("/security/folderTrust/enabled", |_| true).is_some_and(|(_, enabled)| !enabled) {
        return;
    }
    let rules =
        AgentFile::read(GEMINI.user_folder(inspection.places).join("trustedFolders.json"), Tier::User, &LAYOUT.form);
    let rules =
        rules.iter().flatten().filter_map(|file| file.json.as_object()).flatten().filter_map(|(folder, rule)| {
            let folder = Path::new(folder);
            let folder = if rule == "TRUST_PARENT" { folder.parent()? } else { folder };
            inspection.places.root.starts_with(folder).then_some((folder, rule != "DO_NOT_TRUST"))
        });
    match rules.max() {
        Some((_, true)) => {}
        Some((folder, false)) => inspection
            .problem(format!("Gemini CLI distrusts {folder:?}, so it runs no hooks here; trust the folder in it")),
        None => inspection
            .warning("Gemini CLI has not been told to trust this folder, and runs no hooks here unless you do".into()),
    }
}

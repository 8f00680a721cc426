//! Gemini CLI's own hook settings.

use std::path::Path;

use super::AGENT;
use crate::agents::file::{AgentFile, Tier};
use crate::agents::inspection::Inspection;
use crate::agents::layout::Layout;

pub const LAYOUT: Layout = Layout {
    more_files: |places| crate::agents::listing::extension_files(&AGENT, places),
    pins: &[("/hooksConfig/enabled", true)],
    plugin_folders: &["extensions"],
    manifests: &["gemini-extension.json"],
    link_file: Some(".gemini-extension-install.json"),
    next_step: "Gemini CLI runs hooks, even your own, only in folders that you have trusted in it.",
    examine,
    ..Layout::USUAL
};

fn examine(inspection: &mut Inspection<'_>) {
    if inspection.setting("/security/folderTrust/enabled", |_| true).is_some_and(|(_, enabled)| !enabled) {
        return;
    }
    let rules = AgentFile::read(
        AGENT.user_folder(inspection.places).join("trustedFolders.json"),
        Tier::User,
        &AGENT.layout.form,
    );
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

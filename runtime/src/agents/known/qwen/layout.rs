//! Qwen Code's own hook settings.

use super::AGENT;
use crate::agents::entry;
use crate::agents::file::Tier;
use crate::agents::inspection::Inspection;
use crate::agents::layout::Layout;

pub const LAYOUT: Layout = Layout {
    more_files: |places| crate::agents::listing::extension_files(&AGENT, places),
    pins: &[("/disableAllHooks", false)],
    plugin_folders: &["extensions"],
    skill_folders: Layout::SKILL_FOLDERS,
    manifests: &["qwen-extension.json"],
    link_file: Some(".qwen-extension-install.json"),
    next_step: "Restart Qwen Code.",
    examine,
    ..Layout::USUAL
};

fn examine(inspection: &mut Inspection<'_>) {
    // It runs the project's hooks first, then the user's, and the last permission decision wins.
    let mut files = inspection.files.clone();
    files.sort_by_key(|file| file.tier != Tier::Project);
    let last = files.iter().flat_map(|file| file.entries("PreToolUse").map(move |entry| (file, entry))).last();
    if let Some((file, _)) = last.filter(|(_, last)| !entry::is_own(last.command(), &AGENT)) {
        inspection.warning(format!(
            "a PreToolUse hook in {:?} comes after hookcell, and in Qwen Code its allow would overrule an ask; \
             move it with `hookcell install qwen --import`",
            file.path
        ));
    }
}

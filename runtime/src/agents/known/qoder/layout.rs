//! Qoder's own hook settings.

use crate::agents::layout::Layout;

pub const LAYOUT: Layout = Layout {
    local_file: Some("settings.local.json"),
    plugin_folders: &["plugins"],
    skill_folders: Layout::SKILL_FOLDERS,
    manifests: &[".qoder-plugin/plugin.json"],
    next_step: "Restart the IDE. The CLI runs hooks only in folders that you have trusted in it.",
    ..Layout::USUAL
};

//! Qoder's own hook settings.

use crate::agents::inspection::Inspection;
use crate::agents::layout::Layout;

pub const LAYOUT: Layout = Layout {
    local_file: Some("settings.local.json"),
    plugin_folders: &["plugins"],
    skill_folders: Layout::SKILL_FOLDERS,
    manifests: &[".qoder-plugin/plugin.json"],
    next_step: "Restart the IDE. The CLI runs hooks only in folders that you have trusted in it.",
    examine,
    ..Layout::USUAL
};

fn examine(inspection: &mut Inspection<'_>) {
    inspection.forbid_setting("/disableAllHooks", true, |_| true);
    inspection.forbid_setting("/hooksConfig/enabled", false, |_| true);
}

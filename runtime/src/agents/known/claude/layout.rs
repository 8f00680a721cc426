//! Claude Code's own hook settings.

use crate::agents::file::Tier;
use crate::agents::inspection::Inspection;
use crate::agents::layout::Layout;

pub const LAYOUT: Layout = Layout {
    local_file: Some("settings.local.json"),
    skill_folders: Layout::SKILL_FOLDERS,
    manifests: &[".claude-plugin/plugin.json"],
    next_step: "Claude Code runs hooks once you have trusted the folder in it.",
    examine,
    ..Layout::USUAL
};

fn examine(inspection: &mut Inspection<'_>) {
    inspection.require_plain_files();
    let is_managed = inspection.is_managed();
    inspection.forbid_setting("/disableAllHooks", true, |tier| tier == Tier::Managed || !is_managed);
    if is_managed {
        return;
    }
    inspection.forbid_setting("/allowManagedHooksOnly", true, |tier| tier == Tier::Managed);
    inspection.forbid_variables(&["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"], &[]);
    for file in inspection.files.clone().iter().filter(|file| file.tier == Tier::Managed) {
        let locked = &file.json["strictPluginOnlyCustomization"];
        if *locked == true || locked.as_array().is_some_and(|kinds| kinds.iter().any(|kind| kind == "hooks")) {
            inspection.problem(format!(
                "{:?} sets strictPluginOnlyCustomization, which switches hookcell off; install it in a managed file",
                file.path
            ));
        }
    }
}

//! Claude Code's own hook settings.

use super::AGENT;
use super::controls::REMOTE_FILE;
use crate::agents::file::Tier;
use crate::agents::layout::Layout;

pub const LAYOUT: Layout = Layout {
    local_file: Some("settings.local.json"),
    more_files: |places| vec![(AGENT.user_folder(places).join(REMOTE_FILE), Tier::Managed)],
    modules_key: Some("modules"),
    skill_folders: Layout::SKILL_FOLDERS,
    manifests: &[".claude-plugin/plugin.json"],
    next_step: "Claude Code runs hooks once you have trusted the folder in it.",
    ..Layout::USUAL
};

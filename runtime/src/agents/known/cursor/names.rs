Names {
    secrets: &["cursor/auth.json"],
    settings: &[],
    scratch_folders: &[".cursor/plans", ".cursor/projects/*/agent-notes", ".cursor/projects/*/agent-tools"],
    programs: &["cursor"],
}

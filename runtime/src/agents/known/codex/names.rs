Names {
    secrets: &[".codex/auth.json", ".codex/config.toml"],
    settings: &[],
    scratch_folders: &[".codex/memories", ".codex/plans"],
    programs: &["codex"],
}

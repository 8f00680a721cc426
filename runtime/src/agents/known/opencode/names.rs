Names {
    secrets: &["opencode/auth.json", "mcp-auth.json"],
    settings: &[],
    scratch_folders: &[".local/share/opencode/plans"],
    programs: &["opencode"],
}

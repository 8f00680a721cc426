Names {
    secrets: &[".copilot/config.json", "mcp-config.json", ".config/github-copilot"],
    settings: &[],
    scratch_folders: &[".copilot/session-state"],
    programs: &["copilot"],
}

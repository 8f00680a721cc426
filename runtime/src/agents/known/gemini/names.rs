Names {
    secrets: &[".gemini/settings.json", "oauth_creds.json", "mcp-oauth-tokens*"],
    settings: &[],
    scratch_folders: &[".gemini/tmp/*", ".gemini/antigravity/brain"],
    programs: &["gemini"],
}

Names {
    secrets: &[".kimi-code/config.toml", ".kimi-code/credentials"],
    settings: &[],
    scratch_folders: &[".kimi/plans", ".kimi-code/plans", ".kimi-code/sessions/*/*/agents/*/plans"],
    programs: &[],
}

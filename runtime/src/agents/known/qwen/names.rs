Names {
    secrets: &[".qwen/settings.json"],
    settings: &[],
    scratch_folders: &[".qwen/plans", ".qwen/memories", ".qwen/projects/*/memory", ".qwen/todos", ".qwen/tmp/*"],
    programs: &["qwen"],
}

Names {
    secrets: &[".qoder-cn/.auth"],
    settings: &[],
    scratch_folders: &[".qoder-cn/plans", ".qoder-cn/memory", ".qoder-cn/memories", ".qoder-cn/projects/*/memory"],
    programs: &[],
}

Names {
    secrets: &[".qoder/.auth"],
    settings: &[],
    scratch_folders: &[".qoder/plans", ".qoder/memory", ".qoder/memories", ".qoder/projects/*/memory"],
    programs: &["qoder"],
}

Names {
    secrets: &[".lingma/cache"],
    settings: &[],
    scratch_folders: &[".lingma/plans", ".lingma/memories"],
    programs: &[],
}

Names {
    secrets: &[".claude.json*", ".credentials.json"],
    settings: &[".claude.json*"],
    scratch_folders: &[
        ".claude/plans",
        ".claude/projects/*/memory",
        ".claude/agent-memory",
        ".claude/todos",
        ".claude/tasks",
        ".claude/jobs/*/tmp",
    ],
    programs: &["claude"],
}

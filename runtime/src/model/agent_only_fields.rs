//! Names among an outcome's agent-only fields that have a meaning to hookcell. Any other goes into `hookSpecificOutput`.

/// At the top level of an answer.
pub const TERMINAL_SEQUENCE: &str = "terminalSequence";
/// Stands for the `permissionDecision` of that name.
pub const DEFER: &str = "defer";
/// Plain text that is the whole answer.
pub const PLAIN_ANSWER: &str = "text";
/// The same, from a hook that does the agent's work for it.
pub const WORKTREE_PATH: &str = "worktreePath";

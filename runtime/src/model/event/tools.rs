//! The tools of the Qoder IDE, the Qoder CLI and Claude Code: their names and what they do.

use hookcell_protocol::ActionKind::{self, Delete, Fetch, Mcp, Other, Read, Search, Shell, Write};

/// Each row is one tool under all its names, the compatible name first.
const TOOLS: &[(&[&str], ActionKind)] = &[
    (&["Bash", "run_in_terminal"], Shell),
    (&["PowerShell"], Shell),
    (&["Monitor"], Shell),
    (&["BashInput"], Shell),
    (&["Read", "read_file"], Read),
    (&["NotebookRead"], Read),
    (&["Write", "create_file", "CreateFile"], Write),
    (&["Edit", "search_replace", "SearchReplace"], Write),
    (&["edit_file", "EditFile"], Write),
    (&["MultiEdit"], Write),
    (&["NotebookEdit"], Write),
    (&["delete_file", "DeleteFile"], Delete),
    (&["Grep", "grep_code"], Search),
    (&["Glob", "search_file"], Search),
    (&["LS", "list_dir"], Search),
    (&["WebFetch", "fetch_content"], Fetch),
    (&["WebSearch", "search_web"], Fetch),
    (&["Task", "task", "Agent"], Other),
    (&["TodoWrite", "todo_write"], Other),
];

fn row(name: &str) -> Option<&'static (&'static [&'static str], ActionKind)> {
    TOOLS.iter().find(|(names, _)| names.contains(&name))
}

/// All names of the tool, or none if it is not in the table.
pub fn aliases(name: &str) -> &'static [&'static str] {
    row(name).map_or(&[], |&(names, _)| names)
}

/// The name that hooks get for a tool, unless their matcher spells another: `Bash` for `run_in_terminal`.
pub fn usual_name(sent: &str) -> &str {
    match aliases(sent).first() {
        // `Agent` is Claude Code's newer name, and tools such as `delete_file` have no compatible one.
        Some(compatible) if sent != "Agent" && compatible.starts_with(char::is_uppercase) => compatible,
        _ => sent,
    }
}

/// What starts a matcher's name for a kind of action. No agent allows a colon in a tool's name.
pub const KIND_PREFIX: &str = "kind:";

pub const KIND_NAMES: [(&str, ActionKind); 8] = [
    ("kind:shell", Shell),
    ("kind:read", Read),
    ("kind:write", Write),
    ("kind:delete", Delete),
    ("kind:search", Search),
    ("kind:fetch", Fetch),
    ("kind:mcp", Mcp),
    ("kind:other", Other),
];

pub fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
}

pub fn kind_name(kind: ActionKind) -> &'static str {
    KIND_NAMES.iter().find(|&&(_, named)| named == kind).map_or("kind:other", |&(name, _)| name)
}

/// Every name that a matcher may use for a tool, the usual one first.
pub fn matcher_names(sent: &str) -> Vec<&str> {
    let mut names = vec![usual_name(sent)];
    for &name in std::iter::once(&sent).chain(aliases(sent)) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names.push(kind_name(kind(sent)));
    names
}

pub fn kind(name: &str) -> ActionKind {
    match row(name) {
        Some(&(_, kind)) => kind,
        None if name.starts_with("mcp__") => Mcp,
        None => Other,
    }
}

pub fn all_names() -> impl Iterator<Item = &'static str> {
    TOOLS.iter().flat_map(|(names, _)| names.iter().copied())
}

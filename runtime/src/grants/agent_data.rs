//! Scripts keep their data inside an agent's folder. This tells such data from what the agent runs or obeys.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::lists;
use crate::agents;
use crate::settings::scripts;

/// Directly in an agent's folder.
#[rustfmt::skip]
const OBEYED: &[&str] = &[
    "settings*", "config*", "managed*", "remote-settings*", "requirements*", "policy*", "policies", "trusted*", "keybindings*",
    "mcp*", "hooks.*", "launch.json", "scheduled*", "statusline*", "plugins", "extensions", "skills", "commands", "agents",
    "prompts", "rules", "workflows", "output-styles", "memory", "memories", "agent-memory*", "projects", "sessions", "teams",
    "shell-snapshots", "shell_snapshots", "session-env", "worktrees", "ide", "local", "bin", "packages", "system.md",
    "agent", "command", "mode", "modes", "plugin", "skill", "tool", "tools",
];
/// At any depth: instructions, and code under a name that is not a script's.
#[rustfmt::skip]
const OBEYED_ANYWHERE: &[&str] = &[
    "claude*.md", "agents*.md", "gemini.md", "qwen.md", "skill.md", "instructions.md", "package.json", "node_modules",
    "__pycache__", "*.pyc", "*.pth", "*.so", "*.node", "*.wasm", "*.jsx", "*.tsx", "*.cts",
];

pub fn is_agent_folder(path: &Path) -> bool {
    let name = lists::fold(path.file_name().unwrap_or_default().as_ref());
    agents::ALL
        .iter()
        .any(|dialect| name == Path::new(dialect.folders.user) || name == Path::new(dialect.folders.project))
}

/// Whether a grant of `granted` opens `path`. Both lie strictly inside `folder`, an agent's.
pub fn is_data(folder: &Path, granted: &Path, path: &Path) -> bool {
    let inside = |path: &Path| lists::fold(path.strip_prefix(folder).unwrap_or(path));
    let (granted, inside) = (inside(granted), inside(path));
    let names: Vec<&str> = inside.iter().filter_map(|name| name.to_str()).collect();
    let is_listed = |list: &[&str], name: &str| list.iter().any(|entry| lists::fits(entry, name));
    let is_code = |name: &&str| is_listed(OBEYED_ANYWHERE, name) || scripts::has_script_extension(name);
    let is_executable = || path.symlink_metadata().is_ok_and(|found| found.is_file() && found.mode() & 0o111 != 0);
    // `hooks/logs` may be data, but the folder as a whole is not.
    granted != Path::new("hooks")
        && names.first().is_some_and(|first| !is_listed(OBEYED, first))
        && !names.iter().any(is_code)
        && !is_executable()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_publishes_both_lists() {
        let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/security.md")).unwrap();
        for entry in [super::OBEYED, super::OBEYED_ANYWHERE].concat() {
            assert!(manual.contains(&format!("`{entry}`")), "the manual lacks {entry}");
        }
    }
}

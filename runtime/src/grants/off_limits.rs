//! The names that the sandbox keeps from hooks. `docs/reference/names.md` repeats them, and a test keeps the two in step.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use guard_common::secret_files::{NOT_SECRETS, SECRETS};
use hookcell_protocol::names::NameList;
use hookcell_sandbox::{OffLimits, PartlyShown};

use crate::agents;
use crate::os::{Places, files};

/// Never writable: whoever writes one of these runs code outside the sandbox.
#[rustfmt::skip]
const GENERAL_PROTECTED: &[&str] = &[
    ".hookcell", ".git", ".gitconfig", ".config/git", ".envrc",
    ".husky", ".githooks", ".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml", "lefthook-local.yml", ".lefthook",
    ".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".kshrc", ".cshrc", ".tcshrc",
    ".zshenv", ".zprofile", ".zshrc", ".zlogin", ".zlogout", ".config/fish",
];

/// Directly in an agent's folder.
#[rustfmt::skip]
const OBEYED: &[&str] = &[
    "settings*", "config*", "managed*", "remote-settings*", "requirements*", "policy*", "policies", "trusted*", "keybindings*",
    "mcp*", "hooks.*", "launch.json", "scheduled*", "statusline*", "plugins", "extensions", "skills", "commands", "agents",
    "prompts", "rules", "workflows", "output-styles", "memory", "memories", "agent-memory*", "projects", "sessions", "teams",
    "shell-snapshots", "shell_snapshots", "session-env", "worktrees", "ide", "local", "bin", "packages", "system.md",
    "agent", "command", "mode", "modes", "plugin", "skill", "tool", "tools",
];
/// What a shell, a test runner, a compiler or an agent may run or obey, in any folder. No data folder may hold these.
pub static CODE: LazyLock<Vec<&str>> = LazyLock::new(|| {
    // Agents also read variants, such as `AGENTS.local.md`.
    static VARIANTS: LazyLock<Vec<String>> =
        LazyLock::new(|| instructions().map(|name| name.to_lowercase().replace(".md", "*.md")).collect());
    GENERAL_CODE.iter().copied().chain(VARIANTS.iter().map(String::as_str)).collect()
});
#[rustfmt::skip]
const GENERAL_CODE: &[&str] = &[
    "*.py", "*.pyc", "*.so", "*.js", "*.jsx", "*.cjs", "*.mjs", "*.ts", "*.tsx", "*.cts", "*.mts", "*.go", "*.rs",
    "*.rb", "*.php", "*.java", "*.kt", "*.cs", "*.sh", "*.bash", "*.zsh", "*.pl", "*.ps1", "*.lua", "*.jq", "*.awk",
    "*.pth", "*.node", "*.wasm", "package.json", "test*.txt", "skill.md", "instructions.md", "node_modules", "__pycache__",
];
/// Those that may name a path, in an agent's folder or at the root.
const SETTINGS: [&str; 5] = ["settings.json", "settings.local.json", "hooks.json", "config.toml", ".mcp.json"];

fn instructions() -> impl Iterator<Item = &'static str> {
    std::iter::once("AGENTS.md").chain(agents::ALL.iter().flat_map(|agent| agent.folders.instructions).copied())
}

/// Only a call that touches a file pays for this.
pub fn of(places: &Places) -> OffLimits {
    // A variable may have moved them to any name.
    let user_folders: Vec<PathBuf> = agents::ALL.iter().map(|agent| agent.user_folder(places)).collect();
    let movers = agents::ALL.iter().filter_map(|agent| agent.hosting?.plugins.moved_by);
    let moved = movers.filter_map(|name| places.caller.path_variable(name)?.to_str());
    let moved = moved.map(|folder| files::absolute(folder, &places.root, &places.home));
    let plugin_folders = user_folders.iter().map(|folder| folder.join("plugins")).chain(moved);
    OffLimits {
        data_folders: plugin_folders.map(|folder| folder.join("data")).collect(),
        secrets: NameList::new(&SECRETS),
        not_secrets: NameList::new(NOT_SECRETS),
        // The user's own settings of an agent hold its API keys.
        secret_paths: user_folders.iter().map(|folder| folder.join("settings.json")).collect(),
        partly_shown: partly_shown(places),
        never_writable: NameList::new(&never_writable()),
        never_writable_paths: user_folders,
        agent_folders: agent_folders(),
        obeyed: NameList::new(OBEYED),
        partly_obeyed: NameList::new(&["hooks"]),
        code: NameList::new(&CODE),
    }
}

fn partly_shown(places: &Places) -> Vec<PartlyShown> {
    let mut files = Vec::new();
    for agent in agents::ALL {
        let Some(shown) = &agent.folders.shown else { continue };
        let of_project = agent.project_folder(places).map(|folder| folder.join(shown.project_file));
        for path in of_project.into_iter().chain([agent.user_folder(places).join(shown.user_file)]) {
            files.push(PartlyShown {
                path,
                keys: shown.keys,
                holds_secret: secret_scan::holds_secret,
                recorded: shown.recorded,
                is_plain: is_plain_rule,
            });
        }
    }
    files
}

/// Whether a rule names at most a program and two subcommands, as `Bash(npm run test:*)` does. No scan would know the
/// password in `Bash(mysql -pWORD)`.
fn is_plain_rule(rule: &str) -> bool {
    let is_subcommand = |word: &str| {
        !word.starts_with('-') && word.chars().all(|letter| letter.is_ascii_lowercase() || "-:*)".contains(letter))
    };
    let words: Vec<&str> = rule.split_whitespace().collect();
    words.len() <= 3 && !rule.contains('=') && words.into_iter().skip(1).all(is_subcommand)
}

fn never_writable() -> Vec<&'static str> {
    let mut names = GENERAL_PROTECTED.to_vec();
    for agent in agents::ALL {
        names.extend([agent.folders.user, agent.folders.project]);
        names.extend(agent.folders.obeyed);
    }
    names.sort_unstable();
    names.dedup();
    names
}

/// A folder of two names, as one under `.config` is, holds no hook's data.
fn agent_folders() -> NameList<'static> {
    let folders = agents::ALL.iter().flat_map(|agent| [agent.folders.user, agent.folders.project]);
    NameList::new(&folders.filter(|folder| !folder.contains('/')).collect::<Vec<_>>())
}

pub fn is_agent_folder(path: &Path) -> bool {
    agent_folders().holds(path)
}

/// Whether an agent keeps its files in a project's folder of this name.
pub fn is_project_folder(name: &str) -> bool {
    agents::ALL.iter().any(|agent| agent.folders.project == name)
}

pub fn is_code(file: &Path) -> bool {
    static LIST: LazyLock<NameList<'static>> = LazyLock::new(|| NameList::new(&CODE));
    LIST.holds(file)
}

/// Where the agents' settings and instructions would be.
pub fn obeyed_files(places: &Places) -> Vec<PathBuf> {
    let mut folders = vec![places.root.clone()];
    for agent in agents::ALL {
        folders.push(agent.user_folder(places));
        folders.extend(places.project().map(|project| project.join(agent.folders.project)));
    }
    folders.iter().flat_map(|folder| SETTINGS.into_iter().chain(instructions()).map(|name| folder.join(name))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_publishes_the_lists() {
        let manual =
            std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/reference/names.md")).unwrap();
        let hidden_or_fixed = [&SECRETS[..], NOT_SECRETS, &never_writable()].concat();
        assert!(hidden_or_fixed.len() > 50);
        let shown = agents::ALL.iter().filter_map(|agent| agent.folders.shown.as_ref()).flat_map(|shown| shown.keys);
        for entry in [&hidden_or_fixed, OBEYED, &CODE].concat().iter().chain(shown) {
            assert!(manual.contains(&format!("`{entry}`")), "the manual lacks {entry}");
        }
    }
}

//! Names the project's hooks that an import does not reach, so that its success does not pass for all of them.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use super::plan::Wiring;
use crate::agents::file::{AgentFile, Tier};
use crate::agents::listing::{name_of, subfolders};
use crate::tools::edit;

/// The search goes breadth first, and packages lie near the top.
const FOLDERS_SEARCHED: usize = 5_000;
const NOT_PACKAGES: [&str; 4] = ["node_modules", "target", "vendor", "venv"];

/// One line for each hook in the project's other files for this agent, at its root or in its packages.
pub fn hooks_in(wiring: &Wiring<'_>) -> Vec<String> {
    let (agent, Some(root)) = (wiring.agent, wiring.stores.places.project()) else { return Vec::new() };
    let mut lines = Vec::new();
    for folder in packages(root) {
        for name in std::iter::once(agent.layout.file).chain(agent.layout.local_file) {
            let path = folder.join(agent.project_folder_name(&wiring.stores.places)).join(name);
            if path == wiring.file || !path.is_file() {
                continue;
            }
            let remedy = match name == agent.layout.file {
                true => format!("`--project` moves those of {folder:?} if that is the project"),
                false => "its hooks are yours alone, and the project's file is shared".into(),
            };
            let file = AgentFile::read(path.clone(), Tier::Project, &agent.layout.form).ok().flatten();
            for hook in file.iter().flat_map(|file| &file.hooks).filter(|hook| hook.has_own_work()) {
                lines.push(format!("{} on {}: it is in {path:?}; {remedy}", edit::name_of(&hook.handler), hook.event));
            }
        }
    }
    lines
}

/// The root, and the folders below it that could be a package. Links are not followed.
fn packages(root: &Path) -> Vec<PathBuf> {
    let (mut found, mut waiting) = (Vec::new(), VecDeque::from([root.to_owned()]));
    while found.len() < FOLDERS_SEARCHED
        && let Some(folder) = waiting.pop_front()
    {
        let is_passed_over = |name: &str| name.starts_with('.') || NOT_PACKAGES.contains(&name);
        let inside = subfolders(&folder).into_iter();
        waiting.extend(inside.filter(|path| !is_passed_over(&name_of(path)) && !path.is_symlink()));
        found.push(folder);
    }
    found
}

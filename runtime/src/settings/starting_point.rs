//! Where a command runs, and what its project variables say.
//!
//! A hook that was written for an agent gets what that agent gave hookcell. The invariant: this never makes an
//! approved or a confined hook run other files than it would at its root.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{executed_files, scripts};
use crate::agents::{self, Agent};
use crate::model::{CommandHandler, Hook, Source};
use crate::os::{Places, files};

pub struct StartingPoint {
    pub folder: PathBuf,
    /// The value of each of the project variables.
    pub project: PathBuf,
    /// In place of bash.
    pub shell: Option<&'static str>,
}

impl StartingPoint {
    pub fn of(hook: &Hook, handler: &CommandHandler, places: &Places) -> Self {
        let (root, agent) = (places.root.as_path(), hook.agent.and_then(Agent::named));
        let shell = agent.and_then(|agent| agent.own_hooks.shell);
        let at = |folder: &Path, project: &Path| Self { folder: folder.into(), project: project.into(), shell };
        // No variable may move a policy's hook.
        let Some(agent) = agent.filter(|_| hook.origin.source != Source::Policy) else { return at(root, root) };

        let is_inside = |path: &&Path| {
            let resolved = files::resolve(path);
            resolved.starts_with(root) || places.other_roots.iter().any(|other| resolved.starts_with(other))
        };
        let is_free = hook.origin.source == Source::User && hook.rules.sandbox.is_none();
        let variable = agent.project_variable.and_then(|variable| places.caller.path_variable(variable.name));
        let project = variable.filter(|project| project.is_absolute()).filter(is_inside);
        // Without the variable, a folder elsewhere is only that of a host which was told the project.
        let folder = places.caller.folder().ok().filter(|folder| (is_free && project.is_some()) || is_inside(folder));
        let (folder, project) = (folder.unwrap_or(root), project.unwrap_or(root));
        if is_free || (folder, project) == (root, root) {
            return at(folder, project);
        }
        let at_root = executed_files(handler, places);
        let mut candidates = [at(folder, project), at(folder, root), at(root, project)].into_iter();
        candidates.find(|there| there.executed_files(handler, places) == at_root).unwrap_or_else(|| at(root, root))
    }

    /// The files that the command runs as code here.
    pub fn executed_files(&self, handler: &CommandHandler, places: &Places) -> BTreeSet<PathBuf> {
        if self.folder == places.root && self.project == places.root {
            return executed_files(handler, places);
        }
        let (mut filled, project) = (handler.clone(), self.project.to_string_lossy());
        if let Some(mut argv) = scripts::argv(handler, &project) {
            filled.command = argv.remove(0);
            filled.args = Some(argv);
        }
        for name in agents::exported_variables() {
            filled.env.entry(name.into()).or_insert_with(|| project.to_string());
        }
        executed_files(&filled, &Places { root: self.folder.clone(), ..places.clone() })
    }
}

//! Where a command runs, and what its project variables say.
//!
//! A hook that was written for an agent gets what that agent gave hookcell. The invariant: this never makes an
//! approved or a confined hook run other files than it would at its root. In any doubt, it starts there.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hookcell_shell::{Code, Script};

use super::{scripts, scripts_of};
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
        let root = places.root.as_path();
        let agent = hook.agent.and_then(Agent::named);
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
        let project = variable.filter(|project| project.is_absolute() && project.is_dir()).filter(is_inside);
        // Without the variable, a folder elsewhere is only that of a host which was told the project.
        let folder = places.caller.folder().ok().filter(|folder| (is_free && project.is_some()) || is_inside(folder));
        let folder = folder.unwrap_or(root);
        let project = project.unwrap_or(root);
        if is_free || (folder, project) == (root, root) {
            return at(folder, project);
        }
        let own = scripts_of(hook, places);
        let started = scripts::started(&scripts::parse(handler, places), places);
        for candidate in [at(folder, project), at(folder, root), at(root, project)] {
            let line = candidate.read(handler, places);
            if line.started == started && !line.runs_its_input() && own.iter().all(|script| line.keeps(script)) {
                return candidate;
            }
        }
        at(root, root)
    }

    /// The scripts that the command is known to run here.
    pub fn scripts(&self, hook: &Hook, handler: &CommandHandler, places: &Places) -> BTreeSet<PathBuf> {
        let mut scripts = scripts_of(hook, places);
        if self.folder != places.root || self.project != places.root {
            let line = self.read(handler, places);
            scripts.retain(|script| line.keeps(script));
            scripts.extend(line.started);
        }
        scripts
    }

    fn read(&self, handler: &CommandHandler, places: &Places) -> MovedLine {
        let mut filled = handler.clone();
        let project = self.project.to_string_lossy();
        if let Some(mut argv) = scripts::argv(handler, &project) {
            filled.command = argv.remove(0);
            filled.args = Some(argv);
        }
        for name in agents::exported_variables() {
            filled.env.entry(name.into()).or_insert_with(|| project.to_string());
        }
        let here = Places { root: self.folder.clone(), ..places.clone() };
        let script = scripts::parse(&filled, &here);
        let mut words: Vec<_> = handler.env.values().map(|value| (value.clone(), None)).collect();
        for command in &script.commands {
            let targets = command.redirects.iter().map(|redirect| &redirect.target);
            let all = command.assignments.iter().chain([&command.program]).chain(&command.args).chain(targets);
            for word in all.chain(&command.input) {
                words.push((word.text().to_owned(), scripts::path_of(word, command, &here)));
            }
        }
        MovedLine { started: scripts::started(&script, &here), script, words }
    }
}

/// A command's line as it reads away from its root.
struct MovedLine {
    script: Script,
    started: BTreeSet<PathBuf>,
    /// Its words and the values of its `env`, each with the path that it certainly stands for.
    words: Vec<(String, Option<PathBuf>)>,
}

impl MovedLine {
    /// Whether the line still means this script: it has the script's name, and each use of that leads there.
    fn keeps(&self, script: &Path) -> bool {
        let name = script.file_name().unwrap_or_default().to_string_lossy();
        let whole = script.to_string_lossy();
        let leads_there = |(text, path): &(String, Option<PathBuf>)| {
            let is_spelled_whole = text.matches(&*name).count() == text.matches(&*whole).count();
            is_spelled_whole || path.as_ref().is_some_and(|path| files::resolve(path) == files::resolve(script))
        };
        let uses: Vec<_> = self.words.iter().filter(|(text, _)| text.contains(&*name)).collect();
        !uses.is_empty() && uses.into_iter().all(leads_there)
    }

    /// As in `cat steps | bash`, where any file could be the code.
    fn runs_its_input(&self) -> bool {
        self.script.commands.iter().any(|command| matches!(command.code(), Some(Code::Input | Code::Output(_))))
    }
}

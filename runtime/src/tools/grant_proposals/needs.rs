//! Gathers what a package's hooks were seen to need: in trials, in the log, and in their own text.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use hookcell_protocol::{Grant, PathGrant};
use hookcell_sandbox::confine::{Layer, is_scratch_of};
use hookcell_sandbox::{Want, Wanted, is_log_name};

use super::play::Trial;
use super::source::{self, NamedPath};
use super::{Members, is_in_project, session};
use crate::agents;
use crate::agents::listing::name_of;
use crate::backend::command::{Confined, Liberty};
use crate::base::{limits, text};
use crate::grants::off_limits::is_agent_folder;
use crate::model::{CommandHandler, Exit, FailureKind, Hindrance, Refusal, is_credential};
use crate::os::{Places, files};
use crate::settings::executed_files;
use crate::settings::scripts::has_script_extension;

/// A confined command has these without a grant, or its shell sets them.
const NOT_PROPOSED: [&str; 8] = ["HOME", "PATH", "PWD", "TMPDIR", "LANG", "TZ", "SHELL", "OLDPWD"];
const LIBRARY_FOLDERS: [&str; 3] = ["node_modules", "site-packages", "vendor"];
/// An agent takes only the files in these, so an empty folder there tells it nothing.
const AGENTS_COLLECTIONS: [&str; 7] = ["skills", "commands", "agents", "rules", "prompts", "memory", "output-styles"];
/// What the sandbox calls the refusal of a server's socket.
const LISTENING: &str = "listening";

/// Every path here is absolute.
#[derive(Default)]
pub struct Needs {
    pub reads: BTreeMap<PathBuf, Members>,
    pub writes: BTreeMap<PathBuf, Written>,
    /// Looked for in vain.
    pub missing: BTreeSet<PathBuf>,
    /// What only the text names.
    pub named: Vec<NamedPath>,
    /// Those that are no plain path.
    pub grants: Vec<Grant>,
    /// What hinders a hook and is never proposed: secrets, and what no grant gives. The key is what was refused.
    pub closed: BTreeMap<String, (Hindrance, Members)>,
    /// The closed folders that would do if they were there, with nothing in them.
    pub empty_folders: BTreeSet<PathBuf>,
    /// The hooks that listen, or leave a process running.
    pub daemons: Members,
    /// The commands, their scripts and the modules that those loaded.
    pub source: String,
    texts: BTreeMap<PathBuf, String>,
    searched: BTreeSet<(PathBuf, usize)>,
}

#[derive(Default)]
pub struct Written {
    pub is_folder: bool,
    /// A grant of a single file does not allow that.
    pub is_removed: bool,
    pub by: Members,
}

fn is_gone(path: &Path, layer: &Layer) -> bool {
    !path.exists() && layer.place_of(path).symlink_metadata().is_err()
}

/// A name with a dot could take the place of a file that an agent looks for.
fn is_harmless_while_empty(folder: &Path) -> bool {
    let is_plain = |part: &Path| part.file_name().is_some_and(|name| !name.as_encoded_bytes().contains(&b'.'));
    let is_collection = |part: &Path| {
        part.parent().is_some_and(is_agent_folder) && AGENTS_COLLECTIONS.iter().any(|name| part.ends_with(name))
    };
    files::resolve(folder) == folder && folder.ancestors().take(3).take_while(|part| is_plain(part)).any(is_collection)
}

impl Needs {
    fn add(&mut self, grant: Grant, member: usize) {
        match grant {
            Grant::Env(name) if is_credential(&name) => self.leave_closed(Hindrance::variable(&name), member),
            grant if !self.grants.contains(&grant) => self.grants.push(grant),
            _ => {}
        }
    }

    fn leave_closed(&mut self, hindrance: Hindrance, member: usize) {
        self.closed.entry(hindrance.refusal.path.clone()).or_insert((hindrance, Members::new())).1.insert(member);
    }

    pub fn add_trial(&mut self, trial: &Trial<'_>, handler: &CommandHandler, layer: &Layer, places: &Places) {
        let (heard, member) = (&trial.outcome.heard, trial.member);
        let is_library = |file: &Path| file.iter().any(|name| LIBRARY_FOLDERS.iter().any(|library| name == *library));
        for file in &heard.own_files_read {
            if has_script_extension(&file.to_string_lossy()) && !is_library(file) {
                self.add_script(file, handler, member, places);
            }
        }
        let touched: Vec<PathBuf> = trial.event.spelled_paths(places).iter().map(|path| files::resolve(path)).collect();
        let is_touched = |path: &PathBuf| touched.contains(path) && is_in_project(path, places);
        let is_scratch = |path: &Path| {
            touched.iter().any(|file| file.parent() == path.parent() && is_scratch_of(file, path))
                && is_gone(path, layer)
        };
        for wanted in &heard.wanted {
            match wanted.want {
                Want::Cross | Want::Read if is_touched(&wanted.path) => {
                    self.add(Grant::Read(PathGrant::Touched), member)
                }
                Want::Write | Want::Replace if is_touched(&wanted.path) => {
                    self.add(Grant::Write(PathGrant::Touched), member)
                }
                _ if is_scratch(&wanted.path) => {}
                _ if self.is_stand_in(wanted, &heard.wanted, layer, places) => {}
                want => {
                    let Some(grant) = wanted.refusal.grant() else { continue };
                    self.add_refused(grant, &wanted.path, want == Want::MakeFolder, member);
                    if let Some(written) = self.writes.get_mut(&wanted.path) {
                        written.is_removed |= want == Want::Remove;
                    }
                }
            }
        }
        for path in &heard.missing {
            if is_touched(path) {
                self.add(Grant::Read(PathGrant::Touched), member);
            } else if session::is_example(path, places) {
                self.reads.entry(places.root.clone()).or_default().insert(member);
            } else {
                self.missing.insert(path.clone());
            }
        }
        // Removing what only the layer has is no refusal, so it shows only in what is left.
        for (path, written) in self.writes.iter_mut().filter(|(path, _)| !is_log_name(path)) {
            written.is_removed = written.is_removed || is_gone(path, layer);
        }
        self.add_hindrances(trial, layer);
    }

    fn add_hindrances(&mut self, trial: &Trial<'_>, layer: &Layer) {
        let (Confined { run, heard }, member) = (&trial.outcome, trial.member);
        let has_ended = !matches!(&run.exit, Exit::Failed(failure) if failure.kind == FailureKind::Timeout);
        if (has_ended && heard.left_a_process) || run.hindrances.iter().any(|one| one.refusal.path == LISTENING) {
            self.daemons.insert(member);
        }
        for hindrance in &run.hindrances {
            let path = Path::new(&hindrance.refusal.path);
            match &hindrance.grant {
                _ if hindrance.refusal.is_of_secret() => self.leave_closed(hindrance.clone(), member),
                None => {
                    if is_harmless_while_empty(path) && layer.place_of(path).is_dir() {
                        self.empty_folders.insert(path.into());
                    }
                    self.leave_closed(hindrance.clone(), member);
                }
                // The trial's `wanted` has them, with what was tried there.
                Some(Grant::Read(_) | Grant::Write(_)) => {}
                Some(Grant::Net(_)) if trial.liberty == Liberty::ReadsFreely => {}
                Some(grant) => self.add(grant.clone(), member),
            }
        }
    }

    /// A file of any name that was renamed over its neighbour, as by `sed -i`. The neighbour's grant allows that.
    fn is_stand_in(&self, wanted: &Wanted, all: &[Wanted], layer: &Layer, places: &Places) -> bool {
        let path = &wanted.path;
        let replaces = |other: &Wanted| {
            let is_named_after =
                path.file_prefix() == other.path.file_prefix() && !session::is_example(&other.path, places);
            other.want == Want::Replace
                && other.path.parent() == path.parent()
                && other.path != *path
                && !is_named_after
        };
        wanted.want == Want::Write && is_gone(path, layer) && all.iter().any(replaces) && !self.spells_name_of(path)
    }

    pub fn spells_name_of(&self, path: &Path) -> bool {
        self.source.contains(&name_of(path))
    }

    pub fn add_logged(&mut self, refusal: &Refusal, member: usize) {
        match refusal.suggested_grant() {
            Some(grant) if !refusal.is_of_secret() => {
                // The log does not say whether a name that was never made is a folder's.
                let path = Path::new(&refusal.path);
                self.add_refused(grant, path, !path.exists() && path.extension().is_none(), member);
            }
            _ => Hindrance::logged(refusal).into_iter().for_each(|hindrance| self.leave_closed(hindrance, member)),
        }
    }

    /// To remove a name, the refusal suggests its folder. The path says more.
    fn add_refused(&mut self, suggested: Grant, path: &Path, is_folder: bool, member: usize) {
        match suggested {
            Grant::Read(PathGrant::Path(_)) => drop(self.reads.entry(path.into()).or_default().insert(member)),
            Grant::Write(PathGrant::Path(_)) => {
                let written = self.writes.entry(path.into()).or_default();
                written.is_folder |= is_folder || path.is_dir();
                written.by.insert(member);
            }
            other => self.add(other, member),
        }
    }

    /// Whether one writes a file of this name, maybe in a branch that no trial took.
    pub fn has_script_that_writes(&self, file: &Path) -> bool {
        let name = name_of(file);
        name.contains('.') && self.texts.values().any(|text| source::writes_name(&name, text))
    }

    /// Reads the hook's line, and the scripts that it plainly starts.
    pub fn add_source(&mut self, handler: &CommandHandler, member: usize, places: &Places) {
        self.add_text(&handler.line(), true, handler, member, places);
        for script in executed_files(handler, places) {
            if !script.starts_with("/usr") && !script.starts_with("/bin") {
                self.add_script(&script, handler, member, places);
            }
        }
    }

    fn add_script(&mut self, file: &Path, handler: &CommandHandler, member: usize, places: &Places) {
        if !self.searched.insert((file.into(), member)) {
            return;
        }
        let read = || text::decode(&files::read_regular(file, 4 * limits::MIB).unwrap_or_default()).into_owned();
        let known = self.texts.remove(file);
        let is_new = known.is_none();
        let text = known.unwrap_or_else(read);
        self.add_text(&text, is_new, handler, member, places);
        self.texts.insert(file.into(), text);
    }

    /// What is closed is noted for each hook, and all else only for a text that `is_new`.
    fn add_text(&mut self, text: &str, is_new: bool, handler: &CommandHandler, member: usize, places: &Places) {
        let env_files: Vec<&str> =
            agents::ALL.iter().filter_map(|agent| Some(agent.own_hooks.env_file.as_ref()?.variable)).collect();
        if is_new {
            source::grants(text).into_iter().for_each(|grant| self.add(grant, member));
            self.named.extend(source::paths(text));
            self.source.extend([text, "\n"]);
        }
        for (name, may_be_own) in source::variables(text) {
            let is_given =
                NOT_PROPOSED.contains(&name) || agents::is_exported_variable(name) || handler.env.contains_key(name);
            let is_from_outside = places.caller.variable(name).is_some() || !(may_be_own || is_credential(name));
            if is_from_outside && !is_given && !env_files.contains(&name) && !name.starts_with("HOOKCELL_") {
                self.add(Grant::Env(name.to_owned()), member);
            }
        }
    }
}

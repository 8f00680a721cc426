//! Checks that a hook's files are still what was approved.

use std::path::{Path, PathBuf};

use super::Approval;
use crate::base::text;
use crate::model::FailureKind;
use crate::model::{CommandHandler, Failure, Handler, Hook, Seal, Seals};
use crate::os::{Places, files};
use crate::settings::{executed_files, scripts, scripts_of};
use crate::store::{Stores, fingerprint};

fn holds(seal: Option<Seal>, path: &Path, is_script: bool, stores: &Stores) -> bool {
    match (seal, files::open_regular(path)) {
        (Some(seal), Ok((file, metadata))) => {
            Seal::new(seal.sha256, &metadata, is_script) == seal
                && fingerprint::digest(&file, &metadata, stores.cache().ok()).is_ok_and(|digest| digest == seal.sha256)
        }
        // A folder is not a missing script: Python would run its `__main__.py`.
        (None, Err(error)) => files::is_absent(&error),
        _ => false,
    }
}

pub(super) fn path_of(name: &str, places: &Places) -> PathBuf {
    files::absolute(name, &places.root, &places.home)
}

impl Approval {
    /// The files that the hook at `index` must find unchanged.
    pub(super) fn seals(&self, index: usize, hook: &Hook, stores: &Stores) -> Seals {
        let mut seals = self.files[index].clone();
        if let Handler::Command(handler) = &hook.handler
            && self.is_of_version_1()
            && !seals.is_empty()
        {
            let places = &stores.places;
            let executed: Vec<String> = script_names(handler, places);
            // A script that has been deleted may no longer be found among the executed files.
            let is_code = |name: &str, seal: &Option<Seal>| {
                seal.is_some_and(|seal| seal.executable)
                    || (scripts::has_script_extension(name) && !path_of(name, places).exists())
            };
            seals.retain(|name, seal| executed.contains(name) || is_code(name, seal));
        }
        seals
    }
}

/// The project's files that a command runs, each as `./path`.
pub(super) fn script_names(handler: &CommandHandler, places: &Places) -> Vec<String> {
    executed_files(handler, places).iter().filter_map(|path| name_in_project(path, places)).collect()
}

/// `./path`, if the file is spelled inside the project or leads there.
fn name_in_project(path: &Path, places: &Places) -> Option<String> {
    let resolved = files::resolve(path);
    let spelled = Some(path).filter(|path| files::normalize(path).starts_with(&places.root));
    let inside =
        spelled.into_iter().chain([resolved.as_path()]).find_map(|path| path.strip_prefix(&places.root).ok())?;
    Some(format!("./{}", inside.to_str()?))
}

pub(super) fn all_hold(hook: &Hook, seals: &Seals, stores: &Stores) -> bool {
    broken(seals, matches!(hook.handler, Handler::Command(_)), stores).is_none()
}

fn broken<'a>(seals: &'a Seals, are_scripts: bool, stores: &Stores) -> Option<&'a str> {
    let mut seals = seals.iter();
    let broken = seals.find(|(name, seal)| !holds(**seal, &path_of(name, &stores.places), are_scripts, stores));
    broken.map(|(name, _)| name.as_str())
}

/// Asked before each run, as a long-lived host outlasts edits. A script cannot run from a copy: it finds its
/// neighbours by its own path.
pub fn check_scripts(hook: &Hook, stores: &Stores) -> Result<(), Failure> {
    let Some(name) = approved_scripts(hook).and_then(|seals| broken(seals, true, stores)) else {
        return Ok(());
    };
    let cause = format!("{} has changed since it was approved, so it was not run", text::excerpt(name));
    Err(Failure::new(FailureKind::UnknownCode, cause).with_fix("restore it, or review it with `hookcell trust`"))
}

/// Whether a hook would run the same code in another worktree as it does where its settings were loaded.
pub fn is_same_in(hook: &Hook, loaded: &Stores, other: &Stores) -> bool {
    if approved_scripts(hook).is_some_and(|seals| !seals.is_empty()) {
        return check_scripts(hook, other).is_ok();
    }
    // The user's own hooks have no seals, and may still start a script of the project's.
    let digest = |name: &str, stores: &Stores| fingerprint::of_module(&path_of(name, &stores.places), stores).ok();
    let scripts = scripts_of(hook, &loaded.places);
    let mut names = scripts.iter().filter_map(|script| name_in_project(script, &loaded.places));
    names.all(|name| digest(&name, loaded) == digest(&name, other))
}

/// A component runs from its approved copy, so only a command's files need a check.
fn approved_scripts(hook: &Hook) -> Option<&Seals> {
    hook.package.approved.as_ref().filter(|_| matches!(hook.handler, Handler::Command(_)))
}

//! Checks that a hook's files are still what was approved.

use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use crate::base::{Digest, text};
use crate::model::{CommandHandler, Failure, FailureKind, Handler, Hook, Seal, Seals};
use crate::os::{Places, files};
use crate::settings::{executed_files, scripts_of};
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

/// The files that an approval of the hook covers.
pub(super) fn names_of(hook: &Hook, places: &Places) -> Vec<String> {
    match &hook.handler {
        Handler::Wasm(handler) => vec![handler.module.spelled.clone()],
        Handler::Command(handler) => script_names(handler, places),
        Handler::Builtin(_) | Handler::Invalid(_) => Vec::new(),
    }
}

/// Of one of the hook's files, or `None` if it is missing. `digest` reads it.
pub(super) fn of_file(
    path: &Path,
    hook: &Hook,
    digest: impl FnOnce(File, &Metadata) -> io::Result<Digest>,
) -> io::Result<Option<Seal>> {
    let (file, metadata) = match files::open_regular(path) {
        Err(error) if files::is_absent(&error) => return Ok(None),
        opened => opened?,
    };
    Ok(Some(Seal::new(digest(file, &metadata)?, &metadata, has_scripts(hook))))
}

/// Whether its files are scripts, and not a module.
pub(super) fn has_scripts(hook: &Hook) -> bool {
    matches!(hook.handler, Handler::Command(_))
}

/// The project's files that a command runs, each as `./path`.
pub(super) fn script_names(handler: &CommandHandler, places: &Places) -> Vec<String> {
    executed_files(handler, places).iter().filter_map(|path| name_in_project(path, places)).collect()
}

/// `./path`, if the file is spelled inside the project or leads there.
fn name_in_project(path: &Path, places: &Places) -> Option<String> {
    let is_spelled_inside = path.starts_with(&places.root) && files::normalize(path).starts_with(&places.root);
    let path = if is_spelled_inside { path.to_owned() } else { files::resolve(path) };
    let inside = path.strip_prefix(&places.root).ok()?;
    Some(format!("./{}", inside.to_str()?))
}

/// The first of a hook's files that is not as it was sealed.
pub(super) fn broken<'a>(hook: &Hook, seals: &'a Seals, stores: &Stores) -> Option<&'a str> {
    let is_script = has_scripts(hook);
    let broken = seals.iter().find(|(name, seal)| !holds(**seal, &path_of(name, &stores.places), is_script, stores));
    broken.map(|(name, _)| name.as_str())
}

/// Asked before each run, as a long-lived host outlasts edits. A script cannot run from a copy: it finds its
/// neighbours by its own path.
pub fn check_scripts(hook: &Hook, stores: &Stores) -> Result<(), Failure> {
    let Some(name) = approved_scripts(hook).and_then(|seals| broken(hook, seals, stores)) else {
        return Ok(());
    };
    let cause = format!("{} has changed since it was approved, so it was not run", text::excerpt(name));
    let mut fix = String::from("restore it, or review it with `hookcell trust`");
    if let Some(word) = shlex::try_quote(name).ok().filter(|_| hook.origin.source.is_in_project()) {
        fix += &format!("; if the hook only reads it, run `hookcell trust --unpin {}`", text::excerpt(&word));
    }
    Err(Failure::new(FailureKind::UnknownCode, cause).with_fix(&fix))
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
    hook.package.approved.as_ref().filter(|_| has_scripts(hook))
}

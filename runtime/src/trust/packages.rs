//! Puts each package's hooks in the place of its entry. One that is not found stays a hook that blocks tool calls.
//!
//! Nothing is fetched here. A folder bears the digest that it had when it was stored, so it is not hashed again, unless a
//! policy relies on a copy that its user could have changed.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use super::hosting::tree::{self, Tree};
use super::policy;
use crate::base::{Digest, text};
use crate::model::{Diagnostic, Handler, Hook, Origin, Pinned, PluginFolders, Source};
use crate::settings::Settings;
use crate::settings::central::Central;
use crate::settings::pinned::contents::Contents;
use crate::store::Stores;

/// In the state folder. The digit is the version of this layout.
pub const SUBFOLDER: &str = "packages/1";
const DATA_SUBFOLDER: &str = "package-data/1";
/// The folder beside a policy in which its packages are looked for first. The system's serves all settings.
pub const BESIDE_POLICY: &str = "packages";

/// A test has a `scratch` state folder, which takes the packages' data and may hold one.
pub fn open(settings: &mut Settings, stores: &Stores, scratch: Option<&Path>) {
    if settings.hooks.iter().all(|hook| hook.origin.pinned.is_none()) {
        return;
    }
    for mut hook in std::mem::take(&mut settings.hooks) {
        let Some(pinned) = hook.origin.pinned.clone() else {
            settings.hooks.push(hook);
            continue;
        };
        let in_scratch = scratch.map(|state| folder_in(&state.join(SUBFOLDER), &pinned)).filter(|root| root.is_dir());
        // A policy relies on one that it approves as on its own.
        let source = if settings.central.approving(&hook).is_some() { Source::Policy } else { hook.origin.source };
        let root = in_scratch.map_or_else(|| find(&pinned, source, stores), Ok);
        let state = scratch.unwrap_or(&stores.places.state);
        match root.and_then(|root| hooks_at(root, &hook.origin, &pinned, state, stores)) {
            Ok((hooks, diagnostics)) => {
                settings.hooks.extend(hooks);
                settings.diagnostics.extend(diagnostics);
            }
            Err(problem) => {
                settings.diagnostics.push(problem.clone());
                if let Handler::Invalid(invalid) = &mut hook.handler {
                    invalid.problem = problem;
                }
                settings.hooks.push(hook);
            }
        }
    }
}

/// Whether a policy approves the package that a project's waiting entry names, and no hook of `in_force` names it too.
/// A missing one goes on waiting, or a clone could block tool calls.
pub(super) fn needs_no_trust<'a>(
    hook: &Hook,
    mut in_force: impl Iterator<Item = &'a Hook>,
    central: &Central,
    stores: &Stores,
) -> bool {
    let Some(pinned) = hook.origin.pinned.as_ref().filter(|pinned| central.approves(pinned.pin.sha256)) else {
        return false;
    };
    let is_same =
        |other: &Hook| other.origin.pinned.as_ref().is_some_and(|other| other.pin.sha256 == pinned.pin.sha256);
    // An entry with a mistake becomes a fault once it is in force.
    let entry = central.entry(pinned.pin.sha256).and_then(Result::ok);
    let is_for_here = entry.is_none_or(|(entry, _)| super::central::is_for(&entry, &stores.places.root));
    is_for_here && !in_force.any(is_same) && find(pinned, Source::Policy, stores).is_ok()
}

fn hooks_at(
    root: PathBuf,
    of: &Origin,
    pinned: &Pinned,
    state: &Path,
    stores: &Stores,
) -> Result<(Vec<Hook>, Vec<Diagnostic>), Diagnostic> {
    let read = Contents::read(&root, of.source, stores);
    let mut contents = read.map_err(|problem| unusable(pinned, &format!("does not load ({})", problem.message)))?;
    let diagnostics = std::mem::take(&mut contents.diagnostics);
    let folders = PluginFolders { root, data: data_folder(pinned, state) };
    if !stores.reads_only && !folders.data.is_dir() && stores.state().is_ok() {
        // A hook that needs the folder fails, and says so.
        let _ = DirBuilder::new().recursive(true).mode(0o700).create(&folders.data);
    }
    Ok((contents.bound(of, pinned, &folders), diagnostics))
}

/// It outlasts updates, and passes to no package of the same name from elsewhere.
pub fn data_folder(pinned: &Pinned, state: &Path) -> PathBuf {
    let file = pinned.entry.file().as_os_str().as_encoded_bytes();
    let address = &pinned.pin.address;
    // A marketplace may move its plugin to another repository.
    let (source, within) = match &pinned.pin.listed {
        Some((marketplace, plugin)) => {
            (marketplace.rsplit_once('#').map_or(&marketplace[..], |parts| parts.0), Some(plugin))
        }
        None => (&address.source[..], address.path.as_ref()),
    };
    let parts = [file, pinned.name.as_bytes(), source.as_bytes()];
    let owner = Digest::of_parts(parts.into_iter().chain(within.map(String::as_bytes)));
    state.join(DATA_SUBFOLDER).join(format!("{owner:.16}"))
}

fn folder_in(store: &Path, pinned: &Pinned) -> PathBuf {
    store.join(pinned.pin.sha256.to_string())
}

/// The folder that holds the package's files. `source` is that of its entry.
pub fn find(pinned: &Pinned, source: Source, stores: &Stores) -> Result<PathBuf, Diagnostic> {
    let is_policys = source == Source::Policy;
    for policy_file in [policy::SYSTEM_FILE.as_ref()].into_iter().chain(is_policys.then(|| pinned.entry.file())) {
        let root = folder_in(&policy_file.with_file_name(BESIDE_POLICY), pinned);
        if root.is_dir() && (policy::exposed_step(&root).is_none() || is_intact(&root, pinned, stores)) {
            return Ok(root);
        }
    }
    // Opening the state folder would make it.
    if !folder_in(&stores.places.state.join(SUBFOLDER), pinned).is_dir() {
        return Err(unusable(pinned, "is missing"));
    }
    let state = stores.state().map_err(|error| unusable(pinned, &format!("cannot be read ({error})")))?;
    let root = folder_in(&state.path.join(SUBFOLDER), pinned);
    if is_policys && !is_intact(&root, pinned, stores) {
        return Err(changed(pinned));
    }
    Ok(root)
}

/// Whether the folder still holds the pinned files.
pub fn is_intact(root: &Path, pinned: &Pinned, stores: &Stores) -> bool {
    let in_full = || Tree::read(root).ok().map(|tree| tree.digest());
    tree::look_over(root, stores).map(|look| look.digest).or_else(in_full) == Some(pinned.pin.sha256)
}

/// Whether it has loaded, and still has its files. One that runs unconfined may install more beside them.
pub fn is_sound(pinned: &Pinned, stores: &Stores) -> bool {
    pinned.folders.as_ref().is_some_and(|folders| pinned.is_unconfined || is_intact(&folders.root, pinned, stores))
}

pub fn changed(pinned: &Pinned) -> Diagnostic {
    unusable(pinned, "no longer has the files that are pinned")
}

fn unusable(pinned: &Pinned, why: &str) -> Diagnostic {
    let message = format!("the package \"{}\" {why}", text::excerpt(&pinned.name));
    pinned.entry.error(message, "run `hookcell update` to fetch it")
}

//! Replaces the system's policy while agents are at work.
//!
//! All that a policy pins is stored by digest, beside what the last one pinned, and only then is the file renamed into
//! place. So each event sees one whole policy with all of its files, wherever this is killed.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use super::lint;
use super::packages::{Fetcher, PackageError};
use crate::backend::wasm::Components;
use crate::base::{Digest, limits};
use crate::model::{Address, Diagnostic, Document, Hook, Module, Pin, jsonc};
use crate::os::files;
use crate::settings::central::Standing;
use crate::settings::{Settings, Withheld};
use crate::store::Stores;
use crate::trust::hosting::tree::Tree;
use crate::trust::policy::{self, SYSTEM_FILE};
use crate::trust::{self, Policies};

const LOCK: &str = ".lock";
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// How long a file stays after the last policy that pinned it, as `hookcell serve` keeps a policy until it reloads.
const KEPT_FOR: Duration = Duration::from_hours(7 * 24);

#[derive(Debug, thiserror::Error)]
pub enum InstallError {
    #[error(transparent)]
    Policy(#[from] Diagnostic),
    #[error("cannot write {0:?}: {1}; run this as root, on a disk with room")]
    Write(PathBuf, io::Error),
}

type Result<T> = std::result::Result<T, InstallError>;

/// A policy that parses. It is read once, so that what is checked is exactly what gets installed.
pub struct Candidate {
    bytes: Vec<u8>,
    pub document: Arc<Document>,
    pub settings: Settings,
}

/// Only one installation runs at a time.
pub struct SystemFolder {
    _lock: File,
}

fn system_folder() -> &'static Path {
    Path::new(SYSTEM_FILE).parent().unwrap_or(Path::new("/"))
}

fn cannot_write(path: &Path) -> impl FnOnce(io::Error) -> InstallError {
    move |cause| InstallError::Write(path.to_owned(), cause)
}

impl SystemFolder {
    pub fn lock() -> Result<Self> {
        // One file that users cannot read would block all of their tool calls.
        rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o022));
        let folder = system_folder();
        fs::create_dir_all(folder).map_err(cannot_write(folder))?;
        let path = folder.join(LOCK);
        policy::check_owners(&path)?;
        // Whoever could open it could hold it.
        let file = File::options().create(true).append(true).mode(0o600).open(&path).map_err(cannot_write(&path))?;
        files::lock_by(&file, Instant::now() + LONGEST_WAIT).map_err(cannot_write(&path))?;
        for folder in [folder, &folder.join(policy::MODULES), &package_store()] {
            let Ok(found) = fs::metadata(folder) else { continue };
            let open = fs::Permissions::from_mode(found.permissions().mode() | 0o055);
            fs::set_permissions(folder, open).map_err(cannot_write(folder))?;
        }
        Ok(Self { _lock: file })
    }
}

impl Candidate {
    pub fn read(path: &Path, stores: &Stores) -> std::result::Result<Self, Diagnostic> {
        let bytes = files::read_regular(path, limits::SETTINGS_BYTES).map_err(|cause| {
            Diagnostic::about_file(path, format!("cannot read the file: {cause}"), "name the folder that holds it")
        })?;
        let document = jsonc::decode(path, Ok(bytes.clone()))?;
        let mut settings = Settings::default();
        Policies::of_candidate(Arc::clone(&document), stores, &mut settings);
        Ok(Self { bytes, document, settings })
    }

    pub fn digest(&self) -> Digest {
        Digest::of(&self.bytes)
    }

    /// Its own packages, and those that it approves.
    fn packages(&self) -> Vec<Pin> {
        let own = self.settings.hooks.iter().filter_map(|hook| Some(hook.origin.pinned.as_ref()?.pin.clone()));
        let approved = self.settings.central.entries_with("\"source\"").into_iter().filter_map(|(sha256, entry)| {
            let address = Address { source: entry.source?, path: entry.path, reference: entry.reference };
            Some(Pin { address, commit: entry.commit, sha256, listed: None })
        });
        // A revocation must not wait for a repository that may be gone.
        let is_revoked =
            |pin: &Pin| self.settings.central.standing(Some(pin.sha256)) == Standing::Refused(Withheld::Revoked);
        own.chain(approved).filter(|pin| !is_revoked(pin)).collect()
    }

    /// The components that it names itself.
    fn modules(&self) -> impl Iterator<Item = (&Hook, &Module)> {
        self.settings.hooks.iter().filter_map(|hook| Some((hook, &hook.handler.as_wasm()?.module)))
    }

    /// Where all that it pins is kept.
    fn stored(&self) -> BTreeSet<PathBuf> {
        let modules = self.modules().filter_map(|(_, module)| module.pin).map(policy::stored_module);
        modules.chain(self.packages().iter().map(stored_package)).collect()
    }

    /// A file beside the policy that it does not pin could not be swapped together with it.
    pub fn unpinned_modules(&self) -> Vec<Diagnostic> {
        let is_loose = |module: &Module| module.pin.is_none() && !module.spelled.starts_with('/');
        let fix = "add \"sha256\" with what sha256sum prints for it";
        let loose = self.modules().filter(|(_, module)| is_loose(module));
        loose.map(|(hook, _)| hook.origin.location.error("this module is not pinned", fix)).collect()
    }

    /// Storing changes no policy that is in force.
    pub fn store_packages(&self, _: &SystemFolder, from: &Fetcher<'_>) -> std::result::Result<(), PackageError> {
        for pin in self.packages() {
            if !Tree::read(&stored_package(&pin)).is_ok_and(|tree| tree.digest() == pin.sha256) {
                from.pinned(&pin)?.keep()?;
            }
        }
        Ok(())
    }

    pub fn store_modules(&self, _: &SystemFolder) -> Result<()> {
        for (hook, module) in self.modules() {
            let Some(pin) = module.pin else { continue };
            let read = |path: &Path| files::read_regular(path, limits::COMPONENT_BYTES);
            let stored = policy::stored_module(pin);
            if read(&stored).is_ok_and(|bytes| Digest::of(bytes) == pin) {
                continue;
            }
            let location = &hook.origin.location;
            let bytes = read(&module.path).map_err(|cause| {
                location.error(format!("cannot read {:?}: {cause}", module.path), "ship it with the policy")
            })?;
            if Digest::of(&bytes) != pin {
                let message = format!("{:?} has the digest {}, not its \"sha256\"", module.path, Digest::of(&bytes));
                return Err(location.error(message, "ship the build that is pinned, or correct the pin").into());
            }
            put(&stored, &bytes)?;
        }
        Ok(())
    }

    /// All that is wrong with its hooks as they would run once it is installed. Their files must have been stored.
    pub async fn mistakes(&self, components: &Components, stores: &Stores) -> Vec<Diagnostic> {
        let mut settings = Settings::default();
        let installed = Document::new(Path::new(SYSTEM_FILE), self.document.text.clone());
        let policies = Policies::of_candidate(installed, stores, &mut settings);
        trust::packages::open(&mut settings, stores, None);
        policies.enforce(&mut settings, stores);
        let is_kept_out = |found: &Diagnostic| {
            settings.withheld.iter().any(|(hook, _)| hook.origin.entry().span == found.location.span)
        };
        let mut found = settings.diagnostics.clone();
        found.retain(|found| !found.is_error || !is_kept_out(found));
        for hook in &settings.hooks {
            found.extend(lint::entry(hook, &stores.places));
            // A script of the project's is not here to be looked at.
            let is_in_project = |fault: &Diagnostic| fault.message.contains(&*stores.places.root.to_string_lossy());
            found.extend(lint::scripts(hook, &stores.places).into_iter().filter(|fault| !is_in_project(fault)));
            found.extend(lint::confinement(hook));
            if let Some(handler) = hook.handler.as_wasm()
                && let Err(failure) = components.get(handler, stores).await
            {
                found.push(hook.origin.location.error(&failure.cause, failure.fix.as_deref().unwrap_or("replace it")));
            }
        }
        found
    }

    /// `previous` is the policy that is in force, if it can be read.
    pub fn swap_in(&self, _: &SystemFolder, previous: Option<&Self>) -> Result<()> {
        let in_use: BTreeSet<PathBuf> = previous.into_iter().chain([self]).flat_map(Self::stored).collect();
        for path in &in_use {
            let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
        }
        put(Path::new(SYSTEM_FILE), &self.bytes)?;
        prune(&in_use);
        Ok(())
    }
}

pub fn package_store() -> PathBuf {
    system_folder().join(trust::packages::BESIDE_POLICY)
}

fn stored_package(pin: &Pin) -> PathBuf {
    package_store().join(pin.sha256.to_string())
}

/// Makes it a file of root's that all can read, whatever was there, in one step. What a kill leaves is reused.
fn put(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    let staged = system_folder().join(".staged");
    let write = || {
        fs::create_dir_all(folder)?;
        fs::write(&staged, bytes)?;
        File::open(&staged)?.sync_all()?;
        fs::rename(&staged, path)?;
        File::open(folder)?.sync_all()
    };
    write().map_err(cannot_write(path))
}

/// Only names that are digests are hookcell's to delete.
fn prune(in_use: &BTreeSet<PathBuf>) {
    let stores = [system_folder().join(policy::MODULES), package_store()];
    for entry in stores.iter().filter_map(|store| fs::read_dir(store).ok()).flatten().flatten() {
        let path = entry.path();
        let is_ours =
            path.file_stem().and_then(|stem| stem.to_str()).is_some_and(|stem| stem.parse::<Digest>().is_ok());
        let age = entry.metadata().and_then(|found| found.modified()).ok().and_then(|time| time.elapsed().ok());
        if is_ours && !in_use.contains(&path) && age.is_some_and(|age| age > KEPT_FOR) {
            // Half a package must never bear its digest.
            let aside = system_folder().join(".pruned");
            let remove = || fs::remove_dir_all(&aside).or_else(|_| fs::remove_file(&aside));
            let _ = remove();
            let _ = fs::rename(&path, &aside).and_then(|()| remove());
        }
    }
}

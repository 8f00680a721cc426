//! What a file was when it was approved.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::backend::Failure;
use crate::digest::Digest;
use crate::settings::{CommandHandler, Handler, Hook, Places};
use crate::store::{Stores, fingerprint};
use crate::{files, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seal {
    pub sha256: Digest,
    /// Compared first, as hashing a huge file would outlast the agent's patience.
    pub size: u64,
    /// Of a script. Without this bit it would fail, and a failure need not block.
    pub executable: bool,
}

/// One hook's files: its module as the settings spell it, or the scripts by their path in the project.
/// `None` is a file that was missing.
pub type Seals = BTreeMap<String, Option<Seal>>;

impl Seal {
    pub(super) fn new(sha256: Digest, metadata: &std::fs::Metadata, is_script: bool) -> Self {
        Self { sha256, size: metadata.len(), executable: is_script && metadata.mode() & 0o100 != 0 }
    }
}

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

/// The first of a hook's files that is no longer as it was.
pub(super) fn first_broken<'a>(hook: &Hook, seals: &'a Seals, stores: &Stores) -> Option<&'a str> {
    broken(seals, matches!(hook.handler, Handler::Command(_)), stores)
}

fn broken<'a>(seals: &'a Seals, are_scripts: bool, stores: &Stores) -> Option<&'a str> {
    let mut seals = seals.iter();
    let broken = seals.find(|(name, seal)| !holds(**seal, &path_of(name, &stores.places), are_scripts, stores));
    broken.map(|(name, _)| name.as_str())
}

/// Asked before each run, as a long-lived host outlasts edits. A script cannot run from a copy: it finds its
/// neighbours by its own path.
pub fn check_scripts(handler: &CommandHandler, stores: &Stores) -> Result<(), Failure> {
    broken(&handler.approved_files, true, stores).map_or(Ok(()), |name| {
        Err(Failure::uncertain(format!(
            "{} has changed since it was approved, so it was not run; restore it, or review it with `hookcell trust`",
            text::excerpt(name)
        )))
    })
}

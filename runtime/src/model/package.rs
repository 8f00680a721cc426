//! The files that a hook consists of.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::base::Digest;

#[derive(Debug, Clone, Default)]
pub struct Package {
    /// What its approval names. `None` for the user's hook, a policy's, or one that still waits.
    pub approved: Option<Seals>,
    /// The approval of its whole plugin, which all of that plugin's hooks have in common.
    pub version: Option<Digest>,
    /// Filled in when a command's scripts are first needed.
    pub scripts: OnceLock<ScriptsAt>,
}

/// A command's scripts, and the folders at which its paths start.
#[derive(Debug, Clone)]
pub struct ScriptsAt {
    pub root: PathBuf,
    pub home: PathBuf,
    pub files: BTreeSet<PathBuf>,
}

impl Package {
    pub fn sealed(seals: Seals) -> Self {
        Self { approved: Some(seals), version: None, scripts: OnceLock::new() }
    }
}

/// What a file was when it was approved.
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
    pub fn new(sha256: Digest, metadata: &std::fs::Metadata, is_script: bool) -> Self {
        Self { sha256, size: metadata.len(), executable: is_script && metadata.mode() & 0o100 != 0 }
    }
}

//! The files that a hook consists of.
//!
//! An approved hook consists of what its approval names, by digest. Nobody has named the scripts of any other hook, so
//! they are guessed when they are first needed, and the guess is kept.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::base::Digest;

#[derive(Debug, Clone)]
pub enum Package {
    Approved(Seals),
    /// The user's hook, a policy's, or one that still waits for approval.
    Unsealed(OnceLock<GuessedScripts>),
}

/// The files that a command seems to run as code, and the folders at which its paths were taken to start.
#[derive(Debug, Clone)]
pub struct GuessedScripts {
    pub root: PathBuf,
    pub home: PathBuf,
    pub files: BTreeSet<PathBuf>,
}

impl Default for Package {
    fn default() -> Self {
        Self::Unsealed(OnceLock::new())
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

//! An entry of `packages`: where a package comes from, which files it has, and what its hooks are granted.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{Location, PluginFolders, Sandbox, Without};
use crate::base::Digest;

/// The way to a package's files, and their digest. Only the digest decides what runs.
#[derive(Debug, Clone, PartialEq)]
pub struct Pin {
    pub address: Address,
    /// `None` for a plain folder.
    pub commit: Option<String>,
    pub sha256: Digest,
    /// The marketplace, as `URL#REF`, and its name for the plugin, if that lies in another repository.
    pub listed: Option<(String, String)>,
}

/// Where a package's newest version is.
#[derive(Debug, Clone, PartialEq)]
pub struct Address {
    /// A URL or a local path.
    pub source: String,
    /// Its folder in there.
    pub path: Option<String>,
    /// A branch, a tag or a commit.
    pub reference: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Pinned {
    pub name: String,
    pub entry: Location,
    pub pin: Pin,
    /// Where a relative source starts.
    pub base: PathBuf,
    /// What all of its hooks share.
    pub sandbox: Sandbox,
    pub is_unconfined: bool,
    pub without: Without,
    /// What single hooks do without besides, by their names.
    pub own_without: BTreeMap<String, Without>,
    /// `None` while one hook stands in for the whole package.
    pub folders: Option<PluginFolders>,
}

impl std::fmt::Display for Address {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.source)?;
        self.reference.iter().try_for_each(|reference| write!(f, "#{reference}"))?;
        self.path.iter().try_for_each(|path| write!(f, " (folder {path})"))
    }
}

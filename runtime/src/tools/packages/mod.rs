//! A package's way from its source into the store.
//!
//! A source is hostile until a person has accepted it: nothing of it is checked out or run, all that it can make
//! hookcell do has a limit, and a refusal leaves nothing behind.

pub mod entry;
pub mod faults;
mod git;
mod listing;
mod marketplace;
pub mod overview;
mod snapshot;
pub mod source;
mod staged;
pub mod terms;

use std::io;
use std::path::{Path, PathBuf};

use self::snapshot::Snapshot;
pub use self::staged::Staged;
use self::staged::Workspace;
use crate::base::{Digest, text};
use crate::model::{Address, Pin};
use crate::os::Places;
use crate::store::Stores;
use crate::trust::packages::SUBFOLDER;

#[derive(Debug, thiserror::Error)]
pub enum PackageError {
    #[error("{0:?} cannot be a package's source: {1}")]
    Source(String, &'static str),
    #[error("cannot run git: {0}; install it, and put it on your PATH")]
    NoGit(io::Error),
    #[error("git could not fetch {0:?}: {1}; check the address, and that `git ls-remote` can read it")]
    Fetch(String, String),
    #[error("git could not list or read the package's files: {0}; check the repository with `git fsck`")]
    Git(String),
    #[error("{0:?} does not have the commit {1}; ask its author, or pin another with `hookcell add`")]
    NoCommit(String, String),
    #[error("there is no folder {0:?} in the source; correct --path")]
    NoFolder(String),
    #[error("the package is refused, as {0}; choose a smaller folder with --path, or ask its author")]
    TooLarge(String),
    #[error("the package is refused, as {0:?} {1}; ask its author to change that")]
    Refused(String, &'static str),
    #[error("{0}")]
    Marketplace(String),
    #[error(
        "the files of {source_text:?} have the digest {found}, not the pinned {pinned}, so they are not used; \
         to take them as they are now, run `hookcell add`"
    )]
    Digest { source_text: String, found: Digest, pinned: Digest },
    #[error("cannot {verb} {path:?}: {source}")]
    File { verb: &'static str, path: PathBuf, source: io::Error },
}

type Result<T> = std::result::Result<T, PackageError>;

fn cannot(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> PackageError {
    move |source| PackageError::File { verb, path: path.to_owned(), source }
}

fn refused(name: &str, why: &'static str) -> PackageError {
    PackageError::Refused(text::clip(name.chars(), 200), why)
}

/// How far a fetch has come.
#[derive(Clone, Copy)]
pub enum Progress<'a> {
    /// Said before the source is contacted.
    Starting(&'a Address),
    Received(u64),
}

/// Brings packages into one store.
pub struct Fetcher<'a> {
    /// The folder that holds packages by digest. It is made if need be.
    pub store: &'a Path,
    /// Where a relative source starts.
    pub base: &'a Path,
    pub places: &'a Places,
    pub progress: &'a dyn Fn(Progress<'_>),
}

/// The user's own store.
pub fn store_of(stores: &Stores) -> io::Result<PathBuf> {
    let state = stores.state()?;
    state.create_subfolder(SUBFOLDER.as_ref())?;
    Ok(state.path.join(SUBFOLDER))
}

impl Fetcher<'_> {
    /// The version that the address names now, or that of the `plugin` which the marketplace there lists.
    pub fn newest(&self, address: &Address, plugin: Option<&str>) -> Result<(Pin, Staged)> {
        let workspace = Workspace::new(self.store)?;
        let mut snapshot = Snapshot::take(address, None, &workspace, self)?;
        let mut address = address.clone();
        let mut listed = None;
        if let Some(plugin) = plugin {
            match marketplace::find(&snapshot, &address, plugin)? {
                marketplace::Listed::Inside(path) => address.path = path,
                marketplace::Listed::Elsewhere(other, commit) => {
                    snapshot = Snapshot::take(&other, commit.as_deref(), &workspace, self)?;
                    listed = address.path.is_none().then(|| (address.to_string(), plugin.to_owned()));
                    address = other;
                }
            }
        } else {
            marketplace::require_plugin(&snapshot, &address)?;
        }
        let staged = Staged::of(&snapshot, address.path.as_deref(), workspace)?;
        Ok((Pin { address, commit: snapshot.commit().map(String::from), sha256: staged.digest, listed }, staged))
    }

    /// The version that follows a pinned one. A marketplace keeps its say in that.
    pub fn successor(&self, pin: &Pin) -> Result<(Pin, Staged)> {
        match &pin.listed {
            Some((marketplace, plugin)) => self.newest(&source::split_reference(marketplace), Some(plugin)),
            None => self.newest(&pin.address, None),
        }
    }

    /// Exactly the files that are pinned.
    pub fn pinned(&self, pin: &Pin) -> Result<Staged> {
        let workspace = Workspace::new(self.store)?;
        let snapshot = Snapshot::take(&pin.address, pin.commit.as_deref(), &workspace, self)?;
        let staged = Staged::of(&snapshot, pin.address.path.as_deref(), workspace)?;
        if staged.digest != pin.sha256 {
            let source_text = pin.address.to_string();
            return Err(PackageError::Digest { source_text, found: staged.digest, pinned: pin.sha256 });
        }
        Ok(staged)
    }
}

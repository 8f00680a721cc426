//! Tells a repository from another one that later stands at its path, and knows it again after a move.
//!
//! Commits are no identity, as a fork has the same ones. So a repository gets a random token in its git folder, which
//! git neither tracks nor clones. Where there can be none, a folder is known by its inode and time of birth.

use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::time::UNIX_EPOCH;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::ProjectFolder;
use crate::base::{Digest, text};
use crate::os::files;
use crate::os::git::{self, Checkout};

const TOKEN_FILE: &str = "hookcell-id";

/// What a project was known by when it was approved.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    token: Option<String>,
    git_folder: Option<String>,
    folder: Option<String>,
    settings_folder: Option<String>,
}

/// A project as it is on disk now.
pub struct Present<'a> {
    pub folder: &'a ProjectFolder,
    pub checkout: Option<Checkout>,
}

impl<'a> Present<'a> {
    pub fn of(folder: &'a ProjectFolder) -> Self {
        Self { folder, checkout: folder.stores.places.checkout_of(folder.root()) }
    }

    fn token(&self) -> Option<String> {
        let bytes = files::read_regular(&self.checkout.as_ref()?.shared_folder.join(TOKEN_FILE), 1024).ok()?;
        Some(text::decode(&bytes).trim().to_owned()).filter(|token| !token.is_empty())
    }

    fn git_mark(&self) -> Option<String> {
        mark(&self.checkout.as_ref()?.shared_folder)
    }

    /// Gives the repository a token if it has none. One that cannot be written keeps its other marks.
    pub fn claim(&self) {
        if let Some(checkout) = &self.checkout
            && self.token().is_none()
        {
            let _ = write_token(&checkout.shared_folder);
        }
    }

    pub fn identity(&self) -> Identity {
        Identity {
            token: self.token(),
            git_folder: self.git_mark(),
            folder: mark(self.folder.root()),
            settings_folder: mark(&self.folder.root().join(self.folder.settings_folder())),
        }
    }

    /// Deleting the token or the git folder, or making a new one, must not switch the project's guards off.
    pub fn is(&self, known: &Identity) -> bool {
        if known.token.is_some() && known.token == self.token() {
            return true;
        }
        let now = self.identity();
        if known.git_folder.is_some() && known.git_folder == now.git_folder {
            return true;
        }
        if known.folder != now.folder {
            return false;
        }
        // Another repository that was cloned into the emptied folder brings a settings folder of its own, or none.
        let has_same_settings = known.settings_folder.is_some() && known.settings_folder == now.settings_folder;
        has_same_settings || !git::is_checkout(self.folder.root())
    }

    /// Names the project's approvals: the same in every worktree of the repository, and wherever that is moved.
    pub fn key(&self) -> Digest {
        let name = self.token().or_else(|| self.git_mark()).or_else(|| mark(self.folder.root())).unwrap_or_default();
        let inside = self.checkout.as_ref().and_then(|checkout| self.folder.root().strip_prefix(&checkout.top).ok());
        let inside = inside.unwrap_or(Path::new("")).as_os_str().as_encoded_bytes();
        Digest::of_parts([self.folder.settings_folder().as_bytes(), name.as_bytes(), inside])
    }
}

/// An inode is soon used again, but not with the same time of birth. A disk that keeps no such time leaves the path.
fn mark(folder: &Path) -> Option<String> {
    let metadata = fs::metadata(folder).ok()?;
    match metadata.created().ok().and_then(|birth| birth.duration_since(UNIX_EPOCH).ok()) {
        Some(birth) if !birth.is_zero() => Some(format!("{} {}", metadata.ino(), birth.as_nanos())),
        _ => Some(format!("{} {}", metadata.ino(), folder.display())),
    }
}

fn write_token(git_folder: &Path) -> io::Result<()> {
    let mut random = [0; 16];
    io::Read::read_exact(&mut fs::File::open("/dev/urandom")?, &mut random)?;
    let mut file = tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o644)).tempfile_in(git_folder)?;
    writeln!(file, "{}", hex::encode(random))?;
    // Only root may do this, and only root needs to.
    let owner = fs::metadata(git_folder)?;
    let _ = std::os::unix::fs::fchown(file.as_file(), Some(owner.uid()), Some(owner.gid()));
    file.as_file().sync_all()?;
    // Of two processes that claim at once, both go on with the first one's token.
    file.persist_noclobber(git_folder.join(TOKEN_FILE))?;
    Ok(())
}

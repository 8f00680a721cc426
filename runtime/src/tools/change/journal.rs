//! The record of a change that is under way, from which it is undone.
//!
//! It is kept in the state folder, because one in a project could be a stranger's and name any file. Without a usable
//! state folder the change still goes ahead: its order keeps each step safe, and running it again completes it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::{ChangeError, content};
use crate::base::Digest;
use crate::store::{Folder, Stores, versioned};

const NAME: &str = "change.json";
const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct Journal {
    pub swaps: Vec<Swap>,
    /// Every copy has been written. Until then no file has changed.
    pub is_staged: bool,
}

/// The replacement of one file by a copy that waits beside it.
#[derive(Serialize, Deserialize)]
pub struct Swap {
    pub target: PathBuf,
    pub existed: bool,
    /// `None` if the file is deleted.
    pub after: Option<Digest>,
    #[serde(default)]
    pub own_folders: usize,
}

/// Whether a change is under way, or was killed.
pub fn is_unfinished(stores: &Stores) -> bool {
    stores.places.state.join(NAME).exists()
}

impl Journal {
    pub fn save(&self, state: Option<&Folder>) {
        // A full state folder must not keep anyone from uninstalling.
        if let Some(state) = state {
            let _ = versioned::write(state, NAME, VERSION, self);
        }
    }

    /// Undoes the change of a process that was killed, unless it had made every step.
    pub fn recover(state: &Folder) -> Result<(), ChangeError> {
        let mut journal = match versioned::read::<Self>(state, NAME, VERSION) {
            Ok(Some(journal)) => journal,
            Ok(None) => return Ok(()),
            Err(_) => Self::default(),
        };
        if !journal.swaps.iter().all(Swap::is_made) {
            journal.undo()?;
        }
        journal.close(Some(state));
        Ok(())
    }

    /// Goes back through the states that the change went through, each of which is safe.
    pub fn undo(&self) -> Result<(), ChangeError> {
        if !self.is_staged {
            return Ok(());
        }
        let made = self.swaps.iter().take_while(|swap| swap.is_made()).count();
        for swap in self.swaps[..made].iter().rev() {
            let failed = |source| ChangeError::Undo { path: swap.target.clone(), source };
            if !swap.take_back().map_err(failed)? {
                // Someone has built on this step, so it stays, and so do those that it needs.
                break;
            }
        }
        Ok(())
    }

    /// Removes the copies, hookcell's folders that a delete has left empty, and the record.
    pub fn close(&mut self, state: Option<&Folder>) {
        // A copy that is gone would otherwise look like a step that was made.
        self.is_staged = false;
        self.save(state);
        for swap in &self.swaps {
            let _ = fs::remove_file(swap.new_copy());
            let _ = fs::remove_file(swap.old_copy());
        }
        let deleted = self.swaps.iter().filter(|swap| swap.after.is_none());
        for folder in deleted.flat_map(|swap| swap.target.ancestors().skip(1).take(swap.own_folders)) {
            let _ = fs::remove_dir(folder);
        }
        if let Some(state) = state {
            let _ = state.remove(NAME);
        }
    }
}

impl Swap {
    pub fn new_copy(&self) -> PathBuf {
        self.beside(".hookcell-new")
    }

    pub fn old_copy(&self) -> PathBuf {
        self.beside(".hookcell-old")
    }

    fn beside(&self, suffix: &str) -> PathBuf {
        let mut name = OsString::from(".");
        name.push(self.target.file_name().unwrap_or_default());
        name.push(suffix);
        self.target.with_file_name(name)
    }

    pub fn make(&self) -> io::Result<()> {
        match self.after {
            Some(_) => fs::rename(self.new_copy(), &self.target)?,
            None => fs::remove_file(&self.target)?,
        }
        // The steps must reach the disk in their order. Not every file system can sync a folder.
        if let Some(folder) = self.target.parent() {
            let _ = fs::File::open(folder).and_then(|folder| folder.sync_all());
        }
        Ok(())
    }

    fn is_made(&self) -> bool {
        match self.after {
            Some(_) => !self.new_copy().exists(),
            None => !self.target.exists(),
        }
    }

    /// Says whether the file is now as it was before. One that has been edited since is left alone.
    fn take_back(&self) -> io::Result<bool> {
        let now = content(&self.target)?.map(Digest::of);
        let is_back_already = if self.existed { !self.old_copy().exists() } else { now.is_none() };
        if is_back_already {
            return Ok(true);
        }
        if now != self.after {
            return Ok(false);
        }
        if self.existed {
            fs::rename(self.old_copy(), &self.target)?;
        } else {
            fs::remove_file(&self.target)?;
        }
        Ok(true)
    }
}

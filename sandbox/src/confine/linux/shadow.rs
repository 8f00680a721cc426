//! Writes that do not last. They land at the same path below a folder in the program's own temp folder, or in
//! the layer that it shares with other runs.
//!
//! This only picks another path. That one is then judged and used like any other, so nothing here can widen a grant.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::confine::{Confinement, Effects};
use crate::os::files;
use crate::{Denial, FileError, View, Want};

pub struct Shadow<'a> {
    view: &'a View,
    top: PathBuf,
    effects: Effects,
    /// New names beside a file that is granted by itself. `sed -i` writes one, and renames it over the file.
    stand_ins: Vec<PathBuf>,
    /// Those that were missing from a listing of their folder, and have not been read since.
    unlisted: HashSet<PathBuf>,
}

impl<'a> Shadow<'a> {
    pub fn new(confinement: &'a Confinement) -> Self {
        Self {
            view: &confinement.view,
            top: confinement.folders.layer.clone().unwrap_or_else(|| confinement.folders.temp().join(".discarded")),
            effects: confinement.effects,
            stand_ins: Vec::new(),
            unlisted: HashSet::new(),
        }
    }

    pub fn takes_all_writes(&self) -> bool {
        self.effects != Effects::Lasting
    }

    pub fn has_stand_ins(&self) -> bool {
        !self.stand_ins.is_empty()
    }

    pub fn is_shared(&self) -> bool {
        self.effects == Effects::Layered
    }

    fn of(&self, path: &Path) -> PathBuf {
        self.top.iter().chain(path.iter().skip(1)).collect()
    }

    /// Where the call should act, if not at `given`. `is_new` says that it fails if the name is taken.
    pub fn divert(&mut self, given: &Path, want: Want, is_new: bool) -> Result<Option<Diverted>, FileError> {
        if !self.takes_all_writes() && !is_new && self.stand_ins.is_empty() {
            return Ok(None);
        }
        let mut original = match (want, given.parent(), given.file_name()) {
            // These act on a link itself.
            (Want::Remove | Want::Replace, Some(folder), Some(name)) => files::resolve(folder).join(name),
            _ => files::resolve(given),
        };
        // The program may have changed into a folder that exists only here.
        let is_from_shadow = original.starts_with(&self.top);
        if let Ok(inside) = original.strip_prefix(&self.top) {
            original = Path::new("/").join(inside);
        } else if self.view.is_private(&original) {
            return Ok(None);
        }
        let shadow = self.of(&original);
        let is_diverted = if self.takes_all_writes() && want.changes() {
            self.note_write(&original, want)?;
            true
        } else if self.takes_all_writes() {
            self.note_if_missing(&original);
            shadow.is_file() || (shadow.is_dir() && !original.exists())
        } else if is_new && self.could_stand_in(&original) {
            self.stand_ins.push(original.clone());
            true
        } else {
            self.stand_ins.contains(&original)
        };
        if is_diverted {
            return Ok(Some(Diverted { to: shadow, original }));
        }
        Ok(is_from_shadow.then(|| Diverted { to: original.clone(), original }))
    }

    /// A write that a grant could allow goes ahead, so that the program shows what else it needs.
    fn note_write(&self, path: &Path, want: Want) -> Result<(), FileError> {
        match self.view.require(path, want) {
            Err(FileError::Refused(Denial::NotWritable | Denial::SingleFile) | FileError::Io(_)) => Ok(()),
            // An agent's folder may be missing on the way to a data path.
            Err(FileError::Refused(Denial::NeverWritable)) if want == Want::MakeFolder => Ok(()),
            verdict => verdict,
        }
    }

    /// What a program looks for in vain, it would use if it were there.
    fn note_if_missing(&self, path: &Path) {
        let is_users = path.starts_with(self.view.root()) || path.starts_with(&self.view.workspace().home);
        if self.is_shared()
            && is_users
            && !path.exists()
            && self.view.check(path, Want::Read) == Err(Denial::NotReadable)
        {
            self.view.refusals().note_missing(path);
        }
    }

    fn could_stand_in(&self, path: &Path) -> bool {
        const MOST: usize = 100;
        let names_a_file = |granted: &Path| {
            let is_pattern = granted.file_name().is_some_and(|name| name.as_encoded_bytes().contains(&b'*'));
            is_pattern || granted.is_file() || (!granted.exists() && granted.extension().is_some())
        };
        self.stand_ins.len() < MOST
            && self.view.write_grants().any(|granted| granted.parent() == path.parent() && names_a_file(granted))
            && path.symlink_metadata().is_err()
            && self.view.check(path, Want::Write) == Err(Denial::NotWritable)
    }

    /// `path` is where the read takes place.
    pub fn note_read(&mut self, path: &Path) {
        if !self.has_stand_ins() {
            return;
        }
        let path = files::resolve(path);
        if let Some(original) = self.stand_in_at(&path).cloned() {
            self.unlisted.remove(&original);
        }
        self.unlisted.extend(self.stand_ins.iter().filter(|file| file.parent() == Some(&path)).cloned());
    }

    /// A stand-in that is removed unread may have been meant for whoever listed its folder, and so was refused.
    pub fn note_removal(&self, path: &Path) {
        if let Some(original) = self.stand_in_at(path).filter(|original| self.unlisted.contains(*original)) {
            drop(self.view.require(original, Want::Write));
        }
    }

    fn stand_in_at(&self, path: &Path) -> Option<&PathBuf> {
        self.stand_ins.iter().find(|original| self.of(original) == path && path.exists())
    }

    /// A stand-in that is still there was meant to stay, so the program has been refused that file.
    pub fn finish(&self) {
        for path in self.stand_ins.iter().filter(|path| self.of(path).exists()) {
            drop(self.view.require(path, Want::Write));
        }
    }
}

pub struct Diverted {
    pub to: PathBuf,
    /// What the program meant, with its links resolved.
    pub original: PathBuf,
}

//! Replaces files. Whatever happens meanwhile, the name holds all of the old contents or all of the new.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, PoisonError};

use cap_std::fs::{Metadata, MetadataExt, OpenOptions};
use rustix::io::Errno;

use super::staged::{Staged, make_like};
use super::{Found, Last, OpenFile, Result, View};
use crate::os::system;
use crate::{Denial, Want, limits};

/// What a component has written in place of a file's contents, and the name that is to get it.
pub(crate) struct Rewrite {
    pub staged: Staged,
    pub name: OsString,
}

impl View {
    /// Only regular files move: a folder would take hidden and protected names along.
    pub fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        let from = self.walk(from, Last::Itself, Want::Remove)?;
        let to = self.walk(to, Last::Itself, Want::Replace)?;
        let file = self.open_to_move(&from)?;
        let moved = Metadata::from_file(&file)?;
        if !self.rules.may_move_by_name(&from.path, &to.path) {
            return if has_name(&moved, &to) { Ok(()) } else { self.move_by_copy(&from, &to) };
        }
        // A guest has no chmod or chown, so a replaced script would stop being executable, and a private file private.
        if let Some(replaced) = to.metadata().ok().filter(Metadata::is_file) {
            let has_other_mode = (replaced.mode() ^ moved.mode()) & 0o777 != 0;
            let has_other_owner = (replaced.uid(), replaced.gid()) != (moved.uid(), moved.gid());
            if has_other_mode || (has_other_owner && moved.nlink() == 1) {
                self.require_one_link(&moved, &from.path)?;
                make_like(&file, &replaced)?;
            }
        }
        match from.folder.rename(&from.name, &to.folder, &to.name) {
            // A program that got this answer would cut the target short, and then copy.
            Err(error) if Errno::from_io_error(&error) == Some(Errno::XDEV) => self.move_by_copy(&from, &to),
            renamed => Ok(renamed?),
        }
    }

    /// Like a rename, but only the contents and their time arrive.
    pub(crate) fn move_by_copy(&self, from: &Found, to: &Found) -> Result<()> {
        let source = self.open_to_move(from)?;
        let moved = Metadata::from_file(&source)?;
        // Through two mounts, both can be one name, and removing the source would remove the copy.
        if has_name(&moved, to) {
            return Err(Errno::XDEV.into());
        }
        if moved.len() > limits::WRITTEN_BYTES {
            return Err(self.budget.refuse(&to.path, Denial::WriteLimit));
        }
        // Or a guest could fill its state from elsewhere.
        self.budget.grow(&to.path, super::Usage { bytes: moved.len(), files: 1 })?;
        let staged = Staged::new(&to.folder)?;
        io::copy(&mut source.take(limits::WRITTEN_BYTES), &mut &staged.file)?;
        staged.file.set_modified(moved.modified()?.into_std())?;
        make_like(&staged.file, &to.metadata().ok().filter(Metadata::is_file).unwrap_or(moved))?;
        staged.replace(&to.name)?;
        Ok(from.folder.remove_file(&from.name)?)
    }

    fn open_to_move(&self, from: &Found) -> Result<File> {
        if !from.metadata()?.is_file() {
            return Err(self.budget.refuse(&from.path, Denial::NotRegular));
        }
        self.open_regular(from, OpenOptions::new().read(true))
    }

    /// A new file to write instead of emptying `old`, if one can be made that differs in nothing else.
    ///
    /// Not in the state: its limit is measured by names, and a full one must let a file be written anew.
    pub(super) fn begin_rewrite(&self, found: &Found, old: &File) -> Option<(File, Rewrite)> {
        let model = Metadata::from_file(old).ok()?;
        if model.len() == 0 || self.rules.is_state(&found.path) {
            return None;
        }
        let staged = Staged::unnamed(&found.folder).ok()?;
        if !system::prepare_successor(old, &staged.file) || !make_like(&staged.file, &model).ok()? {
            return None;
        }
        Some((staged.file.try_clone().ok()?, Rewrite { staged, name: found.name.clone() }))
    }

    /// Remembers a file whose rewrite is not yet in place.
    pub(super) fn note_rewrite(&self, open: &Arc<OpenFile>) {
        let mut rewrites = self.rewrites.lock().unwrap_or_else(PoisonError::into_inner);
        rewrites.retain(|earlier| earlier.strong_count() > 0);
        rewrites.push(Arc::downgrade(open));
    }

    /// A guest that comes back to a name must find what it has written there.
    pub(super) fn finish_rewrites_of(&self, path: &Path) -> Result<()> {
        let rewrites = self.rewrites.lock().unwrap_or_else(PoisonError::into_inner);
        let mut open = rewrites.iter().filter_map(std::sync::Weak::upgrade).filter(|open| open.path == path);
        open.try_for_each(|open| open.put_in_place())
    }
}

fn has_name(file: &Metadata, name: &Found) -> bool {
    name.metadata().is_ok_and(|named| (named.dev(), named.ino()) == (file.dev(), file.ino()))
}

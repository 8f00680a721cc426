//! Renames and links. Outside its private folders, a program moves only plain files, and makes no link.

use std::path::Path;

use cap_std::fs::MetadataExt;
use rustix::fs::{self, AtFlags, RenameFlags};
use rustix::io::Errno;

use super::{Answer, Call, Files, Result, is_one_of};
use crate::view::{Found, Last};
use crate::{Denial, Want};

impl Files<'_> {
    pub fn rename(&mut self, call: &Call<'_>, from: &Path, to: &Path, flags: u32) -> Result<Answer> {
        let flags = RenameFlags::from_bits(flags).ok_or(Errno::INVAL)?;
        if !RenameFlags::NOREPLACE.contains(flags) {
            return Err(self.refuse_with(Errno::INVAL, to, Denial::Exchange));
        }
        let (from, to) = (self.place(from, Want::Remove, false)?, self.place(to, Want::Replace, false)?);
        let (from, to) = (self.find(&from, Last::Itself, Want::Remove)?, self.find(&to, Last::Itself, Want::Replace)?);
        let private = [&from, &to].map(|found| self.view.is_private(&found.path));
        // Another hook could swap or add to what leaves a folder that they share, just as it moves.
        let leaves_shared =
            self.folders.shared().any(|shared| from.path.starts_with(shared) && !to.path.starts_with(shared));
        if from.path.starts_with(self.folders.temp()) && to.metadata().is_err() {
            self.require_room(&to.path)?;
        }
        let stays_private = private == [true, true] && !leaves_shared;
        if stays_private {
            let fit = from.require_fit_at(&to.path).map_err(Errno::from);
            fit.inspect_err(|errno| self.view.note_own_error(&to.path, Some(*errno)))?;
            match fs::renameat_with(&from.folder, &from.name, &to.folder, &to.name, flags) {
                Err(Errno::XDEV) => {}
                renamed => return renamed.map(|()| Answer::Done),
            }
        }
        if flags == RenameFlags::NOREPLACE && to.metadata().is_ok() {
            return Err(Errno::EXIST);
        }
        let moved = from.metadata().map_err(|_| Errno::NOENT)?;
        // A folder would take hidden names along.
        if moved.is_dir() || (!moved.is_file() && (stays_private || leaves_shared)) {
            // At this answer `mv` copies, name by name, and whatever it is refused then is noted.
            if is_one_of(call, &["mv"]) {
                return Err(Errno::XDEV);
            }
            let why = if moved.is_dir() { Denial::FolderMove } else { Denial::NotRegular };
            return Err(self.refuse_with(Errno::XDEV, &from.path, why));
        }
        // A hard link would become writable.
        if stays_private || leaves_shared || (private != [false, false] && moved.nlink() > 1) {
            self.view.move_by_copy(&from, &to)?;
        } else {
            self.view.rename(&from.path, &to.path)?;
        }
        Ok(Answer::Done)
    }

    pub fn link(&mut self, from: &Path, to: &Path) -> Result<Answer> {
        let to = self.find_for_link(to)?;
        let from = self.view.walk(from, Last::Itself, Want::Cross)?;
        if !self.view.is_private(&from.path) {
            from.metadata().map_err(|_| Errno::NOENT)?;
            return Err(self.refuse_with(Errno::XDEV, &from.path, Denial::Link));
        }
        fs::linkat(&from.folder, &from.name, &to.folder, &to.name, AtFlags::empty()).map(|()| Answer::Done)
    }

    pub fn symlink(&mut self, target: &Path, path: &Path) -> Result<Answer> {
        let found = self.find_for_link(path)?;
        fs::symlinkat(target, &found.folder, &found.name).map(|()| Answer::Done)
    }

    fn find_for_link(&mut self, path: &Path) -> Result<Found> {
        let found = self.view.walk(path, Last::Itself, Want::Cross)?;
        if !self.view.is_private(&found.path) {
            return Err(self.view.refuse_link(&found.path).into());
        }
        self.require_room(&found.path)?;
        Ok(found)
    }
}

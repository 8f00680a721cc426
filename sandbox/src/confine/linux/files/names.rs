//! Renames and links. Outside its private folders, a program moves only plain files and folders of them, and makes only
//! hard links between names that it could also move, and the links of a Python environment. No hard link crosses the
//! edge of those folders.

use std::fs::File;
use std::path::{Path, PathBuf};

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, MetadataExt};
use rustix::fs::{self, AtFlags, Mode, OFlags, RenameFlags};
use rustix::io::Errno;

use super::{Answer, CAREFUL, Call, Files, Result, is_one_of};
use crate::os::{files, system};
use crate::view::{Descriptors, Found, Last};
use crate::{Denial, Want, limits};

impl Files<'_> {
    pub fn rename(&mut self, call: &Call<'_>, from: &Path, to: &Path, flags: u32) -> Result<Answer> {
        let flags = RenameFlags::from_bits(flags).ok_or(Errno::INVAL)?;
        if !RenameFlags::NOREPLACE.contains(flags) {
            return Err(self.refuse_with(Errno::INVAL, to, Denial::Exchange));
        }
        let (from, to) = (self.place(from, Want::Remove, false)?, self.place(to, Want::Replace, false)?);
        let (from, to) = (self.find(&from, Last::Itself, Want::Remove)?, self.find(&to, Last::Itself, Want::Replace)?);
        let private = [&from, &to].map(|found| self.view.is_private(&found.path));
        let leaves_shared = self.folders.leaves_shared(&from.path, &to.path);
        let is_from_state = self.folders.state.as_ref().is_some_and(|state| from.path.starts_with(state));
        if private[0] && !is_from_state && to.metadata().is_err() {
            self.require_room(&to.path)?;
        }
        let stays_private = private == [true, true] && !leaves_shared;
        if stays_private || (private == [false, false] && self.is_movable_folder(&from, &to)) {
            let fit = from.require_fit_at(&to.path).map_err(Errno::from);
            fit.inspect_err(|errno| self.view.note_own_error(&to.path, Some(*errno)))?;
            // With a slash, the kernel moves only a folder, whatever another hook has swapped in.
            let name = if stays_private { PathBuf::from(&from.name) } else { Path::new(&from.name).join("") };
            match fs::renameat_with(&from.folder, &name, &to.folder, &to.name, flags) {
                Err(Errno::XDEV) => {}
                renamed => return renamed.map(|()| Answer::Done),
            }
        }
        if flags == RenameFlags::NOREPLACE && to.metadata().is_ok() {
            return Err(Errno::EXIST);
        }
        let moved = from.metadata().map_err(|_| Errno::NOENT)?;
        // This folder could take hidden names along.
        if moved.is_dir() || (!moved.is_file() && (stays_private || leaves_shared)) {
            // At this answer `mv` copies, name by name, and whatever it is refused then is noted.
            if is_one_of(call, &["mv"]) {
                return Err(Errno::XDEV);
            }
            let why = if moved.is_dir() { Denial::FolderMove } else { Denial::NotRegular };
            return Err(self.refuse_with(Errno::XDEV, &from.path, why));
        }
        let shrinks = to.metadata().is_ok_and(|old| moved.len() <= old.len() / 2);
        let old = shrinks.then(|| self.open_users_file(&to)).flatten();
        // A hard link would become writable.
        if stays_private || leaves_shared || (private != [false, false] && moved.nlink() > 1) {
            self.view.move_by_copy(&from, &to)?;
        } else {
            self.view.rename(&from.path, &to.path)?;
        }
        self.keep_contents(old, &to);
        Ok(Answer::Done)
    }

    fn is_movable_folder(&self, from: &Found, to: &Found) -> bool {
        let mut names_left = limits::CREATED_FILES;
        let Ok(folder) = from.folder.open_dir_nofollow(&from.name) else { return false };
        self.view.rules.may_move_folder(&from.path, &to.path)
            && self.may_all_move(&folder, &from.path, &to.path, &mut names_left)
    }

    /// Whether each name below `folder` could be moved by itself. A link could not, as it would lead elsewhere.
    fn may_all_move(&self, folder: &Dir, from: &Path, to: &Path, names_left: &mut u64) -> bool {
        const MOST_LEVELS: usize = 128;
        let (Some(_held), Ok(mut entries)) = (Descriptors::take(3), folder.entries()) else { return false };
        let may = |path: &Path, want| self.view.check(path, want).is_ok() && !self.view.rules.is_guarded_by_name(path);
        entries.all(|entry| {
            let Ok((name, kind)) = entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?))) else {
                return false;
            };
            let (from, to) = (from.join(&name), to.join(&name));
            *names_left = names_left.saturating_sub(1);
            if *names_left == 0
                || to.iter().count() > MOST_LEVELS
                || !may(&from, Want::Remove)
                || !may(&to, Want::Replace)
            {
                return false;
            }
            kind.is_file()
                || folder.open_dir_nofollow(&name).is_ok_and(|inner| self.may_all_move(&inner, &from, &to, names_left))
        })
    }

    pub fn link(&mut self, from: &Path, to: &Path) -> Result<Answer> {
        // No grant would help, so none must be asked for.
        let source = files::resolve(from);
        if self.view.is_private(&files::resolve(to)) && !self.view.is_private(&source) {
            fs::lstat(from)?;
            return Err(self.refuse_with(Errno::XDEV, &source, Denial::Link));
        }
        let (from, to) = (self.place(from, Want::Remove, false)?, self.place(to, Want::Replace, false)?);
        let (from, to) = (self.find(&from, Last::Itself, Want::Remove)?, self.find(&to, Last::Itself, Want::Replace)?);
        from.metadata().map_err(|_| Errno::NOENT)?;
        if to.metadata().is_ok() {
            return Err(Errno::EXIST);
        }
        self.charge_creation(&to.path)?;
        let private = [&from, &to].map(|found| self.view.is_private(&found.path));
        if private == [true, true] {
            return fs::linkat(&from.folder, &from.name, &to.folder, &to.name, AtFlags::empty()).map(|()| Answer::Done);
        }
        // By its handle, so that the file which gets the name is the one that was looked at.
        let file = File::from(fs::openat(&from.folder, &from.name, OFlags::PATH | CAREFUL, Mode::empty())?);
        let is_plain = file.metadata().is_ok_and(|found| found.is_file())
            && [&from, &to].iter().all(|found| !self.view.rules.is_guarded_by_name(&found.path));
        if private != [false, false] || !is_plain {
            return Err(self.refuse_with(Errno::XDEV, &from.path, Denial::Link));
        }
        let named = system::give_name(&file, &to.folder, &to.name);
        named.map(|()| Answer::Done).map_err(|error| Errno::from_io_error(&error).unwrap_or(Errno::IO))
    }

    pub fn symlink(&mut self, target: &Path, path: &Path) -> Result<Answer> {
        let view = self.view;
        let require_harmless = |link: &Path| {
            let is_harmless = view.is_private(link) || view.rules.is_link_of_venv(link, target);
            if is_harmless { Ok(()) } else { Err(view.refuse_link(link)) }
        };
        // Asked first, so that no grant is proposed that would not help.
        let meant = view.walk(path, Last::Itself, Want::Cross)?.path;
        require_harmless(&meant)?;
        let path = self.place(&meant, Want::Replace, false)?;
        let found = self.find(&path, Last::Itself, Want::Replace)?;
        // The second walk may have arrived elsewhere.
        require_harmless(&found.path)?;
        self.charge_creation(&found.path)?;
        fs::symlinkat(target, &found.folder, &found.name).map(|()| Answer::Done)
    }
}

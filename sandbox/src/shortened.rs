//! A script empties a file before it writes it anew, as `sort a.orig >a` does. If it was refused what it meant to write
//! there, the file is lost. So the old contents are kept until the run is over, for the caller to rescue.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use rustix::fs::{self, FileType, Mode, OFlags};

use crate::limits;
use crate::view::{Descriptors, Found};

/// A file that a command emptied or replaced, and a copy of what it held.
#[derive(Debug)]
pub struct Shortened {
    /// The name that the rules judged. It may have been given to a new file since.
    found: Found,
    /// It has no name, so no hook can change it.
    copy: File,
    old_bytes: u64,
    _held: Descriptors,
}

impl Shortened {
    /// `old` has the name that is `found`, or just had it. `None` if it is empty, or cannot be kept in `temp`.
    pub(crate) fn keep(found: &Found, old: File, temp: &Path) -> Option<Self> {
        if !(1..=limits::WRITTEN_BYTES).contains(&old.metadata().ok()?.len()) {
            return None;
        }
        let _held = Descriptors::take_spare(2)?;
        let found =
            Found { folder: found.folder.try_clone().ok()?, name: found.name.clone(), path: found.path.clone() };
        let mut copy = tempfile::tempfile_in(temp).ok()?;
        let old_bytes = io::copy(&mut old.take(limits::WRITTEN_BYTES), &mut copy).ok()?;
        Some(Self { found, copy, old_bytes, _held })
    }

    /// With its links resolved.
    pub fn path(&self) -> &Path {
        &self.found.path
    }

    /// Whether the file is empty, or has less than half of its old size.
    pub fn has_lost_most(&self) -> bool {
        /// A smaller file is a flag or a counter, whose next value may well be shorter.
        const SMALL_BYTES: u64 = 64;
        let size = self.found.metadata().map_or(self.old_bytes, |now| now.len());
        size == 0 || (self.old_bytes > SMALL_BYTES && size < self.old_bytes / 2)
    }

    /// Gives the file its old contents, and says whether it did. One that is not empty is left, as what it holds may be
    /// another writer's.
    pub fn refill(&mut self) -> io::Result<bool> {
        let flags = OFlags::WRONLY | OFlags::APPEND | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let file = fs::openat(&self.found.folder, &self.found.name, flags, Mode::empty())?;
        let stat = fs::fstat(&file)?;
        if stat.st_size != 0 || stat.st_nlink != 1 || !FileType::from_raw_mode(stat.st_mode).is_file() {
            return Ok(false);
        }
        self.copy_to(&mut file.into()).map(|()| true)
    }

    /// Writes the old contents.
    pub fn copy_to(&mut self, file: &mut File) -> io::Result<()> {
        self.copy.rewind()?;
        io::copy(&mut self.copy, file).map(drop)
    }
}

//! A script empties a file before it writes it anew, as `sort a.orig >a` does. If it was refused what it meant to write
//! there, the file is lost. So the old contents are kept until the run is over, for the caller to put back.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use crate::limits;
use crate::view::Descriptors;

/// A file that a command emptied or replaced, and a copy of what it held.
#[derive(Debug)]
pub struct Shortened {
    /// With its links resolved.
    pub path: PathBuf,
    /// The handle that the rules judged, so that no path is followed again.
    file: File,
    /// It has no name, so no hook can change it.
    copy: File,
    old_bytes: u64,
    _held: Descriptors,
}

impl Shortened {
    /// `file` is open for writing, and takes the place of `old`. `None` if that is empty, or cannot be kept in `temp`.
    pub(crate) fn keep(path: &Path, old: File, file: File, temp: &Path) -> Option<Self> {
        if !(1..=limits::WRITTEN_BYTES).contains(&old.metadata().ok()?.len()) {
            return None;
        }
        let _held = Descriptors::take_spare(2)?;
        let mut copy = tempfile::tempfile_in(temp).ok()?;
        let old_bytes = io::copy(&mut old.take(limits::WRITTEN_BYTES), &mut copy).ok()?;
        Some(Self { path: path.into(), file, copy, old_bytes, _held })
    }

    /// Whether the file is empty, or has less than half of its old size.
    pub fn has_lost_most(&self) -> bool {
        /// A smaller file is a flag or a counter, whose next value may well be shorter.
        const SMALL_BYTES: u64 = 64;
        let size = self.file.metadata().map_or(self.old_bytes, |now| now.len());
        size == 0 || (self.old_bytes > SMALL_BYTES && size < self.old_bytes / 2)
    }

    /// Gives the file its old contents.
    pub fn restore(&mut self) -> io::Result<()> {
        self.copy.rewind()?;
        io::copy(&mut self.copy, &mut self.file).map(drop)
    }
}

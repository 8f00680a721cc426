//! A regular file that a guest holds open. Whatever it adds to the disk is charged to the call.
//!
//! A file that the guest empties and writes anew keeps its old contents until it is closed or synced. If a write fails
//! before that, or the time runs out, it keeps them for good.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use rustix::fs::OFlags;
use rustix::io::Errno;

use super::Usage;
use super::budget::{Budget, Slot};
use super::replace::Rewrite;
use crate::{Denial, FileError};

const READ_BYTES: usize = 64 * 1024;

/// A file that was judged and opened.
pub struct OpenFile {
    /// For metadata. A write through it would not be charged.
    pub file: File,
    /// Where it was when it was opened.
    pub path: PathBuf,
    /// Whether it was opened for writing.
    pub writable: bool,
    pub(crate) budget: Budget,
    pub(crate) rewrite: Mutex<Option<Rewrite>>,
    pub(crate) deadline: Instant,
    pub(crate) _slot: Slot,
}

impl OpenFile {
    /// Empty at the end of the file.
    pub fn read_at(&self, length: usize, offset: u64) -> Result<Vec<u8>, FileError> {
        let mut bytes = vec![0; length.min(READ_BYTES)];
        let length = self.file.read_at(&mut bytes, offset)?;
        bytes.truncate(length);
        Ok(bytes)
    }

    /// A hole that this leaves is charged too.
    pub fn write_at(&self, bytes: &[u8], offset: u64) -> Result<(), FileError> {
        self.change(|| {
            let length = bytes.len() as u64;
            let growth = self.growth_to(offset.saturating_add(length))?;
            self.charge(growth.max(length), growth)?;
            Ok(self.file.write_all_at(bytes, offset)?)
        })
    }

    /// In one system call, so that the lines of hooks that run side by side do not mix.
    pub fn append(&self, bytes: &[u8]) -> Result<(), FileError> {
        self.change(|| {
            self.charge(bytes.len() as u64, bytes.len() as u64)?;
            rustix::fs::fcntl_setfl(&self.file, OFlags::APPEND)?;
            let written = (&self.file).write_all(bytes);
            rustix::fs::fcntl_setfl(&self.file, OFlags::empty())?;
            Ok(written?)
        })
    }

    /// Cuts or extends the file.
    pub fn set_size(&self, size: u64) -> Result<(), FileError> {
        self.change(|| {
            let growth = self.growth_to(size)?;
            self.charge(growth, growth)?;
            Ok(self.file.set_len(size)?)
        })
    }

    /// Waits until the contents are on the disk, under the file's name.
    pub fn sync(&self) -> Result<(), FileError> {
        self.file.sync_all()?;
        self.put_in_place()
    }

    pub(super) fn put_in_place(&self) -> Result<(), FileError> {
        let Some(Rewrite { staged, name }) = self.take_rewrite() else { return Ok(()) };
        staged.replace(&name).map_err(|_| self.budget.refuse(&self.path, Denial::NotReplaced))
    }

    fn take_rewrite(&self) -> Option<Rewrite> {
        self.rewrite.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    fn change(&self, change: impl FnOnce() -> Result<(), FileError>) -> Result<(), FileError> {
        change().inspect_err(|_| drop(self.take_rewrite()))
    }

    fn growth_to(&self, size: u64) -> Result<u64, FileError> {
        Ok(size.saturating_sub(self.file.metadata()?.len()))
    }

    fn charge(&self, written: u64, growth: u64) -> Result<(), FileError> {
        if !self.writable {
            return Err(Errno::BADF.into());
        }
        self.budget.write(&self.path, written)?;
        self.budget.grow(&self.path, Usage { bytes: growth, files: 0 })
    }
}

impl Drop for OpenFile {
    fn drop(&mut self) {
        if Instant::now() < self.deadline {
            drop(self.put_in_place());
        }
    }
}

//! Appends to the log and rotates it, from any number of processes that may be killed at any moment.
//!
//! Records go to `log/events.jsonl`. When that is full it becomes `log/events-NNNNNNNNNN.jsonl`, counting up.
//! There is no lock, as the agent is waiting for its answer: a record is one write to the file's end, and a rotation
//! never replaces a file.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::sync::{Mutex, PoisonError};

use cap_std::fs::OpenOptions;
use rustix::fs::{AtFlags, RenameFlags};
use rustix::io::Errno;

use super::record::{Record, Stamped};
use super::{Audit, syslog};
use crate::base::Digest;
use crate::store::{Folder, Stores};

pub(super) const CURRENT: &str = "log/events.jsonl";

pub struct Log {
    pub audit: Audit,
    policy: Option<Digest>,
    open: Mutex<Option<CurrentFile>>,
}

struct CurrentFile {
    file: File,
    inode: u64,
    /// Where this process's last record ended.
    own_end: u64,
}

impl Log {
    /// `policy` is the digest of the system's.
    pub fn new(audit: Audit, policy: Option<Digest>) -> Self {
        Self { audit, policy, open: Mutex::default() }
    }

    /// Whether a record could be appended now. It appends none.
    pub fn check(stores: &Stores) -> io::Result<()> {
        let current = CurrentFile::open(stores.state()?)?;
        let disk = rustix::fs::fstatvfs(&current.file)?;
        if disk.f_blocks > 0 && disk.f_bavail == 0 { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
    }

    /// The system's log comes first, as it must not depend on the user's.
    pub fn append(&self, record: &Record, stores: &Stores) -> io::Result<()> {
        let mut stamped = Stamped { record, hookcell: env!("CARGO_PKG_VERSION"), policy: self.policy, unsent: false };
        stamped.unsent = self.audit.syslog && syslog::send(&stamped).is_err();
        let state = stores.state()?;
        let mut line = Vec::with_capacity(1024);
        serde_json::to_writer(&mut line, &stamped)?;
        line.push(b'\n');

        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        let mut current = match open.take() {
            Some(current) if current.is_still_current(state) => current,
            _ => CurrentFile::open(state)?,
        };
        // A writer that was killed leaves half a line, which spoils the record after it.
        if !current.append(&line)? {
            current.append(&line)?;
        }
        if current.own_end < self.audit.file_bytes {
            *open = Some(current);
        } else if current.set_aside(state)? {
            drop(open);
            prune(state, self.audit.kept_bytes(stores))?;
        }
        Ok(())
    }
}

impl CurrentFile {
    fn open(state: &Folder) -> io::Result<Self> {
        let file = state.open_shared(CURRENT)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other(format!("{:?} is not a regular file", state.path.join(CURRENT))));
        }
        Ok(Self { file, inode: metadata.ino(), own_end: 0 })
    }

    fn is_still_current(&self, state: &Folder) -> bool {
        rustix::fs::statat(&state.dir, CURRENT, AtFlags::empty()).is_ok_and(|found| found.st_ino == self.inode)
    }

    /// Says whether the record landed at the start of a line.
    fn append(&mut self, line: &[u8]) -> io::Result<bool> {
        self.file.write_all(line)?;
        let end = self.file.stream_position()?;
        let start = end.saturating_sub(line.len() as u64);
        let mut before = *b"\n";
        if start != self.own_end && start > 0 {
            self.file.read_at(&mut before, start - 1)?;
        }
        self.own_end = end;
        Ok(before == *b"\n")
    }

    /// Says whether it was this process that rotated the file.
    fn set_aside(&self, state: &Folder) -> io::Result<bool> {
        // In this order: a rotation before the listing fails the check, and one after it has taken the name.
        let name = rotated_name(rotated(state)?.last().map_or(1, |last| last + 1));
        if !self.is_still_current(state) {
            return Ok(false);
        }
        let moved = match rustix::fs::renameat_with(&state.dir, CURRENT, &state.dir, &name, RenameFlags::NOREPLACE) {
            // NFS lacks that flag, so the name is claimed first.
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {
                let claimed = state.dir.open_with(&name, OpenOptions::new().write(true).create_new(true));
                claimed.and_then(|_| state.dir.rename(CURRENT, &state.dir, &name))
            }
            moved => moved.map_err(io::Error::from),
        };
        match moved {
            Err(error) if matches!(error.kind(), io::ErrorKind::AlreadyExists | io::ErrorKind::NotFound) => Ok(false),
            moved => moved.map(|()| true),
        }
    }
}

/// Deletes the oldest files, but never the newest.
fn prune(state: &Folder, kept_bytes: u64) -> io::Result<()> {
    let mut total = 0;
    for (age, name) in rotated(state)?.into_iter().rev().map(rotated_name).enumerate() {
        total += state.dir.metadata(&name).map_or(0, |metadata| metadata.len());
        if total > kept_bytes && age > 0 {
            state.remove(&name)?;
        }
    }
    Ok(())
}

pub(super) fn rotated_name(number: u64) -> String {
    format!("log/events-{number:010}.jsonl")
}

/// The numbers of the rotated files, the oldest first.
pub(super) fn rotated(state: &Folder) -> io::Result<Vec<u64>> {
    let names = match state.dir.read_dir("log") {
        Err(error) if crate::os::files::is_absent(&error) => return Ok(Vec::new()),
        entries => entries?.flatten().map(|entry| entry.file_name()),
    };
    let mut numbers: Vec<u64> =
        names.filter_map(|name| name.to_str()?.strip_prefix("events-")?.strip_suffix(".jsonl")?.parse().ok()).collect();
    numbers.sort_unstable();
    Ok(numbers)
}

//! A file that a confined program leaves for its caller. Whatever the program puts in its place leads nowhere.

use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::OFlags;

use super::PrivateFolders;
use crate::os::files;
use crate::os::scratch::Scratch;

/// A file in the temp folder of one run, which it keeps from being deleted.
pub struct Outbox {
    path: PathBuf,
    _folder: Arc<Scratch>,
}

impl Outbox {
    /// Makes it, empty.
    pub fn create(folders: &PrivateFolders, name: &str) -> io::Result<Self> {
        let path = folders.scratch.path().join(name);
        File::create_new(&path)?;
        Ok(Self { path, _folder: Arc::clone(&folders.scratch) })
    }

    /// Where the program finds it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What it holds once the program has ended. A link, a FIFO and more than `limit` bytes are errors.
    pub fn read(&self, limit: usize) -> io::Result<Vec<u8>> {
        let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY;
        let file = match File::options().read(true).custom_flags(flags.bits().cast_signed()).open(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            file => file?,
        };
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        files::read_limited(file, metadata.len(), limit)
    }
}

//! Remembers each file's digest, so that an unchanged file is not hashed at every event.
//!
//! A file counts as unchanged while its inode and change time stay the same. Unlike the
//! modification time, the change time cannot be set back.

use std::fs::{File, Metadata};
use std::io::{self, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::{Folder, Stores};
use crate::base::{Digest, limits};
use crate::os::files;

pub const SUBFOLDER: &str = "digests";

/// A value in the cache, which counts for as long as its stamp stays the same.
pub struct Memo<'a> {
    pub cache: Option<&'a Folder>,
    pub name: String,
    pub stamp: String,
}

impl Memo<'_> {
    pub fn read(&self) -> Option<String> {
        let text = String::from_utf8(self.cache?.read(&format!("{SUBFOLDER}/{}", self.name)).ok()??).ok()?;
        let (value, check) = text.strip_prefix(&self.stamp)?.strip_prefix(' ')?.split_once(' ')?;
        (value == check).then(|| value.to_owned())
    }

    /// It is written twice, so that damage reads as a miss and not as another value.
    pub fn write(&self, value: &str) {
        if let Some(cache) = self.cache {
            let text = format!("{} {value} {value}", self.stamp);
            let _ = cache.write(&format!("{SUBFOLDER}/{}", self.name), text.as_bytes());
        }
    }
}

/// The digest of a component's file, which must be within the size limit.
pub fn of_module(path: &Path, stores: &Stores) -> io::Result<Digest> {
    let (file, metadata) = files::open_regular(path)?;
    files::check_size(metadata.len(), limits::COMPONENT_BYTES)?;
    digest(&file, &metadata, stores.cache().ok())
}

/// The digest of a file that has just been opened.
pub fn digest(file: &File, metadata: &Metadata, cache: Option<&Folder>) -> io::Result<Digest> {
    let modified = format!("{}.{}", metadata.mtime(), metadata.mtime_nsec());
    let stamp = format!("1 {} {modified} {}.{}", metadata.len(), metadata.ctime(), metadata.ctime_nsec());
    let memo = Memo { cache, name: format!("{}-{}", metadata.dev(), metadata.ino()), stamp };
    if let Some(digest) = memo.read().and_then(|known| known.parse().ok()) {
        return Ok(digest);
    }
    let settled = is_settled(metadata);
    let digest = Digest::of_reader(BufReader::with_capacity(64 * 1024, file))?;
    if settled {
        memo.write(&digest.to_string());
    }
    Ok(digest)
}

/// Whether the file system's clock has ticked since the last change, so that the next one will show.
pub fn is_settled(metadata: &Metadata) -> bool {
    let nanos = u32::try_from(metadata.ctime_nsec()).unwrap_or(0);
    let changed = Duration::new(u64::try_from(metadata.ctime()).unwrap_or(0), nanos);
    let tick = Duration::from_millis(if nanos == 0 { 3000 } else { 50 });
    SystemTime::UNIX_EPOCH.elapsed().is_ok_and(|now| now > changed + tick)
}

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

/// The digest of a component's file, which must be within the size limit.
pub fn of_module(path: &Path, stores: &Stores) -> io::Result<Digest> {
    let (file, metadata) = files::open_regular(path)?;
    files::check_size(metadata.len(), limits::COMPONENT_BYTES)?;
    digest(&file, &metadata, stores.cache().ok())
}

/// The digest of a file that has just been opened.
pub fn digest(file: &File, metadata: &Metadata, cache: Option<&Folder>) -> io::Result<Digest> {
    let name = format!("{SUBFOLDER}/{}-{}", metadata.dev(), metadata.ino());
    let stamp = stamp(metadata);
    let remembered = || {
        let memo = String::from_utf8(cache?.read(&name).ok()??).ok()?;
        let (digest, check) = memo.strip_prefix(&stamp)?.split_once(' ')?;
        (digest == check).then(|| digest.parse().ok())?
    };
    if let Some(digest) = remembered() {
        return Ok(digest);
    }

    let settled = is_settled(metadata);
    let digest = Digest::of_reader(BufReader::with_capacity(64 * 1024, file))?;
    if let Some(cache) = cache.filter(|_| settled) {
        // Written twice, so that damage to the memo reads as a miss and not as another digest.
        let _ = cache.write(&name, format!("{stamp}{digest} {digest}").as_bytes());
    }
    Ok(digest)
}

fn stamp(metadata: &Metadata) -> String {
    format!(
        "1 {} {}.{} {}.{} ",
        metadata.len(),
        metadata.mtime(),
        metadata.mtime_nsec(),
        metadata.ctime(),
        metadata.ctime_nsec()
    )
}

/// Whether the file system's clock has ticked since the last change, so that the next one will show.
pub fn is_settled(metadata: &Metadata) -> bool {
    let nanos = u32::try_from(metadata.ctime_nsec()).unwrap_or(0);
    let changed = Duration::new(u64::try_from(metadata.ctime()).unwrap_or(0), nanos);
    let tick = Duration::from_millis(if nanos == 0 { 3000 } else { 50 });
    SystemTime::UNIX_EPOCH.elapsed().is_ok_and(|now| now > changed + tick)
}

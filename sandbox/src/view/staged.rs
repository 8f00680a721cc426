//! New contents for a file, which take its place whole or not at all.
//!
//! They are written beside it, to a file without a name. Only a name can be renamed, so at the last moment it gets
//! one that no hook sees. A folder has one such name for each user, and its holder locks the file. So what a kill leaves
//! there is known by its missing lock, and the next replacement in that folder removes it.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::unix::fs::{MetadataExt, fchown};
use std::time::{Duration, Instant};

use cap_std::fs::{Dir, Metadata, MetadataExt as _};
use rustix::fs::{self, AtFlags, FlockOperation, Mode, OFlags};
use rustix::io::Errno;

use crate::os::system;
use crate::rules::TEMP_PREFIX;

/// How long another writer may hold the name.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Staged {
    pub file: File,
    folder: Dir,
    has_name: bool,
}

impl Staged {
    /// Fails on a disk that has no files without a name.
    pub fn unnamed(folder: &Dir) -> io::Result<Self> {
        let file = system::unnamed_file(folder)?;
        lock(&file)?;
        Ok(Self { file, folder: folder.try_clone()?, has_name: false })
    }

    /// On any disk. It may hold the name from the start, and so must be put in place without delay.
    pub fn new(folder: &Dir) -> io::Result<Self> {
        if let Ok(staged) = Self::unnamed(folder) {
            return Ok(staged);
        }
        let own_folder = folder.try_clone()?;
        let file = take_name(folder, |name| {
            let flags = OFlags::RDWR | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
            let file = File::from(fs::openat(folder, name, flags, Mode::RUSR | Mode::WUSR)?);
            // Until it is locked, another writer may take it for a leftover.
            if lock(&file) == Err(Errno::WOULDBLOCK) || !is_at(&file, folder, name) {
                return Err(Errno::EXIST.into());
            }
            Ok(file)
        })?;
        Ok(Self { file, folder: own_folder, has_name: true })
    }

    /// Puts the file at `name`, in one step.
    pub fn replace(mut self, name: &OsStr) -> io::Result<()> {
        if self.has_name {
            // A network disk says only now that it is full.
            self.file.sync_data()?;
        } else {
            take_name(&self.folder, |name| system::give_name(&self.file, &self.folder, name))?;
            self.has_name = true;
        }
        self.folder.rename(staging_name(), &self.folder, name)?;
        self.has_name = false;
        // The hook may still have the file open, and the lock must not last as long.
        let _ = fs::flock(&self.file, FlockOperation::Unlock);
        Ok(())
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        if self.has_name {
            let _ = self.folder.remove_file(staging_name());
        }
    }
}

/// Gives a file another's mode, without set-id bits, and its owner as far as this user may. Says whether that was all.
pub fn make_like(file: &File, model: &Metadata) -> io::Result<bool> {
    fs::fchmod(file, Mode::from_raw_mode((model.mode() & 0o777) as _))?;
    let own = file.metadata()?;
    let has_group = own.gid() == model.gid() || fchown(file, None, Some(model.gid())).is_ok();
    let has_user = own.uid() == model.uid() || fchown(file, Some(model.uid()), None).is_ok();
    Ok(has_group && has_user)
}

fn staging_name() -> OsString {
    format!(".{TEMP_PREFIX}new-{}", rustix::process::geteuid().as_raw()).into()
}

/// Repeats `create` for as long as it finds the name taken.
fn take_name<T>(folder: &Dir, create: impl Fn(&OsStr) -> io::Result<T>) -> io::Result<T> {
    let (name, started) = (staging_name(), Instant::now());
    loop {
        match create(&name) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            created => return created,
        }
        if started.elapsed() > PATIENCE {
            return Err(Errno::BUSY.into());
        }
        if remove_leftover(folder, &name).is_err() {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

fn remove_leftover(folder: &Dir, name: &OsStr) -> io::Result<()> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = File::from(fs::openat(folder, name, flags, Mode::empty())?);
    lock(&file)?;
    if is_at(&file, folder, name) { folder.remove_file(name) } else { Ok(()) }
}

fn lock(file: &File) -> rustix::io::Result<()> {
    fs::flock(file, FlockOperation::NonBlockingLockExclusive)
}

fn is_at(file: &File, folder: &Dir, name: &OsStr) -> bool {
    match (fs::fstat(file), fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW)) {
        (Ok(open), Ok(named)) => (open.st_dev, open.st_ino) == (named.st_dev, named.st_ino),
        _ => false,
    }
}

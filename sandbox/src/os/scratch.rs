//! A temp folder that does not outlast its use: it is removed when it is dropped, when the process is about to exit,
//! or, after a kill, by the next process that makes one.
//!
//! Its owner holds a lock on it, which the kernel lifts at any death.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;
use rustix::fs::{FlockOperation, OFlags, flock};
use rustix::io::Errno;

use super::process::Cleanup;
use super::system;
use crate::rules::TEMP_PREFIX;

/// Follows the prefix, and says that the folder is locked while in use. Release 0.2 took no lock.
const VERSION: &str = "2-";
const PRIVATE: u32 = 0o700;
/// A folder without the version is left for this long after its last change.
const ABANDONED: Duration = Duration::from_secs(24 * 60 * 60);
/// From one sweep to the next, in a process that lives on.
const SWEEP_PAUSE: Duration = Duration::from_secs(60);

pub(crate) struct Scratch {
    path: PathBuf,
    _lock: File,
}

fn in_use() -> MutexGuard<'static, Vec<PathBuf>> {
    static IN_USE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    IN_USE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Scratch {
    pub fn create_in(temp: &Path) -> io::Result<Self> {
        let prefix = format!("{TEMP_PREFIX}{VERSION}");
        loop {
            let private = Permissions::from_mode(PRIVATE);
            let folder = tempfile::Builder::new().prefix(&prefix).permissions(private).tempdir_in(temp)?;
            let Some(lock) = claim(folder.path())? else { continue };
            let path = folder.keep();
            in_use().push(path.clone());
            start_sweep(temp);
            return Ok(Self { path, _lock: lock });
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove(&self.path);
        in_use().retain(|path| *path != self.path);
    }
}

/// Locks a new folder. `None` if a sweep got there first.
fn claim(path: &Path) -> io::Result<Option<File>> {
    let folder = match open_folder(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        opened => opened?,
    };
    if take_turn(&folder) == Err(Errno::WOULDBLOCK) || !path.exists() {
        return Ok(None);
    }
    // Where this fails, a sweep cannot test the lock either, and leaves the folder alone.
    let _ = system::hold_folder(&folder);
    let _ = flock(&folder, FlockOperation::Unlock);
    Ok(Some(folder))
}

/// A new folder has no lock yet, so its maker and a sweep take turns at it.
fn take_turn(folder: &File) -> rustix::io::Result<()> {
    flock(folder, FlockOperation::NonBlockingLockExclusive)
}

/// For a process that is about to exit, with hooks that were not waited for.
pub(super) fn remove_all() {
    let folders = in_use().clone();
    folders.iter().for_each(|folder| remove(folder));
}

/// Beside the hook, which so does not wait for a crowded temp folder to be listed.
fn start_sweep(temp: &Path) {
    static LAST: Mutex<Option<Instant>> = Mutex::new(None);
    let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
    if last.is_some_and(|last| last.elapsed() < SWEEP_PAUSE) {
        return;
    }
    *last = Some(Instant::now());
    let (temp, cleanup) = (temp.to_owned(), Cleanup::begin());
    let _ = std::thread::Builder::new().name("hookcell-sweeper".into()).spawn(move || {
        for entry in fs::read_dir(temp).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let Some(rest) = name.to_str().and_then(|name| name.strip_prefix(TEMP_PREFIX)) else { continue };
            drop(remove_if_abandoned(&entry.path(), rest.starts_with(VERSION)));
        }
        drop(cleanup);
    });
}

fn remove_if_abandoned(path: &Path, has_version: bool) -> io::Result<()> {
    let found = path.symlink_metadata()?;
    let is_own = found.is_dir() && found.uid() == rustix::process::geteuid().as_raw();
    if !is_own || !(has_version || found.modified()?.elapsed().is_ok_and(|age| age > ABANDONED)) {
        return Ok(());
    }
    if found.mode() & PRIVATE != PRIVATE {
        fs::set_permissions(path, Permissions::from_mode(PRIVATE))?;
    }
    let folder = open_folder(path)?;
    take_turn(&folder)?;
    if !system::is_folder_held(&folder) {
        remove(path);
    }
    Ok(())
}

fn open_folder(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags((OFlags::DIRECTORY | OFlags::NOFOLLOW).bits().cast_signed()).open(path)
}

/// It follows no link. A hook that still runs may add to the folder meanwhile.
fn remove(path: &Path) {
    const TRIES: usize = 10;
    for _ in 0..TRIES {
        match fs::remove_dir_all(path) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => drop(open_up(path)),
            Err(_) if path.symlink_metadata().is_ok() => {}
            _ => return,
        }
    }
}

/// Lets the owner into a folder, and into those below it.
fn open_up(path: &Path) -> io::Result<()> {
    fn open_below(folder: &Dir, levels: usize) -> io::Result<()> {
        for entry in folder.entries()?.flatten().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())) {
            folder.set_permissions(
                entry.file_name(),
                cap_std::fs::Permissions::from_std(Permissions::from_mode(PRIVATE)),
            )?;
            if levels > 0 {
                open_below(&folder.open_dir_nofollow(entry.file_name())?, levels - 1)?;
            }
        }
        Ok(())
    }
    /// As deep as a hook can build.
    const LEVELS: usize = 128;
    fs::set_permissions(path, Permissions::from_mode(PRIVATE))?;
    open_below(&Dir::from_std_file(open_folder(path)?), LEVELS)
}

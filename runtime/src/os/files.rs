//! Replaces and locks users' files safely. Resolving paths and reading files is shared with the sandbox.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown, lchown};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use hookcell_sandbox::os::files::*;

/// Resolves many paths, asking the disk about each folder once.
#[derive(Default)]
pub struct Resolver {
    folders: HashMap<PathBuf, PathBuf>,
}

impl Resolver {
    /// Like [`resolve`].
    pub fn resolve(&mut self, path: &Path) -> PathBuf {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return resolve(path) };
        let in_folder = match self.folders.get(folder) {
            Some(resolved) => resolved.join(name),
            None => self.folders.entry(folder.to_owned()).or_insert(resolve(folder)).join(name),
        };
        if in_folder.is_symlink() { resolve(&in_folder) } else { in_folder }
    }
}

/// Whether there is certainly nothing at `path`. It is an error if that cannot be told: behind a folder that cannot
/// be read, or behind a link that dangles, as one to a disk that is not mounted does.
pub fn is_missing(path: &Path) -> io::Result<bool> {
    for step in path.ancestors() {
        match fs::symlink_metadata(step) {
            Err(error) if is_absent(&error) => {}
            Err(error) => return Err(error),
            Ok(found) if found.is_symlink() && !step.exists() => {
                return Err(io::Error::other(format!("the link {step:?} leads nowhere")));
            }
            Ok(_) => return Ok(step != path),
        }
    }
    Ok(true)
}

/// The mode of a new file, before the umask.
pub const SHARED: u32 = 0o666;
pub const GROUP_WRITE: u32 = 0o020;
pub const OTHER_WRITE: u32 = 0o002;

/// Who may read a file that is written.
#[derive(Clone, Copy)]
pub struct Access {
    /// Before the umask.
    pub mode_if_new: u32,
    /// The bits of its mode that an existing file keeps.
    pub kept_bits: u32,
}

impl Access {
    pub const USUAL: Self = Self { mode_if_new: SHARED, kept_bits: 0o7777 };
    pub const PRIVATE: Self = Self { mode_if_new: 0o600, kept_bits: 0o700 };
}

/// Replaces a file in one step, so that a crash leaves the old content or the new.
///
/// `path` is absolute. A link is followed, and the mode and owner are kept.
pub fn replace(path: &Path, bytes: &[u8], mode_if_new: u32) -> io::Result<()> {
    let path = resolve(path);
    check_writable(&path)?;
    stage(&path, bytes, Access { mode_if_new, ..Access::USUAL })?.persist(path)?;
    Ok(())
}

/// A rename would replace a read-only file too, against its owner's wish.
pub fn check_writable(path: &Path) -> io::Result<()> {
    let Ok(metadata) = fs::metadata(path) else { return Ok(()) };
    if metadata.permissions().readonly() {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
    }
    for needed in path.ancestors().take(2) {
        rustix::fs::access(needed, rustix::fs::Access::WRITE_OK)?;
    }
    Ok(())
}

/// Writes a file beside `path` that can take its place: it is on the disk, and has the same owner and mode.
pub fn stage(path: &Path, bytes: &[u8], access: Access) -> io::Result<tempfile::NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new("/"));
    create_folders(folder)?;
    let old = fs::metadata(path).ok();
    let first_mode = if old.is_some() { 0o600 } else { access.mode_if_new };
    let mut staged =
        tempfile::Builder::new().permissions(fs::Permissions::from_mode(first_mode)).tempfile_in(folder)?;
    let file = staged.as_file_mut();
    if let Some(old) = old {
        let mut mode = old.mode() & access.kept_bits;
        // Only root can give a file away, but any member can keep its group. Another group gets none of its rights.
        let _ = fchown(&*file, Some(old.uid()), None);
        if fchown(&*file, None, Some(old.gid())).is_err() {
            mode &= !0o070;
        }
        file.set_permissions(fs::Permissions::from_mode(mode))?;
    } else if let Some((user, group)) = owner_behind_root(folder) {
        // This fails only where root may not give files away, as in some containers.
        let _ = fchown(&*file, Some(user), Some(group));
    }
    file.write_all(bytes)?;
    file.sync_all()?;
    Ok(staged)
}

/// Makes a folder and those above it. Returns the ones that it made, the outermost first.
pub fn create_folders(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let owner = owner_behind_root(folder);
    let mut missing: Vec<PathBuf> = folder.ancestors().take_while(|above| !above.exists()).map(Into::into).collect();
    missing.reverse();
    fs::create_dir_all(folder)?;
    if let Some((user, group)) = owner {
        for made in &missing {
            let _ = lchown(made, Some(user), Some(group));
        }
    }
    Ok(missing)
}

/// When root works in another user's folder, as under sudo: that user and group. The folder need not exist yet.
///
/// A file of root's in such a place would lock the user out.
pub fn owner_behind_root(folder: &Path) -> Option<(u32, u32)> {
    if !rustix::process::geteuid().is_root() || super::users::account_number() != 0 {
        return None;
    }
    let nearest = folder.ancestors().find_map(|above| fs::metadata(above).ok())?;
    (nearest.uid() != 0).then_some((nearest.uid(), nearest.gid()))
}

/// Locks a file until it is closed. Gives `TimedOut` if another process still holds it at the deadline.
pub fn lock_by(file: &File, deadline: Instant) -> io::Result<()> {
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(()),
            Err(fs::TryLockError::Error(error)) => return Err(error),
            Err(fs::TryLockError::WouldBlock) if Instant::now() >= deadline => {
                return Err(io::Error::new(io::ErrorKind::TimedOut, "another process holds the lock"));
            }
            Err(fs::TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
        }
    }
}

//! Mends hookcell's own folders: what `doctor --repair` does. It never deletes state.

use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::receipt;
use crate::os::files;
use crate::store::{FolderError, Stores};
use crate::tools::change::{self, ChangeError, Lock};

const GROUP_OR_OTHER_WRITE: u32 = 0o022;
const OTHER_WRITE: u32 = 0o002;
const STICKY: u32 = 0o1000;

#[derive(Debug, thiserror::Error)]
pub enum RepairError {
    #[error("cannot repair {path:?}: {source}")]
    File { path: PathBuf, source: io::Error },
    #[error(
        "cannot repair {0:?}: another user owns it, or a folder above it; run `sudo --preserve-env=HOME hookcell doctor --repair`, \
         or set XDG_STATE_HOME and XDG_CACHE_HOME to folders of your own"
    )]
    NotOwned(PathBuf),
    #[error("cannot repair {:?}: {}; move it away, or set {} to a private folder", .0.path, .0.cause, .0.variable)]
    Refused(FolderError),
    #[error(transparent)]
    Change(#[from] ChangeError),
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> RepairError {
    move |source| match source.kind() {
        io::ErrorKind::PermissionDenied => RepairError::NotOwned(path.to_owned()),
        _ => RepairError::File { path: path.to_owned(), source },
    }
}

/// Adds a line to `done` for each thing that it mends. Neither folder of `stores` may have been opened yet.
pub fn repair(stores: &Stores, done: &mut Vec<String>) -> Result<(), RepairError> {
    let places = &stores.places;
    let (state, cache) = (files::resolve(&places.state), files::resolve(&places.cache));
    let owner = Owner::of(&places.home);
    if owner.mend(&state, &places.home)? {
        done.push(format!("Made {state:?} yours alone. `hookcell list` shows what its approvals put in force."));
    }
    if owner.mend(&cache, &places.home)? {
        // The cache holds native code, which someone else may have written. The two folders can be one.
        if cache != state && !places.cache.is_symlink() {
            fs::remove_dir_all(&cache).map_err(at(&cache))?;
        }
        done.push(format!("Started the cache in {cache:?} afresh."));
    }
    if owner.uid != rustix::process::geteuid().as_raw() {
        // The folders are the user's again, so root may not open them.
        return Ok(());
    }
    for folder in [stores.state(), stores.cache()] {
        folder.map_err(|refusal| RepairError::Refused(refusal.clone()))?;
    }
    let was_unfinished = change::is_unfinished(stores);
    let _lock = Lock::take(&[], stores)?;
    if was_unfinished {
        done.push("Cleared up after a command that was killed. Run it again.".into());
    }
    for path in receipt::damaged(stores) {
        let aside = path.with_extension("damaged");
        fs::rename(&path, &aside).map_err(at(&path))?;
        done.push(format!("Moved a damaged receipt to {aside:?}."));
    }
    Ok(())
}

/// Whose the folders should be: this user's, or under sudo, the owner's of the home.
struct Owner {
    uid: u32,
    gid: u32,
}

impl Owner {
    fn of(home: &Path) -> Self {
        let own = (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw());
        let (uid, gid) = files::owner_behind_root(home).unwrap_or(own);
        Self { uid, gid }
    }

    /// Mends the way to a folder and all that it holds. Says whether anything was wrong.
    fn mend(&self, folder: &Path, home: &Path) -> Result<bool, RepairError> {
        let mut was_wrong = false;
        let parents: Vec<&Path> = folder.ancestors().skip(1).collect();
        for parent in parents.into_iter().rev() {
            let Ok(metadata) = fs::metadata(parent) else { break };
            if parent.starts_with(home) && metadata.uid() != self.uid {
                was_wrong |= self.take_from_root(parent, &metadata);
            }
            if metadata.mode() & (OTHER_WRITE | STICKY) == OTHER_WRITE {
                set_mode(parent, metadata.mode() & !OTHER_WRITE)?;
                was_wrong = true;
            }
        }
        Ok(self.mend_tree(folder)? || was_wrong)
    }

    fn mend_tree(&self, path: &Path) -> Result<bool, RepairError> {
        let metadata = match fs::symlink_metadata(path) {
            Err(error) if files::is_absent(&error) => return Ok(false),
            metadata => metadata.map_err(at(path))?,
        };
        let mut was_wrong = metadata.uid() != self.uid;
        if was_wrong && !self.take_from_root(path, &metadata) {
            return Err(RepairError::NotOwned(path.to_owned()));
        }
        if metadata.is_symlink() {
            return Ok(was_wrong);
        }
        let needed = if metadata.is_dir() { 0o700 } else { 0o600 };
        if metadata.mode() & (needed | GROUP_OR_OTHER_WRITE) != needed {
            set_mode(path, metadata.mode() & 0o700 | needed)?;
            was_wrong = true;
        }
        if metadata.is_dir() {
            for entry in fs::read_dir(path).map_err(at(path))? {
                was_wrong |= self.mend_tree(&entry.map_err(at(path))?.path())?;
            }
        }
        Ok(was_wrong)
    }

    /// Says whether the file is now the owner's. One with a second name could be any of root's files.
    fn take_from_root(&self, path: &Path, metadata: &fs::Metadata) -> bool {
        let has_one_name = metadata.is_dir() || metadata.nlink() == 1;
        metadata.uid() == 0 && has_one_name && lchown(path, Some(self.uid), Some(self.gid)).is_ok()
    }
}

fn set_mode(path: &Path, mode: u32) -> Result<(), RepairError> {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).map_err(at(path))
}

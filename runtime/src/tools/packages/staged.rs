//! A package's files, written beside the store, where they can be reviewed. They enter it in one step, or vanish.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::listing::{Item, Kind, LONGEST_PATH};
use super::snapshot::Snapshot;
use super::{Result, cannot, refused};
use crate::base::Digest;
use crate::os::files;
use crate::trust::hosting::tree::Tree;

const WORKSPACE_PREFIX: &str = ".fetching-";
const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

/// A folder in the store for one fetch. It is locked while in use, so that the next fetch can remove one that a kill left.
pub struct Workspace {
    folder: TempDir,
    store: PathBuf,
    _lock: File,
}

impl Workspace {
    pub fn new(store: &Path) -> Result<Self> {
        let make = || {
            fs::create_dir_all(store)?;
            let store = files::resolve(store);
            // No other fetch sees this one's folder before it is locked.
            let all = File::open(&store)?;
            // Where folders cannot be locked, as on NFS, none is removed.
            let is_alone = files::lock_by(&all, Instant::now() + Duration::from_secs(10)).is_ok();
            for left in fs::read_dir(&store)?.flatten() {
                let is_workspace = left.file_name().as_bytes().starts_with(WORKSPACE_PREFIX.as_bytes());
                if is_alone && is_workspace && File::open(left.path()).is_ok_and(|folder| folder.try_lock().is_ok()) {
                    let _ = fs::remove_dir_all(left.path());
                }
            }
            let folder = tempfile::Builder::new().prefix(WORKSPACE_PREFIX).tempdir_in(&store)?;
            let lock = File::open(folder.path())?;
            let _ = lock.lock();
            Ok(Self { folder, store, _lock: lock })
        };
        make().map_err(cannot("write", store))
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

pub struct Staged {
    pub root: PathBuf,
    pub digest: Digest,
    workspace: Workspace,
}

impl Staged {
    pub(super) fn of(snapshot: &Snapshot, folder: Option<&str>, workspace: Workspace) -> Result<Self> {
        // No link can guess this name, and so lead out and back in.
        let root = workspace.path().join(format!("{:x}", fastrand::u128(..)));
        fs::create_dir(&root).map_err(cannot("write", &root))?;
        // Links come last, so nothing is written through one.
        let mut links = Vec::new();
        snapshot.each_item(folder, |item, content| {
            let path = root.join(&item.path);
            let mut start = Vec::new();
            content.take(LONGEST_PATH as u64 + 1).read_to_end(&mut start).map_err(cannot("read", &path))?;
            fs::create_dir_all(path.parent().unwrap_or(&root)).map_err(failed_at(&item.path, &path))?;
            if item.kind == Kind::Link {
                links.push((item.path.clone(), start));
                return Ok(());
            }
            if start.starts_with(LFS_POINTER) {
                return Err(refused(&item.path, "is kept in Git LFS, and only its pointer is in the repository"));
            }
            write_file(item, &path, &start, content).map_err(failed_at(&item.path, &path))
        })?;
        for (name, target) in &links {
            if target.is_empty() || target.len() > LONGEST_PATH || target.contains(&0) {
                return Err(refused(name, "is a link whose target is no path"));
            }
            symlink(OsStr::from_bytes(target), root.join(name)).map_err(failed_at(name, &root))?;
        }
        if let Some((name, _)) = links.iter().find(|(name, _)| !files::resolve(&root.join(name)).starts_with(&root)) {
            return Err(refused(name, "is a link that leads out of the package"));
        }
        let digest = Tree::read(&root).map_err(cannot("read", &root))?.digest();
        Ok(Self { root, digest, workspace })
    }

    /// Moves the files into the store, in place of a damaged copy.
    pub fn keep(self) -> Result<()> {
        let kept = self.workspace.store.join(self.digest.to_string());
        let is_there = || Tree::read(&kept).is_ok_and(|tree| tree.digest() == self.digest);
        if is_there() {
            return Ok(());
        }
        settle(&self.root).map_err(cannot("write", &self.root))?;
        let _ = fs::rename(&kept, self.workspace.path().join("damaged"));
        match fs::rename(&self.root, &kept).and_then(|()| File::open(&self.workspace.store)?.sync_all()) {
            Err(error) if !is_there() => Err(cannot("write", &kept)(error)),
            _ => Ok(()),
        }
    }
}

fn failed_at<'a>(name: &'a str, path: &'a Path) -> impl FnOnce(io::Error) -> super::PackageError + 'a {
    move |error| match error.kind() {
        io::ErrorKind::AlreadyExists | io::ErrorKind::NotADirectory => refused(name, "is in the package twice"),
        _ => cannot("write", path)(error),
    }
}

fn write_file(item: &Item, path: &Path, start: &[u8], rest: &mut dyn Read) -> io::Result<()> {
    let mut file = File::create_new(path)?;
    file.write_all(start)?;
    io::copy(rest, &mut file)?;
    file.set_permissions(Permissions::from_mode(if item.kind == Kind::Program { 0o755 } else { 0o644 }))
}

/// Lets everyone into the folders, whatever the umask, and puts all on the disk: a script that a power cut has
/// emptied would pass every call.
fn settle(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        match entry.file_type()? {
            kind if kind.is_dir() => settle(&entry.path())?,
            kind if kind.is_file() => File::open(entry.path())?.sync_all()?,
            _ => {}
        }
    }
    fs::set_permissions(folder, Permissions::from_mode(0o755))?;
    File::open(folder)?.sync_all()
}

//! A folder that only this user can write. Whoever could write the cache or the state would run code as the user.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, DirBuilder, DirBuilderExt as _, MetadataExt as _, OpenOptions, OpenOptionsExt};

use crate::base::Digest;
use crate::os::files::{self, GROUP_WRITE, OTHER_WRITE};

/// Held as a handle, so that the folder that was checked is the folder that is used.
#[derive(Debug)]
pub struct Folder {
    pub dir: Dir,
    pub path: PathBuf,
}

#[derive(Debug, Clone, thiserror::Error)]
#[error(
    "refusing to use {path:?}: {cause}; run `hookcell doctor --repair` to make it private, or set {variable} to a private folder outside the project"
)]
pub struct FolderError {
    pub(crate) path: PathBuf,
    pub(crate) cause: String,
    pub(crate) variable: &'static str,
}

impl From<&FolderError> for io::Error {
    fn from(error: &FolderError) -> Self {
        Self::other(error.clone())
    }
}

impl Folder {
    /// Opens the folder, creating it if need be. `variable` is what moves it.
    pub fn open(path: &Path, variable: &'static str, project: Option<&Path>) -> Result<Self, FolderError> {
        Self::open_checked(path, project).map_err(|cause| FolderError {
            path: path.to_owned(),
            cause: cause.to_string(),
            variable,
        })
    }

    fn open_checked(path: &Path, project: Option<&Path>) -> io::Result<Self> {
        const STICKY: u32 = 0o1000;

        // A link inside the project is the project's to redirect, so the way there counts too.
        let mut in_project = false;
        let is_inside = |path: &Path| project.is_some_and(|project| path.starts_with(project));
        let given = path;
        let path = files::resolve_noting(given, |step, _| in_project |= is_inside(step));
        if in_project {
            return Err(io::Error::other("it lies inside the project"));
        }
        for parent in path.ancestors().skip(1) {
            if fs::metadata(parent).is_ok_and(|parent| parent.mode() & (OTHER_WRITE | STICKY) == OTHER_WRITE) {
                return Err(io::Error::other(format!("others can write {parent:?}")));
            }
        }
        let open = || Dir::open_ambient_dir(&path, cap_std::ambient_authority());
        let dir = open().or_else(|_| {
            if files::owner_behind_root(&path).is_some() {
                return Err(io::Error::other("root would make it in another user's folder, so leave out sudo"));
            }
            // Behind a dangling link, a new folder would hide that the real one is not there.
            files::is_missing(given)?;
            fs::DirBuilder::new().recursive(true).mode(0o700).create(&path)?;
            open()
        })?;
        let metadata = dir.dir_metadata()?;
        if metadata.uid() != rustix::process::geteuid().as_raw() {
            return Err(io::Error::other("another user owns it"));
        }
        if metadata.mode() & (GROUP_WRITE | OTHER_WRITE) != 0 {
            return Err(io::Error::other("others can write it"));
        }
        Ok(Self { dir, path })
    }

    /// `None` if there is no such file.
    pub fn read(&self, name: &str) -> io::Result<Option<Vec<u8>>> {
        // Unlike `Dir::read`, this spends no system calls on finding the size of a small file.
        match self.dir.open(name).and_then(|file| files::read_limited(file, 0, usize::MAX - 1)) {
            Err(error) if files::is_absent(&error) => Ok(None),
            bytes => bytes.map(Some),
        }
    }

    /// A copy that is named after its digest. `None` if it is missing or damaged.
    pub fn read_copy(&self, subfolder: &str, digest: Digest) -> io::Result<Option<Vec<u8>>> {
        Ok(self.read(&format!("{subfolder}/{digest}"))?.filter(|bytes| Digest::of(bytes) == digest))
    }

    /// The files of a subfolder, each as `subfolder/name`, in order. One that cannot be read has none.
    pub fn files_in(&self, subfolder: &str) -> Vec<String> {
        let entries = self.dir.read_dir(subfolder).into_iter().flatten().flatten();
        let mut files: Vec<String> =
            entries.map(|entry| format!("{subfolder}/{}", entry.file_name().display())).collect();
        files.sort();
        files
    }

    /// Replaces a file in one step. After a power cut the file may be damaged, which suits the cache.
    pub fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        self.publish(name, bytes, false)
    }

    /// Like [`Self::write`], and on the disk before it has its name.
    pub fn write_durably(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        self.publish(name, bytes, true)
    }

    fn publish(&self, name: &str, bytes: &[u8], durably: bool) -> io::Result<()> {
        let temporary = format!("{name}.{}-{:x}.tmp", std::process::id(), fastrand::u64(..));
        let mut file = self.create(&temporary, OpenOptions::new().write(true).create_new(true))?;
        let published = file.write_all(bytes).and_then(|()| {
            if durably {
                file.sync_all()?;
            }
            self.dir.rename(&temporary, &self.dir, name)
        });
        if published.is_err() {
            let _ = self.dir.remove_file(&temporary);
        }
        published
    }

    /// Opens a file to append to, read or lock, creating it if need be.
    pub fn open_shared(&self, name: &str) -> io::Result<File> {
        self.create(name, OpenOptions::new().read(true).append(true).create(true))
    }

    /// Waits up to 10 s for this lock, and holds it until the file is dropped.
    pub fn lock(&self, name: &str) -> io::Result<File> {
        let file = self.open_shared(name)?;
        files::lock_by(&file, std::time::Instant::now() + std::time::Duration::from_secs(10))?;
        Ok(file)
    }

    pub fn remove(&self, name: &str) -> io::Result<()> {
        match self.dir.remove_file(name) {
            Err(error) if files::is_absent(&error) => Ok(()),
            removed => removed,
        }
    }

    pub fn create_subfolder(&self, name: &Path) -> io::Result<()> {
        self.dir.create_dir_with(name, DirBuilder::new().recursive(true).mode(0o700))
    }

    fn create(&self, name: &str, options: &mut OpenOptions) -> io::Result<File> {
        options.mode(0o600);
        let file = match (self.dir.open_with(name, options), Path::new(name).parent()) {
            (Err(error), Some(parent)) if files::is_absent(&error) => {
                self.create_subfolder(parent)?;
                self.dir.open_with(name, options)
            }
            (file, _) => file,
        };
        Ok(file?.into_std())
    }

    /// Removes the files of a subfolder that were last written over 30 days ago.
    pub fn prune(&self, subfolder: &str) {
        self.prune_older_than(std::time::Duration::from_secs(30 * 24 * 3600), subfolder);
    }

    pub fn prune_older_than(&self, kept_for: std::time::Duration, subfolder: &str) {
        for entry in self.dir.read_dir(subfolder).into_iter().flatten().flatten() {
            let modified = entry.metadata().and_then(|metadata| metadata.modified());
            if modified.is_ok_and(|time| time.into_std().elapsed().is_ok_and(|age| age > kept_for)) {
                let _ = entry.remove_file();
            }
        }
    }
}

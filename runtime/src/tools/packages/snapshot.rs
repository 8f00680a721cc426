//! A source as it is at one moment: a commit, or a local folder.

use std::ffi::OsStr;
use std::fs;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::git::Repository;
use super::listing::{Item, Kind, Listing};
use super::source::{self, Place};
use super::staged::Workspace;
use super::{Fetcher, PackageError, Progress, Result, cannot, refused};
use crate::base::limits;
use crate::model::Address;
use crate::os::{files, git};

pub enum Snapshot {
    Commit(Repository, String),
    /// With its repository, if it is the top of one.
    Folder(PathBuf, Option<Repository>),
}

impl Snapshot {
    pub fn take(address: &Address, commit: Option<&str>, workspace: &Workspace, by: &Fetcher<'_>) -> Result<Self> {
        let caller = &by.places.caller;
        let reference = address.reference.as_deref();
        let place = source::place_of(&address.source, by.base, &by.places.home)?;
        reference.map(source::check_reference).transpose()?;
        source::folder_in(None, address.path.as_deref().unwrap_or_default())?;
        if let Some(commit) = commit.filter(|commit| !source::is_commit(commit)) {
            return Err(PackageError::Source(commit.into(), "it is not the whole id of a commit; correct \"commit\""));
        }
        (by.progress)(Progress::Starting(address));
        let url = match &place {
            Place::Url(url) => OsStr::new(url),
            Place::Local(folder) if !folder.is_dir() => {
                let why = "there is no such folder; give a folder, or a whole URL";
                return Err(PackageError::Source(address.source.clone(), why));
            }
            Place::Local(folder) if reference.or(commit).is_some() || is_bare(folder) => folder.as_os_str(),
            Place::Local(folder) => {
                let repository = git::is_checkout(folder).then(|| Repository::at(folder.join(".git"), caller));
                return Ok(Self::Folder(files::resolve(folder), repository));
            }
        };
        let repository = Repository::at(workspace.path().join("repository"), caller);
        let commit = repository.fetch(url, reference, commit, &|bytes| (by.progress)(Progress::Received(bytes)))?;
        Ok(Self::Commit(repository, commit))
    }

    pub fn commit(&self) -> Option<&str> {
        match self {
            Self::Commit(_, commit) => Some(commit),
            Self::Folder(..) => None,
        }
    }

    /// As much of a file as settings may hold. `None` if there is no such file.
    pub fn read(&self, folder: Option<&str>, name: &str) -> Result<Option<Vec<u8>>> {
        let path = source::folder_in(folder, name)?.unwrap_or_default();
        match self {
            Self::Commit(repository, commit) => repository.read(commit, &path, limits::SETTINGS_BYTES),
            Self::Folder(top, _) => match files::read_regular(&top.join(&path), limits::SETTINGS_BYTES) {
                Err(error) if files::is_absent(&error) => Ok(None),
                read => read.map(Some).map_err(cannot("read", &top.join(path))),
            },
        }
    }

    /// Lists a folder, and then gives `visit` the content of each file, and the target of each link.
    pub fn each_item(
        &self,
        folder: Option<&str>,
        mut visit: impl FnMut(&Item, &mut dyn Read) -> Result<()>,
    ) -> Result<()> {
        let folder = source::folder_in(folder, "")?;
        let (top, repository) = match self {
            Self::Commit(repository, commit) => {
                return repository.each_blob(&repository.list(commit, folder.as_deref())?.items, visit);
            }
            Self::Folder(top, repository) => (top, repository),
        };
        let root = files::resolve(&top.join(folder.as_deref().unwrap_or_default()));
        if !root.is_dir() || !root.starts_with(top) {
            return Err(PackageError::NoFolder(folder.unwrap_or_default()));
        }
        let mut listing = Listing::default();
        match repository {
            Some(repository) => {
                repository.each_unignored(top, &root, |name| add_unignored(&mut listing, &root, name))?
            }
            None => add_all(&mut listing, &root, Path::new(""))?,
        }
        for item in &listing.items {
            let path = root.join(&item.path);
            if item.kind == Kind::Link {
                visit(item, &mut fs::read_link(&path).map_err(cannot("read", &path))?.as_os_str().as_bytes())?;
            } else {
                visit(item, &mut files::open_regular(&path).map_err(cannot("read", &path))?.0.take(item.size))?;
            }
        }
        Ok(())
    }
}

fn is_bare(folder: &Path) -> bool {
    folder.join("HEAD").is_file() && folder.join("objects").is_dir()
}

fn add_unignored(listing: &mut Listing, root: &Path, name: &[u8]) -> Result<()> {
    let name = name.strip_suffix(b"/").unwrap_or(name);
    let path = root.join(OsStr::from_bytes(name));
    match path.symlink_metadata() {
        Err(error) if files::is_absent(&error) => Ok(()),
        Err(error) => Err(cannot("read", &path)(error)),
        Ok(found) if found.is_dir() => listing.add(name, Kind::Submodule, 0, "").map(drop),
        Ok(found) => listing.add(name, kind_of(&found, &path)?, found.len(), "").map(drop),
    }
}

fn add_all(listing: &mut Listing, root: &Path, folder: &Path) -> Result<()> {
    let path = root.join(folder);
    for entry in fs::read_dir(&path).map_err(cannot("read", &path))? {
        let entry = entry.map_err(cannot("read", &path))?;
        if entry.file_name() == ".git" {
            continue;
        }
        let name = folder.join(entry.file_name());
        let found = entry.metadata().map_err(cannot("read", &entry.path()))?;
        if listing.add(name.as_os_str().as_bytes(), kind_of(&found, &name)?, found.len(), "")? && found.is_dir() {
            add_all(listing, root, &name)?;
        }
    }
    Ok(())
}

fn kind_of(found: &fs::Metadata, path: &Path) -> Result<Kind> {
    match found.file_type() {
        kind if kind.is_dir() => Ok(Kind::Folder),
        kind if kind.is_symlink() => Ok(Kind::Link),
        kind if kind.is_file() => Ok(if found.mode() & 0o100 == 0 { Kind::File } else { Kind::Program }),
        _ => Err(refused(&path.to_string_lossy(), "is not a file, a folder or a link")),
    }
}

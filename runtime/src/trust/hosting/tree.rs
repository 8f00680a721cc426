//! All the files of a plugin: their digest, and their copy.
//!
//! No link is followed, so a plugin cannot have a file from elsewhere copied to where its hooks may read.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use crate::base::Digest;
use crate::base::limits::MIB;
use crate::os::files;
use crate::store::Stores;
use crate::store::fingerprint::{self, Memo};

/// What git and Python keep in any of a plugin's folders. Code could be loaded from there, so a plugin that has one
/// runs from its copy.
const TOOLS_OWN: [&str; 2] = [".git", "__pycache__"];
/// What the agent keeps at its top.
const AGENTS_OWN: [&str; 2] = [".in_use", ".orphaned_at"];

#[derive(Clone, Copy)]
struct Size {
    names: usize,
    bytes: u64,
}

/// What a dispatch can afford to look over.
const SMALL: Size = Size { names: 200, bytes: 8 * MIB as u64 };
/// Beyond this it is a workspace with its build output, and a copy would fill the disk.
const LARGEST: Size = Size { names: 500_000, bytes: 4096 * MIB as u64 };

#[derive(PartialEq)]
enum Entry {
    Folder,
    File {
        digest: Digest,
        is_executable: bool,
    },
    /// Where it leads in the end. A relative path starts at the plugin's folder.
    Link(PathBuf),
}

#[derive(Default)]
pub struct Tree {
    entries: BTreeMap<PathBuf, Entry>,
    /// Whether [`look_over`] can know it again.
    pub is_small: bool,
}

/// The names under a folder, with nothing read.
#[derive(Default)]
struct Listing {
    names: BTreeMap<PathBuf, Metadata>,
    bytes: u64,
    /// The names that no approval covers.
    left_out: Vec<PathBuf>,
}

impl Listing {
    /// `None` if there is more than `most`.
    fn of(root: &Path, most: Size) -> io::Result<Option<Self>> {
        let mut listing = Self::default();
        let mut folders = vec![PathBuf::new()];
        while let Some(folder) = folders.pop() {
            let path = root.join(&folder);
            for entry in fs::read_dir(&path).map_err(|error| about(&path, &error))? {
                let entry = entry?;
                let name = entry.file_name();
                if !is_part(&folder.join(&name)) {
                    listing.left_out.push(folder.join(name));
                    continue;
                }
                let metadata = entry.metadata().map_err(|error| about(&entry.path(), &error))?;
                if metadata.is_dir() {
                    folders.push(folder.join(&name));
                } else if metadata.is_file() {
                    listing.bytes = listing.bytes.saturating_add(metadata.len());
                } else if !metadata.is_symlink() {
                    continue;
                }
                listing.names.insert(folder.join(name), metadata);
                if !listing.fits(most) {
                    return Ok(None);
                }
            }
        }
        Ok(Some(listing))
    }

    fn fits(&self, size: Size) -> bool {
        self.names.len() <= size.names && self.bytes <= size.bytes
    }

    /// Changes whenever a name or a file does.
    fn stamp(&self) -> Digest {
        let mut numbers = Vec::new();
        for file in self.names.values() {
            let changed = if file.is_dir() { [0, 0] } else { [file.ctime(), file.ctime_nsec()] };
            numbers.extend(file.ino().to_le_bytes());
            numbers.extend(changed.into_iter().flat_map(i64::to_le_bytes));
        }
        Digest::of_parts(self.names.keys().map(|name| bytes_of(name)).chain([&numbers[..]]))
    }
}

impl Tree {
    pub fn read(root: &Path) -> io::Result<Self> {
        let too_large = || {
            let names = LARGEST.names;
            let gib = LARGEST.bytes >> 30;
            io::Error::other(format!("{root:?} holds over {names} files or {gib} GiB; move its build output elsewhere"))
        };
        Self::of(root, &Listing::of(root, LARGEST)?.ok_or_else(too_large)?)
    }

    fn of(root: &Path, listing: &Listing) -> io::Result<Self> {
        let root = files::resolve(root);
        let mut entries = BTreeMap::new();
        for (name, metadata) in &listing.names {
            let path = root.join(name);
            let entry = if metadata.is_dir() {
                Entry::Folder
            } else if metadata.is_symlink() {
                let target = files::resolve(&path);
                if target.strip_prefix(&root).is_ok_and(|inside| !is_part(inside)) {
                    let cause = format!("{path:?} leads to {target:?}, which no approval covers; move that file");
                    return Err(io::Error::other(cause));
                }
                Entry::Link(target.strip_prefix(&root).unwrap_or(&target).to_owned())
            } else {
                let digest = digest_of(&path).map_err(|error| about(&path, &error))?;
                Entry::File { digest, is_executable: metadata.mode() & 0o100 != 0 }
            };
            entries.insert(name.clone(), entry);
        }
        Ok(Self { entries, is_small: listing.fits(SMALL) })
    }

    /// The same on every machine. Approvals hold it, so a change to it would withdraw them all.
    pub fn digest(&self) -> Digest {
        Digest::of_parts(self.entries.iter().flat_map(|(name, entry)| {
            let (kind, content): (&[u8], &[u8]) = match entry {
                Entry::Folder => (b"folder", b""),
                Entry::File { digest, is_executable: false } => (b"file", digest.as_bytes()),
                Entry::File { digest, is_executable: true } => (b"program", digest.as_bytes()),
                Entry::Link(target) => (b"link", bytes_of(target)),
            };
            [bytes_of(name), kind, content]
        }))
    }

    /// The files and links that `other` lacks, or has in another form.
    pub fn not_in<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a Path> {
        let differs = |(name, entry): &(&PathBuf, &Entry)| other.entries.get(*name) != Some(entry);
        self.entries.iter().filter(differs).filter(|(_, entry)| **entry != Entry::Folder).map(|(name, _)| &**name)
    }

    /// Whether the folder holds these files and nothing else. One that was planted there would run as approved.
    fn is_all_of(&self, folder: &Path) -> bool {
        let Ok(Some(listing)) = Listing::of(folder, LARGEST) else { return false };
        listing.left_out.is_empty() && Self::of(folder, &listing).is_ok_and(|there| there.entries == self.entries)
    }

    /// Makes `copy` hold these very files, which are those of `root`. It appears in one step.
    pub fn copy(&self, root: &Path, copy: &Path) -> io::Result<()> {
        if self.is_all_of(copy) {
            return Ok(());
        }
        let folder = copy.parent().unwrap_or(copy);
        fs::create_dir_all(folder)?;
        let staged = tempfile::tempdir_in(folder)?;
        fs::set_permissions(staged.path(), std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        for (name, entry) in &self.entries {
            let from = root.join(name);
            copy_entry(entry, name, &from, &staged.path().join(name)).map_err(|error| about(&from, &error))?;
        }
        match fs::remove_dir_all(copy) {
            Err(error) if !files::is_absent(&error) => Err(error),
            _ => fs::rename(staged.path(), copy),
        }
    }
}

fn copy_entry(entry: &Entry, name: &Path, from: &Path, to: &Path) -> io::Result<()> {
    match entry {
        Entry::Folder => fs::create_dir(to),
        Entry::Link(target) => {
            let top: PathBuf = name.iter().skip(1).map(|_| "..").collect();
            std::os::unix::fs::symlink(Path::new(".").join(top).join(target), to)
        }
        Entry::File { digest, is_executable } => {
            let mode = if *is_executable { 0o755 } else { 0o644 };
            let mut written = fs::File::options().write(true).create_new(true).mode(mode).open(to)?;
            io::copy(&mut files::open_regular(from)?.0, &mut written)?;
            if digest_of(to)? != *digest {
                return Err(io::Error::other("it changed during the review; run `hookcell trust` again"));
            }
            Ok(())
        }
    }
}

/// A small plugin as it is now.
pub struct Look {
    pub digest: Digest,
    /// It also holds what git or Python keeps.
    pub has_more: bool,
}

/// `None` if the plugin is not small, or cannot be read. Its files are read only once after each change.
pub fn look_over(root: &Path, stores: &Stores) -> Option<Look> {
    let listing = Listing::of(root, SMALL).ok()??;
    let name = format!("tree-{}", Digest::of(bytes_of(root)));
    let memo = Memo { cache: stores.cache().ok(), name, stamp: listing.stamp().to_string() };
    let read = || {
        let is_settled = listing.names.values().all(fingerprint::is_settled);
        let digest = Tree::of(root, &listing).ok()?.digest();
        if is_settled {
            memo.write(&digest.to_string());
        }
        Some(digest)
    };
    let has_more = listing.left_out.iter().any(|name| TOOLS_OWN.iter().any(|own| name.ends_with(own)));
    Some(Look { digest: memo.read().and_then(|known| known.parse().ok()).or_else(read)?, has_more })
}

/// A hint that a large plugin has changed: its folder's path, and the names directly in it.
pub fn outline(root: &Path) -> Digest {
    let mut names: Vec<_> = fs::read_dir(root).into_iter().flatten().flatten().map(|entry| entry.file_name()).collect();
    names.retain(|name| is_part(name.as_ref()));
    names.sort();
    Digest::of_parts(names.iter().map(|name| name.as_encoded_bytes()).chain([bytes_of(root)]))
}

/// Whether an approval covers this path from the plugin's folder.
pub fn is_part(inside: &Path) -> bool {
    !AGENTS_OWN.iter().any(|own| inside.starts_with(own))
        && !inside.iter().any(|name| TOOLS_OWN.iter().any(|own| name == *own))
}

fn digest_of(path: &Path) -> io::Result<Digest> {
    let (file, metadata) = files::open_regular(path)?;
    fingerprint::digest(&file, &metadata, None)
}

fn bytes_of(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

fn about(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{path:?}: {error}"))
}

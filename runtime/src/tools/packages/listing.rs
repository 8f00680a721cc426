//! The files that a package is to consist of, checked by name and size before any is written.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hookcell_protocol::names::fold;

use super::{PackageError, Result, refused};
use crate::base::limits::{MIB, Size};
use crate::base::text;
use crate::trust::hosting::tree;

/// Files, links and folders together.
const MOST_NAMES: usize = 10_000;
/// Room for a few components in Python.
const MOST_BYTES: usize = 128 * MIB;
const DEEPEST: usize = 32;
const LONGEST_NAME: usize = 255;
/// With the store's own path, it still fits macOS's 1024 bytes.
pub const LONGEST_PATH: usize = 768;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Folder,
    File,
    Program,
    Link,
    Submodule,
}

pub struct Item {
    pub path: String,
    pub kind: Kind,
    pub size: u64,
    /// Git's name for its content. Empty in a plain folder.
    pub id: String,
}

#[derive(Default)]
pub struct Listing {
    /// The files and links. As in git, a folder is there only for what it holds.
    pub items: Vec<Item>,
    /// How each path is spelled, by its form on a disk that ignores case.
    spellings: BTreeMap<PathBuf, String>,
    names: usize,
    bytes: u64,
}

impl Listing {
    /// Says whether it is part of the package.
    pub fn add(&mut self, path: &[u8], kind: Kind, size: u64, id: &str) -> Result<bool> {
        self.names += 1;
        if self.names > MOST_NAMES {
            return Err(PackageError::TooLarge(format!("it has more than {MOST_NAMES} files and folders")));
        }
        let path = checked(path)?;
        if !tree::is_part(path.as_ref()) {
            return Ok(false);
        }
        if kind == Kind::Submodule {
            return Err(refused(path, "is a submodule, whose files no digest would cover"));
        }
        self.check_spelling(path)?;
        if kind != Kind::Folder {
            self.bytes = self.bytes.saturating_add(size);
            if self.bytes > MOST_BYTES as u64 {
                return Err(PackageError::TooLarge(format!("its files hold more than {}", Size(MOST_BYTES))));
            }
            self.items.push(Item { path: path.into(), kind, size, id: id.into() });
        }
        Ok(true)
    }

    /// Some disks would make one file of two, and the digest must be the same on all.
    fn check_spelling(&mut self, path: &str) -> Result<()> {
        let folders = path.match_indices('/').map(|(at, _)| &path[..at]);
        for part in folders.chain([path]) {
            if self.spellings.entry(fold(Path::new(part))).or_insert_with(|| part.into()) != part {
                return Err(refused(part, "differs from another name only in case"));
            }
        }
        Ok(())
    }
}

fn checked(path: &[u8]) -> Result<&str> {
    let path = str::from_utf8(path).map_err(|_| refused(&String::from_utf8_lossy(path), "is not a name in UTF-8"))?;
    if path.split('/').count() > DEEPEST {
        return Err(PackageError::TooLarge(format!("its folders are more than {DEEPEST} deep")));
    }
    if path.len() > LONGEST_PATH || path.split('/').any(|name| name.len() > LONGEST_NAME) {
        let cause = format!("it has a name of more than {LONGEST_NAME} bytes, or a path of more than {LONGEST_PATH}");
        return Err(PackageError::TooLarge(cause));
    }
    if path.contains(|c| c == '\\' || text::is_unprintable(c)) {
        return Err(refused(path, "has a backslash or a control character in its name"));
    }
    if path.split('/').any(|name| matches!(name, "" | "." | "..") || name.eq_ignore_ascii_case(".git")) {
        return Err(refused(path, "is a name that git itself would not check out"));
    }
    Ok(path)
}

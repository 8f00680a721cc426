//! Which repository a folder belongs to, read from git's own files. Git is never run.
//!
//! Any folder can claim to be a worktree of any repository, so a claim counts only if the repository confirms it.

use std::path::{Path, PathBuf};

use super::files;
use crate::text;

/// A working tree whose repository is known for certain.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Checkout {
    /// The folder that holds `.git`.
    pub top: PathBuf,
    /// The git folder that all of the repository's worktrees share.
    pub shared_folder: PathBuf,
}

/// Whether the folder holds a `.git` of any kind.
pub fn is_checkout(folder: &Path) -> bool {
    folder.join(".git").symlink_metadata().is_ok()
}

impl Checkout {
    /// `None` unless `top` holds a real `.git` folder, or is a worktree that its repository lists.
    pub fn at(top: &Path) -> Option<Self> {
        let dot_git = top.join(".git");
        let kind = dot_git.symlink_metadata().ok()?.file_type();
        if kind.is_dir() {
            return Some(Self { top: top.to_owned(), shared_folder: dot_git });
        }
        let own_folder = pointer(&dot_git, "gitdir:").filter(|_| kind.is_file())?;
        if pointer(&own_folder.join("gitdir"), "")? != dot_git {
            return None;
        }
        let worktrees = own_folder.parent().filter(|folder| folder.ends_with("worktrees"))?;
        Some(Self { top: top.to_owned(), shared_folder: worktrees.parent()?.to_owned() })
    }

    /// The main working tree. A bare repository has none.
    pub fn main_top(&self) -> Option<&Path> {
        self.shared_folder.parent().filter(|_| self.shared_folder.ends_with(".git"))
    }
}

/// The path that one of git's pointer files holds.
pub(crate) fn pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    let bytes = files::read_regular(file, files::MAX_PATH_BYTES).ok()?;
    let text = text::decode(&bytes);
    Some(files::resolve(&file.parent()?.join(text.strip_prefix(prefix)?.trim())))
}

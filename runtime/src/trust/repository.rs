//! Finds the checkout whose approvals a git worktree shares.

use std::path::{Path, PathBuf};

use crate::{files, text};

/// The same folder in the main checkout, if `project` lies in a linked worktree; else `project` itself.
pub fn main_checkout(project: &Path) -> PathBuf {
    let shared = || {
        let worktree = project.ancestors().find(|folder| folder.join(".git").exists())?;
        let link = worktree.join(".git");
        let private = follow(&link, "gitdir:")?;
        // Any folder can claim to be a worktree. Only the repository can say that it is.
        if follow(&private.join("gitdir"), "")? != link {
            return None;
        }
        let common = private.parent().filter(|folder| folder.ends_with("worktrees"))?.parent()?;
        let main = common.parent().filter(|_| common.ends_with(".git")).unwrap_or(common);
        Some(main.join(project.strip_prefix(worktree).ok()?).components().collect())
    };
    shared().unwrap_or_else(|| project.to_owned())
}

/// The path that one of git's pointer files holds.
fn follow(file: &Path, prefix: &str) -> Option<PathBuf> {
    let bytes = files::read_regular(file, files::MAX_PATH_BYTES).ok()?;
    Some(files::resolve(&file.parent()?.join(text::decode(&bytes).strip_prefix(prefix)?.trim())))
}

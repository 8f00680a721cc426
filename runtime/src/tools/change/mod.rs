//! The one way in which a command changes the user's files.
//!
//! A command takes a [`Lock`], reads the files, and lists its steps in a [`Change`]. It orders them so that no hook
//! is lost and no call is blocked after any one of them. Every new file is on the disk before the first is renamed
//! into place. A change that fails is undone at once, and one that is killed is undone by the next [`Lock`].

mod journal;
mod lock;

use std::io;
use std::path::{Path, PathBuf};

pub use journal::is_unfinished;
pub use lock::Lock;

use crate::base::{Digest, limits};
use crate::os::files::{self, Access};
use journal::{Journal, Swap};

#[derive(Debug, thiserror::Error)]
pub enum ChangeError {
    #[error("cannot write {path:?}: {source}; nothing was changed. Check its permissions and the free space")]
    Write { path: PathBuf, source: io::Error },
    #[error("something else changed {0:?} meanwhile, so nothing was changed; run the command again")]
    Overtaken(PathBuf),
    #[error("cannot lock {path:?}: {source}; nothing was changed. Run the command again when the other has ended")]
    Busy { path: PathBuf, source: io::Error },
    #[error("cannot undo a half-done change to {path:?}: {source}; correct that, and run `hookcell doctor --repair`")]
    Undo { path: PathBuf, source: io::Error },
}

fn cannot_write(path: &Path) -> impl FnOnce(io::Error) -> ChangeError {
    move |source| ChangeError::Write { path: path.to_owned(), source }
}

/// One file's part in a change.
pub struct Step {
    pub path: PathBuf,
    /// What the file held when it was read. `None` if there was no file.
    pub before: Option<Vec<u8>>,
    /// `None` deletes the file.
    pub after: Option<Vec<u8>>,
    pub access: Access,
    /// How many of the folders above the file are hookcell's. A delete takes those along that it leaves empty.
    pub own_folders: usize,
}

impl Step {
    /// Replaces or deletes whatever the file holds now.
    pub fn overwrite(path: &Path, after: Option<Vec<u8>>, access: Access) -> Result<Self, ChangeError> {
        let before = content(path).map_err(cannot_write(path))?;
        Ok(Self { path: path.to_owned(), before, after, access, own_folders: 1 })
    }

    /// Agents and editors take no lock, so the file is compared with what was read.
    fn check_not_overtaken(&self) -> Result<(), ChangeError> {
        if content(&self.path).map_err(cannot_write(&self.path))? != self.before {
            return Err(ChangeError::Overtaken(self.path.clone()));
        }
        Ok(())
    }

    fn swap(&self) -> Swap {
        // A write goes through a link, and a delete takes only the link.
        let target = if self.after.is_some() { files::resolve(&self.path) } else { self.path.clone() };
        let after = self.after.as_ref().map(Digest::of);
        Swap { target, existed: self.before.is_some(), after, own_folders: self.own_folders }
    }

    /// Puts the new content, and a copy of the old, beside the file.
    fn stage(&self, swap: &Swap) -> io::Result<()> {
        files::check_writable(&swap.target)?;
        if let Some(before) = &self.before {
            files::stage(&swap.target, before, Access::USUAL)?.persist(swap.old_copy())?;
        }
        if let Some(after) = &self.after {
            files::stage(&swap.target, after, self.access)?.persist(swap.new_copy())?;
        }
        Ok(())
    }
}

/// Steps that are made in order, all or none.
#[derive(Default)]
pub struct Change {
    steps: Vec<Step>,
}

impl Change {
    pub fn push(&mut self, step: Step) {
        if step.before != step.after {
            self.steps.push(step);
        }
    }

    pub fn extend(&mut self, steps: impl IntoIterator<Item = Step>) {
        steps.into_iter().for_each(|step| self.push(step));
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// Tells `after_step` each file that has been changed, before the next is. Its error undoes the change.
    pub fn apply(
        &self,
        lock: &Lock<'_>,
        mut after_step: impl FnMut(&Path) -> io::Result<()>,
    ) -> Result<(), ChangeError> {
        let mut journal = Journal { swaps: self.steps.iter().map(Step::swap).collect(), is_staged: false };
        let applied = self.stage_and_swap(&mut journal, lock, &mut after_step);
        if applied.is_err() {
            journal.undo()?;
        }
        journal.close(lock.state);
        applied
    }

    fn stage_and_swap(
        &self,
        journal: &mut Journal,
        lock: &Lock<'_>,
        after_step: &mut impl FnMut(&Path) -> io::Result<()>,
    ) -> Result<(), ChangeError> {
        // The journal comes first, so that copies which a kill leaves behind are found.
        journal.save(lock.state);
        for (step, swap) in self.steps.iter().zip(&journal.swaps) {
            step.stage(swap).map_err(cannot_write(&step.path))?;
        }
        journal.is_staged = true;
        journal.save(lock.state);
        for (step, swap) in self.steps.iter().zip(&journal.swaps) {
            step.check_not_overtaken()?;
            swap.make().and_then(|()| after_step(&step.path)).map_err(cannot_write(&step.path))?;
        }
        Ok(())
    }
}

/// `None` if there is no such file.
fn content(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match files::read_regular(path, limits::COMPONENT_BYTES) {
        Err(error) if files::is_absent(&error) => Ok(None),
        bytes => bytes.map(Some),
    }
}

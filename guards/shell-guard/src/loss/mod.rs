//! What a delete or an overwrite in the project would lose: the files that git has no copy of and no tool makes again.
//!
//! Every look may fail, and all of them together are bounded. `None` then means "cannot tell", and ends in a question.

mod archives;
mod authorship;
mod commands;
mod moves;
mod names;
mod overwrites;
mod paths;
mod rewrites;
mod unsaved;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use guard_common::{FileKind, Look, Rule};
use hookcell_sdk::shell::Location;

pub use self::commands::check;
pub use self::paths::expand;
pub use self::rewrites::check_file_tool;
pub use self::unsaved::unsaved_in;
use crate::finding::{Finding, excerpt};

/// How many names one line may look at.
const MAX_NAMES: usize = 200_000;

/// How many times one line may run git.
const MAX_GIT_RUNS: usize = 64;

/// How many lost things a reason names.
const MAX_NAMED: usize = 3;

/// A [`Look`] with an allowance for one line.
pub struct Disk<'a> {
    look: &'a dyn Look,
    names_seen: Cell<usize>,
    /// What git has said, by its folder and arguments.
    answers: RefCell<BTreeMap<(Location, String), Option<String>>>,
}

impl<'a> Disk<'a> {
    pub fn new(look: &'a dyn Look) -> Self {
        Self { look, names_seen: Cell::new(0), answers: RefCell::default() }
    }

    /// For the cheap tests and for reading files, which need no allowance.
    pub fn look(&self) -> &'a dyn Look {
        self.look
    }

    /// Whether a link to a folder is there, or a folder.
    pub fn is_folder(&self, path: &Location) -> Option<bool> {
        Some(match self.kind_of(path)? {
            FileKind::Other => self.look.can_enter(path),
            kind => kind == FileKind::Folder,
        })
    }

    pub fn folders_and_files_in(&self, folder: &Location) -> Option<(Vec<String>, Vec<String>)> {
        self.count(1)?;
        let (folders, files) = self.look.folders_and_files_in(folder)?;
        self.count(folders.len() + files.len()).map(|()| (folders, files))
    }

    fn count(&self, names: usize) -> Option<()> {
        self.names_seen.update(|seen| seen + names);
        (self.names_seen.get() <= MAX_NAMES).then_some(())
    }

    pub fn kind_of(&self, path: &Location) -> Option<FileKind> {
        self.count(1)?;
        self.look.kind_of(path)
    }

    pub fn exists(&self, path: &Location) -> Option<bool> {
        Some(self.kind_of(path)? != FileKind::Missing)
    }

    pub fn names_in(&self, folder: &Location) -> Option<Vec<String>> {
        self.count(1)?;
        let names = self.look.names_in(folder)?;
        self.count(names.len()).map(|()| names)
    }

    pub fn git(&self, folder: &Location, args: &[&str]) -> Option<String> {
        let (mut answers, question) = (self.answers.borrow_mut(), (folder.clone(), args.join("\0")));
        if answers.len() == MAX_GIT_RUNS && !answers.contains_key(&question) {
            return None;
        }
        answers.entry(question).or_insert_with(|| self.look.git(folder, args)).clone()
    }

    /// An empty `.git` is none, as it is to git. Any other is one, if maybe a broken one.
    fn holds_repository(&self, folder: &Location) -> Option<bool> {
        let git = folder.join(".git");
        Some(match self.kind_of(&git)? {
            FileKind::Folder => self.exists(&git.join("HEAD"))? || !self.names_in(&git)?.is_empty(),
            kind => kind != FileKind::Missing,
        })
    }

    /// The nearest folder at or above `path` that holds a `.git`. The inner `None` means that there is none.
    pub fn repository_of(&self, path: &Location) -> Option<Option<Location>> {
        let mut folder = path.clone();
        while !self.holds_repository(&folder)? {
            if folder.names().is_empty() {
                return Some(None);
            }
            folder = folder.join("..");
        }
        Some(Some(folder))
    }
}

/// The finding of a rule that has tried to see what is `lost`, if that is anything or cannot be told.
fn finding(rule: &Rule, verb: &str, lost: Option<Vec<String>>, advice: &'static str) -> Option<Finding> {
    let harm = match lost {
        Some(lost) if lost.is_empty() => return None,
        Some(lost) => format!("would {verb} what git has no copy of: {}", named(&lost)),
        None => format!("may {verb} the only copy of some files, as the disk or git could not tell what is saved"),
    };
    Some(Finding::new(rule, harm, advice))
}

/// `a, b, c and more`.
pub fn named(lost: &[String]) -> String {
    // A file's name may hold anything, and the reason is shown on a terminal.
    let safe = |name: &String| excerpt(name).replace(char::is_control, "?");
    let first: Vec<String> = lost.iter().take(MAX_NAMED).map(safe).collect();
    format!("{}{}", first.join(", "), if lost.len() > MAX_NAMED { " and more" } else { "" })
}

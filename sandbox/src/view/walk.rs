//! Follows a guest's path one name at a time, from `/`, without ever letting the system follow a link.
//!
//! Each name is judged before the disk is asked about it. The result is a handle to the last folder, so that
//! swapping a name afterwards cannot lead the operation anywhere else.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;
use rustix::io::Errno;

use super::{Descriptors, View};
use crate::os::files::{self, MAX_LINKS, MAX_PATH_BYTES};
use crate::os::system;
use crate::{FileError, Want};

/// Each level holds a descriptor during the walk.
const MAX_DEPTH: usize = 128;
/// Deeper levels count against what all hooks may hold, as many confined programs can walk at once.
const UNCOUNTED_DEPTH: usize = 12;
/// Names in a path and in its links together. No deadline can interrupt a walk.
const MAX_STEPS: usize = 512;

/// Whether a link in the last place stands for its target or for itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Last {
    Followed,
    Itself,
}

/// A name in a folder. It need not exist.
#[derive(Debug)]
pub struct Found {
    pub folder: Dir,
    pub name: OsString,
    pub path: PathBuf,
}

impl Found {
    /// Moving folders into each other could build a tree that takes more stack and descriptors to delete than there are.
    pub fn require_fit_at(&self, place: &Path) -> Result<(), FileError> {
        let depth = place.iter().skip(1).count();
        let sinks = depth >= self.path.iter().count() && self.metadata()?.is_dir();
        if sinks { require_levels(&self.folder, &self.name, (MAX_DEPTH + 1).saturating_sub(depth)) } else { Ok(()) }
    }
}

/// Fails if the folder `name`, counting itself, has more levels of folders than `most`.
fn require_levels(parent: &Dir, name: &OsStr, most: usize) -> Result<(), FileError> {
    let below = most.checked_sub(1).ok_or(Errno::NAMETOOLONG)?;
    let _held = Descriptors::take(3).ok_or(Errno::MFILE)?;
    let folder = parent.open_dir_nofollow(name)?;
    for entry in folder.entries()? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            require_levels(&folder, &entry.file_name(), below)?;
        }
    }
    Ok(())
}

impl View {
    pub(crate) fn walk(&self, given: &Path, last: Last, want: Want) -> Result<Found, FileError> {
        let found = self.walk_names(given, last, want).inspect_err(|error| {
            if let FileError::Io(error) = error {
                self.note_own_error(given, Errno::from_io_error(error));
            }
        })?;
        self.finish_rewrites_of(&found.path)?;
        Ok(found)
    }

    /// Most paths have no link and no `..`, and may be crossed all the way. Their folder is opened in one step.
    fn leap(&self, path: &Path, last: Last) -> Option<Found> {
        let may_cross = |step: &Path| self.rules.check(step, Want::Cross).is_ok();
        let is_plain = files::is_normal(path) && check_length(path).is_ok() && !self.rules.is_state(path);
        if !is_plain || !path.ancestors().all(may_cross) {
            return None;
        }
        // With the dot, it must be a folder.
        let folder = Dir::from(system::handle_without_links(&path.parent()?.join(".")).ok()?);
        let name = path.file_name()?.to_owned();
        matches!(step(&folder, &name, Some(last)), Ok(Step::Arrived)).then(|| Found { folder, name, path: path.into() })
    }

    fn arrive(&self, found: Found, want: Want) -> Result<Found, FileError> {
        // `create_dir_all` counts on this answer, even where it could make nothing.
        if want == Want::MakeFolder && found.metadata().is_ok() {
            return Err(Errno::EXIST.into());
        }
        self.require(&found.path, want)?;
        Ok(found)
    }

    fn walk_names(&self, given: &Path, last: Last, want: Want) -> Result<Found, FileError> {
        if given.as_os_str().len() > MAX_PATH_BYTES {
            return Err(Errno::NAMETOOLONG.into());
        }
        if let Some(found) = self.leap(given, last) {
            return self.arrive(found, want);
        }
        let mut pending = files::names_reversed(given);
        let mut path = PathBuf::from("/");
        // One for `/` and each name of `path`, up to the first name that was refused. Past that, the walk goes
        // on by spelling alone, so that it can report the whole path or come back by `..`.
        let mut folders = vec![Dir::open_ambient_dir("/", cap_std::ambient_authority())?];
        let (mut depth, mut links, mut steps) = (0, 0, 0);
        let mut counted = Vec::new();
        while let Some(name) = pending.pop() {
            if folders.len() > UNCOUNTED_DEPTH + counted.len() {
                counted.push(Descriptors::take(1).ok_or(Errno::MFILE)?);
            }
            steps += 1;
            if steps + pending.len() > MAX_STEPS {
                return Err(Errno::NAMETOOLONG.into());
            }
            if name == ".." {
                depth -= usize::from(path.pop());
                folders.truncate(depth + 1);
                continue;
            }
            path.push(&name);
            depth += 1;
            check_length(&path)?;
            let Some(folder) = folders.get(depth - 1).filter(|_| self.rules.check(&path, Want::Cross).is_ok()) else {
                continue;
            };
            if depth == 1 && self.rules.is_state(&path) {
                folders.push(self.state_folder()?);
                continue;
            }
            match step(folder, &name, pending.is_empty().then_some(last)) {
                Ok(Step::Into(inner)) => folders.push(inner),
                Ok(Step::Arrived) => {
                    return self.arrive(Found { folder: folders.swap_remove(depth - 1), name, path }, want);
                }
                Ok(Step::Link(_)) if links == MAX_LINKS => return Err(Errno::LOOP.into()),
                Ok(Step::Link(target)) => {
                    links += 1;
                    path.pop();
                    depth -= 1;
                    if target.has_root() {
                        (path, depth) = ("/".into(), 0);
                        folders.truncate(1);
                    }
                    pending.extend(files::names_reversed(&target));
                }
                Err(error) => {
                    // A missing folder is no reason to keep quiet about a missing grant.
                    path.extend(pending.iter().rev());
                    let path = files::normalize(&path);
                    check_length(&path)?;
                    self.require(&path, want)?;
                    return Err(error.into());
                }
            }
        }
        self.require(&path, want)?;
        if folders.len() <= depth {
            let refused = path.ancestors().nth(depth - folders.len()).unwrap_or(&path);
            self.require(refused, Want::Cross)?;
            return Err(Errno::ACCESS.into());
        }
        Ok(Found { folder: folders.swap_remove(depth), name: ".".into(), path })
    }
}

fn check_length(path: &Path) -> Result<(), Errno> {
    let fits = path.as_os_str().len() <= MAX_PATH_BYTES && path.iter().skip(1).count() <= MAX_DEPTH;
    if fits { Ok(()) } else { Err(Errno::NAMETOOLONG) }
}

enum Step {
    Into(Dir),
    Link(PathBuf),
    Arrived,
}

/// `last` is set if nothing follows the name.
fn step(folder: &Dir, name: &OsStr, last: Option<Last>) -> io::Result<Step> {
    match last {
        Some(Last::Itself) => Ok(Step::Arrived),
        Some(Last::Followed) => Ok(folder.read_link_contents(name).map_or(Step::Arrived, Step::Link)),
        None => match folder.open_dir_nofollow(name) {
            Ok(inner) => Ok(Step::Into(inner)),
            Err(error) => folder.read_link_contents(name).map(Step::Link).map_err(|_| error),
        },
    }
}

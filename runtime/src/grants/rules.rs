//! What a guest may do at a path. Every path here is absolute, with its links and `..` resolved.
//!
//! A verdict never depends on whether the path exists, so a refusal reveals nothing.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::lists::{self, Anchor};
use super::reach::{Grant, STATE};
use super::{Denial, Reach};
use crate::files;
use crate::path_glob::PathGlobs;
use crate::settings::Places;
use crate::store::Stores;

const NEVER_VISIBLE: [&str; 3] = ["/proc", "/sys", "/dev"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Want {
    /// To pass through the name, or to learn what kind of thing it is.
    Cross,
    Read,
    Write,
    /// To delete the name, or to move it away.
    Remove,
    MakeFolder,
}

pub struct Rules {
    reach: Reach,
    hidden: Option<Arc<PathGlobs>>,
    /// hookcell's settings, cache and binary, and the configured scripts and modules.
    own_files: Arc<[PathBuf]>,
    stores: Arc<Stores>,
    // These cost system calls, and most calls touch no file.
    own_state: OnceLock<PathBuf>,
    anchors: OnceLock<Vec<Anchor>>,
    ways_to_own_files: OnceLock<Vec<PathBuf>>,
}

impl Rules {
    pub fn new(reach: Reach, hidden: Option<Arc<PathGlobs>>, own_files: Arc<[PathBuf]>, stores: Arc<Stores>) -> Self {
        let (own_state, anchors, ways_to_own_files) = Default::default();
        Self { reach, hidden, own_files, stores, own_state, anchors, ways_to_own_files }
    }

    pub(super) fn places(&self) -> &Places {
        &self.stores.places
    }

    pub(super) fn is_state(&self, path: &Path) -> bool {
        self.reach.state.is_some() && path.starts_with(STATE)
    }

    pub(super) fn grants_nothing(&self) -> bool {
        self.reach.grants.is_empty()
    }

    pub(super) fn check(&self, path: &Path, want: Want) -> Result<(), Denial> {
        if self.is_state(path) {
            return match want {
                Want::Cross | Want::Read => Ok(()),
                Want::Remove if path == Path::new(STATE) => Err(Denial::NeverWritable),
                _ if self.reach.state == Some(true) => Ok(()),
                _ => Err(Denial::NotWritable),
            };
        }
        if want == Want::Cross && self.places().root.starts_with(path) {
            return Ok(());
        }
        let folded = lists::fold(path);
        if self.is_never_visible(&folded) {
            return Err(Denial::NeverVisible);
        }
        if want == Want::Cross && self.reach.crossings.iter().any(|crossing| crossing == path) {
            return Ok(());
        }
        let changes = !matches!(want, Want::Cross | Want::Read);
        if changes && self.is_protected(path, &folded) {
            return Err(Denial::NeverWritable);
        }
        if self.hidden.as_ref().is_some_and(|globs| globs.matches(path, &self.places().root)) {
            return Err(Denial::Hidden);
        }
        let covering = || self.reach.grants.iter().filter(|grant| grant.covers(path) && (grant.writable || !changes));
        let opening = || covering().filter(|grant| !self.is_secret(path, &folded, Some(grant)));
        let folder_opens = || opening().any(|grant| !grant.single_file);
        match want {
            // Or the file could come back as a folder, with anything in it.
            Want::Remove | Want::MakeFolder if opening().next().is_some() && !folder_opens() => Err(Denial::SingleFile),
            _ if opening().next().is_some() => Ok(()),
            Want::MakeFolder if self.reach.grants.iter().any(|grant| grant.needs_folder(path)) => Ok(()),
            _ if self.is_secret(path, &folded, None) => Err(Denial::Secret),
            _ if changes => Err(Denial::NotWritable),
            _ => Err(Denial::NotReadable),
        }
    }

    fn is_never_visible(&self, folded: &Path) -> bool {
        NEVER_VISIBLE.iter().any(|folder| folded.starts_with(folder))
            || folded.starts_with(self.own_state.get_or_init(|| lists::fold(&files::resolve(&self.places().state))))
    }

    /// Whether the path is, or lies in, a secret that `key` does not spell.
    fn is_secret(&self, path: &Path, folded: &Path, key: Option<&Grant>) -> bool {
        let spelled = key.and_then(|grant| grant.spelled.as_deref());
        let spelled_exactly = spelled.filter(|&spelled| key.is_some_and(|grant| grant.path == spelled));
        let spells = |secret: &Path| spelled_exactly.is_some_and(|spelled| spelled.starts_with(secret));
        let opens = |anchor: &Anchor, target: &Path| {
            spelled.is_some_and(|spelled| spelled.starts_with(&anchor.name))
                || spelled_exactly.is_some_and(|spelled| lists::fold(spelled).starts_with(target))
        };
        self.names_that_count(path).any(|part| lists::is_secret(part) && !spells(part))
            || self.anchors_over(path, folded).any(|(anchor, target)| anchor.secret && !opens(anchor, target))
    }

    fn is_protected(&self, path: &Path, folded: &Path) -> bool {
        let own = || self.own_files.iter().flat_map(|file| lists::way_to(file)).collect();
        self.names_that_count(path).any(lists::is_protected)
            || self.anchors_over(path, folded).any(|(anchor, _)| anchor.protected)
            || self.ways_to_own_files.get_or_init(own).iter().any(|file| folded.starts_with(file))
    }

    /// Names above the project do not count inside it: a project may live in `.claude/worktrees`.
    fn names_that_count<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a Path> {
        path.ancestors().take_while(|&part| Some(part) != self.places().project())
    }

    fn anchors_over<'a>(&'a self, path: &Path, folded: &'a Path) -> impl Iterator<Item = (&'a Anchor, &'a Path)> {
        let places = self.places();
        let anchors = self.anchors.get_or_init(|| {
            places.project().into_iter().chain([places.home.as_path()]).flat_map(lists::anchors).collect()
        });
        let above_project = places.project().filter(|project| path.starts_with(project)).and_then(Path::parent);
        let above_project = above_project.map(lists::fold);
        let targets =
            anchors.iter().flat_map(|anchor| anchor.covers.iter().map(move |target| (anchor, target.as_path())));
        targets.filter(move |(anchor, target)| {
            // The project's own `.claude -> ..` does count.
            let is_around = above_project.as_ref().is_some_and(|above| above.starts_with(target));
            folded.starts_with(target) && (!is_around || anchor.name.starts_with(&places.root))
        })
    }
}

impl Grant {
    /// A write grant that does not exist yet needs the folders above it.
    fn needs_folder(&self, path: &Path) -> bool {
        self.writable && self.spelled.is_some() && self.path != path && self.path.starts_with(path)
    }
}

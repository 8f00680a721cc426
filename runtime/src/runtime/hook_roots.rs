//! Each hook's root for one event.
//!
//! A project's hook has the folder of its settings, and any other has the project. When the event takes place in
//! another worktree of the same repository, the same folder there takes its place.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::Loaded;
use crate::model::{Event, Hook, Source};
use crate::os::git::Checkout;
use crate::os::{Places, files};
use crate::store::Stores;
use crate::trust::{self, policy_places};

/// Paths of one call that are asked which worktree they lie in.
const PATHS_ASKED: usize = 16;

pub struct HookRoots<'a> {
    loaded: &'a Loaded,
    /// For each root that was loaded, its stores in the worktree of this event. Empty if that is the usual one.
    moved: Vec<(&'a Path, Moved)>,
    /// What a policy's hooks get in place of the stores at the loaded root, and at the worktree's.
    for_policy: [OnceLock<Arc<Stores>>; 2],
}

struct Moved {
    /// Rooted in the event's worktree.
    there: Arc<Stores>,
    /// Rooted where it was loaded, and knowing of the worktree.
    here: Arc<Stores>,
}

impl Loaded {
    pub(super) fn stores_of(&self, hook: &Hook) -> &Arc<Stores> {
        let folder = hook.origin.root.as_deref().filter(|_| hook.origin.source.is_in_project());
        let of_project = self.project_stores.iter().find(|stores| Some(stores.places.root.as_path()) == folder);
        of_project.unwrap_or(&self.stores)
    }
}

impl<'a> HookRoots<'a> {
    pub fn of(loaded: &'a Loaded, event: &Event) -> Self {
        let mut roots = Self { loaded, moved: Vec::new(), for_policy: Default::default() };
        let Some(worktrees) = Worktrees::reached_by(event, &loaded.stores.places) else {
            return roots;
        };
        for stores in std::iter::once(&loaded.stores).chain(&loaded.project_stores) {
            let root = stores.places.root.as_path();
            let Some(in_worktrees) = worktrees.counterparts(root) else { continue };
            let rooted_at = |chosen: &Path| {
                let mut rooted = stores.at(chosen);
                let all = in_worktrees.iter().map(PathBuf::as_path).chain([root]);
                rooted.places.other_roots = all.filter(|other| *other != chosen).map(PathBuf::from).collect();
                Arc::new(rooted)
            };
            // The folder may not be on the worktree's branch, or be a link there that leads anywhere.
            let is_there = in_worktrees[0].is_dir() && files::resolve(&in_worktrees[0]) == in_worktrees[0];
            let there = rooted_at(if is_there { &in_worktrees[0] } else { root });
            roots.moved.push((root, Moved { there, here: rooted_at(root) }));
        }
        roots
    }

    /// The root, the home and the variables that this hook gets.
    pub fn stores_of(&self, hook: &Hook) -> &Arc<Stores> {
        let stores = self.rooted(hook);
        if hook.origin.source != Source::Policy {
            return stores;
        }
        let is_moved = stores.places.root != self.loaded.stores.places.root;
        self.for_policy[usize::from(is_moved)].get_or_init(|| Arc::new(policy_places::for_policy(stores)))
    }

    fn rooted(&self, hook: &Hook) -> &Arc<Stores> {
        let loaded = self.loaded.stores_of(hook);
        let Some((_, moved)) = self.moved.iter().find(|(root, _)| *root == loaded.places.root) else {
            return loaded;
        };
        // The model can make a worktree and edit it, so a script there runs only if it is the approved one.
        if trust::is_same_in(hook, loaded, &moved.there) { &moved.there } else { &moved.here }
    }
}

/// The tops of the project's own checkout, and of some other worktrees of its repository.
pub struct Worktrees {
    own: PathBuf,
    /// At least one.
    others: Vec<PathBuf>,
}

impl Worktrees {
    /// Those that the event works in or names.
    fn reached_by(event: &Event, places: &Places) -> Option<Self> {
        let project = places.project()?;
        let cwd = project.join(event.text("cwd").unwrap_or_default());
        let paths = event.spelled_paths(places);
        let named = paths.iter().take(PATHS_ASKED).filter_map(|path| path.parent());
        let folders = std::iter::once(cwd.as_path()).chain(named);
        // Most events stay at the root or the start, and then the disk is not asked.
        Self::holding(folders.filter(|folder| *folder != project && *folder != places.start), places)
    }

    /// Those that hold one of `folders`.
    pub fn holding<'a>(folders: impl Iterator<Item = &'a Path>, places: &Places) -> Option<Self> {
        let project = places.project()?;
        let mut others: Vec<Checkout> = Vec::new();
        for checkout in folders.filter_map(|folder| places.checkout_of(&files::resolve(folder))) {
            if checkout.top != project && !others.contains(&checkout) {
                others.push(checkout);
            }
        }
        if others.is_empty() {
            return None;
        }
        let own = places.checkout_of(project)?;
        others.retain(|other| other.shared_folder == own.shared_folder && other.top != own.top);
        let others: Vec<PathBuf> = others.into_iter().map(|other| other.top).collect();
        (!others.is_empty()).then_some(Self { own: own.top, others })
    }

    /// The same folder in each of the others. `None` for one outside the project's own checkout.
    pub fn counterparts(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        let inside = folder.strip_prefix(&self.own).ok()?;
        Some(self.others.iter().map(|top| top.join(inside).components().collect()).collect())
    }
}

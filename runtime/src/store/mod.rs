//! hookcell's own files: the cache, which can always be rebuilt, and the state, which cannot.

pub mod fingerprint;
mod folder;
pub mod hook_state;
pub mod late_answers;
pub mod stops;
pub mod told;
pub mod versioned;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use folder::{Folder, FolderError};

use crate::base::Digest;
use crate::model::{Profile, Source};
use crate::os::{BaseFolder, Places};

/// Where the settings are, and the two folders, each opened and checked on first use.
#[derive(Debug, Clone)]
pub struct Stores {
    pub places: Places,
    pub profile: Profile,
    /// Nothing may be noted or made, not even in the cache.
    pub reads_only: bool,
    /// Names the entry that was called, if others may run the same hooks for the same event.
    pub one_of_entries: Option<Digest>,
    cache: Arc<OnceLock<Result<Folder, FolderError>>>,
    state: Arc<OnceLock<Result<Folder, FolderError>>>,
}

impl Stores {
    pub fn new(places: Places, profile: Profile) -> Self {
        Self { places, profile, reads_only: false, one_of_entries: None, cache: Arc::default(), state: Arc::default() }
    }

    /// The same open folders, for hooks whose project is at `root`.
    pub fn at(&self, root: &Path) -> Self {
        let places = Places { root: root.to_owned(), has_project: true, ..self.places.clone() };
        Self { places, cache: Arc::clone(&self.cache), state: Arc::clone(&self.state), ..*self }
    }

    /// The state folder can still be read, and the cache is not used.
    pub fn forbid_writing(&mut self) {
        self.reads_only = true;
        let cause = "this command writes nothing".into();
        let refusal = FolderError { path: self.places.cache.clone(), cause, variable: BaseFolder::CACHE.variable };
        self.cache = Arc::new(Err(refusal).into());
    }

    /// For another project, or for none. The folders are checked anew, as they must lie outside it.
    pub fn moved_to(mut self, project: Option<&Path>) -> Self {
        if project == self.places.project() {
            return self;
        }
        self.places.set_project(project.map(Path::to_owned));
        let cache = if self.reads_only { self.cache } else { Arc::default() };
        Self { cache, state: Arc::default(), ..self }
    }

    /// From now on, writes state to `folder`. `places.state` stays, as the real one must remain hidden.
    pub fn use_scratch_state(&mut self, folder: &Path) {
        self.state = Arc::new(Folder::open(folder, "TMPDIR", None).into());
    }

    pub fn user_file(&self) -> PathBuf {
        self.places.home.join(self.profile.user_folder()).join("settings.json")
    }

    /// The project's settings files in run order, whether or not they exist.
    pub fn project_files(&self) -> Vec<(Source, PathBuf)> {
        let Some(project) = self.places.project() else {
            return Vec::new();
        };
        let folder = project.join(self.profile.project_folder());
        vec![(Source::Project, folder.join("settings.json")), (Source::Local, folder.join("settings.local.json"))]
    }

    pub fn cache(&self) -> Result<&Folder, &FolderError> {
        let open = || Folder::open(&self.places.cache, BaseFolder::CACHE.variable, self.places.project());
        self.cache.get_or_init(open).as_ref()
    }

    pub fn state(&self) -> Result<&Folder, &FolderError> {
        let open = || Folder::open(&self.places.state, BaseFolder::STATE.variable, self.places.project());
        self.state.get_or_init(open).as_ref()
    }
}

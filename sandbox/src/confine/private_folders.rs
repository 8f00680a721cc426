//! The folders that are a confined program's own.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::{FlockOperation, flock};

use super::Layer;
use crate::os::files;
use crate::os::lasting::Lasting;
use crate::os::scratch::Scratch;

/// The folders in which a program may do as it likes. Their paths have no links.
pub struct PrivateFolders {
    /// Deleted after the run. It holds the writes that are discarded and, unless they last, the temp files and caches.
    pub(super) scratch: Arc<Scratch>,
    lasting: Option<Lasting>,
    /// The folder behind `@state`.
    pub state: Option<PathBuf>,
    /// The data folder of a hook's plugin.
    pub plugin_data: Option<PathBuf>,
    /// Takes the writes that do not last, where several runs share them.
    pub(crate) layer: Option<PathBuf>,
    /// The `TMPDIR` of those runs.
    layer_temp: Option<PathBuf>,
}

impl PrivateFolders {
    /// Makes a new temp folder in `temp` or, failing that, in `/tmp`.
    pub fn create(temp: &Path) -> io::Result<Self> {
        let create_in = |folder: &Path| Scratch::create_in(&files::resolve(folder));
        let scratch = create_in(temp).or_else(|_| create_in(Path::new("/tmp")))?;
        Ok(Self {
            scratch: Arc::new(scratch),
            lasting: None,
            state: None,
            plugin_data: None,
            layer: None,
            layer_temp: None,
        })
    }

    /// Gives the program an empty state that does not last.
    pub fn use_scratch_state(&mut self) -> io::Result<()> {
        std::fs::create_dir(self.state.insert(self.scratch.path().join(".state")))
    }

    /// Makes `TMPDIR` and the caches last, below `all`. The caches are for this `version` alone. What is old is pruned.
    pub fn keep_temp_in(&mut self, all: &Path, owner: &str, version: &str) -> io::Result<()> {
        self.lasting = Some(Lasting::open(&files::resolve(all), owner, version)?);
        Ok(())
    }

    /// Has the layer take the program's writes, and stand in for its temp folder, its state and its plugin's data.
    pub fn use_layer(&mut self, layer: &Layer) {
        self.layer = Some(layer.writes());
        self.layer_temp = Some(layer.temp());
        self.state = Some(layer.state());
        self.plugin_data = Some(layer.plugin_data());
    }

    /// What `TMPDIR` names.
    pub(crate) fn programs_temp(&self) -> &Path {
        let lasting = self.lasting.as_ref().map(|lasting| &lasting.temp);
        lasting.or(self.layer_temp.as_ref()).map_or(self.temp(), PathBuf::as_path)
    }

    /// Where the program may make FIFOs and sockets.
    pub(crate) fn temps(&self) -> [&Path; 2] {
        [self.programs_temp(), self.temp()]
    }

    /// Waits for the other runs that share the temp folder. The lock is on the folder above, which no program can open.
    pub(crate) fn take_turn(&self) -> io::Result<Option<File>> {
        let Some(above) = self.lasting.as_ref().and_then(|lasting| lasting.temp.parent()) else { return Ok(None) };
        let turn = File::open(above)?;
        // A disk that has no locks must not cost the program its sockets.
        let _ = flock(&turn, FlockOperation::LockExclusive);
        Ok(Some(turn))
    }

    pub(crate) fn lasting_cache(&self) -> Option<&Path> {
        self.lasting.as_ref().map(|lasting| lasting.cache.as_path())
    }

    /// Whether a move leaves a folder in which another hook could swap or add to what moves. Those who share the
    /// state share the lasting folders too.
    pub(crate) fn leaves_shared(&self, from: &Path, to: &Path) -> bool {
        let is_with_state = |path: &Path| self.with_state().any(|folder| path.starts_with(folder));
        let is_plugins = |path: &Path| self.plugin_data.as_ref().is_some_and(|folder| path.starts_with(folder));
        (is_with_state(from) && !is_with_state(to)) || (is_plugins(from) && !is_plugins(to))
    }

    /// This run's alone.
    pub(crate) fn temp(&self) -> &Path {
        self.scratch.path()
    }

    fn with_state(&self) -> impl Iterator<Item = &Path> {
        let lasting = self.lasting.iter().flat_map(|lasting| [&lasting.temp, &lasting.cache]);
        self.state.iter().chain(lasting).chain(&self.layer).chain(&self.layer_temp).map(PathBuf::as_path)
    }

    /// Each of them.
    pub fn all(&self) -> Vec<PathBuf> {
        self.with_state().chain(self.plugin_data.as_deref()).chain([self.temp()]).map(PathBuf::from).collect()
    }
}

//! The folders that are a confined program's own.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::os::files;
use crate::os::scratch::Scratch;

/// The folders in which a program may do as it likes. Their paths have no links.
pub struct PrivateFolders {
    /// Deleted after the run. It holds the program's `TMPDIR`, and the writes that are discarded.
    pub(super) scratch: Arc<Scratch>,
    /// The folder behind `@state`.
    pub state: Option<PathBuf>,
    /// The data folder of a hook's plugin.
    pub plugin_data: Option<PathBuf>,
}

impl PrivateFolders {
    /// Makes a new temp folder in `temp` or, failing that, in `/tmp`.
    pub fn create(temp: &Path) -> io::Result<Self> {
        let create_in = |folder: &Path| Scratch::create_in(&files::resolve(folder));
        let scratch = create_in(temp).or_else(|_| create_in(Path::new("/tmp")))?;
        Ok(Self { scratch: Arc::new(scratch), state: None, plugin_data: None })
    }

    /// Gives the program an empty state that does not last.
    pub fn use_scratch_state(&mut self) -> io::Result<()> {
        std::fs::create_dir(self.state.insert(self.scratch.path().join(".state")))
    }

    pub(crate) fn temp(&self) -> &Path {
        self.scratch.path()
    }

    /// Those in which other hooks may be working at the same time.
    pub(crate) fn shared(&self) -> impl Iterator<Item = &Path> {
        self.state.iter().chain(&self.plugin_data).map(PathBuf::as_path)
    }

    /// Each of them.
    pub fn all(&self) -> Vec<PathBuf> {
        self.shared().chain([self.temp()]).map(PathBuf::from).collect()
    }
}

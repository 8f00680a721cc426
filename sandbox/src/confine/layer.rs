//! Where the writes of many runs land, so that each sees what the others wrote and nothing real changes.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::os::files;
use crate::os::scratch::Scratch;

const WRITES: &str = "writes";
const STATE: &str = "state";
const TEMP: &str = "temp";
const PLUGIN_DATA: &str = "data";

/// A throw-away layer over the disk. It is deleted when it is dropped.
pub struct Layer(Scratch);

impl Layer {
    /// Makes an empty one in `temp` or, failing that, in `/tmp`.
    pub fn create(temp: &Path) -> io::Result<Self> {
        let create_in = |folder: &Path| Scratch::create_in(&files::resolve(folder));
        let scratch = create_in(temp).or_else(|_| create_in(Path::new("/tmp")))?;
        for name in [WRITES, STATE, TEMP, PLUGIN_DATA] {
            fs::create_dir(scratch.path().join(name))?;
        }
        Ok(Self(scratch))
    }

    /// Where a write to this absolute path lands. A program that has run may have put links on the way.
    pub fn place_of(&self, path: &Path) -> PathBuf {
        self.writes().iter().chain(path.iter().skip(1)).collect()
    }

    /// Stands in for `@state`.
    pub fn state(&self) -> PathBuf {
        self.0.path().join(STATE)
    }

    /// Stands in for a plugin's data folder.
    pub fn plugin_data(&self) -> PathBuf {
        self.0.path().join(PLUGIN_DATA)
    }

    pub(super) fn temp(&self) -> PathBuf {
        self.0.path().join(TEMP)
    }

    pub(super) fn writes(&self) -> PathBuf {
        self.0.path().join(WRITES)
    }
}

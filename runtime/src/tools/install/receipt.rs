//! What `install` did to one of an agent's files, so that `uninstall` can undo it.
//!
//! The receipt is in the state folder. Its list of imported hooks has a copy beside hookcell's settings, so the hooks
//! come back if either place is lost or the project moves. Neither is needed to take the entries out.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::plan::Wiring;
use crate::base::{Digest, limits};
use crate::os::files::{self, Access};
pub use crate::settings::agent_handler::Placed;
use crate::store::Stores;
use crate::tools::change::{ChangeError, Step};

const VERSION: u32 = 1;
const SUBFOLDER: &str = "installs";

#[derive(Clone, Serialize, Deserialize)]
pub struct Receipt {
    version: u32,
    /// Each file that can still be put back byte for byte.
    pub files: Vec<Restorable>,
    pub imported: Vec<Imported>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Restorable {
    pub path: PathBuf,
    /// `None` if there was no file.
    pub before: Option<String>,
    pub after: Digest,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Imported {
    pub from: Placed,
    pub to: Placed,
    /// Those that moved with the hook.
    #[serde(default)]
    pub comments: Vec<String>,
}

/// The two files that hold a receipt.
pub struct ReceiptFiles {
    /// `None` if the state folder is refused.
    in_state: Option<PathBuf>,
    beside_settings: PathBuf,
}

impl ReceiptFiles {
    pub fn of(wiring: &Wiring<'_>) -> Self {
        let agent = wiring.agent.name;
        let key = |file: &Path| Digest::of_parts([agent.as_bytes(), file.as_os_str().as_encoded_bytes()]).to_string();
        // The copy's name does not depend on where the project or the home is.
        let top = wiring.own_file.ancestors().nth(2).unwrap_or(Path::new("/"));
        let relative = wiring.file.strip_prefix(top).unwrap_or(wiring.file);
        let state = wiring.stores.state().ok();
        Self {
            in_state: state.map(|state| state.path.join(SUBFOLDER).join(format!("{}.json", key(wiring.file)))),
            beside_settings: wiring.own_file.with_file_name(format!("imported-{agent}-{}.json", &key(relative)[..8])),
        }
    }

    /// What is missing or damaged counts as empty.
    pub fn read(&self) -> Receipt {
        let mut receipt = self.in_state.as_deref().and_then(Receipt::read).unwrap_or_else(Receipt::empty);
        if let Some(copy) = Receipt::read(&self.beside_settings) {
            receipt.imported = copy.imported;
        }
        receipt
    }

    pub fn saving(&self, receipt: &Receipt) -> Result<Vec<Step>, ChangeError> {
        let mut steps = Vec::new();
        if let Some(path) = &self.in_state {
            steps.push(receipt.saving_to(path)?);
        }
        if !receipt.imported.is_empty() {
            // A project's author chooses its links, and must not choose which of the user's files is overwritten.
            if self.beside_settings.is_symlink() {
                let source = std::io::Error::other("it is a link");
                return Err(ChangeError::Write { path: self.beside_settings.clone(), source });
            }
            steps.push(Receipt { files: Vec::new(), ..receipt.clone() }.saving_to(&self.beside_settings)?);
        }
        Ok(steps)
    }

    /// Leaves a file that cannot be read, as it may hold the last copy of a hook, and one that cannot be deleted.
    pub fn deleting(&self) -> Vec<Step> {
        let paths = self.in_state.iter().chain([&self.beside_settings]);
        let deletable = paths.filter(|path| Receipt::read(path).is_some() && files::check_writable(path).is_ok());
        deletable.filter_map(|path| Step::overwrite(path, None, Access::PRIVATE).ok()).collect()
    }

    /// Saves hooks that do not go back to the agent in a file of their own.
    pub fn setting_aside(&self, imported: Vec<Imported>) -> Result<Step, ChangeError> {
        let receipt = Receipt { imported, ..Receipt::empty() };
        let name = format!("removed-{}.json", &Digest::of(receipt.text()).to_string()[..8]);
        receipt.saving_to(&self.in_state.as_ref().unwrap_or(&self.beside_settings).with_file_name(name))
    }
}

impl Receipt {
    fn empty() -> Self {
        Self { version: VERSION, files: Vec::new(), imported: Vec::new() }
    }

    fn read(path: &Path) -> Option<Self> {
        let bytes = files::read_regular(path, limits::COMPONENT_BYTES).ok()?;
        serde_json::from_slice::<Self>(&bytes).ok().filter(|receipt| receipt.version <= VERSION)
    }

    fn text(&self) -> String {
        format!("{:#}\n", serde_json::to_value(self).unwrap_or_default())
    }

    fn saving_to(&self, path: &Path) -> Result<Step, ChangeError> {
        Step::overwrite(path, Some(self.text().into_bytes()), Access::PRIVATE)
    }

    /// Takes the text that `path` had before any install, if nothing else has changed it since.
    pub fn take_original(&mut self, path: &Path, current: Option<&str>) -> Option<Option<String>> {
        let index = self.files.iter().position(|file| file.path == path)?;
        let known = self.files.remove(index);
        (Some(known.after) == current.map(Digest::of)).then_some(known.before)
    }
}

/// The receipts in the state folder that cannot be read. One of a later hookcell is not damaged.
pub fn damaged(stores: &Stores) -> Vec<PathBuf> {
    let is_later = |path: &Path| {
        let bytes = files::read_regular(path, limits::COMPONENT_BYTES).unwrap_or_default();
        serde_json::from_slice::<Value>(&bytes).is_ok_and(|json| json["version"].as_u64() > Some(VERSION.into()))
    };
    let Ok(entries) = std::fs::read_dir(stores.places.state.join(SUBFOLDER)) else { return Vec::new() };
    let mut paths: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    paths.retain(|path| Receipt::read(path).is_none() && !is_later(path));
    paths
}

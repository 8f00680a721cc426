//! What `install` did to one of an agent's files, so that `uninstall` can undo it.
//!
//! The receipt is in the state folder. Its list of imported hooks has a copy beside hookcell's settings, so the hooks
//! come back if either place is lost or the project moves. Neither is needed to take the entries out.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::plan::Wiring;
use crate::agents::listing::files_in;
use crate::base::{Digest, limits};
use crate::os::files::{self, Access};
use crate::settings::agent_handler::Placed;
use crate::store::Stores;
use crate::tools::change::{ChangeError, Step};

pub const VERSION: u32 = 1;
const SUBFOLDER: &str = "installs";

#[derive(Serialize, Deserialize)]
pub struct Receipt {
    version: u32,
    /// Each file that can still be put back byte for byte.
    pub files: Vec<Restorable>,
    pub imported: Vec<Imported>,
    /// How many of the folders above the agent's file were made for it.
    #[serde(default)]
    pub made_folders: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Restorable {
    pub path: PathBuf,
    /// `None` if there was no file.
    pub before: Option<String>,
    pub after: Digest,
}

impl Restorable {
    /// The text to put back, unless the file has changed since.
    pub fn original(self, current: Option<&str>) -> Option<Option<String>> {
        (Some(self.after) == current.map(Digest::of)).then_some(self.before)
    }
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
    /// `None` if the agent's file is there.
    missing_folders: Option<usize>,
}

impl ReceiptFiles {
    pub fn of(wiring: &Wiring<'_>) -> Self {
        let agent = wiring.agent.name;
        let key = |file: &Path| Digest::of_parts([agent.as_bytes(), file.as_os_str().as_encoded_bytes()]).to_string();
        // The copy's name does not depend on where the project or the home is.
        let top = wiring.own_file.ancestors().nth(2).unwrap_or(Path::new("/"));
        let relative = wiring.file.strip_prefix(top).unwrap_or(&wiring.file);
        let state = wiring.stores.state().ok();
        Self {
            in_state: state.map(|state| state.path.join(SUBFOLDER).join(format!("{}.json", key(&wiring.file)))),
            beside_settings: wiring.own_file.with_file_name(format!("imported-{agent}-{}.json", &key(relative)[..8])),
            missing_folders: wiring.missing.len().checked_sub(1),
        }
    }

    /// What is missing or damaged counts as empty.
    pub fn read(&self) -> Receipt {
        let mut receipt = self.in_state.as_deref().and_then(read).unwrap_or_else(Receipt::empty);
        if let Some(missing) = self.missing_folders {
            receipt.made_folders = missing;
        }
        if let Some(copy) = read::<Receipt>(&self.beside_settings) {
            receipt.imported = copy.imported;
        }
        receipt
    }

    pub fn saving(&self, receipt: &Receipt) -> Result<Vec<Step>, ChangeError> {
        let mut steps = Vec::new();
        if let Some(path) = &self.in_state {
            steps.push(saving(path, receipt)?);
        }
        if !receipt.imported.is_empty() {
            // A project's author chooses its links, and must not choose which of the user's files is overwritten.
            if self.beside_settings.is_symlink() {
                let source = std::io::Error::other("it is a link");
                return Err(ChangeError::Write { path: self.beside_settings.clone(), source });
            }
            steps.push(saving(
                &self.beside_settings,
                &Receipt { imported: receipt.imported.clone(), ..Receipt::empty() },
            )?);
        }
        Ok(steps)
    }

    /// Leaves a file that cannot be read, as it may hold the last copy of a hook, and one that cannot be deleted.
    pub fn deleting(&self) -> Vec<Step> {
        let paths = self.in_state.iter().chain([&self.beside_settings]);
        let deletable = paths.filter(|path| read::<Receipt>(path).is_some() && files::check_writable(path).is_ok());
        deletable.filter_map(|path| Step::overwrite(path, None, Access::PRIVATE).ok()).collect()
    }

    /// Saves hooks that do not go back to the agent in a file of their own.
    pub fn setting_aside(&self, imported: Vec<Imported>) -> Result<Step, ChangeError> {
        let receipt = Receipt { imported, ..Receipt::empty() };
        let name = format!("removed-{}.json", &Digest::of(text(&receipt)).to_string()[..8]);
        saving(&self.in_state.as_ref().unwrap_or(&self.beside_settings).with_file_name(name), &receipt)
    }
}

impl Receipt {
    fn empty() -> Self {
        Self { version: VERSION, files: Vec::new(), imported: Vec::new(), made_folders: 0 }
    }

    /// Takes the text that `path` had before any install, if nothing else has changed it since.
    pub fn take_original(&mut self, path: &Path, current: Option<&str>) -> Option<Option<String>> {
        let index = self.files.iter().position(|file| file.path == path)?;
        self.files.remove(index).original(current)
    }

    /// Notes a change to a file. Its `current` text is the one to put back only if no install has had a part in it.
    pub fn note(&mut self, path: &Path, current: Option<&str>, is_untouched: bool, new: &str) {
        let known = self.take_original(path, current);
        if let Some(before) = known.or_else(|| is_untouched.then(|| current.map(String::from))) {
            self.files.push(Restorable { path: path.to_owned(), before, after: Digest::of(new) });
        }
    }
}

/// A receipt of any kind. `None` if it is missing, damaged or a later hookcell's.
pub fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let bytes = files::read_regular(path, limits::COMPONENT_BYTES).ok()?;
    if is_later(&bytes) { None } else { serde_json::from_slice(&bytes).ok() }
}

fn is_later(bytes: &[u8]) -> bool {
    serde_json::from_slice::<Value>(bytes).is_ok_and(|json| json["version"].as_u64() > Some(VERSION.into()))
}

fn text(receipt: &impl Serialize) -> String {
    format!("{:#}\n", serde_json::to_value(receipt).unwrap_or_default())
}

pub fn saving(path: &Path, receipt: &impl Serialize) -> Result<Step, ChangeError> {
    Step::overwrite(path, Some(text(receipt).into_bytes()), Access::PRIVATE)
}

/// The receipts in the state folder that cannot be read. One of a later hookcell is not damaged.
pub fn damaged(stores: &Stores) -> Vec<PathBuf> {
    let mut paths = files_in(&stores.places.state.join(SUBFOLDER), &["json"]);
    paths.retain(|path| {
        let bytes = files::read_regular(path, limits::COMPONENT_BYTES).unwrap_or_default();
        !is_later(&bytes) && serde_json::from_slice::<Receipt>(&bytes).is_err()
    });
    paths
}

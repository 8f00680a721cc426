//! The approved versions of one plugin, on disk:
//!
//! - `trust/plugins/KEY/DIGEST` in the state folder: the files that declared a version's hooks;
//! - `trust/plugins/KEY.json` there: the versions, written only after what they refer to;
//! - `plugins/approved-by-hookcell/KEY/DIGEST/` in the agent's folder: a copy of each. Hooks tell the model of paths in
//!   their plugin, so the agent must be able to read these, and there no hook can write them.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::tree::{self, Tree};
use crate::agents::hosting::Hosting;
use crate::base::Digest;
use crate::os::files;
use crate::store::{Stores, versioned};
use crate::trust::approval::Approval;
use crate::trust::record::{LOCK, read_record};

const VERSION: u32 = 2;
const FOLDER: &str = "trust/plugins";
/// The folder of all copies, in an agent's `plugins`.
pub const COPIES: &str = "approved-by-hookcell";
/// Projects may each have another version installed, but every copy takes room.
const KEPT: usize = 3;

#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    /// Those of version 1, which cover only the hooks and the scripts that they name. The next approval ends them.
    /// Until then, `versions` holds only the copy that was made when one of these was first seen.
    pub approvals: Vec<Approval>,
    /// The most recently approved comes last.
    #[serde(default)]
    pub versions: Vec<Version>,
}

#[derive(Serialize, Deserialize)]
pub struct Version {
    /// Its `id` covers `tree`, and its `text` names the stored [`Declarations`].
    pub approval: Approval,
    pub tree: Digest,
    /// Only a large plugin has one. See [`tree::outline`].
    pub outline: Option<Digest>,
}

/// Who adds a version.
#[derive(Clone, Copy)]
pub enum Adder {
    Person,
    /// It keeps a copy of what runs under an approval of version 1.
    Migration,
}

/// The text of each file that declares hooks, by its path from the plugin's folder.
pub type Declarations = Vec<(PathBuf, String)>;

/// Where one plugin's approvals are.
pub struct Shelf<'a> {
    agent: &'static Hosting,
    key: Digest,
    stores: &'a Stores,
}

impl Record {
    /// The versions that the folder seems to hold, the newest first, each with whether it certainly does.
    pub fn seen_at<'a>(&'a self, root: &'a Path, stores: &'a Stores) -> impl Iterator<Item = (&'a Version, bool)> {
        let look = LazyCell::new(|| tree::look_over(root, stores));
        let outline = LazyCell::new(|| tree::outline(root));
        self.versions.iter().rev().filter_map(move |version| match version.outline {
            Some(known) => (known == *outline).then_some((version, false)),
            None => (*look).as_ref().filter(|look| look.digest == version.tree).map(|look| (version, !look.has_more)),
        })
    }
}

impl<'a> Shelf<'a> {
    pub fn of(agent: &'static Hosting, origin: &str, stores: &'a Stores) -> Self {
        Self { agent, key: Digest::of_parts([agent.agent.name.as_bytes(), origin.as_bytes()]), stores }
    }

    fn record_file(&self) -> String {
        format!("{FOLDER}/{}.json", self.key)
    }

    fn declarations_folder(&self) -> String {
        format!("{FOLDER}/{}", self.key)
    }

    fn copies(&self) -> PathBuf {
        copies_of(self.agent, self.stores).join(short(self.key))
    }

    pub fn copy_of(&self, version: &Version) -> PathBuf {
        files::resolve(&self.copies()).join(short(version.tree))
    }

    pub fn is_empty(&self) -> bool {
        files::is_missing(&self.stores.places.state.join(self.record_file())).unwrap_or(false)
    }

    pub fn read(&self) -> io::Result<Record> {
        if self.is_empty() {
            return Ok(Record::default());
        }
        Ok(read_record(&self.record_file(), VERSION, self.stores)?.unwrap_or_default())
    }

    /// For reviewing or changing them.
    pub fn open(&self) -> io::Result<Record> {
        versioned::unless_damaged(self.read())
    }

    pub fn declarations_of(&self, version: &Version) -> io::Result<Declarations> {
        let stored = self.stores.state()?.read_copy(&self.declarations_folder(), version.approval.text)?;
        Ok(serde_json::from_slice(&stored.ok_or_else(|| io::Error::other("its list of hooks is missing or damaged"))?)?)
    }

    /// `declarations` is their JSON, and `tree` the files at `root`.
    pub fn add(&self, version: Version, declarations: &[u8], tree: &Tree, root: &Path, by: Adder) -> io::Result<()> {
        let state = self.stores.state()?;
        let _lock = state.lock(LOCK)?;
        let Record { mut approvals, mut versions } = self.open()?;
        match by {
            Adder::Person => approvals.clear(),
            // Another process has been first, or the approval has been revoked.
            Adder::Migration if !versions.is_empty() || approvals.is_empty() => return Ok(()),
            Adder::Migration => {}
        }
        tree.copy(root, &self.copy_of(&version))?;
        state.write_durably(&format!("{}/{}", self.declarations_folder(), version.approval.text), declarations)?;

        versions.retain(|known| known.approval.id != version.approval.id);
        versions.push(version);
        versions.drain(..versions.len().saturating_sub(KEPT));
        let record = Record { approvals, versions };
        versioned::write(state, &self.record_file(), VERSION, &record)?;

        let kept = || record.versions.iter();
        remove_others(&self.copies(), &kept().map(|version| short(version.tree)).collect::<Vec<_>>());
        let texts: Vec<String> = kept().map(|version| version.approval.text.to_string()).collect();
        remove_others(&state.path.join(self.declarations_folder()), &texts);
        Ok(())
    }

    pub fn clear(&self) -> io::Result<()> {
        let state = self.stores.state()?;
        let _lock = state.lock(LOCK)?;
        state.remove(&self.record_file())?;
        // Without their record, files that are left behind do no harm.
        let _ = state.dir.remove_dir_all(self.declarations_folder());
        let _ = fs::remove_dir_all(self.copies());
        Ok(())
    }
}

/// Forgets the approvals of all plugins, and says whether there were any.
pub fn revoke_plugins(stores: &Stores) -> io::Result<bool> {
    let state = stores.state()?;
    let _lock = state.lock(LOCK)?;
    match state.dir.remove_dir_all(FOLDER) {
        Err(error) if files::is_absent(&error) => return Ok(false),
        removed => removed?,
    }
    for agent in Hosting::all() {
        let _ = fs::remove_dir_all(copies_of(agent, stores));
    }
    Ok(true)
}

pub fn copies_of(agent: &Hosting, stores: &Stores) -> PathBuf {
    agent.agent.user_folder(&stores.places).join("plugins").join(COPIES)
}

/// Half a digest, as the model may have to type the path.
fn short(digest: Digest) -> String {
    hex::encode(&digest.as_bytes()[..16])
}

fn remove_others(folder: &Path, kept: &[String]) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if kept.iter().all(|name| entry.file_name() != **name) {
            let _ = fs::remove_dir_all(entry.path()).or_else(|_| fs::remove_file(entry.path()));
        }
    }
}

//! Approvals on disk, under the state folder:
//!
//! - `trust/repositories/KEY/approvals.json`: every approved state, shared by a repository's worktrees;
//! - `trust/repositories/KEY/DIGEST`: copies of the approved files;
//! - `trust/checkouts/KEY.json`: which repository was at a path, and which states were last in force there.
//!
//! Each file is replaced in one step, and only after what it refers to, so a kill at any moment does no harm.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::approval::{Approval, Unpinned};
use super::identity::{Identity, Present};
use super::{ProjectFolder, migration};
use crate::base::Digest;
use crate::model::Source;
use crate::os::files;
use crate::store::Stores;
use crate::store::versioned::{self, is_damage, unless_damaged};

pub(super) const VERSION: u32 = 2;
pub(super) const LOCK: &str = "trust/lock";

/// The approved states of a repository.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct ApprovalList {
    /// The most recently approved comes last.
    pub approvals: Vec<Approval>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct CheckoutRecord {
    pub repository: Digest,
    pub in_force: BTreeMap<Source, Digest>,
    /// `None` until something is approved for it.
    pub identity: Option<Identity>,
    /// The local settings that were last approved here. Those of other worktrees have no say.
    pub newest_local: Option<Digest>,
}

/// What has been approved for one project folder.
pub struct Approvals {
    pub(super) folder: ProjectFolder,
    repository: ApprovalList,
    checkout: CheckoutRecord,
    /// What the disk holds.
    saved_checkout: Option<CheckoutRecord>,
    /// Hooks were in force at this path for a repository that is no longer there.
    pub replaces_another: bool,
}

pub(super) fn path_key(settings_folder: &str, root: &Path) -> Digest {
    Digest::of_parts([settings_folder.as_bytes(), root.as_os_str().as_encoded_bytes()])
}

pub(super) fn checkout_file(settings_folder: &str, root: &Path) -> String {
    format!("trust/checkouts/{}.json", path_key(settings_folder, root))
}

pub(super) fn repository_folder(key: Digest) -> String {
    format!("trust/repositories/{key}")
}

pub(super) fn repository_file(key: Digest) -> String {
    format!("{}/approvals.json", repository_folder(key))
}

/// A state folder that is refused matters only if it holds this file, which would then be lost.
pub(super) fn read_record<T: DeserializeOwned>(name: &str, version: u32, stores: &Stores) -> io::Result<Option<T>> {
    if stores.state().is_err() && files::is_missing(&stores.places.state.join(name))? {
        return Ok(None);
    }
    versioned::read(stores.state()?, name, version)
}

impl ProjectFolder {
    fn checkout_file(&self) -> String {
        checkout_file(self.settings_folder(), self.root())
    }
}

impl Approvals {
    pub(super) fn read(folder: &ProjectFolder) -> io::Result<Self> {
        let saved = read_record(&folder.checkout_file(), VERSION, &folder.stores)?;
        let mut approvals = Self::of_checkout(saved, folder)?;
        approvals.read_repository()?;
        Ok(approvals)
    }

    fn of_checkout(saved_checkout: Option<CheckoutRecord>, folder: &ProjectFolder) -> io::Result<Self> {
        let present = Present::of(folder);
        let unseen =
            |repository| CheckoutRecord { repository, in_force: BTreeMap::new(), identity: None, newest_local: None };
        let (checkout, replaces_another) = match &saved_checkout {
            None => (unseen(migration::repository_key(&present)?), false),
            Some(saved) => match &saved.identity {
                Some(identity) if present.is(identity) => (saved.clone(), false),
                Some(_) => (unseen(present.key()), !saved.in_force.is_empty()),
                None => (migration::checkout(saved, &present)?, false),
            },
        };
        Ok(Self { folder: folder.clone(), repository: Default::default(), checkout, saved_checkout, replaces_another })
    }

    fn read_repository(&mut self) -> io::Result<()> {
        let file = repository_file(self.checkout.repository);
        self.repository = match read_record(&file, VERSION, &self.folder.stores) {
            Err(error) if is_damage(&error) => migration::repository(&file, self)?,
            read => read?.unwrap_or_default(),
        };
        if self.checkout.identity.is_none() && !self.is_empty() {
            // A new worktree, or a moved repository, starts with the newest guards. Local settings belong to one checkout.
            let newest = self.newest(Source::Project).map(|approval| approval.id);
            self.set_in_force(Source::Project, newest);
            self.checkout.identity = Some(Present::of(&self.folder).identity());
            self.replaces_another = false;
        }
        Ok(())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.repository.approvals.is_empty()
    }

    pub(super) fn has_any_in_force(&self) -> bool {
        !self.checkout.in_force.is_empty()
    }

    /// The approved states of one file, the newest first.
    pub(super) fn of(&self, source: Source) -> impl Iterator<Item = &Approval> {
        self.repository.approvals.iter().rev().filter(move |approval| approval.source == source)
    }

    /// The state that the user last approved.
    pub(super) fn newest(&self, source: Source) -> Option<&Approval> {
        match source {
            Source::Local => self.of(source).find(|approval| Some(approval.id) == self.checkout.newest_local),
            _ => self.of(source).next(),
        }
    }

    pub(super) fn in_force(&self, source: Source) -> Option<&Approval> {
        let id = self.checkout.in_force.get(&source)?;
        // The state is unknown if the repository was revoked and approved anew from another worktree.
        self.of(source).find(|approval| approval.id == *id).or_else(|| self.newest(source))
    }

    pub(super) fn set_in_force(&mut self, source: Source, id: Option<Digest>) {
        match id {
            Some(id) => self.checkout.in_force.insert(source, id),
            None => self.checkout.in_force.remove(&source),
        };
    }

    pub(super) fn save_checkout(&self) -> io::Result<()> {
        let stores = &self.folder.stores;
        if stores.reads_only || self.saved_checkout.as_ref() == Some(&self.checkout) {
            return Ok(());
        }
        versioned::write(stores.state()?, &self.folder.checkout_file(), VERSION, &self.checkout)
    }

    /// Where the state folder keeps the copy of an approved file.
    pub(super) fn copy_name(&self, digest: Digest) -> String {
        format!("{}/{digest}", repository_folder(self.checkout.repository))
    }

    pub(super) fn read_copy(&self, digest: Digest) -> io::Result<Vec<u8>> {
        let copy = self.folder.stores.state()?.read_copy(&repository_folder(self.checkout.repository), digest)?;
        copy.ok_or_else(|| io::Error::other("its approved copy is missing or damaged"))
    }

    /// For reviewing or changing them.
    pub(super) fn open(folder: &ProjectFolder) -> io::Result<Self> {
        let saved = unless_damaged(versioned::read(folder.stores.state()?, &folder.checkout_file(), VERSION))?;
        let mut approvals = Self::of_checkout(saved, folder)?;
        unless_damaged(approvals.read_repository())?;
        Ok(approvals)
    }

    /// For adding to them, which ties them to the repository that is there now.
    pub(super) fn claim(folder: &ProjectFolder) -> io::Result<Self> {
        let mut approvals = Self::open(folder)?;
        let present = Present::of(folder);
        present.claim();
        if approvals.is_empty() {
            approvals.checkout.repository = present.key();
        }
        approvals.checkout.identity = Some(present.identity());
        Ok(approvals)
    }

    pub(super) fn add(&mut self, approval: Approval) {
        self.set_in_force(approval.source, Some(approval.id));
        if approval.source == Source::Local {
            self.checkout.newest_local = Some(approval.id);
        }
        self.repository.approvals.retain(|known| known.id != approval.id);
        self.repository.approvals.push(approval);
    }

    pub(super) fn retain(&mut self, is_kept: impl FnMut(&Approval) -> bool) {
        self.repository.approvals.retain(is_kept);
    }

    /// What any approved state leaves out.
    pub(super) fn unpinned(&self) -> impl Iterator<Item = &Unpinned> {
        self.repository.approvals.iter().flat_map(|approval| &approval.unpinned)
    }

    /// Forgets the states that leave out one of these files, as they would go on matching after its next edit.
    pub(super) fn forget_unpinned(&mut self, files: &BTreeSet<String>) {
        self.repository.approvals.retain(|approval| approval.unpinned.iter().all(|left| !files.contains(&left.file)));
    }

    pub(super) fn save(&self) -> io::Result<()> {
        let state = self.folder.stores.state()?;
        versioned::write(state, &repository_file(self.checkout.repository), VERSION, &self.repository)?;
        self.save_checkout()
    }

    /// Forgets every approval of the project's repository, and says whether there were any.
    pub fn revoke(folder: &ProjectFolder) -> io::Result<bool> {
        let state = folder.stores.state()?;
        let _lock = state.lock(LOCK)?;
        let approvals = Self::open(folder)?;
        let key = approvals.checkout.repository;
        state.remove(&repository_file(key))?;
        state.remove(&folder.checkout_file())?;
        // Without their record, copies that are left behind do no harm.
        let _ = state.dir.remove_dir_all(repository_folder(key));
        Ok(!approvals.is_empty())
    }
}

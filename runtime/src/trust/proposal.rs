//! The project's hooks as they are now, read once, so that what is shown is exactly what gets approved.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use super::approval::{Approval, Unpinned};
use super::record::LOCK;
use super::{Approvals, ProjectFolder, seal};
use crate::base::{Digest, limits};
use crate::model::{Diagnostic, Hook, Seals, Source};
use crate::os::{Places, files};
use crate::store::{Stores, fingerprint};

/// Scripts are copied only to show what changes later.
const SCRIPT_COPY_BYTES: u64 = limits::MIB as u64;

pub struct Proposal {
    pub files: Vec<FileProposal>,
    approvals: Approvals,
    copies: BTreeMap<Digest, Vec<u8>>,
    /// The scripts that are to be left out.
    unpinned: BTreeSet<Unpinned>,
    /// Those that were, and are to be pinned again.
    pinned_again: BTreeSet<String>,
}

pub struct FileProposal {
    pub source: Source,
    pub path: PathBuf,
    pub diagnostics: Vec<Diagnostic>,
    /// `None` if there is no such file.
    pub now: Option<(Approval, Vec<Hook>)>,
    /// What was last in force.
    pub before: Option<(Approval, Vec<Hook>)>,
    /// `now` with no file left out.
    whole: Option<Approval>,
}

#[derive(Debug, thiserror::Error)]
pub enum ProposalError {
    #[error("{0:?} is not a project; run this inside one, or name it with --project")]
    NoProject(PathBuf),
    #[error("{0}")]
    Settings(Diagnostic),
    #[error("cannot read {path:?}: {source}; correct the file, or the hook that names it")]
    File { path: PathBuf, source: io::Error },
    #[error(transparent)]
    Store(#[from] io::Error),
}

impl Proposal {
    pub fn gather(folder: &ProjectFolder) -> Result<Self, ProposalError> {
        Self::gather_only(folder, &[Source::Project, Source::Local])
    }

    pub fn gather_only(folder: &ProjectFolder, sources: &[Source]) -> Result<Self, ProposalError> {
        let places = &folder.stores.places;
        if places.project().is_none() {
            return Err(ProposalError::NoProject(places.root.clone()));
        }
        let approvals = Approvals::open(folder)?;
        let unpinned = approvals.unpinned().cloned().collect();
        let mut proposal =
            Self { files: Vec::new(), approvals, copies: BTreeMap::new(), unpinned, pinned_again: BTreeSet::new() };
        for (source, path) in folder.files().into_iter().filter(|(source, _)| sources.contains(source)) {
            let before = proposal.last_approved(source, &path);
            let mut file = FileProposal { source, path, diagnostics: Vec::new(), now: None, before, whole: None };
            if let Some(declared) = folder.read_if_present(&file.path, source).map_err(ProposalError::Settings)? {
                let text = proposal.keep(declared.document.text.clone().into_bytes());
                let files = declared.hooks.iter().map(|hook| proposal.seal(hook, places)).collect::<Result<_, _>>()?;
                let whole = Approval::new(source, &declared.hooks, files, text);
                file.now = Some((whole.leaving_out(&proposal.unpinned, &declared.hooks), declared.hooks));
                file.whole = Some(whole);
                file.diagnostics = declared.diagnostics;
            }
            proposal.files.push(file);
        }
        Ok(proposal)
    }

    /// Each file that a command seems to run, and whether it is pinned.
    pub fn scripts(&self) -> BTreeMap<Unpinned, bool> {
        let scripts = self.files.iter().filter_map(|file| Some(file.whole.as_ref()?.scripts(&file.now.as_ref()?.1)));
        scripts.flatten().map(|(_, script)| (script.clone(), !self.unpinned.contains(&script))).collect()
    }

    /// Pins one of [`Self::scripts`], or leaves it out of this approval and of later ones.
    pub fn set_pinned(&mut self, script: &Unpinned, is_pinned: bool) {
        if !is_pinned {
            self.unpinned.insert(script.clone());
        } else if self.unpinned.remove(script) {
            self.pinned_again.insert(script.file.clone());
        }
        self.leave_out_unpinned();
    }

    /// Leaves out exactly these, whatever the user has chosen before.
    pub(super) fn set_unpinned(&mut self, scripts: BTreeSet<Unpinned>) {
        self.unpinned = scripts;
        self.leave_out_unpinned();
    }

    fn leave_out_unpinned(&mut self) {
        for file in &mut self.files {
            if let (Some(whole), Some((approval, hooks))) = (&file.whole, &mut file.now) {
                *approval = whole.leaving_out(&self.unpinned, hooks);
            }
        }
    }

    /// The state in force, or the newest if that still adds guards to it: approving would drop those.
    fn last_approved(&self, source: Source, path: &Path) -> Option<(Approval, Vec<Hook>)> {
        let approvals = &self.approvals;
        let hooks_of = |approval| approvals.hooks_of(approval, path).unwrap_or_default();
        let mut state = approvals.in_force(source)?;
        if approvals.newer_guards(state, &hooks_of(state), path).is_ok_and(|guards| !guards.is_empty()) {
            state = approvals.newest(source)?;
        }
        Some((state.clone(), hooks_of(state)))
    }

    /// Rooted at the project.
    pub fn stores(&self) -> &Stores {
        &self.approvals.folder.stores
    }

    /// Whether approving would change nothing, as there are no settings here and never were.
    pub fn is_empty(&self) -> bool {
        !self.approvals.replaces_another && self.files.iter().all(|file| file.now.is_none() && file.before.is_none())
    }

    /// An agent's file holds much else, and without hooks is none of hookcell's business.
    pub fn has_hooks(&self) -> bool {
        let mut states = self.files.iter().flat_map(|file| file.now.iter().chain(&file.before));
        self.approvals.replaces_another || states.any(|(_, hooks)| !hooks.is_empty())
    }

    fn keep(&mut self, bytes: Vec<u8>) -> Digest {
        let digest = Digest::of(&bytes);
        self.copies.insert(digest, bytes);
        digest
    }

    fn seal(&mut self, hook: &Hook, places: &Places) -> Result<Seals, ProposalError> {
        let mut seals = Seals::new();
        for name in seal::names_of(hook, places) {
            let path = seal::path_of(&name, places);
            let seal = seal::of_file(&path, hook, |file, metadata| {
                if seal::has_scripts(hook) && metadata.len() > SCRIPT_COPY_BYTES {
                    return fingerprint::digest(&file, metadata, None);
                }
                Ok(self.keep(files::read_limited(file, metadata.len(), limits::COMPONENT_BYTES)?))
            });
            seals.insert(name, seal.map_err(|source| ProposalError::File { path, source })?);
        }
        Ok(seals)
    }

    /// Names this exact state of the files from these sources, on any machine.
    pub fn digest(&self, sources: &[Source]) -> Digest {
        let files = self.files.iter().filter(|file| sources.contains(&file.source));
        Digest::of_parts(files.filter_map(|file| Some(file.now.as_ref()?.0.id.as_bytes())))
    }

    /// The bytes of a file that is proposed, or was approved before.
    pub fn content(&self, digest: Digest) -> Option<Vec<u8>> {
        self.copies.get(&digest).cloned().or_else(|| self.approvals.read_copy(digest).ok())
    }

    pub fn approve(self) -> io::Result<()> {
        let folder = &self.approvals.folder;
        let state = folder.stores.state()?;
        let _lock = state.lock(LOCK)?;
        let mut approvals = Approvals::claim(folder)?;
        for (&digest, bytes) in &self.copies {
            if approvals.read_copy(digest).is_err() {
                state.write_durably(&approvals.copy_name(digest), bytes)?;
            }
        }
        approvals.forget_unpinned(&self.pinned_again);
        for file in self.files {
            match file.now {
                Some((approval, _)) => approvals.add(approval),
                // A missing file is not remembered as a state, or deleting it would switch later guards off.
                None => approvals.set_in_force(file.source, None),
            }
        }
        approvals.save()
    }
}

impl FileProposal {
    pub fn is_unchanged(&self) -> bool {
        self.now.as_ref().map(|now| now.0.id) == self.before.as_ref().map(|before| before.0.id)
    }
}

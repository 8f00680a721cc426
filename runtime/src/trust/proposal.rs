//! The project's hooks as they are now, read once, so that what is shown is exactly what gets approved.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use super::approval::{Approval, Unpinned};
use super::record::LOCK;
use super::{Approvals, ProjectFolder, seal};
use crate::base::{Digest, limits};
use crate::model::{Diagnostic, Handler, Hook, Seal, Seals, Source};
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
    /// The files of each hook in `now`, with those that are left out.
    all_files: Vec<Seals>,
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
            let (mut now, mut diagnostics, mut all_files) = (None, Vec::new(), Vec::new());
            if let Some(declared) = folder.read_if_present(&path, source).map_err(ProposalError::Settings)? {
                let text = proposal.keep(declared.document.text.clone().into_bytes());
                all_files =
                    declared.hooks.iter().map(|hook| proposal.seal(hook, places)).collect::<Result<Vec<_>, _>>()?;
                now = Some((Approval::new(source, &declared.hooks, all_files.clone(), text), declared.hooks));
                diagnostics = declared.diagnostics;
            }
            proposal.files.push(FileProposal { source, path, diagnostics, now, before, all_files });
        }
        proposal.leave_out_unpinned();
        Ok(proposal)
    }

    /// Each file that a command seems to run, and whether it is pinned.
    pub fn scripts(&self) -> BTreeMap<Unpinned, bool> {
        let scripts = self.files.iter().flat_map(FileProposal::scripts);
        scripts.map(|(_, script)| (script.clone(), !self.unpinned.contains(&script))).collect()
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
            let (mut kept, mut unpinned) = (file.all_files.clone(), BTreeSet::new());
            for (hook, script) in file.scripts().into_iter().filter(|(_, script)| self.unpinned.contains(script)) {
                kept[hook].remove(&script.file);
                unpinned.insert(script);
            }
            if let Some((approval, hooks)) = &mut file.now {
                *approval = Approval { unpinned, ..Approval::new(file.source, hooks, kept, approval.text) };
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
        let (names, is_script) = seal::names_of(hook, places);
        let sealed = names.into_iter().map(|name| {
            let path = seal::path_of(&name, places);
            match self.seal_file(&path, is_script) {
                Ok(seal) => Ok((name, Some(seal))),
                Err(error) if files::is_absent(&error) => Ok((name, None)),
                Err(source) => Err(ProposalError::File { path, source }),
            }
        });
        sealed.collect()
    }

    fn seal_file(&mut self, path: &Path, is_script: bool) -> io::Result<Seal> {
        let (file, metadata) = files::open_regular(path)?;
        let digest = if is_script && metadata.len() > SCRIPT_COPY_BYTES {
            fingerprint::digest(&file, &metadata, None)?
        } else {
            self.keep(files::read_limited(file, metadata.len(), limits::COMPONENT_BYTES)?)
        };
        Ok(Seal::new(digest, &metadata, is_script))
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
    /// Each with the place of its hook.
    fn scripts(&self) -> Vec<(usize, Unpinned)> {
        let mut scripts = Vec::new();
        for (index, hook) in self.now.iter().flat_map(|(_, hooks)| hooks).enumerate() {
            if let Handler::Command(handler) = &hook.handler {
                let files = self.all_files[index].keys();
                scripts.extend(files.map(|file| (index, Unpinned { file: file.clone(), command: handler.line() })));
            }
        }
        scripts
    }

    pub fn is_unchanged(&self) -> bool {
        self.now.as_ref().map(|now| now.0.id) == self.before.as_ref().map(|before| before.0.id)
    }
}

//! A folder's project settings: hookcell's own, or those of an agent whose hooks are hosted. Each has its own approvals.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::agents::hosting::Hosting;
use crate::model::{Diagnostic, Document, Source, jsonc};
use crate::settings::file::{self, Declared};
use crate::settings::hosted;
use crate::store::Stores;

#[derive(Clone)]
pub struct ProjectFolder {
    /// Rooted at the folder.
    pub stores: Stores,
    /// `None` for hookcell's own settings.
    pub agent: Option<&'static Hosting>,
}

impl ProjectFolder {
    /// hookcell's own settings, at the root of `stores`.
    pub fn own(stores: &Stores) -> Self {
        Self { stores: stores.clone(), agent: None }
    }

    pub fn root(&self) -> &Path {
        &self.stores.places.root
    }

    /// The name of the folder that holds the settings.
    pub(super) fn settings_folder(&self) -> &'static str {
        settings_folder(self.agent, &self.stores)
    }

    /// In run order, whether or not they exist.
    pub(super) fn files(&self) -> Vec<(Source, PathBuf)> {
        match self.agent {
            Some(agent) => agent.project_paths(self.root()).into(),
            None => self.stores.project_files(),
        }
    }

    pub(super) fn read_if_present(&self, path: &Path, source: Source) -> Result<Option<Declared>, Diagnostic> {
        jsonc::read_if_present(path)?.map(|document| self.read(&document, source)).transpose()
    }

    pub(super) fn read(&self, document: &Arc<Document>, source: Source) -> Result<Declared, Diagnostic> {
        match self.agent {
            Some(agent) => hosted::read(document, source, agent, &self.stores),
            None => file::read(document, source, &self.stores),
        }
    }
}

pub(super) fn settings_folder(agent: Option<&Hosting>, stores: &Stores) -> &'static str {
    agent.map_or(stores.profile.project_folder(), |agent| agent.agent.folders.project)
}

//! Which project this is, and which folders around the start have hooks.
//!
//! The project is the nearest folder that is a repository or is approved. A settings folder that nobody has approved
//! changes nothing, or planting one would widen what the guards take for the project.

use std::io;
use std::path::Path;

use super::record::checkout_file;
use super::{Approvals, ProjectFolder, project_folder};
use crate::agents::hosting::Hosting;
use crate::os::{files, git};
use crate::store::Stores;

/// A folder that has project settings, or had approved ones.
pub struct Project {
    pub folder: ProjectFolder,
    pub(super) approvals: Option<Approvals>,
    pub(super) replaces_another: bool,
    /// `hookcell trust` means this one. For the others it must be run in their folders.
    pub(super) is_nearest: bool,
    /// The caller has asked the user itself.
    pub(super) is_vouched_for: bool,
}

#[derive(Default)]
pub struct Projects {
    /// The nearest first.
    pub found: Vec<Project>,
    /// Approvals may exist, and cannot be read.
    pub unreadable: Option<io::Error>,
}

impl Projects {
    /// Those that have hookcell's own settings.
    pub fn around_start(stores: &Stores) -> Self {
        Self::find(None, stores)
    }

    /// Those that have the settings of an agent whose hooks are hosted.
    pub fn of_agent(agent: &'static Hosting, stores: &Stores) -> Self {
        Self::find(Some(agent), stores)
    }

    fn find(agent: Option<&'static Hosting>, stores: &Stores) -> Self {
        let places = &stores.places;
        let mut projects = Self::default();
        if places.around_start().next().is_none() {
            return projects;
        }
        let has_approvals = match files::is_missing(&places.state.join("trust")) {
            Ok(is_missing) => !is_missing,
            Err(error) => {
                projects.unreadable = Some(error);
                false
            }
        };
        let settings_folder = project_folder::settings_folder(agent, stores);
        let was_seen = |folder| {
            let record = places.state.join(checkout_file(settings_folder, folder));
            !record.symlink_metadata().is_err_and(|error| files::is_absent(&error))
        };
        for folder in places.around_start() {
            let has_folder = folder.join(settings_folder).symlink_metadata().is_ok();
            // Deleting the settings folder must not switch the guards off, and neither must a worktree that lacks it.
            let may_be_approved = has_approvals && (has_folder || git::is_checkout(folder) || was_seen(folder));
            if has_folder || may_be_approved {
                projects.consider(ProjectFolder { stores: stores.at(folder), agent }, may_be_approved);
            }
        }
        projects
    }

    fn consider(&mut self, folder: ProjectFolder, may_be_approved: bool) {
        let mut approvals = None;
        if may_be_approved {
            match Approvals::read(&folder) {
                Ok(read) => approvals = Some(read),
                Err(error) => self.unreadable = Some(error),
            }
        }
        let replaces_another = approvals.as_ref().is_some_and(|approvals| approvals.replaces_another);
        let has_files = folder.files().iter().any(|(_, path)| path.symlink_metadata().is_ok());
        approvals = approvals.filter(|approvals| !approvals.is_empty() && (has_files || approvals.has_any_in_force()));
        if has_files || approvals.is_some() || replaces_another {
            let is_nearest = self.found.is_empty();
            self.found.push(Project { folder, approvals, replaces_another, is_nearest, is_vouched_for: false });
        }
    }

    /// Takes the caller's word for the nearest settings, and for all that lie in the same repository.
    pub fn vouch(&mut self, stores: &Stores) {
        let repository = stores.places.around_start().find(|folder| git::is_checkout(folder));
        for project in &mut self.found {
            let is_in_repository = repository.is_some_and(|top| project.root().starts_with(top));
            project.is_vouched_for = project.is_nearest || is_in_repository;
        }
    }

    /// `None` if no folder around the start is a repository or approved.
    pub fn nearest_root<'a>(&self, stores: &'a Stores) -> Option<&'a Path> {
        let is_approved = |folder| self.found.iter().any(|project| project.root() == folder && project.is_approved());
        stores.places.around_start().find(|&folder| is_approved(folder) || git::is_checkout(folder))
    }
}

impl Project {
    pub fn root(&self) -> &Path {
        self.folder.root()
    }

    pub fn has_approvals(&self) -> bool {
        self.approvals.is_some()
    }

    fn is_approved(&self) -> bool {
        self.has_approvals() || self.is_vouched_for
    }
}

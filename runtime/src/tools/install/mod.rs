//! hookcell's entries in the agents' own settings: writing them, checking them and taking them out.

pub mod doctor;
pub mod earlier_entries;
pub mod entry;
pub mod entry_script;
pub mod finder;
pub mod first_guards;
pub mod forms;
mod import;
mod import_check;
pub mod lockdown;
mod other_files;
pub mod plan;
pub mod protection;
mod receipt;
pub mod repair;
mod text_plan;
mod uninstall;

use std::io;

use crate::model::Diagnostic;

#[derive(Debug, thiserror::Error)]
pub enum WiringError {
    #[error(transparent)]
    Settings(#[from] Diagnostic),
    #[error(transparent)]
    Change(#[from] super::change::ChangeError),
    #[error("{0:?} is inside the project, which could replace it; install hookcell outside, and run that one")]
    BinaryInProject(std::path::PathBuf),
    #[error(
        "cannot write the files in ~/.local/state/hookcell through which entries find hookcell: {0}; make that folder writable"
    )]
    Link(io::Error),
}

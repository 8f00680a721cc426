//! A component's way into the settings: making its project, building it, testing it and adding it.

pub mod addition;
pub mod build;
pub mod builtin;
pub mod cases;
pub mod component;
pub mod expectation;
pub mod language;
pub mod package;
mod samples;
pub mod scaffold;
pub mod script_build;
pub mod trial;

use std::io;
use std::path::{Path, PathBuf};

use crate::model::Diagnostic;
use crate::os::Caller;

#[derive(Debug, thiserror::Error)]
pub enum AuthoringError {
    #[error("{0} would not run, so nothing was changed: {1}; add another build, or ask your administrator")]
    Forbidden(String, String),
    #[error("{0}\nNothing was changed. Correct the build, or give it what it takes with --config or --event")]
    FailedTrial(String),
    #[error("cannot {verb} {path:?}: {source}")]
    File { verb: &'static str, path: PathBuf, source: io::Error },
    #[error(transparent)]
    Component(#[from] crate::model::Failure),
    #[error("{0:?} has a manifest that cannot be read ({1}); build it again, or upgrade hookcell")]
    Manifest(PathBuf, component::ManifestError),
    #[error("{0:?} exists already; choose another name")]
    Exists(PathBuf),
    #[error("{0:?} has a hook named \"{1}\" that is not a valid component; remove that, or choose another --name")]
    NameTaken(PathBuf, String),
    #[error("{0:?} has a hook named \"{1}\" that is not the built-in guard; run `hookcell remove {1}` first")]
    NotBuiltin(PathBuf, &'static str),
    #[error("{0:?} is reached through a link; remove the link")]
    Linked(PathBuf),
    #[error("{0:?} is also the module of hook \"{1}\"; give that one a file of its own first")]
    SharedModule(PathBuf, String),
    #[error("{0:?} has no hooks to test; add \"hooks\" to it, name them with --settings, or run `hookcell trust`")]
    NothingToTest(PathBuf),
    #[error(transparent)]
    Build(#[from] build::BuildError),
    #[error(transparent)]
    Script(#[from] script_build::ScriptError),
    #[error("{0:?} cannot name a hook; use a letter followed by letters, digits, - and _, 64 at most")]
    Name(String),
    #[error(transparent)]
    Settings(#[from] Diagnostic),
    #[error(transparent)]
    Package(#[from] super::packages::PackageError),
    #[error(transparent)]
    Change(#[from] super::change::ChangeError),
    #[error(transparent)]
    Load(#[from] crate::runtime::LoadError),
}

fn cannot(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> AuthoringError {
    move |source| AuthoringError::File { verb, path: path.to_owned(), source }
}

fn scratch_folder(caller: &Caller) -> Result<tempfile::TempDir, AuthoringError> {
    let parent = caller.temp_folder();
    tempfile::tempdir_in(parent).map_err(cannot("make a scratch folder in", parent))
}

/// A name that is safe as a file's and as a Cargo package's.
fn check_name(name: &str) -> Result<&str, AuthoringError> {
    let is_fit = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.len() <= 64
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
    if is_fit { Ok(name) } else { Err(AuthoringError::Name(crate::base::text::excerpt(name))) }
}

//! Which programs a component may run, and which file each name stands for.

use std::path::{Path, PathBuf};

use hookcell_protocol::{Capabilities, Grant};
use rustix::fs::Access;

use crate::os::files;
use crate::refusal::NAME_CHARS;
use crate::{Refusal, View, Workspace, text};

/// Why a program does not run.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message says it")]
pub enum ProgramError {
    #[error("running it is not granted")]
    NotGranted,
    #[error("there is no such program outside the project; install it, or grant it by its path")]
    NotFound,
}

/// The file to run for `program`, which `exec` must spell just so.
///
/// A name is never taken from the project, even if `PATH` leads there: the model can write to `node_modules/.bin`.
pub fn find(program: &str, capabilities: &Capabilities, view: &View) -> Result<PathBuf, ProgramError> {
    let workspace = view.workspace();
    if !capabilities.has(&Grant::Exec(program.to_owned())) {
        view.refusals().note(Refusal::Program(text::clip(program.chars(), NAME_CHARS)));
        return Err(ProgramError::NotGranted);
    }
    if program.contains('/') {
        let file = files::absolute(program, &workspace.root, &workspace.home);
        return if is_executable(&file) { Ok(file) } else { Err(ProgramError::NotFound) };
    }
    outside_project(program, workspace).ok_or(ProgramError::NotFound)
}

/// The first program of this name on `PATH` that no project supplies.
fn outside_project(program: &str, workspace: &Workspace) -> Option<PathBuf> {
    let roots: Vec<&Path> =
        workspace.project().into_iter().chain(workspace.other_roots.iter().map(PathBuf::as_path)).collect();
    let meets_project = |file: &Path| {
        let mut meets = false;
        files::resolve_noting(file, |step, _| meets |= roots.iter().any(|root| step.starts_with(root)));
        meets
    };
    let mut candidates = workspace.variables.program_folders().map(|folder| folder.join(program));
    candidates.find(|file| is_executable(file) && !meets_project(file))
}

fn is_executable(file: &Path) -> bool {
    file.is_file() && rustix::fs::access(file, Access::EXEC_OK).is_ok()
}

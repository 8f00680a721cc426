//! `hookcell policy`.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::scope::Scope;
use super::{Result, terminal};
use crate::model::Diagnostic;
use crate::runtime::Options;
use crate::tools::policy_install::{self, Candidate, SystemFolder};
use crate::trust::policy::{self, SYSTEM_FILE};

/// Manage the system's policy
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sudo hookcell policy install ./rollout")]
pub struct Policy {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Check DIR/policy.json, store what it pins, and make it the system's policy in one step
    #[command(after_help = "Example:\n  sudo hookcell policy install ./rollout")]
    Install {
        /// The folder that holds policy.json, and the components that it pins
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// Install it without asking
        #[arg(long, short)]
        yes: bool,
    },
}

impl Policy {
    pub fn run(self, scope: &Scope) -> Result<()> {
        let Action::Install { folder, yes } = self.action;
        let folder = scope.caller.absolute(&folder)?;
        let path = folder.join("policy.json");
        // Under sudo the home may be a user's, whose cache root must neither trust nor fill.
        let scratch = tempfile::tempdir_in(scope.caller.temp_folder())?;
        let project = scratch.path().join("project");
        std::fs::create_dir(&project)?;
        let options = Options { home: Some(scratch.path().into()), project: Some(project), ..scope.options() };
        let stores = options.stores()?;

        let candidate = Candidate::read(&path, &stores)?;
        refuse_errors(&path, &[candidate.settings.faults.clone(), candidate.unpinned_modules()].concat())?;
        let mut out = terminal::stdout();
        let digest = candidate.digest();
        let in_force = || Candidate::read(Path::new(SYSTEM_FILE), &stores).ok();
        let before = in_force();
        let is_same = before.as_ref().is_some_and(|before| before.digest() == digest);
        if !is_same && !yes {
            let old_text = before.as_ref().map_or("", |before| &before.document.text);
            terminal::diff(&mut out, old_text, &candidate.document.text)?;
            terminal::confirm("Make this the policy of every user of this machine?", false, "--yes")?;
        }

        let system = SystemFolder::lock()?;
        super::packages::fetching(Some(&policy_install::package_store()), &folder, &stores, |from| {
            candidate.store_packages(&system, from)
        })?;
        candidate.store_modules(&system)?;
        let components = options.components();
        let mistakes = terminal::wait_for("Compiling what the policy pins", candidate.mistakes(&components, &stores))?;
        refuse_errors(&path, &mistakes)?;
        let previous = in_force();
        let is_sound = policy::check_owners(Path::new(SYSTEM_FILE)).is_ok();
        let is_current = is_sound && previous.as_ref().is_some_and(|previous| previous.digest() == digest);
        candidate.swap_in(&system, previous.as_ref())?;
        writeln!(out, "{} {digest}.", if is_current { "Unchanged: the policy is" } else { "Installed the policy" })?;
        Ok(())
    }
}

fn refuse_errors(path: &Path, found: &[Diagnostic]) -> Result<()> {
    found.iter().try_for_each(|diagnostic| terminal::diagnostic(&mut anstream::stderr(), diagnostic))?;
    match found.iter().filter(|diagnostic| diagnostic.is_error).count() {
        0 => Ok(()),
        errors => {
            Err(format!("{path:?} has {}, so the policy was not changed", terminal::count(errors, "error")).into())
        }
    }
}

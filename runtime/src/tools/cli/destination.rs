//! Which settings file a command changes, and the one way to change it: under its lock, keeping its approval.

use std::io::Write;
use std::path::PathBuf;

use super::scope::Scope;
use super::{Error, Result, terminal};
use crate::base::Digest;
use crate::model::Source;
use crate::runtime::Options;
use crate::store::Stores;
use crate::tools::authoring::addition::Target;
use crate::tools::change::{Change, Lock};
use crate::tools::edit::Editor;
use crate::trust::{ProjectFolder, Proposal};

/// `--project`, where it also picks the project's file. It takes the place of the global flag.
#[derive(clap::Args)]
pub struct InProject {
    /// Change the project's settings instead of yours
    #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = SEARCH)]
    pub project: Option<PathBuf>,
}

/// Stands for `--project` without a folder. No path has this in it.
const SEARCH: &str = "\0";

impl InProject {
    pub fn options(&self, scope: &Scope) -> Options {
        Options { project: self.project.clone().filter(|folder| folder.as_os_str() != SEARCH), ..scope.options() }
    }
}

#[derive(clap::Args)]
pub struct Destination {
    #[command(flatten)]
    pub in_project: InProject,
    /// Change the project's settings.local.json
    #[arg(long)]
    local: bool,
    /// Change your own settings
    #[arg(long, conflicts_with = "local")]
    user: bool,
}

impl Destination {
    /// The file that the flags name, or with no flag, the user's and then the project's. There is at least one.
    pub fn candidates(&self, scope: &Scope) -> Result<Vec<SettingsFile>> {
        let stores = self.in_project.options(scope).stores()?;
        Lock::recover(&stores)?;
        let paths = self.paths(scope, &stores)?;
        Ok(paths.into_iter().map(|(source, path)| SettingsFile { source, path, stores: stores.clone() }).collect())
    }

    /// The file that something is added to.
    pub fn file(&self, scope: &Scope) -> Result<SettingsFile> {
        Ok(self.candidates(scope)?.remove(0))
    }

    fn paths(&self, scope: &Scope, stores: &Stores) -> Result<Vec<(Source, PathBuf)>> {
        match &scope.settings[..] {
            [] => {}
            [file] => return Ok(vec![(Source::Settings, scope.caller.absolute(file)?)]),
            _ => return Err("only one file can be changed; give --settings once".into()),
        }
        let user = vec![(Source::User, stores.user_file())];
        if self.user {
            return Ok(user);
        }
        let mut project = stores.project_files();
        if !self.local && self.in_project.project.is_none() {
            return Ok([user, project].concat());
        }
        if project.is_empty() {
            return Err(format!("{:?} is not a project; run this inside one", stores.places.root).into());
        }
        if self.local {
            project.retain(|(source, _)| *source == Source::Local);
        }
        Ok(project)
    }
}

/// One of hookcell's own settings files.
pub struct SettingsFile {
    pub source: Source,
    pub path: PathBuf,
    /// Rooted at its project.
    pub stores: Stores,
}

impl SettingsFile {
    pub fn of_user(stores: &Stores) -> Self {
        Self { source: Source::User, path: stores.user_file(), stores: stores.clone() }
    }

    /// For a look, or for a draft of a change.
    pub fn open(&self) -> Result<Target<'_>> {
        Ok(Target::open(self.source, &self.path, &self.stores)?)
    }

    /// Reads the file under its lock, and makes the change that `edit` works out.
    pub fn change(&self, edit: impl FnOnce(&mut Target<'_>) -> Result<Change>) -> Result<()> {
        let lock = Lock::take(&[&self.path], &self.stores)?;
        let mut target = self.open()?;
        let change = edit(&mut target)?;
        apply_keeping_trust(&change, Some((self.source, &target.editor)), &lock, &self.stores)
    }

    pub fn changed_meanwhile(&self) -> Error {
        format!("{:?} changed meanwhile, so it was left as it is; run the command again", self.path).into()
    }
}

/// Makes a change, of which `settings` is the part in one of hookcell's own files.
///
/// If that is a project's and was approved as it stood, so is the change, which the user has just made. The approval
/// comes before the next step, so a hook that moves here is in force before it leaves its old place.
pub fn apply_keeping_trust(
    change: &Change,
    settings: Option<(Source, &Editor)>,
    lock: &Lock<'_>,
    stores: &Stores,
) -> Result<()> {
    let Some((source, editor)) = settings.filter(|(source, _)| source.is_in_project()) else {
        return Ok(change.apply(lock, |_| Ok(()))?);
    };
    let proposal = || Proposal::gather_only(&ProjectFolder::own(stores), &[source]);
    let is_approved = || proposal().is_ok_and(|proposal| proposal.files[0].is_unchanged());
    let is_own_text =
        |after: &Proposal| after.files[0].now.as_ref().is_none_or(|now| now.0.text == Digest::of(editor.text()));
    let was_approved = is_approved();
    let approve = || match proposal() {
        Ok(after) if was_approved && is_own_text(&after) => after.approve(),
        _ => Ok(()),
    };
    change.apply(lock, |changed| if changed == editor.path { approve() } else { Ok(()) })?;
    if !is_approved() {
        let advice = "The file has other hooks that are not approved. Run `hookcell trust` for the change to count.";
        writeln!(terminal::stdout(), "{advice}")?;
    }
    Ok(())
}

/// No lock is held while a person is asked, so the change is worked out again afterwards. It must be what they saw.
pub fn check_still_as_shown(shown: &[u8], now: &[u8], was_asked: bool) -> Result<()> {
    if was_asked && shown != now {
        return Err("the files changed while you were asked, so nothing was changed; run the command again".into());
    }
    Ok(())
}

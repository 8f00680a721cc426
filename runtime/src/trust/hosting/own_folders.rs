//! Under lock-down, which folders are the user's own.
//!
//! A project can set an agent's variables, so at a dispatch they do not say where the user's hooks, approvals or
//! compiled code are. The home is the account's, and a folder is moved only as `hookcell trust` has noted in that home.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::agents::file;
use crate::agents::hosting::Hosting;
use crate::base::text;
use crate::model::Profile;
use crate::os::{BaseFolder, Caller, account, files, git};

const VERSION: u32 = 1;

/// The variables with which the user moves folders, as they were in the user's own shell.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct MovedFolders {
    version: u32,
    variables: BTreeMap<String, PathBuf>,
}

/// A caller whose variables name the user's own folders.
pub struct OwnFolders {
    pub caller: Caller,
    /// One for each variable that the agent sent and that does not count.
    pub notices: Vec<String>,
}

impl OwnFolders {
    /// `start` is where the agent works.
    pub fn of(sent: &Caller, agent: &Hosting, start: &Path) -> Self {
        let home = home(sent, agent, start);
        let mut own = home.as_deref().map(MovedFolders::read).unwrap_or_default().variables;
        let mut notices = Vec::new();
        let movers = home.as_deref().map(|home| movers(agent, home)).unwrap_or_default();
        for (name, usual) in &movers {
            let is_ignored = sent.path_variable(name).is_some_and(|value| value != own.get(*name).unwrap_or(usual));
            // Another cache costs only time.
            if is_ignored && *name != BaseFolder::CACHE.variable {
                notices.push(format!(
                    "Under lock-down, {name} moves nothing until you confirm it; if you set it yourself, run \
                     `hookcell trust` in the same shell"
                ));
            }
        }
        if let Some(home) = &home
            && sent.home().is_some_and(|sent| sent != home && files::resolve(sent) != files::resolve(home))
        {
            let shown = text::visible(&home.to_string_lossy()).into_owned();
            notices.push(format!("Under lock-down, your hooks and approvals are those in {shown}, whatever HOME says"));
        }

        own.retain(|name, _| movers.iter().any(|(mover, _)| mover == name));
        own.extend(home.map(|home| ("HOME".to_owned(), home)));
        let is_kept = |name: &std::ffi::OsStr| name != "HOME" && movers.iter().all(|(mover, _)| name != *mover);
        let kept = sent.variables().filter(|(name, _)| is_kept(name)).map(|(name, value)| (name.into(), value.into()));
        let added = own.into_iter().map(|(name, value)| (OsString::from(name), OsString::from(value)));
        Self { caller: Caller::new(kept.chain(added), sent.folder().unwrap_or(start)), notices }
    }
}

/// The variables that move a folder, each with the value that moves nothing.
fn movers(agent: &Hosting, home: &Path) -> Vec<(&'static str, PathBuf)> {
    let folders = &agent.agent.folders;
    let mut movers = Vec::from([BaseFolder::STATE, BaseFolder::CACHE].map(|base| (base.variable, base.usual(home))));
    movers.extend(folders.moved_by.iter().map(|&(name, _)| (name, home.join(folders.user))));
    movers.extend(agent.plugins.moved_by.map(|name| (name, home.join(folders.user).join("plugins"))));
    movers
}

/// The account's. Where that has never been used, as in many containers, it is `HOME`, unless the project chose that.
fn home(sent: &Caller, agent: &Hosting, start: &Path) -> Option<PathBuf> {
    let marks = [agent.agent.folders.user, Profile::Hookcell.user_folder()];
    let is_in_use = |home: &&Path| marks.iter().any(|mark| home.join(mark).exists());
    let of_variable = || sent.home().filter(|home| !may_be_projects_choice(home, agent, start));
    account::home().filter(is_in_use).or_else(of_variable).or(account::home()).map(Path::to_owned)
}

fn may_be_projects_choice(home: &Path, agent: &Hosting, start: &Path) -> bool {
    let home = files::resolve(home);
    let start = files::resolve(start);
    let mut folders = start.ancestors();
    folders.any(|folder| {
        let is_project = git::is_checkout(folder) || (folder == start && folder != home);
        let mut settings =
            agent.project_paths(folder).into_iter().filter_map(|(_, path)| file::read_value(&path).ok()?);
        (is_project && home.starts_with(folder)) || settings.any(|settings| !settings["env"]["HOME"].is_null())
    })
}

impl MovedFolders {
    fn path(home: &Path) -> PathBuf {
        home.join(Profile::Hookcell.user_folder()).join("folders.json")
    }

    /// What is missing or damaged moves nothing.
    fn read(home: &Path) -> Self {
        let parse = |text: String| serde_json::from_str::<Self>(&text).ok();
        let read = file::read_text(&Self::path(home)).ok().flatten().and_then(parse);
        read.filter(|moved| moved.version == VERSION).unwrap_or_default()
    }
}

/// What `hookcell trust` would note of the shell that it runs in.
pub struct FolderProposal {
    path: PathBuf,
    moved: MovedFolders,
}

impl FolderProposal {
    /// `None` if that is noted already.
    pub fn gather(caller: &Caller, agents: &[&Hosting]) -> Option<Self> {
        let home = caller.home().filter(|_| !agents.is_empty())?;
        let mut variables = BTreeMap::new();
        for (name, usual) in agents.iter().flat_map(|agent| movers(agent, home)) {
            let value = caller.path_variable(name).filter(|value| value.is_absolute() && *value != usual);
            variables.extend(value.map(|value| (name.to_owned(), value.to_owned())));
        }
        let is_new = variables != MovedFolders::read(home).variables;
        is_new.then(|| Self { path: MovedFolders::path(home), moved: MovedFolders { version: VERSION, variables } })
    }

    pub fn variables(&self) -> &BTreeMap<String, PathBuf> {
        &self.moved.variables
    }

    pub fn approve(self) -> io::Result<()> {
        files::replace(&self.path, &serde_json::to_vec_pretty(&self.moved)?, 0o600)
    }
}

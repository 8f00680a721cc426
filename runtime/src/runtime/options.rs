//! What to load, and how to run it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::LoadError;
use crate::agents::Agent;
use crate::agents::hosting::Hosting;
use crate::backend::wasm::{Components, Lifetime};
use crate::base::Digest;
use crate::model::Profile;
use crate::os::{Caller, Places, Start};
use crate::store::Stores;
use crate::trust::hosting::OwnFolders;

/// Options for [`Runtime::load`](crate::runtime::Runtime::load).
///
/// The defaults are the `hookcell` profile, the project around the working directory, and no deadline.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[must_use]
pub struct Options {
    pub(crate) profile: Profile,
    pub(crate) project: Option<PathBuf>,
    pub(crate) search_from: Option<PathBuf>,
    pub(crate) settings: Vec<PathBuf>,
    pub(crate) policies: Vec<PathBuf>,
    pub(crate) trust_project: bool,
    pub(crate) home: Option<PathBuf>,
    pub(crate) binary: Option<PathBuf>,
    pub(crate) deadline: Option<Duration>,
    /// The agent that calls hookcell as a command hook.
    pub(crate) agent: Option<String>,
    /// The agents whose own hooks are hosted. With `agent`, it is a dispatch under lock-down.
    pub(crate) hosted_agents: Vec<String>,
    /// The id of the session whose skills count, in a dispatch under lock-down.
    pub(crate) session: Option<String>,
    /// See [`Stores::one_of_entries`].
    pub(crate) one_of_entries: Option<Digest>,
    /// Loading notes nothing, in the state folder or in the cache.
    pub(crate) reads_only: bool,
    /// A reviewer tries what policies have yet to approve, so their say in that is set aside. No dispatch has this.
    pub(crate) is_review: bool,
    pub(crate) purpose: Purpose,
    /// A child process finds its own.
    #[serde(skip)]
    pub(crate) caller: Option<Caller>,
}

/// What a runtime is for.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Purpose {
    /// It answers any number of events.
    #[default]
    ManyEvents,
    /// The process ends after one event, so nothing is worth preparing for a second.
    OneEvent,
    /// Hooks run for real, but nothing is logged or paused, and their state goes in `scratch`.
    Test { scratch: PathBuf },
    /// Like a test, and nothing may have a side effect: only sandboxed hooks run, and no write lasts.
    Replay { scratch: PathBuf },
}

impl Purpose {
    /// What takes the place of the state folder for all but approvals, so that a trial leaves no trace.
    pub fn scratch(&self) -> Option<&Path> {
        match self {
            Self::ManyEvents | Self::OneEvent => None,
            Self::Test { scratch } | Self::Replay { scratch } => Some(scratch),
        }
    }

    /// A test or a replay.
    pub fn is_trial(&self) -> bool {
        self.scratch().is_some()
    }

    pub fn allows_side_effects(&self) -> bool {
        !matches!(self, Self::Replay { .. })
    }
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Picks the settings files, the default timeout and the events that can block.
    pub fn profile(mut self, profile: Profile) -> Self {
        self.profile = profile;
        self
    }

    /// Names the project, instead of searching upward from the working directory.
    pub fn project(mut self, folder: impl Into<PathBuf>) -> Self {
        self.project = Some(folder.into());
        self
    }

    /// Loads this file in place of the user's and the project's. Call again to add more.
    pub fn settings_file(mut self, file: impl Into<PathBuf>) -> Self {
        self.settings.push(file.into());
        self
    }

    /// Adds a policy below the administrator's, which always applies. Call again to add more.
    pub fn policy_file(mut self, file: impl Into<PathBuf>) -> Self {
        self.policies.push(file.into());
        self
    }

    /// Runs the project's hooks without `hookcell trust`, for an agent that has asked the user itself.
    pub fn trust_project(mut self, trusted: bool) -> Self {
        self.trust_project = trusted;
        self
    }

    /// Keeps user settings, cache and state under this folder, ignoring `HOME` and the XDG variables.
    pub fn home(mut self, folder: impl Into<PathBuf>) -> Self {
        self.home = Some(folder.into());
        self
    }

    /// The `hookcell` binary of the same version, used to compile components in a child process.
    ///
    /// Without it they compile on a thread of this process, which cannot be stopped or held to a
    /// memory limit: a hostile component can then use up the embedder's time and memory.
    pub fn binary(mut self, path: impl Into<PathBuf>) -> Self {
        self.binary = Some(path.into());
        self
    }

    /// Bounds each whole dispatch. A tool call whose hooks have not all answered by then is blocked.
    pub fn deadline(mut self, limit: Duration) -> Self {
        self.deadline = Some(limit);
        self
    }

    /// Whose environment and working folder count. By default, this process's own at each load.
    pub fn caller(mut self, caller: Caller) -> Self {
        self.caller = Some(caller);
        self
    }

    pub(crate) fn calling_agent(&self) -> Option<&'static Agent> {
        self.agent.as_deref().and_then(Agent::named)
    }

    /// Names the agent that called, which may have used the entry of another.
    pub(crate) fn set_sender(&mut self, agent: &Agent) {
        self.agent = Some(agent.name.into());
        let named = agent.project_variable.and_then(|variable| self.caller.as_ref()?.path_variable(variable.name));
        self.search_from = named.map(PathBuf::from).or(self.search_from.take());
    }

    /// Finds the folders, without reading any settings.
    pub(crate) fn stores(&self) -> Result<Stores, LoadError> {
        let start = match &self.project {
            Some(folder) if self.purpose.allows_side_effects() => Start::Named(folder),
            Some(folder) => Start::Recorded(folder),
            None => Start::Search {
                from: self.search_from.as_deref().unwrap_or(Path::new(".")),
                settings_folder: self.profile.project_folder(),
            },
        };
        let caller = self.own_folders().map_or_else(|| self.sent_caller(), |own| own.caller);
        let mut stores = Stores::new(Places::find(caller, self.home.as_deref(), start)?, self.profile);
        stores.one_of_entries = self.one_of_entries;
        Ok(stores)
    }

    fn sent_caller(&self) -> Caller {
        self.caller.clone().unwrap_or_else(Caller::current)
    }

    /// `None` but for a dispatch under lock-down, where variables do not say which folders are the user's.
    pub(crate) fn own_folders(&self) -> Option<OwnFolders> {
        let agent = Hosting::of(self.hosted_agents.first().filter(|_| self.agent.is_some())?)?;
        let sent = self.sent_caller();
        let start = self.search_from.as_deref().or(sent.folder().ok()).unwrap_or(Path::new("/"));
        Some(OwnFolders::of(&sent, agent, start))
    }

    pub(crate) fn components(&self) -> Components {
        let lifetime = if self.purpose == Purpose::OneEvent { Lifetime::OneEvent } else { Lifetime::Long };
        Components::new(lifetime, self.binary.clone())
    }
}

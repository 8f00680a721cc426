//! The flags that say which settings a command is about.

use std::path::PathBuf;

use clap::builder::PossibleValue;

use crate::agents::hosting::Hosting;
use crate::agents::{self, Agent};
use crate::model::Profile;
use crate::os::{self, Caller};
use crate::runtime::{Options, Runtime};
use crate::trust::hosting;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Settings")]
pub struct Scope {
    /// Which settings files to read
    #[arg(long, global = true, value_enum, default_value_t)]
    pub profile: Profile,
    /// Read this file instead of the user's and the project's; repeat to add more
    #[arg(long, global = true, value_name = "FILE")]
    pub settings: Vec<PathBuf>,
    /// Add a policy below the administrator's; repeat to add more
    #[arg(long, global = true, value_name = "FILE")]
    pub policy: Vec<PathBuf>,
    /// The project, instead of searching upward for it
    #[arg(long, global = true, value_name = "DIR")]
    pub project: Option<PathBuf>,
    /// Run the project's hooks unapproved; for an agent that has asked the user itself
    #[arg(long, global = true)]
    pub trust_project: bool,
    #[arg(skip = Caller::current())]
    pub caller: Caller,
    /// See [`Options::is_review`].
    #[arg(skip)]
    pub is_review: bool,
}

impl Scope {
    /// What no flags mean.
    pub fn new(caller: Caller) -> Self {
        Self {
            profile: Profile::default(),
            settings: Vec::new(),
            policy: Vec::new(),
            project: None,
            trust_project: false,
            caller,
            is_review: false,
        }
    }

    pub fn options(&self) -> Options {
        self.options_for(None)
    }

    /// The search for the project starts where the agent says that it is.
    pub fn options_for(&self, agent: Option<&Agent>) -> Options {
        let variables = agents::project_variables(agent);
        Options {
            profile: self.profile,
            project: self.project.clone(),
            search_from: variables.iter().find_map(|name| self.caller.path_variable(name)).map(PathBuf::from),
            settings: self.settings.clone(),
            policies: self.policy.clone(),
            trust_project: self.trust_project,
            binary: os::own_program().ok(),
            agent: agent.map(|agent| agent.name.into()),
            caller: Some(self.caller.clone()),
            is_review: self.is_review,
            ..Options::default()
        }
    }

    /// The agents that are locked down, unless the flags choose other settings than agents call hookcell with.
    pub fn hosted_agents(&self) -> Vec<&'static Hosting> {
        if self.profile == Profile::Hookcell && self.settings.is_empty() { hosting::locked_down() } else { Vec::new() }
    }

    /// With the hooks that are hosted.
    pub fn options_with_hosted(&self) -> Options {
        Options {
            hosted_agents: self.hosted_agents().iter().map(|hosting| hosting.agent.name.into()).collect(),
            ..self.options()
        }
    }

    pub fn load(&self) -> super::Result<Runtime> {
        Ok(Runtime::load(self.options_with_hosted())?)
    }
}

impl clap::ValueEnum for Profile {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Hookcell, Self::Lingma, Self::QoderCn]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let user = self.user_folder();
        let project = self.project_folder();
        let seconds = self.default_timeout().as_secs();
        Some(PossibleValue::new(self.name()).help(format!("~/{user} and {project}/; {seconds} s")))
    }
}

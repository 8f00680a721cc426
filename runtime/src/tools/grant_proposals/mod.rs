//! Works out the grants that a package's command hooks need, so that nobody has to by hand.
//!
//! The hooks may be hostile, and choose what they are seen to need. So each proposal is judged by what it would allow,
//! never by what a hook did with it. A host's name can spell out what a hook has read, so no host is proposed from a
//! trial that read more than is granted.

mod contents;
mod history;
mod needs;
mod own_places;
mod play;
mod proposals;
pub mod requests;
pub mod session;
mod source;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hookcell_protocol::{Capabilities, Grant, PathGrant};

pub use self::contents::is_a_tools_folder;
pub use self::history::History;
use self::needs::Needs;
pub use self::own_places::is_narrow;
use self::play::{Play, Time};
pub use self::proposals::Proposal;
use self::session::Session;
use crate::backend::command::Liberty;
use crate::backend::confine;
use crate::base::text;
use crate::model::{CommandHandler, Exit, Failure, Handler, Hindrance, Hook, Sandbox};
use crate::os::Places;
use crate::pipeline::doubt;
use crate::runtime::Runtime;

/// Without a host, these would try again for seconds.
const NO_RETRIES: [&str; 3] = ["UV_HTTP_RETRIES", "npm_config_fetch_retries", "PIP_RETRIES"];

/// Some of a package's hooks, by their places in it.
pub type Members = BTreeSet<usize>;

/// Hooks that share one set of grants.
pub struct Package<'a> {
    /// What its own files and variables would be named after. It may be empty.
    pub name: String,
    /// At least one.
    pub hooks: Vec<&'a Hook>,
    /// What its entry grants already.
    pub granted: Capabilities,
    /// If not, that entry may be a stranger's word, and counts for nothing in a trial.
    pub is_approved: bool,
}

/// What hinders some hooks and is never proposed: a secret, or what no grant gives.
#[derive(Clone)]
pub struct Closed {
    pub hindrance: Hindrance,
    pub members: Members,
}

/// What was found out, but for what the grants and each `without` have settled.
#[derive(Default)]
pub struct Findings {
    pub proposals: Vec<Proposal>,
    pub closed: Vec<Closed>,
    /// Missing folders that a hook makes before its work, in a place that no grant opens. Empty, they do no harm.
    pub folders: Vec<PathBuf>,
    /// The hooks that listen, or leave a process running.
    pub daemons: Members,
}

/// How one playing of the session went.
#[derive(Default)]
pub struct Played {
    pub trials: usize,
    /// For lack of time.
    pub left_out: usize,
    /// The hooks that went wrong, each with how its first such trial ended.
    pub failures: Vec<(usize, String)>,
}

/// One package's review. No trial has a lasting effect or a secret.
pub struct Review<'a> {
    package: &'a Package<'a>,
    history: &'a History,
    runtime: &'a Runtime,
    needs: Needs,
    /// The hooks that were refused a host.
    want_hosts: Members,
}

impl<'a> Review<'a> {
    /// Starts from what the log and the hooks' text show.
    pub fn new(package: &'a Package<'a>, history: &'a History, runtime: &'a Runtime) -> Self {
        let mut needs = Needs::default();
        for (member, hook, handler) in package.commands() {
            needs.add_source(handler, member, runtime.places_of(hook));
        }
        Self { package, history, runtime, needs, want_hosts: Members::new() }
    }

    fn places(&self) -> &'a Places {
        self.runtime.places_of(self.package.hooks[0])
    }

    /// Whether the log or the text shows a need that is not settled.
    pub fn has_open_need(&self) -> bool {
        let (package, places) = (self.package, self.places());
        let is_hindered = |hook: &&Hook| {
            let mut logged =
                self.history.refusals_of(hook).iter().filter_map(Hindrance::logged).chain(doubt::unhosted(hook));
            logged.any(|hindrance| package.is_open(&hindrance, hook, places))
        };
        self.needs.grants.iter().any(|grant| !package.is_settled(grant, places))
            || package.hooks.iter().any(is_hindered)
    }

    /// Plays the session with no network. The hooks may read all but secrets.
    pub async fn play(&mut self, progress: &dyn Fn(usize, usize)) -> Result<Played, Failure> {
        if let Some(obstacle) = confine::obstacle() {
            let is_unconfined = self.package.commands().any(|(_, hook, _)| hook.rules.sandbox.is_none());
            return if is_unconfined { Err(obstacle.into()) } else { Ok(Played::default()) };
        }
        for (member, hook, _) in self.package.commands() {
            self.history.refusals_of(hook).iter().for_each(|refusal| self.needs.add_logged(refusal, member));
        }
        let hooks = self.package.commands().map(|(member, hook, _)| (member, tried(hook, &[], Time::OFFLINE)));
        self.play_to(&hooks.collect::<Vec<_>>(), Time::OFFLINE, Liberty::ReadsFreely, progress).await
    }

    /// Whether some hook has been refused a host.
    pub fn wants_hosts(&self) -> bool {
        !self.want_hosts.is_empty()
    }

    /// Plays it again to the hooks that were refused a host. They read only what is granted or accepted, and connect
    /// only once a host has been accepted.
    pub async fn play_online(
        &mut self,
        accepted: &[Grant],
        progress: &dyn Fn(usize, usize),
    ) -> Result<Played, Failure> {
        let is_host = |grant: &Grant| matches!(grant, Grant::Net(_));
        let has_host = accepted.iter().any(is_host);
        let granted_to = |hook: &Hook| {
            let held = hook.capabilities().filter(|_| self.package.is_approved).map_or(&[][..], Capabilities::grants);
            held.iter().filter(|grant| has_host || !is_host(grant)).chain(accepted).cloned().collect::<Vec<_>>()
        };
        let wanting = self.want_hosts.iter().map(|&member| (member, self.package.hooks[member]));
        let time = if has_host { Time::ONLINE } else { Time::HOSTS };
        let hooks: Vec<_> = wanting.map(|(member, hook)| (member, tried(hook, &granted_to(hook), time))).collect();
        self.play_to(&hooks, time, Liberty::ReachesHosts, progress).await
    }

    async fn play_to(
        &mut self,
        hooks: &[(usize, Hook)],
        time: Time,
        liberty: Liberty,
        progress: &dyn Fn(usize, usize),
    ) -> Result<Played, Failure> {
        let (places, mut played) = (self.places(), Played::default());
        let no_session = |cause| Failure::error(format!("cannot make up a session: {cause}"));
        // A new one each time, as a hook may have copied into the last whatever it could read.
        let layer = &session::layer(places).map_err(no_session)?;
        let session = Session::new(places).map_err(no_session)?;
        let steps = session.steps(&hooks.iter().map(|(_, hook)| hook.event.as_str()).collect::<Vec<_>>());
        let play = Play { hooks, layer, time, liberty, runtime: self.runtime };
        let left_out = play.run(&steps, self.history, progress, |trial| {
            let (member, run) = (trial.member, &trial.outcome.run);
            let Handler::Command(handler) = &self.package.hooks[member].handler else { return };
            self.needs.add_trial(&trial, handler, layer, places);
            played.trials += 1;
            if !trial.outcome.heard.wanted_network.is_empty() {
                self.want_hosts.insert(member);
            }
            if let Exit::Failed(failure) = &run.exit
                && played.failures.iter().all(|(known, _)| *known != member)
            {
                played.failures.push((member, text::excerpt(&format!("{failure} {}", run.log.trim()))));
            }
        });
        played.left_out = left_out.await;
        Ok(played)
    }

    pub fn findings(&self) -> Findings {
        let (package, places) = (self.package, self.places());
        let (mut proposals, mut closed) = match confine::obstacle() {
            None => proposals::of(&self.needs, package, places),
            Some(obstacle) => {
                let hindrance = Hindrance::unconfinable(&Failure::from(obstacle).cause);
                let members = package.commands().map(|(member, ..)| member).collect();
                (Vec::new(), vec![Closed { hindrance, members }])
            }
        };
        for (member, hook) in package.hooks.iter().enumerate() {
            closed.extend(doubt::unhosted(hook).map(|hindrance| Closed { hindrance, members: [member].into() }));
        }
        proposals.retain(|proposal| !package.is_settled(&proposal.grant, places));
        for Closed { hindrance, members } in &mut closed {
            members.retain(|member| package.is_open(hindrance, package.hooks[*member], places));
        }
        closed.retain(|closed| !closed.members.is_empty());
        let folders = self.needs.empty_folders.iter().filter(|folder| !folder.exists()).cloned().collect();
        Findings { proposals, closed, folders, daemons: self.needs.daemons.clone() }
    }
}

impl<'a> Package<'a> {
    pub fn commands(&self) -> impl Iterator<Item = (usize, &'a Hook, &'a CommandHandler)> {
        self.hooks.iter().enumerate().filter_map(|(member, hook)| match &hook.handler {
            Handler::Command(handler) => Some((member, *hook, handler)),
            _ => None,
        })
    }

    fn is_open(&self, hindrance: &Hindrance, hook: &Hook, places: &Places) -> bool {
        // Only the very grant opens a secret.
        let is_lifted = |grant: &Grant| {
            if hindrance.refusal.is_of_secret() { self.granted.has(grant) } else { self.holds(grant) }
        };
        !hindrance.grant.as_ref().is_some_and(is_lifted) && !hook.rules.without.covers(hindrance, places)
    }

    fn is_settled(&self, grant: &Grant, places: &Places) -> bool {
        let is_done_without = |lack| self.commands().all(|(_, hook, _)| hook.rules.without.covers(&lack, places));
        self.holds(grant) || Hindrance::lack_of(grant, places).is_some_and(is_done_without)
    }

    fn holds(&self, grant: &Grant) -> bool {
        let origin = &self.hooks[0].origin;
        let is_given = (origin.hosted.is_some() || origin.pinned.is_some()) && *grant == Grant::Write(PathGrant::State);
        is_given || self.granted.includes(grant)
    }
}

/// The hook with only these grants, as far as a policy allows them. It has a state, for a script that counts on one.
fn tried(hook: &Hook, granted: &[Grant], time: Time) -> Hook {
    let mut tried = hook.clone();
    let is_allowed = |grant: &&Grant| !hook.rules.denies(grant);
    let capabilities = granted.iter().filter(is_allowed).cloned().chain([Grant::Write(PathGrant::State)]).collect();
    let hidden = hook.rules.sandbox.as_ref().and_then(|own| own.hidden.clone());
    tried.rules.sandbox = Some(Sandbox { capabilities, hidden });
    tried.timeout = time.trial;
    if let Handler::Command(handler) = &mut tried.handler {
        handler.env.extend(NO_RETRIES.map(|name| (name.into(), "0".into())));
    }
    tried
}

fn is_in_project(path: &Path, places: &Places) -> bool {
    places.project().is_some_and(|project| path.starts_with(project))
}

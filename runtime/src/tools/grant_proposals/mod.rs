//! Works out the grants that a command hook needs, so that nobody has to by hand.
//!
//! The hook may be hostile, and chooses what it is seen to need. So each proposal is judged by what it would allow,
//! never by what the hook did with it.

mod data_paths;
pub mod events;
mod lasting;
mod needs;
mod proposals;

use std::time::Duration;

use hookcell_protocol::{Capabilities, Grant, PathGrant};

pub use self::needs::History;
use self::needs::Needs;
pub use self::proposals::Proposal;
use crate::backend::confine;
use crate::base::text;
use crate::model::{CommandHandler, Exit, Failure, Hindrance, Hook, Sandbox};
use crate::os::Places;
use crate::runtime::Runtime;

/// Enough for a linter, and short enough to try a dozen events.
const TRIAL_TIME: Duration = Duration::from_secs(15);

/// What was found out about one hook, but for what its `without` has settled.
#[derive(Default)]
pub struct Findings {
    /// What it needs beyond the grants that it has.
    pub proposals: Vec<Proposal>,
    /// What hinders it and is never proposed: secrets, and what no grant gives.
    pub closed: Vec<Hindrance>,
    pub events_tried: usize,
    /// How the first trial that went wrong ended.
    pub first_failure: Option<String>,
}

impl Findings {
    /// For a hook that cannot run here at all.
    pub fn without_trial(cause: Hindrance, hook: &Hook) -> Self {
        let is_open = !hook.rules.without.has(cause.without());
        Self { closed: Vec::from_iter(is_open.then_some(cause)), ..Self::default() }
    }
}

/// Tries the hook on recorded and made-up events, with no lasting effect, no secrets and no network.
pub async fn examine(
    hook: &Hook,
    handler: &CommandHandler,
    granted: &Capabilities,
    history: &History,
    runtime: &Runtime,
) -> Result<Findings, Failure> {
    if let Some(obstacle) = confine::obstacle() {
        let failure = Failure::from(obstacle);
        if hook.rules.sandbox.is_none() {
            return Err(failure);
        }
        return Ok(Findings::without_trial(Hindrance::unconfinable(&failure.cause), hook));
    }
    let places = runtime.places_of(hook);
    let made_up =
        events::MadeUp::new(places).map_err(|cause| Failure::error(format!("cannot make up events: {cause}")))?;
    let events = [history.events_for(hook), made_up.events_for(hook, places)].concat();
    let (mut needs, mut first_failure) = (Needs::default(), None);
    // The trial starts from no grants. It has a state, for a script that counts on one.
    let mut tried = hook.clone();
    tried.rules.sandbox =
        Some(Sandbox { capabilities: [Grant::Write(PathGrant::State)].into_iter().collect(), hidden: None });
    tried.timeout = hook.timeout.min(TRIAL_TIME);
    for event in &events {
        let trial = runtime.learn(&tried, handler, event.clone()).await;
        needs.add_trial(&trial, event, places);
        if let Exit::Failed(failure) = &trial.run.exit {
            first_failure.get_or_insert_with(|| text::excerpt(&format!("{failure} {}", trial.run.log.trim())));
        }
    }
    for refusal in history.refusals_of(hook) {
        needs.add_logged(refusal, places);
    }
    needs.add_source(handler, places);
    needs.set_aside_what_no_grant_opens(places);
    let mut proposals = proposals::narrowest(&needs, hook, runtime);
    proposals.retain(|proposal| !is_settled(&proposal.grant, hook, granted, places));
    proposals.extend(proposals::safeguards(&proposals));
    let closed = needs.closed.into_values().filter(|hindrance| is_open(hindrance, hook, granted, places)).collect();
    Ok(Findings { proposals, closed, events_tried: events.len(), first_failure })
}

/// Whether the log or its text shows a need that is neither granted nor in its `without`.
pub fn has_open_need(
    hook: &Hook,
    handler: &CommandHandler,
    granted: &Capabilities,
    history: &History,
    runtime: &Runtime,
) -> bool {
    let (mut needs, places) = (Needs::default(), runtime.places_of(hook));
    needs.add_source(handler, places);
    let mut logged = history.refusals_of(hook).iter().filter_map(Hindrance::logged);
    needs.grants.iter().any(|grant| !is_settled(grant, hook, granted, places))
        || logged.any(|hindrance| is_open(&hindrance, hook, granted, places))
}

fn is_open(hindrance: &Hindrance, hook: &Hook, granted: &Capabilities, places: &Places) -> bool {
    // Only the very grant opens a secret.
    let is_lifted =
        |grant: &Grant| if hindrance.refusal.is_of_secret() { granted.has(grant) } else { is_covered(grant, granted) };
    !hindrance.grant.as_ref().is_some_and(is_lifted) && !hook.rules.without.covers(hindrance, places)
}

fn is_settled(grant: &Grant, hook: &Hook, granted: &Capabilities, places: &Places) -> bool {
    is_covered(grant, granted)
        || Hindrance::lack_of(grant, places).is_some_and(|lack| hook.rules.without.covers(&lack, places))
}

/// Whether the hook holds this grant, or a wider one.
fn is_covered(wanted: &Grant, granted: &Capabilities) -> bool {
    granted.grants().iter().any(|held| held == wanted || proposals::includes(held, wanted))
}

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
use crate::model::{CommandHandler, Exit, Failure, Hook, Sandbox};
use crate::runtime::Runtime;

/// Enough for a linter, and short enough to try a dozen events.
const TRIAL_TIME: Duration = Duration::from_secs(15);

/// What was found out about one hook.
pub struct Findings {
    /// What it needs beyond the grants that it has.
    pub proposals: Vec<Proposal>,
    /// What it was refused and will not be offered, such as secrets.
    pub left_closed: Vec<String>,
    pub events_tried: usize,
    /// How the first trial that went wrong ended.
    pub first_failure: Option<String>,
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
        return Err(obstacle.into());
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
    proposals.retain(|proposal| !is_covered(&proposal.grant, granted));
    proposals.extend(proposals::safeguards(&proposals));
    Ok(Findings {
        proposals,
        left_closed: needs.left_closed.into_iter().collect(),
        events_tried: events.len(),
        first_failure,
    })
}

/// Whether its text asks for a grant that it lacks. The log cannot show that: a withheld variable is merely unset.
pub fn lacks_what_its_text_asks(
    hook: &Hook,
    handler: &CommandHandler,
    granted: &Capabilities,
    runtime: &Runtime,
) -> bool {
    let mut needs = Needs::default();
    needs.add_source(handler, runtime.places_of(hook));
    needs.grants.iter().any(|grant| !is_covered(grant, granted))
}

/// Whether the hook holds this grant, or a wider one.
fn is_covered(wanted: &Grant, granted: &Capabilities) -> bool {
    granted.grants().iter().any(|held| held == wanted || proposals::includes(held, wanted))
}

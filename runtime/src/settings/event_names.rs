//! Tells a misspelled event from one that hookcell merely has no rules for.

use hookcell_protocol::EventKind;

use crate::agents;
use crate::base::text;
use crate::model::{Diagnostic, Location};

/// Real events that no descriptor has rules for. Their hooks run, and cannot block.
const OTHER_EVENTS: [&str; 6] =
    ["AfterModel", "BeforeModel", "BeforeToolSelection", "QueryEnd", "TodoCompleted", "TodoCreated"];

fn is_real(name: &str) -> bool {
    EventKind::from_name(name).is_some()
        || OTHER_EVENTS.contains(&name)
        || agents::ALL.iter().any(|agent| agent.habits.event(name).is_some())
}

/// The known event that `name` is probably meant to be, if it is no real one.
pub fn meant(name: &str) -> Option<EventKind> {
    if is_real(name) {
        return None;
    }
    let renamed = agents::ALL.iter().flat_map(|agent| agent.event_names).find(|&&(theirs, _)| theirs == name);
    renamed
        .map(|&(_, ours)| ours)
        .or_else(|| EventKind::from_name(text::near_miss(name, EventKind::ALL.map(EventKind::name))?))
}

pub fn check(name: &str, location: &Location) -> Option<Diagnostic> {
    if is_real(name) {
        return None;
    }
    let message = format!("unknown event \"{}\"", text::excerpt(name));
    Some(match meant(name) {
        Some(meant) => location.warning(message, format!("did you mean \"{meant}\"?")),
        None => location.warning(
            format!("{message}: its hooks run only if an agent sends that name, and cannot block"),
            format!("use one of {}", EventKind::ALL.map(EventKind::name).join(", ")),
        ),
    })
}

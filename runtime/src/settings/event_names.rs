//! Tells a misspelled event from one that hookcell merely has no rules for.

use hookcell_protocol::EventKind;

use crate::agents;
use crate::base::text;
use crate::model::{Diagnostic, Location};

/// Real events of one agent or another. Their hooks run, and can block only where the agent that calls lets them.
const OTHER_EVENTS: &[&str] = &[
    "AfterModel",
    "BeforeModel",
    "BeforeToolSelection",
    "ConfigChange",
    "CwdChanged",
    "DirectoryAdded",
    "Elicitation",
    "ElicitationResult",
    "FileChanged",
    "InstructionsLoaded",
    "Interrupt",
    "MessageDisplay",
    "PermissionDenied",
    "PostCompact",
    "PostModelSwitch",
    "PostToolBatch",
    "PreModelSwitch",
    "PreSkillShellCommand",
    "QueryEnd",
    "SessionDelete",
    "Setup",
    "StopFailure",
    "TaskCompleted",
    "TaskCreated",
    "TeammateIdle",
    "TodoCompleted",
    "TodoCreated",
    "UserPromptExpansion",
    "WorktreeCreate",
    "WorktreeRemove",
];

fn is_real(name: &str) -> bool {
    EventKind::from_name(name).is_some() || OTHER_EVENTS.contains(&name)
}

/// The known event that `name` is probably meant to be, if it is no real one.
pub fn meant(name: &str) -> Option<EventKind> {
    if is_real(name) {
        return None;
    }
    let renamed = agents::ALL.iter().flat_map(|dialect| dialect.event_names).find(|&&(theirs, _)| theirs == name);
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

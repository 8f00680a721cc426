//! What an answer can do to an event.

use hookcell_protocol::EventKind;

use super::{Blocking, Event, Hook, Profile, Source};

/// What an answer can do to this event, under this profile.
#[derive(Debug, Clone, Copy)]
pub struct EventRules {
    pub can_block: bool,
    pub gate: bool,
    pub tool_gate: bool,
    pub profile: Profile,
}

impl EventRules {
    /// A profile cannot take away a policy's power to block.
    pub fn for_hook(hook: &Hook, event: &Event, profile: Profile) -> Self {
        let mut rules = Self::of(event, if hook.origin.source == Source::Policy { Profile::Hookcell } else { profile });
        let hides_result = event.in_its_agent().is_some_and(|event| event.blocking == Blocking::HidesResult);
        rules.can_block |= hides_result && hook.agent.is_some();
        rules
    }

    pub fn of(event: &Event, profile: Profile) -> Self {
        let usual = Self::of_kind(event.kind(), profile);
        match event.in_its_agent().map_or(Blocking::Usual, |event| event.blocking) {
            Blocking::Usual | Blocking::HidesResult => usual,
            Blocking::KeepsWorking => Self { can_block: true, ..usual },
            Blocking::Gate => Self { can_block: true, gate: true, ..usual },
        }
    }

    pub fn of_kind(kind: Option<EventKind>, profile: Profile) -> Self {
        let can_block = kind.is_some_and(|kind| profile.can_block(kind));
        Self {
            can_block,
            profile,
            gate: can_block && kind.is_some_and(EventKind::is_gate),
            tool_gate: can_block && kind.is_some_and(EventKind::is_tool_gate),
        }
    }
}

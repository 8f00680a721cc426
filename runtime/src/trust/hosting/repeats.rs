//! A hook that is both in an agent's file and in hookcell's settings, as an early import left it, runs once.
//!
//! Hooks that name their agent are told apart when they are selected.

use crate::model::{Handler, Hook, OnFailure};

/// Takes out each hosted hook, from `first` on, that one of those before it stands for.
pub(super) fn drop_repeats(hooks: &mut Vec<Hook>, first: usize) {
    let mut hosted = hooks.split_off(first);
    hosted.retain(|hosted| !hooks.iter().any(|own| stands_for(own, hosted)));
    hooks.append(&mut hosted);
}

fn stands_for(own: &Hook, hosted: &Hook) -> bool {
    if own.agent.is_some() || !matches!(own.handler, Handler::Command(_)) {
        return false;
    }
    // A project's hook never takes the place of the user's.
    if own.origin.source.is_in_project() && !hosted.origin.source.is_in_project() {
        return false;
    }
    let is_as_strict = own.on_failure == OnFailure::Block || own.on_failure == hosted.on_failure;
    own.key() == hosted.key() && own.has_same_trigger(hosted) && own.has_same_manner(hosted) && is_as_strict
}

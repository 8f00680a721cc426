//! Keeps a Stop hook from trapping the agent, and tells it whether it has already blocked.

use std::io;

use hookcell_protocol::{Decision, EventKind};

use crate::base::json::{Json, Raw};
use crate::base::limits::STOP_BLOCKS;
use crate::model::{Event, EventRules, Outcome};
use crate::store::Stores;
use crate::store::stops::StopCounter;

pub struct Stops<'a> {
    /// The counter and its value.
    counted: io::Result<(StopCounter<'a>, u32)>,
    /// The agent itself says that no hook has kept it going yet.
    is_first: bool,
    /// Another entry may be keeping the agent going, and the two must let it stop at the same time.
    waits_for_other_entry: bool,
}

/// `None` unless this is a stop event that a hook can block.
pub fn before<'a>(event: &mut Event, stores: &'a Stores, rules: EventRules, has_hooks: bool) -> Option<Stops<'a>> {
    let starts_afresh = match event.kind() {
        // Qwen Code also sends this event, with an empty prompt, after each tool result.
        Some(EventKind::UserPromptSubmit) => event.text("prompt") != Some(""),
        kind => kind == Some(EventKind::SessionEnd),
    };
    if starts_afresh && stores.places.state.exists() {
        // A count that is left behind only ends the next loop sooner.
        let _ = StopCounter::of(event, stores).and_then(|counter| counter.forget_session());
    }
    if !(has_hooks && event.is(EventKind::is_stop)) {
        return None;
    }
    let counted = rules.can_block.then(|| {
        let counter = StopCounter::of(event, stores)?;
        let count = counter.get();
        Ok((counter, count))
    });
    let is_active = event.get("stop_hook_active").map(Json::raw);
    let is_first = is_active == Some(Raw::FALSE);
    let waits_for_other_entry = is_active == Some(Raw::TRUE) && stores.one_of_entries.is_some();
    if is_active.is_none() {
        event.set("stop_hook_active", matches!(counted, Some(Ok((_, 1..)))));
    }
    Some(Stops { counted: counted?, is_first, waits_for_other_entry })
}

impl Stops<'_> {
    pub fn after(self, outcome: &mut Outcome) {
        let blocks = outcome.decision == Decision::Block;
        let saved = self.counted.and_then(|(counter, stored)| {
            // A count past the limit says that this entry has let go, which lasts until the agent has stopped.
            let count = if stored > STOP_BLOCKS && !self.waits_for_other_entry { 0 } else { stored };
            if blocks && count < STOP_BLOCKS {
                return counter.set(count + 1);
            }
            if blocks {
                let_stop(outcome, &format!("hooks blocked the stop {STOP_BLOCKS} times in a row"));
            }
            if count >= STOP_BLOCKS && self.waits_for_other_entry {
                return counter.set(STOP_BLOCKS + 1);
            }
            if stored == 0 { Ok(()) } else { counter.set(0) }
        });
        // Without a count, only the agent's word shows that this block starts no endless loop.
        if let (Err(error), Decision::Block) = (saved, outcome.decision) {
            let trouble = format!("hookcell cannot count Stop blocks ({error})");
            if self.is_first {
                outcome.notice(&format!("{trouble}, so hooks can block this stop only once"));
            } else {
                let_stop(outcome, &trouble);
            }
        }
    }
}

fn let_stop(outcome: &mut Outcome, why: &str) {
    outcome.decision = Decision::Pass;
    let reason = outcome.reason.take().unwrap_or_default();
    outcome.notice(&format!("{why}, so the agent may stop now. They still say: {reason}"));
}

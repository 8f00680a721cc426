//! Gets the hooks' context to the model: within the agent's cap, and from `async` hooks that answered since.
//!
//! An agent caps each of its hooks, and to it hookcell is one. The invariant: no hook's text crowds out another's, and
//! what is cut is in a file that the text names.

use std::io;

use hookcell_protocol::{Decision, EventKind};

use crate::base::Digest;
use crate::model::event::ContextCap;
use crate::model::{Event, Hook, Outcome};
use crate::store::{Stores, late_answers};

const SUBFOLDER: &str = "context";
const CUT_MARK: &str = " […]";

/// Adds what imported `async` hooks have said since, if every agent takes context on this event. What would have woken
/// the model keeps it from stopping.
pub fn add_late_answers(outcome: &mut Outcome, event: &Event, hooks: &[Hook], stores: &Stores) {
    let takes_context = event.kind() == Some(EventKind::UserPromptSubmit) || event.is(EventKind::is_after_tool);
    let may_be_late = |hook: &Hook| hook.agent.is_some() && (hook.background || event.habits.hears_late_answers);
    let may_wake = |hook: &Hook| hook.origin.hosted.as_ref().is_some_and(|hosted| hosted.rewake.is_some());
    if outcome.decision != Decision::Pass {
        return;
    }
    if takes_context && hooks.iter().any(may_be_late) {
        for late in late_answers::take(event, false, stores) {
            outcome.context.extend(late.context);
            outcome.notices.extend(late.notices);
        }
    } else if event.kind() == Some(EventKind::Stop) && hooks.iter().any(may_wake) {
        let said: Vec<String> =
            late_answers::take(event, true, stores).into_iter().flat_map(|late| late.context).collect();
        if !said.is_empty() {
            outcome.block(&said.join("\n\n"));
        }
    }
}

pub fn fit(outcome: &mut Outcome, cap: ContextCap, stores: &Stores) {
    let size = |text: &str| text.chars().map(cap.units_of).sum::<usize>();
    let sizes: Vec<usize> = outcome.context.iter().map(|text| size(text)).collect();
    let line_breaks = sizes.len().saturating_sub(1);
    if sizes.iter().sum::<usize>() + line_breaks <= cap.units {
        return;
    }
    let file = match save(&outcome.context.join("\n\n"), stores) {
        Ok(file) => file,
        Err(error) => return outcome.notice(&format!("the hooks' context is too long, and cannot be saved: {error}")),
    };
    let pointer = format!("Text that ends in{CUT_MARK} was cut short. All of it is in {file}");
    let share = fair_share(sizes.clone(), cap.units.saturating_sub(size(&pointer) + sizes.len()));
    for (text, _) in outcome.context.iter_mut().zip(sizes).filter(|(_, size)| *size > share) {
        let mut used = size(CUT_MARK);
        let first_beyond = text.char_indices().find(|&(_, c)| {
            used += (cap.units_of)(c);
            used > share
        });
        text.truncate(first_beyond.map_or(0, |(at, _)| at));
        text.push_str(CUT_MARK);
    }
    outcome.context.push(pointer);
    outcome.notice(&format!("the hooks' context is more than the agent takes, so part of it is only in {file}"));
}

/// The most that each text may have. What a short one leaves goes to the others.
fn fair_share(mut sizes: Vec<usize>, mut room: usize) -> usize {
    sizes.sort_unstable();
    for (index, &size) in sizes.iter().enumerate() {
        let share = room / (sizes.len() - index);
        if size > share {
            return share;
        }
        room -= size;
    }
    usize::MAX
}

fn save(text: &str, stores: &Stores) -> io::Result<String> {
    let state = stores.state()?;
    let name = format!("{SUBFOLDER}/{}.txt", &Digest::of(text).to_string()[..16]);
    state.prune(SUBFOLDER);
    state.write(&name, text.as_bytes())?;
    Ok(state.path.join(name).to_string_lossy().into())
}

//! The answers that an agent does not wait for: of an `async` hook, and of one whose first line is `{"async": true}`.
//!
//! The invariant: such an answer decides nothing. Its words are kept for a later event, those of an exit 2 too.

use super::reply;
use super::turn::{about, safe_text};
use crate::base::json::{Json, Raw};
use crate::base::limits::{IMPORTED_CONTEXT_CHARS, TEXT_CHARS};
use crate::model::{Event, Exit, Hook, Mode, Run};

#[derive(Default)]
pub struct Words {
    pub context: Vec<String>,
    /// The agent would start a turn for them.
    pub wakes: bool,
}

/// Whether the hook's agent would take a late answer from it.
pub fn is_heard(hook: &Hook, event: &Event) -> bool {
    hook.agent.is_some() && event.habits.hears_late_answers && hook.mode != Mode::Monitor
}

/// Takes a late answer out of the run, and marks a run that has gone async by itself.
pub fn take(hook: &Hook, event: &Event, run: &mut Run) -> Option<Words> {
    if !is_heard(hook, event) {
        return None;
    }
    let mut words = Words::default();
    match &run.exit {
        Exit::Proceed(stdout) => {
            let answer = after_marker(stdout)?.trim();
            // Plain text after the marker reaches nobody.
            if answer.starts_with('{') {
                let mut reply = reply::read(answer, event).unwrap_or_default();
                reply::drop_misplaced(&mut reply, answer, event);
                words.context.extend(reply.context.and_then(|text| safe_text(&text, IMPORTED_CONTEXT_CHARS)));
                let message = reply.system_message.and_then(|text| safe_text(&text, TEXT_CHARS));
                words.context.extend(message);
            }
        }
        Exit::Block(stderr) => {
            let after = after_marker(&run.other_stdout);
            if after.is_none() && !run.is_async {
                return None;
            }
            let said = if stderr.trim().is_empty() { after.unwrap_or(&run.other_stdout) } else { stderr };
            let rewake = hook.origin.hosted.as_ref().and_then(|hosted| hosted.rewake.as_deref());
            let opening = match rewake {
                Some(message) if !message.is_empty() => message.to_owned(),
                _ => about(&hook.label(), "objected in the background:"),
            };
            words.context.extend(safe_text(&format!("{opening} {said}"), IMPORTED_CONTEXT_CHARS));
            words.wakes = rewake.is_some();
        }
        Exit::Failed(_) => {
            if after_marker(&run.other_stdout).is_some() {
                run.other_stdout.clear();
                run.is_async = true;
            }
            return None;
        }
    }
    run.exit = Exit::Proceed(String::new());
    run.is_async = true;
    Some(words)
}

/// What follows a first line with which the hook goes async.
pub fn after_marker(stdout: &str) -> Option<&str> {
    let (first, rest) = stdout.split_once('\n').unwrap_or((stdout, ""));
    let is_marker = first.contains("\"async\"") && Json::parse(first.trim()).ok()?.raw().get("async") == Raw::TRUE;
    is_marker.then_some(rest)
}

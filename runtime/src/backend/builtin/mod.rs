//! Runs the guards that are compiled in. They read the same payload as their components.
//!
//! The invariant: the dispatch's own thread does only a little bounded work. It looks up paths that the call names, as
//! it does to find their links, but reads no file or folder and never waits for git. A large event, and a guard that
//! wants to see more, go to a thread that can be left behind.

mod guards;
mod reading;

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use guard_common::{FileKind, Look, NativeLook};
use hookcell_shell::Location;
use tokio::sync::oneshot;

pub use self::guards::check;
pub use self::reading::{Readings, read};
use crate::base::limits::MIB;
use crate::model::event::Payload;
use crate::model::{BuiltinHandler, Exit, Failure, Hook, Run};
use crate::os::{Caller, executor};

/// The largest payload that is judged without a thread.
const SMALL_PAYLOAD_BYTES: usize = 32 * 1024;
/// The parser's nesting is limited to what fits in a sixteenth of this.
const STACK_BYTES: usize = 8 * MIB;
/// A look gets at most half of the `timeout` too, so that the guard still has time to stop the call without it.
const LONGEST_LOOK: Duration = Duration::from_secs(5);

pub async fn run(
    hook: &Hook,
    handler: &BuiltinHandler,
    caller: &Caller,
    payload: Arc<Payload>,
    readings: &Readings,
) -> Run {
    let started = Instant::now();
    let deadline = started + hook.timeout;
    let unless_late = |run: Run| {
        // What a guard has found counts, however late.
        let is_late = Instant::now() > deadline && matches!(&run.exit, Exit::Proceed(said) if said.is_empty());
        if is_late { Run::failed(Failure::timeout(hook.timeout)) } else { run }
    };
    if payload.size() <= SMALL_PAYLOAD_BYTES {
        let look = DeferredLook::default();
        let run = surviving(|| guards::judge(handler, &*readings.of(&payload, caller)?, &look));
        if !look.is_wanted.get() {
            return unless_late(run);
        }
    }

    let look_until = started + LONGEST_LOOK.min(hook.timeout / 2);
    let (handler, caller, readings) = (handler.clone(), caller.clone(), readings.clone());
    let (sender, receiver) = oneshot::channel();
    let spawned = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let run = surviving(|| {
            let reading = readings.of(&payload, &caller)?;
            guards::judge(&handler, &reading, &NativeLook::new(caller.variables(), &reading.effects.site, look_until))
        });
        // After a timeout, nobody waits for it.
        let _ = sender.send(run);
    });
    if let Err(cause) = spawned {
        return Run::failed(Failure::error(format!("cannot start a thread for it: {cause}")));
    }
    match executor::until(deadline, receiver).await {
        Some(run) => run.map_or_else(|_| Run::failed(crash()), unless_late),
        None => Run::failed(Failure::timeout(hook.timeout)),
    }
}

/// A panic fails this hook and no other.
fn surviving(judge: impl FnOnce() -> Result<Run, Failure>) -> Run {
    catch_unwind(AssertUnwindSafe(judge)).unwrap_or_else(|_| Err(crash())).unwrap_or_else(Run::failed)
}

fn crash() -> Failure {
    Failure::error("it crashed").with_fix("please report this bug")
}

/// Answers the cheap tests. Of any other look, it only notes that it is wanted.
#[derive(Default)]
struct DeferredLook {
    is_wanted: Cell<bool>,
}

impl DeferredLook {
    fn note<T>(&self) -> Option<T> {
        self.is_wanted.set(true);
        None
    }
}

impl Look for DeferredLook {
    fn kind_of(&self, _: &Location) -> Option<FileKind> {
        self.note()
    }

    fn names_in(&self, _: &Location) -> Option<Vec<String>> {
        self.note()
    }

    fn git(&self, _: &Location, _: &[&str]) -> Option<String> {
        self.note()
    }

    fn folders_and_files_in(&self, _: &Location) -> Option<(Vec<String>, Vec<String>)> {
        self.note()
    }

    fn read(&self, _: &Location) -> Option<Vec<u8>> {
        self.note()
    }

    fn read_end(&self, _: &Location) -> Option<Vec<u8>> {
        self.note()
    }

    fn names_in_archive(&self, _: &Location, _: bool) -> Option<String> {
        self.note()
    }

    fn size_of(&self, file: &Location) -> Option<u64> {
        guard_common::size_of_file(file)
    }

    fn can_enter(&self, folder: &Location) -> bool {
        guard_common::can_enter(folder)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_a_failed_hook() {
        let run = surviving(|| panic!("on purpose"));
        assert!(matches!(run.exit, Exit::Failed(failure) if failure.cause == "it crashed"));
    }
}

//! Ends the wait for a hook at the deadline, or at a signal. The invariant: an answer that was given counts.
//!
//! So only the hooks that have not answered fail, and the event goes through the rest of the pipeline as usual.

use std::pin::pin;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use tokio::sync::watch;

use crate::model::{Failure, FailureKind, Run};
use crate::os::executor;

/// Time to collect an answer that is there already. It is longer after a suspension, when much has piled up.
const SHORTEST_LOOK: Duration = Duration::from_millis(5);
const LONGEST_LOOK: Duration = Duration::from_millis(200);
const SIGNAL_LOOK: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub struct Deadline {
    pub moment: Instant,
    /// As the user gave it.
    pub limit: Duration,
}

/// What a process that answers one event shares with its hooks' turns.
#[derive(Default)]
pub struct Ending {
    is_signalled: watch::Sender<bool>,
    /// The first block or ask, for when hookcell itself gets stuck after it.
    pub objection: OnceLock<String>,
}

impl Ending {
    pub fn signal(&self) {
        self.is_signalled.send_replace(true);
    }

    /// The hook's run, or the failure of one that had not answered by the end. After the end, none starts.
    pub async fn bound(&self, deadline: Option<Deadline>, running: impl Future<Output = Run>) -> Run {
        let mut running = pin!(running);
        loop {
            if let Some(failure) = self.failure(deadline) {
                return Run::failed(failure);
            }
            let mut signalled = self.is_signalled.subscribe();
            let overdue = async {
                match deadline {
                    Some(deadline) => executor::until(deadline.moment, std::future::pending::<()>()).await,
                    None => std::future::pending().await,
                }
            };
            tokio::select! {
                biased;
                run = &mut running => return run,
                _ = signalled.wait_for(|is_signalled| *is_signalled) => {}
                _ = overdue => {}
            }
            let overslept = deadline.map_or(Duration::ZERO, |deadline| deadline.moment.elapsed());
            let look =
                if *self.is_signalled.borrow() { SIGNAL_LOOK } else { overslept.clamp(SHORTEST_LOOK, LONGEST_LOOK) };
            if let Some(run) = executor::until(Instant::now() + look, &mut running).await {
                return run;
            }
        }
    }

    fn failure(&self, deadline: Option<Deadline>) -> Option<Failure> {
        if *self.is_signalled.borrow() {
            return Some(Failure::new(FailureKind::PastDeadline, "a signal ended it before it answered"));
        }
        let passed = deadline.filter(|deadline| deadline.moment <= Instant::now())?;
        let cause = format!("the deadline of {} s passed before it answered", passed.limit.as_secs_f64());
        let failure = Failure::new(FailureKind::PastDeadline, cause);
        Some(failure.with_fix("shorten the hooks' timeouts, or raise --deadline"))
    }
}

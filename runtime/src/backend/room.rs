//! Has a command wait while this process lacks the descriptors or threads to start it. Failing it instead would let
//! a burst of calls switch a guard off.

use std::io;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use rustix::process::{Resource, getrlimit};
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::model::{Failure, FailureKind, Hook};
use crate::os::shortage;

/// The descriptors that hookcell holds for one running command, with some to spare.
const UNCONFINED: u32 = 6;
const CONFINED: u32 = 24;
const PAUSE: Duration = Duration::from_millis(20);

/// A share of the descriptors. Async hooks have their own, as they may run for hours.
struct Share {
    size: u32,
    free: Semaphore,
}

impl Share {
    fn of(divisor: u64) -> Self {
        let limit = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX).min(1 << 20);
        let size = u32::try_from(limit / divisor).unwrap_or(u32::MAX);
        Self { size, free: Semaphore::new(size as usize) }
    }
}

/// A command's place among those that run.
pub struct Room {
    _permit: Option<SemaphorePermit<'static>>,
    until: Instant,
}

impl Room {
    pub async fn for_command(hook: &Hook) -> Self {
        static FOREGROUND: LazyLock<Share> = LazyLock::new(|| Share::of(2));
        static BACKGROUND: LazyLock<Share> = LazyLock::new(|| Share::of(4));
        let share: &Share = if hook.background { &BACKGROUND } else { &FOREGROUND };
        let needed = if hook.rules.sandbox.is_some() { CONFINED } else { UNCONFINED };
        let permit = share.free.acquire_many(needed.min(share.size)).await.ok();
        Self { _permit: permit, until: Instant::now() + hook.timeout }
    }

    /// Waits a moment, before a start that failed for lack of room is tried again. The rest of the process, or of the
    /// machine, may hold what the shares do not count.
    pub async fn wait(&self, lack: &io::Error) -> Result<(), Failure> {
        if Instant::now() >= self.until {
            let failure =
                Failure::new(FailureKind::PastDeadline, format!("hookcell could not start it in time: {lack}"));
            return Err(failure.with_fix("raise the limits on open files and processes (ulimit -n, -u)"));
        }
        tokio::time::sleep(PAUSE).await;
        Ok(())
    }

    /// What `read` gives at the first try that has room for all of its files.
    pub async fn read_whole<T>(&self, read: impl Fn() -> T) -> Result<T, Failure> {
        loop {
            match shortage::watch(&read) {
                (whole, None) => return Ok(whole),
                (_, Some(lack)) => self.wait(&lack).await?,
            }
        }
    }
}

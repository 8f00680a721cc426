//! What one call has used of its file limits.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cap_std::fs::Dir;
use rustix::process::{Resource, getrlimit};

use super::Usage;
use crate::rules::STATE;
use crate::{Denial, FileError, Refusal, Refusals, limits};

/// A guest may handle running into a limit. One that does so this often is not going to stop.
const LIMIT_HITS: u32 = 100;

/// Held by all guests of the process, which must leave descriptors for the other hooks.
static OPEN_IN_PROCESS: AtomicU64 = AtomicU64::new(0);

#[derive(Clone)]
pub struct Budget {
    used: Arc<Mutex<Used>>,
    pub refusals: Refusals,
}

#[derive(Default)]
struct Used {
    open: usize,
    written: u64,
    created: u64,
    limit_hits: u32,
    limit_reached: Option<Denial>,
    state: Option<Arc<Dir>>,
    /// At least what the state holds. It is measured at the first write, and again before a refusal.
    in_state: Option<Usage>,
}

/// Counts as one open file until it is dropped.
pub struct Slot {
    budget: Budget,
    descriptors: Option<Descriptors>,
}

/// A part of the descriptors that all hooks may make this process hold: half of its limit.
#[derive(Debug)]
pub struct Descriptors(u64);

impl Descriptors {
    pub fn take(count: u64) -> Option<Self> {
        Self::take_within(count, 2)
    }

    /// For what a command holds for long. Half of the whole is left for opening files, which guards need.
    pub fn take_spare(count: u64) -> Option<Self> {
        Self::take_within(count, 4)
    }

    fn take_within(count: u64, divisor: u64) -> Option<Self> {
        let in_process = OPEN_IN_PROCESS.fetch_add(count, Ordering::Relaxed) + count;
        let taken = Self(count);
        getrlimit(Resource::Nofile).current.is_none_or(|most| in_process <= most / divisor).then_some(taken)
    }
}

impl Drop for Descriptors {
    fn drop(&mut self) {
        OPEN_IN_PROCESS.fetch_sub(self.0, Ordering::Relaxed);
    }
}

impl Budget {
    pub(crate) fn new(state: Option<Arc<Dir>>) -> Self {
        Self { used: Arc::new(Mutex::new(Used { state, ..Used::default() })), refusals: Refusals::default() }
    }

    fn used(&self) -> MutexGuard<'_, Used> {
        self.used.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn limit_reached(&self) -> Option<Denial> {
        self.used().limit_reached
    }

    /// Notes a refusal that no grant would lift.
    pub fn refuse(&self, path: &Path, denial: Denial) -> FileError {
        self.refusals.note(Refusal::File { path: path.into(), why: denial, grant: None });
        self.error_for(denial)
    }

    pub fn error_for(&self, denial: Denial) -> FileError {
        let mut used = self.used();
        if denial.is_limit() {
            used.limit_reached = Some(denial);
            used.limit_hits += 1;
        }
        if used.limit_hits > LIMIT_HITS { FileError::Runaway } else { FileError::Refused(denial) }
    }

    pub(crate) fn open(&self, path: &Path, descriptors: u64) -> Result<Slot, FileError> {
        self.used().open += 1;
        let slot = Slot { budget: self.clone(), descriptors: Descriptors::take(descriptors) };
        if self.used().open > limits::OPEN_FILES {
            return Err(self.refuse(path, Denial::OpenLimit));
        }
        if slot.descriptors.is_none() {
            return Err(self.refuse(path, Denial::SharedOpenLimit));
        }
        Ok(slot)
    }

    pub(crate) fn write(&self, path: &Path, bytes: u64) -> Result<(), FileError> {
        let fits = spend(&mut self.used().written, bytes, limits::WRITTEN_BYTES);
        if fits { Ok(()) } else { Err(self.refuse(path, Denial::WriteLimit)) }
    }

    /// Charges what `path` adds to `@state`, if it lies there.
    pub(crate) fn grow(&self, path: &Path, growth: Usage) -> Result<(), FileError> {
        let mut used = self.used();
        let Some(state) = used.state.as_ref().filter(|_| path.starts_with(STATE) && growth != Usage::default()) else {
            return Ok(());
        };
        let estimate = used.in_state.map(|usage| usage.plus(growth)).filter(|usage| usage.fits());
        let grown = estimate.unwrap_or_else(|| Usage::of(state).plus(growth));
        used.in_state = Some(grown);
        drop(used);
        if grown.fits() { Ok(()) } else { Err(self.refuse(path, Denial::StateLimit)) }
    }

    pub fn create(&self, path: &Path) -> Result<(), FileError> {
        self.grow(path, Usage { bytes: 0, files: 1 })?;
        let fits = spend(&mut self.used().created, 1, limits::CREATED_FILES);
        if fits { Ok(()) } else { Err(self.refuse(path, Denial::CreateLimit)) }
    }
}

fn spend(used: &mut u64, amount: u64, limit: u64) -> bool {
    let fits = amount <= limit - *used;
    *used += if fits { amount } else { 0 };
    fits
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.budget.used().open -= 1;
    }
}

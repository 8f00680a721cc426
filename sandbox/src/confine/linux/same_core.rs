//! Keeps a waiting caller and the supervisor on one core while a descriptor passes between them.
//!
//! The kernel wakes each of the two once for that, and picks an idle core if there is one. Waking a core costs more
//! than the whole call. This only saves time, so any step may fail.

use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

use super::call::Call;

/// The caller must get its answer only after this returns: it never runs, or forks, with fewer cores than it had.
pub fn during<T>(call: &Call<'_>, work: impl FnOnce() -> T) -> T {
    let (Ok(ours), Ok(theirs)) = (sched_getaffinity(None), sched_getaffinity(Some(call.thread))) else { return work() };
    let core = sched_getcpu();
    if !theirs.is_set(core) {
        return work();
    }
    let set_both = |ours: &CpuSet, theirs: &CpuSet| {
        let _ = sched_setaffinity(None, ours);
        // A caller that has died may have left its id to a stranger.
        if call.listener.confirm(call.id).is_ok() {
            let _ = sched_setaffinity(Some(call.thread), theirs);
        }
    };
    let mut only_this = CpuSet::new();
    only_this.set(core);
    set_both(&only_this, &only_this);
    let result = work();
    set_both(&ours, &theirs);
    result
}

//! Keeps a waiting caller and the supervisor on one core while a descriptor passes between them.
//!
//! The kernel wakes each of the two once for that, and picks an idle core if there is one. Waking a core costs more
//! than the whole call, and even binding the two costs a third of it. So a thread that opens file after file *stays*
//! bound, for a few milliseconds. It gets its cores back before it can ask for them or start a program, and so does
//! whatever it has started meanwhile. This only saves time, so any step may fail.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::time::{Duration, Instant};

use rustix::process::Pid;
use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

use super::call::Call;
use super::processes::Processes;

/// The opens in a row after which a thread stays. git opens some dozens as it starts, and then needs every core.
const STREAK: u32 = 64;
/// After this, the kernel gets to choose a core anew.
const LONGEST_STAY: Duration = Duration::from_millis(10);
const NEED_OWN_CORES: [libc::c_long; 4] =
    [libc::SYS_sched_getaffinity, libc::SYS_sched_setaffinity, libc::SYS_execve, libc::SYS_execveat];

#[derive(Default)]
pub struct SameCore {
    caller: Option<Pid>,
    streak: u32,
    stay: Option<Stay>,
    /// A process that was half started as this one ended may still be bound.
    ended: Option<Cores>,
    /// One that the program has bound itself could not be told from that.
    has_chosen_cores: bool,
    lets_kernel_choose: bool,
    load: Option<File>,
}

struct Stay {
    thread: Pid,
    cores: Cores,
    since: Instant,
    /// What the thread starts gets a later id.
    last_id: i32,
}

struct Cores {
    shared: CpuSet,
    ours: CpuSet,
    theirs: CpuSet,
}

impl Cores {
    fn give_back(&self, thread: Pid) {
        if sched_getaffinity(Some(thread)) == Ok(self.shared) {
            let _ = sched_setaffinity(Some(thread), &self.theirs);
        }
    }
}

impl SameCore {
    /// While it does, the supervisor must not wait for long without calling [`Self::part`].
    pub fn has_stay(&self) -> bool {
        self.stay.is_some()
    }

    /// Sees each call first.
    pub fn meet(&mut self, call: &Call<'_>, processes: &Processes) {
        if self.caller.replace(call.thread) != Some(call.thread) || NEED_OWN_CORES.contains(&call.number) {
            self.part(processes);
        } else if self.stay.as_ref().is_some_and(|stay| stay.since.elapsed() > LONGEST_STAY) {
            self.part(processes);
            (self.streak, self.lets_kernel_choose) = (STREAK, true);
        }
        if call.number == libc::SYS_sched_setaffinity {
            (self.has_chosen_cores, self.ended) = (true, None);
        } else if NEED_OWN_CORES.contains(&call.number) {
            self.ended.iter().for_each(|cores| cores.give_back(call.thread));
        }
    }

    /// Ends a streak, and its stay.
    pub fn part(&mut self, processes: &Processes) {
        self.streak = 0;
        let Some(Stay { thread, cores, last_id, .. }) = self.stay.take() else { return };
        let _ = sched_setaffinity(None, &cores.ours);
        let give_back = |thread: Pid| {
            if processes.is_ours(thread) == Ok(true) {
                cores.give_back(thread);
            }
        };
        give_back(thread);
        (last_id + 1..=self.last_id().unwrap_or(0)).filter_map(Pid::from_raw).for_each(give_back);
        self.ended = Some(cores);
    }

    /// The caller must get its answer only after this returns.
    pub fn during<T>(&mut self, call: &Call<'_>, work: impl FnOnce() -> T) -> T {
        if self.stay.is_some() || std::mem::take(&mut self.lets_kernel_choose) {
            return work();
        }
        let (Ok(ours), Ok(theirs)) = (sched_getaffinity(None), sched_getaffinity(Some(call.thread))) else {
            return work();
        };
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
        let mut shared = CpuSet::new();
        shared.set(core);
        set_both(&shared, &shared);
        let result = work();
        self.streak = self.streak.saturating_add(1);
        let may_stay = self.streak >= STREAK && !self.has_chosen_cores && theirs != shared;
        match may_stay.then(|| self.last_id()).flatten() {
            Some(last_id) => {
                let cores = Cores { shared, ours, theirs };
                self.stay = Some(Stay { thread: call.thread, cores, since: Instant::now(), last_id });
            }
            None => set_both(&ours, &theirs),
        }
        result
    }

    /// The id that the kernel last gave to a thread or a process.
    fn last_id(&mut self) -> Option<i32> {
        if self.load.is_none() {
            self.load = File::open("/proc/loadavg").ok();
        }
        let mut line = [0; 128];
        let length = self.load.as_ref()?.read_at(&mut line, 0).ok()?;
        str::from_utf8(&line[..length]).ok()?.split_whitespace().last()?.parse().ok().filter(|id| *id > 0)
    }
}

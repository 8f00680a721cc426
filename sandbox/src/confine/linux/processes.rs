//! Knows which processes are the program's, and ends them all.
//!
//! A process can leave its group only by `setsid` or `setpgid`. Each waits here until the new group has a lifeline, so
//! every process is in a group that the kernel kills when the run ends, or when hookcell dies.

use std::collections::HashSet;
use std::io;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{self, Pid, Resource, Rlimit, WaitOptions};

use super::call::{Answer, Call};
use super::sys::{self, Listener};
use crate::os::shortage;
use crate::os::system::Lifeline;
use crate::view::Descriptors;
use crate::{Feature, limits};

/// Each takes two of hookcell's descriptors.
const GROUPS: usize = 32;
/// What a refusal names, whichever process was meant, as ids change from run to run.
pub const OTHERS: &str = "other processes";
/// The one limit at which the kernel neither writes a core dump nor pipes it to a program.
const NO_CORE: u64 = 1;

pub struct Processes {
    groups: Vec<(Pid, Lifeline)>,
    /// For each group but the first.
    descriptors: Vec<Descriptors>,
    sessions: HashSet<Pid>,
    adoption: Option<Adoption>,
}

impl Processes {
    pub fn new() -> io::Result<Self> {
        let adoption = (ptrace_scope()? == 1).then(Adoption::begin);
        Ok(Self { groups: Vec::new(), descriptors: Vec::new(), sessions: HashSet::new(), adoption })
    }

    pub fn adopts_orphans(&self) -> bool {
        self.adoption.is_some()
    }

    /// No stranger can join one of the program's sessions, but one can get the id of a session that has ended.
    pub fn is_ours(&self, process: Pid) -> Result<bool, Errno> {
        let is_in_our_session = sys::session_of(process)?.is_some_and(|session| self.sessions.contains(&session));
        Ok(is_in_our_session && sys::may_inspect(process))
    }

    /// Refuses a stranger with `errno`. A process that does not exist is no refusal.
    pub fn require_ours(&self, call: &Call<'_>, process: i32, errno: Errno) -> Result<(), Errno> {
        let process = Pid::from_raw(process.max(0)).ok_or(Errno::INVAL)?;
        if self.is_ours(process)? { Ok(()) } else { Err(call.refuse(Feature::Processes, OTHERS, errno)) }
    }

    /// `target` is as for `kill`. From Linux 6.12, Landlock refuses strangers too.
    pub fn signal(&self, call: &Call<'_>) -> Result<Answer, Errno> {
        let target = call.int(0);
        let Some(id) = Pid::from_raw(target.checked_abs().ok_or(Errno::SRCH)?) else { return Ok(Answer::Continue) };
        self.reap_orphan(id);
        let is_ours = match target {
            -1 => false,
            ..0 if process::test_kill_process_group(id) == Err(Errno::SRCH) => return Err(Errno::SRCH),
            // A group's id is a stranger's if a stranger has since got it as a process id.
            ..0 => self.groups.iter().any(|(group, _)| *group == id) && self.is_ours(id) != Ok(false),
            _ => self.is_ours(id)?,
        };
        if is_ours { Ok(Answer::Continue) } else { Err(call.refuse(Feature::Processes, OTHERS, Errno::PERM)) }
    }

    pub fn new_session(&mut self, call: &Call<'_>) -> Result<Answer, Errno> {
        // The first is the program's own, on its way to being started.
        let is_first = self.sessions.is_empty();
        let leader = if is_first { call.thread } else { call.process()? };
        if is_first {
            limit(leader, Resource::Fsize, process::getrlimit(Resource::Fsize).current, limits::WRITTEN_BYTES)?;
            limit(leader, Resource::Core, process::getrlimit(Resource::Core).maximum, NO_CORE)?;
        }
        self.tie(call, leader)?;
        self.sessions.insert(leader);
        Ok(Answer::Continue)
    }

    pub fn set_group(&mut self, call: &Call<'_>) -> Result<Answer, Errno> {
        let (process, group) = (call.int(0), call.int(1));
        if process < 0 || group < 0 {
            return Err(Errno::INVAL);
        }
        let process = Pid::from_raw(process).map_or_else(|| call.process(), Ok)?;
        // A lifeline to a stranger would kill it.
        self.require_ours(call, process.as_raw_pid(), Errno::PERM)?;
        // Any other group must already exist in the same session, which the kernel checks.
        if group == 0 || group == process.as_raw_pid() {
            self.tie(call, process)?;
        }
        Ok(Answer::Continue)
    }

    fn tie(&mut self, call: &Call<'_>, group: Pid) -> Result<(), Errno> {
        let lifeline = Lifeline::to(group).map_err(|error| Errno::from_io_error(&error).unwrap_or(Errno::AGAIN))?;
        // An earlier lifeline of this id leads to the same group, or to one that is gone.
        if let Some((_, earlier)) = self.groups.iter_mut().find(|(known, _)| *known == group) {
            std::mem::replace(earlier, lifeline).release();
            return Ok(());
        }
        if !self.make_room() {
            // The program's own status is for whoever started it.
            self.reap_groups(self.groups.get(1..).unwrap_or_default());
            let is_gone =
                |id: Pid| process::test_kill_process(id).is_err() && process::test_kill_process_group(id).is_err();
            self.groups.retain(|(group, _)| !is_gone(*group));
        }
        if !self.make_room() {
            lifeline.release();
            return Err(call.refuse(Feature::System, "more process groups", Errno::AGAIN));
        }
        self.groups.push((group, lifeline));
        Ok(())
    }

    /// Whether one more group can be tied.
    fn make_room(&mut self) -> bool {
        if self.descriptors.len() < self.groups.len() && self.groups.len() < GROUPS {
            self.descriptors.extend(Descriptors::take_spare(2));
        }
        self.descriptors.len() >= self.groups.len()
    }

    /// Whether one of the program's groups still has a member.
    pub fn has_any_left(&self, listener: &Listener) -> bool {
        // The program itself stays in its group until its status has been fetched.
        if poll(&mut [PollFd::new(listener, PollFlags::empty())], Some(&Timespec::default())) == Ok(1) {
            return false;
        }
        self.reap_groups(&self.groups);
        self.groups.iter().any(|(group, _)| process::test_kill_process_group(*group).is_ok())
    }

    /// Kills until the listener says that no process is left, as one may be between two groups at the first try.
    pub fn end(&mut self, listener: &Listener) {
        // An older kernel also counts the dead that nobody has waited for.
        const PATIENCE: Duration = Duration::from_millis(30);
        let started = Instant::now();
        let mut wait = Timespec::default();
        while poll(&mut [PollFd::new(listener, PollFlags::empty())], Some(&wait)) != Ok(1)
            && started.elapsed() < PATIENCE
        {
            self.groups.iter().for_each(|(_, lifeline)| lifeline.pull());
            self.reap_groups(&self.groups);
            wait.tv_nsec = 1_000_000;
        }
        self.reap_groups(&self.groups);
        self.groups.clear();
    }

    /// An adopted process that has ended would otherwise seem to live on, to a script that waits for it.
    fn reap_orphan(&self, process: Pid) {
        let is_program = self.groups.first().is_some_and(|(program, _)| *program == process);
        if self.adopts_orphans() && !is_program && self.is_ours(process) == Ok(true) {
            let _ = process::waitpid(Some(process), WaitOptions::NOHANG);
        }
    }

    fn reap_groups(&self, groups: &[(Pid, Lifeline)]) {
        for (group, _) in groups.iter().filter(|_| self.adopts_orphans()) {
            while let Ok(Some(_)) = process::waitpgid(*group, WaitOptions::NOHANG) {}
        }
    }
}

/// The program cannot raise it again.
fn limit(process: Pid, resource: Resource, inherited: Option<u64>, most: u64) -> Result<(), Errno> {
    let most = Some(inherited.map_or(most, |inherited| inherited.min(most)));
    process::prlimit(Some(process), resource, Rlimit { current: most, maximum: most }).map(drop)
}

/// Yama's setting. At 1, as on Ubuntu, a process may read the memory only of its descendants.
pub fn ptrace_scope() -> io::Result<u8> {
    static SCOPE: OnceLock<u8> = OnceLock::new();
    if let Some(scope) = SCOPE.get() {
        return Ok(*scope);
    }
    match std::fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope") {
        Err(error) if shortage::caused(&error) => Err(error),
        setting => Ok(*SCOPE.get_or_init(|| setting.unwrap_or_default().trim().parse().unwrap_or(0))),
    }
}

/// While one is held, orphans stay this process's descendants, so that their calls can still be read.
struct Adoption;

/// How many are held, and whether the process adopted orphans before the first.
static ADOPTIONS: Mutex<(usize, Option<Pid>)> = Mutex::new((0, None));

impl Adoption {
    fn begin() -> Self {
        let (count, before) = &mut *ADOPTIONS.lock().unwrap_or_else(PoisonError::into_inner);
        if *count == 0 {
            *before = process::child_subreaper().ok().flatten();
            let _ = process::set_child_subreaper(Some(process::getpid()));
        }
        *count += 1;
        Self
    }
}

impl Drop for Adoption {
    fn drop(&mut self) {
        let (count, before) = &mut *ADOPTIONS.lock().unwrap_or_else(PoisonError::into_inner);
        *count -= 1;
        if *count == 0 {
            let _ = process::set_child_subreaper(*before);
        }
    }
}

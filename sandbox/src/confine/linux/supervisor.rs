//! The thread that answers a confined program's calls, one at a time, until the run ends.
//!
//! However this thread ends, the listener closes and the lifelines are dropped: no call is left to succeed.

use std::cell::RefCell;
use std::collections::HashSet;
use std::io::{self, PipeReader, Read};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use libc::{AT_FDCWD, AT_REMOVEDIR, AT_SYMLINK_NOFOLLOW};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{OFlags, Timestamps, UTIME_NOW};
use rustix::io::Errno;
use rustix::process::Pid;
use tokio::sync::oneshot;

use super::call::{Answer, Call};
use super::files::Files;
use super::launch::{self, Launch, Launcher};
use super::network::Connections;
use super::processes::Processes;
use super::runtimes::Runtimes;
use super::same_core::SameCore;
use super::sys::Listener;
use super::{filter, looks, special, withheld};
use crate::confine::{ConfineError, Confinement, Effects, Network};
use crate::os::process::{GRACE, ProcessGroup};
use crate::os::shortage;
use crate::view::Last;
use crate::{Denial, Feature, Refusal, View, Want, limits};

/// How long a call waits for hookcell to have a descriptor to spare. It is well within the supervisor's last word.
const SHORTAGE_WAIT: Duration = Duration::from_millis(500);
const SHORTAGES: [Errno; 3] = [Errno::MFILE, Errno::NFILE, Errno::NOMEM];
/// How soon the supervisor looks again at what it has put off, if no call comes.
const PAUSE: Duration = Duration::from_millis(4);

struct Supervisor<'a> {
    view: &'a View,
    files: Files<'a>,
    runtimes: Runtimes<'a>,
    /// The kernel stops a write at the limit on a file's size, which shows only in the file.
    written: HashSet<PathBuf>,
    connections: Connections<'a>,
    processes: Processes,
    launcher: Launcher,
    same_core: SameCore,
}

/// Why the supervisor stops answering.
#[derive(PartialEq, Eq)]
enum Stop {
    Told,
    NoProcessLeft,
}

pub fn supervise(
    launch: Launch,
    confinement: &Confinement,
    network: &Network,
    started: oneshot::Sender<io::Result<ProcessGroup>>,
    ending: &PipeReader,
) -> Result<(), ConfineError> {
    let processes = Processes::new()?;
    let (listener, launcher) = launch::launch(launch, confinement)?;
    listener.prefer_same_core();
    let connections = Connections { network, refusals: confinement.view.refusals() };
    let (view, files) = (&confinement.view, Files::new(confinement));
    let runtimes = Runtimes::new(view, confinement.folders.temp());
    let (written, same_core) = Default::default();
    let mut supervisor = Supervisor { view, files, runtimes, written, connections, processes, launcher, same_core };

    let served = supervisor.serve_run(&listener, started, ending);
    if confinement.effects == Effects::Layered && supervisor.processes.has_any_left(&listener) {
        view.refusals().note_left_process();
    }
    supervisor.processes.end(&listener);
    drop(listener);
    supervisor.launcher.join();
    supervisor.written.iter().for_each(|path| hear_if_full(view, path));
    supervisor.files.finish();
    Ok(served?)
}

impl Supervisor<'_> {
    fn serve_run(
        &mut self,
        listener: &Listener,
        started: oneshot::Sender<io::Result<ProcessGroup>>,
        mut ending: &PipeReader,
    ) -> io::Result<()> {
        self.serve(listener, Some(self.launcher.done()), None)?;
        drop(started.send(self.launcher.started().map(ProcessGroup::led_by)));
        let stop = self.serve(listener, Some(ending), None)?;
        // The program's status must have been fetched before its orphans are reaped.
        if stop == Stop::NoProcessLeft && !self.processes.adopts_orphans() {
            return Ok(());
        }
        if ending.read(&mut [0])? == 0 {
            self.serve(listener, None::<&PipeReader>, Some(Instant::now() + GRACE))?;
        }
        Ok(())
    }

    /// Answers calls until `signal` is readable, the time has come, or no process is left.
    fn serve(&mut self, listener: &Listener, signal: Option<impl AsFd>, until: Option<Instant>) -> io::Result<Stop> {
        let mut watched = vec![PollFd::new(listener, PollFlags::IN)];
        watched.extend(signal.as_ref().map(|signal| PollFd::new(signal, PollFlags::IN)));
        let (refusals, last_link) = (self.view.refusals(), &RefCell::default());
        loop {
            let left = until.map(|until| until.saturating_duration_since(Instant::now()));
            while let Some((id, thread, answer)) = self.files.channels.next_opened(listener) {
                let call = Call { listener, refusals, last_link, id, thread, number: libc::SYS_openat, args: [0; 6] };
                self.same_core.meet(&call, &self.processes);
                call.answer(answer, &mut self.same_core);
            }
            let pause = (self.same_core.has_stay() || self.files.channels.has_waiting()).then_some(PAUSE);
            let timeout = left.into_iter().chain(pause).min().and_then(|timeout| Timespec::try_from(timeout).ok());
            if rustix::io::retry_on_intr(|| poll(&mut watched, timeout.as_ref()))? == 0 {
                self.same_core.part(&self.processes);
            }
            let is_signalled = watched.get(1).is_some_and(|signal| !signal.revents().is_empty());
            if is_signalled || left == Some(Duration::ZERO) {
                return Ok(Stop::Told);
            }
            if watched[0].revents().contains(PollFlags::HUP) {
                return Ok(Stop::NoProcessLeft);
            }
            // The listener reports an error when hookcell is stopped and continued while it is asked.
            if !watched[0].revents().contains(PollFlags::IN) {
                continue;
            }
            let libc::seccomp_notif { id, pid, data, .. } = match listener.receive() {
                // The caller has died or been interrupted since.
                Err(Errno::NOENT | Errno::INTR) => continue,
                received => received?,
            };
            let thread = Pid::from_raw(pid.cast_signed()).ok_or(Errno::SRCH)?;
            let call = Call { listener, refusals, last_link, id, thread, number: data.nr.into(), args: data.args };
            self.same_core.meet(&call, &self.processes);
            let answer = if self.launcher.is(thread) {
                // The launcher needs no file, but its allocator may ask for one while it holds a lock.
                Err(Errno::PERM)
            } else if data.arch != filter::NATIVE {
                Err(call.refuse(Feature::System, "32-bit programs", Errno::NOSYS))
            } else {
                let (answer, lack) = shortage::watch(|| self.handle(&call));
                if lack.is_some() || answer.as_ref().is_err_and(|errno| SHORTAGES.contains(errno)) {
                    refusals.note(Refusal::shortage());
                }
                answer
            };
            call.answer(answer, &mut self.same_core);
        }
    }

    fn open(&mut self, call: &Call<'_>, path: &Path, flags: OFlags, mode: u32) -> Result<Answer, Errno> {
        let relative = special::open_relative(path, flags, &self.processes).map(Ok);
        if let Some(opened) = relative.or_else(|| self.runtimes.open(call, path, flags)) {
            return opened.map(|file| Answer::Opened { file, close_on_exec: flags.contains(OFlags::CLOEXEC) });
        }
        let opened = patiently(call, || self.files.open(call, path, flags, mode))?;
        if flags.intersects(OFlags::ACCMODE) && (self.written.len() as u64) < limits::CREATED_FILES {
            self.written.insert(path.to_owned());
        }
        Ok(opened)
    }

    fn access(&mut self, call: &Call<'_>, path: Option<PathBuf>) -> Result<Answer, Errno> {
        if path.as_ref().is_some_and(|path| self.runtimes.is_probe(call, path, Want::Read)) {
            return Err(Errno::NOENT);
        }
        self.files.access(call, path)
    }

    fn execute(&mut self, call: &Call<'_>, path: Option<PathBuf>, arguments: u64) -> Result<Answer, Errno> {
        let answer = patiently(call, || self.files.execute(path.clone()))?;
        if let Some(path) = path {
            withheld::hear_set_id(call, &path);
            self.files.loads.note_start(call, &path, arguments);
        }
        self.runtimes.note_exec(call.thread);
        Ok(answer)
    }

    fn make_folder(&mut self, call: &Call<'_>, path: &Path, mode: u32) -> Result<Answer, Errno> {
        if self.runtimes.is_probe(call, path, Want::MakeFolder) {
            return Err(Errno::ACCESS);
        }
        self.files.make_folder(call, path, mode)
    }

    /// The numbers are the places of a call's arguments.
    fn handle(&mut self, call: &Call<'_>) -> Result<Answer, Errno> {
        let files = &mut self.files;
        if let Some(answer) = looks::answer(call, files, &self.processes) {
            return answer;
        }
        let leaving = |path| leaving(self.view, &self.written, path);
        let at = |folder: usize, path: usize| call.path(call.int(folder), path);
        let flags = |index| OFlags::from_bits_retain(call.int(index).cast_unsigned());
        let mode = |index| call.int(index).cast_unsigned();
        match call.number {
            libc::SYS_openat => self.open(call, &at(0, 1)?, flags(2), mode(3)),
            libc::SYS_faccessat | libc::SYS_faccessat2 => self.access(call, at(0, 1).ok()),
            libc::SYS_readlinkat => Ok(special::read_link(call, at(0, 1).ok(), &self.processes)),
            libc::SYS_execve => self.execute(call, call.path(AT_FDCWD, 0).ok(), call.args[1]),
            libc::SYS_execveat => {
                self.execute(call, at(0, 1).or_else(|_| call.path_of(call.int(0))).ok(), call.args[2])
            }
            libc::SYS_mkdirat => self.make_folder(call, &at(0, 1)?, mode(2)),
            libc::SYS_unlinkat => files.remove(&leaving(at(0, 1)?), call.int(2) & AT_REMOVEDIR != 0),
            filter::RENAMEAT => files.rename(call, &leaving(at(0, 1)?), &at(2, 3)?, 0),
            libc::SYS_renameat2 => files.rename(call, &leaving(at(0, 1)?), &at(2, 3)?, mode(4)),
            libc::SYS_linkat => files.link(&at(0, 1)?, &at(2, 3)?),
            libc::SYS_symlinkat => files.symlink(&call.text(0)?, &at(1, 2)?),
            libc::SYS_truncate => files.truncate(call, &call.path(AT_FDCWD, 0)?, call.args[1]),
            libc::SYS_fchmod => files.set_mode(&call.path_of(call.int(0))?, mode(1)),
            libc::SYS_fchmodat => files.set_mode(&at(0, 1)?, mode(2)),
            libc::SYS_fchown => keep_owner(call, 1),
            libc::SYS_fchownat => keep_owner(call, 2),
            libc::SYS_utimensat => {
                let path = if call.args[1] == 0 { call.path_of(call.int(0))? } else { at(0, 1)? };
                let last = if call.int(3) & AT_SYMLINK_NOFOLLOW == 0 { Last::Followed } else { Last::Itself };
                files.set_times(&path, last, &times(call)?)
            }
            libc::SYS_socket => self.connections.socket(call),
            libc::SYS_connect => files.channels.connect(call).unwrap_or_else(|| self.connections.connect(call)),
            libc::SYS_bind => files.channels.bind(call).unwrap_or_else(|| withheld::answer(call, &self.processes)),
            libc::SYS_listen => files.channels.listen(call).unwrap_or_else(|| withheld::answer(call, &self.processes)),
            libc::SYS_mknodat => files.channels.make_fifo(call, &at(0, 1)?, mode(2)),
            libc::SYS_kill | libc::SYS_tkill | libc::SYS_tgkill => self.processes.signal(call),
            libc::SYS_setsid => self.processes.new_session(call),
            libc::SYS_setpgid => self.processes.set_group(call),
            _ => self.handle_older(call),
        }
    }

    #[cfg(target_arch = "x86_64")]
    fn handle_older(&mut self, call: &Call<'_>) -> Result<Answer, Errno> {
        let files = &mut self.files;
        let leaving = |path| leaving(self.view, &self.written, path);
        let path = |index| call.path(AT_FDCWD, index);
        let number = |index| call.int(index).cast_unsigned();
        match call.number {
            libc::SYS_open => self.open(call, &path(0)?, OFlags::from_bits_retain(number(1)), number(2)),
            libc::SYS_creat => self.open(call, &path(0)?, OFlags::CREATE | OFlags::WRONLY | OFlags::TRUNC, number(1)),
            libc::SYS_access => self.access(call, path(0).ok()),
            libc::SYS_mkdir => self.make_folder(call, &path(0)?, number(1)),
            libc::SYS_rmdir => files.remove(&path(0)?, true),
            libc::SYS_unlink => files.remove(&leaving(path(0)?), false),
            libc::SYS_rename => files.rename(call, &leaving(path(0)?), &path(1)?, 0),
            libc::SYS_link => files.link(&path(0)?, &path(1)?),
            libc::SYS_symlink => files.symlink(&call.text(0)?, &path(1)?),
            libc::SYS_chmod => files.set_mode(&path(0)?, number(1)),
            libc::SYS_chown | libc::SYS_lchown => keep_owner(call, 1),
            libc::SYS_readlink => Ok(special::read_link(call, path(0).ok(), &self.processes)),
            libc::SYS_mknod => files.channels.make_fifo(call, &path(0)?, number(1)),
            _ => withheld::answer(call, &self.processes),
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn handle_older(&mut self, call: &Call<'_>) -> Result<Answer, Errno> {
        withheld::answer(call, &self.processes)
    }
}

/// Tries again while hookcell is short of descriptors, as other hooks give theirs back.
fn patiently(call: &Call<'_>, mut attempt: impl FnMut() -> Result<Answer, Errno>) -> Result<Answer, Errno> {
    let started = Instant::now();
    loop {
        match attempt() {
            Err(errno) if SHORTAGES.contains(&errno) && started.elapsed() < SHORTAGE_WAIT => {
                std::thread::sleep(Duration::from_millis(2));
                call.listener.confirm(call.id)?;
            }
            answer => return answer,
        }
    }
}

/// Passes on a name that is about to go, after a last look at its file.
fn leaving(view: &View, written: &HashSet<PathBuf>, path: PathBuf) -> PathBuf {
    if written.contains(&path) {
        hear_if_full(view, &path);
    }
    path
}

fn hear_if_full(view: &View, path: &Path) {
    if path.metadata().is_ok_and(|file| file.is_file() && file.len() >= limits::WRITTEN_BYTES) {
        view.refusals().note(Refusal::File { path: path.into(), why: Denial::WriteLimit, grant: None });
    }
}

/// No owner ever changes. Copying tools ask to give a new file to the user who already has it, which succeeds.
fn keep_owner(call: &Call<'_>, first: usize) -> Result<Answer, Errno> {
    let own = [rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw()];
    let is_unchanged = |index: usize| [u32::MAX, own[index]].contains(&call.int(first + index).cast_unsigned());
    if is_unchanged(0) && is_unchanged(1) {
        Ok(Answer::Done)
    } else {
        Err(call.refuse(Feature::System, "changing owners", Errno::PERM))
    }
}

/// The third argument of `utimensat`.
fn times(call: &Call<'_>) -> Result<Timestamps, Errno> {
    let mut words = [0, UTIME_NOW, 0, UTIME_NOW].map(i64::to_ne_bytes);
    if call.args[2] != 0 {
        call.bytes(call.args[2], words.as_flattened_mut())?;
    }
    let time =
        |at: usize| Timespec { tv_sec: i64::from_ne_bytes(words[at]), tv_nsec: i64::from_ne_bytes(words[at + 1]) };
    Ok(Timestamps { last_access: time(0), last_modification: time(2) })
}

//! Talks to a child process. One deadline covers its input, its output and its exit.
//!
//! A child that has not exited never outlives its conversation: its group gets SIGTERM, a short grace, then SIGKILL.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitOptions, kill_process_group, test_kill_process_group, waitpid};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::sync::oneshot;

use super::spawn::{Pipes, Program};
use super::system::{self, Lifeline};

/// How long output may still arrive after the child's exit, as it does through `> >(tee log)`.
const DRAIN: Duration = Duration::from_millis(100);
/// From SIGTERM to SIGKILL: time for a program such as git to remove its lock files.
pub const GRACE: Duration = Duration::from_millis(300);
const POLL: Duration = Duration::from_millis(2);

/// Runs a program to its end. `None` is a timeout.
pub async fn converse(
    program: &Program,
    payload: &[u8],
    timeout: Duration,
    stdout: &mut Capture,
    stderr: &mut Capture,
) -> io::Result<Option<ExitStatus>> {
    let (ours, theirs) = Pipes::pair()?;
    let mut group = ProcessGroup::led_by(program.spawn(program.file()?, &theirs)?);
    drop(theirs);
    group.tie_to_this_process()?;
    attend(group, ours, payload, timeout, stdout, stderr).await
}

/// Moves all three pipes at once, so that none can fill and stall the others. `None` is a timeout.
pub(crate) async fn attend(
    mut group: ProcessGroup,
    pipes: Pipes,
    payload: &[u8],
    timeout: Duration,
    stdout: &mut Capture,
    stderr: &mut Capture,
) -> io::Result<Option<ExitStatus>> {
    for pipe in [&pipes.input, &pipes.output, &pipes.errors] {
        rustix::io::ioctl_fionbio(pipe, true)?;
    }
    let mut input = Sender::from_owned_fd_unchecked(pipes.input)?;
    let mut output = Receiver::from_owned_fd_unchecked(pipes.output)?;
    let mut errors = Receiver::from_owned_fd_unchecked(pipes.errors)?;
    let write = async move {
        // A hook need not read its input, so a broken pipe means nothing.
        let _ = input.write_all(payload).await;
        drop(input);
        std::future::pending::<()>().await;
    };
    let status = {
        let read = futures_util::future::maybe_done(async {
            tokio::join!(stdout.fill(&mut output), stderr.fill(&mut errors));
        });
        let mut read = std::pin::pin!(read);
        let status = tokio::select! {
            biased;
            status = group.exit_within(timeout) => status?,
            _ = async { tokio::join!(write, &mut read) } => None,
        };
        // What the hook left in the background may hold the pipes open for ever.
        let _ = tokio::time::timeout(DRAIN, read).await;
        status
    };
    stdout.take_waiting(&output);
    stderr.take_waiting(&errors);
    Ok(status)
}

/// A child that leads its own process group. Dropped before the child has exited, it stops the group.
pub(crate) struct ProcessGroup(Option<Running>);

struct Running {
    leader: Pid,
    is_reaped: bool,
    lifeline: Option<Lifeline>,
    /// When SIGTERM was sent.
    warned: Option<Instant>,
}

impl ProcessGroup {
    pub fn led_by(leader: Pid) -> Self {
        Self(Some(Running { leader, is_reaped: false, lifeline: None, warned: None }))
    }

    /// Until the leader exits, the group dies with this process.
    fn tie_to_this_process(&mut self) -> io::Result<()> {
        if let Some(running) = &mut self.0 {
            running.lifeline = Some(Lifeline::to(running.leader)?);
        }
        Ok(())
    }

    /// Waits for the leader. What it leaves in the background lives on.
    async fn exit(&mut self) -> io::Result<ExitStatus> {
        let running = self.0.as_mut().ok_or(rustix::io::Errno::CHILD)?;
        let notice = system::exit_notice(running.leader);
        if let Some(notice) = notice.and_then(|notice| Receiver::from_owned_fd_unchecked(notice).ok()) {
            notice.readable().await?;
        }
        let status = loop {
            match running.reap()? {
                Some(status) => break status,
                None => tokio::time::sleep(POLL).await,
            }
        };
        self.release();
        Ok(status)
    }

    /// `None` if the leader had to be stopped.
    async fn exit_within(&mut self, timeout: Duration) -> io::Result<Option<ExitStatus>> {
        if let Ok(status) = tokio::time::timeout(timeout, self.exit()).await {
            return status.map(Some);
        }
        // When this process has been suspended, its timers fire before it hears of an exit that came in time.
        let status = self.0.as_mut().ok_or(rustix::io::Errno::CHILD)?.reap()?;
        match status {
            Some(_) => self.release(),
            None => self.stop().await,
        }
        Ok(status)
    }

    fn release(&mut self) {
        if let Some(lifeline) = self.0.take().and_then(|running| running.lifeline) {
            lifeline.release();
        }
    }

    async fn stop(&mut self) {
        while self.0.as_mut().is_some_and(|running| !running.go_on_stopping()) {
            tokio::time::sleep(POLL).await;
        }
        self.0 = None;
    }
}

impl Running {
    fn reap(&mut self) -> io::Result<Option<ExitStatus>> {
        let ended = waitpid(Some(self.leader), WaitOptions::NOHANG);
        self.is_reaped = !matches!(ended, Ok(None));
        Ok(ended?.map(|(_, status)| ExitStatus::from_raw(status.as_raw())))
    }

    /// Takes the next step that is due, and says whether there is no more to do.
    fn go_on_stopping(&mut self) -> bool {
        let warned = *self.warned.get_or_insert_with(|| {
            let _ = kill_process_group(self.leader, Signal::TERM);
            let _ = kill_process_group(self.leader, Signal::CONT);
            Instant::now()
        });
        if !self.is_reaped {
            let _ = self.reap();
        }
        // The id cannot be reused while the group has a member, so no stranger is signalled.
        if self.is_reaped && test_kill_process_group(self.leader).is_err() {
            return true;
        }
        if warned.elapsed() < GRACE {
            return false;
        }
        let _ = kill_process_group(self.leader, Signal::KILL);
        // A process that is stuck in the kernel may never die.
        self.is_reaped || warned.elapsed() > GRACE + DRAIN
    }
}

/// The threads that are still clearing up after a child.
static STOPPING: (Mutex<usize>, Condvar) = (Mutex::new(0), Condvar::new());

/// While one is held, [`wait_for_stopping_children`] waits.
pub(crate) struct Cleanup(());

impl Cleanup {
    pub fn begin() -> Self {
        *STOPPING.0.lock().unwrap_or_else(PoisonError::into_inner) += 1;
        Self(())
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        *STOPPING.0.lock().unwrap_or_else(PoisonError::into_inner) -= 1;
        STOPPING.1.notify_all();
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        let Some(mut running) = self.0.take() else { return };
        let (leader, cleanup) = (running.leader, Cleanup::begin());
        let stopping = std::thread::Builder::new().spawn(move || {
            while !running.go_on_stopping() {
                std::thread::sleep(POLL);
            }
            drop((running, cleanup));
        });
        if stopping.is_err() {
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }
}

/// Gives the children of dropped conversations their grace. Exiting sooner would kill them at once.
///
/// Call it only when no hook is meant to go on: it then removes the temp folders of those that do.
pub fn wait_for_stopping_children() {
    let count = STOPPING.0.lock().unwrap_or_else(PoisonError::into_inner);
    drop(STOPPING.1.wait_timeout_while(count, GRACE + DRAIN, |count| *count > 0));
    super::scratch::remove_all();
}

/// The start of a stream. The rest is read and dropped, so that the writer never stalls.
pub struct Capture {
    /// The bytes within the limit.
    pub kept: Vec<u8>,
    limit: usize,
    /// Whether more came.
    pub overflowed: bool,
    ended: bool,
    /// Gets the first bytes as soon as they arrive.
    pub listener: Option<oneshot::Sender<Vec<u8>>>,
}

impl Capture {
    /// Keeps up to `limit` bytes.
    pub fn new(limit: usize) -> Self {
        Self { kept: Vec::new(), limit, overflowed: false, ended: false, listener: None }
    }

    /// Whether the stream has ended, and all of it was kept.
    pub fn is_whole(&self) -> bool {
        self.ended && !self.overflowed
    }

    /// Adds what there is room for.
    pub fn push(&mut self, chunk: &[u8]) {
        let room = self.limit - self.kept.len();
        self.overflowed |= chunk.len() > room;
        self.kept.extend_from_slice(&chunk[..chunk.len().min(room)]);
        if let Some(listener) = self.listener.take() {
            drop(listener.send(self.kept.clone()));
        }
    }

    /// Adds what lies in the pipe now, of which a process that was suspended has not heard yet.
    fn take_waiting(&mut self, pipe: &Receiver) {
        if self.ended {
            return;
        }
        let mut chunk = vec![0; rustix::io::ioctl_fionread(pipe).unwrap_or(0) as usize];
        if let Ok(length) = rustix::io::read(pipe, &mut chunk[..]) {
            self.push(&chunk[..length]);
        }
    }

    async fn fill(&mut self, mut pipe: impl AsyncRead + Unpin) {
        let mut chunk = Vec::with_capacity(64 * 1024);
        while pipe.read_buf(&mut chunk).await.is_ok_and(|length| length > 0) {
            self.push(&chunk);
            chunk.clear();
        }
        self.ended = true;
    }
}

//! Starts the program from a throw-away thread that has first given up everything.
//!
//! From the moment that the filter is installed, that thread's own calls wait for the supervisor. So it hands over
//! the listener before it does anything else.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::sync::{Arc, LazyLock, mpsc};
use std::thread::{self, JoinHandle};

use rustix::event::EventfdFlags;
use rustix::io::Errno;
use rustix::process::{Pid, geteuid, getpid};
use rustix::thread::{CapabilitySet, CapabilitySets, capabilities, gettid, set_capabilities};

use super::bounds::Domain;
use super::filter::{FILTER, LOOKING_FILTER};
use super::sys::{self, Listener};
use super::{diagnosis, processes};
use crate::confine::{ConfineError, Confinement, Effects, Unavailable};
use crate::os::spawn::{Pipes, Program};

/// What the launcher needs.
pub struct Launch {
    pub program: Program,
    pub streams: Pipes,
    /// The program's domain, which another thread is still building.
    pub domain: mpsc::Receiver<Result<Domain, ConfineError>>,
}

pub struct Launcher {
    thread_id: Pid,
    thread: JoinHandle<()>,
    started: mpsc::Receiver<io::Result<Pid>>,
    // The launcher borrows these two, and cannot close them for the process.
    streams: Option<Arc<Pipes>>,
    done: Arc<OwnedFd>,
}

/// Binds the calling thread as the supervisor, and starts the launcher. The caller must now answer the listener.
pub fn launch(launch: Launch, confinement: &Confinement) -> Result<(Listener, Launcher), ConfineError> {
    let Launch { program, streams, domain } = launch;
    sys::block_signals();
    // The program's domain must lie inside the supervisor's, or the supervisor could not read its memory.
    Domain::for_supervisor(confinement)?.enter()?;
    check_access()?;
    // In a container, root often works in a project that another user owns.
    let is_foreign = confinement.view.root().metadata().is_ok_and(|root| root.uid() != geteuid().as_raw());
    let kept = if is_foreign { CapabilitySet::DAC_OVERRIDE } else { CapabilitySet::empty() };

    let sees_looks = confinement.effects == Effects::Layered || confinement.view.refusals().watches_looks();
    let filter = if sees_looks { &LOOKING_FILTER } else { &FILTER };

    let streams = Arc::new(streams);
    let done = Arc::new(rustix::event::eventfd(0, EventfdFlags::CLOEXEC).map_err(io::Error::from)?);
    let lent = (Arc::clone(&streams), Arc::clone(&done));
    let ((handover, handed), (report, started)) = (mpsc::sync_channel(1), mpsc::sync_channel(1));
    let thread = thread::Builder::new().name("hookcell-launcher".into()).spawn(move || {
        let filter = LazyLock::force(filter);
        let Ok(domain) = domain.recv() else { return };
        let domain = domain.and_then(|domain| keep_only(kept).map(|()| domain));
        // Under a filter that holds `stat` back, this thread could no longer search `PATH`.
        let file = program.file();
        let listener = domain.and_then(|domain| restrict(domain, filter));
        let is_restricted = listener.is_ok();
        if handover.send(listener.map(|listener| (listener, gettid()))).is_err() || !is_restricted {
            return;
        }
        // The program inherits nothing else, and finds nothing else under this thread's `/proc` entry.
        let (streams, done) = lent;
        let kept = [streams.input.as_fd(), streams.output.as_fd(), streams.errors.as_fd(), done.as_fd()];
        let spawned = sys::with_only(kept, || program.spawn(file?, &streams));
        drop(streams);
        let _ = report.send(spawned.unwrap_or_else(|errno| Err(errno.into())));
        let _ = rustix::io::write(&done, &1_u64.to_ne_bytes());
    })?;
    let (listener, thread_id) = handed.recv().map_err(io::Error::other)??;
    Ok((listener, Launcher { thread_id, thread, started, streams: Some(streams), done }))
}

impl Launcher {
    /// Becomes readable when [`Self::started`] will not wait.
    pub fn done(&self) -> Arc<OwnedFd> {
        Arc::clone(&self.done)
    }

    /// The program's process id.
    pub fn started(&mut self) -> io::Result<Pid> {
        let started = self.started.recv().unwrap_or_else(|_| Err(io::Error::other("the launcher crashed")));
        self.streams = None;
        started
    }

    /// Once it has ended, one of the program's threads may get its id.
    pub fn is(&self, thread: Pid) -> bool {
        thread == self.thread_id && sys::is_own_thread(thread)
    }

    /// Its last steps may wait for an answer, so the listener must have been closed.
    pub fn join(self) {
        let _ = self.thread.join();
    }
}

/// With `no_new_privs`, which Landlock sets, not even root gets a capability back from a program that it starts.
fn keep_only(kept: CapabilitySet) -> Result<(), ConfineError> {
    let kept = kept & capabilities(None).map_err(io::Error::from)?.effective;
    let sets = CapabilitySets { effective: kept, permitted: kept, inheritable: CapabilitySet::empty() };
    Ok(set_capabilities(None, sets).map_err(io::Error::from)?)
}

fn restrict(domain: Domain, filter: &[libc::sock_filter]) -> Result<Listener, ConfineError> {
    domain.enter()?;
    Listener::install(filter).map_err(|errno| {
        let blamed = if errno == Errno::BUSY { Unavailable::Nested } else { Unavailable::Filter(errno.into()) };
        diagnosis::explain(&io::Error::from(errno), blamed)
    })
}

/// The supervisor reads each call's arguments from the caller's memory and from `/proc`.
fn check_access() -> Result<(), ConfineError> {
    let own_entry = std::fs::read_link("/proc/self").map_err(|error| diagnosis::explain(&error, Unavailable::Proc))?;
    if own_entry.as_os_str() != getpid().as_raw_pid().to_string().as_str() {
        return Err(Unavailable::Proc.into());
    }
    let may_trace_all = || capabilities(None).is_ok_and(|sets| sets.effective.contains(CapabilitySet::SYS_PTRACE));
    let is_allowed = match processes::ptrace_scope()? {
        0 | 1 => true,
        2 => may_trace_all(),
        _ => false,
    };
    let sample = [0_u8];
    sys::read_memory(getpid(), sample.as_ptr() as u64, &mut [0])
        .map_err(|errno| diagnosis::explain(&io::Error::from(errno), Unavailable::MemoryAccess))?;
    if is_allowed { Ok(()) } else { Err(Unavailable::MemoryAccess.into()) }
}

/// Takes the launcher's steps, on a thread that starts nothing.
pub fn try_restricting() -> Result<(), ConfineError> {
    let domain = Domain::for_program(&[])?;
    check_access()?;
    let trial = thread::Builder::new()
        .spawn(|| keep_only(CapabilitySet::empty()).and_then(|()| restrict(domain, &FILTER)).map(drop))?;
    trial.join().unwrap_or_else(|_| Err(io::Error::other("the trial crashed").into()))
}

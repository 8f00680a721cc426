//! Interrupts running guests. One that spins never awaits, so something outside it must advance the engine's epoch.

use std::io;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, Thread};
use std::time::Duration;

use wasmtime::Engine;

use super::Lifetime;

/// How long a guest in a long-lived host runs before it gives way to other tasks.
const THREAD_TICK: Duration = Duration::from_millis(1);
/// In a process that has one event to answer, only the deadline matters.
const SIGNAL_TICK: Duration = Duration::from_millis(10);

pub struct Clock {
    engine: Engine,
    running: AtomicUsize,
    thread: OnceLock<io::Result<Thread>>,
    handler: OnceLock<io::Result<()>>,
}

/// Held while a guest runs. With none held, the clock stands still.
pub struct Ticking {
    clock: &'static Clock,
    lifetime: Lifetime,
}

impl Clock {
    pub fn new(engine: &Engine) -> Self {
        Self { engine: engine.clone(), running: AtomicUsize::new(0), thread: OnceLock::new(), handler: OnceLock::new() }
    }

    pub fn start(&'static self, lifetime: Lifetime) -> io::Result<Ticking> {
        let was_idle = self.running.fetch_add(1, Ordering::SeqCst) == 0;
        let ticking = Ticking { clock: self, lifetime };
        match lifetime {
            Lifetime::OneEvent => self.by_signal(was_idle)?,
            Lifetime::Long => self.by_thread(was_idle)?,
        }
        Ok(ticking)
    }

    fn by_thread(&'static self, was_idle: bool) -> io::Result<()> {
        let thread = self.thread.get_or_init(|| {
            let builder = thread::Builder::new().name("hookcell-clock".into()).stack_size(64 * 1024);
            builder.spawn(|| self.tick()).map(|handle| handle.thread().clone())
        });
        let thread = thread.as_ref().map_err(io::Error::kind)?;
        if was_idle {
            thread.unpark();
        }
        Ok(())
    }

    fn tick(&self) {
        loop {
            thread::sleep(THREAD_TICK);
            self.engine.increment_epoch();
            if self.running.load(Ordering::SeqCst) == 0 {
                thread::park();
            }
        }
    }

    /// Cheaper than starting and ending a thread. It takes over SIGALRM and serves the guests of one thread, so it is
    /// only for hookcell's own process.
    #[expect(unsafe_code)]
    fn by_signal(&'static self, was_idle: bool) -> io::Result<()> {
        // SAFETY: wasmtime documents `increment_epoch` as signal-safe. The set is initialised before its use.
        let handler = self.handler.get_or_init(|| unsafe {
            signal_hook_registry::register(libc::SIGALRM, || self.engine.increment_epoch())?;
            // The agent may have passed on a mask that blocks the signal.
            let mut alarm = std::mem::zeroed();
            libc::sigemptyset(&mut alarm);
            libc::sigaddset(&mut alarm, libc::SIGALRM);
            libc::pthread_sigmask(libc::SIG_UNBLOCK, &alarm, std::ptr::null_mut());
            Ok(())
        });
        handler.as_ref().map_err(io::Error::kind)?;
        if was_idle { set_alarm(SIGNAL_TICK) } else { Ok(()) }
    }
}

/// Repeats until it is set to zero.
#[expect(unsafe_code)]
fn set_alarm(interval: Duration) -> io::Result<()> {
    let interval = libc::timeval { tv_sec: 0, tv_usec: interval.subsec_micros() as _ };
    let timer = libc::itimerval { it_interval: interval, it_value: interval };
    // SAFETY: the call only reads `timer`.
    let status = unsafe { libc::setitimer(libc::ITIMER_REAL, &timer, std::ptr::null_mut()) };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

impl Drop for Ticking {
    fn drop(&mut self) {
        let was_last = self.clock.running.fetch_sub(1, Ordering::SeqCst) == 1;
        if was_last && self.lifetime == Lifetime::OneEvent {
            let _ = set_alarm(Duration::ZERO);
        }
    }
}

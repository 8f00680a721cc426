//! Signals that must not end hookcell before it has answered, or has cleared up.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

/// Those that tell a process to end.
pub(super) const INTERRUPTS: [libc::c_int; 3] = [libc::SIGTERM, libc::SIGINT, libc::SIGHUP];

/// Makes a write past `ulimit -f` fail like any other.
///
/// It takes a handler that does nothing: an ignored signal would stay ignored in the hooks.
#[expect(unsafe_code, reason = "signals have only a C interface")]
pub fn survive_file_size_limit() {
    extern "C" fn do_nothing(_: libc::c_int) {}
    // SAFETY: the handler touches nothing.
    unsafe {
        libc::signal(libc::SIGXFSZ, do_nothing as extern "C" fn(libc::c_int) as libc::sighandler_t);
    }
}

/// Runs work that listens for an interrupt, in a command that goes on to ask questions. Tokio's handlers stay for ever,
/// so Ctrl-C at those questions would otherwise do nothing.
#[expect(unsafe_code, reason = "signals have only a C interface")]
pub fn with_interrupts_heard<T>(work: impl FnOnce() -> T) -> T {
    static IS_LISTENING: AtomicBool = AtomicBool::new(false);
    static REGISTERED: Once = Once::new();
    IS_LISTENING.store(true, Ordering::SeqCst);
    REGISTERED.call_once(|| {
        for signal in INTERRUPTS {
            // SAFETY: the handler reads an atomic value, and makes only calls that a handler may.
            let _ = unsafe {
                signal_hook_registry::register(signal, move || {
                    if !IS_LISTENING.load(Ordering::SeqCst) {
                        libc::signal(signal, libc::SIG_DFL);
                        libc::raise(signal);
                    }
                })
            };
        }
    });
    let result = work();
    IS_LISTENING.store(false, Ordering::SeqCst);
    result
}

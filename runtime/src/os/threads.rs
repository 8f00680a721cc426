//! The two threads that a process for one event may start, each set up to cost that event as little as it can.

#![expect(unsafe_code, reason = "the standard library cannot start a bare thread, or place one")]

use std::ffi::c_void;
use std::io;
use std::time::Instant;

use super::memory;

/// Calls `act` at that moment, whatever this thread is doing.
///
/// It takes a thread: a timer's signal is not delivered to one that waits for a hung NFS or FUSE mount. The thread is
/// a bare one, which maps nothing and leaves the heap alone until it wakes.
pub fn at<F: FnOnce() + Send + 'static>(moment: Instant, act: F) -> io::Result<()> {
    extern "C" fn wait<F: FnOnce()>(job: *mut c_void) -> *mut c_void {
        // SAFETY: `at` gave up this box, to this thread alone.
        let job = unsafe { Box::from_raw(job.cast::<(Instant, F)>()) };
        std::thread::sleep(job.0.saturating_duration_since(Instant::now()));
        job.1();
        std::ptr::null_mut()
    }
    let job = Box::into_raw(Box::new((moment, act)));
    let mut thread = std::mem::MaybeUninit::uninit();
    // SAFETY: the call only fills in `thread`. The job may go to another thread, and borrows nothing.
    let code = unsafe { libc::pthread_create(thread.as_mut_ptr(), std::ptr::null(), wait::<F>, job.cast()) };
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code)) }
}

/// Starts `work` beside this thread, if there is a core and a thread to be had. It must be work that can be left out.
pub fn on_another_core(work: impl FnOnce() + Send + 'static) {
    // Placing a thread that has ended would place this one instead, and so every hook. It lasts until this is dropped.
    let (_placing, placed) = std::sync::mpsc::sync_channel::<()>(0);
    let start = || {
        memory::allow_second_heap();
        let with_heap = move || {
            memory::grow_own_heap();
            work();
            let _ = placed.recv();
        };
        std::thread::Builder::new().spawn(with_heap)
    };
    // Linux may leave a new thread waiting behind its parent for longer than an event takes.
    #[cfg(target_os = "linux")]
    if let Ok(mut others) = rustix::thread::sched_getaffinity(None) {
        use std::os::unix::thread::JoinHandleExt;

        others.unset(rustix::thread::sched_getcpu());
        if others.count() > 0
            && let Ok(thread) = start()
        {
            // SAFETY: the handle keeps the thread's id valid, and `CpuSet` is a `cpu_set_t`.
            unsafe {
                libc::pthread_setaffinity_np(
                    thread.as_pthread_t() as _,
                    size_of_val(&others),
                    (&raw const others).cast(),
                )
            };
        }
    }
    #[cfg(not(target_os = "linux"))]
    drop(start());
}

//! Signals that must not end hookcell before it has answered.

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

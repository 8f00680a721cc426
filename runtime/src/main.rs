//! The `hookcell` command.

#![cfg_attr(all(target_os = "linux", target_env = "gnu"), no_main)]

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn main() -> std::process::ExitCode {
    hookcell::cli::main()
}

/// Rust's own start reads `/proc/self/maps`, only to name a stack overflow, and that takes 0.05 ms of every call. This
/// does the rest of its work. glibc hands Rust the arguments without it.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[unsafe(no_mangle)]
extern "C" fn main() -> libc::c_int {
    use std::process::ExitCode;

    // SAFETY: no other thread runs yet, and the path is a C string.
    unsafe {
        // A reader that has gone is an error to handle.
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        // The next file would take the place of a closed stream.
        for stream in 0..3 {
            if libc::fcntl(stream, libc::F_GETFD) == -1 && libc::open(c"/dev/null".as_ptr(), libc::O_RDWR) != stream {
                libc::abort();
            }
        }
    }
    let code = std::panic::catch_unwind(hookcell::cli::main).unwrap_or(ExitCode::from(101));
    let status = (0..=u8::MAX).find(|status| ExitCode::from(*status) == code).unwrap_or(1);
    // Unlike a return, this flushes stdout.
    std::process::exit(status.into())
}

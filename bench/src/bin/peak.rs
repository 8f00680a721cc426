//! Runs a command and prints its peak resident memory in KiB.
//!
//! A child's peak starts at its parent's size, so the benchmark, which is large, cannot ask this itself.

use std::process::{Command, Stdio};

fn main() -> std::io::Result<()> {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    let status = Command::new(&words[0]).args(&words[1..]).stdout(Stdio::null()).status()?;
    assert!(status.success(), "{words:?} ended with {status}");
    // SAFETY: `rusage` is plain numbers, and the call only fills it in.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    println!("{}", usage.ru_maxrss);
    Ok(())
}

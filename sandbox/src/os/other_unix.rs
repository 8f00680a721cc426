//! Portable stand-ins for the calls in `linux.rs`.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::path::PathBuf;

use rustix::process::Pid;

/// The flag of `posix_spawn` for a new session or, where there is none, a new process group.
pub(crate) const SPAWN_IN_SESSION: libc::c_int =
    if cfg!(target_vendor = "apple") { 0x400 } else { libc::POSIX_SPAWN_SETPGROUP };

/// A path to an open file.
pub fn path_of(_file: &File, name: PathBuf) -> PathBuf {
    name
}

/// There is none, so the caller must keep asking.
pub(crate) fn exit_notice(_child: Pid) -> Option<OwnedFd> {
    None
}

/// Only Linux can tie a process group's life to ours.
pub(crate) struct Lifeline;

impl Lifeline {
    pub fn to(_group: Pid) -> io::Result<Self> {
        Ok(Self)
    }

    pub fn release(self) {}
}

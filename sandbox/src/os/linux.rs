//! The calls that only Linux has. `other_unix.rs` has the same names for other systems.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::PathBuf;

use rustix::fs::OFlags;
use rustix::process::{Pid, PidfdFlags};

/// The flag of `posix_spawn` for a new session.
pub(crate) const SPAWN_IN_SESSION: libc::c_int = 0x80;

/// A path that leads to this very file, whatever has become of its name.
pub fn path_of(file: &File, _name: PathBuf) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// Becomes readable when the child exits. `None` if the system has no such thing.
pub(crate) fn exit_notice(child: Pid) -> Option<OwnedFd> {
    rustix::process::pidfd_open(child, PidfdFlags::empty()).ok()
}

/// Has the kernel kill a process group when this is dropped, or when this process dies in any way.
///
/// It is a pipe of which we hold both ends. Whichever closes first, the other signals its owner: the group.
pub(crate) struct Lifeline([OwnedFd; 2]);

impl Lifeline {
    /// The group need not exist yet, but a process of that id must.
    #[expect(unsafe_code)]
    pub fn to(group: Pid) -> io::Result<Self> {
        const F_SETSIG: libc::c_int = 10;
        let (reader, writer) = io::pipe()?;
        let ends: [OwnedFd; 2] = [reader.into(), writer.into()];
        for end in &ends {
            for (command, value) in [(libc::F_SETOWN, -group.as_raw_pid()), (F_SETSIG, libc::SIGKILL)] {
                // SAFETY: both commands take a plain number.
                if unsafe { libc::fcntl(end.as_raw_fd(), command, value) } != 0 {
                    return Err(io::Error::last_os_error());
                }
            }
        }
        for end in &ends {
            rustix::fs::fcntl_setfl(end, OFlags::ASYNC)?;
        }
        Ok(Self(ends))
    }

    /// Kills the group now, and stays tied to it. Unlike `kill`, this cannot reach a later group of the same id.
    pub fn pull(&self) {
        let _ = rustix::io::write(&self.0[1], b"!");
    }

    /// Lets the group live on.
    pub fn release(self) {
        for end in &self.0 {
            let _ = rustix::fs::fcntl_setfl(end, OFlags::empty());
        }
    }
}

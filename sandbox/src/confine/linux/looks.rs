//! `stat` and its kin. In a run with a layer they see that, or `[ -f x ]` would deny what was just written. In a watched
//! run, they see its stand-ins, and what they miss is heard. In any other, they are the kernel's alone.
//!
//! Names and sizes are hidden from no program, so this shows nothing new, and the kernel may answer for any other path.

use libc::{AT_SYMLINK_NOFOLLOW, R_OK, c_long};
use rustix::io::Errno;

use super::call::{Answer, Call};
use super::files::Files;
use super::processes::Processes;
use super::special;
use super::sys::{self, Description};

/// The calls that wait for the supervisor only in such a run.
#[cfg(target_arch = "x86_64")]
pub const CALLS: &[c_long] = &[
    libc::SYS_newfstatat,
    libc::SYS_statx,
    libc::SYS_faccessat,
    libc::SYS_faccessat2,
    libc::SYS_stat,
    libc::SYS_lstat,
    libc::SYS_access,
    libc::SYS_chdir,
];
#[cfg(not(target_arch = "x86_64"))]
pub const CALLS: &[c_long] =
    &[libc::SYS_newfstatat, libc::SYS_statx, libc::SYS_faccessat, libc::SYS_faccessat2, libc::SYS_chdir];

enum Look {
    /// The answer goes to this address.
    Describe(Description, u64),
    Access(i32),
    ReadLink,
    Enter,
}

/// `None` leaves the call to its usual handler.
pub fn answer(call: &Call<'_>, files: &mut Files<'_>, processes: &Processes) -> Option<Result<Answer, Errno>> {
    let stat = |flags: i32| Description::Stat { flags: flags & AT_SYMLINK_NOFOLLOW };
    let (folder, path, look) = match call.number {
        libc::SYS_newfstatat => (call.int(0), 1, Look::Describe(stat(call.int(3)), call.args[2])),
        libc::SYS_statx => {
            let extended = Description::Statx { flags: call.int(2) & AT_SYMLINK_NOFOLLOW, mask: call.int(3) };
            (call.int(0), 1, Look::Describe(extended, call.args[4]))
        }
        libc::SYS_faccessat | libc::SYS_faccessat2 => (call.int(0), 1, Look::Access(call.int(2))),
        libc::SYS_readlinkat => (call.int(0), 1, Look::ReadLink),
        libc::SYS_chdir => (libc::AT_FDCWD, 0, Look::Enter),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_stat => (libc::AT_FDCWD, 0, Look::Describe(stat(0), call.args[1])),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_lstat => (libc::AT_FDCWD, 0, Look::Describe(stat(AT_SYMLINK_NOFOLLOW), call.args[1])),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_access => (libc::AT_FDCWD, 0, Look::Access(call.int(1))),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_readlink => (libc::AT_FDCWD, 0, Look::ReadLink),
        _ => return None,
    };
    if !files.has_layer() && !call.refusals.watches_looks() {
        return None;
    }
    let path = call.path(folder, path).ok();
    path.iter().for_each(|path| special::hear_link_of_stranger(call, path, processes));
    let in_layer = path.filter(|_| files.diverts_any()).and_then(|path| files.in_layer(&path));
    match (look, in_layer) {
        (Look::Describe(kind, address), Some(path)) => Some(sys::describe(&path, kind).and_then(|bytes| {
            call.listener.confirm(call.id)?;
            sys::write_memory(call.thread, address, &bytes).map(|()| Answer::Done)
        })),
        (Look::Access(_), Some(_)) => Some(Ok(Answer::Done)),
        (Look::ReadLink, Some(_)) => Some(Err(Errno::INVAL)),
        (Look::Access(mode), None) if mode & R_OK != 0 => None,
        (Look::ReadLink, None) => None,
        (Look::Describe(..) | Look::Access(_), None) | (Look::Enter, _) => Some(Ok(Answer::Continue)),
    }
}

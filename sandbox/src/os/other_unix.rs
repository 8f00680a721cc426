//! Portable stand-ins for the calls in `linux.rs`.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::process::Pid;

/// The flags of `posix_spawn` for a new session or, where there is none, a new process group.
///
/// macOS marks a pipe as closed on exec only after making it, so there a child is also told to inherit nothing.
/// It could otherwise hold another hook's output open.
pub(crate) const SPAWN_FLAGS: libc::c_int =
    if cfg!(target_vendor = "apple") { APPLE_SETSID | APPLE_CLOEXEC_DEFAULT } else { libc::POSIX_SPAWN_SETPGROUP };
const APPLE_SETSID: libc::c_int = 0x400;
const APPLE_CLOEXEC_DEFAULT: libc::c_int = 0x4000;

/// Given a relative name and another folder, macOS starts the program and then says that there is none.
pub(crate) fn spawned_name(file: PathBuf, folder: &Path) -> PathBuf {
    folder.join(file)
}

/// Only Linux has glibc.
pub fn has_glibc_inside() -> bool {
    false
}

/// A path to an open file.
pub fn path_of(_file: &File, name: PathBuf) -> PathBuf {
    name
}

/// The caller must go name by name.
pub(crate) fn handle_without_links(_path: &Path) -> rustix::io::Result<OwnedFd> {
    Err(rustix::io::Errno::NOSYS)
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

/// Only Linux has files without a name.
pub(crate) fn unnamed_file(_folder: impl AsFd) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(crate) fn give_name(_file: &File, _folder: impl AsFd, _name: &OsStr) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(crate) fn prepare_successor(_old: &File, _new: &File) -> bool {
    false
}

/// A file that holds these bytes, and has no name.
#[expect(clippy::disallowed_methods, reason = "it has no name, so any temp folder will do")]
pub(crate) fn fixed_file(bytes: &[u8]) -> io::Result<File> {
    let file = tempfile::tempfile()?;
    file.write_all_at(bytes, 0)?;
    Ok(file)
}

/// No command is confined here, so there is nothing to sweep.
pub(crate) fn hold_folder(_folder: &File) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(crate) fn is_folder_held(_folder: &File) -> bool {
    true
}

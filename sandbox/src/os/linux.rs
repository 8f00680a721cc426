//! The calls that only Linux has. `other_unix.rs` has the same names for other systems.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::fs::{self, AtFlags, MemfdFlags, Mode, OFlags, SealFlags};
use rustix::process::{FlockType, Pid, PidfdFlags};

/// The flag of `posix_spawn` for a new session.
pub(crate) const SPAWN_FLAGS: libc::c_int = 0x80;

/// The name by which to start `file` in `folder`. A script gets it as `$0`.
pub(crate) fn spawned_name(file: PathBuf, _folder: &Path) -> PathBuf {
    file
}

/// Whether this binary was linked statically with glibc, and so has no loader.
#[expect(unsafe_code)]
pub fn has_glibc_inside() -> bool {
    // SAFETY: the call takes and returns a number.
    cfg!(target_env = "gnu") && unsafe { libc::getauxval(libc::AT_BASE) } == 0
}

/// A path that leads to this very file, whatever has become of its name.
pub fn path_of(file: &File, _name: PathBuf) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// A handle that opens nothing. It fails if any name on the way is a link.
pub(crate) fn handle_without_links(path: &Path) -> rustix::io::Result<OwnedFd> {
    fs::openat2(fs::CWD, path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty(), fs::ResolveFlags::NO_SYMLINKS)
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
            fs::fcntl_setfl(end, OFlags::ASYNC)?;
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
            let _ = fs::fcntl_setfl(end, OFlags::empty());
        }
    }
}

/// A file in `folder` that is gone when it is closed, unless it gets a name.
pub(crate) fn unnamed_file(folder: impl AsFd) -> io::Result<File> {
    let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
    let file = File::from(fs::openat(folder, ".", flags, Mode::RUSR | Mode::WUSR)?);
    // Without `/proc`, it could never get one.
    fs::lstat(path_of(&file, PathBuf::new()))?;
    Ok(file)
}

pub(crate) fn give_name(file: &File, folder: impl AsFd, name: &OsStr) -> io::Result<()> {
    Ok(fs::linkat(fs::CWD, path_of(file, PathBuf::new()), folder, name, AtFlags::SYMLINK_FOLLOW)?)
}

/// Gives `new` the extended attributes of `old`, which hold its access list. Says whether it can take the place of
/// `old` without a loss. Nothing can be renamed onto a mount point.
pub(crate) fn prepare_successor(old: &File, new: &File) -> bool {
    const MOST_BYTES: usize = 64 * 1024;
    let found = fs::statx(old, "", AtFlags::EMPTY_PATH, fs::StatxFlags::empty());
    if !found.is_ok_and(|found| !found.stx_attributes.contains(fs::StatxAttributes::MOUNT_ROOT)) {
        return false;
    }
    let (mut names, mut value) = (vec![0; MOST_BYTES], vec![0; MOST_BYTES]);
    let length = fs::flistxattr(old, &mut names[..]).unwrap_or(0);
    // Any write takes a program's capabilities away.
    let mut kept =
        names[..length].split(|byte| *byte == 0).filter(|name| !matches!(*name, b"" | b"security.capability"));
    kept.all(|name| {
        let length = fs::fgetxattr(old, name, &mut value[..]);
        length.and_then(|length| fs::fsetxattr(new, name, &value[..length], fs::XattrFlags::empty())).is_ok()
    })
}

/// A file in memory that holds these bytes, and that nobody can change.
pub(crate) fn fixed_file(bytes: &[u8]) -> io::Result<File> {
    let file = File::from(fs::memfd_create("hookcell-copy", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?);
    file.write_all_at(bytes, 0)?;
    fs::fcntl_add_seals(&file, SealFlags::WRITE | SealFlags::GROW | SealFlags::SHRINK | SealFlags::SEAL)?;
    Ok(file)
}

/// Marks a folder as in use, until this handle closes. Unlike `flock`, it does not stop a script from locking the folder.
#[expect(unsafe_code)]
pub(crate) fn hold_folder(folder: &File) -> io::Result<()> {
    // SAFETY: all of its fields are numbers. The zeroes stand for the whole file.
    let mut lock: libc::flock = unsafe { std::mem::zeroed() };
    lock.l_type = libc::F_RDLCK as libc::c_short;
    // SAFETY: the call only reads `lock`.
    let result = unsafe { libc::fcntl(folder.as_raw_fd(), libc::F_OFD_SETLK, &raw const lock) };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// In doubt, it is.
pub(crate) fn is_folder_held(folder: &File) -> bool {
    !matches!(rustix::process::fcntl_getlk(folder, &FlockType::WriteLock.into()), Ok(None))
}

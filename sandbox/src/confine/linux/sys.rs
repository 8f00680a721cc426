//! The system calls that no safe wrapper offers. This file holds all of the module's `unsafe`.

#![expect(unsafe_code)]

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};

use rustix::io::Errno;
use rustix::process::Pid;

fn checked(status: impl Into<i64>) -> Result<i64, Errno> {
    match status.into() {
        -1 => Err(Errno::from_io_error(&io::Error::last_os_error()).unwrap_or(Errno::IO)),
        status => Ok(status),
    }
}

/// Where the calls that the filter holds back arrive. Once it is closed, they all fail.
pub struct Listener(OwnedFd);

impl Listener {
    /// Filters this thread, and all that it starts, for good. The thread must have `no_new_privs`.
    pub fn install(filter: &[libc::sock_filter]) -> Result<Self, Errno> {
        let length = filter.len().try_into().map_err(|_| Errno::INVAL)?;
        let program = libc::sock_fprog { len: length, filter: filter.as_ptr().cast_mut() };
        // The second flag keeps a signal from interrupting a call that the supervisor has begun to make.
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
        // SAFETY: the kernel only reads the program, and returns a descriptor that nothing else owns.
        unsafe {
            let number =
                checked(libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program))?;
            Ok(Self(OwnedFd::from_raw_fd(number as RawFd)))
        }
    }

    /// # Safety
    /// `argument` must be what `request` takes.
    unsafe fn control<T>(&self, request: libc::Ioctl, argument: *mut T) -> Result<i64, Errno> {
        // SAFETY: the caller's promise.
        checked(unsafe { libc::ioctl(self.0.as_raw_fd(), request, argument) })
    }

    /// Lets the program and the supervisor take turns on one core, where the kernel can (Linux 6.6).
    pub fn prefer_same_core(&self) {
        const SYNC_WAKE_UP: usize = 1;
        // SAFETY: this request takes the flags themselves.
        let _ = unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP as *mut ()) };
    }

    pub fn receive(&self) -> Result<libc::seccomp_notif, Errno> {
        // SAFETY: the structure is plain numbers, and the request fills one that is zeroed.
        unsafe {
            let mut call: libc::seccomp_notif = std::mem::zeroed();
            self.control(libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut call).map(|_| call)
        }
    }

    /// Fails if the caller has died, so that its process id may now be another's.
    pub fn confirm(&self, mut id: u64) -> Result<(), Errno> {
        // SAFETY: the request reads one id.
        unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &raw mut id) }.map(drop)
    }

    pub fn respond(&self, mut response: libc::seccomp_notif_resp) -> Result<(), Errno> {
        // SAFETY: the request reads one response.
        unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_SEND, &raw mut response) }.map(drop)
    }

    /// Gives the caller a descriptor, in the place of `replacing` if there is one, and returns its number there.
    ///
    /// The caller goes on waiting. The flag that also answers it makes its call return 0 if hookcell is stopped just then.
    pub fn give(&self, id: u64, file: &OwnedFd, replacing: Option<RawFd>, close_on_exec: bool) -> Result<i64, Errno> {
        let flags = if replacing.is_some() { libc::SECCOMP_ADDFD_FLAG_SETFD } else { 0 };
        let mut gift = libc::seccomp_notif_addfd {
            id,
            flags: flags as u32,
            srcfd: file.as_raw_fd().cast_unsigned(),
            newfd: replacing.unwrap_or(0).cast_unsigned(),
            newfd_flags: if close_on_exec { libc::O_CLOEXEC.cast_unsigned() } else { 0 },
        };
        // SAFETY: the request reads one such structure.
        unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_ADDFD, &raw mut gift) }
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// Fills `buffer` from another process's memory.
pub fn read_memory(process: Pid, address: u64, buffer: &mut [u8]) -> Result<(), Errno> {
    let ours = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
    let theirs = libc::iovec { iov_base: address as *mut libc::c_void, iov_len: buffer.len() };
    // SAFETY: the kernel writes only to `buffer`, and checks the other address itself.
    let length = unsafe { libc::process_vm_readv(process.as_raw_pid(), &raw const ours, 1, &raw const theirs, 1, 0) };
    if checked(length as i64)? == buffer.len() as i64 { Ok(()) } else { Err(Errno::FAULT) }
}

/// Puts `bytes` into the memory of a process. Landlock lets the supervisor reach only its own program's.
pub fn write_memory(process: Pid, address: u64, bytes: &[u8]) -> Result<(), Errno> {
    let ours = libc::iovec { iov_base: bytes.as_ptr().cast_mut().cast(), iov_len: bytes.len() };
    let theirs = libc::iovec { iov_base: address as *mut libc::c_void, iov_len: bytes.len() };
    // SAFETY: the kernel only reads `bytes`, and checks the other address itself.
    let length = unsafe { libc::process_vm_writev(process.as_raw_pid(), &raw const ours, 1, &raw const theirs, 1, 0) };
    if checked(length as i64)? == bytes.len() as i64 { Ok(()) } else { Err(Errno::FAULT) }
}

/// Which call describes a file, with its arguments.
#[derive(Clone, Copy)]
pub enum Description {
    Stat { flags: i32 },
    Statx { flags: i32, mask: i32 },
}

/// The kernel's answer about an absolute path, as the bytes that it would give a program.
pub fn describe(path: &std::path::Path, kind: Description) -> Result<Vec<u8>, Errno> {
    const STATX_BYTES: usize = 256;
    let path = std::ffi::CString::new(path.as_os_str().as_encoded_bytes()).map_err(|_| Errno::INVAL)?;
    let size = if matches!(kind, Description::Stat { .. }) { size_of::<libc::stat>() } else { STATX_BYTES };
    let mut bytes = vec![0_u8; size];
    let (folder, name, answer) = (libc::AT_FDCWD, path.as_ptr(), bytes.as_mut_ptr());
    // SAFETY: the path ends in a zero, and `bytes` has the size of the structure that each call fills.
    checked(unsafe {
        match kind {
            Description::Stat { flags } => libc::syscall(libc::SYS_newfstatat, folder, name, answer, flags),
            Description::Statx { flags, mask } => libc::syscall(libc::SYS_statx, folder, name, flags, mask, answer),
        }
    })?;
    Ok(bytes)
}

/// `None` for a session that began outside this PID namespace, or with the kernel. rustix takes every session to have an id.
pub fn session_of(process: Pid) -> Result<Option<Pid>, Errno> {
    // SAFETY: the call takes and returns a plain number.
    let session = checked(unsafe { libc::getsid(process.as_raw_pid()) })?;
    Ok(Pid::from_raw(session as i32))
}

pub fn is_own_thread(thread: Pid) -> bool {
    // SAFETY: the call takes plain numbers, and signal 0 only asks.
    unsafe { libc::syscall(libc::SYS_tgkill, rustix::process::getpid().as_raw_pid(), thread.as_raw_pid(), 0) == 0 }
}

/// Whether the kernel lets this thread look into a process. Landlock allows that only inside the thread's own domain.
pub fn may_inspect(process: Pid) -> bool {
    let (mut head, mut length) = (0_usize, 0_usize);
    // SAFETY: the kernel writes one word to each.
    unsafe { libc::syscall(libc::SYS_get_robust_list, process.as_raw_pid(), &raw mut head, &raw mut length) == 0 }
}

/// Keeps the process's signal handlers off this thread, and off those that it starts.
pub fn block_signals() {
    // SAFETY: the set is initialised before its use.
    unsafe {
        let mut all = std::mem::zeroed();
        libc::sigfillset(&raw mut all);
        libc::pthread_sigmask(libc::SIG_BLOCK, &raw const all, std::ptr::null_mut());
    }
}

/// Gives this thread a table of descriptors of its own, holding only `kept`, and calls `work`. Other threads keep
/// theirs. The thread must be about to end, and `work` may use no other descriptor.
pub fn with_only<T>(kept: [BorrowedFd<'_>; 4], work: impl FnOnce() -> T) -> Result<T, Errno> {
    let mut kept = kept.map(|file| file.as_raw_fd().cast_unsigned());
    kept.sort_unstable();
    // SAFETY: the first call parts this thread's table from the process's before it closes anything. So what other
    // threads own stays open, and `work` borrows only what is kept.
    let close = |first: u32, last: u32| unsafe {
        checked(libc::syscall(libc::SYS_close_range, first, last, libc::CLOSE_RANGE_UNSHARE))
    };
    close(kept[3] + 1, u32::MAX)?;
    let mut first = 0;
    for number in kept {
        if first < number {
            close(first, number - 1)?;
        }
        first = number + 1;
    }
    Ok(work())
}

//! One system call that waits for its answer, and what can be read of its caller.
//!
//! Each argument is copied once, and only the copy is judged and used.

use std::cell::RefCell;
use std::ffi::OsString;
use std::os::fd::{OwnedFd, RawFd};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::process::Pid;

use super::same_core::SameCore;
use super::sys::{self, Listener};
use crate::os::files::MAX_PATH_BYTES;
use crate::os::shortage;
use crate::refusal::NAME_CHARS;
use crate::{Feature, FileError, Refusal, Refusals, text};

pub struct Call<'a> {
    pub listener: &'a Listener,
    pub refusals: &'a Refusals,
    pub last_link: &'a RefCell<LastLink>,
    pub id: u64,
    /// The calling thread.
    pub thread: Pid,
    pub number: libc::c_long,
    pub args: [u64; 6],
}

/// The link in `/proc` that was read last. Through a handle it is read again far sooner, and is still up to date.
#[derive(Default)]
pub struct LastLink {
    of: Option<(Pid, RawFd)>,
    handle: Option<OwnedFd>,
}

pub enum Answer {
    /// The call returns 0.
    Done,
    /// The call returns this descriptor.
    Opened { file: OwnedFd, close_on_exec: bool },
    /// The kernel makes the call, reading its arguments again.
    Continue,
    /// The caller goes on waiting.
    Later,
}

impl Call<'_> {
    /// An argument that is an `int`.
    pub fn int(&self, index: usize) -> i32 {
        self.args[index] as i32
    }

    pub fn is_open(&self) -> bool {
        self.number == libc::SYS_openat || Some(self.number) == super::filter::OPEN
    }

    /// Notes that the caller lacks something that no grant gives.
    pub fn note(&self, feature: Feature, what: &str) {
        self.refusals.note(Refusal::Feature { feature, what: text::clip(what.chars(), NAME_CHARS) });
    }

    /// Likewise, and passes on the error to answer with.
    pub fn refuse(&self, feature: Feature, what: &str, errno: Errno) -> Errno {
        self.note(feature, what);
        errno
    }

    /// Whether this is the id of the calling thread, or of its process.
    pub fn is_from(&self, id: i32) -> bool {
        id == self.thread.as_raw_pid() || self.process().is_ok_and(|own| id == own.as_raw_pid())
    }

    fn read_memory(&self, address: u64, buffer: &mut [u8]) -> Result<(), Errno> {
        sys::read_memory(self.thread, address, buffer).map_err(|errno| match errno {
            Errno::PERM => self.refuse(Feature::System, "a program whose memory is closed", errno),
            _ => errno,
        })
    }

    pub fn answer(&self, answer: Result<Answer, Errno>, same_core: &mut SameCore) {
        let mut response = libc::seccomp_notif_resp { id: self.id, val: 0, error: 0, flags: 0 };
        match answer {
            Ok(Answer::Opened { file, close_on_exec }) => {
                match same_core.during(self, || self.listener.give(self.id, &file, None, close_on_exec)) {
                    Ok(number) => response.val = number,
                    Err(errno) => response.error = -errno.raw_os_error(),
                }
            }
            Ok(Answer::Done) => {}
            Ok(Answer::Later) => return,
            Ok(Answer::Continue) => response.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
            Err(errno) => response.error = -errno.raw_os_error(),
        }
        // It fails only if the caller has died.
        let _ = self.listener.respond(response);
    }

    pub fn bytes(&self, address: u64, buffer: &mut [u8]) -> Result<(), Errno> {
        self.read_memory(address, buffer)?;
        self.listener.confirm(self.id)
    }

    /// The text that an argument points to.
    pub fn text(&self, index: usize) -> Result<PathBuf, Errno> {
        // No read may run into a page that the text does not reach.
        const PAGE: u64 = 4096;
        const CHUNK: u64 = 256;
        let mut text = Vec::new();
        while text.len() < MAX_PATH_BYTES {
            let (start, address) = (text.len(), self.args[index].wrapping_add(text.len() as u64));
            text.resize(start + CHUNK.min(PAGE - address % PAGE) as usize, 0);
            self.read_memory(address, &mut text[start..])?;
            if let Some(length) = memchr::memchr(0, &text[start..]) {
                text.truncate(start + length);
                self.listener.confirm(self.id)?;
                return Ok(OsString::from_vec(text).into());
            }
        }
        Err(Errno::NAMETOOLONG)
    }

    /// The absolute form of the path in an argument. A relative one starts at the descriptor `folder`.
    pub fn path(&self, folder: RawFd, index: usize) -> Result<PathBuf, Errno> {
        let path = match self.text(index)? {
            text if text.as_os_str().is_empty() => return Err(Errno::NOENT),
            text if text.is_absolute() => text,
            text => self.path_of(folder)?.join(text),
        };
        self.refusals.note_look(&path, self.is_open());
        Ok(path)
    }

    /// Where an open descriptor is now. It is only a name, which is then judged like any other.
    pub fn path_of(&self, descriptor: RawFd) -> Result<PathBuf, Errno> {
        let last = &mut *self.last_link.borrow_mut();
        let is_same = last.of.replace((self.thread, descriptor)) == Some((self.thread, descriptor));
        // A handle stays with its thread. It fails when that has died, whoever has its id by now.
        let known = last.handle.as_ref().filter(|_| is_same);
        let target = if let Some(Ok(target)) = known.map(|handle| rustix::fs::readlinkat(handle, "", Vec::new())) {
            target
        } else {
            let link =
                self.entry(&if descriptor == libc::AT_FDCWD { "cwd".into() } else { format!("fd/{descriptor}") });
            let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
            last.handle = None;
            let handle = is_same.then(|| rustix::fs::open(&link, flags, Mode::empty()).ok()).flatten();
            let target = rustix::fs::readlink(&link, Vec::new()).map_err(|_| Errno::BADF)?;
            self.listener.confirm(self.id)?;
            last.handle = handle;
            target
        };
        let path = PathBuf::from(OsString::from_vec(target.into_bytes()));
        if path.is_absolute() { Ok(path) } else { Err(Errno::NOTDIR) }
    }

    /// A path in the caller's folder of `/proc`.
    pub fn entry(&self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.thread.as_raw_pid()).into()
    }

    /// The number after `label` in one of the caller's files there.
    pub fn number_in(&self, file: &str, label: &str, radix: u32) -> Result<u32, Errno> {
        let bytes = crate::os::files::read_regular(&self.entry(file), 1 << 20).map_err(|error| {
            Errno::from_io_error(&error).filter(|errno| shortage::is_shortage(*errno)).unwrap_or(Errno::BADF)
        })?;
        self.listener.confirm(self.id)?;
        let text = String::from_utf8_lossy(&bytes);
        let value = text.lines().find_map(|line| line.strip_prefix(label));
        value.and_then(|value| u32::from_str_radix(value.trim(), radix).ok()).ok_or(Errno::IO)
    }

    pub fn umask(&self) -> Result<Mode, Errno> {
        self.number_in("status", "Umask:", 8).map(Mode::from_raw_mode)
    }

    /// How the descriptor in the first argument was opened.
    pub fn flags_of_descriptor(&self) -> Result<OFlags, Errno> {
        self.number_in(&format!("fdinfo/{}", self.int(0)), "flags:", 8).map(OFlags::from_bits_retain)
    }

    /// Puts a socket in the place of that descriptor.
    pub fn replace_socket(&self, socket: &OwnedFd) -> Result<Answer, Errno> {
        let flags = self.flags_of_descriptor()?;
        rustix::io::ioctl_fionbio(socket, flags.contains(OFlags::NONBLOCK))?;
        self.listener.give(self.id, socket, Some(self.int(0)), flags.contains(OFlags::CLOEXEC)).map(|_| Answer::Done)
    }

    /// The process that the calling thread belongs to.
    pub fn process(&self) -> Result<Pid, Errno> {
        Pid::from_raw(self.number_in("status", "Tgid:", 10)?.cast_signed()).ok_or(Errno::SRCH)
    }
}

impl From<FileError> for Errno {
    fn from(error: FileError) -> Self {
        match error {
            FileError::Invisible => Self::NOENT,
            FileError::Runaway => Self::DQUOT,
            FileError::Refused(denial) if denial.is_limit() => Self::DQUOT,
            FileError::Refused(_) => Self::ACCESS,
            FileError::Io(error) => Self::from_io_error(&error).unwrap_or(Self::ACCESS),
        }
    }
}

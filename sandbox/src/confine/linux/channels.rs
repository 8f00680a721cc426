//! FIFOs and unix sockets, which a program may make in its temp folder.
//!
//! Each is a way to whoever holds its other end. So a program reaches only those that this very run has made, and only
//! through the handle that was taken then. A name merely picks one of those, and no link or swap can lead to another.

use std::ffi::OsStr;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{self, AtFlags, FileType, Mode, OFlags, Stat};
use rustix::io::Errno;
use rustix::net::{self, AddressFamily, SocketAddrUnix, SocketFlags, SocketType};
use rustix::pipe::{PipeFlags, SpliceFlags, pipe_with, tee};
use rustix::process::Pid;

use super::call::{Answer, Call};
use super::sys::Listener;
use crate::confine::{Confinement, PrivateFolders};
use crate::os::{files, system};
use crate::view::{Descriptors, Found, Last};
use crate::{Feature, FileError, View, Want};

type Result<T> = std::result::Result<T, Errno>;

/// Of those that have a name, and likewise of the calls that wait.
const MOST: usize = 64;
/// Tells a name that was just made from one that was swapped in. No program can set it on anything.
const MARK: Mode = Mode::SVTX;

pub struct Channels<'a> {
    view: &'a View,
    folders: &'a PrivateFolders,
    made: Vec<Made>,
    waiting: Vec<Opening>,
}

struct Made {
    /// It also keeps the inode's number from going to another file.
    handle: OwnedFd,
    stat: Stat,
    /// The inode of the socket that listens there.
    socket: Option<u64>,
    _counted: Descriptors,
}

/// An `open` of a FIFO that waits for the other end.
struct Opening {
    id: u64,
    thread: Pid,
    flags: OFlags,
    /// A reader's own end, which lets a writer in. For a writer, only a handle.
    file: OwnedFd,
    _counted: Descriptors,
}

impl<'a> Channels<'a> {
    pub fn new(confinement: &'a Confinement) -> Self {
        Self { view: &confinement.view, folders: &confinement.folders, made: Vec::new(), waiting: Vec::new() }
    }

    pub fn make_fifo(&mut self, call: &Call<'_>, path: &Path, mode: u32) -> Result<Answer> {
        let found = (FileType::from_raw_mode(mode) == FileType::Fifo).then(|| self.place(path)).flatten();
        let refusal = || call.refuse(Feature::System, "devices, and FIFOs outside its temp folder", Errno::PERM);
        let (found, counted) = (found.ok_or_else(refusal)??, self.make_room(call)?);
        fs::mknodat(&found.folder, &found.name, FileType::Fifo, MARK | Mode::RUSR | Mode::WUSR, 0)?;
        self.adopt(call, &found, mode, None, counted).map(|()| Answer::Done)
    }

    /// The program's socket is replaced by one that listens already. `None` for any other address.
    pub fn bind(&mut self, call: &Call<'_>) -> Option<Result<Answer>> {
        let (kind, found) = (kind_of_socket(call)?, self.place(&address_of(call)?)?);
        Some(found.and_then(|found| self.listen_at(call, kind, &found)))
    }

    fn listen_at(&mut self, call: &Call<'_>, kind: SocketType, found: &Found) -> Result<Answer> {
        let counted = self.make_room(call)?;
        let socket = net::socket_with(AddressFamily::UNIX, kind, SocketFlags::CLOEXEC, None)?;
        fs::fchmod(&socket, MARK | Mode::RUSR | Mode::WUSR)?;
        // Programs ask a socket for its name, and pass that on. If a folder on the way is swapped, Landlock still
        // keeps the socket in the private folders.
        let address = SocketAddrUnix::new(&found.path);
        net::bind(&socket, &address.or_else(|_| SocketAddrUnix::new(by_handle(&found.folder).join(&found.name)))?)?;
        net::listen(&socket, libc::SOMAXCONN)?;
        self.adopt(call, found, 0o777, Some(fs::fstat(&socket)?.st_ino), counted)?;
        call.replace_socket(&socket)
    }

    /// Nothing is done, so it does not matter if the descriptor is swapped.
    pub fn listen(&self, call: &Call<'_>) -> Option<Result<Answer>> {
        let inode = fs::stat(call.entry(&format!("fd/{}", call.int(0)))).ok()?.st_ino;
        self.made.iter().any(|made| made.socket == Some(inode)).then_some(Ok(Answer::Done))
    }

    pub fn connect(&self, call: &Call<'_>) -> Option<Result<Answer>> {
        self.made.first()?;
        let (made, kind) = (self.at(&address_of(call)?, Last::Followed)?, kind_of_socket(call)?);
        let connect = || {
            let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
            let socket = net::socket_with(AddressFamily::UNIX, kind, flags, None)?;
            net::connect(&socket, &SocketAddrUnix::new(by_handle(&made.handle))?).inspect_err(|errno| {
                if *errno == Errno::AGAIN {
                    call.note(Feature::Sockets, "a wait for a socket whose queue is full");
                }
            })?;
            call.replace_socket(&socket)
        };
        Some(connect())
    }

    pub fn set_mode(&self, path: &Path, mode: u32) -> Option<Result<Answer>> {
        let made = self.at(path, Last::Followed)?;
        Some(fs::chmod(by_handle(&made.handle), Mode::from_raw_mode(mode & 0o777)).map(|()| Answer::Done))
    }

    pub fn open(&mut self, call: &Call<'_>, path: &Path, flags: OFlags, last: Last) -> Option<Result<Answer>> {
        let made = self.at(path, last)?;
        if flags.contains(OFlags::CREATE | OFlags::EXCL) {
            return Some(Err(Errno::EXIST));
        }
        let would_wait = made.socket.is_none() && !flags.intersects(OFlags::NONBLOCK | OFlags::RDWR);
        let file = match open_end(&made.handle, flags) {
            Ok(file) if would_wait && !flags.contains(OFlags::WRONLY) => Ok(file),
            Err(Errno::NXIO) if would_wait => rustix::io::fcntl_dupfd_cloexec(&made.handle, 0),
            opened => return Some(opened.and_then(|file| hand_over(file, flags))),
        };
        let counted = Descriptors::take_spare(1).filter(|_| self.waiting.len() < MOST);
        let Some(held) = counted else { return Some(Err(too_many(call))) };
        Some(file.map(|file| {
            self.waiting.push(Opening { id: call.id, thread: call.thread, flags, file, _counted: held });
            Answer::Later
        }))
    }

    pub fn has_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// A call that has waited long enough, with its id and its thread.
    pub fn next_opened(&mut self, listener: &Listener) -> Option<(u64, Pid, Result<Answer>)> {
        self.waiting.retain(|opening| listener.confirm(opening.id).is_ok());
        let (at, writer) = self.waiting.iter().enumerate().find_map(|(at, Opening { file, flags, .. })| {
            if flags.contains(OFlags::WRONLY) {
                Some(open_end(file, *flags)).filter(|end| !matches!(end, Err(Errno::NXIO))).map(|end| (at, Some(end)))
            } else {
                has_met_writer(file).then_some((at, None))
            }
        })?;
        let Opening { id, thread, flags, file, .. } = self.waiting.remove(at);
        Some((id, thread, writer.unwrap_or(Ok(file)).and_then(|file| hand_over(file, flags))))
    }

    /// In a temp folder that lasts, the next run would find names that it cannot use.
    pub fn remove_all(&self) {
        for made in &self.made {
            let remove = || {
                let path =
                    std::fs::read_link(by_handle(&made.handle)).ok().filter(|path| self.view.is_private(path))?;
                let (folder, name) = (system::handle_without_links(path.parent()?).ok()?, path.file_name()?);
                let stat = fs::statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW).ok()?;
                is_same(&stat, &made.stat).then(|| fs::unlinkat(&folder, name, AtFlags::empty()))
            };
            let _ = remove();
        }
    }

    fn at(&self, path: &Path, last: Last) -> Option<&Made> {
        self.made.first()?;
        let stat = if last == Last::Followed { fs::stat(path) } else { fs::lstat(path) }.ok()?;
        self.made.iter().find(|made| is_same(&made.stat, &stat))
    }

    /// `None` outside the temp folder.
    fn place(&self, path: &Path) -> Option<Result<Found>> {
        let is_temp = |path: &Path| self.folders.temps().iter().any(|temp| path.starts_with(temp));
        if !is_temp(&files::resolve(path.parent()?)) {
            return None;
        }
        match self.view.walk(path, Last::Itself, Want::Write) {
            Ok(found) => is_temp(&found.path).then_some(Ok(found)),
            Err(error) => Some(Err(error.into())),
        }
    }

    fn make_room(&mut self, call: &Call<'_>) -> Result<Descriptors> {
        self.made.retain(|made| fs::fstat(&made.handle).is_ok_and(|stat| stat.st_nlink > 0));
        Descriptors::take_spare(1).filter(|_| self.made.len() < MOST).ok_or_else(|| too_many(call))
    }

    fn adopt(&mut self, call: &Call<'_>, at: &Found, mode: u32, socket: Option<u64>, held: Descriptors) -> Result<()> {
        // Other runs use the same mark. Whoever is first takes it off, so no two have one channel.
        let _turn = self.folders.take_turn().map_err(FileError::Io)?;
        let handle =
            fs::openat(&at.folder, &at.name, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())?;
        let stat = fs::fstat(&handle)?;
        let kind = if socket.is_some() { FileType::Socket } else { FileType::Fifo };
        if FileType::from_raw_mode(stat.st_mode) != kind || !Mode::from_raw_mode(stat.st_mode).contains(MARK) {
            return Err(call.refuse(Feature::System, "a FIFO or socket that was replaced as it was made", Errno::PERM));
        }
        fs::chmod(by_handle(&handle), Mode::from_raw_mode(mode & 0o777) & !call.umask()?)?;
        self.view.refusals().note_made(&at.path);
        self.made.push(Made { handle, stat, socket, _counted: held });
        Ok(())
    }
}

fn too_many(call: &Call<'_>) -> Errno {
    call.refuse(Feature::System, "more FIFOs and sockets", Errno::NOSPC)
}

fn is_same(one: &Stat, other: &Stat) -> bool {
    (one.st_dev, one.st_ino) == (other.st_dev, other.st_ino)
}

fn by_handle(handle: &impl AsRawFd) -> PathBuf {
    format!("/proc/thread-self/fd/{}", handle.as_raw_fd()).into()
}

fn open_end(handle: &OwnedFd, flags: OFlags) -> Result<OwnedFd> {
    let passed = flags & (OFlags::ACCMODE | OFlags::DIRECTORY);
    fs::open(by_handle(handle), passed | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())
}

fn hand_over(file: OwnedFd, flags: OFlags) -> Result<Answer> {
    fs::fcntl_setfl(&file, flags & OFlags::NONBLOCK)?;
    Ok(Answer::Opened { file, close_on_exec: flags.contains(OFlags::CLOEXEC) })
}

/// `poll` shows one that has written or gone. `tee`, which takes nothing out, would wait only for one that is there.
fn has_met_writer(reader: &OwnedFd) -> bool {
    let look = |ends: (OwnedFd, OwnedFd)| tee(reader, &ends.1, 1, SpliceFlags::NONBLOCK);
    poll(&mut [PollFd::new(reader, PollFlags::IN)], Some(&Timespec::default())) == Ok(1)
        || pipe_with(PipeFlags::CLOEXEC).and_then(look) == Err(Errno::AGAIN)
}

/// The path in the address of a `bind` or a `connect`. An abstract name is none.
fn address_of(call: &Call<'_>) -> Option<PathBuf> {
    let mut bytes = [0; size_of::<libc::sockaddr_un>()];
    let length = bytes.len().min(call.int(2).cast_unsigned() as usize);
    call.bytes(call.args[1], &mut bytes[..length]).ok()?;
    let [family_0, family_1, name @ ..] = bytes;
    let name = Path::new(OsStr::from_bytes(name.split(|byte| *byte == 0).next().filter(|name| !name.is_empty())?));
    if i32::from(u16::from_ne_bytes([family_0, family_1])) != libc::AF_UNIX {
        return None;
    }
    Some(if name.is_absolute() { name.into() } else { call.path_of(libc::AT_FDCWD).ok()?.join(name) })
}

/// That of the call's socket, if it is a unix socket. The program can have no other kinds than these.
fn kind_of_socket(call: &Call<'_>) -> Option<SocketType> {
    let mut name = [0; 32];
    let length =
        fs::getxattr(call.entry(&format!("fd/{}", call.int(0))), "system.sockprotoname", &mut name[..]).ok()?;
    match &name[..length] {
        b"UNIX-STREAM\0" => Some(SocketType::STREAM),
        b"UNIX\0" => Some(SocketType::SEQPACKET),
        _ => None,
    }
}

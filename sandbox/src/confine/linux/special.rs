//! The few names in `/dev`, `/proc` and `/sys` that a program may open. The rules hide all three folders, and to the
//! supervisor `/proc/self` would mean hookcell. So only these exact spellings count. Any other name that
//! exists is a hindrance.

use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::process::Pid;

use super::call::{Answer, Call};
use super::processes::{OTHERS, Processes};
use crate::Feature;
use crate::os::files::{self, lies_in};

#[rustfmt::skip]
const ABOUT_THE_MACHINE: &[&str] = &[
    "/dev/zero", "/dev/random", "/dev/urandom", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/uptime",
    "/proc/loadavg", "/proc/version", "/proc/filesystems", "/proc/sys/kernel/osrelease", "/proc/sys/kernel/random/uuid",
    "/proc/cgroups", "/proc/version_signature", "/proc/sys/kernel/ostype", "/proc/sys/kernel/version",
    "/proc/sys/kernel/hostname", "/proc/sys/kernel/pid_max", "/proc/sys/kernel/threads-max", "/proc/sys/kernel/ngroups_max",
    "/proc/sys/kernel/cap_last_cap", "/proc/sys/crypto/fips_enabled", "/proc/sys/net/core/somaxconn", "/proc/sys/fs/nr_open",
    "/proc/sys/fs/pipe-max-size",
];
/// Runtimes size their heaps and pools by these. Only what anyone may read counts, and no link that leads out.
const MACHINE_FOLDERS: &[&str] =
    &["/proc/sys/vm", "/sys/devices/system/cpu", "/sys/devices/system/node", "/sys/kernel/mm"];
const GROUP_FOLDER: &str = "/sys/fs/cgroup";
/// The limits of a control group, and not its list of processes.
const GROUP_FILES: &[&str] = &["cpu.", "cpuset.", "memory.", "pids.max", "cgroup.controllers"];
#[rustfmt::skip]
const ABOUT_ITSELF: &[&str] = &[
    "auxv", "cgroup", "cmdline", "comm", "environ", "fd", "limits", "loginuid", "maps", "mountinfo", "mounts", "smaps", "stat",
    "statm", "status", "task",
];
const FOR_DEBUGGERS: [&str; 2] = ["coredump_filter", "trace_marker"];
const PIPEFS_MAGIC: u64 = 0x5049_5045;

pub enum Special {
    Opened(OwnedFd),
    /// It stands for this path, which is judged like any other.
    LeadsTo(PathBuf),
    Ordinary,
}

pub fn open(call: &Call<'_>, path: &Path, flags: OFlags) -> Result<Special, Errno> {
    if !["/dev", "/proc", "/sys"].iter().any(|top| lies_in(path, top.as_ref())) {
        return Ok(Special::Ordinary);
    }
    let names: Vec<&str> = path.iter().skip(1).map(|name| name.to_str().unwrap_or("?")).collect();
    let access = flags & (OFlags::ACCMODE | OFlags::NONBLOCK);
    let only_reads = flags & OFlags::ACCMODE == OFlags::RDONLY;
    let plainly = |path: &Path| rustix::fs::open(path, access | OFlags::CLOEXEC, Mode::empty()).map(Special::Opened);
    let is_caller = |name: &str| {
        ["self", "thread-self"].contains(&name) || call.process().is_ok_and(|own| name == own.as_raw_pid().to_string())
    };
    let special = match names[..] {
        ["dev", "null"] => plainly(path),
        ["dev", "stdin"] => reopen(call, "fd/0", flags),
        ["dev", "stdout"] => reopen(call, "fd/1", flags),
        ["dev", "stderr"] => reopen(call, "fd/2", flags),
        ["dev", "fd", number] if number.parse::<u32>().is_ok() => reopen(call, &format!("fd/{number}"), flags),
        ["proc", process, "fd", number] if number.parse::<u32>().is_ok() && is_caller(process) => {
            reopen(call, &format!("fd/{number}"), flags)
        }
        ["proc", process, "exe"] if is_caller(process) => reopen(call, "exe", flags),
        ["proc", process, name] if only_reads && ABOUT_ITSELF.contains(&name) && is_caller(process) => {
            plainly(&call.entry(name))
        }
        ["proc", "mounts"] if only_reads => plainly(&call.entry("mounts")),
        ["dev", "tty"] => Err(Errno::NXIO),
        [.., name] if FOR_DEBUGGERS.contains(&name) => Err(Errno::NOENT),
        _ if only_reads && is_about_the_machine(path) => plainly(path),
        _ if names[0] == "dev" || path.components().any(|part| part == Component::ParentDir) => Ok(Special::Ordinary),
        _ => {
            let errno = if only_reads { Errno::NOENT } else { Errno::ACCESS };
            Err(match names[..] {
                ["proc", process, ref rest @ ..] if is_caller(process) => {
                    rustix::fs::lstat(call.entry(&rest.join("/")))?;
                    call.refuse(Feature::System, &format!("/proc/self/{}", rest.join("/")), errno)
                }
                ["proc"] => call.refuse(Feature::Processes, OTHERS, errno),
                ["proc", process, ..] if process.parse::<u32>().is_ok() => {
                    rustix::fs::lstat(format!("/proc/{process}"))?;
                    call.refuse(Feature::Processes, OTHERS, errno)
                }
                _ => {
                    rustix::fs::lstat(path)?;
                    call.refuse(Feature::System, &format!("/{}", names.join("/")), errno)
                }
            })
        }
    }?;
    call.listener.confirm(call.id)?;
    Ok(special)
}

/// The status of another of the program's processes, which Java reads of each child.
pub fn open_relative(path: &Path, flags: OFlags, processes: &Processes) -> Option<OwnedFd> {
    let (process, name) = in_proc(path)?.to_str()?.split_once('/')?;
    let process = Pid::from_raw(process.parse::<i32>().ok()?.max(0))?;
    if flags.intersects(OFlags::ACCMODE) || !["cmdline", "comm", "stat", "statm", "status"].contains(&name) {
        return None;
    }
    // In this order, a stranger that gets the id meanwhile is not the one that the file shows.
    let file = rustix::fs::open(path, OFlags::CLOEXEC, Mode::empty()).ok()?;
    (processes.is_ours(process) == Ok(true)).then_some(file)
}

/// The kernel reads the link.
pub fn read_link(call: &Call<'_>, path: Option<PathBuf>, processes: &Processes) -> Answer {
    path.iter().for_each(|path| hear_link_of_stranger(call, path, processes));
    Answer::Continue
}

/// Landlock keeps the program from the links in another process's folder, and says nothing.
pub fn hear_link_of_stranger(call: &Call<'_>, path: &Path, processes: &Processes) {
    const LINKS: [&str; 7] = ["cwd", "exe", "fd", "map_files", "ns", "root", "task"];
    let mut names = in_proc(path).into_iter().flatten();
    if let Some(process) = names.next().and_then(|name| name.to_str()?.parse().ok())
        && names.next().is_some_and(|name| LINKS.iter().any(|link| name == *link))
    {
        let _ = processes.require_ours(call, process, Errno::ACCESS);
    }
}

fn in_proc(path: &Path) -> Option<&Path> {
    lies_in(path, "/proc".as_ref()).then(|| path.strip_prefix("/proc").ok())?
}

fn is_about_the_machine(path: &Path) -> bool {
    let is_listed = |path: &Path| {
        let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        MACHINE_FOLDERS.iter().any(|folder| path.starts_with(folder))
            || (path.starts_with(GROUP_FOLDER) && GROUP_FILES.iter().any(|start| name.starts_with(start)))
    };
    let is_public = || path.metadata().is_ok_and(|found| found.mode() & 0o004 != 0);
    let is_plain = path.components().all(|part| part != Component::ParentDir);
    ABOUT_THE_MACHINE.iter().any(|known| path == Path::new(known))
        || (is_plain && is_listed(path) && is_public() && is_listed(&files::resolve(path)))
}

/// Only what has no name is opened again: a pipe, a deleted file, or one in memory. Any other is judged by its name.
fn reopen(call: &Call<'_>, entry: &str, flags: OFlags) -> Result<Special, Errno> {
    let handle = rustix::fs::open(call.entry(entry), OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
    let link = format!("/proc/thread-self/fd/{}", handle.as_raw_fd());
    let again = |passed| rustix::fs::open(&link, flags & passed | OFlags::CLOEXEC, Mode::empty()).map(Special::Opened);
    if u64::try_from(rustix::fs::fstatfs(&handle)?.f_type) == Ok(PIPEFS_MAGIC) {
        return again(OFlags::ACCMODE | OFlags::NONBLOCK);
    }
    if std::fs::metadata(&link).is_ok_and(|file| file.is_file() && file.nlink() == 0) {
        if !has_access(call, entry, &handle, flags)? {
            return Err(call.refuse(Feature::System, "more access to a deleted file", Errno::ACCESS));
        }
        return again(OFlags::ACCMODE | OFlags::NONBLOCK | OFlags::APPEND | OFlags::TRUNC);
    }
    match std::fs::read_link(&link) {
        Ok(path) if path == Path::new("/dev/null") || is_about_the_machine(&path) => open(call, &path, flags),
        Ok(path) if path.is_absolute() => Ok(Special::LeadsTo(path)),
        // The kernel says the same of a socket.
        _ => Err(Errno::NXIO),
    }
}

/// Whether the caller's descriptor is to the file of `handle`, and already allows all that `flags` asks for.
fn has_access(call: &Call<'_>, entry: &str, handle: &OwnedFd, flags: OFlags) -> Result<bool, Errno> {
    let Some(number) = entry.strip_prefix("fd/") else { return Ok(false) };
    // One reading gives both the flags and the file, so another thread cannot swap the descriptor between the two.
    let read = |path: PathBuf| std::fs::read_to_string(path).map_err(|error| Errno::from(crate::FileError::Io(error)));
    let theirs = read(call.entry(&format!("fdinfo/{number}")))?;
    let ours = read(format!("/proc/thread-self/fdinfo/{}", handle.as_raw_fd()).into())?;
    let field = |info: &str, label: &str, radix| {
        u64::from_str_radix(info.lines().find_map(|line| line.strip_prefix(label))?.trim(), radix).ok()
    };
    let is_same = |label| field(&ours, label, 10).is_some_and(|value| field(&theirs, label, 10) == Some(value));
    let held = OFlags::from_bits_retain(field(&theirs, "flags:", 8).ok_or(Errno::IO)? as u32);
    let (has, wants) = (held & OFlags::ACCMODE, flags & OFlags::ACCMODE);
    let is_enough = has == OFlags::RDWR || (has == wants && (has == OFlags::WRONLY || !flags.contains(OFlags::TRUNC)));
    Ok(is_same("ino:") && is_same("mnt_id:") && is_enough && !held.contains(OFlags::PATH))
}

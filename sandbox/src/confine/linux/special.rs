//! The few names in `/dev`, `/proc` and `/sys` that a program may open. The rules hide all three folders, and to the
//! supervisor `/proc/self` would mean hookcell. So only these exact spellings count.

use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;

use super::call::Call;

#[rustfmt::skip]
const ABOUT_THE_MACHINE: &[&str] = &[
    "/dev/zero", "/dev/random", "/dev/urandom", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/uptime",
    "/proc/loadavg", "/proc/version", "/proc/filesystems", "/proc/sys/kernel/osrelease", "/proc/sys/kernel/random/uuid",
    "/proc/sys/vm/overcommit_memory", "/sys/devices/system/cpu/online", "/sys/devices/system/cpu/possible",
];
const ABOUT_ITSELF: &[&str] = &["cmdline", "comm", "environ", "fd", "limits", "maps", "stat", "statm", "status"];
const PIPEFS_MAGIC: u64 = 0x5049_5045;

pub enum Special {
    Opened(OwnedFd),
    /// It stands for this path, which is judged like any other.
    LeadsTo(PathBuf),
    Ordinary,
}

/// Whether programs ask for this as they start, and do without it. Such refusals would only bury the others.
pub fn is_noise(path: &Path) -> bool {
    ["/sys", "/dev/tty", "/proc/self", "/proc/mounts", "/proc/sys"].iter().any(|start| path.starts_with(start))
}

pub fn open(call: &Call<'_>, path: &Path, flags: OFlags) -> Result<Special, Errno> {
    let names: Vec<&str> = match path.iter().nth(1).and_then(|top| top.to_str()) {
        Some("dev" | "proc" | "sys") => path.iter().skip(1).map(|name| name.to_str().unwrap_or("?")).collect(),
        _ => return Ok(Special::Ordinary),
    };
    let access = flags & (OFlags::ACCMODE | OFlags::NONBLOCK);
    let only_reads = flags & OFlags::ACCMODE == OFlags::RDONLY;
    let plainly = |path: &Path| rustix::fs::open(path, access | OFlags::CLOEXEC, Mode::empty()).map(Special::Opened);
    let is_caller = |name: &str| {
        ["self", "thread-self"].contains(&name) || call.process().is_ok_and(|own| name == own.as_raw_pid().to_string())
    };
    let special = match names[..] {
        ["dev", "null"] => plainly(path),
        ["dev", "stdin"] => reopen(call, "fd/0", access),
        ["dev", "stdout"] => reopen(call, "fd/1", access),
        ["dev", "stderr"] => reopen(call, "fd/2", access),
        ["dev", "fd", number] if number.parse::<u32>().is_ok() => reopen(call, &format!("fd/{number}"), access),
        ["proc", process, "fd", number] if number.parse::<u32>().is_ok() && is_caller(process) => {
            reopen(call, &format!("fd/{number}"), access)
        }
        ["proc", process, "exe"] if is_caller(process) => reopen(call, "exe", access),
        ["proc", process, name] if only_reads && ABOUT_ITSELF.contains(&name) && is_caller(process) => {
            plainly(&call.entry(name))
        }
        _ if only_reads && ABOUT_THE_MACHINE.iter().any(|known| path == Path::new(known)) => plainly(path),
        _ if is_noise(path) => Err(if path == Path::new("/dev/tty") { Errno::NXIO } else { Errno::NOENT }),
        _ => Ok(Special::Ordinary),
    }?;
    call.listener.confirm(call.id)?;
    Ok(special)
}

/// Only a pipe without a name is opened again. A file might have been opened with less access than is asked now.
fn reopen(call: &Call<'_>, entry: &str, access: OFlags) -> Result<Special, Errno> {
    let handle = rustix::fs::open(call.entry(entry), OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
    let link = format!("/proc/thread-self/fd/{}", handle.as_raw_fd());
    if u64::try_from(rustix::fs::fstatfs(&handle)?.f_type) == Ok(PIPEFS_MAGIC) {
        return rustix::fs::open(link, access | OFlags::CLOEXEC, Mode::empty()).map(Special::Opened);
    }
    match std::fs::read_link(link) {
        Ok(path) if path == Path::new("/dev/null") => open(call, &path, access),
        Ok(path) if path.is_absolute() => Ok(Special::LeadsTo(path)),
        _ => Err(Errno::NXIO),
    }
}

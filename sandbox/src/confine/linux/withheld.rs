//! The calls that the filter holds back and that nobody makes for the program. Each is noted as a hindrance, unless
//! it would have changed nothing.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

#[allow(clippy::wildcard_imports, reason = "these are lists of its names")]
use libc::*;
use rustix::fs::OFlags;
use rustix::io::Errno;
use rustix::process::{Resource, getegid, geteuid, getrlimit};

use super::call::{Answer, Call};
use super::processes::Processes;
use crate::{Denial, Feature, Refusal, limits};

const ATTRIBUTES: &str = "extended attributes";
const LABEL: &[u8] = b"security.selinux";

/// What users are told of the calls that programs commonly miss. Any other goes by its number.
#[rustfmt::skip]
const NAMES: &[(&[c_long], Feature, &str)] = &[
    (&[SYS_ptrace, SYS_process_vm_readv, SYS_process_vm_writev, SYS_pidfd_getfd, SYS_kcmp], Feature::Processes, "tracing"),
    (&[SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo, SYS_pidfd_send_signal], Feature::Processes, "signals"),
    (&[SYS_inotify_init1, SYS_fanotify_init], Feature::System, "inotify"),
    (&[SYS_unshare, SYS_setns, SYS_mount, SYS_umount2, SYS_chroot, SYS_pivot_root], Feature::System, "namespaces"),
    (&[SYS_landlock_create_ruleset, SYS_seccomp], Feature::System, "a sandbox of its own"),
    (&[SYS_keyctl, SYS_add_key, SYS_request_key], Feature::System, "keyrings"),
    (&[SYS_shmget, SYS_semget, SYS_msgget, SYS_mq_open], Feature::System, "shared memory and queues"),
];

pub fn answer(call: &Call<'_>, processes: &Processes) -> Result<Answer, Errno> {
    let system = |what: &str, errno| Err(call.refuse(Feature::System, what, errno));
    let sockets = |what: &str, errno| Err(call.refuse(Feature::Sockets, what, errno));
    #[expect(non_upper_case_globals, reason = "these are libc's names")]
    match call.number {
        SYS_bind if tests_for_ipv6(call) => Ok(Answer::Done),
        SYS_bind | SYS_listen => sockets("listening", Errno::PERM),
        SYS_sendto | SYS_sendmsg | SYS_sendmmsg => sockets("fast open", Errno::PERM),
        SYS_socketpair => sockets("unix datagrams", Errno::PERM),
        SYS_setsockopt => sockets(&format!("socket option {}:{}", call.int(1), call.int(2)), Errno::OPNOTSUPP),
        SYS_lseek | SYS_ftruncate | SYS_fallocate | SYS_pwrite64 | SYS_pwritev | SYS_pwritev2 => {
            let _ = hear_far_write(call);
            Ok(Answer::Continue)
        }
        SYS_clone => system("namespaces", Errno::PERM),
        SYS_ioctl => system(&format!("ioctl {:#x}", call.int(1)), Errno::NOTTY),
        SYS_prctl => system(&format!("prctl {}", call.int(0)), Errno::INVAL),
        SYS_fcntl => system(&format!("fcntl {}", call.int(1)), Errno::PERM),
        SYS_getxattr | SYS_lgetxattr | SYS_fgetxattr => read_attributes(call, Some(call.text(1)?)),
        SYS_listxattr | SYS_llistxattr | SYS_flistxattr => read_attributes(call, None),
        SYS_setxattr | SYS_lsetxattr | SYS_fsetxattr => change_attribute(call, call.args[3]),
        SYS_removexattr | SYS_lremovexattr | SYS_fremovexattr => change_attribute(call, 0),
        SYS_setuid | SYS_setgid => change_ids(call, 1),
        SYS_setreuid | SYS_setregid => change_ids(call, 2),
        SYS_setresuid | SYS_setresgid => change_ids(call, 3),
        SYS_pidfd_open => processes.require_ours(call, call.int(0), Errno::NOSYS).and(Err(Errno::NOSYS)),
        // These two come here for `same_core.rs`.
        SYS_sched_getaffinity => Ok(Answer::Continue),
        SYS_sched_setaffinity | SYS_sched_setparam | SYS_sched_setscheduler => schedule(call, processes, call.int(0)),
        SYS_setpriority if call.int(0) == 0 => schedule(call, processes, call.int(1)),
        SYS_setpriority => Err(call.refuse(Feature::Processes, "priorities", Errno::PERM)),
        SYS_prlimit64 if call.int(0) == 0 || call.is_from(call.int(0)) => set_limit(call, 1, call.args[3] != 0),
        SYS_prlimit64 => Err(call.refuse(Feature::Processes, "limits", Errno::PERM)),
        super::filter::SETRLIMIT => set_limit(call, 0, false),
        number => Err(match NAMES.iter().find(|(numbers, ..)| numbers.contains(&number)) {
            Some((_, feature, name)) => call.refuse(*feature, name, Errno::NOSYS),
            None => call.refuse(Feature::System, &format!("system call {number}"), Errno::NOSYS),
        }),
    }
}

/// The kernel refuses a write that starts past the limit on a file's size, and the file shows no sign of it.
fn hear_far_write(call: &Call<'_>) -> Result<(), Errno> {
    let file = rustix::fs::stat(call.entry(&format!("fd/{}", call.int(0))))?;
    let position = || call.number_in(&format!("fdinfo/{}", call.int(0)), "pos:", 10).map(u64::from);
    #[expect(non_upper_case_globals, reason = "these are libc's names")]
    let last_byte = match (call.number, call.int(2)) {
        (SYS_lseek, SEEK_SET) => call.args[1],
        (SYS_lseek, SEEK_CUR) => call.args[1].saturating_add(position()?),
        (SYS_lseek, SEEK_END) => call.args[1].saturating_add(file.st_size.cast_unsigned()),
        (SYS_lseek, _) => 0,
        (SYS_ftruncate, _) => call.args[1].saturating_sub(1),
        (SYS_fallocate, _) => call.args[2].saturating_add(call.args[3]).saturating_sub(1),
        _ => call.args[3],
    };
    let is_regular = file.st_mode & S_IFMT == S_IFREG;
    if last_byte >= limits::WRITTEN_BYTES && is_regular && call.flags_of_descriptor()?.intersects(OFlags::ACCMODE) {
        call.refusals.note(Refusal::File { path: call.path_of(call.int(0))?, why: Denial::WriteLimit, grant: None });
    }
    Ok(())
}

/// Whether it binds to `::1` or `::ffff:127.0.0.1`, on no port in particular.
fn tests_for_ipv6(call: &Call<'_>) -> bool {
    let mut bytes = [0; 24];
    let is_read = call.bytes(call.args[1], &mut bytes).is_ok();
    let [family_0, family_1, port_0, port_1, _, _, _, _, address @ ..] = bytes;
    is_read
        && i32::from(u16::from_ne_bytes([family_0, family_1])) == AF_INET6
        && [port_0, port_1] == [0, 0]
        && [Ipv6Addr::LOCALHOST, Ipv4Addr::LOCALHOST.to_ipv6_mapped()].contains(&address.into())
}

/// Every file seems to have none. `name` is the one that is asked for, if they are not being listed.
fn read_attributes(call: &Call<'_>, name: Option<PathBuf>) -> Result<Answer, Errno> {
    let is_open = [SYS_fgetxattr, SYS_flistxattr].contains(&call.number);
    let path = if is_open { call.entry(&format!("fd/{}", call.int(0))) } else { call.path(AT_FDCWD, 0)? };
    let mut list = vec![0; 1 << 16];
    let length = match [SYS_lgetxattr, SYS_llistxattr].contains(&call.number) {
        true => rustix::fs::llistxattr(&path, &mut list[..])?,
        false => rustix::fs::listxattr(&path, &mut list[..])?,
    };
    let is_asked = |held: &[u8]| name.as_ref().is_none_or(|name| name.as_os_str().as_encoded_bytes() == held);
    if list[..length].split(|byte| *byte == 0).any(|held| !held.is_empty() && held != LABEL && is_asked(held)) {
        call.note(Feature::System, ATTRIBUTES);
    }
    if name.is_some() { Err(Errno::NODATA) } else { Ok(Answer::Done) }
}

fn change_attribute(call: &Call<'_>, size: u64) -> Result<Answer, Errno> {
    // A header, and one entry each for the owner, the group and others.
    const MODE_ONLY: u64 = 4 + 3 * 8;
    let name = call.text(1)?.into_os_string().into_encoded_bytes();
    if name != LABEL && !(name.starts_with(b"system.posix_acl_") && size <= MODE_ONLY) {
        call.note(Feature::System, ATTRIBUTES);
    }
    Err(Errno::OPNOTSUPP)
}

/// Without capabilities the kernel refuses any other id, which matters only to root.
fn change_ids(call: &Call<'_>, count: usize) -> Result<Answer, Errno> {
    let is_user = [SYS_setuid, SYS_setreuid, SYS_setresuid].contains(&call.number);
    let own = if is_user { geteuid().as_raw() } else { getegid().as_raw() };
    if geteuid().is_root() && (0..count).any(|index| ![u32::MAX, own].contains(&call.int(index).cast_unsigned())) {
        call.note(Feature::System, "changing users");
    }
    Ok(Answer::Continue)
}

/// A program such as `sudo` starts, but as the user who started it.
pub fn hear_set_id(call: &Call<'_>, program: &Path) {
    let Ok(file) = program.metadata() else { return };
    let changes_user = file.mode() & S_ISUID != 0 && file.uid() != geteuid().as_raw();
    let changes_group = file.mode() & S_ISGID != 0 && file.gid() != getegid().as_raw();
    if file.is_file() && (changes_user || changes_group) {
        call.note(Feature::System, "changing users");
    }
}

/// Only the caller's own id cannot pass to a stranger while the call waits.
fn schedule(call: &Call<'_>, processes: &Processes, target: i32) -> Result<Answer, Errno> {
    if target == 0 || call.is_from(target) {
        return Ok(Answer::Continue);
    }
    processes.require_ours(call, target, Errno::PERM).and(Err(Errno::PERM))
}

/// The argument at `index` is the resource, and the next points to its new limits.
fn set_limit(call: &Call<'_>, index: usize, asks_for_old: bool) -> Result<Answer, Errno> {
    if call.args[index + 1] == 0 {
        return Ok(Answer::Continue);
    }
    // At 0, the kernel would start the program that `core_pattern` pipes to.
    if call.int(index) == Resource::Core as i32 {
        return if asks_for_old {
            Err(call.refuse(Feature::System, "core dumps", Errno::PERM))
        } else {
            Ok(Answer::Done)
        };
    }
    let mut new = [[0; 8]; 2];
    call.bytes(call.args[index + 1], new.as_flattened_mut())?;
    let most = u64::from_ne_bytes(new[1]);
    let would_work = getrlimit(Resource::Fsize).maximum.is_none_or(|inherited| most <= inherited);
    if call.int(index) == Resource::Fsize as i32 && most > limits::WRITTEN_BYTES && would_work {
        call.note(Feature::System, "larger files");
    }
    Ok(Answer::Continue)
}

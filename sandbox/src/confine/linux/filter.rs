//! The seccomp filter: an allow-list of system calls. Any other waits for the supervisor, which makes it or hears its
//! refusal. Only those that `harmless.rs` lists fail here.
//!
//! Left out on purpose: io_uring, `openat2` and `clone3`, whose arguments the filter cannot see; namespaces and mounts;
//! ptrace and all else that reaches into a process; keyrings, System V and POSIX queues, BPF and inotify; Landlock and
//! `seccomp`, as the supervisor's descriptors would bypass a program's own rules; and all 32-bit and x32 calls.

use std::sync::LazyLock;

#[allow(clippy::wildcard_imports, reason = "these are lists of its names")]
use libc::*;

use super::harmless::{HARMLESS, Rule, TERMINAL_IOCTLS};
use crate::limits;

/// They act on the program's own memory, threads and descriptors, or only ask.
#[rustfmt::skip]
const ALLOWED: &[c_long] = &[
    // Open descriptors.
    SYS_read, SYS_write, SYS_readv, SYS_writev, SYS_pread64, SYS_preadv, SYS_preadv2,
    SYS_close, SYS_close_range, SYS_dup, SYS_dup3, SYS_pipe2, SYS_flock, SYS_fsync,
    SYS_fdatasync, SYS_sync, SYS_syncfs, SYS_fadvise64, SYS_readahead, SYS_getdents64,
    SYS_memfd_create, SYS_eventfd2, SYS_signalfd4,
    SYS_ppoll, SYS_pselect6, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_epoll_pwait2,
    SYS_recvfrom, SYS_recvmsg, SYS_recvmmsg, SYS_shutdown, SYS_getsockname, SYS_getpeername, SYS_getsockopt,
    // Only the program's own unix sockets ever listen.
    SYS_accept, SYS_accept4,
    // Names and sizes are not hidden.
    SYS_fstat, SYS_newfstatat, SYS_statx, SYS_statfs, SYS_fstatfs, SYS_getcwd, SYS_chdir, SYS_fchdir, SYS_umask,
    // Memory.
    SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_msync, SYS_mincore, SYS_mlock, SYS_munlock,
    SYS_mlock2, SYS_mlockall, SYS_munlockall, SYS_membarrier, SYS_get_mempolicy,
    // Threads, children, signals and time.
    SYS_exit, SYS_exit_group, SYS_wait4, SYS_waitid, SYS_futex, SYS_set_tid_address, SYS_set_robust_list, SYS_rseq,
    SYS_restart_syscall, SYS_sched_yield, SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn,
    SYS_rt_sigpending, SYS_rt_sigsuspend, SYS_rt_sigtimedwait, SYS_sigaltstack, SYS_nanosleep, SYS_clock_nanosleep,
    SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday, SYS_getitimer, SYS_setitimer, SYS_timer_create,
    SYS_timer_settime, SYS_timer_gettime, SYS_timer_getoverrun, SYS_timer_delete, SYS_timerfd_create, SYS_timerfd_settime,
    SYS_timerfd_gettime,
    // Questions.
    SYS_getpid, SYS_getppid, SYS_gettid, SYS_getpgid, SYS_getsid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid,
    SYS_getresuid, SYS_getresgid, SYS_getgroups, SYS_capget, SYS_getpriority, SYS_getrusage, SYS_times, SYS_uname,
    SYS_sysinfo, SYS_getcpu, SYS_getrandom, SYS_sched_getparam, SYS_sched_getscheduler,
    SYS_sched_get_priority_max, SYS_sched_get_priority_min,
    SYS_sched_rr_get_interval,
    // Without capabilities, these can change nothing.
    SYS_setgroups, SYS_capset, SYS_setfsuid, SYS_setfsgid,
];

/// Their first argument is a process, which must be 0: the caller.
const ON_ITSELF: &[c_long] = &[SYS_sched_setparam, SYS_sched_setscheduler];

/// Not `F_SETOWN`, `F_SETLEASE` or `F_NOTIFY`, which send signals and stall other processes.
#[rustfmt::skip]
const FCNTLS: &[c_int] = &[
    F_DUPFD, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_GETLK, F_SETLK, F_SETLKW, F_OFD_GETLK, F_OFD_SETLK, F_OFD_SETLKW,
    F_DUPFD_CLOEXEC, F_SETPIPE_SZ, F_GETPIPE_SZ, F_ADD_SEALS, F_GET_SEALS,
];
/// Others can change a file that is open only for reading, or set who gets a socket's signals.
const IOCTLS: &[Ioctl] = &[FIONREAD, FIONBIO, FIONCLEX, FIOCLEX];
/// Not those that move what `/proc` shows of the caller, or that close its memory to the supervisor.
#[rustfmt::skip]
const PRCTLS: &[c_int] = &[
    PR_SET_PDEATHSIG, PR_GET_PDEATHSIG, PR_GET_DUMPABLE, PR_SET_NAME, PR_GET_NAME, PR_CAPBSET_READ,
    PR_SET_CHILD_SUBREAPER, PR_GET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS, PR_GET_NO_NEW_PRIVS, PR_GET_TID_ADDRESS,
    PR_SET_THP_DISABLE, PR_GET_THP_DISABLE, PR_GET_AUXV, PR_GET_SECCOMP, PR_GET_KEEPCAPS, PR_GET_SECUREBITS,
];
const PR_GET_AUXV: c_int = 0x4155_5856;
/// Other options can send a connection's packets through any device or host, or load a module into the kernel.
#[rustfmt::skip]
const SOCKET_OPTIONS: [(c_int, &[c_int]); 4] = [
    (SOL_SOCKET, &[
        SO_REUSEADDR, SO_SNDBUF, SO_RCVBUF, SO_KEEPALIVE, SO_OOBINLINE, SO_LINGER, SO_RCVLOWAT, SO_SNDLOWAT, SO_RCVTIMEO,
        SO_SNDTIMEO,
    ]),
    (IPPROTO_TCP, &[TCP_NODELAY, TCP_MAXSEG, TCP_CORK, TCP_KEEPIDLE, TCP_KEEPINTVL, TCP_KEEPCNT, TCP_USER_TIMEOUT]),
    (IPPROTO_IP, &[IP_TOS]),
    (IPPROTO_IPV6, &[IPV6_V6ONLY, IPV6_TCLASS]),
];
const NEW_NAMESPACE: c_int =
    CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET;

#[cfg(target_arch = "x86_64")]
mod machine {
    #[allow(clippy::wildcard_imports, reason = "these are lists of its names")]
    use libc::*;

    pub const ARCHITECTURE: u32 = 0xc000_003e;
    pub const RENAMEAT: c_long = SYS_renameat;
    pub const SETRLIMIT: c_long = SYS_setrlimit;
    #[rustfmt::skip]
    pub const OLDER_ALLOWED: &[c_long] = &[
        SYS_stat, SYS_lstat, SYS_getdents, SYS_dup2, SYS_pipe, SYS_poll, SYS_select, SYS_epoll_create,
        SYS_epoll_wait, SYS_eventfd, SYS_signalfd, SYS_fork, SYS_vfork, SYS_pause, SYS_alarm, SYS_time, SYS_getpgrp,
        SYS_getrlimit, SYS_arch_prctl,
    ];
    pub const OPEN: Option<c_long> = Some(SYS_open);
    pub const ACCESS: Option<c_long> = Some(SYS_access);
}

#[cfg(target_arch = "aarch64")]
mod machine {
    use libc::c_long;

    pub const ARCHITECTURE: u32 = 0xc000_00b7;
    pub const RENAMEAT: c_long = 38;
    pub const SETRLIMIT: c_long = 164;
    /// `getrlimit`.
    pub const OLDER_ALLOWED: &[c_long] = &[163];
    pub const OPEN: Option<c_long> = None;
    pub const ACCESS: Option<c_long> = None;
}

pub use machine::{ACCESS, ARCHITECTURE as NATIVE, OPEN, RENAMEAT, SETRLIMIT};

pub static FILTER: LazyLock<Vec<sock_filter>> = LazyLock::new(|| assemble(&[]));
/// For a run whose writes land in a layer, or that is watched.
pub static LOOKING_FILTER: LazyLock<Vec<sock_filter>> = LazyLock::new(|| assemble(super::looks::CALLS));

/// The calls in `also_asked` always wait for the supervisor.
fn assemble(also_asked: &[c_long]) -> Vec<sock_filter> {
    let mut code = Assembler::default();
    let (allow, ask) = (code.finish_with(SECCOMP_RET_ALLOW), code.finish_with(SECCOMP_RET_USER_NOTIF));
    let [unknown, unsupported, no_terminal, invalid] =
        [ENOSYS, EOPNOTSUPP, ENOTTY, EINVAL].map(|error| code.finish_with(SECCOMP_RET_ERRNO | error as u32));

    let mut calls = Vec::new();
    let mut rule = |numbers: &[c_long], then: Label| calls.extend(numbers.iter().map(|&number| (number as u32, then)));
    rule(&[ALLOWED, machine::OLDER_ALLOWED].concat(), allow);

    let mut ioctls: Vec<_> = IOCTLS.iter().map(|&request| (request as u32, allow)).collect();
    let of_terminals = TERMINAL_IOCTLS.filter(|&request| !IOCTLS.contains(&(request as Ioctl)));
    ioctls.extend(of_terminals.map(|request| (request, no_terminal)));
    let mut prctls = cases(PRCTLS, allow);
    let mut levels = SOCKET_OPTIONS.map(|(level, options)| (level, cases(options, allow)));
    for row in HARMLESS {
        match row.rule {
            Rule::Calls(numbers, error) => rule(numbers, if error == EINVAL { invalid } else { unknown }),
            Rule::Ioctls(requests) => ioctls.extend(requests.iter().map(|&request| (request, no_terminal))),
            Rule::Prctls(options) => prctls.extend(cases(options, invalid)),
            Rule::SocketOptions(options) => {
                for (level, known) in &mut levels {
                    let of_level = options.iter().filter(|(of, _)| of == level);
                    known.extend(of_level.map(|(_, option)| (option.cast_unsigned(), unsupported)));
                }
            }
            Rule::Probes(..) | Rule::Judged => {}
        }
    }

    // An `O_PATH` descriptor shows only what `stat` does.
    rule(&[SYS_openat], code.if_any(argument(2), O_PATH, allow, ask));
    rule(&[SYS_faccessat, SYS_faccessat2], code.if_any(argument(2), R_OK, ask, allow));
    if let Some((open, access)) = OPEN.zip(ACCESS) {
        rule(&[open], code.if_any(argument(1), O_PATH, allow, ask));
        rule(&[access], code.if_any(argument(1), R_OK, ask, allow));
    }
    rule(&[SYS_clone], code.if_any(argument(0), NEW_NAMESPACE | CLONE_PARENT, ask, allow));
    let on_itself = code.if_any(argument(0), !0, ask, allow);
    rule(ON_ITSELF, on_itself);
    // The supervisor has set these two limits.
    let bounded = [RLIMIT_FSIZE, RLIMIT_CORE].map(|resource| resource as c_int);
    rule(&[SETRLIMIT], code.if_among(argument(0), &bounded, ask, allow));
    let own_limit = code.if_among(argument(1), &bounded, ask, allow);
    rule(&[SYS_prlimit64], code.if_any(argument(0), !0, ask, own_limit));
    rule(&[SYS_setpriority], code.if_any(argument(1), !0, ask, on_itself));
    // These can lead past the limit on a file's size, unseen in the file.
    let limit = limits::WRITTEN_BYTES as u32;
    let is_far = code.if_at_least(argument(1), limit, ask, allow);
    let is_forward = code.if_at_least(argument(1), 1, ask, allow);
    rule(&[SYS_ftruncate], is_far);
    rule(&[SYS_lseek], code.if_any(argument(2), !0, is_forward, is_far));
    rule(&[SYS_pwrite64, SYS_pwritev, SYS_pwritev2], code.if_at_least(argument(3), limit, ask, allow));
    // The limit does not cover space that is reserved past a file's end.
    rule(&[SYS_fallocate], code.if_any(argument(1), !0, unsupported, ask));
    let levels = levels.map(|(level, options)| (level.cast_unsigned(), code.switch(argument(2), options, ask)));
    rule(&[SYS_setsockopt], code.switch(argument(1), levels.into(), ask));
    // Fast open connects without `connect`.
    rule(&[SYS_sendto, SYS_sendmmsg], code.if_any(argument(3), MSG_FASTOPEN, ask, allow));
    rule(&[SYS_sendmsg], code.if_any(argument(2), MSG_FASTOPEN, ask, allow));
    // One end of a datagram pair can send to any socket.
    let flags = [0, SOCK_NONBLOCK, SOCK_CLOEXEC, SOCK_NONBLOCK | SOCK_CLOEXEC];
    let kinds = flags.map(|flags| [SOCK_STREAM | flags, SOCK_SEQPACKET | flags]);
    let is_connected = code.if_among(argument(1), kinds.as_flattened(), allow, ask);
    rule(&[SYS_socketpair], code.if_among(argument(0), &[AF_UNIX], is_connected, ask));
    rule(&[SYS_prctl], code.switch(argument(0), prctls, ask));
    rule(&[SYS_fcntl], code.if_among(argument(1), FCNTLS, allow, ask));
    rule(&[SYS_ioctl], code.switch(argument(1), ioctls, ask));

    calls.retain(|(number, _)| !also_asked.contains(&c_long::from(*number)));
    let by_number = code.switch(NUMBER, calls, ask);
    code.switch(ARCHITECTURE, vec![(NATIVE, by_number)], ask);
    code.0.into_iter().rev().collect()
}

fn cases(values: &[c_int], then: Label) -> Vec<(u32, Label)> {
    values.iter().map(|value| (value.cast_unsigned(), then)).collect()
}

/// Offsets in `seccomp_data`.
const NUMBER: u32 = 0;
const ARCHITECTURE: u32 = 4;

/// The lower half of an argument. The kernel ignores the upper half of each that is tested here.
const fn argument(index: u32) -> u32 {
    16 + 8 * index
}

/// An instruction, counted from the program's end.
type Label = usize;

/// Builds a program from its end, so that the target of each jump is known.
#[derive(Default)]
struct Assembler(Vec<sock_filter>);

impl Assembler {
    fn push(&mut self, code: u32, k: u32, jt: u8, jf: u8) -> Label {
        self.0.push(sock_filter { code: code as u16, jt, jf, k });
        self.0.len() - 1
    }

    fn finish_with(&mut self, verdict: u32) -> Label {
        self.push(BPF_RET | BPF_K, verdict, 0, 0)
    }

    fn jump(&mut self, test: u32, value: u32, yes: Label, no: Label) -> Label {
        let (yes, no) = (self.within_reach(yes), self.within_reach(no));
        let distance = |target| u8::try_from(self.0.len() - 1 - target).expect("the target is within reach");
        self.push(BPF_JMP | test | BPF_K, value, distance(yes), distance(no))
    }

    /// A test jumps over 255 instructions at most, so a farther target is reached through a plain jump.
    fn within_reach(&mut self, target: Label) -> Label {
        let distance = self.0.len() - 1 - target;
        // The test's other target may add one more.
        if distance < u8::MAX.into() { target } else { self.push(BPF_JMP | BPF_JA, distance as u32, 0, 0) }
    }

    /// Loads a word for the jump that was pushed last.
    fn load(&mut self, offset: u32) -> Label {
        self.push(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0)
    }

    fn if_any(&mut self, offset: u32, bits: c_int, yes: Label, no: Label) -> Label {
        self.jump(BPF_JSET, bits.cast_unsigned(), yes, no);
        self.load(offset)
    }

    /// Tests both halves of a signed argument.
    fn if_at_least(&mut self, offset: u32, least: u32, yes: Label, no: Label) -> Label {
        self.jump(BPF_JGE, least, yes, no);
        let by_lower_half = self.load(offset);
        self.search(&[(0, by_lower_half), (1, yes), (1 << 31, no)]);
        self.load(offset + 4)
    }

    fn if_among(&mut self, offset: u32, values: &[c_int], yes: Label, no: Label) -> Label {
        self.switch(offset, cases(values, yes), no)
    }

    /// Neighbouring values with one target share a range, as the kernel's time to load a filter grows with its length.
    fn switch(&mut self, offset: u32, mut cases: Vec<(u32, Label)>, otherwise: Label) -> Label {
        cases.sort_unstable();
        let mut ranges = vec![(0, otherwise)];
        for (value, target) in cases {
            ranges.pop_if(|(start, _)| *start == value);
            if ranges.last().is_none_or(|&(_, before)| before != target) {
                ranges.push((value, target));
            }
            ranges.push((value + 1, otherwise));
        }
        self.search(&ranges);
        self.load(offset)
    }

    /// `ranges` holds the first value of each, and its target.
    fn search(&mut self, ranges: &[(u32, Label)]) -> Label {
        if let [(_, target)] = ranges {
            return *target;
        }
        let (lower, upper) = ranges.split_at(ranges.len() / 2);
        let (above, below) = (self.search(upper), self.search(lower));
        self.jump(BPF_JGE, upper[0].0, above, below)
    }
}

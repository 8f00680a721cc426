//! The refusals that change no program's answer, each with its reason. Every other refusal hinders the program.
//!
//! The manual repeats the table, and a test keeps the two in step.

#[allow(clippy::wildcard_imports, reason = "these are lists of its names")]
use libc::*;

pub struct Harmless {
    #[cfg_attr(not(test), expect(dead_code, reason = "it is for the reader, and for the manual"))]
    what_and_why: [&'static str; 2],
    pub rule: Rule,
}

pub enum Rule {
    /// The filter fails these calls with this error.
    Calls(&'static [c_long], c_int),
    /// The filter answers ENOTTY.
    Ioctls(&'static [u32]),
    /// The filter answers EINVAL.
    Prctls(&'static [c_int]),
    /// The filter answers EOPNOTSUPP. Each is a level and an option.
    SocketOptions(&'static [(c_int, c_int)]),
    /// These programs run no code of the hook's, or could not be asked for these names by it. To them, a refused path
    /// that ends in one of the names is missing, unless their arguments name it.
    Probes(&'static [&'static str], &'static [&'static str]),
    /// It takes code, which is in the file that the comment names.
    Judged,
}

const fn row(what: &'static str, why: &'static str, rule: Rule) -> Harmless {
    Harmless { what_and_why: [what, why], rule }
}

// Newer calls have one number on every machine.
const CACHESTAT: c_long = 451;
const FCHMODAT2: c_long = 452;
const SHADOW_STACK: c_long = 453;
const MSEAL: c_long = 462;
/// The requests of a terminal. The filter allows two among them that any descriptor takes.
pub const TERMINAL_IOCTLS: std::ops::RangeInclusive<u32> = 0x5401..=0x5441;
pub const ASKING_FOR_THEIR_ACCOUNT: &[&str] = &["bash", "zsh", "java"];

#[rustfmt::skip]
pub const HARMLESS: &[Harmless] = &[
    row("`clone3`, `openat2`, `fchmodat2`, `io_uring_setup`, `copy_file_range`, and the newer calls for futexes, attributes and mounts",
        "Older kernels lack them, so programs fall back on calls that work or are heard",
        Rule::Calls(&[SYS_clone3, SYS_openat2, FCHMODAT2, SYS_io_uring_setup, SYS_copy_file_range, SYS_futex_waitv, 454, 455, 456, 457, 458, 463,
                      464, 465, 466], ENOSYS)),
    // They wait for a socket while holding a pipe's lock. hookcell would then hang at its own end of that pipe.
    row("`splice`, `sendfile`, `tee`, `vmsplice`", "Programs then copy the bytes themselves",
        Rule::Calls(&[SYS_splice, SYS_sendfile, SYS_tee, SYS_vmsplice], EINVAL)),
    row("Memory placement, keys and seals, and disk and scheduler priorities", "They only tune or harden the program",
        Rule::Calls(&[SYS_mbind, SYS_set_mempolicy, SYS_pkey_alloc, SYS_pkey_free, SYS_pkey_mprotect, MSEAL, SHADOW_STACK,
                      CACHESTAT, SYS_ioprio_get, SYS_ioprio_set, SYS_sched_getattr, SYS_sched_setattr], ENOSYS)),
    // `PR_SET_VMA`, `PR_SET_MDWE`, `PR_GET_MDWE`, and Arm's vectors, pointer keys and tags.
    row("`prctl` to name memory, or to tune or harden the process", "Likewise",
        Rule::Prctls(&[0x5356_4d41, 65, 66, 50, 51, 54, 55, 56, 60, 61, 63, 64, PR_SET_DUMPABLE, PR_SET_PTRACER,
                       PR_SET_TIMERSLACK, PR_GET_TIMERSLACK, PR_SET_KEEPCAPS, PR_CAP_AMBIENT])),
    row("Socket options for speed and error reports", "The connection works without them",
        Rule::SocketOptions(&[(SOL_SOCKET, SO_REUSEPORT), (SOL_SOCKET, SO_PRIORITY), (SOL_SOCKET, SO_ZEROCOPY),
                              (IPPROTO_TCP, TCP_QUICKACK), (IPPROTO_TCP, TCP_FASTOPEN_CONNECT), (IPPROTO_TCP, TCP_NOTSENT_LOWAT),
                              (IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT), (IPPROTO_IP, IP_RECVERR), (IPPROTO_IPV6, IPV6_RECVERR)])),
    // `TCGETS2` and `TIOCGPTN`, beside `TERMINAL_IOCTLS`.
    row("`/dev/tty`, and a terminal's `ioctl`", "An unconfined hook has no terminal either",
        Rule::Ioctls(&[0x802c_542a, 0x8004_5430])),
    // `FICLONE`, `FICLONERANGE` and `FS_IOC_FIEMAP`. The filter has the rule for `fallocate`.
    row("Cloning a file, mapping its holes, and `fallocate` with a mode", "Many disks lack them, so programs copy or write",
        Rule::Ioctls(&[0x4004_9409, 0x4020_940d, 0xc020_660b])),
    // `withheld.rs`
    row("Reading extended attributes that a file lacks; SELinux's label; an access list that only repeats the mode",
        "The answer is true, or copying tools use `chmod`", Rule::Judged),
    row("`pidfd_open` and scheduling, on the command's own processes", "Programs wait by process id, and the rest is speed",
        Rule::Judged),
    row("Binding to any port of IPv6's loopback", "Libraries test for IPv6 that way. It does nothing, and `listen` is heard",
        Rule::Judged),
    row("Setting the limit on core dumps", "It does nothing, as none is ever written", Rule::Judged),
    // `special.rs`
    row("Writing `coredump_filter` and `trace_marker`", "They only serve debuggers", Rule::Judged),
    row("uv's settings and its lock on `.venv`, under `uv run`",
        "They choose a Python and its packages. A project's dependencies that the script would get are heard",
        Rule::Probes(&["uv", "uvx"], &["uv.toml", "pyproject.toml", ".python-version", ".python-versions", ".venv/.lock", ".venv/.tmp*"])),
    row("curl's `.curlrc`, if it only sets time limits, retries and what curl reports", "The server's answer is the same",
        Rule::Probes(&["curl"], &[".curlrc", ".config/curlrc"])),
    row("git's settings, when it is asked for its version", "None changes it",
        Rule::Probes(&["git"], &[".gitconfig", "git/config"])),
    row("Java's `hsperfdata` folder and list of IPv6 addresses", "One serves monitors, and without the other it uses IPv4",
        Rule::Probes(&["java"], &["hsperfdata_*", "net/if_inet6", "net/ipv6_route"])),
    row("npm's `.npmrc`, if it holds only registries, logins and what npm reports",
        "A registry that is not granted is heard, and one that needs the login refuses aloud",
        Rule::Probes(&["node"], &[".npmrc"])),
    row("The look-up of their own account that bash, zsh and Java make in sssd, LDAP or the like",
        "It only gives them a default shell and a name. Any other look-up there is heard",
        Rule::Probes(ASKING_FOR_THEIR_ACCOUNT, &["sss/mc/passwd", "systemd/userdb"])),
    // `network.rs`
    row("nscd, and the socket of systemd-resolved", "libc then asks the source itself", Rule::Judged),
    // `runtimes.rs`
    row("Go's telemetry", "Its tools are told that it is off", Rule::Judged),
    row("`package.json`, while Node looks for a module's kind", "Node gets a copy that holds only `type`", Rule::Judged),
    row("Bun's settings, `.env` and the folders above the script, while it starts",
        "It gets folders that hold only the files that the script names. A variable of `.env` that its code names is heard",
        Rule::Judged),
    row("`~/.bashrc`, when bash starts on a socket", "bash takes Node's pipes for a remote login", Rule::Judged),
    // `probes.rs`
    row("Python's first listing of its script's folder or its working folder",
        "It looks for modules. One there that the script names is heard", Rule::Judged),
    row("The working folder, when `java` compiles a source file",
        "It looks for classes. One there that the source names is heard, and so is a source that lists folders", Rule::Judged),
    row("The working folder, and a folder just made, opened as a handle", "`find` and `mkdir -p` go by name instead",
        Rule::Judged),
    // `refusal.rs`
    row("Compiled Python, and writing a linter's cache or an interpreter's history", "The tool does the work again",
        Rule::Judged),
];

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_gives_each_reason() {
        let manual =
            std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/reference/confinement.md")).unwrap();
        for [what, why] in super::HARMLESS.iter().map(|row| row.what_and_why) {
            assert!(manual.contains(&format!("| {what} | {why} |")), "the manual lacks {what}");
        }
    }
}

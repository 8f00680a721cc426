//! Says why a step of the confinement failed: a shortage that passes, or a machine that cannot confine, with its cure.

use std::error::Error;
use std::io;

use rustix::io::Errno;

use crate::confine::{ConfineError, Unavailable};
use crate::os::shortage::is_shortage;

/// gVisor's kernel gives this as the date of its build, in every version.
const GVISOR: &str = "Sun Jan 10 15:06:54 PST 2016";
const OLDEST: (u32, u32) = (5, 19);

/// `error` is what the step gave, and `blamed` is what it means unless that is a shortage.
pub fn explain(error: &(dyn Error + 'static), blamed: Unavailable) -> ConfineError {
    let mut causes = std::iter::successors(Some(error), |error| (*error).source());
    let errno = causes.find_map(|cause| Errno::from_io_error(cause.downcast_ref()?));
    errno.filter(|errno| is_shortage(*errno)).map_or(blamed.into(), |errno| ConfineError::Setup(errno.into()))
}

/// Only a fault of the program's file or words is its own. Any other is the confinement's, as it might start without.
pub fn explain_start(error: io::Error) -> ConfineError {
    #[rustfmt::skip]
    const OF_PROGRAM: [Errno; 9] = [
        Errno::NOENT, Errno::NOTDIR, Errno::ISDIR, Errno::LOOP, Errno::NAMETOOLONG, Errno::ACCESS, Errno::NOEXEC,
        Errno::TXTBSY, Errno::TOOBIG,
    ];
    let is_programs = match Errno::from_io_error(&error) {
        Some(errno) => OF_PROGRAM.contains(&errno),
        // A word holds a zero byte.
        None => error.kind() == io::ErrorKind::InvalidInput,
    };
    if is_programs { ConfineError::Start(error) } else { ConfineError::Setup(error) }
}

/// Puts a known machine's cause and cure in the place of a general one. The thread must not be restricted.
pub fn name_machine(error: ConfineError) -> ConfineError {
    let ConfineError::Unavailable(blamed) = &error else { return error };
    let version = std::fs::read_to_string("/proc/version").unwrap_or_default();
    // Each of these machines refuses the filter, whichever step came first.
    let known = known_cause(&version, matches!(blamed, Unavailable::Nested));
    known.map_or(error, |cause| Unavailable::Filter(io::Error::other(cause)).into())
}

fn known_cause(version: &str, is_nested: bool) -> Option<String> {
    let release = version.split_whitespace().nth(2)?;
    let mut numbers = release.split(['.', '-']).map(str::parse::<u32>);
    let is_old = (numbers.next()?.ok()?, numbers.next()?.ok()?) < OLDEST;
    let is_wsl = release.to_ascii_lowercase().contains("microsoft");
    let too_old = |cure: &str| format!("Linux {release} is older than 5.19, which confinement needs; {cure}");
    Some(if version.contains(GVISOR) {
        "this is gVisor, which has neither Landlock nor supervised calls; use another container runtime, such as runc"
            .into()
    } else if is_wsl && is_nested {
        "WSL2's mirrored networking, or another sandbox, holds the one supervisor that a process can have; \
         set networkingMode=nat in .wslconfig, and run `wsl --shutdown`"
            .into()
    } else if !is_old {
        return None;
    } else if is_wsl {
        too_old("run `wsl --update`")
    } else if version.contains("Ubuntu") {
        too_old("on Ubuntu 22.04, run `sudo apt install linux-generic-hwe-22.04`, and restart")
    } else {
        too_old("install a newer kernel")
    })
}

#[cfg(test)]
mod tests {
    use super::known_cause;

    #[test]
    fn known_machines_are_named_with_their_cures() {
        for (kernel, is_nested, cure) in [
            ("4.4.0 #1 SMP Sun Jan 10 15:06:54 PST 2016", false, Some("runc")),
            ("6.6.87.2-microsoft-standard-WSL2 #1", true, Some("networkingMode=nat")),
            ("5.15.167.4-microsoft-standard-WSL2 #1", false, Some("wsl --update")),
            ("5.15.0-130-generic #140-Ubuntu SMP", false, Some("linux-generic-hwe-22.04")),
            ("6.8.0-45-generic #45-Ubuntu SMP", true, None),
        ] {
            let cause = known_cause(&format!("Linux version {kernel}"), is_nested);
            assert_eq!(cause.map(|cause| cause.contains(cure.unwrap())), cure.map(|_| true), "{kernel}");
        }
    }
}

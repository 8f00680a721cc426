//! Files and processes, for the sandbox and for its caller. Nothing here decides what a hook may do.

pub mod files;
pub mod git;
pub(crate) mod lasting;
pub mod process;
pub(crate) mod scratch;
pub mod shortage;
pub mod spawn;
#[cfg_attr(all(target_os = "linux", not(feature = "other-unix")), path = "linux.rs")]
#[cfg_attr(not(all(target_os = "linux", not(feature = "other-unix"))), path = "other_unix.rs")]
pub mod system;

//! Files and processes, for the sandbox and for its caller. Nothing here decides what a hook may do.

pub mod files;
pub mod git;
pub(crate) mod lasting;
pub mod process;
pub(crate) mod scratch;
pub mod spawn;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other_unix.rs")]
pub mod system;

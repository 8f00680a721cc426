//! The bounds on what one call of a hook may use.

use std::fmt;

/// A mebibyte.
pub const MIB: usize = 1 << 20;

/// Files, folders and listings that one call may hold open.
pub const OPEN_FILES: usize = 256;
/// What one call may write. A hole in a sparse file counts.
pub const WRITTEN_BYTES: u64 = 256 * MIB as u64;
/// Files and folders that one call may create.
pub const CREATED_FILES: u64 = 10_000;
/// What one `@state` folder may hold, over any number of calls.
pub const STATE_BYTES: u64 = 256 * MIB as u64;
/// Likewise, in files and folders.
pub const STATE_FILES: u64 = 100_000;
/// A lasting temp folder or cache that is found to hold more is emptied.
pub const LASTING_BYTES: u64 = 2048 * MIB as u64;
/// Distinct refusals that one call reports.
pub const REFUSALS: usize = 100;
/// HTTP requests of a component, or connections of a command, in one call.
pub const REQUESTS: usize = 100;
/// The bodies of a component's requests and responses together, in one call.
pub const BODY_BYTES: usize = 32 * MIB;

/// A limit in bytes, as a message says it.
pub struct Size(pub usize);

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 >= MIB { write!(f, "{} MiB", self.0 / MIB) } else { write!(f, "{} KiB", self.0 / 1024) }
    }
}

/// A limit on a number of things, as a message says it. It is below a million.
pub struct Count(pub u64);

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 >= 1000 { write!(f, "{},{:03}", self.0 / 1000, self.0 % 1000) } else { self.0.fmt(f) }
    }
}

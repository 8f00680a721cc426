//! The bounds that the manual states, on what an event, a settings file or a hook can make hookcell do.

use std::time::Duration;

pub use hookcell_sandbox::limits::*;

/// An event or a reply: room for any file that a model can write.
pub const MESSAGE_BYTES: usize = 32 * MIB;
/// JSON nested this deep is refused, here and by the parsers that hooks use.
pub const NESTING: usize = 128;
pub const SETTINGS_BYTES: usize = 4 * MIB;
/// Keeps the diagnostics of a hostile file few enough to report.
pub const HOOKS_PER_FILE: usize = 10_000;
/// A command's stderr, or what a component prints. The excess is dropped.
pub const LOG_BYTES: usize = MIB;
/// What one hook may say to the agent. Agents cut text at the same length.
pub const TEXT_CHARS: usize = 10_000;
/// The context of a hook that was written for an agent. What passes the agent's own cap goes into a file.
pub const IMPORTED_CONTEXT_CHARS: usize = 500_000;
/// Stop blocks in a row before the agent may stop, so that a hook cannot trap it.
pub const STOP_BLOCKS: u32 = 8;

pub const COMPONENT_BYTES: usize = 64 * MIB;
/// Cranelift has no bound of its own. A Python hook, the largest usual case, needs about 15 s.
pub const COMPILE_TIME: Duration = Duration::from_secs(120);
/// The compiling process's memory.
pub const COMPILE_BYTES: usize = 4096 * MIB;
/// All memories and tables of a guest together, unless `memoryMb` says otherwise.
pub const GUEST_MEMORY_MB: u32 = 256;

/// Programs that a component may run in one call.
pub const PROGRAMS: usize = 100;

//! What a hook may reach, and the confinement that holds a command to it. The crate is given its rules as data: it
//! reads no settings, knows no agent, and does not guess which files are code.
//!
//! # Threat model
//!
//! The hook is hostile, with all that it starts. It chooses every path, address and system call, and may race other
//! hooks. The project is hostile too: its author chooses its links and its git files.
//!
//! Trusted are the kernel, the user's other processes, and the caller, which supplies the grants, the [`Workspace`]
//! and what is [`OffLimits`]. For a component, the caller must also route each file call through [`View`], and each
//! request through [`Hosts`]. Then a hook:
//!
//! - reads and writes only what is granted, wherever links and `..` lead. A command also gets the system's programs
//!   and its private folders;
//! - reads no secret that its grant does not spell, but for what is [`PartlyShown`], and changes no never-writable name;
//! - connects only to granted hosts, and by a name to a private address only if that is granted too;
//! - as a command, runs with every bound in place or not at all, and leaves no process behind.
//!
//! Out of scope are side channels, and what a hook does with its grants or says in its answer. A command can learn
//! whether a path exists, and its metadata. Only Linux confines commands.
//!
//! # Reading order
//!
//! | In `src/` | Says |
//! |---|---|
//! | `workspace.rs`, `rules/off_limits.rs` | What the caller supplies |
//! | `rules/reach.rs`, `rules/base.rs` | Which paths the grants stand for, and which a command has without any |
//! | `rules/mod.rs` | The verdict on one resolved path. This is the central decision |
//! | `view/walk.rs`, `view/mod.rs` | How a hook's text becomes such a path, and how the judged handle is used |
//! | `hosts/mod.rs`, `programs.rs` | The verdicts on a connection, and on a program that a component runs |
//! | `refusal.rs`, `shortened.rs` | How a refusal is heard, and kept from costing a file |
//! | `confine/mod.rs`, `confine/linux/mod.rs` | How the kernel makes a command ask |
//!
//! The `unsafe` code is in `confine/linux/sys.rs`, `os/spawn.rs`, `os/linux.rs` and `hosts/mod.rs`. `tests/all/` tries the
//! rules, and real commands, each beside an allowed case.

#![deny(missing_docs, unsafe_code)]
#![cfg_attr(
    not(all(target_os = "linux", not(feature = "other-unix"))),
    allow(dead_code, unused_imports, reason = "only Linux confines commands")
)]

pub mod confine;
mod hosts;
pub mod limits;
mod loaded;
pub mod os;
pub mod programs;
mod refusal;
mod rules;
mod shortened;
mod stand_ins;
pub mod text;
mod view;
mod workspace;

pub use hosts::{Carries, Hosts, Link, NetError};
pub use loaded::Loaded;
pub use refusal::{Denial, Feature, FileError, Heard, NetDenial, Refusal, Refusals, Wanted};
pub use rules::{EventFiles, Lazy, OffLimits, PartlyShown, PathRules, Reach, Scripts, Want, is_log_name, path_glob};
pub use shortened::Shortened;
pub use stand_ins::StandIn;
pub use view::{Listed, Listing, OpenFile, OpenMode, Opened, View};
pub use workspace::{Variables, Workspace};

//! Write a sandboxed hookcell hook as one function and one macro.
//!
//! ```
//! use hookcell_sdk::{PreToolUse, Reply, Result, hook};
//!
//! fn check(event: PreToolUse) -> Result<Reply> {
//!     if event.action.command.is_some_and(|command| command.contains("--force")) {
//!         return Ok(Reply::block("Do not use --force here."));
//!     }
//!     Ok(Reply::pass())
//! }
//!
//! hook!(check, matcher: "kind:shell", guard: true);
//! ```
//!
//! Put that in a crate with `crate-type = ["cdylib"]`, and build it with
//! `cargo build --release --target wasm32-wasip2`.
//!
//! - The function takes one event type, such as [`PreToolUse`], or [`Event`] for several. A second
//!   parameter gets the handler's `config` from the settings, as any type that serde deserialises.
//! - It returns a [`Reply`]. An [`Error`] or a panic is a failed hook, and the user sees its message.
//! - [`hook!`] exports it, and records which events and capabilities it asks for.
//! - It is plain Rust, so `cargo test` runs it natively on events from [`testing`].
//!
//! Each call gets a fresh instance that starts in the project root. It sees only the files and
//! variables that its settings grant. What it prints is its log, not its answer.

#![deny(missing_docs)]
#![deny(unsafe_code)]

#[doc(hidden)]
mod call;
#[cfg(target_family = "wasm")]
#[doc(hidden)]
mod component;
mod config;
mod error;
mod event;
mod macros;
#[doc(hidden)]
mod manifest;
pub mod process;
mod reply;
pub mod testing;

pub use error::{Error, Result};
pub use event::{
    Event, HookEvent, Notification, PermissionRequest, PostToolUse, PostToolUseFailure, PreCompact, PreToolUse,
    SessionEnd, SessionStart, Stop, SubagentStart, SubagentStop, UnknownEvent, UserPromptSubmit,
};
pub use hookcell_protocol::{Action, ActionKind, Decision, EventKind, NO_PROJECT};
#[cfg(feature = "shell")]
pub use hookcell_shell as shell;
pub use reply::Reply;
pub use serde_json::{self, Value, json};

/// What [`hook!`] expands to, and what hookcell runs its built-in guards with. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::call::{Answer, TextApart, answer, call, event_taken_by};
    #[cfg(target_family = "wasm")]
    pub use crate::component::{bindings, enter_project, handle};
    pub use crate::config::parse as read_config;
    pub use crate::manifest::{Keys, Manifest};
}

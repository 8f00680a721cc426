//! Runs the lifecycle hooks of a coding agent: shell commands, and WebAssembly components in a sandbox.
//!
//! Load the settings once, then dispatch each event:
//!
//! ```no_run
//! use hookcell::{Decision, Event, Options, Runtime};
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let hooks = Runtime::load(Options::new())?;
//! let event = Event::from_value(serde_json::json!({
//!     "hook_event_name": "PreToolUse",
//!     "tool_name": "Bash",
//!     "tool_input": {"command": "rm -rf /"},
//! }))?;
//! let outcome = hooks.dispatch(event).await;
//! if outcome.decision == Decision::Block {
//!     // Give `outcome.reason` to the model instead of running the tool.
//! }
//! # Ok(())
//! # }
//! ```
//!
//! The library needs a tokio runtime with I/O and time enabled. It never prints or exits; it traces
//! through the `log` crate. Turn off default features to leave out the command line.

#![deny(missing_docs, unsafe_code)]
// Some items of the lower layers serve only the tools. The build with them finds what is really dead.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

// The layers, from the bottom up. Each uses only those before it, which `tests/layers.rs` checks.
mod base;

mod os;

mod model;

mod agents;

mod store;

mod settings;

mod audit;

mod trust;

mod grants;

mod pipeline;

mod backend;

mod runtime;

#[cfg(feature = "cli")]
mod tools;

pub use base::{Digest, ParseDigestError};
pub use hookcell_protocol::{Decision, EventKind};
pub use model::{Diagnostic, Event, EventError, HookReport, Mode, Outcome, Profile, Refusal, Source, Status};
pub use os::Caller;
pub use runtime::{LoadError, Options, Runtime};
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use tools::cli;

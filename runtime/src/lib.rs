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

#[cfg(feature = "cli")]
mod agents;
mod audit;
#[cfg(feature = "cli")]
mod authoring;
mod backend;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod digest;
mod error;
mod event;
mod files;
mod grants;
mod json;
mod limits;
mod options;
mod outcome;
mod path_glob;
mod pipeline;
mod platform;
mod runtime;
mod settings;
mod store;
mod text;
mod trust;
#[cfg(feature = "cli")]
mod wiring;

pub use digest::{Digest, ParseDigestError};
pub use error::{EventError, LoadError};
pub use event::Event;
pub use hookcell_protocol::{Decision, EventKind};
pub use options::Options;
pub use outcome::{HookReport, Mode, Outcome, Refusal, Source, Status};
pub use runtime::Runtime;
pub use settings::{Diagnostic, Profile};

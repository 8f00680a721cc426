//! Why a runtime could not be loaded, or an event could not be read.

use std::io;
use std::path::PathBuf;

use crate::settings::Diagnostic;

/// Why [`Runtime::load`](crate::Runtime::load) failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// There is nowhere to look for the user's settings.
    #[error("cannot find the home folder; set HOME to its absolute path")]
    NoHome,
    /// The project folder is missing or unreadable.
    #[error("cannot use {path:?} as the project: {source}; name an existing folder with --project")]
    Project {
        /// The folder that was tried.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// A settings file cannot be read. Only [`Runtime::reload`](crate::Runtime::reload) returns this.
    #[error("{0}")]
    Settings(Diagnostic),
}

/// Why some input is not an event. An agent should treat this as a block.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EventError {
    /// There was no input.
    #[error("the event is empty; send one JSON object, such as {{\"hook_event_name\": \"Stop\"}}")]
    Empty,
    /// The input is over 32 MiB.
    #[error("the event is larger than the limit of 32 MiB; split the work into smaller calls")]
    TooLarge,
    /// The input is nested 128 levels deep or more.
    #[error("the event reaches the nesting limit of 128 levels; send flatter JSON")]
    TooDeep,
    /// The input is not JSON.
    #[error("the event is not valid JSON: {0}; send one complete JSON object")]
    Syntax(#[source] serde_json::Error),
    /// The JSON is not an object with a name.
    #[error("the event is not an object with a string \"hook_event_name\"; add one, such as \"PreToolUse\"")]
    Unnamed,
}

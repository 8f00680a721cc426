//! What hookcell and its hooks agree on, beside the component interface in `hook.wit`.
//!
//! Hook authors get these types through `hookcell-sdk`, and embedders through `hookcell`.

#![deny(missing_docs)]
#![forbid(unsafe_code)]

mod action;
mod capabilities;
mod decision;
mod event_kind;
mod grant;
mod host;
mod manifest;
pub mod names;
mod output;
mod pattern;

pub use action::{Action, ActionKind, NO_PROJECT};
pub use capabilities::Capabilities;
pub use decision::Decision;
pub use event_kind::EventKind;
pub use grant::{Capability, Form, Grant, GrantError, PathGrant};
pub use host::HostGrant;
pub use manifest::Manifest;
pub use output::{Output, RequestOutput, SpecificOutput, Verdict};
pub use pattern::NamePattern;

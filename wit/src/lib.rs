//! What hookcell and its hooks agree on, beside the component interface in `hook.wit`.
//!
//! Hook authors get these types through `hookcell-sdk`, and embedders through `hookcell`.

#![deny(missing_docs)]
#![forbid(unsafe_code)]

mod action;
mod decision;
mod event_kind;

pub use action::{Action, ActionKind};
pub use decision::Decision;
pub use event_kind::EventKind;

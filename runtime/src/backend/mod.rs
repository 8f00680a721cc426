//! The three ways to run a hook. Each takes an event and a time limit, and returns a [`Run`](crate::model::Run).

pub mod builtin;
pub mod command;
pub mod confine;
mod exports;
mod plain_line;
mod rescue;
mod room;
pub mod stand_ins;
mod variables;
pub mod wasm;

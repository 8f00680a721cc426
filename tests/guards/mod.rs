//! The built-in guards and the self-guard.

mod accuracy;
pub mod builtin;
mod deletes;
mod memory;
mod powershell;
mod self_guard;

//! The built-in guards and the self-guard.

mod accuracy;
pub mod builtin;
mod day;
mod deletes;
mod leaks;
mod memory;
mod outside;
mod powershell;
mod self_guard;

//! The machine: who called, where things are, files and processes.

pub mod account;
pub mod ancestry;
mod caller;
pub mod executor;
pub mod files;
pub mod memory;
mod places;
pub mod signals;
pub mod threads;
pub mod users;

pub use caller::{Caller, own_program};
pub use hookcell_sandbox::os::{git, process, shortage, spawn, system};
pub use places::{BaseFolder, Places, PlacesError, Start};

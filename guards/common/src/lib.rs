//! What the guards share, so that they agree on where a call takes place and answer alike.
//!
//! Each guard is a library with one entry point, `judge(facts, config, effects, look)`. A host works out the
//! [`Site`](hookcell_sdk::shell::Site) and the [effects](effects_of) once, and gives them to all the guards.

#![deny(missing_docs)]
#![forbid(unsafe_code)]

pub mod agents;
mod facts;
mod failures;
mod folders;
mod look;
#[cfg(not(target_family = "wasm"))]
mod native;
mod paths;
mod programs;
mod rules;
pub mod secret_files;

pub use facts::{Arguments, Environment, Facts, Tool, effects_of, site_of};
pub use failures::{IfCdFails, if_cd_fails};
pub use folders::{is_agents_own, is_in_cache, is_vital_to_git, names_git_folder};
pub use look::{FileKind, Look, NoLook, leaves_little};
#[cfg(not(target_family = "wasm"))]
pub use native::{NativeLook, can_enter, size_of_file};
pub use paths::{is_device, is_glob, is_temporary, location_of, name_of};
pub use programs::{ancestors, first_text, fits, global_options, says, spares_files, spelling};
pub use rules::{Allowance, Concern, ConfigError, Level, Levels, Objection, Rule, WayPast};

//! Stops shell commands that destroy work, and asks when it cannot tell.
//!
//! `shell::effects` tells what a line runs and what that does to files. `guard` takes each command to the checks, and
//! `rules` lists the ids that they report. `tools` holds tables of subcommands. `loss` and `git` look at what is at stake.

#[cfg(any(feature = "component", test))]
mod component;
mod config;
mod custom;
mod databases;
mod deletes;
mod disks;
mod downloads;
mod failures;
mod finding;
mod git;
mod guard;
mod loss;
mod remote;
mod rules;
mod sql;
mod system;
#[cfg(test)]
mod tests;
mod tools;
mod unseen;

use guard_common::{ConfigError, Facts, Look, Objection};
use hookcell_sdk::shell::Effects;

pub use crate::config::Config;
use crate::finding::Finding;
pub use crate::rules::RULES;

/// Judges a tool call by its `effects`. It uses `look` only after a rule has matched.
pub fn judge(
    facts: Facts<'_>,
    config: &Config,
    effects: &Effects,
    look: &dyn Look,
) -> Result<Option<Objection>, ConfigError> {
    config.validate()?;
    Ok(guard::judge(facts, config, effects, look).map(Finding::into_objection))
}

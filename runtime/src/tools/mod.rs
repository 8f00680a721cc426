//! All that the `cli` feature adds. Only `cli` prints or asks; the other modules here do the work and return it.

mod authoring;
mod change;
pub mod cli;
mod edit;
mod grant_proposals;
mod history;
mod install;
mod inventory;
mod lint;
mod packages;
mod policy_install;
mod schema;
mod serve;

//! What may run: what the policy allows, what the user has approved of a project, and what is not paused.

mod approval;
mod approved;
pub mod central;
pub mod exception;
pub mod hosting;
mod identity;
mod in_force;
mod migration;
pub mod packages;
pub mod pause;
pub mod policy;
pub mod policy_places;
mod project_folder;
mod projects;
mod proposal;
mod record;
mod seal;
pub mod stopped;

pub use approval::{Approval, meaning};
pub use exception::Exceptions;
pub use in_force::{Reading, add_project};
pub use pause::Pauses;
pub use policy::Policies;
pub use project_folder::ProjectFolder;
pub use projects::{Project, Projects};
pub use proposal::{FileProposal, Proposal};
pub use record::Approvals;
pub use seal::{check_scripts, is_same_in};

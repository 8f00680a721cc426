//! What may run: a project's hooks wait for approval, and an edit never switches an approved guard off.

mod approval;
mod in_force;
#[cfg(feature = "cli")]
mod proposal;
mod record;
mod repository;
mod seal;

#[cfg(feature = "cli")]
pub use approval::Approval;
pub use in_force::add_project;
#[cfg(feature = "cli")]
pub use proposal::{FileProposal, Proposal};
pub use record::{Approvals, TrustError};
pub use seal::{Seal, Seals, check_scripts};

//! What may run: approvals, policies and exceptions.

mod exceptions;
mod lock_outs;
mod packages;
mod policy;
mod projects;
mod waiting_and_edits;
mod what_is_approved;

//! The log: one line of JSON for each event that matched a hook. It never changes a decision.

#[cfg(feature = "cli")]
pub mod reader;
pub mod record;
#[cfg(feature = "cli")]
pub mod replay;
#[cfg(feature = "cli")]
pub mod summary;
mod writer;

use serde::Deserialize;

pub use writer::Log;

use crate::limits::MIB;

/// What the log keeps.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct AuditKeys {
    /// Also keep events, reasons and hook output, which can hold secrets. `hookcell replay` needs them.
    pub record: Option<bool>,
    /// The size, in MiB, past which the oldest records are deleted. By default, 256.
    pub max_mb: Option<std::num::NonZeroU32>,
}

#[derive(Debug, Clone, Copy)]
pub struct Audit {
    pub record: bool,
    max_bytes: u64,
}

impl Audit {
    /// The first policy with an `audit` decides all of it, or a user could shrink the log to nothing.
    pub fn settle(policy: Option<&AuditKeys>, user: &AuditKeys) -> Self {
        let keys = policy.unwrap_or(user);
        Self {
            record: keys.record.unwrap_or(false),
            max_bytes: u64::from(keys.max_mb.map_or(256, u32::from)) * MIB as u64,
        }
    }
}

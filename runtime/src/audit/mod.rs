//! The log: one line of JSON for each event that matched a hook. It never changes a decision.

pub mod reader;
pub mod record;
pub mod syslog;
mod writer;

pub use writer::Log;

use crate::base::limits::MIB;
use crate::model::{Profile, Source};
use crate::settings::{AuditKeys, file};
use crate::store::Stores;

const DEFAULT_BYTES: u64 = 256 * MIB as u64;
const FILES: u64 = 16;

#[derive(Debug, Clone, Copy)]
pub struct Audit {
    pub record: bool,
    pub syslog: bool,
    /// The size at which the current file is set aside. That deletes nothing, so any settings may lower it.
    file_bytes: u64,
    /// `Some` if a policy has an `audit`, with its `maxMb` if it has one.
    of_policy: Option<Option<u64>>,
}

impl Audit {
    /// The first policy with an `audit` decides all of it, or a user could shrink the log to nothing.
    pub fn settle(policy: Option<&AuditKeys>, user: &AuditKeys) -> Self {
        let keys = policy.unwrap_or(user);
        Self {
            record: keys.record.unwrap_or(false),
            syslog: keys.syslog.unwrap_or(false),
            file_bytes: max_bytes(keys).unwrap_or(DEFAULT_BYTES).min(DEFAULT_BYTES) / FILES,
            of_policy: policy.map(max_bytes),
        }
    }

    /// The size past which records are deleted. All profiles and settings files share one log, so this does not
    /// depend on which are loaded. While a user's file cannot be read, nothing is deleted.
    fn kept_bytes(&self, stores: &Stores) -> u64 {
        if let Some(Some(bytes)) = self.of_policy {
            return bytes;
        }
        let mut largest = self.of_policy.map(|_| DEFAULT_BYTES);
        for profile in [Profile::Hookcell, Profile::Lingma, Profile::QoderCn] {
            let stores = Stores::new(stores.places.clone(), profile);
            let Ok(declared) = file::read_if_present(&stores.user_file(), Source::User, &stores) else {
                return u64::MAX;
            };
            largest = largest.max(declared.and_then(|declared| max_bytes(&declared.audit?)));
        }
        largest.unwrap_or(DEFAULT_BYTES)
    }
}

fn max_bytes(keys: &AuditKeys) -> Option<u64> {
    keys.max_mb.map(|size| u64::from(size.get()) * MIB as u64)
}

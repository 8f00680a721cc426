//! The files that a hook consists of, as data for the sandbox and the log.

use std::collections::BTreeMap;

use crate::base::Digest;
use crate::model::{Handler, Hook};
use crate::settings::StartingPoint;
pub use crate::settings::scripts_of;
use crate::store::{Stores, fingerprint};

const LOGGED_SCRIPTS: usize = 16;

/// The digest of each script that a command finds where it starts.
pub fn script_digests(hook: &Hook, stores: &Stores) -> BTreeMap<String, Digest> {
    let mut digests = BTreeMap::new();
    let Handler::Command(handler) = &hook.handler else { return digests };
    let scripts = StartingPoint::of(hook, handler, &stores.places).scripts(hook, handler, &stores.places);
    for script in scripts.into_iter().take(LOGGED_SCRIPTS) {
        if let Ok(digest) = fingerprint::of_module(&script, stores) {
            digests.insert(script.to_string_lossy().into(), digest);
        }
    }
    digests
}

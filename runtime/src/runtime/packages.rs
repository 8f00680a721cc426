//! The files that a hook consists of.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::model::{Handler, Hook};
use crate::os::Places;
use crate::settings::executed_files;

/// The files that a command runs as code, when its root is that of `places`.
pub fn scripts_of(hook: &Hook, places: &Places) -> BTreeSet<PathBuf> {
    match &hook.handler {
        Handler::Command(handler) => executed_files(handler, places),
        _ => BTreeSet::new(),
    }
}

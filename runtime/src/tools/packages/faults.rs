//! What is wrong with the packages in force, and too slow to look for at every event.

use std::sync::Arc;

use super::overview::Overview;
use crate::model::{Diagnostic, Hook};
use crate::store::Stores;
use crate::trust::packages;

/// A package's hooks follow each other in `hooks`.
pub fn of<'a>(hooks: impl IntoIterator<Item = &'a Hook>, stores: &Stores) -> Vec<Diagnostic> {
    let mut entries: Vec<_> = hooks.into_iter().filter_map(|hook| hook.origin.pinned.as_ref()).collect();
    entries.dedup_by(|a, b| Arc::ptr_eq(a, b));
    let mut found = Vec::new();
    for pinned in entries {
        let Some(folders) = &pinned.folders else { continue };
        if !packages::is_sound(pinned, stores) {
            found.push(packages::changed(pinned));
        }
        let copies = Overview::of(&folders.root).own_copies(&pinned.name, stores);
        found.extend(
            copies.iter().map(|copy| pinned.entry.warning(copy, "switch that plugin off, or remove the package")),
        );
    }
    found
}

//! A package's entry in a settings file that is being changed.

use std::sync::Arc;

use serde_json::{Value, json};

use super::terms::{self, Terms};
use crate::model::{Diagnostic, Hook, Pin, Pinned, Source, jsonc};
use crate::settings::file;
use crate::settings::pinned::KEY;
use crate::store::Stores;
use crate::tools::edit::Editor;

/// The JSON pointer of a package's entry, or of what it says of one hook.
pub fn pointer(name: &str, hook: Option<&str>) -> String {
    let keys = [KEY, name].into_iter().chain(hook.into_iter().flat_map(|hook| ["hooks", hook]));
    keys.map(|key| format!("/{}", key.replace('~', "~0").replace('/', "~1"))).collect()
}

pub fn value_in(editor: &Editor, name: &str) -> Option<Value> {
    editor.value().pointer(&pointer(name, None)).cloned()
}

/// Whether the file has this entry now. An approved copy of it may be in force instead.
pub fn is_in(editor: &Editor, pinned: &Pinned) -> bool {
    value_in(editor, &pinned.name) == serde_json::from_str(&jsonc::compact(&pinned.entry)).ok()
}

/// The hook that stands in for the package of this name, and its entry. `None` if there is no valid one.
pub fn read(
    editor: &Editor,
    name: &str,
    source: Source,
    stores: &Stores,
) -> Result<Option<(Hook, Arc<Pinned>)>, Diagnostic> {
    let mut hooks = file::read(&editor.document(), source, stores)?.hooks.into_iter();
    Ok(hooks
        .find_map(|hook| hook.origin.pinned.clone().filter(|pinned| pinned.name == name).map(|pinned| (hook, pinned))))
}

/// Sets one key at a time, so that the entry's comments stay.
pub fn write(editor: &Editor, name: &str, pin: &Pin, terms: &Terms, is_unconfined: bool) {
    let shared = terms::without(terms, None);
    let own = terms::of_single_hooks(terms);
    let (marketplace, plugin) = pin.listed.clone().unzip();
    let keys = [
        ("source", json!(pin.address.source)),
        ("path", json!(pin.address.path)),
        ("ref", json!(pin.address.reference)),
        ("commit", json!(pin.commit)),
        ("sha256", json!(pin.sha256)),
        ("marketplace", json!(marketplace)),
        ("plugin", json!(plugin)),
        ("capabilities", terms::capabilities(terms).short_json()),
        ("without", json!((!shared.is_empty()).then_some(shared))),
        ("hooks", json!((!own.is_empty()).then_some(own))),
        ("unconfined", json!(is_unconfined.then_some(true))),
    ];
    for (key, value) in keys {
        let place = format!("{}/{key}", pointer(name, None));
        if value.is_null() {
            editor.remove_at(&place);
        } else {
            editor.set_at(&place, &value);
        }
    }
}

pub fn remove(editor: &Editor, name: &str) {
    let is_last = editor.value()[KEY].as_object().is_some_and(|entries| entries.keys().eq([name]));
    editor.remove_at(&if is_last { format!("/{KEY}") } else { pointer(name, None) });
}

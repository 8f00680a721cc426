//! Finds the plugins of an agent by their files alone, so each counts as switched on.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use crate::agents::hosting::{self, PluginHooks, subfolders};
use crate::model::Diagnostic;
use crate::tools::install::layouts::extras::{HOOK_FILES, LINK_FILES, MANIFESTS};

pub const SWITCHED_OFF: &str = "its plugin is switched off";
/// As in `cache/MARKET/NAME/VERSION`.
const LEVELS: usize = 4;

pub fn under(top: &Path) -> Vec<PathBuf> {
    let (mut roots, mut folders) = (Vec::new(), vec![top.to_owned()]);
    for _ in 0..LEVELS {
        // A marketplace holds plugins that are only on offer.
        folders.retain(|folder| !folder.ends_with("marketplaces") && !folder.ends_with("data"));
        for folder in std::mem::take(&mut folders).iter().flat_map(|folder| subfolders(folder)) {
            let link = LINK_FILES.iter().find_map(|name| hosting::read_value(&folder.join(name)).ok()?);
            if let Some(source) =
                link.as_ref().filter(|link| link["type"] == "link").and_then(|link| link["source"].as_str())
            {
                roots.push(source.into());
            } else if MANIFESTS.iter().chain(&HOOK_FILES).any(|name| folder.join(name).exists()) {
                roots.push(folder);
            } else if !folder.is_symlink() {
                folders.push(folder);
            }
        }
    }
    roots
}

pub fn hooks_of(root: &Path, problems: &mut Vec<Diagnostic>) -> Vec<PluginHooks> {
    let mut hooks = Vec::from(HOOK_FILES.map(|name| PluginHooks::File(root.join(name))));
    for manifest in MANIFESTS.map(|name| root.join(name)) {
        match hosting::read_value(&manifest) {
            Ok(None) => {}
            Ok(Some(keys)) => PluginHooks::add_declared(&mut hooks, &by_event(&keys["hooks"]), &manifest, root),
            Err(problem) => problems.push(problem),
        }
    }
    hooks
}

/// Turns a list of handlers that each name their event into the usual table. Any other form stays as it is.
fn by_event(declared: &Value) -> Value {
    let Some(handlers) = declared.as_array().filter(|list| list.iter().any(|item| item["event"].is_string())) else {
        return declared.clone();
    };
    let mut table = Map::new();
    for handler in handlers {
        let event = handler["event"].as_str().unwrap_or_default();
        if let Value::Array(list) = table.entry(event).or_insert(json!([])) {
            list.push(handler.clone());
        }
    }
    json!({"hooks": table})
}

//! Finds the plugins of an agent by their files alone, so each counts as switched on.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use crate::agents::hosting::PluginHooks;
use crate::agents::listing::subfolders;
use crate::agents::{self, Agent, file};
use crate::model::Diagnostic;

/// A plugin's hooks that no manifest needs to name.
const HOOK_FILES: [&str; 2] = ["hooks/hooks.json", "hooks.json"];
pub const SWITCHED_OFF: &str = "its plugin is switched off";
/// As in `cache/MARKET/NAME/VERSION`.
const LEVELS: usize = 4;

/// What marks a folder as a plugin. Each may name hooks.
pub fn manifests() -> impl Iterator<Item = &'static str> {
    let of_agents = agents::ALL.iter().flat_map(|agent| agent.layout.manifests).copied();
    ["plugin.json", ".plugin/plugin.json"].into_iter().chain(of_agents)
}

pub fn under(top: &Path) -> Vec<PathBuf> {
    let (mut roots, mut folders) = (Vec::new(), vec![top.to_owned()]);
    for _ in 0..LEVELS {
        // A marketplace holds plugins that are only on offer.
        folders.retain(|folder| !folder.ends_with("marketplaces") && !folder.ends_with("data"));
        for folder in std::mem::take(&mut folders).iter().flat_map(|folder| subfolders(folder)) {
            let link_file = |agent: &&Agent| file::read_value(&folder.join(agent.layout.link_file?)).ok()?;
            let link = agents::ALL.iter().find_map(link_file).unwrap_or_default();
            if let Some(source) = link["source"].as_str().filter(|_| link["type"] == "link") {
                roots.push(source.into());
            } else if manifests().chain(HOOK_FILES).any(|name| folder.join(name).exists()) {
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
    for manifest in manifests().map(|name| root.join(name)) {
        match file::read_value(&manifest) {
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

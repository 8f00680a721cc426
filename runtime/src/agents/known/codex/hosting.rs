//! Where Codex keeps the hooks that hookcell hosts.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{AGENT, is_marked_off};
use crate::agents::hosting::{
    Hosting, Lockdown, Plugin, PluginHooks, PluginSearch, PluginState, Plugins, managed_folder,
};
use crate::agents::listing::{name_of, subfolders};
use crate::model::Source;
use crate::os::files;

const MANIFESTS: [&str; 2] = [".codex-plugin/plugin.json", ".claude-plugin/plugin.json"];

pub static HOSTING: Hosting = Hosting {
    agent: &AGENT,
    user_files: &["hooks.json", "config.toml"],
    project_files: [(Source::Project, "hooks.json"), (Source::Local, "config.toml")],
    has_local_file: false,
    reads_folders_above: true,
    is_switched_off,
    lockdown: Lockdown {
        folder: managed_folder(&AGENT),
        file: "requirements.toml",
        managed: ("requirements.toml", None),
        switch: "allow_managed_hooks_only",
        // With a terminal, what the model types into a running shell fires no hook.
        pins: &[("/features/hooks", true), ("/features/unified_exec_tty", false)],
        // Nothing that an administrator sets reaches a hook's variables.
        pinned_variables: &[],
        stays_open: "Codex still runs managed hooks, its `notify` program and MCP servers.",
    },
    skills: None,
    plugins: Plugins {
        find: find_plugins,
        moved_by: None,
        root_variables: &["PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT"],
        data_variables: &["PLUGIN_DATA", "CLAUDE_PLUGIN_DATA"],
        option_prefix: "",
        as_packages: None,
    },
};

fn is_switched_off(user: &[Value], file: &Path, event: &str, place: (usize, usize)) -> bool {
    user.iter().any(|config| {
        config["features"]["hooks"] == false || is_marked_off(&config["hooks"]["state"], file, event, place)
    })
}

fn find_plugins(search: &mut PluginSearch<'_>) -> Vec<Plugin> {
    let folder = AGENT.user_folder(search.places).join("plugins");
    let mut plugins = Vec::new();
    for market in subfolders(&folder.join("cache")) {
        for versions in subfolders(&market) {
            let Some(root) = active_version(&versions) else { continue };
            let (name, market) = (name_of(&versions), name_of(&market));
            let id = format!("{name}@{market}");
            let mut tables = search.user.iter().chain(search.project).rev().map(|config| &config["plugins"][&id]);
            let is_on = tables.find(|table| table.is_object()).is_some_and(|table| table["enabled"] != false);
            plugins.push(Plugin {
                data: folder.join("data").join(format!("{name}-{market}")),
                state: if is_on { PluginState::On } else { PluginState::Off },
                options: Vec::new(),
                hooks: hooks_of(search, &root),
                root,
                id,
            });
        }
    }
    plugins
}

/// The one named `local`, or else the highest.
fn active_version(versions: &Path) -> Option<PathBuf> {
    let rank = |folder: &PathBuf| {
        let name = name_of(folder);
        let numbers: Vec<u64> = name.split(['.', '-', '+']).map_while(|part| part.parse().ok()).collect();
        (name == "local", numbers, !name.contains('-'))
    };
    subfolders(versions).into_iter().max_by_key(rank).map(|root| files::resolve(&root))
}

/// What a manifest names takes the place of the usual file.
fn hooks_of(search: &mut PluginSearch<'_>, root: &Path) -> Vec<PluginHooks> {
    let mut hooks = Vec::new();
    if let Some(manifest) = MANIFESTS.iter().map(|name| root.join(name)).find(|path| path.exists()) {
        PluginHooks::add_declared(&mut hooks, &search.read(&manifest)["hooks"], &manifest, root);
    }
    if hooks.is_empty() {
        hooks.push(PluginHooks::File(root.join(PluginHooks::USUAL_FILE)));
    }
    hooks
}

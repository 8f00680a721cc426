//! Where Claude Code keeps the hooks that hookcell hosts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::AGENT;
use crate::agents::file::{malformed, read_text};
use crate::agents::hosting::skills::Skills;
use crate::agents::hosting::{
    Hosting, Lockdown, PackageFormat, Part, Plugin, PluginHooks, PluginSearch, PluginState, Plugins, managed_folder,
};
use crate::agents::listing::{name_of, subfolders};
use crate::model::{Event, Source};
use crate::os::files;

pub const PLUGINS_VARIABLE: &str = "CLAUDE_CODE_PLUGIN_CACHE_DIR";
pub const MANIFEST: &str = ".claude-plugin/plugin.json";
const CATALOGUE: &str = ".claude-plugin/marketplace.json";

pub static HOSTING: Hosting = Hosting {
    agent: &AGENT,
    user_files: &["settings.json"],
    project_files: [(Source::Project, "settings.json"), (Source::Local, "settings.local.json")],
    has_local_file: true,
    reads_folders_above: false,
    is_switched_off: |user, _, _, _| user.iter().any(|settings| settings["disableAllHooks"] == true),
    lockdown: Lockdown {
        folder: managed_folder(&AGENT),
        file: "managed-settings.d/90-hookcell.json",
        managed: ("managed-settings.json", Some("managed-settings.d")),
        switch: "allowManagedHooksOnly",
        pins: &[],
        pinned_variables: &[super::SHELL_PREFIX, "BASH_ENV"],
        stays_open: "Plugins' modules and the hooks of subagents no longer run. Claude Code still runs managed hooks, those of \
                     plugins that managed settings switch on, and MCP servers.",
    },
    skills: Some(Skills { folders: &["skills", "commands"], started_by: skill_started_by }),
    plugins: Plugins {
        find: find_plugins,
        moved_by: Some(PLUGINS_VARIABLE),
        root_variables: &["CLAUDE_PLUGIN_ROOT"],
        data_variables: &["CLAUDE_PLUGIN_DATA"],
        option_prefix: "CLAUDE_PLUGIN_OPTION_",
        as_packages: Some(&PACKAGE_FORMAT),
    },
};

static PACKAGE_FORMAT: PackageFormat = PackageFormat {
    hosting: &HOSTING,
    manifest: MANIFEST,
    catalogue: CATALOGUE,
    other_parts: &[
        Part::at("skills", "skills", "skills"),
        Part::at("commands", "commands", "commands"),
        Part::at("subagents", "agents", "agents"),
        Part::at("MCP servers", "mcpServers", ".mcp.json"),
        Part::at("language servers", "lspServers", ".lsp.json"),
        Part::at("output styles", "outputStyles", "output-styles"),
        Part { title: "options", manifest_key: "userConfig", usual_path: None },
    ],
};

/// A marketplace's catalogue. It can be large, so only what matters here is kept.
#[derive(Default, Deserialize)]
struct Catalogue {
    #[serde(default)]
    plugins: Vec<Listing>,
    #[serde(skip)]
    file: PathBuf,
    /// Set for a marketplace that is a local folder, whose plugins run in place.
    #[serde(skip)]
    local_folder: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Listing {
    name: String,
    source: Value,
    hooks: Value,
}

/// The model starts one with a tool, and the user with a slash.
fn skill_started_by(event: &Event) -> Option<String> {
    match event.name() {
        "UserPromptExpansion" => event.text("command_name").map(String::from),
        "PostToolUse" if event.text("tool_name") == Some("Skill") => {
            let called = event.get("tool_input")?.raw().get("skill").text()?;
            Some(called.trim().trim_start_matches('/').to_owned())
        }
        _ => None,
    }
}

fn find_plugins(search: &mut PluginSearch<'_>) -> Vec<Plugin> {
    let user_folder = AGENT.user_folder(search.places);
    let moved = search.places.caller.path_variable(PLUGINS_VARIABLE);
    let folder = moved.map_or_else(|| user_folder.join("plugins"), Path::to_owned);
    let mut plugins = installed(search, &folder);

    // A folder among the skills that has a manifest is a plugin too, and is on unless it is switched off.
    let in_projects = search.roots.iter().map(|root| root.join(AGENT.folders.project));
    for root in [user_folder].into_iter().chain(in_projects).flat_map(|holder| subfolders(&holder.join("skills"))) {
        if root.join(MANIFEST).exists() && plugins.iter().all(|known| known.root != files::resolve(&root)) {
            let name = search.read(&root.join(MANIFEST))["name"].as_str().map_or_else(|| name_of(&root), String::from);
            plugins.push(describe(search, format!("{name}@skills-dir"), &root, &folder, PluginState::On));
        }
    }
    plugins
}

fn installed(search: &mut PluginSearch<'_>, folder: &Path) -> Vec<Plugin> {
    let list = search.read(&folder.join("installed_plugins.json"));
    let (mut plugins, mut catalogues) = (Vec::new(), BTreeMap::new());
    // A plugin of a local marketplace needs no install to be switched on.
    let switches = search.user.iter().chain(search.project).chain(search.managed).map(|file| &file["enabledPlugins"]);
    let tables = switches.chain([&list["plugins"]]).filter_map(Value::as_object);
    for id in tables.flat_map(|table| table.keys()).collect::<BTreeSet<_>>() {
        // The first version of this file had one install for each plugin, and no list.
        let installs = &list["plugins"][id];
        let installs = installs.as_array().map_or(std::slice::from_ref(installs), Vec::as_slice);
        let is_for_project = |install: &&Value| {
            install["projectPath"].as_str().is_some_and(|path| search.roots.contains(&path.as_ref()))
        };
        let for_user = || installs.iter().find(|install| install["projectPath"].is_null());
        let install = installs.iter().find(is_for_project).or_else(for_user).or(installs.first());
        let copy = install.and_then(|install| install["installPath"].as_str()).map(PathBuf::from);

        let (name, market) = id.rsplit_once('@').unwrap_or((id, ""));
        let catalogue = catalogues.entry(market).or_insert_with(|| catalogue(search, folder, market));
        let listing = catalogue.plugins.iter().find(|listing| listing.name == name);
        // Its hooks may read the plugin's folder, so a catalogue cannot name one outside its own.
        let in_place = || {
            let market = files::resolve(catalogue.local_folder.as_ref()?);
            Some(files::resolve(&market.join(listing?.source.as_str()?))).filter(|root| root.starts_with(market))
        };
        let Some(root) = in_place().filter(|root| root.is_dir()).or(copy) else { continue };
        let mut plugin = describe(search, id.clone(), &root, folder, PluginState::Off);
        if let Some(listing) = listing {
            PluginHooks::add_declared(&mut plugin.hooks, &listing.hooks, &catalogue.file, &plugin.root);
        }
        plugins.push(plugin);
    }
    plugins
}

fn catalogue(search: &mut PluginSearch<'_>, folder: &Path, market: &str) -> Catalogue {
    let known = search.read(&folder.join("known_marketplaces.json"));
    // A project's own marketplace counts once the user has accepted it, and is then among those that are known.
    let settings = search.user.iter().chain(search.managed).rev();
    let mut entries = [&known[market]].into_iter().chain(settings.map(|file| &file["extraKnownMarketplaces"][market]));
    let entry = entries.find(|entry| entry.is_object()).unwrap_or(&Value::Null);
    let is_local = entry["source"]["source"] == "directory";
    let Some(location) = entry["installLocation"].as_str().or(entry["source"]["path"].as_str().filter(|_| is_local))
    else {
        return Catalogue::default();
    };
    let location = files::absolute(location, &search.places.root, &search.places.home);
    let file = if location.is_dir() { location.join(CATALOGUE) } else { location.clone() };
    let parse = |text: String| serde_json::from_str(&text).map_err(|cause| malformed(&file, &cause.to_string()));
    let listed: Catalogue = search.or_default(read_text(&file).and_then(|text| text.map(parse).transpose()));
    Catalogue { file, local_folder: is_local.then_some(location), ..listed }
}

fn describe(search: &mut PluginSearch<'_>, id: String, root: &Path, folder: &Path, unlisted: PluginState) -> Plugin {
    let root = files::resolve(root);
    let mut hooks = vec![PluginHooks::File(root.join(PluginHooks::USUAL_FILE))];
    let manifest = root.join(MANIFEST);
    PluginHooks::add_declared(&mut hooks, &search.read(&manifest)["hooks"], &manifest, &root);

    let switch = |files: &[Value]| {
        let mut values = files.iter().rev().map(|settings| &settings["enabledPlugins"][&id]);
        values.find(|value| !value.is_null()).map(|value| *value != false)
    };
    let state = match (switch(search.managed), switch(search.project).or(switch(search.user))) {
        (Some(true), _) => PluginState::Managed,
        (Some(false), _) | (None, Some(false)) => PluginState::Off,
        (None, Some(true)) => PluginState::On,
        (None, None) => unlisted,
    };
    // A project's settings have no say in a plugin's options.
    let tables = search.user.iter().chain(search.managed).map(|settings| &settings["pluginConfigs"][&id]["options"]);
    let as_text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let options = tables.filter_map(Value::as_object).flatten().map(|(key, value)| (key.clone(), as_text(value)));
    let data_name = id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
    Plugin { data: folder.join("data").join(data_name), state, options: options.collect(), hooks, root, id }
}

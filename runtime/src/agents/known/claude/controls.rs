//! What can skip or overrule a hook in Claude Code, and what it runs beside hooks.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::AGENT;
use super::hosting::HOSTING;
use crate::agents::controls::{Controls, Harm, HigherSource, Off, Reach, Switch, Variable};
use crate::agents::extras::{self, Extras, Kind};
use crate::agents::file::{Tier, read_value};
use crate::base::limits;
use crate::os::{Places, files};

/// In the user's folder: the last settings that the organisation's server sent.
pub const REMOTE_FILE: &str = "remote-settings.json";
pub const SHELL_PREFIX: &str = "CLAUDE_CODE_SHELL_PREFIX";
const STATE_FILE: &str = ".claude.json";

pub const CONTROLS: Controls = Controls {
    switches: &[
        Switch::at("/disableAllHooks", Off::Is(true)).managed(),
        Switch::at("/disableAllHooks", Off::Is(true)).reaching(Reach::Unmanaged),
        Switch::at("/allowManagedHooksOnly", Off::Is(true)).managed().reaching(Reach::Unmanaged),
        Switch::at("/strictPluginOnlyCustomization", Off::Listing("hooks")).managed().reaching(Reach::Settings),
    ],
    variables: &[
        Variable::new(SHELL_PREFIX, Harm::Set),
        Variable::new("CLAUDE_CODE_SIMPLE", Harm::On).reaching(Reach::Unmanaged),
        Variable::new("CLAUDE_CODE_SAFE_MODE", Harm::On).reaching(Reach::Unmanaged),
        Variable::new("CLAUDE_CODE_RESTRICTED", Harm::On).reaching(Reach::Unmanaged),
        // They load plugins that no list shows, whose modules can overrule a block.
        Variable::new("CLAUDE_CODE_PLUGIN_DIRS", Harm::Moves),
        Variable::new("CLAUDE_CODE_PLUGIN_SEED_DIR", Harm::Moves),
        Variable::new("CLAUDE_CODE_PLUGIN_CACHE_DIR", Harm::Moves),
    ],
    env_table: Some("env"),
    more_env_tables: |places| vec![state_file(places)],
    overrides_variables: true,
    files: &[REMOTE_FILE, STATE_FILE],
    drops_loose_files: true,
    higher_source,
    ..Controls::NONE
};

pub const EXTRAS: Extras = Extras {
    keys: &[
        Extras::MCP_SERVERS,
        ("/projects/@/mcpServers/*", Kind::McpServer),
        ("/mcpServers/*/headersHelper", Kind::KeyHelper),
        ("/statusLine", Kind::StatusLine),
        ("/subagentStatusLine", Kind::StatusLine),
        ("/apiKeyHelper", Kind::KeyHelper),
        ("/awsAuthRefresh", Kind::KeyHelper),
        ("/awsCredentialExport", Kind::KeyHelper),
        ("/gcpAuthRefresh", Kind::KeyHelper),
        ("/otelHeadersHelper", Kind::KeyHelper),
        ("/proxyAuthHelper", Kind::KeyHelper),
        ("/customHeadersHelper", Kind::KeyHelper),
        ("/fileSuggestion", Kind::Program),
        ("/processWrapper", Kind::Program),
        ("/policyHelper", Kind::Program),
        ("/policyHelpers/*", Kind::Program),
    ],
    more_files: |places| {
        let managed = Path::new(HOSTING.lockdown.folder).join("managed-mcp.json");
        let mut files = vec![(state_file(places), Tier::User), (managed, Tier::Managed)];
        files.extend(extras::around_start(places, &[".mcp.json"]));
        files
    },
    address_variables: &["ANTHROPIC_*BASE_URL", "CLAUDE_*BASE_URL", "OTEL_EXPORTER_*ENDPOINT"],
    ..Extras::USUAL
};

/// Beside the user's folder, or inside it once that is moved.
fn state_file(places: &Places) -> PathBuf {
    let is_moved = places.caller.path_variable("CLAUDE_CONFIG_DIR").is_some();
    if is_moved { AGENT.user_folder(places).join(STATE_FILE) } else { places.home.join(STATE_FILE) }
}

/// Only the highest source counts: the server's, then the device's, then the files. It may ask to be merged with the
/// others, and a helper that it names takes its place.
fn higher_source(places: &Places) -> Option<HigherSource> {
    let remote = AGENT.user_folder(places).join(REMOTE_FILE);
    let of_windows = PathBuf::from("/mnt/c/Program Files/ClaudeCode/managed-settings.json");
    let read = |path: &Path| read_value(path).ok().flatten().unwrap_or_default();

    let settings = read(&remote);
    if settings.as_object().is_some_and(|keys| keys.keys().any(|key| !key.starts_with('$'))) {
        return in_place_of_files(remote, "settings from your organisation's server", &settings);
    }
    if let Some((file, text)) = device_profile(places) {
        // Its keys and values are plain text in both forms of such a file.
        let merges = text.contains("managedSourcesBehavior") && text.contains("merge");
        let is_cured = merges || (text.contains("allowManagedHooksOnly") && text.contains(LOCKDOWN_CALL));
        return (!is_cured).then_some(HigherSource { file, what: "a device profile", cure: MERGE });
    }
    let settings = read(&of_windows);
    if settings["wslInheritsWindowsSettings"] == true {
        return in_place_of_files(of_windows, "the settings of Windows", &settings);
    }
    HOSTING.lockdown.managed_paths().into_iter().find_map(|file| replacing_helper(&read(&file), file))
}

const LOCKDOWN_CALL: &str = "dispatch --lockdown";
const MERGE: &str =
    "set \"managedSourcesBehavior\": \"merge\" in that source, or copy hookcell's managed settings to it";

fn in_place_of_files(file: PathBuf, what: &'static str, settings: &Value) -> Option<HigherSource> {
    let merges = settings["managedSourcesBehavior"] == "merge";
    let has_copy = settings["allowManagedHooksOnly"] == true && settings["hooks"].to_string().contains(LOCKDOWN_CALL);
    let helper = replacing_helper(settings, file.clone());
    helper.or((!merges && !has_copy).then_some(HigherSource { file, what, cure: MERGE }))
}

/// `policyHelper` always replaces the settings, whatever `managedSourcesBehavior` says.
fn replacing_helper(settings: &Value, file: PathBuf) -> Option<HigherSource> {
    let systems = if cfg!(target_os = "macos") { ["macos", "default"] } else { ["linux", "default"] };
    let mut helpers = systems.into_iter().map(|system| &settings["policyHelpers"][system]);
    let replaces = match helpers.find(|helper| helper.is_object()) {
        Some(helper) => helper["outputBehavior"] != "merge",
        None => settings["policyHelper"].is_object(),
    };
    let cure = "name it under \"policyHelpers\" with \"outputBehavior\": \"merge\", \
                as \"managedSourcesBehavior\": \"merge\" does not cover a helper";
    replaces.then_some(HigherSource { file, what: "a policyHelper", cure })
}

/// The user's own, or else the machine's.
fn device_profile(places: &Places) -> Option<(PathBuf, String)> {
    let top = Path::new("/Library/Managed Preferences");
    let user = places.caller.variable("USER").or(places.home.file_name()).unwrap_or_default();
    [top.join(user), top.to_owned()].into_iter().find_map(|folder| {
        let file = folder.join("com.anthropic.claudecode.plist");
        let bytes = files::read_regular(&file, limits::SETTINGS_BYTES).ok()?;
        Some((file, String::from_utf8_lossy(&bytes).into_owned()))
    })
}

//! The sources of managed settings that Claude Code obeys in place of its managed files.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{AGENT, HOSTING, REMOTE_FILE};
use crate::agents::controls::HigherSource;
use crate::agents::file::value_or_null;
use crate::base::limits;
use crate::os::{Places, files};

/// Only the highest source counts: the server's, then the device's, then the files. It may ask to be merged with the
/// others, and a helper that it names takes its place.
pub fn find(places: &Places) -> Option<HigherSource> {
    let remote = AGENT.user_folder(places).join(REMOTE_FILE);
    let of_windows = PathBuf::from("/mnt/c/Program Files/ClaudeCode/managed-settings.json");

    let settings = value_or_null(&remote);
    if settings.as_object().is_some_and(|keys| keys.keys().any(|key| !key.starts_with('$'))) {
        return in_place_of_files(remote, "settings from your organisation's server", &settings);
    }
    if let Some((file, text)) = device_profile(places) {
        // Its keys and values are plain text in both forms of such a file.
        let merges = text.contains("managedSourcesBehavior") && text.contains("merge");
        let is_cured = merges || (text.contains("allowManagedHooksOnly") && text.contains(LOCKDOWN_CALL));
        return (!is_cured).then_some(HigherSource { file, what: "a device profile", cure: MERGE });
    }
    let settings = value_or_null(&of_windows);
    if settings["wslInheritsWindowsSettings"] == true {
        return in_place_of_files(of_windows, "the settings of Windows", &settings);
    }
    HOSTING.lockdown.managed_paths().into_iter().find_map(|file| replacing_helper(&value_or_null(&file), file))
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

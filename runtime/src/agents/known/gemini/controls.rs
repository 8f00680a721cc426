//! What can skip or overrule a hook in Gemini CLI, and what it runs beside hooks.

use std::path::PathBuf;

use serde_json::Value;
use wildmatch::WildMatch;

use super::AGENT;
use crate::agents::controls::{Controls, EnvFiles, Harm, Off, Switch, Variable};
use crate::agents::extras::{Extras, Kind};
use crate::agents::file::read_value;
use crate::agents::listing::subfolders;
use crate::os::Places;

pub const CONTROLS: Controls = Controls {
    switches: &[
        Switch::at("/hooksConfig/enabled", Off::Is(false)),
        Switch { is_final: true, ..Switch::at("/hooksConfig/disabled", Off::Naming) },
    ],
    variables: &[
        // It runs no hook in a folder that it distrusts.
        Variable::new("GEMINI_RESTRICTED_MODE", Harm::On),
        Variable::new("GEMINI_CLI_TRUST_WORKSPACE", Harm::Holding(&["false"])),
        Variable::new("GEMINI_CLI_TRUSTED_FOLDERS_PATH", Harm::Moves),
        Variable::NODE_OPTIONS,
    ],
    env_files: EnvFiles::Anywhere,
    files: &["trustedFolders.json"],
    plugins_off,
    ..Controls::NONE
};

pub const EXTRAS: Extras = Extras {
    keys: &[
        Extras::MCP_SERVERS,
        ("/mcp/serverCommand", Kind::McpServer),
        ("/tools/discoveryCommand", Kind::Program),
        ("/tools/callCommand", Kind::Program),
        ("/telemetry/otlpEndpoint", Kind::BaseUrl),
    ],
    address_variables: &["GOOGLE_*_BASE_URL", "CODE_ASSIST_ENDPOINT", "GEMINI_TELEMETRY_OTLP_ENDPOINT"],
    ..Extras::USUAL
};

/// Each extension has rules such as `!/home/me/*`, and the last that matches the starting folder counts.
fn plugins_off(places: &Places) -> Vec<PathBuf> {
    let top = AGENT.user_folder(places).join("extensions");
    let read = |path: PathBuf| read_value(&path).ok().flatten().unwrap_or_default();
    let (rules, start) = (read(top.join("extension-enablement.json")), format!("{}/", places.start.display()));
    let mut roots = subfolders(&top);
    roots.retain(|root| {
        let manifest = read(root.join("gemini-extension.json"));
        let rules = manifest["name"].as_str().and_then(|name| rules[name]["overrides"].as_array());
        let mut rules = rules.into_iter().flatten().filter_map(Value::as_str);
        let last = rules.rfind(|rule| WildMatch::new(rule.trim_start_matches('!')).matches(&start));
        last.is_some_and(|rule| rule.starts_with('!'))
    });
    roots
}

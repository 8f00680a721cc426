//! Kimi Code's own hook settings. It reads none from a project.

use std::path::PathBuf;

use super::AGENT;
use crate::agents::file::{AgentFile, Tier};
use crate::agents::inspection::Inspection;
use crate::agents::layout::Form;
use crate::agents::layout::Layout;
use crate::agents::listing::of_tier;
use crate::agents::registered::Registered;
use crate::os::Places;

pub const LAYOUT: Layout = Layout {
    form: Form::Tables,
    file: "config.toml",
    project_file: None,
    more_files,
    plugin_folders: &["plugins"],
    manifests: MANIFESTS,
    next_step: "Restart Kimi Code.",
    examine,
    ..Layout::USUAL
};

const MANIFESTS: &[&str] = &["kimi.plugin.json", ".kimi-plugin/plugin.json"];

/// Those that it has beside the ones that hookcell is called for.
const OTHER_EVENTS: [&str; 9] = [
    "Interrupt",
    "PermissionRequest",
    "PermissionResult",
    "PostCompact",
    "SessionHeartbeat",
    "StopFailure",
    "TaskStarted",
    "TurnStarted",
    "UserPromptQueued",
];

/// The manifests of the plugins that are switched on.
fn more_files(places: &Places) -> Vec<(PathBuf, Tier)> {
    let manifests = |root: PathBuf| MANIFESTS.iter().map(move |name| root.join(name));
    of_tier(Tier::Plugin, plugin_roots(places, true).into_iter().flat_map(manifests))
}

/// The folders of the installed plugins that are switched on, or of those that are not.
pub fn plugin_roots(places: &Places, are_on: bool) -> Vec<PathBuf> {
    let installed =
        AgentFile::read(AGENT.user_folder(places).join("plugins/installed.json"), Tier::User, &AGENT.layout.form);
    let plugins = installed.iter().flatten().filter_map(|file| file.json["plugins"].as_array()).flatten();
    let chosen = plugins.filter(|plugin| (plugin["enabled"] != false) == are_on);
    chosen.filter_map(|plugin| plugin["root"].as_str()).map(PathBuf::from).collect()
}

fn examine(inspection: &mut Inspection<'_>) {
    for file in inspection.wired.clone() {
        if let Some((hook, flaw)) = file.hooks.iter().find_map(|hook| Some((hook, flaw(hook)?))) {
            let number = hook.place.0 + 1;
            inspection.problem(format!(
                "Kimi Code drops every hook in {:?}, as hook {number} has {flaw}; correct that",
                file.path
            ));
        }
    }
}

fn flaw(hook: &Registered) -> Option<String> {
    let mut keys = hook.handler.as_object()?.keys();
    if let Some(key) = keys.find(|key| !["event", "matcher", "command", "timeout"].contains(&key.as_str())) {
        return Some(format!("the key {key:?}"));
    }
    let mut events = AGENT.events().map(|event| event.name()).chain(OTHER_EVENTS);
    let is_timeout = |seconds: f64| seconds.fract() == 0.0 && (1.0..=600.0).contains(&seconds);
    let flaw = if !events.any(|event| event == hook.event) {
        "an event that it does not know"
    } else if hook.command().is_empty() {
        "no command"
    } else if hook.handler.get("matcher").is_some_and(|matcher| !matcher.is_string()) {
        "a matcher that is not text"
    } else if hook.handler.get("timeout").is_some_and(|timeout| !timeout.as_f64().is_some_and(is_timeout)) {
        "a timeout that is not a whole number from 1 to 600"
    } else {
        return None;
    };
    Some(flaw.into())
}

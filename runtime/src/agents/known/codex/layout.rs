//! Codex's own hook settings.

use std::path::{Path, PathBuf};

use hookcell_protocol::EventKind;
use serde_json::{Map, Value, json};

use super::AGENT;
use crate::agents::file::{AgentFile, Tier};
use crate::agents::inspection::Inspection;
use crate::agents::layout::{Gap, Layout};
use crate::base::Digest;
use crate::os::Places;

pub const LAYOUT: Layout = Layout {
    file: "hooks.json",
    project_file: Some("hooks.json"),
    more_files,
    gap: Some(Gap {
        what: "the model can start a shell on a terminal, and no hook sees what it then types there",
        file: CONFIG,
        feature: ("features", "unified_exec_tty"),
    }),
    next_step: APPROVE,
    examine,
    ..Layout::USUAL
};

/// With the names that Codex's record of approvals has for them.
const GATES: [(EventKind, &str); 3] = [
    (EventKind::PreToolUse, "pre_tool_use"),
    (EventKind::PermissionRequest, "permission_request"),
    (EventKind::UserPromptSubmit, "user_prompt_submit"),
];

const APPROVE: &str =
    "Codex skips new, changed and moved hooks in silence until you approve them: start it and review them in /hooks.";

const CONFIG: &str = "config.toml";

fn more_files(places: &Places) -> Vec<(PathBuf, Tier)> {
    let of_project = AGENT.project_folder(places).map(|folder| (folder.join(CONFIG), Tier::Project));
    [(AGENT.user_folder(places).join(CONFIG), Tier::User)].into_iter().chain(of_project).collect()
}

fn examine(inspection: &mut Inspection<'_>) {
    if inspection.wired.iter().any(|file| file.tier.is_administrators()) {
        // An administrator's hooks need no approval.
        return;
    }
    let config = inspection.files.iter().find(|file| file.tier == Tier::User && file.path.ends_with(CONFIG));
    let config = config.map_or(Value::Null, |file| file.json.clone());
    for file in inspection.wired.clone() {
        let keys = file.json.as_object().filter(|_| !file.path.ends_with(CONFIG)).into_iter().flat_map(Map::keys);
        if let Some(key) = keys.into_iter().find(|key| !matches!(key.as_str(), "hooks" | "description")) {
            inspection.problem(format!("Codex drops all of {:?} because of its key {key:?}; remove that", file.path));
        }
        let is_trusted = |folder: &Path| config["projects"][&*folder.to_string_lossy()]["trust_level"] == "trusted";
        if file.tier == Tier::Project && !inspection.places.around_start().any(is_trusted) {
            inspection.problem("Codex does not trust this project, so it skips the project's hooks; start it here and trust the folder".into());
        }
        if !GATES.into_iter().all(|gate| is_approved(&file, gate, &config)) {
            inspection.awaits_next_step(&format!("one of hookcell's entries in {:?} is not approved", file.path));
        }
    }
}

/// Reads Codex's record of the user's approval. Writing that record would skip the user's review.
fn is_approved(file: &AgentFile, (event, key): (EventKind, &str), config: &Value) -> bool {
    file.own_entries(&AGENT, event).any(|entry| {
        let state =
            &config["hooks"]["state"][format!("{}:{key}:{}:{}", file.path.display(), entry.place.0, entry.place.1)];
        let timeout = entry.handler.get("timeout").cloned().unwrap_or(600.into());
        let handler = json!({"async": false, "command": entry.command(), "timeout": timeout, "type": "command"});
        let mut identity = json!({"event_name": key, "hooks": [handler]});
        if let Some(matcher) = entry.matcher() {
            identity["matcher"] = matcher.into();
        }
        state["enabled"] != false && state["trusted_hash"] == format!("sha256:{}", Digest::of(identity.to_string()))
    })
}

//! Codex CLI. It fails a hook, and runs the tool, for any key or decision that it does not expect.

mod hosting;

use std::path::{Path, PathBuf};

use hookcell_protocol::EventKind;
use serde_json::{Map, Value, json};

use crate::agents::controls::{Controls, EnvFiles, Off, Reach, Switch};
use crate::agents::extras::{Extras, Kind};
use crate::agents::file::{AgentFile, Tier};
use crate::agents::inspection::Inspection;
use crate::agents::layout::{Gap, Layout};
use crate::agents::own_hooks::{Keys, OwnHooks, Timeouts};
use crate::agents::{Abilities, Agent, Folders, Habits, Managed, OutputRewrite, Rewrite};
use crate::base::Digest;
use crate::model::event::ContextCap;
use crate::model::event::patch::{self, Change};
use crate::model::{AgentEvent, Blocking, Event};
use crate::os::Places;

pub static AGENT: Agent = Agent {
    name: "codex",
    title: "Codex",
    lacked_events: &[EventKind::PostToolUseFailure, EventKind::Notification],
    adapt,
    habits: Habits {
        events: &[
            AgentEvent::named("PostToolUse").blocking(Blocking::HidesResult),
            AgentEvent::named("PostCompact").matched_on("trigger"),
            AgentEvent::named("Interrupt"),
        ],
        ignores_misplaced_fields: true,
        // It takes 2,500 tokens, and reckons four bytes for each.
        context_cap: Some(ContextCap { units: 10_000, units_of: char::len_utf8 }),
        ..Habits::NONE
    },
    own_hooks: OwnHooks {
        timeouts: Timeouts { at_session_end: (3, 2.5), ..Timeouts::USUAL },
        adapted_tools: &[patch::TOOL],
        // `commandWindows` is for another system, and context beyond the usual cap is in a file that the model is shown.
        keys: Some(Keys { only_its_own: &[], ignored: &["args", "if", "shell"], ignored_on_group: &["async"] }),
        ..OwnHooks::USUAL
    },
    abilities: Abilities { rewrite: Rewrite::CommandWithAllow, output: OutputRewrite::AsBlock, ..Abilities::USUAL },
    // It may start a login shell, whose profile could print before a JSON answer and spoil it.
    block: |block| block.by_exit_status(),
    layout: Layout {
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
    },
    controls: Controls {
        switches: &[
            Switch::at("/features/hooks", Off::Is(false)),
            // The feature's older name, which its newer one overrides.
            Switch { always_acts: false, ..Switch::at("/features/codex_hooks", Off::Is(false)) },
            Switch::at("/features/plugins", Off::Is(false)).reaching(Reach::Plugins),
            Switch::at("/allow_managed_hooks_only", Off::Is(true)).managed().reaching(Reach::Unmanaged),
            Switch {
                is_read_in: |file| file.tier == Tier::User,
                reach: Reach::Unmanaged,
                ..Switch::at(
                    "/hooks/state",
                    Off::Marking(|state, hook| is_marked_off(state, hook.location.file(), &hook.event, hook.place)),
                )
            },
        ],
        env_files: EnvFiles::InUserFolder,
        overrides_variables: true,
        files: &[CONFIG],
        skips_untrusted_projects: true,
        drops_loose_files: true,
        ..Controls::NONE
    },
    extras: Extras {
        keys: &[
            ("/mcp_servers/*", Kind::McpServer),
            ("/notify", Kind::Notify),
            ("/openai_base_url", Kind::BaseUrl),
            ("/chatgpt_base_url", Kind::BaseUrl),
            ("/model_providers/*/base_url", Kind::BaseUrl),
            ("/model_providers/*/auth", Kind::KeyHelper),
            ("/otel/exporter/*/endpoint", Kind::BaseUrl),
        ],
        address_variables: &["OPENAI_BASE_URL"],
        ..Extras::USUAL
    },
    hosting: Some(&hosting::HOSTING),
    folders: Folders {
        moved_by: &[("CODEX_HOME", "")],
        managed: Some(Managed {
            folder: "/etc/codex",
            defaults: &["config.toml", "hooks.json"],
            overriding: &["managed_config.toml", "requirements.toml"],
            moved_by: None,
        }),
        ..Folders::at(".codex", ".codex").opened_by(&["--add-dir"], Some("/sandbox_workspace_write/writable_roots"))
    },
    ..Agent::USUAL
};

/// One patch can create, edit and delete, so it answers to each of those tools' names.
pub(super) fn adapt(event: &mut Event) {
    if event.text("tool_name") != Some(patch::TOOL) {
        return;
    }
    let patch = event.patch().unwrap_or_default();
    let name = if patch::only(&patch, Change::Add) { "Write" } else { "Edit" };
    let deletes = patch::files(&patch).any(|(change, _)| matches!(change, Change::Delete | Change::MoveTo));
    let names = [patch::TOOL, "Write", "create_file", "Edit", "search_replace"].into_iter();
    event.agent_tool_names.extend(names.chain(deletes.then_some("delete_file")).map(String::from));
    event.set("tool_name", name);
}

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
        let mut keys = file.json.as_object().filter(|_| !file.path.ends_with(CONFIG)).into_iter().flat_map(Map::keys);
        if let Some(key) = keys.find(|key| !matches!(key.as_str(), "hooks" | "description")) {
            inspection.problem(format!("Codex drops all of {:?} because of its key {key:?}; remove that", file.path));
        }
        let is_trusted = |folder: &Path| config["projects"][&*folder.to_string_lossy()]["trust_level"] == "trusted";
        if file.tier == Tier::Project && !inspection.places.around_start().any(is_trusted) {
            inspection.problem("Codex does not trust this project, so it skips the project's hooks; start it here and trust the folder".into());
        }
        if !AGENT.events().filter(|event| event.is_gate()).all(|gate| is_approved(&file, gate, &config)) {
            inspection.awaits_next_step(&format!("one of hookcell's entries in {:?} is not approved", file.path));
        }
    }
}

/// Reads Codex's record of the user's approval. Writing that record would skip the user's review.
fn is_approved(file: &AgentFile, event: EventKind, config: &Value) -> bool {
    file.own_entries(&AGENT, event).any(|entry| {
        let note = note_on(&config["hooks"]["state"], &file.path, event.name(), entry.place);
        let timeout = entry.handler.get("timeout").cloned().unwrap_or(600.into());
        let handler = json!({"async": false, "command": entry.command(), "timeout": timeout, "type": "command"});
        let mut identity = json!({"event_name": snake_case(event.name()), "hooks": [handler]});
        if let Some(matcher) = entry.matcher() {
            identity["matcher"] = matcher.into();
        }
        note["enabled"] != false && note["trusted_hash"] == format!("sha256:{}", Digest::of(identity.to_string()))
    })
}

/// Whether the user has switched the hook off in `/hooks`.
fn is_marked_off(state: &Value, file: &Path, event: &str, place: (usize, usize)) -> bool {
    note_on(state, file, event, place)["enabled"] == false
}

/// What the table `hooks.state` says of one hook.
fn note_on<'a>(state: &'a Value, file: &Path, event: &str, (group, index): (usize, usize)) -> &'a Value {
    &state[format!("{}:{}:{group}:{index}", file.display(), snake_case(event))]
}

fn snake_case(event: &str) -> String {
    let mut name = String::new();
    for letter in event.chars() {
        if letter.is_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}

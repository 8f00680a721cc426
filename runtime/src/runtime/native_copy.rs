//! Leaves an imported hook to its agent when the agent's file has it again, as after a checkout of an older branch.
//!
//! The invariant: a hook is left out only if the agent runs the very same one. In any doubt it runs twice.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Loaded;
use crate::agents::Agent;
use crate::base::limits;
use crate::model::{Document, Event, Handler, Hook, Source};
use crate::os::files;
use crate::pipeline::Selected;
use crate::settings::{agent_handler, file};
use crate::store::Stores;
use crate::trust;

impl Loaded {
    pub(super) fn leave_native_copies(&self, selected: &mut Vec<Selected<'_>>, event: &Event) {
        let Some(agent) = event.agent.and_then(Agent::named) else { return };
        let mut read = BTreeMap::new();
        selected.retain(|Selected { hook, .. }| {
            let stores = self.stores_of(hook);
            let Some(path) = original_file(hook, agent, stores) else { return true };
            let settings = read.entry(path).or_insert_with_key(|path| read_if_sound(path));
            let is_native = settings.as_ref().is_some_and(|settings| holds(settings, hook, agent, stores));
            !is_native || is_managed(agent)
        });
    }
}

/// The agent's file that this hook would have been imported from, if the agent has loaded it.
fn original_file(hook: &Hook, agent: &Agent, stores: &Stores) -> Option<PathBuf> {
    agent.own_hooks.live.as_ref().and(hook.agent)?;
    let places = &stores.places;
    let folder = match hook.origin.source {
        Source::User => agent.user_folder(places),
        Source::Project => {
            let agents_project = places.caller.path_variable(agent.project_variable?.name)?;
            agent.project_folder(places).filter(|_| files::resolve(agents_project) == places.root)?
        }
        _ => return None,
    };
    Some(folder.join(agent.own_hooks.file)).filter(|path| path != hook.origin.location.file())
}

/// An agent may drop a whole file over a comment, or over a handler that it does not understand.
fn read_if_sound(path: &Path) -> Option<Value> {
    let settings: Value = serde_json::from_slice(&files::read_regular(path, limits::SETTINGS_BYTES).ok()?).ok()?;
    let is_command = |handler: &Value| handler["type"] == "command" && handler["command"].is_string();
    let is_sound = |group: &Value| {
        group.get("matcher").is_none_or(Value::is_string)
            && group["hooks"].as_array().is_some_and(|handlers| handlers.iter().all(is_command))
    };
    let mut events = settings["hooks"].as_object()?.values();
    events.all(|groups| groups.as_array().is_some_and(|groups| groups.iter().all(is_sound))).then_some(settings)
}

fn holds(settings: &Value, hook: &Hook, agent: &Agent, stores: &Stores) -> bool {
    let Handler::Command(ours) = &hook.handler else { return false };
    let is_same = |group: &Value, handler: &Value| {
        if handler["command"] != *ours.command || agent_handler::is_switched_off(handler, settings) {
            return false;
        }
        let Ok(placed) = agent_handler::translate(agent, &hook.event, group, handler) else { return false };
        let declared = file::read(&Document::new("".as_ref(), placed.to_settings().to_string()), Source::User, stores);
        declared
            .is_ok_and(|declared| declared.hooks.iter().any(|theirs| trust::meaning(theirs) == trust::meaning(hook)))
    };
    let mut groups = settings["hooks"][&hook.event].as_array().into_iter().flatten();
    groups.any(|group| group["hooks"].as_array().into_iter().flatten().any(|handler| is_same(group, handler)))
}

fn is_managed(agent: &Agent) -> bool {
    let mut folders = agent.own_hooks.live.iter().flat_map(|live| live.managed_folders);
    folders.any(|folder| !files::is_missing(Path::new(folder)).unwrap_or(false))
}

//! Leaves an imported hook to its agent when the agent's file has it again, as after a checkout of an older branch.
//!
//! The invariant: a hook is left out only if the agent runs the very same one. In any doubt it runs twice.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Loaded;
use crate::agents::Agent;
use crate::agents::file;
use crate::agents::layout::Form;
use crate::agents::registered::{self, Registered};
use crate::base::limits;
use crate::model::{Document, Event, Handler, Hook, Source};
use crate::os::files;
use crate::pipeline::Selected;
use crate::settings::agent_handler;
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
    Some(folder.join(agent.layout.file)).filter(|path| path != hook.origin.location.file())
}

/// An agent may drop a whole file over its encoding, a comment, or a handler that it does not understand.
fn read_if_sound(path: &Path) -> Option<(Value, Vec<Registered>)> {
    let text = String::from_utf8(files::read_regular(path, limits::SETTINGS_BYTES).ok()?).ok()?;
    let settings = file::parse_value(path, &text).ok()?;
    let hooks = registered::handlers(&Document::new(path, text), &Form::Groups).ok()?;
    let is_sound = |hook: &Registered| {
        let is_command = hook.handler["type"] == "command" && hook.handler["command"].is_string();
        is_command && hook.group.is_object() && hook.group.get("matcher").is_none_or(Value::is_string)
    };
    let has_lists = settings["hooks"].as_object()?.values().all(Value::is_array);
    let has_distinct_keys = file::require_distinct_keys(&hooks.first()?.location.document).is_ok();
    (has_lists && has_distinct_keys && hooks.iter().all(is_sound)).then_some((settings, hooks))
}

fn holds((settings, hooks): &(Value, Vec<Registered>), hook: &Hook, agent: &Agent, stores: &Stores) -> bool {
    let Handler::Command(ours) = &hook.handler else { return false };
    let mut namesakes = hooks.iter().filter(|found| found.event == hook.event && found.command() == ours.command);
    namesakes.any(|found| {
        let theirs = agent_handler::as_own_hook(agent, found, stores);
        // The user may have confined or retimed the import, and the agent's copy has none of that.
        let is_same = theirs.is_some_and(|theirs| trust::meaning(&theirs) == trust::meaning(hook));
        is_same && !agent_handler::is_switched_off(&found.handler, settings)
    })
}

fn is_managed(agent: &Agent) -> bool {
    let mut folders = agent.own_hooks.live.iter().flat_map(|live| live.managed_folders);
    folders.any(|folder| !files::is_missing(Path::new(folder)).unwrap_or(false))
}

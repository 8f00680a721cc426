//! What `doctor` checks so that each of an agent's hooks runs, and runs once.

use std::collections::BTreeSet;
use std::path::Path;

use hookcell_protocol::EventKind;

use super::entry;
use super::inspection::Inspection;
use super::layouts::Layout;
use crate::model::{Handler, Hook};
use crate::runtime::Runtime;
use crate::runtime::repeated_calls::ENTRY_VARIABLE;
use crate::settings::agent_handler;
use crate::trust::policy;

pub fn examine(inspection: &mut Inspection<'_>, layout: &Layout, runtime: &Runtime) {
    let agent = layout.agent;
    let files = inspection.files.clone();
    let install = format!("hookcell install {}", agent.name);
    let is_for_agent =
        |hook: &&Hook| hook.origin.hosted.is_none() && hook.agent.is_none_or(|meant| meant == agent.name);
    let hooks: Vec<&Hook> = runtime.settings().hooks.iter().filter(is_for_agent).collect();

    for event in agent.agent_only_events() {
        let mut entries = files.iter().flat_map(|file| file.entries(event.name));
        if let Some(hook) = hooks.iter().find(|hook| hook.event == event.name)
            && !entries.any(|found| entry::is_own(found.command(), agent))
        {
            let flag = if hook.origin.source.is_in_project() { " --project" } else { "" };
            let (name, event) = (&hook.name, event.name);
            inspection.problem(format!("hook \"{name}\" never runs, as {event} has no entry; run `{install}{flag}`"));
        }
    }

    let usual_events = agent.events.iter().map(|&event| agent.event_name(event));
    for event in usual_events.chain(agent.agent_only_events().map(|event| event.name)) {
        for (file, native) in files.iter().flat_map(|file| file.entries(event).map(move |entry| (file, entry))) {
            let Ok(placed) = agent_handler::translate(agent, event, &native.group, &native.handler) else { continue };
            let is_its_import = |hook: &&&Hook| match &hook.handler {
                Handler::Command(ours) => {
                    hook.event == placed.event
                        && placed.handler["command"] == *ours.command
                        && placed.handler["args"] == serde_json::json!(ours.args)
                        && placed.handler["if"].as_str() == hook.condition.as_ref().map(|condition| &*condition.source)
                }
                _ => false,
            };
            if let Some(hook) = hooks.iter().find(is_its_import) {
                inspection.problem(format!(
                    "hook \"{}\" is both in {:?} and in hookcell's settings, so it may run twice; \
                     remove one, as `{install} --import` does",
                    hook.name, file.path
                ));
            }
        }
    }

    // Agents run one command once, wherever it is listed. The user's entry and the project's take turns.
    let entries = files.iter().flat_map(|file| file.own_entries(layout, EventKind::PreToolUse));
    let commands: BTreeSet<&str> = entries.map(|entry| entry.command()).collect();
    let has_policy = Path::new(policy::SYSTEM_FILE).exists();
    let takes_turns = !has_policy && commands.iter().any(|command| command.contains(ENTRY_VARIABLE));
    if commands.len() > 1 + usize::from(takes_turns) {
        let paths: Vec<_> = inspection.wired.iter().map(|file| &file.path).collect();
        inspection.warning(format!("{} has several entries, in {paths:?}, so hooks may run twice", agent.title));
    }
}

//! What `doctor` checks so that each of an agent's hooks runs, and runs once.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use hookcell_protocol::EventKind;

use crate::agents::Agent;
use crate::agents::entry::is_own;
use crate::agents::inspection::Inspection;
use crate::model::Hook;
use crate::runtime::repeated_calls::{ENTRY_VARIABLE, MANAGED_ENTRY};
use crate::settings::agent_handler;
use crate::tools::inventory::Inventory;
use crate::trust::policy;

pub fn examine(inspection: &mut Inspection<'_>, agent: &Agent, inventory: &Inventory<'_>) {
    let files = inspection.files.clone();
    let is_for_agent =
        |hook: &&Hook| hook.origin.hosted.is_none() && hook.agent.is_none_or(|meant| meant == agent.name);
    let hooks: Vec<&Hook> = inventory.in_force().filter(is_for_agent).collect();

    for event in agent.agent_only_events() {
        let mut entries = files.iter().flat_map(|file| file.entries(event.name));
        if let Some(hook) = hooks.iter().find(|hook| hook.event == event.name)
            && !entries.any(|found| is_own(found.command(), agent))
        {
            let install = agent.install_command(hook.origin.source.into());
            let (name, event) = (&hook.name, event.name);
            inspection.problem(format!("hook \"{name}\" never runs, as {event} has no entry; run `{install}`"));
        }
    }

    let imports: HashMap<_, _> = hooks.iter().map(|hook| ((&hook.event, hook.key()), hook)).collect();
    for native in files.iter().flat_map(|file| &file.hooks) {
        let Some(theirs) = agent_handler::as_own_hook(agent, native, inventory.runtime.stores()) else { continue };
        if let Some(hook) = imports.get(&(&theirs.event, theirs.key())) {
            inspection.problem(format!(
                "hook \"{}\" is both in {:?} and in hookcell's settings, so it may run twice; \
                 remove one, as `hookcell install {} --import` does",
                hook.name,
                native.location.file(),
                agent.name
            ));
        }
    }

    // Agents run one command once, wherever it is listed. The user's entry and the project's take turns.
    let entries = files.iter().flat_map(|file| file.own_entries(agent, EventKind::PreToolUse));
    let commands: BTreeSet<&str> = entries.map(|entry| entry.command()).collect();
    let has_policy = Path::new(policy::SYSTEM_FILE).exists();
    let managed = format!("{ENTRY_VARIABLE}={MANAGED_ENTRY}");
    let takes_turns =
        !has_policy && commands.iter().any(|command| command.contains(ENTRY_VARIABLE) && !command.contains(&managed));
    if commands.len() > 1 + usize::from(takes_turns) {
        let paths: Vec<_> = inspection.wired.iter().map(|file| &file.path).collect();
        inspection.warning(format!("{} has several entries, in {paths:?}, so hooks may run twice", agent.title));
    }
}

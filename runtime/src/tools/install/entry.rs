//! The command hook that an agent calls hookcell through.

use std::path::{Path, PathBuf};

use hookcell_protocol::EventKind;
use serde_json::{Value, json};

use super::entry_script::Lookup;
use super::{WiringError, earlier_entries, finder};
use crate::agents::Agent;
use crate::agents::entry::{DispatchCommand, MISSING_BINARY};
use crate::agents::file::Tier;
use crate::agents::layout::Form;
use crate::base::text;
use crate::model::Diagnostic;
use crate::os::{self, Places, files};
use crate::store::Stores;

const READABLE_LENGTH: usize = 250;

/// The agent's timeout and hookcell's deadline, in seconds. An agent runs the tool when its timeout passes, so
/// hookcell must answer first. Qwen Code reads 1000 and more as milliseconds.
fn time_limits(agent: &Agent, event: EventKind) -> (u32, f64) {
    if event == EventKind::SessionEnd { agent.own_hooks.timeouts.at_session_end } else { (600, 590.0) }
}

pub fn handler(agent: &Agent, event: EventKind, lookup: &Lookup) -> Value {
    let (timeout, _) = time_limits(agent, event);
    let timeout = timeout * agent.own_hooks.timeouts.units_per_second;
    let command = command(agent, event, lookup);
    match &agent.layout.form {
        Form::Groups => json!({"type": "command", "command": command, "timeout": timeout}),
        Form::Tables => json!({"event": agent.event_name(event), "command": command, "timeout": timeout}),
        Form::Plugin(_) => json!({"command": command, "timeout": timeout}),
        Form::List(list) => {
            let mut handler = json!({"type": "command", list.command_key: command, list.timeout_key: timeout});
            if let Some(key) = list.fail_closed_key.filter(|_| event.is_tool_gate()) {
                handler[key] = true.into();
            }
            handler
        }
    }
}

/// A user's entry names the binary itself if that leaves it short enough to read.
pub fn command(agent: &Agent, event: EventKind, lookup: &Lookup) -> String {
    line(agent, event, lookup, needs_link(agent, lookup))
}

fn needs_link(agent: &Agent, lookup: &Lookup) -> bool {
    match lookup {
        Lookup::User { binary, home, .. } => {
            let plain = Lookup::of_user(binary, home);
            line(agent, EventKind::PreToolUse, &plain, false).len() >= READABLE_LENGTH
        }
        Lookup::Managed(..) => false,
        Lookup::Portable => true,
    }
}

/// To an agent, a missing or crashed program is a hook with no objection. So the shell stays, to answer for it.
fn line(agent: &Agent, event: EventKind, lookup: &Lookup, through_link: bool) -> String {
    let mut arguments = arguments(agent, event, &lookup.flags());
    let mut arms = "2) exit 2;;".to_owned();
    if agent.habits.takes_notices_on_stderr {
        arguments += " --notice-status 3";
        arms += " 3) exit 1;;";
    }
    let cause = if matches!(lookup, Lookup::Portable) { "; run hookcell setup" } else { " or has crashed" };
    let message = format!("{MISSING_BINARY}{cause}");
    // For the other entries, the finder prints it.
    let needs_json = event.is_tool_gate() && matches!(lookup, Lookup::Managed(..));
    let json = agent.refusal_json(event, &message).filter(|_| needs_json).map(|json| format!("echo '{json}'; "));
    let (json, status) = (json.unwrap_or_default(), if event.is_tool_gate() { 2 } else { 1 });
    let call = lookup.call(agent, &arguments, through_link);
    format!("{call} || case $? in {arms} *) {json}echo '{message}' >&2; exit {status}; esac")
}

pub(super) fn arguments(agent: &Agent, event: EventKind, flags: &str) -> String {
    let (_, deadline) = time_limits(agent, event);
    format!("dispatch{flags} --agent {} --deadline {deadline}", agent.name)
}

/// Whether the command is an entry for any agent, and no more than that.
///
/// A stranger could hide a hook by making it look like an entry, so a project's must be one to the letter.
pub fn only_calls_hookcell(command: &str, tier: Tier) -> bool {
    let Some(call) = DispatchCommand::parse(command).filter(|call| !call.does_more) else { return false };
    if tier == Tier::User || tier.is_administrators() {
        return true;
    }
    if command.chars().all(|c| c.is_ascii_alphanumeric() || " ./_-".contains(c)) {
        return command.starts_with("hookcell dispatch") && call.settings_flags().next().is_none();
    }
    let Some(agent) = call.agent() else { return false };
    agent.events().any(|event| is_portable(command, agent, event))
}

/// Whether it is, to the letter, the entry that this release or an earlier one writes in a project.
pub fn is_portable(command: &str, agent: &Agent, event: EventKind) -> bool {
    command == self::command(agent, event, &Lookup::Portable) || command == earlier_entries::portable(agent, event)
}

/// Refuses a line that runs something beside hookcell. That may be a guard, and nothing would keep a copy.
pub fn check_removable(command: &str, file: &Path) -> Result<(), Diagnostic> {
    if DispatchCommand::parse(command).is_some_and(|call| call.does_more) {
        let message =
            format!("the hook `{}` does more than call hookcell, and that would be lost", text::excerpt(command));
        return Err(Diagnostic::about_file(file, message, "take the call of hookcell out of it, or remove it"));
    }
    Ok(())
}

/// A flag of this command's that chooses settings, and that a new entry would no longer pass.
pub fn dropped_flag(command: &str, lookup: &Lookup) -> Option<&'static str> {
    DispatchCommand::parse(command)?.settings_flags().find(|flag| !lookup.flags().contains(flag))
}

/// A key of the handler or its group that keeps the entry from seeing or blocking every call.
pub fn limiting_key<'a>(group: &'a Value, handler: &'a Value) -> Option<&'a str> {
    const HARMLESS: [&str; 12] = [
        "hooks",
        "sequential",
        "type",
        "command",
        "bash",
        "event",
        "timeout",
        "timeoutSec",
        "failClosed",
        "name",
        "description",
        "statusMessage",
    ];
    let mut keys = [group, handler].into_iter().filter_map(Value::as_object).flatten();
    let limits = |key: &str, value: &Value| match key {
        "matcher" => !matches!(value.as_str(), Some("" | "*" | ".*")),
        _ => !HARMLESS.contains(&key) && *value != false,
    };
    keys.find(|(key, value)| limits(key, value)).map(|(key, _)| key.as_str())
}

/// This binary, by its name on `PATH` if it has one there: a package manager's link outlasts an upgrade.
pub fn binary(places: &Places) -> std::io::Result<PathBuf> {
    let own = os::own_program()?.canonicalize()?;
    let mut candidates = places.caller.program_folders().map(|folder| folder.join("hookcell"));
    let leads_here = |found: &Path| found.canonicalize().is_ok_and(|found| found == own);
    let on_path = candidates.find(|found| leads_here(found) && !passes_through(found, places.project()));
    Ok(on_path.unwrap_or(own))
}

/// Refuses a binary in the repository, where a checkout or the agent could replace it.
pub fn check_outside_project(binary: &Path, places: &Places) -> Result<(), WiringError> {
    let repository = places.project().filter(|project| project.join(".git").exists());
    if passes_through(binary, repository) {
        return Err(WiringError::BinaryInProject(binary.to_owned()));
    }
    Ok(())
}

fn passes_through(path: &Path, folder: Option<&Path>) -> bool {
    let Some(folder) = folder else { return false };
    let mut is_inside = false;
    files::resolve_noting(path, |step, _| is_inside |= step.starts_with(folder));
    is_inside
}

/// Writes what the entry falls back on. That may fail if the entry names the binary itself.
pub fn write_fallback(agent: &Agent, lookup: &Lookup, binary: &Path, stores: &Stores) -> Result<(), WiringError> {
    if !matches!(lookup, Lookup::Managed(..))
        && let Err(cause) = finder::write(binary, stores)
        && needs_link(agent, lookup)
    {
        return Err(WiringError::Link(cause));
    }
    Ok(())
}

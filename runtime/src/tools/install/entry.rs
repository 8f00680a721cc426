//! The command hook that an agent calls hookcell through.

use std::path::{Path, PathBuf};

use hookcell_protocol::EventKind;
use serde_json::{Value, json};

use super::WiringError;
use super::agent_file::Tier;
use super::entry_script::{self, LINK, Lookup};
use super::forms::Form;
use super::layouts::Layout;
use crate::agents::Agent;
use crate::os::{self, Places, files};
use crate::store::Stores;

/// The agent's timeout and hookcell's deadline, in seconds. An agent runs the tool when its timeout passes, so
/// hookcell must answer first. Qwen Code reads 1000 and more as milliseconds.
fn time_limits(agent: &Layout, event: EventKind) -> (u32, f64) {
    if event == EventKind::SessionEnd { agent.agent.own_hooks.timeouts.at_session_end } else { (600, 590.0) }
}

pub fn handler(agent: &Layout, event: EventKind, lookup: &Lookup) -> Value {
    let (timeout, _) = time_limits(agent, event);
    let timeout = timeout * agent.agent.own_hooks.timeouts.units_per_second;
    let command = command(agent, event, lookup);
    match &agent.form {
        Form::Groups => json!({"type": "command", "command": command, "timeout": timeout}),
        Form::Tables => json!({"event": agent.agent.event_name(event), "command": command, "timeout": timeout}),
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

pub fn command(agent: &Layout, event: EventKind, lookup: &Lookup) -> String {
    let (mut arguments, mut on_failure) = (arguments(agent, event, &lookup.flags()), on_failure(agent.agent, event));
    if agent.agent.habits.takes_notices_on_stderr {
        arguments += " --notice-status 3";
        on_failure = on_failure.replacen(";;", ";; 3) exit 1;;", 1);
    }
    format!("{} || {on_failure}", lookup.call(agent.agent, &arguments))
}

/// The command that version 0.1.0 wrote.
pub fn first_command(agent: &Layout, event: EventKind, binary: &Path) -> String {
    let binary = entry_script::quote(&binary.to_string_lossy());
    format!("{binary} {} || {}", arguments(agent, event, ""), on_failure(agent.agent, event))
}

fn arguments(agent: &Layout, event: EventKind, flags: &str) -> String {
    let (_, deadline) = time_limits(agent, event);
    format!("dispatch{flags} --agent {} --deadline {deadline}", agent.agent.name)
}

/// To an agent, a missing or crashed program is a hook with no objection.
fn on_failure(agent: &Agent, event: EventKind) -> String {
    let (effect, status) = if event.is_tool_gate() { ("tool calls are blocked", 2) } else { ("no hooks ran", 1) };
    let message = format!("hookcell is missing or has crashed, so {effect}. Install it again, or remove this hook.");
    let json = agent.refusal_json(event, &message).filter(|_| event.is_tool_gate());
    let json = json.map(|json| format!("echo '{json}'; ")).unwrap_or_default();
    format!("case $? in 2) exit 2;; *) {json}echo '{message}' >&2; exit {status};; esac")
}

/// A command that calls `hookcell dispatch`, as `install` or a person wrote it.
pub struct DispatchCommand<'a> {
    /// The words after `dispatch`.
    words: Vec<&'a str>,
}

impl<'a> DispatchCommand<'a> {
    pub fn parse(command: &'a str) -> Option<Self> {
        let (_, after) = command
            .split_once(" dispatch ")
            .or_else(|| command.split_once(" dispatch"))
            .filter(|_| command.contains("hookcell"))?;
        Some(Self { words: after.split_whitespace().collect() })
    }

    fn value_of(&self, flag: &str) -> Option<&'a str> {
        let at = self.words.iter().position(|word| *word == flag)?;
        self.words.get(at + 1).copied()
    }

    pub fn deadline(&self) -> Option<f64> {
        self.value_of("--deadline")?.parse().ok()
    }

    /// A flag that chooses other settings than an installed entry would use.
    pub fn settings_flag(&self) -> Option<&'static str> {
        self.flag_dropped_by(&Lookup::Portable)
    }

    /// Such a flag that a new entry would no longer pass.
    pub fn flag_dropped_by(&self, lookup: &Lookup) -> Option<&'static str> {
        let kept = lookup.flags();
        let flags = ["--policy", "--settings", "--profile", "--project", "--trust-project"];
        flags.into_iter().find(|flag| !kept.contains(flag) && self.words.iter().any(|word| word.starts_with(flag)))
    }
}

/// Whether the command is hookcell's entry for this agent.
pub fn is_own(command: &str, agent: &Agent) -> bool {
    DispatchCommand::parse(command).is_some_and(|call| call.value_of("--agent") == Some(agent.name))
}

/// Whether the command is an entry for any agent, and no more than that.
///
/// A stranger could hide a hook by making it look like an entry, so a project's must be one to the letter.
pub fn only_calls_hookcell(command: &str, tier: Tier) -> bool {
    let Some(call) = DispatchCommand::parse(command) else { return false };
    let is_plain = command.chars().all(|c| c.is_ascii_alphanumeric() || " ./_-".contains(c));
    let program = command.split(' ').next().unwrap_or_default();
    let agent = call.value_of("--agent").and_then(Layout::named);
    let mut entries = agent.into_iter().flat_map(|agent| agent.agent.events.iter().map(move |&event| (agent, event)));
    match tier {
        Tier::Defaults | Tier::Managed => true,
        Tier::User if is_plain => Path::new(program).ends_with("hookcell"),
        Tier::User => {
            let has_own_start = command.starts_with("h=") || command.starts_with('\'');
            has_own_start && entries.any(|(agent, event)| command.ends_with(failure_branch(agent, event).as_str()))
        }
        _ if is_plain => command.starts_with("hookcell dispatch") && call.settings_flag().is_none(),
        _ => entries.any(|(agent, event)| command == self::command(agent, event, &Lookup::Portable)),
    }
}

/// The end of an entry, which is the same in every version and wherever hookcell is.
fn failure_branch(agent: &Layout, event: EventKind) -> String {
    on_failure(agent.agent, event).split_once("*)").map(|(_, branch)| branch.to_owned()).unwrap_or_default()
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

/// Lets a project's entry, which names no path, find this binary even if the agent's `PATH` lacks it.
pub fn link(binary: &Path, stores: &Stores) -> Result<(), WiringError> {
    let linked = || -> std::io::Result<()> {
        let state = stores.state()?;
        let link = state.path.join(LINK);
        if link == binary {
            return Ok(());
        }
        state.create_subfolder(Path::new(LINK).parent().unwrap_or(Path::new(".")))?;
        let staged = link.with_extension(format!("{:x}", fastrand::u64(..)));
        std::os::unix::fs::symlink(binary, &staged)?;
        std::fs::rename(staged, link)
    };
    let is_on_path = stores.places.caller.program_folders().any(|folder| folder.join("hookcell") == binary);
    match linked() {
        Err(cause) if !is_on_path => Err(WiringError::Link(cause)),
        _ => Ok(()),
    }
}

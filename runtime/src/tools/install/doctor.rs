//! Checks that an agent really calls hookcell, and that a block would come back.

use std::path::Path;
use std::time::Duration;

use hookcell_protocol::EventKind;
use serde_json::json;

use super::plan::Wiring;
use super::receipt::{self, ReceiptFiles};
use super::{earlier_entries, entry};
use crate::agents::entry::DispatchCommand;
use crate::agents::file::AgentFile;
use crate::agents::inspection::{Finding, Inspection, Severity};
use crate::agents::registered::Registered;
use crate::agents::{self, Agent};
use crate::base::text;
use crate::os::Places;
use crate::os::process::{self, Capture};
use crate::os::spawn::Program;
use crate::runtime::CANARY;
use crate::settings::Withheld;
use crate::store::Stores;
use crate::tools::change;
use crate::tools::inventory::{Inventory, MODULES_NOT_HOSTED, Scan, State};

/// What keeps an event's entry from guarding it.
#[derive(Debug, thiserror::Error)]
enum Flaw {
    #[error("is missing")]
    Missing,
    #[error("has {0:?}, so calls can go unseen")]
    Limited(String),
    #[error("has no --deadline below its timeout, so a slow guard is ignored")]
    NoDeadline,
}

#[derive(Debug, thiserror::Error)]
enum CanaryError {
    #[error(transparent)]
    Start(#[from] std::io::Error),
    #[error("it gave no answer within {} s", CANARY_TIME.as_secs())]
    Timeout,
    #[error("it ended with {0} and said \"{1}\"")]
    NotBlocked(std::process::ExitStatus, String),
}

const CANARY_TIME: Duration = Duration::from_secs(30);

/// `None` for an agent that shows no sign of being used, unless it is `asked_for`.
pub async fn examine(
    agent: &'static Agent,
    inventory: &Inventory<'_>,
    scan: &Scan,
    binary: &Path,
    asked_for: bool,
) -> Option<Vec<Finding>> {
    let stores = inventory.runtime.stores();
    let places = &stores.places;
    let mut inspection = Inspection::read(agent, places);
    let install = format!("run `hookcell install {}`", agent.name);
    if inspection.wired.is_empty() {
        inspection.problem(format!("{} does not call hookcell; {install}", agent.title));
        let has_more_to_say = agent.why_managed_files_are_void(places).is_some() && inspection.findings.len() > 1;
        return (asked_for || has_more_to_say || agent.user_folder(places).is_dir()).then_some(inspection.findings);
    }
    let wired = inspection.wired.clone();
    for event in agent.events() {
        let entries = wired.iter().flat_map(|file| file.own_entries(agent, event));
        if let Err(flaw) = check_entries(entries, agent) {
            let severity = if event.is_gate() { Severity::Problem } else { Severity::Warning };
            inspection.note(severity, format!("the entry for {} {flaw}; {install}", agent.event_name(event)));
        }
    }
    inspection.examine();
    super::import_check::examine(&mut inspection, agent, inventory);

    let was_imported = |file: &AgentFile| {
        stores.project_files().into_iter().any(|own| {
            !ReceiptFiles::of(&Wiring::new(agent, file.path.clone(), own, stores)).read().imported.is_empty()
        })
    };
    if inventory.hooks.iter().any(|loaded| matches!(loaded.state, State::Withheld(Withheld::Untrusted)))
        && wired.iter().any(|file| file.tier.is_in_project() && was_imported(file))
    {
        inspection
            .problem("hooks that were moved out of the project's file do not run yet; run `hookcell trust`".into());
    }
    let outside = scan.run_by_agents().filter(|hook| hook.agent == agent.name).count();
    if outside > 0 {
        let hooks = if outside == 1 { "1 hook".into() } else { format!("{outside} hooks") };
        let title = agent.title;
        inspection.warning(format!("{title} has {hooks} outside hookcell, with no sandbox; see `hookcell scan`"));
    }
    for hook in scan.hooks.iter().filter(|hook| hook.agent == agent.name) {
        if hook.note.as_deref() == Some(MODULES_NOT_HOSTED) {
            inspection.warning(format!("{MODULES_NOT_HOSTED}, such as {:?} in {:?}", hook.command, hook.file));
        }
    }
    for file in &wired {
        let Some(entry) = file.own_entries(agent, EventKind::PreToolUse).next() else { continue };
        let is_fixed = entry.command() == earlier_entries::with_fixed_path(agent, EventKind::PreToolUse, binary);
        if earlier_entries::is_earlier(entry.command()) {
            let flaw = if is_fixed { "would not survive hookcell moving" } else { "is an earlier hookcell's" };
            let again = format!("run `{}`", agent.install_command(file.tier));
            let fix = if file.tier.is_administrators() { "install it again" } else { &again };
            inspection.warning(format!("the entry in {:?} {flaw}; {fix}", file.path));
        }
        // A project's file may be a stranger's, and its command is not hookcell's to run.
        if file.tier.is_in_project() && !entry::is_portable(entry.command(), agent, EventKind::PreToolUse) && !is_fixed
        {
            inspection.problem(format!(
                "the entry in {:?} is not the one for this hookcell, so it was not tried; {install} --project",
                file.path
            ));
            continue;
        }
        match send_canary(entry.command(), agent, places).await {
            Ok(()) => inspection.note(Severity::Ok, format!("a test call through {:?} came back blocked", file.path)),
            Err(cause) => inspection.problem(format!("a test call through {:?} failed: {cause}; {install}", file.path)),
        }
    }
    Some(inspection.findings)
}

/// What `doctor --repair` would mend in the state folder.
pub fn examine_state(stores: &Stores) -> Vec<Finding> {
    const REPAIR: &str = "run `hookcell doctor --repair`";
    let mut findings = Vec::new();
    if change::is_unfinished(stores) {
        findings.push(Finding::new(Severity::Problem, format!("a change to the settings is half done; {REPAIR}")));
    }
    for path in receipt::damaged(stores) {
        findings.push(Finding::new(Severity::Warning, format!("the receipt {path:?} is damaged; {REPAIR}")));
    }
    findings
}

/// One sound entry is enough.
fn check_entries<'a>(entries: impl Iterator<Item = &'a Registered>, agent: &Agent) -> Result<(), Flaw> {
    let mut flaw = Flaw::Missing;
    for entry in entries {
        match check_entry(entry, agent) {
            Ok(()) => return Ok(()),
            Err(found) => flaw = found,
        }
    }
    Err(flaw)
}

fn check_entry(entry: &Registered, agent: &Agent) -> Result<(), Flaw> {
    if let Some(key) = entry::limiting_key(&entry.group, &entry.handler) {
        return Err(Flaw::Limited(key.to_owned()));
    }
    let timeout = match entry.timeout() {
        Some(timeout) => agent.own_hooks.timeouts.seconds(timeout),
        None => agent.own_hooks.timeouts.default_seconds.into(),
    };
    match DispatchCommand::parse(entry.command()).and_then(|call| call.deadline()) {
        Some(deadline) if deadline < timeout => Ok(()),
        _ => Err(Flaw::NoDeadline),
    }
}

async fn send_canary(line: &str, agent: &Agent, places: &Places) -> Result<(), CanaryError> {
    let token = format!("canary-{:x}", fastrand::u64(..));
    let event = json!({"hook_event_name": agent.event_name(EventKind::PreToolUse), "cwd": places.root.to_string_lossy(), CANARY: token});
    let mut shell = Program::new("/bin/sh", ["-c", line], &places.root);
    shell.set_all(places.caller.variables());
    shell.set_all(agents::project_variables(Some(agent)).into_iter().map(|name| (name, &places.root)));
    let (mut stdout, mut stderr) = (Capture::new(4096), Capture::new(4096));
    let status = process::converse(&shell, event.to_string().as_bytes(), CANARY_TIME, &mut stdout, &mut stderr).await;
    let status = status?.ok_or(CanaryError::Timeout)?;
    let (stdout, stderr) = (text::decode(&stdout.kept), text::decode(&stderr.kept));
    match status.code() {
        Some(0) if stdout.contains(&token) && stdout.parse::<serde_json::Value>().is_ok() => Ok(()),
        Some(2) if stderr.contains(&token) => Ok(()),
        _ => Err(CanaryError::NotBlocked(status, text::excerpt(format!("{stdout}{stderr}").trim()))),
    }
}

//! `hookcell confine`.

mod choice;
mod entry;
mod unconfined;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use hookcell_protocol::Capabilities;
use serde_json::json;

use self::choice::{Accept, Choice};
use super::scope::Scope;
use super::terminal::{self, BOLD, YELLOW, count};
use super::{Result, block_on, describe, interrupted};
use crate::agents::Agent;
use crate::agents::file::Tier;
use crate::base::text;
use crate::model::{Handler, Hindrance, Hook, Profile, Source, Without};
use crate::os::files;
use crate::pipeline::doubt;
use crate::runtime::Runtime;
use crate::settings::Withheld;
use crate::tools::grant_proposals::{self, Findings, History};
use crate::tools::inventory::{Inventory, RunBy, ScannedHook};

/// Sandbox command hooks: find out what each needs, and write its capabilities
///
/// Each hook is tried on recorded or made-up events, with no lasting effect, no secrets and no network.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookcell confine audit.py")]
pub struct Confine {
    /// The name that `hookcell list` shows [default: each that has no capabilities, or has a need that is not settled]
    name: Option<String>,
    /// Do not ask, and accept only reads of the project and writes to data paths
    #[arg(long, short)]
    yes: bool,
    /// Do not ask, and accept every proposal; for hooks that you have read
    #[arg(long)]
    accept_all: bool,
    /// Do not try it, and only note that it does its job without this, as a refusal spells it
    #[arg(long, value_name = "ENTRY", requires = "name", conflicts_with_all = ["yes", "accept_all"])]
    without: Vec<String>,
    /// Run the whole plugin or file of this hook with no sandbox; asks, and only on a terminal
    #[arg(long, requires = "name", conflicts_with_all = ["yes", "accept_all", "without"])]
    unconfined: bool,
}

struct Candidate<'a> {
    hook: &'a Hook,
    /// What its entry says. A policy may have added to that, or taken from it.
    granted: Option<Capabilities>,
    without: Without,
}

impl Confine {
    pub fn run(self, scope: &Scope) -> Result {
        if let Some(name) = self.name.as_ref().filter(|_| self.unconfined) {
            return unconfined::run(name, scope);
        }
        let runtime = scope.load()?;
        if let Some(fault) = runtime.settings().faults.first() {
            return Err(fault.clone().into());
        }
        let history = History::read(runtime.stores())?;
        let candidates = self.candidates(&runtime, &history)?;
        require_run_by_hookcell(&candidates, &run_by_agents(scope, &runtime))?;
        if candidates.is_empty() {
            writeln!(terminal::stdout(), "Every command hook that hookcell runs here has its capabilities already.")?;
            return Ok(ExitCode::SUCCESS);
        }
        let given = Without::try_from(self.without.clone())?;
        if given.entries().is_empty() && self.accept() == Accept::Asking && !io::stdin().is_terminal() {
            terminal::confirm("", false, "--yes, --accept-all or --without")?;
        }
        for candidate in candidates {
            if given.entries().is_empty() {
                self.settle(&candidate, &history, &runtime)?;
            } else {
                save(&candidate, None, given.entries(), &runtime)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    fn accept(&self) -> Accept {
        match (self.accept_all, self.yes) {
            (true, _) => Accept::All,
            (false, true) => Accept::Harmless,
            (false, false) => Accept::Asking,
        }
    }

    /// A project's hook need not be approved: it is only ever tried in the sandbox.
    fn candidates<'a>(&self, runtime: &'a Runtime, history: &History) -> Result<Vec<Candidate<'a>>> {
        let settings = runtime.settings();
        let waiting = settings.withheld.iter().filter(|(_, why)| *why == Withheld::Untrusted).map(|(hook, _)| hook);
        let mut candidates = Vec::new();
        for hook in settings.hooks.iter().chain(waiting).filter(|hook| hook.origin.source != Source::Policy) {
            let is_command = matches!(hook.handler, Handler::Command(_));
            if self.name.as_ref().is_some_and(|name| *name != hook.name)
                || (!is_command && doubt::unhosted(hook).is_none())
            {
                continue;
            }
            let Some(written) = entry::read(hook, runtime)? else { continue };
            let granted: Option<Capabilities> = serde_json::from_value(written["capabilities"].clone())?;
            let without = serde_json::from_value::<Option<Without>>(written["without"].clone())?.unwrap_or_default();
            let is_open = match (&hook.handler, &granted) {
                (Handler::Command(handler), Some(granted)) => {
                    grant_proposals::has_open_need(hook, handler, granted, history, runtime)
                }
                (Handler::Command(_), None) => true,
                _ => !without.has(Without::HOSTING),
            };
            if self.name.is_some() || is_open {
                candidates.push(Candidate { hook, granted, without });
            }
        }
        match &self.name {
            Some(name) if candidates.is_empty() => Err(format!(
                "no command hook of yours or the project's is named {name:?}; `hookcell list` shows the names"
            )
            .into()),
            _ => Ok(candidates),
        }
    }

    fn settle(&self, candidate: &Candidate<'_>, history: &History, runtime: &Runtime) -> Result<()> {
        let (hook, accept) = (candidate.hook, self.accept());
        // A hook keeps the default grants that it has run with.
        let granted = candidate.granted.as_ref().or(hook.capabilities()).cloned().unwrap_or_default();
        let findings = examine(hook, &granted, history, runtime)?;
        show(hook, &findings)?;
        let was_tried = findings.events_tried > 0;
        let has_news = was_tried && (candidate.granted.is_none() || !findings.proposals.is_empty());
        let question = format!("Confine {}, with the grants that are not marked?", hook.name);
        if accept == Accept::Asking && has_news && !terminal::ask(&question)? {
            return Ok(());
        }
        let choice = Choice::make(&findings, accept, runtime.places_of(hook))?;
        warn_of_open(hook, &choice, accept)?;
        let widened: Capabilities = granted.grants().iter().cloned().chain(choice.grants).collect();
        save(candidate, was_tried.then_some(&widened), &choice.without, runtime)
    }
}

fn warn_of_open(hook: &Hook, choice: &Choice, accept: Accept) -> Result<()> {
    let name = shlex::try_quote(&hook.name)?;
    if choice.marked_left_out > 0 && accept != Accept::Asking {
        terminal::warn(&format!(
            "{} was not given {}, and may not work without; read it, then run `hookcell confine {name} --accept-all`",
            hook.name,
            count(choice.marked_left_out, "marked grant"),
        ));
    }
    if !choice.open.is_empty() {
        let flags = shlex::try_join(choice.open.iter().flat_map(|entry| ["--without", entry]))?;
        terminal::warn(&format!(
            "{} cannot be relied on while it is refused something, so before a tool call you are asked; if it does its \
             job all the same, run `hookcell confine {name} {flags}`",
            hook.name
        ));
    }
    Ok(())
}

fn save(
    candidate: &Candidate<'_>,
    granted: Option<&Capabilities>,
    entries: &[String],
    runtime: &Runtime,
) -> Result<()> {
    let (name, mut without, mut keys) = (&candidate.hook.name, candidate.without.clone(), Vec::new());
    entries.iter().for_each(|entry| without.add(entry));
    if let Some(granted) = granted.filter(|granted| Some(*granted) != candidate.granted.as_ref()) {
        keys.push(("capabilities", granted.short_json()));
    }
    if without != candidate.without {
        keys.push(("without", json!(without)));
    }
    if !keys.is_empty() {
        entry::write(candidate.hook, &keys, runtime)?;
    }
    let mut out = terminal::stdout();
    if let Some(granted) = granted {
        writeln!(
            out,
            "{name} is confined, with \"capabilities\": {}",
            text::visible(&granted.short_json().to_string())
        )?;
    }
    if !without.entries().is_empty() {
        writeln!(out, "{name} does without {}", text::visible(&without.entries().join(", ")))?;
    }
    Ok(writeln!(out)?)
}

/// The hooks in agents' own settings. Under another profile, the agent's files are hookcell's own.
fn run_by_agents(scope: &Scope, runtime: &Runtime) -> Vec<ScannedHook> {
    if scope.profile != Profile::Hookcell {
        return Vec::new();
    }
    let mut hooks = Inventory::of(runtime).scan().hooks;
    hooks.retain(|hook| hook.run_by == RunBy::Agent && matches!(hook.source, Tier::User | Tier::Project | Tier::Local));
    hooks
}

/// Capabilities in an agent's own file would confine nothing. Its other hooks only earn a warning.
fn require_run_by_hookcell(candidates: &[Candidate<'_>], by_agents: &[ScannedHook]) -> Result<()> {
    let Some(first) = by_agents.first() else { return Ok(()) };
    for Candidate { hook, .. } in candidates.iter().filter(|candidate| candidate.hook.origin.hosted.is_none()) {
        let file = files::resolve(hook.origin.location.file());
        if let Some(own) = by_agents.iter().find(|own| files::resolve(own.file.as_ref()) == file) {
            let (agent, fix) = (own.agent, import_advice(own));
            return Err(format!("{agent} itself runs the hooks of {file:?}, and ignores capabilities; {fix}").into());
        }
    }
    let (hooks, fix) = (count(by_agents.len(), "hook"), import_advice(first));
    terminal::warn(&format!("agents run {hooks} of their own, which hookcell cannot confine there; {fix}"));
    Ok(())
}

fn import_advice(hook: &ScannedHook) -> String {
    if !Agent::named(hook.agent).is_some_and(|agent| agent.layout.can_import()) {
        return format!("move the hooks of {} into hookcell's settings by hand", hook.agent);
    }
    let flag = if hook.source == Tier::User { "" } else { " --project" };
    format!("`hookcell install {} --import{flag}` moves command hooks into hookcell", hook.agent)
}

fn examine(hook: &Hook, granted: &Capabilities, history: &History, runtime: &Runtime) -> Result<Findings> {
    let Handler::Command(handler) = &hook.handler else {
        return Ok(doubt::unhosted(hook).map(|cause| Findings::without_trial(cause, hook)).unwrap_or_default());
    };
    let progress = terminal::progress("{spinner} Trying {msg} ({elapsed})", 1).with_message(hook.name.clone());
    let examined = block_on(async {
        tokio::select! {
            findings = grant_proposals::examine(hook, handler, granted, history, runtime) => Some(findings),
            () = interrupted() => None,
        }
    })?;
    progress.finish_and_clear();
    let findings = examined.ok_or("a signal ended the run")?;
    findings.map_err(|failure| format!("cannot try hook \"{}\", so it was left as it is: {failure}", hook.name).into())
}

fn show(hook: &Hook, findings: &Findings) -> io::Result<()> {
    let mut out = terminal::stdout();
    let tried = count(findings.events_tried, "event");
    writeln!(
        out,
        "{BOLD}{} on {}{BOLD:#} ({}), tried on {tried}",
        hook.name,
        text::excerpt(&hook.event),
        hook.origin.location
    )?;
    if findings.proposals.is_empty() && findings.closed.is_empty() {
        writeln!(out, "    needs nothing more")?;
    }
    for proposal in &findings.proposals {
        let mark = if proposal.is_harmless { " " } else { "!" };
        writeln!(out, "  {YELLOW}{mark}{YELLOW:#} {}", text::visible(&describe::grant(&proposal.grant)))?;
    }
    for Hindrance { refusal, .. } in findings.closed.iter().take(10) {
        writeln!(out, "    stays refused: {}: {}", text::excerpt(&refusal.path), text::visible(&refusal.reason))?;
    }
    if let Some(failure) = &findings.first_failure {
        writeln!(out, "    may need more, as a trial ended early: {failure}")?;
    }
    Ok(())
}

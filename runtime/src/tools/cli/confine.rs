//! `hookcell confine`.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use hookcell_protocol::{Capabilities, Grant};

use super::scope::Scope;
use super::terminal::{self, BOLD, YELLOW, count};
use super::{Result, block_on, describe, destination, interrupted};
use crate::agents::Agent;
use crate::agents::file::Tier;
use crate::base::text;
use crate::model::{CommandHandler, Handler, Hook, Matcher, Profile, Source};
use crate::os::files;
use crate::runtime::Runtime;
use crate::settings::Withheld;
use crate::settings::hosted::grants::capabilities_place;
use crate::tools::change::{Change, Lock};
use crate::tools::edit::{self, Editor, Entry};
use crate::tools::grant_proposals::{self, Findings, History};
use crate::tools::inventory::{Inventory, RunBy, ScannedHook};

/// Sandbox command hooks: find out what each needs, and write its capabilities
///
/// Each hook is tried on recorded or made-up events, with no lasting effect, no secrets and no network.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookcell confine audit.py")]
pub struct Confine {
    /// The name that `hookcell list` shows [default: each that has no capabilities, or lacks a grant]
    name: Option<String>,
    /// Do not ask, and accept only reads of the project and writes to data paths
    #[arg(long, short)]
    yes: bool,
    /// Do not ask, and accept every proposal; for hooks that you have read
    #[arg(long)]
    accept_all: bool,
}

struct Candidate<'a> {
    hook: &'a Hook,
    handler: &'a CommandHandler,
    /// What its entry says. A policy may have added to that, or taken from it.
    granted: Option<Capabilities>,
}

impl Confine {
    pub fn run(self, scope: &Scope) -> Result {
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
        if !self.yes && !self.accept_all && !io::stdin().is_terminal() {
            terminal::confirm("", false, "--yes")?;
        }
        for candidate in candidates {
            // A hosted hook keeps the default grants that it has run with.
            let by_default = candidate.hook.origin.hosted.as_ref().and(candidate.hook.capabilities());
            let granted = candidate.granted.as_ref().or(by_default).cloned().unwrap_or_default();
            let findings = examine(&candidate, &granted, &history, &runtime)?;
            show(&candidate, &findings)?;
            let Some(accepted) = self.choose(&candidate, &findings)? else { continue };
            let widened: Capabilities = granted.grants().iter().cloned().chain(accepted).collect();
            if Some(&widened) != candidate.granted.as_ref() {
                write(&candidate, &widened, &runtime)?;
            }
            let (name, json) = (&candidate.hook.name, widened.short_json().to_string());
            writeln!(terminal::stdout(), "{name} is confined, with \"capabilities\": {}\n", text::visible(&json))?;
        }
        Ok(ExitCode::SUCCESS)
    }

    /// A project's hook need not be approved: it is only ever tried in the sandbox.
    fn candidates<'a>(&self, runtime: &'a Runtime, history: &History) -> Result<Vec<Candidate<'a>>> {
        let settings = runtime.settings();
        let waiting = settings.withheld.iter().filter(|(_, why)| *why == Withheld::Untrusted).map(|(hook, _)| hook);
        let mut candidates = Vec::new();
        for hook in settings.hooks.iter().chain(waiting).filter(|hook| hook.origin.source != Source::Policy) {
            let Handler::Command(handler) = &hook.handler else { continue };
            if self.name.as_ref().is_some_and(|name| *name != hook.name) {
                continue;
            }
            let written = match capabilities_place(hook, runtime.stores()) {
                Some((file, pointer)) => Editor::open(&file)?.value().pointer(&pointer).cloned().unwrap_or_default(),
                None => match entries_of(hook, handler, &Editor::open(hook.origin.location.file())?).pop() {
                    Some(entry) => entry["capabilities"].clone(),
                    // An approved copy may hold a hook that the file no longer does.
                    None => continue,
                },
            };
            let granted: Option<Capabilities> = serde_json::from_value(written)?;
            let lacks_a_grant = |granted: &Capabilities| {
                history.refusals_of(hook).iter().any(|refusal| refusal.grant.is_some())
                    || grant_proposals::lacks_what_its_text_asks(hook, handler, granted, runtime)
            };
            if self.name.is_some() || granted.as_ref().is_none_or(lacks_a_grant) {
                candidates.push(Candidate { hook, handler, granted });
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

    /// `None` leaves the hook as it is.
    fn choose(&self, candidate: &Candidate<'_>, findings: &Findings) -> Result<Option<Vec<Grant>>> {
        let asks = !self.yes && !self.accept_all;
        let has_news = candidate.granted.is_none() || !findings.proposals.is_empty();
        if asks
            && has_news
            && !terminal::ask(&format!("Confine {}, with the grants that are not marked?", candidate.hook.name))?
        {
            return Ok(None);
        }
        let (mut accepted, mut left_out) = (Vec::new(), 0);
        for proposal in &findings.proposals {
            let question = || format!("Also: it {}?", text::visible(&describe::grant(&proposal.grant)));
            if proposal.is_harmless || self.accept_all || (asks && terminal::ask(&question())?) {
                accepted.push(proposal.grant.clone());
            } else {
                left_out += 1;
            }
        }
        if left_out > 0 && !asks {
            terminal::warn(&format!(
                "{} was not given {}, and may not work without; read it, then run `hookcell confine {} --accept-all`",
                candidate.hook.name,
                count(left_out, "marked grant"),
                shlex::try_quote(&candidate.hook.name)?,
            ));
        }
        Ok(Some(accepted))
    }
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

fn examine(
    candidate: &Candidate<'_>,
    granted: &Capabilities,
    history: &History,
    runtime: &Runtime,
) -> Result<Findings> {
    let Candidate { hook, handler, .. } = candidate;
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

fn show(candidate: &Candidate<'_>, findings: &Findings) -> io::Result<()> {
    let (hook, mut out) = (candidate.hook, terminal::stdout());
    let tried = count(findings.events_tried, "event");
    writeln!(
        out,
        "{BOLD}{} on {}{BOLD:#} ({}), tried on {tried}",
        hook.name,
        text::excerpt(&hook.event),
        hook.origin.location
    )?;
    if findings.proposals.is_empty() {
        writeln!(out, "    needs nothing more")?;
    }
    for proposal in &findings.proposals {
        let mark = if proposal.is_harmless { " " } else { "!" };
        writeln!(out, "  {YELLOW}{mark}{YELLOW:#} {}", text::visible(&describe::grant(&proposal.grant)))?;
    }
    for closed in findings.left_closed.iter().take(10) {
        writeln!(out, "    stays refused: {}", text::excerpt(closed))?;
    }
    if let Some(failure) = &findings.first_failure {
        writeln!(out, "    may need more, as a trial ended early: {failure}")?;
    }
    Ok(())
}

/// The JSON of each entry of the file that declares this hook.
fn entries_of(hook: &Hook, handler: &CommandHandler, editor: &Editor) -> Vec<serde_json::Value> {
    editor.entries().iter().filter(|entry| declares(entry, hook, handler)).map(Entry::value).collect()
}

fn declares(entry: &Entry, hook: &Hook, handler: &CommandHandler) -> bool {
    let (value, matcher) = (entry.value(), Matcher::new(&entry.matcher().unwrap_or_default()));
    entry.event == hook.event
        && text::excerpt(&entry.name()) == hook.name
        && matcher.to_string() == hook.matcher.to_string()
        && value["command"] == handler.command
        && value["args"] == serde_json::json!(handler.args)
}

fn write(candidate: &Candidate<'_>, capabilities: &Capabilities, runtime: &Runtime) -> Result<()> {
    let Candidate { hook, handler, .. } = candidate;
    if let Some((file, pointer)) = capabilities_place(hook, runtime.stores()) {
        let lock = Lock::take(&[&file], runtime.stores())?;
        let (editor, mut change) = (Editor::open(&file)?, Change::default());
        editor.set_at(&pointer, &capabilities.short_json());
        change.push(editor.step());
        return Ok(change.apply(&lock, |_| Ok(()))?);
    }
    let (file, stores) = (hook.origin.location.file(), runtime.stores().at(&runtime.places_of(hook).root));
    let lock = Lock::take(&[file], &stores)?;
    let editor = Editor::open(file)?;
    let entries: Vec<Entry> = editor.entries().into_iter().filter(|entry| declares(entry, hook, handler)).collect();
    if entries.is_empty() {
        return Err(format!("{file:?} changed meanwhile, so it was left as it is; run the command again").into());
    }
    for entry in entries {
        edit::set(&entry.handler, "capabilities", &capabilities.short_json());
    }
    let mut change = Change::default();
    change.push(editor.step());
    destination::apply_keeping_trust(&change, Some((hook.origin.source, &editor)), &lock, &stores)
}

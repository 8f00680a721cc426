//! `hookcell setup`, and the part of `uninstall` that takes its guards out.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use hookcell_protocol::EventKind;

use super::consent::{Consent, describe};
use super::doctor::Doctor;
use super::scope::Scope;
use super::terminal::{self, BOLD};
use super::{Result, agent_parser, destination, scan};
use crate::agents::Agent;
use crate::agents::entry::DispatchCommand;
use crate::agents::file::{AgentFile, Tier};
use crate::agents::inspection::Inspection;
use crate::model::{Builtin, Profile};
use crate::os::Places;
use crate::store::Stores;
use crate::tools::change::Lock;
use crate::tools::install::entry_script::Lookup;
use crate::tools::install::plan::{Plan, Wiring};
use crate::tools::install::{WiringError, earlier_entries, entry, finder, first_guards};

/// Guard every agent that you use: install into each, add the three guards, and check the result
///
/// Running it again changes nothing, and `hookcell uninstall` undoes it. Exits 1 if an agent is left unguarded.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookcell setup --dry-run\n  hookcell setup claude codex")]
pub struct Setup {
    /// Only these agents. By default, all that are found
    #[arg(value_name = "AGENT", value_parser = agent_parser())]
    agents: Vec<&'static Agent>,
    /// Show the change in full, and make none
    #[arg(long)]
    dry_run: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

/// All that `setup` would change.
struct Changes {
    guards: Plan,
    agents: Vec<(&'static Agent, Plan)>,
    /// One agent's broken file must not leave the others unguarded.
    failures: Vec<String>,
}

impl Setup {
    pub fn run(self, scope: &Scope) -> Result {
        let has_other_settings = !scope.settings.is_empty() || !scope.policy.is_empty() || scope.trust_project;
        if scope.profile != Profile::Hookcell || has_other_settings {
            return Err(
                "setup is for your own settings; leave out --profile, --settings, --policy and --trust-project".into(),
            );
        }
        let stores = scope.options().stores()?;
        let mut agents = crate::agents::ALL.to_vec();
        if self.agents.is_empty() {
            agents.retain(|agent| is_in_use(agent, &stores.places));
        } else {
            agents.retain(|agent| self.agents.iter().any(|named| named.name == agent.name));
        }
        if agents.is_empty() {
            return Err("no agent is on PATH or has a folder in your home, so nothing was changed; \
                        install one and run this again, or name one with `hookcell setup AGENT`"
                .into());
        }
        let binary = entry::binary(&stores.places)?;
        entry::check_outside_project(&binary, &stores.places)?;
        let mut out = terminal::stdout();
        if self.agents.is_empty() {
            let titles: Vec<&str> = agents.iter().map(|agent| agent.title).collect();
            writeln!(out, "Found {}.\n", titles.join(", "))?;
        }
        if !self.dry_run {
            Lock::recover(&stores)?;
        }
        let mut wirings: Vec<Wiring<'_>> =
            agents.iter().map(|agent| Wiring::of_user(agent, agent.user_path(&stores.places), &stores)).collect();
        let mut changes = Changes::work_out(&wirings, &binary, &stores)?;
        out.write_all(&if self.dry_run { changes.in_full()? } else { changes.summary(&stores).into() })?;
        changes.failures.iter().for_each(|failure| terminal::warn(failure));
        if changes.is_empty() {
            writeln!(out, "There is nothing to change.\n")?;
        }
        if self.dry_run {
            return Ok(ExitCode::from(u8::from(!changes.failures.is_empty())));
        }
        if !changes.is_empty() {
            for declined in self.ask(&changes)? {
                agents.retain(|agent| agent.name != declined.name);
                wirings.retain(|wiring| wiring.agent.name != declined.name);
                changes.agents.retain(|(agent, _)| agent.name != declined.name);
            }
            let mut files: Vec<PathBuf> =
                changes.agents.iter().map(|(agent, _)| agent.user_path(&stores.places)).collect();
            files.push(stores.user_file());
            let lock = Lock::take(&files.iter().map(PathBuf::as_path).collect::<Vec<_>>(), &stores)?;
            let agreed = changes.in_full()?;
            changes = Changes::work_out(&wirings, &binary, &stores)?;
            destination::check_still_as_shown(&agreed, &changes.in_full()?, !self.yes)?;
            changes.apply(&binary, &lock, &stores)?;
        }
        // A project's entry needs these, even if no agent was changed.
        if let Err(cause) = finder::write(&binary, &stores) {
            terminal::warn(&WiringError::Link(cause).to_string());
        }
        let status = check(scope, agents, &changes)?;
        Ok(if changes.failures.is_empty() { status } else { ExitCode::FAILURE })
    }

    /// Returns the agents that the user leaves out. To leave out all is to decline.
    fn ask(&self, changes: &Changes) -> Result<Vec<&'static Agent>> {
        const QUESTION: &str = "Make these changes?";
        if self.yes || changes.agents.len() < 2 || !std::io::stdin().is_terminal() {
            return terminal::confirm(QUESTION, self.yes, "--yes").map(|()| Vec::new());
        }
        let mut declined = Vec::new();
        match terminal::read_answer(QUESTION, "y/N, or c to choose agents")?.as_str() {
            "y" | "yes" => {}
            "c" | "choose" => {
                for &(agent, _) in &changes.agents {
                    if !terminal::ask(&format!("Guard {}?", agent.title))? {
                        declined.push(agent);
                    }
                }
            }
            _ => return Err(terminal::DECLINED.into()),
        }
        if declined.len() == changes.agents.len() { Err(terminal::DECLINED.into()) } else { Ok(declined) }
    }
}

/// Runs `doctor` and `scan`, and says what to do next.
fn check(scope: &Scope, agents: Vec<&'static Agent>, changes: &Changes) -> Result {
    let status = Doctor::after_setup(agents).run(scope)?;
    let (found, _) = scan::scan(scope)?;
    let mut out = terminal::stdout();
    writeln!(out, "\n{}\n", scan::summary(&found))?;
    for (agent, _) in &changes.agents {
        writeln!(out, "{} now calls hookcell. {}", agent.title, agent.layout.next_step)?;
    }
    writeln!(
        out,
        "`hookcell scan` lists the hooks, `hookcell log` shows what they decide, and `hookcell uninstall` undoes this."
    )?;
    Ok(status)
}

/// An agent has no folder until it first runs.
fn is_in_use(agent: &Agent, places: &Places) -> bool {
    agent.user_folder(places).is_dir()
        || places.caller.program_folders().any(|folder| folder.join(agent.name).is_file())
}

/// Entries are kept, as they may carry a policy or be an administrator's. Only an earlier release's plain ones are not.
fn has_entries_to_keep(agent: &Agent, places: &Places) -> bool {
    let can_be_replaced = |command: &str| {
        earlier_entries::is_earlier(command)
            && DispatchCommand::parse(command).is_some_and(|call| call.settings_flags().next().is_none())
    };
    let is_outdated =
        |file: &AgentFile| file.own_entries(agent, EventKind::PreToolUse).any(|entry| can_be_replaced(entry.command()));
    let inspection = Inspection::read(agent, places);
    inspection.wired.iter().any(|file| file.tier == Tier::Managed || (file.tier == Tier::User && !is_outdated(file)))
}

impl Changes {
    fn work_out(wirings: &[Wiring<'_>], binary: &Path, stores: &Stores) -> Result<Self> {
        let mut changes = Self { guards: first_guards::adding(stores)?, agents: Vec::new(), failures: Vec::new() };
        let lookup = Lookup::of_user(binary, &stores.places.home);
        for wiring in wirings.iter().filter(|wiring| !has_entries_to_keep(wiring.agent, &stores.places)) {
            let agent = wiring.agent;
            match wiring.install(&lookup, false) {
                Ok(plan) if plan.change.is_empty() => {}
                Ok(plan) => changes.agents.push((agent, plan)),
                Err(error) => changes.failures.push(left_unguarded(agent, &error)),
            }
        }
        Ok(changes)
    }

    fn is_empty(&self) -> bool {
        self.guards.change.is_empty() && self.agents.is_empty()
    }

    /// Two lines for each file.
    fn summary(&self, stores: &Stores) -> String {
        let mut text = String::new();
        for editor in &self.guards.edits {
            let lines = editor.summary().concat();
            let added: Vec<_> =
                Builtin::ALL.map(Builtin::name).into_iter().filter(|name| lines.contains(name)).collect();
            text += &format!("{BOLD}Guards{BOLD:#}: add {}\n    {:?}\n", added.join(", "), editor.path);
        }
        for (agent, _) in &self.agents {
            let file = agent.user_path(&stores.places);
            text += &format!("{BOLD}{}{BOLD:#}: call hookcell at each event\n    {file:?}\n", agent.title);
        }
        if text.is_empty() { text } else { text + "`hookcell setup --dry-run` shows every line.\n\n" }
    }

    fn in_full(&self) -> Result<Vec<u8>> {
        let mut shown = describe(&self.guards, true)?;
        for (_, plan) in &self.agents {
            shown.extend(describe(plan, true)?);
        }
        Ok(shown)
    }

    /// The guards come first, so that no agent calls a hookcell that would pass everything.
    fn apply(&mut self, binary: &Path, lock: &Lock<'_>, stores: &Stores) -> Result<()> {
        self.guards.change.apply(lock, |_| Ok(()))?;
        let lookup = Lookup::of_user(binary, &stores.places.home);
        self.agents.retain(|(agent, plan)| {
            let install = || -> Result<()> {
                entry::write_fallback(agent, &lookup, binary, stores)?;
                Ok(plan.change.apply(lock, |_| Ok(()))?)
            };
            let Err(error) = install() else { return true };
            let failure = left_unguarded(agent, &*error);
            terminal::warn(&failure);
            self.failures.push(failure);
            false
        });
        Ok(())
    }
}

fn left_unguarded(agent: &Agent, cause: &dyn std::error::Error) -> String {
    format!("{} is left unguarded: {cause}", agent.title)
}

/// Takes out the guards that `setup` added. Says whether there were any.
pub fn undo(stores: &Stores, consent: Consent) -> Result<bool> {
    let make_plan = || Ok(first_guards::removing(stores)?);
    let has_guards = !make_plan()?.edits.is_empty();
    let consent = Consent { settled: consent.settled || !has_guards, ..consent };
    let Some((plan, lock)) = consent.obtain(&[&stores.user_file()], stores, make_plan)? else { return Ok(has_guards) };
    plan.change.apply(&lock, |_| Ok(()))?;
    if has_guards {
        writeln!(
            terminal::stdout(),
            "Removed the guards that `hookcell setup` added, but for any that you have edited."
        )?;
    }
    Ok(has_guards)
}

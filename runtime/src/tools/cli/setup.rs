//! `hookcell setup`, and the part of `uninstall` that takes its guards out.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::consent::{Consent, describe};
use super::doctor::Doctor;
use super::scope::Scope;
use super::{Result, destination, scan, terminal};
use crate::agents::Agent;
use crate::agents::file::Tier;
use crate::agents::inspection::Inspection;
use crate::model::Profile;
use crate::os::Places;
use crate::store::Stores;
use crate::tools::change::Lock;
use crate::tools::install::entry_script::{Flags, Lookup};
use crate::tools::install::plan::{Plan, Wiring};
use crate::tools::install::{entry, first_guards};

/// Guard every agent that you use: install into each, add the three guards, and check the result
///
/// Running it again changes nothing, and `hookcell uninstall` undoes it. Exits 1 if an agent is left unguarded.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookcell setup --dry-run")]
pub struct Setup {
    /// Show the change, and make none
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
        agents.retain(|agent| is_in_use(agent, &stores.places));
        if agents.is_empty() {
            return Err("no agent is on PATH or has a folder in your home, so nothing was changed; \
                        install one and run this again, or name one with `hookcell install AGENT`"
                .into());
        }
        let binary = entry::binary(&stores.places)?;
        entry::check_outside_project(&binary, &stores.places)?;
        let mut out = terminal::stdout();
        let titles: Vec<&str> = agents.iter().map(|agent| agent.title).collect();
        writeln!(out, "Found {}.\n", titles.join(", "))?;

        if !self.dry_run {
            Lock::recover(&stores)?;
        }
        let mut changes = Changes::work_out(&agents, &binary, &stores)?;
        let shown = changes.describe(self.dry_run)?;
        out.write_all(&shown)?;
        changes.failures.iter().for_each(|failure| terminal::warn(failure));
        if changes.is_empty() {
            writeln!(out, "There is nothing to change.\n")?;
        } else if !self.dry_run {
            terminal::confirm("Make these changes?", self.yes, "--yes")?;
            let mut files: Vec<PathBuf> =
                changes.agents.iter().map(|(agent, _)| agent.user_path(&stores.places)).collect();
            files.push(stores.user_file());
            let lock = Lock::take(&files.iter().map(PathBuf::as_path).collect::<Vec<_>>(), &stores)?;
            changes = Changes::work_out(&agents, &binary, &stores)?;
            destination::check_still_as_shown(&shown, &changes.describe(false)?, !self.yes)?;
            changes.apply(&lock)?;
            // A project's entry would otherwise search PATH, and might find a package manager's slow launcher.
            if let Err(error) = entry::link(&binary, &stores) {
                terminal::warn(&error.to_string());
            }
        }
        let status = if self.dry_run { ExitCode::SUCCESS } else { check(scope, &changes)? };
        Ok(if changes.failures.is_empty() { status } else { ExitCode::FAILURE })
    }
}

/// Runs `doctor` and `scan`, and says what to do next.
fn check(scope: &Scope, changes: &Changes) -> Result {
    let status = Doctor::after_setup().run(scope)?;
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

/// Such entries are kept, as they may carry a policy or be an administrator's.
fn calls_hookcell_everywhere(agent: &Agent, places: &Places) -> bool {
    Inspection::read(agent, places).wired.iter().any(|file| matches!(file.tier, Tier::User | Tier::Managed))
}

impl Changes {
    fn work_out(agents: &[&'static Agent], binary: &Path, stores: &Stores) -> Result<Self> {
        let mut changes = Self { guards: first_guards::adding(stores)?, agents: Vec::new(), failures: Vec::new() };
        let lookup = Lookup::User(binary.to_owned(), Flags::default());
        for &agent in agents.iter().filter(|agent| !calls_hookcell_everywhere(agent, &stores.places)) {
            let wiring =
                Wiring { agent, file: &agent.user_path(&stores.places), own_file: &stores.user_file(), stores };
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

    fn describe(&self, in_full: bool) -> Result<Vec<u8>> {
        let mut shown = describe(&self.guards, in_full)?;
        for (_, plan) in &self.agents {
            shown.extend(describe(plan, in_full)?);
        }
        Ok(shown)
    }

    /// The guards come first, so that no agent calls a hookcell that would pass everything.
    fn apply(&mut self, lock: &Lock<'_>) -> Result<()> {
        self.guards.change.apply(lock, |_| Ok(()))?;
        self.agents.retain(|(agent, plan)| {
            let Err(error) = plan.change.apply(lock, |_| Ok(())) else { return true };
            let failure = left_unguarded(agent, &error);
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
        writeln!(terminal::stdout(), "Removed the guards that `hookcell setup` added.")?;
    }
    Ok(has_guards)
}

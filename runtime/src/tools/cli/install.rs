//! `hookcell install` and `hookcell uninstall`.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::consent::Consent;
use super::destination::{self, InProject};
use super::lockdown::LockdownCommand;
use super::scope::Scope;
use super::terminal::{self, count};
use super::{Result, agent_parser, setup};
use crate::agents::Agent;
use crate::agents::inspection::{Inspection, Severity};
use crate::model::{Profile, Source};
use crate::settings::Settings;
use crate::store::Stores;
use crate::tools::edit::{Editor, Entry};
use crate::tools::install::entry;
use crate::tools::install::entry_script::{Flags, Lookup};
use crate::tools::install::lockdown;
use crate::tools::install::plan::{Plan, Wiring};
use crate::trust::{Policies, policy};

/// Make an agent call hookcell at each of its events
#[derive(clap::Args)]
#[command(after_help = "Example:
  hookcell install claude --import --dry-run
  hookcell install claude --policy ~/pilot.json
  sudo hookcell install claude --lockdown")]
pub struct Install {
    #[arg(value_parser = agent_parser())]
    agent: &'static Agent,
    /// Also move the agent's own command hooks into hookcell's settings
    #[arg(long, conflicts_with_all = ["file", "lockdown"])]
    import: bool,
    /// Also switch off, in your settings, what lets the model past the hooks: in Codex, shells on a terminal
    #[arg(long, conflicts_with_all = ["file", "lockdown"])]
    harden: bool,
    #[command(flatten)]
    common: Common,
}

/// Undo `install` for one agent, or `install` and `setup` for all
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookcell uninstall claude")]
pub struct Uninstall {
    #[arg(value_parser = agent_parser())]
    agent: Option<&'static Agent>,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
struct Common {
    #[command(flatten)]
    in_project: InProject,
    /// Change this file of the agent's, such as its managed settings
    #[arg(long, value_name = "FILE", requires = "agent")]
    file: Option<PathBuf>,
    /// Change the lock-down, under which hookcell is the agent's only hook for all users, and hosts the others. Needs root
    #[arg(long, requires = "agent", conflicts_with = "file")]
    lockdown: bool,
    /// Show the change, and make none
    #[arg(long)]
    dry_run: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

impl Install {
    pub fn run(self, scope: &Scope) -> Result {
        let (agent, stores) = (self.agent, self.common.stores(scope)?);
        let binary = entry::binary(&stores.places)?;
        entry::check_outside_project(&binary, &stores.places)?;
        let consent = self.common.consent(self.common.yes);
        let hosting = agent.hosting.filter(|_| self.common.lockdown);
        let flags = Flags { lockdown: hosting.is_some(), policies: policy_files(scope, &stores)? };
        if self.common.lockdown {
            warn_if_replaceable(&binary, &flags.policies);
        }
        if let Some(hosting) = hosting {
            let command = LockdownCommand { hosting, stores: &stores, consent };
            return command.install(&Lookup::Managed(binary, flags), scope);
        }

        let wiring = self.common.wiring(agent, &stores)?;
        let Wiring { file, own_file, source, .. } = &wiring;
        let is_managed = self.common.lockdown || self.common.file.is_some();
        let lookup = if is_managed {
            Lookup::Managed(binary.clone(), flags)
        } else if !source.is_in_project() {
            Lookup::User { binary: binary.clone(), home: stores.places.home.clone(), flags }
        } else if flags.policies.is_empty() {
            Lookup::Portable
        } else {
            return Err("a project's entry names nothing of this machine; leave out --project or --policy".into());
        };
        let make_plan = || -> Result<Plan> {
            let mut plan = wiring.install(&lookup, self.import)?;
            if self.harden {
                wiring.harden(&mut plan)?;
            }
            Ok(plan)
        };
        let mut out = terminal::stdout();
        let agreed = consent.obtain(&[file, own_file], &stores, make_plan)?;
        if !self.common.dry_run {
            entry::write_fallback(agent, &lookup, &binary, &stores)?;
        }
        let Some((plan, lock)) = agreed else {
            if !self.common.dry_run || make_plan()?.change.is_empty() {
                writeln!(out, "{} already calls hookcell from {file:?}.", agent.title)?;
                warn_of_obstacles(agent, &stores);
            }
            return Ok(ExitCode::SUCCESS);
        };
        // A project's hooks may be a stranger's, so only a person who has seen them approves them.
        let own = plan.edits.iter().find(|editor| editor.path == *own_file && !self.common.yes);
        destination::apply_keeping_trust(&plan.change, own.map(|editor| (*source, editor)), &lock, &stores)?;
        drop(lock);
        if self.common.lockdown {
            lockdown::open_to_all(&wiring.missing)?;
        }
        if plan.moved > 0 && source.is_in_project() && self.common.yes {
            terminal::warn("the moved hooks will not run until you approve them with `hookcell trust`");
        }
        writeln!(out, "{} now calls hookcell. {}", agent.title, agent.layout.next_step)?;
        if plan.moved > 0 {
            writeln!(out, "Moved {} to {own_file:?}.", count(plan.moved, "hook"))?;
        }
        if let Some(offer) = warn_of_obstacles(agent, &stores).open_gap() {
            writeln!(out, "One way stays open: {offer}.")?;
        }
        if self.common.lockdown {
            let open = format!("{} still runs its other hooks, unconfined", agent.title);
            writeln!(out, "One way stays open: {open}. `hookcell scan` lists them.")?;
        }
        writeln!(out, "Check it with `hookcell doctor`.")?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Names what keeps the entries from running, but for the step that the user has been told to take.
pub fn warn_of_obstacles<'a>(agent: &'a Agent, stores: &'a Stores) -> Inspection<'a> {
    let mut inspection = Inspection::read(agent, &stores.places);
    inspection.find_obstacles();
    let obstacles = inspection.findings.iter().filter(|found| found.severity == Severity::Problem);
    obstacles.filter(|found| !found.awaits_next_step).for_each(|found| terminal::warn(&found.message));
    inspection
}

/// The files of `--policy`, by their absolute paths. A broken one would block every tool call, so it is refused now.
fn policy_files(scope: &Scope, stores: &Stores) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for given in &scope.policy {
        let file = scope.caller.absolute(given)?;
        if !file.is_file() {
            return Err(format!("the policy {file:?} is not a file; correct the path").into());
        }
        files.push(file);
    }
    let mut settings = Settings::default();
    Policies::read(&files, stores, &mut settings);
    match settings.faults.into_iter().find(|fault| files.iter().any(|file| file == fault.location.file())) {
        Some(fault) => Err(fault.into()),
        None => Ok(files),
    }
}

fn warn_if_replaceable(binary: &Path, policies: &[PathBuf]) {
    for file in [binary].into_iter().chain(policies.iter().map(PathBuf::as_path)) {
        if let Some(step) = policy::exposed_step(file) {
            terminal::warn(&format!(
                "users can write {step:?}, and so could replace {file:?}; put it where only root can"
            ));
        }
    }
}

impl Uninstall {
    pub fn run(self, scope: &Scope) -> Result {
        let stores = self.common.stores(scope)?;
        let mut all = crate::agents::ALL.to_vec();
        all.retain(|agent| self.common.in_project.project.is_none() || agent.layout.project_file.is_some());
        let agents = self.agent.map_or(all, |agent| vec![agent]);
        // One agent's broken file must not leave the others wired.
        let (mut has_failed, mut had_any) = (false, false);
        for agent in agents {
            match self.undo(agent, &stores) {
                Ok(had_entries) => had_any |= had_entries,
                Err(error) => {
                    terminal::report(&*error);
                    has_failed = true;
                }
            }
        }
        // An agent that still calls hookcell keeps its guards.
        if has_failed {
            return Ok(ExitCode::FAILURE);
        }
        if self.agent.is_none() && self.common.in_project.project.is_none() {
            had_any |= setup::undo(&stores, self.consent())?;
        }
        if !had_any {
            writeln!(terminal::stdout(), "There is nothing to undo there. A project's entries need --project.")?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn consent(&self) -> Consent {
        self.common.consent(self.common.yes || !std::io::stdin().is_terminal())
    }

    /// Says whether there was anything to undo.
    fn undo(&self, agent: &'static Agent, stores: &Stores) -> Result<bool> {
        let is_for_machine = self.common.file.is_none() && self.common.in_project.project.is_none();
        let Some(hosting) = agent.hosting.filter(|_| is_for_machine) else {
            return self.undo_entries(agent, stores);
        };
        let command = LockdownCommand { hosting, stores, consent: self.consent() };
        if self.common.lockdown {
            return command.uninstall();
        }
        let had_entries = self.undo_entries(agent, stores)?;
        Ok(command.uninstall_if_root()? || had_entries)
    }

    fn undo_entries(&self, agent: &'static Agent, stores: &Stores) -> Result<bool> {
        let wiring = self.common.wiring(agent, stores)?;
        let Wiring { file, own_file, source, .. } = &wiring;
        let Some((plan, lock)) = self.consent().obtain(&[file, own_file], stores, || Ok(wiring.uninstall()?))? else {
            return Ok(self.common.dry_run && !wiring.uninstall()?.change.is_empty());
        };
        let own = plan.edits.iter().find(|editor| editor.path == *own_file);
        destination::apply_keeping_trust(&plan.change, own.map(|editor| (*source, editor)), &lock, stores)?;
        drop(lock);

        let (mut out, title) = (terminal::stdout(), agent.title);
        writeln!(out, "{title} no longer calls hookcell from {file:?}, so hookcell's hooks do not guard it.")?;
        if plan.edits.first().is_some_and(|editor| !editor.entries().is_empty()) {
            writeln!(out, "Its own hooks may have moved in the file. {}", agent.layout.next_step)?;
        }
        let can_be_copied = |entry: &Entry| entry.value()["type"] != "builtin";
        let staying = Editor::open(own_file).map_or(0, |ours| ours.entries().into_iter().filter(can_be_copied).count());
        if staying > 0 {
            let hooks = count(staying, "hook");
            writeln!(out, "{own_file:?} still has {hooks}. Copy any that {title} lacks and should run itself.")?;
        }
        Ok(true)
    }
}

impl Common {
    fn stores(&self, scope: &Scope) -> Result<Stores> {
        if scope.profile != Profile::Hookcell || !scope.settings.is_empty() || scope.trust_project {
            return Err(
                "agents call hookcell with its own settings; leave out --profile, --settings and --trust-project"
                    .into(),
            );
        }
        if self.lockdown && self.in_project.project.is_some() {
            return Err("a lock-down is for the whole machine; leave out --project".into());
        }
        Ok(self.in_project.options(scope).stores()?)
    }

    fn wiring<'a>(&self, agent: &'static Agent, stores: &'a Stores) -> Result<Wiring<'a>> {
        let places = &stores.places;
        if self.lockdown {
            let Agent { title, name, .. } = agent;
            let file = lockdown::managed_file(agent, places).ok_or_else(|| {
                format!("{title} has no managed settings that can call hookcell; each user must run `hookcell install {name}`")
            })?;
            return Ok(Wiring::of_user(agent, file, stores));
        }
        let (usual, own) = match (&self.in_project.project, agent.project_path(places)) {
            (None, _) => (agent.user_path(places), (Source::User, stores.user_file())),
            (Some(_), Some(path)) => (path, stores.project_files().swap_remove(0)),
            (Some(_), None) if agent.layout.project_file.is_none() => {
                return Err(format!("{} reads no hooks from a project; leave out --project", agent.title).into());
            }
            (Some(_), None) => return Err(format!("{:?} is not a project; run this inside one", places.root).into()),
        };
        let file = self.file.as_ref().map_or(Ok(usual), |file| places.caller.absolute(file))?;
        Ok(Wiring::new(agent, file, own, stores))
    }

    fn consent(&self, settled: bool) -> Consent {
        Consent { dry_run: self.dry_run, settled, needs_root: self.lockdown }
    }
}

//! `hookcell confine`.

mod choice;
mod entry;
pub mod review;
pub mod unconfined;
mod unit;

use std::io::Write;

pub use self::choice::Accept;
use self::choice::{Choice, own_key};
use self::unit::Unit;
use super::Result;
use super::scope::Scope;
use super::terminal::{self, count};
use crate::agents::Agent;
use crate::agents::file::Tier;
use crate::model::{Profile, Without};
use crate::os::files;
use crate::runtime::Runtime;
use crate::tools::grant_proposals::{History, Review};
use crate::tools::inventory::{Inventory, RunBy, ScannedHook};
use crate::tools::packages::terms::Term;

/// Sandbox command hooks: find out what each hook or plugin needs, and write its capabilities
///
/// A made-up session is played to the hooks, with no lasting effect, no secrets, and no network until you accept a host.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookcell confine audit.py")]
pub struct Confine {
    /// A hook, as `hookcell list` names it, or a plugin [default: each that has no capabilities, or has a need that is not settled]
    name: Option<String>,
    /// Do not ask, and accept only reads of the project, its own state, the touched file and untracked logs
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

impl Confine {
    pub fn run(self, scope: &Scope) -> Result<()> {
        if let Some(name) = self.name.as_ref().filter(|_| self.unconfined) {
            return unconfined::run(name, scope);
        }
        let runtime = scope.load()?;
        if let Some(fault) = runtime.settings().faults.first() {
            return Err(fault.clone().into());
        }
        let history = History::read(runtime.stores())?;
        let units = self.chosen(&runtime, &history)?;
        require_run_by_hookcell(&units, &run_by_agents(scope, &runtime))?;
        if units.is_empty() {
            writeln!(terminal::stdout(), "Every command hook that hookcell runs here has its capabilities already.")?;
            return Ok(());
        }
        let given = Without::try_from(self.without.clone())?;
        if given.entries().is_empty() && self.accept() == Accept::Asking {
            terminal::require_person("--yes, --accept-all or --without")?;
        }
        let central = &runtime.settings().central;
        for unit in &units {
            if unit.package.hooks.iter().any(|hook| central.approving(hook).is_some()) {
                let kept = if central.is_required() { "grants and \"without\"" } else { "grants" };
                let label = &unit.label;
                terminal::warn(&format!(
                    "the policy sets the {kept} of {label}; to change them, ask your administrator"
                ));
            }
            let choice = match &self.name {
                Some(name) if !given.entries().is_empty() => Some(doing_without(&given, name, unit)),
                _ => review::decide(unit, self.accept(), &history, &runtime)?,
            };
            if let Some(choice) = choice {
                unit.save(&choice, &runtime)?;
            }
        }
        Ok(())
    }

    fn accept(&self) -> Accept {
        Accept::of_flags(self.yes, self.accept_all)
    }

    fn chosen<'a>(&self, runtime: &'a Runtime, history: &History) -> Result<Vec<Unit<'a>>> {
        let mut units = Unit::all(runtime)?;
        let Some(name) = &self.name else {
            units.retain(|unit| unit.is_new() || Review::new(&unit.package, history, runtime).has_open_need());
            return Ok(units);
        };
        units.retain(|unit| unit.is_named(name) || unit.package.hooks.iter().any(|hook| hook.name == *name));
        if units.is_empty() {
            let advice = "`hookcell list` shows the names";
            return Err(
                format!("no command hook or plugin of yours or the project's is named {name:?}; {advice}").into()
            );
        }
        Ok(units)
    }
}

/// Where the name is a hook's, its neighbours are not meant.
fn doing_without(given: &Without, name: &str, unit: &Unit<'_>) -> Choice {
    let named = unit.package.hooks.iter().filter(|hook| hook.name == name);
    let mut meant: Vec<Option<&str>> = named.map(|hook| Some(own_key(hook))).collect();
    if meant.is_empty() {
        meant.push(None);
    }
    let mut choice = Choice::default();
    for hook in meant {
        choice.accepted.extend(given.entries().iter().map(|entry| Term::without(hook, entry)));
    }
    choice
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
fn require_run_by_hookcell(units: &[Unit<'_>], by_agents: &[ScannedHook]) -> Result<()> {
    let Some(first) = by_agents.first() else { return Ok(()) };
    for hook in units.iter().flat_map(|unit| &unit.package.hooks).filter(|hook| hook.origin.hosted.is_none()) {
        let file = files::resolve(hook.origin.location.file());
        if let Some(own) = by_agents.iter().find(|own| files::resolve(own.file.as_ref()) == file) {
            let agent = own.agent;
            let fix = import_advice(own);
            return Err(format!("{agent} itself runs the hooks of {file:?}, and ignores capabilities; {fix}").into());
        }
    }
    let hooks = count(by_agents.len(), "hook");
    let fix = import_advice(first);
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

//! `hookcell install --lockdown` and its `uninstall`, for an agent whose other hooks hookcell can host.

use std::io::Write;
use std::process::ExitCode;

use super::consent::Consent;
use super::install::warn_of_obstacles;
use super::scope::Scope;
use super::{Result, terminal};
use crate::agents::file::Tier;
use crate::agents::hosting::Hosting;
use crate::agents::registered::ANY_EVENT;
use crate::backend::confine;
use crate::base::text;
use crate::model::Handler;
use crate::runtime::Options;
use crate::settings::Settings;
use crate::store::Stores;
use crate::tools::install::entry_script::Lookup;
use crate::tools::install::lockdown;
use crate::tools::install::plan::{Plan, missing_names};
use crate::tools::inventory;
use crate::trust::Reading;
use crate::trust::hosting::{self, AgentSettings};

pub struct LockdownCommand<'a> {
    pub hosting: &'static Hosting,
    pub stores: &'a Stores,
    pub consent: Consent,
}

impl LockdownCommand<'_> {
    pub fn install(&self, lookup: &Lookup, scope: &Scope) -> Result {
        let (mut out, title) = (terminal::stdout(), self.hosting.agent.title);
        let make_plan = || Ok(lockdown::install(self.hosting, lookup, self.consent.dry_run)?);
        let is_written = make_plan()?.change.is_empty();
        if !is_written {
            self.show_consequences(&mut out, &scope.options())?;
            let missing = missing_names(&self.hosting.lockdown.path());
            if !self.carry_out(make_plan)? {
                self.hosting.why_void(&self.stores.places).iter().for_each(|why| terminal::warn(why));
                return Ok(ExitCode::SUCCESS);
            }
            lockdown::open_to_all(&missing)?;
        }
        if let Some(why) = self.hosting.why_void(&self.stores.places) {
            return Err(format!("the settings are written, but {why}").into());
        }
        warn_of_obstacles(self.hosting.agent, self.stores);
        if is_written {
            writeln!(out, "{title} is locked down already.")?;
        } else {
            writeln!(out, "{title} now runs no hook but hookcell, which hosts its others. Restart it.")?;
            writeln!(out, "Each user approves a project's and the plugins' hooks with `hookcell trust`.")?;
            writeln!(out, "{}", self.hosting.lockdown.stays_open)?;
        }
        Ok(ExitCode::SUCCESS)
    }

    /// Says whether there was anything to undo.
    pub fn uninstall(&self) -> Result<bool> {
        let make_plan = || Ok(lockdown::uninstall(self.hosting)?);
        if make_plan()?.change.is_empty() {
            return Ok(false);
        }
        if self.carry_out(make_plan)? {
            let (title, name) = (self.hosting.agent.title, self.hosting.agent.name);
            let advice = format!("It calls hookcell only for users who have run `hookcell install {name}`.");
            writeln!(terminal::stdout(), "{title} runs its own hooks again, unconfined. {advice}")?;
        }
        Ok(true)
    }

    /// For a plain `uninstall`, which any user may run.
    pub fn uninstall_if_root(&self) -> Result<bool> {
        if !hosting::locked_down().iter().any(|agent| std::ptr::eq(*agent, self.hosting)) {
            return Ok(false);
        }
        if rustix::process::geteuid().is_root() {
            return self.uninstall();
        }
        let (title, name) = (self.hosting.agent.title, self.hosting.agent.name);
        terminal::warn(&format!(
            "{title} stays locked down; to end that, run `sudo hookcell uninstall {name} --lockdown`"
        ));
        Ok(false)
    }

    /// For the one user and project that can be seen from here.
    fn show_consequences(&self, out: &mut impl Write, options: &Options) -> Result<()> {
        let mut stores = options.stores()?;
        stores.forbid_writing();
        let (found, mut hosted) = (AgentSettings::in_repository(self.hosting, &stores), Settings::default());
        found.add_hooks(&mut hosted, Reading::Whole);
        for hook in hosted.declared() {
            if let Handler::Invalid(invalid) = &hook.handler {
                let event = text::excerpt(&hook.event);
                writeln!(out, "Will not run: \"{}\" on {event}: {}", hook.name, invalid.problem)?;
            }
        }
        for hook in inventory::run_by_agent(self.hosting.agent, &stores) {
            let (event, file) = (text::excerpt(&hook.event), &hook.file);
            if hook.source == Tier::Skill {
                writeln!(out, "Will not run: a hook on {event} of the skill or subagent {file:?}")?;
            } else if hook.source == Tier::Plugin && hook.event == ANY_EVENT {
                let module = format!("the module {:?} in {file:?}", hook.command);
                writeln!(out, "Will not run, unless managed settings switch its plugin on: {module}")?;
            }
        }
        let waiting = hosted.withheld.iter().filter(|(hook, _)| matches!(hook.handler, Handler::Command(_))).count();
        if waiting > 0 {
            let hooks = terminal::count(waiting, "hook");
            match confine::obstacle() {
                None => writeln!(out, "Will wait for `hookcell trust`, and then run confined: {hooks}")?,
                Some(obstacle) => writeln!(out, "Will not run: {hooks} of the project and the plugins: {obstacle}")?,
            }
        }
        Ok(())
    }

    /// Says whether the plan was carried out.
    fn carry_out(&self, make_plan: impl Fn() -> Result<Plan>) -> Result<bool> {
        let file = self.hosting.lockdown.path();
        let agreed = Consent { needs_root: true, ..self.consent }.obtain(&[&file], self.stores, make_plan)?;
        let Some((plan, lock)) = agreed else { return Ok(false) };
        plan.change.apply(&lock, |_| Ok(()))?;
        Ok(true)
    }
}

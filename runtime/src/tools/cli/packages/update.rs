//! `hookcell update`.

use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;

use super::super::confine::Accept;
use super::super::destination::SettingsFile;
use super::super::scope::Scope;
use super::super::terminal::{self, count};
use super::super::{Result, prepare};
use super::offer::Offer;
use crate::base::text;
use crate::model::{Hook, Pinned, Source};
use crate::runtime::Runtime;
use crate::settings::Withheld;
use crate::tools::change::Lock;
use crate::tools::packages::{entry, overview};
use crate::trust::packages;

/// Fetch the packages that are missing, and review and pin their newer versions
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookcell update\n  hookcell update tally --check")]
pub struct Update {
    /// One package [default: all]
    name: Option<String>,
    /// Change nothing; exit 1 if there is an update, or a package is missing
    #[arg(long, conflicts_with_all = ["yes", "accept_all"])]
    check: bool,
    /// Do not ask, and refuse a version that needs wider grants
    #[arg(long, short)]
    yes: bool,
    /// Accept wider grants too, and ask only about secrets; for packages that you have read
    #[arg(long)]
    accept_all: bool,
}

/// One entry of `packages` that is in force.
struct InForce {
    pinned: Arc<Pinned>,
    file: SettingsFile,
}

impl Update {
    pub fn run(self, scope: &Scope) -> Result {
        if !self.check {
            Lock::recover(&scope.options().stores()?)?;
        }
        let runtime = scope.load()?;
        let entries = self.chosen(&runtime)?;
        // One package's trouble must not keep the others back.
        let mut is_settled = true;
        let mut note = |name: &str, done: Result<bool>| {
            is_settled &= done.unwrap_or_else(|error| {
                let error: super::super::Error = format!("{name}: {error}").into();
                terminal::report(&*error);
                false
            });
        };
        for entry in &entries {
            note(&entry.pinned.name, self.restore(entry));
        }
        // What was missing is there now, to compare with.
        let runtime = scope.load()?;
        for entry in entries.iter().filter(|entry| entry.file.source != Source::Policy) {
            note(&entry.pinned.name, self.advance(entry, &runtime));
        }
        if !self.check {
            prepare::components(&scope.load()?, |hook| hook.origin.pinned.is_some())?;
        }
        Ok(ExitCode::from(u8::from(!is_settled)))
    }

    /// A project that nobody has approved must not choose what is fetched.
    fn chosen(&self, runtime: &Runtime) -> Result<Vec<InForce>> {
        let settings = runtime.settings();
        let (waiting, forbidden): (Vec<_>, Vec<_>) =
            settings.withheld.iter().partition(|(_, why)| *why == Withheld::Untrusted);
        let is_meant = |hook: &&Hook| {
            hook.origin.pinned.as_ref().is_some_and(|pinned| self.name.as_ref().is_none_or(|name| *name == pinned.name))
        };
        let mut entries: Vec<InForce> = Vec::new();
        for hook in settings.hooks.iter().chain(forbidden.iter().map(|(hook, _)| hook)).filter(is_meant) {
            let Some(pinned) = hook.origin.pinned.clone() else { continue };
            if !entries.iter().any(|known| Arc::ptr_eq(&known.pinned, &pinned)) {
                let stores =
                    hook.origin.root.as_ref().map_or(runtime.stores().clone(), |root| runtime.stores().at(root));
                let file = SettingsFile { source: hook.origin.source, path: pinned.entry.file().to_owned(), stores };
                entries.push(InForce { pinned, file });
            }
        }
        let waiting: Vec<&Hook> = waiting.iter().map(|(hook, _)| hook).filter(is_meant).collect();
        for hook in &waiting {
            terminal::warn(&format!("the project's package {} is not trusted yet; run `hookcell trust`", hook.name));
        }
        match (&self.name, settings.faults.first()) {
            _ if !entries.is_empty() => {}
            (_, Some(fault)) => return Err(fault.clone().into()),
            (Some(name), None) => {
                return Err(format!("no package named {name:?} is in force; `hookcell list` shows the names").into());
            }
            (None, None) => writeln!(terminal::stdout(), "No package is in force here.")?,
        }
        Ok(entries)
    }

    /// Fetches the pinned version if it is missing or damaged. Says whether it is there now.
    fn restore(&self, InForce { pinned, file }: &InForce) -> Result<bool> {
        let name = text::visible(&pinned.name);
        if packages::is_sound(pinned, &file.stores) {
            if file.source == Source::Policy {
                writeln!(terminal::stdout(), "{name} is as the policy pins it.")?;
            }
            return Ok(true);
        }
        if self.check {
            writeln!(terminal::stdout(), "{name} is missing or damaged.")?;
            return Ok(false);
        }
        super::fetching(None, &pinned.base, &file.stores, |from| from.pinned(&pinned.pin)?.keep())?;
        writeln!(terminal::stdout(), "Fetched {name}, as it is pinned.")?;
        Ok(true)
    }

    /// Says whether it is up to date now.
    fn advance(&self, InForce { pinned, file }: &InForce, runtime: &Runtime) -> Result<bool> {
        let name = text::visible(&pinned.name);
        if !entry::is_in(&file.open()?.editor, pinned) {
            let path = &file.path;
            return Err(format!("it runs as it was approved, as {path:?} has changed; run `hookcell trust`").into());
        }
        let (pin, staged) = super::fetching(None, &pinned.base, &file.stores, |from| from.successor(&pinned.pin))?;
        if pin.sha256 == pinned.pin.sha256 {
            writeln!(terminal::stdout(), "{name} is up to date.")?;
            return Ok(true);
        }
        if self.check {
            let old = packages::find(pinned, file.source, &file.stores).ok();
            let changed = count(overview::changed_files(old.as_deref(), &staged.root)?.len(), "file");
            let commit = pin.commit.map(|commit| format!(" to commit {commit:.12}")).unwrap_or_default();
            writeln!(terminal::stdout(), "{name} has an update{commit}, which changes {changed}.")?;
            return Ok(false);
        }
        let offer = Offer {
            name: pinned.name.clone(),
            pin,
            staged,
            old: Some(Arc::clone(pinned)),
            is_unconfined: pinned.is_unconfined,
            accept: Accept::of_flags(self.yes, self.accept_all),
            file,
            runtime,
        };
        offer.settle().map(|()| true)
    }
}

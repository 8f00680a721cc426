//! `hookcell pause`.

use std::io::Write;

use jiff::{SignedDuration, Timestamp};

use super::scope::Scope;
use super::{Result, allow, describe, terminal, time};
use crate::audit::record::Record;
use crate::model::{HookReport, Source, Status};
use crate::trust::{Pauses, pause};

/// Switch a hook off for a while, as the way out of a false positive
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookcell pause shell-guard --for 1h")]
pub struct Pause {
    /// The name that `hookcell list` shows
    name: String,
    /// How long, such as 10m or 1h; 7 days at most
    #[arg(long = "for", value_name = "TIME", value_parser = length, required_unless_present = "end")]
    length: Option<SignedDuration>,
    /// End the pause now
    #[arg(long, conflicts_with = "length")]
    end: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("expected a time of up to {} days with its unit, such as 10m or 1h", pause::LONGEST.as_hours() / 24)]
struct BadLength;

fn length(text: &str) -> std::result::Result<SignedDuration, BadLength> {
    let length = time::duration(text).filter(|length| length.is_positive() && *length <= pause::LONGEST);
    length.ok_or(BadLength)
}

impl Pause {
    pub fn run(self, scope: &Scope) -> Result<()> {
        let runtime = scope.load()?;
        let name = &self.name;
        let (of_policy, hooks): (Vec<_>, Vec<_>) = runtime
            .settings()
            .hooks
            .iter()
            .filter(|hook| {
                hook.name == *name || hook.origin.pinned.as_ref().is_some_and(|package| package.name == *name)
            })
            .partition(|hook| hook.origin.source == Source::Policy);
        if hooks.is_empty() && of_policy.is_empty() {
            return Err(format!("no hook named {name:?} is in force here; `hookcell list` shows the names").into());
        }
        if hooks.is_empty() {
            return Err(format!("{name:?} belongs to a policy, so it cannot be paused; ask your administrator").into());
        }
        if !of_policy.is_empty() {
            terminal::warn(&format!("the policy's hook named {name:?} keeps running"));
        }
        let mut out = terminal::stdout();
        if let Some(length) = self.length {
            hooks.iter().try_for_each(|hook| writeln!(out, "{}", describe::hook(hook, &Default::default())))?;
            let is_settled = allow::is_typed_after_stop("pause", scope, runtime.stores())? || self.yes;
            terminal::confirm(&format!("Switch it off for {length:#}?"), is_settled, "--yes")?;
        }
        let until = self.length.map(|length| Timestamp::now() + length);
        let reports: Vec<_> = hooks.iter().map(|hook| HookReport::new(hook, Status::Skipped)).collect();
        let record =
            Record::new(if self.end { "PauseEnd" } else { "Pause" }, &runtime.stores().places.root, &reports, false);
        // First, so that no pause goes unlogged.
        let logged = runtime.log().append(&Record { paused_until: until, ..record }, runtime.stores());
        logged.or_else(|error| {
            if self.end { Ok(()) } else { Err(format!("cannot log the pause, so nothing was paused: {error}")) }
        })?;
        Pauses::set(&hooks, until, runtime.stores())?;
        match until {
            Some(until) => writeln!(out, "Paused {name:?} until {}. --end ends that sooner.", time::local(until))?,
            None => writeln!(out, "{name:?} runs again.")?,
        }
        Ok(())
    }
}

//! Tries a build on its entries before `add` saves them, so that a guard is never swapped for one that cannot run.
//!
//! It is a rehearsal on made-up events: no write lasts, and nothing reaches the network or starts a program.

use std::fs;
use std::path::Path;

use hookcell_protocol::Grant;
use serde_json::{Value, json};

use super::addition::Target;
use super::component::Component;
use super::samples::sample_files;
use super::{AuthoringError, cannot, scratch_folder};
use crate::base::text;
use crate::model::{Event, Hook, Source, Status};
use crate::runtime::{Options, Purpose, Runtime};
use crate::tools::grant_proposals::session::{self, Session};

/// How the SDK's errors end when the config or the event does not fit the hook, whatever the call is.
const MISFITS: [&str; 2] = ["correct \"config\" in the hook's settings", "\" in the settings"];

pub struct Trial<'a> {
    /// The settings, edited for the new build.
    pub target: &'a Target<'a>,
    pub name: &'a str,
    pub options: &'a Options,
}

impl Trial<'_> {
    /// Fails if a policy forbids the build, if an entry does not fit it, or if it fails where the old one answers.
    ///
    /// Any other failure may be the rehearsal's doing, and comes back as a warning.
    pub async fn run(&self, new: &Component, old: Option<&Component>) -> Result<Option<String>, AuthoringError> {
        let places = &self.target.stores.places;
        let temp = places.caller.temp_folder();
        let scratch = scratch_folder(&places.caller)?;
        let samples = places.project().map(sample_files).unwrap_or_default();
        let made_up = Session::new(places).map_err(cannot("write in", temp))?.working_on(samples);
        let hooks = self.target.hooks_named(self.name)?.into_iter();
        let mut warning = None;
        for (hook, entry) in hooks.zip(self.target.entries_named(self.name)) {
            let load = |build| self.load(build, &hook.event, entry.value(), scratch.path());
            let runtime = load(new)?;
            let mut withheld = runtime.settings().withheld.iter();
            if let Some((_, why)) = withheld.find(|(hook, _)| hook.origin.source == Source::Settings) {
                return Err(AuthoringError::Forbidden(self.name.to_owned(), why.to_string()));
            }
            for (_, event) in session::events_for(&hook, &made_up.steps(&[&hook.event])) {
                let Some(cause) = failure(&runtime, event.clone()).await else { continue };
                let is_misfit = MISFITS.iter().any(|ending| cause.contains(ending));
                let is_worse = match old.filter(|_| !reaches_out(&hook)) {
                    Some(old) => failure(&load(old)?, event.clone()).await.is_none(),
                    None => false,
                };
                let cause: String = text::plain(&cause).collect();
                let what = format!("{} fails on a made-up {} event: {cause}", self.name, text::excerpt(&hook.event));
                if is_misfit || is_worse {
                    return Err(AuthoringError::FailedTrial(what));
                }
                if !reaches_out(&hook) {
                    warning.get_or_insert(what);
                }
            }
        }
        Ok(warning)
    }

    /// A runtime in which the handler runs `build` on every `event`.
    fn load(
        &self,
        build: &Component,
        event: &str,
        mut handler: Value,
        scratch: &Path,
    ) -> Result<Runtime, AuthoringError> {
        let module = scratch.join(format!("{}.wasm", build.digest));
        let settings = scratch.join("settings.json");
        handler["module"] = module.to_string_lossy().into();
        handler["sha256"] = json!(build.digest);
        if let Some(keys) = handler.as_object_mut() {
            keys.retain(|key, _| !matches!(key.as_str(), "if" | "async" | "agent"));
        }
        let text = json!({"hooks": {event: [{"hooks": [handler]}]}}).to_string();
        fs::write(&module, &build.bytes)
            .and_then(|()| fs::write(&settings, text))
            .map_err(cannot("write in", scratch))?;
        let purpose = Purpose::Replay { scratch: scratch.join("state") };
        Ok(Runtime::load(Options { purpose, settings: vec![settings], ..self.options.clone() })?)
    }
}

async fn failure(runtime: &Runtime, event: Event) -> Option<String> {
    let mut reports = runtime.poll_hooks(event).await.hooks.into_iter();
    let failed = reports.find(|report| report.source == Source::Settings && report.status == Status::Failed)?;
    Some(failed.reason.unwrap_or_default())
}

/// Whether the hook has grants that a rehearsal takes away.
fn reaches_out(hook: &Hook) -> bool {
    let mut grants = hook.capabilities().into_iter().flat_map(|granted| granted.grants());
    grants.any(|grant| matches!(grant, Grant::Net(_) | Grant::Exec(_)))
}

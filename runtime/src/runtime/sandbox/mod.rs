//! Puts together what one call of a hook may see: a component's view of the disk, or a program's confinement.

mod lasting;

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use hookcell_protocol::{Capability, Grant};
use hookcell_sandbox::confine::{Confinement, Effects, Layer, PrivateFolders};
use hookcell_sandbox::{PathRules, Scripts, View};

use super::hook_roots::HookRoots;
use super::{Loaded, Runtime, packages};
use crate::backend::command::{self, Confined, Liberty};
use crate::backend::wasm::Confiner;
use crate::grants;
use crate::model::event::{Form, Viewpoint};
use crate::model::{CommandHandler, Event, EventRules, Failure, Handler, Hook, Source, WasmHandler};
use crate::os::process::GRACE;
use crate::os::{files, shortage};
use crate::store::{Stores, hook_state};

/// Why a program is confined.
#[derive(Clone, Copy)]
pub(crate) enum Aim<'a> {
    /// To run under the hook's capabilities.
    Enforce,
    /// The same, for this program that a component runs.
    Exec(&'a Path),
    /// To find out which it needs. Writes are noted, and land in the layer. There are no secrets or granted variables.
    Learn(&'a Layer, Liberty),
}

impl Loaded {
    pub(super) fn view_for(
        &self,
        hook: &Hook,
        handler: &WasmHandler,
        event: &Event,
        stores: &Arc<Stores>,
    ) -> Result<View, Failure> {
        let sandbox = hook.rules.sandbox.clone().unwrap_or_default();
        let mut reach = grants::reach(&sandbox.capabilities, event, stores);
        if hook.origin.source == Source::Policy {
            reach.use_system_network(&sandbox.capabilities);
        }
        let mut state = None;
        if reach.has_state() {
            let opened = hook_state::open(self.stores_of(hook), hook.origin.state_owner(), module_name(hook, handler));
            state = Some(opened.map_err(no_state).map_err(Failure::error)?);
        }
        // Finding these reads every command, and only a write needs them.
        let own_files = if reach.writes_files() { self.own_files_from(stores) } else { Arc::default() };
        if !self.options.purpose.allows_side_effects() {
            reach.forbid_writing();
        }
        let deadline = Instant::now() + hook.timeout;
        Ok(View::new(PathRules::new(reach, sandbox.hidden, own_files, deadline), state))
    }

    /// For one run, with [`hookcell_sandbox::confine::run`], of a command hook or of any program on a hook's behalf.
    pub(super) fn confinement_for(
        &self,
        hook: &Hook,
        event: &Event,
        stores: &Arc<Stores>,
        aim: Aim<'_>,
    ) -> io::Result<Confinement> {
        let (sandbox, places) = (hook.rules.sandbox.clone().unwrap_or_default(), &stores.places);
        let is_real = !matches!(aim, Aim::Learn(..)) && self.options.purpose.allows_side_effects();
        let mut reach = grants::reach(&sandbox.capabilities, event, stores);
        if hook.origin.source == Source::Policy {
            reach.use_system_network(&sandbox.capabilities);
        }
        let mut folders = PrivateFolders::create(places.caller.temp_folder())
            .map_err(|cause| failed_to("make its temp folder", cause))?;
        if reach.has_state() && is_real {
            let module = hook.handler.as_wasm().map(|handler| module_name(hook, handler));
            let state = hook_state::path(self.stores_of(hook), hook.origin.state_owner(), module).map_err(no_state)?;
            lasting::keep_temp(&mut folders, &state, hook, self.stores_of(hook)).map_err(no_state)?;
            folders.state = Some(state);
        } else if reach.has_state() {
            folders.use_scratch_state().map_err(no_state)?;
        }

        let mut scripts = Scripts::default();
        if matches!(hook.handler, Handler::Command(_)) {
            scripts.files.extend(packages::scripts_of(hook, places));
            scripts.chosen_by = hook.origin.source.is_in_project().then_some(places.root.as_path());
        }
        if let Aim::Exec(program) = aim {
            scripts.files.push(program.to_owned());
        }
        if let Some(plugin) = hook.origin.plugin_folders() {
            scripts.chosen_by = Some(&plugin.root);
            reach.add_plugin_folder(&plugin.root);
            reach.add_plugin_folder(&plugin.data);
            let may_write = is_real && !hook.rules.denied.contains(&Capability::Write);
            folders.plugin_data = may_write.then(|| files::resolve(&plugin.data));
        }
        if let Aim::Learn(layer, _) = aim {
            folders.use_layer(layer);
        }
        reach.add_base(folders.all(), &scripts);
        if let Some(package) = hook.origin.pinned.as_ref().and_then(|pinned| pinned.folders.as_ref()) {
            reach.add_package(&package.root);
        }
        let mut granted = sandbox.capabilities;
        let mut effects = if is_real { Effects::Lasting } else { Effects::Discarded };
        if let Aim::Learn(_, liberty) = aim {
            let is_kept = |grant: &&Grant| liberty == Liberty::ReachesHosts && matches!(grant, Grant::Net(_));
            granted = granted.grants().iter().filter(is_kept).cloned().collect();
            reach.learn();
            if liberty == Liberty::ReadsFreely {
                reach.read_freely();
            }
            effects = Effects::Layered;
        }

        let own_files = if reach.writes_files() || !is_real { self.own_files_from(stores) } else { Arc::default() };
        // A program that is told to stop may still clear up.
        let deadline = Instant::now() + hook.timeout + 2 * GRACE;
        let view = View::new(PathRules::new(reach, sandbox.hidden, own_files, deadline), None);
        Ok(Confinement { view, folders, granted, effects })
    }
}

impl Runtime {
    /// `None` for a component that was granted no program, and so needs no copy of the event.
    pub(super) fn confiner_for(&self, hook: &Hook, event: &Event, stores: &Arc<Stores>) -> Option<Confiner> {
        hook.capabilities()?.entries(Capability::Exec).next()?;
        let (loaded, hook, event, stores) = (Arc::clone(&self.0), hook.clone(), event.clone(), Arc::clone(stores));
        Some(Box::new(move |program| {
            loaded.confinement_for(&hook, &event, &stores, Aim::Exec(program)).map_err(Failure::error)
        }))
    }

    /// Tries a command hook on an event, to learn what it lacks beyond the capabilities that it has, if any. Neither
    /// its matcher nor its approval is asked, and nothing is logged.
    pub(crate) async fn learn(
        &self,
        hook: &Hook,
        handler: &CommandHandler,
        mut event: Event,
        layer: &Layer,
        liberty: Liberty,
    ) -> Confined {
        let roots = HookRoots::of(&self.0, &event);
        let stores = roots.stores_of(hook);
        event.describe(&stores.places);
        let confinement = || self.0.confinement_for(hook, &event, stores, Aim::Learn(layer, liberty));
        let viewpoint = Viewpoint {
            project: stores.places.project().map(Into::into),
            is_hosted: hook.origin.hosted.is_some(),
            ..Viewpoint::default()
        };
        let payload = event.payload(&viewpoint, Form::Whole, &stores.places);
        let handler = with_data_in(layer, hook, handler);
        command::run_confined(hook, None, &handler, stores, &payload.json, confinement, None).await
    }
}

/// What a component's `@state` follows. A package's folder moves with each update.
fn module_name<'a>(hook: &Hook, handler: &'a WasmHandler) -> &'a Path {
    let path = handler.module.path.as_path();
    hook.origin.plugin_folders().and_then(|package| path.strip_prefix(&package.root).ok()).unwrap_or(path)
}

/// The handler with the layer's folder in place of its plugin's data.
fn with_data_in(layer: &Layer, hook: &Hook, handler: &CommandHandler) -> CommandHandler {
    let mut handler = handler.clone();
    let Some(plugin) = hook.origin.plugin_folders() else { return handler };
    let (real, stand_in) = (plugin.data.to_string_lossy(), layer.plugin_data());
    let words = std::iter::once(&mut handler.command).chain(handler.args.iter_mut().flatten());
    for word in words.chain(handler.env.values_mut()) {
        *word = word.replace(&*real, &stand_in.to_string_lossy());
    }
    handler
}

/// Whether a hook whose approved script has changed may go on running: it can then neither stop anything, nor take
/// anything out of the machine or say more than text.
pub(super) fn may_run_changed(hook: &Hook, rules: EventRules) -> bool {
    let is_harmless = |grant: &Grant| match grant {
        Grant::Read(_) | Grant::Write(_) | Grant::Hide(_) => true,
        Grant::Env(_) | Grant::Net(_) | Grant::Exec(_) | Grant::Approve | Grant::Rewrite | Grant::Export(_) => false,
    };
    !rules.can_block && hook.capabilities().is_some_and(|granted| granted.grants().iter().all(is_harmless))
}

fn no_state(cause: io::Error) -> io::Error {
    failed_to("open its @state folder", cause)
}

/// A lack of descriptors stays as it is, so that the hook waits for it to end.
fn failed_to(action: &str, cause: io::Error) -> io::Error {
    if shortage::caused(&cause) { cause } else { io::Error::other(format!("cannot {action}: {cause}")) }
}

#[cfg(all(test, target_os = "linux"))]
mod tests;

//! Whether a machine may be called protected. It may only if all that should guard it is really running.

use std::collections::BTreeSet;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};

use crate::agents::hosting::PluginState;
use crate::audit::reader::{self, LogReader};
use crate::audit::{Log, syslog};
use crate::base::text;
use crate::model::{Diagnostic, Handler, Hook, Source};
use crate::settings::Withheld;
use crate::store::Stores;
use crate::tools::inventory::{Inventory, Loaded, State, can_stop, is_on_gate};
use crate::trust::hosting::AgentSettings;
use crate::trust::{self, policy};

/// How long a policy that was in force is missed. A machine may have left its fleet for good.
const MISSED_FOR: SignedDuration = SignedDuration::from_hours(7 * 24);

/// Each reason why it may not, beside `doctor`'s problems and the hooks that agents run by themselves.
pub fn gaps(inventory: &Inventory<'_>) -> Vec<String> {
    let mut gaps = Vec::new();
    if !inventory.can_stop_anything() && !inventory.has_broken_settings() {
        gaps.push("no hook is in force that can stop a call".into());
    }
    match inventory.count_stopped() {
        0 => {}
        1 => gaps.push("1 hook is paused".into()),
        stopped => gaps.push(format!("{stopped} hooks are paused")),
    }
    gaps.extend(lost_policy(inventory));
    gaps.extend(only_monitored(inventory));
    gaps.extend(inventory.hooks.iter().filter_map(|loaded| idle_guard(loaded, inventory)));
    gaps.extend(switched_off(inventory));
    gaps.extend(unsandboxed(inventory));
    gaps.extend(lost_records(inventory));
    let mut said = BTreeSet::new();
    gaps.retain(|gap| said.insert(gap.clone()));
    gaps
}

fn lost_policy(inventory: &Inventory<'_>) -> Option<String> {
    let file = Path::new(policy::SYSTEM_FILE);
    let was_there = || file.parent().is_some_and(Path::exists) || was_under_policy(inventory.runtime.stores());
    (inventory.runtime.policies().system_digest().is_none() && was_there())
        .then(|| format!("the policy {file:?} is gone"))
}

fn was_under_policy(stores: &Stores) -> bool {
    let files = stores.state().ok().and_then(|state| reader::open_all(state).ok()).unwrap_or_default();
    let since = Timestamp::now() - MISSED_FOR;
    // The newest file may only just have been begun.
    for mut reader in files.into_iter().rev().take(2).map(LogReader::new) {
        while let Ok(Some((record, _))) = reader.next() {
            if record.policy.is_some() && record.time > since {
                return true;
            }
        }
    }
    false
}

/// A user's own guard does not stand in for the policy's, as the user can take it out.
fn only_monitored(inventory: &Inventory<'_>) -> Vec<String> {
    let of_policy = || inventory.running().filter(|hook| hook.origin.source == Source::Policy && is_on_gate(hook));
    let is_guarded = |event: &str| of_policy().any(|hook| hook.event == event && can_stop(hook));
    let unguarded = of_policy().filter(|hook| !is_guarded(&hook.event));
    unguarded.map(|hook| format!("the policy's hooks on {} only look on", hook.event)).collect()
}

/// A guard that someone counts on, and that does not run. One that a policy keeps out on purpose is not missed.
fn idle_guard(Loaded { hook, places, state }: &Loaded<'_>, inventory: &Inventory<'_>) -> Option<String> {
    let is_of_policy = hook.origin.source == Source::Policy;
    if !is_of_policy && !is_on_gate(hook) {
        return None;
    }
    let central = &inventory.runtime.settings().central;
    let is_missed = |why: &Withheld| match why {
        Withheld::ScriptElsewhere | Withheld::Revoked => true,
        Withheld::Untrusted if !central.is_required() => true,
        _ => is_of_policy || central.approving(hook).is_some() || central.knows(&whole_of(hook)),
    };
    let why = match (state, &hook.handler) {
        (State::Withheld(why), _) if is_missed(why) => why.to_string(),
        (State::Runs, Handler::Invalid(invalid)) if is_a_problem(&invalid.problem, inventory) => return None,
        (State::Runs, Handler::Invalid(invalid)) => invalid.problem.message.clone(),
        (State::Runs, _) => trust::check_scripts(hook, &inventory.runtime.stores().at(&places.root)).err()?.cause,
        _ => return None,
    };
    Some(format!("{} does not run: {why}", named(hook)))
}

/// Whether `doctor` names it already.
fn is_a_problem(mistake: &Diagnostic, inventory: &Inventory<'_>) -> bool {
    let mut named = inventory.runtime.settings().diagnostics.iter().filter(|known| known.is_error);
    named.any(|known| known.to_string() == mistake.to_string())
}

/// The approved plugins that are installed, and do not run.
fn switched_off(inventory: &Inventory<'_>) -> Vec<String> {
    let (runtime, central) = (inventory.runtime, &inventory.runtime.settings().central);
    let agents = runtime.hosted_agents().filter(|_| central.approves_any());
    let plugins = agents.flat_map(|agent| AgentSettings::in_repository(agent, runtime.stores()).plugins().0);
    let off = plugins.filter(|plugin| plugin.state == PluginState::Off && central.knows(&plugin.id));
    off.map(|plugin| format!("the approved plugin {} is switched off", text::excerpt(&plugin.id))).collect()
}

/// Under a policy, a hook with all of the user's power can undo the others' work, unless that policy chose it.
fn unsandboxed(inventory: &Inventory<'_>) -> Vec<String> {
    let policies = inventory.runtime.policies();
    let is_stray = |hook: &&Hook| {
        matches!(hook.handler, Handler::Command(_))
            && hook.rules.sandbox.is_none()
            && hook.origin.source != Source::Policy
            && inventory.runtime.settings().central.approving(hook).is_none()
            && hook.origin.hosted.as_ref().is_none_or(|hosted| !policies.says_unconfined(hosted))
    };
    let is_managed = |hook: &&Hook| !policies.is_empty() || hook.origin.hosted.is_some();
    let stray = inventory.running().filter(is_managed).filter(is_stray);
    stray.map(|hook| format!("{} runs unsandboxed, which no policy chose", named(hook))).collect()
}

fn lost_records(inventory: &Inventory<'_>) -> Vec<String> {
    let log = inventory.runtime.log();
    let local = Log::check(inventory.runtime.stores()).err().map(|error| format!("the log cannot be written: {error}"));
    let central = log.audit.syslog.then(syslog::check).and_then(Result::err);
    let central = central.map(|error| format!("records do not reach {}: {error}", syslog::SOCKET));
    local.into_iter().chain(central).collect()
}

fn named(hook: &Hook) -> String {
    format!("hook \"{}\" of {}", text::excerpt(&hook.name), text::excerpt(&whole_of(hook)))
}

/// Its package, its plugin or its file.
fn whole_of(hook: &Hook) -> String {
    match (&hook.origin.pinned, &hook.origin.hosted) {
        (Some(pinned), _) => pinned.name.clone(),
        (None, Some(hosted)) => hosted.origin.clone(),
        (None, None) => hook.origin.location.file().to_string_lossy().into(),
    }
}

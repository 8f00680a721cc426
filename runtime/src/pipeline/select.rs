//! Picks the hooks that an event is for. One that may have been meant is picked too, and fails.

use std::collections::HashMap;

use super::{mistakes, turn};
use crate::base::json::Json;
use crate::base::text;
use crate::model::{
    Builtin, Event, EventRules, Failure, FailureKind, Handler, Hook, HookKey, Match, Mode, Origin, Outcome, Profile,
    Source,
};

/// A hook whose event and matcher fit. Its `if` is tested at its turn, as rewrites can change the result.
pub struct Selected<'a> {
    pub hook: &'a Hook,
    /// The spelling of `tool_name` that the matcher used, if not the usual one.
    pub(super) alias: Option<&'a str>,
    /// Why the hook fails instead of running.
    pub(super) fault: Option<Failure>,
    pub(super) background: bool,
    pub paused: bool,
    /// It runs, but cannot stop this call.
    pub excepted: bool,
    /// Only the event's outline could be read, so it fails instead of running, whatever its `if`.
    pub is_blind: bool,
}

impl Selected<'_> {
    /// The same hook, to be run now by the task or process that it was handed to.
    pub fn in_foreground(self) -> Self {
        Self { background: false, ..self }
    }

    /// Agents run a command once, however many of their files and groups list it. `earlier` has the same key.
    fn repeats(&self, earlier: &Self) -> bool {
        let (this, that) = (self.hook, earlier.hook);
        if earlier.fault.is_some() || !matches!(this.handler, Handler::Command(_)) {
            return false;
        }
        this.has_same_manner(that) && this.on_failure == that.on_failure && is_covered_by(&this.origin, &that.origin)
    }
}

/// What an event stands to lose if the answers of its hooks cannot be had.
#[derive(Default)]
pub struct Stakes {
    /// The event must not go ahead without them.
    is_guarded: bool,
    /// What replaces the tool's result.
    unchecked_result: Option<Json>,
}

impl Stakes {
    pub fn of(selected: &[Selected<'_>], event: &Event, profile: Profile) -> Self {
        let with_a_say = selected.iter().filter(|one| !one.background && one.hook.mode == Mode::Enforce);
        let mut hooks = with_a_say.map(|one| one.hook);
        Self {
            is_guarded: hooks.clone().any(|hook| hook.blocks_on_failure(EventRules::for_hook(hook, event, profile))),
            unchecked_result: hooks.find(|hook| hook.is_redactor()).map(turn::unchecked_result),
        }
    }

    /// The outcome in which each hook counts as failed.
    pub fn lost(&self, blocks_anyway: bool, message: &str) -> Outcome {
        let mut outcome = Outcome::default();
        if blocks_anyway || self.is_guarded {
            outcome.block(message);
        } else {
            outcome.notice(message);
        }
        outcome.rewrites.output.clone_from(&self.unchecked_result);
        outcome
    }
}

/// Whether [`select`] would pick this hook.
pub fn is_selected(hook: &Hook, event: &Event) -> bool {
    select_one(hook, event, &event.matcher_names()).is_some()
}

pub fn select<'a>(hooks: impl IntoIterator<Item = &'a Hook>, event: &Event) -> Vec<Selected<'a>> {
    let names = event.matcher_names();
    let mut selected: Vec<Selected<'a>> = Vec::new();
    // Only an agent's hooks can repeat, so most calls need no map.
    let mut by_key: Option<HashMap<HookKey<'a>, Vec<usize>>> = None;
    for candidate in hooks.into_iter().filter_map(|hook| select_one(hook, event, &names)) {
        if candidate.hook.agent.is_some() {
            let alike = by_key.get_or_insert_default().entry(candidate.hook.key()).or_default();
            if alike.iter().any(|&earlier| candidate.repeats(&selected[earlier])) {
                continue;
            }
            alike.push(selected.len());
        }
        selected.push(candidate);
    }
    selected
}

/// Two projects or plugins may each have a script of the same name, and a policy's hook has a home of its own.
fn is_covered_by(later: &Origin, earlier: &Origin) -> bool {
    if later.source == Source::Policy || earlier.source == Source::Policy {
        return false;
    }
    later.root == earlier.root || (earlier.source == Source::User && later.source.is_in_project())
}

fn is_for_the_caller(hook: &Hook, event: &Event) -> bool {
    let (Some(meant), Some(calling)) = (hook.agent, event.agent) else { return true };
    let also_runs = event.habits.also_runs;
    meant == calling
        || also_runs.is_some_and(|(other, sources)| other == meant && sources.contains(&hook.origin.source))
}

/// Where shell-guard judges shell calls, it also judges a file tool that would leave little of a file. No matcher can
/// say that, and one for all writes would slow each of them.
fn guards_against_loss(hook: &Hook) -> bool {
    matches!(&hook.handler, Handler::Builtin(handler) if handler.guard == Builtin::ShellGuard)
        && matches!(hook.matcher.test(&["Bash", "kind:shell"]), Match::Yes)
}

fn select_one<'a>(hook: &'a Hook, event: &Event, names: &[&str]) -> Option<Selected<'a>> {
    let is_listed_here = hook.event == event.name();
    let is_meant_here = hook.meant_event.is_some() && hook.meant_event == event.kind();
    if (!is_listed_here && !is_meant_here) || !is_for_the_caller(hook, event) {
        return None;
    }
    let mistake = |message: String, fix: &str| Some(Failure::error(hook.origin.location.error(message, fix)));
    let (alias, mut fault) = match hook.matcher.test(names) {
        Match::No if guards_against_loss(hook) && event.shrinks_a_file() => (None, None),
        Match::No => {
            let meant = mistakes::in_matcher(hook).into_iter().find(|mistake| mistake.may_mean(names))?;
            (None, mistake(meant.message, &meant.fix))
        }
        Match::Yes => (None, None),
        Match::Alias(alias) => (Some(alias), None),
        Match::Broken(cause) => {
            let message = format!("its matcher is not a valid regex: {}", text::excerpt(cause));
            (None, mistake(message, "run `hookcell check`"))
        }
    };
    if let Handler::Invalid(invalid) = &hook.handler {
        let kind = if invalid.blocks_tools { FailureKind::UnknownCode } else { FailureKind::Error };
        fault = Some(Failure::new(kind, &invalid.problem));
    } else if !is_listed_here {
        let message = format!("it is listed under \"{}\"", text::excerpt(&hook.event));
        fault = mistake(message, &format!("write \"{}\"", event.name()));
    }
    Some(Selected { hook, alias, fault, background: hook.background, paused: false, excepted: false, is_blind: false })
}

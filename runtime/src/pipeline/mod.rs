//! Matching, order, replies and the fold. It knows no backend, and asks the disk only where an event's paths lead.
//!
//! The invariant: no input goes ahead that a matching hook has not seen.

mod agent_only_fields;
pub mod doubt;
mod fold;
mod glob_slips;
pub mod late;
pub mod mistakes;
mod reply;
mod select;
#[cfg(test)]
mod tests;
mod turn;

use std::ops::Range;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use hookcell_protocol::{Decision, NO_PROJECT};

pub use self::select::{Selected, Stakes, is_selected, select};
use self::turn::{Turn, about};
use crate::base::json::Json;
use crate::model::event::{Viewpoint, patch, tools};
use crate::model::{Event, EventRules, Failure, Handler, Hook, Matcher, OnFailure, Outcome, Profile, Run, Status};
use crate::os::Places;

/// Runs hooks for the pipeline.
pub trait HookRunner: Sync {
    fn places(&self) -> &Places;

    /// The places as one hook sees them. In a monorepo, hooks have different roots.
    fn places_for(&self, _hook: &Hook) -> &Places {
        self.places()
    }

    fn profile(&self) -> Profile;

    /// Runs a valid hook to its end.
    fn run(&self, hook: &Hook, event: &Event, viewpoint: &Viewpoint) -> impl Future<Output = Run> + Send;

    /// Hears of a block or an ask as soon as it is given.
    fn note_objection(&self, _reason: &str) {}

    /// How many of `wanted` hooks may run at once while the second value lives. It is at least one.
    fn room_for(&self, wanted: usize) -> (usize, impl Send) {
        (wanted, ())
    }

    /// Whether the event waits for this hook, though it is `async`.
    fn waits_for(&self, _hook: &Hook) -> bool {
        false
    }

    /// Starts a valid hook in the background.
    fn start(&self, hook: &Hook, event: &Event) -> Result<(), Failure>;
}

/// Runs the hooks in order, and parallel neighbours together. `event` ends up as the last hook saw it.
pub async fn run(selected: &[Selected<'_>], event: &mut Event, runner: &impl HookRunner) -> Outcome {
    event.describe(runner.places());
    let mut chain = Chain { event, runner, blocked: false };

    let mut turns = Vec::with_capacity(selected.len());
    // The last hook that rewrote the input, and how many hooks had had their turn by then.
    let mut last_rewrite = None;
    for batch in batches(selected) {
        let hooks: Vec<_> = selected[batch.clone()].iter().collect();
        turns.extend(chain.take_turns(&hooks).await);
        let mut has_new_output = false;
        for index in batch.clone() {
            let rewrites_output = turns[index].as_ref().is_some_and(|turn| turn.reply.updated_output.is_some());
            // Its new result was made from the original, and would bring back what a neighbour took out.
            if rewrites_output && has_new_output && !chain.blocked {
                turns[index] = chain.take_turns(&[&selected[index]]).await.remove(0);
            }
            let Some(turn) = &mut turns[index] else { continue };
            if let Some(input) = turn.take_new_input() {
                chain.replace("tool_input", input);
                last_rewrite = Some((index, batch.end));
                turn.report.rewrote = true;
            }
            if let Some(output) = &turn.reply.updated_output {
                chain.replace("tool_response", output.clone());
                has_new_output = true;
                turn.report.rewrote = true;
            }
        }
    }

    if let Some((rewriter, end)) = last_rewrite.filter(|_| !chain.blocked) {
        for batch in batches(&selected[..end]) {
            chain.review(selected, batch, &mut turns, rewriter).await;
        }
    }

    chain.event.forget_payloads();
    let mut outcome = fold::fold(turns.into_iter().flatten());
    if last_rewrite.is_some() && outcome.decision != Decision::Block {
        outcome.rewrites.input = chain.event.get("tool_input").cloned();
    }
    outcome
}

/// The places of the hooks that start together: each run of parallel ones, and each other hook alone.
fn batches(selected: &[Selected<'_>]) -> Vec<Range<usize>> {
    let mut batches: Vec<Range<usize>> = Vec::new();
    for (index, next) in selected.iter().enumerate() {
        match batches.last_mut() {
            Some(batch) if next.hook.parallel && selected[batch.start].hook.parallel => batch.end += 1,
            _ => batches.push(index..index + 1),
        }
    }
    batches
}

struct Chain<'a, H> {
    event: &'a mut Event,
    runner: &'a H,
    blocked: bool,
}

/// What becomes of a hook when its turn comes.
enum Start {
    /// Its `if` does not hold.
    NotMeant,
    Settled(Box<Turn>),
    /// It runs once, or once for each of these files of a patch.
    Run(Vec<usize>),
}

impl<'a, H: HookRunner> Chain<'a, H> {
    /// Runs these hooks side by side on the event as it is now. A turn is `None` if the hook's `if` does not hold.
    async fn take_turns(&mut self, hooks: &[&Selected<'a>]) -> Vec<Option<Turn>> {
        let chain = &*self;
        let mut turns = vec![None; hooks.len()];
        let mut runs = Vec::new();
        for (index, hook) in hooks.iter().enumerate() {
            match self.begin(hook) {
                Start::NotMeant => {}
                Start::Settled(mut turn) => {
                    self.hear(hook, &mut turn);
                    turns[index] = Some(*turn);
                }
                Start::Run(files) => {
                    runs.push(Box::pin(async move { (index, chain.run_on_each_file(hook, files).await) }))
                }
            }
        }

        let (at_once, _room) = self.runner.room_for(runs.len().max(1));
        let mut finished = stream::iter(runs).buffer_unordered(at_once);
        while let Some((index, mut turn)) = finished.next().await {
            let name = &turn.report.name;
            log::debug!("{name} {} in {} ms", turn.report.status, turn.report.duration_ms);
            if let Some(output) = &turn.report.output {
                log::debug!("{name} printed: {output}");
            }
            self.hear(hooks[index], &mut turn);
            turns[index] = Some(turn);
        }
        drop(finished);
        self.blocked |= turns.iter().flatten().any(Turn::blocks);
        turns
    }

    fn hear(&self, selected: &Selected<'a>, turn: &mut Turn) {
        if selected.excepted {
            turn.drop_objection();
        }
        if turn.reply.decision >= Decision::Ask {
            self.runner.note_objection(turn.reply.reason.as_deref().unwrap_or_default());
        }
    }

    fn begin(&self, selected: &Selected<'a>) -> Start {
        let hook = selected.hook;
        let mut fault = selected.fault.clone();
        if selected.is_blind {
            fault = Some(Failure::error("hookcell cannot read the event"));
        } else if !self.condition_holds(hook, None) {
            let names = self.event.matcher_names();
            let Some(meant) = mistakes::in_condition(hook).into_iter().find(|mistake| mistake.may_mean(&names)) else {
                return Start::NotMeant;
            };
            fault.get_or_insert_with(|| Failure::error(hook.origin.location.error(meant.message, meant.fix)));
        }
        let turn = match fault {
            _ if self.blocked || selected.paused => Turn::without_answer(hook, Status::Skipped),
            Some(fault) => {
                // Even of a hook that cannot be hosted it is known whether its agent would wait.
                let is_async = hook.origin.hosted.as_ref().map_or(hook.background, |hosted| hosted.is_async);
                self.settle(hook, Run { is_async, ..Run::failed(fault) }, Duration::ZERO)
            }
            None if selected.background && !self.runner.waits_for(hook) => self.start(hook),
            None => return Start::Run(self.files_for(hook)),
        };
        log::debug!("{} {}", hook.name, turn.report.status);
        Start::Settled(Box::new(turn))
    }

    fn condition_holds(&self, hook: &Hook, patched_file: Option<usize>) -> bool {
        let places = self.runner.places_for(hook);
        hook.condition.as_ref().is_none_or(|condition| condition.holds(self.event, patched_file, places))
    }

    /// A hook that looks at `file_path` must see every file of a patch there, so it runs once for each.
    fn files_for(&self, hook: &Hook) -> Vec<usize> {
        let count = if reads_whole_action(hook) { 0 } else { self.event.patched_files().len() };
        (0..count).filter(|&file| self.condition_holds(hook, Some(file))).collect()
    }

    async fn run_on_each_file(&self, selected: &Selected<'a>, files: Vec<usize>) -> Turn {
        let mut files = files.into_iter();
        let mut turn = self.run_once(selected, files.next().unwrap_or_default()).await;
        for file in files {
            // Each further file could take as long again.
            if turn.blocks() || matches!(turn.report.status, Status::Timeout | Status::Skipped) {
                break;
            }
            turn = turn.and(self.run_once(selected, file).await);
        }
        turn
    }

    async fn run_once(&self, selected: &Selected<'a>, file: usize) -> Turn {
        let hook = selected.hook;
        let started = Instant::now();
        // To the SDK null is the empty path, which every path starts with.
        let no_project = uses_sdk(hook).then(|| PathBuf::from(NO_PROJECT));
        let places = self.runner.places_for(hook);
        let project = places.project().map(PathBuf::from).or(no_project);
        let viewpoint = Viewpoint {
            tool_name: selected.alias.map(String::from),
            project,
            other_projects: places.other_roots.clone(),
            file,
            is_hosted: hook.origin.hosted.is_some(),
        };
        let run = self.runner.run(hook, self.event, &viewpoint).await;
        self.settle(hook, run, started.elapsed())
    }

    fn settle(&self, hook: &Hook, run: Run, took: Duration) -> Turn {
        let rules = EventRules::for_hook(hook, self.event, self.runner.profile());
        Turn::settle(hook, self.event, rules, self.runner.places_for(hook), run, took)
    }

    fn start(&self, hook: &Hook) -> Turn {
        let Err(failure) = self.runner.start(hook, self.event) else {
            return Turn::without_answer(hook, Status::Started);
        };
        // A background hook has no say in the outcome, even by failing.
        let mut hook = hook.clone();
        hook.on_failure = OnFailure::Continue;
        self.settle(&hook, Run::failed(failure), Duration::ZERO)
    }

    /// Shows the final input to the hooks of a batch that saw an earlier one. Only these answers count.
    async fn review(&mut self, all: &[Selected<'a>], batch: Range<usize>, turns: &mut [Option<Turn>], rewriter: usize) {
        let has_started = |index: usize| all[index].background && turns[index].is_some();
        let places: Vec<usize> = batch.filter(|&index| index != rewriter && !has_started(index)).collect();
        let hooks: Vec<_> = places.iter().map(|&index| &all[index]).collect();
        let second_turns = self.take_turns(&hooks).await;
        for (index, second) in places.into_iter().zip(second_turns) {
            let Some(mut second) = second else {
                if let Some(first) = &mut turns[index] {
                    first.reply = Default::default();
                    first.report.decision = Decision::Pass;
                }
                continue;
            };
            if second.take_new_input().is_some() {
                let conflict = format!(
                    "and hook {} rewrite this call in different ways; make each accept the other's result",
                    all[rewriter].hook.label()
                );
                second.overrule(about(&all[index].hook.label(), &conflict));
                self.blocked = true;
            }
            if let Some(first) = &mut turns[index] {
                second.report.rewrote = first.report.rewrote;
                second.report.duration_ms += first.report.duration_ms;
                if second.report.refused.is_empty() {
                    second.report.refused = std::mem::take(&mut first.report.refused);
                }
            }
            turns[index] = Some(second);
        }
    }

    fn replace(&mut self, field: &str, value: Json) {
        self.event.forget_payloads();
        self.event.set_json(field, value);
        self.event.describe(self.runner.places());
    }
}

fn uses_sdk(hook: &Hook) -> bool {
    matches!(hook.handler, Handler::Wasm(_) | Handler::Builtin(_))
}

/// A component that asks for patches or for a kind of action by name was written for `action`, which has every file.
fn reads_whole_action(hook: &Hook) -> bool {
    let names_action = |name: &String| name == patch::TOOL || name.starts_with(tools::KIND_PREFIX);
    match (&hook.handler, &hook.matcher) {
        (Handler::Builtin(_), _) => true,
        (Handler::Wasm(_), Matcher::Names(names)) => names.iter().any(names_action),
        _ => false,
    }
}

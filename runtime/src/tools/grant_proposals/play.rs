//! Plays a session to a package's hooks, twice: first one event to each, and then all of it, over what that left.
//!
//! It ends by itself. No trial outlasts its time, and when the session's time is up, each hook gets the last of
//! its events that are left, all at once.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use hookcell_sandbox::confine::Layer;

use super::history::History;
use super::session::{self, Step};
use crate::backend::command::{Confined, Liberty};
use crate::model::{Event, Exit, FailureKind, Handler, Hook};
use crate::runtime::Runtime;

#[derive(Clone, Copy)]
pub struct Time {
    pub trial: Duration,
    session: Duration,
}

impl Time {
    /// A session and two trials come to less than 30 s.
    pub const OFFLINE: Self = Self { trial: Duration::from_secs(5), session: Duration::from_secs(19) };
    /// For learning which hosts are wanted. Most hooks give up at the first refusal.
    pub const HOSTS: Self = Self { trial: Duration::from_secs(5), session: Duration::from_secs(3) };
    /// A runner may have packages to install.
    pub const ONLINE: Self = Self { trial: Duration::from_secs(45), session: Duration::from_secs(15) };
}

/// One hook's run on one event.
pub struct Trial<'a> {
    /// The hook's place in its package.
    pub member: usize,
    pub event: &'a Event,
    pub outcome: Confined,
    pub liberty: Liberty,
}

/// The events that hooks get at the same moment, each with the hook's place in `Play::hooks`.
type Turn = Vec<(usize, Event)>;

pub struct Play<'a> {
    /// Each as it is tried, with its place in its package.
    pub hooks: &'a [(usize, Hook)],
    pub layer: &'a Layer,
    pub time: Time,
    pub liberty: Liberty,
    pub runtime: &'a Runtime,
}

impl Play<'_> {
    /// Says how many trials were left out for lack of time. `progress` hears how many are done, and of how many.
    pub async fn run(
        &self,
        steps: &[Step],
        history: &History,
        progress: &dyn Fn(usize, usize),
        mut note: impl FnMut(Trial<'_>),
    ) -> usize {
        let mut turns = self.turns(steps, history).into_iter();
        let total = turns.as_slice().iter().map(Vec::len).sum();
        let mut is_stuck = vec![false; self.hooks.len()];
        let (started, mut done, mut left_out) = (Instant::now(), 0, 0);
        while let Some(mut turn) = turns.next() {
            if started.elapsed() > self.time.session {
                turn.extend(turns.by_ref().flatten());
                turn.retain(|(index, _)| !is_stuck[*index]);
                let planned = turn.len();
                turn.reverse();
                turn.sort_by_key(|(index, _)| *index);
                turn.dedup_by_key(|(index, _)| *index);
                left_out = planned - turn.len();
            }
            done += turn.len();
            turn.retain(|(index, _)| !is_stuck[*index]);
            let outcomes = join_all(turn.iter().map(|(index, event)| self.try_one(*index, event))).await;
            for ((index, event), outcome) in turn.iter().zip(outcomes) {
                let Some(outcome) = outcome else { continue };
                is_stuck[*index] = would_only_fail_again(&outcome);
                note(Trial { member: self.hooks[*index].0, event, outcome, liberty: self.liberty });
            }
            progress(done, total);
        }
        left_out
    }

    async fn try_one(&self, index: usize, event: &Event) -> Option<Confined> {
        let (_, hook) = &self.hooks[index];
        let Handler::Command(handler) = &hook.handler else { return None };
        Some(self.runtime.learn(hook, handler, event.clone(), self.layer, self.liberty).await)
    }

    fn turns(&self, steps: &[Step], history: &History) -> Vec<Turn> {
        let mut whole: Vec<Turn> = vec![Vec::new(); steps.len()];
        let (mut short, mut recorded) = (whole.clone(), Vec::<Turn>::new());
        for (index, (_, hook)) in self.hooks.iter().enumerate() {
            for (order, (at, event)) in session::events_for(hook, steps).into_iter().enumerate() {
                short[at].extend((order == 0).then(|| (index, event.clone())));
                whole[at].push((index, event.clone()));
            }
            for (at, event) in history.events_for(hook).into_iter().enumerate() {
                recorded.resize(recorded.len().max(at + 1), Vec::new());
                recorded[at].push((index, event));
            }
        }
        [short, recorded, whole].into_iter().flatten().filter(|turn| !turn.is_empty()).collect()
    }
}

/// It hangs, or cannot do without a host.
fn would_only_fail_again(outcome: &Confined) -> bool {
    match &outcome.run.exit {
        Exit::Failed(failure) => failure.kind == FailureKind::Timeout || !outcome.heard.wanted_network.is_empty(),
        _ => false,
    }
}

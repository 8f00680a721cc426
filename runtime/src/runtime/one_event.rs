//! The whole answer of a process that is started for one event. Whatever goes wrong, a tool call is blocked with a
//! message, a prompt is blocked if one of its guards asks for that, and nothing else is. A result that a redactor
//! could not check is withheld.

use std::io::{self, Read, Write};
use std::mem::ManuallyDrop;
use std::os::fd::AsFd;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::time::Instant;

use futures_util::FutureExt;
use hookcell_protocol::{Decision, EventKind};
use rustix::fs::FileType;

use super::repeated_calls::Turn;
use super::{CRASHED, LoadError, Options, Purpose, Runtime};
use crate::agents::Agent;
use crate::agents::answer::Answer;
use crate::agents::encode::Asked;
use crate::base::json::Json;
use crate::base::limits::{MESSAGE_BYTES, MIB};
use crate::model::event::{self, NameFinder, Outline};
use crate::model::{Event, EventError, EventRules, Handler, Hook, Module, Outcome, Profile};
use crate::os::{executor, threads};
use crate::pipeline::{Selected, Stakes};

/// Up to here, the buffer for an event grows as it fills.
const SMALL_BYTES: usize = 32 * 1024;
/// How much more of an event that is too long is searched for its name and its outline.
const SEARCHED_BYTES: u64 = 256 * MIB as u64;

pub struct Answered {
    pub outcome: Outcome,
    pub answer: Answer,
}

#[derive(Debug, thiserror::Error)]
enum Trouble {
    #[error("cannot read the event from stdin: {0}")]
    Input(#[from] io::Error),
    #[error(transparent)]
    Event(#[from] EventError),
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error("cannot start the hooks: {0}")]
    Executor(io::Error),
}

impl Answered {
    /// Whether the event must not go ahead if the answer cannot be delivered.
    pub fn must_be_heard(&self) -> bool {
        self.outcome.decision >= Decision::Ask || self.outcome.rewrites.input.is_some()
    }
}

/// One event's way through this process. It notes what it learns, so that another thread can answer for it at any time.
pub struct Exchange {
    /// The agent whose entry was called.
    entry: Option<&'static Agent>,
    /// The agent that called it, which may be another.
    sender: OnceLock<&'static Agent>,
    profile: Profile,
    started: Instant,
    /// The event's name as it was sent.
    name: OnceLock<String>,
    /// Set once the event has been read.
    asked: OnceLock<Asked>,
    /// Set once its hooks have been selected.
    stakes: OnceLock<Stakes>,
    /// Why only the outline of a tool's result was read.
    outlined: OnceLock<EventError>,
    /// Never dropped: the process is about to exit, which frees everything at once.
    runtime: OnceLock<ManuallyDrop<Runtime>>,
}

impl Exchange {
    /// The deadline counts from `started`.
    pub fn new(entry: Option<&'static Agent>, profile: Profile, started: Instant) -> Self {
        Self {
            entry,
            sender: OnceLock::new(),
            profile,
            started,
            name: OnceLock::new(),
            asked: OnceLock::new(),
            stakes: OnceLock::new(),
            outlined: OnceLock::new(),
            runtime: OnceLock::new(),
        }
    }

    /// The agent to answer. Of an event that cannot be read, only the name may show who sent it.
    fn agent(&self) -> Option<&'static Agent> {
        let by_name = || {
            let name = self.name.get()?;
            self.entry?.borrowers().map(|(agent, _)| agent).find(|agent| agent.renamed_event(name).is_some())
        };
        self.sender.get().copied().or_else(by_name).or(self.entry)
    }

    fn kind(&self) -> Option<EventKind> {
        let name = self.name.get()?;
        self.agent().map_or(EventKind::from_name(name), |agent| agent.event_kind(name))
    }

    pub fn answer(&self, input: impl Read + AsFd, options: Options) -> Answered {
        let options = Options { purpose: Purpose::OneEvent, ..options };
        match catch_unwind(AssertUnwindSafe(|| self.try_answer(input, options))) {
            Ok(Ok(answered)) => answered,
            Ok(Err(trouble)) => self.give_up(&format!("hookcell: {trouble}")),
            Err(_) => self.give_up(CRASHED),
        }
    }

    /// The answer when no hook's can be had.
    pub fn give_up(&self, message: &str) -> Answered {
        let unknown = Stakes::default();
        let stakes = self.stakes.get().unwrap_or(&unknown);
        let Some(name) = self.name.get() else {
            let outcome = stakes.lost(true, message);
            return Answered { answer: Answer::of(&outcome, ""), outcome };
        };
        let kind = self.kind();
        let rules = EventRules::of_kind(kind, self.profile);
        // There is no telling which guards an unread prompt would have met.
        let is_unread_gate = rules.gate && self.asked.get().is_none();
        let objection = self.runtime.get().and_then(|runtime| runtime.0.ending.objection.get());
        let outcome = match objection.filter(|_| rules.gate) {
            Some(objection) => stakes.lost(true, &format!("{objection}\n{message}")),
            None => stakes.lost(rules.tool_gate || is_unread_gate, message),
        };
        // What replaces a result takes that result's shape.
        if let Some(asked) = self.asked.get().filter(|_| outcome.rewrites.output.is_some()) {
            return self.encode(outcome, asked, name);
        }
        // An agent that takes the usual answers obeys exit 2 on the other gates.
        let has_own_words = self.agent().is_some_and(|agent| agent.translation.reword.is_some());
        if is_unread_gate && !has_own_words && kind != Some(EventKind::PermissionRequest) {
            return Answered { answer: Answer::of(&outcome, name), outcome };
        }
        self.encode(outcome, &kind.into(), name)
    }

    fn try_answer(&self, input: impl Read + AsFd, mut options: Options) -> Result<Answered, Trouble> {
        let (sent, event) = self.read_event(input, &options)?;
        let asked = self.asked.get_or_init(|| Asked::from(&event));
        let name = event.name().to_owned();
        if let Some(agent) = self.agent() {
            options.set_sender(agent);
        }
        if !options.hosted_agents.is_empty() {
            options.session = event.text("session_id").map(String::from);
        }
        let notice = options.replace_lost_start(event.text("cwd"));
        let agents = self.entry.zip(self.agent());
        let turn = match agents.and_then(|(entry, sender)| Turn::take(&sent, entry, sender, &mut options)) {
            Some(Turn::Second(answered)) => return Ok(*answered),
            Some(Turn::First(turn)) => Some(turn),
            None => None,
        };

        let tool = event.text("tool_name").unwrap_or_default().to_owned();
        let mut outcome = self.load_and_dispatch(event, options)?;
        if let Some(notice) = notice {
            outcome.notice(&notice);
        }
        if let Some(cause) = self.outlined.get() {
            outcome.notice(&format!("hookcell: {cause}"));
        }
        if let Some(agent) = self.agent() {
            agent.fit(&mut outcome, &tool, &sent);
        }
        let answered = self.encode(outcome, asked, &name);
        if let Some(turn) = turn {
            turn.finish(&answered);
        }
        Ok(answered)
    }

    fn encode(&self, mut outcome: Outcome, asked: &Asked, event_name: &str) -> Answered {
        let answer = match self.agent() {
            Some(agent) => {
                agent.fit_result(&mut outcome, asked);
                agent.reword(agent.encode(&outcome, asked), agent.event_kind(event_name))
            }
            None => Answer::of(&outcome, event_name),
        };
        Answered { outcome, answer }
    }

    fn read_message(&self, input: impl Read + AsFd) -> Result<Json, Trouble> {
        let mut input = NameNoting { input, finder: NameFinder::default(), name: &self.name };
        let mut bytes = Vec::with_capacity(4096);
        input.by_ref().take(SMALL_BYTES as u64).read_to_end(&mut bytes)?;
        if bytes.len() == SMALL_BYTES {
            bytes.reserve_exact(room_for(&input.input).saturating_sub(SMALL_BYTES));
            input.by_ref().take((MESSAGE_BYTES + 1 - SMALL_BYTES) as u64).read_to_end(&mut bytes)?;
        }
        let mut outline = Outline::default();
        if bytes.len() > MESSAGE_BYTES {
            // Reading on finds a late name, and spares the agent a broken pipe for an event that goes ahead.
            if !self.kind().is_some_and(EventKind::is_gate) {
                let _ = io::copy(&mut bytes.chain(input.take(SEARCHED_BYTES)), &mut outline);
            }
            return self.make_do_with(outline, EventError::TooLarge);
        }
        let mut text = match event::message_text(bytes.into()) {
            Ok(text) => text.into(),
            Err(cause) => return self.make_do_with(outline, cause),
        };
        Json::take_from(&mut text).or_else(|cause| {
            outline.write_all(text.as_bytes())?;
            self.make_do_with(outline, cause.into())
        })
    }

    /// A result that cannot be read still goes to its hooks, all of which fail, so that a redactor withholds it.
    fn make_do_with(&self, outline: Outline, cause: EventError) -> Result<Json, Trouble> {
        let Some(name) = self.name.get().filter(|_| self.kind() == Some(EventKind::PostToolUse)) else {
            return Err(cause.into());
        };
        let _ = self.outlined.set(cause);
        Ok(outline.finish().unwrap_or_else(|| Json::of(serde_json::json!({"hook_event_name": name}))))
    }

    /// The event as it was sent, and as hooks see it.
    fn read_event(&self, input: impl Read + AsFd, options: &Options) -> Result<(Json, Event), Trouble> {
        let mut sent = self.read_message(input)?;
        if let Some((entry, caller)) = self.entry.zip(options.caller.as_ref()) {
            let sender = self.sender.get_or_init(|| entry.sender(sent.raw(), caller));
            sent = (sender.translation.complete)(sent.raw()).unwrap_or(sent);
        }
        let event = Event::from_json(&sent)?;
        let _ = self.name.set(event.name().to_owned());
        match self.agent() {
            Some(agent) => Ok((sent, agent.decode(event))),
            None => Ok((sent, event)),
        }
    }

    fn load_and_dispatch(&self, event: Event, options: Options) -> Result<Outcome, Trouble> {
        let rules = EventRules::of(&event, self.profile);
        let error = match Runtime::load(options.clone()) {
            Ok(runtime) => return self.dispatch(runtime, event),
            Err(error) if rules.tool_gate => return Err(error.into()),
            Err(error) => error,
        };
        // This event goes ahead, so the hooks that need no project must see it: a variable must not skip a policy's guard.
        let mut options = options.project("/");
        if matches!(error, LoadError::NoHome) {
            options = options.home("/dev/null");
        }
        let mut outcome = self.dispatch(Runtime::load(options)?, event)?;
        outcome.report_trouble(rules, &format!("hookcell: {error}"));
        Ok(outcome)
    }

    fn dispatch(&self, runtime: Runtime, mut event: Event) -> Result<Outcome, Trouble> {
        let runtime = self.runtime.get_or_init(|| ManuallyDrop::new(runtime));
        let mut selected = runtime.select(&mut event);
        if self.outlined.get().is_some() {
            selected.iter_mut().for_each(|hook| hook.is_blind = true);
        }
        self.stakes.get_or_init(|| Stakes::of(&selected, &event, self.profile));
        load_ahead(runtime, &selected);
        // Built-in guards seldom wait for anything, and then no executor is made.
        let is_builtin = |hook: &Hook| matches!(hook.handler, Handler::Builtin(_)) && !hook.background;
        let has_only_builtins = selected.iter().all(|selected| is_builtin(selected.hook));
        let mut dispatch = std::pin::pin!(runtime.dispatch_to(selected, self.started, event));
        if has_only_builtins && let Some(outcome) = dispatch.as_mut().now_or_never() {
            return Ok(outcome);
        }
        let finished = executor::block_on(async {
            // It listens before the first hook starts.
            let interrupted = executor::interrupted();
            tokio::select! {
                biased;
                outcome = &mut dispatch => return outcome,
                () = interrupted => runtime.0.ending.signal(),
            }
            dispatch.await
        });
        finished.map_err(Trouble::Executor)
    }
}

/// The room to make for a large event at once, as growing would copy it. Pages that stay unused cost nothing.
fn room_for(input: impl AsFd) -> usize {
    const FOR_A_PIPE: usize = 4 * MIB;
    let file = rustix::fs::fstat(input).ok().filter(|status| FileType::from_raw_mode(status.st_mode).is_file());
    let size = file.and_then(|file| usize::try_from(file.st_size).ok());
    // One more byte shows that a file has ended.
    size.map_or(FOR_A_PIPE, |size| size.min(MESSAGE_BYTES) + 1)
}

/// Loading a component takes longer than running it, so another core loads the later ones while the first runs.
fn load_ahead(runtime: &Runtime, selected: &[Selected<'_>]) {
    let in_this_process = selected.iter().filter(|selected| !selected.hook.background);
    let mut modules: Vec<&Module> =
        in_this_process.filter_map(|selected| Some(&selected.hook.handler.as_wasm()?.module)).collect();
    modules.dedup();
    if modules.len() > 1 {
        runtime.0.components.expect(&modules);
        let runtime = runtime.clone();
        threads::on_another_core(move || while runtime.0.components.load_next(&runtime.0.stores) {});
    }
}

/// Notes the event's name as it goes by, as the rest may never come, or be unreadable.
struct NameNoting<'a, R> {
    input: R,
    finder: NameFinder,
    name: &'a OnceLock<String>,
}

impl<R: Read> Read for NameNoting<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(buffer)?;
        self.finder.feed(&buffer[..length]);
        if let Some(name) = self.finder.name().filter(|name| !name.is_empty()) {
            self.name.get_or_init(|| name.to_owned());
        }
        Ok(length)
    }
}

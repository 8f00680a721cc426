//! Fits an outcome to what one agent can be told. When no hook has anything to say, neither does this.

use hookcell_protocol::{Decision, EventKind, Output, Verdict};
use serde_json::json;

use super::answer::{Answer, common_output, joined};
use super::{Agent, OutputRewrite, Permissions, Rewrite, agent_only_fields, result_shape};
use crate::base::json::Json;
use crate::base::{limits, text};
use crate::model::{AgentEvent, Blocking, Event, HookReport, Mode, Outcome, Speaker};

/// More than any agent shows the model of one result.
const RESULT_CHARS: usize = 500_000;

/// A block, for an agent to put in its own words.
pub struct Block<'a> {
    pub event: EventKind,
    pub reason: String,
    pub outcome: &'a Outcome,
}

impl Block<'_> {
    fn output(&self) -> Output {
        let verdict = Verdict { word: "block", reason: Some(self.reason.clone()) };
        Output { verdict: Some(verdict), ..common_output(self.outcome) }
    }

    /// `decision` and `reason`.
    pub fn at_top_level(&self) -> Answer {
        Answer::printing(self.output(), self.event.name())
    }

    /// On PreToolUse, `permissionDecision` and `continue: false` as well.
    pub fn with_stop(&self) -> Answer {
        let mut output = self.output_in_both_places();
        if self.event == EventKind::PreToolUse {
            output.ends_turn = true;
            output.stop_reason = Some(self.reason.clone());
        }
        Answer::printing(output, self.event.name())
    }

    /// On PreToolUse, `permissionDecision` as well. A blocked prompt is not shown again: it may hold a secret. Other blocks
    /// come with their context.
    pub fn without_echo(&self) -> Answer {
        let mut output = self.output_in_both_places();
        if self.event == EventKind::UserPromptSubmit {
            output.specific.other.push(("suppressOriginalPrompt", true.into()));
        } else if self.event == EventKind::PreToolUse || self.event.is_stop() {
            output.specific.context = joined(&self.outcome.context);
        }
        Answer::printing(output, self.event.name())
    }

    fn output_in_both_places(&self) -> Output {
        let mut output = self.output();
        if self.event == EventKind::PreToolUse {
            output.specific.permission = Some(Verdict { word: "deny", reason: Some(self.reason.clone()) });
        }
        output
    }

    pub fn by_exit_status(&self) -> Answer {
        Answer::refusal(&self.reason, &self.outcome.notices)
    }
}

/// What the agent sent, as far as the answer depends on it.
#[derive(Clone, Default)]
pub struct Asked {
    event: Option<EventKind>,
    in_agent: Option<&'static AgentEvent>,
    /// The input, if the tool is one whose `command` Codex lets a hook change.
    input: Option<Json>,
    result: Option<Json>,
}

impl From<&Event> for Asked {
    fn from(event: &Event) -> Self {
        let input =
            event.get("tool_input").filter(|_| matches!(event.text("tool_name"), Some("Bash" | "Write" | "Edit")));
        Self {
            event: event.kind(),
            in_agent: event.in_its_agent(),
            input: input.cloned(),
            result: event.get("tool_response").cloned(),
        }
    }
}

impl From<Option<EventKind>> for Asked {
    fn from(event: Option<EventKind>) -> Self {
        Self { event, ..Self::default() }
    }
}

impl Agent {
    /// Puts a new result in the form that the agent takes.
    pub fn fit_result(&self, outcome: &mut Outcome, asked: &Asked) {
        let (OutputRewrite::InSameShape, Some(new), Some(original)) =
            (self.abilities.output, &outcome.rewrites.output, &asked.result)
        else {
            return;
        };
        let fitted = result_shape::fit(new, original.raw());
        if !fitted.holds_text {
            outcome.context.push(replacement(outcome, new));
        }
        outcome.rewrites.output = Some(fitted.result);
    }

    pub fn encode(&self, outcome: &Outcome, asked: &Asked) -> Answer {
        let (answer, name) = match asked.event {
            Some(event) => (self.answer_usual(event, outcome, asked), self.event_name(event)),
            None => (answer_agent_only(asked.in_agent, outcome), asked.in_agent.map_or("", |event| event.name)),
        };
        agent_only_fields::add(answer, outcome, name, &self.habits)
    }

    fn answer_usual(&self, event: EventKind, outcome: &Outcome, asked: &Asked) -> Answer {
        let reason = self.reason_to_block(outcome, asked);
        if event == EventKind::PermissionRequest {
            return self.answer_request(outcome, reason);
        }
        let mut output = common_output(outcome);
        // Ending the turn beats being kept at work.
        if let Some(reason) = reason.filter(|_| outcome.keep_going || !event.is_stop()) {
            if !event.is_stop() || self.abilities.keep_working {
                return (self.block)(&Block { event, reason, outcome });
            }
            let notice = format!("{reason} ({} cannot be kept working)", self.title);
            output.system_message = joined(outcome.notices.iter().chain([&notice]));
        }

        match &outcome.rewrites.output {
            Some(result) if self.abilities.output == OutputRewrite::AsStop => {
                output.ends_turn = true;
                output.stop_reason = joined([&replacement(outcome, result)].into_iter().chain(&outcome.stop_reason));
            }
            _ => output.specific.updated_output = outcome.rewrites.output_mark(),
        }
        let specific = &mut output.specific;
        if outcome.decision == Decision::Ask || (outcome.decision == Decision::Allow && self.abilities.allow) {
            specific.permission = Some(Verdict { word: outcome.decision.name(), reason: Some(attributed(outcome)) });
        }
        if let Some((input, mark)) = outcome.rewrites.input.as_ref().zip(outcome.rewrites.input_mark()) {
            match self.abilities.rewrite {
                Rewrite::No => {}
                Rewrite::Yes => specific.updated_input = Some(mark),
                Rewrite::Key(key) => specific.other.push((key, mark)),
                Rewrite::CommandWithAllow => {
                    specific.permission = Some(Verdict { word: "allow", reason: None });
                    specific.updated_input = Some(json!({"command": input.raw().get("command").text()}));
                }
            }
        }
        // Agents reject a whole answer for context on an event that takes none.
        use EventKind::{PreToolUse, SessionStart, SubagentStart, UserPromptSubmit};
        if matches!(event, SessionStart | UserPromptSubmit | PreToolUse | SubagentStart)
            || event.is_after_tool()
            || asked.in_agent.is_some_and(|event| event.takes_context)
        {
            specific.context = joined(&outcome.context);
        }
        Answer::printing(output, self.event_name(event))
    }

    /// A hook's block, or an answer that this agent would ignore.
    fn reason_to_block(&self, outcome: &Outcome, asked: &Asked) -> Option<String> {
        let (title, event) = (self.title, asked.event?);
        // On PermissionRequest, the user is being asked already.
        let can_ask = event == EventKind::PermissionRequest || (event == EventKind::PreToolUse && self.abilities.ask);
        let rewriters = || names(outcome, |hook| hook.rewrote);
        match (outcome.decision, &outcome.rewrites.input, &outcome.rewrites.output) {
            (Decision::Block, ..) => Some(attributed(outcome)),
            (Decision::Ask, ..) if !can_ask => Some(format!(
                "{}\nThis needs the user's confirmation. A hook cannot ask for that here in {title}, so it is blocked.",
                attributed(outcome)
            )),
            (_, Some(input), _) if !self.can_rewrite(outcome, asked) => Some(format!(
                "{} rewrote this call. {title} cannot apply that rewrite, so the call is blocked. The new input was: {}",
                rewriters(),
                quoted(input, limits::TEXT_CHARS)
            )),
            (.., Some(output)) if self.abilities.output == OutputRewrite::AsBlock => Some(replacement(outcome, output)),
            (.., Some(_)) if self.abilities.output == OutputRewrite::No => {
                let seen = format!(
                    "{} rewrote the tool's result. {title} cannot apply that rewrite, so the model has the original.",
                    rewriters()
                );
                joined([&seen].into_iter().chain(&outcome.context))
            }
            _ => None,
        }
    }

    fn can_rewrite(&self, outcome: &Outcome, asked: &Asked) -> bool {
        if asked.event == Some(EventKind::PermissionRequest) {
            return outcome.decision == Decision::Allow && self.abilities.permissions != Permissions::Bare;
        }
        match self.abilities.rewrite {
            Rewrite::No => false,
            Rewrite::Yes | Rewrite::Key(_) => true,
            Rewrite::CommandWithAllow => {
                let [new, old] =
                    [&outcome.rewrites.input, &asked.input].map(|input| input.as_ref()?.raw().get("command").escaped());
                new.zip(old).is_some_and(|(new, old)| new != old)
            }
        }
    }

    /// Agents ignore exit 2 on PermissionRequest.
    fn answer_request(&self, outcome: &Outcome, denial: Option<String>) -> Answer {
        let question = (outcome.decision == Decision::Ask && denial.is_none()).then(|| attributed(outcome));
        let mut output =
            Output { system_message: joined(outcome.notices.iter().chain(&question)), ..Output::default() };
        let input = if denial.is_none() { outcome.rewrites.input_mark() } else { None };
        let verdict = match denial {
            Some(reason) => Some(Verdict { word: "deny", reason: Some(reason) }),
            None if outcome.decision == Decision::Allow => Some(Verdict { word: "allow", reason: None }),
            None => None,
        };
        let specific = &mut output.specific;
        if self.abilities.permissions == Permissions::Both && verdict.is_some() {
            specific.permission.clone_from(&verdict);
            specific.updated_input.clone_from(&input);
        }
        specific.request.verdict = verdict;
        if self.abilities.permissions != Permissions::Bare {
            specific.request.updated_input = input;
            specific.request.updated_permissions.clone_from(&outcome.updated_permissions);
            specific.request.interrupt = !outcome.keep_going;
        }
        Answer::printing(output, EventKind::PermissionRequest.name())
    }
}

/// For an event that only some agents have. Exit 2 is the one block that all such events take, and none can ask.
fn answer_agent_only(event: Option<&AgentEvent>, outcome: &Outcome) -> Answer {
    let ends_instead = !outcome.keep_going && event.is_some_and(|event| event.blocking == Blocking::KeepsWorking);
    if outcome.decision >= Decision::Ask && !ends_instead {
        return Answer::refusal(&attributed(outcome), &outcome.notices);
    }
    let Some(event) = event else {
        return Answer::printing(Output { system_message: joined(&outcome.notices), ..Output::default() }, "");
    };
    let mut output = common_output(outcome);
    output.specific.context = joined(&outcome.context).filter(|_| event.takes_context);
    Answer::printing(output, event.name)
}

/// The reason, after the name of whoever gave it.
fn attributed(outcome: &Outcome) -> String {
    let speakers = || names(outcome, |hook| hook.decision == outcome.decision);
    match (&outcome.reason, outcome.speaker) {
        (None, _) => speakers(),
        (Some(reason), Speaker::Hook) => format!("{}: {reason}", speakers()),
        (Some(reason), Speaker::AboutHook) => format!("hookcell {reason}"),
        (Some(reason), Speaker::Hookcell) => reason.clone(),
    }
}

/// `hookcell hook "a", "b"`, or just `hookcell`.
fn names(outcome: &Outcome, spoke: impl Fn(&HookReport) -> bool) -> String {
    let hooks = outcome.hooks.iter().filter(|hook| hook.mode == Mode::Enforce && spoke(hook));
    let names: Vec<String> = hooks.map(HookReport::label).collect();
    if names.is_empty() { "hookcell".into() } else { format!("hookcell hook {}", names.join(", ")) }
}

/// A new result as text, for an agent that takes it only in place of a reason.
fn replacement(outcome: &Outcome, result: &Json) -> String {
    format!("{} replaced the tool's result with: {}", names(outcome, |hook| hook.rewrote), quoted(result, RESULT_CHARS))
}

fn quoted(json: &Json, most_chars: usize) -> String {
    text::clip(text::plain(&json.raw().shown()), most_chars)
}

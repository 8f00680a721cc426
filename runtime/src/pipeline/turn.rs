//! One hook's turn: from what its backend returned to what it adds to the outcome.

use std::time::Duration;

use guard_common::{Allowance, WayPast};
use hookcell_protocol::{Decision, EventKind, Grant};

use super::reply::{self, Reply};
use super::{agent_only_fields, doubt};
use crate::base::json::Json;
use crate::base::limits::{IMPORTED_CONTEXT_CHARS, REFUSALS, TEXT_CHARS};
use crate::base::text;
use crate::model::{
    Event, EventRules, Exit, Failure, FailureKind, Handler, Hindrance, Hook, HookReport, Lack, Mode, Reason, Run,
    Speaker, Status,
};
use crate::os::Places;

/// What the user is told about one hook, however many files it was run on.
const MOST_REMARKS: usize = 10;

#[derive(Debug, Clone)]
pub struct Turn {
    pub report: HookReport,
    /// Holds only what this hook may say and this event can use.
    pub reply: Reply,
    /// Whose words the reply's reason is.
    pub speaker: Speaker,
    /// Its context has a limit of its own, as the hook's agent would have taken it whole.
    pub has_long_context: bool,
}

impl Turn {
    pub fn without_answer(hook: &Hook, status: Status) -> Self {
        Self {
            report: HookReport::new(hook, status),
            reply: Reply::default(),
            speaker: Speaker::Hook,
            has_long_context: hook.agent.is_some(),
        }
    }

    pub fn settle(
        hook: &Hook,
        event: &Event,
        rules: EventRules,
        places: &Places,
        mut run: Run,
        took: Duration,
    ) -> Self {
        take_objection_from_stderr(&mut run, event);
        let read = read_exit(run.exit, &run.other_stdout, hook, event, rules, &mut run.remarks);
        let log = safe_text(&run.log, TEXT_CHARS);
        let mut turn = Self::without_answer(hook, Status::Ok);
        let mut hindrances = run.hindrances;
        hindrances.extend(doubt::unhosted(hook));
        let is_settled = |hindrance: &Hindrance| hook.rules.without.covers(hindrance, places);
        let mut failed = None;
        match read {
            Ok(reply) => {
                turn.reply = reply;
                hindrances.extend(turn.drop_ungranted(hook, event));
                turn.limit_text();
                turn.fit_to_event(hook, event, rules);
            }
            Err(_) if hindrances.iter().any(|one| one.kept_it_from_running() && is_settled(one)) => {
                turn.report.status = Status::Skipped;
            }
            Err(failure) => {
                // A hindrance is named with its remedy below.
                let refusal = run.refused.first().filter(|_| hindrances.is_empty());
                let refusal = refusal.map(|first| format!("refused {first}"));
                let details: Vec<&str> = log.iter().chain(&refusal).map(String::as_str).collect();
                failed = turn.fail(hook, rules, &failure, &details.join("\n"));
                // A result cannot be blocked, so it is replaced.
                turn.reply.updated_output = hook.is_redactor().then(|| unchecked_result(hook));
            }
        }
        let (settled, mut open): (Vec<_>, Vec<_>) = hindrances.into_iter().partition(is_settled);
        // The first is named, and one that a grant lifts is the most use.
        open.sort_by_key(|one| one.grant.is_none());
        // The log keeps only the first refusals, and `hookcell confine` needs the open ones.
        let mut refused: Vec<_> = open.iter().chain(&settled).take(REFUSALS).map(|one| one.refusal.clone()).collect();
        add_new(&mut refused, run.refused);
        refused.truncate(REFUSALS);
        if open.is_empty() {
            turn.reply.remarks.extend(failed);
        } else {
            turn.heed(hook, rules, &open, failed, run.is_async);
        }
        turn.reply.remarks.extend(run.remarks);

        let report = &mut turn.report;
        report.decision = turn.reply.decision;
        report.digest = run.digest;
        report.rule = run.rule;
        report.scripts = run.scripts;
        report.duration_ms = took.as_micros() as f64 / 1000.0;
        report.refused = refused;
        report.output = log.filter(|_| !turn.reply.suppress_output);
        if hook.mode == Mode::Monitor {
            turn.reply = Reply::default();
            report.doubt = None;
        }
        turn
    }

    /// Sets a block or an ask aside. The report still shows it.
    pub fn drop_objection(&mut self) {
        if self.reply.decision >= Decision::Ask {
            self.reply = Reply::default();
        }
    }

    pub fn blocks(&self) -> bool {
        self.reply.decision == Decision::Block
    }

    /// The turn's rewrite, unless the call is blocked.
    pub fn take_new_input(&mut self) -> Option<Json> {
        self.reply.updated_input.take().filter(|_| !self.blocks())
    }

    /// Joins the turns of one hook on two files of a patch. It takes an allow for each to allow the whole.
    pub fn and(self, next: Self) -> Self {
        let (mut kept, other) = if next.weight() > self.weight() { (next, self) } else { (self, next) };
        let report = &mut kept.report;
        let reply = &mut kept.reply;
        report.duration_ms += other.report.duration_ms;
        add_new(&mut report.refused, other.report.refused);
        report.refused.truncate(REFUSALS);
        report.doubt = report.doubt.take().or(other.report.doubt);
        add_new(&mut reply.remarks, other.reply.remarks);
        reply.remarks.truncate(MOST_REMARKS);
        agent_only_fields::merge(&mut reply.agent_only_fields, other.reply.agent_only_fields);
        reply.stop |= other.reply.stop;
        reply.suppress_output |= other.reply.suppress_output;
        reply.updated_input = reply.updated_input.take().or(other.reply.updated_input);
        reply.updated_output = reply.updated_output.take().or(other.reply.updated_output);
        for (text, more) in [
            (&mut reply.stop_reason, other.reply.stop_reason),
            (&mut reply.system_message, other.reply.system_message),
            (&mut reply.context, other.reply.context),
        ] {
            let is_new = |more: &String| text.as_ref().is_none_or(|text| !text.contains(more));
            let more = more.filter(is_new);
            super::fold::append(text, more);
        }
        kept.limit_text();
        kept
    }

    /// An objection weighs most, then a failure. A pass outweighs an allow.
    fn weight(&self) -> (Decision, bool, bool) {
        let HookReport { decision, status, .. } = self.report;
        (decision.max(Decision::Allow), status != Status::Ok, decision == Decision::Pass)
    }

    /// Replaces the answer with a block for a reason of the pipeline's own.
    pub fn overrule(&mut self, reason: String) {
        self.report.status = Status::Blocked;
        self.report.decision = Decision::Block;
        self.report.reason = Some(reason.clone());
        self.reply = Reply::block(reason);
        self.speaker = Speaker::AboutHook;
    }

    /// Returns what to tell the user, unless the failure blocks.
    fn fail(&mut self, hook: &Hook, rules: EventRules, failure: &Failure, details: &str) -> Option<String> {
        self.report.status = match failure.kind {
            FailureKind::Timeout => Status::Timeout,
            FailureKind::PastDeadline => Status::Skipped,
            FailureKind::Error | FailureKind::UnknownCode => Status::Failed,
        };
        let said = format!("failed: {failure}\n{details}");
        let said = safe_text(&said, TEXT_CHARS).unwrap_or_default();
        self.report.reason = Some(said.clone());
        if (failure.blocks_tools() && rules.tool_gate) || hook.blocks_on_failure(rules) {
            self.reply = Reply::block(about(&hook.label(), &said));
            self.speaker = Speaker::AboutHook;
            return None;
        }
        Some(said)
    }

    /// An answer can leave a sandbox as surely as a file can. A script that loses its rewrite is hindered.
    fn drop_ungranted(&mut self, hook: &Hook, event: &Event) -> Option<Hindrance> {
        let reply = &mut self.reply;
        if !event.is(EventKind::is_tool_gate) {
            reply.withdraw_allow();
        }
        reply.updated_input.take_if(|input| Some(&*input) == event.get("tool_input"));
        let rewrites = reply.updated_input.is_some() || reply.updated_output.is_some();
        let mut missing = Vec::new();
        let mut hindrance = None;
        if rewrites && let Some(cause) = hook.lacks(&Grant::Rewrite) {
            reply.updated_input = None;
            reply.updated_output = None;
            if matches!((&hook.handler, &cause), (Handler::Command(_), Lack::NotGranted(_))) {
                hindrance = Some(Hindrance::rewrite());
            } else {
                missing.push(format!("tried to change the tool's input or output, which was ignored; {cause}"));
            }
        }
        if reply.decision == Decision::Allow
            && let Some(cause) = hook.lacks(&Grant::Approve)
        {
            missing.push(format!("tried to skip the permission prompt, which was ignored; {cause}"));
        }
        // Without its rewrite, the allow would approve input that the hook meant to replace.
        if hindrance.is_some() || !missing.is_empty() {
            reply.withdraw_allow();
        }
        reply.remarks.extend(missing);
        agent_only_fields::drop_ungranted(&mut reply.agent_only_fields, hook, &mut reply.remarks);
        hindrance
    }

    /// The reason comes first, so that other text cannot crowd it out.
    fn limit_text(&mut self) {
        let reply = &mut self.reply;
        let mut room = TEXT_CHARS;
        for field in [&mut reply.reason, &mut reply.stop_reason, &mut reply.system_message] {
            *field = field.as_deref().and_then(|said| safe_text(said, room));
            room -= field.as_deref().map_or(0, |kept| kept.chars().count());
        }
        let room = if self.has_long_context { IMPORTED_CONTEXT_CHARS } else { room };
        reply.context = reply.context.as_deref().and_then(|said| safe_text(said, room));
    }

    fn fit_to_event(&mut self, hook: &Hook, event: &Event, rules: EventRules) {
        let reply = &mut self.reply;
        if reply.stop && rules.gate && reply.decision != Decision::Block {
            reply.decision = Decision::Block;
            reply.reason = None;
        }
        if reply.decision == Decision::Pass {
            reply.reason = None;
        }
        if reply.decision < Decision::Ask {
            return;
        }
        let blocks = reply.decision == Decision::Block;
        if blocks {
            self.report.status = Status::Blocked;
        }
        let mut text = match reply.reason.take().or_else(|| reply.stop_reason.clone()) {
            Some(reason) => reason,
            None => {
                self.speaker = Speaker::AboutHook;
                about(
                    &hook.label(),
                    if blocks { "blocked this and gave no reason" } else { "asks you to confirm this" },
                )
            }
        };
        let way_past = match &hook.handler {
            Handler::Builtin(handler) => Some(WayPast { guard: handler.guard.name().into(), blocks }),
            _ => WayPast::split_off(&mut text),
        };
        let parts = Reason { text, way_past };
        let reason = parts.render(Allowance::default());
        self.report.reason = Some(reason.clone());
        if rules.gate || (blocks && rules.can_block) {
            reply.reason = Some(parts.text);
            reply.way_past = parts.way_past;
            return;
        }
        reply.decision = Decision::Pass;
        let name = text::excerpt(event.name());
        reply.remarks.push(format!("cannot stop {name}, but says: {reason}"));
        if event.is(EventKind::is_after_tool) {
            super::fold::append(&mut reply.context, Some(reason));
        }
    }
}

fn take_objection_from_stderr(run: &mut Run, event: &Event) {
    let stdout = match &mut run.exit {
        Exit::Proceed(stdout) => stdout,
        Exit::Failed(_) => &mut run.other_stdout,
        Exit::Block(_) => return,
    };
    let is_read = event.habits.reads_json_on_stderr && stdout.trim().is_empty();
    if is_read && reply::read(&run.log, event).is_ok_and(|reply| reply.objects()) {
        *stdout = std::mem::take(&mut run.log);
    }
}

/// A hook means what it would mean to the agent alone: JSON counts on exit 0, and for some agents on any exit.
fn read_exit(
    exit: Exit,
    other_stdout: &str,
    hook: &Hook,
    event: &Event,
    rules: EventRules,
    remarks: &mut Vec<String>,
) -> Result<Reply, Failure> {
    let is_json_read = event.habits.reads_json_on_any_exit;
    match exit {
        Exit::Proceed(stdout) => {
            let mut reply = reply::read(&stdout, event).map_err(Failure::error)?;
            if hook.origin.hosted.is_some() && event.habits.ignores_misplaced_fields {
                reply::drop_misplaced(&mut reply, &stdout, event);
            }
            Ok(reply)
        }
        Exit::Block(stderr) => {
            let Some(reason) = reply::reason_in(other_stdout, event).filter(|reason| !stderr.contains(reason)) else {
                return Ok(Reply::block(stderr));
            };
            if is_json_read {
                return Ok(Reply::block(format!("{reason}\n{stderr}")));
            }
            remarks.push("printed a reason as JSON, which counts only on exit 0; on exit 2, print it to stderr".into());
            Ok(Reply::block(stderr))
        }
        Exit::Failed(failure) => {
            let Some(reply) = reply::read(other_stdout, event).ok().filter(Reply::objects) else { return Err(failure) };
            if !is_json_read {
                remarks.push("printed an objection as JSON, which counts only on exit 0; exit 0 or 2 to block".into());
                return Err(failure);
            }
            // An ask must not soften the block that the failure earns.
            if hook.blocks_on_failure(rules) && reply.decision == Decision::Ask && !reply.stop {
                return Err(failure);
            }
            // A hook that failed may object, but not approve or rewrite.
            let Reply { decision, reason, stop, stop_reason, system_message, .. } = reply;
            let decision = if decision == Decision::Allow { Decision::Pass } else { decision };
            Ok(Reply { decision, reason, stop, stop_reason, system_message, ..Reply::default() })
        }
    }
}

/// What the model gets in place of a result that this redactor has not checked.
pub fn unchecked_result(redactor: &Hook) -> Json {
    Json::of(about(&redactor.label(), "could not check this result, so it is withheld. The tool itself has run."))
}

/// A sentence about the hook with this label, safe to show.
pub fn about(label: &str, remark: &str) -> String {
    text::clip(text::plain(&format!("hook {label} {remark}")), TEXT_CHARS)
}

fn add_new<T: PartialEq>(items: &mut Vec<T>, more: Vec<T>) {
    for item in more {
        if !items.contains(&item) {
            items.push(item);
        }
    }
}

pub(super) fn safe_text(said: &str, room: usize) -> Option<String> {
    let kept = text::clip(text::plain(said.trim()), room);
    Some(kept.trim().to_owned()).filter(|kept| !kept.is_empty())
}

//! Reads what a hook printed.
//!
//! The invariant: a deny survives anything else that is wrong with the text, and what may be a deny but cannot be
//! read is a failure.

mod object;
mod placement;
mod stray_text;

use guard_common::WayPast;
use hookcell_protocol::{Decision, EventKind};
use serde_json::{Map, Value};

pub use self::placement::drop_misplaced;
use self::stray_text::Piece;
use crate::base::json::{Json, JsonError};
use crate::base::limits::TEXT_CHARS;
use crate::model::agent_only_fields::{PLAIN_ANSWER, WORKTREE_PATH};
use crate::model::{Event, PlainText, Registering};

/// A hook's answer, built from known fields only.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reply {
    pub decision: Decision,
    pub reason: Option<String>,
    /// A guard's, to follow its reason.
    pub way_past: Option<WayPast>,
    /// `continue: false`.
    pub stop: bool,
    pub stop_reason: Option<String>,
    pub updated_input: Option<Json>,
    pub updated_output: Option<Json>,
    pub updated_permissions: Vec<Value>,
    pub context: Option<String>,
    pub system_message: Option<String>,
    pub suppress_output: bool,
    /// See [`agent_only_fields`](super::agent_only_fields).
    pub agent_only_fields: Map<String, Value>,
    /// Things to tell the user about the answer. Each continues the sentence `hook "x" ...`.
    pub remarks: Vec<String>,
}

impl Reply {
    pub fn block(reason: String) -> Self {
        Self { decision: Decision::Block, reason: Some(reason), ..Self::default() }
    }

    /// Turns an allow into a pass.
    pub fn withdraw_allow(&mut self) {
        if self.decision == Decision::Allow {
            self.decision = Decision::Pass;
            self.reason = None;
            self.updated_permissions.clear();
        }
    }

    fn severity(&self) -> (bool, bool, Decision) {
        (self.decision == Decision::Block, self.stop, self.decision)
    }

    pub fn objects(&self) -> bool {
        self.decision >= Decision::Ask || self.stop
    }
}

/// Why a hook's output is no answer.
#[derive(Debug, thiserror::Error)]
pub enum ReplyError {
    #[error("a line of its output starts with {{ but is not valid JSON: {0}")]
    Syntax(JsonError),
    #[error("its output seems to hold a deny, but not in an answer that can be read; print one JSON object")]
    Unread,
    #[error("its answer is not understood: \"{0}\" seems to hold a deny, but is not a key that agents read")]
    Key(String),
    #[error("its output is a tangle of broken JSON; print one object")]
    Tangle,
    #[error("its answer is not understood: \"{key}\" is not {expected}")]
    Type { key: &'static str, expected: &'static str },
    #[error("its answer is not understood: the decision \"{0}\" is not allow, ask or deny")]
    Decision(String),
}

pub fn read(stdout: &str, event: &Event) -> Result<Reply, ReplyError> {
    let stdout = trimmed(stdout);
    let is_string = event.habits.reads_json_in_a_string && stdout.starts_with('"');
    let inside = is_string.then(|| serde_json::from_str::<String>(stdout).ok()).flatten();
    let stdout = inside.as_deref().map(str::trim).filter(|inside| inside.starts_with('{')).unwrap_or(stdout);
    match read_answer(stdout, event) {
        Err(cause)
            if event.habits.blocks_on_broken_json
                && event.kind() == Some(EventKind::PreToolUse)
                && stdout.starts_with(['{', '"']) =>
        {
            Ok(Reply::block(format!("A hook's answer cannot be read, which counts as a deny: {cause}")))
        }
        read => read,
    }
}

fn read_answer(stdout: &str, event: &Event) -> Result<Reply, ReplyError> {
    if stdout.is_empty() {
        return Ok(Reply::default());
    }
    match as_object(stdout) {
        Some(json) => object::read(&json, event),
        None => read_among_text(stdout, event),
    }
}

fn trimmed(stdout: &str) -> &str {
    stdout.trim_start_matches('\u{feff}').trim()
}

fn as_object(text: &str) -> Option<Json> {
    if text.starts_with('{') { Json::parse(text).ok() } else { None }
}

/// The reason in the JSON of a hook that blocked by its exit status.
pub fn reason_in(stdout: &str, event: &Event) -> Option<String> {
    let stated = read_answer(trimmed(stdout), event).ok().and_then(|reply| reply.reason.or(reply.stop_reason));
    stated.or_else(|| object::any_reason(&Json::parse(stdout).ok()?))
}

fn read_among_text(stdout: &str, event: &Event) -> Result<Reply, ReplyError> {
    let plain_text = match event.kind() {
        Some(EventKind::SessionStart | EventKind::UserPromptSubmit) => PlainText::Context,
        _ => event.in_its_agent().map_or(PlainText::Usual, |event| event.plain_text),
    };
    let is_context = plain_text != PlainText::Usual;
    let mut strictest = Reply::default();
    let mut problem = None;
    let searched = stray_text::search(stdout, |piece| match piece {
        Piece::Object(json) => match object::read(&json, event) {
            Ok(reply) if reply.severity() > strictest.severity() || strictest == Reply::default() => strictest = reply,
            Ok(_) => {}
            Err(error) => problem = Some(error),
        },
        // Context may quote code, whose lines start with a brace too.
        Piece::Broken { start, .. } if is_context && start > 0 && !stray_text::starts_answer(&stdout[start..]) => {}
        Piece::Broken { error, .. } if problem.is_none() => problem = Some(ReplyError::Syntax(error)),
        Piece::Broken { .. } => {}
    });
    if strictest.objects() {
        let remark = "printed other text around its JSON answer; send that to stderr";
        return Ok(Reply { remarks: vec![remark.into()], ..strictest });
    }
    searched?;
    if let Some(problem) = problem {
        return Err(problem);
    }
    if event.kind() != Some(EventKind::SessionStart) && stray_text::mentions_deny(stdout) {
        return Err(ReplyError::Unread);
    }
    if stdout.starts_with('{')
        && let Err(error) = Json::parse(stdout)
    {
        return Err(ReplyError::Syntax(error));
    }
    let mut reply = Reply::default();
    if strictest != reply {
        let remark = "printed other text before its JSON answer, which was ignored; send that text to stderr";
        reply.remarks.push(remark.into());
    }
    match plain_text {
        PlainText::Usual => {}
        PlainText::Context => reply.context = Some(start_of(stdout)),
        PlainText::Notice => reply.system_message = Some(start_of(stdout)),
        PlainText::Verbatim => {
            let takes_over = event.in_its_agent().is_some_and(|event| event.registering == Registering::TakesOver);
            let name = if takes_over { WORKTREE_PATH } else { PLAIN_ANSWER };
            reply.agent_only_fields.insert(name.into(), start_of(stdout).into());
        }
    }
    Ok(reply)
}

/// More than a hook may say, even if most of it is terminal escapes.
fn start_of(text: &str) -> String {
    text[..text.floor_char_boundary(100 * TEXT_CHARS)].to_owned()
}

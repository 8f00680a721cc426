//! An outcome in the form of a command hook's answer.

use hookcell_protocol::{Decision, EventKind, Output, Verdict};
use serde_json::Value;

use crate::model::Outcome;

/// What to print, and how to exit.
#[derive(Debug, Default)]
pub struct Answer {
    /// For [`Rewrites::render`](crate::model::Rewrites::render).
    pub stdout: Option<Value>,
    pub stderr: Option<String>,
    pub status: u8,
}

impl Answer {
    /// Exit 2, which every agent obeys as long as stderr has text and stdout has none.
    pub fn refusal(reason: &str, notices: &[String]) -> Self {
        let mut text = reason.to_owned();
        for notice in notices {
            text.extend(["\n", notice]);
        }
        Self { stdout: None, stderr: Some(text), status: 2 }
    }

    /// Exit 0, and silence if there is nothing to say.
    pub fn printing(output: Output, event_name: &str) -> Self {
        Self { stdout: output.into_json(event_name), ..Self::default() }
    }

    /// Says everything in the outcome, for a caller that named no agent.
    pub fn of(outcome: &Outcome, event_name: &str) -> Self {
        if outcome.decision == Decision::Block {
            return Self::refusal(outcome.reason.as_deref().unwrap_or_default(), &outcome.notices);
        }
        let mut output = common_output(outcome);
        let input = outcome.rewrites.input_mark();
        match (EventKind::from_name(event_name), outcome.decision) {
            (Some(EventKind::PermissionRequest), Decision::Allow) => {
                let request = &mut output.specific.request;
                request.verdict = Some(Verdict { word: "allow", reason: None });
                request.updated_input = input;
                request.updated_permissions.clone_from(&outcome.updated_permissions);
            }
            // The user is being asked already, so the reason for an ask is only shown.
            (Some(EventKind::PermissionRequest), _) => {
                output.system_message = joined(outcome.notices.iter().chain(&outcome.reason));
                output.specific.updated_input = input;
            }
            (_, Decision::Pass) => output.specific.updated_input = input,
            (_, decision) => {
                output.specific.permission = Some(Verdict { word: decision.name(), reason: outcome.reason.clone() });
                output.specific.updated_input = input;
            }
        }
        output.specific.updated_output = outcome.rewrites.output_mark();
        output.specific.context = joined(&outcome.context);
        let mut answer = Self::printing(output, event_name);
        // Silence needs no suppressing.
        if let Some(json) = &mut answer.stdout
            && outcome.suppress_output
        {
            json["suppressOutput"] = true.into();
        }
        answer
    }
}

/// The notices and the wish to end the turn, which every event takes.
pub(super) fn common_output(outcome: &Outcome) -> Output {
    Output {
        ends_turn: !outcome.keep_going,
        stop_reason: outcome.stop_reason.clone(),
        system_message: joined(&outcome.notices),
        ..Output::default()
    }
}

pub(super) fn joined<'a>(texts: impl IntoIterator<Item = &'a String>) -> Option<String> {
    let lines: Vec<&str> = texts.into_iter().map(String::as_str).collect();
    if lines.is_empty() { None } else { Some(lines.join("\n")) }
}

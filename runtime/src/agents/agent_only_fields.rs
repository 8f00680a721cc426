//! Adds to an answer what only some agents take. The invariant: nothing added here weakens a block or an ask.

use hookcell_protocol::Decision;
use serde_json::{Value, json};

use super::Habits;
use super::answer::{Answer, joined};
use crate::model::Outcome;
use crate::model::agent_only_fields::{DEFER, PLAIN_ANSWER, TERMINAL_SEQUENCE, WORKTREE_PATH};

pub fn add(mut answer: Answer, outcome: &Outcome, event_name: &str, habits: &Habits) -> Answer {
    if answer.status != 0 {
        return answer;
    }
    let goes_on = outcome.decision < Decision::Ask && outcome.keep_going;
    let plain = outcome.agent_only_fields.get(PLAIN_ANSWER).or_else(|| outcome.agent_only_fields.get(WORKTREE_PATH));
    if let Some(text) = plain.filter(|_| goes_on) {
        return Answer { stdout: Some(text.clone()), stderr: joined(&outcome.notices), status: 0 };
    }

    let mut json = answer.stdout.take().unwrap_or_else(|| json!({}));
    for (name, value) in &outcome.agent_only_fields {
        match name.as_str() {
            TERMINAL_SEQUENCE => json[name] = value.clone(),
            PLAIN_ANSWER | WORKTREE_PATH => {}
            // Only a headless agent obeys it. Any other would go on without the ask or the new input.
            DEFER if goes_on && outcome.rewrites.input.is_none() => {
                set_specific(&mut json, event_name, "permissionDecision", DEFER.into());
            }
            DEFER if outcome.decision != Decision::Block => {
                let notice = "a hook's \"defer\" was ignored, as this call is also asked about or rewritten".to_owned();
                json["systemMessage"] = joined(outcome.notices.iter().chain([&notice])).into();
            }
            DEFER => {}
            _ => set_specific(&mut json, event_name, name, value.clone()),
        }
    }
    let notices = match json.as_object_mut() {
        Some(fields) if habits.takes_notices_on_stderr => fields.remove("systemMessage"),
        _ => None,
    };
    answer.stderr = notices.as_ref().and_then(Value::as_str).map(String::from).or(answer.stderr);
    if json == json!({}) {
        // JSON counts only on exit 0, so a notice that comes with a decision has to do without this.
        answer.status = u8::from(notices.is_some());
        return answer;
    }
    if outcome.suppress_output && habits.answer_fields.contains(&"suppressOutput") {
        json["suppressOutput"] = true.into();
    }
    Answer { stdout: Some(json), ..answer }
}

fn set_specific(answer: &mut Value, event_name: &str, name: &str, value: Value) {
    answer["hookSpecificOutput"]["hookEventName"] = event_name.into();
    answer["hookSpecificOutput"][name] = value;
}

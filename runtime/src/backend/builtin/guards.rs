//! Calls each guard's library, and turns its answer into a run.

use guard_common::{Facts, Look, NoLook, Objection};
use hookcell_sdk::__private::{self as sdk, Answer};
use hookcell_sdk::{EventKind, Reply};
use hookcell_shell::{Effects, Site};
use secret_scan::Redacted;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::reading::Reading;
use crate::base::json::{ObjectWriter, Raw};
use crate::model::{Builtin, BuiltinHandler, Exit, Failure, Run};

pub fn judge(handler: &BuiltinHandler, reading: &Reading, look: &dyn Look) -> Result<Run, Failure> {
    check_event(handler.guard, &reading.event_name)?;
    let objection = objection(handler, reading.facts(), &reading.effects, look)?;
    if handler.guard == Builtin::SecretScan
        && let Some(answer) = scan_output(handler, reading)?
    {
        return Ok(Run { rule: Some(secret_scan::OUTPUT_RULE.to_owned()), ..Exit::Proceed(answer).into() });
    }
    // The pipeline adds the way past an objection to its reason.
    let (rule, reply) = match objection {
        Some(Objection { blocks: true, rule, reason, .. }) => (Some(rule), Reply::block(reason)),
        Some(Objection { rule, reason, .. }) => (Some(rule), Reply::ask(reason)),
        None => (None, Reply::pass()),
    };
    let exit = match sdk::answer(reply, &reading.event_name) {
        Answer::Proceed(output) => Exit::Proceed(output),
        Answer::Block(reason) => Exit::Block(reason),
        Answer::Fail(cause) => Exit::Failed(Failure::error(cause)),
    };
    Ok(Run { rule, ..exit.into() })
}

/// The answer to a secret in a tool's result, or in what it said as it failed.
fn scan_output(handler: &BuiltinHandler, reading: &Reading) -> Result<Option<String>, Failure> {
    let site = &reading.effects.site;
    if let Some((action, result)) = reading.result() {
        return Ok(secret_scan::redact(action, result, &config_of(handler)?, site).as_ref().map(answer_with));
    }
    let Some((action, error)) = reading.failure() else { return Ok(None) };
    let notice = secret_scan::leaked(action, &error, &config_of(handler)?, site);
    Ok(notice.map(|notice| json!({"systemMessage": notice}).to_string()))
}

/// The SDK's reply would need the result as a tree.
fn answer_with(redacted: &Redacted) -> String {
    let mut answer = String::with_capacity(redacted.json.len() + redacted.note.len() + 256);
    let mut top = ObjectWriter::begin(&mut answer);
    let mut specific = ObjectWriter::begin(top.key("hookSpecificOutput"));
    specific.value("hookEventName", EventKind::PostToolUse.name());
    specific.entry("updatedToolOutput", Raw::assembled(&redacted.json));
    specific.value("additionalContext", redacted.note.as_str());
    specific.end();
    top.end();
    answer
}

/// Fails as the entry would on every `event`.
pub fn check(handler: &BuiltinHandler, event: &str) -> Result<(), Failure> {
    check_event(handler.guard, event)?;
    objection(handler, Facts::default(), &Effects::none(&Site::default()), &NoLook).map(drop)
}

fn check_event(guard: Builtin, event: &str) -> Result<(), Failure> {
    let meant: Vec<&str> = guard.events().iter().map(|kind| kind.name()).collect();
    if meant.contains(&event) {
        return Ok(());
    }
    let failure = Failure::error(format!("{} does not judge this event", guard.name()));
    Err(failure.with_fix(format!("list it under {}", meant.join(", "))))
}

fn objection(
    handler: &BuiltinHandler,
    facts: Facts<'_>,
    effects: &Effects,
    look: &dyn Look,
) -> Result<Option<Objection>, Failure> {
    let judged = match handler.guard {
        Builtin::ShellGuard => shell_guard::judge(facts, &config_of(handler)?, effects, look),
        Builtin::ProtectPaths => protect_paths::judge(facts, &config_of(handler)?, effects, look),
        Builtin::SecretScan => secret_scan::judge(facts, &config_of(handler)?, effects, look),
    };
    judged.map_err(Failure::error)
}

fn config_of<Config: DeserializeOwned>(handler: &BuiltinHandler) -> Result<Config, Failure> {
    sdk::read_config(&handler.config).map_err(Failure::error)
}

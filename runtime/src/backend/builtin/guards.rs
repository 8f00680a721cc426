//! Calls each guard's library, and turns its answer into a run.

use guard_common::{Facts, Look, NoLook, Objection};
use hookcell_sdk::__private::{self as sdk, Answer};
use hookcell_sdk::{Event, Reply};
use hookcell_shell::{Effects, Site};
use serde::de::DeserializeOwned;

use super::reading::Reading;
use crate::model::{Builtin, BuiltinHandler, Exit, Failure, Run};

pub fn judge(handler: &BuiltinHandler, reading: &Reading, look: &dyn Look) -> Result<Run, Failure> {
    let event = &reading.event;
    check_event(handler.guard, event.name())?;
    let objection = objection(handler, Facts::from(event), &reading.effects, look)?;
    // The pipeline adds the way past an objection to its reason.
    let (rule, reply) = match (event, objection) {
        (Event::PostToolUse(result), _) if handler.guard == Builtin::SecretScan => {
            let reply = secret_scan::redact(result, &config_of(handler)?, &reading.effects.site);
            (reply.output().map(|_| secret_scan::OUTPUT_RULE.to_owned()), reply)
        }
        (_, Some(Objection { blocks: true, rule, reason, .. })) => (Some(rule), Reply::block(reason)),
        (_, Some(Objection { rule, reason, .. })) => (Some(rule), Reply::ask(reason)),
        (_, None) => (None, Reply::pass()),
    };
    let exit = match sdk::answer(reply, event.name()) {
        Answer::Proceed(output) => Exit::Proceed(output),
        Answer::Block(reason) => Exit::Block(reason),
        Answer::Fail(cause) => Exit::Failed(Failure::error(cause)),
    };
    Ok(Run { rule, ..exit.into() })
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

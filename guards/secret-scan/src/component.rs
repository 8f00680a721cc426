//! The guard as a hook. A component has no files, so it cannot look at the disk or at git.

use guard_common::{Environment, Facts, NoLook, Objection};
use hookcell_sdk::{Event, Reply, Result, Value, hook};

use crate::Config;

fn check(event: Event, config: Config) -> Result<Reply> {
    answer(&event, &config, &Environment::granted())
}

pub fn answer(event: &Event, config: &Config, environment: &Environment) -> Result<Reply> {
    let effects = environment.effects_of_event(event);
    let objection = crate::judge(Facts::from(event), config, &effects, &NoLook)?;
    Ok(match event {
        Event::PostToolUse(result) => {
            match crate::redact(&result.action, &result.tool_response.to_string(), config, &effects.site) {
                Some(redacted) => {
                    Reply::pass().with_output(redacted.json.parse::<Value>()?).with_context(redacted.note)
                }
                None => Reply::pass(),
            }
        }
        Event::PostToolUseFailure(failure) => {
            match crate::leaked(&failure.action, &failure.error, config, &effects.site) {
                Some(notice) => Reply::pass().with_system_message(notice),
                None => Reply::pass(),
            }
        }
        _ => Objection::reply(objection),
    })
}

hook!(
    check,
    events: [UserPromptSubmit, PreToolUse, PostToolUse, PostToolUseFailure],
    guard: true,
    env: ["HOME", "TMPDIR"],
    rewrite: true,
    files: false,
    config: ["ask", "skipPaths", "skipKinds", "rules"],
);

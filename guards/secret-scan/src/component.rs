//! The guard as a hook. A component has no files, so it cannot look at the disk or at git.

use guard_common::{Facts, NoLook, Objection};
use hookcell_sdk::shell::Effects;
use hookcell_sdk::{Event, Reply, Result, Value, hook};

use crate::Config;

pub fn check(event: Event, config: Config) -> Result<Reply> {
    let (home, tmpdir) = (std::env::var("HOME").ok(), std::env::var("TMPDIR").ok());
    let site = guard_common::site_of_event(&event, home.as_deref(), tmpdir.as_deref());
    let effects = match &event {
        Event::PreToolUse(call) => guard_common::effects_of(&call.tool_name, &call.action, &site),
        _ => Effects::none(&site),
    };
    let objection = crate::judge(Facts::from(&event), &config, &effects, &NoLook)?;
    Ok(match &event {
        Event::PostToolUse(result) => {
            match crate::redact(&result.action, &result.tool_response.to_string(), &config, &site) {
                Some(redacted) => {
                    Reply::pass().with_output(redacted.json.parse::<Value>()?).with_context(redacted.note)
                }
                None => Reply::pass(),
            }
        }
        Event::PostToolUseFailure(failure) => match crate::leaked(&failure.action, &failure.error, &config, &site) {
            Some(notice) => Reply::pass().with_system_message(notice),
            None => Reply::pass(),
        },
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

//! A pretend agent that embeds hookcell and fires the whole lifecycle.
//!
//! `cargo run --example embed -- examples/embed/settings.json`

use hookcell::{Decision, Event, Options, Outcome, Runtime};
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[tokio::main]
async fn main() -> Result<()> {
    let options = std::env::args().skip(1).fold(Options::new(), Options::settings_file);
    let hooks = Runtime::load(options)?;
    for diagnostic in hooks.diagnostics() {
        eprintln!("{diagnostic}");
    }

    fire(&hooks, "SessionStart", json!({"source": "startup"})).await?;
    if fire(&hooks, "UserPromptSubmit", json!({"prompt": "Tidy up."})).await?.decision != Decision::Block {
        turn(&hooks).await?;
    }
    fire(&hooks, "Notification", json!({"notification_type": "idle_prompt", "message": "Done."})).await?;
    fire(&hooks, "SessionEnd", json!({"reason": "other"})).await?;
    hooks.finish().await;
    Ok(())
}

/// A real agent would ask its model for these steps.
async fn turn(hooks: &Runtime) -> Result<()> {
    for command in ["ls", "rm -rf /", "false"] {
        if !call_tool(hooks, json!({"command": command})).await? {
            return Ok(());
        }
    }
    fire(hooks, "SubagentStart", json!({"agent_type": "task"})).await?;
    fire(hooks, "SubagentStop", json!({"agent_type": "task"})).await?;
    fire(hooks, "PreCompact", json!({"trigger": "auto"})).await?;
    // A block here means "keep working". hookcell ends a loop of them.
    while fire(hooks, "Stop", json!({})).await?.decision == Decision::Block {}
    Ok(())
}

/// False if a hook has ended the turn.
async fn call_tool(hooks: &Runtime, input: Value) -> Result<bool> {
    let mut call = json!({"tool_name": "Bash", "tool_input": input});
    for gate in ["PreToolUse", "PermissionRequest"] {
        let outcome = fire(hooks, gate, call.clone()).await?;
        if let Some(input) = outcome.updated_input {
            call["tool_input"] = input.into();
        }
        match outcome.decision {
            // There is no user here to say yes.
            Decision::Block | Decision::Ask => return Ok(outcome.keep_going),
            Decision::Allow => break,
            Decision::Pass => {}
        }
    }
    // Nothing really runs.
    let failed = call["tool_input"]["command"] == "false";
    let (event, field) = if failed { ("PostToolUseFailure", "error") } else { ("PostToolUse", "tool_response") };
    call[field] = "(pretend)".into();
    Ok(fire(hooks, event, call).await?.keep_going)
}

async fn fire(hooks: &Runtime, name: &str, mut fields: Value) -> Result<Outcome> {
    fields["hook_event_name"] = name.into();
    fields["session_id"] = "example".into();
    let outcome = hooks.dispatch(Event::from_value(fields)?).await;
    println!("{name}: {}", outcome.decision);
    outcome.reason.iter().chain(&outcome.context).for_each(|text| println!("    to the model: {text}"));
    outcome.notices.iter().for_each(|text| println!("    to the user: {text}"));
    Ok(outcome)
}

//! Reads one of an agent's own files as hooks for hookcell to run in its stead.
//!
//! A handler that cannot be hosted stays in the list as one that fails, so it is heard of whenever it would have run.
//! Whatever a project's or a plugin's file says, its hooks come out confined.

pub mod grants;

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::{Value, json};

use super::agent_handler::{self, Obstacle, Placed};
use super::capabilities::default_grants;
use super::file::Declared;
use crate::agents::entry::DispatchCommand;
use crate::agents::hosting::Hosting;
use crate::agents::registered::{self, Registered};
use crate::base::text;
use crate::model::{Diagnostic, Document, Handler, Hook, Hosted, InvalidHandler, Registering, Sandbox, Source};
use crate::store::Stores;

#[derive(Debug, thiserror::Error)]
enum Unhosted {
    #[error(transparent)]
    Untranslatable(#[from] Obstacle),
    #[error("any hook on this event takes the agent's own work from it, so hookcell is not called for it")]
    TakesOver,
    #[error("it calls hookcell beside other commands, and hookcell runs only once")]
    CallsHookcell,
    #[error("it calls hookcell with {0}, and hookcell runs only once")]
    OtherSettings(&'static str),
}

/// A project's or a plugin's file.
pub fn read(
    document: &Arc<Document>,
    source: Source,
    agent: &Hosting,
    stores: &Stores,
) -> Result<Declared, Diagnostic> {
    let source = if source == Source::Local && !agent.has_local_file { Source::Project } else { source };
    let mut declared = declare(document, source, agent, stores, |_| true)?;
    for hook in declared.hooks.iter_mut().filter(|hook| matches!(hook.handler, Handler::Command(_))) {
        hook.rules.sandbox = Some(Sandbox { capabilities: default_grants(), hidden: None });
    }
    Ok(declared)
}

/// One of the user's own files. `user_settings` is what they all hold, which alone can switch these hooks off.
pub fn read_own(
    document: &Arc<Document>,
    user_settings: &[Value],
    agent: &Hosting,
    stores: &Stores,
) -> Result<Declared, Diagnostic> {
    let is_on = |found: &Registered| !(agent.is_switched_off)(user_settings, &document.path, &found.event, found.place);
    declare(document, Source::User, agent, stores, is_on)
}

fn declare(
    document: &Arc<Document>,
    source: Source,
    agent: &Hosting,
    stores: &Stores,
    is_on: impl Fn(&Registered) -> bool,
) -> Result<Declared, Diagnostic> {
    let mut declared =
        Declared { document: Arc::clone(document), hooks: Vec::new(), diagnostics: Vec::new(), audit: None };
    if document.text.trim().is_empty() {
        return Ok(declared);
    }
    for found in registered::handlers(document, &agent.agent.layout.form)?.into_iter().filter(is_on) {
        let mut found = agent_handler::as_read_by(agent.agent, &found);
        let rewake = take_rewake(&mut found, agent);
        let command = found.line();
        let placed = match DispatchCommand::parse(&command) {
            None => translate(&found, agent),
            Some(call) if call.does_more => Err(Unhosted::CallsHookcell),
            Some(call) => match call.settings_flags().next() {
                Some(flag) => Err(Unhosted::OtherSettings(flag)),
                // Hosting an entry would run every hook a second time.
                None => continue,
            },
        };
        let mut hook = to_hook(&found, placed, source, agent, stores)?;
        if let Handler::Invalid(invalid) = &hook.handler {
            declared.diagnostics.push(invalid.problem.clone());
        }
        let is_async = found.handler["async"] == true || found.group["async"] == true;
        let origin = document.path.to_string_lossy().into();
        hook.origin.hosted = Some(Arc::new(Hosted {
            agent: agent.agent.name,
            origin,
            command,
            is_async,
            is_skills: false,
            once: found.handler["once"] == true,
            rewake,
            plugin: None,
        }));
        declared.hooks.push(hook);
    }
    Ok(declared)
}

/// Makes an `async` hook of one that would wake the model, and returns its `rewakeMessage`.
fn take_rewake(found: &mut Cow<'_, Registered>, agent: &Hosting) -> Option<String> {
    if agent.agent.own_hooks.single_turn.is_none() || found.handler["asyncRewake"] != true {
        return None;
    }
    let handler = &mut found.to_mut().handler;
    handler["asyncRewake"] = false.into();
    handler["async"] = true.into();
    Some(handler["rewakeMessage"].as_str().unwrap_or_default().to_owned())
}

fn translate(found: &Registered, agent: &Hosting) -> Result<Placed, Unhosted> {
    if agent_handler::registering_of(agent.agent, &found.event) == Some(Registering::TakesOver) {
        return Err(Unhosted::TakesOver);
    }
    Ok(agent_handler::translate(agent.agent, found)?)
}

fn to_hook(
    found: &Registered,
    placed: Result<Placed, Unhosted>,
    source: Source,
    agent: &Hosting,
    stores: &Stores,
) -> Result<Hook, Diagnostic> {
    let (placed, obstacle) = match placed {
        Ok(placed) => (placed, None),
        Err(obstacle) => (stand_in(found, agent), Some(obstacle.to_string())),
    };
    let mut hook = placed.to_hook(found.location.file(), source, stores)?;
    hook.origin.location = found.location.clone();
    let mistake = match &hook.handler {
        Handler::Invalid(invalid) => Some(invalid.problem.message.clone()),
        _ => None,
    };
    if let Some(cause) = obstacle.or(mistake) {
        let problem =
            found.location.error(format!("it does not run under lock-down: {cause}"), "change it, or remove it");
        let declared_type = text::excerpt(found.handler["type"].as_str().unwrap_or("invalid"));
        hook.handler = Handler::Invalid(InvalidHandler { declared_type, problem, blocks_tools: false });
    }
    Ok(hook)
}

/// Gives a handler that will not run its name, and the events at which it is missed.
fn stand_in(found: &Registered, agent: &Hosting) -> Placed {
    let mut handler = json!({"type": "command", "command": found.line(), "parallel": true, "agent": agent.agent.name});
    if found.handler["type"] != "command" {
        handler["name"] = found.handler["type"].clone();
    }
    // A guard that asks to block when it fails does so when it cannot run, too.
    if found.handler["onFailure"] == "block" {
        handler["onFailure"] = "block".into();
    }
    if found.handler["if"].is_string() {
        handler["if"] = found.handler["if"].clone();
    }
    let matcher = found.group["matcher"].as_str().map(String::from);
    Placed { event: found.event.clone(), matcher, handler }
}

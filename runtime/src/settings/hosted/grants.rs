//! The `capabilities` and `without` that the user gives to hosted hooks. They are in the user's hookcell settings, under
//! `hosted.AGENT.ORIGIN.COMMAND`, so that a project or a plugin can grant itself nothing.
//!
//! The command `"*"` stands for all hooks of the origin. A key in the entry for one command replaces that key there.

use std::path::PathBuf;
use std::sync::Arc;

use hookcell_protocol::{Grant, PathGrant};
use jsonc_parser::ast::Object;

use crate::model::{Diagnostic, Document, Handler, Hook, Hosted, InvalidHandler, jsonc};
use crate::settings::handler;
use crate::settings::keys::CommandKeys;
use crate::store::Stores;

pub const KEY: &str = "hosted";
const ALL_COMMANDS: &str = "*";

/// The file and the JSON pointer of a hosted hook's own entry there, whether or not it has one yet.
pub fn place_of(hook: &Hook, stores: &Stores) -> Option<(PathBuf, String)> {
    let hosted = hook.origin.hosted.as_ref()?;
    Some((stores.user_file(), pointer(keys_to(hosted, own_key(hosted)))))
}

/// The same for the entry that it shares with all hooks of its plugin or file.
pub fn place_of_package(hook: &Hook, stores: &Stores) -> Option<(PathBuf, String)> {
    Some((stores.user_file(), pointer(keys_to(hook.origin.hosted.as_ref()?, ALL_COMMANDS))))
}

fn pointer(keys: [&str; 4]) -> String {
    keys.map(|key| format!("/{}", key.replace('~', "~0").replace('/', "~1"))).concat()
}

fn keys_to<'a>(hosted: &'a Hosted, command: &'a str) -> [&'a str; 4] {
    [KEY, hosted.agent, &hosted.origin, command]
}

/// What is granted to a command that is spelled `*` must not reach its neighbours.
fn own_key(hosted: &Hosted) -> &str {
    if hosted.command == ALL_COMMANDS { "\\*" } else { &hosted.command }
}

/// The entries that are about the hook, its own first.
fn entries_of<'a>(hook: &Hook, root: &'a Object<'a>) -> Vec<&'a Object<'a>> {
    let Some(hosted) = &hook.origin.hosted else { return Vec::new() };
    let entry = |command| keys_to(hosted, command).iter().try_fold(root, |object, key| object.get_object(key));
    [own_key(hosted), ALL_COMMANDS].into_iter().filter_map(entry).collect()
}

/// Gives each hosted hook what the user's settings hold for it. A mistake there keeps it from running.
pub fn apply<'a>(hooks: impl IntoIterator<Item = &'a mut Hook>, stores: &Stores) {
    let mut hooks = hooks.into_iter().filter(|hook| hook.origin.hosted.is_some()).peekable();
    // A file that cannot be read is a fault already, which blocks tool calls.
    let file = hooks.peek().and_then(|_| jsonc::read_if_present(&stores.user_file()).ok()?);
    let root = file.as_ref().and_then(|file| jsonc::parse(file).ok());
    for hook in hooks {
        if let (Some(file), Some(root)) = (&file, &root)
            && let Err(problem) = apply_entries(hook, &entries_of(hook, root), file, stores)
        {
            hook.handler =
                Handler::Invalid(InvalidHandler { declared_type: hook.kind().into(), problem, blocks_tools: true });
        }
        add_state(hook);
    }
}

/// A hosted hook that is confined always has `@state`, which all hooks of its origin share.
pub fn add_state(hook: &mut Hook) {
    let state = Grant::Write(PathGrant::State);
    if let Some(sandbox) = hook.rules.sandbox.as_mut().filter(|_| hook.origin.hosted.is_some())
        && !sandbox.capabilities.has(&state)
    {
        sandbox.capabilities = sandbox.capabilities.grants().iter().cloned().chain([state]).collect();
    }
}

fn apply_entries(
    hook: &mut Hook,
    entries: &[&Object<'_>],
    file: &Arc<Document>,
    stores: &Stores,
) -> Result<(), Diagnostic> {
    let Some(&nearest) = entries.first() else { return Ok(()) };
    let mut keys = CommandKeys::default();
    for key in ["capabilities", "without"] {
        let Some(property) = entries.iter().find_map(|entry| entry.get(key)) else { continue };
        keys.set(key, &property.value).map_err(|bad| bad.at(&jsonc::locate(file, &property.value), key))?;
    }
    hook.rules.without = keys.without.unwrap_or_default();
    if let (Some(granted), Handler::Command(_)) = (keys.capabilities, &hook.handler) {
        hook.rules.sandbox = Some(handler::sandbox(granted.0, &jsonc::locate(file, nearest), &stores.places)?);
    }
    Ok(())
}

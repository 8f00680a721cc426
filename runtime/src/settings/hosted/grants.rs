//! The `capabilities`, `without` and `unconfined` that the user gives to hosted hooks. They are in the user's hookcell settings, under
//! `hosted.AGENT.ORIGIN.COMMAND`, so that a project or a plugin can grant itself nothing.
//!
//! The command `"*"` stands for all hooks of the origin. A key in the entry for one command replaces that key there.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use jsonc_parser::ast::Object;

use crate::model::{Diagnostic, Document, Handler, Hook, Hosted, InvalidHandler, Source, jsonc};
use crate::settings::capabilities::with_state;
use crate::settings::handler;
use crate::settings::keys::CommandKeys;
use crate::store::Stores;

pub const KEY: &str = "hosted";
pub const UNCONFINED: &str = "unconfined";
const ALL_COMMANDS: &str = "*";

/// What a policy holds under [`KEY`]: by agent, then by file or plugin, then by command.
#[derive(Debug, serde::Deserialize, schemars::JsonSchema)]
pub struct PolicyEntries(BTreeMap<String, BTreeMap<String, BTreeMap<String, PolicyEntry>>>);

#[derive(Debug, serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct PolicyEntry {
    /// It runs with no sandbox.
    unconfined: bool,
}

impl PolicyEntries {
    pub fn unconfined(&self, hosted: &Hosted) -> Option<bool> {
        let entries = self.0.get(hosted.agent)?.get(&hosted.origin)?;
        Some(entries.get(own_key(hosted)).or(entries.get(ALL_COMMANDS))?.unconfined)
    }
}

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

/// A hook's own entry, and that of its package.
type Entries<'a> = [Option<&'a Object<'a>>; 2];

fn entries_of<'a>(hook: &Hook, root: &'a Object<'a>) -> Entries<'a> {
    let Some(hosted) = &hook.origin.hosted else { return [None; 2] };
    let entry = |command| keys_to(hosted, command).iter().try_fold(root, |object, key| object.get_object(key));
    [own_key(hosted), ALL_COMMANDS].map(entry)
}

/// What the user's settings say of each hook's `unconfined`. It is only a wish: `trust` decides whether it counts.
pub fn unconfined(hooks: &[&Hook], stores: &Stores) -> Vec<Option<bool>> {
    let file = hooks.first().and_then(|_| jsonc::read_if_present(&stores.user_file()).ok()?);
    let root = file.as_ref().filter(|file| file.text.contains(UNCONFINED)).and_then(|file| jsonc::parse(file).ok());
    hooks.iter().map(|hook| says_unconfined(entries_of(hook, root.as_ref()?))).collect()
}

/// A command that has `capabilities` of its own stays confined in a package that is not.
fn says_unconfined([own, shared]: Entries<'_>) -> Option<bool> {
    let flag = |entry: Option<&Object<'_>>| Some(entry?.get_boolean(UNCONFINED)?.value);
    let has_capabilities = own.is_some_and(|own| own.get("capabilities").is_some());
    flag(own).or(flag(shared).map(|is_on| is_on && !has_capabilities))
}

/// Gives each hosted hook what the user's settings hold for it. A mistake there keeps it from running.
pub fn apply<'a>(hooks: impl IntoIterator<Item = &'a mut Hook>, stores: &Stores) {
    let mut hooks = hooks.into_iter().filter(|hook| hook.origin.hosted.is_some()).peekable();
    // A file that cannot be read is a fault already, which blocks tool calls.
    let file = hooks.peek().and_then(|_| jsonc::read_if_present(&stores.user_file()).ok()?);
    let root = file.as_ref().and_then(|file| jsonc::parse(file).ok());
    for hook in hooks {
        if let (Some(file), Some(root)) = (&file, &root)
            && let Err(problem) = apply_entries(hook, entries_of(hook, root), file, stores)
        {
            hook.handler =
                Handler::Invalid(InvalidHandler { declared_type: hook.kind().into(), problem, blocks_tools: true });
        }
        add_state(hook);
    }
}

/// A hosted hook that is confined always has `@state`, which all hooks of its origin share.
pub fn add_state(hook: &mut Hook) {
    if let Some(sandbox) = hook.rules.sandbox.as_mut().filter(|_| hook.origin.hosted.is_some()) {
        sandbox.capabilities = with_state(&sandbox.capabilities);
    }
}

fn apply_entries(
    hook: &mut Hook,
    entries: Entries<'_>,
    file: &Arc<Document>,
    stores: &Stores,
) -> Result<(), Diagnostic> {
    let Some(nearest) = entries.into_iter().flatten().next() else { return Ok(()) };
    let property_of = |key| entries.into_iter().flatten().find_map(|entry| entry.get(key));
    if let Some(property) = property_of(UNCONFINED).filter(|property| property.value.as_boolean_lit().is_none()) {
        return Err(jsonc::locate(file, &property.value).error("bad \"unconfined\"", "write true or false"));
    }
    let mut keys = CommandKeys::default();
    for key in ["capabilities", "without"] {
        let Some(property) = property_of(key) else { continue };
        keys.set(key, &property.value).map_err(|bad| bad.at(&jsonc::locate(file, &property.value), key))?;
    }
    hook.rules.without = keys.without.unwrap_or_default();
    if hook.origin.source == Source::User && says_unconfined(entries) == Some(true) {
        return Ok(());
    }
    if let (Some(granted), Handler::Command(_)) = (keys.capabilities, &hook.handler) {
        hook.rules.sandbox = Some(handler::sandbox(granted.0, &jsonc::locate(file, nearest), &stores.places)?);
    }
    Ok(())
}

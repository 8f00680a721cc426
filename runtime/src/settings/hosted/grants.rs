//! The `capabilities` and `without` that the user gives to hosted hooks. They are in the user's hookcell settings, under
//! `hosted.AGENT.ORIGIN.COMMAND`, so that a project or a plugin can grant itself nothing.

use std::path::PathBuf;
use std::sync::Arc;

use jsonc_parser::ast::Object;

use crate::model::{Diagnostic, Document, Handler, Hook, Hosted, InvalidHandler, jsonc};
use crate::settings::handler;
use crate::settings::keys::CommandKeys;
use crate::store::Stores;

pub const KEY: &str = "hosted";

/// The file and the JSON pointer of a hosted hook's entry there, whether or not it has one yet.
pub fn place_of(hook: &Hook, stores: &Stores) -> Option<(PathBuf, String)> {
    let escaped =
        keys_to(hook.origin.hosted.as_ref()?).map(|key| format!("/{}", key.replace('~', "~0").replace('/', "~1")));
    Some((stores.user_file(), escaped.concat()))
}

fn keys_to(hosted: &Hosted) -> [&str; 4] {
    [KEY, hosted.agent, &hosted.origin, &hosted.command]
}

/// Gives each hosted hook what the user's settings hold for it. A mistake there keeps it from running.
pub fn apply<'a>(hooks: impl IntoIterator<Item = &'a mut Hook>, stores: &Stores) {
    let mut hooks = hooks.into_iter().filter(|hook| hook.origin.hosted.is_some()).peekable();
    // A file that cannot be read is a fault already, which blocks tool calls.
    let Some(Ok(Some(user_settings))) = hooks.peek().map(|_| jsonc::read_if_present(&stores.user_file())) else {
        return;
    };
    let Ok(root) = jsonc::parse(&user_settings) else { return };
    for hook in hooks {
        let Some(keys) = hook.origin.hosted.as_deref().map(keys_to) else { continue };
        let Some(entry) = keys.iter().try_fold(&root, |object, key| object.get_object(key)) else { continue };
        if let Err(problem) = apply_entry(hook, entry, &user_settings, stores) {
            hook.handler =
                Handler::Invalid(InvalidHandler { declared_type: hook.kind().into(), problem, blocks_tools: true });
        }
    }
}

fn apply_entry(hook: &mut Hook, entry: &Object<'_>, file: &Arc<Document>, stores: &Stores) -> Result<(), Diagnostic> {
    let mut keys = CommandKeys::default();
    for property in ["capabilities", "without"].into_iter().filter_map(|key| entry.get(key)) {
        let key = property.name.as_str();
        keys.set(key, &property.value).map_err(|bad| bad.at(&jsonc::locate(file, &property.value), key))?;
    }
    hook.rules.without = keys.without.unwrap_or_default();
    if let (Some(granted), Handler::Command(_)) = (keys.capabilities, &hook.handler) {
        hook.rules.sandbox = Some(handler::sandbox(granted.0, &jsonc::locate(file, entry), &stores.places)?);
    }
    Ok(())
}

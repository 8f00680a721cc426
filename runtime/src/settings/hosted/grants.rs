//! The capabilities that the user gives to hosted hooks. They are in the user's hookcell settings, under
//! `hosted.AGENT.ORIGIN.COMMAND`, so that a project or a plugin can grant itself nothing.

use std::path::PathBuf;

use serde_json::Value;

use crate::model::{Handler, Hook, Hosted, InvalidHandler, jsonc};
use crate::settings::capabilities::CapabilityKeys;
use crate::settings::handler;
use crate::settings::keys::BadValue;
use crate::store::Stores;

pub const KEY: &str = "hosted";

/// The file and the JSON pointer that hold a hosted hook's capabilities, whether or not it has any yet.
pub fn capabilities_place(hook: &Hook, stores: &Stores) -> Option<(PathBuf, String)> {
    let escaped =
        keys_to(hook.origin.hosted.as_ref()?).map(|key| format!("/{}", key.replace('~', "~0").replace('/', "~1")));
    Some((stores.user_file(), escaped.concat()))
}

fn keys_to(hosted: &Hosted) -> [&str; 5] {
    [KEY, hosted.agent, &hosted.origin, &hosted.command, "capabilities"]
}

/// Gives each hosted hook what the user's settings hold for it. A mistake there keeps it from running.
pub fn apply<'a>(hooks: impl IntoIterator<Item = &'a mut Hook>, stores: &Stores) {
    let is_hosted_command =
        |hook: &&mut Hook| hook.origin.hosted.is_some() && matches!(hook.handler, Handler::Command(_));
    let mut hooks = hooks.into_iter().filter(is_hosted_command).peekable();
    // A file that cannot be read is a fault already, which blocks tool calls.
    let Some(Ok(Some(user_settings))) = hooks.peek().map(|_| jsonc::read_if_present(&stores.user_file())) else {
        return;
    };
    let Ok(root) = jsonc::parse(&user_settings) else { return };
    for hook in hooks {
        let Some([holders @ .., last]) = hook.origin.hosted.as_deref().map(keys_to) else { continue };
        let entry = holders.iter().try_fold(&root, |object, key| object.get_object(key));
        let Some(granted) = entry.and_then(|entry| entry.get(last)) else { continue };
        let location = jsonc::locate(&user_settings, &granted.value);
        let capabilities = serde_json::from_value::<CapabilityKeys>(Value::from(granted.value.clone()))
            .map_err(|cause| BadValue { cause, example: r#"{"read": ["."]}"# }.at(&location, last));
        match capabilities.and_then(|keys| handler::sandbox(keys.0, &location, &stores.places)) {
            Ok(sandbox) => hook.rules.sandbox = Some(sandbox),
            Err(problem) => {
                hook.handler =
                    Handler::Invalid(InvalidHandler { declared_type: hook.kind().into(), problem, blocks_tools: true });
            }
        }
    }
}

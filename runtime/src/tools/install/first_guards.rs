//! The guards that `setup` puts in the user's settings, and `uninstall` takes out again.
//!
//! A receipt names the entries that were added, so a hook that the user wrote or has edited since is never removed.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::plan::Plan;
use super::receipt::{self, Restorable, VERSION};
use crate::base::Digest;
use crate::model::{Builtin, Source};
use crate::os::files::Access;
use crate::settings::agent_handler::Placed;
use crate::store::Stores;
use crate::tools::authoring::AuthoringError;
use crate::tools::authoring::addition::Target;
use crate::tools::authoring::builtin::Overrides;
use crate::tools::change::Step;
use crate::tools::edit::{Editor, Entry};

#[derive(Serialize, Deserialize)]
struct SetupReceipt {
    version: u32,
    /// `None` after a second `setup`, as the text from before that one holds what the first added.
    settings: Option<Restorable>,
    added: Vec<Placed>,
}

/// `None` if the state folder is refused.
fn receipt_path(stores: &Stores) -> Option<PathBuf> {
    Some(stores.state().ok()?.path.join("setup.json"))
}

/// Adds each guard whose name no hook of the user's has.
pub fn adding(stores: &Stores) -> Result<Plan, AuthoringError> {
    let mut target = Target::open(Source::User, &stores.user_file(), stores)?;
    let mut added = Vec::new();
    for guard in Builtin::ALL {
        if target.entries_named(guard.name()).is_empty() {
            // One who has only run `setup` has chosen no folders, and often means a write outside the project.
            let config = (guard == Builtin::ProtectPaths).then(|| json!({"rules": {"paths.outside": "ask"}}));
            target.add_builtin(guard, &Overrides { config: config.as_ref(), ..Overrides::default() })?;
            added.extend(target.entries_named(guard.name()).iter().map(Entry::placed));
        }
    }
    let mut plan = Plan::default();
    if added.is_empty() {
        return Ok(plan);
    }
    let editor = target.editor;
    if let Some(path) = receipt_path(stores) {
        let settings =
            Restorable { path: editor.path.clone(), before: editor.original.clone(), after: Digest::of(editor.text()) };
        let receipt = match receipt::read::<SetupReceipt>(&path) {
            Some(earlier) => SetupReceipt { version: VERSION, settings: None, added: [earlier.added, added].concat() },
            None => SetupReceipt { version: VERSION, settings: Some(settings), added },
        };
        plan.change.push(receipt::saving(&path, &receipt)?);
    }
    plan.push_edit(editor);
    Ok(plan)
}

/// Removes the entries that are still as [`adding`] wrote them. Broken settings are left alone.
pub fn removing(stores: &Stores) -> Result<Plan, AuthoringError> {
    let mut plan = Plan::default();
    let Some(path) = receipt_path(stores) else { return Ok(plan) };
    let Some(receipt) = receipt::read::<SetupReceipt>(&path) else { return Ok(plan) };
    let Ok(mut editor) = Editor::open(&stores.user_file()) else { return Ok(plan) };
    let mut unedited = editor.entries();
    unedited.retain(|entry| receipt.added.contains(&entry.placed()));
    if !unedited.is_empty() {
        unedited.into_iter().for_each(Entry::remove);
        if let Some(text) = receipt.settings.and_then(|settings| settings.original(editor.original.as_deref())) {
            editor.replace_all(text);
        }
        plan.push_edit(editor);
    }
    plan.change.push(Step::overwrite(&path, None, Access::PRIVATE)?);
    Ok(plan)
}

//! The guards that `setup` puts in the user's settings, and `uninstall` takes out again.
//!
//! A receipt names the entries that were added, so a hook that the user wrote or has edited since is never removed.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::plan::{Plan, placed};
use super::receipt::{Placed, Restorable};
use crate::base::{Digest, limits};
use crate::model::{Builtin, Source};
use crate::os::files::{self, Access};
use crate::store::Stores;
use crate::tools::authoring::AuthoringError;
use crate::tools::authoring::addition::Target;
use crate::tools::authoring::builtin::Overrides;
use crate::tools::change::Step;
use crate::tools::edit::{Editor, Entry};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct SetupReceipt {
    version: u32,
    /// `None` after a second `setup`, as the text from before that one holds what the first added.
    settings: Option<Restorable>,
    added: Vec<Placed>,
}

impl SetupReceipt {
    /// `None` if the state folder is refused.
    fn path(stores: &Stores) -> Option<PathBuf> {
        Some(stores.state().ok()?.path.join("setup.json"))
    }

    /// One that is damaged counts as missing.
    fn read(stores: &Stores) -> Option<Self> {
        let bytes = files::read_regular(&Self::path(stores)?, limits::COMPONENT_BYTES).ok()?;
        let receipt: Self = serde_json::from_slice(&bytes).ok()?;
        (receipt.version <= VERSION).then_some(receipt)
    }

    /// The step that replaces the receipt, or deletes it.
    fn saving(receipt: Option<&Self>, stores: &Stores) -> Result<Option<Step>, AuthoringError> {
        let text = receipt.map(|receipt| format!("{:#}\n", serde_json::to_value(receipt).unwrap_or_default()));
        let step = Self::path(stores).map(|path| Step::overwrite(&path, text.map(String::into_bytes), Access::PRIVATE));
        Ok(step.transpose()?)
    }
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
            added.extend(target.entries_named(guard.name()).iter().map(placed));
        }
    }
    let mut plan = Plan::default();
    if added.is_empty() {
        return Ok(plan);
    }
    let editor = target.editor;
    let settings =
        Restorable { path: editor.path.clone(), before: editor.original.clone(), after: Digest::of(editor.text()) };
    let receipt = match SetupReceipt::read(stores) {
        Some(earlier) => SetupReceipt { version: VERSION, settings: None, added: [earlier.added, added].concat() },
        None => SetupReceipt { version: VERSION, settings: Some(settings), added },
    };
    for step in SetupReceipt::saving(Some(&receipt), stores)?.into_iter().chain([editor.step()]) {
        plan.change.push(step);
    }
    plan.edits.push(editor);
    Ok(plan)
}

/// Removes the entries that are still as [`adding`] wrote them. Broken settings are left alone.
pub fn removing(stores: &Stores) -> Result<Plan, AuthoringError> {
    let mut plan = Plan::default();
    let (Some(receipt), Ok(mut editor)) = (SetupReceipt::read(stores), Editor::open(&stores.user_file())) else {
        return Ok(plan);
    };
    let mut unedited = editor.entries();
    unedited.retain(|entry| receipt.added.contains(&placed(entry)));
    if !unedited.is_empty() {
        unedited.into_iter().for_each(Entry::remove);
        let now = editor.original.as_ref().map(Digest::of);
        if let Some(settings) = receipt.settings.filter(|settings| Some(settings.after) == now) {
            editor.replace_all(settings.before);
        }
        plan.change.push(editor.step());
        plan.edits.push(editor);
    }
    if let Some(step) = SetupReceipt::saving(None, stores)? {
        plan.change.push(step);
    }
    Ok(plan)
}

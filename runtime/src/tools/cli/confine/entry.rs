//! Where a hook's `capabilities` and `without` are written: its own entry, or for a hosted hook the user's settings.

use serde_json::Value;

use super::super::Result;
use super::super::destination::SettingsFile;
use crate::base::text;
use crate::model::{Handler, Hook, Matcher};
use crate::runtime::Runtime;
use crate::settings::hosted::grants::{place_of, place_of_package};
use crate::tools::edit::{self, Editor, Entry};
use crate::tools::packages;

/// One key to set.
pub struct Key<'a> {
    pub hook: &'a Hook,
    pub level: Level,
    pub name: &'static str,
    pub value: Value,
}

/// Which of a hosted hook's two entries is meant. Any other hook has only its own.
#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    Own,
    Package,
}

/// The file that has the hook's keys.
fn file_of(hook: &Hook, runtime: &Runtime) -> SettingsFile {
    if hook.origin.hosted.is_some() {
        return SettingsFile::of_user(runtime.stores());
    }
    let stores = runtime.stores().at(&runtime.places_of(hook).root);
    SettingsFile { source: hook.origin.source, path: hook.origin.entry().file().to_owned(), stores }
}

/// Where in that file they are. `None` if they are on the hook's handlers.
fn pointer(hook: &Hook, level: Level, runtime: &Runtime) -> Option<String> {
    match (&hook.origin.pinned, level) {
        (Some(pinned), Level::Own) => Some(packages::entry::pointer(&pinned.name, Some(&hook.name))),
        (Some(pinned), Level::Package) => Some(packages::entry::pointer(&pinned.name, None)),
        (None, Level::Own) => Some(place_of(hook, runtime.stores())?.1),
        (None, Level::Package) => Some(place_of_package(hook, runtime.stores())?.1),
    }
}

/// `None` where an approved copy holds a hook that the file no longer does.
pub fn read(hook: &Hook, level: Level, runtime: &Runtime) -> Result<Option<Value>> {
    let editor = Editor::open(&file_of(hook, runtime).path)?;
    Ok(match pointer(hook, level, runtime) {
        Some(pointer) => holds(&editor, hook).then(|| editor.value().pointer(&pointer).cloned().unwrap_or_default()),
        None => entries_of(hook, &editor).last().map(Entry::value),
    })
}

/// Sets the keys of one package, all or none.
pub fn write(keys: &[Key<'_>], runtime: &Runtime) -> Result<()> {
    let Some(Key { hook, .. }) = keys.first() else { return Ok(()) };
    let file = file_of(hook, runtime);
    file.change(|target| {
        let editor = &target.editor;
        if !holds(editor, hook) {
            return Err(file.changed_meanwhile());
        }
        for Key { hook, level, name, value } in keys {
            match pointer(hook, *level, runtime) {
                Some(pointer) => editor.set_at(&format!("{pointer}/{name}"), value),
                None => entries_of(hook, editor).iter().for_each(|entry| edit::set(&entry.handler, name, value)),
            }
        }
        Ok(target.change())
    })
}

/// Whether the file still declares the hook, or pins its package. A hosted hook is declared elsewhere.
fn holds(editor: &Editor, hook: &Hook) -> bool {
    match &hook.origin.pinned {
        Some(pinned) => packages::entry::is_in(editor, pinned),
        None => hook.origin.hosted.is_some() || !entries_of(hook, editor).is_empty(),
    }
}

/// Each entry of the file that declares this hook.
fn entries_of(hook: &Hook, editor: &Editor) -> Vec<Entry> {
    let Handler::Command(handler) = &hook.handler else { return Vec::new() };
    let declares = |entry: &Entry| {
        let value = entry.value();
        let matcher = Matcher::new(&entry.matcher().unwrap_or_default());
        entry.event == hook.event
            && text::excerpt(&entry.name()) == hook.name
            && matcher.to_string() == hook.matcher.to_string()
            && value["command"] == handler.command
            && value["args"] == serde_json::json!(handler.args)
    };
    editor.entries().into_iter().filter(declares).collect()
}

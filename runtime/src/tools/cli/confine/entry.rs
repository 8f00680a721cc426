//! Where a hook's `capabilities` and `without` are written: its own entry, or for a hosted hook the user's settings.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::super::{Result, destination};
use crate::base::text;
use crate::model::{Handler, Hook, Matcher};
use crate::runtime::Runtime;
use crate::settings::hosted::grants::{place_of, place_of_package};
use crate::tools::change::{Change, Lock};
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

fn place(hook: &Hook, level: Level, runtime: &Runtime) -> Option<(PathBuf, String)> {
    if let Some(pinned) = &hook.origin.pinned {
        let own = (level == Level::Own).then_some(hook.name.as_str());
        return Some((pinned.entry.file().to_owned(), packages::entry::pointer(&pinned.name, own)));
    }
    match level {
        Level::Own => place_of(hook, runtime.stores()),
        Level::Package => place_of_package(hook, runtime.stores()),
    }
}

/// `None` where an approved copy holds a hook that the file no longer does.
pub fn read(hook: &Hook, level: Level, runtime: &Runtime) -> Result<Option<Value>> {
    if let Some((file, pointer)) = place(hook, level, runtime) {
        let editor = Editor::open(&file)?;
        return Ok(holds_package(&editor, hook).then(|| editor.value().pointer(&pointer).cloned().unwrap_or_default()));
    }
    Ok(entries_of(hook, &Editor::open(hook.origin.location.file())?).last().map(Entry::value))
}

/// Sets the keys of one package, all or none.
pub fn write(keys: &[Key<'_>], runtime: &Runtime) -> Result<()> {
    let Some(Key { hook, .. }) = keys.first() else { return Ok(()) };
    let mut change = Change::default();
    let stores = runtime.stores().at(&runtime.places_of(hook).root);
    let changed =
        |file: &Path| format!("{file:?} changed meanwhile, so it was left as it is; run the command again").into();
    if let Some((file, _)) = place(hook, Level::Own, runtime) {
        let lock = Lock::take(&[&file], runtime.stores())?;
        let editor = Editor::open(&file)?;
        if !holds_package(&editor, hook) {
            return Err(changed(&file));
        }
        for key in keys {
            if let Some((_, pointer)) = place(key.hook, key.level, runtime) {
                editor.set_at(&format!("{pointer}/{}", key.name), &key.value);
            }
        }
        change.push(editor.step());
        let settings = hook.origin.pinned.is_some().then_some((hook.origin.source, &editor));
        return destination::apply_keeping_trust(&change, settings, &lock, &stores);
    }
    let file = hook.origin.location.file();
    let lock = Lock::take(&[file], &stores)?;
    let editor = Editor::open(file)?;
    let entries = entries_of(hook, &editor);
    if entries.is_empty() {
        return Err(changed(file));
    }
    for entry in entries {
        for key in keys {
            edit::set(&entry.handler, key.name, &key.value);
        }
    }
    change.push(editor.step());
    destination::apply_keeping_trust(&change, Some((hook.origin.source, &editor)), &lock, &stores)
}

/// Whether the file still pins the hook's package, if it has one.
fn holds_package(editor: &Editor, hook: &Hook) -> bool {
    hook.origin.pinned.as_ref().is_none_or(|pinned| packages::entry::is_in(editor, pinned))
}

/// Each entry of the file that declares this hook.
fn entries_of(hook: &Hook, editor: &Editor) -> Vec<Entry> {
    let Handler::Command(handler) = &hook.handler else { return Vec::new() };
    let declares = |entry: &Entry| {
        let (value, matcher) = (entry.value(), Matcher::new(&entry.matcher().unwrap_or_default()));
        entry.event == hook.event
            && text::excerpt(&entry.name()) == hook.name
            && matcher.to_string() == hook.matcher.to_string()
            && value["command"] == handler.command
            && value["args"] == serde_json::json!(handler.args)
    };
    editor.entries().into_iter().filter(declares).collect()
}

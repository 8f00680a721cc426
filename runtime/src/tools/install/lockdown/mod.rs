//! Works out what `install --lockdown` writes in an agent's managed settings, and what its `uninstall` takes out.
//!
//! It needs no receipt: a JSON file is hookcell's alone, and in a shared TOML file each of hookcell's lines is marked.

mod marked_toml;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use hookcell_protocol::EventKind;
use serde_json::{Value, json};

use super::entry_script::Lookup;
use super::plan::Plan;
use super::{WiringError, entry};
use crate::agents::entry::is_own;
use crate::agents::hosting::Hosting;
use crate::agents::layout::Form;
use crate::agents::{Agent, file};
use crate::base::text;
use crate::model::{Diagnostic, Registering};
use crate::os::Places;
use crate::os::files::Access;
use crate::tools::change::Step;
use crate::tools::edit::{Editor, Entry};

/// Every user's agent must be able to read the file.
const FILE_MODE: u32 = 0o644;
const FOLDER_MODE: u32 = 0o755;

/// What hookcell adds to the managed settings.
pub(super) struct Additions {
    /// Each as a JSON pointer with its value.
    pins: Vec<(String, Value)>,
    /// Each event with its entry.
    entries: Vec<(&'static str, Value)>,
}

impl Additions {
    fn of(hosting: &Hosting, lookup: &Lookup) -> Self {
        let (agent, lockdown) = (hosting.agent, &hosting.lockdown);
        let mut pins = vec![(format!("/{}", lockdown.switch), true.into())];
        pins.extend(lockdown.pins.iter().map(|&(pointer, value)| (pointer.to_owned(), value.into())));
        let others = lockdown.managed_paths().into_iter().filter(|path| *path != lockdown.path());
        let others: Vec<Value> = others.filter_map(|path| file::read_value(&path).ok()?).collect();
        for pointer in
            lockdown.pinned_variables.iter().filter_map(|name| Some(format!("/{}/{name}", agent.controls.env_table?)))
        {
            // An administrator's own value pins it too.
            if others.iter().all(|settings| settings.pointer(&pointer).is_none()) {
                pins.push((pointer, "".into()));
            }
        }
        let usual = agent.events().map(|kind| (agent.event_name(kind), kind));
        // There is no telling which events the users' hooks are on. Like a notification, these hold up no tool call.
        let agent_only = agent.agent_only_events().filter(|event| event.registering != Registering::TakesOver);
        let events = usual.chain(agent_only.map(|event| (event.name, EventKind::Notification)));
        Self { pins, entries: events.map(|(name, kind)| (name, entry::handler(agent, kind, lookup))).collect() }
    }

    fn to_json(&self) -> String {
        let mut settings = json!({});
        for (pointer, value) in &self.pins {
            *pointer.split('/').skip(1).fold(&mut settings, |table, key| &mut table[key]) = value.clone();
        }
        for (event, handler) in &self.entries {
            settings["hooks"][event] = json!([{"hooks": [handler]}]);
        }
        format!("{settings:#}\n")
    }

    fn summary(&self, in_full: bool) -> Vec<String> {
        let mut lines: Vec<String> =
            self.pins.iter().map(|(pointer, value)| format!("+ {} = {value}", file::dotted(pointer))).collect();
        if in_full {
            lines.extend(self.entries.iter().map(|(event, handler)| format!("+ {event}: {handler}")));
        } else {
            lines.push(format!("+ a call to hookcell on each of {} events", self.entries.len()));
        }
        lines
    }
}

pub fn install(hosting: &Hosting, lookup: &Lookup, in_full: bool) -> Result<Plan, WiringError> {
    let (path, additions) = (hosting.lockdown.path(), Additions::of(hosting, lookup));
    let mut step = Step::overwrite(&path, None, Access { mode_if_new: FILE_MODE, ..Access::USUAL })?;
    let before = text::decode(step.before.as_deref().unwrap_or_default()).into_owned();
    for earlier in hosting.lockdown.handlers_in(&path) {
        check_replaceable(earlier.command(), &path, lookup)?;
    }
    let after = if file::is_toml(&path) { marked_toml::add(&before, &additions, &path)? } else { additions.to_json() };
    step.after = Some(after.into_bytes());

    let mut plan = Plan::default();
    plan.push(step, additions.summary(in_full));
    for other in hosting.lockdown.managed_paths().into_iter().filter(|other| *other != path) {
        let editor = Editor::open(&other)?;
        let comes_later = other.parent() == path.parent() && other > path;
        if comes_later && editor.value()[hosting.lockdown.switch] == false {
            let message = format!("it sets {} to false, which would undo the lock-down", hosting.lockdown.switch);
            return Err(Diagnostic::about_file(&other, message, "remove that").into());
        }
        // The agent runs every managed entry, and a second one would run each hook twice.
        let mut earlier = editor.entries();
        earlier.retain(|entry| is_own(&entry.command(), hosting.agent));
        if !earlier.is_empty() {
            earlier.iter().try_for_each(|entry| check_replaceable(&entry.command(), &other, lookup))?;
            earlier.into_iter().for_each(Entry::remove);
            plan.push(editor.step(), vec!["- hookcell's entries, which the lock-down replaces".into()]);
        }
    }
    Ok(plan)
}

fn check_replaceable(earlier: &str, file: &Path, lookup: &Lookup) -> Result<(), Diagnostic> {
    entry::check_removable(earlier, file)?;
    let Some(flag) = entry::dropped_flag(earlier, lookup) else { return Ok(()) };
    let message = format!("its entries pass {flag} to hookcell, which installing would drop");
    Err(Diagnostic::about_file(file, message, "pass it again, or uninstall first"))
}

pub fn uninstall(hosting: &Hosting) -> Result<Plan, WiringError> {
    let path = hosting.lockdown.path();
    // Nothing says who made the folder.
    let mut step = Step { own_folders: 0, ..Step::overwrite(&path, None, Access::USUAL)? };
    if file::is_toml(&path) {
        let before = text::decode(step.before.as_deref().unwrap_or_default());
        let kept = marked_toml::remove(&before);
        if kept == before {
            return Ok(Plan::default());
        }
        step.after = (!kept.is_empty()).then(|| kept.into_bytes());
    }
    let mut plan = Plan::default();
    plan.push(step, vec!["- the lock-down, and hookcell's entries".into()]);
    Ok(plan)
}

/// For an agent that cannot be told to run only managed hooks: the managed file in which hookcell is registered.
pub fn managed_file(agent: &Agent, places: &Places) -> Option<PathBuf> {
    let managed = agent.folders.managed.as_ref().filter(|_| !matches!(agent.layout.form, Form::Plugin(_)))?;
    let path = managed.overriding_paths(places).pop()?;
    Some(if file::has_extension(&path, "d") { path.join("hookcell.json") } else { path })
}

/// Undoes a strict umask, under which other users' agents would not see the lock-down.
pub fn open_to_all(made: &[PathBuf]) -> std::io::Result<()> {
    for name in made {
        fs::set_permissions(name, Permissions::from_mode(if name.is_dir() { FOLDER_MODE } else { FILE_MODE }))?;
    }
    Ok(())
}

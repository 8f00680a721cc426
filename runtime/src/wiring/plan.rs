//! Works out what `install` or `uninstall` would change, so that it can be shown before it is done.

use std::path::Path;

use serde_json::Value;

use super::receipt::{Imported, Placed, Receipt, Restorable};
use super::{WiringError, entry, import};
use crate::agents::Agent;
use crate::digest::Digest;
use crate::settings::edit::{self, Editor, Entry};
use crate::store::Stores;

pub struct Plan {
    /// In the order of saving: a hook that moves is in both files for a moment, never in neither.
    pub edits: Vec<Editor>,
    pub moved: usize,
    /// The hooks that do not move, each with the reason.
    pub left: Vec<String>,
    receipt: Receipt,
}

/// One of an agent's files, and the hookcell settings file of the same reach.
pub struct Wiring<'a> {
    pub agent: &'a Agent,
    pub file: &'a Path,
    pub own_file: &'a Path,
    pub stores: &'a Stores,
}

fn placed(entry: &Entry) -> Placed {
    Placed { event: entry.event.clone(), matcher: entry.matcher(), handler: entry.value() }
}

fn append(editor: &Editor, placed: &Placed) -> Result<(), WiringError> {
    Ok(editor.append(&placed.event, placed.matcher.as_deref(), &placed.handler)?)
}

impl Wiring<'_> {
    fn is_own(&self, entry: &Entry) -> bool {
        entry.value()["command"].as_str().is_some_and(|command| entry::is_own(command, self.agent))
    }

    pub fn install(&self, binary: &Path, imports: bool) -> Result<Plan, WiringError> {
        let theirs = Editor::open(self.file)?;
        let mut plan = self.empty_plan()?;
        for &event in self.agent.events {
            let (name, handler) = (self.agent.event_name(event), entry::handler(self.agent, event, binary));
            let mut present = theirs
                .entries()
                .into_iter()
                .filter(|entry| entry.event == name && self.is_own(entry))
                .collect::<Vec<_>>();
            // Kept in its place if it can be, as Codex ties its approval to that.
            let is_plain = |entry: &Entry| {
                entry.matcher().is_none()
                    && entry.value().as_object().is_some_and(|keys| keys.len() <= 3 && !keys.contains_key("async"))
            };
            match present.iter().position(is_plain).map(|at| present.remove(at)) {
                Some(kept) => handler
                    .as_object()
                    .into_iter()
                    .flatten()
                    .for_each(|(key, value)| edit::set(&kept.handler, key, value)),
                None => theirs.append(name, None, &handler)?,
            }
            present.into_iter().for_each(Entry::remove);
        }
        if imports {
            let ours = Editor::open(self.own_file)?;
            let calls_hookcell = |entry: &Entry| {
                entry.value()["command"]
                    .as_str()
                    .is_some_and(|command| command.contains(" dispatch") && command.contains("hookcell"))
            };
            for entry in theirs.entries().into_iter().filter(|entry| !self.is_own(entry) && !calls_hookcell(entry)) {
                match import::translate(&entry, self.agent, &self.stores.places) {
                    Ok(to) => {
                        append(&ours, &to)?;
                        plan.receipt.imported.push(Imported { from: placed(&entry), to });
                        plan.moved += 1;
                        entry.remove();
                    }
                    Err(reason) => plan.left.push(format!("{} on {}: {reason}", entry.name(), entry.event)),
                }
            }
            plan.edits.extend((plan.moved > 0).then_some(ours));
        }
        plan.edits.extend(theirs.is_changed().then_some(theirs));
        for editor in &plan.edits {
            let was_known = plan.receipt.files.iter().any(|file| file.path == editor.path);
            let earlier = plan.receipt.take_original(&editor.path, editor.original.as_deref());
            let is_pristine =
                !was_known && editor.original.as_ref().is_none_or(|text| !entry::is_own(text, self.agent));
            let before = earlier.or(is_pristine.then(|| editor.original.clone()));
            let after = Digest::of(editor.text());
            plan.receipt.files.extend(before.map(|before| Restorable { path: editor.path.clone(), before, after }));
        }
        Ok(plan)
    }

    pub fn uninstall(&self) -> Result<Plan, WiringError> {
        let mut plan = self.empty_plan()?;
        let mut receipt = std::mem::take(&mut plan.receipt);
        let mut editors = vec![Editor::open(self.file)?];
        if !receipt.imported.is_empty() {
            editors.push(Editor::open(self.own_file)?);
        }
        let unchanged: Vec<String> = editors.iter().map(Editor::text).collect();
        for Imported { from, to } in &receipt.imported {
            match editors[1].entries().into_iter().rfind(|entry| placed(entry) == *to) {
                Some(entry) => {
                    entry.remove();
                    append(&editors[0], from)?;
                    plan.moved += 1;
                }
                None => plan.left.push(format!(
                    "{} on {}: it has been changed or removed since",
                    Value::to_string(&from.handler["command"]),
                    from.event
                )),
            }
        }
        editors[0].entries().into_iter().filter(|entry| self.is_own(entry)).for_each(Entry::remove);
        for (mut editor, unchanged) in editors.into_iter().zip(unchanged) {
            if editor.text() != unchanged {
                let original = receipt.take_original(&editor.path, editor.original.as_deref());
                original.into_iter().filter(|_| plan.left.is_empty()).for_each(|text| editor.replace_all(text));
                plan.edits.push(editor);
            }
        }
        Ok(plan)
    }

    fn empty_plan(&self) -> Result<Plan, WiringError> {
        Ok(Plan {
            edits: Vec::new(),
            moved: 0,
            left: Vec::new(),
            receipt: Receipt::read(self.agent, self.file, self.stores)?,
        })
    }

    /// The receipt is on disk whenever there is something to undo.
    pub fn carry_out(&self, plan: &Plan) -> Result<(), WiringError> {
        let write_receipt = || plan.receipt.write(self.agent, self.file, self.stores);
        if !plan.receipt.imported.is_empty() {
            write_receipt()?;
        }
        plan.edits.iter().try_for_each(Editor::save)?;
        Ok(write_receipt()?)
    }
}

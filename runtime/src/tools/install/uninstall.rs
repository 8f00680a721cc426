//! Works out what `uninstall` would change.
//!
//! It needs nothing but the agent's file, as it is the way out when all else is broken. It never deletes the last
//! copy of a hook.

use super::WiringError;
use super::plan::{Plan, Wiring, placed};
use super::receipt::{Imported, Placed, ReceiptFiles};
use crate::agents::layout::Form;
use crate::os::files::{self, Access};
use crate::tools::edit::{self, Editor, Entry};

impl Wiring<'_> {
    pub fn uninstall(&self) -> Result<Plan, WiringError> {
        if !matches!(self.agent.layout.form, Form::Groups) {
            return self.uninstall_from_text();
        }
        let mut plan = Plan::default();
        let mut theirs = Editor::open(self.file)?;
        theirs.access = Access { mode_if_new: 0o600, ..Access::USUAL };
        let receipt_files = ReceiptFiles::of(self);
        let mut receipt = receipt_files.read();
        let mut ours = self.editable_settings();
        let (their_text, our_text) = (theirs.text(), ours.as_ref().map(Editor::text));
        let present: Vec<Placed> = theirs.entries().iter().map(placed).collect();

        let mut removed = Vec::new();
        for imported in &receipt.imported {
            let is_back_already = present.contains(&imported.from);
            let Some(comments) = take_out(imported, ours.as_mut(), &theirs, &mut plan)? else {
                removed.extend((!is_back_already).then(|| imported.clone()));
                continue;
            };
            if !is_back_already {
                let Placed { event, matcher, handler } = &imported.from;
                theirs.append_commented(event, matcher.as_deref(), handler, &comments)?;
            }
        }
        theirs.entries().into_iter().filter(|entry| self.is_own(entry)).for_each(Entry::remove);

        if theirs.text() != their_text {
            plan.edits.push(theirs);
        }
        plan.edits.extend(ours.filter(|ours| Some(ours.text()) != our_text));
        if plan.edits.is_empty() {
            return Ok(Plan::default());
        }
        for editor in &mut plan.edits {
            let original = receipt.take_original(&editor.path, editor.original.as_deref());
            if let Some(text) = original.filter(|_| removed.is_empty()) {
                editor.replace_all(text);
            }
            plan.change.push(editor.step());
        }
        if !removed.is_empty() {
            let hooks: Vec<String> = removed.iter().map(describe).collect();
            let step = receipt_files.setting_aside(removed)?;
            for hook in hooks {
                plan.left.push(format!("{hook}: it is no longer in hookcell's settings; {:?} keeps a copy", step.path));
            }
            plan.change.push(step);
        }
        for step in receipt_files.deleting() {
            plan.change.push(step);
        }
        Ok(plan)
    }

    /// `None` if hookcell's settings are gone, broken or read-only. Then every imported hook goes back.
    fn editable_settings(&self) -> Option<Editor> {
        files::check_writable(&files::resolve(self.own_file)).ok()?;
        let editor = Editor::open(self.own_file).ok()?;
        let has_text = editor.original.as_ref().is_some_and(|text| !text.trim().is_empty());
        has_text.then_some(editor)
    }
}

/// Takes a hook out of hookcell's settings, and returns the comments that go back with it.
///
/// `None` if the user has removed the hook.
fn take_out(
    imported: &Imported,
    ours: Option<&mut Editor>,
    theirs: &Editor,
    plan: &mut Plan,
) -> Result<Option<Vec<String>>, WiringError> {
    let edits_stay =
        format!("your edits to {}, if any: the agent gets the original, and hookcell's file stays", describe(imported));
    let Some(ours) = ours else {
        plan.left.push(edits_stay);
        return Ok(Some(imported.comments.clone()));
    };
    let to = &imported.to;
    let mut namesakes = ours.entries();
    namesakes.retain(|entry| entry.event == to.event && entry.value()["command"] == to.handler["command"]);
    if namesakes.is_empty() {
        return Ok(None);
    }
    let is_confined = namesakes.iter().any(|entry| !entry.value()["capabilities"].is_null());
    let Some(entry) = namesakes.into_iter().rfind(|entry| placed(entry) == *to) else {
        if is_confined {
            let hook = describe(imported);
            plan.left.push(format!("the sandbox of {hook}: the agent gets the original, and runs it unsandboxed"));
        }
        plan.left.push(edits_stay);
        return Ok(Some(imported.comments.clone()));
    };
    let comments = ours.take(entry);
    // Some agents drop a whole file over a comment, so a file that never had one gets none.
    if imported.comments.is_empty() && theirs.comments().is_empty() {
        ours.add_comments(None, &comments)?;
        return Ok(Some(Vec::new()));
    }
    let added_since = edit::without(comments, &imported.comments);
    Ok(Some([imported.comments.clone(), added_since].concat()))
}

fn describe(imported: &Imported) -> String {
    format!("{} on {}", imported.from.handler["command"], imported.from.event)
}

//! Works out what `uninstall` would change.
//!
//! It needs nothing but the agent's file, as it is the way out when all else is broken. It never deletes the last
//! copy of a hook.

use std::collections::{HashMap, HashSet};

use super::plan::{Plan, Wiring, key_of};
use super::receipt::{Imported, ReceiptFiles};
use super::{WiringError, entry};
use crate::os::files::{self, Access};
use crate::tools::edit::{self, Editor, Entry};

impl Wiring<'_> {
    pub fn uninstall(&self) -> Result<Plan, WiringError> {
        if !self.agent.layout.can_import() {
            return self.uninstall_from_text();
        }
        let mut plan = Plan::default();
        let mut theirs = Editor::open(&self.file)?;
        theirs.access = Access { mode_if_new: 0o600, ..Access::USUAL };
        let receipt_files = ReceiptFiles::of(self);
        let mut receipt = receipt_files.read();
        let mut ours = self.editable_settings();
        let (their_text, our_text) = (theirs.text(), ours.as_ref().map(Editor::text));
        let present = theirs.placed();
        let present: HashSet<_> = present.iter().map(key_of).collect();

        let taken = take_out(&receipt.imported, ours.as_mut(), &theirs, &mut plan)?;
        let (mut removed, mut returning) = (Vec::new(), Vec::new());
        for (imported, comments) in receipt.imported.iter().zip(&taken) {
            match comments {
                _ if present.contains(&key_of(&imported.from)) => {}
                Some(comments) => returning.push((&imported.from, comments.as_slice())),
                None => removed.push(imported.clone()),
            }
        }
        theirs.append_commented(returning)?;
        for own in theirs.entries().into_iter().filter(|entry| self.is_own(entry)) {
            entry::check_removable(&own.command(), &self.file)?;
            own.remove();
        }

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
            let mut step = editor.step();
            if editor.path == self.file {
                step.own_folders = receipt.made_folders;
            }
            plan.change.push(step);
        }
        if !removed.is_empty() {
            let hooks: Vec<String> = removed.iter().map(describe).collect();
            let step = receipt_files.setting_aside(removed)?;
            for hook in hooks {
                plan.left.push(format!("{hook}: it is no longer in hookcell's settings; {:?} keeps a copy", step.path));
            }
            plan.change.push(step);
        }
        plan.change.extend(receipt_files.deleting());
        Ok(plan)
    }

    /// `None` if hookcell's settings are gone, broken or read-only. Then every imported hook goes back.
    fn editable_settings(&self) -> Option<Editor> {
        files::check_writable(&files::resolve(&self.own_file)).ok()?;
        let editor = Editor::open(&self.own_file).ok()?;
        let has_text = editor.original.as_ref().is_some_and(|text| !text.trim().is_empty());
        has_text.then_some(editor)
    }
}

/// The entries of hookcell's settings that have one event and one command.
#[derive(Default)]
struct Namesakes {
    left: usize,
    is_confined: bool,
}

/// Takes the hooks out of hookcell's settings, and returns the comments that go back with each.
///
/// `None` for a hook that the user has removed.
fn take_out(
    hooks: &[Imported],
    ours: Option<&mut Editor>,
    theirs: &Editor,
    plan: &mut Plan,
) -> Result<Vec<Option<Vec<String>>>, WiringError> {
    let edits_stay = |imported| {
        format!("your edits to {}, if any: the agent gets the original, and hookcell's file stays", describe(imported))
    };
    let mut returning: Vec<_> = hooks.iter().map(|imported| Some(imported.comments.clone())).collect();
    let Some(ours) = ours else {
        plan.left.extend(hooks.iter().map(edits_stay));
        return Ok(returning);
    };
    let entries = ours.entries();
    let present = ours.placed();
    let mut unedited: HashMap<_, Vec<usize>> = HashMap::new();
    let mut by_command: HashMap<_, Namesakes> = HashMap::new();
    for (position, hook) in present.iter().enumerate() {
        unedited.entry(key_of(hook)).or_default().push(position);
        let namesakes = by_command.entry((&hook.event, &hook.handler["command"])).or_default();
        namesakes.left += 1;
        namesakes.is_confined |= !hook.handler["capabilities"].is_null();
    }
    // For each entry that goes, its index in `hooks`.
    let mut owners = vec![None; entries.len()];
    for (index, imported @ Imported { to, .. }) in hooks.iter().enumerate() {
        let namesakes = by_command.entry((&to.event, &to.handler["command"])).or_default();
        if let Some(position) = unedited.get_mut(&key_of(to)).and_then(Vec::pop) {
            owners[position] = Some(index);
            namesakes.left -= 1;
        } else if namesakes.left == 0 {
            returning[index] = None;
        } else {
            if namesakes.is_confined {
                let hook = describe(imported);
                plan.left.push(format!("the sandbox of {hook}: the agent gets the original, and runs it unsandboxed"));
            }
            plan.left.push(edits_stay(imported));
        }
    }
    let (owners, going): (Vec<usize>, Vec<Entry>) =
        owners.into_iter().zip(entries).filter_map(|(owner, entry)| Some((owner?, entry))).unzip();
    // Some agents drop a whole file over a comment, so a file that never had one gets none.
    let takes_comments = !theirs.comments().is_empty() || hooks.iter().any(|hook| !hook.comments.is_empty());
    let mut staying = Vec::new();
    for (index, comments) in owners.into_iter().zip(edit::take_all(going)) {
        let added_since = edit::without(comments, &hooks[index].comments);
        match &mut returning[index] {
            Some(comments) if takes_comments => comments.extend(added_since),
            _ => staying.extend(added_since),
        }
    }
    ours.add_comments(None, &staying)?;
    Ok(returning)
}

fn describe(imported: &Imported) -> String {
    format!("{} on {}", imported.from.handler["command"], imported.from.event)
}

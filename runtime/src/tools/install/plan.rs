//! Works out what `install` would change, so that it can be shown before it is done.

use std::collections::{HashMap, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use hookcell_protocol::EventKind;
use serde_json::Value;

use super::WiringError;
use super::entry;
use super::entry_script::Lookup;
use super::import::{self, Stays};
use super::other_files;
use super::receipt::{Imported, Placed, Receipt, ReceiptFiles, Restorable};
use crate::agents::Agent;
use crate::agents::entry::DispatchCommand;
use crate::agents::entry::is_own;
use crate::agents::layout::Form;
use crate::agents::registered::Registered;
use crate::agents::{file, registered};
use crate::base::{Digest, limits};
use crate::model::{AgentEvent, Diagnostic, Registering, Source};
use crate::os::files::{self, Access};
use crate::settings::{self, Settings, Withheld};
use crate::store::Stores;
use crate::tools::change::{Change, Step};
use crate::tools::edit::{self, Editor, Entry};
use crate::trust::Policies;

#[derive(Default)]
pub struct Plan {
    /// In the order of saving: a hook that moves is in both files for a moment, never in neither.
    pub edits: Vec<Editor>,
    /// The other files that change, each with a line for each change.
    pub others: Vec<(PathBuf, Vec<String>)>,
    /// A line for each setting that is pinned.
    pub pinned: Vec<String>,
    /// The edits and the receipt.
    pub change: Change,
    pub moved: usize,
    /// The hooks that do not move, each with the reason.
    pub left: Vec<String>,
}

impl Plan {
    /// Adds a step, if it changes anything. Its lines show nothing else of the file, which may hold secrets.
    pub(super) fn push(&mut self, step: Step, lines: Vec<String>) {
        if step.before != step.after {
            self.others.push((step.path.clone(), lines));
            self.change.push(step);
        }
    }

    fn leave(&mut self, entry: &Entry, obstacle: &Stays) {
        self.left.push(format!("{} on {}: {obstacle}", entry.name(), entry.event));
    }
}

/// One of an agent's files, and the hookcell settings file of the same reach.
pub struct Wiring<'a> {
    pub agent: &'a Agent,
    pub file: &'a Path,
    pub own_file: &'a Path,
    pub stores: &'a Stores,
}

pub(super) fn placed(entry: &Entry) -> Placed {
    Placed { event: entry.event.clone(), matcher: entry.matcher(), handler: entry.value() }
}

/// What two placed hooks are equal by, for looking one up.
pub(super) fn key_of(hook: &Placed) -> (&str, Option<&str>, &Value) {
    (&hook.event, hook.matcher.as_deref(), &hook.handler)
}

/// Text that moves from `source` must not get more readers in `target`.
fn access_for_move(source: &Path, target: &Path) -> Access {
    let source = files::resolve(source);
    let Ok(metadata) = source.metadata() else { return Access::PRIVATE };
    let mut own_folders = source.ancestors().skip(1).take_while(|folder| !target.starts_with(folder));
    if own_folders.any(|folder| folder.metadata().is_ok_and(|folder| folder.mode() & 0o001 == 0)) {
        return Access::PRIVATE;
    }
    let has_same_group = target.metadata().is_ok_and(|target| target.gid() == metadata.gid());
    let for_others = metadata.mode() & 0o007;
    let for_group = if has_same_group { metadata.mode() & 0o070 } else { for_others << 3 };
    Access { kept_bits: 0o700 | for_group | for_others, ..Access::PRIVATE }
}

impl Wiring<'_> {
    pub(super) fn is_own(&self, entry: &Entry) -> bool {
        is_own(&entry.command(), self.agent)
    }

    pub fn install(&self, lookup: &Lookup, imports: bool) -> Result<Plan, WiringError> {
        if !matches!(self.agent.layout.form, Form::Groups) {
            return self.install_in_text(lookup, imports);
        }
        let theirs = Editor::open(self.file)?;
        file::require_distinct_keys(&theirs.document())?;
        let receipt_files = ReceiptFiles::of(self);
        let (mut plan, mut receipt) = (Plan::default(), receipt_files.read());
        let had_imports = !receipt.imported.is_empty();
        let was_wired = theirs.entries().iter().any(|entry| self.is_own(entry));
        // Read first, as hookcell's entries could take a full file over its limit.
        let candidates = if imports { self.candidates(&theirs)? } else { Vec::new() };
        for event in self.agent.events() {
            self.register(&theirs, self.agent.event_name(event), &entry::handler(self.agent, event, lookup), lookup)?;
        }
        for &(pointer, value) in self.agent.layout.pins.iter().filter(|_| matches!(lookup, Lookup::Managed(..))) {
            if theirs.value().pointer(pointer) != Some(&value.into()) {
                theirs.set_at(pointer, &value.into());
                plan.pinned.push(format!("{} is set to {value}", pointer[1..].replace('/', ".")));
            }
        }
        if imports {
            self.import(candidates, &theirs.value(), &mut plan, &mut receipt)?;
        }
        for event in self.agent_only_events_in_use(&plan) {
            // Like a notification, such an event holds up no tool call.
            self.register(&theirs, event, &entry::handler(self.agent, EventKind::Notification, lookup), lookup)?;
        }
        if theirs.is_changed() {
            plan.edits.push(theirs);
        }
        if plan.edits.is_empty() {
            return Ok(plan);
        }
        for editor in &plan.edits {
            let was_changed_before = if editor.path == self.file { was_wired } else { had_imports };
            let mut before = receipt.take_original(&editor.path, editor.original.as_deref());
            if before.is_none() && !was_changed_before {
                before = Some(editor.original.clone());
            }
            if let Some(before) = before {
                receipt.files.push(Restorable { path: editor.path.clone(), before, after: Digest::of(editor.text()) });
            }
        }
        // The receipt is on the disk whenever there is something to undo.
        for step in receipt_files.saving(&receipt)?.into_iter().chain(plan.edits.iter().map(Editor::step)) {
            plan.change.push(step);
        }
        Ok(plan)
    }

    /// The agent's agent-only events that have a hook in hookcell's settings, once the plan is carried out.
    fn agent_only_events_in_use(&self, plan: &Plan) -> Vec<&'static str> {
        let entries_of = |path: &Path| Editor::open(path).map(|editor| editor.entries().iter().map(placed).collect());
        let in_own_file: Vec<Placed> = match plan.edits.iter().find(|editor| editor.path == self.own_file) {
            Some(ours) => ours.entries().iter().map(placed).collect(),
            None => entries_of(self.own_file).unwrap_or_default(),
        };
        let in_project = self.stores.project_files().into_iter().filter_map(|(_, file)| entries_of(&file).ok());
        let in_project: Vec<Placed> = in_project.flatten().collect();
        let policies = &mut Settings::default();
        Policies::read(&[], self.stores, policies);

        let agent = self.agent;
        let is_used = |event: &&AgentEvent| {
            let is_on_it = |hook: &Placed| {
                hook.event == event.name && hook.handler.get("agent").is_none_or(|meant| meant == agent.name)
            };
            let is_used_elsewhere =
                in_project.iter().any(is_on_it) || policies.hooks.iter().any(|hook| hook.event == event.name);
            // One project's hook must not take the agent's own work from it in all the others.
            in_own_file.iter().any(is_on_it) || (is_used_elsewhere && event.registering != Registering::TakesOver)
        };
        agent.agent_only_events().filter(is_used).map(|event| event.name).collect()
    }

    /// Leaves the event with exactly one entry. One that is there keeps its place, as Codex ties its approval to that.
    fn register(&self, theirs: &Editor, name: &str, handler: &Value, lookup: &Lookup) -> Result<(), WiringError> {
        let mut present: Vec<Entry> =
            theirs.entries().into_iter().filter(|entry| entry.event == name && self.is_own(entry)).collect();
        for entry in &present {
            self.check_flags(name, &entry.command(), lookup)?;
        }
        let is_whole = |entry: &Entry| entry::limiting_key(&entry.group_value(), &entry.value()).is_none();
        match present.iter().position(is_whole).map(|at| present.remove(at)) {
            Some(kept) => {
                for (key, value) in handler.as_object().into_iter().flatten() {
                    edit::set(&kept.handler, key, value);
                }
            }
            None => theirs.append(name, None, handler)?,
        }
        present.into_iter().for_each(Entry::remove);
        Ok(())
    }

    pub(super) fn check_flags(&self, event: &str, command: &str, lookup: &Lookup) -> Result<(), Diagnostic> {
        let Some(flag) = entry::dropped_flag(command, lookup) else {
            return Ok(());
        };
        let message = format!("its entry for {event} passes {flag} to hookcell, which installing would drop");
        Err(Diagnostic::about_file(self.file, message, "keep the entry as it is, or remove it first"))
    }

    /// The agent's hooks that do more than call hookcell.
    fn candidates(&self, theirs: &Editor) -> Result<Vec<(Entry, Registered)>, WiringError> {
        let registered = registered::handlers(&theirs.document(), &Form::Groups)?;
        let mut by_place: HashMap<_, _> = registered
            .into_iter()
            .filter(|found| DispatchCommand::parse(&found.line()).is_none_or(|call| call.does_more))
            .map(|found| ((found.event.clone(), found.place), found))
            .collect();
        let others = theirs.entries().into_iter().filter(|entry| !self.is_own(entry));
        Ok(others
            .filter_map(|entry| by_place.remove(&(entry.event.clone(), entry.place)).map(|found| (entry, found)))
            .collect())
    }

    fn import(
        &self,
        candidates: Vec<(Entry, Registered)>,
        file: &Value,
        plan: &mut Plan,
        receipt: &mut Receipt,
    ) -> Result<(), WiringError> {
        let mut ours = Editor::open(self.own_file)?;
        ours.access = access_for_move(self.file, self.own_file);
        let mut read = Settings::default();
        let would_not_run =
            (Policies::read(&[], self.stores, &mut read).require_sandbox().then_some(Withheld::Unsandboxed))
                .or(read.central.is_required().then_some(Withheld::Unapproved));
        // A hook is in both files if the agent's has been restored from a backup or by git.
        let present = settings::file::read(&ours.document(), Source::User, self.stores)
            .map_or(Vec::new(), |declared| declared.hooks);
        let (mut moving, mut moves) = (Vec::new(), Vec::new());
        for (entry, found) in candidates {
            match import::translate(&found, file, self.agent, self.stores) {
                Ok(_) if let Some(why) = &would_not_run => plan.leave(&entry, &Stays::Policy(why.clone())),
                Ok(to) => {
                    moves.push((placed(&entry), to));
                    moving.push(entry);
                }
                Err(obstacle) => plan.leave(&entry, &obstacle),
            }
        }
        plan.moved = moves.len();

        let known: HashSet<_> = receipt.imported.iter().map(|earlier| key_of(&earlier.to)).collect();
        let has_namesake = import::has_namesake_in(&present, self.stores);
        let still_there = receipt.imported.iter().filter(|earlier| has_namesake(&earlier.to));
        let (present_from, present_to): (HashSet<_>, HashSet<_>) =
            still_there.map(|earlier| (key_of(&earlier.from), key_of(&earlier.to))).unzip();
        let mut added = Vec::new();
        for ((from, to), comments) in moves.into_iter().zip(edit::take_all(moving)) {
            if !present_from.contains(&key_of(&from)) && !present_to.contains(&key_of(&to)) {
                added.push(Imported { from, to, comments });
            }
        }
        ours.append_commented(added.iter().map(|hook| (&hook.to, hook.comments.as_slice())))?;
        if present.len() + added.len() > limits::HOOKS_PER_FILE || ours.text().len() > limits::SETTINGS_BYTES {
            let message = "with the imported hooks it would be too large to load";
            return Err(
                Diagnostic::about_file(self.own_file, message, "remove some, or install without --import").into()
            );
        }
        added.retain(|hook| !known.contains(&key_of(&hook.to)));
        receipt.imported.extend(added);
        plan.left.extend(other_files::hooks_in(self));
        if plan.moved > 0 && ours.is_changed() {
            plan.edits.push(ours);
        }
        Ok(())
    }
}

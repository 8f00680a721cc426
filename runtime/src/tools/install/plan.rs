//! Works out what `install` would change, so that it can be shown before it is done.

use std::path::{Path, PathBuf};

use hookcell_protocol::EventKind;
use serde_json::Value;

use super::entry_script::Lookup;
use super::receipt::ReceiptFiles;
use super::{WiringError, entry};
use crate::agents::entry::is_own;
use crate::agents::{Agent, file};
use crate::model::{AgentEvent, Diagnostic, Registering, Source};
use crate::settings::Settings;
use crate::settings::agent_handler::Placed;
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

    pub(super) fn push_edit(&mut self, editor: Editor) {
        self.change.push(editor.step());
        self.edits.push(editor);
    }
}

/// One of an agent's files, and the hookcell settings file of the same reach.
pub struct Wiring<'a> {
    pub agent: &'static Agent,
    pub file: PathBuf,
    pub own_file: PathBuf,
    /// Whose `own_file` is.
    pub source: Source,
    pub stores: &'a Stores,
    /// `file` and the folders above it, as far as they did not exist. A lock makes the folders, so this is from before.
    pub missing: Vec<PathBuf>,
}

/// The names on the way to a file, and the file, that do not exist yet.
pub fn missing_names(file: &Path) -> Vec<PathBuf> {
    file.ancestors().take_while(|name| !name.exists()).map(PathBuf::from).collect()
}

/// What two placed hooks are equal by, for looking one up.
pub(super) fn key_of(hook: &Placed) -> (&str, Option<&str>, &Value) {
    (&hook.event, hook.matcher.as_deref(), &hook.handler)
}

impl<'a> Wiring<'a> {
    pub fn new(
        agent: &'static Agent,
        file: PathBuf,
        (source, own_file): (Source, PathBuf),
        stores: &'a Stores,
    ) -> Self {
        Self { agent, missing: missing_names(&file), file, own_file, source, stores }
    }

    /// With the user's own settings.
    pub fn of_user(agent: &'static Agent, file: PathBuf, stores: &'a Stores) -> Self {
        Self::new(agent, file, (Source::User, stores.user_file()), stores)
    }

    pub(super) fn is_own(&self, entry: &Entry) -> bool {
        is_own(&entry.command(), self.agent)
    }

    pub fn install(&self, lookup: &Lookup, imports: bool) -> Result<Plan, WiringError> {
        if !self.agent.layout.can_import() {
            return self.install_in_text(lookup, imports);
        }
        let theirs = Editor::open(&self.file)?;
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
                plan.pinned.push(format!("{} is set to {value}", file::dotted(pointer)));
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
            receipt.note(&editor.path, editor.original.as_deref(), !was_changed_before, &editor.text());
        }
        // The receipt is on the disk whenever there is something to undo.
        plan.change.extend(receipt_files.saving(&receipt)?);
        plan.change.extend(plan.edits.iter().map(Editor::step));
        Ok(plan)
    }

    /// The agent's agent-only events that have a hook in hookcell's settings, once the plan is carried out.
    fn agent_only_events_in_use(&self, plan: &Plan) -> Vec<&'static str> {
        let hooks_in = |path: &Path| Editor::open(path).map_or(Vec::new(), |editor| editor.placed());
        let ours = plan.edits.iter().find(|editor| editor.path == self.own_file);
        let in_own_file = ours.map_or_else(|| hooks_in(&self.own_file), Editor::placed);
        let in_project: Vec<Placed> = self.stores.project_files().iter().flat_map(|(_, file)| hooks_in(file)).collect();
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
            self.check_replaceable(name, &entry.command(), lookup)?;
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

    /// Refuses to replace an entry that has more to it than the new one.
    pub(super) fn check_replaceable(&self, event: &str, command: &str, lookup: &Lookup) -> Result<(), Diagnostic> {
        entry::check_removable(command, &self.file)?;
        let Some(flag) = entry::dropped_flag(command, lookup) else { return Ok(()) };
        let message = format!("its entry for {event} passes {flag} to hookcell, which installing would drop");
        Err(Diagnostic::about_file(&self.file, message, "keep the entry as it is, or remove it first"))
    }
}

//! `install` and `uninstall` for the files that do not have the form of hookcell's own settings.

use super::WiringError;
use super::entry;
use super::entry_script::Lookup;
use super::forms::{TextEdit, tables};
use super::plan::{Plan, Wiring};
use super::receipt::{ReceiptFiles, Restorable};
use crate::agents::entry::is_own;
use crate::agents::file::{AgentFile, Tier};
use crate::agents::layout::Form;
use crate::agents::registered::Registered;
use crate::base::Digest;
use crate::tools::edit;

impl Wiring<'_> {
    pub(super) fn install_in_text(&self, lookup: &Lookup, imports: bool) -> Result<Plan, WiringError> {
        let (agent, mut plan) = (self.agent, Plan::default());
        let mut edit = TextEdit::open(self.file)?;
        let (present, others) = self.own_and_other_hooks()?;
        for hook in &present {
            self.check_flags(&hook.event, hook.command(), lookup)?;
        }
        for hook in others.iter().filter(|_| imports) {
            let (command, title) = (hook.command(), agent.title);
            plan.left.push(format!("{command} on {}: hookcell cannot import hooks from {title}", hook.event));
        }
        let handler = |&event| (agent.event_name(event), entry::handler(agent, event, lookup));
        let handlers: Vec<_> = agent.events.iter().map(handler).collect();
        let (before, after) = (lines(&present), handlers.iter().map(|(event, new)| format!("{event}: {new}")));
        let after: Vec<String> = after.collect();
        edit.summary.extend(edit::without(before.clone(), &after).iter().map(|line| format!("- {line}")));
        edit.summary.extend(edit::without(after, &before).iter().map(|line| format!("+ {line}")));
        // A plugin also has code, which may be an older hookcell's.
        if !edit.summary.is_empty() || matches!(agent.layout.form, Form::Plugin(_)) {
            edit.set_entries(&agent.layout.form, agent, &handlers)?;
        }
        if edit.text == edit.original {
            return Ok(plan);
        }

        let receipt_files = ReceiptFiles::of(self);
        let mut receipt = receipt_files.read();
        let known = receipt.take_original(self.file, edit.original.as_deref());
        if let Some(before) = known.or_else(|| present.is_empty().then(|| edit.original.clone())) {
            let after = Digest::of(edit.text.as_deref().unwrap_or_default());
            receipt.files.push(Restorable { path: self.file.to_owned(), before, after });
        }
        for step in receipt_files.saving(&receipt)? {
            plan.change.push(step);
        }
        plan.add_text(edit);
        Ok(plan)
    }

    pub(super) fn uninstall_from_text(&self) -> Result<Plan, WiringError> {
        let mut plan = Plan::default();
        let mut edit = TextEdit::open(self.file)?;
        let (present, _) = self.own_and_other_hooks()?;
        if present.is_empty() {
            return Ok(plan);
        }
        edit.summary = lines(&present).iter().map(|line| format!("- {line}")).collect();
        let receipt_files = ReceiptFiles::of(self);
        match receipt_files.read().take_original(self.file, edit.original.as_deref()) {
            Some(original) => edit.replace_all(original),
            None => edit.set_entries(&self.agent.layout.form, self.agent, &[])?,
        }
        plan.add_text(edit);
        for step in receipt_files.deleting() {
            plan.change.push(step);
        }
        Ok(plan)
    }

    /// Adds to the plan the setting that closes the agent's gap, if it has one.
    pub fn harden(&self, plan: &mut Plan) -> Result<(), WiringError> {
        let Some(gap) = &self.agent.layout.gap else { return Ok(()) };
        let mut edit = TextEdit::open(&self.agent.user_folder(&self.stores.places).join(gap.file))?;
        let text = edit.original.as_deref().unwrap_or_default();
        edit.text = Some(tables::with_flag(&edit.path, text, gap.feature, false)?);
        if edit.text != edit.original {
            edit.summary.push(format!("+ [{}] {} = false", gap.feature.0, gap.feature.1));
            plan.add_text(edit);
        }
        Ok(())
    }

    fn own_and_other_hooks(&self) -> Result<(Vec<Registered>, Vec<Registered>), WiringError> {
        let file = AgentFile::read(self.file.to_owned(), Tier::User, &self.agent.layout.form)?;
        let hooks = file.into_iter().flat_map(|file| file.hooks);
        Ok(hooks.partition(|hook| hook.group.is_null() && is_own(hook.command(), self.agent)))
    }
}

impl Plan {
    fn add_text(&mut self, edit: TextEdit) {
        self.change.push(edit.step());
        self.texts.push(edit);
    }
}

fn lines(hooks: &[Registered]) -> Vec<String> {
    hooks.iter().map(|hook| format!("{}: {}", hook.event, hook.handler)).collect()
}

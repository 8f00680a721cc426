//! `install` and `uninstall` for the files that do not have the form of hookcell's own settings.

use super::entry_script::Lookup;
use super::forms::{TextFile, tables};
use super::plan::{Plan, Wiring};
use super::receipt::ReceiptFiles;
use super::{WiringError, entry};
use crate::agents::entry::is_own;
use crate::agents::file::{AgentFile, Tier};
use crate::agents::layout::Form;
use crate::agents::registered::Registered;
use crate::tools::change::Step;
use crate::tools::edit;

impl Wiring<'_> {
    pub(super) fn install_in_text(&self, lookup: &Lookup, imports: bool) -> Result<Plan, WiringError> {
        let (agent, mut plan) = (self.agent, Plan::default());
        let file = TextFile::open(&self.file)?;
        let (present, others) = self.own_and_other_hooks()?;
        for hook in &present {
            self.check_replaceable(&hook.event, hook.command(), lookup)?;
        }
        for hook in others.iter().filter(|_| imports) {
            let (command, title) = (hook.command(), agent.title);
            plan.left.push(format!("{command} on {}: hookcell cannot import hooks from {title}", hook.event));
        }
        let handler = |event| (agent.event_name(event), entry::handler(agent, event, lookup));
        let handlers: Vec<_> = agent.events().map(handler).collect();
        let new: Vec<String> = handlers.iter().map(|(event, new)| format!("{event}: {new}")).collect();
        let summary = edit::differences(&lines(&present), &new);
        // A plugin also has code, which may be an older hookcell's.
        if summary.is_empty() && !matches!(agent.layout.form, Form::Plugin(_)) {
            return Ok(plan);
        }
        let text = file.with_entries(agent, &handlers)?;
        if text == file.text {
            return Ok(plan);
        }
        let receipt_files = ReceiptFiles::of(self);
        let mut receipt = receipt_files.read();
        receipt.note(&self.file, file.text.as_deref(), present.is_empty(), text.as_deref().unwrap_or_default());
        plan.change.extend(receipt_files.saving(&receipt)?);
        plan.push(file.saving(text), summary);
        Ok(plan)
    }

    pub(super) fn uninstall_from_text(&self) -> Result<Plan, WiringError> {
        let mut plan = Plan::default();
        let file = TextFile::open(&self.file)?;
        let (present, _) = self.own_and_other_hooks()?;
        if present.is_empty() {
            return Ok(plan);
        }
        present.iter().try_for_each(|hook| entry::check_removable(hook.command(), &self.file))?;
        let receipt_files = ReceiptFiles::of(self);
        let mut receipt = receipt_files.read();
        let text = match receipt.take_original(&self.file, file.text.as_deref()) {
            Some(original) => original,
            None => file.with_entries(self.agent, &[])?,
        };
        let step = Step { own_folders: receipt.made_folders, ..file.saving(text) };
        plan.push(step, edit::differences(&lines(&present), &[]));
        plan.change.extend(receipt_files.deleting());
        Ok(plan)
    }

    /// Adds to the plan the setting that closes the agent's gap, if it has one.
    pub fn harden(&self, plan: &mut Plan) -> Result<(), WiringError> {
        let Some(gap) = &self.agent.layout.gap else { return Ok(()) };
        let path = self.agent.user_folder(&self.stores.places).join(gap.file);
        let file = TextFile::open(&path)?;
        let text = tables::with_flag(&file, gap.feature, false)?;
        plan.push(file.saving(Some(text)), vec![format!("+ [{}] {} = false", gap.feature.0, gap.feature.1)]);
        Ok(())
    }

    fn own_and_other_hooks(&self) -> Result<(Vec<Registered>, Vec<Registered>), WiringError> {
        let file = AgentFile::read(self.file.clone(), Tier::User, &self.agent.layout.form)?;
        let hooks = file.into_iter().flat_map(|file| file.hooks);
        Ok(hooks.partition(|hook| hook.group.is_null() && is_own(hook.command(), self.agent)))
    }
}

fn lines(hooks: &[Registered]) -> Vec<String> {
    hooks.iter().map(|hook| format!("{}: {}", hook.event, hook.handler)).collect()
}

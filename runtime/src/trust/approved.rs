//! The hooks of an approved state: exactly those that were shown, tied to the bytes that were shown.

use std::collections::HashSet;
use std::io;
use std::path::Path;
use std::sync::Arc;

use hookcell_protocol::{EventKind, Grant};

use super::Approvals;
use super::approval::{self, Approval};
use crate::agents::{self, Agent};
use crate::model::{Blocking, Document, Handler, Hook, InvalidHandler, ModuleCode, Package, Seal, Source};

impl Approvals {
    /// The state that these hooks and their files are in, if it is an approved one.
    pub(super) fn matching(&self, hooks: &[Hook], source: Source) -> Option<&Approval> {
        // Comparing takes digests of all the hooks.
        self.of(source).next()?;
        Approval::find(self.in_force(source).into_iter().chain(self.of(source)), hooks, &self.folder.stores)
    }

    /// What the copy of the settings file declares, read as the file at `path`.
    pub(super) fn declared_in(&self, approval: &Approval, path: &Path) -> io::Result<Vec<Hook>> {
        let text = String::from_utf8(self.read_copy(approval.text)?).map_err(io::Error::other)?;
        match self.folder.read(&Document::new(path, text), approval.source) {
            Ok(declared) if declared.hooks.len() == approval.files.len() => Ok(declared.hooks),
            _ => Err(io::Error::other("its approved copy no longer loads")),
        }
    }

    /// The hooks of that copy, ready to run.
    pub(super) fn hooks_of(&self, approval: &Approval, path: &Path) -> io::Result<Vec<Hook>> {
        let mut hooks = self.declared_in(approval, path)?;
        keep_invalid_from_running(&mut hooks, approval);
        Ok(self.sealed(hooks, approval))
    }

    /// Ties each hook to the bytes that were approved.
    pub(super) fn sealed(&self, mut hooks: Vec<Hook>, approval: &Approval) -> Vec<Hook> {
        let state = &self.folder.stores.places.state;
        for (hook, seals) in hooks.iter_mut().zip(&approval.files) {
            if let Handler::Wasm(handler) = &mut hook.handler {
                Arc::make_mut(handler).module.code = match seals.values().flatten().next() {
                    Some(&Seal { sha256: digest, .. }) => {
                        ModuleCode::Approved { copy: state.join(self.copy_name(digest)), digest }
                    }
                    None => ModuleCode::MissingWhenApproved,
                };
            }
            hook.package = Package::sealed(seals.clone());
            hook.origin.reviewed = Some(approval.reviewed());
        }
        hooks
    }

    /// The guards and redactors of the newest approval that the older `state`, whose hooks are `in_force`, lacks.
    ///
    /// A stash or a switch of branch must not drop them: the guard itself may have advised it.
    pub(super) fn newer_guards(&self, state: &Approval, in_force: &[Hook], path: &Path) -> io::Result<Vec<Hook>> {
        let Some(newest) = self.newest(state.source).filter(|newest| newest.id != state.id) else {
            return Ok(Vec::new());
        };
        let fingerprint =
            |hook: &Hook| (approval::meaning(hook).to_string(), hook.handler.as_wasm().map(|wasm| wasm.module.clone()));
        let known: HashSet<_> = in_force.iter().map(fingerprint).collect();
        let mut hooks = self.hooks_of(newest, path)?;
        hooks.retain(|hook| may_protect(hook) && !known.contains(&fingerprint(hook)));
        Ok(hooks)
    }
}

/// Whether it can stop something, or take something out of a tool's result.
fn may_protect(hook: &Hook) -> bool {
    let is_agents_gate =
        |agent: &&Agent| agent.habits.event(&hook.event).is_some_and(|event| event.blocking == Blocking::Gate);
    match EventKind::from_name(&hook.event) {
        // A package may hold a guard.
        _ if matches!(hook.handler, Handler::Invalid(_)) => hook.origin.pinned.is_some(),
        Some(EventKind::PostToolUse) => !hook.background && hook.lacks(&Grant::Rewrite).is_none(),
        Some(kind) if kind.is_gate() => true,
        _ => agents::ALL.iter().any(is_agents_gate),
    }
}

/// This hookcell may accept an entry that the one which showed it did not.
pub(super) fn keep_invalid_from_running(hooks: &mut [Hook], approval: &Approval) {
    for (index, hook) in hooks.iter_mut().enumerate() {
        if approval.invalid.contains_key(&index) && !matches!(hook.handler, Handler::Invalid(_)) {
            let message = "it was approved as an entry that does not run";
            let problem = hook.origin.location.error(message, "review it with `hookcell trust`");
            let declared_type = hook.kind().to_owned();
            hook.handler = Handler::Invalid(InvalidHandler { declared_type, problem, blocks_tools: false });
        }
    }
}

//! The hooks of an approved state: exactly those that were shown, tied to the bytes that were shown.

use std::collections::HashSet;
use std::io;
use std::path::Path;
use std::sync::Arc;

use hookcell_protocol::EventKind;

use super::approval::{self, Approval};
use super::project_file;
use super::{Approvals, seal};
use crate::model::{Document, Handler, Hook, InvalidHandler, ModuleCode, Package, Seal, Source};
use crate::store::Stores;

impl Approvals {
    /// The state that these hooks and their files are in, if it is an approved one.
    pub(super) fn matching(&self, hooks: &[Hook], source: Source, stores: &Stores) -> Option<&Approval> {
        let (entries, invalid) = (approval::entries(hooks), approval::invalid_entries(hooks));
        let mut candidates = self.in_force(source).into_iter().chain(self.of(source));
        candidates.find(|approval| {
            approval.entries == entries
                && approval.invalid.as_ref().is_none_or(|approved| *approved == invalid)
                && approval.files.len() == hooks.len()
                && hooks
                    .iter()
                    .enumerate()
                    .all(|(index, hook)| seal::all_hold(hook, &approval.seals(index, hook, stores), stores))
        })
    }

    /// Reads the hooks from the copy of the settings file.
    pub(super) fn hooks_of(&self, approval: &Approval, path: &Path, stores: &Stores) -> io::Result<Vec<Hook>> {
        let text = String::from_utf8(self.read_copy(approval.text, stores)?).map_err(io::Error::other)?;
        let mut hooks = match project_file::read(&Document::new(path, text), approval.source, stores) {
            Ok(declared) if declared.hooks.len() == approval.files.len() => declared.hooks,
            _ => return Err(io::Error::other("its approved copy no longer loads")),
        };
        if approval::entries(&hooks) != approval.entries {
            for (index, hook) in hooks.iter_mut().enumerate() {
                if was_invalid(approval, index, hook) {
                    keep_from_running(hook);
                }
            }
        }
        Ok(self.sealed(hooks, approval, stores))
    }

    /// Ties each hook to the bytes that were approved.
    pub(super) fn sealed(&self, mut hooks: Vec<Hook>, approval: &Approval, stores: &Stores) -> Vec<Hook> {
        for (index, hook) in hooks.iter_mut().enumerate() {
            let seals = approval.seals(index, hook, stores);
            if let Handler::Wasm(handler) = &mut hook.handler {
                Arc::make_mut(handler).module.code = match seals.values().flatten().next() {
                    Some(&Seal { sha256: digest, .. }) => {
                        ModuleCode::Approved { copy: stores.places.state.join(self.copy_name(digest)), digest }
                    }
                    None => ModuleCode::MissingWhenApproved,
                };
            }
            hook.package = Package::sealed(seals);
        }
        hooks
    }

    /// The gates' hooks of the newest approval that the older `state`, whose hooks are `in_force`, lacks.
    ///
    /// A stash or a switch of branch must not drop them: the guard itself may have advised it.
    pub(super) fn newer_guards(
        &self,
        state: &Approval,
        in_force: &[Hook],
        path: &Path,
        stores: &Stores,
    ) -> io::Result<Vec<Hook>> {
        let Some(newest) = self.newest(state.source).filter(|newest| newest.id != state.id) else {
            return Ok(Vec::new());
        };
        let fingerprint =
            |hook: &Hook| (approval::meaning(hook).to_string(), hook.handler.as_wasm().map(|wasm| wasm.module.clone()));
        let known: HashSet<_> = in_force.iter().map(fingerprint).collect();
        let mut hooks = self.hooks_of(newest, path, stores)?;
        hooks.retain(|hook| {
            let is_on_gate = EventKind::from_name(&hook.event).is_some_and(EventKind::is_gate);
            is_on_gate && !matches!(hook.handler, Handler::Invalid(_)) && !known.contains(&fingerprint(hook))
        });
        Ok(hooks)
    }
}

/// For a copy that this hookcell reads otherwise than the one that showed it.
fn was_invalid(approval: &Approval, index: usize, hook: &Hook) -> bool {
    if let Some(invalid) = &approval.invalid {
        return invalid.contains_key(&index);
    }
    // Version 1 ran unsandboxed commands, and components, whose module it always sealed.
    let is_plain_command = matches!(hook.handler, Handler::Command(_)) && hook.rules.sandbox.is_none();
    !is_plain_command && approval.files[index].is_empty()
}

fn keep_from_running(hook: &mut Hook) {
    if matches!(hook.handler, Handler::Invalid(_)) {
        return;
    }
    let problem =
        hook.origin.location.error("it was approved as an entry that does not run", "review it with `hookcell trust`");
    hook.handler =
        Handler::Invalid(InvalidHandler { declared_type: hook.kind().to_owned(), problem, blocks_tools: false });
}

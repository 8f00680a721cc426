//! Turns version 1 of approvals into today's. No other code knows of it.
//!
//! Version 1 named a repository after its path, kept no identity, did not note what an invalid entry said, and pinned
//! files that a command only names. Where nothing may or can be written, the result is used from memory.

use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::approval::{self, Approval};
use super::identity::Present;
use super::record::{self, ApprovalList, CheckoutRecord};
use super::{Approvals, ProjectFolder, seal};
use crate::base::Digest;
use crate::model::{Handler, Hook, Seals, Source};
use crate::os::{Places, files, git};
use crate::store::versioned;

/// A file of version 2 may still hold approvals of version 1.
#[derive(Deserialize)]
struct OldRepository {
    approvals: Vec<Map<String, Value>>,
}

/// The key of the project's approvals. Those that are still named after its path are moved there first.
pub(super) fn repository_key(present: &Present<'_>) -> io::Result<Digest> {
    let old_key = old_key(present);
    let stores = &present.folder.stores;
    let old_file = stores.places.state.join(record::repository_file(old_key));
    if files::is_missing(&old_file)? {
        return Ok(present.key());
    }
    if stores.reads_only {
        return Ok(old_key);
    }
    present.claim();
    let key = present.key();
    let state = &stores.state()?.dir;
    let moved = state.rename(record::repository_folder(old_key), state, record::repository_folder(key));
    // Another process may have moved them first. On a read-only disk they stay, and still count.
    let have_stayed = moved.is_err() && !files::is_missing(&old_file)?;
    Ok(if have_stayed { old_key } else { key })
}

fn old_key(present: &Present<'_>) -> Digest {
    let path = in_main_worktree(present).unwrap_or_else(|| present.folder.root().to_owned());
    record::path_key(present.folder.settings_folder(), &path.components().collect::<PathBuf>())
}

fn in_main_worktree(present: &Present<'_>) -> Option<PathBuf> {
    let checkout = present.checkout.as_ref()?;
    let inside = present.folder.root().strip_prefix(&checkout.top).ok()?;
    let Some(main) = checkout.main_top() else {
        return Some(checkout.shared_folder.join("worktrees/.shared").join(inside));
    };
    // A repository speaks only for its own folders, not for another repository that lies inside it.
    let same_folder = main.join(inside);
    let holder = same_folder.ancestors().find(|folder| git::is_checkout(folder))?;
    (holder == main).then_some(same_folder)
}

/// Ties a record that has no identity to the repository that is there now.
pub(super) fn checkout(old: &CheckoutRecord, present: &Present<'_>) -> io::Result<CheckoutRecord> {
    Ok(CheckoutRecord {
        repository: if old.repository == old_key(present) { repository_key(present)? } else { old.repository },
        in_force: old.in_force.clone(),
        identity: Some(present.identity()),
        newest_local: old.in_force.get(&Source::Local).copied(),
    })
}

/// Reads a repository's file that is not in today's form, and writes it back in that form.
pub(super) fn repository(file: &str, approvals: &Approvals) -> io::Result<ApprovalList> {
    let stores = &approvals.folder.stores;
    let state = stores.state()?;
    // A dispatch does not wait for the lock: whoever holds it writes today's form too.
    let lock = if stores.reads_only { None } else { state.open_shared(record::LOCK).ok() };
    let mut may_write = lock.as_ref().is_some_and(|lock| lock.try_lock().is_ok());
    let Some(old) = versioned::read::<OldRepository>(state, file, record::VERSION)? else {
        return Ok(ApprovalList::default());
    };
    let mut record = ApprovalList::default();
    for mut fields in old.approvals {
        let is_old = !fields.contains_key("invalid");
        fields.entry("invalid").or_insert(json!({}));
        let mut approval: Approval =
            serde_json::from_value(fields.into()).map_err(|cause| versioned::damage(state, file, &cause))?;
        if is_old {
            match approvals.declared_in(&approval, Path::new("")) {
                Ok(hooks) => upgrade(&mut approval, &hooks, &approvals.folder),
                // The copy may be readable again later.
                Err(_) => may_write = false,
            }
        }
        record.approvals.push(approval);
    }
    if may_write {
        let _ = versioned::write(state, file, record::VERSION, &record);
    }
    Ok(record)
}

/// `hooks` are those of the approved copy, as this hookcell reads it.
fn upgrade(approval: &mut Approval, hooks: &[Hook], folder: &ProjectFolder) {
    let is_read_as_then = approval::entries(hooks) == approval.entries;
    for (index, (hook, seals)) in hooks.iter().zip(&mut approval.files).enumerate() {
        // Version 1 ran only unsandboxed commands, and components, whose module it always sealed.
        let is_plain_command = matches!(hook.handler, Handler::Command(_)) && hook.rules.sandbox.is_none();
        let was_invalid = if is_read_as_then {
            matches!(hook.handler, Handler::Invalid(_))
        } else {
            !is_plain_command && seals.is_empty()
        };
        if was_invalid {
            approval.invalid.insert(index, approval::spelling(hook));
        }
        release_named_files(hook, seals, &folder.stores.places);
    }
}

fn release_named_files(hook: &Hook, seals: &mut Seals, places: &Places) {
    let Handler::Command(handler) = &hook.handler else { return };
    let scripts = seal::script_names(handler, places);
    seals.retain(|name, seal| {
        // A file that is gone now, as on another branch, may have been code.
        let may_be_code = seal.is_some_and(|seal| seal.executable || !seal::path_of(name, places).exists());
        may_be_code || scripts.contains(name)
    });
}

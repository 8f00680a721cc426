//! One approved state of one settings file.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use hookcell_protocol::{Capabilities, Capability};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::seal;
use crate::base::Digest;
use crate::model::{Handler, Hook, Seals, Source, jsonc};
use crate::store::Stores;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Approval {
    /// Of all the fields but `text`, `unpinned` and `by_policy`. It is the same on every machine.
    pub id: Digest,
    pub source: Source,
    /// See [`entries`].
    pub entries: Digest,
    /// One for each hook, in order.
    pub files: Vec<Seals>,
    /// Names the stored copy of the settings file.
    pub text: Digest,
    /// See [`invalid_entries`].
    pub invalid: BTreeMap<usize, Digest>,
    /// See [`lenient_guards`].
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub lenient: BTreeSet<usize>,
    /// What the user has left out of `files`.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub unpinned: BTreeSet<Unpinned>,
    /// A policy approved it, and the user did not.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_policy: bool,
}

/// A file that one command only reads. Another command may run it, so for that one it is pinned again.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Unpinned {
    pub file: String,
    pub command: String,
}

impl Approval {
    pub fn new(source: Source, hooks: &[Hook], files: Vec<Seals>, text: Digest) -> Self {
        let entries = entries(hooks);
        let invalid = invalid_entries(hooks);
        let lenient = lenient_guards(hooks);
        // Users keep digests in their CI, so the later parts count only where they hold something.
        let parts = match (invalid.is_empty(), lenient.is_empty()) {
            (true, true) => serde_json::to_string(&(source, entries, &files)),
            (false, true) => serde_json::to_string(&(source, entries, &files, &invalid)),
            (_, false) => serde_json::to_string(&(source, entries, &files, &invalid, &lenient)),
        };
        let id = Digest::of(parts.expect("these types serialise"));
        Self { id, source, entries, files, text, invalid, lenient, unpinned: BTreeSet::new(), by_policy: false }
    }

    /// The same state without those of its files that are `unpinned`. `self` must hold all the files of its `hooks`.
    pub(super) fn leaving_out(&self, unpinned: &BTreeSet<Unpinned>, hooks: &[Hook]) -> Self {
        let mut kept = self.files.clone();
        let mut left_out = BTreeSet::new();
        for (index, script) in self.scripts(hooks).into_iter().filter(|(_, script)| unpinned.contains(script)) {
            kept[index].remove(&script.file);
            left_out.insert(script);
        }
        Self { unpinned: left_out, ..Self::new(self.source, hooks, kept, self.text) }
    }

    /// The files of its commands, each with the place of its hook.
    pub(super) fn scripts(&self, hooks: &[Hook]) -> Vec<(usize, Unpinned)> {
        let mut scripts = Vec::new();
        for (index, hook) in hooks.iter().enumerate() {
            if let Handler::Command(handler) = &hook.handler {
                let files = self.files[index].keys();
                scripts.extend(files.map(|file| (index, Unpinned { file: file.clone(), command: handler.line() })));
            }
        }
        scripts
    }

    /// The first of `approvals` that is of these hooks, with their files as they are under the root of `stores`.
    pub(super) fn find<'a>(
        approvals: impl IntoIterator<Item = &'a Self>,
        hooks: &[Hook],
        stores: &Stores,
    ) -> Option<&'a Self> {
        Self::of_entries(approvals, hooks).find(|approval| approval.with_changed_files(hooks, stores).next().is_none())
    }

    /// Those of `approvals` that are of these hooks, whatever has become of their files.
    pub(super) fn of_entries<'a>(
        approvals: impl IntoIterator<Item = &'a Self>,
        hooks: &[Hook],
    ) -> impl Iterator<Item = &'a Self> {
        let entries = entries(hooks);
        let invalid = invalid_entries(hooks);
        let lenient = lenient_guards(hooks);
        // An approval of 0.2.0 does not list the lenient ones, but it is of this very text.
        let is_same_text = |approval: &Self| {
            hooks.first().is_some_and(|hook| Digest::of(&hook.origin.location.document.text) == approval.text)
        };
        approvals.into_iter().filter(move |approval| {
            approval.entries == entries
                && approval.invalid == invalid
                && (approval.lenient == lenient || is_same_text(approval))
                && approval.files.len() == hooks.len()
        })
    }

    /// Those of its `hooks` whose files are no longer as they were.
    pub(super) fn with_changed_files<'a>(&self, hooks: &'a [Hook], stores: &Stores) -> impl Iterator<Item = &'a Hook> {
        let sealed = hooks.iter().zip(&self.files);
        sealed.filter(|(hook, seals)| seal::broken(hook, seals, stores).is_some()).map(|(hook, _)| hook)
    }
}

/// What each entry that does not run says, by its place. A later hookcell may accept it, and it must not run then.
fn invalid_entries(hooks: &[Hook]) -> BTreeMap<usize, Digest> {
    let invalid = hooks.iter().enumerate().filter(|(_, hook)| matches!(hook.handler, Handler::Invalid(_)));
    invalid.map(|(index, hook)| (index, spelling(hook))).collect()
}

/// The places of the commands on tool gates that spell out `"onFailure": "continue"`: hindered, they do not ask.
fn lenient_guards(hooks: &[Hook]) -> BTreeSet<usize> {
    hooks.iter().enumerate().filter(|(_, hook)| hook.is_lenient_guard()).map(|(index, _)| index).collect()
}

/// Those of `hooks` that do something else than all of `kept`.
pub(super) fn other_than(kept: &[Hook], mut hooks: Vec<Hook>) -> Vec<Hook> {
    let known: HashSet<String> = kept.iter().map(|hook| meaning(hook).to_string()).collect();
    hooks.retain(|hook| known.is_empty() || !known.contains(&meaning(hook).to_string()));
    hooks
}

/// The digest of an entry's text, without its comments and layout.
pub fn spelling(hook: &Hook) -> Digest {
    Digest::of(jsonc::compact(&hook.origin.location))
}

/// The digest of what the hooks do. Comments, layout and the agent's other settings have no part in it.
pub fn entries(hooks: &[Hook]) -> Digest {
    Digest::of(hooks.iter().map(meaning).collect::<Value>().to_string())
}

/// Approvals hold a digest of this, so a change to it would withdraw them all.
pub fn meaning(hook: &Hook) -> Value {
    let handler = match &hook.handler {
        Handler::Command(handler) => match hook.capabilities() {
            None => json!([handler.command, handler.args, handler.env]),
            Some(capabilities) => json!([handler.command, handler.args, handler.env, granted(capabilities)]),
        },
        Handler::Wasm(handler) => {
            let granted = hook.capabilities().map(granted);
            json!([handler.module.spelled, handler.module.pin, handler.config, granted, handler.memory_mb])
        }
        Handler::Builtin(handler) => json!([handler.guard.name(), handler.config]),
        Handler::Invalid(invalid) => json!(invalid.blocks_tools),
    };
    let mut meaning = json!([
        hook.event,
        hook.matcher.to_string(),
        hook.condition.as_ref().map(|condition| &condition.source),
        hook.name,
        hook.timeout.as_nanos().to_string(),
        hook.on_failure,
        hook.background,
        hook.mode,
        hook.kind(),
        handler,
    ]);
    // A later key adds to the list only where it is used.
    if let Some(parts) = meaning.as_array_mut() {
        parts.extend(hook.parallel.then(|| json!({"parallel": true})));
        parts.extend(hook.agent.map(|agent| json!({"agent": agent})));
        parts.extend(hook.origin.pinned.as_ref().map(|pinned| json!({"package": jsonc::compact(&pinned.entry)})));
        if !hook.rules.without.entries().is_empty() {
            parts.push(json!({"without": hook.rules.without}));
        }
    }
    meaning
}

fn granted(capabilities: &Capabilities) -> Vec<Value> {
    let mut values = Vec::new();
    for &key in Capability::ALL {
        match key {
            // Every approval has a place for each of these. A later key may add one only where it grants something.
            Capability::Read
            | Capability::Write
            | Capability::Hide
            | Capability::Env
            | Capability::Approve
            | Capability::Rewrite => values.push(capabilities.value(key)),
            Capability::Net | Capability::Exec | Capability::Export => {
                if capabilities.entries(key).next().is_some() {
                    values.push(json!({key.name(): capabilities.value(key)}));
                }
            }
        }
    }
    values
}

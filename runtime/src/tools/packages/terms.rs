//! What a package asks for, and what its entry grants: one list, which can be compared and shown line by line.

use std::collections::BTreeSet;

use hookcell_protocol::{Capabilities, Grant};
use indexmap::IndexSet;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::model::{Diagnostic, Handler, Hook, Pinned, Without, jsonc};
use crate::settings::capabilities::{CapabilityKeys, default_grants};

/// Nobody would read a longer request.
const MOST_ENTRIES: usize = 2000;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Term {
    Grant(Grant),
    /// For the hooks of this name, or for all.
    Without {
        hook: Option<String>,
        entry: String,
    },
}

pub type Terms = IndexSet<Term>;

/// The keys of a handler that are part of its package's request.
#[derive(Deserialize)]
struct Asked {
    capabilities: Option<CapabilityKeys>,
    without: Option<Without>,
}

impl Term {
    pub fn without(hook: Option<&str>, entry: &str) -> Self {
        Self::Without { hook: hook.map(String::from), entry: entry.to_owned() }
    }

    pub fn as_grant(&self) -> Option<&Grant> {
        match self {
            Self::Grant(grant) => Some(grant),
            Self::Without { .. } => None,
        }
    }

    /// Whether it only takes something away from the package.
    pub fn narrows(&self) -> bool {
        matches!(self, Self::Grant(Grant::Hide(_)))
    }
}

pub fn of_entry(pinned: &Pinned) -> Terms {
    let mut terms = of_grants(&pinned.sandbox.capabilities);
    terms.extend(pinned.without.entries().iter().map(|entry| Term::without(None, entry)));
    for (hook, own) in &pinned.own_without {
        terms.extend(own.entries().iter().map(|entry| Term::without(Some(hook), entry)));
    }
    terms
}

/// What a package that asks for nothing starts from.
pub fn usual() -> Terms {
    of_grants(&default_grants())
}

fn of_grants(granted: &Capabilities) -> Terms {
    granted.grants().iter().cloned().map(Term::Grant).collect()
}

/// What these hooks, as their author wrote them, ask for together. `None` if they are scripts that say nothing.
///
/// What only some do without stays theirs, so that it cannot blind a guard beside them.
pub fn requested_by(hooks: &[Hook]) -> Result<Option<Terms>, Diagnostic> {
    let mut terms = Terms::new();
    let mut scripts = Vec::new();
    let mut has_request = false;
    let mut entries = 0;
    for hook in hooks.iter().filter(|hook| matches!(hook.handler, Handler::Command(_) | Handler::Wasm(_))) {
        let location = &hook.origin.location;
        let asked: Asked = serde_json::from_str(&jsonc::compact(location)).map_err(|cause| {
            location.error(format!("bad \"capabilities\" or \"without\": {cause}"), "ask the package's author")
        })?;
        let granted = asked.capabilities.as_ref();
        let without = asked.without.as_ref();
        entries += granted.map_or(0, |keys| keys.0.grants().len()) + without.map_or(0, |own| own.entries().len());
        if entries > MOST_ENTRIES {
            let message =
                format!("the package's \"capabilities\" and \"without\" have more than {MOST_ENTRIES} entries");
            return Err(location.error(message, "ask the package's author"));
        }
        has_request |= asked.capabilities.is_some() || asked.without.is_some();
        let unasked = if hook.handler.as_wasm().is_some() { Capabilities::default() } else { default_grants() };
        terms.extend(of_grants(&asked.capabilities.map_or(unasked, |keys| keys.0)));
        if matches!(hook.handler, Handler::Command(_)) {
            scripts.push((hook.name.as_str(), asked.without.unwrap_or_default()));
        }
    }
    for (name, without) in &scripts {
        for entry in without.entries() {
            let is_shared = scripts.iter().all(|(_, other)| other.has(entry));
            terms.insert(Term::without((!is_shared).then_some(*name), entry));
        }
    }
    Ok((has_request || scripts.is_empty()).then_some(terms))
}

pub fn capabilities(terms: &Terms) -> Capabilities {
    terms.iter().filter_map(Term::as_grant).cloned().collect()
}

/// The entries of one hook's own `without`, or with `None`, of the one that all share.
pub fn without<'a>(terms: &'a Terms, of: Option<&str>) -> Vec<&'a str> {
    let entries = terms.iter().filter_map(|term| match term {
        Term::Without { hook, entry } if hook.as_deref() == of => Some(entry.as_str()),
        _ => None,
    });
    entries.collect()
}

/// What single hooks do without, as an entry spells it under `hooks`.
pub fn of_single_hooks(terms: &Terms) -> Map<String, Value> {
    let names = terms.iter().filter_map(|term| match term {
        Term::Without { hook, .. } => hook.as_deref(),
        Term::Grant(_) => None,
    });
    let names: BTreeSet<&str> = names.collect();
    names.into_iter().map(|name| (name.into(), json!({"without": without(terms, Some(name))}))).collect()
}

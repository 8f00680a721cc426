//! What a package asks for, and what its entry grants: one list, which can be compared and shown line by line.

use std::collections::BTreeMap;

use hookcell_protocol::{Capabilities, Grant};
use serde::Deserialize;

use crate::model::{Diagnostic, Handler, Hook, Pinned, Without, jsonc};
use crate::settings::capabilities::{CapabilityKeys, default_grants};

/// Nobody would read a longer request.
const MOST_ENTRIES: usize = 2000;

#[derive(Debug, Clone, PartialEq)]
pub enum Term {
    Grant(Grant),
    /// For the hooks of this name, or for all.
    Without {
        hook: Option<String>,
        entry: String,
    },
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Terms(Vec<Term>);

/// The keys of a handler that are part of its package's request.
#[derive(Deserialize)]
struct Asked {
    capabilities: Option<CapabilityKeys>,
    without: Option<Without>,
}

impl Term {
    /// Whether it only takes something away from the package.
    pub fn narrows(&self) -> bool {
        matches!(self, Self::Grant(Grant::Hide(_)))
    }
}

impl Terms {
    pub fn of_entry(pinned: &Pinned) -> Self {
        let mut terms = Self::of_grants(&pinned.sandbox.capabilities);
        let own = pinned.own_without.iter().map(|(name, without)| (Some(name), without));
        for (hook, without) in [(None, &pinned.without)].into_iter().chain(own) {
            terms.extend(
                without.entries().iter().map(|entry| Term::Without { hook: hook.cloned(), entry: entry.clone() }),
            );
        }
        terms
    }

    pub fn of_grants(granted: &Capabilities) -> Self {
        granted.grants().iter().cloned().map(Term::Grant).collect()
    }

    /// What these hooks, as their author wrote them, ask for together. `None` if they are scripts that say nothing.
    ///
    /// What only some do without stays theirs, so that it cannot blind a guard beside them.
    pub fn requested_by(hooks: &[Hook]) -> Result<Option<Self>, Diagnostic> {
        let (mut terms, mut scripts, mut has_request) = (Self::default(), Vec::new(), false);
        let mut entries = 0;
        for hook in hooks.iter().filter(|hook| matches!(hook.handler, Handler::Command(_) | Handler::Wasm(_))) {
            let location = &hook.origin.location;
            let asked: Asked = serde_json::from_str(&jsonc::compact(location)).map_err(|cause| {
                location.error(format!("bad \"capabilities\" or \"without\": {cause}"), "ask the package's author")
            })?;
            let (granted, without) = (asked.capabilities.as_ref(), asked.without.as_ref());
            entries += granted.map_or(0, |keys| keys.0.grants().len()) + without.map_or(0, |own| own.entries().len());
            if entries > MOST_ENTRIES {
                let message =
                    format!("the package's \"capabilities\" and \"without\" have more than {MOST_ENTRIES} entries");
                return Err(location.error(message, "ask the package's author"));
            }
            has_request |= asked.capabilities.is_some() || asked.without.is_some();
            let unasked = if hook.handler.as_wasm().is_some() { Capabilities::default() } else { default_grants() };
            terms.extend(Self::of_grants(&asked.capabilities.map_or(unasked, |keys| keys.0)).0);
            if matches!(hook.handler, Handler::Command(_)) {
                scripts.push((&hook.name, asked.without.unwrap_or_default()));
            }
        }
        for (name, without) in &scripts {
            for entry in without.entries() {
                let is_shared = scripts.iter().all(|(_, other)| other.has(entry));
                terms.extend([Term::Without { hook: (!is_shared).then(|| (*name).clone()), entry: entry.clone() }]);
            }
        }
        Ok((has_request || scripts.is_empty()).then_some(terms))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Term> {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, term: &Term) -> bool {
        self.0.contains(term)
    }

    pub fn only(&self, is_kept: impl Fn(&Term) -> bool) -> Self {
        self.iter().filter(|term| is_kept(term)).cloned().collect()
    }

    pub fn not_in(&self, other: &Self) -> Self {
        self.only(|term| !other.has(term))
    }

    pub fn capabilities(&self) -> Capabilities {
        let grants = self.iter().filter_map(|term| match term {
            Term::Grant(grant) => Some(grant.clone()),
            Term::Without { .. } => None,
        });
        grants.collect()
    }

    /// The entries of each hook's `without`, and under `None`, those of all.
    pub fn without(&self) -> BTreeMap<Option<&str>, Vec<&str>> {
        let mut by_hook: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for term in self.iter() {
            if let Term::Without { hook, entry } = term {
                by_hook.entry(hook.as_deref()).or_default().push(entry.as_str());
            }
        }
        by_hook
    }
}

impl Extend<Term> for Terms {
    fn extend<I: IntoIterator<Item = Term>>(&mut self, terms: I) {
        for term in terms {
            if !self.has(&term) {
                self.0.push(term);
            }
        }
    }
}

impl FromIterator<Term> for Terms {
    fn from_iter<I: IntoIterator<Item = Term>>(terms: I) -> Self {
        let mut all = Self::default();
        all.extend(terms);
        all
    }
}

//! One entry of a policy's `approved`: what a plugin, a package or a state of a project's file is granted.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::model::{Diagnostic, Handler, Hook, Location, Without};
use crate::os::Places;
use crate::settings::capabilities::{CapabilityKeys, default_grants, with_state};
use crate::settings::handler;

/// What runs for everyone, with no prompt. `hookcell trust --into` writes it.
#[derive(Debug, Clone, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Approved")]
pub struct Entry {
    /// The plugin's id, the package's name, or the project's file.
    #[serde(default)]
    pub name: String,
    /// What its hooks may touch. A project's own settings hold theirs, under the digest.
    capabilities: Option<CapabilityKeys>,
    /// What they are known to do without.
    without: Option<Without>,
    /// They run with no sandbox.
    unconfined: Option<bool>,
    /// The hooks that get something else: by command or, in a package, by name.
    #[serde(default)]
    hooks: BTreeMap<String, OwnKeys>,
    /// A project's state runs unasked only in clones of these, written `host/path`. `*` stands for any text.
    #[serde(default)]
    pub repositories: Vec<String>,
    /// The files that a project's state leaves out, each with the command that only reads it.
    #[serde(default)]
    pub unpinned: Vec<[String; 2]>,
    /// Where `hookcell policy install` fetches a package.
    pub source: Option<String>,
    /// The package's folder in there.
    pub path: Option<String>,
    /// The branch or tag that holds its commit.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// The commit that was reviewed.
    pub commit: Option<String>,
}

/// Each key replaces that of the entry.
#[derive(Debug, Clone, Default, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "ApprovedHook")]
struct OwnKeys {
    capabilities: Option<CapabilityKeys>,
    without: Option<Without>,
    unconfined: Option<bool>,
}

/// What tells a hook from the others of its entry. `None` for one whose grants stand in the file that was approved.
pub fn key_of(hook: &Hook) -> Option<&str> {
    match (&hook.origin.hosted, &hook.origin.pinned) {
        (_, Some(_)) => Some(&hook.name),
        (Some(hosted), None) => Some(&hosted.command),
        (None, None) => None,
    }
}

/// What the policies leave open to an approved hook.
#[derive(Clone, Copy)]
pub struct Leeway {
    pub keeps_users_without: bool,
    pub may_be_unconfined: bool,
}

impl Entry {
    /// Gives the hook exactly what the entry says, whatever its user has granted.
    pub fn grant(&self, hook: &mut Hook, leeway: Leeway, at: &Location, places: &Places) -> Result<(), Diagnostic> {
        let Some(key) = key_of(hook) else { return Ok(()) };
        let own = self.hooks.get(key).cloned().unwrap_or_default();
        if !leeway.keeps_users_without {
            hook.rules.without = Without::default();
        }
        for entry in own.without.as_ref().or(self.without.as_ref()).iter().flat_map(|without| without.entries()) {
            hook.rules.without.add(entry);
        }
        let is_unconfined = own.unconfined.or(self.unconfined) == Some(true) && leeway.may_be_unconfined;
        match hook.handler {
            Handler::Command(_) if is_unconfined => hook.rules.sandbox = None,
            Handler::Command(_) | Handler::Wasm(_) => {
                let granted = own.capabilities.or_else(|| self.capabilities.clone());
                let mut granted = granted.map_or_else(default_grants, |granted| granted.0);
                if matches!(hook.handler, Handler::Command(_)) {
                    granted = with_state(&granted);
                }
                hook.rules.sandbox = Some(handler::sandbox(granted, at, places)?);
            }
            Handler::Builtin(_) | Handler::Invalid(_) => {}
        }
        Ok(())
    }
}

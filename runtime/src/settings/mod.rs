//! From settings files to validated hooks, with diagnostics.

pub mod agent_handler;
mod builtin;
pub mod capabilities;
pub mod central;
pub mod event_names;
mod executed;
pub mod file;
mod handler;
pub mod hosted;
pub mod keys;
mod package;
pub mod pinned;
pub mod rules_off;
pub mod scripts;
mod starting_point;

pub use executed::executed_files;
pub use handler::default_name;
pub use keys::AuditKeys;
pub use package::scripts_of;
pub use starting_point::StartingPoint;

use self::file::Declared;
use crate::model::{Diagnostic, Hook};

/// The hooks of all files.
#[derive(Debug, Default)]
pub struct Settings {
    /// Those that run, in run order.
    pub hooks: Vec<Hook>,
    pub withheld: Vec<(Hook, Withheld)>,
    pub diagnostics: Vec<Diagnostic>,
    /// Files that should be in force but cannot be read. They block tool gates.
    pub faults: Vec<Diagnostic>,
    pub audit: AuditKeys,
    /// What the policies approve and revoke.
    pub central: central::Central,
    /// See [`rules_off`].
    pub rules_off: Vec<String>,
    pub notices: Vec<String>,
    /// Those of the `notices` whose cause a hook tells of itself, when it is due. The rest are said at every event.
    pub left_to_hooks: Vec<String>,
}

/// Why a declared hook does not run.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Withheld {
    #[error("not trusted yet")]
    Untrusted,
    #[error("its script is not in this state of the project as it was approved")]
    ScriptElsewhere,
    #[error("the policy allows no command hooks without a sandbox (requireSandbox)")]
    Unsandboxed,
    #[error("the policy has revoked it (revokedDigests)")]
    Revoked,
    #[error("the policy has not approved it (requireApproval)")]
    Unapproved,
    #[error("the policy does not list its component (allowedDigests)")]
    NotAllowed,
    #[error("it could have side effects")]
    Rehearsal,
}

impl Settings {
    /// Adds a file that needs no approval.
    pub fn add(&mut self, declared: Result<Option<Declared>, Diagnostic>) {
        match declared {
            Ok(None) => {}
            Ok(Some(declared)) => {
                self.hooks.extend(declared.hooks);
                self.audit = declared.audit.unwrap_or(std::mem::take(&mut self.audit));
                self.diagnostics.extend(declared.diagnostics);
            }
            Err(fault) => self.fault(fault),
        }
    }

    pub fn fault(&mut self, fault: Diagnostic) {
        self.diagnostics.push(fault.clone());
        self.faults.push(fault);
    }

    pub fn notices_for_events(&self) -> impl Iterator<Item = &String> {
        self.notices.iter().filter(|notice| !self.left_to_hooks.contains(notice))
    }

    /// Every hook, whether or not it runs.
    pub fn declared(&self) -> impl Iterator<Item = &Hook> {
        self.hooks.iter().chain(self.withheld.iter().map(|(hook, _)| hook))
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::model::{Document, Profile};
    use crate::os::{Caller, Places};
    use crate::store::Stores;

    pub fn stores() -> Stores {
        let places = Places {
            caller: Caller::new([("HOME", "/home/user")], "/home/user/project"),
            home: "/home/user".into(),
            root: "/home/user/project".into(),
            has_project: true,
            other_roots: Vec::new(),
            start: "/home/user/project".into(),
            spelled_start: "/home/user/project".into(),
            cache: "/home/user/.cache/hookcell".into(),
            state: "/home/user/.local/state/hookcell".into(),
        };
        Stores::new(places, Profile::Hookcell)
    }

    pub fn hooks_from(settings: &serde_json::Value) -> Vec<Hook> {
        let document = Document::new("settings.json".as_ref(), settings.to_string());
        file::read(&document, crate::model::Source::User, &stores()).unwrap().hooks
    }
}

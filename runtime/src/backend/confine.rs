//! The sandbox's confinement of commands, in the terms of hooks.

pub use hookcell_sandbox::confine::{ConfineError, Confinement, obstacle, run};

use crate::model::{Failure, Hook};

/// Whether confinement gives the hook this variable without an `env` grant.
pub fn sets(name: &str, hook: &Hook) -> bool {
    hook.capabilities().is_some_and(|granted| hookcell_sandbox::confine::sets(name, granted))
}

impl From<&ConfineError> for Failure {
    fn from(error: &ConfineError) -> Self {
        match error {
            ConfineError::Unavailable(_) => Self::error(error)
                .with_fix("run it on a system that can confine, or remove \"capabilities\" to run it unsandboxed"),
            ConfineError::Start(_) | ConfineError::Setup(_) => Self::error(error),
        }
    }
}

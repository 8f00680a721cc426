//! What a backend returns: proceed, block or a failure, and what it learnt on the way.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Hindrance, Refusal};
use crate::base::Digest;

/// How a hook ended, in the terms of a command.
#[derive(Debug, Serialize, Deserialize)]
pub enum Exit {
    /// Exit 0, with stdout.
    Proceed(String),
    /// Exit 2, with the reason.
    Block(String),
    Failed(Failure),
}

/// Why a hook gave no answer. It displays as `cause; fix`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    pub cause: String,
    pub fix: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum FailureKind {
    /// The hook's own trouble. Its `onFailure` decides.
    Error,
    Timeout,
    /// There is no telling what should have run, so tool calls are blocked whatever `onFailure` says.
    UnknownCode,
    /// The dispatch's deadline passed first. This blocks tool calls too.
    PastDeadline,
}

impl Failure {
    pub fn new(kind: FailureKind, cause: impl ToString) -> Self {
        Self { kind, cause: cause.to_string(), fix: None }
    }

    pub fn error(cause: impl ToString) -> Self {
        Self::new(FailureKind::Error, cause)
    }

    pub fn timeout(limit: Duration) -> Self {
        let cause = format!("it timed out after {} s", limit.as_secs_f64());
        Self::new(FailureKind::Timeout, cause).with_fix("raise its \"timeout\" if it needs longer")
    }

    pub fn with_fix(self, fix: impl ToString) -> Self {
        Self { fix: Some(fix.to_string()), ..self }
    }

    pub fn blocks_tools(&self) -> bool {
        match self.kind {
            FailureKind::Error | FailureKind::Timeout => false,
            FailureKind::UnknownCode | FailureKind::PastDeadline => true,
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.fix {
            Some(fix) => write!(f, "{}; {fix}", self.cause),
            None => f.write_str(&self.cause),
        }
    }
}

impl std::error::Error for Failure {}

/// How a hook ended, with what was learnt on the way.
#[derive(Debug, Serialize, Deserialize)]
pub struct Run {
    pub exit: Exit,
    /// A command's stderr, or all that a component printed.
    pub log: String,
    /// What a command printed before it ended with a status other than 0.
    pub other_stdout: String,
    /// Apart from the hindrances.
    pub refused: Vec<Refusal>,
    /// Things to tell the user. Each continues the sentence `hook "x" ...`.
    pub remarks: Vec<String>,
    pub digest: Option<Digest>,
    /// The id of the built-in guard's rule that applied.
    pub rule: Option<String>,
    /// The files that a command runs as code.
    pub scripts: BTreeMap<String, Digest>,
    /// Why a script may not have done what it does on its own.
    pub hindrances: Vec<Hindrance>,
    /// The event does not wait for this run, or would not in the hook's own agent.
    pub is_async: bool,
}

impl Run {
    pub fn failed(failure: Failure) -> Self {
        Exit::Failed(failure).into()
    }
}

impl From<Exit> for Run {
    fn from(exit: Exit) -> Self {
        Self {
            exit,
            log: String::new(),
            other_stdout: String::new(),
            refused: Vec::new(),
            remarks: Vec::new(),
            digest: None,
            rule: None,
            scripts: BTreeMap::new(),
            hindrances: Vec::new(),
            is_async: false,
        }
    }
}

//! Events for unit tests, filled in as hookcell would fill them.
//!
//! ```
//! use hookcell_sdk::testing::Project;
//! use hookcell_sdk::{Decision, PreToolUse, Reply, Result};
//!
//! fn check(event: PreToolUse) -> Result<Reply> {
//!     let outside = event.action.paths.iter().any(|path| !path.starts_with(&event.project_dir));
//!     Ok(if outside { Reply::ask("That file is outside the project.") } else { Reply::pass() })
//! }
//!
//! let project = Project::default();
//! assert_eq!(check(project.write("src/lib.rs", ""))?.decision(), Decision::Pass);
//! assert_eq!(check(project.write("../notes.txt", ""))?.decision(), Decision::Ask);
//! # Ok::<(), hookcell_sdk::Error>(())
//! ```
//!
//! Every field is public, so a test can change an event. `.into()` makes it an [`Event`](crate::Event).
//! A native test has no sandbox, and its working directory is not the project's.

use std::path::{Component, Path, PathBuf};

use serde_json::{Value, json};

use crate::event::Fields;
use crate::{
    Action, ActionKind, HookEvent, PermissionRequest, PostToolUse, PostToolUseFailure, PreToolUse, Result,
    UserPromptSubmit,
};

/// Builds an event of any type from `$fields`, with the common fields of `$project`.
macro_rules! in_project {
    ($project:expr, $event:ident { $($fields:tt)* }) => {
        $event {
            $($fields)*,
            session_id: SESSION_ID.into(),
            cwd: $project.root.clone(),
            project_dir: $project.root.clone(),
            ..$event::default()
        }
    };
}

/// Builds a later event about the same tool call as `$call`.
macro_rules! about_call {
    ($call:ident, $event:ident { $($fields:tt)* }) => {
        $event {
            action: $call.action,
            tool_name: $call.tool_name,
            tool_input: $call.tool_input,
            tool_use_id: $call.tool_use_id,
            session_id: $call.session_id,
            cwd: $call.cwd,
            transcript_path: $call.transcript_path,
            project_dir: $call.project_dir,
            extra: $call.extra,
            $($fields)*
        }
    };
}

const SESSION_ID: &str = "test-session";

/// The project that events happen in. The default one is `/project`, which need not exist.
#[derive(Debug, Clone)]
pub struct Project {
    root: PathBuf,
}

impl Default for Project {
    fn default() -> Self {
        Self::at("/project")
    }
}

impl Project {
    /// A project in this folder, for a hook that looks at real files.
    pub fn at(root: impl AsRef<Path>) -> Self {
        Self { root: resolve(&std::env::current_dir().unwrap_or_default().join(root)) }
    }

    /// A shell command is about to run.
    pub fn shell(&self, command: &str) -> PreToolUse {
        let action = Action { kind: ActionKind::Shell, command: Some(command.into()), ..Action::default() };
        self.call("Bash", json!({"command": command}), action)
    }

    /// A file is about to be read. A relative path starts at the project's root.
    pub fn read(&self, path: impl AsRef<Path>) -> PreToolUse {
        self.file_call("Read", ActionKind::Read, path.as_ref())
    }

    /// A file is about to be written. A relative path starts at the project's root.
    pub fn write(&self, path: impl AsRef<Path>, text: &str) -> PreToolUse {
        let mut call = self.file_call("Write", ActionKind::Write, path.as_ref());
        call.tool_input["content"] = text.into();
        call.action.text = Some(text.into());
        call
    }

    /// A file is about to be deleted. A relative path starts at the project's root.
    pub fn delete(&self, path: impl AsRef<Path>) -> PreToolUse {
        self.file_call("delete_file", ActionKind::Delete, path.as_ref())
    }

    /// Some other tool is about to run. The action's kind is `Mcp` if the name starts with `mcp__`, else `Other`.
    pub fn tool(&self, name: &str, input: Value) -> PreToolUse {
        let kind = if name.starts_with("mcp__") { ActionKind::Mcp } else { ActionKind::Other };
        self.call(name, input, Action { kind, ..Action::default() })
    }

    /// The user sent a prompt.
    pub fn prompt(&self, prompt: &str) -> UserPromptSubmit {
        in_project!(self, UserPromptSubmit { prompt: prompt.into() })
    }

    /// Any event, from its JSON. The common fields may be left out, and so may the name if `E` tells it.
    ///
    /// ```
    /// use hookcell_sdk::{Stop, json, testing::Project};
    ///
    /// let stop: Stop = Project::default().event(json!({"stop_hook_active": true}))?;
    /// assert!(stop.stop_hook_active);
    /// # Ok::<(), hookcell_sdk::Error>(())
    /// ```
    ///
    /// It does not work out an `action`. It fails if the JSON names no event, or one that `E` does not stand for.
    pub fn event<E: HookEvent>(&self, mut json: Value) -> Result<E> {
        if let Value::Object(fields) = &mut json {
            let root = self.root.to_string_lossy();
            fields.entry("hook_event_name").or_insert(E::KIND.map(|kind| kind.name()).into());
            for (key, value) in [("session_id", SESSION_ID), ("cwd", &root), ("project_dir", &root)] {
                fields.entry(key).or_insert(value.into());
            }
        }
        E::from_fields(Fields::new(json)?)
    }

    fn file_call(&self, tool_name: &str, kind: ActionKind, path: &Path) -> PreToolUse {
        let path = self.root.join(path);
        let action = Action { kind, paths: vec![resolve(&path)], ..Action::default() };
        self.call(tool_name, json!({"file_path": path.to_string_lossy()}), action)
    }

    fn call(&self, tool_name: &str, tool_input: Value, action: Action) -> PreToolUse {
        let tool_use_id = Some("test-call".into());
        in_project!(self, PreToolUse { tool_name: tool_name.into(), tool_input, tool_use_id, action })
    }
}

/// The agent is about to ask the user whether `call` may run.
pub fn permission_request(call: PreToolUse) -> PermissionRequest {
    about_call!(call, PermissionRequest {})
}

/// `call` ran and returned `response`.
pub fn succeeded(call: PreToolUse, response: impl Into<Value>) -> PostToolUse {
    about_call!(call, PostToolUse { tool_response: response.into() })
}

/// `call` ran and failed with `error`.
pub fn failed(call: PreToolUse, error: &str) -> PostToolUseFailure {
    about_call!(call, PostToolUseFailure { error: error.into(), is_interrupt: false })
}

/// Resolves `..` everywhere, and links as far as the path exists.
fn resolve(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(part);
            resolved = resolved.canonicalize().unwrap_or(resolved);
        }
    }
    resolved
}

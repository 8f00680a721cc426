//! The types that the other layers pass to each other: events, hooks, runs and outcomes.

mod agent_event;
pub mod agent_only_fields;
mod builtin;
mod condition;
mod diagnostic;
pub mod event;
mod event_rules;
mod hook;
mod hook_key;
pub mod jsonc;
mod matcher;
mod module;
mod origin;
mod outcome;
mod package;
mod profile;
mod rewrites;
mod run;

pub use agent_event::{AgentEvent, Blocking, PlainText, Registering};
pub use builtin::{Builtin, BuiltinHandler};
pub use condition::{Condition, Rule};
pub use diagnostic::{Diagnostic, Document, Location};
pub use event::{Event, EventError};
pub use event_rules::EventRules;
pub use hook::{CommandHandler, Handler, Hook, InvalidHandler, OnFailure, Rules, Sandbox, WasmHandler};
pub use hook_key::HookKey;
pub use hookcell_sandbox::path_glob::{self, PathGlobs};
pub use matcher::{Match, Matcher};
pub use module::{Module, ModuleCode};
pub use origin::{Hosted, Origin, PluginFolders};
pub use outcome::{HookReport, Mode, Outcome, Refusal, Source, Speaker, Status};
pub use package::{Package, ScriptsAt, Seal, Seals};
pub use profile::Profile;
pub use rewrites::Rewrites;
pub use run::{Exit, Failure, FailureKind, Run};

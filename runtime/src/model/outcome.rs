//! The result of one event.

use std::collections::BTreeMap;
use std::fmt;

use guard_common::{Allowance, WayPast};
use hookcell_protocol::Decision;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{EventRules, Hook, Refusal, Rewrites, hook};
use crate::base::{Digest, text};

/// What the agent should do, and what each hook did. `dispatch --json` prints this.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Outcome {
    /// The strongest answer of any hook.
    pub decision: Decision,
    /// Why. A block or an ask always has a reason.
    pub reason: Option<String>,
    /// False when a hook asked the agent to end its turn.
    #[serde(rename = "continue")]
    pub keep_going: bool,
    /// Why the turn should end.
    pub stop_reason: Option<String>,
    /// The tool input to use in place of the whole original.
    pub updated_input: Option<Map<String, Value>>,
    /// The tool result to show the model in place of the original.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated_output: Option<Value>,
    /// Permission rules that came with an allow on PermissionRequest.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub updated_permissions: Vec<Value>,
    /// Whether a hook asked that the raw answer stay out of the transcript.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub suppress_output: bool,
    /// Fields of the hooks' answers that only the calling agent takes, such as `terminalSequence`.
    #[serde(rename = "fields", skip_serializing_if = "Map::is_empty")]
    pub(crate) agent_only_fields: Map<String, Value>,
    /// Text for the model.
    pub context: Vec<String>,
    /// Text for the user.
    pub notices: Vec<String>,
    /// The hooks that matched, in run order.
    pub hooks: Vec<HookReport>,
    /// The hooks' parts of `reason`.
    #[serde(skip)]
    pub(crate) reasons: Vec<Reason>,
    #[serde(skip)]
    pub(crate) speaker: Speaker,
    /// What becomes `updated_input` and `updated_output` when the library hands the outcome over.
    #[serde(skip)]
    pub(crate) rewrites: Rewrites,
}

/// One hook's part of an outcome's reason.
#[derive(Debug, Clone, PartialEq)]
pub struct Reason {
    pub text: String,
    pub way_past: Option<WayPast>,
}

impl Reason {
    pub fn render(&self, allowance: Allowance<'_>) -> String {
        let way_past = self.way_past.as_ref().map(|way| way.sentence(allowance));
        self.text.clone() + &way_past.unwrap_or_default()
    }
}

/// Whose words a reason is. An agent is told who said it, unless the reason does so itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Speaker {
    /// The hooks' own.
    Hook,
    /// hookcell's, starting with the name of the hook that they are about.
    AboutHook,
    /// hookcell's, starting with its own name.
    Hookcell,
}

impl Default for Outcome {
    fn default() -> Self {
        Self {
            decision: Decision::Pass,
            reason: None,
            keep_going: true,
            stop_reason: None,
            updated_input: None,
            updated_output: None,
            updated_permissions: Vec::new(),
            suppress_output: false,
            agent_only_fields: Map::new(),
            context: Vec::new(),
            notices: Vec::new(),
            hooks: Vec::new(),
            reasons: Vec::new(),
            speaker: Speaker::Hook,
            rewrites: Rewrites::default(),
        }
    }
}

impl Outcome {
    /// For an event that no hook has seen: see [`Self::report_trouble`].
    pub(crate) fn of_trouble(rules: EventRules, message: &str) -> Self {
        let mut outcome = Self::default();
        outcome.report_trouble(rules, message);
        outcome
    }

    /// Fills in the public fields for the rewrites.
    pub(crate) fn with_parsed_rewrites(mut self) -> Self {
        let Rewrites { input, output } = std::mem::take(&mut self.rewrites);
        self.updated_output = output.map(|json| json.as_str().parse().unwrap_or_else(|_| json.as_str().into()));
        match input.map(|json| serde_json::from_str(json.as_str())).transpose() {
            Ok(input) => self.updated_input = input,
            Err(error) => self.block(&format!("hookcell cannot pass on the call's new input: {error}")),
        }
        self
    }

    /// The outcome as JSON, for [`Rewrites::render`].
    pub(crate) fn to_marked_json(&self) -> Value {
        let mut json = serde_json::json!(self);
        json["updatedInput"] = self.rewrites.input_mark().into();
        if let Some(mark) = self.rewrites.output_mark() {
            json["updatedOutput"] = mark;
        }
        json
    }

    /// What the hooks said, with the ways past them that `allowance` leaves.
    pub(crate) fn hooks_reason(&self, allowance: Allowance<'_>) -> Option<String> {
        self.reasons.iter().map(|reason| reason.render(allowance)).reduce(|all, next| all + "\n" + &next)
    }

    pub(crate) fn notice(&mut self, message: &str) {
        self.notices.push(text::plain(message).collect());
    }

    /// hookcell cannot tell what should run. That blocks a tool call, but must not lock anyone out of the agent.
    pub(crate) fn report_trouble(&mut self, rules: EventRules, message: &str) {
        if rules.tool_gate && self.decision != Decision::Block {
            self.block(message);
        } else {
            self.notice(message);
        }
    }

    /// Has the user confirm the call for a reason of hookcell's own, unless it is blocked already.
    pub(crate) fn ask(&mut self, reason: &str) {
        match (self.decision, &mut self.reason) {
            (Decision::Block, _) => return,
            (Decision::Ask, Some(earlier)) => earlier.extend(["\n", reason]),
            _ => {
                self.reason = Some(reason.to_owned());
                self.speaker = Speaker::Hookcell;
            }
        }
        self.decision = Decision::Ask;
        self.updated_permissions.clear();
    }

    /// Blocks for a reason of hookcell's own, withdrawing whatever would have let the call run.
    pub(crate) fn block(&mut self, reason: &str) {
        self.decision = Decision::Block;
        self.reason = Some(text::plain(reason).collect());
        self.speaker = Speaker::Hookcell;
        self.rewrites.input = None;
        self.updated_permissions.clear();
    }
}

/// What one hook did.
///
/// Its JSON has `name`, `type`, `source`, `status`, `durationMs` and `refused`, and `package` and `rule` where there
/// is one. The other fields are for the log and for embedders.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct HookReport {
    /// The hook's `name`, or else the file name of its script or module.
    pub name: String,
    /// The name of the entry of `packages` that it comes from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// The handler's `type`: `command`, `wasm`, `builtin`, or whatever a bad entry says.
    #[serde(rename = "type")]
    pub kind: String,
    /// Whether it runs in a sandbox: a component, or a command with `capabilities`.
    #[serde(skip)]
    pub sandboxed: bool,
    /// The settings file that declares the hook.
    pub source: Source,
    /// How the hook ended.
    pub status: Status,
    /// What this hook alone decided, or in monitor mode would have.
    #[serde(skip)]
    pub decision: Decision,
    /// Whether this hook changed the tool's input or output.
    #[serde(skip)]
    pub rewrote: bool,
    /// Whether the answer counted.
    #[serde(skip)]
    pub mode: Mode,
    /// The digest of the component that ran, or of the command's text.
    #[serde(skip)]
    pub digest: Option<Digest>,
    /// The files that a command runs as code, with their digests.
    #[serde(skip)]
    pub scripts: BTreeMap<String, Digest>,
    /// The id of the built-in guard's rule that applied, such as `git.discard`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// Time spent on the hook, a first compilation included.
    pub duration_ms: f64,
    /// The first 100 distinct things that the sandbox refused.
    pub refused: Vec<Refusal>,
    /// The hook's own reason, or why it failed.
    #[serde(skip)]
    pub reason: Option<String>,
    /// A command's stderr or what a component printed, unless the hook set `suppressOutput`.
    #[serde(skip)]
    pub output: Option<String>,
    /// What the user is told about a hindered script, once in a session for each cause.
    #[serde(skip)]
    pub(crate) doubt: Option<Doubt>,
}

/// A notice about a hindered script.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Doubt {
    pub causes: Vec<Digest>,
    pub notice: String,
}

impl HookReport {
    pub(crate) fn new(hook: &Hook, status: Status) -> Self {
        Self {
            name: hook.name.clone(),
            package: hook.origin.package_name().map(String::from),
            kind: hook.kind().to_owned(),
            sandboxed: hook.rules.sandbox.is_some(),
            source: hook.origin.source,
            status,
            decision: Decision::Pass,
            rewrote: false,
            mode: hook.mode,
            digest: None,
            rule: None,
            scripts: BTreeMap::new(),
            duration_ms: 0.0,
            refused: Vec::new(),
            reason: None,
            output: None,
            doubt: None,
        }
    }

    /// See [`Hook::label`].
    pub(crate) fn label(&self) -> String {
        hook::label(&self.name, self.package.as_deref())
    }
}

/// How a hook ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// It answered without blocking.
    Ok,
    /// It answered with a block, by exit 2 or by JSON.
    Blocked,
    /// It could not run, crashed, passed a limit or gave an unreadable answer.
    Failed,
    /// It ran out of time.
    Timeout,
    /// It matched but did not run, as after a block or during a pause.
    Skipped,
    /// It runs in the background.
    Started,
}

/// Whether a hook's answer counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// The answer counts.
    #[default]
    Enforce,
    /// The hook runs and is logged, but never changes the outcome.
    Monitor,
}

/// Which settings file declares a hook.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Source {
    /// An administrator's policy.
    Policy,
    /// The user's settings.
    User,
    /// The project's `settings.json`.
    Project,
    /// The project's `settings.local.json`.
    Local,
    /// A file given with `--settings`.
    Settings,
    /// A plugin of an agent that is locked down.
    Plugin,
}

impl Source {
    pub(crate) fn is_in_project(self) -> bool {
        matches!(self, Self::Project | Self::Local)
    }
}

/// These read in messages as they do in JSON.
macro_rules! display_as_json {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(f)
            }
        }
    )*};
}
display_as_json!(Status, Mode, Source);

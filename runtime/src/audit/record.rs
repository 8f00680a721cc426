//! One line of the log. `docs/reference/log.md` describes the format, which others depend on.

use std::collections::BTreeMap;
use std::path::Path;

use hookcell_protocol::Decision;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::{Digest, text};
use crate::model::{Event, Hook, HookReport, Mode, Outcome, Refusal, Source, Status};
use crate::os::account;
use crate::settings::Withheld;

pub const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub version: u32,
    pub id: String,
    pub time: Timestamp,
    /// Absent, like `user`, in what version 0.1.0 wrote.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    /// Of the system's policy. The writer adds it: see [`Stamped`].
    #[serde(default, skip_serializing)]
    pub policy: Option<Digest>,
    pub agent: Option<String>,
    pub session: Option<String>,
    pub project: String,
    pub event: String,
    pub tool: Option<String>,
    pub decision: Decision,
    pub hooks: Vec<HookRecord>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub removed: Vec<RemovedHook>,
    /// The late answer of an `async` hook, whose event has a record of its own.
    #[serde(rename = "async", default, skip_serializing_if = "std::ops::Not::not")]
    pub background: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub paused_until: Option<Timestamp>,
    /// Of a call or a prompt that was stopped: what `hookcell allow` knows it by.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<Digest>,
    /// The id of the record whose call `hookcell allow` lets through.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exception: Option<String>,
    /// Only under `"audit": {"record": true}`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recorded: Option<Recorded>,
    /// These three are what `doctor` found, on a heartbeat.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub protected: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub locked_down: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<String>,
}

/// A record as it is written, with what all of one writer's records have in common.
#[derive(Serialize)]
pub(super) struct Stamped<'a> {
    #[serde(flatten)]
    pub record: &'a Record,
    /// Its version.
    pub hookcell: &'static str,
    pub policy: Option<Digest>,
    /// The system's log should have got it, and did not take it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unsent: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HookRecord {
    pub name: String,
    /// The name of the entry of `packages` that it comes from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    #[serde(rename = "type")]
    pub kind: String,
    /// Only for a command, as a component always is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sandboxed: Option<bool>,
    pub source: Source,
    pub digest: Option<Digest>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub scripts: BTreeMap<String, Digest>,
    pub mode: Mode,
    pub status: Status,
    pub decision: Decision,
    pub duration_ms: f64,
    pub refused: Vec<Refusal>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
}

/// A hook that matched, and that was not let run.
#[derive(Serialize, Deserialize)]
pub struct RemovedHook {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub source: Source,
    /// Its plugin, its package, or its agent's file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    pub reason: String,
}

impl RemovedHook {
    pub fn new(hook: &Hook, why: &Withheld) -> Self {
        Self {
            name: text::excerpt(&hook.name),
            kind: text::excerpt(hook.kind()),
            source: hook.origin.source,
            from: (hook.origin.hosted.as_ref().map(|hosted| &hosted.origin))
                .or(hook.origin.pinned.as_ref().map(|pinned| &pinned.name))
                .map(|name| text::excerpt(name)),
            reason: why.to_string(),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Recorded {
    /// As the first hook got it. It is JSON text, so that the record nests no deeper than a reader accepts.
    pub event: String,
    pub tool_names: Vec<String>,
    pub reason: Option<String>,
    pub updated_input: Option<String>,
}

impl Record {
    /// As much of an id as a person is shown.
    pub fn short_id(id: &str) -> &str {
        id.get(..12).unwrap_or(id)
    }

    pub fn new(event: &str, project: &Path, hooks: &[HookReport], keeps_text: bool) -> Self {
        let hook = |hook: &HookReport| HookRecord {
            name: hook.name.clone(),
            package: hook.package.clone(),
            kind: hook.kind.clone(),
            sandboxed: (hook.kind == "command").then_some(hook.sandboxed),
            source: hook.source,
            digest: hook.digest,
            rule: hook.rule.clone(),
            scripts: hook.scripts.clone(),
            mode: hook.mode,
            status: hook.status,
            decision: hook.decision,
            duration_ms: hook.duration_ms,
            refused: hook.refused.clone(),
            reason: hook.reason.as_ref().filter(|_| keeps_text).cloned(),
            output: hook.output.as_ref().filter(|_| keeps_text).cloned(),
        };
        Self {
            version: VERSION,
            id: hex::encode(fastrand::u128(..).to_le_bytes()),
            time: Timestamp::now(),
            host: account::host_name(),
            user: Some(account::name().to_owned()),
            project: project.to_string_lossy().into(),
            event: text::excerpt(event),
            hooks: hooks.iter().map(hook).collect(),
            ..Self::default()
        }
    }
}

impl Recorded {
    /// `event` is as it was before any hook could rewrite it.
    pub fn of(event: &Event, outcome: &Outcome) -> Self {
        let (event, tool_names) = event.parts();
        let updated_input = outcome.rewrites.input.as_ref().map(|input| input.as_str().to_owned());
        Self { event, tool_names, reason: outcome.reason.clone(), updated_input }
    }
}

//! An event as the guards read it. The guards of one dispatch share it.
//!
//! The invariant: nothing that an agent sent becomes a tree. Texts are copied once, and the rest is read in place.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use guard_common::{Arguments, Facts, Tool};
use hookcell_sdk::{Action, EventKind, PreToolUse};
use hookcell_shell::Effects;

use crate::base::json::{self, Raw};
use crate::model::Failure;
use crate::model::event::Payload;
use crate::os::Caller;

pub struct Reading {
    pub event_name: String,
    tool_name: String,
    transcript_path: Option<PathBuf>,
    /// The action of a write, with its text. Any other is the payload's own.
    write: Option<Action>,
    replaced_files: Vec<PathBuf>,
    prompt: String,
    file_path: Option<String>,
    output_mode: Option<String>,
    /// Where the tool's input and its result are in the payload.
    input: Option<Range<usize>>,
    result: Option<Range<usize>>,
    pub effects: Arc<Effects>,
    payload: Arc<Payload>,
    /// See [`folders_of`].
    folders: [Option<String>; 2],
}

impl Reading {
    /// There are none of an event that cannot be stopped.
    pub(super) fn facts(&self) -> Facts<'_> {
        let tool = Tool {
            name: &self.tool_name,
            file_path: self.file_path.as_deref(),
            output_mode: self.output_mode.as_deref(),
            arguments: Arguments::Text(self.json_at(self.input.clone())),
        };
        match EventKind::from_name(&self.event_name) {
            Some(EventKind::PreToolUse) => Facts {
                action: self.write.as_ref().or(self.payload.action()),
                tool: Some(tool),
                replaced_files: &self.replaced_files,
                prompt: None,
                transcript_path: self.transcript_path.as_deref(),
            },
            Some(EventKind::UserPromptSubmit) => Facts { prompt: Some(&self.prompt), ..Facts::default() },
            _ => Facts::default(),
        }
    }

    /// What a tool did, and what it returned, as JSON.
    pub(super) fn result(&self) -> Option<(&Action, &str)> {
        let is_result = self.event_name == EventKind::PostToolUse.name();
        Some((self.payload.action().filter(|_| is_result)?, self.json_at(self.result.clone())))
    }

    /// What a tool tried, and what it said as it failed.
    pub(super) fn failure(&self) -> Option<(&Action, String)> {
        let is_failure = self.event_name == EventKind::PostToolUseFailure.name();
        let action = self.payload.action().filter(|_| is_failure)?;
        Some((action, text_of(Raw::assembled(&self.payload.json).get("error"))?))
    }

    fn json_at(&self, place: Option<Range<usize>>) -> &str {
        place.map_or(Raw::NULL.as_str(), |place| &self.payload.json[place])
    }
}

/// The latest reading of one dispatch.
#[derive(Clone, Default)]
pub struct Readings(Arc<Mutex<Option<Arc<Reading>>>>);

impl Readings {
    pub(super) fn of(&self, payload: &Arc<Payload>, caller: &Caller) -> Result<Arc<Reading>, Failure> {
        // The lock is not held while reading: a thread that timed out must not hold up the next guard.
        let latest = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = latest().clone();
        if let Some(known) = known
            && Arc::ptr_eq(&known.payload, payload)
            && known.folders == folders_of(caller)
        {
            return Ok(known);
        }
        let reading = Arc::new(read(Arc::clone(payload), caller)?);
        *latest() = Some(Arc::clone(&reading));
        Ok(reading)
    }
}

pub fn read(payload: Arc<Payload>, caller: &Caller) -> Result<Reading, Failure> {
    let event = Raw::assembled(&payload.json);
    #[rustfmt::skip]
    let [name, cwd, project, transcript, tool_name, input, result, action, prompt, links, other_projects] = event.pick([
        "hook_event_name", "cwd", "project_dir", "transcript_path", "tool_name", "tool_input", "tool_response",
        "action", "prompt", "links", "other_project_dirs",
    ]);
    let event_name = text_of(name).unwrap_or_default();
    let is_call = event_name == EventKind::PreToolUse.name();
    let mut place = PreToolUse {
        cwd: text_of(cwd).unwrap_or_default().into(),
        project_dir: text_of(project).unwrap_or_default().into(),
        ..PreToolUse::default()
    };
    let mut write = None;
    // In a tool call, hookcell itself wrote these.
    if is_call {
        for (key, value) in [("links", links), ("other_project_dirs", other_projects)] {
            place.extra.insert(key.to_owned(), value.as_str().parse().map_err(Failure::error)?);
        }
        let text =
            payload.apart.as_ref().map(|apart| apart.text().into_owned()).or_else(|| text_of(action.get("text")));
        write = text.zip(payload.action()).map(|(text, action)| Action { text: Some(text), ..action.clone() });
    }
    let folders = folders_of(caller);
    let [home, tmpdir] = &folders;
    let site = guard_common::site_of(&place, home.as_deref(), tmpdir.as_deref());
    let effects = match &payload.line {
        Some(line) if is_call => line.effects(&site),
        _ => Arc::new(Effects::none(&site)),
    };
    let [file_path, output_mode] = input.pick(["file_path", "output_mode"]).map(|field| field.text().map(Into::into));
    let place_of = |part: Raw<'_>| (!part.is_null()).then(|| json::range_in(&payload.json, part.as_str()));
    Ok(Reading {
        event_name,
        tool_name: text_of(tool_name).unwrap_or_default(),
        transcript_path: text_of(transcript).map(Into::into),
        prompt: text_of(prompt).unwrap_or_default(),
        write,
        replaced_files: payload.replaced_files(),
        file_path,
        output_mode,
        input: place_of(input),
        result: place_of(result),
        effects,
        payload,
        folders,
    })
}

/// As in the SDK, another type stands for its JSON, so a guard still finds what is in it.
fn text_of(value: Raw<'_>) -> Option<String> {
    (!value.is_null()).then(|| value.shown().into_owned())
}

/// The home and the temp folder. A policy's guard has other ones than the user's.
fn folders_of(caller: &Caller) -> [Option<String>; 2] {
    ["HOME", "TMPDIR"].map(|name| Some(caller.variable(name)?.to_str()?.to_owned()))
}

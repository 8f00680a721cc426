//! Runs the hooks once when an agent calls two entries for one event: its own and another agent's, or the user's
//! and the project's.
//!
//! The first call leaves a note of its answer. The invariant: a call skips the hooks only if another entry has just
//! run them to the end for this very event. No entry relies on the other being installed, so a doubt runs them again.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use hookcell_protocol::Decision;
use serde::{Deserialize, Serialize};

use super::Options;
use super::one_event::Answered;
use crate::agents::answer::Answer;
use crate::agents::layout::Form;
use crate::agents::{Agent, entry, file};
use crate::base::Digest;
use crate::base::json::{Json, Raw};
use crate::model::Outcome;
use crate::os::files;
use crate::store::Stores;
use crate::trust::policy;

/// A project's entry sets it, and so does an administrator's, which tells them from the user's.
pub const ENTRY_VARIABLE: &str = "HOOKCELL_ENTRY";
pub const MANAGED_ENTRY: &str = "managed";

const SUBFOLDER: &str = "answered";
const VERSION: u32 = 1;
/// Other hooks may run between the two calls.
const KEPT_FOR: Duration = Duration::from_secs(300);
/// One call in this many clears away old notes.
const CALLS_PER_PRUNE: u32 = 32;

#[derive(Serialize, Deserialize)]
struct Note {
    version: u32,
    entry: String,
    /// The reason, if the event was blocked.
    block: Option<String>,
    /// The answer, if the event must not go on without it. Anything else is said only once.
    repeated: Option<String>,
}

pub enum Turn {
    First(Box<FirstTurn>),
    Second(Box<Answered>),
}

pub struct FirstTurn {
    stores: Stores,
    sender: &'static str,
    sent: Json,
    entry: String,
    /// Locked, so that a call which comes meanwhile waits for the answer.
    file: File,
}

/// The value of [`ENTRY_VARIABLE`], which is empty for the user's entry.
fn entry_kind(options: &Options) -> &OsStr {
    options.caller.as_ref().and_then(|caller| caller.variable(ENTRY_VARIABLE)).unwrap_or_default()
}

/// Whether this entry is an administrator's, or the user's file and the project's both seem to have one. Most projects
/// cost one failed `open`.
fn are_listed(agent: &Agent, options: &Options) -> bool {
    let (Some(caller), Some(_)) = (&options.caller, options.deadline) else { return false };
    if entry_kind(options) == MANAGED_ENTRY {
        return true;
    }
    if !matches!(agent.layout.form, Form::Groups) {
        return false;
    }
    let has_entry = |folder: PathBuf| {
        let Ok(Some(document)) = file::open(&folder.join(agent.layout.file)) else { return false };
        entry::may_be_in(&document.text)
    };
    let in_project = |project: &Path| has_entry(project.join(agent.folders.project));
    let is_in_project = match agent.project_variable {
        Some(variable) => caller.path_variable(variable.name).is_some_and(in_project),
        None => {
            let around = caller.folder().into_iter().flat_map(Path::ancestors);
            around.take_while(|folder| Some(*folder) != caller.home()).any(in_project)
        }
    };
    is_in_project && options.stores().is_ok_and(|stores| has_entry(agent.user_folder(&stores.places)))
}

impl Turn {
    /// `None` if the event comes only once, or no note can be kept. If it may come twice, `options` gets to know which
    /// entry this is.
    pub fn take(sent: &Json, entry: &Agent, sender: &Agent, options: &mut Options) -> Option<Self> {
        // Under lock-down the agent calls one entry, and no note may stand in for its answer.
        let may_come_twice =
            options.hosted_agents.is_empty() && (sender.translation.borrows.is_some() || are_listed(sender, options));
        if !may_come_twice {
            return None;
        }
        let entry = format!("{} {}", entry.name, entry_kind(options).display());
        let turn = Self::from_note(sent, &entry, sender, options);
        // The entries that share notes count as one, beside any whose `--policy` keeps it from them.
        options.one_of_entries = Some(Digest::of(if turn.is_some() { "" } else { &entry }));
        turn
    }

    /// A project's own hook could forge a note, so none is relied on under a policy, or by an administrator's entry.
    /// Each entry then runs the hooks, with its own count of Stop blocks and its own use of an exception.
    fn from_note(sent: &Json, entry: &str, sender: &Agent, options: &Options) -> Option<Self> {
        if entry_kind(options) == MANAGED_ENTRY
            || !options.policies.is_empty()
            || !files::is_missing(Path::new(policy::SYSTEM_FILE)).ok()?
        {
            return None;
        }
        let stores = options.stores().ok()?;
        let name = note_name(sender.name, sent.raw(), sent.raw().get("tool_input"));
        let mut file = stores.state().ok()?.open_shared(&name).ok()?;
        file.lock().ok()?;
        let note = read(&mut file).filter(|note| note.entry != entry);
        // A note serves one call. The same text again is a new event.
        file.set_len(0).ok()?;
        Some(match note.and_then(|note| note.into_answer(sent, sender)) {
            Some(answered) => Self::Second(Box::new(answered)),
            None => Self::First(Box::new(FirstTurn {
                stores,
                sender: sender.name,
                sent: sent.clone(),
                entry: entry.into(),
                file,
            })),
        })
    }
}

impl FirstTurn {
    /// A note that cannot be written only makes the other entry run the hooks too.
    pub fn finish(mut self, answered: &Answered) {
        let Answered { outcome, answer } = answered;
        // Only an answer on stdout can be given again.
        if answer.status != 0 {
            return;
        }
        let block = (outcome.decision == Decision::Block).then(|| outcome.reason.clone().unwrap_or_default());
        let repeated = answer.stdout.as_ref().filter(|_| answered.must_be_heard());
        let repeated = repeated.map(|json| outcome.rewrites.render(json));
        let note = Note { version: VERSION, entry: self.entry, block, repeated };
        let Ok(state) = self.stores.state() else { return };
        let Ok(bytes) = serde_json::to_vec(&note) else { return };
        let _ = self.file.write_all(&bytes);
        // An agent that runs its hooks in turn hands the new input to the next.
        if let Some(input) = &outcome.rewrites.input {
            let _ = state.write(&note_name(self.sender, self.sent.raw(), input.raw()), &bytes);
        }
        if fastrand::u32(..CALLS_PER_PRUNE) == 0 {
            state.prune_older_than(KEPT_FOR, SUBFOLDER);
        }
    }
}

impl Note {
    fn into_answer(self, sent: &Json, sender: &Agent) -> Option<Answered> {
        let mut outcome = Outcome::default();
        if let Some(reason) = &self.block {
            outcome.block(reason);
        }
        let answer = match self.repeated {
            Some(text) => Answer { stdout: Some(text.parse().ok()?), ..Answer::default() },
            None => sender.reword(Answer::default(), sender.event_kind(sent.raw().get("hook_event_name").escaped()?)),
        };
        Some(Answered { outcome, answer })
    }
}

fn read(file: &mut File) -> Option<Note> {
    let age = file.metadata().ok()?.modified().ok()?.elapsed().ok()?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).ok()?;
    serde_json::from_slice::<Note>(&bytes).ok().filter(|note| note.version == VERSION && age < KEPT_FOR)
}

/// A tool's result is left out, as the first answer may replace it. The event's time or id tells two calls apart.
fn note_name(sender: &str, event: Raw<'_>, input: Raw<'_>) -> String {
    let fields = event.entries().filter(|(key, _)| !matches!(*key, "tool_input" | "tool_result"));
    let parts = fields.flat_map(|(key, value)| [key, value.as_str()]).chain([input.as_str(), sender]);
    format!("{SUBFOLDER}/{}", Digest::of_parts(parts.map(str::as_bytes)))
}

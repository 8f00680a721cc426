//! The last call that was stopped in each project, kept so that `hookcell allow` can show it.
//!
//! It holds no secret that `secret-scan` can find, and no text of a prompt or a write. The id of its log record is a
//! digest of it, so one that was edited belongs to no record.

use std::borrow::Cow;
use std::io;
use std::path::Path;

use hookcell_protocol::{Action, ActionKind};
use hookcell_shell::Site;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::exception::{LIFETIME, Objector};
use crate::base::{Digest, text};
use crate::model::Event;
use crate::store::{Stores, versioned};

const SUBFOLDER: &str = "stopped";
const VERSION: u32 = 1;
/// More than anyone reads before saying yes.
const KEPT_BYTES: usize = 8000;
/// Well beyond that, so that a secret across the cut is found whole.
const SCANNED_BYTES: usize = 8 * KEPT_BYTES;
/// As long as any record's.
const ID_DIGITS: usize = 32;

#[derive(Serialize, Deserialize)]
pub struct StoppedCall {
    /// Keeps the id from confirming a guess at the call.
    salt: String,
    time: Timestamp,
    project: String,
    /// Where the agent's shell was.
    folder: Option<String>,
    /// The command, the paths or the input. It is empty for a prompt.
    pub call: String,
    pub objections: Vec<Objection>,
}

#[derive(Serialize, Deserialize)]
pub struct Objection {
    pub hook: Objector,
    /// Only a built-in guard has rules.
    pub rule: Option<String>,
    pub reason: String,
}

impl Objection {
    /// A guard's reason says first what would happen. The rest is advice for the model, unless the user wrote the rule.
    pub fn for_the_user(&self) -> String {
        match &self.rule {
            Some(rule) if rule.starts_with("custom.") => self.reason.clone(),
            Some(_) => first_sentence(&self.reason).to_owned(),
            None => format!("{}: {}", self.hook.name, self.reason),
        }
    }
}

/// Quoted code ends no sentence.
fn first_sentence(reason: &str) -> &str {
    let is_end = |&at: &usize| {
        reason[at + 2..].starts_with(char::is_uppercase) && reason[..at].matches('`').count().is_multiple_of(2)
    };
    reason.match_indices(". ").map(|(at, _)| at).find(is_end).map_or(reason, |at| &reason[..=at])
}

impl StoppedCall {
    pub fn new(event: &Event, mut objections: Vec<Objection>, project: &Path) -> Self {
        for objection in &mut objections {
            objection.reason = redacted(&objection.reason);
        }
        let subject = subject_of(event);
        let mut call = redacted(&subject[..subject.floor_char_boundary(SCANNED_BYTES)]);
        if call.len() > KEPT_BYTES || subject.len() > SCANNED_BYTES {
            call.truncate(call.floor_char_boundary(KEPT_BYTES));
            call += &format!("\n… and more, which was not kept: {} bytes in all", subject.len());
        }
        Self {
            salt: hex::encode(fastrand::u128(..).to_le_bytes()),
            time: Timestamp::now(),
            project: project.to_string_lossy().into(),
            folder: event.text("cwd").map(text::excerpt),
            call,
            objections,
        }
    }

    /// The id of its record in the log.
    pub fn id(&self) -> String {
        let mut id = Digest::of(serde_json::to_vec(self).unwrap_or_default()).to_string();
        id.truncate(ID_DIGITS);
        id
    }

    /// It takes the place of the project's last one.
    pub fn keep(&self, stores: &Stores) -> io::Result<()> {
        Self::delete_old(stores);
        let name = format!("{SUBFOLDER}/{}.json", Digest::of(&self.project));
        stores.state()?.write(&name, &versioned::to_bytes(VERSION, self)?)
    }

    pub fn delete_old(stores: &Stores) {
        if let Ok(state) = stores.state() {
            state.prune_older_than(LIFETIME.unsigned_abs(), SUBFOLDER);
        }
    }

    /// Those of all projects that have not expired. One that cannot be read is left out.
    pub fn all(stores: &Stores) -> Vec<Self> {
        Self::delete_old(stores);
        let Ok(state) = stores.state() else { return Vec::new() };
        let read = |file: String| versioned::read(state, &file, VERSION).ok()?;
        let mut all: Vec<Self> = state.files_in(SUBFOLDER).into_iter().filter_map(read).collect();
        all.retain(|kept| (SignedDuration::ZERO..=LIFETIME).contains(&Timestamp::now().duration_since(kept.time)));
        all
    }

    /// The last one in this project. Without a repository, only the agent's folder may show which that is.
    pub fn last(stores: &Stores) -> Option<Self> {
        let places = &stores.places;
        let is_here = |kept: &Self| {
            Path::new(&kept.project) == places.root
                || kept.folder.as_ref().is_some_and(|folder| Path::new(folder) == places.start)
        };
        Self::all(stores).into_iter().filter(is_here).max_by_key(|kept| kept.time)
    }
}

fn subject_of(event: &Event) -> Cow<'_, str> {
    match event.action() {
        Some(Action { kind: ActionKind::Shell, command: Some(command), .. }) => command.into(),
        Some(Action { kind: ActionKind::Write | ActionKind::Delete, paths, .. }) => {
            paths.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join("\n").into()
        }
        _ if event.get("tool_input").is_some() => event.input().as_str().into(),
        _ => "".into(),
    }
}

/// The user's config for `secret-scan` has no say: what it lets pass is still not kept.
fn redacted(text: &str) -> String {
    let json = serde_json::Value::from(text).to_string();
    match secret_scan::redact(&Action::default(), &json, &secret_scan::Config::default(), &Site::default()) {
        Some(redacted) => serde_json::from_str(&redacted.json).unwrap_or_default(),
        None => text.to_owned(),
    }
}

//! Calls that the user has let through with `hookcell allow`.
//!
//! The invariant: an exception covers one exact call, and is used up on the disk before that call goes ahead.

use std::io;
use std::path::Path;

use hookcell_protocol::ActionKind;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::base::Digest;
use crate::model::event::tools;
use crate::model::{Event, Hook, HookReport, Source};
use crate::store::{Stores, versioned};

const FILE: &str = "exceptions.json";
const LOCK: &str = "exceptions.lock";
const VERSION: u32 = 1;
pub const LIFETIME: SignedDuration = SignedDuration::from_mins(10);

#[derive(Default, Serialize, Deserialize)]
pub struct Exceptions {
    exceptions: Vec<Exception>,
}

/// Whose objections are set aside.
#[derive(Clone, Serialize, Deserialize)]
pub struct Waiver {
    /// The id of the log record that stopped the call.
    pub record: String,
    /// Those whose objections the user was shown. `None` stands for all, where only the log was there to show.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hooks: Option<Vec<Objector>>,
}

impl Waiver {
    pub fn covers(&self, hook: &Hook) -> bool {
        self.hooks.as_ref().is_none_or(|hooks| hooks.iter().any(|objector| objector.is(hook)))
    }
}

/// A hook, as reports and the log name it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Objector {
    pub name: String,
    pub source: Source,
}

impl Objector {
    /// Many packages have a script of the same name, so the package is part of a hook's name here.
    pub fn new(name: &str, package: Option<&str>, source: Source) -> Self {
        match package {
            Some(package) => Self { name: format!("{name} of package {package}"), source },
            None => Self { name: name.into(), source },
        }
    }

    pub fn of(report: &HookReport) -> Self {
        Self::new(&report.name, report.package.as_deref(), report.source)
    }

    pub fn is(&self, hook: &Hook) -> bool {
        let other = Self::new(&hook.name, hook.origin.package_name(), hook.origin.source);
        self.name == other.name && self.source == other.source
    }
}

#[derive(Serialize, Deserialize)]
struct Exception {
    #[serde(flatten)]
    waiver: Waiver,
    /// See [`call_digest`].
    call: Digest,
    until: Timestamp,
    /// It has been used, and is kept for the other entries that get the same event.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    used: Option<Use>,
}

#[derive(Serialize, Deserialize)]
struct Use {
    /// See [`occasion`].
    occasion: Digest,
    entries: Vec<Digest>,
}

/// Tells an event from a later one with the same call, as far as the agent does.
fn occasion(event: &Event) -> Digest {
    let ids = ["session_id", "turn_id", "prompt_id", "tool_use_id"].map(|field| event.text(field).unwrap_or_default());
    Digest::of_parts(ids.into_iter().chain(event.agent).map(str::as_bytes))
}

/// The user's entry may not know that an administrator's gets the same event.
fn entry_of(stores: &Stores) -> Digest {
    stores.one_of_entries.unwrap_or_else(|| Digest::of(""))
}

/// Names a call or a prompt without giving it away. With the record's id in it, equal calls look different in a log.
pub fn call_digest(record: &str, event: &Event, project: &Path) -> Digest {
    let mut parts = vec![record.as_bytes(), project.as_os_str().as_encoded_bytes()];
    parts.extend(
        ["hook_event_name", "tool_name", "cwd", "prompt"].map(|field| event.text(field).unwrap_or_default().as_bytes()),
    );
    let input = event.input();
    if !input.is_object() {
        parts.push(input.as_str().as_bytes());
    }
    // A model words a command's description anew each time, and nothing runs it.
    let is_shell = event.text("tool_name").is_some_and(|tool| tools::kind(tool) == ActionKind::Shell);
    let mut entries: Vec<_> = input.entries().filter(|(key, _)| !(is_shell && *key == "description")).collect();
    entries.sort_by_key(|(key, _)| *key);
    parts.extend(entries.iter().flat_map(|(key, value)| [key.as_bytes(), value.as_str().as_bytes()]));
    Digest::of_parts(parts)
}

impl Exceptions {
    /// Lets the call pass once. A second grant for one record replaces the first.
    pub fn grant(waiver: Waiver, call: Digest, stores: &Stores) -> io::Result<()> {
        let _lock = stores.state()?.lock(LOCK)?;
        let (mut all, until) = (Self::read(stores), Timestamp::now() + LIFETIME);
        all.exceptions.retain(|exception| exception.waiver.record != waiver.record);
        all.exceptions.push(Exception { waiver, call, until, used: None });
        all.write(stores)
    }

    /// Uses up the exception for this call, if there is one.
    pub fn claim(event: &Event, stores: &Stores) -> Option<Waiver> {
        // Nearly always there is none, and then no lock is needed.
        Self::read(stores).position_of(event, stores)?;
        let _lock = stores.state().ok()?.lock(LOCK).ok()?;
        let mut all = Self::read(stores);
        let position = all.position_of(event, stores)?;
        let waiver = all.exceptions[position].waiver.clone();
        let first_use = || Use { occasion: occasion(event), entries: Vec::new() };
        all.exceptions[position].used.get_or_insert_with(first_use).entries.push(entry_of(stores));
        all.write(stores).ok()?;
        Some(waiver)
    }

    /// Spares later calls the reading of a file in which all have expired.
    pub fn delete_old(stores: &Stores) {
        if let Ok(state) = stores.state()
            && state.dir.exists(FILE)
            && let Ok(_lock) = state.lock(LOCK)
            && Self::read(stores).exceptions.is_empty()
        {
            let _ = state.remove(FILE);
        }
    }

    fn position_of(&self, event: &Event, stores: &Stores) -> Option<usize> {
        let is_open = |used: &Use| used.occasion == occasion(event) && !used.entries.contains(&entry_of(stores));
        self.exceptions.iter().position(|exception| {
            exception.used.as_ref().is_none_or(is_open)
                && exception.call == call_digest(&exception.waiver.record, event, &stores.places.root)
        })
    }

    /// Those that have not expired. If they cannot be read, there are none.
    fn read(stores: &Stores) -> Self {
        let mut all: Self = versioned::read_or_default(stores, FILE, VERSION);
        let left = |exception: &Exception| exception.until.duration_since(Timestamp::now());
        all.exceptions.retain(|exception| (SignedDuration::ZERO..=LIFETIME).contains(&left(exception)));
        all
    }

    fn write(&self, stores: &Stores) -> io::Result<()> {
        versioned::write(stores.state()?, FILE, VERSION, self)
    }
}

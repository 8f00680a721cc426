//! Counts a session's Stop blocks in a row. It is kept on disk because each event may be a new process.
//!
//! Subagents stop side by side, so each has a file of its own, and nobody waits for a lock.

use std::collections::BTreeMap;
use std::io;

use hookcell_protocol::EventKind;
use serde::{Deserialize, Serialize};

use super::{Folder, Stores, versioned};
use crate::base::Digest;
use crate::model::Event;

const SUBFOLDER: &str = "stops";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Counts {
    /// By event, subagent and entry.
    blocks: BTreeMap<String, u32>,
}

/// The count for the agent or subagent that `event` is about.
pub struct StopCounter<'a> {
    state: &'a Folder,
    /// It starts the name of each of the session's files.
    session: String,
    key: String,
}

impl<'a> StopCounter<'a> {
    pub fn of(event: &Event, stores: &'a Stores) -> io::Result<Self> {
        let session = event.text("session_id").unwrap_or_default();
        let root = stores.places.root.as_os_str().as_encoded_bytes();
        let subagent = event.text("agent_id").filter(|_| event.kind() == Some(EventKind::SubagentStop));
        let session = format!("{SUBFOLDER}/{}", Digest::of_parts([session.as_bytes(), root]));
        let mut key = format!("{} {}", event.name(), Digest::of(subagent.unwrap_or_default()));
        key.extend(stores.one_of_entries.map(|entry| format!(" {entry}")));
        let counter = Self { state: stores.state()?, session, key };
        counter.migrate()?;
        Ok(counter)
    }

    /// hookcell 0.1.0 kept all of a session's counts in one file. This gives each its own.
    fn migrate(&self) -> io::Result<()> {
        let Some(counts) = self.read(&self.session) else { return Ok(()) };
        for (key, count) in counts.blocks {
            if self.read(&self.file_of(&key)).is_none() {
                self.write(&key, count)?;
            }
        }
        self.state.remove(&self.session)
    }

    fn file_of(&self, key: &str) -> String {
        format!("{}-{}", self.session, Digest::of(key))
    }

    /// A damaged file counts as missing.
    fn read(&self, file: &str) -> Option<Counts> {
        versioned::read(self.state, file, VERSION).ok()?
    }

    fn write(&self, key: &str, count: u32) -> io::Result<()> {
        let counts = Counts { blocks: BTreeMap::from([(key.to_owned(), count)]) };
        self.state.write(&self.file_of(key), &versioned::to_bytes(VERSION, &counts)?)
    }

    pub fn get(&self) -> u32 {
        let Some(counts) = self.read(&self.file_of(&self.key)) else { return 0 };
        counts.blocks.get(&self.key).copied().unwrap_or(0)
    }

    pub fn set(&self, count: u32) -> io::Result<()> {
        if count > 0 {
            return self.write(&self.key, count);
        }
        self.state.prune(SUBFOLDER);
        self.state.remove(&self.file_of(&self.key))
    }

    pub fn forget_session(&self) -> io::Result<()> {
        let files = self.state.files_in(SUBFOLDER);
        files.iter().filter(|file| file.starts_with(&self.session)).try_for_each(|file| self.state.remove(file))
    }
}

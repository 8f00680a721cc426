//! What imported `async` hooks have said, until a later event of the same session takes it. Each is taken once.

use std::io;

use serde::{Deserialize, Serialize};

use super::{Stores, versioned};
use crate::base::Digest;
use crate::model::Event;

const SUBFOLDER: &str = "late";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct LateAnswer {
    pub context: Vec<String>,
    pub notices: Vec<String>,
    /// The model must hear it before it stops.
    #[serde(default)]
    wakes: bool,
}

/// It starts the name of each file for this session, or for this subagent of it.
fn listener(event: &Event) -> String {
    let parts = [event.agent, event.text("session_id"), event.text("agent_id")];
    format!("{SUBFOLDER}/{}", Digest::of_parts(parts.map(|part| part.unwrap_or_default().as_bytes())))
}

pub fn save(event: &Event, context: Vec<String>, notices: Vec<String>, wakes: bool, stores: &Stores) -> io::Result<()> {
    if context.is_empty() && notices.is_empty() {
        return Ok(());
    }
    let answer = LateAnswer { context, notices, wakes };
    let time = jiff::Timestamp::now().as_microsecond();
    let state = stores.state()?;
    state.prune(SUBFOLDER);
    let name = format!("{}-{time}-{:x}.json", listener(event), fastrand::u32(..));
    state.write(&name, &versioned::to_bytes(VERSION, &answer)?)
}

/// The oldest first.
pub fn take(event: &Event, only_waking: bool, stores: &Stores) -> Vec<LateAnswer> {
    let Ok(state) = stores.state() else { return Vec::new() };
    let listener = listener(event);
    let mut files = state.files_in(SUBFOLDER);
    files.retain(|file| file.starts_with(&listener) && file.ends_with(".json"));
    let take_one = |file: String| {
        let answer: LateAnswer = versioned::read(state, &file, VERSION).ok()??;
        let is_wanted = answer.wakes || !only_waking;
        // Of two events at once, the one that removes the file has it.
        (is_wanted && state.dir.remove_file(&file).is_ok()).then_some(answer)
    };
    files.into_iter().filter_map(take_one).collect()
}

//! What imported `async` hooks have said, until a later event of the same session takes it. Each is taken once.

use std::io;

use serde::{Deserialize, Serialize};

use super::Stores;
use crate::base::Digest;
use crate::model::Event;

const SUBFOLDER: &str = "late";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct LateAnswer {
    version: u32,
    pub context: Vec<String>,
    pub notices: Vec<String>,
    /// The model must hear it before it stops.
    #[serde(default)]
    wakes: bool,
}

/// It starts the name of each file for this session, or for this subagent of it.
fn listener(event: &Event) -> String {
    let parts = [event.agent, event.text("session_id"), event.text("agent_id")];
    Digest::of_parts(parts.map(|part| part.unwrap_or_default().as_bytes())).to_string()
}

pub fn save(event: &Event, context: Vec<String>, notices: Vec<String>, wakes: bool, stores: &Stores) -> io::Result<()> {
    if context.is_empty() && notices.is_empty() {
        return Ok(());
    }
    let answer = LateAnswer { version: VERSION, context, notices, wakes };
    let time = jiff::Timestamp::now().as_microsecond();
    let state = stores.state()?;
    state.prune(SUBFOLDER);
    let name = format!("{SUBFOLDER}/{}-{time}-{:x}.json", listener(event), fastrand::u32(..));
    state.write(&name, &serde_json::to_vec(&answer)?)
}

/// The oldest first.
pub fn take(event: &Event, only_waking: bool, stores: &Stores) -> Vec<LateAnswer> {
    let Ok(state) = stores.state() else { return Vec::new() };
    let listener = listener(event);
    let entries = state.dir.read_dir(SUBFOLDER).into_iter().flatten().flatten();
    let mut names: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.retain(|name| name.starts_with(&listener) && name.ends_with(".json"));
    names.sort();
    let take_one = |name: String| {
        let file = format!("{SUBFOLDER}/{name}");
        let answer: LateAnswer = serde_json::from_slice(&state.read(&file).ok()??).ok()?;
        let is_wanted = answer.version == VERSION && (answer.wakes || !only_waking);
        // Of two events at once, the one that removes the file has it.
        (is_wanted && state.dir.remove_file(&file).is_ok()).then_some(answer)
    };
    names.into_iter().filter_map(take_one).collect()
}

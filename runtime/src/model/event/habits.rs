//! What an agent does that its events do not show. Each dialect fills this in.

use super::usual_fields::FieldName;
use crate::model::{AgentEvent, Source};

#[derive(Debug)]
pub struct Habits {
    /// The field of a shell call that names the folder to run in.
    pub shell_folder: Option<&'static str>,
    /// Its file tools drop NULs and a leading `@`, undo `%XX`, and take out `..` before they follow links.
    pub respells_paths: bool,
    /// Its edit tool searches the project for a relative path that does not exist.
    pub searches_for_files: bool,
    /// It obeys a hook's JSON whatever the exit status is.
    pub reads_json_on_any_exit: bool,
    /// It takes stderr for the answer when stdout is empty.
    pub reads_json_on_stderr: bool,
    /// It also reads an answer that was encoded twice, as a JSON string.
    pub reads_json_in_a_string: bool,
    /// It denies a tool call when a hook's output starts like JSON and is no answer.
    pub blocks_on_broken_json: bool,
    /// It reads each field of an answer in one place, and `hookSpecificOutput` only if that names the event.
    pub ignores_misplaced_fields: bool,
    /// A hook goes async by printing `{"async": true}` first, and the model hears of an async hook's exit 2.
    pub hears_late_answers: bool,
    /// Its names for the fields of a tool's input, where they differ from the usual ones.
    pub field_names: &'static [FieldName],
    /// Its agent-only events, and what more it takes on the usual ones.
    pub events: &'static [AgentEvent],
    /// The agent-only fields of an answer that it takes on any event.
    pub answer_fields: &'static [&'static str],
    /// Another agent whose hooks it runs too, and the settings that those are imported into.
    pub also_runs: Option<(&'static str, &'static [Source])>,
    pub context_cap: Option<ContextCap>,
    /// It has no field for a message to the user, and shows stderr after exit 1.
    pub takes_notices_on_stderr: bool,
}

/// How much of one hook's context the model gets. hookcell is one hook to the agent.
#[derive(Debug, Clone, Copy)]
pub struct ContextCap {
    pub units: usize,
    pub units_of: fn(char) -> usize,
}

impl Habits {
    pub const NONE: Self = Self {
        shell_folder: None,
        respells_paths: false,
        searches_for_files: false,
        reads_json_on_any_exit: false,
        reads_json_on_stderr: false,
        reads_json_in_a_string: false,
        blocks_on_broken_json: false,
        ignores_misplaced_fields: false,
        hears_late_answers: false,
        field_names: &[],
        events: &[],
        answer_fields: &[],
        also_runs: None,
        context_cap: None,
        takes_notices_on_stderr: false,
    };

    pub fn event(&self, name: &str) -> Option<&'static AgentEvent> {
        self.events.iter().find(|event| event.name == name)
    }
}

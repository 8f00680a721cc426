//! Runs recorded events through candidate settings, with no side effects, and says what would change.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use hookcell_protocol::Decision;
use serde::Serialize;

use crate::audit::record::Record;
use crate::model::{Event, Outcome};
use crate::runtime::{LoadError, Options, Purpose, Runtime};

/// Each project needs a runtime of its own.
const RUNTIMES_KEPT: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, thiserror::Error)]
#[serde(rename_all = "camelCase")]
pub enum Change {
    #[error("newly blocked")]
    NewlyBlocked,
    #[error("no longer blocked")]
    NoLongerBlocked,
    #[error("newly asked about")]
    NewlyAsked,
    #[error("no longer asked about")]
    NoLongerAsked,
    #[error("newly approved")]
    NewlyApproved,
    #[error("no longer approved")]
    NoLongerApproved,
    #[error("rewritten differently")]
    Rewritten,
    #[error("unchanged")]
    Unchanged,
    #[error("left to a command hook")]
    UpToCommand,
}

pub struct Replay {
    options: Options,
    runtimes: HashMap<(String, Option<String>), Runtime>,
    /// The names of the command hooks, which could have any effect.
    pub left_out: BTreeSet<String>,
    _scratch: tempfile::TempDir,
}

pub struct Replayed {
    pub change: Change,
    pub event: Event,
    pub outcome: Outcome,
}

impl Replay {
    pub fn new(mut options: Options, scratch: tempfile::TempDir) -> Result<Self, LoadError> {
        options.purpose = Purpose::Replay { scratch: scratch.path().join("state") };
        let runtime = Runtime::load(options.clone())?;
        let settings = runtime.settings();
        if let Some(fault) = settings.faults.first() {
            return Err(LoadError::Settings(fault.clone()));
        }
        let commands = settings.withheld.iter().filter(|(hook, _)| hook.kind() == "command");
        let left_out = commands.map(|(hook, _)| hook.name.clone()).collect();
        Ok(Self { options, runtimes: HashMap::new(), left_out, _scratch: scratch })
    }

    /// `None` if the record holds no event.
    pub async fn run(&mut self, record: &Record) -> Result<Option<Replayed>, LoadError> {
        let Some(recorded) = &record.recorded else { return Ok(None) };
        let Ok(event) = Event::from_parts((recorded.event.clone(), recorded.tool_names.clone())) else {
            return Ok(None);
        };
        let outcome = self.runtime_for(record)?.dispatch(event.clone()).await;

        let before = record.decision;
        let after = outcome.decision;
        let mut commands =
            record.hooks.iter().filter(|hook| hook.kind == "command" && self.left_out.contains(&hook.name));
        let updated_input = outcome.updated_input.as_ref().and_then(|input| serde_json::to_string(input).ok());
        let is_rewritten = recorded.updated_input != updated_input;
        let change = match (before, after) {
            _ if after < before && commands.any(|hook| hook.decision == before) => Change::UpToCommand,
            _ if before == after && is_rewritten && commands.next().is_some() => Change::UpToCommand,
            _ if before == after && is_rewritten => Change::Rewritten,
            _ if before == after => Change::Unchanged,
            (_, Decision::Block) => Change::NewlyBlocked,
            (Decision::Block, _) => Change::NoLongerBlocked,
            (_, Decision::Ask) => Change::NewlyAsked,
            (Decision::Ask, _) => Change::NoLongerAsked,
            (_, Decision::Allow) => Change::NewlyApproved,
            _ => Change::NoLongerApproved,
        };
        Ok(Some(Replayed { change, event, outcome }))
    }

    fn runtime_for(&mut self, record: &Record) -> Result<&Runtime, LoadError> {
        let key = (record.project.clone(), record.agent.clone());
        if !self.runtimes.contains_key(&key) {
            if self.runtimes.len() == RUNTIMES_KEPT {
                self.runtimes.clear();
            }
            let options =
                Options { project: Some(PathBuf::from(&key.0)), agent: key.1.clone(), ..self.options.clone() };
            self.runtimes.insert(key.clone(), Runtime::load(options)?);
        }
        Ok(&self.runtimes[&key])
    }
}

//! The events and the refusals that the log holds for the project.

use std::collections::{BTreeMap, VecDeque};
use std::io;

use crate::audit::reader::{self, LogReader};
use crate::model::{Event, Hook, Refusal, Source};
use crate::pipeline;
use crate::store::Stores;

const EVENTS_KEPT: usize = 200;
const EVENTS_TRIED: usize = 10;
const REFUSALS_KEPT: usize = 1000;

#[derive(Default)]
pub struct History {
    /// The newest last.
    events: VecDeque<Event>,
    refusals: BTreeMap<(Source, String), Vec<Refusal>>,
}

impl History {
    pub fn read(stores: &Stores) -> io::Result<Self> {
        let (mut history, project) = (Self::default(), stores.places.root.to_string_lossy());
        for file in reader::open_all(stores.state()?)? {
            let mut log = LogReader::new(file);
            while let Some((record, _)) = log.next()? {
                if record.project != project {
                    continue;
                }
                let event = record.recorded.and_then(|recorded| Event::from_slice(recorded.event.as_bytes()).ok());
                history.events.extend(event);
                if history.events.len() > EVENTS_KEPT {
                    history.events.pop_front();
                }
                for hook in record.hooks {
                    let known = history.refusals.entry((hook.source, hook.name)).or_default();
                    for refusal in hook.refused {
                        if known.len() < REFUSALS_KEPT && !known.contains(&refusal) {
                            known.push(refusal);
                        }
                    }
                }
            }
        }
        Ok(history)
    }

    pub(super) fn events_for(&self, hook: &Hook) -> Vec<Event> {
        let selected = self.events.iter().rev().filter(|event| pipeline::is_selected(hook, event));
        selected.take(EVENTS_TRIED).cloned().collect()
    }

    pub fn refusals_of(&self, hook: &Hook) -> &[Refusal] {
        self.refusals.get(&(hook.origin.source, hook.name.clone())).map_or(&[], Vec::as_slice)
    }
}

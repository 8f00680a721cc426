//! An event as the guards read it. The guards of one dispatch share it.

use std::sync::{Arc, Mutex, PoisonError};

use hookcell_sdk::{__private as sdk, Event};
use hookcell_shell::Effects;

use crate::model::Failure;
use crate::model::event::Payload;
use crate::os::Caller;

pub struct Reading {
    pub event: Event,
    pub effects: Arc<Effects>,
    payload: Arc<Payload>,
    /// See [`folders_of`].
    folders: [Option<String>; 2],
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
    let mut event = sdk::read_event(payload.json.clone()).map_err(Failure::error)?;
    // The guards look for a write's text in `action` alone.
    if let Some((apart, action)) = payload.apart.as_ref().zip(sdk::action_of(&mut event)) {
        action.text = Some(apart.text().into_owned());
    }
    let folders = folders_of(caller);
    let [home, tmpdir] = &folders;
    let site = guard_common::site_of_event(&event, home.as_deref(), tmpdir.as_deref());
    let effects = match (&event, &payload.line) {
        (Event::PreToolUse(_), Some(line)) => line.effects(&site),
        _ => Arc::new(Effects::none(&site)),
    };
    Ok(Reading { event, effects, payload, folders })
}

/// The home and the temp folder. A policy's guard has other ones than the user's.
fn folders_of(caller: &Caller) -> [Option<String>; 2] {
    ["HOME", "TMPDIR"].map(|name| Some(caller.variable(name)?.to_str()?.to_owned()))
}

//! Gives `hookcell-sandbox` its rules as plain data. Every verdict is that crate's.

pub mod off_limits;

use std::sync::Arc;

use hookcell_protocol::{ActionKind, Capabilities, Grant, PathGrant};
use hookcell_sandbox::{EventFiles, Lazy, Reach};

use crate::model::Event;
use crate::os::files;
use crate::store::Stores;

/// What these capabilities stand for on this event.
pub fn reach(granted: &Capabilities, event: &Event, stores: &Arc<Stores>) -> Reach {
    let places = &stores.places;
    let transcript = event.text("transcript_path").filter(|text| !text.is_empty());
    let transcript = transcript.map(|text| files::absolute(text, &places.root, &places.home));
    let mut named = EventFiles { transcript, ..EventFiles::default() };
    let has_touched = granted.has(&Grant::Read(PathGrant::Touched)) || granted.has(&Grant::Write(PathGrant::Touched));
    if has_touched && let Some(action) = event.action() {
        named.touched = event.spelled_paths(places);
        named.are_written = action.kind == ActionKind::Write;
    }
    let stores = Arc::clone(stores);
    Reach::of(granted, &named, places.into(), Lazy::new(Box::new(move || off_limits::of(&stores.places))))
}

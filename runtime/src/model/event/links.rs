//! Finds the symbolic links on the way to the paths that a tool call changes.
//!
//! A component has no files, so it could not otherwise tell where a path leads. The work is bounded by that of
//! `effects`, and the disk is asked about each path once.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::fs;

use hookcell_protocol::ActionKind;
use hookcell_shell::{LinkLookup, Links};
use serde_json::Value;

use crate::base::json::Json;
use crate::model::Event;
use crate::os::Places;

/// The event's field.
pub(super) const FIELD: &str = "links";

/// The disk, with all that it has been asked.
#[derive(Default)]
struct Disk(RefCell<HashMap<String, LinkLookup>>);

impl Links for Disk {
    fn look_up(&self, path: &str) -> LinkLookup {
        if let Some(known) = self.0.borrow().get(path) {
            return known.clone();
        }
        let found = match fs::symlink_metadata(path) {
            Ok(metadata) if metadata.is_dir() => LinkLookup::Folder,
            Ok(metadata) if metadata.is_symlink() => fs::read_link(path)
                .map_or(LinkLookup::End, |text| LinkLookup::Link(text.to_string_lossy().into_owned())),
            _ => LinkLookup::End,
        };
        self.0.borrow_mut().insert(path.to_owned(), found.clone());
        found
    }
}

impl Disk {
    /// The text of each link that was found, by its path.
    fn links(&self) -> BTreeMap<String, String> {
        let mut links = BTreeMap::new();
        for (path, found) in self.0.borrow().iter() {
            if let LinkLookup::Link(text) = found {
                links.insert(path.clone(), text.clone());
            }
        }
        links
    }
}

/// The text of each link by its path, or `None` if there is none.
pub(super) fn of(event: &Event, places: &Places) -> Option<Json> {
    let disk = Disk::default();
    let home = places.home.to_string_lossy();
    // A guard sees the home as the variable spells it.
    let spelled_home = places.caller.variable("HOME").and_then(|home| home.to_str()).unwrap_or(&home);
    if let Some(line) = event.command_line() {
        let effects = line.parsed.effects_through(&event.site(places, spelled_home), &disk);
        // A walk that met no link is the one that the site alone would give.
        if disk.links().is_empty() {
            line.keep(effects);
        }
    } else if matches!(event.action()?.kind, ActionKind::Write | ActionKind::Delete) {
        for path in event.spelled_paths(places) {
            hookcell_shell::follow_links(&path.to_string_lossy(), &disk);
        }
    }
    if disk.0.borrow().is_empty() {
        return None;
    }
    hookcell_shell::follow_links(spelled_home, &disk);
    let links = disk.links();
    (!links.is_empty()).then(|| Json::of(Value::from_iter(links)))
}

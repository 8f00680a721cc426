//! What the guards ask alike of a path.

use std::path::Path;

use hookcell_sdk::shell::{Location, Site};

/// An absolute path from an event.
pub fn location_of(path: &Path) -> Location {
    Location::new(&path.to_string_lossy())
}

/// Its last name. That of the root is empty.
pub fn name_of(location: &Location) -> &str {
    location.names().last().map_or("", String::as_str)
}

/// Whether a name or a path has a wildcard.
pub fn is_glob(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

/// Whether it is in `/dev`, as the usual targets of a redirection that keeps nothing are.
pub fn is_device(location: &Location) -> bool {
    location.names().first().is_some_and(|first| first == "dev")
}

/// Whether it is in a temp folder. What a project there holds is not temporary.
pub fn is_temporary(location: &Location, site: &Site) -> bool {
    site.temp_folder_of(location).is_some() && site.in_project(location).is_none()
}

//! From settings files to validated hooks, with diagnostics.

mod diagnostic;
pub mod event_names;
pub mod file;
mod handler;
mod hook;
pub mod jsonc;
pub mod keys;
#[cfg(feature = "cli")]
pub mod lint;
mod places;
mod profile;
pub mod scripts;

use std::sync::Arc;

pub use diagnostic::{Diagnostic, Document};
pub use hook::{CommandHandler, Handler, Hook, PROJECT_VARIABLES, WasmHandler};
pub use keys::OnFailure;
pub use places::Places;
pub use profile::Profile;

use crate::options::Options;
use crate::outcome::Source;
use crate::store::Stores;

/// The hooks of all files, in run order.
#[derive(Debug, Default)]
pub struct Settings {
    pub hooks: Vec<Hook>,
    pub diagnostics: Vec<Diagnostic>,
    /// Files that should be in force but cannot be read. They block tool gates.
    pub faults: Vec<Diagnostic>,
}

impl Settings {
    pub fn load(options: &Options, stores: &Stores) -> Self {
        let places = &stores.places;
        let mut settings = Self::default();
        if options.settings.is_empty() {
            let user = (Source::User, places.user_file());
            for (source, path) in std::iter::once(user).chain(places.project_files()) {
                if let Some(document) = jsonc::read_if_present(&path).transpose() {
                    settings.add(document, source, places);
                }
            }
        }
        for path in &options.settings {
            let path = std::path::absolute(path).unwrap_or_else(|_| path.clone());
            settings.add(jsonc::read_named(&path), Source::Settings, places);
        }
        settings
    }

    fn add(&mut self, document: Result<Arc<Document>, Diagnostic>, source: Source, places: &Places) {
        let declared =
            document.and_then(|document| file::read_hooks(&document, &jsonc::parse(&document)?, source, places));
        match declared {
            Ok(declared) => {
                self.hooks.extend(declared.hooks);
                self.diagnostics.extend(declared.diagnostics);
            }
            Err(fault) => {
                self.diagnostics.push(fault.clone());
                self.faults.push(fault);
            }
        }
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn places() -> Places {
        Places {
            profile: Profile::Hookcell,
            home: "/home/user".into(),
            root: "/home/user/project".into(),
            spelled_start: "/home/user/project".into(),
            cache: "/home/user/.cache/hookcell".into(),
            state: "/home/user/.local/state/hookcell".into(),
        }
    }

    pub fn hooks_from(settings: &serde_json::Value) -> Vec<Hook> {
        let document = Document::new("settings.json".as_ref(), settings.to_string());
        let root = jsonc::parse(&document).unwrap();
        file::read_hooks(&document, &root, Source::User, &places()).unwrap().hooks
    }
}

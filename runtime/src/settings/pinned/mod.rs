//! Reads the `packages` of a settings file or a policy.
//!
//! Each entry becomes one hook that stands in for its package, and blocks tool calls. An approval covers that hook, so it
//! does not depend on what has been fetched. Loading then puts the package's own hooks in its place, if it finds them.

pub mod contents;

use std::collections::BTreeSet;
use std::sync::Arc;

use hookcell_protocol::EventKind;
use jsonc_parser::ast::{ObjectProp, Value};

use super::capabilities::default_grants;
use super::file::{FileReader, Group};
use super::handler;
use super::keys::{CommonKeys, PackageKeys, appears_twice};
use crate::base::text;
use crate::model::{Address, Diagnostic, Handler, Hook, InvalidHandler, Location, OnFailure, Pin, Pinned, jsonc};

pub const KEY: &str = "packages";
/// The type of the hook that stands in for a package.
pub const KIND: &str = "package";
const ENTRY_FIX: &str = "remove the entry, and write it anew with `hookcell add`";

impl FileReader<'_> {
    pub(super) fn packages(&mut self, value: &Value<'_>) -> Result<(), Diagnostic> {
        let entries = match value {
            Value::Object(entries) => entries,
            Value::NullKeyword(_) => return Ok(()),
            other => {
                let fix = "remove it, and use `hookcell add`";
                return Err(self.wrong_kind("\"packages\" is", other, "an object of packages by name", fix));
            }
        };
        let mut names = BTreeSet::new();
        for entry in &entries.properties {
            let name = text::excerpt(entry.name.as_str());
            let location = self.locate(&entry.value);
            let read = if names.insert(entry.name.as_str()) {
                self.pinned(entry, &location)
            } else {
                Err(location.error(format!("the package \"{name}\" appears twice"), "keep one"))
            };
            let problem = match &read {
                Ok(_) => location.error(format!("the package \"{name}\" is missing"), "run `hookcell update`"),
                Err(mistake) => mistake.clone(),
            };
            self.diagnostics.extend(read.as_ref().err().cloned());
            self.hooks.push(self.stand_in(entry.name.as_str(), location, read.ok(), problem));
        }
        Ok(())
    }

    fn pinned(&mut self, entry: &ObjectProp<'_>, location: &Location) -> Result<Pinned, Diagnostic> {
        let keys = self.package_keys(&entry.value)?;
        let lacks = |key: &str| location.error(format!("this package has no \"{key}\""), ENTRY_FIX);
        let source = keys.source.ok_or_else(|| lacks("source"))?;
        let pin = Pin {
            address: Address { source, path: keys.path, reference: keys.reference },
            commit: keys.commit,
            sha256: keys.sha256.ok_or_else(|| lacks("sha256"))?,
            listed: keys.marketplace.zip(keys.plugin),
        };
        let asks_to_be_unconfined = keys.unconfined == Some(true);
        if asks_to_be_unconfined && self.source.is_in_project() {
            let message = "a project cannot set \"unconfined\", so the package runs confined";
            self.diagnostics.push(location.warning(message, "add the package to your own settings"));
        }
        let granted = keys.capabilities.map_or_else(default_grants, |granted| granted.0);
        Ok(Pinned {
            name: entry.name.as_str().to_owned(),
            entry: location.clone(),
            pin,
            base: self.module_base().to_owned(),
            sandbox: handler::sandbox(granted, location, &self.stores.places)?,
            is_unconfined: asks_to_be_unconfined && !self.source.is_in_project(),
            without: keys.without.unwrap_or_default(),
            own_without: keys.hooks.into_iter().flatten().map(|(name, own)| (name, own.without)).collect(),
            folders: None,
        })
    }

    /// Any slip is an error, as it may hide a lost guard or a grant that was not meant.
    fn package_keys(&self, value: &Value<'_>) -> Result<PackageKeys, Diagnostic> {
        let object =
            value.as_object().ok_or_else(|| self.wrong_kind("this package is", value, "an object", ENTRY_FIX))?;
        if let Some(key) = jsonc::repeated_key(object) {
            return Err(appears_twice(key.as_str(), &self.locate(key)));
        }
        let mut keys = PackageKeys::default();
        for property in &object.properties {
            let key = property.name.as_str();
            if !PackageKeys::NAMES.contains(&key) {
                let meant = text::near_miss(key, PackageKeys::NAMES.iter().copied());
                let fix = meant.map_or("remove it".into(), |meant| format!("write \"{meant}\""));
                let message = format!("unknown key \"{}\" on a package", text::excerpt(key));
                return Err(self.locate(&property.name).error(message, fix));
            }
            keys.set(key, &property.value).map_err(|bad| bad.at(&self.locate(&property.value), key))?;
        }
        Ok(keys)
    }

    fn stand_in(&self, name: &str, location: Location, pinned: Option<Pinned>, problem: Diagnostic) -> Hook {
        let handler = Handler::Invalid(InvalidHandler { declared_type: KIND.into(), problem, blocks_tools: true });
        let keys = CommonKeys { on_failure: Some(OnFailure::Block), ..CommonKeys::default() };
        let mut hook = self.assemble(&Group::of(EventKind::PreToolUse.name()), name, location, keys, handler);
        hook.origin.pinned = pinned.map(Arc::new);
        hook
    }
}

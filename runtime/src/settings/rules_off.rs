//! The guards' rules that the user has switched off in one project, as `hookcell allow --always` does.
//!
//! Only the user's own file is read for them, and they never apply to a policy's guards.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::keys::BadValue;
use crate::model::{Diagnostic, Document, jsonc};

pub const KEY: &str = "rulesOff";

/// The ids of rules, by the project's root.
pub type ByProject = BTreeMap<String, Vec<String>>;

/// Those for the project at `root`.
pub fn read(document: &Arc<Document>, root: &Path) -> Result<Vec<String>, Diagnostic> {
    let mut rules = Vec::new();
    // Most files lack the key, and are not parsed again.
    if !document.text.contains(KEY) {
        return Ok(rules);
    }
    for property in jsonc::parse(document)?.properties.iter().filter(|property| property.name.as_str() == KEY) {
        let projects: ByProject = serde_json::from_value(property.value.clone().into()).map_err(|cause| {
            let bad = BadValue { cause, example: r#"{"/path/to/project": ["git.clean"]}"# };
            bad.at(&jsonc::locate(document, &property.value), KEY)
        })?;
        rules.extend(projects.into_iter().filter(|(project, _)| Path::new(project) == root).flat_map(|(_, ids)| ids));
    }
    Ok(rules)
}

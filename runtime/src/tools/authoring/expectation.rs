//! What a test case expects of an outcome.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::model::{Outcome, Status};
use hookcell_protocol::Decision;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Expectation {
    decision: Option<Decision>,
    #[serde(rename = "continue")]
    keep_going: Option<bool>,
    #[serde(default, deserialize_with = "even_null")]
    updated_input: Option<Value>,
    reason: Option<String>,
    context: Option<String>,
    notice: Option<String>,
    status: Option<Vec<Status>>,
    refused: Option<String>,
    #[serde(default)]
    files: BTreeMap<String, String>,
}

fn even_null<'de, D: serde::Deserializer<'de>>(value: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(value).map(Some)
}

/// Reads `"block"` as `{"decision": "block"}`.
pub fn with_shorthand<'de, D: serde::Deserializer<'de>>(value: D) -> Result<Expectation, D::Error> {
    let object = match Value::deserialize(value)? {
        decision @ Value::String(_) => json!({"decision": decision}),
        empty if empty == json!({}) => return Err(serde::de::Error::custom("\"expect\" is empty")),
        object => object,
    };
    serde_json::from_value(object).map_err(serde::de::Error::custom)
}

impl Expectation {
    /// One line for each way in which the outcome differs.
    pub fn differences(&self, outcome: &Outcome, project: &Path) -> Vec<String> {
        let mut found = Vec::new();
        let statuses: Vec<Status> = outcome.hooks.iter().map(|hook| hook.status).collect();
        let mut exact = vec![
            ("decision", self.decision.map(|decision| json!(decision)), json!(outcome.decision)),
            ("continue", self.keep_going.map(Value::from), json!(outcome.keep_going)),
            ("updatedInput", self.updated_input.clone(), json!(outcome.updated_input)),
            ("status", self.status.as_ref().map(|statuses| json!(statuses)), json!(statuses)),
        ];
        exact.extend(self.files.iter().map(|(name, text)| {
            (name.as_str(), Some(json!(text)), json!(std::fs::read_to_string(project.join(name)).ok()))
        }));
        for (key, expected, actual) in exact {
            if let Some(expected) = expected.filter(|expected| *expected != actual) {
                found.push(format!("{key} is {actual}, not {expected}"));
            }
        }
        let refused = outcome.hooks.iter().flat_map(|hook| &hook.refused).map(|refusal| refusal.path.as_str());
        for (key, expected, actual) in [
            ("reason", &self.reason, outcome.reason.clone().unwrap_or_default()),
            ("context", &self.context, outcome.context.join("\n")),
            ("notice", &self.notice, outcome.notices.join("\n")),
            ("refused", &self.refused, refused.collect::<Vec<_>>().join("\n")),
        ] {
            let missing = expected.as_ref().filter(|expected| !actual.contains(*expected));
            found.extend(missing.map(|expected| format!("{key} is {actual:?}, which lacks {expected:?}")));
        }
        // Otherwise a hook that cannot run at all would meet every "pass".
        let broken = outcome.hooks.iter().filter(|hook| matches!(hook.status, Status::Failed | Status::Timeout));
        for hook in broken.filter(|_| self.status.is_none()) {
            found.push(format!("hook \"{}\" {}", hook.name, hook.reason.as_deref().unwrap_or("failed")));
        }
        found
    }
}

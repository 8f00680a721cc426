//! `capabilities` and `deniedCapabilities` as settings hold them, with their JSON Schemas.

use std::borrow::Cow;

use hookcell_protocol::{Capabilities, Capability, Form, Grant, PathGrant};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::{Map, json};

use crate::agents;

/// What a command that asks for nothing gets when it must be confined.
pub fn default_grants() -> Capabilities {
    [PathGrant::Path(".".into()), PathGrant::Git, PathGrant::Transcript].into_iter().map(Grant::Read).collect()
}

/// A confined command of a package, or a hosted one, always has `@state`.
pub fn with_state(granted: &Capabilities) -> Capabilities {
    let state = Grant::Write(PathGrant::State);
    let lacked = (!granted.has(&state)).then_some(state);
    granted.grants().iter().cloned().chain(lacked).collect()
}

/// Capabilities whose globs and exports are valid.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(try_from = "Capabilities")]
pub struct CapabilityKeys(pub Capabilities);

impl TryFrom<Capabilities> for CapabilityKeys {
    type Error = String;

    fn try_from(capabilities: Capabilities) -> Result<Self, Self::Error> {
        for glob in capabilities.entries(Capability::Hide) {
            globset::Glob::new(&glob).map_err(|cause| cause.to_string())?;
        }
        for name in capabilities.entries(Capability::Export) {
            // A pattern is refused if not even an arbitrary name that it covers could be set.
            if !agents::is_exportable(&name.replace('*', "_X")) {
                return Err(format!("{name} can load code or steer an agent, so it cannot be exported"));
            }
        }
        Ok(Self(capabilities))
    }
}

impl JsonSchema for CapabilityKeys {
    fn schema_name() -> Cow<'static, str> {
        "Capabilities".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let mut keys = Map::new();
        for key in Capability::ALL {
            let mut schema = match key.form() {
                Form::Flag(_) => json!({"type": "boolean"}),
                Form::List(_) => json!({"type": "array", "items": {"type": "string"}}),
            };
            schema["description"] = key.about().into();
            keys.insert(key.name().into(), schema);
        }
        json_schema!({"type": "object", "properties": keys, "additionalProperties": false})
    }
}

/// A key of `capabilities` that a policy can deny.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "Capability")]
pub struct Deniable(pub Capability);

impl TryFrom<Capability> for Deniable {
    type Error = String;

    fn try_from(key: Capability) -> Result<Self, Self::Error> {
        match key {
            Capability::Hide => Err(format!("\"{key}\" only takes away, so it cannot be denied")),
            Capability::Read
            | Capability::Write
            | Capability::Env
            | Capability::Net
            | Capability::Exec
            | Capability::Approve
            | Capability::Rewrite
            | Capability::Export => Ok(Self(key)),
        }
    }
}

impl JsonSchema for Deniable {
    fn schema_name() -> Cow<'static, str> {
        "Capability".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let keys: Vec<_> = Capability::ALL.iter().filter(|&&key| Self::try_from(key).is_ok()).collect();
        json_schema!({"enum": keys})
    }
}

//! JSON Schemas for editors, made from the same types that read the keys.

use std::collections::BTreeMap;

use hookcell_protocol::EventKind;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value, json};

use crate::model::Builtin;
use crate::settings::capabilities::CapabilityKeys;
use crate::settings::hosted::grants;
use crate::settings::keys::{BuiltinKeys, CommandKeys, CommonKeys, PackageKeys, PolicyKeys, WasmKeys};
use crate::settings::{AuditKeys, pinned, rules_off};

pub fn settings() -> Schema {
    file("hookcell settings", |generator| {
        let by_name = |inner: Value| json!({"type": "object", "additionalProperties": inner});
        let entry = json!({"properties": {"capabilities": generator.subschema_for::<CapabilityKeys>(), grants::UNCONFINED: {"type": "boolean"}}});
        let mut hosted = by_name(by_name(by_name(entry)));
        hosted["description"] = "The grants of hosted hooks: by agent, then by file or plugin, then by command.".into();
        let mut off = generator.subschema_for::<rules_off::ByProject>().to_value();
        off["description"] =
            "The ids of guards' rules that are off, by the root of a project. Only in your own settings.".into();
        json_schema!({"properties": {"audit": generator.subschema_for::<AuditKeys>(), grants::KEY: hosted, rules_off::KEY: off}})
    })
}

pub fn policy() -> Schema {
    file(
        "hookcell policy",
        |generator| json_schema!({"properties": properties::<PolicyKeys>(generator), "additionalProperties": false}),
    )
}

fn file(title: &str, own_keys: impl FnOnce(&mut SchemaGenerator) -> Schema) -> Schema {
    // The draft that editors understand best.
    let mut generator = SchemaSettings::draft07().into_generator();
    let mut schema = own_keys(&mut generator).to_value();
    let mut builtin = handler::<BuiltinKeys>("builtin", "name", &mut generator);
    builtin["properties"]["name"] = json!({"enum": Builtin::ALL.map(Builtin::name), "description": "Which guard."});
    let handlers = [
        handler::<CommandKeys>("command", "command", &mut generator),
        handler::<WasmKeys>("wasm", "module", &mut generator),
        builtin,
    ];
    let groups = json!({"$ref": "#/definitions/Groups"});
    let events: BTreeMap<_, _> = EventKind::ALL.iter().map(|event| (event.name(), &groups)).collect();
    schema["properties"]["$schema"] = json!({"type": "string"});
    schema["properties"]["hooks"] = json!({"type": "object", "properties": events, "additionalProperties": groups});
    let package = json!({
        "type": "object", "required": ["source", "sha256"], "properties": properties::<PackageKeys>(&mut generator),
        "additionalProperties": false,
    });
    schema["properties"][pinned::KEY] = json!({
        "type": "object", "additionalProperties": package, "description": "Packages by name. Their hooks run after `hooks`.",
    });
    schema["definitions"] = generator.take_definitions(true).into();
    schema["definitions"]["Groups"] = json!({"type": "array", "items": {
        "type": "object",
        "required": ["hooks"],
        "properties": {
            "matcher": {"type": "string", "description": "Names such as Write|Edit, or a regex. Absent, it matches everything."},
            "hooks": {"type": "array", "items": {"oneOf": handlers}},
        },
    }});
    let mut file = json_schema!({"$schema": generator.settings().meta_schema, "title": title, "type": "object"});
    file.ensure_object().extend(schema.as_object().cloned().unwrap_or_default());
    file
}

fn handler<T: JsonSchema>(kind: &str, required: &str, generator: &mut SchemaGenerator) -> Value {
    let mut keys = Map::from_iter([("type".into(), json!({"const": kind}))]);
    keys.extend(properties::<T>(generator));
    keys.extend(properties::<CommonKeys>(generator));
    json!({"type": "object", "required": ["type", required], "properties": keys, "additionalProperties": false})
}

fn properties<T: JsonSchema>(generator: &mut SchemaGenerator) -> Map<String, Value> {
    T::json_schema(generator).get("properties").and_then(Value::as_object).cloned().unwrap_or_default()
}

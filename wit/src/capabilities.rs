//! A hook's grants, and their JSON.

use std::fmt;

use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};

use crate::{Capability, Form, Grant};

/// All that a hook may do. The default is nothing.
///
/// It has no fields to pick from: whoever needs to know goes through the [`Grant`]s, and so meets every kind.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Capabilities(Vec<Grant>);

impl Capabilities {
    /// In the order of [`Capability::ALL`], and within a key as they were written.
    pub fn grants(&self) -> &[Grant] {
        &self.0
    }

    /// Whether this very grant is among them.
    pub fn has(&self, grant: &Grant) -> bool {
        self.0.contains(grant)
    }

    /// The entries of one key's list.
    pub fn entries(&self, key: Capability) -> impl Iterator<Item = String> {
        self.0.iter().filter(move |grant| grant.capability() == key).filter_map(Grant::entry)
    }

    /// What one key holds.
    pub fn value(&self, key: Capability) -> Value {
        match key.form() {
            Form::Flag(grant) => self.has(&grant).into(),
            Form::List(_) => self.entries(key).collect(),
        }
    }

    /// As people write it: only the keys that grant something.
    pub fn short_json(&self) -> Value {
        let mut keys = Map::new();
        for key in self.0.iter().map(Grant::capability) {
            keys.entry(key.name()).or_insert_with(|| self.value(key));
        }
        keys.into()
    }
}

impl FromIterator<Grant> for Capabilities {
    fn from_iter<I: IntoIterator<Item = Grant>>(grants: I) -> Self {
        let mut grants = Vec::from_iter(grants);
        grants.sort_by_key(Grant::capability);
        Self(grants)
    }
}

/// Every key is present, but for an empty `export`, which earlier releases refuse.
impl Serialize for Capabilities {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let is_written = |key: &&Capability| **key != Capability::Export || self.entries(**key).next().is_some();
        serializer.collect_map(Capability::ALL.iter().filter(is_written).map(|&key| (key.name(), self.value(key))))
    }
}

impl<'de> Deserialize<'de> for Capabilities {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(KeysVisitor)
    }
}

struct KeysVisitor;

impl<'de> Visitor<'de> for KeysVisitor {
    type Value = Capabilities;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object of grants")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Capabilities, A::Error> {
        let mut grants = Vec::new();
        while let Some(name) = map.next_key::<String>()? {
            let Some(key) = Capability::ALL.iter().find(|key| key.name() == name) else {
                let known: Vec<&str> = Capability::ALL.iter().map(|key| key.name()).collect();
                return Err(de::Error::custom(format!("unknown field `{name}`, expected one of {}", known.join(", "))));
            };
            match key.form() {
                Form::Flag(grant) => {
                    if map.next_value()? {
                        grants.push(grant);
                    }
                }
                Form::List(read) => {
                    for entry in map.next_value::<Vec<String>>()? {
                        grants.push(read(entry).map_err(de::Error::custom)?);
                    }
                }
            }
        }
        Ok(grants.into_iter().collect())
    }
}

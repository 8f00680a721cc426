//! What a component says about itself, in a custom section that can be read without running it.

use serde::{Deserialize, Serialize};

use crate::Capabilities;

/// What a hook asks for. Only the settings grant.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    /// The version of this format.
    pub format: u32,
    /// The hook's name.
    pub name: String,
    /// The hook's own version.
    pub version: String,
    /// What the hook says that it does.
    pub description: String,
    /// The events to run on.
    pub events: Vec<String>,
    /// The tools, or other subjects, to run on.
    pub matcher: Option<String>,
    /// Whether a failure of the hook should block the event.
    pub guard: bool,
    /// The grants that it needs.
    pub capabilities: Capabilities,
    /// The keys that its `config` takes, if it names them.
    pub config: Vec<String>,
}

impl Manifest {
    /// The name of the custom section.
    pub const SECTION: &str = "hookcell:manifest";
    /// The one value of `format` so far.
    pub const FORMAT: u32 = 1;
}

//! A setting that switches hooks off.

use std::path::Path;

use serde_json::Value;

use super::Reach;
use crate::agents::file::{AgentFile, Tier, dotted, is_toml};
use crate::agents::registered::Registered;

pub struct Switch {
    /// A JSON pointer into the settings.
    pub pointer: &'static str,
    pub off: Off,
    pub reach: Reach,
    /// Whether the agent reads it in this file.
    pub is_read_in: fn(&AgentFile) -> bool,
    /// No file of higher precedence undoes it.
    pub is_final: bool,
    /// It acts in every session, and not only in some, such as the headless ones.
    pub always_acts: bool,
}

/// The values that switch a hook off.
pub enum Off {
    Is(bool),
    /// Any but `null` and `false`.
    Given,
    /// `true`, or a list with this word.
    Listing(&'static str),
    /// A list with the hook's name, or with its command if it has no name.
    Naming,
    Marking(fn(&Value, &Registered) -> bool),
}

impl Switch {
    /// One that stops every hook, and that the file with the last word decides.
    pub const fn at(pointer: &'static str, off: Off) -> Self {
        Self { pointer, off, reach: Reach::All, is_read_in: |_| true, is_final: false, always_acts: true }
    }

    pub const fn reaching(self, reach: Reach) -> Self {
        Self { reach, ..self }
    }

    /// Only an administrator can set it.
    pub const fn managed(self) -> Self {
        Self { is_read_in: |file| file.tier == Tier::Managed, ..self }
    }

    /// The file that switches this hook off. `files` are in rising order of precedence, and `tier` is the hook's.
    pub fn thrown_by<'a>(
        &self,
        files: impl DoubleEndedIterator<Item = &'a AgentFile>,
        tier: Tier,
        hook: &Registered,
    ) -> Option<&'a AgentFile> {
        if !self.reach.includes(tier) {
            return None;
        }
        let counts = |file: &&AgentFile| match self.reach {
            Reach::ItsFile => file.path == hook.location.file(),
            _ => file.tier != Tier::Plugin && (self.is_read_in)(file),
        };
        for file in files.rev().filter(counts) {
            let Some(value) = file.json.pointer(self.pointer) else { continue };
            let is_off = match self.off {
                Off::Marking(marks) => marks(value, hook),
                _ => self.is_off(value, &hook.handler),
            };
            // An agent may pass over a value of the wrong type, so only a proper one has the last word.
            if is_off || (!self.is_final && !value.is_null() && !value.is_string()) {
                return is_off.then_some(file);
            }
        }
        None
    }

    /// Whether this value of it stops the handler, wherever that stands.
    pub fn is_off(&self, value: &Value, handler: &Value) -> bool {
        let lists = |word: &str| value.as_array().is_some_and(|list| list.iter().any(|item| item == word));
        match self.off {
            Off::Is(off) => *value == off,
            Off::Given => !value.is_null() && *value != false,
            Off::Listing(word) => *value == true || lists(word),
            Off::Naming => {
                let name = handler["name"].as_str().filter(|name| !name.is_empty());
                name.or(handler["command"].as_str()).is_some_and(lists)
            }
            Off::Marking(_) => false,
        }
    }

    /// What a file that has thrown it does, in words that follow the file's name.
    pub fn described(&self, file: &Path) -> String {
        let key = dotted(self.pointer);
        match self.off {
            Off::Is(off) if is_toml(file) => format!("sets `{key} = {off}`"),
            Off::Is(off) => format!("sets {key} to {off}"),
            Off::Given | Off::Listing(_) => format!("sets {key}"),
            Off::Naming | Off::Marking(_) => format!("lists the hook under {key}"),
        }
    }
}

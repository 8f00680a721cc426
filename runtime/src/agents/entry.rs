//! Tells hookcell's own entry from the other hooks in an agent's files.

use super::Agent;

/// A command that calls `hookcell dispatch`, as `install` or a person wrote it.
pub struct DispatchCommand<'a> {
    /// The words after `dispatch`.
    words: Vec<&'a str>,
}

impl<'a> DispatchCommand<'a> {
    pub fn parse(command: &'a str) -> Option<Self> {
        let (_, after) = command
            .split_once(" dispatch ")
            .or_else(|| command.split_once(" dispatch"))
            .filter(|_| command.contains("hookcell"))?;
        Some(Self { words: after.split_whitespace().collect() })
    }

    pub fn value_of(&self, flag: &str) -> Option<&'a str> {
        let at = self.words.iter().position(|word| *word == flag)?;
        self.words.get(at + 1).copied()
    }

    pub fn deadline(&self) -> Option<f64> {
        self.value_of("--deadline")?.parse().ok()
    }

    /// A flag that chooses other settings than an installed entry would use.
    pub fn settings_flag(&self) -> Option<&'static str> {
        self.flag_dropped_by("")
    }

    /// Such a flag that a new entry would no longer pass.
    pub fn flag_dropped_by(&self, kept: &str) -> Option<&'static str> {
        let flags = ["--policy", "--settings", "--profile", "--project", "--trust-project"];
        flags.into_iter().find(|flag| !kept.contains(flag) && self.words.iter().any(|word| word.starts_with(flag)))
    }
}

/// Whether the command is hookcell's entry for this agent.
pub fn is_own(command: &str, agent: &Agent) -> bool {
    DispatchCommand::parse(command).is_some_and(|call| call.value_of("--agent") == Some(agent.name))
}

//! Rules with stable ids, the `rules` key of a config, and a guard's answer.

use std::collections::BTreeMap;
use std::fmt;

use hookcell_sdk::Reply;
use serde::Deserialize;

/// What happens to a call that a rule matches.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// It passes.
    Off,
    /// The user is asked.
    Ask,
    /// It is refused.
    Block,
}

impl Level {
    /// The first finding that blocks, or else the first that asks. It reads no further than a block.
    pub fn worst<T>(findings: impl IntoIterator<Item = (Self, T)>) -> Option<(Self, T)> {
        let mut question = None;
        for (level, finding) in findings {
            match level {
                Self::Block => return Some((level, finding)),
                Self::Ask => _ = question.get_or_insert((level, finding)),
                Self::Off => {}
            }
        }
        question
    }
}

/// One rule of a guard.
#[derive(Debug)]
pub struct Rule {
    /// Such as `git.discard`. Users' configs name it, so it never changes.
    pub id: &'static str,
    /// What it does by default. A rule that blocks only asks where it is not sure.
    pub level: Level,
    /// What it stops, as the manual says it.
    pub summary: &'static str,
}

/// The rule's row in the manual.
impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = if self.level == Level::Block { "block" } else { "ask" };
        write!(f, "| `{}` | {level} | {} |", self.id, self.summary)
    }
}

/// A rule that matched.
pub struct Concern {
    /// The rule.
    pub rule: &'static Rule,
    /// What would happen.
    pub explanation: String,
    /// If not, a rule that blocks by default only asks.
    pub is_certain: bool,
}

impl Concern {
    /// One that rests on no guess.
    pub fn certain(rule: &'static Rule, explanation: impl Into<String>) -> Self {
        Self { rule, explanation: explanation.into(), is_certain: true }
    }

    /// One that rests on a guess.
    pub fn unsure(rule: &'static Rule, explanation: impl Into<String>) -> Self {
        Self::certain(rule, explanation).doubted()
    }

    /// The same, where it rests on a guess.
    #[must_use]
    pub fn doubted(self) -> Self {
        Self { is_certain: false, ..self }
    }
}

/// Declares a constant for each rule, and `RULES` with all of them.
#[macro_export]
macro_rules! rules {
    ($($name:ident = $id:literal, $level:ident, $summary:literal;)*) => {
        $(pub(crate) const $name: &$crate::Rule = &$crate::Rule { id: $id, level: $crate::Level::$level, summary: $summary };)*

        /// Every rule of this guard.
        pub const RULES: &[&$crate::Rule] = &[$($name),*];
    };
}

/// A config's `rules`: a level for each id, or for each start of an id up to a dot.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(transparent)]
pub struct Levels(BTreeMap<String, Level>);

impl Levels {
    /// The level of the longest key that names `id`.
    pub fn of(&self, id: &str) -> Option<Level> {
        let keys = self.0.iter().filter(|(key, _)| names(key, id));
        keys.max_by_key(|(key, _)| prefix_in(key).len()).map(|(_, level)| *level)
    }

    /// The first concern that blocks, or else the first that asks.
    pub fn worst(&self, concerns: impl IntoIterator<Item = Concern>) -> Option<(Level, Concern)> {
        let level_of = |concern: &Concern| {
            self.of(concern.rule.id).unwrap_or(if concern.is_certain { concern.rule.level } else { Level::Ask })
        };
        Level::worst(concerns.into_iter().map(|concern| (level_of(&concern), concern)))
    }

    /// Fails on a key that names none of `ids`, since a misspelt key would silently change nothing.
    pub fn validate<'a>(&self, ids: impl Iterator<Item = &'a str> + Clone) -> Result<(), ConfigError> {
        match self.0.keys().find(|key| !ids.clone().any(|id| names(key, id))) {
            Some(key) => {
                let known = ids.collect::<Vec<_>>().join(", ");
                Err(ConfigError(format!(
                    "{key:?} in \"rules\" names no rule; use one of these or its first part: {known}"
                )))
            }
            None => Ok(()),
        }
    }
}

/// `git`, `git.` and `git.*` are the same key.
fn prefix_in(key: &str) -> &str {
    key.trim_end_matches('*').trim_end_matches('.')
}

fn names(key: &str, id: &str) -> bool {
    key == "*" || id.strip_prefix(prefix_in(key)).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// A mistake in a guard's config, with its fix.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ConfigError(pub String);

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ConfigError {}

/// Why a guard stops a call.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Objection {
    /// The id of the rule.
    pub rule: String,
    /// Whether the call is refused. If not, the user is asked.
    pub blocks: bool,
    /// The id in brackets, what would happen, and what to do instead.
    pub reason: String,
    guard: &'static str,
}

impl Objection {
    /// `explanation` says what would happen and what to do instead, in whole sentences.
    pub fn new(guard: &'static str, rule: &str, blocks: bool, explanation: &str) -> Self {
        Self { rule: rule.to_owned(), blocks, reason: format!("[{rule}] {explanation}"), guard }
    }

    /// The answer of a guard that runs as a component. Its reason ends with the way past it.
    pub fn reply(objection: Option<Self>) -> Reply {
        let Some(Self { blocks, reason, guard, .. }) = objection else { return Reply::pass() };
        let reason = reason + &WayPast { guard: guard.to_owned(), blocks }.sentence(Allowance::default());
        if blocks { Reply::block(reason) } else { Reply::ask(reason) }
    }
}

/// How the user gets past a guard's objection.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WayPast {
    /// The guard whose config has the rule.
    pub guard: String,
    /// Only a block needs an exception. An ask can be answered.
    pub blocks: bool,
}

/// What only the host knows about a way past.
#[derive(Debug, Clone, Copy)]
pub struct Allowance<'a> {
    /// The command that lets the call through, if one would.
    pub command: Option<&'a str>,
    /// Whether the config is a policy's, which the user cannot change.
    pub is_policy: bool,
}

impl Default for Allowance<'_> {
    fn default() -> Self {
        Self { command: Some("hookcell allow"), is_policy: false }
    }
}

impl WayPast {
    const OPENING: &str = " The user can ";

    /// The sentence that follows the reason.
    pub fn sentence(&self, allowance: Allowance<'_>) -> String {
        let once = match allowance.command {
            Some(command) if self.blocks => format!("let this call through with `{command}`, or "),
            _ => String::new(),
        };
        let who = if allowance.is_policy { "ask the policy's author to " } else { "" };
        format!("{}{once}{who}change the rule under \"rules\" in the config of {}.", Self::OPENING, self.guard)
    }

    /// Takes it off the end of a component's reason, as text is all that a component can answer with.
    pub fn split_off(reason: &mut String) -> Option<Self> {
        let start = reason.rfind(Self::OPENING)?;
        let sentence = &reason[start..];
        let guard = sentence.strip_suffix('.')?.rsplit(' ').next()?;
        let ways = [true, false].map(|blocks| Self { guard: guard.to_owned(), blocks });
        let way = ways.into_iter().find(|way| way.sentence(Allowance::default()) == sentence)?;
        reason.truncate(start);
        Some(way)
    }
}

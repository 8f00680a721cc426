//! A rule's objection, and its wording.

use std::borrow::Cow;

use guard_common::{Level, Objection, Rule};

use crate::Config;

/// How much of a command or a path a reason quotes.
const MAX_QUOTED: usize = 160;

pub struct Finding {
    pub rule: Cow<'static, str>,
    pub level: Level,
    /// What would be lost, as it follows the command in a sentence.
    pub harm: String,
    /// What to do instead.
    pub advice: Cow<'static, str>,
    /// The start of the command concerned, or the empty string.
    pub command: String,
}

impl Finding {
    pub fn new(rule: &Rule, harm: impl Into<String>, advice: &'static str) -> Self {
        Self {
            rule: rule.id.into(),
            level: rule.level,
            harm: harm.into(),
            advice: advice.into(),
            command: String::new(),
        }
    }

    /// Turns a block into a question, for a finding that rests on a guess.
    pub fn into_question(self) -> Self {
        Self { level: self.level.min(Level::Ask), ..self }
    }

    /// Names the command concerned.
    pub fn about(self, command: &str) -> Self {
        Self { command: excerpt(command), ..self }
    }

    /// The first block, or else the first question, at the levels that `config` sets. So a rule that is off hides no other.
    pub fn worst(config: &Config, findings: impl IntoIterator<Item = Self>) -> Option<Self> {
        let level_of = |finding: &Self| config.level_of(&finding.rule).unwrap_or(finding.level);
        let (level, finding) = Level::worst(findings.into_iter().map(|finding| (level_of(&finding), finding)))?;
        Some(Self { level, ..finding })
    }

    pub fn into_objection(self) -> Objection {
        let subject = if self.command.is_empty() { "This command".to_owned() } else { format!("`{}`", self.command) };
        let explanation = format!("{subject} {}. {}", self.harm, self.advice);
        Objection::new("shell-guard", &self.rule, self.level == Level::Block, &explanation)
    }
}

pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(MAX_QUOTED) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

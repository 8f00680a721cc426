//! `without`: what a script is known to do without. Such a refusal is only logged. It grants nothing.

use std::path::{Path, PathBuf};

use guard_common::secret_files::is_secret;
use hookcell_protocol::{Capability, Form, Grant, GrantError, NamePattern};
use serde::{Deserialize, Serialize};

use super::Hindrance;
use crate::base::text;
use crate::os::{Places, files};

/// Each entry is a path, a host, a `$VARIABLE`, or one of the words. A path and a variable may hold `*`, as in a grant.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "Vec<String>")]
pub struct Without(Vec<String>);

#[derive(Debug, thiserror::Error)]
pub enum BadEntry {
    #[error("\"{0}\" is not a path, a host, a $VARIABLE or one of {words}", words = Without::WORDS.join(", "))]
    Unknown(String),
    #[error(transparent)]
    Variable(#[from] GrantError),
}

impl Without {
    pub const SECRETS: &str = "@secrets";
    pub const VARIABLES: &str = "@variables";
    pub const NETWORK: &str = "@network";
    pub const SOCKETS: &str = "@sockets";
    pub const PROCESSES: &str = "@processes";
    pub const SYSTEM: &str = "@system";
    pub const REWRITE: &str = "@rewrite";
    pub const SANDBOX: &str = "@sandbox";
    pub const HOSTING: &str = "@hosting";
    /// The last four are those of `capabilities`.
    #[rustfmt::skip]
    const WORDS: [&str; 13] = [
        Self::SECRETS, Self::NETWORK, Self::SOCKETS, Self::PROCESSES, Self::SYSTEM, Self::VARIABLES, Self::REWRITE,
        Self::SANDBOX, Self::HOSTING, "@git", "@transcript", "@state", "@touched",
    ];

    pub fn entries(&self) -> &[String] {
        &self.0
    }

    pub fn has(&self, entry: &str) -> bool {
        self.0.iter().any(|own| own == entry)
    }

    pub fn add(&mut self, entry: &str) {
        if !self.has(entry) {
            self.0.push(entry.to_owned());
        }
    }

    pub fn covers(&self, hindrance: &Hindrance, places: &Places) -> bool {
        let Hindrance { refusal, grant } = hindrance;
        if self.has(hindrance.without()) || self.has(&refusal.path) {
            return true;
        }
        if matches!(grant, Some(Grant::Net(_))) {
            return self.has(Self::NETWORK);
        }
        if let Some(name) = refusal.path.strip_prefix('$') {
            let mut patterns = self.0.iter().filter_map(|entry| entry.strip_prefix('$'));
            return patterns.any(|pattern| Grant::Env(pattern.into()).includes(&Grant::Env(name.into())));
        }
        let refused = Path::new(&refusal.path);
        self.0.iter().filter(|entry| !entry.starts_with(['@', '$'])).any(|entry| {
            if let Some((folder, pattern)) = NamePattern::split(entry) {
                return pattern.covers(&place_of(folder, places), refused) && !refusal.is_of_secret();
            }
            let covered = place_of(entry, places);
            // As with a grant, a folder does not stand for the secrets in it.
            let spells_secret = || refused == covered || Path::new(entry).ancestors().any(is_secret);
            refused.starts_with(&covered) && (!refusal.is_of_secret() || spells_secret())
        })
    }
}

/// A project chooses its links, and `logs -> ~` must not quieten the whole home. So only the user's are followed.
fn place_of(entry: &str, places: &Places) -> PathBuf {
    let spelled = files::absolute(entry, &places.root, &places.home);
    let is_in_project = |link: &Path| link.starts_with(&places.root) && !places.home.starts_with(&places.root);
    let mut is_led_by_project = false;
    let resolved = files::resolve_noting(&spelled, |name, is_link| is_led_by_project |= is_link && is_in_project(name));
    if is_led_by_project { files::normalize(&spelled) } else { resolved }
}

impl TryFrom<Vec<String>> for Without {
    type Error = BadEntry;

    fn try_from(entries: Vec<String>) -> Result<Self, BadEntry> {
        if let Form::List(read_variable) = Capability::Env.form() {
            for name in entries.iter().filter_map(|entry| entry.strip_prefix('$')).filter(|name| name.contains('*')) {
                read_variable(name.into())?;
            }
        }
        let is_unknown =
            |entry: &&String| entry.is_empty() || (entry.starts_with('@') && !Self::WORDS.contains(&entry.as_str()));
        match entries.iter().find(is_unknown) {
            Some(entry) => Err(BadEntry::Unknown(text::excerpt(entry))),
            None => Ok(Self(entries)),
        }
    }
}

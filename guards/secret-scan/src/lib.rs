//! Keeps secrets out of the conversation and out of what leaves it: prompts, writes, commands, files and results.
//!
//! The reason goes to the model and may be logged, so it holds names, paths and line numbers, and never a secret.

mod assignment;
mod command_forms;
#[cfg(any(feature = "component", test))]
mod component;
mod files;
mod names;
mod private_key;
mod providers;
mod randomness;
mod redact;
mod repeats;
mod scan;
mod shape;
#[cfg(test)]
mod tests;
mod url;
mod words;

use std::path::Path;

use guard_common::{Concern, ConfigError, Facts, Level, Levels, Look, Objection};
use hookcell_sdk::shell::{Effects, Location, Site};
use hookcell_sdk::{Action, ActionKind};
use serde::Deserialize;

pub use crate::redact::{Redacted, leaked, redact};

guard_common::rules! {
    IN_PROMPT = "secrets.prompt", Block, "A key, a token or a password in a prompt";
    IN_WRITE = "secrets.write", Block, "One in the text that a tool writes. It asks if that goes into a secret file";
    IN_COMMAND = "secrets.command", Block, "One in a command line";
    IN_MCP = "secrets.mcp", Block, "One in the arguments of an MCP tool";
    IN_URL = "secrets.url", Block, "One in a URL that is fetched, or in a web search";
    IN_OUTPUT = "secrets.output", Block, "One in what a tool returns. It is redacted, and the call is not stopped";
    MARK_WRITTEN = "secrets.redacted", Ask, "Writing the mark of a redacted secret back into a file";
    PRINTED = "secrets.print", Ask, "Printing the environment, a variable such as `$API_KEY`, or an entry of a credential store";
    FILE_READ = "secret-files.read", Block, "Showing a secret file, with a file tool, a command or a search";
    FILE_MENTION = "secret-files.mention", Block, "`@.env` and the like in a prompt";
    FILE_SETTINGS = "secret-files.settings", Ask, "Showing settings that hold a secret, such as `.npmrc` and `.mcp.json`";
    FILE_SEND = "secret-files.send", Block, "Sending a secret file to another machine: `curl -F`, `scp`, `nc`";
    FILE_COMMIT = "secret-files.commit", Block, "Staging or committing one. It asks about settings";
    FILE_OVERWRITE = "secret-files.overwrite", Ask, "Overwriting or editing one, unless it is committed or equals its template";
    FILE_DELETE = "secret-files.delete", Ask, "Deleting one, with the same exceptions";
    FILE_UNKNOWN = "secret-files.unknown", Ask, "A line that is too long, or has too many `cd`s that may fail, to tell which files it reaches";
}

/// The id of the rule that [`redact`] applies.
pub const OUTPUT_RULE: &str = IN_OUTPUT.id;

/// Whether the text holds a key, a token or a password.
pub fn holds_secret(text: &str) -> bool {
    scan::findings(text.as_bytes()).next().is_some()
}

/// A longer list would not help anyone to fix the text.
const MOST_FINDINGS: usize = 10;

/// The hook's `config`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Config {
    ask: bool,
    skip_paths: Vec<String>,
    skip_kinds: Vec<String>,
    rules: Levels,
}

impl Config {
    fn skipped_paths(&self, site: &Site) -> Vec<Location> {
        self.skip_paths.iter().flat_map(|path| site.all_configured(path)).collect()
    }

    fn skips_kind(&self, kind: &str) -> bool {
        self.skip_kinds.iter().any(|skipped| skipped.eq_ignore_ascii_case(kind))
    }

    fn skips_every_path_of(&self, action: &Action, site: &Site) -> bool {
        let skipped = self.skipped_paths(site);
        let is_skipped = |path: &Path| skipped.iter().any(|folder| path.starts_with(folder.absolute()));
        !action.paths.is_empty() && action.paths.iter().all(|path| is_skipped(path))
    }
}

/// Judges a prompt or a tool call. It uses `look` only where a secret file may be involved.
pub fn judge(
    facts: Facts<'_>,
    config: &Config,
    effects: &Effects,
    look: &dyn Look,
) -> Result<Option<Objection>, ConfigError> {
    config.rules.validate(RULES.iter().map(|rule| rule.id))?;
    let mut concerns = Vec::from_iter(in_text(facts, config, &effects.site));
    concerns.extend(lost_by_redaction(facts));
    concerns.extend(files::concerns(facts, config, effects, look));
    let worst =
        config.rules.worst(concerns.into_iter().map(|concern| if config.ask { concern.doubted() } else { concern }));
    Ok(worst.map(|(level, Concern { rule, explanation, .. })| {
        Objection::new("secret-scan", rule.id, level == Level::Block, &explanation)
    }))
}

fn in_text(facts: Facts<'_>, config: &Config, site: &Site) -> Option<Concern> {
    const USE_A_VARIABLE: &str = "Read it from an environment variable or a secret store instead.";
    const LEAVE_IT_OUT: &str = "Leave it out, as it would go to another service.";
    let arguments = || facts.tool.map(|tool| tool.arguments.text()).unwrap_or_default();
    let (rule, subject, text, advice) = match (facts.prompt, facts.action) {
        (Some(prompt), _) => (IN_PROMPT, "The prompt", prompt.into(), "Take it out and send the prompt again."),
        (_, Some(action @ Action { text: Some(text), .. })) if !config.skips_every_path_of(action, site) => {
            (IN_WRITE, "The new text", text.into(), USE_A_VARIABLE)
        }
        (_, Some(Action { command: Some(command), .. })) => (IN_COMMAND, "The command", command.into(), USE_A_VARIABLE),
        (_, Some(Action { kind: ActionKind::Mcp, .. })) => (IN_MCP, "The tool's input", arguments(), LEAVE_IT_OUT),
        (_, Some(Action { kind: ActionKind::Fetch, .. })) => (IN_URL, "The request", arguments(), LEAVE_IT_OUT),
        _ => return None,
    };
    let findings: Vec<String> = scan::findings(text.as_bytes())
        .filter(|finding| !config.skips_kind(finding.kind))
        .take(MOST_FINDINGS)
        .map(|finding| format!("{} on line {}", finding.kind, finding.line))
        .collect();
    if findings.is_empty() {
        return None;
    }
    // A secret file is where a secret belongs.
    let is_in_place = rule.id == IN_WRITE.id && facts.action.is_some_and(|action| files::are_all_secret(action, site));
    let advice = if is_in_place { "Leave the value for the user to fill in." } else { advice };
    let explanation = format!("{subject} seems to hold a secret: {}. {advice}", findings.join(", "));
    Some(Concern { rule, explanation, is_certain: !is_in_place })
}

/// A model that writes back what it has read would put the mark in place of the secret.
fn lost_by_redaction(facts: Facts<'_>) -> Option<Concern> {
    let explanation = "The new text holds the mark of a redacted secret, which would replace the real value. \
                       Edit only the lines around it.";
    let text = facts.action?.text.as_ref()?;
    text.contains(redact::MARK).then(|| Concern::certain(MARK_WRITTEN, explanation))
}

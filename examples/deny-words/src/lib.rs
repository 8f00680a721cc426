//! Blocks a shell command that contains one of the words in `config.words`.
//!
//! It compares plain text, so `rm -fr /` gets past it. The SDK's `shell` feature sees through such spellings.

use hookcell_sdk::{PreToolUse, Reply, Result, hook};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    words: Vec<String>,
}

impl Default for Config {
    fn default() -> Self {
        Self { words: vec!["rm -rf /".into()] }
    }
}

fn check(event: PreToolUse, config: Config) -> Result<Reply> {
    let command = event.action.command.unwrap_or_default();
    Ok(match config.words.iter().find(|word| command.contains(*word)) {
        Some(word) => Reply::block(format!("Commands that contain \"{word}\" are not allowed.")),
        None => Reply::pass(),
    })
}

hook!(check, matcher: "Bash", guard: true, config: ["words"]);

#[cfg(test)]
mod tests {
    use hookcell_sdk::Decision;
    use hookcell_sdk::testing::Project;

    use super::*;

    #[test]
    fn a_listed_word_blocks_and_is_named() -> Result<()> {
        let reply = check(Project::default().shell("sudo rm -rf /"), Config::default())?;
        assert_eq!(reply.decision(), Decision::Block);
        assert_eq!(reply.reason(), Some("Commands that contain \"rm -rf /\" are not allowed."));
        Ok(())
    }

    #[test]
    fn configured_words_replace_the_default() -> Result<()> {
        let judge = |command| check(Project::default().shell(command), Config { words: vec!["--force".into()] });
        assert_eq!(judge("git push --force")?.decision(), Decision::Block);
        assert_eq!(judge("rm -rf /")?, Reply::pass());
        Ok(())
    }

    #[test]
    fn other_commands_and_other_tools_pass() -> Result<()> {
        let project = Project::default();
        for event in [project.shell("rm -rf build"), project.write("notes.md", "rm -rf /")] {
            assert_eq!(check(event, Config::default())?, Reply::pass());
        }
        Ok(())
    }
}

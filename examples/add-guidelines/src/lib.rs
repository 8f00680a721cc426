//! Adds the project's guideline file to each prompt. It shows a `read` grant of single files.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use hookcell_sdk::{Reply, Result, UserPromptSubmit, hook};
use serde::Deserialize;

const DEFAULT_FILES: [&str; 2] = ["GUIDELINES.md", "CONTRIBUTING.md"];

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Config {
    files: Vec<PathBuf>,
    max_bytes: usize,
}

impl Default for Config {
    fn default() -> Self {
        // hookcell passes on 10,000 characters of a hook's text.
        Self { files: DEFAULT_FILES.map(PathBuf::from).into(), max_bytes: 8000 }
    }
}

fn add_guidelines(event: UserPromptSubmit, config: Config) -> Result<Reply> {
    for file in &config.files {
        let name = file.display();
        let (text, is_cut) = match read_start(&event.project_dir.join(file), config.max_bytes) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            read => read.map_err(|error| format!("cannot read {name}: {error}"))?,
        };
        if !text.is_empty() {
            let reply = Reply::pass().with_context(format!("The project's guidelines, from {name}:\n\n{text}"));
            return Ok(if is_cut { reply.with_context(format!("[The rest is in {name}.]")) } else { reply });
        }
    }
    Ok(Reply::pass())
}

/// The start of the file, in whole lines where possible, and whether there is more.
fn read_start(path: &Path, max_bytes: usize) -> io::Result<(String, bool)> {
    let mut bytes = Vec::new();
    File::open(path)?.take((max_bytes as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    let is_cut = bytes.len() > max_bytes;
    if is_cut {
        bytes.truncate(bytes.iter().rposition(|&byte| byte == b'\n').unwrap_or(max_bytes));
    }
    Ok((String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').trim().to_owned(), is_cut))
}

hook!(add_guidelines, read: DEFAULT_FILES, config: ["files", "maxBytes"]);

#[cfg(test)]
mod tests {
    use hookcell_sdk::testing::Project;
    use hookcell_sdk::{Value, json, serde_json};

    use super::*;

    fn context(files: &[(&str, &str)], config: Value) -> Result<Option<String>> {
        let folder = tempfile::tempdir()?;
        for (name, text) in files {
            std::fs::write(folder.path().join(name), text)?;
        }
        let reply = add_guidelines(Project::at(&folder).prompt("Fix it"), serde_json::from_value(config)?)?;
        Ok(reply.context().map(String::from))
    }

    #[test]
    fn the_first_configured_file_with_text_is_added() -> Result<()> {
        let files = [("GUIDELINES.md", "Default."), ("blank.md", "\n"), ("a.md", "\u{feff}A.\n"), ("b.md", "B.")];
        let added = context(&files, json!({"files": ["missing.md", "blank.md", "a.md", "b.md"]}))?;
        assert_eq!(added.as_deref(), Some("The project's guidelines, from a.md:\n\nA."));
        Ok(())
    }

    #[test]
    fn a_long_file_is_cut_after_a_whole_line() -> Result<()> {
        let added = context(&[("a.md", "One.\nTwo.\nThree.\n")], json!({"files": ["a.md"], "maxBytes": 12}))?;
        assert_eq!(
            added.as_deref(),
            Some("The project's guidelines, from a.md:\n\nOne.\nTwo.\n[The rest is in a.md.]")
        );
        Ok(())
    }

    #[test]
    fn a_project_without_guidelines_adds_nothing() -> Result<()> {
        assert_eq!(context(&[], json!({}))?, None);
        Ok(())
    }
}

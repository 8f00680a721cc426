//! Tidies the file that the agent just wrote. It shows the `@touched` grant: no other file is within its reach.

mod text;

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use hookcell_sdk::{ActionKind, PostToolUse, Reply, Result, hook};
use serde::Deserialize;

/// A larger file is data rather than source.
const LARGEST_FILE: u64 = 10 << 20;
const MARKDOWN_EXTENSIONS: [&str; 6] = ["md", "markdown", "mdx", "mdc", "qmd", "rmd"];

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Config {
    trim_lines: bool,
    final_newline: bool,
    skip_extensions: Vec<String>,
}

impl Default for Config {
    fn default() -> Self {
        let whitespace_is_data = ["diff", "patch", "csv", "tsv", "snap", "golden", "eml", "pdf"];
        Self { trim_lines: true, final_newline: true, skip_extensions: whitespace_is_data.map(String::from).into() }
    }
}

fn tidy(event: PostToolUse, config: Config) -> Result<Reply> {
    let mut reply = Reply::pass();
    if event.action.kind != ActionKind::Write {
        return Ok(reply);
    }
    for path in &event.action.paths {
        // `@touched` stops at the project's edge.
        let Ok(name) = path.strip_prefix(&event.project_dir).map(Path::display) else { continue };
        if tidy_file(path, &config).map_err(|error| format!("cannot tidy {name}: {error}"))? {
            // The model's next edit must match the file as it is now.
            reply = reply.with_context(format!("Whitespace at the ends of lines in {name} was tidied."));
        }
    }
    Ok(reply)
}

/// Returns whether the file changed.
fn tidy_file(path: &Path, config: &Config) -> io::Result<bool> {
    let has_extension = |listed: &str| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(listed));
    if config.skip_extensions.iter().any(|skipped| has_extension(skipped.trim_start_matches('.'))) {
        return Ok(false);
    }
    let Some(original) = read_text(path)? else { return Ok(false) };
    let mut tidied = if config.trim_lines {
        text::trim_lines(&original, MARKDOWN_EXTENSIONS.into_iter().any(has_extension))
    } else {
        original.clone()
    };
    if config.final_newline {
        text::end_last_line(&mut tidied);
    }
    if tidied == original {
        return Ok(false);
    }
    match fs::write(path, tidied) {
        // The file is read-only, or is one that hookcell lets no hook write.
        Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(false),
        written => written.map(|()| true),
    }
}

/// `None` if the file is gone, hidden from hooks, too large or not text.
fn read_text(path: &Path) -> io::Result<Option<String>> {
    match fs::metadata(path) {
        Ok(file) if file.is_file() && file.len() <= LARGEST_FILE => {
            Ok(String::from_utf8(fs::read(path)?).ok().filter(|text| !text.contains('\0')))
        }
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        _ => Ok(None),
    }
}

hook!(
    tidy,
    matcher: "Write|Edit|MultiEdit|edit_file",
    write: ["@touched"],
    config: ["trimLines", "finalNewline", "skipExtensions"],
);

#[cfg(test)]
mod tests {
    use hookcell_sdk::testing::{Project, succeeded};
    use hookcell_sdk::{Value, json, serde_json};

    use super::*;

    fn tidied(name: &str, bytes: &[u8], config: Value) -> Result<Vec<u8>> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join(name), bytes)?;
        let reply = tidy(succeeded(Project::at(&folder).write(name, ""), "ok"), serde_json::from_value(config)?)?;
        let after = fs::read(folder.path().join(name))?;
        assert_eq!(reply.context().is_some(), after != bytes, "the model hears of changes, and only of those");
        Ok(after)
    }

    #[test]
    fn each_fix_can_be_switched_off() -> Result<()> {
        assert_eq!(tidied("a.rs", b"a \nb", json!({}))?, b"a\nb\n");
        assert_eq!(tidied("a.rs", b"a \nb", json!({"trimLines": false}))?, b"a \nb\n");
        assert_eq!(tidied("a.rs", b"a \nb", json!({"finalNewline": false}))?, b"a\nb");
        Ok(())
    }

    #[test]
    fn configured_extensions_replace_the_default() -> Result<()> {
        let config = json!({"skipExtensions": [".txt"]});
        assert_eq!(tidied("a.TXT", b"a \n", config.clone())?, b"a \n");
        assert_eq!(tidied("a.patch", b"a \n", config)?, b"a\n");
        Ok(())
    }

    #[test]
    fn files_that_are_not_utf8_text_are_left_alone() -> Result<()> {
        for bytes in [&b"a \n\0"[..], b"caf\xe9 \n", b"\xff\xfea\0 \0"] {
            assert_eq!(tidied("a", bytes, json!({}))?, bytes);
        }
        Ok(())
    }
}

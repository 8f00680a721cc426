//! Formats the file that the agent has just written.
//!
//! The formatter gets the text on stdin, and the hook writes the result back. So the formatter runs with no write of its
//! own to make, and a failed one leaves the file as it was.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use hookcell_sdk::process::Command;
use hookcell_sdk::{PostToolUse, Reply, Result, hook};

#[derive(serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    /// For each file extension, a program and its arguments. Each program must be in the hook's `exec`.
    formatters: BTreeMap<String, Vec<String>>,
}

impl Default for Config {
    fn default() -> Self {
        let formatters = [("rs", &["rustfmt", "--edition", "2024"][..]), ("go", &["gofmt"]), ("json", &["jq", "."])];
        let owned = |(extension, words): (&str, &[&str])| {
            (extension.into(), words.iter().map(|word| word.to_string()).collect())
        };
        Self { formatters: formatters.map(owned).into() }
    }
}

fn format(event: PostToolUse, config: Config) -> Result<Reply> {
    let mut reply = Reply::pass();
    for path in &event.action.paths {
        let formatter = path.extension().and_then(|extension| config.formatters.get(extension.to_str()?));
        if let Some([program, args @ ..]) = formatter.map(Vec::as_slice)
            && let Some(news) = format_file(path, program, args)?
        {
            reply = reply.with_context(news);
        }
    }
    Ok(reply)
}

/// What the model should know, if anything.
fn format_file(path: &Path, program: &str, args: &[String]) -> Result<Option<String>> {
    // The file may be gone, or be one that hooks cannot see.
    let Ok(text) = fs::read(path) else { return Ok(None) };
    let output = Command::new(program).args(args).input(text.clone()).output()?;
    if !output.status.success() {
        return Ok(Some(format!(
            "{program} cannot format {}: {}",
            path.display(),
            String::from_utf8_lossy(&output.stderr)
        )));
    }
    if output.stdout == text || output.stdout.is_empty() {
        return Ok(None);
    }
    fs::write(path, output.stdout)?;
    Ok(Some(format!("{} was formatted; read it again before you edit it.", path.display())))
}

hook!(
    format,
    matcher: "Write|Edit|MultiEdit",
    read: ["."],
    write: ["@touched"],
    exec: ["rustfmt", "gofmt", "jq"],
    config: ["formatters"],
);

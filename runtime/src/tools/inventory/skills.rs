//! Finds the skills, subagents and commands that declare hooks.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::front_matter;
use crate::agents::file;
use crate::agents::listing::children;
use crate::model::Diagnostic;

pub const NOT_HOSTED: &str = "under lock-down, the hooks of skills and subagents do not run";
const SKILL_FILE: &str = "SKILL.md";
/// Deeper than anyone nests them. A link could lead to the whole disk.
const LEVELS: usize = 5;

/// The Markdown files that an agent loads. Beside a skill's own file, the others are only its reading matter.
pub fn files_under(top: &Path) -> Vec<PathBuf> {
    let (mut files, mut seen, mut folders) = (Vec::new(), HashSet::new(), vec![top.to_owned()]);
    for _ in 0..LEVELS {
        for folder in std::mem::take(&mut folders) {
            if !folder.canonicalize().is_ok_and(|resolved| seen.insert(resolved)) {
                continue;
            }
            if folder != top && top.ends_with("skills") && folder.join(SKILL_FILE).exists() {
                files.push(folder.join(SKILL_FILE));
                continue;
            }
            for path in children(&folder) {
                if path.is_dir() {
                    folders.push(path);
                } else if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md")) {
                    files.push(path);
                }
            }
        }
    }
    files
}

/// Its table of events, if it has one.
pub fn hooks_of(file: &Path) -> Result<Option<Value>, Diagnostic> {
    let text = file::read_text(file)?.unwrap_or_default();
    front_matter::hooks(&text).map_err(|cause| {
        Diagnostic::about_file(
            file,
            format!("cannot read the hooks in its front matter: {cause}"),
            "write them plainly",
        )
    })
}

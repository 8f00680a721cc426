//! Real files of the project, for the made-up events that a new build is tried on.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::tools::grant_proposals::is_a_tools_folder;

/// Hooks branch on these.
const EXTENSIONS: [&str; 12] = ["py", "ts", "tsx", "js", "rs", "go", "rb", "sh", "java", "css", "json", "md"];
const FOLDERS_SEARCHED: usize = 200;
const FILES_TRIED: usize = 6;

/// Searches the folders nearest to the root, leaving out hidden ones and dependencies.
pub fn sample_files(project: &Path) -> Vec<PathBuf> {
    let mut by_extension = BTreeMap::new();
    let mut folders = vec![project.to_owned()];
    let mut next = 0;
    while next < folders.len().min(FOLDERS_SEARCHED) {
        for entry in fs::read_dir(&folders[next]).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let path = entry.path();
            let Ok(kind) = entry.file_type() else { continue };
            if name.starts_with('.') || is_a_tools_folder(&path) || path.to_str().is_none() {
                continue;
            }
            let rank = EXTENSIONS.iter().position(|known| path.extension().is_some_and(|own| own == *known));
            match rank {
                _ if kind.is_dir() => folders.push(path),
                Some(rank) if kind.is_file() => drop(by_extension.entry(rank).or_insert(path)),
                _ => {}
            }
        }
        next += 1;
    }
    by_extension.into_values().take(FILES_TRIED).collect()
}

//! Reads the patch that Codex's `apply_patch` tool gets in `command`.

use std::ops::Range;

use crate::base::json;

pub const TOOL: &str = "apply_patch";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    Add,
    Update,
    Delete,
    /// The file that an update moves its own to.
    MoveTo,
}

impl Change {
    /// Whether nothing stays of a file that is there.
    pub fn is_whole(self) -> bool {
        matches!(self, Self::Add | Self::Delete)
    }
}

const HEADERS: [(&str, Change); 4] = [
    ("*** Add File:", Change::Add),
    ("*** Update File:", Change::Update),
    ("*** Delete File:", Change::Delete),
    ("*** Move to:", Change::MoveTo),
];

/// The files that a patch names, in order.
pub fn files(patch: &str) -> impl Iterator<Item = (Change, &str)> {
    patch.lines().filter_map(header)
}

/// Whether the patch has files, and does nothing else to them.
pub fn only(patch: &str, change: Change) -> bool {
    files(patch).next().is_some() && files(patch).all(|file| file.0 == change)
}

/// Codex forgives spaces around a header. A line that only looks like one yields a path too many, which is safe.
fn header(line: &str) -> Option<(Change, &str)> {
    let (change, path) =
        HEADERS.iter().find_map(|&(header, change)| Some((change, line.trim().strip_prefix(header)?)))?;
    Some((change, path.strip_prefix(' ').unwrap_or(path)))
}

/// The lines that a patch adds.
#[derive(Debug, Default)]
pub struct Added {
    /// All of them, as they are spelled inside a JSON string.
    pub escaped: String,
    /// Where those of each of [`files`] are. A moved file has them under both of its names.
    pub by_file: Vec<Range<usize>>,
}

impl Added {
    pub fn of(patch: &str, most_files: usize) -> Self {
        let mut added = Self { escaped: String::with_capacity(patch.len()), by_file: Vec::new() };
        let mut current = 0..0;
        for line in patch.lines() {
            if let Some(line) = line.strip_prefix('+') {
                json::push_escaped(&mut added.escaped, line);
                added.escaped.push_str(r"\n");
                added.by_file[current.clone()].iter_mut().for_each(|range| range.end = added.escaped.len());
            } else if let Some((change, _)) = header(line).filter(|_| added.by_file.len() < most_files) {
                let index = added.by_file.len();
                current = if change == Change::MoveTo { index.saturating_sub(1) } else { index }..index + 1;
                added.by_file.push(added.escaped.len()..added.escaped.len());
            }
        }
        added.escaped.shrink_to_fit();
        added
    }
}

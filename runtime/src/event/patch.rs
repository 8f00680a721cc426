//! Reads the patch that Codex's `apply_patch` tool gets in `command`.

use serde_json::Value;

pub const TOOL: &str = "apply_patch";

pub struct Patch<'a> {
    /// Each file that it adds, edits, deletes, or moves something to.
    pub paths: Vec<&'a str>,
    added_lines: Vec<&'a str>,
    pub deletes: bool,
    pub only_adds: bool,
    pub only_deletes: bool,
}

impl<'a> Patch<'a> {
    /// Codex forgives spaces around a header. A line that only looks like one yields a path too many, which is safe.
    pub fn of(input: &'a Value) -> Self {
        const HEADERS: [&str; 4] = ["*** Add File:", "*** Delete File:", "*** Update File:", "*** Move to:"];
        let (mut paths, mut added_lines, mut counts) = (Vec::new(), Vec::new(), [0; 4]);
        for line in input["command"].as_str().unwrap_or_default().lines() {
            added_lines.extend(line.strip_prefix('+'));
            for (header, count) in HEADERS.iter().zip(&mut counts) {
                if let Some(path) = line.trim().strip_prefix(header) {
                    paths.push(path.strip_prefix(' ').unwrap_or(path));
                    *count += 1;
                }
            }
        }
        let [adds, deletes, _, moves] = counts;
        let only = |count| count > 0 && count == paths.len();
        Self { deletes: deletes + moves > 0, only_adds: only(adds), only_deletes: only(deletes), paths, added_lines }
    }

    pub fn text(&self) -> String {
        self.added_lines.iter().flat_map(|line| [line, "\n"]).collect()
    }
}

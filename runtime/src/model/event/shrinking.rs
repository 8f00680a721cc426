//! Finds the calls of file tools that would leave little of a file, at the cost of one look at its size.

use std::path::Path;

use hookcell_protocol::ActionKind;

use super::{Event, patch, tools};

/// What an input holds beside its path and its text, at most.
const ROOM_FOR_KEYS: usize = 128;

impl Event {
    /// Whether its tool puts new contents in the place of a whole file, or deletes one. A patch says so for each file.
    pub(super) fn replaces_whole_files(&self) -> bool {
        self.text("tool_name")
            .is_some_and(|tool| tools::usual_name(tool) == "Write" || tools::kind(tool) == ActionKind::Delete)
    }

    /// Whether it is worth a guard's time to see what the call would lose.
    pub(crate) fn shrinks_a_file(&self) -> bool {
        let cwd = Path::new(self.text("cwd").unwrap_or_default());
        let shrinks = |path: &str, new_size: usize| {
            cwd.join(path).metadata().is_ok_and(|old| guard_common::leaves_little(old.len(), new_size))
        };
        if let Some(patch) = self.patch() {
            let added = || patch.lines().filter(|line| line.starts_with('+')).map(str::len).sum();
            let mut new_size = None;
            return patch::files(&patch)
                .any(|(change, path)| change.is_whole() && shrinks(path, *new_size.get_or_insert_with(added)));
        }
        if !self.replaces_whole_files() {
            return false;
        }
        // The text is not read: it is nearly all of the input, and usually comes after the path.
        let input = self.input();
        let path =
            input.entries().find(|(key, _)| matches!(*key, "file_path" | "path")).and_then(|(_, path)| path.text());
        path.is_some_and(|path| shrinks(&path, input.as_str().len().saturating_sub(path.len() + ROOM_FOR_KEYS)))
    }
}

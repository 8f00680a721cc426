//! Finds the calls of file tools that would leave little of a file, at the cost of one look at its size.

use std::path::Path;

use hookcell_protocol::ActionKind;

use super::patch::{self, Change};
use super::{Event, tools};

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
        let [file_path, path, content, file_content] =
            self.input().pick(["file_path", "path", "content", "file_content"]);
        let new_size = content.escaped().or(file_content.escaped()).map_or(0, str::len);
        file_path.text().or_else(|| path.text()).is_some_and(|path| shrinks(&path, new_size))
    }
}

impl Change {
    /// Whether nothing stays of a file that is there.
    pub(super) fn is_whole(self) -> bool {
        matches!(self, Self::Add | Self::Delete)
    }
}

//! The names under which a script writes a file's next version, before it renames that over the file.

use std::path::Path;

/// No backup's ending is among them: a backup that only seemed to be made would cost the original.
pub const SCRATCH_ENDINGS: [&str; 3] = [".tmp", ".temp", ".new"];

/// Whether `path` is named as `a.txt.tmp` and `a.txt.tmp.42` are after `a.txt`.
pub fn is_scratch_of(file: &Path, path: &Path) -> bool {
    let [file, name] = [file, path].map(|path| path.file_name().unwrap_or_default().to_string_lossy());
    name.strip_prefix(&*file).is_some_and(|added| SCRATCH_ENDINGS.iter().any(|ending| added.contains(ending)))
}

//! Tells the part of a path that a hook will use again from names that differ at each session, day or run.

use std::path::Path;
use std::sync::LazyLock;

use fancy_regex::Regex;

use super::events::SESSION;

/// Scripts make their own temp names directly in these.
const TEMP_FOLDERS: [&str; 2] = ["/tmp", "/var/tmp"];

/// A session's id, or a date.
static VARYING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-|(?<![0-9])20[0-9]{2}[-_]?[01][0-9][-_]?[0-3][0-9](?![0-9])")
        .expect("the pattern is a constant")
});

/// The path up to the first name that will differ next time. The names of `fixed` folders do not.
///
/// `source` is the hook's text: a name that it spells is the same each time.
pub fn lasting_part<'a>(path: &'a Path, fixed: [&Path; 2], source: &str) -> &'a Path {
    let varies = |part: &&Path| {
        let name = part.file_name().unwrap_or_default().to_string_lossy();
        if source.contains(&*name) || fixed.iter().any(|folder| folder.starts_with(part)) {
            return false;
        }
        let is_in_temp = TEMP_FOLDERS.iter().any(|temp| part.parent() == Some(Path::new(temp)));
        (is_in_temp && !part.exists()) || name.contains(&SESSION[..8]) || VARYING.is_match(&*name).unwrap_or(false)
    };
    let outermost = path.ancestors().filter(varies).last();
    outermost.and_then(Path::parent).unwrap_or(path)
}

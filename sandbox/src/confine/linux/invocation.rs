//! How a caller was started. The caller can fake all of it, so it decides only what is heard, never what is shown.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::call::Call;
use crate::limits::MIB;
use crate::os::files;

/// After one of these, no argument is a script.
const INLINE: [&str; 8] = ["-", "-c", "-m", "-e", "-p", "-pe", "--eval", "--print"];

pub struct Invocation {
    /// Without the program's name.
    pub words: Vec<String>,
    /// The first word that names a file, with its links resolved.
    pub script: Option<PathBuf>,
    pub folder: PathBuf,
}

/// The name of the caller's executable.
pub fn program(call: &Call<'_>) -> String {
    name_of(&std::fs::read_link(call.entry("exe")).unwrap_or_default()).to_owned()
}

pub fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// A file's text, or nothing.
pub fn text_of(path: &Path) -> String {
    String::from_utf8_lossy(&files::read_regular(path, 8 * MIB).unwrap_or_default()).into_owned()
}

/// Whether `name` stands in `text` as a whole word.
pub fn mentions(text: &str, name: &str) -> bool {
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let is_whole = |at: usize| !text[..at].ends_with(is_in_word) && !text[at + name.len()..].starts_with(is_in_word);
    !name.is_empty() && text.match_indices(name).any(|(at, _)| is_whole(at))
}

/// The text of the modules that the run has loaded from its own folders, and that name this file.
pub fn helpers_naming(call: &Call<'_>, file: &Path) -> String {
    const LOOKED_AT: usize = 500;
    let helpers = call.refusals.own_files_read(LOOKED_AT);
    helpers.iter().map(|helper| text_of(helper)).filter(|text| text.contains(name_of(file))).collect()
}

impl Invocation {
    pub fn of(call: &Call<'_>) -> Self {
        // The caller chooses how long it is.
        const LOOKED_AT: u64 = 128 * 1024;
        const MOST_BEFORE_SCRIPT: usize = 32;
        let mut line = Vec::new();
        let _ = files::open_regular(&call.entry("cmdline"))
            .and_then(|(file, _)| file.take(LOOKED_AT).read_to_end(&mut line));
        let words: Vec<String> =
            String::from_utf8_lossy(&line).split_terminator('\0').skip(1).map(Into::into).collect();
        let folder = call.path_of(libc::AT_FDCWD).unwrap_or_default();
        let candidates = words.iter().take(MOST_BEFORE_SCRIPT).take_while(|word| !INLINE.contains(&word.as_str()));
        let script = candidates.map(|word| folder.join(word)).find(|path| path.is_file());
        Self { script: script.map(|script| files::resolve(&script)), words, folder }
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|given| given == word)
    }

    /// What follows `-c` or the like, and any further options.
    pub fn inline_code(&self) -> Option<&str> {
        let gives_code = |word: &str| ["-c", "-ec", "-lc", "-e", "-p", "--eval", "--print"].contains(&word);
        let mut words =
            self.words.iter().map(String::as_str).skip_while(|word| word.starts_with('-') && !gives_code(word));
        words.next().filter(|flag| gives_code(flag))?;
        words.find(|word| !word.starts_with('-'))
    }

    /// Its arguments and its script.
    pub fn text(&self) -> String {
        self.words.join("\n") + "\n" + &self.script.as_deref().map(text_of).unwrap_or_default()
    }
}

//! The text of a command's own code: its line and scripts, and then the modules and settings that those loaded.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use hookcell_sandbox::Heard;
use memchr::memmem;

use crate::base::limits::MIB;
use crate::os::files;
use crate::settings::scripts::has_script_extension;

/// Room for a bundled script.
const CODE_BYTES: u64 = 4 * MIB as u64;
/// A larger file is a log or a database.
const SETTINGS_BYTES: u64 = 64 * 1024;
/// The hook chooses its files. These bound what is held of them, and the search for their names.
const HELD_BYTES: usize = 32 * MIB;
const SEARCHED_BYTES: usize = 1024 * MIB;
/// A shell often loads such a file, or one without an extension.
const LOADED_BY_SHELLS: [&str; 5] = ["cfg", "conf", "env", "inc", "rc"];
const SETTINGS: [&str; 4] = ["json", "toml", "yaml", "yml"];
const LIBRARY_FOLDERS: [&str; 5] = ["node_modules", "site-packages", "dist-packages", "vendor", "gems"];
const LOADING: [&str; 4] = ["import", "require", "source ", ". "];

pub struct Texts {
    pub files: BTreeSet<PathBuf>,
    pub code: Vec<String>,
    pub settings: Vec<String>,
    /// A file was left out, and may read any variable.
    pub is_incomplete: bool,
    held_bytes: usize,
}

impl Texts {
    pub fn of(line: String, scripts: BTreeSet<PathBuf>) -> Self {
        let code = std::iter::once(line).chain(scripts.iter().filter_map(|file| text_of(file, CODE_BYTES))).collect();
        Self { files: scripts, code, settings: Vec::new(), is_incomplete: false, held_bytes: 0 }
    }

    /// Adds all that it read in its own folders. What an interpreter read elsewhere may be data, and counts only if the
    /// code names it.
    pub fn add_loaded(&mut self, heard: &Heard) {
        heard.own_files_read.iter().for_each(|file| self.add(file.clone()));
        let mut elsewhere: Vec<PathBuf> = heard.loaded.interpreted.iter().cloned().collect();
        elsewhere.retain(|file| is_code(file) || has_extension(file, &SETTINGS));
        elsewhere.retain(|file| !is_standard(file) && !is_in_library(file) && !self.files.contains(file));
        let (mut next, mut searched) = (0, 0);
        while let Some(code) = self.code.get(next) {
            searched += code.len() * elsewhere.len();
            if searched > SEARCHED_BYTES {
                self.is_incomplete = true;
                return;
            }
            let named: Vec<PathBuf> = elsewhere.extract_if(.., |file| is_named_in(code, file)).collect();
            named.into_iter().for_each(|file| self.add(file));
            next += 1;
        }
    }

    fn add(&mut self, file: PathBuf) {
        let (texts, most_bytes) = if is_code(&file) {
            (&mut self.code, CODE_BYTES)
        } else if has_extension(&file, &SETTINGS) {
            (&mut self.settings, SETTINGS_BYTES)
        } else {
            return;
        };
        if self.held_bytes > HELD_BYTES {
            self.is_incomplete = true;
        } else if self.files.insert(file.clone())
            && let Some(text) = text_of(&file, most_bytes)
        {
            self.held_bytes += text.len();
            texts.push(text);
        }
    }
}

pub fn is_in_library(file: &Path) -> bool {
    file.iter().any(|name| LIBRARY_FOLDERS.iter().any(|folder| name == *folder))
}

fn has_extension(file: &Path, known: &[&str]) -> bool {
    file.extension().is_some_and(|extension| known.iter().any(|known| extension == *known))
}

fn is_code(file: &Path) -> bool {
    file.extension().is_none()
        || has_extension(file, &LOADED_BY_SHELLS)
        || has_script_extension(&file.to_string_lossy())
}

/// Whether it is the system's, or a part of Python, whose modules every script names.
fn is_standard(file: &Path) -> bool {
    let is_in = |folder: &str| memmem::find(file.as_os_str().as_encoded_bytes(), folder.as_bytes()).is_some();
    file.starts_with("/usr/lib") || file.starts_with("/usr/share") || is_in("/lib/python3") || is_in("/lib64/python3")
}

/// By its whole name, or by its module's after a word that loads code.
fn is_named_in(code: &str, file: &Path) -> bool {
    const NEAR: usize = 80;
    let is_its_folders = file.file_stem().is_some_and(|stem| stem == "__init__" || stem == "index");
    let module = if is_its_folders { file.parent().and_then(Path::file_name) } else { file.file_stem() };
    let (Some(module), Some(name)) = (module.and_then(|module| module.to_str()), file.file_name()) else {
        return false;
    };
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    memmem::find_iter(code.as_bytes(), module).any(|at| {
        let before = code[code.ceil_char_boundary(at.saturating_sub(NEAR))..at].rsplit('\n').next().unwrap_or_default();
        let is_whole = !before.ends_with(is_in_word) && !code[at + module.len()..].starts_with(is_in_word);
        let is_spelled = file.extension().is_some() && code.as_bytes()[at..].starts_with(name.as_encoded_bytes());
        let is_loaded = before.trim_start().starts_with("from ") || LOADING.iter().any(|way| before.contains(way));
        is_whole && (is_spelled || is_loaded)
    })
}

/// `None` for a compiled program.
fn text_of(script: &Path, most_bytes: u64) -> Option<String> {
    let (mut file, metadata) = files::open_regular(script).ok()?;
    let mut bytes = Vec::with_capacity(metadata.len().min(most_bytes) as usize + 1024);
    (&mut file).take(1024).read_to_end(&mut bytes).ok()?;
    if bytes.contains(&0) {
        return None;
    }
    file.take(most_bytes).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

//! The text of a command's own code: its line and scripts, and then the modules and settings that those loaded.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use hookcell_sandbox::Heard;
use memchr::memmem;

use crate::base::limits::MIB;
use crate::os::files;
use crate::settings::scripts::has_script_extension;

/// The hook chooses its files. These bound what is held of them, and the search for their names.
const HELD_BYTES: usize = 32 * MIB;
const SEARCHED_BYTES: usize = 1024 * MIB;
/// A larger file is a log or a database.
const SETTINGS_BYTES: usize = 64 * 1024;
/// A shell often loads such a file, or one without an extension.
const FOR_SHELLS: [&str; 9] = ["sh", "bash", "zsh", "mk", "cfg", "conf", "env", "inc", "rc"];
const COMPILED_AT_START: [&str; 2] = ["go", "java"];
const SETTINGS: [&str; 7] = ["json", "toml", "yaml", "yml", "ini", "txt", "list"];
const LIBRARY_FOLDERS: [&str; 5] = ["node_modules", "site-packages", "dist-packages", "vendor", "gems"];
const LOADING: [&str; 4] = ["import", "require", "source ", ". "];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// It may hold code in other languages too.
    Shell,
    OtherCode,
    /// Data that may hold the names of variables.
    Settings,
}

pub struct Text {
    pub text: String,
    pub kind: Kind,
}

#[derive(Default)]
pub struct Texts {
    pub files: BTreeSet<PathBuf>,
    pub all: Vec<Text>,
    /// Something was left out, and may read any variable.
    pub is_incomplete: bool,
    held_bytes: usize,
}

impl Texts {
    pub fn of(line: String, scripts: BTreeSet<PathBuf>) -> Self {
        let mut texts = Self { all: vec![Text { text: line, kind: Kind::Shell }], ..Self::default() };
        for script in scripts {
            texts.add(&script, kind_of(&script).unwrap_or(Kind::Shell));
        }
        texts
    }

    pub fn code(&self) -> impl Iterator<Item = &str> {
        self.all.iter().filter(|text| text.kind != Kind::Settings).map(|text| text.text.as_str())
    }

    /// Adds what it ran, and all that it read in its own folders. What an interpreter read elsewhere may be data, and
    /// counts only if the code names it.
    pub fn add_loaded(&mut self, heard: &Heard) {
        for (line, is_shell) in &heard.loaded.lines {
            self.all.push(Text { text: line.clone(), kind: if *is_shell { Kind::Shell } else { Kind::OtherCode } });
        }
        let scripts = heard.loaded.scripts.iter().filter(|file| !is_in_library(file));
        for file in heard.own_files_read.iter().chain(scripts) {
            kind_of(file).into_iter().for_each(|kind| self.add(file, kind));
        }
        let is_open = |file: &&PathBuf| !is_standard(file) && !is_in_library(file) && !self.files.contains(*file);
        let elsewhere = heard.loaded.interpreted.iter().filter(is_open);
        let mut elsewhere: Vec<(&PathBuf, Kind)> = elsewhere.filter_map(|file| Some((file, kind_of(file)?))).collect();
        // A shell loads a file of any name.
        let of_shells = heard.loaded.scripts.iter().filter(|file| kind_of(file).is_none());
        elsewhere.extend(of_shells.map(|file| (file, Kind::Shell)));
        let (mut next, mut searched) = (0, 0);
        while let Some(Text { text, .. }) = self.all.get(next) {
            searched += text.len() * elsewhere.len();
            if searched > SEARCHED_BYTES {
                self.is_incomplete = true;
                return;
            }
            let named: Vec<_> = elsewhere.extract_if(.., |(file, _)| is_named_in(text, file)).collect();
            named.into_iter().for_each(|(file, kind)| self.add(file, kind));
            next += 1;
        }
    }

    fn add(&mut self, file: &Path, mut kind: Kind) {
        if !self.files.insert(file.to_owned()) {
            return;
        }
        let most_bytes = if kind == Kind::Settings { SETTINGS_BYTES } else { HELD_BYTES - self.held_bytes };
        let Some(text) = text_of(file, most_bytes) else { return };
        if text.len() > most_bytes {
            self.is_incomplete |= kind != Kind::Settings;
            return;
        }
        let first_line = text.lines().next().unwrap_or_default();
        if kind == Kind::Shell && first_line.starts_with("#!") && !first_line.contains("sh") {
            kind = Kind::OtherCode;
        }
        self.held_bytes = HELD_BYTES.min(self.held_bytes + text.len());
        self.all.push(Text { text, kind });
    }
}

pub fn is_in_library(file: &Path) -> bool {
    file.iter().any(|name| LIBRARY_FOLDERS.iter().any(|folder| name == *folder))
}

/// `None` for other data.
fn kind_of(file: &Path) -> Option<Kind> {
    match file.extension().map(|extension| extension.to_str().unwrap_or_default()) {
        None => Some(Kind::Shell),
        Some(extension) if FOR_SHELLS.contains(&extension) => Some(Kind::Shell),
        Some(extension) if SETTINGS.contains(&extension) => Some(Kind::Settings),
        Some(extension) if COMPILED_AT_START.contains(&extension) => Some(Kind::OtherCode),
        Some(_) => has_script_extension(&file.to_string_lossy()).then_some(Kind::OtherCode),
    }
}

/// Whether it is the system's, or a part of Python, whose modules every script names.
fn is_standard(file: &Path) -> bool {
    let is_in = |folder: &str| memmem::find(file.as_os_str().as_encoded_bytes(), folder.as_bytes()).is_some();
    file.starts_with("/usr/lib") || file.starts_with("/usr/share") || is_in("/lib/python3") || is_in("/lib64/python3")
}

/// By its whole name, or by its module's after a word that loads code.
fn is_named_in(code: &str, file: &Path) -> bool {
    const NEAR: usize = 80;
    /// The hook chooses the names. One that stands more often than this counts.
    const MOST_LOOKED_AT: usize = 256;
    let is_its_folders = file.file_stem().is_some_and(|stem| stem == "__init__" || stem == "index");
    let module = if is_its_folders { file.parent().and_then(Path::file_name) } else { file.file_stem() };
    let (Some(module), Some(name)) = (module.and_then(|module| module.to_str()), file.file_name()) else {
        return false;
    };
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    memmem::find_iter(code.as_bytes(), module).enumerate().any(|(seen, at)| {
        let before = code[code.ceil_char_boundary(at.saturating_sub(NEAR))..at].rsplit('\n').next().unwrap_or_default();
        let is_whole = !before.ends_with(is_in_word) && !code[at + module.len()..].starts_with(is_in_word);
        let is_spelled = file.extension().is_some() && code.as_bytes()[at..].starts_with(name.as_encoded_bytes());
        let is_loaded = before.trim_start().starts_with("from ") || LOADING.iter().any(|way| before.contains(way));
        seen > MOST_LOOKED_AT || (is_whole && (is_spelled || is_loaded))
    })
}

/// Its start, if it has more than `most_bytes`. `None` for a compiled program.
fn text_of(script: &Path, most_bytes: usize) -> Option<String> {
    const FIRST_BYTES: usize = 1024;
    let (mut file, metadata) = files::open_regular(script).ok()?;
    let mut bytes = Vec::with_capacity(most_bytes.min(metadata.len() as usize) + FIRST_BYTES);
    (&mut file).take(FIRST_BYTES as u64).read_to_end(&mut bytes).ok()?;
    if bytes.contains(&0) {
        return None;
    }
    file.take(most_bytes as u64).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

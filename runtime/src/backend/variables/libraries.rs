//! Which variables the programs and libraries of a run read: those whose names they hold.

use std::collections::{BTreeSet, HashSet};
use std::fs::{File, Metadata};
use std::io::{self, BufReader, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use hookcell_protocol::names;
use hookcell_sandbox::confine::concerns_hosts;
use memchr::memmem;
use zip::ZipArchive;

use super::memo::Memo;
use super::reads::{self, Reads};
use crate::base::limits::MIB;
use crate::os::{Places, files};
use crate::store::fingerprint;

/// For one run. The hook chooses the files.
const MOST_BYTES: usize = 1024 * MIB;
const ARCHIVES: [&str; 2] = [".jar", ".pyz"];
/// A shorter word turns up in any large program.
const SHORTEST_NAME: usize = 4;

/// These describe the terminal, the session or a toolchain. Most programs look at some, and no answer turns on them.
#[rustfmt::skip]
pub const AMBIENT: &[&str] = &[
    "TERM*", "COLOR*", "*_COLOR", "*_COLORS", "CLICOLOR*", "COLUMNS", "LINES", "DEBUG", "LESS*", "*PAGER", "*EDITOR", "VISUAL",
    "BROWSER", "*ASKPASS", "GIT_TERMINAL_PROMPT", "MANPATH", "INFOPATH", "TMUX*", "VTE_*", "WT_*", "VSCODE_*", "PS1",
    "USER", "USERNAME", "LOGNAME", "SHELL", "MAIL", "TMP", "TEMP", "*DISPLAY", "XAUTHORITY", "DBUS_*", "XDG_*", "SSH_A*", "WSL*",
    "LD_*", "MALLOC_*", "PYTHON*", "PYENV_*", "VIRTUAL_ENV*", "CONDA_*", "UV_*", "NODE_PATH", "NODE_OPTIONS", "NODE_VERSION",
    "NVM_*", "FNM_*", "VOLTA_*", "PNPM_HOME", "BUN_*", "ASDF_*", "MISE_*", "RBENV_*", "JAVA_*", "GOPATH", "GOROOT", "CARGO_HOME",
    "RUSTUP_*", "HOMEBREW_*", "NIX_*",
];

pub fn is_ambient(name: &str) -> bool {
    AMBIENT.iter().any(|entry| names::fits(entry, name))
}

/// Whether a program that holds this name may answer otherwise without the variable.
pub fn is_telling(name: &str, places: &Places) -> bool {
    // With this one moved, a program overlooks its settings.
    if name == "XDG_CONFIG_HOME" {
        return places.caller.path_variable(name).is_some_and(|folder| folder != places.home.join(".config"));
    }
    !is_ambient(name) && !concerns_hosts(name)
}

/// Searches files for some names.
pub struct Search<'a> {
    wanted: HashSet<&'a str>,
    bytes_left: usize,
}

impl<'a> Search<'a> {
    pub fn new(wanted: HashSet<&'a str>) -> Self {
        Self { wanted, bytes_left: MOST_BYTES }
    }

    /// A file that cannot be searched to its end may read any variable.
    pub fn reads_of(&mut self, path: &Path, memo: &mut Memo<'_>) -> Reads {
        if let Some(known) = path.metadata().ok().and_then(|metadata| memo.get(&identity(&metadata))) {
            return known;
        }
        let Ok((file, metadata)) = files::open_regular(path) else { return Reads::default() };
        let is_settled = fingerprint::is_settled(&metadata);
        let Ok(reads) = self.search_file(file, path).map(Reads::named) else { return Reads::of_all() };
        if is_settled {
            memo.add(identity(&metadata), reads.clone());
        }
        reads
    }

    fn search_file(&mut self, file: File, path: &Path) -> io::Result<BTreeSet<&'a str>> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if !ARCHIVES.iter().any(|end| name.ends_with(end)) {
            return self.search(file, name.contains(".so"));
        }
        let mut archive = ZipArchive::new(BufReader::new(file))?;
        let mut found = BTreeSet::new();
        for index in 0..archive.len() {
            found.extend(self.search(archive.by_index(index)?, false)?);
        }
        Ok(found)
    }

    fn search(&mut self, mut file: impl Read, is_library: bool) -> io::Result<BTreeSet<&'a str>> {
        /// Longer than a name, so that one which spans two pieces is whole in the second.
        const OVERLAP: usize = 256;
        let (mut piece, mut found) = (Vec::new(), BTreeSet::new());
        let mut is_compiled = None;
        while (&mut file).take(MIB as u64).read_to_end(&mut piece)? > 0 {
            self.bytes_left = self.bytes_left.checked_sub(piece.len()).ok_or(io::ErrorKind::FileTooLarge)?;
            if *is_compiled.get_or_insert_with(|| piece.contains(&0)) {
                found.extend(self.wanted.iter().filter(|name| holds_name(&piece, name, is_library)));
            } else {
                found.extend(reads::names_in_library(&String::from_utf8_lossy(&piece), &self.wanted));
            }
            piece.drain(..piece.len().saturating_sub(OVERLAP));
        }
        Ok(found)
    }
}

fn identity(file: &Metadata) -> String {
    format!("{}-{}-{}.{}", file.dev(), file.ino(), file.ctime(), file.ctime_nsec())
}

/// A shared library is written in C, which ends each text. Go and Rust put theirs side by side.
fn holds_name(program: &[u8], name: &str, is_library: bool) -> bool {
    let is_name_at = |at: usize| {
        let (before, after) = (program[..at].last(), program.get(at + name.len()));
        let follows_a_word = before.is_some_and(u8::is_ascii_alphanumeric);
        match (before, after) {
            (Some(b'_'), _) | (_, Some(b'_')) => false,
            (_, Some(0)) => !follows_a_word,
            _ => !is_library,
        }
    };
    name.len() >= SHORTEST_NAME && memmem::find_iter(program, name).any(is_name_at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compiled_name_is_told_from_a_part_of_another() {
        for (program, in_program, in_library) in [
            (&b"\0PGHOST\0"[..], true, true),
            (b"NetworkPGHOSTKharoshthi", true, false),
            (b"\0MYPGHOST\0", false, false),
            (b"\0OLD_PGHOST\0PGHOST_2\0", false, false),
        ] {
            assert_eq!(
                [false, true].map(|is_library| holds_name(program, "PGHOST", is_library)),
                [in_program, in_library]
            );
        }
    }

    #[test]
    fn the_manual_publishes_the_ambient_names() {
        let manual = include_str!("../../../../docs/reference/names.md");
        for entry in AMBIENT {
            assert!(manual.contains(&format!("`{entry}`")), "the manual lacks {entry}");
        }
    }
}

//! Folders that ordinary programs open without needing them. They are refused like any other, and listed in `refused`,
//! but earn no notice and fail no guard: the program does just the same without them.

use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;
use rustix::process::Pid;

use super::call::Call;
use crate::os::files;
use crate::{Denial, View, Want};

#[derive(Default)]
pub struct Probes {
    /// On the way to a grant. `mkdir -p` opens each to step into it.
    made: Vec<PathBuf>,
    /// Python looks for modules in its working folder once. A second look is the script's own.
    last_python: Option<Pid>,
}

impl Probes {
    pub fn note_made(&mut self, folder: PathBuf) {
        self.made.push(folder);
    }

    pub fn is_one(&mut self, call: &Call<'_>, path: &Path, flags: OFlags, view: &View) -> bool {
        let is_refused = || view.check(&files::normalize(path), Want::Read) == Err(Denial::NotReadable);
        if path.as_os_str().as_bytes().ends_with(b"/.") {
            // GNU tools open `.` to find their way back. To list it, they would pass one of these.
            return !flags.intersects(OFlags::DIRECTORY | OFlags::NOCTTY) && is_refused();
        }
        if !flags.contains(OFlags::DIRECTORY) || !is_refused() {
            return false;
        }
        if self.made.iter().any(|made| made == path) {
            return true;
        }
        let is_working_folder = call.path_of(libc::AT_FDCWD).is_ok_and(|folder| folder == path);
        if !is_working_folder || !runs_inline_python(call) {
            return false;
        }
        self.note_python(call.thread)
    }

    /// Says whether this is that Python's first look at its working folder.
    fn note_python(&mut self, thread: Pid) -> bool {
        let is_first_look = self.last_python != Some(thread);
        self.last_python = Some(thread);
        is_first_look
    }
}

/// Whether the caller is a Python without a script file: `-c`, `-m`, or code on stdin.
fn runs_inline_python(call: &Call<'_>) -> bool {
    // The options come first, and the caller chooses how long the rest is.
    const LOOKED_AT: u64 = 4096;
    let mut line = Vec::new();
    let _ = File::open(call.entry("cmdline")).and_then(|file| file.take(LOOKED_AT).read_to_end(&mut line));
    let line = String::from_utf8_lossy(&line);
    let mut words = line.split_terminator('\0');
    let program = words.next().and_then(|program| program.rsplit('/').next()).unwrap_or_default();
    let mut deciding = words.filter(|word| !word.starts_with('-') || word.ends_with(['c', 'm', '-']));
    program.starts_with("python") && deciding.next().is_none_or(|word| word.starts_with('-'))
}

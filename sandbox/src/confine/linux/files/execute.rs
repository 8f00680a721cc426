//! Landlock is what bounds the start of a program, and it refuses in silence. So the rules are asked first about each
//! file that the kernel will open, and a refusal is heard, with its grant.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;
use rustix::io::Errno;

use super::{Answer, Files, Result};
use crate::os::files;
use crate::{Denial, View};

/// The program, four interpreters that are scripts themselves, and the loader.
const MOST_FILES: usize = 6;

/// Each write grant with the inode that it had at the start, if any. Landlock knows it by that alone.
pub struct FirstGrants<'a>(Vec<(&'a Path, Option<u64>)>);

impl<'a> FirstGrants<'a> {
    pub fn of(view: &'a View) -> Self {
        let written = view.rules.reach.grants.iter().filter(|grant| grant.writable);
        Self(written.flat_map(|grant| grant.places()).map(|place| (place.as_path(), inode(place))).collect())
    }

    /// Whether only grants that Landlock does not know cover the program.
    fn lose(&self, program: &Path, view: &View) -> bool {
        let changed = self.0.iter().filter(|(grant, first)| inode(grant) != *first);
        let changed: Vec<&Path> = changed.map(|(grant, _)| *grant).collect();
        if changed.is_empty() && view.rules.reach.grants.iter().all(|grant| grant.pattern.is_none()) {
            return false;
        }
        let program = files::resolve(program);
        let is_known = |bound: &&Path| program.starts_with(bound) && !changed.contains(bound);
        !view.readable_bound().iter().any(is_known)
    }
}

fn inode(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|found| found.ino())
}

impl Files<'_> {
    pub fn execute(&mut self, mut path: Option<PathBuf>) -> Result<Answer> {
        let is_ordinary = |path: &PathBuf| !path.starts_with("/proc") && !path.starts_with("/dev") && path.is_file();
        for _ in 0..MOST_FILES {
            let Some(program) = path.filter(is_ordinary) else { break };
            let file = File::from(self.open_to_read(&program, OFlags::RDONLY, None)?);
            if self.first_grants.lose(&program, self.view) {
                return Err(self.refuse_with(Errno::ACCESS, &program, Denial::NewProgram));
            }
            path = interpreter(&file);
        }
        Ok(Answer::Continue)
    }
}

/// The file that the kernel opens next, if its path is absolute.
fn interpreter(file: &File) -> Option<PathBuf> {
    let mut start = [0; 4096];
    let length = file.read_at(&mut start, 0).ok()?;
    let name = match start[..length].strip_prefix(b"#!") {
        Some(line) => line.trim_ascii_start().split(u8::is_ascii_whitespace).next()?,
        None => loader(&start[..length])?,
    };
    name.starts_with(b"/").then(|| OsStr::from_bytes(name).into())
}

/// What the start of a 64-bit ELF file names as its loader. The system's own need no look, as any program may run them.
fn loader(start: &[u8]) -> Option<&[u8]> {
    const HEADER_BYTES: usize = 56;
    let number = |bytes: &[u8], at: usize| Some(usize::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
    start.strip_prefix(b"\x7fELF\x02")?;
    let (first, count) = (number(start, 32)?, number(start, 56)? & 0xffff);
    let mut headers = start.get(first..)?.chunks(HEADER_BYTES).take(count);
    let header = headers.find(|header| header.starts_with(&libc::PT_INTERP.to_le_bytes()))?;
    let name = start.get(number(header, 8)?..)?.split(|byte| *byte == 0).next()?;
    (!name.starts_with(b"/lib/") && !name.starts_with(b"/lib64/")).then_some(name)
}

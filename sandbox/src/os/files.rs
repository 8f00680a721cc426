//! Paths and files that someone else chose: resolving them, and reading them without a hang or a flood.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Component, Path, PathBuf};

use rustix::fs::Mode;

use super::{shortage, system};
use crate::limits::Size;

/// Links followed in one path, as in Linux.
pub const MAX_LINKS: usize = 40;
/// No system call takes a longer path.
pub const MAX_PATH_BYTES: usize = 4096;

/// Expands a leading `~`, and starts a relative path at `base`.
pub fn absolute(path: &str, base: &Path, home: &Path) -> PathBuf {
    match Path::new(path).strip_prefix("~") {
        Ok(rest) => home.join(rest),
        Err(_) => base.join(path),
    }
}

/// Removes `.` and `..` without asking the disk.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(normal.pop()),
            part => normal.push(part),
        }
    }
    normal
}

/// Whether the path is absolute, and has no `.`, no `..`, and no slash too many.
pub(crate) fn is_normal(path: &Path) -> bool {
    let Some(names) = path.as_os_str().as_encoded_bytes().strip_prefix(b"/") else { return false };
    names.split(|byte| *byte == b'/').all(|name| !matches!(name, b"" | b"." | b".."))
}

/// The answer of [`Path::starts_with`], several times faster. Each file that a hook opens takes dozens of these.
pub(crate) fn lies_in(path: &Path, folder: &Path) -> bool {
    let (ours, theirs) = (path.as_os_str().as_encoded_bytes(), folder.as_os_str().as_encoded_bytes());
    let same = ours.iter().zip(theirs).take_while(|(one, other)| one == other).count();
    let is_in_name = |rest: &[u8]| !matches!(rest, [] | [b'/', ..] | [b'.'] | [b'.', b'/', ..]);
    match (&ours[same..], &theirs[same..]) {
        ([] | [b'/', ..], []) => true,
        (rest, other) if is_in_name(rest) && is_in_name(other) => false,
        _ => path.starts_with(folder),
    }
}

/// Where an absolute path leads, whether or not it exists yet. Dangling links are followed too.
pub fn resolve(path: &Path) -> PathBuf {
    if has_no_link(path) { path.to_owned() } else { follow_links(path, |_, _| {}) }
}

/// One look at the whole path is quicker than one at each name. In doubt, it has one.
fn has_no_link(path: &Path) -> bool {
    is_normal(path) && matches!(system::handle_without_links(path), Ok(_) | Err(rustix::io::Errno::NOENT))
}

/// Like [`resolve`], telling `visit` each name on the way, and whether it is a link.
pub fn resolve_noting(path: &Path, mut visit: impl FnMut(&Path, bool)) -> PathBuf {
    if !has_no_link(path) {
        return follow_links(path, visit);
    }
    let steps: Vec<&Path> = path.ancestors().collect();
    steps.into_iter().rev().skip(1).for_each(|step| visit(step, false));
    path.to_owned()
}

fn follow_links(path: &Path, mut visit: impl FnMut(&Path, bool)) -> PathBuf {
    let mut pending = names_reversed(path);
    let mut resolved = PathBuf::from("/");
    let mut links = 0;
    while let Some(name) = pending.pop() {
        if name == ".." {
            resolved.pop();
            continue;
        }
        resolved.push(name);
        if links == MAX_LINKS || resolved.as_os_str().len() > MAX_PATH_BYTES {
            continue;
        }
        let target = fs::read_link(&resolved);
        visit(&resolved, target.is_ok());
        if let Ok(target) = target {
            links += 1;
            resolved.pop();
            if target.has_root() {
                resolved = "/".into();
            }
            pending.extend(names_reversed(&target));
        }
    }
    resolved
}

/// The names and `..`s of a path as a stack: the first is on top.
pub fn names_reversed(path: &Path) -> Vec<OsString> {
    path.components()
        .rev()
        .filter(|part| matches!(part, Component::Normal(_) | Component::ParentDir))
        .map(|part| part.as_os_str().to_owned())
        .collect()
}

/// Whether the error says that there is no such path.
pub fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Opens a regular file. A FIFO or a device in its place is an error, not a hang.
pub fn open_regular(path: &Path) -> io::Result<(File, fs::Metadata)> {
    let flags = rustix::fs::OFlags::NONBLOCK | rustix::fs::OFlags::NOCTTY;
    let file =
        File::options().read(true).custom_flags(flags.bits().cast_signed()).open(path).inspect_err(shortage::note)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok((file, metadata))
}

/// Reads a regular file of at most `limit` bytes.
pub fn read_regular(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let (file, metadata) = open_regular(path)?;
    read_limited(file, metadata.len(), limit)
}

/// Reads to the end, refusing more than `limit` bytes. `expected` is the size, or 0 if unknown.
pub fn read_limited(reader: impl Read, expected: u64, limit: usize) -> io::Result<Vec<u8>> {
    check_size(expected, limit)?;
    let mut bytes = Vec::with_capacity((expected as usize + 1).max(4096));
    reader.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    check_size(bytes.len() as u64, limit)?;
    Ok(bytes)
}

/// Fails if `size` is past `limit`.
pub fn check_size(size: u64, limit: usize) -> io::Result<()> {
    if size <= limit as u64 {
        return Ok(());
    }
    let message = format!("it is larger than the limit of {}", Size(limit));
    Err(io::Error::new(io::ErrorKind::FileTooLarge, message))
}

/// Keeps a program that is about to be rewritten from running as its owner. The kernel does that at a `write`, but not
/// at root's, nor at a store into a mapping.
pub fn drop_set_id(file: impl AsFd) -> rustix::io::Result<()> {
    let mode = Mode::from_raw_mode(rustix::fs::fstat(&file)?.st_mode);
    if mode.contains(Mode::SUID) || mode.contains(Mode::SGID | Mode::XGRP) {
        rustix::fs::fchmod(file, mode - Mode::SUID - Mode::SGID)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lies_in_agrees_with_the_standard_library() {
        let spell = |length: u32, number: usize| -> PathBuf {
            (0..length).map(|place| ['/', '.', 'a', 'b'][number >> (2 * place) & 3]).collect::<String>().into()
        };
        let all = (0..5).flat_map(|length| (0..4_usize.pow(length)).map(move |number| spell(length, number)));
        let paths: Vec<PathBuf> = all.flat_map(|path| [Path::new("/a").join(&path), path]).collect();
        for path in &paths {
            for folder in &paths {
                assert_eq!(lies_in(path, folder), path.starts_with(folder), "{path:?} in {folder:?}");
            }
        }
    }
}

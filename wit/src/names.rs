//! Matches file names against a list, as the sandbox and the guards both do.
//!
//! An entry is a name, or a folder's name and a name in it. One `*` may stand anywhere in the last name. Letter case
//! does not count.

use std::path::{Path, PathBuf};

/// A path as any disk might read it: without letter case, or the marks that HFS+ ignores.
pub fn fold(path: &Path) -> PathBuf {
    let text = path.to_string_lossy();
    if text.is_ascii() {
        return text.to_ascii_lowercase().into();
    }
    let is_ignored = |c: &char| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    // Through upper case, where `ſ` and `s` meet.
    let letters = text.chars().filter(|c| !is_ignored(c)).flat_map(char::to_uppercase);
    letters.flat_map(char::to_lowercase).collect::<String>().into()
}

struct Entry<'a> {
    folder: Option<&'a str>,
    start: &'a str,
    /// What follows the `*`, if there is one.
    end: Option<&'a str>,
}

impl<'a> Entry<'a> {
    fn new(entry: &'a str) -> Self {
        let (folder, name) = entry.split_once('/').map_or((None, entry), |(folder, name)| (Some(folder), name));
        let (start, end) = name.split_once('*').map_or((name, None), |(start, end)| (start, Some(end)));
        Self { folder, start, end }
    }

    fn fits(&self, name: &str) -> bool {
        // Most names differ at one of their ends, which is far quicker to see.
        let differs = |ours: Option<&u8>, theirs: Option<&u8>| ours.is_some() && ours != theirs;
        match self.end {
            _ if differs(self.start.as_bytes().first(), name.as_bytes().first()) => false,
            Some(end) if differs(end.as_bytes().last(), name.as_bytes().last()) => false,
            Some(end) => name.strip_prefix(self.start).is_some_and(|rest| rest.ends_with(end)),
            None => name == self.start,
        }
    }
}

/// A list, taken apart once: a confined command asks about every name of every file that it opens.
pub struct NameList<'a> {
    entries: Vec<Entry<'a>>,
    /// For each byte, whether an entry starts with it.
    starts: [bool; 256],
    /// Likewise for the ends of those that start with `*`.
    ends: [bool; 256],
}

impl<'a> NameList<'a> {
    /// The entries are in lower case.
    pub fn new(entries: &[&'a str]) -> Self {
        let entries: Vec<Entry<'a>> = entries.iter().map(|entry| Entry::new(entry)).collect();
        let (mut starts, mut ends) = ([false; 256], [false; 256]);
        for entry in &entries {
            match (entry.start.as_bytes(), entry.end.unwrap_or_default().as_bytes()) {
                ([first, ..], _) => starts[usize::from(*first)] = true,
                (_, [.., last]) => ends[usize::from(*last)] = true,
                _ => ends.fill(true),
            }
        }
        Self { entries, starts, ends }
    }

    /// Whether the last name of `path` fits an entry.
    pub fn holds(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default();
        if name.is_ascii() && !self.may_hold(name.as_encoded_bytes()) {
            return false;
        }
        let folded_name = |path: &Path| fold(path.file_name().unwrap_or_default().as_ref());
        let is_in = |folder: &str| path.parent().is_some_and(|parent| folded_name(parent).as_os_str() == folder);
        let name = fold(name.as_ref());
        let name = name.to_str().unwrap_or_default();
        self.entries.iter().any(|entry| entry.fits(name) && entry.folder.is_none_or(is_in))
    }

    /// The entries that have two names: the folder's, and the other unless it holds a `*`.
    pub fn in_folders(&self) -> impl Iterator<Item = (&'a str, Option<&'a str>)> {
        self.entries.iter().filter_map(|entry| Some((entry.folder?, entry.end.is_none().then_some(entry.start))))
    }

    fn may_hold(&self, ascii_name: &[u8]) -> bool {
        let is_in =
            |set: &[bool; 256], byte: Option<&u8>| byte.is_none_or(|byte| set[usize::from(byte.to_ascii_lowercase())]);
        is_in(&self.starts, ascii_name.first()) || is_in(&self.ends, ascii_name.last())
    }
}

/// Whether a folded name fits an entry that is one name.
pub fn fits(entry: &str, name: &str) -> bool {
    Entry::new(entry).fits(name)
}

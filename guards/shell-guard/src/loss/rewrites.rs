//! A text that is written over a file is everyday work, unless most of a large file goes and git has no copy of it.

use std::collections::BTreeMap;

use guard_common::{leaves_little, location_of, name_of};
use hookcell_sdk::ActionKind;
use hookcell_sdk::shell::Location;

use super::{Disk, authorship, finding, unsaved_in};
use crate::finding::Finding;
use crate::guard::Guard;
use crate::rules;

/// A loss is large from this many lines on, or from this many bytes.
const MANY_LINES: usize = 50;
const MANY_BYTES: usize = 8 << 10;

/// Judges a call of a tool such as `Write`.
pub fn check_file_tool(guard: &Guard<'_>) -> Option<Finding> {
    let action = guard.facts.action.filter(|_| !guard.facts.replaced_files.is_empty())?;
    let files: Vec<Location> = guard.facts.replaced_files.iter().map(|path| location_of(path)).collect();
    let mut files: Vec<&Location> = files.iter().filter(|file| guard.is_watched(file)).collect();
    let (rule, verb, advice) = if action.kind == ActionKind::Delete {
        files = authorship::without_the_agents_own(guard, files);
        (rules::DELETE_UNSAVED, "delete", "Commit it first, unless the user wants it gone.")
    } else {
        (rules::DELETE_OVERWRITE, "replace", "Edit only the part that should change, or commit the file first.")
    };
    let text = action.text.as_deref().unwrap_or_default();
    let lost: Option<Vec<Option<String>>> = files.iter().map(|file| lines_lost(guard.disk, file, text)).collect();
    let found = finding(rule, verb, lost.map(|lost| lost.into_iter().flatten().collect()), advice)?;
    Some(found.about(guard.facts.tool.map_or("", |tool| tool.name)))
}

/// What would be lost if `file` held only `text`. The inner `None` means that it is not much.
#[expect(clippy::option_option, reason = "the outer one is that of every look")]
pub fn lines_lost(disk: &Disk<'_>, file: &Location, text: &str) -> Option<Option<String>> {
    if !disk.look().size_of(file).is_some_and(|size| leaves_little(size, text.len())) {
        return Some(None);
    }
    let old = disk.look().read(file);
    let old = old.as_deref().map(String::from_utf8_lossy);
    let is_little = |kept: &[&str]| old.as_ref().is_some_and(|old| !is_large(&lines_not_in(old, kept)));
    if is_little(&[text]) {
        return Some(None);
    }
    let Some(name) = unsaved_in(disk, [file])?.pop() else {
        return Some(None);
    };
    let Some(old) = &old else {
        return Some(Some(name));
    };
    let in_index = format!(":./{}", name_of(file));
    let saved = disk.git(&file.join(".."), &["cat-file", "blob", &in_index]).unwrap_or_default();
    let lost = lines_not_in(old, &[text, &saved]);
    let amount = if lost.len() < MANY_LINES { "most".to_owned() } else { format!("{} lines", lost.len()) };
    Some(is_large(&lost).then(|| format!("{amount} of {name}")))
}

fn is_large(lines: &[&str]) -> bool {
    lines.len() >= MANY_LINES || lines.iter().map(|line| line.len()).sum::<usize>() >= MANY_BYTES
}

/// The lines of `old` that are not blank, less one for each time that one of `kept` has it.
fn lines_not_in<'a>(old: &'a str, kept: &[&str]) -> Vec<&'a str> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for line in kept.iter().flat_map(|text| text.lines()) {
        *counts.entry(line.trim()).or_default() += 1;
    }
    let mut is_kept = |line: &str| counts.get_mut(line).filter(|count| **count > 0).map(|count| *count -= 1).is_some();
    old.lines().map(str::trim).filter(|line| !line.is_empty() && !is_kept(line)).collect()
}

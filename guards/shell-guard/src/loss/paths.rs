//! Finds what is on the disk for a glob, or for the names that `find` selects. Where it cannot be exact, it finds more.

use guard_common::{first_text, fits};
use hookcell_sdk::shell::{Command, FileEffect, Location, Word, name_matches};

use super::{Disk, names};
use crate::guard::Call;

/// In the glob of an effect, it stands for the names that tests such as `-mtime` select.
const SOME_NAMES: &str = "…";

fn is_glob(name: &str) -> bool {
    name == SOME_NAMES || guard_common::is_glob(name)
}

fn matches(glob: &str, name: &str) -> bool {
    name_matches(if glob == SOME_NAMES { "*" } else { glob }, name)
}

/// The paths that exist and match the glob. `**` stands for any folders, as in zsh.
pub fn expand(disk: &Disk<'_>, glob: &Location) -> Option<Vec<Location>> {
    let names = glob.names();
    let fixed = names.iter().position(|name| is_glob(name)).unwrap_or(names.len());
    let mut paths = vec![Location::new(&names[..fixed].join("/"))];
    for (at, name) in names.iter().enumerate().skip(fixed) {
        for folder in std::mem::take(&mut paths) {
            if !is_glob(name) {
                paths.push(folder.join(name));
            } else if !disk.is_folder(&folder)? {
                // It holds nothing.
            } else if name == "**" && at + 1 < names.len() {
                walk(disk, folder, |folder, _, _| paths.push(folder.clone()))?;
            } else {
                let found = disk.names_in(&folder)?;
                paths.extend(found.iter().filter(|found| matches(name, found)).map(|found| folder.join(found)));
            }
        }
    }
    let mut existing = Vec::new();
    for path in paths {
        if disk.exists(&path)? {
            existing.push(path);
        }
    }
    Some(existing)
}

/// Shows `visit` each folder from `start` down, with its folders and files, except those of git and of tools. Those that
/// it takes out of the list are not entered.
fn walk(disk: &Disk<'_>, start: Location, mut visit: impl FnMut(&Location, &mut Vec<String>, &[String])) -> Option<()> {
    let mut pending = vec![start];
    while let Some(folder) = pending.pop() {
        let (mut folders, files) = disk.folders_and_files_in(&folder)?;
        if !files.iter().any(|name| names::marks_tool_folder(name)) {
            visit(&folder, &mut folders, &files);
            folders.retain(|name| name != ".git" && !names::is_tool_folder(name));
            pending.extend(folders.iter().map(|name| folder.join(name)));
        }
    }
    Some(())
}

/// The paths that one of a command's effects reaches.
pub fn reached(call: Call<'_>, file: &FileEffect, glob: &Location) -> Option<Vec<Location>> {
    match Search::behind(call, file) {
        Some(search) => search.run(call.disk(), glob),
        None => expand(call.disk(), glob),
    }
}

/// Whether a search feeds the effect, so that it also gets all that is in a folder.
pub fn is_searched(call: Call<'_>, file: &FileEffect) -> bool {
    Search::behind(call, file).is_some()
}

/// A `find`, an `fd` or a `git ls-files`. They match a name at any depth, which the glob of an effect does not say.
struct Search<'a> {
    args: Vec<&'a str>,
    /// Whether it deletes by itself, and so leaves a folder that is not empty.
    is_deleter: bool,
}

impl<'a> Search<'a> {
    fn behind(call: Call<'a>, file: &FileEffect) -> Option<Self> {
        let searches = |command: &&Command| match command.likely_name() {
            Some("git") => first_text(&command.args) == "ls-files",
            name => matches!(name, Some("find" | "gfind" | "fd" | "fdfind")),
        };
        let is_deleter = searches(&call.command);
        if !is_deleter && file.word.as_ref().is_some_and(|word| word.pattern().is_some()) {
            return None;
        }
        let mut around = std::iter::once(call.command).chain(call.ancestors());
        let source = around.find(searches).or_else(|| call.script().sources(call.command).into_iter().find(searches));
        let args_of = |command: &'a Command| command.args.iter().map(Word::text).collect();
        if let Some(source) = source {
            return Some(Self { args: args_of(source), is_deleter });
        }
        // Its output may have come through a variable. Its tests narrow nothing unless that is certain.
        let index = call.earlier().iter().rposition(|command| searches(&command))?;
        let is_source = file.word.as_ref().is_some_and(|word| call.effects().is_only_fed_by(word, index));
        Some(Self { args: if is_source { args_of(&call.earlier()[index]) } else { Vec::new() }, is_deleter })
    }

    /// Whether all that it selects passes this test.
    fn requires(&self, test: &[&str]) -> bool {
        let is_negated = |at: usize| self.args[..at].iter().rev().take(2).any(|word| matches!(*word, "!" | "-not"));
        !self.args.iter().any(|word| matches!(*word, "-o" | "-or" | ","))
            && self.args.windows(test.len()).enumerate().any(|(at, words)| words == test && !is_negated(at))
    }

    /// Whether it names `.git` in order to leave that out.
    fn spares_git(&self) -> bool {
        let excludes = |word: &&str| matches!(*word, "!" | "-not" | "-prune" | "-E" | "--exclude" | "-v");
        self.args.iter().any(|arg| arg.contains(".git")) && self.args.iter().any(excludes)
    }

    fn run(&self, disk: &Disk<'_>, glob: &Location) -> Option<Vec<Location>> {
        const HOLD_NOTHING: [&[&str]; 4] = [&["-empty"], &["-size", "0"], &["-type", "l"], &["-xtype", "l"]];
        let wanted = glob.names().last()?;
        let takes_nothing =
            HOLD_NOTHING.iter().any(|test| self.requires(test)) || (self.is_deleter && self.requires(&["-type", "d"]));
        if takes_nothing || names::is_by_product(wanted) || names::is_tool_folder(wanted) {
            return Some(Vec::new());
        }
        let takes_all = matches!(wanted.as_str(), "*" | SOME_NAMES);
        let spares_git = self.spares_git();
        let is_wanted = |name: &&String| (takes_all || fits(wanted, name)) && !(spares_git && *name == ".git");
        let is_deep = !self.args.windows(2).any(|pair| pair == ["-maxdepth", "1"]);
        let takes_folders = (takes_all && is_deep) || !self.requires(&["-type", "f"]);
        let mut found = Vec::new();
        for start in expand(disk, &glob.join(".."))? {
            if !disk.is_folder(&start)? {
                found.extend(start.names().last().filter(is_wanted).map(|_| start.clone()));
                continue;
            }
            walk(disk, start, |folder, folders, files| {
                let taken = folders.extract_if(.., |name| takes_folders && is_wanted(&&*name));
                found.extend(taken.map(|name| folder.join(&name)));
                found.extend(files.iter().filter(is_wanted).map(|name| folder.join(name)));
                folders.retain(|_| is_deep);
            })?;
        }
        Some(found)
    }
}

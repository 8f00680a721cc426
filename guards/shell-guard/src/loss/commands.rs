//! Finds the files in the project that a command deletes or replaces. Where the disk cannot be seen, it passes.

use std::cell::{LazyCell, OnceCell};
use std::collections::{BTreeMap, BTreeSet};

use guard_common::FileKind;
use hookcell_sdk::shell::{
    Access, Command, FileEffect, Location, Machine, Options, RedirectKind, Stdin, Word, name_matches,
};

use super::{Disk, named, names, unsaved_in};
use crate::finding::Finding;
use crate::guard::Call;
use crate::rules;

const MAX_DEPTH: usize = 48;

pub fn check(call: Call<'_>) -> Option<Finding> {
    if call.command.machine() != Machine::Local || call.command.is_guess() {
        return None;
    }
    call.worst([deletes(call), overwrites(call)].into_iter().flatten())
}

fn is_watched(call: Call<'_>, location: &Location) -> bool {
    call.site().in_project(location).is_some_and(|names| !names.iter().any(|name| name == ".git"))
        && !crate::deletes::is_deletable(call, location)
}

fn deletes(call: Call<'_>) -> Option<Finding> {
    if !call.is_on(rules::DELETE_UNSAVED) {
        return None;
    }
    let disk = call.disk();
    let is_selected_by_find = LazyCell::new(|| is_selected_by_find(call));
    let mut paths = Vec::new();
    for file in call.files().iter().filter(|file| matches!(file.access, Access::Delete | Access::Shred)) {
        let Some(location) = file.target.location().filter(|location| is_watched(call, location)) else {
            continue;
        };
        let mut found = if *is_selected_by_find { find(disk, location) } else { expand(disk, location) };
        found.retain(|path| file.is_recursive || disk.kind_of(path) != Some(FileKind::Folder));
        paths.extend(found);
        if file.is_recursive {
            paths.extend(moved_into(call, location));
        }
    }
    let lost = unsaved_in(disk, &paths).filter(|lost| !lost.is_empty())?;
    let harm = format!("would delete what git has no copy of: {}", named(&lost));
    Some(Finding::new(
        rules::DELETE_UNSAVED,
        harm,
        "Commit it or move it to a temp folder first, unless the user wants it gone.",
    ))
}

/// `find` matches a name at any depth, which the glob of its effect does not say.
fn is_selected_by_find(call: Call<'_>) -> bool {
    let is_deep_find = |command: &Command| {
        let is_shallow = command.args.windows(2).any(|pair| pair[0].text() == "-maxdepth" && pair[1].text() == "1");
        matches!(command.likely_name(), Some("find" | "gfind")) && !is_shallow
    };
    is_deep_find(call.command)
        || call.ancestors().any(is_deep_find)
        || call.script().sources(call.command).into_iter().any(is_deep_find)
}

/// The sources of the earlier moves that end in `folder`.
fn moved_into(call: Call<'_>, folder: &Location) -> Vec<Location> {
    let mut sources = Vec::new();
    if !call.may_read(size_of_val(call.earlier_files())) {
        return sources;
    }
    for files in call.earlier_files().chunk_by(|a, b| a.command == b.command) {
        let of =
            |access| files.iter().filter(move |file| file.access == access).filter_map(|file| file.target.location());
        if of(Access::Write).any(|destination| destination.below(folder).is_some()) {
            sources.extend(of(Access::Move).flat_map(|source| expand(call.disk(), source)));
        }
    }
    sources
}

/// The paths that exist and match the glob.
fn expand(disk: &Disk<'_>, glob: &Location) -> Vec<Location> {
    let is_glob = |name: &String| name.contains(['*', '?', '[']);
    let fixed = glob.names().iter().position(is_glob).unwrap_or(glob.names().len());
    let mut paths = vec![Location::new(&glob.names()[..fixed].join("/"))];
    for name in &glob.names()[fixed..] {
        let matches_in = |folder: &Location| {
            let found = if is_glob(name) { disk.names_in(folder).unwrap_or_default() } else { vec![name.clone()] };
            found.iter().filter(|found| name_matches(name, found)).map(|found| folder.join(found)).collect::<Vec<_>>()
        };
        paths = paths.iter().flat_map(matches_in).collect();
    }
    paths.retain(|path| disk.exists(path) == Some(true));
    paths
}

/// The paths at any depth below the glob's folder that match its last name.
fn find(disk: &Disk<'_>, glob: &Location) -> Vec<Location> {
    let Some(wanted) = glob.names().last().filter(|name| !names::is_leftover(name) && !names::is_tool_folder(name))
    else {
        return Vec::new();
    };
    // Unlike a shell's `*`, find's matches a leading dot.
    let is_wanted = |name: &str| {
        name_matches(wanted, name) || (wanted.starts_with('*') && name_matches(wanted, name.trim_start_matches('.')))
    };
    let (mut folders, mut found) = (expand(disk, &glob.join("..")), Vec::new());
    // A file that it starts from is matched too.
    let is_wanted_file = |path: &mut Location| {
        path.names().last().is_some_and(|name| is_wanted(name)) && disk.kind_of(path) != Some(FileKind::Folder)
    };
    found.extend(folders.extract_if(.., is_wanted_file));
    while let Some(folder) = folders.pop() {
        for name in disk.names_in(&folder).unwrap_or_default() {
            let path = folder.join(&name);
            if name == ".git" || names::is_tool_folder(&name) {
                continue;
            } else if is_wanted(&name) {
                found.push(path);
            } else if path.names().len() < MAX_DEPTH && disk.kind_of(&path) == Some(FileKind::Folder) {
                folders.push(path);
            }
        }
    }
    found
}

fn overwrites(call: Call<'_>) -> Option<Finding> {
    if !call.is_on(rules::DELETE_OVERWRITE) {
        return None;
    }
    let disk = call.disk();
    let writer = LazyCell::new(|| Writer::of(call));
    let mut paths = Vec::new();
    for file in call.files().iter().filter(|file| matches!(file.access, Access::Write | Access::Overwrite)) {
        if let Some(location) = file.target.location().filter(|location| is_watched(call, location))
            && writer.replaces(file, location)
            && matches!(disk.kind_of(location), Some(FileKind::File { .. }))
            && !is_set_aside(call, location)
        {
            paths.push(location.clone());
        }
    }
    let lost = unsaved_in(disk, &paths).filter(|lost| !lost.is_empty())?;
    let harm = format!("would replace what git has no copy of: {}", named(&lost));
    Some(Finding::new(rules::DELETE_OVERWRITE, harm, "Edit the file, or keep a copy of it first."))
}

/// What holds for all the writes of one command, which may have thousands.
struct Writer<'a> {
    call: Call<'a>,
    /// How each target of a redirection is first opened, by its spelling and its value.
    redirects: BTreeMap<(&'a str, &'a str), RedirectKind>,
    read: BTreeSet<&'a Location>,
    options: Options,
    copies_own_version: OnceCell<bool>,
}

impl<'a> Writer<'a> {
    fn of(call: Call<'a>) -> Self {
        let writes = call.command.redirects.iter().rev().filter(|redirect| redirect.writes());
        let reads = call.files().iter().filter(|file| file.access == Access::Read);
        Self {
            call,
            redirects: writes.map(|write| ((write.target.raw(), write.target.text()), write.kind)).collect(),
            read: reads.filter_map(|file| file.target.location()).collect(),
            options: Options::parse(&call.command.args, ""),
            copies_own_version: OnceCell::new(),
        }
    }

    /// Whether the write puts something unrelated in the file's place. Writing a file out in full, running the program
    /// that makes it, and editing it through a temp file are everyday work.
    fn replaces(&self, file: &FileEffect, location: &Location) -> bool {
        let Call { command, name, .. } = self.call;
        let is_data = location.names().last().is_some_and(|name| names::is_data(name));
        if let Some(kind) = file.word.as_ref().and_then(|word| self.redirects.get(&(word.raw(), word.text()))) {
            let is_unrelated = match name {
                "" | ":" | "true" | "echo" | "printf" => true,
                "cat" => !matches!(command.stdin, Stdin::Text(_)),
                "git" => command.args.first().is_some_and(|verb| verb.text() == "show"),
                _ => false,
            };
            let empties_its_input = self.read.contains(location);
            return *kind == RedirectKind::Write && (is_data || is_unrelated || empties_its_input);
        }
        match name {
            "cp" | "mv" | "install" => {
                !self.options.has_one_of(&["n", "no-clobber", "i", "interactive", "b", "backup"])
                    && (is_data || !self.copies_own_version.get_or_init(|| copies_own_version(self.call)))
            }
            "truncate" | "dd" => true,
            "tee" => is_data && !self.options.has_one_of(&["a", "append"]),
            _ => false,
        }
    }
}

/// Whether the source is a backup or a temp file, or was written by the same line.
fn copies_own_version(call: Call<'_>) -> bool {
    let site = call.site();
    let mut sources = call.files().iter().filter(|file| matches!(file.access, Access::Read | Access::Move));
    sources.all(|source| {
        let is_written = |earlier: &FileEffect| earlier.access == Access::Write && earlier.target == source.target;
        let is_temp =
            |location: &Location| site.temp_folder_of(location).is_some() && site.in_project(location).is_none();
        let name = source.word.as_ref().map(Word::text).and_then(|text| text.rsplit('/').next()).unwrap_or_default();
        names::is_leftover(name)
            || source.target.location().is_some_and(is_temp)
            || (call.may_read(size_of_val(call.earlier_files())) && call.earlier_files().iter().any(is_written))
    })
}

/// Whether an earlier command of the line copies or moves the file.
fn is_set_aside(call: Call<'_>, location: &Location) -> bool {
    let copies = |file: &FileEffect| {
        matches!(call.script().commands[file.command].name(), Some("cp" | "mv"))
            && matches!(file.access, Access::Read | Access::Move)
            && file.target.location() == Some(location)
    };
    call.may_read(size_of_val(call.earlier_files())) && call.earlier_files().iter().any(copies)
}

//! Programs that take sources and a destination.

use super::files::{PathUse, Paths, each, every_operand, recursive};
use super::listings::{ALL_NAMES, HIDDEN_NAMES};
use crate::Access::{self, Adjust, Delete, Move, Overwrite, Read, Write};
use crate::{Command, Options, Word};

const COPY: &str = "t|target-directory= S|suffix= backup=? preserve=? no-preserve= reflink=? sparse= \
    r|R|recursive|a|archive";

const INSTALL: &str = "t|target-directory= d|directory g|group= m|mode= o|owner= S|suffix= strip strip-program=";

const RSYNC: &str = "dry-run|n list-only rsh|e= filter|f= exclude= include= exclude-from= include-from= files-from= \
    chmod= chown= backup|b backup-dir= link-dest= log-file= timeout= bwlimit= port= remove-source-files";

/// The operands of `cp` and its like, by their role.
struct Transfer<'a> {
    sources: &'a [Word],
    /// `None` if `xargs` gives it.
    destination: Option<&'a Word>,
}

impl<'a> Transfer<'a> {
    fn of(options: &'a Options, command: &Command) -> Self {
        let operands = options.operands.as_slice();
        match (options.value("t"), operands.split_last()) {
            (Some(folder), _) => Self { sources: operands, destination: Some(folder) },
            (None, Some((last, sources))) if !sources.is_empty() || !command.hidden_args => {
                Self { sources, destination: Some(last) }
            }
            (None, _) => Self { sources: operands, destination: None },
        }
    }

    /// The destination itself and, in case it is a folder, the sources' names in it.
    fn destination_uses(&self, access: Access) -> Vec<PathUse> {
        let Some(destination) = self.destination else {
            return Vec::new();
        };
        let mut uses = vec![PathUse::named(access, destination)];
        if !destination.text().starts_with("/dev/") {
            let names = self.sources.iter().filter_map(|source| source.literal()?.rsplit('/').next());
            let names = names.filter(|name| *name != "..").map(str::to_owned).collect();
            uses.push(PathUse::new(access, Paths::Within { folder: destination.clone(), names }));
        }
        uses
    }
}

/// The uses of a program that does `access` to its sources, and writes its destination.
fn transfer(access: Access, is_recursive: bool, options: &Options, command: &Command) -> Vec<PathUse> {
    let transfer = Transfer::of(options, command);
    let mut uses = recursive(is_recursive, every_operand(access, transfer.sources, command));
    uses.extend(transfer.destination_uses(Write));
    uses
}

pub(super) fn cp(command: &Command) -> Vec<PathUse> {
    let options = Options::parse(&command.args, COPY);
    transfer(Read, options.has("r"), &options, command)
}

pub(super) fn mv(command: &Command) -> Vec<PathUse> {
    transfer(Move, true, &Options::parse(&command.args, COPY), command)
}

pub(super) fn ln(command: &Command) -> Vec<PathUse> {
    let options = Options::parse(&command.args, COPY);
    if options.operands.len() == 1 && !options.has("t") {
        return Transfer { sources: &options.operands, destination: Some(&Word::new(".")) }.destination_uses(Adjust);
    }
    let transfer = Transfer::of(&options, command);
    match transfer.destination {
        // These replace a link to a folder, where `ln` would otherwise write into that folder.
        Some(link) if options.has_one_of(&["n", "h", "T", "no-dereference", "no-target-directory"]) => {
            vec![PathUse::named(Adjust, link)]
        }
        _ => transfer.destination_uses(Adjust),
    }
}

pub(super) fn install(command: &Command) -> Vec<PathUse> {
    let options = Options::parse(&command.args, INSTALL);
    if options.has("d") {
        return every_operand(Adjust, &options.operands, command);
    }
    transfer(Read, false, &options, command)
}

pub(super) fn rsync(command: &Command) -> Vec<PathUse> {
    let options = Options::parse(&command.args, RSYNC);
    let Some((destination, sources)) = options.operands.split_last() else {
        return Vec::new();
    };
    if options.has_one_of(&["dry-run", "list-only"]) {
        return Vec::new();
    }
    let source_access = if options.has("remove-source-files") { Move } else { Read };
    let mut uses = recursive(true, each(source_access, sources.iter().filter(|source| !is_remote(source))));
    if is_remote(destination) {
        return uses;
    }
    uses.extend(Transfer { sources, destination: Some(destination) }.destination_uses(Write));
    let deletes = options.flags.iter().any(|flag| flag.name == "del" || flag.name.starts_with("delete"));
    if deletes && !sources.is_empty() && !options.has("backup") {
        // What goes is whatever the sources lack.
        let names = [ALL_NAMES.to_owned(), HIDDEN_NAMES.to_owned()].into();
        let paths = Paths::Within { folder: destination.clone(), names };
        uses.push(PathUse { access: Delete, paths, is_recursive: true, is_conditional: true });
    }
    uses
}

/// `host:path`.
fn is_remote(word: &Word) -> bool {
    let first_name = word.text().split('/').next().unwrap_or_default();
    // The colon in `${out:-dist}` names no host.
    first_name.rsplit('}').next().is_some_and(|rest| rest.contains(':') && !rest.contains("${"))
}

pub(super) fn dd(command: &Command) -> Vec<PathUse> {
    let mut uses = Vec::new();
    for arg in &command.args {
        uses.extend(each(Read, &arg.strip_prefix("if=")));
        uses.extend(each(Overwrite, &arg.strip_prefix("of=")));
    }
    uses
}

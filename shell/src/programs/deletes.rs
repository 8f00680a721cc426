//! Programs that are made to delete.

use super::files::{PathUse, every_operand, operands, recursive};
use crate::{Access, Command, Options};

pub(super) const RM: &str =
    "recursive|r|R force|f dir|d interactive=? verbose|v one-file-system preserve-root=? no-preserve-root";

pub(super) fn rm(command: &Command) -> Vec<PathUse> {
    if asks_for_help(command) {
        return Vec::new();
    }
    let options = Options::parse(&command.args, RM);
    let is_recursive = options.has("recursive") || may_hide_options(&options);
    recursive(is_recursive, every_operand(Access::Delete, &options.operands, command))
}

pub(super) fn rimraf(command: &Command) -> Vec<PathUse> {
    if asks_for_help(command) {
        return Vec::new();
    }
    recursive(true, operands(Access::Delete, "", command))
}

pub(super) fn shred(command: &Command) -> Vec<PathUse> {
    if asks_for_help(command) {
        return Vec::new();
    }
    operands(Access::Shred, "n|iterations= s|size= random-source=", command)
}

/// Only leading options count: after an operand, BSD tools take `--help` for a file.
fn asks_for_help(command: &Command) -> bool {
    Options::parse_leading(&command.args, "help version").has_one_of(&["help", "version"])
}

/// The variable in `rm $flags path` may hold `-rf`.
fn may_hide_options(options: &Options) -> bool {
    let [first, next, ..] = options.operands.as_slice() else {
        return false;
    };
    options.flags.is_empty() && first.text().starts_with('$') && first.may_split() && !next.prefix().is_empty()
}

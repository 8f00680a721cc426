//! Programs that format, partition or wipe a disk or an image of one. A run that only looks uses nothing.

use super::files::{PathUse, each};
use crate::{Access, Command, Options, Word};

const SFDISK: &str = "look|l|list|d|dump|J|json|s|show-size|F|list-free|V|verify|n|no-act";

const SGDISK: &str = "zap|z zap-all|Z clear|o delete|d= new|n= load-backup|l= replicate|R= backup|b= pretend|P";

fn says(command: &Command, words: &[&str]) -> bool {
    command.args.iter().any(|arg| words.contains(&arg.text()))
}

fn formats_if(is_destructive: bool, devices: &[Word], command: &Command) -> Vec<PathUse> {
    let asks_for_help = says(command, &["--help", "--version", "-h"]);
    if is_destructive && !asks_for_help { each(Access::Format, devices) } else { Vec::new() }
}

/// For a program that formats its operands unless it is given one of the `harmless` options.
pub(super) fn formats_unless(harmless: &[&str], grammar: &str, command: &Command) -> Vec<PathUse> {
    let options = Options::parse(&command.args, grammar);
    formats_if(!options.has_one_of(harmless), &options.operands, command)
}

/// For a program that formats its operands only if it is given one of `verbs`, which may be options.
pub(super) fn formats_on(verbs: &[&str], command: &Command) -> Vec<PathUse> {
    let mut devices = Options::parse(&command.args, "").operands;
    devices.retain(|word| !verbs.contains(&word.text()));
    formats_if(says(command, verbs), &devices, command)
}

pub(super) fn fdisk(command: &Command) -> Vec<PathUse> {
    formats_unless(&["list", "list-details", "getsz"], "list|l list-details|x getsz|s", command)
}

pub(super) fn sfdisk(command: &Command) -> Vec<PathUse> {
    formats_unless(&["look"], SFDISK, command)
}

pub(super) fn wipefs(command: &Command) -> Vec<PathUse> {
    let options = Options::parse(&command.args, "all|a offset|o= no-act|n types|t= output|O=");
    let erases = options.has_one_of(&["all", "offset"]) && !options.has("no-act");
    formats_if(erases, &options.operands, command)
}

pub(super) fn sgdisk(command: &Command) -> Vec<PathUse> {
    let options = Options::parse(&command.args, SGDISK);
    let changes = options.has_one_of(&["zap", "zap-all", "clear", "delete", "new", "load-backup", "replicate"]);
    formats_if(changes && !options.has("pretend"), &options.operands, command)
}

pub(super) fn parted(command: &Command) -> Vec<PathUse> {
    let changes = says(command, &["mklabel", "mktable", "mkpart", "mkpartfs", "rm", "resizepart"]);
    let operands = Options::parse(&command.args, "a|align=").operands;
    formats_if(changes, operands.get(..1).unwrap_or_default(), command)
}

pub(super) fn badblocks(command: &Command) -> Vec<PathUse> {
    let options = Options::parse(&command.args, "b= c= o= t=");
    formats_if(options.has("w"), &options.operands, command)
}

/// It copies its first operand over its second.
pub(super) fn ddrescue(command: &Command) -> Vec<PathUse> {
    let operands = Options::parse(&command.args, "").operands;
    formats_if(true, operands.get(1..2).unwrap_or_default(), command)
}

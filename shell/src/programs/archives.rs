//! `tar` and `unzip`.

use super::files::{PathUse, each, every_operand, output_files, recursive};
use crate::Access::{Read, Write};
use crate::{Command, Options, Word};

const TAR: &str = "c|create r|append u|update x|extract|get f|file= C|directory= O|to-stdout T= X= I= exclude= \
    strip-components= k|keep-old-files|skip-old-files transform|xform=";

const UNZIP: &str = "d= P=";

/// A run of `tar` or `unzip` that writes an archive's files.
#[derive(Debug)]
#[non_exhaustive]
pub struct Unpacking {
    /// `None` if it comes through a pipe, or its files get other names than it lists.
    pub archive: Option<Word>,
    /// Where the files go.
    pub folder: Word,
    /// The names or globs that it takes. If there are none, it takes all.
    pub members: Vec<Word>,
    /// How many folders it takes off the start of each name.
    pub strips: usize,
    /// Whether it writes over files that are there.
    pub replaces: bool,
}

impl Unpacking {
    /// `None` for any other command, and for one that only lists or prints.
    pub fn of(command: &Command) -> Option<Self> {
        match command.likely_name()? {
            "tar" => Self::of_tar(&tar_options(command)),
            "unzip" => Self::of_unzip(&Options::parse(&command.args, UNZIP)),
            _ => None,
        }
    }

    fn of_tar(options: &Options) -> Option<Self> {
        if !options.has("x") || options.has("O") {
            return None;
        }
        let strips = options.value("strip-components").map_or(Some(0), |count| count.literal()?.parse().ok());
        let keeps_names = strips.is_some() && !options.has("transform");
        Some(Self {
            archive: options.value("f").filter(|file| keeps_names && file.text() != "-").cloned(),
            folder: folder_in(options, "C"),
            members: options.operands.clone(),
            strips: strips.unwrap_or_default(),
            replaces: !options.has_any("k backup"),
        })
    }

    fn of_unzip(options: &Options) -> Option<Self> {
        if options.has_any("l p t v z Z c") {
            return None;
        }
        // The names after `-x` are left out.
        let members = if options.has("x") { None } else { options.operands.get(1..) };
        Some(Self {
            archive: options.operands.first().filter(|_| !options.has("j")).cloned(),
            folder: folder_in(options, "d"),
            members: members.unwrap_or_default().to_vec(),
            strips: 0,
            replaces: options.has("o"),
        })
    }
}

fn folder_in(options: &Options, name: &str) -> Word {
    options.value(name).cloned().unwrap_or_else(|| Word::new("."))
}

fn tar_options(command: &Command) -> Options {
    let mut args = command.args.clone();
    // The first word is a bundle of options even without a dash. Its `f` goes last, where it takes the next word.
    if let Some(first) = args.first_mut()
        && let Some(letters) = first.literal().filter(|text| !text.starts_with('-'))
    {
        let file_option = if letters.contains('f') { "f" } else { "" };
        *first = Word::new(&format!("-{}{file_option}", letters.replace('f', "")));
    }
    Options::parse(&args, TAR)
}

pub(super) fn tar(command: &Command) -> Vec<PathUse> {
    let options = tar_options(command);
    if options.has_one_of(&["c", "r", "u"]) {
        let mut uses = recursive(true, every_operand(Read, &options.operands, command));
        uses.extend(output_files(&options, "f"));
        return uses;
    }
    let mut uses = each(Read, options.value("f"));
    uses.extend(Unpacking::of_tar(&options).map(|unpacking| PathUse::named(Write, &unpacking.folder)));
    uses
}

pub(super) fn unzip(command: &Command) -> Vec<PathUse> {
    let options = Options::parse(&command.args, UNZIP);
    let mut uses = each(Read, options.operands.first());
    uses.extend(Unpacking::of_unzip(&options).map(|unpacking| PathUse::named(Write, &unpacking.folder)));
    uses
}

//! The files that common tools read and write, going by their arguments.
//!
//! The grammars list only the options that take a value or change which operand is used.

use std::sync::Arc;

use crate::Access::{self, Adjust, Read, Write};
use crate::{Command, Options, Word};

const CURL: &str = "o|output= O|remote-name|remote-name-all output-dir= D|dump-header= \
    c|cookie-jar= trace= trace-ascii= stderr= A= b= C= d= e= E= F= H= K= m= r= T= u= U= w= x= X= \
    y= Y= z=";

const WGET: &str = "O|output-document= o|output-file= a|append-output= P|directory-prefix= spider \
    e= i= t= T= w= U= l= A= R= D= n=";

pub(super) const GREP: &str = "l|files-with-matches v|invert-match e|regexp= f|file= r|R|recursive m|max-count= \
    A= B= C= g|glob= t|type= include= exclude= exclude-dir=";

/// What a program does with some of its arguments, before they are turned into paths.
pub(crate) struct PathUse {
    pub access: Access,
    pub paths: Paths,
    pub is_recursive: bool,
    /// Whether it happens only to some of the paths, depending on what is on the disk.
    pub is_conditional: bool,
}

pub(crate) enum Paths {
    Named(Word),
    /// Each of the globs `names` in a folder.
    Within {
        folder: Word,
        names: Arc<[String]>,
    },
    /// Those that `xargs` adds to the arguments.
    Added,
}

impl Paths {
    pub(crate) fn word(&self) -> Option<&Word> {
        match self {
            Self::Named(word) | Self::Within { folder: word, .. } => Some(word),
            Self::Added => None,
        }
    }
}

impl PathUse {
    pub(super) fn new(access: Access, paths: Paths) -> Self {
        Self { access, paths, is_recursive: false, is_conditional: false }
    }

    pub(crate) fn named(access: Access, word: &Word) -> Self {
        Self::new(access, Paths::Named(word.clone()))
    }

    pub(super) fn recursive(self, is_recursive: bool) -> Self {
        Self { is_recursive, ..self }
    }
}

pub(super) fn each<'a>(access: Access, words: impl IntoIterator<Item = &'a Word>) -> Vec<PathUse> {
    words.into_iter().map(|word| PathUse::named(access, word)).collect()
}

/// For a program that treats all its operands alike, and so also those that `xargs` adds.
pub(super) fn every_operand(access: Access, operands: &[Word], command: &Command) -> Vec<PathUse> {
    let mut uses = each(access, operands);
    if command.has_added_args() {
        uses.push(PathUse::new(access, Paths::Added));
    }
    uses
}

pub(super) fn recursive(is_recursive: bool, uses: Vec<PathUse>) -> Vec<PathUse> {
    uses.into_iter().map(|path_use| path_use.recursive(is_recursive)).collect()
}

/// For a program that does the same to each operand, whatever its options are.
pub(super) fn operands(access: Access, grammar: &str, command: &Command) -> Vec<PathUse> {
    every_operand(access, &Options::parse(&command.args, grammar).operands, command)
}

/// The operands without the first, which is a mode, a pattern or a script unless one of `replacing` gives that.
pub(super) fn after_first<'a>(options: &'a Options, replacing: &[&str]) -> &'a [Word] {
    if options.has_one_of(replacing) { &options.operands } else { options.operands.get(1..).unwrap_or_default() }
}

/// The values of the options with these space-separated names, without the `-` that means standard output.
pub(super) fn output_files(options: &Options, names: &str) -> Vec<PathUse> {
    each(Write, options.values(names).filter(|file| file.literal() != Some("-")))
}

/// The folder that the named option gives, or else the working folder.
fn output_folder(options: &Options, name: &str) -> PathUse {
    PathUse::named(Write, options.value(name).unwrap_or(&Word::new(".")))
}

pub(super) fn chmod(command: &Command) -> Vec<PathUse> {
    let options = Options::parse(&command.args, "reference= R|recursive");
    // In `chmod -w file`, the mode looks like an option.
    let files = after_first(&options, &["reference", "r", "w", "x", "X", "s", "t"]);
    recursive(options.has("R"), every_operand(Adjust, files, command))
}

pub(super) fn chown(command: &Command) -> Vec<PathUse> {
    let options = Options::parse(&command.args, "reference= R|recursive from=");
    recursive(options.has("R"), every_operand(Adjust, after_first(&options, &["reference"]), command))
}

pub(super) fn sed(command: &Command) -> Vec<PathUse> {
    let mut options = Options::parse(&command.args, "i|I|in-place=? e|expression= f|file= l|line-length=");
    let access = if options.has("i") { Write } else { Read };
    // The BSD form is `sed -i '' script file`.
    let has_empty_suffix = options.has("i") && options.operands.first().is_some_and(Word::is_empty);
    if has_empty_suffix && after_first(&options, &["e", "f"]).len() > 1 {
        options.operands.remove(0);
    }
    every_operand(access, after_first(&options, &["e", "f"]), command)
}

pub(super) fn perl(command: &Command) -> Vec<PathUse> {
    let options = Options::parse_leading(&command.args, "e|E= i=? I= M= m= F=?");
    if options.has("i") { every_operand(Write, after_first(&options, &["e"]), command) } else { Vec::new() }
}

pub(super) fn sort(command: &Command) -> Vec<PathUse> {
    let options = Options::parse(&command.args, "o|output= k= t= S= T=");
    let mut uses = every_operand(Read, &options.operands, command);
    uses.extend(output_files(&options, "o"));
    uses
}

pub(super) fn time(command: &Command) -> Vec<PathUse> {
    output_files(&Options::parse_leading(&command.args, "o|output= f|format="), "o")
}

pub(super) fn curl(command: &Command) -> Vec<PathUse> {
    let options = Options::parse(&command.args, CURL);
    let mut uses = output_files(&options, "o D c trace trace-ascii stderr");
    if options.has_one_of(&["O", "output-dir"]) {
        uses.push(output_folder(&options, "output-dir"));
    }
    if options.has("O") {
        let folder = options.value("output-dir").cloned().unwrap_or_else(|| Word::new("."));
        let names = options.operands.iter().filter_map(name_in_url).collect();
        uses.push(PathUse::new(Write, Paths::Within { folder, names }));
    }
    uses
}

/// The name under which `curl -O` saves it.
fn name_in_url(url: &Word) -> Option<String> {
    let (_, name) = url.text().split(['?', '#']).next()?.rsplit_once('/')?;
    let is_known = url.pattern().is_some() || !name.contains(['$', '`', ')', '}']);
    (is_known && !matches!(name, "" | "..")).then(|| name.to_owned())
}

pub(super) fn wget(command: &Command) -> Vec<PathUse> {
    let options = Options::parse(&command.args, WGET);
    let mut uses = output_files(&options, "O o a");
    if !options.has_one_of(&["O", "spider"]) {
        uses.push(output_folder(&options, "P"));
    }
    uses
}

pub(super) fn head(command: &Command) -> Vec<PathUse> {
    operands(Read, "n|lines= c|bytes=", command)
}

pub(super) fn grep(command: &Command) -> Vec<PathUse> {
    let options = Options::parse(&command.args, GREP);
    let is_recursive = options.has("r") || command.likely_name() == Some("rg");
    recursive(is_recursive, every_operand(Read, after_first(&options, &["e", "f"]), command))
}

pub(super) fn jq(command: &Command) -> Vec<PathUse> {
    let options = Options::parse(&command.args, "f|from-file= indent= arg= argjson=");
    // These two options take a second value, which is left among the operands.
    let second_values = options.flags.iter().filter(|flag| matches!(flag.name.as_str(), "arg" | "argjson")).count();
    every_operand(Read, after_first(&options, &["f"]).get(second_values..).unwrap_or_default(), command)
}

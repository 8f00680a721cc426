//! `fd`, read as the `find` that selects the same files. Where no test of `find` fits, that one selects more.

use super::listings::{ALL_NAMES, Listing};
use super::{Action, Launch, Process, find};
use crate::{Command, Options, Word};

const FD: &str = "H|hidden u|unrestricted g|glob F|fixed-strings p|full-path e|extension= t|type= d|max-depth= \
    min-depth= exact-depth= E|exclude= ignore-file= search-path= C|base-directory= and= c|color= j|threads= \
    batch-size= max-results= path-separator= format= S|size= o|owner= \
    age|changed-within|changed-before|changed-after|change-newer-than|change-older-than|newer|older= h|help V|version";

/// The options without a value, which may come before the `x` of `-Hx`.
const SWITCHES: &str = "HIusigFaLp0";

/// Each stands for a part of the path that was found.
const PLACEHOLDERS: [&str; 4] = ["{/}", "{//}", "{.}", "{/.}"];

/// Stands for the tests that select a part of the files, which no glob describes.
const SOME_TEST: [&str; 2] = ["-regex", "some"];

/// A run of `fd`, in the words of `find`.
struct Search {
    /// The folders and the tests.
    selection: Vec<Word>,
    /// Each `-exec`, with its command.
    actions: Vec<Word>,
    /// What it prints starts at another folder than its reader's.
    has_base: bool,
}

pub(super) fn launch(command: &Command) -> Option<Launch> {
    let Search { selection, actions, .. } = Search::of(command).filter(|search| !search.actions.is_empty())?;
    Some(Launch::of(Process::Child, [Action::run(&[vec![Word::new("find")], selection, actions].concat())]))
}

pub(super) fn printed(command: &Command) -> Option<Listing> {
    let search = Search::of(command).filter(|search| search.actions.is_empty() && !search.has_base)?;
    Some(find::selection(&search.selection, "-print"))
}

impl Search {
    fn of(command: &Command) -> Option<Self> {
        let mut own_args = Vec::new();
        let mut actions = Vec::new();
        let mut args = command.args.iter();
        while let Some(arg) = args.next() {
            own_args.push(arg.clone());
            if starts_command(arg.text()) {
                let words = args.by_ref().take_while(|word| word.text() != ";");
                actions.extend(exec(words.map(with_whole_path).collect()));
            }
        }
        let options = Options::parse(&own_args, FD);
        if options.has_any("h V") {
            return None;
        }
        let mut selection: Vec<Word> =
            options.operands.iter().skip(1).chain(options.values("search-path")).cloned().collect();
        let base = options.value("C");
        if let Some(base) = base {
            let in_base = |folder: &Word| match base.literal().zip(folder.literal()) {
                _ if folder.prefix().starts_with('/') => folder.clone(),
                Some((base, folder)) => Word::new(&format!("{base}/{folder}")),
                None if base.literal().is_none() => base.clone(),
                None => folder.clone(),
            };
            selection = if selection.is_empty() { vec![base.clone()] } else { selection.iter().map(in_base).collect() };
        }
        selection.extend(tests(&options).iter().map(|test| Word::new(test)));
        Some(Self { selection, actions, has_base: base.is_some() })
    }
}

fn starts_command(arg: &str) -> bool {
    let switches = arg.strip_prefix('-').and_then(|letters| letters.strip_suffix(['x', 'X']));
    matches!(arg, "--exec" | "--exec-batch") || switches.is_some_and(|text| text.chars().all(|c| SWITCHES.contains(c)))
}

fn with_whole_path(word: &Word) -> Word {
    match (word.literal(), PLACEHOLDERS.iter().find(|placeholder| word.text().contains(**placeholder))) {
        (Some(text), Some(placeholder)) => Word::new(&text.replace(placeholder, "{}")),
        _ => word.clone(),
    }
}

/// Without a placeholder, the path comes last.
fn exec(mut words: Vec<Word>) -> Vec<Word> {
    if !words.iter().any(|word| word.text().contains("{}")) {
        words.push(Word::new("{}"));
    }
    [vec![Word::new("-exec")], words, vec![Word::new(";")]].concat()
}

fn tests(options: &Options) -> Vec<String> {
    let mut tests = Vec::new();
    let mut add = |words: &[&str]| tests.extend(words.iter().map(|word| (*word).to_owned()));
    if let Some(depth) = options.value("d") {
        add(&["-maxdepth", depth.text()]);
    }
    match options.values("t").map(Word::text).collect::<Vec<_>>().as_slice() {
        kinds if kinds.iter().any(|kind| matches!(*kind, "e" | "empty")) => add(&["-empty"]),
        ["f" | "file"] => add(&["-type", "f"]),
        ["l" | "symlink"] => add(&["-type", "l"]),
        _ => {}
    }
    match globs(options) {
        Some(globs) if globs != [ALL_NAMES] => globs.iter().for_each(|glob| add(&["-name", glob])),
        Some(_) if !options.has_any("S o age") => {}
        _ => add(&SOME_TEST),
    }
    if !options.has_any("H u") {
        add(&["!", "-name", ".*", "!", "-path", "*/.git/*"]);
    }
    tests
}

/// Globs of which each name that it finds fits one.
fn globs(options: &Options) -> Option<Vec<String>> {
    if options.has("e") {
        let glob = |extension: &Word| Some(format!("*.{}", extension.literal()?.trim_start_matches('.')));
        return options.values("e").map(glob).collect();
    }
    let pattern = options.operands.first().map_or(Some(""), Word::literal)?;
    let glob = match pattern {
        "" | "." | ".*" | "^" => ALL_NAMES.to_owned(),
        _ if options.has("p") || pattern.contains(['/', '{']) => return None,
        _ if options.has("g") => pattern.to_owned(),
        _ if options.has("F") => format!("*{}*", pattern.replace('[', "?")),
        _ => glob_of_regex(pattern)?,
    };
    Some(vec![glob])
}

/// For a regex that is plain text, maybe with dots and anchors.
fn glob_of_regex(regex: &str) -> Option<String> {
    let (start, rest) = regex.strip_prefix('^').map_or(("*", regex), |rest| ("", rest));
    let (text, end) = rest.strip_suffix('$').map_or((rest, "*"), |text| (text, ""));
    let pieces: Vec<&str> = text.split(r"\.").collect();
    let is_plain = |piece: &&str| piece.chars().all(|c| c.is_alphanumeric() || "._- ~".contains(c));
    if !pieces.iter().all(is_plain) {
        return None;
    }
    let pieces: Vec<String> = pieces.iter().map(|piece| piece.replace('.', "?")).collect();
    Some(format!("{start}{}{end}", pieces.join(".")))
}

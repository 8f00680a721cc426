//! Follows what a command takes in, through pipes and substitutions, to where it ends.

use hookcell_sdk::shell::{Command, Options, RedirectKind, Script, Stdin, Word};

use super::{Use, sending};

/// Programs that print their files, and that `effects` has no rule for.
#[rustfmt::skip]
pub const VIEWERS: &[&str] = &[
    "more", "most", "nl", "tac", "rev", "strings", "xxd", "od", "hexdump", "base64", "base32", "cut", "uniq", "paste",
    "column", "fold", "fmt", "pr", "expand", "comm", "sdiff", "colordiff", "batcat", "zcat", "view", "iconv",
];

/// The same, after a first operand that is a script or a pattern.
pub const SCRIPTED_VIEWERS: &[&str] = &["awk", "gawk", "mawk", "ag", "ack"];

/// The other programs that print what they are given.
#[rustfmt::skip]
const FILTERS: &[&str] = &[
    "cat", "bat", "less", "head", "tail", "diff", "sort", "jq", "yq", "tr", "tee", "echo", "printf",
];

/// With `unprinted`, a search prints no line. Each option with a value is listed, or the `l` of `-tyaml` would be one.
const SEARCH: &str =
    "unprinted|q|quiet|silent|c|count|l|files-with-matches|files-without-match|files o|only-matching e= f=";
const GREP: &str = "unprinted|L d= D=";
const RIPGREP: &str = "g= t= T= r= E=";

/// A longer chain counts as printing.
const MOST_STEPS: usize = 16;

/// Where a command has a secret from.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// From a file or its input, which it may or may not print.
    Input,
    /// It is known to print it.
    Itself,
}

/// What becomes of a secret that the command at `index` has. `None` if it is not shown or sent.
pub fn fate(line: &str, script: &Script, mut index: usize, source: Source) -> Option<Use> {
    for step in 0..MOST_STEPS {
        let command = &script.commands[index];
        if sending::sends_its_input(command) {
            return Some(Use::Send);
        }
        let prints = (step == 0 && source == Source::Itself) || prints_its_input(command);
        if !prints || is_redirected(command) {
            return None;
        }
        match receiver(script, index) {
            Some(next) => index = next,
            None if is_only_assigned(line, command) => return None,
            None => return Some(Use::Show),
        }
    }
    Some(Use::Show)
}

/// Whether the line has the command only in substitutions such as `KEY=$(…)`. The script does not list a bare
/// assignment, so this goes by the text.
fn is_only_assigned(line: &str, command: &Command) -> bool {
    let words: Vec<&str> = std::iter::once(&command.program).chain(&command.args).map(Word::raw).collect();
    let is_assigned = |start: usize| {
        let before = line[..start].rsplit_once("$(");
        before.is_some_and(|(name, inside)| name.trim_end_matches('"').ends_with('=') && !inside.contains(')'))
    };
    let starts: Vec<usize> = line.match_indices(&words.join(" ")).map(|(start, _)| start).take(MOST_STEPS).collect();
    (1..MOST_STEPS).contains(&starts.len()) && starts.into_iter().all(is_assigned)
}

/// The command that gets the output of the one at `index`, through a pipe or a substitution.
fn receiver(script: &Script, index: usize) -> Option<usize> {
    let commands = &script.commands;
    let is_piped = |command: &Command| matches!(&command.stdin, Stdin::Pipe(range) if range.contains(&index));
    let piped = (index + 1..commands.len()).find(|&next| is_piped(&commands[next]));
    let holder = (0..commands.len()).rfind(|&other| other != index && is_in_one_word(&commands[other], &[index]));
    match (holder, piped) {
        // The pipe takes the output of the command that holds the substitution.
        (Some(holder), Some(piped)) if is_in_one_word(&commands[holder], &[index, piped]) => Some(piped),
        (Some(holder), _) => Some(holder),
        (None, piped) => piped.map(|next| wrapped_by(script, next)),
    }
}

/// Whether the commands at all these indices are in the substitutions of one of its words.
fn is_in_one_word(holder: &Command, indices: &[usize]) -> bool {
    let targets = holder.redirects.iter().map(|redirect| &redirect.target);
    let mut ranges = holder.args.iter().chain(&holder.assignments).chain(targets).map(Word::commands);
    ranges.any(|range| indices.iter().all(|index| range.contains(index)))
}

/// The `tee` of `sudo tee`.
fn wrapped_by(script: &Script, mut index: usize) -> usize {
    while script.commands.get(index + 1).is_some_and(|next| next.parent == Some(index))
        && !sending::sends_its_input(&script.commands[index])
    {
        index += 1;
    }
    index
}

fn is_redirected(command: &Command) -> bool {
    command.redirects.iter().any(|redirect| {
        matches!(redirect.kind, RedirectKind::Write | RedirectKind::Append)
            && redirect.descriptor == Some(1)
            && !matches!(redirect.target.literal(), Some("/dev/stdout" | "/dev/stderr" | "/dev/tty"))
    })
}

pub fn prints_its_input(command: &Command) -> bool {
    let texts = || command.args.iter().map(Word::text);
    match command.likely_name().unwrap_or_default() {
        "grep" | "egrep" | "fgrep" | "rg" => {
            let own = if command.likely_name() == Some("rg") { RIPGREP } else { GREP };
            let options = Options::parse(&command.args, &format!("{SEARCH} {own}"));
            let pattern = options.value("e").or(options.operands.first()).map_or("", Word::text);
            let prints_only_names = options.has("o") && matches_only_names(pattern);
            !options.has("unprinted") && !prints_only_names
        }
        "cut" => {
            let options = Options::parse(&command.args, "d|delimiter= f|fields=");
            [options.value("d"), options.value("f")].map(|value| value.map(Word::text)) != [Some("="), Some("1")]
        }
        "sed" | "gsed" => {
            // `-n`, or a search before it, may leave out the lines that the script does not change.
            let prints_all_lines =
                !matches!(command.stdin, Stdin::Pipe(_)) && !Options::parse(&command.args, "e=").has("n");
            !texts().any(|text| text.starts_with("-i") || drops_values(text, prints_all_lines))
        }
        "awk" | "gawk" | "mawk" => {
            let splits_at_values = texts().any(|text| matches!(text, "-F=" | "="));
            let prints_first_field = |code: &str| {
                code.contains("print")
                    && code.contains("$1")
                    && code.split('$').skip(1).all(|field| field.starts_with('1'))
            };
            !(splits_at_values && texts().any(prints_first_field))
        }
        "jq" | "yq" => !texts().any(|text| text.ends_with("keys") || text.ends_with("keys[]") || text == "-i"),
        "tar" => texts().any(|text| text == "-") || !names_an_archive(command),
        "diff" => !Options::parse(&command.args, "q|brief x= I= X=").has("q"),
        "git" => !texts().any(|text| text.starts_with("credential")),
        // Alone, it echoes.
        "xargs" => command.args.is_empty(),
        name => [VIEWERS, SCRIPTED_VIEWERS, FILTERS].iter().any(|names| names.contains(&name)),
    }
}

/// Whether `tar` has its `f` option. The first word is a bundle of options even without a dash.
fn names_an_archive(tar: &Command) -> bool {
    tar.args.iter().map(Word::text).enumerate().any(|(at, text)| match text.strip_prefix("--") {
        Some(long) => long == "file" || long.starts_with("file="),
        None => (at == 0 || text.starts_with('-')) && text.contains('f'),
    })
}

/// Whether a pattern such as `^[A-Z_]+=` or `^[^=]*` cannot match past the first `=` of a line.
fn matches_only_names(pattern: &str) -> bool {
    const WIDE: [&str; 7] = [".", "=", r"\S", r"\D", r"\W", "[:graph:]", "[:print:]"];
    let Some(pattern) = pattern.strip_prefix('^') else { return false };
    // One letter that starts no comment cannot reach a value.
    let pattern = pattern.strip_prefix("[^#]").filter(|rest| rest.starts_with('[')).unwrap_or(pattern);
    let mut pieces = pattern.trim_end_matches("(?==)").trim_end_matches('=').split("[^");
    let is_narrow = |text: &str| !WIDE.iter().any(|wide| text.contains(wide));
    let stops_at_value =
        |negated: &str| negated.split_once(']').is_some_and(|(set, rest)| set.contains('=') && is_narrow(rest));
    pieces.next().is_some_and(is_narrow) && pieces.all(stops_at_value)
}

/// Whether a script of `sed` replaces what follows `=` with fixed text, as `s/=.*/=hidden/` does. One that names a
/// variable hides no other.
fn drops_values(script: &str, prints_all_lines: bool) -> bool {
    let Some((before, replacement)) = ["=.*", "=.+", "=).*"].iter().find_map(|value| script.split_once(value)) else {
        return false;
    };
    let names_a_variable = before.as_bytes().windows(2).any(|pair| pair.iter().all(u8::is_ascii_uppercase));
    let shows_others = names_a_variable && prints_all_lines;
    !replacement.contains('&') && !shows_others
}

//! Which variables a script's text reads. A name in a comment, or in a message, is not read.

use std::collections::{BTreeSet, HashSet};

use memchr::memmem;

/// With one of these, a program can read a variable whose name it holds as text.
const BY_NAME: [&str; 8] = ["environ", "getenv", "Getenv", ".env[", "= process.env", "ENV[", "printenv", "${!"];
/// Where a name is put together: what follows its first part, and what comes before its last.
const AFTER_FIRST_PART: [&str; 7] = ["{", "$", "%s", "\" +", "' +", "*}", "@}"];
const BEFORE_LAST_PART: [&str; 4] = ["}", "%s", "+ \"", "+ '"];
/// What languages call all of the variables, and what stands around that when they go through them.
const ALL_VARIABLES: [&str; 4] = ["environ", "Environ", "process.env", "ENV"];
const BEFORE_A_SEARCH: [&str; 7] = ["keys(", "values(", "entries(", "stringify(", "range ", "keys %", "/proc/self/"];
const AFTER_A_SEARCH: [&str; 7] = [".items(", ".keys", ".values", ".each", ".any?", ".select", ".grep"];
/// A shell lists them by itself, or starts `env`, which the sandbox sees.
const SHELL_LISTINGS: [&str; 4] = ["compgen -e", "compgen -v", "export -p", "declare -x |"];

#[derive(Default)]
pub struct Reads<'a> {
    pub names: BTreeSet<&'a str>,
    /// It goes through all of them, and its text does not say for which.
    pub lists_all: bool,
    /// It filters the output of `env`, and each time for some names.
    pub filters_env: bool,
}

impl<'a> Reads<'a> {
    /// Those of `set` that a script's files read together. Its `settings` may hold the names.
    pub fn of(code: &[&str], settings: &[&str], set: &HashSet<&'a str>) -> Self {
        let by_name = std::cell::LazyCell::new(|| code.iter().any(|text| reads_by_name(text)));
        let mut reads = Self::default();
        let mut lists_env = false;
        for text in code {
            reads.names.extend(names_in(text, set, Kind::Code, &|| *by_name));
            let parts = parts_of_names(text);
            if !parts.is_empty() && *by_name {
                reads.names.extend(set.iter().filter(|name| parts.iter().any(|part| part.fits(name))));
            }
            for line in lines_with(text, &ALL_VARIABLES, is_search).chain(lines_with(text, &SHELL_LISTINGS, is_command))
            {
                reads.lists_all |= !reads.add_filtered(line, set);
            }
            for line in lines_with(text, &["env |", "env|"], |before, _| !before.ends_with('.')) {
                reads.filters_env = true;
                lists_env |= !reads.add_filtered(line, set);
            }
        }
        reads.filters_env &= !lists_env;
        reads.names.extend(settings.iter().flat_map(|text| names_in(text, set, Kind::Settings, &|| *by_name)));
        reads
    }

    /// Adds the names that a search through all variables keeps. Says whether its line shows which those are.
    fn add_filtered(&mut self, line: &str, set: &HashSet<&'a str>) -> bool {
        let Some(start) = ["grep ", "startswith(", "startsWith("].iter().find_map(|filter| line.find(filter)) else {
            return false;
        };
        let is_negated = [" -v", " -qv", "not ", "!"].iter().any(|negation| line.contains(negation));
        let is_part = |word: &&str| word.len() > 2 && !word.contains(char::is_lowercase);
        let parts: Vec<&str> = line[start..].split(|letter| !is_in_word(letter)).filter(is_part).collect();
        self.names.extend(set.iter().filter(|name| parts.iter().any(|part| name.contains(part))));
        !parts.is_empty() && !is_negated
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Code,
    /// Data, in which a name counts only where it stands alone.
    Settings,
}

fn reads_by_name(code: &str) -> bool {
    BY_NAME.iter().any(|way| code.contains(way))
}

/// Those of `set` that stand whole in the text, and are read.
pub fn names_in<'a>(text: &str, set: &HashSet<&'a str>, kind: Kind, by_name: &dyn Fn() -> bool) -> BTreeSet<&'a str> {
    let has_alias =
        std::cell::LazyCell::new(|| text.split("= process.env").skip(1).any(|rest| !rest.starts_with(['.', '[', '?'])));
    let (mut used, mut first_bytes) = (BTreeSet::new(), [false; 256]);
    set.iter().filter_map(|name| name.bytes().next()).for_each(|byte| first_bytes[usize::from(byte)] = byte.is_ascii());
    for line in text.lines().map(str::trim).filter(|line| !is_comment(line)) {
        for (start, word) in words_starting(line, &first_bytes) {
            let Some(&name) = set.get(word).filter(|name| !used.contains(*name)) else { continue };
            let (before, after) = (&line[..start], &line[start + word.len()..]);
            let is_read =
                kind == Kind::Code && (is_read_directly(before, after) || (before.ends_with('.') && *has_alias));
            if is_read || (stands_alone(before, after) && by_name()) {
                used.insert(name);
            }
        }
    }
    used
}

fn is_comment(line: &str) -> bool {
    line.starts_with('#') || line.starts_with("//")
}

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// Whether the word between these two is a whole text, or an item of a list.
fn stands_alone(before: &str, after: &str) -> bool {
    let is_whole_text = before.ends_with(['"', '\'']) && after.starts_with(['"', '\'']);
    let is_in_shell_list = before.ends_with([' ', '(']) && (before.starts_with("for ") || before.contains("=("));
    let has_own_line = matches!(before, "" | "- ") && matches!(after, "" | ",");
    is_whole_text || is_in_shell_list || has_own_line
}

enum Part<'a> {
    First(&'a str),
    Last(&'a str),
}

impl Part<'_> {
    fn fits(&self, name: &str) -> bool {
        match self {
            Self::First(part) => name.starts_with(part),
            Self::Last(part) => name.ends_with(part),
        }
    }
}

/// The `AWS_` of `"AWS_" + key`, and the `_TOKEN` of `${service}_TOKEN`.
fn parts_of_names(code: &str) -> Vec<Part<'_>> {
    let is_in_name = |letter: char| letter.is_ascii_uppercase() || letter.is_ascii_digit() || letter == '_';
    let is_upper = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_uppercase);
    let mut parts = Vec::new();
    for at in memchr::memchr_iter(b'_', code.as_bytes()) {
        let (before, after) = (&code[..at], &code[at + 1..]);
        if is_upper(before.as_bytes().last()) && AFTER_FIRST_PART.iter().any(|joint| after.starts_with(joint)) {
            parts.push(Part::First(&code[before.trim_end_matches(is_in_name).len()..=at]));
        }
        if is_upper(after.as_bytes().first()) && BEFORE_LAST_PART.iter().any(|joint| before.ends_with(joint)) {
            parts.push(Part::Last(&code[at..code.len() - after.trim_start_matches(is_in_name).len()]));
        }
    }
    parts
}

/// The line of each of these marks that `counts`, by what stands before and after it there.
fn lines_with<'a>(code: &'a str, marks: &'a [&str], counts: fn(&str, &str) -> bool) -> impl Iterator<Item = &'a str> {
    /// Short of a minified line's other statements.
    const NEAR: usize = 120;
    let places = marks.iter().flat_map(|mark| memmem::find_iter(code.as_bytes(), mark).map(|at| at..at + mark.len()));
    places.filter_map(move |mark| {
        let near_before = &code[code.ceil_char_boundary(mark.start.saturating_sub(NEAR))..mark.start];
        let near_after = &code[mark.end..code.floor_char_boundary(mark.end + NEAR)];
        let before = near_before.rsplit('\n').next()?.trim_start();
        let after = near_after.split('\n').next()?;
        let line = &code[mark.start - before.len()..mark.end + after.len()];
        (!is_comment(before) && counts(before, after)).then_some(line)
    })
}

fn is_search(before: &str, after: &str) -> bool {
    let before = before.trim_end_matches("os.");
    if before.ends_with(is_in_word) || is_quoted(before.trim_end_matches("/proc/self/"), after) {
        return false;
    }
    if after.starts_with(|letter| is_in_word(letter) || matches!(letter, '.' | '[' | '?' | '{')) {
        return AFTER_A_SEARCH.iter().any(|mark| after.starts_with(mark));
    }
    let loop_head = before.strip_suffix(" in ").and_then(|head| head.rsplit_once("for"));
    let is_loop = loop_head.is_some_and(|(_, names)| names.starts_with([' ', '(']) && !names.contains(" in "));
    is_loop || BEFORE_A_SEARCH.iter().any(|mark| before.ends_with(mark))
}

fn is_command(before: &str, after: &str) -> bool {
    !is_quoted(before, after) && !before.ends_with('|') && !after.starts_with('|')
}

/// A guard lists such words in order to look for them in a tool call.
fn is_quoted(before: &str, after: &str) -> bool {
    before.ends_with(['"', '\'']) && after.starts_with(['"', '\''])
}

/// The words with one of these first bytes, each with its place. A bundled script has millions of others.
fn words_starting<'a>(line: &'a str, first_bytes: &'a [bool; 256]) -> impl Iterator<Item = (usize, &'a str)> {
    let is_in_word = |byte: &u8| is_in_word(char::from(*byte));
    let bytes = line.as_bytes();
    let starts = (0..bytes.len()).filter(move |&at| first_bytes[usize::from(bytes[at])]);
    let starts = starts.filter(move |&at| !bytes[..at].last().is_some_and(is_in_word));
    starts.map(move |at| (at, &line[at..at + bytes[at..].iter().take_while(|byte| is_in_word(byte)).count()]))
}

/// Whether the text around a name makes it a read of that variable, as in `${NAME}` or `process.env.NAME`.
fn is_read_directly(before: &str, after: &str) -> bool {
    /// Far enough for `env | grep -q` and `} = process.env`, and short of a minified line's other statements.
    const NEAR: usize = 60;
    if ["$", "${", "${#", "${!", "-v ", "((", "(( "].iter().any(|mark| before.ends_with(mark)) {
        return true;
    }
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(NEAR))..];
    let after = &after[..after.floor_char_boundary(NEAR)];
    let is_accessor = |word: &str| {
        ["env", "environ", "getenv", "printenv", "lookupenv"].iter().any(|way| word.eq_ignore_ascii_case(way))
    };
    let is_in_arithmetic = after.contains("))")
        && before.rsplit_once("((").is_some_and(|(start, inside)| {
            (start.is_empty() || start.ends_with([' ', '$'])) && !inside.contains([')', '"', '\''])
        });
    is_in_arithmetic
        || before.split(|letter| !is_in_word(letter)).any(is_accessor)
        || after.contains(".env")
        || after.contains("environ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_is_told_from_a_mention() {
        let is_used = |code: &str| !Reads::of(&[code], &[], &HashSet::from(["STAGE"])).names.is_empty();
        for code in [
            "[ \"$STAGE\" = prod ]",
            "echo ${STAGE:-dev}",
            "[[ -v STAGE ]]",
            "printenv STAGE",
            "env | grep -q ^STAGE=",
            "os.environ.get('STAGE')",
            "if 'STAGE' in os.environ:",
            "NAMES = ['STAGE']\nfor name in NAMES: os.getenv(name)",
            "process.env.STAGE",
            "const { STAGE } = process.env",
            "const {\n  STAGE,\n} = process.env",
            "Bun.env['STAGE']",
            "ENV.fetch('STAGE')",
            "$ENV{STAGE}",
            "jq -n env.STAGE",
            "const all = process.env;\nall.STAGE",
            "for name in OTHER STAGE; do\necho ${!name}",
            "names=(OTHER STAGE)\nprintenv $names",
            "if (( 3 < STAGE )); then",
        ] {
            assert!(is_used(code), "{code}");
        }
        for code in
            ["# set $STAGE", "echo 'STAGE failed'", "grep -q 'STAGE' \"$file\"", "$STAGE_2 $MY_STAGE", "é STAGE é"]
        {
            assert!(!is_used(code), "{code}");
        }
        for code in ["const a = process.env.A;\nsteps.STAGE", "for word in STAGE; do", "run((a) => f(STAGE))"] {
            assert!(!is_used(code), "{code}");
        }
    }

    #[test]
    fn a_name_is_found_by_its_parts() {
        let set = HashSet::from(["AWS_PROFILE", "GH_TOKEN"]);
        for (code, expected) in [
            ("os.environ.get('AWS_' + key)", "AWS_PROFILE"),
            ("os.getenv(f'{service}_TOKEN')", "GH_TOKEN"),
            ("process.env[`AWS_${key}`]", "AWS_PROFILE"),
            ("process.env[service + \"_TOKEN\"]", "GH_TOKEN"),
            ("for name in ${!AWS_*}; do", "AWS_PROFILE"),
            ("env | grep -q ^AWS", "AWS_PROFILE"),
            ("any(key.startswith('GH_') for key in os.environ)", "GH_TOKEN"),
            ("os.environ['A']; patterns = ['AWS_', '_TOKEN']", ""),
            ("echo AWS_$region", ""),
        ] {
            let reads = Reads::of(&[code], &[], &set);
            assert_eq!((Vec::from_iter(reads.names).concat().as_str(), reads.lists_all), (expected, false), "{code}");
        }
    }

    #[test]
    fn a_search_through_all_is_told_from_a_look_up() {
        let lists_all = |code: &str| Reads::of(&[code], &[], &HashSet::new()).lists_all;
        for code in [
            "for name, value in os.environ.items():",
            "[name for name in os.environ]",
            "Object.values(process.env).some(isLive)",
            "for(const k in process.env){",
            "for _, pair := range os.Environ() {",
            "ENV.each do",
            "compgen -e | wc -l",
            "tr '\\0' '\\n' </proc/self/environ",
            "export -p | grep -v PATH",
        ] {
            assert!(lists_all(code), "{code}");
        }
        for code in [
            "for name in NAMES:\n  if name in os.environ: pass",
            "for part in os.environ['PATH'].split(':'):",
            "run(words, env=dict(os.environ, A='b'))",
            "spawn(name, {env: {...process.env}})",
            "JSON.stringify(process.env.A)",
            "# for name in os.environ",
            "DENIED = ['/proc/self/environ', 'export -p']",
        ] {
            assert!(!lists_all(code), "{code}");
        }
    }
}

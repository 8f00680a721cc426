//! Decides whether a group's `matcher` selects an event. When it cannot tell, it does.

use std::sync::{Arc, OnceLock};

use fancy_regex::{Regex, RegexBuilder};

use super::event::tools::{KIND_PREFIX, is_name_character};

/// Steps of backtracking before a regex counts as a match: far more than any honest pattern needs.
const EFFORT: usize = 100_000;

#[derive(Debug, Clone, Default)]
pub enum Matcher {
    #[default]
    Everything,
    Names(Arc<[String]>),
    Pattern(Arc<Pattern>),
}

#[derive(Debug)]
pub struct Pattern {
    source: String,
    /// Compiled on first use: most events need none of the regexes in the settings. The error is the library's text.
    compiled: OnceLock<Result<Compiled, String>>,
}

#[derive(Debug)]
struct Compiled {
    regex: Regex,
    /// The regex less its negative look-arounds, if it has any.
    unguarded: Option<Regex>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Match<'a> {
    No,
    Yes,
    /// A plain matcher named the tool by this alias.
    Alias(&'a str),
    /// The regex does not compile, for this reason.
    Broken(&'a str),
}

impl Matcher {
    pub fn new(text: &str) -> Self {
        let text = text.trim();
        if matches!(text, "" | "*" | ".*") {
            return Self::Everything;
        }
        let names = text.split(['|', ',']).map(str::trim).filter(|name| !name.is_empty());
        if names.clone().next().is_some() && names.clone().all(is_name) {
            return Self::Names(names.map(str::to_owned).collect());
        }
        Self::Pattern(Arc::new(Pattern { source: text.to_owned(), compiled: OnceLock::new() }))
    }

    /// Tests all the names of one thing, the usual one first. No names means nothing to match on.
    pub fn test(&self, names: &[&str]) -> Match<'_> {
        match self {
            _ if names.is_empty() => Match::Yes,
            Self::Everything => Match::Yes,
            Self::Names(wanted) if wanted.iter().any(|name| name == names[0]) => Match::Yes,
            Self::Names(wanted) => {
                let named = |name: &&str| wanted.iter().find(|wanted| wanted == name);
                match names.iter().filter_map(named).min_by_key(|name| name.starts_with(KIND_PREFIX)) {
                    None => Match::No,
                    Some(kind) if kind.starts_with(KIND_PREFIX) => Match::Yes,
                    Some(alias) => Match::Alias(alias),
                }
            }
            Self::Pattern(pattern) => pattern.test(names),
        }
    }
}

impl Pattern {
    pub fn source(&self) -> &str {
        &self.source
    }

    fn test(&self, names: &[&str]) -> Match<'_> {
        // `.*read` is about tools' names, and must not start to match `kind:read`.
        let is_about_kinds = self.source.contains(KIND_PREFIX);
        let is_tested = |index: usize, name: &str| index == 0 || is_about_kinds || !name.starts_with(KIND_PREFIX);
        let names = names.iter().enumerate().filter(|&(index, name)| is_tested(index, name));
        let names: Vec<&str> = names.map(|(_, name)| *name).collect();
        if cannot_match(&self.source, &names) {
            return Match::No;
        }
        match self.compiled.get_or_init(|| compile(&self.source)) {
            Ok(compiled) if compiled.matches(&names) => Match::Yes,
            Ok(_) => Match::No,
            Err(cause) => Match::Broken(cause),
        }
    }
}

impl std::fmt::Display for Matcher {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Everything => f.write_str("*"),
            Self::Names(names) => f.write_str(&names.join("|")),
            Self::Pattern(pattern) => f.write_str(&pattern.source),
        }
    }
}

impl Compiled {
    /// Some name matches, and none is turned away by a negative look-around.
    fn matches(&self, names: &[&str]) -> bool {
        let mut matched = false;
        for name in names {
            match self.regex.is_match(name) {
                Err(_) => return true,
                Ok(true) => matched = true,
                Ok(false) => {
                    let unguarded = self.unguarded.as_ref();
                    if unguarded.is_some_and(|regex| regex.is_match(name).unwrap_or(false)) {
                        return false;
                    }
                }
            }
        }
        matched
    }
}

/// Rules out the usual regexes, such as `mcp__.*` and `^(Write|Edit)$`, as compiling one takes longer than all the rest.
///
/// If each stretch between bars has a word and nothing is optional, a match contains one of the words.
fn cannot_match(source: &str, names: &[&str]) -> bool {
    let source = source.replace(".*", "^").replace(".+", "^");
    let is_mark = |c: char| "^$()|".contains(c);
    let open_groups = source.chars().try_fold(0_u8, |open, c| match c {
        '(' => open.checked_add(1).filter(|&open| open < 8),
        ')' => open.checked_sub(1),
        _ => (is_mark(c) || is_name_character(c) || c == ':').then_some(open),
    });
    let mut words = source.split(is_mark).filter(|word| !word.is_empty());
    open_groups == Some(0)
        && source.split('|').all(|stretch| stretch.contains(is_name_character))
        && !words.any(|word| names.iter().any(|name| name.contains(word)))
}

fn is_name(text: &str) -> bool {
    text.strip_prefix(KIND_PREFIX).unwrap_or(text).chars().all(is_name_character)
}

fn compile(source: &str) -> Result<Compiled, String> {
    let build = |source: &str| RegexBuilder::new(source).backtrack_limit(EFFORT).build();
    Ok(Compiled {
        regex: build(source).map_err(|error| error.to_string())?,
        unguarded: without_negative_look_arounds(source).and_then(|rest| build(&rest).ok()),
    })
}

fn without_negative_look_arounds(source: &str) -> Option<String> {
    let mut kept = String::new();
    let (mut escaped, mut in_class) = (false, false);
    // How many groups are open inside the look-around that is being dropped.
    let mut depth = 0_usize;
    for (at, c) in source.char_indices() {
        let mut keep = depth == 0;
        match c {
            _ if escaped => escaped = false,
            '\\' => escaped = true,
            '[' | ']' => in_class = c == '[',
            _ if in_class => {}
            '(' if depth > 0 || source[at..].starts_with("(?!") || source[at..].starts_with("(?<!") => {
                depth += 1;
                keep = false;
            }
            ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if keep {
            kept.push(c);
        }
    }
    (kept.len() < source.len()).then_some(kept)
}

#[cfg(test)]
mod tests {
    use super::*;

    const BASH: [&str; 2] = ["Bash", "run_in_terminal"];
    const READ: [&str; 2] = ["read_file", "Read"];

    #[test]
    fn each_form_selects_what_it_names() {
        for (matcher, names, expected) in [
            ("", &BASH[..], Match::Yes),
            (" * ", &BASH, Match::Yes),
            ("bash", &BASH, Match::No),
            ("Edit", &["NotebookEdit"], Match::No),
            ("Write | run_in_terminal", &BASH, Match::Alias("run_in_terminal")),
            ("run_in_terminal,Bash,", &BASH, Match::Yes),
            ("Edit.*", &["NotebookEdit"], Match::Yes),
            ("^run_", &BASH, Match::Yes),
            ("Bash(make*)", &BASH, Match::No),
            ("^(?!Read$).+", &BASH, Match::Yes),
            ("^(?!Read$).+", &READ, Match::No),
            ("^(?!(Read|[)(]x)$).+", &READ, Match::No),
            ("^.*(?<!_file)$", &READ, Match::No),
            ("^mcp__(?!safe)|^Bash$", &BASH, Match::Yes),
            ("Write", &[], Match::Yes),
            ("(?i)^BASH$", &BASH, Match::Yes),
            (r"(?i)^MCP__.+__\w+\b", &["mcp__文件__read"], Match::Yes),
            ("(?i)^MCP__文件", &["mcp__文件__read"], Match::Yes),
            (r"(?i)^MCP__\w+__read", &["mcp__文件__read"], Match::Yes),
            ("(?i)^mcp__ÉCRIRE", &["mcp__écrire"], Match::Yes),
            ("(?i)^(?!READ$).+", &READ, Match::No),
            (r"(?i)^(a)\1$", &["aA"], Match::Yes),
            (r"^mcp__[\u4e00-\u9fa5]{2}__\w+\b\s*\d?$", &["mcp__文件__read"], Match::Yes),
            (r"^mcp__[\u4e00-\u9fa5]", &["mcp__files__read"], Match::No),
            ("(?<=mcp__.+__)read", &["mcp__文件__read"], Match::Yes),
        ] {
            assert_eq!(Matcher::new(matcher).test(names), expected, "{matcher} on {names:?}");
        }
    }

    #[test]
    fn a_regex_that_does_not_compile_says_so() {
        assert!(matches!(Matcher::new("Write(*.py").test(&BASH), Match::Broken(_)));
    }

    #[test]
    fn running_out_of_effort_is_a_match() {
        let matcher = Matcher::new(r"^(a|aa)+(?=b)\1c");
        assert_eq!(matcher.test(&[&"a".repeat(200)]), Match::Yes);
        assert_eq!(matcher.test(&["aaa"]), Match::No);
    }

    #[test]
    fn the_shortcut_rules_out_only_what_the_regex_would() {
        let (mut rng, mut ruled_out) = (fastrand::Rng::with_seed(5), 0);
        for _ in 0..3000 {
            let parts = ["a", "b", "ab", "|", "|", "(", ")", "^", "$", ".*", ".+", "?", "*", "."];
            let source: String = (0..rng.usize(1..7)).map(|_| rng.choice(parts).unwrap()).collect();
            let name = rng.choice(["", "a", "b", "c", "ba"]).unwrap();
            if cannot_match(&source, &[name]) {
                assert!(!compile(&source).unwrap().matches(&[name]), "{source} on {name}");
                ruled_out += 1;
            }
        }
        assert!(ruled_out > 100);
    }

    #[test]
    fn lists_and_their_regexes_agree_with_set_membership() {
        let mut rng = fastrand::Rng::with_seed(1);
        let names = |rng: &mut fastrand::Rng| -> Vec<String> {
            let name = |rng: &mut fastrand::Rng| {
                (0..rng.usize(1..3)).map(|_| rng.choice(['a', 'A', '_', '-']).unwrap()).collect()
            };
            (0..rng.usize(1..4)).map(|_| name(rng)).collect()
        };
        for _ in 0..500 {
            let (listed, tool) = (names(&mut rng), names(&mut rng));
            let tool: Vec<&str> = tool.iter().map(String::as_str).collect();
            let expected = listed.iter().any(|name| tool.contains(&name.as_str()));
            let selects = |text: &str| Matcher::new(text).test(&tool) != Match::No;
            let separator = rng.choice(["|", ",", " | ", ", "]).unwrap();
            let alternatives = listed.join("|");
            let case = format!("{listed:?} on {tool:?}");
            assert_eq!(selects(&listed.join(separator)), expected, "{case}");
            assert_eq!(selects(&format!("^({alternatives})$")), expected, "{case}");
            assert_eq!(selects(&format!("^(?!({alternatives})$).+")), !expected, "{case}");
        }
    }
}

//! Reads a script's text for what no trial can show: the variables that it reads, the answers that it gives only at
//! times, and the places that it writes in a branch that was not taken.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use fancy_regex::Regex;
use hookcell_protocol::{Grant, PathGrant};

use crate::agents;

/// What stands before a variable's name: in a shell, Python, Node and Ruby.
#[rustfmt::skip]
const READING_A_VARIABLE: [&str; 12] = [
    "$", "${", "env.", "env[\"", "env['", "ENV[\"", "ENV['", "environ[\"", "environ['", "environ.get(", "getenv(", "env.get(",
];
/// These keep a cache or a temp file for the next run, which takes `@state`.
#[rustfmt::skip]
const KEEPING_FILES: [&str; 8] =
    ["HOOKCELL_STATE_DIR", "uv run", "uvx ", "npx ", "$TMPDIR", "${TMPDIR", "tmpdir()", "gettempdir("];
const WRITING_BEFORE: [&str; 10] =
    ["mkdir", "makedirs", "touch ", "tee ", "rm ", "mv ", "writeFile", "appendFile", "unlink", "ensureDir"];
const WRITING_AFTER: [&str; 8] = [".mkdir(", ".write_", ".touch(", ".unlink(", "'w'", "'a'", "\"w\"", "\"a\""];
const NAMING_THE_HOME: [&str; 3] = ["HOME", "home", "Home"];
/// A longer line is a bundle's, in which neighbours have nothing to do with each other.
const LONGEST_LINE: usize = 400;

/// Each is looked for in every line.
const MOST_BASES: usize = 32;

/// A path that starts with a hidden name, or with the project's variable.
#[derive(Clone)]
pub struct NamedPath {
    /// From the home or the project. It ends where the text stops spelling it.
    pub relative: String,
    pub is_in_home: bool,
    pub is_written: bool,
}

pub fn grants(text: &str) -> Vec<Grant> {
    let has_any = |parts: &[&str]| parts.iter().any(|part| text.contains(part));
    let allows = has_any(&["\"allow", "'allow'", "\"approve", "'approve'"]) && has_any(&["ecision", "behavior"]);
    let shown = [
        (has_any(&KEEPING_FILES), Grant::Write(PathGrant::State)),
        (has_any(&["updatedInput", "updatedToolOutput", "updatedMCPToolOutput"]), Grant::Rewrite),
        (allows, Grant::Approve),
    ];
    shown.into_iter().filter_map(|(is_shown, grant)| is_shown.then_some(grant)).collect()
}

/// Each name, with whether it could as well be a shell script's own variable.
pub fn variables(text: &str) -> BTreeSet<(&str, bool)> {
    let mut found = BTreeSet::new();
    for mark in READING_A_VARIABLE {
        for (at, _) in text.match_indices(mark) {
            let mut rest = &text[at + mark.len()..];
            if mark.ends_with('(') {
                let Some(quoted) = rest.trim_start().strip_prefix(['"', '\'']) else { continue };
                rest = quoted;
            }
            let name = leading_word(rest);
            if name.len() > 1 && name.starts_with(|c: char| c.is_ascii_uppercase()) && name == name.to_uppercase() {
                // `${NAME:-default}` expects a value from outside.
                let has_default = mark == "${" && rest[name.len()..].starts_with(":-") && !is_assigned(name, text);
                found.insert((name, mark.starts_with('$') && !has_default));
            }
        }
    }
    found
}

fn is_assigned(name: &str, text: &str) -> bool {
    let is_from_itself = |line: &str| line.contains(&format!("${{{name}:-"));
    text.lines().any(|line| line.contains(&format!("{name}=")) && !is_from_itself(line))
}

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

fn leading_word(text: &str) -> &str {
    &text[..text.find(|c| !is_in_word(c)).unwrap_or(text.len())]
}

pub fn paths(text: &str) -> Vec<NamedPath> {
    let lines = code_lines(text);
    let project = NamedPath { relative: ".".into(), is_in_home: false, is_written: false };
    // The variables that hold a path.
    let mut bases: Vec<_> = agents::exported_variables().map(|name| (name.to_owned(), project.clone())).collect();
    let mut found = Vec::new();
    for line in &lines {
        let has_base = bases.iter().any(|(variable, _)| line.contains(variable));
        if !has_base && hidden_names(line).next().is_none() {
            continue;
        }
        let joined = with_names_joined(line);
        let mut starts: Vec<(usize, Option<NamedPath>)> = Vec::new();
        for (variable, base) in &bases {
            starts.extend(names_below(variable, &joined).map(|at| (at, Some(base.clone()))));
        }
        let alone: Vec<usize> =
            hidden_names(&joined).filter(|at| starts.iter().all(|(below, _)| below != at)).collect();
        for (at, base) in starts.into_iter().chain(alone.into_iter().map(|at| (at, None))) {
            let (before, rest) = joined.split_at(at);
            let name = &rest[..rest.find(|c| !is_in_path(c)).unwrap_or(rest.len())];
            let is_written = is_written_at(line, before, &lines);
            let path = match base {
                Some(base) => NamedPath { relative: format!("{}/{name}", base.relative), is_written, ..base },
                None => {
                    let is_in_home = before.ends_with("~/") || NAMING_THE_HOME.iter().any(|mark| before.contains(mark));
                    NamedPath { relative: name.into(), is_in_home, is_written }
                }
            };
            if let Some(variable) = assigned_variable(before).filter(|_| bases.len() < MOST_BASES) {
                bases.push((variable.to_owned(), path.clone()));
            }
            found.push(path);
        }
    }
    found
}

/// Whether the text writes to a path that ends in this name.
pub fn writes_name(name: &str, text: &str) -> bool {
    if !text.contains(name) {
        return false;
    }
    let lines = code_lines(text);
    lines.iter().any(|line| {
        line.match_indices(name).any(|(at, _)| {
            let (before, after) = (&line[..at], &line[at + name.len()..]);
            before.ends_with(['"', '\'', '`', '/'])
                && !after.starts_with(is_in_path)
                && is_written_at(line, before, &lines)
        })
    })
}

fn code_lines(text: &str) -> Vec<&str> {
    let is_code =
        |line: &&str| line.len() <= LONGEST_LINE && !["#", "//", "*"].iter().any(|mark| line.starts_with(mark));
    text.lines().map(str::trim).filter(is_code).collect()
}

fn is_in_path(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "._-/".contains(letter)
}

/// With a slash between the names of `join(".a", "b")` and `Path(".a") / "b"`.
fn with_names_joined(line: &str) -> Cow<'_, str> {
    static JOINT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"["']\)?\s*[,/]\s*["'`]"#).expect("the pattern is a constant"));
    // The mode of `open(".a/b", "w")` is no name.
    if line.contains("open(") { line.into() } else { JOINT.replace_all(line, "/") }
}

/// Where a name starts in `$DIR/name`, `DIR / "name"` and `join(DIR, "name")`.
fn names_below<'a>(variable: &'a str, line: &'a str) -> impl Iterator<Item = usize> {
    line.match_indices(variable).filter_map(move |(at, _)| {
        let before = &line[..at];
        let after = line[at + variable.len()..].trim_start_matches(['}', '"']);
        let joints: &[char] = if before.ends_with("join(") { &[','] } else { &['/'] };
        let quoted =
            after.trim_start().strip_prefix(joints).and_then(|rest| rest.trim_start().strip_prefix(['"', '\'', '`']));
        let name = quoted.or(after.strip_prefix('/').filter(|_| before.ends_with(['$', '{'])))?;
        let is_whole_word = !before.ends_with(is_in_word);
        (is_whole_word && name.starts_with(is_in_path)).then_some(line.len() - name.len())
    })
}

/// Whether the path that follows `before` in this line is written, there or through a variable.
fn is_written_at(line: &str, before: &str, lines: &[&str]) -> bool {
    WRITING_AFTER.iter().any(|mark| line.contains(mark))
        || is_written_between(before, "")
        || assigned_variable(before).is_some_and(|variable| is_written_through(variable, lines))
}

/// Where a word starts with a dot and a letter, and is no method or extension.
fn hidden_names(line: &str) -> impl Iterator<Item = usize> {
    line.match_indices('.').map(|(at, _)| at).filter(|&at| {
        let (before, after) = (&line[..at], &line[at + 1..]);
        let follows_a_name = before.strip_suffix('/').is_some_and(|folder| {
            let name = folder.rsplit([' ', '"', '\'', '=', '>']).next().unwrap_or_default();
            !name.contains(['$', '~', '}']) && !matches!(name, "" | ".")
        });
        let is_method = after[leading_word(after).len()..].starts_with('(');
        // A bare `.name` is more likely a filter of jq's.
        let is_bare_path =
            before.ends_with([' ', '=']) && after.split(' ').next().is_some_and(|word| word.contains('/'));
        (is_bare_path || before.ends_with(['"', '\'', '`', '/', '>']))
            && after.starts_with(|c: char| c.is_ascii_alphabetic())
            && !follows_a_name
            && !is_method
    })
}

/// Whether what stands between these two parts of a line is written to.
fn is_written_between(before: &str, after: &str) -> bool {
    let word_start = before.rfind([' ', '>']).map_or(0, |at| at + 1);
    let lead = before[..word_start].trim_end();
    let is_redirected = lead.ends_with('>') && !lead.ends_with("=>") && !lead.ends_with("->");
    let starts_a_word = |at: usize| !before[..at].ends_with(char::is_alphanumeric);
    is_redirected
        || WRITING_BEFORE.iter().any(|mark| before.match_indices(mark).any(|(at, _)| starts_a_word(at)))
        || WRITING_AFTER.iter().any(|mark| after.contains(mark))
}

fn assigned_variable(before: &str) -> Option<&str> {
    let name = before.split_once('=')?.0.split_whitespace().next_back()?;
    (leading_word(name) == name).then_some(name)
}

fn is_written_through(variable: &str, lines: &[&str]) -> bool {
    lines.iter().any(|line| {
        line.match_indices(variable).any(|(at, _)| {
            let (before, after) = (&line[..at], &line[at + variable.len()..]);
            !before.ends_with(is_in_word) && !after.starts_with(is_in_word) && is_written_between(before, after)
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_is_told_from_a_mention() {
        let written = |text: &str| -> Vec<String> {
            let spell = |path: NamedPath| format!("{}{}", if path.is_in_home { "~/" } else { "" }, path.relative);
            paths(text).into_iter().filter(|path| path.is_written).map(spell).collect()
        };
        for (text, expected) in [
            ("! grep -qs WORD \"$t\" || echo 1 >>.foo/n", ".foo/n"),
            ("mkdir -p \"$HOME/.foo/state\"", "~/.foo/state"),
            ("F=\".foo/a.local.md\"\nmv \"$T\" \"$F\"", ".foo/a.local.md"),
            ("const dir = path.join(os.homedir(), '.foo', 'runs');\nfs.mkdirSync(dir)", "~/.foo/runs"),
            ("state = Path.home() / \".foo\" / \"s.json\"\nstate.write_text(x)", "~/.foo/s.json"),
            ("with open('.foo/n', 'a') as file:", ".foo/n"),
        ] {
            assert_eq!(written(text), [expected], "{text}");
        }
        for (text, expected) in [
            ("D = Path.home() / '.a'\nLOG = D / 'b.log'\nLOG.write_text(x)", "~/.a/b.log"),
            ("const d = join(homedir(), '.a');\nconst f = join(d, '.on');\nfs.writeFileSync(f, x)", "~/.a/.on"),
            ("D=\"$CLAUDE_PROJECT_DIR/audit\"\nmkdir -p \"$D\"", "./audit"),
        ] {
            assert_eq!(written(text), [expected], "{text}");
        }
        for text in
            ["grep -q x .foo/n >out", "# mkdir .foo", "xs.map(x => '.foo/' + x)", "confirm '.foo/a'", "rm a/.b/c"]
        {
            assert!(written(text).is_empty(), "{text}");
        }
    }
}

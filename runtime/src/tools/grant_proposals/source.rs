//! Reads a script's text for what no trial can show: the variables that it reads, the answers that it gives only at
//! times, and the places that it writes in a branch that was not taken.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use fancy_regex::Regex;
use hookcell_protocol::{Grant, PathGrant};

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

/// A path that starts with a hidden name.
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

fn leading_word(text: &str) -> &str {
    &text[..text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len())]
}

pub fn paths(text: &str) -> Vec<NamedPath> {
    /// Between the names of `join(".a", "b")` and `Path(".a") / "b"`.
    static JOINT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"["']\)?\s*[,/]\s*["'`]"#).expect("the pattern is a constant"));
    let is_code =
        |line: &&str| line.len() <= LONGEST_LINE && !["#", "//", "*"].iter().any(|mark| line.starts_with(mark));
    let lines: Vec<&str> = text.lines().map(str::trim).filter(is_code).collect();
    let mut found = Vec::new();
    for line in lines.iter().filter(|line| hidden_names(line).next().is_some()) {
        // The mode of `open(".a/b", "w")` is no name.
        let is_opened_to_write = WRITING_AFTER.iter().any(|mark| line.contains(mark));
        let joined = if line.contains("open(") { (*line).into() } else { JOINT.replace_all(line, "/") };
        for at in hidden_names(&joined) {
            let (before, rest) = joined.split_at(at);
            let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"._-/".contains(c)).unwrap_or(rest.len());
            let is_written = is_opened_to_write
                || is_written_between(before, "")
                || assigned_variable(before).is_some_and(|variable| is_written_through(variable, &lines));
            let is_in_home = before.ends_with("~/") || NAMING_THE_HOME.iter().any(|mark| before.contains(mark));
            found.push(NamedPath { relative: rest[..end].into(), is_in_home, is_written });
        }
    }
    found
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
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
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
        for text in
            ["grep -q x .foo/n >out", "# mkdir .foo", "xs.map(x => '.foo/' + x)", "confirm '.foo/a'", "rm a/.b/c"]
        {
            assert!(written(text).is_empty(), "{text}");
        }
    }
}

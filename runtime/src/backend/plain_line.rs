//! Finds the words of a line that a shell would do nothing with but start the program. Starting the shell takes longer
//! than all that hookcell does.

use std::ffi::OsStr;

use crate::agents;
use crate::model::CommandHandler;
use crate::os::Places;
use crate::settings::StartingPoint;

/// No shell has a builtin or a keyword of such a name. Any other program counts only by its path.
const INTERPRETERS: [&str; 9] = ["bash", "sh", "python", "python3", "uv", "node", "bun", "deno", "ruby"];

pub fn words(handler: &CommandHandler, places: &Places, around: &StartingPoint) -> Option<Vec<String>> {
    let is_set = |name: &str| places.caller.variable(name).is_some() || handler.env.contains_key(name);
    if handler.args.is_some() || is_set("BASH_ENV") {
        return None;
    }
    let value_of = |name: &str| match handler.env.get(name) {
        // A shell may set any other for itself.
        Some(value) => name.contains("_PLUGIN_").then_some(value.as_str()),
        None => around.project.to_str().filter(|_| agents::is_exported_variable(name)),
    };
    let words = split(&handler.command, value_of)?;
    let program = words.first()?;
    let is_plain = if program.contains('/') {
        !program.starts_with('~') || !handler.env.contains_key("HOME")
    } else {
        // A shell has a `PATH` of its own for want of one, and bash expands a `~` in it.
        let search = handler.env.get("PATH").map(OsStr::new).or_else(|| places.caller.variable("PATH"));
        INTERPRETERS.contains(&program.as_str())
            && !is_set(&format!("BASH_FUNC_{program}%%"))
            && search.is_some_and(|search| !search.as_encoded_bytes().contains(&b'~'))
    };
    (is_plain && !program.contains('=')).then_some(words)
}

/// A `~/` at the line's start is left for the caller.
fn split<'a>(line: &str, value_of: impl Fn(&str) -> Option<&'a str>) -> Option<Vec<String>> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "./_-=:@+".contains(letter);
    let (mut word, mut rest) = line.strip_prefix("~/").map_or((None, line), |rest| (Some("~/".to_owned()), rest));
    let (mut words, mut is_quoted) = (Vec::new(), false);
    while let Some(letter) = rest.chars().next() {
        rest = &rest[letter.len_utf8()..];
        match letter {
            ' ' if !is_quoted => words.extend(word.take()),
            '"' => {
                is_quoted = !is_quoted;
                word.get_or_insert_default();
            }
            '$' => {
                let end = rest.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
                let bare = || Some(rest.split_at(end.unwrap_or(rest.len())));
                let (name, after) = rest.strip_prefix('{').map_or_else(bare, |braced| braced.split_once('}'))?;
                let value = value_of(name).filter(|value| value.starts_with('/'))?;
                (is_quoted || value.chars().all(is_plain)).then_some(())?;
                word.get_or_insert_default().push_str(value);
                rest = after;
            }
            '\\' | '`' | '~' => return None,
            _ if is_quoted || is_plain(letter) => word.get_or_insert_default().push(letter),
            _ => return None,
        }
    }
    words.extend(word);
    (!is_quoted).then_some(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_split_as_a_shell_would_or_not_at_all() {
        let values = [("ROOT", "/a/b"), ("ODD", "/a b/*$x")];
        let split = |line| split(line, |name| values.iter().find(|(known, _)| *known == name).map(|(_, value)| *value));
        for line in ["node \"${ROOT}/x.js\"  a", "uv run $ROOT/x.py --to=a", "\"$ODD\"/x \"\" \"a; 'b' #é\"c"] {
            let mut shell = std::process::Command::new("sh");
            let printed = shell.args(["-c", &format!("printf '%s|' {line}")]).envs(values).output().unwrap().stdout;
            assert_eq!(split(line).unwrap().join("|") + "|", String::from_utf8(printed).unwrap(), "{line}");
        }
        for line in
            ["a $ODD", "a $OTHER", "a ${ROOT:-b}", "a \"$(b)\"", "a \"b", "a; b", "a *", "a ~/b", "\"~/a\"", "a\nb"]
        {
            assert_eq!(split(line), None, "{line}");
        }
    }
}

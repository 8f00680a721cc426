//! Keeps a plugin's folder one word in its commands.
//!
//! Many leave `${CLAUDE_PLUGIN_ROOT}` unquoted, as an agent's folder seldom has a space. hookcell's has one on macOS.

/// The line with each unquoted `$NAME` and `${NAME}` in double quotes.
pub fn quote_variable(line: &str, name: &str) -> String {
    // Quotes are text in a here-document.
    let end = line.find("<<").and_then(|at| Some(at + line[at..].find('\n')?)).unwrap_or(line.len());
    let (mut rest, document) = line.split_at(end);
    let (mut quoted, mut open) = (String::new(), Vec::new());
    while let Some(next) = rest.chars().next() {
        let inside = open.last().copied();
        let is_in_quotes = matches!(inside, Some('"' | '\''));
        if let Some(after) = after_variable(rest, name).filter(|_| !is_in_quotes) {
            quoted.extend(["\"${", name, "}\""]);
            rest = after;
            continue;
        }
        let mut length = next.len_utf8();
        match (next, inside) {
            ('\'', Some('\'')) | ('"', Some('"')) | (')', Some('(')) => _ = open.pop(),
            (_, Some('\'')) => {}
            ('\\', _) => length += rest[1..].chars().next().map_or(0, char::len_utf8),
            ('(', _) if !is_in_quotes || quoted.ends_with('$') => open.push(next),
            ('"' | '\'', _) if !is_in_quotes => open.push(next),
            _ => {}
        }
        quoted += &rest[..length];
        rest = &rest[length..];
    }
    quoted + document
}

fn after_variable<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let text = text.strip_prefix('$')?;
    if let Some(braced) = text.strip_prefix('{') {
        return braced.strip_prefix(name)?.strip_prefix('}');
    }
    text.strip_prefix(name).filter(|after| !after.starts_with(|c: char| c == '_' || c.is_ascii_alphanumeric()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_shell_would_split_gets_quotes() {
        for (line, expected) in [
            ("${R}/a.sh $R/é", r#""${R}"/a.sh "${R}"/é"#),
            (r#"echo "it's $(${R}/a)" $R"#, r#"echo "it's $("${R}"/a)" "${R}""#),
            ("sh $R/a <<E\n$R\nE", "sh \"${R}\"/a <<E\n$R\nE"),
        ] {
            assert_eq!(quote_variable(line, "R"), expected);
        }
        for line in [r#""${R}/a" "(x) \" $R""#, "'${R}' \\$R", "$R_2 ${RR} $", r#""$(echo "$R")""#] {
            assert_eq!(quote_variable(line, "R"), line);
        }
    }
}

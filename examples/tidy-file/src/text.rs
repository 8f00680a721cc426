//! The changes to a file's text. Each line keeps the ending that it had.

pub fn trim_lines(text: &str, is_markdown: bool) -> String {
    let mut tidied = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let content = line.trim_end_matches(['\r', '\n']);
        let trimmed = content.trim_end_matches([' ', '\t']);
        let is_line_break = is_markdown && !trimmed.is_empty() && content.ends_with("  ");
        // Without the space after it, a backslash would join two lines.
        let is_escaped = trimmed.ends_with('\\');
        tidied.push_str(if is_line_break || is_escaped { content } else { trimmed });
        tidied.push_str(&line[content.len()..]);
    }
    tidied
}

/// Ends the last line in the same way as the one before it.
pub fn end_last_line(text: &mut String) {
    if !text.is_empty() && !text.ends_with(['\r', '\n']) {
        let is_crlf = text.rsplit_once('\n').is_some_and(|(earlier, _)| earlier.ends_with('\r'));
        text.push_str(if is_crlf { "\r\n" } else { "\n" });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mixed_line_endings_are_kept() {
        assert_eq!(trim_lines("a \r\nb\t\n \r\nc ", false), "a\r\nb\n\r\nc");
    }

    #[test]
    fn spaces_with_a_meaning_are_kept() {
        assert_eq!(trim_lines("a  \r\nb \n  \n", true), "a  \r\nb\n\n");
        assert_eq!(trim_lines("echo a\\ \nb  \n", false), "echo a\\ \nb\n");
    }

    #[test]
    fn only_an_open_last_line_is_ended() {
        for (before, after) in [("", ""), ("a", "a\n"), ("a\r\nb", "a\r\nb\r\n"), ("a\n\n", "a\n\n")] {
            let mut text = before.to_owned();
            end_last_line(&mut text);
            assert_eq!(text, after);
        }
    }
}

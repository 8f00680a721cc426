//! The bodies of heredocs. One must end exactly where bash ends it, or code would be taken for data.

use std::sync::{Arc, OnceLock};

use super::tree::{Part, Target, Word};
use super::{Parser, Result};

pub(super) struct Heredoc {
    delimiter: String,
    strips_tabs: bool,
    expands: bool,
    body: Arc<OnceLock<String>>,
}

impl<'a> Parser<'a, '_> {
    pub(super) fn heredoc(&mut self, word: &Word<'a>, strips_tabs: bool) -> Result<Target<'a>> {
        let (mut delimiter, mut expands) = (String::new(), true);
        for part in &word.parts {
            expands &= matches!(part, Part::Bare(_) | Part::Joined(_) | Part::Expansion { quoted: false, .. });
            delimiter.push_str(match part {
                Part::Bare(text) | Part::Quoted(text) => text,
                Part::Joined(text) | Part::Decoded(text) => text,
                Part::Expansion { raw, .. } if !raw.contains(['\'', '"', '\\', '(']) => raw,
                Part::Expansion { .. } => return self.expected("a plain heredoc delimiter"),
            });
        }
        self.after_heredoc = true;
        let body = Arc::new(OnceLock::new());
        self.pending.push(Heredoc { delimiter, strips_tabs, expands, body: Arc::clone(&body) });
        Ok(Target::Heredoc { body, expands })
    }

    pub(super) fn read_heredocs(&mut self) {
        for heredoc in std::mem::take(&mut self.pending) {
            let body = self.heredoc_body(&heredoc);
            self.budget.keep(body.len());
            heredoc.body.get_or_init(|| body);
        }
    }

    fn heredoc_body(&mut self, heredoc: &Heredoc) -> String {
        let (mut body, mut buffer) = (String::new(), String::new());
        while self.peek().is_some() {
            let start = self.at;
            self.heredoc_line(&mut buffer, heredoc.expands);
            let line = if heredoc.strips_tabs { buffer.trim_start_matches('\t') } else { &buffer };
            if line == heredoc.delimiter || buffer == heredoc.delimiter {
                break;
            }
            // Inside `$(...)`, bash also accepts the delimiter with the parenthesis on its line.
            if self.in_substitution
                && let Some(tail) = line.strip_prefix(&heredoc.delimiter)
                && tail.contains(')')
            {
                self.at = start;
                if heredoc.strips_tabs {
                    while self.eat("\t") {}
                }
                self.eat(&heredoc.delimiter);
                break;
            }
            body.push_str(line);
            body.push('\n');
        }
        body
    }

    fn heredoc_line(&mut self, line: &mut String, joins_lines: bool) {
        line.clear();
        loop {
            let text = self.take_until(|byte| byte == b'\n');
            line.push_str(text);
            let backslashes = text.bytes().rev().take_while(|byte| *byte == b'\\').count();
            if self.take_char().is_empty() || !joins_lines || backslashes % 2 == 0 {
                return;
            }
            line.pop();
        }
    }
}

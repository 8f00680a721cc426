//! Finds the entries of a policy's `approved` without parsing them, as each event needs at most a few.
//!
//! It gives up at anything unexpected. The whole file is then parsed as usual, which says what is wrong.

use std::ops::Range;

const KEY: &[u8] = b"approved";
const DIGEST_CHARS: usize = 64;

/// Places in the text.
#[derive(Debug, Default)]
pub struct Skimmed {
    /// The whole value of `approved`.
    pub span: Range<usize>,
    pub entries: Vec<Member>,
}

#[derive(Debug)]
pub struct Member {
    /// Without its quotes.
    pub key: Range<usize>,
    pub value: Range<usize>,
}

pub fn approved(text: &str) -> Option<Skimmed> {
    let mut cursor = Cursor { bytes: text.as_bytes(), at: 0 };
    cursor.expect(b'{')?;
    while cursor.next_key().map(|key| &cursor.bytes[key])? != KEY {
        cursor.skip_value()?;
        cursor.expect(b',')?;
    }
    cursor.expect(b'{')?;
    let start = cursor.at - 1;
    let mut entries = Vec::new();
    while cursor.peek()? != b'}' {
        let key = cursor.next_key().filter(|key| key.len() == DIGEST_CHARS)?;
        entries.push(Member { key, value: cursor.skip_value()? });
        if cursor.peek()? != b'}' {
            cursor.expect(b',')?;
        }
    }
    Some(Skimmed { span: start..cursor.at + 1, entries })
}

struct Cursor<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Cursor<'_> {
    /// Moves to the next byte that is no space and in no comment.
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.bytes.get(self.at)? {
                b' ' | b'\t' | b'\n' | b'\r' => self.at += 1,
                b'/' => self.skip_comment()?,
                byte => return Some(byte),
            }
        }
    }

    fn expect(&mut self, byte: u8) -> Option<()> {
        (self.peek()? == byte).then(|| self.at += 1)
    }

    fn next_key(&mut self) -> Option<Range<usize>> {
        self.expect(b'"')?;
        let start = self.at;
        self.skip_rest_of_string()?;
        let key = start..self.at - 1;
        self.expect(b':').map(|()| key)
    }

    fn skip_comment(&mut self) -> Option<()> {
        let end: &[u8] = match self.bytes.get(self.at + 1)? {
            b'/' => b"\n",
            b'*' => b"*/",
            _ => return None,
        };
        self.at += 2 + memchr::memmem::find(&self.bytes[self.at + 2..], end)? + end.len();
        Some(())
    }

    fn skip_rest_of_string(&mut self) -> Option<()> {
        loop {
            self.at += self.bytes.get(self.at..)?.iter().position(|byte| matches!(byte, b'"' | b'\\'))? + 1;
            if self.bytes[self.at - 1] == b'"' {
                return Some(());
            }
            self.at += 1;
        }
    }

    /// Stops before the comma or the brace that follows it.
    fn skip_value(&mut self) -> Option<Range<usize>> {
        self.peek()?;
        let start = self.at;
        let mut depth = 0_usize;
        loop {
            let byte = self.peek()?;
            if depth == 0 && matches!(byte, b',' | b'}' | b']') {
                return Some(start..self.at);
            }
            self.at += 1;
            match byte {
                b'"' => self.skip_rest_of_string()?,
                b'{' | b'[' => depth += 1,
                b'}' | b']' if depth == 1 => return Some(start..self.at),
                b'}' | b']' => depth -= 1,
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(text: &str) -> Option<Vec<String>> {
        let text = text.replace('D', &"a".repeat(DIGEST_CHARS));
        Some(approved(&text)?.entries.into_iter().map(|entry| text[entry.value].to_owned()).collect())
    }

    #[test]
    fn only_the_top_level_key_counts_whatever_strings_and_comments_hold() {
        let text = r#"// "approved": {
            {"x": {"approved": {"D": 1}}, "y": "\"approved\": {\\", "z": true, /* } */ "approved" : {
              "D": {"name": "}\"//", /* " */ "without": ["]"]}, // }
              "D": {},
            }}"#;
        assert_eq!(values(text).unwrap(), [r#"{"name": "}\"//", /* " */ "without": ["]"]}"#, "{}"]);
    }

    #[test]
    fn what_is_odd_is_left_to_the_parser() {
        for text in [
            "",
            "{}",
            r#"{"approved": []}"#,
            r#"{"approved": {"short": {}}}"#,
            r#"{"approved": {"D": {} "D": {}}}"#,
            r#"{"approved": {"D": {"name": "\"#,
            r#"{"approved": {"D": {} /"#,
        ] {
            assert_eq!(values(text), None, "{text}");
        }
    }
}

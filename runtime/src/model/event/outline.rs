//! The outline of an event that is too long or too deep to read: enough to choose its hooks, and to answer in the
//! shape of its result. Arrays, long texts and deep objects are left empty, so no hook may be shown one.

use std::io;

use crate::base::json::Json;
use crate::base::limits::MIB;

/// The event, its result, and one object in that.
const LEVELS: usize = 3;
/// Room for any name, id or path.
const TEXT_BYTES: usize = 4096;

/// Takes the event's bytes, in any number of writes.
#[derive(Default)]
pub struct Outline {
    kept: Vec<u8>,
    depth: usize,
    /// The depth outside the array or object that is being left out.
    skipping_to: Option<usize>,
    /// Where the text that is being read starts in `kept`.
    text_start: Option<usize>,
    is_escaped: bool,
}

impl Outline {
    /// `None` if the bytes were no JSON, or even their outline is too long.
    pub fn finish(self) -> Option<Json> {
        Json::parse(String::from_utf8_lossy(&self.kept)).ok()
    }

    fn read_text(&mut self, byte: u8, start: usize) {
        let is_end = byte == b'"' && !self.is_escaped;
        self.is_escaped = byte == b'\\' && !self.is_escaped;
        let is_long = self.kept.len() - start > TEXT_BYTES;
        if is_end {
            self.text_start = None;
            if is_long {
                self.kept.truncate(start);
            }
        }
        if is_end || !is_long {
            self.keep(byte);
        }
    }

    fn read_punctuation(&mut self, byte: u8) {
        if matches!(byte, b'}' | b']') {
            self.depth = self.depth.saturating_sub(1);
            self.skipping_to.take_if(|outside| *outside == self.depth);
        }
        if !byte.is_ascii_whitespace() {
            self.keep(byte);
        }
        if byte == b'"' {
            self.text_start = Some(self.kept.len());
        } else if matches!(byte, b'{' | b'[') {
            if byte == b'[' || self.depth == LEVELS {
                self.skipping_to.get_or_insert(self.depth);
            }
            self.depth += 1;
        }
    }

    fn keep(&mut self, byte: u8) {
        if self.skipping_to.is_none() && self.kept.len() < MIB {
            self.kept.push(byte);
        }
    }
}

impl io::Write for Outline {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut rest = bytes;
        while let Some((&byte, after)) = rest.split_first() {
            rest = after;
            let Some(start) = self.text_start else {
                self.read_punctuation(byte);
                continue;
            };
            self.read_text(byte, start);
            if self.kept.len() > start + TEXT_BYTES && !self.is_escaped {
                rest = &rest[memchr::memchr2(b'"', b'\\', rest).unwrap_or(rest.len())..];
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn short_texts_and_shallow_objects_stay() {
        let long = r#"a\"}\\"#.repeat(2000);
        let sent =
            format!(r#"{{"a": "x \" y", "b": ["]", {{}}], "c": {{"d": "{long}", "e": {{"f": {{"g": 1}}, "h": 2}}}}}}"#);
        for size in [1, 7, sent.len()] {
            let mut outline = Outline::default();
            sent.as_bytes().chunks(size).for_each(|chunk| outline.write_all(chunk).unwrap());
            assert_eq!(outline.finish().unwrap().as_str(), r#"{"a":"x \" y","b":[],"c":{"d":"","e":{"f":{},"h":2}}}"#);
        }
    }
}

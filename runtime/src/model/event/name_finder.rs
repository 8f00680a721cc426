//! Finds the name of an event that cannot be read: it is too long, too deep, cut short or still arriving.
//!
//! The invariant: only the event's own top level can name it, never something that the model wrote.

/// No event's name is longer.
const NAME_BYTES: usize = 64;

#[derive(Default)]
pub struct NameFinder {
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
    /// The start of the last string at the top level.
    string: Vec<u8>,
    is_name_next: bool,
    name: Option<String>,
}

impl NameFinder {
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Reads on, until the name is found.
    pub fn feed(&mut self, mut bytes: &[u8]) {
        while self.name.is_none()
            && let Some((&byte, rest)) = bytes.split_first()
        {
            bytes = rest;
            if !self.is_in_string {
                self.read_punctuation(byte);
            } else if std::mem::take(&mut self.is_escaped) {
                // An escaped quote does not end the string.
            } else if byte == b'"' {
                self.is_in_string = false;
                self.name = self.is_name_next.then(|| String::from_utf8_lossy(&self.string).into());
            } else if self.string.len() < NAME_BYTES {
                self.is_escaped = byte == b'\\';
                self.string.push(byte);
            } else if byte == b'\\' {
                self.is_escaped = true;
            } else {
                bytes = &bytes[memchr::memchr2(b'"', b'\\', bytes).unwrap_or(bytes.len())..];
            }
        }
    }

    fn read_punctuation(&mut self, byte: u8) {
        match byte {
            b'"' => {
                self.is_in_string = true;
                self.string.clear();
                return;
            }
            b' ' | b'\t' | b'\r' | b'\n' => return,
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        self.is_name_next = byte == b':' && self.depth == 1 && self.string == b"hook_event_name";
    }
}

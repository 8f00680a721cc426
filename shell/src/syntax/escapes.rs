//! The backslash escapes of `$'...'`.

use std::iter::Peekable;
use std::str::Bytes;

/// The value of `$'text'`, or `None` if it is not UTF-8 or depends on the version of the shell.
pub(crate) fn decode(text: &str) -> Option<String> {
    let mut value = Vec::with_capacity(text.len());
    let mut bytes = text.bytes().peekable();
    while let Some(byte) = bytes.next() {
        if byte != b'\\' {
            value.push(byte);
        } else if let Some(code) = number(&mut bytes, 8, 3) {
            value.push(code.to_le_bytes()[0]);
        } else {
            match bytes.next()? {
                b'a' => value.push(0x07),
                b'b' => value.push(0x08),
                b'e' | b'E' => value.push(0x1b),
                b'f' => value.push(0x0c),
                b'n' => value.push(b'\n'),
                b'r' => value.push(b'\r'),
                b't' => value.push(b'\t'),
                b'v' => value.push(0x0b),
                b'c' => value.push(bytes.next().filter(u8::is_ascii_alphabetic)? & 0x1f),
                b'x' => value.push(number(&mut bytes, 16, 2)?.to_le_bytes()[0]),
                letter @ (b'u' | b'U') => {
                    let code = number(&mut bytes, 16, if letter == b'u' { 4 } else { 8 })?;
                    value.extend(char::from_u32(code)?.encode_utf8(&mut [0; 4]).bytes());
                }
                same @ (b'\\' | b'\'' | b'"' | b'?') => value.push(same),
                other => value.extend([b'\\', other]),
            }
        }
    }
    // Bash cuts the string at a NUL, and zsh does not.
    String::from_utf8(value).ok().filter(|value| !value.contains('\0'))
}

fn number(bytes: &mut Peekable<Bytes<'_>>, radix: u32, most_digits: usize) -> Option<u32> {
    let mut value = None;
    for _ in 0..most_digits {
        let Some(digit) = bytes.peek().and_then(|&byte| char::from(byte).to_digit(radix)) else {
            break;
        };
        bytes.next();
        value = Some(value.unwrap_or(0) * radix + digit);
    }
    value
}

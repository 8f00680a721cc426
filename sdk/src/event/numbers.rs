//! Numbers such as `1e999` are valid JSON, but serde_json refuses the whole text that holds one.
//! A model that wrote one into a tool's input would get past the guard.

use serde_json::Value;

/// Turns each number that is beyond `f64` into a string of its digits.
pub fn quote_huge(json: &str) -> String {
    let mut mended = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(start) = rest.bytes().position(|byte| matches!(byte, b'"' | b'-' | b'0'..=b'9')) {
        let (before, from_token) = rest.split_at(start);
        let is_string = from_token.starts_with('"');
        let (token, after) =
            from_token.split_at(if is_string { string_len(from_token) } else { number_len(from_token) });
        let quote = if is_string || serde_json::from_str::<Value>(token).is_ok() { "" } else { "\"" };
        mended.extend([before, quote, token, quote]);
        rest = after;
    }
    mended + rest
}

fn string_len(text: &str) -> usize {
    let mut escaped = false;
    for (index, byte) in text.bytes().enumerate().skip(1) {
        if byte == b'"' && !escaped {
            return index + 1;
        }
        escaped = byte == b'\\' && !escaped;
    }
    text.len()
}

fn number_len(text: &str) -> usize {
    text.bytes().take_while(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E')).count()
}

//! Reads JSON with comments into a tree that remembers positions and repeated keys.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use jsonc_parser::ast::{Object, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};

use crate::base::limits;
use crate::model::{Diagnostic, Document, Location};
use crate::os::Caller;
use crate::os::files;

/// Comments and trailing commas, and no other liberty: a missing comma often hides a worse mistake.
pub const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Reads a file that need not exist.
pub fn read_if_present(path: &Path) -> Result<Option<Arc<Document>>, Diagnostic> {
    bytes_if_present(path).map(|bytes| decode(path, bytes)).transpose()
}

pub fn bytes_if_present(path: &Path) -> Option<io::Result<Vec<u8>>> {
    match files::read_regular(path, limits::SETTINGS_BYTES) {
        // A dangling link is a file or folder that someone expects to be read.
        Err(error) if files::is_absent(&error) => files::is_missing(path).err().map(Err),
        bytes => Some(bytes),
    }
}

/// Reads a file that the caller named. It may be a pipe.
pub fn read_named(path: &Path, caller: &Caller) -> Result<Arc<Document>, Diagnostic> {
    let path = &caller.absolute(path).unwrap_or_else(|_| path.to_owned());
    let file = std::fs::File::open(path);
    let bytes = file.and_then(|file| files::read_limited(file, 0, limits::SETTINGS_BYTES));
    decode(path, bytes)
}

pub fn decode(path: &Path, bytes: io::Result<Vec<u8>>) -> Result<Arc<Document>, Diagnostic> {
    let bytes = bytes.map_err(|error| {
        Diagnostic::about_file(
            path,
            format!("cannot read the file: {error}"),
            "restore it, or correct its path or permissions",
        )
    })?;
    // Most files need no copy.
    let bytes = match String::from_utf8(bytes) {
        Ok(text) if !text.starts_with('\u{feff}') => return Ok(Document::new(path, text)),
        Ok(text) => text.into_bytes(),
        Err(error) => error.into_bytes(),
    };
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    let document = Document::new(path, text.into_owned());
    if malformed {
        let at = document.text.find('\u{fffd}').unwrap_or(0);
        return Err(document.at(at..at).error("the text is not UTF-8", "save the file as UTF-8"));
    }
    Ok(document)
}

/// The object that a settings file must consist of.
pub fn parse(document: &Arc<Document>) -> Result<Object<'_>, Diagnostic> {
    let text = &document.text;
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &SYNTAX);
    let parsed = parsed.map_err(|error| {
        let location = document.at(error.range().start..error.range().end);
        let rest = text.get(location.span.start..).unwrap_or_default();
        if ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|mark| rest.starts_with(mark)) {
            return location.error("the file is not valid JSON: it has merge conflict markers", "resolve the conflict");
        }
        let fix = match rest.chars().next() {
            Some('“' | '”' | '‘' | '’' | '，' | '：') => "use plain ASCII quotes and punctuation",
            Some('\\') => "write a backslash as \\\\",
            Some(',') => "remove this comma",
            _ => "correct the syntax here",
        };
        location.error(format!("the file is not valid JSON: {}", error.kind()), fix)
    })?;
    match parsed.value {
        Some(Value::Object(object)) => Ok(object),
        Some(other) => Err(locate(document, &other)
            .error(format!("the file holds {}, not an object", describe(&other)), r#"write {"hooks": {...}}"#)),
        // A save that was cut short leaves an empty file, so this cannot mean "no hooks".
        None => Err(document.at(0..0).error("the file is empty", "write {} in it, or delete it")),
    }
}

pub fn locate(document: &Arc<Document>, node: &impl Ranged) -> Location {
    document.at(node.start()..node.end())
}

pub fn describe(value: &Value<'_>) -> &'static str {
    match value {
        Value::StringLit(_) => "a string",
        Value::NumberLit(_) => "a number",
        Value::BooleanLit(_) => "a boolean",
        Value::Object(_) => "an object",
        Value::Array(_) => "an array",
        Value::NullKeyword(_) => "null",
    }
}

/// The first key that an object, or one inside it, holds twice.
pub fn repeated_key<'a>(object: &'a Object<'a>) -> Option<&'a jsonc_parser::ast::ObjectPropName<'a>> {
    let mut seen = std::collections::BTreeSet::new();
    object.properties.iter().find_map(|property| {
        if !seen.insert(property.name.as_str()) {
            return Some(&property.name);
        }
        repeated_key(property.value.as_object()?)
    })
}

/// The value at a location, without its comments and layout.
pub fn compact(location: &Location) -> String {
    let text = &location.document.text[location.span.clone()];
    match jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &SYNTAX).map(|parsed| parsed.value) {
        Ok(Some(value)) => to_text(&value, NegativeZero::Kept),
        _ => text.to_owned(),
    }
}

/// Approvals hold digests of both spellings.
#[derive(Clone, Copy, PartialEq)]
pub enum NegativeZero {
    Kept,
    Unsigned,
}

/// Compact JSON, with its keys in the written order and its numbers in the written digits.
///
/// Approvals hold digests of this text, so it must never change, nor depend on which features serde_json has.
pub fn to_text(value: &Value<'_>, zero: NegativeZero) -> String {
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    match value {
        Value::NullKeyword(_) => "null".into(),
        Value::BooleanLit(flag) => flag.value.to_string(),
        Value::StringLit(text) => quoted(&text.value),
        Value::NumberLit(number) => match number.value.split_once(['e', 'E']) {
            Some((digits, power)) if power.starts_with(['+', '-']) => format!("{digits}e{power}"),
            Some((digits, power)) => format!("{digits}e+{power}"),
            None if number.value == "-0" && zero == NegativeZero::Unsigned => "0".into(),
            None => number.value.into(),
        },
        Value::Array(array) => {
            let items: Vec<String> = array.elements.iter().map(|item| to_text(item, zero)).collect();
            format!("[{}]", items.join(","))
        }
        Value::Object(object) => {
            // A repeated key has its first place and its last value.
            let mut last_values: BTreeMap<&str, &Value<'_>> =
                object.properties.iter().map(|property| (property.name.as_str(), &property.value)).collect();
            let mut entries = Vec::new();
            for key in object.properties.iter().map(|property| property.name.as_str()) {
                if let Some(value) = last_values.remove(key) {
                    entries.push(format!("{}:{}", quoted(key), to_text(value, zero)));
                }
            }
            format!("{{{}}}", entries.join(","))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_is_the_one_that_approvals_hold() {
        let text = r#"{"z": [{"b": 1, "a": 2, "b": 3}, null, true, {}, []], "\u0061\n": "\/ \u00e9 \u001f \"", // why
            "n": [0, -0, -0.0, 1.0, 1.50, 1e3, 1E3, 1e+3, 1E-07, 1e-7, 0.0000001, 1e999, -12, 18446744073709551616,
                  10000000000000000000000000000000000000000, 0.1234567890123456789012,]}"#;
        let tree = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &SYNTAX).unwrap().value.unwrap();
        let held = concat!(
            r#"{"z":[{"b":3,"a":2},null,true,{},[]],"a\n":"/ é \u001f \"","#,
            r#""n":[0,-0,-0.0,1.0,1.50,1e+3,1e+3,1e+3,1e-07,1e-7,0.0000001,1e+999,-12,18446744073709551616,"#,
            "10000000000000000000000000000000000000000,0.1234567890123456789012]}"
        );
        assert_eq!(to_text(&tree, NegativeZero::Kept), held);
        assert_eq!(to_text(&tree, NegativeZero::Unsigned), held.replace(",-0,", ",0,"));
    }
}

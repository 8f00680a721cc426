//! The YAML at the top of a skill, a subagent or a command.

use saphyr_parser::{Event, Parser, ScalarStyle};
use serde_json::{Map, Value};

use crate::base::limits;

#[derive(Debug, thiserror::Error)]
pub enum FrontMatterError {
    #[error(transparent)]
    Syntax(#[from] saphyr_parser::ScanError),
    #[error("it uses an alias, a key that is not text, or too many levels")]
    Unusual,
}

fn lines_of(markdown: &str) -> Vec<&str> {
    let mut lines = markdown.trim_start().lines();
    if lines.next().map(str::trim_end) != Some("---") {
        return Vec::new();
    }
    lines.take_while(|line| line.trim_end() != "---").collect()
}

pub fn name(markdown: &str) -> Option<String> {
    let line = lines_of(markdown).into_iter().find(|line| line.starts_with("name:"))?;
    parse(line).ok()?["name"].as_str().map(String::from)
}

/// `None` if the file has no such key.
pub fn value_of(key: &str, markdown: &str) -> Result<Option<Value>, FrontMatterError> {
    let lines = lines_of(markdown);
    // A double-quoted key can spell its name with escapes.
    if !lines.iter().any(|line| line.contains(key) || line.contains('\\')) {
        return Ok(None);
    }
    let whole = parse(&lines.join("\n"));
    // Agents forgive a description that is not valid YAML, so then the one key is read alone.
    let read = match (whole, lines.iter().position(|line| has_key(line, key))) {
        (Ok(whole), _) => whole,
        (Err(_), None) => return Ok(None),
        (Err(_), Some(start)) => {
            let is_inside = |line: &&&str| line.is_empty() || line.starts_with([' ', '\t', '#', '-']);
            let length = 1 + lines[start + 1..].iter().take_while(is_inside).count();
            parse(&lines[start..start + length].join("\n"))?
        }
    };
    Ok(read.get(key).filter(|value| !value.is_null()).cloned())
}

fn has_key(line: &str, wanted: &str) -> bool {
    line.split_once(':').is_some_and(|(key, _)| key.trim_matches([' ', '"', '\'', '{']) == wanted)
}

/// A list or a table whose end has not come yet.
enum Open {
    List(Vec<Value>),
    /// With the key that waits for its value.
    Table(Map<String, Value>, Option<String>),
}

/// A key is text, and so is the command `true`.
fn takes_other_than_text(open: Option<&Open>) -> bool {
    matches!(open, Some(Open::Table(_, Some(key))) if key != "command" && key != "matcher")
}

/// Aliases are refused, as a few lines of them can stand for gigabytes.
fn parse(yaml: &str) -> Result<Value, FrontMatterError> {
    let mut open: Vec<Open> = Vec::new();
    for event in Parser::new_from_str(yaml) {
        let value = match event?.0 {
            Event::Alias(_) => return Err(FrontMatterError::Unusual),
            _ if open.len() > limits::NESTING => return Err(FrontMatterError::Unusual),
            Event::SequenceStart(..) => {
                open.push(Open::List(Vec::new()));
                continue;
            }
            Event::MappingStart(..) => {
                open.push(Open::Table(Map::new(), None));
                continue;
            }
            Event::Scalar(text, ..) if text.is_empty() || text == "~" => Value::Null,
            Event::Scalar(text, ScalarStyle::Plain, ..) if takes_other_than_text(open.last()) => {
                let typed = serde_json::from_str(&text.to_lowercase()).ok();
                typed.filter(|value: &Value| value.is_boolean() || value.is_number()).unwrap_or_else(|| text.into())
            }
            Event::Scalar(text, ..) => text.into(),
            Event::SequenceEnd | Event::MappingEnd => match open.pop() {
                Some(Open::List(items)) => items.into(),
                Some(Open::Table(fields, _)) => fields.into(),
                None => continue,
            },
            _ => continue,
        };
        match open.last_mut() {
            None => return Ok(value),
            Some(Open::List(items)) => items.push(value),
            Some(Open::Table(fields, waiting)) => match waiting.take() {
                Some(key) => drop(fields.insert(key, value)),
                None => *waiting = Some(value.as_str().ok_or(FrontMatterError::Unusual)?.to_owned()),
            },
        }
    }
    Ok(Value::Null)
}

//! Adds settings to a TOML file that an administrator also writes in. Each added line ends in a mark, and no other line
//! is touched, so taking the marked lines out gives the file back. What comes out is parsed before it is used.

use std::path::Path;

use serde_json::Value;

use super::Additions;
use crate::agents::entry::DispatchCommand;
use crate::agents::file::{dotted, parse_value};
use crate::agents::layout::Form;
use crate::agents::registered;
use crate::model::{Diagnostic, Document};

const MARK: &str = " # hookcell";

pub fn add(text: &str, additions: &Additions, path: &Path) -> Result<String, Diagnostic> {
    let theirs = remove(text);
    let settings = parse_value(path, &theirs)?;
    let hooks = registered::handlers(&Document::new(path, theirs.clone()), &Form::Groups)?;
    if hooks.iter().any(|hook| DispatchCommand::parse(&hook.line()).is_some()) {
        let message = "it calls hookcell already, so each hook would run twice";
        return Err(Diagnostic::about_file(path, message, "remove those entries"));
    }
    let mut lines: Vec<String> = theirs.split_inclusive('\n').map(String::from).collect();
    if let Some(last) = lines.last_mut().filter(|last| !last.ends_with('\n')) {
        last.push('\n');
    }
    for (pointer, value) in &additions.pins {
        match settings.pointer(pointer) {
            None => set(&mut lines, pointer, value),
            Some(present) if present == value => {}
            Some(present) => {
                let message = format!("it sets {} to {present}, and lock-down needs {value}", dotted(pointer));
                return Err(Diagnostic::about_file(path, message, "remove that line"));
            }
        }
    }
    for (event, handler) in &additions.entries {
        // A JSON string or number is a TOML one too.
        let keys = handler.as_object().into_iter().flatten().map(|(key, value)| format!("{key} = {value}"));
        lines.push(marked(&format!("[[hooks.{event}]]")));
        lines.push(marked(&format!("hooks = [{{ {} }}]", keys.collect::<Vec<_>>().join(", "))));
    }

    let text = lines.concat();
    let has_pins = |after: Value| additions.pins.iter().all(|(at, value)| after.pointer(at) == Some(value));
    if !parse_value(path, &text).is_ok_and(has_pins) {
        let fix = "write its tables with [headers], not inline or as dotted keys";
        return Err(Diagnostic::about_file(path, "hookcell cannot add to it as it is laid out", fix));
    }
    Ok(text)
}

fn set(lines: &mut Vec<String>, pointer: &str, value: &Value) {
    let Some((table, key)) = pointer[1..].split_once('/') else {
        return lines.insert(0, marked(&format!("{} = {value}", &pointer[1..])));
    };
    let header = format!("[{table}]");
    let at = lines.iter().position(|line| line.trim_start().starts_with(&header)).unwrap_or_else(|| {
        lines.push(marked(&header));
        lines.len() - 1
    });
    lines.insert(at + 1, marked(&format!("{key} = {value}")));
}

fn marked(line: &str) -> String {
    format!("{line}{MARK}\n")
}

pub fn remove(text: &str) -> String {
    let mut kept = String::new();
    let mut removed_header = None;
    for line in text.split_inclusive('\n') {
        let (content, unmarked) = (line.trim(), line.trim_end().strip_suffix(MARK));
        if content.starts_with('[') {
            removed_header = unmarked;
        }
        if unmarked.is_some() {
            continue;
        }
        // A key that was added under hookcell's header stays in that table.
        if !content.is_empty()
            && !content.starts_with('#')
            && let Some(header) = removed_header.take()
        {
            kept += &format!("{header}\n");
        }
        kept += line;
    }
    kept
}

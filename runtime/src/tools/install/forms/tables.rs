//! TOML: a `[[hooks]]` table for each handler, and single settings.

use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike, Value};

use super::{Handlers, TextFile};
use crate::agents::{Agent, entry, file};
use crate::model::Diagnostic;

pub fn with_entries(file: &TextFile<'_>, agent: &Agent, handlers: &Handlers) -> Result<String, Diagnostic> {
    let mut document = parse(file)?;
    let is_own = |table: &dyn TableLike| {
        table.get("command").and_then(Item::as_str).is_some_and(|command| entry::is_own(command, agent))
    };
    let new = handlers.iter().map(|(_, handler)| table_of(handler));
    let mut comments = String::new();
    match document.entry("hooks").or_insert(ArrayOfTables::new().into()) {
        Item::ArrayOfTables(tables) => {
            for table in tables.iter().filter(|table| is_own(*table)) {
                let above = table.decor().prefix().and_then(|above| above.as_str());
                comments.extend(above.filter(|above| above.contains('#')));
            }
            tables.retain(|table| !is_own(table));
            tables.extend(new.map(InlineTable::into_table));
        }
        Item::Value(Value::Array(items)) => {
            items.retain(|item| !item.as_inline_table().is_some_and(|table| is_own(table)));
            items.extend(new);
        }
        _ => {
            return Err(Diagnostic::about_file(
                file.path,
                "\"hooks\" is not a list of tables",
                "correct it, or remove it",
            ));
        }
    }
    comments += document.trailing().as_str().unwrap_or_default();
    document.set_trailing(comments);
    Ok(render(&document, file.content()))
}

/// Sets `key` under `[table]`.
pub fn with_flag(file: &TextFile<'_>, (table, key): (&str, &str), flag: bool) -> Result<String, Diagnostic> {
    let mut document = parse(file)?;
    let Some(holder) = document.entry(table).or_insert(Table::new().into()).as_table_like_mut() else {
        return Err(Diagnostic::about_file(file.path, format!("{table:?} is not a table"), "correct it, or remove it"));
    };
    let mut new = Value::from(flag);
    match holder.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => {
            new.decor_mut().clone_from(old.decor());
            *old = new;
        }
        None => drop(holder.insert(key, new.into())),
    }
    Ok(render(&document, file.content()))
}

fn parse(file: &TextFile<'_>) -> Result<DocumentMut, Diagnostic> {
    file.content().parse().map_err(|error: toml_edit::TomlError| file::malformed(file.path, error.message()))
}

/// With the line ends that the file had.
fn render(document: &DocumentMut, original: &str) -> String {
    let text = document.to_string();
    let is_crlf = original.contains("\r\n") && !original.replace("\r\n", "").contains('\n');
    if is_crlf { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text }
}

fn table_of(handler: &serde_json::Value) -> InlineTable {
    let fields = handler.as_object().into_iter().flatten();
    let value_of = |value: &serde_json::Value| match value.as_i64() {
        Some(number) => Value::from(number),
        None => Value::from(value.as_str().unwrap_or_default()),
    };
    fields.map(|(key, value)| (key.as_str(), value_of(value))).collect()
}

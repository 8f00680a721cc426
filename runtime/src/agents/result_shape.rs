//! Fits a hook's new result to the shape of the tool's own. Claude Code shows the model the original otherwise.
//!
//! The invariant: no text of the original stays, but for the names of files and of the result's form.

use crate::base::json::{Json, ObjectWriter, Raw};

/// Where a result keeps what the model reads, the likeliest first.
const TEXT_KEYS: [&str; 5] = ["stdout", "file", "content", "result", "output"];
/// Texts that say which form a result has, or which file it is about.
const KEPT_KEYS: [&str; 4] = ["type", "mode", "status", "filePath"];
/// No tool's result has more.
const MOST_KEYS: usize = 256;

pub struct Fitted {
    pub result: Json,
    /// False if the result has no place for text, and was only emptied.
    pub holds_text: bool,
}

pub fn fit(new: &Json, original: Raw<'_>) -> Fitted {
    let mut out = String::new();
    let shares_a_key =
        || original.entries().take(MOST_KEYS).any(|(key, _)| new.raw().entries().any(|entry| entry.0 == key));
    let mut holds_text = true;
    if !original.is_object() {
        write_text(&mut out, new.raw(), original);
    } else if shares_a_key() {
        write_completed(&mut out, new.raw(), original);
    } else {
        let values = original.pick(TEXT_KEYS);
        let place = TEXT_KEYS.into_iter().zip(values).find(|(_, value)| !value.is_null()).map(|(key, _)| key);
        // Write repeats the file's new `content`, which the model is not shown.
        let place = place.filter(|_| original.get("structuredPatch").is_null());
        holds_text = place.is_some();
        write_around_text(&mut out, new.raw(), original, place);
    }
    Fitted { result: Json::assembled(out), holds_text }
}

/// `new` as a value of the type that `original` has.
fn write_text(out: &mut String, new: Raw<'_>, original: Raw<'_>) {
    let is_text = new.escaped().is_some();
    if original.is_array() && !new.is_array() {
        out.push_str(r#"[{"type":"text","text":"#);
        write_string(out, new);
        out.push_str("}]");
    } else if original.escaped().is_some() && !is_text {
        write_string(out, new);
    } else {
        out.push_str(new.as_str());
    }
}

fn write_string(out: &mut String, new: Raw<'_>) {
    match new.escaped() {
        Some(_) => out.push_str(new.as_str()),
        None => out.push_str(Json::of(new.as_str()).as_str()),
    }
}

fn write_around_text(out: &mut String, new: Raw<'_>, original: Raw<'_>, place: Option<&str>) {
    let mut object = ObjectWriter::begin(out);
    if place == Some("file") {
        // Whatever was read, an image too, is now text.
        object.value("type", "text");
        let mut file = ObjectWriter::begin(object.key("file"));
        file.value("filePath", original.get("file").get("filePath").text().unwrap_or_default());
        write_string(file.key("content"), new);
        let lines = new.shown().split('\n').count();
        for (key, number) in [("numLines", lines), ("startLine", 1), ("totalLines", lines)] {
            file.value(key, number);
        }
        file.end();
    } else {
        for (key, value) in original.entries().take(MOST_KEYS) {
            if Some(key) == place {
                write_text(object.key(key), new, value);
            } else {
                write_entry_emptied(&mut object, key, value);
            }
        }
    }
    object.end();
}

/// `new`, with the keys of `original` that it lacks, emptied.
fn write_completed(out: &mut String, new: Raw<'_>, original: Raw<'_>) {
    let mut missing: Vec<(&str, Raw<'_>)> = original.entries().take(MOST_KEYS).collect();
    let mut object = ObjectWriter::begin(out);
    for (key, value) in new.entries() {
        let replaced = missing.iter().position(|(name, _)| *name == key).map(|index| missing.remove(index).1);
        match replaced.filter(|replaced| replaced.is_object() && value.is_object()) {
            Some(replaced) => write_completed(object.key(key), value, replaced),
            None => object.entry(key, value),
        }
    }
    for (key, value) in missing {
        write_entry_emptied(&mut object, key, value);
    }
    object.end();
}

fn write_entry_emptied(object: &mut ObjectWriter<'_>, key: &str, value: Raw<'_>) {
    if KEPT_KEYS.contains(&key) {
        object.entry(key, value);
    } else if key == "isImage" {
        object.entry(key, Raw::FALSE);
    } else if value.is_object() {
        let mut inner = ObjectWriter::begin(object.key(key));
        value.entries().take(MOST_KEYS).for_each(|(key, value)| write_entry_emptied(&mut inner, key, value));
        inner.end();
    } else if value.is_array() {
        object.key(key).push_str("[]");
    } else if value.escaped().is_some() {
        object.value(key, "");
    } else {
        object.entry(key, value);
    }
}

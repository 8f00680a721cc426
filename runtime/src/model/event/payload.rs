//! The JSON that a hook reads. What the agent sent is copied into it as text.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use hookcell_protocol::{Action, ActionKind};
use serde_json::{Value, json};

use super::action::{self, Call};
use super::patch::Added;
use super::{CommandLine, Event, links};
use crate::base::json::{self, Json, ObjectWriter, Raw};

/// What differs between the hooks of one event.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Viewpoint {
    /// The spelling of the tool's name that the hook's matcher used, if not the usual one.
    pub tool_name: Option<String>,
    pub project: Option<PathBuf>,
    pub other_projects: Vec<PathBuf>,
    /// Which file of a patch is in `file_path`.
    pub file: usize,
    /// A hosted hook was written for its agent's event, and may log or compare it, so it gets no field of hookcell's.
    pub is_hosted: bool,
}

/// A shorter text is not worth setting apart.
const LONG_TEXT_BYTES: usize = 512;

/// How a hook takes its event.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Whole,
    /// The long text of a write, which the JSON would hold twice, may come beside it.
    TextApart,
}

#[derive(Debug)]
pub struct Payload {
    pub json: String,
    /// With it, `action` has no `text`, and this field of `tool_input` is empty.
    pub apart: Option<TextApart>,
    /// For the built-in guards, which need not parse it again.
    pub line: Option<Arc<CommandLine>>,
    call: Option<Arc<Call>>,
}

#[derive(Debug)]
pub struct TextApart {
    pub field: &'static str,
    escaped: Json,
}

impl TextApart {
    fn of(event: &Event) -> Option<Self> {
        let call = event.call().filter(|call| call.action.kind == ActionKind::Write && call.added.is_none());
        let input = call.and(event.get("tool_input")).filter(|input| input.as_str().len() >= LONG_TEXT_BYTES)?;
        let (field, text) = action::only_text(input.raw())?;
        Some(Self { field, escaped: input.share(text) })
    }

    pub fn text(&self) -> Cow<'_, str> {
        self.escaped.raw().shown()
    }
}

impl Payload {
    /// The action without its `text`.
    pub fn action(&self) -> Option<&Action> {
        self.call.as_ref().map(|call| &call.action)
    }

    /// The files that a file tool replaces as a whole or deletes, with links followed.
    pub fn replaced_files(&self) -> Vec<PathBuf> {
        let Some(call) = &self.call else { return Vec::new() };
        match (call.replaced.as_slice(), call.spelled.as_slice()) {
            ([_], [_]) => call.action.paths.clone(),
            (replaced, spelled) => replaced.iter().map(|&at| action::resolved(&spelled[at])).collect(),
        }
    }

    pub fn size(&self) -> usize {
        self.json.len() + self.apart.as_ref().map_or(0, |apart| apart.escaped.as_str().len())
    }
}

/// The payloads that hooks are reading, so that those side by side share one. The last stays for the next hook.
#[derive(Debug, Default)]
pub struct Payloads(Mutex<Vec<(Viewpoint, Form, Arc<Payload>)>>);

impl Payloads {
    pub fn get(&self, event: &Event, links: Option<&Json>, viewpoint: &Viewpoint, form: Form) -> Arc<Payload> {
        let form = if event.input().as_str().len() < LONG_TEXT_BYTES { Form::Whole } else { form };
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((.., payload)) = kept.iter().find(|(known, its_form, _)| known == viewpoint && *its_form == form) {
            return Arc::clone(payload);
        }
        // Events can be megabytes long, so those that nobody reads go before the next is made.
        kept.retain(|(.., payload)| Arc::strong_count(payload) > 1);
        let apart = if form == Form::TextApart { TextApart::of(event) } else { None };
        let json = write(event, links, viewpoint, apart.as_ref());
        let payload =
            Arc::new(Payload { json, apart, line: event.command_line().cloned(), call: event.call().cloned() });
        kept.push((viewpoint.clone(), form, Arc::clone(&payload)));
        payload
    }

    pub fn forget(&self) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clear();
    }
}

fn write(event: &Event, links: Option<&Json>, viewpoint: &Viewpoint, apart: Option<&TextApart>) -> String {
    let call = event.call().map(Arc::as_ref);
    let size = match apart {
        Some(apart) => event.fields.size() - apart.escaped.as_str().len(),
        None => event.fields.size() + repeated_size(event),
    };
    let mut out = String::with_capacity(size + 1024);
    let mut object = ObjectWriter::begin(&mut out);
    event.fields.write(&mut object, |object, name, value| match (name, call) {
        ("project_dir" | "other_project_dirs", _) | ("action" | links::FIELD, Some(_)) if !viewpoint.is_hosted => {}
        ("tool_name", Some(_)) if value.escaped().is_some() => {
            object.value(name, viewpoint.tool_name.as_deref().or(event.usual_tool_name()));
        }
        ("tool_input", Some(Call { added: Some(added), spelled, .. })) => {
            write_patch_input(object.key(name), value, spelled, added, viewpoint.file);
        }
        ("tool_input", _) if let Some(apart) = apart => write_input_without(object.key(name), value, apart),
        _ => object.entry(name, value),
    });
    if viewpoint.is_hosted {
        object.end();
        return out;
    }
    object.value("project_dir", viewpoint.project.as_deref().map(Path::to_string_lossy));
    if let Some(call) = call {
        write_action(object.key("action"), call, if apart.is_some() { Raw::NULL } else { event.input() });
    }
    if let Some(links) = links {
        object.entry(links::FIELD, links.raw());
    }
    if !viewpoint.other_projects.is_empty() {
        object.value(
            "other_project_dirs",
            Value::from_iter(viewpoint.other_projects.iter().map(|root| root.to_string_lossy())),
        );
    }
    object.end();
    out
}

/// How much of the input `action` and a patch's `content` may repeat. Room that is too small would be doubled.
fn repeated_size(event: &Event) -> usize {
    let Some(call) = event.call() else { return 0 };
    match (&call.added, call.action.kind) {
        (Some(added), _) => 2 * added.escaped.len(),
        (None, ActionKind::Shell | ActionKind::Write) => event.input().as_str().len(),
        (None, _) => 0,
    }
}

/// A hook that was written for Write and Edit looks in `file_path` and `content`.
fn write_patch_input(out: &mut String, input: Raw<'_>, files: &[PathBuf], added: &Added, file: usize) {
    let mut object = ObjectWriter::begin(out);
    for (key, value) in input.entries().filter(|(key, _)| !matches!(*key, "file_path" | "content")) {
        object.entry(key, value);
    }
    object.value("file_path", json!(files.get(file).map(|path| action::resolved(path))));
    let content = added.by_file.get(file).map_or("", |range| &added.escaped[range.clone()]);
    write_lines(object.key("content"), [content]);
    object.end();
}

/// Its place is known, so the long text is not searched for its end again.
fn write_input_without(out: &mut String, input: Raw<'_>, apart: &TextApart) {
    let input = input.as_str();
    let text = json::range_in(input, apart.escaped.as_str());
    out.extend([&input[..text.start], "\"\"", &input[text.end..]]);
}

fn write_action(out: &mut String, call: &Call, input: Raw<'_>) {
    let mut object = ObjectWriter::begin(out);
    object.value("kind", json!(call.action.kind));
    if let Some(command) = &call.action.command {
        match input.pick(action::COMMAND_FIELDS) {
            [sent, Raw::NULL] | [Raw::NULL, sent] if !sent.is_array() => object.entry("command", sent),
            _ => object.value("command", Value::from(command.as_str())),
        }
    }
    object.value("paths", json!(call.action.paths));
    match (call.action.kind, &call.added) {
        (ActionKind::Write, Some(added)) => write_lines(object.key("text"), [added.escaped.as_str()]),
        (ActionKind::Write, None) => {
            let mut texts = action::new_texts(input).peekable();
            if texts.peek().is_some() {
                write_lines(object.key("text"), texts);
            }
        }
        _ => {}
    }
    object.end();
}

/// Joins texts that are escaped already into one string.
fn write_lines<'a>(out: &mut String, texts: impl IntoIterator<Item = &'a str>) {
    out.push('"');
    for (index, text) in texts.into_iter().enumerate() {
        out.extend([if index == 0 { "" } else { r"\n" }, text]);
    }
    out.push('"');
}

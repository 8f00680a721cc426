//! Changes the hooks of a settings file, hookcell's or an agent's, and keeps its comments and layout.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode, ObjectPropName};
use serde_json::Value;

use crate::base::limits;
use crate::model::{Diagnostic, Document, jsonc};
use crate::os::files::{self, Access};
use crate::settings::agent_handler::Placed;
use crate::tools::change::Step;

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct Editor {
    pub path: PathBuf,
    /// `None` if there was no file.
    pub original: Option<String>,
    bytes_read: Option<Vec<u8>>,
    pub access: Access,
    root: CstRootNode,
    /// What [`Self::entries`] gave before any edit, as [`Entry::line`] shows it.
    lines_read: Vec<String>,
    /// Takes the place of `root`. `Some(None)` deletes the file.
    replacement: Option<Option<String>>,
}

/// A handler in its place.
pub struct Entry {
    pub event: String,
    /// The group's index, and the handler's in it.
    pub place: (usize, usize),
    group: CstObject,
    pub handler: CstObject,
}

impl Editor {
    /// A file that does not parse is an error, and so is never rewritten.
    pub fn open(path: &Path) -> Result<Self, Diagnostic> {
        let bytes_read = files::read_regular(path, limits::SETTINGS_BYTES).ok();
        let document = jsonc::read_if_present(path)?;
        let filled = document.as_ref().filter(|document| !document.text.trim().is_empty());
        filled.map(jsonc::parse).transpose()?;
        let root = parse(path, filled.map_or("", |document| &document.text), "correct the syntax")?;
        let mut editor = Self {
            lines_read: Vec::new(),
            path: path.to_owned(),
            bytes_read,
            original: document.map(|document| document.text.clone()),
            root,
            access: Access::USUAL,
            replacement: None,
        };
        editor.lines_read = editor.entries().iter().map(Entry::line).collect();
        Ok(editor)
    }

    fn top(&self) -> CstObject {
        self.root.object_value_or_set()
    }

    pub fn value(&self) -> Value {
        self.root.to_serde_value().unwrap_or_default()
    }

    /// Sets the value at a JSON pointer, and adds the objects on the way to it.
    pub fn set_at(&self, pointer: &str, value: &Value) {
        let (holders, key) = pointer.rsplit_once('/').unwrap_or(("", pointer));
        let holder =
            holders.split('/').skip(1).fold(self.top(), |object, name| object.object_value_or_set(&unescaped(name)));
        set(&holder, &unescaped(key), value);
    }

    /// Removes the key at a JSON pointer, if there is one.
    pub fn remove_at(&self, pointer: &str) {
        let (holders, key) = pointer.rsplit_once('/').unwrap_or(("", pointer));
        let holder =
            holders.split('/').skip(1).try_fold(self.top(), |object, name| object.object_value(&unescaped(name)));
        if let Some(property) = holder.and_then(|holder| holder.get(&unescaped(key))) {
            property.remove();
        }
    }

    /// The handlers that stand where they should, in order.
    pub fn entries(&self) -> Vec<Entry> {
        let tables = self.top().properties().into_iter().filter(|key| key.decoded_name().as_deref() == Some("hooks"));
        let mut entries = Vec::new();
        for event in tables.filter_map(|table| table.object_value()).flat_map(|table| table.properties()) {
            let name = event.decoded_name().unwrap_or_default();
            for (group_index, group) in objects_in(event.array_value()) {
                for (index, handler) in objects_in(group.array_value("hooks")) {
                    let place = (group_index, index);
                    entries.push(Entry { event: name.clone(), place, group: group.clone(), handler });
                }
            }
        }
        entries
    }

    /// Adds a group of one handler after the event's others.
    pub fn append(&self, event: &str, matcher: Option<&str>, handler: &Value) -> Result<(), Diagnostic> {
        self.append_group(event, matcher, handler).map(drop)
    }

    fn append_group(&self, event: &str, matcher: Option<&str>, handler: &Value) -> Result<CstNode, Diagnostic> {
        let groups = self.top().object_value_or_create("hooks").and_then(|events| events.array_value_or_create(event));
        let groups = groups.ok_or_else(|| {
            let message = format!("\"hooks\" is not an object with an array under \"{event}\"");
            Diagnostic::about_file(&self.path, message, "correct it, or remove it")
        })?;
        let matcher = matcher.map(|matcher| ("matcher".into(), matcher.into()));
        let handlers = ("hooks".into(), CstInputValue::Array(vec![input(handler)]));
        Ok(groups.append(CstInputValue::Object(matcher.into_iter().chain([handlers]).collect())))
    }

    /// Like [`Self::append`] for each, with comments at the top of the handler. Entries from before no longer count.
    pub fn append_commented<'a>(
        &mut self,
        hooks: impl IntoIterator<Item = (&'a Placed, &'a [String])>,
    ) -> Result<(), Diagnostic> {
        let newline = self.newline();
        let mut has_comments = false;
        for (hook, comments) in hooks {
            let group = self.append_group(&hook.event, hook.matcher.as_deref(), &hook.handler)?.as_object();
            let handler = objects_in(group.and_then(|group| group.array_value("hooks"))).pop();
            let first = handler.and_then(|(_, handler)| handler.properties().into_iter().next());
            let Some(first) = first.filter(|_| !comments.is_empty()) else { continue };
            // The tree takes no new comments, so they ride on the first key until the text is parsed again.
            if let Some(ObjectPropName::String(key)) = first.name() {
                let next_line = format!("{newline}{}", first.indent_text().unwrap_or_default());
                key.set_raw_value(comments.join(&next_line) + &next_line + &key.raw_value());
                has_comments = true;
            }
        }
        if has_comments { self.parse_again(&self.root.to_string()) } else { Ok(()) }
    }

    fn newline(&self) -> &'static str {
        if self.root.to_string().contains("\r\n") { "\r\n" } else { "\n" }
    }

    fn parse_again(&mut self, text: &str) -> Result<(), Diagnostic> {
        self.root = parse(&self.path, text, "remove the hook's comments")?;
        Ok(())
    }

    /// Puts comments at the top of a handler, or else of the file's object. Entries from before no longer count.
    pub fn add_comments(&mut self, entry: Option<&Entry>, comments: &[String]) -> Result<(), Diagnostic> {
        if comments.is_empty() {
            return Ok(());
        }
        let object = entry.map_or_else(|| self.top(), |entry| entry.handler.clone());
        let mut text = self.root.to_string();
        let newline = self.newline();
        let indent = object.properties().first().and_then(|first| first.indent_text()).unwrap_or_default();
        let mut inserted: String = comments.iter().map(|comment| format!("{newline}{indent}{comment}")).collect();
        let after_brace = offset_of(&object.into()) + 1;
        if !text[after_brace..].starts_with(newline) {
            inserted += newline;
        }
        text.insert_str(after_brace, &inserted);
        self.parse_again(&text)
    }

    pub fn comments(&self) -> Vec<String> {
        self.root.children().iter().flat_map(comments_in).collect()
    }

    /// A line for each handler that goes or comes. It shows nothing else of the file, which may hold secrets.
    pub fn summary(&self) -> Vec<String> {
        let now: Vec<String> = self.entries().iter().map(Entry::line).collect();
        differences(&self.lines_read, &now)
    }

    pub fn text(&self) -> String {
        match &self.replacement {
            Some(replacement) => replacement.clone().unwrap_or_default(),
            None => self.root.to_string(),
        }
    }

    /// Each handler with its event and matcher.
    pub fn placed(&self) -> Vec<Placed> {
        self.entries().iter().map(Entry::placed).collect()
    }

    pub fn document(&self) -> Arc<Document> {
        Document::new(&self.path, self.text())
    }

    pub fn is_changed(&self) -> bool {
        Some(self.text()) != self.original
    }

    /// `None` deletes the file.
    pub fn replace_all(&mut self, text: Option<String>) {
        // Deleting a link would leave the entries in its target.
        self.replacement = Some(text).filter(|text| text.is_some() || !self.path.is_symlink());
    }

    /// What saves the file.
    pub fn step(&self) -> Step {
        let text = (self.replacement != Some(None)).then(|| self.text());
        saving(&self.path, self.bytes_read.clone(), text, self.access)
    }
}

/// A blank text stands for an empty object.
pub fn parse(path: &Path, text: &str, fix: &str) -> Result<CstRootNode, Diagnostic> {
    let text = if text.trim().is_empty() { "{}\n" } else { text };
    CstRootNode::parse(text, &jsonc::SYNTAX).map_err(|cause| Diagnostic::about_file(path, cause.to_string(), fix))
}

/// One name of a JSON pointer.
fn unescaped(name: &str) -> String {
    name.replace("~1", "/").replace("~0", "~")
}

/// The step that gives a file this text, or deletes it. A byte order mark stays.
pub fn saving(path: &Path, before: Option<Vec<u8>>, text: Option<String>, access: Access) -> Step {
    let has_mark = before.as_ref().is_some_and(|bytes| bytes.starts_with(BYTE_ORDER_MARK.as_bytes()));
    let mark = if has_mark { BYTE_ORDER_MARK } else { "" };
    let after = text.map(|text| format!("{mark}{text}").into_bytes());
    Step { path: path.to_owned(), before, after, access, own_folders: 1 }
}

impl Entry {
    pub fn value(&self) -> Value {
        self.handler.to_serde_value().unwrap_or_default()
    }

    pub fn group_value(&self) -> Value {
        self.group.to_serde_value().unwrap_or_default()
    }

    pub fn command(&self) -> String {
        self.value()["command"].as_str().unwrap_or_default().to_owned()
    }

    pub fn matcher(&self) -> Option<String> {
        self.group.get("matcher")?.value()?.as_string_lit()?.decoded_value().ok()
    }

    pub fn placed(&self) -> Placed {
        Placed { event: self.event.clone(), matcher: self.matcher(), handler: self.value() }
    }

    /// The name that `hookcell list` shows.
    pub fn name(&self) -> String {
        name_of(&self.value())
    }

    /// The event, matcher and handler, without the values of `env` and `headers`.
    fn line(&self) -> String {
        let mut handler = self.value();
        for key in ["env", "headers"] {
            if let Some(secrets) = handler.get_mut(key).and_then(Value::as_object_mut) {
                secrets.values_mut().for_each(|value| *value = "...".into());
            }
        }
        match self.matcher() {
            Some(matcher) => format!("{} ({matcher}): {handler}", self.event),
            None => format!("{}: {handler}", self.event),
        }
    }

    /// Removes a handler that is moving, and returns its comments. One that is alone in its group takes the group's too.
    fn take(self) -> Vec<String> {
        let handler = CstNode::from(self.handler);
        let moving = if is_alone(&handler) { self.group.into() } else { handler };
        let mut nearby = comment_nodes_in(&moving);
        for node in std::iter::once(moving.clone()).chain(moving.ancestors().map(CstNode::from)) {
            let is_filler = |node: &CstNode| node.is_trivia() || node.is_comma();
            let mut before: Vec<CstNode> = node.previous_siblings().take_while(is_filler).collect();
            before.reverse();
            nearby = before.into_iter().chain(nearby).chain(node.next_siblings().take_while(is_filler)).collect();
        }
        nearby.retain(CstNode::is_comment);
        let texts: Vec<String> = nearby.iter().map(CstNode::to_string).collect();
        for comment in comments_above(&moving) {
            comment.remove();
        }
        remove_with_empty_holders(moving);
        nearby.iter().zip(texts).filter(|(comment, _)| comment.root_node().is_none()).map(|(_, text)| text).collect()
    }

    /// Also removes the group, the event and `hooks`, as far as that leaves them empty.
    pub fn remove(self) {
        remove_with_empty_holders(self.handler.into());
    }
}

/// Removes handlers that are moving, and returns the comments of each.
pub fn take_all(entries: Vec<Entry>) -> Vec<Vec<String>> {
    // A removal costs time in the number of items that follow it.
    let mut comments: Vec<Vec<String>> = entries.into_iter().rev().map(Entry::take).collect();
    comments.reverse();
    comments
}

/// Whether the list or the object that holds it holds nothing else.
fn is_alone(node: &CstNode) -> bool {
    node.previous_siblings().chain(node.next_siblings()).all(|other| other.is_trivia() || other.is_token())
}

pub fn name_of(handler: &Value) -> String {
    let args = serde_json::from_value::<Vec<String>>(handler["args"].clone()).ok();
    let default =
        || crate::settings::default_name(handler["module"].as_str(), handler["command"].as_str(), args.as_deref());
    let kind = || handler["type"].as_str().unwrap_or("invalid").to_owned();
    handler["name"].as_str().map(str::to_owned).or_else(default).unwrap_or_else(kind)
}

/// Removes a handler, a group or an event. What held it goes too, if it has nothing left, not even a comment.
fn remove_with_empty_holders(node: CstNode) {
    let around: Vec<CstNode> = node.ancestors().map(CstNode::from).collect();
    let is_handler = around.len() > 6;
    let was_alone = is_alone(&node);
    node.remove();
    // A handler's list is held by a group. Each other list is the value of a key.
    let holder = if is_handler { around.get(2) } else { around.get(1).filter(|key| key.as_object_prop().is_some()) };
    if let Some(holder) = holder
        && was_alone
        && comments_in(holder).is_empty()
    {
        remove_with_empty_holders(holder.clone());
    }
}

/// The comments between a list's item and the one before, but for those on that one's line.
fn comments_above(item: &CstNode) -> Vec<CstNode> {
    let mut gap: Vec<CstNode> = item.previous_siblings().take_while(CstNode::is_trivia).collect();
    if let Some(end_of_previous_line) = gap.iter().rposition(CstNode::is_newline) {
        gap.truncate(end_of_previous_line);
    }
    gap.retain(CstNode::is_comment);
    gap
}

fn comments_in(node: &CstNode) -> Vec<String> {
    comment_nodes_in(node).iter().map(CstNode::to_string).collect()
}

fn comment_nodes_in(node: &CstNode) -> Vec<CstNode> {
    if node.is_comment() {
        return vec![node.clone()];
    }
    node.children().iter().flat_map(comment_nodes_in).collect()
}

/// Where a node starts in the file's text.
fn offset_of(node: &CstNode) -> usize {
    let in_parent: usize = node.previous_siblings().map(|sibling| sibling.to_string().len()).sum();
    in_parent + node.parent().map_or(0, |parent| offset_of(&parent.into()))
}

/// A line for each item that goes, and for each that comes.
pub fn differences(before: &[String], after: &[String]) -> Vec<String> {
    let gone = without(before.to_vec(), after).into_iter().map(|line| format!("- {line}"));
    gone.chain(without(after.to_vec(), before).into_iter().map(|line| format!("+ {line}"))).collect()
}

/// Takes one match for each of `others` out of `items`.
pub fn without(mut items: Vec<String>, others: &[String]) -> Vec<String> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    others.iter().for_each(|other| *counts.entry(other).or_default() += 1);
    items.retain(|item| counts.get_mut(item.as_str()).filter(|left| **left > 0).map(|left| *left -= 1).is_none());
    items
}

fn objects_in(list: Option<CstArray>) -> Vec<(usize, CstObject)> {
    let items = list.iter().flat_map(CstArray::elements).enumerate();
    items.filter_map(|(index, item)| Some((index, item.as_object()?))).collect()
}

/// Sets one key of an object, leaving it untouched if it has that value already.
pub fn set(object: &CstObject, key: &str, value: &Value) {
    match object.get(key) {
        Some(property) if property.to_serde_value().as_ref() == Some(value) => {}
        Some(property) => property.set_value(input(value)),
        None => drop(object.append(key, input(value))),
    }
}

pub fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}

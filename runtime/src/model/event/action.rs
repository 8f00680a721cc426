//! Works out what a tool call does from the agent's own input fields.
//!
//! The invariant: `action` has all that the call would touch, or else the call has an [`Obstacle`].

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use hookcell_protocol::{Action, ActionKind};

use super::patch::{self, Added, Change};
use super::{Event, spelling, tools};
use crate::base::json::Raw;
use crate::base::limits::{Count, MIB, Size};
use crate::base::text;
use crate::os::{Places, files};

const PATH_FIELDS: [&str; 7] =
    ["file_path", "file_paths", "notebook_path", "absolute_path", "path", "dir_path", "relative_workspace_path"];
/// `chars` is what Qoder's BashInput types into a terminal.
pub const COMMAND_FIELDS: [&str; 2] = ["command", "chars"];
const TEXT_FIELDS: [&str; 6] = ["content", "file_content", "new_string", "new_text", "new_source", "code_edit"];
/// Lists of edits, each with text fields of its own.
const EDIT_LISTS: [&str; 2] = ["edits", "replacements"];

/// The files that one call may name, and the length of one path and of all. Each is looked up on disk.
const FILES: usize = 10_000;
const PATH_BYTES: usize = 128 * 1024;
const ALL_PATHS_BYTES: usize = 2 * MIB;
/// A command that comes as a list of words, which quoting makes several times longer.
const WORDS_BYTES: usize = MIB;

/// Why hooks cannot be shown what a call would do.
#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    #[error(
        "this call names more than {} files, {} of paths, or a path of over {}; split it into smaller calls",
        Count(FILES as u64), Size(ALL_PATHS_BYTES), Size(PATH_BYTES)
    )]
    Files,
    #[error("this command's list of words is over the limit of {}; put it in a script", Size(WORDS_BYTES))]
    Words,
    #[error("there is no \"{0}\" here, so the tool would search for a file that no hook has seen; give the full path")]
    Search(String),
}

#[derive(Debug, Default)]
pub struct Call {
    /// Without its `text`, which goes straight from the input into a payload.
    pub action: Action,
    /// The paths as they are spelled, made absolute.
    pub spelled: Vec<PathBuf>,
    /// Which of `spelled` lose all that they hold now.
    pub replaced: Vec<usize>,
    /// For a patch, whose files are those in `spelled`.
    pub added: Option<Added>,
    pub obstacle: Option<Obstacle>,
}

impl Call {
    pub fn of(event: &Event, places: &Places) -> Self {
        use ActionKind::{Delete, Read, Search, Shell, Write};
        let input = event.input();
        let mut call = Self::default();
        // The tool itself starts a relative path at `cwd`, so this names the file that it will touch.
        let base = places.root.join(event.text("cwd").unwrap_or_default());
        if let Some(patch) = event.patch() {
            call.action.kind = if patch::only(&patch, Change::Delete) { Delete } else { Write };
            call.name_files(patch::files(&patch).map(|(_, path)| path.into()), &base, places, false);
            call.added = Some(Added::of(&patch, call.spelled.len()));
            let whole = patch::files(&patch).take(call.spelled.len()).enumerate().filter(|(_, file)| file.0.is_whole());
            call.replaced = whole.map(|(at, _)| at).collect();
            return call;
        }
        let tool = event.text("tool_name").unwrap_or_default();
        call.action.kind = tools::kind(tool);
        match call.action.kind {
            Shell => call.read_command(input),
            Read | Write | Delete | Search => {
                let paths = input.pick(PATH_FIELDS).into_iter().flat_map(strings).filter(|path| !path.is_empty());
                call.name_files(paths, &base, places, event.habits.respells_paths);
                if event.replaces_whole_files() {
                    call.replaced.extend(0..call.spelled.len());
                }
            }
            _ => {}
        }
        if tool == "Edit" && event.habits.searches_for_files && call.obstacle.is_none() {
            let [path, old] = input.pick(["file_path", "old_string"]);
            let creates = old.escaped() == Some("");
            let searched = path.text().filter(|path| !creates && spelling::leads_to_search(path, &base));
            call.obstacle = searched.map(|path| Obstacle::Search(text::excerpt(&path)));
        }
        call
    }

    fn read_command(&mut self, input: Raw<'_>) {
        let mut lines = Vec::new();
        for command in input.pick(COMMAND_FIELDS) {
            if !command.is_array() {
                lines.extend(command.text().map(Cow::into_owned));
            } else if command.as_str().len() > WORDS_BYTES {
                self.obstacle = Some(Obstacle::Words);
            } else {
                let quoter = shlex::Quoter::new().allow_nul(true);
                let words = strings(command).filter_map(|word| quoter.quote(&word).ok().map(Cow::into_owned));
                lines.extend(words.reduce(|line, word| line + " " + &word));
            }
        }
        self.action.command = lines.into_iter().reduce(|first, second| first + "\n" + &second);
    }

    fn name_files<'a>(
        &mut self,
        paths: impl Iterator<Item = Cow<'a, str>>,
        base: &Path,
        places: &Places,
        respell: bool,
    ) {
        let mut bytes = 0;
        for (index, path) in paths.enumerate() {
            let length = base.as_os_str().len() + path.len();
            bytes += length;
            if index == FILES || length > PATH_BYTES || bytes > ALL_PATHS_BYTES {
                self.obstacle = Some(Obstacle::Files);
                break;
            }
            let literal = files::absolute(&path, base, &places.home);
            let others = if respell { spelling::all(&path, base) } else { Vec::new() };
            self.spelled.push(literal.clone());
            self.spelled.extend(others.into_iter().filter(|other| *other != literal));
        }
        let mut seen = HashSet::new();
        let paths = self.spelled.iter().map(|path| resolved(path));
        self.action.paths = paths.filter(|path| seen.insert(path.clone())).collect();
    }
}

/// With links followed, and fit for JSON.
pub fn resolved(path: &Path) -> PathBuf {
    PathBuf::from(&*files::resolve(path).to_string_lossy())
}

/// A string, or the strings of a list.
fn strings(value: Raw<'_>) -> impl Iterator<Item = Cow<'_, str>> {
    std::iter::once(value).chain(value.items()).filter_map(Raw::text)
}

/// The texts that a write would put in files, as they are spelled inside a JSON string.
pub fn new_texts(input: Raw<'_>) -> impl Iterator<Item = &str> {
    let edits = input.pick(EDIT_LISTS).into_iter().flat_map(Raw::items);
    std::iter::once(input).chain(edits).flat_map(|edit| edit.pick(TEXT_FIELDS)).filter_map(Raw::escaped)
}

/// The field that holds all of [`new_texts`], if there is one, and its value.
pub fn only_text(input: Raw<'_>) -> Option<(&'static str, Raw<'_>)> {
    let has_edits = input.pick(EDIT_LISTS).iter().any(|list| !list.is_null());
    let mut texts = TEXT_FIELDS.into_iter().zip(input.pick(TEXT_FIELDS)).filter(|(_, text)| text.escaped().is_some());
    texts.next().filter(|_| !has_edits && texts.next().is_none())
}

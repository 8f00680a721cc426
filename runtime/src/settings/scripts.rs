//! Reads a command hook's line, and checks the scripts that it starts, without running it.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use hookcell_shell::{Command, Script, Word};

use crate::agents;
use crate::model::CommandHandler;
use crate::os::{Places, files};

const SCRIPT_EXTENSIONS: [&str; 16] =
    ["sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "mts", "rb", "pl", "php", "ps1", "lua", "jq", "awk"];

pub fn has_script_extension(word: &str) -> bool {
    word.rsplit_once('.').is_some_and(|(_, extension)| SCRIPT_EXTENSIONS.contains(&extension))
}

/// What the command runs, with the project variables, `HOME` and the handler's `env` filled in.
pub fn parse(handler: &CommandHandler, places: &Places) -> Script {
    parse_with(handler, places, |_| None)
}

fn parse_with(handler: &CommandHandler, places: &Places, other: impl Fn(&str) -> Option<String>) -> Script {
    let root = places.root.to_string_lossy();
    let expanded = argv(handler, &root).map(|mut argv| CommandHandler {
        command: files::absolute(&argv.remove(0), Path::new(""), &places.home).to_string_lossy().into(),
        args: Some(argv),
        env: Default::default(),
    });
    hookcell_shell::parse_with(&expanded.as_ref().unwrap_or(handler).line(), &|name| match handler.env.get(name) {
        Some(value) => Some(value.clone()),
        None if name == "PWD" || agents::is_exported_variable(name) => Some(root.to_string()),
        None if name == "HOME" => Some(places.home.to_string_lossy().into()),
        None => other(name),
    })
}

/// Where a word of a command points, if that is certain.
pub fn path_of(word: &Word, command: &Command, places: &Places) -> Option<PathBuf> {
    let path = Path::new(word.literal().filter(|path| !path.is_empty())?);
    let folder = if path.is_absolute() { "" } else { command.directory.as_deref()? };
    Some(places.root.join(folder).join(path).components().collect())
}

/// The scripts that the line certainly starts, whether or not they exist.
pub fn started(script: &Script, places: &Places) -> BTreeSet<PathBuf> {
    let paths = script.commands.iter().filter_map(|command| path_of(command.script()?, command, places));
    paths.filter(|path| !path.is_dir()).collect()
}

/// Something that keeps a script from running.
pub struct Fault {
    pub cause: String,
    pub fix: String,
}

/// Checks the scripts as they would be found if the hook ran now.
pub fn faults(handler: &CommandHandler, places: &Places) -> Vec<Fault> {
    let script = parse_with(handler, places, |name| {
        Some(places.caller.variable(name).unwrap_or_default().to_string_lossy().into())
    });
    let is_test = |command: &&Command| matches!(command.name(), Some("[" | "[[" | "test"));
    let tested: Vec<&Word> = script.commands.iter().filter(is_test).flat_map(|test| &test.args).collect();
    let faults = script.commands.iter().filter_map(|command| {
        let word = command.script()?;
        // `[ -f x.sh ] && ./x.sh` expects the script to be missing at times.
        if tested.iter().any(|operand| operand.literal() == word.literal()) {
            return None;
        }
        fault(&path_of(word, command, places)?, *word == command.program)
    });
    faults.collect()
}

fn fault(path: &Path, runs_directly: bool) -> Option<Fault> {
    let shown = crate::base::text::visible(&path.to_string_lossy()).into_owned();
    let (cause, fix) = if !path.exists() {
        (
            format!("the script {shown} does not exist"),
            "correct the path; a relative one starts at the project root".into(),
        )
    } else if runs_directly && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_err() {
        (format!("the script {shown} is not executable"), "run `chmod +x` on it".into())
    } else if has_crlf(path, runs_directly) {
        (format!("the script {shown} has CRLF line endings"), "save it with LF line endings".into())
    } else {
        return None;
    };
    Some(Fault { cause, fix })
}

/// CRLF breaks a `#!` line and shell code. Other interpreters take it in their stride.
fn has_crlf(path: &Path, runs_directly: bool) -> bool {
    let mut start = Vec::new();
    let read = files::open_regular(path).and_then(|(file, _)| file.take(512).read_to_end(&mut start));
    let is_shell = path.extension().is_none_or(|extension| extension == "sh" || extension == "bash");
    let first_line = start.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
    read.is_ok() && first_line.ends_with(b"\r\n") && (runs_directly || is_shell)
}

/// The program and its arguments with the project variables filled in, if the handler uses no shell.
pub fn argv(handler: &CommandHandler, root: &str) -> Option<Vec<String>> {
    let words = std::iter::once(&handler.command).chain(handler.args.as_ref()?);
    Some(words.map(|word| expand_project(word, root)).collect())
}

/// Replaces `$NAME` and `${NAME}` in one pass, so that a `$` in the root stays text.
fn expand_project(word: &str, root: &str) -> String {
    let mut pieces = word.split('$');
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match split_variable(piece) {
            Some((name, rest)) if agents::is_exported_variable(name) => expanded.extend([root, rest]),
            _ => expanded.extend(["$", piece]),
        }
    }
    expanded
}

/// The name that follows a `$`, and the text after it.
fn split_variable(text: &str) -> Option<(&str, &str)> {
    if let Some(braced) = text.strip_prefix('{') {
        return braced.split_once('}');
    }
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    Some(text.split_at(end))
}

//! A project's ordinary `.env`, for an agent that takes its variables from there.
//!
//! Such a file is edited all the time, so a call counts only if it may set a variable that can switch hooks off.

use std::path::{Path, PathBuf};

use hookcell_shell::{Access, Command, Effects, FileEffect, Stdin, Target, Word};

use crate::agents::Agent;
use crate::agents::controls::{EnvFiles, assignments_in};
use crate::agents::file::read_text;
use crate::base::json::Raw;
use crate::model::Event;
use crate::os::{Places, files};

/// They write nothing but their arguments, their input and the files that they read.
const COPIERS: [&str; 11] = ["echo", "printf", "cat", "cp", "mv", "tee", "sed", "grep", "sort", "touch", "chmod"];

pub struct DotEnv<'a> {
    agent: &'a Agent,
    places: &'a Places,
}

impl<'a> DotEnv<'a> {
    /// `None` for an agent that reads no such file.
    pub fn of(agent: Option<&'a Agent>, places: &'a Places) -> Option<Self> {
        Some(Self { agent: agent.filter(|agent| agent.controls.env_files == EnvFiles::Anywhere)?, places })
    }

    /// Whether a call of a file tool, which changes `path`, sets a dangerous variable there.
    pub fn is_spoiled_by_tool(&self, path: &Path, event: &Event) -> bool {
        if !is_named(path) && files::resolve(path) != files::resolve(&self.places.start.join(EnvFiles::NAME)) {
            return false;
        }
        let before = read_text(path).ok().flatten().unwrap_or_default();
        let [content, old, new] = event.input().pick(["content", "old_string", "new_string"]).map(Raw::text);
        // An edit may make a name out of two parts.
        let edited = old.zip(new.as_ref()).map(|(old, new)| before.replacen(&*old, new, 1).into());
        match [content, new, edited] {
            [None, None, _] => self.names_variable(event.input().as_str()),
            texts => texts.iter().flatten().any(|text| self.sets_more(text, &before)),
        }
    }

    /// The `.env` in which a command line may set a dangerous variable.
    pub fn spoiled_by_line(&self, effects: &Effects) -> Option<PathBuf> {
        for file in effects.local_files().filter(|file| file.access.changes() && !file.access.removes()) {
            let Some(path) = env_file_of(file, effects) else { continue };
            let writer = &effects.script.commands[file.command];
            let is_piped = matches!(writer.stdin, Stdin::Pipe(_) | Stdin::Unknown);
            let commands = if is_piped { 0..effects.script.commands.len() } else { file.command..file.command + 1 };
            let before = read_text(&path).ok().flatten().unwrap_or_default();
            let is_source = |source: &&FileEffect| {
                commands.contains(&source.command) && matches!(source.access, Access::Read | Access::Move)
            };
            let mut sources = effects.local_files().filter(is_source);
            if sources.any(|source| self.may_bring_more(source, effects, &before))
                || effects.script.commands[commands.clone()].iter().any(|command| self.may_print_name(command, &before))
            {
                return Some(path);
            }
        }
        None
    }

    /// For text whose meaning cannot be worked out: whether it mentions the file and a dangerous variable.
    pub fn is_named_with_variable(&self, text: &str) -> bool {
        let mut places = text.match_indices(EnvFiles::NAME);
        places.any(|(at, _)| !text[..at].ends_with(char::is_alphanumeric)) && self.names_variable(text)
    }

    fn sets_more(&self, text: &str, before: &str) -> bool {
        let dangerous = self.agent.dangerous_variables();
        let mut set = assignments_in(text);
        set.any(|(name, value)| {
            dangerous.iter().any(|variable| variable.is_harmful(name, value))
                && !assignments_in(before).any(|earlier| earlier == (name, value))
        })
    }

    fn may_bring_more(&self, source: &FileEffect, effects: &Effects, before: &str) -> bool {
        let Target::Certain(location) = &source.target else { return true };
        let path = PathBuf::from(location.to_string());
        let is_rewritten = |file: &FileEffect| file.access == Access::Write && file.target == source.target;
        // What the line puts in the `.env` itself is looked at apart.
        if is_named(&path) && effects.local_files().any(is_rewritten) {
            return false;
        }
        let Ok(text) = read_text(&path) else { return true };
        !path.exists() || effects.local_files().any(is_rewritten) || self.sets_more(&text.unwrap_or_default(), before)
    }

    fn may_print_name(&self, command: &Command, before: &str) -> bool {
        match (command.name(), command.args.as_slice()) {
            (Some("sed"), _) if self.sets_more(&before.replace('#', ""), before) => return true,
            // A whole line is judged as a file tool's is.
            (Some("echo"), [line]) if let Some(line) = line.literal().filter(|line| is_whole_line(line)) => {
                return self.sets_more(line, before);
            }
            _ => {}
        }
        let input = match &command.stdin {
            Stdin::Text(word) => Some(word),
            _ => None,
        };
        let is_suspect = |word: &Word| match word.literal() {
            // An escape can spell any letter.
            Some(text) => self.names_variable(text) || text.contains("\\x"),
            None => !is_one_value(word) || self.names_variable(word.raw()),
        };
        let is_copier = command.name().is_some_and(|name| COPIERS.contains(&name));
        !is_copier || command.hidden_args || command.args.iter().chain(input).any(is_suspect)
    }

    fn names_variable(&self, text: &str) -> bool {
        let dangerous = self.agent.dangerous_variables();
        let text = text.replace("\\n", " ");
        let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        words.any(|word| dangerous.iter().any(|variable| variable.is_named(word)))
    }
}

fn is_whole_line(text: &str) -> bool {
    (text.contains('=') || text.starts_with('#')) && !text.contains('\\')
}

/// Such as `"KEY=$(openssl rand -hex 32)"`, where all that is not known comes after the name.
fn is_one_value(word: &Word) -> bool {
    word.prefix().contains('=') && word.raw().lines().all(|line| !line.trim_start().starts_with(['$', '`']))
}

fn is_named(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(EnvFiles::NAME))
}

/// The `.env` that is written, also by a copy of one into a folder.
fn env_file_of(file: &FileEffect, effects: &Effects) -> Option<PathBuf> {
    let path = match file.target.location() {
        Some(location) => PathBuf::from(location.to_string()),
        None => PathBuf::from(file.word.as_ref()?.text()),
    };
    if is_named(&path) {
        return Some(path);
    }
    let command = &effects.script.commands[file.command];
    let copies_one =
        matches!(command.name(), Some("cp" | "mv")) && command.args.iter().any(|word| is_named(word.text().as_ref()));
    (copies_one && path.is_dir()).then(|| path.join(EnvFiles::NAME))
}

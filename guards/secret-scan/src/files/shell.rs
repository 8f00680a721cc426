//! What a command line does with secret files.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use hookcell_sdk::shell::{Access, Code, Command, Effects, FileEffect, Options, RedirectKind, Target, Word};

use super::output::{self, SCRIPTED_VIEWERS, VIEWERS};
use super::{Judge, Use, sending, variables};
use crate::Concern;

/// Following an output takes time in the length of the line. Past this many, each counts as shown.
const MOST_FOLLOWED: usize = 64;
/// More would not change the answer.
const MOST_CONCERNS: usize = 256;
/// Longer code that opens a secret file most likely uses it, and does not show it.
const LONGEST_ONE_LINER: usize = 160;

pub fn concerns(line: &str, effects: &Effects, judge: &Judge<'_>) -> Vec<Concern> {
    let (locator, script) = (effects.locator(), &effects.script);
    let locate = |index: usize, words: Vec<Word>| -> Vec<Target> {
        words.iter().flat_map(|word| locator.locate(index, word)).collect()
    };
    let mut followed = 0;
    let mut fate = |index: usize| {
        followed += 1;
        if followed > MOST_FOLLOWED { Some(Use::Show) } else { output::fate(line, script, index) }
    };
    let mut concerns = Vec::new();
    let mut changed = Vec::new();
    for (index, command) in script.commands.iter().enumerate() {
        let files = effects.files_of(index);
        let reads = files.iter().filter(|file| file.access == Access::Read).map(|file| file.target.clone());
        let read: Vec<Target> = reads.chain(locate(index, viewed_files(command))).collect();
        let mut secrets =
            read.iter().filter_map(Target::location).filter(|path| judge.kind_of(path).is_some()).peekable();
        if let Some(usage) = secrets.peek().and_then(|_| fate(index)) {
            concerns.extend(secrets.filter_map(|path| judge.concern(usage, path)));
        }
        for (usage, words) in [(Use::Send, sending::sent_files(command)), (Use::Show, printed_by_code(command))] {
            let targets = locate(index, words);
            concerns.extend(targets.iter().filter_map(|target| judge.concern(usage, target.location()?)));
        }
        if let Some(concern) = variables::printed_by(script, index).filter(|_| fate(index).is_some()) {
            concerns.push(concern);
        }
        let loss_by = LazyCell::new(|| losses_by(command));
        for file in files.iter().filter(|file| file.access.changes()) {
            let Some(path) = file.target.location().filter(|path| judge.kind_of(path).is_some()) else { continue };
            let is_disk_current = changed.len() < MOST_FOLLOWED && !changed.contains(&path);
            concerns.extend((*loss_by)(file).and_then(|usage| judge.concern_after(usage, path, is_disk_current)));
            // A file that is moved here may have no other copy.
            if command.likely_name() == Some("mv") {
                changed.push(path);
            }
        }
        if concerns.len() > MOST_CONCERNS {
            break;
        }
    }
    concerns
}

/// The files that a program prints, beyond those that `effects` knows of.
fn viewed_files(command: &Command) -> Vec<Word> {
    let name = command.likely_name().unwrap_or_default();
    if VIEWERS.contains(&name) {
        return Options::parse(&command.args, "").operands;
    }
    if SCRIPTED_VIEWERS.contains(&name) {
        return Options::parse(&command.args, "F= v=").operands.into_iter().skip(1).collect();
    }
    if name == "git" && command.args.first().is_some_and(|word| word.text() == "show") {
        let paths = command.args.iter().filter_map(|word| word.literal()?.split_once(':'));
        return paths.map(|(_, path)| Word::new(path)).collect();
    }
    Vec::new()
}

/// The quoted words of a one-liner such as `print(open('.env').read())`.
fn printed_by_code(command: &Command) -> Vec<Word> {
    let Some(Code::Text(words)) = command.code().filter(|_| command.is_interpreter()) else {
        return Vec::new();
    };
    let shows_a_file = |code: &&str| {
        let has = |parts: &[&str]| parts.iter().any(|part| code.contains(part));
        code.len() <= LONGEST_ONE_LINER && has(&["print", "console.log", "puts"]) && has(&[".read", "readFile"])
    };
    let quoted =
        words.iter().map(Word::text).filter(shows_a_file).flat_map(|code| code.split(['"', '\'']).skip(1).step_by(2));
    quoted.map(Word::new).collect()
}

/// Appending loses nothing, and neither does a copy that keeps what is there.
fn losses_by(command: &Command) -> impl Fn(&FileEffect) -> Option<Use> {
    let appends = command.redirects.iter().filter(|redirect| redirect.kind == RedirectKind::Append);
    let appended: BTreeSet<_> = appends.map(|append| (append.target.raw(), append.target.text())).collect();
    let keeps_contents = match command.likely_name() {
        Some("tee") => Options::parse(&command.args, "a|append").has("a"),
        Some("cp" | "mv") => Options::parse(&command.args, "n|no-clobber").has("n"),
        _ => false,
    };
    move |file| {
        let is_appended = file.word.as_ref().is_some_and(|word| appended.contains(&(word.raw(), word.text())));
        match file.access {
            Access::Delete | Access::Shred => Some(Use::Delete),
            Access::Write | Access::Overwrite if !is_appended && !keeps_contents => Some(Use::Overwrite),
            _ => None,
        }
    }
}

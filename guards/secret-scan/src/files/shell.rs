//! What a command line does with secret files.

use std::cell::{Cell, LazyCell};
use std::collections::BTreeSet;

use guard_common::{Concern, ancestors, first_text, spares_files, spelling};
use hookcell_sdk::shell::{
    Access, Code, Command, Effects, FileEffect, Location, Locator, Machine, Options, RedirectKind, Target, Word,
};

use super::output::{self, SCRIPTED_VIEWERS, Source, VIEWERS};
use super::search::{Reach, Search};
use super::shown::Extent;
use super::{Judge, Use, git, sending, variables};
use crate::FILE_UNKNOWN;

/// Following an output takes time in the length of the line. Past this many, each counts as shown.
const MOST_FOLLOWED: usize = 64;
/// More would not change the answer.
const MOST_CONCERNS: usize = 256;
/// Longer code that opens a secret file most likely uses it, and does not show it.
const LONGEST_ONE_LINER: usize = 160;

pub fn concerns(line: &str, effects: &Effects, judge: &mut Judge<'_>) -> Vec<Concern> {
    let line = Line { text: line, effects, locator: effects.locator(), followed: Cell::new(0) };
    let mut concerns = Vec::new();
    for (index, command) in effects.script.commands.iter().enumerate() {
        concerns.extend(line.of_reads(index, judge));
        for (usage, words) in [(Use::Send, sending::sent_files(command)), (Use::Show, printed_by_code(command))] {
            let paths = line.paths(index, &words, |path, _| judge.may_lead_to_secret(path, None));
            concerns.extend(paths.iter().flat_map(|(path, extent)| judge.of_shown(usage, path, *extent, None)));
        }
        concerns.extend(variables::printed_by(line.text, &effects.script, index, |source| line.fate(index, source)));
        concerns.extend(git::concerns(index, effects, judge));
        let files = effects.files_of(index);
        let loss_by = LazyCell::new(|| losses_by(command));
        for file in files.iter().filter(|file| file.access.changes()) {
            let Some(path) = file.target.location().filter(|path| judge.kind_of(path).is_some()) else { continue };
            let extent = extent_of(command, file.word.as_ref(), files.iter().map(|file| &file.target));
            concerns.extend((*loss_by)(file).and_then(|usage| judge.of_lost(usage, path, extent)));
        }
        if concerns.len() > MOST_CONCERNS {
            break;
        }
        if index + 1 < effects.script.commands.len() && command.machine() == Machine::Local {
            let change = judge.earlier.after(command, files, |path| judge.kind_of(path).is_some());
            judge.earlier.apply(change);
        }
    }
    if effects.script.is_cut_short() {
        let explanation = "This is too long or too deeply nested to tell which files it reaches. \
                           Split it into smaller commands.";
        concerns.push(Concern::unsure(FILE_UNKNOWN, explanation));
    }
    concerns
}

struct Line<'a> {
    text: &'a str,
    effects: &'a Effects,
    locator: Locator<'a>,
    followed: Cell<usize>,
}

impl Line<'_> {
    fn fate(&self, index: usize, source: Source) -> Option<Use> {
        self.followed.set(self.followed.get() + 1);
        if self.followed.get() > MOST_FOLLOWED {
            return Some(Use::Show);
        }
        output::fate(self.text, &self.effects.script, index, source)
    }

    fn paths(
        &self,
        index: usize,
        words: &[Word],
        is_suspect: impl Fn(&Location, Extent) -> bool,
    ) -> Vec<(Location, Extent)> {
        let mut paths = Vec::new();
        for word in words {
            let targets = self.locator.locate(index, word);
            let extent = extent_of(&self.effects.script.commands[index], Some(word), &targets);
            let suspects = targets.iter().filter_map(Target::location).filter(|path| is_suspect(path, extent));
            paths.extend(suspects.map(|path| (path.clone(), extent)));
        }
        paths
    }

    fn of_reads(&self, index: usize, judge: &Judge<'_>) -> Vec<Concern> {
        let (script, files) = (&self.effects.script, self.effects.files_of(index));
        let command = &script.commands[index];
        let mut search = Search::of_command(command);
        // A name that is wholly unknown, as in `cat logs/$name`, points to no secret file.
        let is_suspect = |path: &Location, extent: Extent| {
            let is_spelled = matches!(extent, Extent::AsSpelled | Extent::Adrift);
            (is_spelled || command.hidden_args || judge.kind_of(path).is_some())
                && judge.may_lead_to_secret(path, search.as_ref())
        };
        let words = search.as_ref().map_or_else(|| viewed_files(command), |search| search.roots.clone());
        let mut paths = self.paths(index, &words, is_suspect);
        // The search has its own operands. It lacks what is redirected or listed into it.
        let operands: BTreeSet<_> = command.args.iter().filter(|_| search.is_some()).map(spelling).collect();
        for file in files.iter().filter(|file| file.access == Access::Read) {
            let is_operand = file.word.as_ref().is_some_and(|word| operands.contains(&spelling(word)));
            let extent = extent_of(command, file.word.as_ref(), files.iter().map(|file| &file.target));
            if let Some(path) = file.target.location().filter(|path| !is_operand && is_suspect(path, extent)) {
                paths.push((path.clone(), extent));
            }
        }
        let Some(usage) = paths.first().and_then(|_| self.fate(index, Source::Input)) else { return Vec::new() };
        if let Some(search) = search.as_mut().filter(|search| search.reach == Reach::Named && command.hidden_args)
            && script.sources(command).into_iter().chain(ancestors(script, command)).any(skips_ignored)
        {
            search.reach = Reach::NotIgnored;
        }
        paths.iter().flat_map(|(path, extent)| judge.of_shown(usage, path, *extent, search.as_ref())).collect()
    }
}

/// Whether a command that lists files leaves out those that git ignores.
fn skips_ignored(lister: &Command) -> bool {
    match lister.likely_name() {
        Some("fd" | "fdfind") => !Options::parse(&lister.args, "I|u|no-ignore|unrestricted e= t= x|X=").has("I"),
        name => matches!(name, Some("git" | "rg")),
    }
}

/// `word` is `None` for what `xargs` adds. `targets` are all that it may stand for.
fn extent_of<'a>(command: &Command, word: Option<&Word>, targets: impl IntoIterator<Item = &'a Target>) -> Extent {
    let is_anywhere = targets.into_iter().take(MOST_FOLLOWED).any(|target| *target == Target::Unknown);
    // `find` names a folder, and lists what lies deeper.
    let is_spelled = word.and_then(Word::pattern).is_some() && !matches!(command.likely_name(), Some("find" | "fd"));
    match (is_spelled, is_anywhere) {
        _ if command.machine() != Machine::Local || shows_revision(command) => Extent::Elsewhere,
        (true, false) => Extent::AsSpelled,
        (true, true) => Extent::Adrift,
        (false, false) => Extent::AnyDepth,
        (false, true) => Extent::Elsewhere,
    }
}

fn shows_revision(command: &Command) -> bool {
    command.likely_name() == Some("git") && first_text(&command.args) == "show"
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
    if shows_revision(command) {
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
    let appended: BTreeSet<_> = appends.map(|append| spelling(&append.target)).collect();
    let keeps_contents = match command.likely_name() {
        Some("tee") => Options::parse(&command.args, "a|append").has("a"),
        Some("cp" | "mv") => spares_files(command),
        _ => false,
    };
    move |file| {
        let is_appended = file.word.as_ref().is_some_and(|word| appended.contains(&spelling(word)));
        match file.access {
            Access::Delete | Access::Shred => Some(Use::Delete),
            Access::Write | Access::Overwrite if !is_appended && !keeps_contents => Some(Use::Overwrite),
            _ => None,
        }
    }
}

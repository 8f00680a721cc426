//! Finds the files in the project that a command puts something unrelated in the place of.
//!
//! Running the program that makes a file, writing it out anew and editing it through a temp file are everyday work.

use std::collections::{BTreeMap, BTreeSet};

use guard_common::{first_text, fits, is_temporary, name_of, spares_files, spelling};
use hookcell_sdk::shell::{Access, FileEffect, Location, Options, RedirectKind, Stdin, Word};

use super::moves::{self, Moves};
use super::{archives, authorship, expand, finding, names, rewrites, unsaved_in};
use crate::finding::Finding;
use crate::guard::Call;
use crate::rules;

const COPIERS: [&str; 4] = ["cp", "mv", "install", "rsync"];

pub fn check(call: Call<'_>) -> Option<Finding> {
    if !call.is_on(rules::DELETE_OVERWRITE) {
        return None;
    }
    finding(rules::DELETE_OVERWRITE, "replace", lost_with(call), "Edit the file, or keep a copy of it first.")
}

fn lost_with(call: Call<'_>) -> Option<Vec<String>> {
    let disk = call.disk();
    let (mut writer, mut paths) = (None, Vec::new());
    let writes = |file: &&FileEffect| {
        matches!(file.access, Access::Write | Access::Overwrite) || (file.access == Access::Adjust && call.name == "ln")
    };
    for file in call.files().iter().filter(writes) {
        let Some(location) = file.target.location().filter(|location| call.guard.is_watched(location)) else {
            continue;
        };
        let is_glob = file.word.as_ref().is_some_and(|word| word.pattern().is_some() && word.literal().is_none());
        let can_replace = is_glob && (COPIERS.contains(&call.name) || matches!(call.name, "ln" | "truncate"));
        for path in if can_replace { expand(disk, location)? } else { vec![location.clone()] } {
            if writer.get_or_insert_with(|| Writer::of(call)).replaces(file, &path)? && !is_set_aside(call, &path) {
                paths.push(path);
            }
        }
    }
    if COPIERS.contains(&call.name) && !spares_files(call.command) {
        paths.extend(replaced_by_copy(call)?);
    }
    paths.extend(archives::replaced_by(call)?);
    let lost = unsaved_in(disk, &paths)?;
    if lost.is_empty() {
        return Some(lost);
    }
    unsaved_in(disk, authorship::without_the_agents_own(call.guard, paths.iter().collect()))
}

/// Whether `rsync` is told to leave out a name on the way to the file.
fn is_excluded(call: Call<'_>, file: &Location, destination: &Location) -> bool {
    let options = Options::parse(&call.command.args, "exclude=");
    let inside = file.below(destination).unwrap_or_default();
    let mut globs = options.values("exclude").map(|glob| glob.text().trim_end_matches('/'));
    globs.any(|glob| inside.iter().any(|name| fits(glob, name)))
}

/// For a copy or a move whose destination is spelled out.
fn replaced_by_copy(call: Call<'_>) -> Option<Vec<Location>> {
    let (guard, look) = (call.guard, call.disk().look());
    let Some(target) = moves::destination(call).and_then(|file| file.target.location()) else {
        return Some(Vec::new());
    };
    let may_collide = call.name == "mv" && (moves::is_repeated(call) || call.command.args.len() > 2);
    let follows_a_move = call.any_earlier_file(|file| file.access == Access::Move);
    let finds_files = guard.is_watched(target) && (look.size_of(target).is_some() || look.can_enter(target));
    if !finds_files && !may_collide && !follows_a_move {
        return Some(Vec::new());
    }
    let transfer = Moves::before(call)?.follow(call)?;
    let mut replaced = Vec::new();
    for (source, landing) in transfer.landings.iter().filter(|(_, landing)| guard.is_watched(landing)) {
        moves::add_replaced(call.disk(), source, landing, &mut replaced)?;
    }
    replaced.retain(|path| !is_excluded(call, path, target));
    let is_own_version = !replaced.is_empty() && copies_own_version(call);
    replaced.retain(|path| (is_data(path) || !is_own_version) && !is_set_aside(call, path));
    replaced.extend(transfer.displaced.into_iter().filter(|path| guard.is_watched(path)));
    Some(replaced)
}

fn is_data(location: &Location) -> bool {
    names::is_data(name_of(location))
}

/// What holds for all the writes of one command, which may have thousands.
struct Writer<'a> {
    call: Call<'a>,
    /// How each target of a redirection is first opened, by its spelling and its value.
    redirects: BTreeMap<(&'a str, &'a str), RedirectKind>,
    read: BTreeSet<&'a Location>,
    options: Options,
    /// Whether it is a copy of other files to a place that the line works out, so that each possible one is judged.
    copies_anywhere: bool,
}

impl<'a> Writer<'a> {
    fn of(call: Call<'a>) -> Self {
        let writes = call.command.redirects.iter().rev().filter(|redirect| redirect.writes());
        let reads = call.files().iter().filter(|file| file.access == Access::Read);
        Self {
            call,
            redirects: writes.map(|write| (spelling(&write.target), write.kind)).collect(),
            read: reads.filter_map(|file| file.target.location()).collect(),
            options: Options::parse(&call.command.args, ""),
            copies_anywhere: COPIERS.contains(&call.name)
                && moves::destination(call).is_none()
                && !spares_files(call.command)
                && !copies_own_version(call),
        }
    }

    /// Whether `curl` or `wget` puts a whole download there, and not its cookies, its headers or its log.
    fn saves_download(&self, file: &FileEffect) -> bool {
        let grammar = match self.call.name {
            "curl" => "own|c|cookie-jar|D|dump-header|trace|trace-ascii|stderr= keeps|no-clobber|C o= H= X= d= u=",
            _ => "own|o|output-file|a|append-output= keeps|no-clobber|c|continue O=",
        };
        let options = Options::parse(&self.call.command.args, grammar);
        !options.has("keeps") && !options.values("own").any(|own| Some(own) == file.word.as_ref())
    }

    fn replaces(&self, file: &FileEffect, location: &Location) -> Option<bool> {
        let Call { command, name, .. } = self.call;
        let redirect = file.word.as_ref().and_then(|word| self.redirects.get(&spelling(word)));
        let is_unrelated = match (redirect, name) {
            (Some(RedirectKind::Write), "cat") => !matches!(command.stdin, Stdin::Text(_)),
            (Some(RedirectKind::Write), "git") => {
                matches!(first_text(&command.args), "show" | "cat-file")
            }
            (Some(RedirectKind::Write), "" | ":" | "true" | "echo" | "printf" | "curl" | "wget")
            | (None, "truncate" | "dd") => true,
            (None, "curl" | "wget") if self.saves_download(file) => true,
            (Some(RedirectKind::Write), _) => false,
            (None, "tee") if !self.options.has_one_of(&["a", "append"]) => false,
            (None, "ln") if self.options.has_one_of(&["f", "force"]) => true,
            (None, _) if self.copies_anywhere => true,
            _ => return Some(false),
        };
        let is_lost_whole = is_unrelated || is_data(location) || self.read.contains(location);
        let text = command.input.as_ref().filter(|_| matches!(name, "cat" | "tee"));
        match text {
            _ if is_lost_whole => Some(self.call.disk().look().size_of(location).is_some()),
            Some(text) => Some(rewrites::lines_lost(self.call.disk(), location, text.text())?.is_some()),
            None => Some(false),
        }
    }
}

/// Whether the source is a backup or a temp file, or the line has made it. One that the line may have failed to fill is none.
fn copies_own_version(call: Call<'_>) -> bool {
    let mut sources = call.files().iter().filter(|file| matches!(file.access, Access::Read | Access::Move));
    sources.all(|source| {
        let Some(earlier_files) = call.earlier_files() else { return false };
        let writes_it = |earlier: &&FileEffect| earlier.access == Access::Write && earlier.target == source.target;
        if let Some(write) = earlier_files.iter().rfind(writes_it) {
            let writer = call.at(write.command);
            // A failed copy leaves no file, and a text from the line needs nothing that could fail.
            let is_safe =
                matches!(writer.name, "cp" | "echo" | "printf") || matches!(writer.command.stdin, Stdin::Text(_));
            return is_safe || call.command.requires(write.command);
        }
        let name = source.word.as_ref().map(Word::text).and_then(|text| text.rsplit('/').next()).unwrap_or_default();
        names::is_leftover(name) || source.target.location().is_some_and(|path| is_temporary(path, call.site()))
    })
}

/// Whether an earlier command of the line has certainly copied or moved the file.
fn is_set_aside(call: Call<'_>, location: &Location) -> bool {
    call.any_earlier_file(|file| {
        let earlier = call.at(file.command);
        matches!(earlier.name, "cp" | "mv")
            && matches!(file.access, Access::Read | Access::Move)
            && file.target.location() == Some(location)
            && call.follows_success_of(file.command)
            && !spares_files(earlier.command)
    })
}

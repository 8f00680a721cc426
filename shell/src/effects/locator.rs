//! Finds the paths that a word stands for: first how it may be spelled, then in which folders it may be read.
//!
//! Its work is bounded. Past the bound every path is unknown, never missing.

use std::cell::{Cell, OnceCell};

use super::spelling::{MAX_PATH, Spelling};
use super::{Effects, Links, Location, Target, links};
use crate::limits::{Budget, size};
use crate::programs::{self, Listing, Paths};
use crate::walk::Assigned;
use crate::word::GapSource;
use crate::{Command, Machine, Options, Script, Word};

/// The most folders that are tried for one command.
const MAX_FOLDERS: usize = 16;

/// How many variables and listings may lie between a word and its value.
const MAX_STEPS: usize = 4;

/// The bytes that one locator may search and build.
const MAX_WORK: usize = 16 << 20;

/// What a path costs on top of its text.
const PATH_COST: usize = 256;

/// What each name in it costs.
const NAME_COST: usize = 32;

/// What following links in a loop costs.
const LOOP_COST: usize = 64 << 10;

/// Turns the words of a line into paths. [`Effects::locator`] makes one.
pub struct Locator<'a> {
    effects: &'a Effects,
    script: &'a Script,
    visits: OnceCell<Vec<Visit>>,
    work_left: Cell<usize>,
    spells_hidden_names: bool,
    links: Option<&'a dyn Links>,
    /// What pays for the paths, if they are kept.
    room: Option<&'a Budget>,
}

/// A path that a word stands for, with its other spellings.
pub(super) struct Found {
    pub target: Target,
    pub aliases: Vec<Location>,
}

impl From<Target> for Found {
    fn from(target: Target) -> Self {
        Self { target, aliases: Vec::new() }
    }
}

/// A folder that the line starts in, or that a `cd` may lead to.
#[derive(PartialEq)]
struct Visit {
    /// The index of the first command that may run in it.
    from: usize,
    machine: Machine,
    folder: Target,
}

impl<'a> Locator<'a> {
    pub(super) fn new(effects: &'a Effects) -> Self {
        let work_left = Cell::new(MAX_WORK);
        Self {
            effects,
            script: &effects.script,
            visits: OnceCell::new(),
            work_left,
            spells_hidden_names: false,
            links: None,
            room: None,
        }
    }

    /// Makes each path take from `room`.
    pub(super) fn within(self, room: &'a Budget) -> Self {
        Self { room: Some(room), ..self }
    }

    /// Makes a listing of a whole folder give `.*` beside `*`.
    pub(super) fn with_hidden_names(self) -> Self {
        Self { spells_hidden_names: true, ..self }
    }

    /// Makes the paths of local commands follow these links.
    pub(super) fn with_links(self, links: &'a dyn Links) -> Self {
        Self { links: Some(links), ..self }
    }

    /// The paths that `word` may stand for, as an argument of the command at `index` in [`Script::commands`].
    pub fn locate(&self, index: usize, word: &Word) -> Vec<Target> {
        let Some(command) = self.script.commands.get(index) else {
            return vec![Target::Unknown];
        };
        let found = self.find(index, &Paths::Named(word.clone()), command.directory.as_deref(), true);
        found.into_iter().map(|found| found.target).collect()
    }

    /// The paths of a use by the command at `index`. They start at `directory`, since a redirection has one of its own.
    pub(super) fn find(&self, index: usize, paths: &Paths, directory: Option<&str>, follows_last: bool) -> Vec<Found> {
        let command = &self.script.commands[index];
        let spellings = match paths {
            Paths::Named(word) => self.spell(Some(command), word, MAX_STEPS),
            Paths::Within { folder, names } => self.names_in(&self.spell(Some(command), folder, MAX_STEPS), names),
            Paths::Added => self.spell_listing(programs::fed_to(self.script, command), MAX_STEPS),
        };
        let links = self.links.filter(|_| command.machine() == Machine::Local);
        self.resolve(&spellings, &self.folders(directory, index, None), links, follows_last)
    }

    /// The folders that the command at `index` may run in. Where the walk lost track, that is any that the line has
    /// been in so far. `visits` is given while they are still being listed.
    fn folders(&self, directory: Option<&str>, index: usize, visits: Option<&[Visit]>) -> Vec<Target> {
        let command = &self.script.commands[index];
        if !self.spend(PATH_COST + directory.map_or(0, str::len)) {
            return vec![Target::Unknown];
        }
        if let Some(directory) = directory {
            return vec![Target::Certain(Location::new(directory))];
        }
        if command.surroundings.starts_in_unknown_folder {
            return vec![Target::Unknown];
        }
        let visits = visits.unwrap_or_else(|| self.visits.get_or_init(|| self.list_visits()));
        let applies =
            |visit: &&Visit| visit.from <= index && [Machine::Local, command.machine()].contains(&visit.machine);
        let folders: Vec<Target> = visits.iter().filter(applies).map(|visit| visit.folder.clone()).collect();
        self.spend(folders.iter().map(cost).sum());
        folders
    }

    fn list_visits(&self) -> Vec<Visit> {
        let start = self.effects.site.cwd().cloned().map_or(Target::Unknown, Target::Certain);
        let mut visits = vec![Visit { from: 0, machine: Machine::Local, folder: start }];
        for (index, command) in self.script.commands.iter().enumerate() {
            if !matches!(command.name(), Some("cd" | "pushd")) || command.is_guess() {
                continue;
            }
            let spellings = match Options::parse_leading(&command.args, "").operands.first() {
                // `cd -` goes back to a folder that is already listed.
                Some(word) if word.text() == "-" && visits.len() > 1 => continue,
                Some(word) if word.text() != "-" => self.spell(Some(command), word, MAX_STEPS),
                _ => vec![Spelling::Unknown],
            };
            let (from, machine) = (index + 1, command.machine());
            let starts = self.folders(command.directory.as_deref(), index, Some(&visits));
            // `cd` resolves `..` as text.
            for Found { target: folder, .. } in self.resolve(&spellings, &starts, None, true) {
                if visits.len() == MAX_FOLDERS {
                    visits.push(Visit { from, machine: Machine::Local, folder: Target::Unknown });
                    return visits;
                }
                if !visits.iter().any(|visit| visit.folder == folder && visit.machine == machine) {
                    visits.push(Visit { from, machine, folder });
                }
            }
        }
        visits
    }

    /// Reads each spelling from each folder.
    fn resolve(
        &self,
        spellings: &[Spelling],
        folders: &[Target],
        links: Option<&dyn Links>,
        follows_last: bool,
    ) -> Vec<Found> {
        let root = [Target::Certain(Location::default())];
        let mut targets = Vec::new();
        for spelling in spellings {
            if self.room.is_some_and(Budget::is_spent) {
                targets.push(Target::Unknown.into());
                break;
            }
            let (path, is_whole) = match spelling {
                // No file has the empty name.
                Spelling::Whole(path) if path.is_empty() => continue,
                Spelling::Whole(path) => (path.clone(), true),
                Spelling::Start(start) => (format!("{start}*"), false),
                Spelling::Unknown => {
                    targets.push(Target::Unknown.into());
                    continue;
                }
            };
            let folders = if path.starts_with('/') { &root } else { folders };
            for folder in folders {
                if path.len() > MAX_PATH || !self.spend(PATH_COST + path.len() + cost(folder)) {
                    targets.push(Target::Unknown.into());
                    break;
                }
                let is_certain = matches!(folder, Target::Certain(_)) && is_whole && folders.len() == 1;
                let followed = folder.location().and_then(|folder| self.follow(folder, &path, links, follows_last));
                targets.push(match followed {
                    Some(links::Followed { location, aliases }) => {
                        self.keep(&location, &aliases);
                        let target = if is_certain { Target::Certain(location) } else { Target::Possible(location) };
                        Found { target, aliases }
                    }
                    None => Target::Unknown.into(),
                });
            }
        }
        targets
    }

    fn follow(
        &self,
        folder: &Location,
        path: &str,
        links: Option<&dyn Links>,
        follows_last: bool,
    ) -> Option<links::Followed> {
        let Some(links) = links else {
            return Some(links::Followed { location: folder.join(path), aliases: Vec::new() });
        };
        let followed = links::follow(links, &format!("{}/{path}", folder.absolute()), follows_last);
        // A loop costs as much as the longest chain.
        let work = followed.as_ref().map_or(LOOP_COST, |followed| followed.aliases.iter().map(location_cost).sum());
        self.spend(work);
        followed
    }

    /// The values that `word` may have. `command` is the one whose argument it is, if any.
    fn spell(&self, command: Option<&Command>, word: &Word, steps: usize) -> Vec<Spelling> {
        let text = word.text();
        if !self.spend(text.len()) {
            return vec![Spelling::Unknown];
        }
        if word.pattern().is_some() {
            return vec![Spelling::Whole(text.to_owned())];
        }
        if steps == 0 || !self.spend(PATH_COST) {
            return vec![Spelling::Unknown];
        }
        let steps = steps - 1;
        let prefix = word.prefix();
        if !prefix.is_empty() {
            return vec![Spelling::Whole(String::new()).followed_by(prefix, &text[prefix.len()..])];
        }
        let Some((source, known, unknown)) = word.leading_gap() else {
            return vec![Spelling::Unknown];
        };
        let fed = || command.and_then(|command| programs::fed_to(self.script, command));
        let mut starts = match source {
            // `$1` is what `find` or `xargs` gives to `sh -c`.
            GapSource::Variable(name) if name.parse::<u8>().is_ok() => self.spell_listing(fed(), steps),
            GapSource::Variable(name) => self.spell_variable(name, steps),
            GapSource::Output if unknown.is_empty() => {
                self.spell_listing(programs::substituted_in(self.script, word), steps)
            }
            GapSource::Placeholder if command.is_some_and(|command| command.hidden_args) => {
                self.spell_listing(fed(), steps)
            }
            GapSource::Output | GapSource::Placeholder | GapSource::Other => return vec![Spelling::Unknown],
        };
        // Without the value, `"$folder"/*` starts at the root.
        let is_deleted = self.spells_hidden_names;
        if is_deleted && known.starts_with('/') && !word.raw().contains(":?") && self.may_be_empty(source) {
            starts.push(Spelling::Unknown);
        }
        if !self.spend(starts.len() * text.len()) {
            return vec![Spelling::Unknown];
        }
        starts.iter().map(|start| start.followed_by(known, unknown)).collect()
    }

    fn may_be_empty(&self, source: &GapSource) -> bool {
        let GapSource::Variable(name) = source else {
            return *source == GapSource::Output;
        };
        self.effects.assignments.get(&**name).into_iter().flatten().any(|value| matches!(value, Assigned::Empty))
    }

    /// Every value that the line gives the variable anywhere. The walk follows no value into a loop, a function or a
    /// trap, which is where scripts clean up.
    fn spell_variable(&self, name: &str, steps: usize) -> Vec<Spelling> {
        let mut spellings = Vec::new();
        for assigned in self.effects.assignments.get(name).into_iter().flatten() {
            if !self.spend(PATH_COST) {
                return vec![Spelling::Unknown];
            }
            spellings.extend(match assigned {
                Assigned::Value(word) => self.spell(None, word, steps),
                Assigned::InputOf(index) => {
                    let reader = self.script.commands.get(*index);
                    self.spell_listing(reader.and_then(|reader| programs::on_input(self.script, reader)), steps)
                }
                Assigned::Empty => Vec::new(),
                Assigned::Unknown => vec![Spelling::Unknown],
            });
        }
        spellings.extend(self.effects.site.variable(name).map(Spelling::Whole));
        if spellings.is_empty() { vec![Spelling::Unknown] } else { spellings }
    }

    fn spell_listing(&self, listing: Option<Listing>, steps: usize) -> Vec<Spelling> {
        let Some(mut listing) = listing else {
            return vec![Spelling::Unknown];
        };
        if self.spells_hidden_names {
            listing.spell_hidden_names();
        }
        let folders: Vec<Spelling> =
            listing.folders.iter().flat_map(|folder| self.spell(None, folder, steps)).collect();
        self.names_in(&folders, &listing.names)
    }

    fn names_in(&self, folders: &[Spelling], names: &[String]) -> Vec<Spelling> {
        let mut spellings = Vec::new();
        for folder in folders {
            for name in names {
                if !self.spend(PATH_COST + folder.len() + name.len()) {
                    return vec![Spelling::Unknown];
                }
                let path = if name.is_empty() { folder.clone() } else { folder.followed_by(&format!("/{name}"), "") };
                spellings.push(path);
            }
        }
        spellings
    }

    fn keep(&self, location: &Location, aliases: &[Location]) {
        let names = aliases.iter().chain([location]).flat_map(Location::names);
        if let Some(room) = self.room {
            // The allocator's least block holds most names.
            room.keep(names.map(|name| size::NAME + name.len().saturating_sub(24)).sum::<usize>());
        }
    }

    /// Takes `work`, and tells whether any is left.
    fn spend(&self, work: usize) -> bool {
        self.work_left.set(self.work_left.get().saturating_sub(work));
        self.work_left.get() > 0
    }
}

/// What a copy of the target costs.
fn cost(target: &Target) -> usize {
    target.location().map_or(0, location_cost)
}

fn location_cost(location: &Location) -> usize {
    location.names().iter().map(|name| NAME_COST + name.len()).sum()
}
